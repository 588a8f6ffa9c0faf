//! Parses xlang's attributes. Directives are left to [`schedule`](crate::schedule).

mod kind;
mod options;
mod shapes;

pub use kind::{Kind, conditional};
pub use options::Options;
pub use shapes::{Setting, Specialization};

use crate::schedule;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, Meta, Result};

/// What the attributes of one item ask for.
#[derive(Clone, Default)]
pub struct Asked {
    pub options: Options,
    pub specializations: Vec<Specialization>,
    /// Top to bottom. `tune` is among them, with no arguments, since it says who completes them.
    pub directives: Vec<schedule::Attribute>,
}

impl Asked {
    pub fn add(&mut self, meta: &Meta) -> Result<()> {
        let mut attribute = split(meta)?;
        match Kind::of(meta.path()) {
            Some(Kind::Specialize) => {
                self.specializations
                    .push(Specialization::parse(attribute.arguments, &attribute.name)?);
                let names = self.specializations.iter().flat_map(|one| &one.settings);
                self.options.declarations.specialized =
                    names.map(|setting| setting.name.clone()).collect();
                return Ok(());
            }
            Some(Kind::Tune) => self.options.parse(std::mem::take(&mut attribute.arguments))?,
            Some(Kind::Schedule) => {
                let (options, directives) = separate_options(attribute.arguments);
                self.options.parse(options)?;
                attribute.arguments = directives;
            }
            _ => {}
        }
        self.options.declarations.has_directives |= attribute.name != "tune";
        self.directives.push(attribute);
        Ok(())
    }

    /// The directives, without `tune`.
    pub fn demands(&self) -> impl Iterator<Item = &schedule::Attribute> {
        self.directives.iter().filter(|attribute| attribute.name != "tune")
    }
}

/// The name and the arguments of `name(arguments)`.
pub fn split(meta: &Meta) -> Result<schedule::Attribute> {
    let arguments = match meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(pair) => {
            return Err(Error::new_spanned(pair.eq_token, "write the arguments in parentheses"));
        }
    };
    match meta.path().segments.last() {
        Some(segment) => Ok(schedule::Attribute { name: segment.ident.clone(), arguments }),
        None => Err(Error::new_spanned(meta, "this attribute has no name")),
    }
}

/// `schedule` takes the options of `tune` among its directives, so that an exact one can have them.
fn separate_options(arguments: TokenStream) -> (TokenStream, TokenStream) {
    let tokens: Vec<_> = arguments.into_iter().collect();
    let (mut options, mut directives) = (TokenStream::new(), TokenStream::new());
    for item in tokens
        .split_inclusive(|token| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ','))
    {
        let is_option = match item {
            [_, TokenTree::Ident(word), ..] if word == "in" => false,
            // The path of a user's transformation, such as `crate::tiles::square!(..)`.
            [_, TokenTree::Punct(sign), ..] if matches!(sign.as_char(), ':' | '!') => false,
            [TokenTree::Ident(word), ..] => options::NAMES.iter().any(|name| word == name),
            _ => false,
        };
        item.iter().for_each(|token| {
            token.to_tokens(if is_option { &mut options } else { &mut directives })
        });
    }
    (options, directives)
}
