//! The items beside the one that an attribute is on, from its source file.
//!
//! rustc hands a macro only its own item. The structs, constants and helpers of the same module are
//! read from the file, as far as the item leads to them by name. Where a macro has made the item, or
//! may have changed what is around it, there are none.

extern crate proc_macro;

use super::outline::{self, Outline, Piece, Token, extent};
use crate::attributes::Kind;
use crate::frontend::items::{Items, Owner, is_inert};
use proc_macro2::{Span, TokenStream, TokenTree};
use std::collections::HashSet;
use std::rc::Rc;

/// The methods that run where the source does not name them.
const IMPLICIT: [&str; 13] = [
    "index",
    "index_mut",
    "strides",
    "drop",
    "neg",
    "add",
    "sub",
    "mul",
    "div",
    "add_assign",
    "sub_assign",
    "mul_assign",
    "div_assign",
];
/// In tokens. Longer operators are those of whole matrices, which no nest could inline.
const LONGEST_OPERATOR: usize = 300;

#[derive(Default)]
pub struct Neighbours {
    pub items: Vec<syn::Item>,
    /// The `impl` block that the item is in, without its members.
    pub block: Option<syn::ItemImpl>,
}

impl Neighbours {
    /// For the attribute at `span`, which is on `item`.
    pub fn of(span: Span, item: &TokenStream) -> Neighbours {
        let read = || {
            let span = proc_macro::is_available().then(|| span.unwrap())?;
            let source = std::fs::read_to_string(span.local_file()?).ok()?;
            let source = source.trim_start_matches('\u{feff}');
            let before = source.split_inclusive('\n').take(span.line().checked_sub(1)?);
            let line: usize = before.map(str::len).sum();
            let (column, _) = source[line..].char_indices().nth(span.column().checked_sub(1)?)?;
            Neighbours::around(source, line + column, item)
        };
        read().unwrap_or_default()
    }

    fn around(source: &str, offset: usize, item: &TokenStream) -> Option<Neighbours> {
        let outline = Outline::of(source);
        let (mut module, mut block) = (outline::pieces(outline.borrow_dependent()), None);
        let mut level = module.clone();
        let own = loop {
            let piece = *level.iter().find(|piece| extent(piece.tokens).contains(&offset))?;
            if extent(piece.head()).contains(&offset) {
                break piece;
            }
            if !matches!(piece.keyword, "mod" | "impl" | "trait") {
                return None;
            }
            let shell = parse(&format!("{} {{}}", &source[extent(piece.head())]))?;
            level = piece.members();
            match shell {
                syn::Item::Mod(inner) if is_kept(&inner.attrs) => module.clone_from(&level),
                syn::Item::Impl(inner) if is_kept(&inner.attrs) => {
                    block = Some((inner, piece.head()))
                }
                syn::Item::Trait(inner) if is_kept(&inner.attrs) => {}
                _ => return None,
            }
        };
        // The file may have changed since the compiler read it.
        let has = |word: &str| {
            item.clone()
                .into_iter()
                .any(|token| matches!(token, TokenTree::Ident(other) if other == word))
        };
        if !(own.keyword == "impl" || own.keyword == "fn" && has(own.name)) {
            return None;
        }
        let mut search = Search { source, own: extent(own.tokens), ..Search::default() };
        search.want(own.tokens);
        block.iter().for_each(|(_, head)| search.want(head));
        Some(Neighbours { items: search.run(&module), block: block.map(|(block, _)| block) })
    }

    pub(super) fn scope(&self) -> (Items, Option<Rc<Owner>>) {
        (Items::of_file(&self.items), self.block.as_ref().map(Owner::of))
    }
}

/// Whether a block that is being compiled holds what its text shows.
fn is_kept(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().all(|attribute| attribute.path().is_ident("cfg") || is_inert(&attribute.meta))
}

/// As a file, since the first item of one may follow inner attributes. A neighbour is not tuned
/// along with the item, so xlang's attributes come off.
fn parse(text: &str) -> Option<syn::Item> {
    let strip = |attributes: &mut Vec<syn::Attribute>| {
        attributes.retain(|attribute| !(Kind::is_within(attribute) && is_inert(&attribute.meta)));
    };
    let mut item = syn::parse_str::<syn::File>(text).ok()?.items.pop()?;
    match &mut item {
        syn::Item::Fn(function) => strip(&mut function.attrs),
        syn::Item::Impl(block) => {
            strip(&mut block.attrs);
            if let Some(syn::ImplItem::Fn(method)) = block.items.first_mut() {
                strip(&mut method.attrs);
            }
        }
        _ => {}
    }
    Some(item)
}

#[derive(Default)]
struct Search<'a> {
    source: &'a str,
    own: std::ops::Range<usize>,
    wanted: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    fn want(&mut self, tokens: &[Token<'a>]) {
        self.wanted.extend(tokens.iter().map(|token| token.text));
    }

    fn is_wanted(&self, piece: &Piece, block: Option<&Piece>) -> bool {
        let target = block.and_then(|block| {
            block
                .head()
                .split(|token| token.text == "where")
                .next()?
                .split(|token| token.text == "for")
                .nth(1)
        });
        let is_type = |token: &Token| token.text.len() > 1 && self.wanted.contains(token.text);
        match (piece.keyword, target) {
            _ if self.own.contains(&piece.tokens[0].offset) => false,
            ("fn", Some(target)) => {
                IMPLICIT.contains(&piece.name)
                    && (piece.tokens.len() <= LONGEST_OPERATOR
                        || piece.name.starts_with("index")
                        || piece.name == "drop")
                    && target.iter().any(is_type)
            }
            ("fn" | "struct" | "type" | "const" | "static", None) => {
                self.wanted.contains(piece.name)
            }
            _ => false,
        }
    }

    fn run(mut self, module: &[Piece<'a>]) -> Vec<syn::Item> {
        let mut left = Vec::new();
        for piece in module {
            match piece.keyword {
                "impl" => {
                    left.extend(piece.members().into_iter().map(|member| (member, Some(piece))))
                }
                _ => left.push((*piece, None)),
            }
        }
        let mut items = Vec::new();
        loop {
            let found: Vec<_> =
                left.extract_if(.., |(piece, block)| self.is_wanted(piece, *block)).collect();
            if found.is_empty() {
                return items;
            }
            for (piece, block) in found {
                self.want(piece.tokens);
                let text = &self.source[extent(piece.tokens)];
                items.extend(match block {
                    Some(block) => {
                        parse(&format!("{} {{ {text} }}", &self.source[extent(block.head())]))
                    }
                    None => parse(text),
                });
            }
        }
    }
}
