//! The options of `tune`.

use crate::frontend::syntax::{last_name, place_name, plain_name};
use crate::frontend::{Declarations, Prim};
use crate::request::{Fp, Request};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Result, Token};

pub const NAMES: [&str; 7] = ["fp", "types", "pure", "threads", "realtime", "variants", "crate"];

const MOST_VARIANTS: usize = 256;

#[derive(Clone)]
pub struct Options {
    pub fp: Fp,
    pub declarations: Declarations,
    pub threads: Option<Ident>,
    pub realtime: bool,
    pub variants: usize,
    /// The path of the facade crate.
    pub facade: TokenStream,
    /// Whether a block has left this function to be expanded by itself, with the block's options.
    pub is_delegated: bool,
    /// Every option so far, as written.
    pub written: Vec<TokenStream>,
    /// The names in this item's own `types` and `pure`, with their tokens.
    pub subjects: Vec<(String, TokenStream)>,
    /// The options that this item's own attributes have set.
    given: Vec<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            fp: Fp::default(),
            declarations: Declarations::default(),
            threads: None,
            realtime: false,
            variants: Request::default().budget,
            facade: quote!(::xlang),
            is_delegated: false,
            written: Vec::new(),
            subjects: Vec::new(),
            given: Vec::new(),
        }
    }
}

impl Options {
    /// The defaults for the items inside a block.
    pub fn inherited(&self) -> Options {
        Options { given: Vec::new(), subjects: Vec::new(), ..self.clone() }
    }

    /// Reports every option that is wrong, and keeps the others.
    pub(super) fn parse(&mut self, tokens: TokenStream) -> Result<()> {
        let mut errors: Option<Error> = None;
        let list = |input: ParseStream| {
            while !input.is_empty() {
                let mut option = TokenStream::new();
                while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                    option.extend([input.parse::<proc_macro2::TokenTree>()?]);
                }
                self.written.push(option.clone());
                match ((|input: ParseStream| self.option(input)).parse2(option), &mut errors) {
                    (Err(error), Some(earlier)) => earlier.combine(error),
                    (result, errors @ None) => *errors = result.err(),
                    (Ok(()), Some(_)) => {}
                }
            }
            Ok(())
        };
        list.parse2(tokens)?;
        errors.map_or(Ok(()), Err)
    }

    fn option(&mut self, input: ParseStream) -> Result<()> {
        let name = Ident::parse_any(input).map_err(|error| {
            Error::new(error.span(), "expected an option, such as `fp = fused`")
        })?;
        let word = name.to_string();
        let equals = |example: &str| {
            input.parse::<Token![=]>().map_err(|_| {
                Error::new(
                    name.span(),
                    format!("`{word}` needs a value, as in `{word} = {example}`"),
                )
            })
        };
        match word.as_str() {
            "fp" => {
                equals("fused")?;
                self.fp = fp(input)?;
            }
            "variants" => {
                equals("16")?;
                let count: syn::LitInt = input.parse()?;
                let within =
                    count.base10_parse().ok().filter(|count| (1..=MOST_VARIANTS).contains(count));
                self.variants = within.ok_or_else(|| {
                    Error::new(count.span(), format!("`variants` is from 1 to {MOST_VARIANTS}"))
                })?;
            }
            "crate" => {
                equals("::xlang")?;
                let path = input.call(syn::Path::parse_mod_style)?;
                self.facade = quote!(#path);
            }
            // What a block hands down. Each is parsed apart, since a later one overrides an earlier.
            "inherited" => {
                for option in list(input, |input| input.parse::<proc_macro2::Group>())? {
                    self.parse(option.stream())?;
                    self.given.clear();
                    self.subjects.clear();
                }
                self.is_delegated = true;
            }
            "threads" => self.threads = Some(name.clone()),
            "realtime" => self.realtime = true,
            "pure" => {
                for path in list(input, syn::Path::parse_mod_style)? {
                    self.declarations.pure.push(last_name(&path));
                    self.subjects.push((last_name(&path), quote!(#path)));
                }
                return Ok(());
            }
            "types" => {
                for (subject, types) in list(input, typed)? {
                    self.declarations.types.push((subject.0.clone(), types));
                    self.subjects.push(subject);
                }
                return Ok(());
            }
            _ => {
                return Err(Error::new(
                    name.span(),
                    format!(
                        "`{word}` is not an option of `tune`; the options are {}",
                        listed(&NAMES)
                    ),
                ));
            }
        }
        if self.given.contains(&word) {
            return Err(Error::new(name.span(), format!("`{word}` is given twice")));
        }
        self.given.push(word);
        Ok(())
    }
}

fn listed(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn list<T>(input: ParseStream, item: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let content;
    syn::parenthesized!(content in input);
    Ok(content.parse_terminated(item, Token![,])?.into_iter().collect())
}

fn fp(input: ParseStream) -> Result<Fp> {
    let wrong = |span| Error::new(span, "`fp` is `exact`, `fused` or `fast`");
    let level: Ident = input.parse().map_err(|error| wrong(error.span()))?;
    let levels = [("exact", Fp::Exact), ("fused", Fp::Fused), ("fast", Fp::Fast)];
    levels
        .into_iter()
        .find(|(name, _)| level == name)
        .map(|(_, fp)| fp)
        .ok_or_else(|| wrong(level.span()))
}

struct Primitive(Prim);

impl Parse for Primitive {
    fn parse(input: ParseStream) -> Result<Primitive> {
        let name: Ident = input.parse()?;
        let unknown = || {
            Error::new(name.span(), format!("`{name}` is not a primitive type of at most 64 bits"))
        };
        Prim::named(&plain_name(&name)).map(Primitive).ok_or_else(unknown)
    }
}

/// `T = [f32, f64]` or `self.data = u8`.
fn typed(input: ParseStream) -> Result<((String, TokenStream), Vec<Prim>)> {
    let name = subject(input)?;
    input.parse::<Token![=]>()?;
    if !input.peek(syn::token::Bracket) {
        return Ok((name, vec![input.parse::<Primitive>()?.0]));
    }
    let content;
    syn::bracketed!(content in input);
    let types = Punctuated::<Primitive, Token![,]>::parse_separated_nonempty(&content)?;
    Ok((name, types.into_iter().map(|ty| ty.0).collect()))
}

/// The name that comes before `=` or `in`, and its tokens.
pub(super) fn subject(input: ParseStream) -> Result<(String, TokenStream)> {
    let mut tokens = TokenStream::new();
    let start = input.span();
    while !(input.is_empty()
        || input.peek(Token![=])
        || input.peek(Token![in])
        || input.peek(Token![,]))
    {
        tokens.extend([input.parse::<proc_macro2::TokenTree>()?]);
    }
    let name = syn::parse2(tokens.clone()).ok().and_then(|expr| place_name(&expr));
    name.map(|name| (name, tokens))
        .ok_or_else(|| Error::new(start, "expected a name, such as `n`, `self.cols` or `x.len()`"))
}
