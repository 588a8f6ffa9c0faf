//! The parameters of a schedule, their `where` constraints, and the values that satisfy them.

use super::{MAX_SCHEDULES, too_many};
use crate::schedule::text::{Argument, Call, Extent, Values, evaluate, idents, is_punct, is_word};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{BinOp, Error, Expr, RangeLimits, Result};

/// The most combinations of values that are tried against the constraints.
const MAX_COMBINATIONS: usize = 65_536;
const MAX_PARAMETERS: usize = 32;

#[derive(Clone, Default)]
pub struct Parameters {
    /// Each with its list or range, which may mention earlier ones.
    declared: Vec<(Ident, Expr)>,
    constraints: Vec<Expr>,
}

/// Every `NAME` in a `NAME in ..` that is not a rule's `for`.
pub fn declared_names(tokens: TokenStream) -> Vec<String> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut names = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| &tokens[before]);
        match token {
            TokenTree::Group(group) => names.extend(declared_names(group.stream())),
            TokenTree::Ident(name)
                if tokens.get(at + 1).is_some_and(|next| is_word(next, "in"))
                    && !before.is_some_and(|before| is_word(before, "for")) =>
            {
                names.push(name.to_string());
            }
            _ => {}
        }
    }
    names
}

impl Parameters {
    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.declared.iter().map(|(name, _)| name)
    }

    /// The names that the sets and the constraints mention.
    pub fn mentioned(&self) -> impl Iterator<Item = Ident> {
        let sets = self.declared.iter().map(|(_, set)| set);
        sets.chain(&self.constraints).flat_map(|expr| idents(expr.to_token_stream()))
    }

    /// Takes in `NAME in set`, if the item is that.
    pub fn declare(&mut self, item: &Argument) -> Result<bool> {
        match &item.0[..] {
            [TokenTree::Ident(name), keyword, set @ ..] if is_word(keyword, "in") => {
                if set.is_empty() {
                    return Err(item.error(EXPECTED_SET));
                }
                self.add(name.clone(), set).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn add(&mut self, name: Ident, set: &[TokenTree]) -> Result<()> {
        let set: Expr = syn::parse2(quote!(#(#set)*))?;
        let text = |set: &Expr| set.to_token_stream().to_string();
        match self.declared.iter().find(|(known, _)| *known == name) {
            Some((_, known)) if text(known) == text(&set) => {}
            Some(_) => return Err(Error::new(name.span(), format!("`{name}` is declared twice"))),
            None if self.declared.len() == MAX_PARAMETERS => {
                let message = format!("a schedule has at most {MAX_PARAMETERS} parameters");
                return Err(Error::new(name.span(), message));
            }
            None => self.declared.push((name, set)),
        }
        Ok(())
    }

    /// Takes in a parameter that an argument declares in place, and leaves its name there. A bare
    /// list or range is a parameter with no name.
    pub fn hoist(&mut self, argument: &mut Argument) -> Result<()> {
        if let Ok(mut call) = Call::parse(argument)
            && call.name == "block_cyclic"
        {
            call.arguments.iter_mut().try_for_each(|size| self.hoist(size))?;
            *argument = call.to_argument();
            return Ok(());
        }
        let start = argument.as_setting().map_or(0, |(key, _)| key.0.len() + 1);
        let value = Argument(argument.0.split_off(start));
        let is_set = matches!(&value.0[..], [TokenTree::Group(g)] if g.delimiter() == Delimiter::Bracket)
            || value.0.windows(2).any(|pair| pair.iter().all(|token| is_punct(token, '.')));
        if self.declare(&value)? {
            argument.0.push(value.0[0].clone());
        } else if is_set {
            let name = format_ident!("_{}", self.declared.len(), span = value.0[0].span());
            self.add(name.clone(), &value.0)?;
            argument.0.push(name.into());
        } else {
            argument.0.extend(value.0);
        }
        Ok(())
    }

    pub fn constrain(&mut self, item: &Argument, condition: &[TokenTree]) -> Result<()> {
        match syn::parse2(quote!(#(#condition)*)) {
            Ok(condition) if is_condition(&condition) => self.constraints.push(condition),
            _ => return Err(item.error("expected a comparison, as in `where T * U <= 12`")),
        }
        Ok(())
    }

    /// Every combination of values that meets the constraints: at least one.
    pub fn points(&self) -> Result<Vec<Values>> {
        let mut search = Search { parameters: self, points: Vec::new(), tried: 0, obstacle: None };
        search.extend(&mut Values::new())?;
        match search.obstacle {
            Some(error) if search.points.is_empty() => Err(error),
            _ => Ok(search.points),
        }
    }
}

fn is_condition(expr: &Expr) -> bool {
    use BinOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
    match expr {
        Expr::Binary(binary) => match binary.op {
            And(_) | Or(_) => is_condition(&binary.left) && is_condition(&binary.right),
            op => matches!(op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)),
        },
        Expr::Unary(unary) => is_condition(&unary.expr),
        Expr::Paren(inner) => is_condition(&inner.expr),
        Expr::Group(inner) => is_condition(&inner.expr),
        _ => false,
    }
}

struct Search<'a> {
    parameters: &'a Parameters,
    points: Vec<Values>,
    tried: usize,
    /// What to say if there is no point.
    obstacle: Option<Error>,
}

impl Search<'_> {
    fn extend(&mut self, values: &mut Values) -> Result<()> {
        let Some((name, set)) = self.parameters.declared.get(values.len()) else {
            return self.consider(values);
        };
        let (text, members) = (name.to_string(), members(set, values)?);
        if members.is_empty() {
            self.tried += 1;
            self.obstacle.get_or_insert_with(|| Error::new_spanned(set, "this has no values"));
        }
        for member in members {
            if self.tried >= MAX_COMBINATIONS {
                return Err(too_many_combinations(set));
            }
            values.push((text.clone(), member));
            self.extend(values)?;
            values.pop();
            if self.points.len() > MAX_SCHEDULES {
                return Err(too_many(Extent::of(set)));
            }
        }
        Ok(())
    }

    fn consider(&mut self, values: &Values) -> Result<()> {
        self.tried += 1;
        for constraint in &self.parameters.constraints {
            if evaluate(constraint, values)? == 0 {
                let message = "no values of the parameters meet the constraints";
                self.obstacle.get_or_insert_with(|| Error::new_spanned(constraint, message));
                return Ok(());
            }
        }
        self.points.push(values.clone());
        Ok(())
    }
}

const EXPECTED_SET: &str = "expected values, as in `[2, 4, 8]`, `1..=3` or `(8..64).step_by(8)`";

fn too_many_combinations(set: &Expr) -> Error {
    let message = format!("the parameters pass the limit of {MAX_COMBINATIONS} combinations");
    Error::new_spanned(set, message)
}

fn members(set: &Expr, values: &Values) -> Result<Vec<i64>> {
    match set {
        Expr::Array(list) => list.elems.iter().map(|member| evaluate(member, values)).collect(),
        Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
            let (start, end) = (evaluate(start, values)?, evaluate(end, values)?);
            if start < end && end.abs_diff(start) > MAX_COMBINATIONS as u64 {
                return Err(too_many_combinations(set));
            }
            let is_closed = matches!(limits, RangeLimits::Closed(_));
            Ok((start..=end).filter(|&member| is_closed || member < end).collect())
        }
        Expr::MethodCall(call) if call.method == "step_by" && call.args.len() == 1 => {
            match usize::try_from(evaluate(&call.args[0], values)?) {
                Ok(step @ 1..) => {
                    Ok(members(&call.receiver, values)?.into_iter().step_by(step).collect())
                }
                _ => Err(Error::new_spanned(&call.args, "a step must be positive")),
            }
        }
        Expr::Paren(inner) => members(&inner.expr, values),
        Expr::Group(inner) => members(&inner.expr, values),
        _ => Err(Error::new_spanned(set, EXPECTED_SET)),
    }
}
