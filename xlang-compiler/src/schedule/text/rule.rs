//! The text of rewrite rules, in both directions.

use super::call::split_loop_name;
use super::print::list;
use super::{Argument, Values};
use crate::schedule::LoopName;
use crate::schedule::rule::{Operator, Part, Rule, Term, visit};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::fmt::{self, Display, Formatter};
use syn::parse::{ParseStream, Parser};
use syn::{Error, LitInt, Result, Token, braced, parenthesized, token};

/// Reads `pattern => replacement`.
pub fn read_rule(text: &Argument, values: &Values) -> Result<Rule> {
    let reader = Reader { values };
    let parse = |input: ParseStream| {
        let pattern = reader.parts(input)?;
        input.parse::<Token![=>]>()?;
        Ok(Rule { pattern, replacement: reader.parts(input)? })
    };
    let rule = parse.parse2(text.to_token_stream())?;
    match flaw(&rule) {
        Some(flaw) => Err(text.error(flaw)),
        None => Ok(rule),
    }
}

/// What is wrong with a rule whatever it is applied to.
fn flaw(rule: &Rule) -> Option<String> {
    let is_loop = |part: Option<&Part>| matches!(part, Some(Part::For { .. }));
    if !is_loop(rule.pattern.first()) || !is_loop(rule.pattern.last()) {
        return Some("a pattern begins and ends with a loop".into());
    }
    let (mut flaw, mut matched, mut used) = (None, Vec::new(), Vec::new());
    visit(&rule.pattern, &mut |part| match part {
        Part::For { step: Term::ONE, .. } => {}
        Part::Body { name, at } if at.is_empty() && !matched.contains(&name) => matched.push(name),
        Part::Body { name, at } if at.is_empty() => {
            flaw = Some(format!("`{name}` stands twice in the pattern"));
        }
        _ => flaw = Some("`if`, `step_by` and moved bodies belong in the replacement".into()),
    });
    visit(&rule.replacement, &mut |part| {
        if let Part::Body { name, .. } = part {
            used.push(name);
        }
    });
    let unknown = used.iter().find(|name| !matched.contains(name));
    let dropped = matched.iter().find(|name| !used.contains(name));
    flaw.or(unknown.map(|name| format!("`{name}` is not in the pattern")))
        .or(dropped.map(|name| format!("this rule drops work: `{name}` is not in the replacement")))
}

struct Reader<'a> {
    values: &'a Values,
}

impl Reader<'_> {
    fn parts(&self, input: ParseStream) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        while !input.is_empty() && !input.peek(Token![=>]) {
            parts.push(self.part(input)?);
            input.parse::<Option<Token![;]>>()?;
        }
        Ok(parts)
    }

    fn block(&self, input: ParseStream) -> Result<Vec<Part>> {
        let inside;
        braced!(inside in input);
        self.parts(&inside)
    }

    fn part(&self, input: ParseStream) -> Result<Part> {
        if input.parse::<Option<Token![for]>>()?.is_some() {
            let name = loop_name(input)?;
            input.parse::<Token![in]>()?;
            let (start, end, step) = self.stepped_range(input)?;
            return Ok(Part::For { name, start, end, step, body: self.block(input)? });
        }
        if input.parse::<Option<Token![if]>>()?.is_some() {
            let (small, large) = self.comparison(input)?;
            let then = self.block(input)?;
            let otherwise = match input.parse::<Option<Token![else]>>()? {
                Some(_) if input.peek(Token![if]) => vec![self.part(input)?],
                Some(_) => self.block(input)?,
                None => Vec::new(),
            };
            return Ok(Part::If { small, large, then, otherwise });
        }
        let span = input.span();
        let name = loop_name(input).ok().filter(LoopName::is_wildcard).ok_or_else(|| {
            Error::new(span, "expected `for`, `if`, or a body with a capital, such as `BODY`")
        })?;
        let mut at = Vec::new();
        if input.peek(token::Paren) {
            let inside;
            parenthesized!(inside in input);
            while !inside.is_empty() {
                let counter = loop_name(&inside)?;
                inside.parse::<Token![=]>()?;
                at.push((counter, self.sum(&inside)?));
                if !inside.is_empty() {
                    inside.parse::<Token![,]>()?;
                }
            }
        }
        Ok(Part::Body { name: name.to_string(), at })
    }

    fn stepped_range(&self, input: ParseStream) -> Result<(Term, Term, Term)> {
        syn::custom_keyword!(step_by);
        if !(input.peek(token::Paren) && input.peek3(step_by)) {
            return self.range(input).map(|(start, end)| (start, end, Term::ONE));
        }
        let (range, step);
        parenthesized!(range in input);
        input.parse::<Token![.]>()?;
        input.parse::<step_by>()?;
        parenthesized!(step in input);
        let (start, end) = self.range(&range)?;
        Ok((start, end, self.sum(&step)?))
    }

    fn range(&self, input: ParseStream) -> Result<(Term, Term)> {
        let start = self.sum(input)?;
        if input.parse::<Option<Token![..=]>>()?.is_some() {
            return Ok((start, successor(self.sum(input)?)));
        }
        input.parse::<Token![..]>()?;
        Ok((start, self.sum(input)?))
    }

    /// The two sides of the same comparison written with `<`.
    fn comparison(&self, input: ParseStream) -> Result<(Term, Term)> {
        let left = self.sum(input)?;
        Ok(if input.parse::<Option<Token![<=]>>()?.is_some() {
            (left, successor(self.sum(input)?))
        } else if input.parse::<Option<Token![>=]>>()?.is_some() {
            (self.sum(input)?, successor(left))
        } else if input.parse::<Option<Token![<]>>()?.is_some() {
            (left, self.sum(input)?)
        } else if input.parse::<Option<Token![>]>>()?.is_some() {
            (self.sum(input)?, left)
        } else {
            return Err(input.error("expected `<`, `<=`, `>` or `>=`"));
        })
    }

    fn sum(&self, input: ParseStream) -> Result<Term> {
        let mut sum = self.product(input)?;
        while input.peek(Token![+]) || input.peek(Token![-]) {
            let operator = if input.peek(Token![+]) { Operator::Add } else { Operator::Sub };
            input.parse::<TokenTree>()?;
            sum = Term::binary(operator, sum, self.product(input)?);
        }
        Ok(sum)
    }

    fn product(&self, input: ParseStream) -> Result<Term> {
        let mut product = self.factor(input)?;
        while input.parse::<Option<Token![*]>>()?.is_some() {
            product = Term::binary(Operator::Mul, product, self.factor(input)?);
        }
        if input.peek(Token![/]) || input.peek(Token![%]) {
            return Err(input.error("a rule cannot divide; use `step_by`, and `if` for the rest"));
        }
        Ok(product)
    }

    fn factor(&self, input: ParseStream) -> Result<Term> {
        if input.parse::<Option<Token![-]>>()?.is_some() {
            return Ok(match self.factor(input)? {
                Term::Number(number) => Term::Number(number.saturating_neg()),
                term => Term::binary(Operator::Mul, Term::Number(-1), term),
            });
        }
        if input.peek(token::Paren) {
            let inside;
            parenthesized!(inside in input);
            return self.sum(&inside);
        }
        if input.peek(LitInt) {
            return Ok(Term::Number(input.parse::<LitInt>()?.base10_parse()?));
        }
        let name = loop_name(input)?;
        let value = self.values.iter().find(|(parameter, _)| *parameter == name.to_string());
        Ok(value.map_or(Term::Name(name), |&(_, value)| Term::Number(value)))
    }
}

fn successor(term: Term) -> Term {
    Term::binary(Operator::Add, term, Term::ONE)
}

fn loop_name(input: ParseStream) -> Result<LoopName> {
    let ahead: Vec<_> = input.fork().parse::<TokenStream>()?.into_iter().take(3).collect();
    let (name, rest) = split_loop_name(&ahead).ok_or_else(|| input.error("expected a name"))?;
    for _ in rest.len()..ahead.len() {
        input.parse::<TokenTree>()?;
    }
    Ok(name)
}

impl Display for Rule {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "rewrite({} => {})", Parts(&self.pattern), Parts(&self.replacement))
    }
}

struct Parts<'a>(&'a [Part]);

impl Display for Parts<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { " " })?;
            match part {
                Part::For { name, start, end, step: Term::ONE, body } => {
                    write!(out, "for {name} in {start}..{end} {{ {} }}", Parts(body))?;
                }
                Part::For { name, start, end, step, body } => {
                    let body = Parts(body);
                    write!(out, "for {name} in ({start}..{end}).step_by({step}) {{ {body} }}")?;
                }
                Part::If { small, large, then, otherwise } => {
                    write!(out, "if {small} < {large} {{ {} }}", Parts(then))?;
                    if !otherwise.is_empty() {
                        write!(out, " else {{ {} }}", Parts(otherwise))?;
                    }
                }
                Part::Body { name, at } if at.is_empty() => write!(out, "{name};")?,
                Part::Body { name, at } => {
                    let at = list(at.iter().map(|(counter, value)| format!("{counter} = {value}")));
                    write!(out, "{name}({at});")?;
                }
            }
        }
        Ok(())
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let strength = |term: &Term| match term {
            Term::Binary(Operator::Add | Operator::Sub, _) => 1,
            Term::Binary(Operator::Mul, _) => 2,
            Term::Number(_) | Term::Name(_) => 3,
        };
        let operand = |term: &Term, least| match strength(term) < least {
            true => format!("({term})"),
            false => term.to_string(),
        };
        match self {
            Term::Number(number) => write!(out, "{number}"),
            Term::Name(name) => write!(out, "{name}"),
            Term::Binary(operator, operands) => {
                let symbol = match operator {
                    Operator::Add => '+',
                    Operator::Sub => '-',
                    Operator::Mul => '*',
                };
                let left = operand(&operands[0], strength(self));
                write!(out, "{left} {symbol} {}", operand(&operands[1], strength(self) + 1))
            }
        }
    }
}
