//! The arguments of `specialize`.

use super::options::subject;
use crate::frontend::syntax::{bare, integer_literal};
use proc_macro2::{Ident, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Lit, RangeLimits, Result, Token};

/// The most shapes that one attribute may list.
const MOST_SHAPES: usize = 256;
const LARGEST_VALUE: i128 = 1 << 32;

/// Every combination of the values of its settings is a shape.
#[derive(Clone)]
pub struct Specialization {
    pub settings: Vec<Setting>,
}

#[derive(Clone)]
pub struct Setting {
    pub name: String,
    pub tokens: TokenStream,
    /// A `bool` is 0 or 1.
    pub values: Vec<i64>,
}

impl Specialization {
    pub(super) fn parse(tokens: TokenStream, attribute: &Ident) -> Result<Specialization> {
        let list =
            |input: ParseStream| Punctuated::<_, Token![,]>::parse_terminated_with(input, setting);
        let settings: Vec<_> = list.parse2(tokens)?.into_iter().collect();
        let mut shapes = 1;
        for (at, setting) in settings.iter().enumerate() {
            if settings[..at].iter().any(|earlier| earlier.name == setting.name) {
                return Err(Error::new_spanned(
                    &setting.tokens,
                    format!("`{}` is given twice", setting.name),
                ));
            }
            shapes *= setting.values.len();
            if shapes > MOST_SHAPES {
                return Err(too_many(&setting.tokens));
            }
        }
        if settings.is_empty() {
            return Err(Error::new(
                attribute.span(),
                "`specialize` needs values, as in `specialize(n = 8)`",
            ));
        }
        Ok(Specialization { settings })
    }
}

fn too_many(tokens: &impl quote::ToTokens) -> Error {
    Error::new_spanned(
        tokens,
        format!("this asks for more than {MOST_SHAPES} shapes, which is the limit"),
    )
}

fn setting(input: ParseStream) -> Result<Setting> {
    let (name, tokens) = subject(input)?;
    if input.parse::<Option<Token![=]>>()?.is_some() {
        return Ok(Setting { name, tokens, values: vec![value(&input.parse()?)?] });
    }
    if input.parse::<Option<Token![in]>>()?.is_none() {
        return Err(Error::new_spanned(
            tokens,
            format!("`{name}` needs values, as in `{name} = 8` or `{name} in [4, 8]`"),
        ));
    }
    let set: Expr = input.parse()?;
    let values: Vec<_> = match bare(&set) {
        Expr::Array(list) => list.elems.iter().map(value).collect::<Result<_>>()?,
        Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
            let past = value(end)? + i64::from(matches!(limits, RangeLimits::Closed(_)));
            (value(start)?..past).take(MOST_SHAPES + 1).collect()
        }
        _ => {
            return Err(Error::new_spanned(
                &set,
                "expected a list or a range, such as `[4, 8]` or `2..=16`",
            ));
        }
    };
    match values.len() {
        0 => Err(Error::new_spanned(&set, "this has no values")),
        1..=MOST_SHAPES => Ok(Setting { name, tokens, values }),
        _ => Err(too_many(&set)),
    }
}

fn value(expr: &Expr) -> Result<i64> {
    match (bare(expr), integer_literal(expr)) {
        (Expr::Lit(syn::ExprLit { lit: Lit::Bool(truth), .. }), _) => Ok(truth.value.into()),
        (_, Some(value)) if value.abs() <= LARGEST_VALUE => Ok(value as i64),
        (_, Some(_)) => Err(Error::new_spanned(
            expr,
            format!("a specialised value is at most {LARGEST_VALUE} in size"),
        )),
        _ => Err(Error::new_spanned(expr, "expected an integer literal, `true` or `false`")),
    }
}
