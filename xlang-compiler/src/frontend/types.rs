//! Type inference over what the tokens show, and guesses for the rest.
//!
//! Values that Rust's operators force to have one type share a class. The call site proves the type
//! of every variable and written type in a class, so a wrong guess only runs the loop as written.

use crate::ir::Ty;

/// A primitive type as the source has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prim {
    Sized(Ty),
    Usize,
    Isize,
    /// Any integer type of 32 bits or more, kept to the values that all of them share.
    Count,
    /// The same, among the signed types.
    Offset,
    /// The lengths and positions of iterators, which no arithmetic overflows.
    Exact,
}

impl Prim {
    pub const BOOL: Prim = Prim::Sized(Ty::Bool);

    pub fn named(name: &str) -> Option<Prim> {
        match name {
            "usize" => Some(Prim::Usize),
            "isize" => Some(Prim::Isize),
            _ => Ty::ALL.into_iter().find(|ty| ty.name() == name).map(Prim::Sized),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Prim::Sized(ty) => ty.name(),
            Prim::Usize => "usize",
            Prim::Isize => "isize",
            Prim::Count | Prim::Offset | Prim::Exact => "an integer",
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Prim::Sized(ty) if ty.is_float())
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Prim::Sized(ty) if !ty.is_integer())
    }

    /// Whether it stands for several types.
    pub fn is_loose(self) -> bool {
        matches!(self, Prim::Count | Prim::Offset)
    }

    pub fn in_ir(self, pointer_width: u32) -> Ty {
        match (self, pointer_width) {
            (Prim::Sized(ty), _) => ty,
            (Prim::Count | Prim::Offset, _) | (Prim::Isize, 32) => Ty::I32,
            (Prim::Usize, 16) => Ty::U16,
            (Prim::Usize, 32) => Ty::U32,
            (Prim::Usize, _) => Ty::U64,
            (Prim::Isize, 16) => Ty::I16,
            (Prim::Isize | Prim::Exact, _) => Ty::I64,
        }
    }

    /// The unsigned type of the same width.
    pub fn unsigned(self) -> Prim {
        match self {
            Prim::Sized(Ty::I8) => Prim::Sized(Ty::U8),
            Prim::Sized(Ty::I16) => Prim::Sized(Ty::U16),
            Prim::Sized(Ty::I32) => Prim::Sized(Ty::U32),
            Prim::Sized(Ty::I64) => Prim::Sized(Ty::U64),
            Prim::Isize => Prim::Usize,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeVar(u32);

/// Something that the source shows about a class, short of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    Float,
    Integer,
    /// It holds `true` and `false`, or is an integer.
    Bits,
    Negative,
    /// Some result depends on its width, or it is in memory that the kernel addresses.
    Width,
    /// It is the type of a variable or a written type, which the call site can check.
    Anchored,
    /// Code that the nest does not show may have fixed it, so Rust's default need not apply.
    Open,
    /// It is the type of an array's elements.
    Element,
    /// It is cast to `usize`.
    Position,
    /// It is cast to something else.
    Converted,
}

#[derive(Clone, Debug, Default)]
struct Class {
    prim: Option<Prim>,
    clues: u16,
    /// What the user says that it may be.
    choices: Vec<Prim>,
}

impl Class {
    fn has(&self, clue: Clue) -> bool {
        self.clues & 1 << clue as u16 != 0
    }

    fn admits(&self, prim: Prim) -> bool {
        (prim.is_float() || !self.has(Clue::Float))
            && (prim.is_integer() || !self.has(Clue::Integer))
            && !(prim.is_float() && self.has(Clue::Bits))
    }

    /// Likeliest first.
    fn candidates(&self) -> Vec<Prim> {
        use Prim::Sized;
        let has = |clue| self.has(clue);
        let integer = has(Clue::Integer) || has(Clue::Bits) || has(Clue::Position);
        let mut candidates = match self.prim {
            Some(prim) => vec![prim],
            None if !self.choices.is_empty() => self.choices.clone(),
            None if !has(Clue::Anchored) && has(Clue::Open) => vec![],
            None if !has(Clue::Anchored) => vec![Sized(Ty::I32), Sized(Ty::F64)],
            None if has(Clue::Float) => vec![Sized(Ty::F64), Sized(Ty::F32)],
            None if integer && !has(Clue::Width) && has(Clue::Negative) => vec![Prim::Offset],
            None if integer && !has(Clue::Width) => vec![Prim::Count],
            None if has(Clue::Position) && has(Clue::Element) => {
                vec![Sized(Ty::U32), Sized(Ty::U8)]
            }
            None if has(Clue::Converted) && has(Clue::Element) => {
                vec![Sized(Ty::U8), Sized(Ty::I16), Sized(Ty::F32)]
            }
            None if integer && has(Clue::Negative) => vec![Sized(Ty::I32), Sized(Ty::I64)],
            None if integer => vec![Sized(Ty::I32), Sized(Ty::U32), Sized(Ty::U64)],
            None => vec![Sized(Ty::F64), Sized(Ty::F32)],
        };
        candidates.retain(|&prim| self.admits(prim));
        if !has(Clue::Anchored) {
            candidates.truncate(1);
        }
        candidates
    }
}

/// A union-find over classes.
#[derive(Clone, Debug, Default)]
pub struct Types {
    parents: Vec<u32>,
    classes: Vec<Class>,
    /// Type names, such as `T` and `Real`.
    names: Vec<(String, TypeVar)>,
    /// The first is the unsigned type of the second's width.
    unsigned: Vec<(TypeVar, TypeVar)>,
}

impl Types {
    pub fn fresh(&mut self) -> TypeVar {
        self.parents.push(self.parents.len() as u32);
        self.classes.push(Class::default());
        TypeVar(self.parents.len() as u32 - 1)
    }

    pub fn known(&mut self, prim: Prim) -> TypeVar {
        let var = self.fresh();
        self.classes[var.0 as usize].prim = Some(prim);
        var
    }

    pub fn with(&mut self, clue: Clue) -> TypeVar {
        let var = self.fresh();
        self.note(var, clue);
        var
    }

    /// The class of all that has a type of this name.
    pub fn named(&mut self, name: &str) -> TypeVar {
        self.find_named(name).unwrap_or_else(|| {
            let var = self.fresh();
            self.names.push((name.to_owned(), var));
            var
        })
    }

    pub fn find_named(&self, name: &str) -> Option<TypeVar> {
        self.names.iter().find(|(other, _)| other == name).map(|&(_, var)| var)
    }

    pub fn unsigned_of(&mut self, signed: TypeVar) -> TypeVar {
        let var = self.with(Clue::Integer);
        self.unsigned.push((var, signed));
        var
    }

    fn root(&self, var: TypeVar) -> usize {
        let mut at = var.0;
        while self.parents[at as usize] != at {
            at = self.parents[at as usize];
        }
        at as usize
    }

    pub fn same(&self, left: TypeVar, right: TypeVar) -> bool {
        self.root(left) == self.root(right)
    }

    pub fn prim(&self, var: TypeVar) -> Option<Prim> {
        self.classes[self.root(var)].prim
    }

    pub fn note(&mut self, var: TypeVar, clue: Clue) {
        let root = self.root(var);
        self.classes[root].clues |= 1 << clue as u16;
    }

    pub fn choose(&mut self, var: TypeVar, choices: &[Prim]) {
        let root = self.root(var);
        self.classes[root].choices = choices.to_vec();
    }

    /// Fails with the two types, if they differ.
    pub fn unify(&mut self, left: TypeVar, right: TypeVar) -> Result<(), (Prim, Prim)> {
        let (left, right) = (self.root(left), self.root(right));
        let (kept, merged) = (left.min(right), left.max(right));
        match (self.classes[kept].prim, self.classes[merged].prim) {
            _ if kept == merged => {}
            (Some(one), Some(other)) if one != other => return Err((one, other)),
            (one, other) => {
                self.classes[kept].prim = one.or(other);
                self.classes[kept].clues |= self.classes[merged].clues;
                self.parents[merged] = kept as u32;
            }
        }
        Ok(())
    }

    /// The likely assignments, best first. The n-th gives each class its n-th candidate, since
    /// unknown types in one nest are nearly always the same type.
    pub fn guesses(&self) -> Vec<Typing> {
        let is_root = |at: usize| self.parents[at] as usize == at;
        let candidates: Vec<_> = (self.classes.iter().enumerate())
            .map(|(at, class)| if is_root(at) { class.candidates() } else { Vec::new() })
            .collect();
        let count = candidates.iter().map(Vec::len).max().unwrap_or(0).max(1);
        let guess = |number: usize| {
            let pick = |list: &Vec<Prim>| list.get(number).or(list.last()).copied();
            let mut prims: Vec<_> = candidates.iter().map(pick).collect();
            for &(unsigned, signed) in &self.unsigned {
                prims[self.root(unsigned)] = prims[self.root(signed)].map(Prim::unsigned);
            }
            Typing((0..prims.len()).map(|at| prims[self.root(TypeVar(at as u32))]).collect())
        };
        (0..count).map(guess).collect()
    }
}

/// One guess: a type for every class that can have one.
#[derive(Clone, Debug, PartialEq)]
pub struct Typing(Vec<Option<Prim>>);

impl Typing {
    pub fn get(&self, var: TypeVar) -> Option<Prim> {
        self.0[var.0 as usize]
    }
}
