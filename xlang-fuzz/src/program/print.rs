//! Programs as Rust. A source idiom is one arm of a `match` here.

use super::*;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

impl Program {
    /// How many loops it has.
    pub fn loops(&self) -> usize {
        let function = crate::source_of(self.function("f"));
        ["for ", "while ", ".for_each(", ".map("]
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
                at: &[u32], a: &mut [#t], b: &mut [#u], t: &mut [#t],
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
        Item::Zip { target, update: how, source, len, idiom } => {
            let (to, from) = (ident(target.name), ident(source.name));
            let (first, start) = (&target.index, &source.index);
            let outputs = quote!(#to[#first..][..#len].iter_mut());
            let (outputs, inputs, input) = match idiom {
                ZipIdiom::Slices => (outputs, quote!(&#from[#start..#start + #len]), quote!(*e)),
                ZipIdiom::SkipTake => (
                    quote!(#to.iter_mut().skip(#first).take(#len)),
                    quote!(#from.iter().copied().skip(#start)),
                    quote!(e),
                ),
                ZipIdiom::Chunks => {
                    (outputs, quote!(#from[#start..].chunks_exact(3)), quote!(e[1]))
                }
                ZipIdiom::Windows => (outputs, quote!(#from[#start..].windows(2)), quote!(e[1])),
            };
            let body = update(quote!((*o)), target.ty, *how, cast(input, source.ty, target.ty));
            quote!(for (o, e) in #outputs.zip(#inputs) { #body })
        }
    }
}

fn repeat(range: &Range, idiom: LoopIdiom, items: &[Item]) -> TokenStream {
    let (counter, Range { start, end, step, reversed, .. }) = (ident(range.counter), range);
    let (body, closed) = (block(items, End::Iteration), block(items, End::Other));
    let step = Literal::usize_unsuffixed(*step);
    match idiom {
        LoopIdiom::While if !reversed => quote! {
            let mut #counter = #start;
            while #counter < #end { #closed #counter += #step; }
        },
        LoopIdiom::Inclusive if !reversed => {
            let values = adapt(range, quote!(#start..=#end));
            quote!(for #counter in #values { #body })
        }
        LoopIdiom::ForEach => {
            let values = adapt(range, quote!(#start..#end));
            quote!((#values).for_each(|#counter| { #closed });)
        }
        LoopIdiom::SignedCounter => {
            let values = adapt(range, quote!((#start) as i32..(#end) as i32));
            quote!(for #counter in #values { let #counter = #counter as usize; #body })
        }
        LoopIdiom::Enumerate => {
            let values = adapt(range, quote!(x[..#end].iter().enumerate().skip(#start)));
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

fn update(place: TokenStream, ty: Ty, how: Update, new: TokenStream) -> TokenStream {
    match how {
        Update::Set => quote!(#place = #new;),
        Update::With(Op::Add) => quote!(#place += #new;),
        Update::With(Op::Sub) => quote!(#place -= #new;),
        Update::With(op) => {
            let new = operate(op, ty, place.clone(), new);
            quote!(#place = #new;)
        }
    }
}

fn operate(op: Op, ty: Ty, a: TokenStream, b: TokenStream) -> TokenStream {
    match op {
        Op::Xor if ty.is_integer() => quote!((#a ^ #b)),
        Op::WrappingAdd if ty.is_integer() => quote!(#a.wrapping_add(#b)),
        Op::WrappingMul if ty.is_integer() => quote!(#a.wrapping_mul(#b)),
        Op::SaturatingAdd if ty.is_integer() => quote!(#a.saturating_add(#b)),
        Op::Add | Op::WrappingAdd | Op::SaturatingAdd => quote!((#a + #b)),
        Op::Sub | Op::Xor => quote!((#a - #b)),
        Op::Mul | Op::WrappingMul => quote!((#a * #b)),
        Op::Div => quote!((#a / #b)),
        Op::Min => quote!(#a.min(#b)),
        Op::Max => quote!(#a.max(#b)),
    }
}

fn cast(tokens: TokenStream, from: Ty, to: Ty) -> TokenStream {
    let name = type_name(to);
    if from == to { tokens } else { quote!((#tokens as #name)) }
}

/// Tokens that a method may follow.
fn value(expr: &Value, ty: Ty) -> TokenStream {
    let name = type_name(ty);
    match expr {
        Value::Number(number) => {
            syn::LitInt::new(&format!("{number}{name}"), name.span()).into_token_stream()
        }
        Value::Read(place) => cast(quote!(#place), place.ty, ty),
        Value::Int(int) => quote!(((#int) as #name)),
        Value::Binary(op, operands) => {
            operate(*op, ty, value(&operands[0], ty), value(&operands[1], ty))
        }
        Value::Unary(function, operand) => {
            let operand = value(operand, ty);
            match (function, ty.is_float()) {
                (Function::Flip, true) => quote!(#operand.abs()),
                (Function::Flip, false) => quote!((!#operand)),
                (Function::Shrink, true) => quote!(#operand.sqrt()),
                (Function::Shrink, false) => quote!((#operand >> 1u32)),
            }
        }
        Value::Select(test, sides) => {
            let [a, b] = sides.each_ref().map(|side| value(side, ty));
            quote!((if #test { #a } else { #b }))
        }
        Value::Fold(range, op, term) => {
            let (counter, Range { start, end, .. }) = (ident(range.counter), range);
            let (values, term) = (adapt(range, quote!(#start..#end)), value(term, ty));
            let (zero, step) =
                (value(&Value::Number(0), ty), operate(*op, ty, quote!(f), quote!(e)));
            let total = if *op == Op::Add {
                quote!(sum::<#name>())
            } else {
                quote!(fold(#zero, |f, e| #step))
            };
            quote!((#values).map(|#counter: usize| #term).#total)
        }
    }
}

impl ToTokens for Place {
    fn to_tokens(&self, out: &mut TokenStream) {
        let (name, index) = (ident(self.name), self.index.iter());
        out.extend(quote!(#name #([#index])*));
    }
}

impl ToTokens for Test {
    fn to_tokens(&self, out: &mut TokenStream) {
        out.extend(match self {
            Test::Less(a, b) => quote!(#a < #b),
            Test::Equal(a, b) => quote!(#a == #b),
            Test::Unequal(a, b) => quote!(#a != #b),
            Test::Data(ty, a, b) => {
                let (a, b) = (value(a, *ty), value(b, *ty));
                quote!(#a > #b)
            }
        });
    }
}

impl ToTokens for Int {
    fn to_tokens(&self, out: &mut TokenStream) {
        let atom = |int: &Int| match int {
            Int::Binary(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Div, _) => quote!((#int)),
            _ => quote!(#int),
        };
        out.extend(match self {
            Int::Number(number) => Literal::usize_unsuffixed(*number).into_token_stream(),
            Int::Name(name) => ident(name).into_token_stream(),
            Int::Gather(index) => quote!((at[#index] as usize)),
            Int::Binary(op, operands) => {
                let ([left, _], [a, b]) = (&**operands, operands.each_ref().map(atom));
                match op {
                    IntOp::Add => quote!(#left + #b),
                    IntOp::Sub => quote!(#left - #b),
                    IntOp::Mul => quote!(#a * #b),
                    IntOp::Div => quote!(#a / #b),
                    IntOp::Min => quote!(#a.min(#b)),
                }
            }
        });
    }
}
