//! The types of values.

/// A primitive type. `usize` and `isize` data is the integer type of the target's pointer width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ty {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Ty {
    pub const ALL: [Ty; 11] = {
        use Ty::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
    };

    pub fn bytes(self) -> u32 {
        match self {
            Ty::Bool | Ty::I8 | Ty::U8 => 1,
            Ty::I16 | Ty::U16 => 2,
            Ty::I32 | Ty::U32 | Ty::F32 => 4,
            Ty::I64 | Ty::U64 | Ty::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64)
    }

    pub fn is_integer(self) -> bool {
        self != Ty::Bool && !self.is_float()
    }

    /// Whether it is an integer type all of whose values an `i32` holds.
    pub fn fits_i32(self) -> bool {
        self.is_integer() && (self.bytes() < 4 || self == Ty::I32)
    }

    /// The integer type of 1, 2, 4 or 8 bytes.
    pub fn integer(bytes: u32, is_signed: bool) -> Ty {
        Ty::ALL[if is_signed { 1 } else { 5 } + bytes.ilog2() as usize]
    }

    /// The name in Rust.
    pub fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"][self as usize]
    }
}
