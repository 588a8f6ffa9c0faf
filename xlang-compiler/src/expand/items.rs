//! Walks an item to the functions that attributes apply to, and takes the attributes off.

use super::diagnostics::Diagnostics;
use crate::attributes::{Asked, Kind, split};
use crate::frontend::Surroundings;
use crate::frontend::items::{Items, Owner};
use crate::schedule::Definitions;
use quote::quote;
use std::rc::Rc;
use syn::{Attribute, Error, ImplItem, Item, Meta};

/// A function to tune.
pub struct Function<'a> {
    pub signature: &'a syn::Signature,
    pub body: &'a mut syn::Block,
    pub around: Surroundings,
    pub asked: Asked,
    /// Whether it has an attribute of its own, and so must not go untuned in silence.
    pub is_marked: bool,
    /// The paths of the attributes that were taken off it.
    pub consumed: Vec<syn::Path>,
}

pub struct Walk<'a> {
    pub diagnostics: &'a mut Diagnostics,
    pub definitions: &'a Definitions,
    /// The `impl` block around the item that the walk starts from.
    pub owner: Option<Rc<Owner>>,
    /// Says whether anything in the function is tuned.
    pub visit: &'a mut dyn FnMut(Function, &mut Diagnostics) -> bool,
}

/// The attributes of xlang's that stood on an item.
struct Marks {
    asked: Asked,
    metas: Vec<Meta>,
    consumed: Vec<syn::Path>,
}

impl Walk<'_> {
    /// `own` is the attribute that rustc has already taken off. Says whether anything is tuned.
    pub fn item(
        &mut self,
        item: &mut Item,
        own: Option<Meta>,
        block: Option<&Asked>,
        items: &Items,
    ) -> bool {
        let is_outermost = block.is_none();
        let (marks, is_tuned) = match item {
            Item::Fn(function) => {
                let parts = (&mut function.attrs, &function.sig, &mut *function.block);
                let owner = self.owner.take();
                return self.function(parts, own, block, items, owner);
            }
            Item::Mod(syn::ItemMod { attrs, content: Some((_, content)), .. }) => {
                let marks = self.block_marks(attrs, own, block);
                let asked = marks.as_ref().map(|marks| &marks.asked);
                let mut items = Items::default();
                items.push(&*content);
                let tuned: Vec<_> =
                    content.iter_mut().map(|item| self.item(item, None, asked, &items)).collect();
                (marks, tuned.contains(&true))
            }
            Item::Impl(implementation) => {
                let mut items = items.clone();
                let marks = self.block_marks(&mut implementation.attrs, own, block);
                if marks.is_some() && is_outermost {
                    items.push([&Item::Impl(implementation.clone())]);
                }
                let asked = marks.as_ref().map(|marks| &marks.asked);
                let owner = Some(Owner::of(implementation));
                let mut is_tuned = false;
                for member in &mut implementation.items {
                    if let ImplItem::Fn(method) = member {
                        let parts = (&mut method.attrs, &method.sig, &mut method.block);
                        is_tuned |= self.function(parts, None, asked, &items, owner.clone());
                    }
                }
                (marks, is_tuned)
            }
            _ => {
                let message =
                    "this attribute goes on a function with a body, an `impl` block or a `mod { }`";
                own.iter().for_each(|meta| {
                    self.diagnostics.error(Error::new_spanned(meta.path(), message))
                });
                return false;
            }
        };
        if let Some(marks) = marks {
            let mut extra = super::rewrite::mention(&marks.consumed);
            if let Some(meta) = marks.metas.first().filter(|_| !is_tuned && is_outermost) {
                let span = meta.path().segments[0].ident.span();
                self.diagnostics.warn(
                    span,
                    "nothing in this block is tuned; put the attribute on a function to see why",
                );
                extra.extend(self.diagnostics.take_warnings());
            }
            if !extra.is_empty() {
                super::rewrite::keep_groups(item);
                *item = Item::Verbatim(quote!(#item #extra));
            }
        }
        is_tuned
    }

    fn marks(
        &mut self,
        attributes: &mut Vec<Attribute>,
        own: Option<Meta>,
        block: Option<&Asked>,
    ) -> Option<Marks> {
        let is_ours = |attribute: &mut Attribute| {
            Kind::of(attribute.path()).is_some_and(|kind| kind != Kind::OnLoop)
        };
        let taken: Vec<_> =
            attributes.extract_if(.., is_ours).map(|attribute| attribute.meta).collect();
        let consumed = taken.iter().map(|meta| meta.path().clone()).collect();
        let metas: Vec<_> = own.into_iter().chain(taken).collect();
        let mut asked = Asked {
            options: block.map(|block| block.options.inherited()).unwrap_or_default(),
            ..Asked::default()
        };
        for meta in &metas {
            self.diagnostics.check(asked.add(meta));
        }
        (block.is_some() || !metas.is_empty()).then_some(Marks { asked, metas, consumed })
    }

    fn block_marks(
        &mut self,
        attributes: &mut Vec<Attribute>,
        own: Option<Meta>,
        block: Option<&Asked>,
    ) -> Option<Marks> {
        let marks = self.marks(attributes, own, block)?;
        for meta in marks.metas.iter().filter(|meta| Kind::of(meta.path()) != Some(Kind::Tune)) {
            let name = split(meta).map(|attribute| attribute.name.to_string()).unwrap_or_default();
            self.diagnostics.error(Error::new_spanned(
                meta.path(),
                format!("`{name}` goes on a function; a block takes only `tune`"),
            ));
        }
        Some(marks)
    }

    fn function(
        &mut self,
        (attributes, signature, body): (&mut Vec<Attribute>, &syn::Signature, &mut syn::Block),
        own: Option<Meta>,
        block: Option<&Asked>,
        items: &Items,
        owner: Option<Rc<Owner>>,
    ) -> bool {
        // Only rustc can evaluate `cfg_attr` and find users' transformations, so a function that
        // needs either is left to be expanded by itself.
        let is_conditional = |attribute: &Attribute| {
            attribute.path().is_ident("cfg_attr") && Kind::is_within(attribute)
        };
        let lacks_definition =
            || self.definitions.first_missing(quote!(#(#attributes)* #body)).is_some();
        if let Some(block) =
            block.filter(|_| attributes.iter().any(is_conditional) || lacks_definition())
        {
            let (facade, inherited) = (&block.options.facade, &block.options.written);
            attributes.insert(0, syn::parse_quote!(#[#facade::tune(inherited(#((#inherited)),*))]));
            return true;
        }
        let Some(Marks { asked, metas, consumed }) = self.marks(attributes, own, block) else {
            return false;
        };
        let around = Surroundings {
            items: items.clone(),
            owner,
            declarations: asked.options.declarations.clone(),
            ..Surroundings::default()
        };
        let is_marked = metas.len() > usize::from(asked.options.is_delegated);
        (self.visit)(
            Function { signature, body, around, asked, is_marked, consumed },
            self.diagnostics,
        )
    }
}
