//! Iterators and the methods of slices, as Rust.

use super::*;

/// The slice that holds an element, and the element's index in it.
fn split(place: &Place) -> (TokenStream, &Int) {
    let (name, (last, outer)) = (ident(place.name), place.indices.split_last().expect("an index"));
    (quote!(#name #([#outer])*), last)
}

fn adapted(iterator: TokenStream, adapters: &[Adapter]) -> TokenStream {
    adapters.iter().fold(iterator, |iterator, adapter| match adapter {
        Adapter::Skip(count) => quote!(#iterator.skip(#count)),
        Adapter::Take(count) => quote!(#iterator.take(#count)),
        Adapter::StepBy(step) => quote!(#iterator.step_by(#step)),
        Adapter::Rev => quote!(#iterator.rev()),
    })
}

/// `suffix` is `_mut` or nothing.
fn walk(Walk { first, len, pieces, adapters }: &Walk, suffix: &str) -> TokenStream {
    let ((whole, first), len) = (split(first), len.iter());
    let method = match pieces {
        None => "iter",
        Some((Pieces::Chunks, _)) => "chunks",
        Some((Pieces::ExactChunks, _)) => "chunks_exact",
        Some((Pieces::Windows, _)) => "windows",
    };
    let (method, size) = (format_ident!("{method}{suffix}"), pieces.as_ref().map(|(_, size)| size));
    adapted(quote!(#whole[#first..] #([..#len])* .#method(#size)), adapters)
}

pub fn zip(Zip { target, update: how, source, adapters, idiom }: &Zip) -> TokenStream {
    let (to, from) = (target.first.ty, source.first.ty);
    let step = |output: TokenStream, input: TokenStream| {
        let (input, name) = (cast(input, from, to), type_name(to));
        let offset = (*idiom == ZipIdiom::Enumerated).then(|| quote!(+ c as #name));
        update(output, to, *how, quote!((#input #offset)))
    };
    let plain = step(quote!((*o)), quote!((*e)));
    let body = match (&target.pieces, &source.pieces, idiom) {
        (None, None, _) => plain,
        (None, Some(_), ZipIdiom::ForEach) => step(quote!((*o)), quote!(e[1])),
        (Some(_), None, ZipIdiom::ForEach) => step(quote!(o[0]), quote!((*e))),
        (Some(_), Some(_), ZipIdiom::ForEach) => step(quote!(o[1]), quote!(e[0])),
        (None, Some(_), _) => quote!(for e in e { #plain }),
        (Some(_), None, _) => quote!(for o in o.iter_mut() { #plain }),
        (Some(_), Some(_), _) => quote!(for (o, e) in o.iter_mut().zip(e) { #plain }),
    };
    let (outputs, inputs) = (walk(target, "_mut"), walk(source, ""));
    let pairs = adapted(quote!(#outputs.zip(#inputs).enumerate()), adapters);
    match idiom {
        ZipIdiom::ForEach => quote!(#pairs.for_each(|(_, (o, e))| { #body });),
        _ => quote!(for (c, (o, e)) in #pairs { #body }),
    }
}

pub fn bulk(start: &Place, len: &Int, method: &Bulk) -> TokenStream {
    let (whole, first) = split(start);
    match method {
        Bulk::Fill => {
            let two = value(&Value::Number(2), start.ty);
            quote!(#whole[#first..#first + #len].fill(#two);)
        }
        Bulk::CopyFrom(source) => {
            let (source, from) = split(source);
            quote!(#whole[#first..][..#len].copy_from_slice(&#source[#from..#from + #len]);)
        }
        Bulk::Swap => quote!(#whole.swap(#first, #first + #len);),
        Bulk::Split(how) => {
            let body = update(quote!((*o)), start.ty, *how, quote!((*e)));
            quote!({
                let (low, high) = #whole.split_at_mut(#first + #len);
                for (o, e) in high[..#len].iter_mut().zip(&low[#first..]) { #body }
            })
        }
    }
}
