//! The outline of the text: calls, whose arguments are still tokens.

use crate::schedule::LoopName;
use proc_macro2::{Delimiter, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::fmt::Display;

/// The most tokens in one argument, and the deepest that brackets nest in it. Both bound recursion.
const MAX_TOKENS: usize = 600;
const MAX_NESTING: usize = 32;

/// The first and the last token of a stretch of the user's text.
#[derive(Clone, Copy, Debug)]
pub struct Extent(pub Span, pub Span);

impl Extent {
    pub fn of(text: impl ToTokens) -> Extent {
        let mut spans = text.into_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Extent(first, spans.last().unwrap_or(first))
    }

    /// An error that underlines all of it.
    pub fn error(self, message: impl Display) -> syn::Error {
        let ends = [self.0, self.1].map(|span| Ident::new("end", span));
        syn::Error::new_spanned(quote!(#(#ends)*), message)
    }
}

/// `name(arguments)`.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: Ident,
    pub arguments: Vec<Argument>,
    pub extent: Extent,
}

impl Call {
    pub fn parse(item: &Argument) -> syn::Result<Call> {
        match &item.0[..] {
            [TokenTree::Ident(name)] => {
                Ok(Call { name: name.clone(), arguments: Vec::new(), extent: Extent::of(item) })
            }
            [TokenTree::Ident(name), TokenTree::Group(group)]
                if matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Brace) =>
            {
                let arguments = split_arguments(group.stream())?;
                Ok(Call { name: name.clone(), arguments, extent: Extent::of(item) })
            }
            [TokenTree::Ident(_), TokenTree::Group(_), next, ..] => {
                Err(syn::Error::new(next.span(), "expected a comma between directives"))
            }
            _ => Err(item.error("expected a directive, such as `unroll(j, 4)`")),
        }
    }

    pub fn to_argument(&self) -> Argument {
        let Call { name, arguments, .. } = self;
        Argument(quote!(#name(#(#arguments),*)).into_iter().collect())
    }
}

/// The tokens between two commas: at least one.
#[derive(Clone, Debug)]
pub struct Argument(pub Vec<TokenTree>);

impl ToTokens for Argument {
    fn to_tokens(&self, out: &mut TokenStream) {
        out.extend(self.0.iter().cloned());
    }
}

pub fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// Every identifier, at any depth.
pub fn idents(tokens: TokenStream) -> Vec<Ident> {
    let each = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Ident(ident) => vec![ident],
        TokenTree::Group(group) => idents(group.stream()),
        _ => Vec::new(),
    });
    each.collect()
}

/// Splits at commas, of which one may trail.
pub fn split_arguments(tokens: TokenStream) -> syn::Result<Vec<Argument>> {
    let (mut arguments, mut current) = (Vec::new(), Vec::new());
    for token in tokens {
        if !is_punct(&token, ',') {
            push_visible(&mut current, token);
        } else if current.is_empty() {
            return Err(syn::Error::new(token.span(), "expected something before this comma"));
        } else {
            arguments.push(Argument(std::mem::take(&mut current)));
        }
    }
    arguments.extend((!current.is_empty()).then_some(Argument(current)));
    for argument in &arguments {
        argument.require_small()?;
    }
    Ok(arguments)
}

/// Opens the invisible group that `macro_rules!` puts around an argument. Arithmetic gets parentheses
/// in its place.
fn push_visible(tokens: &mut Vec<TokenTree>, token: TokenTree) {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            let inner = Argument(group.stream().into_iter().collect());
            if inner.is_arithmetic() {
                tokens.extend(quote::quote_spanned!(group.span()=> (#inner)));
            } else {
                inner.0.into_iter().for_each(|token| push_visible(tokens, token));
            }
        }
        token => tokens.push(token),
    }
}

impl Argument {
    /// Tokens that stand for text which the user left out at `span`.
    pub fn of_text(text: &str, span: Span) -> syn::Result<Argument> {
        let mut tokens: Vec<_> = text.parse::<TokenStream>()?.into_iter().collect();
        tokens.iter_mut().for_each(|token| token.set_span(span));
        Ok(Argument(tokens))
    }

    /// Whether it has an operator, and so needs parentheses to be an operand.
    pub fn is_arithmetic(&self) -> bool {
        let is_operator = |token| "+-*/%<>".chars().any(|symbol| is_punct(token, symbol));
        self.0.iter().skip(1).any(is_operator)
    }

    pub fn error(&self, message: impl Display) -> syn::Error {
        syn::Error::new_spanned(self, message)
    }

    fn require_small(&self) -> syn::Result<()> {
        let (mut pending, mut total) = (vec![(self.to_token_stream(), 0)], 0);
        while let Some((tokens, depth)) = pending.pop() {
            let tokens: Vec<_> = tokens.into_iter().collect();
            total += tokens.len();
            if depth > MAX_NESTING || total > MAX_TOKENS {
                return Err(self.error(format!(
                    "this is too long: the limits are {MAX_TOKENS} tokens, and brackets {MAX_NESTING} deep"
                )));
            }
            pending.extend(tokens.iter().filter_map(|token| match token {
                TokenTree::Group(group) => Some((group.stream(), depth + 1)),
                _ => None,
            }));
        }
        Ok(())
    }

    pub fn as_ident(&self) -> Option<&Ident> {
        if let [TokenTree::Ident(ident)] = &self.0[..] { Some(ident) } else { None }
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.as_ident().is_some_and(|ident| ident == word)
    }

    /// The two sides of `key = value`.
    pub fn as_setting(&self) -> Option<(Argument, Argument)> {
        let at = self.0.iter().position(|token| is_punct(token, '='))?;
        let (key, value) = (&self.0[..at], &self.0[at + 1..]);
        let joins = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.spacing() == Spacing::Joint);
        (!joins(key.last()?) && !value.is_empty())
            .then(|| (Argument(key.to_vec()), Argument(value.to_vec())))
    }

    pub fn loop_name(&self) -> syn::Result<LoopName> {
        match split_loop_name(&self.0) {
            Some((name, [])) => Ok(name),
            _ => {
                Err(self
                    .error("expected a loop: its variable (`j`, or `j.2`) or its label (`'rows`)"))
            }
        }
    }

    /// The text of an array's name, such as `self.data`.
    pub fn array_name(&self) -> String {
        self.to_token_stream().to_string().replace(char::is_whitespace, "")
    }
}

/// The loop name at the front of the tokens, and what follows it.
pub fn split_loop_name(tokens: &[TokenTree]) -> Option<(LoopName, &[TokenTree])> {
    match tokens {
        [tick, TokenTree::Ident(label), rest @ ..] if is_punct(tick, '\'') => {
            Some((LoopName::Label(label.to_string()), rest))
        }
        [TokenTree::Ident(name), dot, TokenTree::Literal(number), rest @ ..]
            if is_punct(dot, '.') =>
        {
            Some((
                LoopName::Variable(name.to_string(), Some(number.to_string().parse().ok()?)),
                rest,
            ))
        }
        [TokenTree::Ident(name), rest @ ..] => {
            Some((LoopName::Variable(name.to_string(), None), rest))
        }
        _ => None,
    }
}
