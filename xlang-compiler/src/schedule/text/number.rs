//! Arithmetic on the parameters of a schedule.

use syn::{BinOp, Error, Expr, Lit, UnOp};

/// The value of each parameter.
pub type Values = Vec<(String, i64)>;

/// The value of an integer expression. Comparisons give 0 or 1.
pub fn evaluate(expr: &Expr, values: &Values) -> syn::Result<i64> {
    let unsupported = || Error::new_spanned(expr, "expected a number, or arithmetic on parameters");
    let result = match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => Some(number.base10_parse()?),
            _ => return Err(unsupported()),
        },
        Expr::Path(path) => {
            let name = path.path.get_ident().ok_or_else(unsupported)?;
            let value = values.iter().find(|(known, _)| name == known).ok_or_else(|| {
                let help = "a macro cannot see constants or variables";
                let message = format!("`{name}` is not a parameter of the schedule\nhelp: declare it, as in `{name} in [2, 4]`; {help}");
                Error::new(name.span(), message)
            })?;
            Some(value.1)
        }
        Expr::Paren(inner) => Some(evaluate(&inner.expr, values)?),
        Expr::Group(inner) => Some(evaluate(&inner.expr, values)?),
        Expr::Unary(unary) => match unary.op {
            UnOp::Neg(_) => evaluate(&unary.expr, values)?.checked_neg(),
            UnOp::Not(_) => Some((evaluate(&unary.expr, values)? == 0).into()),
            _ => return Err(unsupported()),
        },
        Expr::Binary(binary) => {
            let left = evaluate(&binary.left, values)?;
            let right = || evaluate(&binary.right, values);
            match binary.op {
                BinOp::Add(_) => left.checked_add(right()?),
                BinOp::Sub(_) => left.checked_sub(right()?),
                BinOp::Mul(_) => left.checked_mul(right()?),
                BinOp::Div(_) => left.checked_div(right()?),
                BinOp::Rem(_) => left.checked_rem(right()?),
                BinOp::Shl(_) => u32::try_from(right()?)
                    .ok()
                    .and_then(|count| left.checked_mul(2i64.checked_pow(count)?)),
                BinOp::Eq(_) => Some((left == right()?).into()),
                BinOp::Ne(_) => Some((left != right()?).into()),
                BinOp::Lt(_) => Some((left < right()?).into()),
                BinOp::Le(_) => Some((left <= right()?).into()),
                BinOp::Gt(_) => Some((left > right()?).into()),
                BinOp::Ge(_) => Some((left >= right()?).into()),
                BinOp::And(_) => Some((left != 0 && right()? != 0).into()),
                BinOp::Or(_) => Some((left != 0 || right()? != 0).into()),
                _ => return Err(unsupported()),
            }
        }
        _ => return Err(unsupported()),
    };
    result.ok_or_else(|| Error::new_spanned(expr, "this overflows or divides by zero"))
}
