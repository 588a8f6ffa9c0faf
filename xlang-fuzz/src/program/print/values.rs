//! Expressions as Rust.

use super::*;

pub fn update(place: TokenStream, ty: Ty, how: Update, new: TokenStream) -> TokenStream {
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
    let name = type_name(ty);
    match op {
        Op::Xor if ty.is_integer() => quote!((#a ^ #b)),
        Op::WrappingAdd if ty.is_integer() => quote!(#a.wrapping_add(#b)),
        Op::WrappingMul if ty.is_integer() => quote!(#a.wrapping_mul(#b)),
        Op::SaturatingAdd if ty.is_integer() => quote!(#a.saturating_add(#b)),
        Op::SaturatingSub if ty.is_integer() => quote!(#a.saturating_sub(#b)),
        Op::WrappingSub if ty.is_integer() => quote!(#a.wrapping_sub(#b)),
        Op::And if ty.is_integer() => quote!((#a & #b)),
        Op::Or if ty.is_integer() => quote!((#a | #b)),
        Op::Shl if ty.is_integer() => quote!(#a.wrapping_shl(#b as u32)),
        Op::Shr if ty.is_integer() => quote!((#a >> #b)),
        Op::AbsDiff if ty.is_integer() => quote!((#a.abs_diff(#b) as #name)),
        Op::AbsDiff => quote!((#a - #b).abs()),
        Op::Rem => quote!((#a % #b)),
        Op::Add | Op::Or | Op::WrappingAdd | Op::SaturatingAdd => quote!((#a + #b)),
        Op::Sub | Op::Xor | Op::SaturatingSub | Op::WrappingSub => quote!((#a - #b)),
        Op::Mul | Op::WrappingMul | Op::And | Op::Shl => quote!((#a * #b)),
        Op::Div | Op::Shr => quote!((#a / #b)),
        Op::Min => quote!(#a.min(#b)),
        Op::Max => quote!(#a.max(#b)),
    }
}

pub fn cast(tokens: TokenStream, from: Ty, to: Ty) -> TokenStream {
    let name = type_name(to);
    match (from, to) {
        _ if from == to => tokens,
        (Ty::U8, Ty::U32 | Ty::I32 | Ty::F32) | (Ty::F32 | Ty::I32, Ty::F64) => {
            quote!(#name::from(#tokens))
        }
        _ => quote!((#tokens as #name)),
    }
}

/// Tokens that a method may follow.
pub fn value(expr: &Value, ty: Ty) -> TokenStream {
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
            let [one, three] = [1, 3].map(|number| value(&Value::Number(number), ty));
            match (function, ty.is_float()) {
                (Function::Flip, true) => quote!(#operand.abs()),
                (Function::Flip, false) => quote!((!#operand)),
                (Function::Shrink, true) => quote!(#operand.sqrt()),
                (Function::Shrink, false) => quote!((#operand >> 1u32)),
                (Function::Negate, true) => quote!((-#operand)),
                (Function::Negate, false) => quote!(#operand.wrapping_neg()),
                (Function::Round, true) => quote!(#operand.floor()),
                (Function::Round, false) => quote!(#operand.swap_bytes()),
                (Function::Sine, true) => quote!(#operand.sin()),
                (Function::Sine, false) => quote!(#operand.rotate_left(3)),
                (Function::Clamp, _) => quote!(#operand.clamp(#one, #three)),
                (Function::Mix, true) => quote!(#operand.mul_add(#three, #one)),
                (Function::Mix, false) => quote!((#operand.count_ones() as #name)),
                (Function::Square, _) => quote!(({ let h = |e: #name| e * e; h(#operand) })),
            }
        }
        Value::Select(test, sides) => {
            let [a, b] = sides.each_ref().map(|side| value(side, ty));
            quote!((if #test { #a } else { #b }))
        }
        Value::Converted(from, inner) => cast(value(inner, *from), *from, ty),
        Value::Flag(test) => quote!(((#test) as u8 as #name)),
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
        let (name, index) = (ident(self.name), &self.indices);
        out.extend(quote!(#name #([#index])*));
    }
}

impl ToTokens for Test {
    fn to_tokens(&self, out: &mut TokenStream) {
        out.extend(match self {
            Test::Less(a, b) => quote!(#a < #b),
            Test::Equal(a, b) => quote!(#a == #b),
            Test::Unequal(a, b) => quote!(#a != #b),
            Test::Both(tests) => {
                let [a, b] = &**tests;
                quote!((#a && #b))
            }
            Test::Either(tests) => {
                let [a, b] = &**tests;
                quote!((#a || #b))
            }
            Test::Data(ty, a, operator, b) => {
                let operator: TokenStream = operator.parse().expect("an operator");
                let (a, b) = (value(a, *ty), value(b, *ty));
                quote!(#a #operator #b)
            }
        });
    }
}

impl ToTokens for Int {
    fn to_tokens(&self, out: &mut TokenStream) {
        let atom = |int: &Int| match int {
            Int::Binary(op, _) if !matches!(op, IntOp::Min | IntOp::SaturatingSub) => {
                quote!((#int))
            }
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
                    IntOp::Rem => quote!(#a % #b),
                    IntOp::SaturatingSub => quote!(#a.saturating_sub(#b)),
                    IntOp::Min => quote!(#a.min(#b)),
                }
            }
        });
    }
}
