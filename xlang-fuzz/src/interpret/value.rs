//! The operations of the IR, on the zero-extended bits of values.

use std::hash::{DefaultHasher, Hash, Hasher};
use xlang_compiler::ir::{BinaryOp, Expr, ExprKind, Ty, UnaryOp};

/// What a variable holds before it is assigned. As an index, it is out of bounds.
pub fn poison(ty: Ty) -> u64 {
    from_integer(ty, (1 << 33) + 77)
}

/// As by `as`.
pub fn from_integer(ty: Ty, value: i128) -> u64 {
    match ty {
        Ty::F32 => (value as f32).to_bits().into(),
        Ty::F64 => (value as f64).to_bits(),
        Ty::Bool => value as u64 & 1,
        _ => value as u64 & u64::MAX >> (64 - 8 * ty.bytes()),
    }
}

/// As by `as`, with one NaN for all.
pub fn from_float(ty: Ty, value: f64) -> u64 {
    let value = if value.is_nan() { f64::NAN } else { value };
    match ty {
        Ty::F32 => (value as f32).to_bits().into(),
        Ty::F64 => value.to_bits(),
        _ => saturate(ty, value as i128),
    }
}

fn saturate(ty: Ty, value: i128) -> u64 {
    let bits = 8 * ty.bytes() - u32::from(ty.is_signed());
    from_integer(ty, value.clamp(if ty.is_signed() { -1 << bits } else { 0 }, (1 << bits) - 1))
}

fn integer(ty: Ty, bits: u64) -> i128 {
    let spare = 64 - 8 * ty.bytes();
    if ty.is_signed() { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
}

pub fn float(ty: Ty, bits: u64) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// The value of an expression that is no leaf, or is a constant, given those of its operands.
pub fn apply(expr: &Expr, operands: &[u64]) -> u64 {
    let (ty, from) = (expr.ty, expr.operands().first().map_or(expr.ty, |operand| operand.ty));
    match (&expr.kind, operands) {
        (ExprKind::Const(bits), _) => *bits,
        (ExprKind::Select(_), &[test, a, b]) => [b, a][test as usize],
        (ExprKind::Cast(_), &[a]) => cast(from, ty, a),
        (ExprKind::MulAdd(_), &[a, b, c]) => mul_add(ty, [a, b, c]),
        (ExprKind::Unary(op, _), &[a]) => unary(*op, ty, a),
        (ExprKind::Binary(op, _), &[a, b]) => binary(*op, from, ty, [a, b]),
        (ExprKind::Call(id, _), _) => opaque(ty, (id, operands)),
        _ => panic!("{expr:?} is not an operation"),
    }
}

pub fn cast(from: Ty, to: Ty, a: u64) -> u64 {
    if from.is_float() {
        from_float(to, float(from, a))
    } else {
        from_integer(to, integer(from, a))
    }
}

pub fn mul_add(ty: Ty, operands: [u64; 3]) -> u64 {
    let [a, b, c] = operands.map(|bits| float(ty, bits));
    from_float(ty, a.mul_add(b, c))
}

pub fn binary(op: BinaryOp, from: Ty, to: Ty, [a, b]: [u64; 2]) -> u64 {
    match op {
        BinaryOp::Method(name) | BinaryOp::Approximate(name) => opaque(to, (name, a, b)),
        _ if from.is_float() => on_floats(op, to, float(from, a), float(from, b)),
        _ => on_integers(op, to, integer(from, a), integer(from, b)),
    }
}

/// Any pure function will do for one that the IR knows only by name.
pub fn opaque(ty: Ty, call: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    call.hash(&mut hasher);
    from_integer(ty, (hasher.finish() % 100).into())
}

pub fn unary(op: UnaryOp, ty: Ty, a: u64) -> u64 {
    let real = |function: fn(f64) -> f64| from_float(ty, function(float(ty, a)));
    match op {
        UnaryOp::Neg if ty.is_float() => real(|x| -x),
        UnaryOp::Abs if ty.is_float() => real(f64::abs),
        UnaryOp::Neg => from_integer(ty, -integer(ty, a)),
        UnaryOp::Abs => from_integer(ty, integer(ty, a).abs()),
        UnaryOp::Not => from_integer(ty, !integer(ty, a)),
        UnaryOp::Sqrt => real(f64::sqrt),
        UnaryOp::Floor => real(f64::floor),
        UnaryOp::Ceil => real(f64::ceil),
        UnaryOp::Trunc => real(f64::trunc),
        UnaryOp::Method(name) | UnaryOp::Approximate(name) => opaque(ty, (name, a)),
    }
}

fn compare(op: BinaryOp, order: Option<std::cmp::Ordering>) -> u64 {
    u64::from(match op {
        BinaryOp::Eq => order.is_some_and(|order| order.is_eq()),
        BinaryOp::Ne => order.is_none_or(|order| order.is_ne()),
        BinaryOp::Lt => order.is_some_and(|order| order.is_lt()),
        BinaryOp::Le => order.is_some_and(|order| order.is_le()),
        _ => panic!("{op:?} does not apply to this type"),
    })
}

fn on_floats(op: BinaryOp, ty: Ty, a: f64, b: f64) -> u64 {
    let value = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a % b,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        _ => return compare(op, a.partial_cmp(&b)),
    };
    from_float(ty, value)
}

fn on_integers(op: BinaryOp, ty: Ty, a: i128, b: i128) -> u64 {
    let count = b.rem_euclid((8 * ty.bytes()).into());
    let value = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b).unwrap_or(0),
        BinaryOp::Rem => a.checked_rem(b).unwrap_or(0),
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
        BinaryOp::AbsDiff => (a - b).abs(),
        BinaryOp::SaturatingAdd => return saturate(ty, a + b),
        BinaryOp::SaturatingSub => return saturate(ty, a - b),
        _ => return compare(op, Some(a.cmp(&b))),
    };
    from_integer(ty, value)
}
