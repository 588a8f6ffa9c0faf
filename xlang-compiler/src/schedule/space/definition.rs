//! Users' named transformations, and spelling out a call of one.

use super::parameter::declared_names;
use crate::schedule::text::{Argument, Extent, idents, is_punct, is_word, split_arguments};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Result, Token};

/// `pub fn name(parameters) { schedule }`
#[derive(Clone)]
pub struct Definition {
    pub attributes: Vec<syn::Attribute>,
    pub visibility: syn::Visibility,
    pub name: Ident,
    pub parameters: Vec<Ident>,
    pub body: TokenStream,
}

impl Parse for Definition {
    fn parse(input: ParseStream) -> Result<Definition> {
        let (attributes, visibility) = (input.call(syn::Attribute::parse_outer)?, input.parse()?);
        input.parse::<Token![fn]>()?;
        let name = input.parse()?;
        let (list, body);
        syn::parenthesized!(list in input);
        syn::braced!(body in input);
        let mut parameters = Vec::new();
        for parameter in list.parse_terminated(Ident::parse, Token![,])? {
            if parameters.contains(&parameter) {
                return Err(Error::new(
                    parameter.span(),
                    format!("`{parameter}` is declared twice"),
                ));
            }
            parameters.push(parameter);
        }
        let body: TokenStream = body.parse()?;
        split_arguments(body.clone())?;
        Ok(Definition { attributes, visibility, name, parameters, body })
    }
}

/// The definitions that a function's schedules call.
#[derive(Clone, Default)]
pub struct Definitions {
    blocks: Vec<Block>,
}

/// Definitions that were written together, and so can call each other from anywhere.
#[derive(Clone)]
struct Block {
    /// The path by which one of them was called, and its name.
    path: String,
    called: Ident,
    members: Vec<Definition>,
}

impl Definitions {
    /// Records that `path` leads to the member of a block that is `called` so.
    pub fn add(&mut self, path: &TokenStream, called: Ident, members: Vec<Definition>) {
        self.blocks.push(Block { path: path_text(path), called, members });
    }

    /// The path of a transformation that is not known yet, and that an attribute in the code calls,
    /// itself or through a known one.
    pub fn first_missing(&self, code: TokenStream) -> Option<TokenStream> {
        let mut pending: Vec<_> = schedules_in(code).into_iter().map(|text| (text, None)).collect();
        let mut seen = Vec::new();
        while let Some((text, within)) = pending.pop() {
            for item in split_arguments(text).unwrap_or_default() {
                let Ok(Some(invocation)) = Invocation::parse(&item) else {
                    if let [word, TokenTree::Group(rules), ..] = &item.0[..] {
                        pending.extend(is_word(word, "repeat").then(|| (rules.stream(), within)));
                    }
                    continue;
                };
                let Ok((block, definition)) = self.find(&invocation, within) else {
                    return Some(invocation.path);
                };
                if !seen.contains(&(block, &definition.name)) {
                    seen.push((block, &definition.name));
                    pending.push((definition.body.clone(), Some(block)));
                }
            }
        }
        None
    }

    /// What a call means, from an attribute or from `within` a block; and its own block.
    pub(super) fn find(
        &self,
        call: &Invocation,
        within: Option<usize>,
    ) -> Result<(usize, &Definition)> {
        let path = call.path_text();
        let member = |block: usize, name: &str| {
            Some((block, self.blocks[block].members.iter().find(|member| member.name == name)?))
        };
        let by_path = || {
            let block = self.blocks.iter().position(|block| block.path == path)?;
            member(block, &self.blocks[block].called.to_string())
        };
        let found = within.and_then(|block| member(block, &path)).or_else(by_path);
        found.ok_or_else(|| call.extent.error(format!("cannot find the transformation `{path}`")))
    }
}

/// `"path" called { definitions }` for each block.
impl ToTokens for Definitions {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for Block { path, called, members } in &self.blocks {
            let members = members.iter().map(|Definition { name, parameters, body, .. }| {
                quote!(fn #name(#(#parameters),*) { #body })
            });
            let path = path.replace("$crate", "crate");
            tokens.extend(quote!(#path #called { #(#members)* }));
        }
    }
}

/// Reads what [`ToTokens`] writes.
impl Parse for Definitions {
    fn parse(input: ParseStream) -> Result<Definitions> {
        let mut blocks = Vec::new();
        while !input.is_empty() {
            let (path, called) = (input.parse::<syn::LitStr>()?.value(), input.parse()?);
            let members;
            syn::braced!(members in input);
            blocks.push(Block { path, called, members: Definition::parse_all(&members)? });
        }
        Ok(Definitions { blocks })
    }
}

/// The arguments of each `schedule(..)` in an attribute, at any depth.
fn schedules_in(code: TokenStream) -> Vec<TokenStream> {
    let (mut found, mut pending) = (Vec::new(), vec![(code, false)]);
    while let Some((code, in_attribute)) = pending.pop() {
        let mut before = None;
        for token in code {
            if let TokenTree::Group(group) = &token {
                if in_attribute && before.as_ref().is_some_and(|word| is_word(word, "schedule")) {
                    found.push(group.stream());
                } else {
                    let opens_attribute = before.as_ref().is_some_and(|sign| is_punct(sign, '#'));
                    pending.push((group.stream(), in_attribute || opens_attribute));
                }
            }
            before = Some(token);
        }
    }
    found
}

fn path_text(path: &TokenStream) -> String {
    path.to_string().replace(char::is_whitespace, "")
}

/// `path!(arguments)`
pub(super) struct Invocation {
    path: TokenStream,
    pub arguments: Vec<Argument>,
    pub extent: Extent,
}

impl Invocation {
    /// It ignores a `where` clause that follows.
    pub fn parse(item: &Argument) -> Result<Option<Invocation>> {
        let tokens = item.0.split(|token| is_word(token, "where")).next().unwrap_or_default();
        let [path @ .., bang, TokenTree::Group(arguments)] = tokens else { return Ok(None) };
        let is_path =
            |token: &TokenTree| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':');
        if path.is_empty() || !is_punct(bang, '!') || !path.iter().all(is_path) {
            return Ok(None);
        }
        Ok(Some(Invocation {
            path: quote!(#(#path)*),
            arguments: split_arguments(arguments.stream())?,
            extent: Extent(path[0].span(), arguments.span()),
        }))
    }

    pub fn path_text(&self) -> String {
        path_text(&self.path)
    }
}

impl Definition {
    /// Reads definitions up to the end of the input.
    pub fn parse_all(input: ParseStream) -> Result<Vec<Definition>> {
        std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
    }

    /// The body with the arguments put in. Its own parameters get names that `serial` makes unique,
    /// and the names in its rules avoid the arguments and those that are `taken`.
    pub(super) fn instantiate(
        &self,
        call: &Invocation,
        taken: &[String],
        serial: usize,
    ) -> Result<TokenStream> {
        if call.arguments.len() != self.parameters.len() {
            let (name, parameters) = (&self.name, self.parameters.iter().map(Ident::to_string));
            let parameters = parameters.collect::<Vec<_>>().join(", ");
            return Err(call.extent.error(format!("expected `{name}!({parameters})`")));
        }
        let mentioned = call.arguments.iter().flat_map(|it| idents(it.to_token_stream()));
        let substitution = Substitution {
            arguments: self.parameters.iter().map(Ident::to_string).zip(&call.arguments).collect(),
            own: declared_names(self.body.clone()),
            taken: mentioned.map(|name| name.to_string()).chain(taken.iter().cloned()).collect(),
            serial,
        };
        Ok(substitution.apply(self.body.clone(), Context::Schedule))
    }
}

struct Substitution<'a> {
    arguments: Vec<(String, &'a Argument)>,
    own: Vec<String>,
    taken: Vec<String>,
    serial: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Schedule,
    Rule,
}

impl Substitution<'_> {
    fn apply(&self, text: TokenStream, context: Context) -> TokenStream {
        let tokens: Vec<_> = text.into_iter().collect();
        let mut out = TokenStream::new();
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (tokens[..at].last(), tokens.get(at + 1));
            match token {
                TokenTree::Group(group) => {
                    let is_rule = before.is_some_and(|word| is_word(word, "rewrite"));
                    let inside =
                        self.apply(group.stream(), if is_rule { Context::Rule } else { context });
                    let mut new = Group::new(group.delimiter(), inside);
                    new.set_span(group.span());
                    new.to_tokens(&mut out);
                }
                TokenTree::Ident(name) if is_variable(name, &tokens[..at], after, context) => {
                    out.extend(self.replace(name, context));
                }
                _ => token.to_tokens(&mut out),
            }
        }
        out
    }

    fn replace(&self, name: &Ident, context: Context) -> TokenStream {
        let mut text = name.to_string();
        let argument =
            |text: &str| self.arguments.iter().find(|(known, _)| known == text).map(|it| it.1);
        if let Some(argument) = argument(&text) {
            return if argument.is_arithmetic() { quote!((#argument)) } else { quote!(#argument) };
        }
        if self.own.contains(&text) {
            return format_ident!("{name}_{}", self.serial, span = name.span()).into_token_stream();
        }
        // `l_in` is the loop that `tile` makes of the parameter `l`.
        let tiled = text.strip_suffix("_in").and_then(argument).and_then(|l| l.loop_name().ok());
        if let Some(tiled) = tiled {
            return Ident::new(&tiled.within_tile(), name.span()).into_token_stream();
        }
        let mut name = name.clone();
        while context == Context::Rule && self.taken.contains(&text) {
            name = format_ident!("{name}_", span = name.span());
            text = name.to_string();
        }
        name.into_token_stream()
    }
}

/// Whether a word is a variable, and not a directive, an option, a field, a label or part of a path.
fn is_variable(
    name: &Ident,
    before: &[TokenTree],
    after: Option<&TokenTree>,
    context: Context,
) -> bool {
    let follows = |symbol| before.last().is_some_and(|token| is_punct(token, symbol));
    let precedes = |symbol| after.is_some_and(|token| is_punct(token, symbol));
    let ends_range = matches!(before, [.., first, _] if is_punct(first, '.'));
    let is_called = match after {
        Some(TokenTree::Group(group)) => {
            context == Context::Schedule && group.delimiter() != Delimiter::None
        }
        Some(TokenTree::Punct(bang)) => {
            bang.as_char() == '!' && bang.spacing() == proc_macro2::Spacing::Alone
        }
        _ => false,
    };
    let is_option = (name == "width" || name == "tail") && precedes('=');
    let is_member = follows('.') && !ends_range || follows('\'') || follows(':') || precedes(':');
    !(is_called || is_option || is_member)
}
