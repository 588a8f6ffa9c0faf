//! Programs as Rust. A source idiom is one arm of a `match` here.

mod iterators;
mod values;

use super::*;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use values::{cast, update, value};

impl Program {
    /// How many loops it has.
    pub fn loops(&self) -> usize {
        let function = crate::source_of(self.function("f"));
        ["for ", "while ", ".for_each(", ".map(", ".fill(", ".copy_from_slice("]
            .iter()
            .map(|start| function.matches(start).count())
            .sum()
    }

    pub fn function(&self, name: &str) -> syn::ItemFn {
        let ([t, u], name, body) =
            (self.types.map(type_name), ident(name), block(&self.body, End::Other));
        syn::parse_quote! {
            fn #name(
                n: usize, m: usize, k: usize, d: usize, ld: usize, s: #t, x: &[#t], y: &[#u],
                at: &[u32], pairs: &[[#u; 2]], a: &mut [#t], b: &mut [#u], t: &mut [#t],
                rgb: &mut [[#u; 3]], rows: &mut [Vec<#t>], grown: &mut Vec<#t>,
            ) -> #t {
                let mut r: #t = s;
                #body
                r
            }
        }
    }
}

fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

fn type_name(ty: Ty) -> Ident {
    ident(ty.name())
}

/// What follows a block.
#[derive(Clone, Copy, PartialEq)]
enum End {
    /// The next iteration of a `for` loop, so `continue` may stand for the end of the block.
    Iteration,
    Other,
}

fn block(items: &[Item], end: End) -> TokenStream {
    let last = items.len().saturating_sub(1);
    items
        .iter()
        .enumerate()
        .map(|(at, one)| item(one, if at == last { end } else { End::Other }))
        .collect()
}

fn item(item: &Item, end: End) -> TokenStream {
    match item {
        Item::Loop(range, idiom, body) => repeat(range, *idiom, body),
        Item::Let(name, ty, init) => {
            let (name, init, ty) = (ident(name), value(init, *ty), type_name(*ty));
            quote!(let mut #name: #ty = #init;)
        }
        Item::LetArray(name, ty) => {
            let (name, zero) = (ident(name), value(&Value::Number(0), *ty));
            quote!(let mut #name = [#zero; 4];)
        }
        Item::LetIndex(name, index) => {
            let name = ident(name);
            quote!(let #name = #index;)
        }
        Item::Assign(place, how, new) => {
            update(quote!(#place), place.ty, *how, value(new, place.ty))
        }
        Item::If(test, idiom, then, otherwise) => {
            let has_else = !otherwise.is_empty();
            let (then, otherwise) = (block(then, End::Other), block(otherwise, End::Other));
            match (idiom, end) {
                (IfIdiom::Continue, End::Iteration) => {
                    quote!(if !(#test) { #otherwise continue; } #then)
                }
                _ if has_else => quote!(if #test { #then } else { #otherwise }),
                _ => quote!(if #test { #then }),
            }
        }
        Item::Block(items) => {
            let items = block(items, End::Other);
            quote!({ #items })
        }
        Item::LetRow(Row { name, of, is_mutable, number, width }) => {
            let [name, of, number] = [name, of, number].map(|name| ident(name));
            let mutable = is_mutable.then(|| quote!(mut));
            quote!(let #name = &#mutable #of[#number * (#width)..][..#width];)
        }
        Item::Push(ty, new) => {
            let new = value(new, *ty);
            quote!(grown.push(#new);)
        }
        Item::Collect(range, ty, term) => {
            let (counter, Range { start, end, .. }) = (ident(range.counter), range);
            let (values, term) = (adapt(range, quote!(#start..#end)), value(term, *ty));
            // A huge range would abort the process for want of memory.
            quote!(*grown = (#values).take(500).map(|#counter: usize| #term).collect();)
        }
        Item::Break(test) => quote!(if #test { break; }),
        Item::Zip(zip) => iterators::zip(zip),
        Item::Bulk(first, len, method) => iterators::bulk(first, len, method),
    }
}

fn repeat(range: &Range, idiom: LoopIdiom, items: &[Item]) -> TokenStream {
    let (counter, Range { start, end, step, reversed, .. }) = (ident(range.counter), range);
    let (body, closed) = (block(items, End::Iteration), block(items, End::Other));
    let step = Literal::usize_unsuffixed(*step);
    // A counter between two bare numbers would have no type to call methods on.
    let start = match (start, end) {
        (Int::Number(number), Int::Number(_)) => quote!(#number),
        _ => quote!(#start),
    };
    if let (LoopIdiom::Rows, [Item::LetRow(row), rest @ ..]) = (idiom, items) {
        let (name, of, width) = (ident(row.name), ident(row.of), &row.width);
        let chunks = ident(if row.is_mutable { "chunks_exact_mut" } else { "chunks_exact" });
        let rows = adapt(range, quote!(#of.#chunks(#width).enumerate().take(#end).skip(#start)));
        let body = block(rest, End::Iteration);
        return quote!(for (#counter, #name) in #rows { #body });
    }
    match idiom {
        LoopIdiom::While if !reversed => quote!({
            let mut #counter: usize = #start;
            while #counter < #end { #closed #counter += #step; }
        }),
        LoopIdiom::While if range.step == 1 => quote!({
            let mut #counter: usize = #end;
            while #counter > #start { #counter -= 1; #closed }
        }),
        LoopIdiom::Running if !reversed => {
            let values = adapt(range, quote!(#start..#end));
            quote!({
                let mut #counter: usize = #start;
                for _ in #values { #closed #counter += #step; }
            })
        }
        LoopIdiom::Inclusive if !reversed => {
            let values = adapt(range, quote!(#start..=#end));
            quote!(for #counter in #values { #body })
        }
        LoopIdiom::ForEach => {
            let values = adapt(range, quote!(#start..#end));
            quote!((#values).for_each(|#counter| { #closed });)
        }
        // `step_by` cannot be reversed on a range of 64 bits.
        LoopIdiom::Counter(ty) if ty != Ty::I64 || range.step == 1 => {
            let ty = type_name(ty);
            let values = adapt(range, quote!((#start) as #ty..(#end) as #ty));
            quote!(for #counter in #values { let #counter = #counter as usize; #body })
        }
        LoopIdiom::Enumerate => {
            let values = adapt(range, quote!(at[..#end].iter().enumerate().skip(#start)));
            quote!(for (#counter, _) in #values { #body })
        }
        _ => {
            let values = adapt(range, quote!(#start..#end));
            quote!(for #counter in #values { #body })
        }
    }
}

fn adapt(range: &Range, mut values: TokenStream) -> TokenStream {
    if range.step > 1 {
        let step = Literal::usize_unsuffixed(range.step);
        values = quote!((#values).step_by(#step));
    }
    if range.reversed { quote!((#values).rev()) } else { values }
}
