//! The attributes of a nest, merged into one list of parameters and one of calls.

use super::attribute::{Attribute, is_directive, name_the_loop};
use super::definition::{Definitions, Invocation};
use super::parameter::{Parameters, declared_names};
use crate::ir::{LoopId, Nest};
use crate::schedule::text::{Argument, Call, Extent, IDENTITY, idents, is_word, split_arguments};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

/// The most calls, once users' transformations are spelt out, and how deep those may nest.
const MAX_CALLS: usize = 128;
const MAX_DEPTH: usize = 16;

/// Which loops a call's names are looked up among.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Function,
    Nest,
    /// It is an `unroll` of the innermost loops, and its name is a placeholder.
    Innermost,
}

#[derive(Clone)]
pub struct Draft<'a> {
    pub parameters: Parameters,
    pub calls: Vec<(Call, Scope)>,
    definitions: &'a Definitions,
    /// The parameters that the attributes declare, which a definition's own names must avoid.
    declared: Vec<String>,
    invocations: usize,
}

/// Where a piece of schedule text comes from.
#[derive(Clone, Copy)]
struct Origin<'a> {
    on: Option<(&'a Nest, LoopId)>,
    /// The user's invocation that it is spelt out from, which takes the blame for it.
    invocation: Option<Extent>,
    /// The block of definitions that it stands in.
    block: Option<usize>,
    depth: usize,
}

impl<'a> Draft<'a> {
    pub fn new<'b>(
        definitions: &'a Definitions,
        attributes: impl Iterator<Item = &'b Attribute>,
    ) -> Draft<'a> {
        let declared = attributes.flat_map(|it| declared_names(it.arguments.clone())).collect();
        let (parameters, calls) = (Parameters::default(), Vec::new());
        Draft { parameters, calls, definitions, declared, invocations: 0 }
    }

    /// Takes in an attribute of the function, or one that is `on` a loop.
    pub fn add(&mut self, attribute: &Attribute, on: Option<(&Nest, LoopId)>) -> syn::Result<()> {
        let Attribute { name, arguments } = attribute;
        let origin = Origin { on, invocation: None, block: None, depth: 0 };
        if name == "schedule" {
            self.add_text(arguments.clone(), origin)
        } else if is_directive(&name.to_string()) {
            let end = arguments.clone().into_iter().last().map_or(name.span(), |last| last.span());
            let (extent, arguments) =
                (Extent(name.span(), end), split_arguments(arguments.clone())?);
            self.add_call(Call { name: name.clone(), arguments, extent }, origin)
        } else {
            Ok(())
        }
    }

    fn add_text(&mut self, text: TokenStream, origin: Origin) -> syn::Result<()> {
        let mut constraining = false;
        for mut item in split_arguments(text)? {
            let keyword = item.0.iter().position(|token| is_word(token, "where"));
            let constraint = keyword.map(|at| Argument(item.0.split_off(at)));
            if item.0.is_empty() || item.is_word(IDENTITY) || self.parameters.declare(&item)? {
            } else if let Some(invocation) = Invocation::parse(&item)? {
                self.add_invocation(invocation, origin)?;
            } else {
                match Call::parse(&item) {
                    Err(_) if constraining => self.parameters.constrain(&item, &item.0)?,
                    call => self.add_call(call?, origin)?,
                }
            }
            if let Some(constraint) = constraint {
                self.parameters.constrain(&constraint, &constraint.0[1..])?;
                constraining = true;
            }
        }
        Ok(())
    }

    fn add_invocation(&mut self, mut invocation: Invocation, outer: Origin) -> syn::Result<()> {
        let extent = outer.invocation.unwrap_or(invocation.extent);
        self.invocations += 1;
        if outer.depth == MAX_DEPTH || self.invocations > MAX_CALLS {
            return Err(extent.error(format!(
                "this never ends, or nearly: it still calls `{}!` at the limit of {MAX_DEPTH} \
                 levels or {MAX_CALLS} calls",
                invocation.path_text()
            )));
        }
        invocation.arguments.iter_mut().try_for_each(|it| self.parameters.hoist(it))?;
        let (block, definition) = self.definitions.find(&invocation, outer.block)?;
        if let Some((nest, id)) = outer.on
            && invocation.arguments.len() + 1 == definition.parameters.len()
        {
            let name = crate::schedule::LoopName::of(nest, id).to_string();
            invocation.arguments.insert(0, Argument::of_text(&name, extent.0)?);
        }
        let text = definition.instantiate(&invocation, &self.declared, self.invocations)?;
        let origin = Origin {
            invocation: Some(extent),
            block: Some(block),
            depth: outer.depth + 1,
            ..outer
        };
        self.add_text(text, origin)
    }

    fn add_call(&mut self, mut call: Call, origin: Origin) -> syn::Result<()> {
        call.extent = origin.invocation.unwrap_or(call.extent);
        if call.name == "repeat" {
            let (first, rules) = (self.calls.len(), &call.arguments);
            self.add_text(quote!(#(#rules),*), origin)?;
            let rules = self.calls.drain(first..).map(|(rule, _)| rule.to_argument());
            call.arguments = rules.collect();
        } else if call.name != "rewrite" {
            call.arguments.iter_mut().try_for_each(|it| self.parameters.hoist(it))?;
        }
        if call.name == "unroll" && call.arguments.is_empty() {
            call.arguments.push(Argument::of_text("full", call.name.span())?);
        }
        let scope = if let Some((nest, id)) = origin.on {
            name_the_loop(&mut call, nest, id)?;
            Scope::Nest
        } else if call.name == "unroll" && call.arguments.len() == 1 {
            call.arguments.insert(0, Argument::of_text("_", call.name.span())?);
            Scope::Innermost
        } else {
            Scope::Function
        };
        if self.calls.len() == MAX_CALLS {
            return Err(call
                .extent
                .error(format!("a schedule has at most {MAX_CALLS} directives")));
        }
        self.calls.push((call, scope));
        Ok(())
    }

    /// A parameter that nothing uses is a slip, such as a factor that was left a literal.
    pub fn require_parameters_used(drafts: &[Draft]) -> syn::Result<()> {
        let calls =
            drafts.iter().flat_map(|draft| &draft.calls).flat_map(|(call, _)| &call.arguments);
        let mut used: Vec<Ident> = calls.flat_map(|it| idents(it.to_token_stream())).collect();
        used.extend(drafts.iter().flat_map(|draft| draft.parameters.mentioned()));
        let mut names = drafts.iter().flat_map(|draft| draft.parameters.names());
        match names.find(|name| !used.contains(name)) {
            Some(name) => Err(syn::Error::new(name.span(), format!("no directive uses `{name}`"))),
            None => Ok(()),
        }
    }
}
