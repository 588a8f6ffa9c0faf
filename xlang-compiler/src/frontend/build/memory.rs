//! The nest's arguments: its parameters, inputs, functions and arrays, and how arrays are laid out.

use super::index::operator;
use super::interval::Interval;
use super::{Builder, Result, refuse};
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Origin, PathId, Term};
use crate::frontend::syntax::text;
use crate::ir::{
    Access, ArrayId, ArrayInfo, DerivedOp, Expr, ExprKind, FunctionId, FunctionInfo, InputId,
    InputInfo, ParamId, ParamInfo, ParamSource, Poly, Sign, Storage, Sym, Ty,
};
use proc_macro2::Span;

/// An integer that the call site can get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    Scalar(PathId),
    /// For the elements at a path: how far one of their indices may go.
    Extent(PathId, usize),
    /// For the scalars at a path: how many of them one step of an index moves by.
    Stride(PathId, usize),
    /// For the scalars at a path: how many of them there is room for, from the first to the last.
    Span(PathId),
}

/// A guess at how the data is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub order: Order,
    pub case: Case,
}

impl Layout {
    /// Whether it is there for the odd call, and so gets few variants.
    pub fn is_unusual(self) -> bool {
        self.order == Order::Neither || self.case != Case::Usual
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// `chunks` and divisions of counters leave nothing over, and strides in conditions are 1.
    Usual,
    /// The same, but the first of those strides is 2.
    Doubled,
    General,
}

/// Which axis of a matrix is contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Last,
    First,
    Neither,
}

/// Where the call site gets each argument of a nest, and what else it must check.
#[derive(Clone, Default)]
pub struct Interface {
    pub params: Vec<(ParamId, Given)>,
    /// In the order of their ids.
    pub inputs: Vec<PathId>,
    /// Positions in the sketch's callees, in the order of their ids.
    pub functions: Vec<usize>,
    /// In the order of their ids, with the nest's own arrays.
    pub arrays: Vec<Argument>,
    /// What the nest takes these integers to be.
    pub assumed: Vec<(Given, Poly)>,
    /// Polynomials that the nest takes to be at least zero.
    pub conditions: Vec<Poly>,
    /// Whether it takes a variable for a likely stride.
    pub has_strides: bool,
    /// How many elements the nest collects or pushes into each `Vec`.
    pub growths: Vec<(PathId, Poly)>,
}

#[derive(Clone)]
pub struct Argument {
    pub path: PathId,
    /// For each index, but that of a separate row.
    strides: Vec<Poly>,
}

impl Builder<'_> {
    fn given(&mut self, given: Given, name: String, interval: Interval) -> Poly {
        if let Some(&(id, _)) = self.interface.params.iter().find(|(_, other)| *other == given) {
            return id.into();
        }
        let id = self.param(name, ParamSource::Given, interval);
        self.interface.params.push((id, given));
        id.into()
    }

    fn param(&mut self, name: String, source: ParamSource, interval: Interval) -> ParamId {
        let sign = if interval.low >= 0 { Sign::NonNegative } else { Sign::Any };
        let id = self.nest.params.push(ParamInfo { name, sign, source });
        self.intervals.insert(id.into(), interval);
        id
    }

    fn assume(&mut self, given: Given, value: Poly) -> Poly {
        if self.interface.assumed.iter().all(|(other, _)| *other != given) {
            self.interface.assumed.push((given, value.clone()));
        }
        value
    }

    /// Leaves the calls for which an invariant is negative to the general case.
    pub(super) fn presume(&mut self, condition: Poly) {
        if !self.interface.conditions.contains(&condition) {
            self.interface.conditions.push(condition);
        }
    }

    /// Keeps the parameters that a trial has added, since its results mention them.
    pub(super) fn adopt_params(&mut self, trial: Builder) {
        self.nest.params = trial.nest.params;
        self.interface.params = trial.interface.params;
        self.interface.assumed = trial.interface.assumed;
        self.interface.conditions = trial.interface.conditions;

        self.intervals
            .extend(trial.intervals.into_iter().filter(|(sym, _)| matches!(sym, Sym::Param(_))));
    }

    pub(super) fn scalar_param(&mut self, id: PathId) -> Result<Poly> {
        let path = &self.sketch.paths[id];
        let Some(ty) = path.scalar else { return refuse(path.span, "this is not an integer") };
        let values = Interval::of_prim(self.prim(ty, path.span)?, self.target.pointer_width)
            .meet(Interval::PARAM);
        let stride = self.strides.iter().position(|&other| other == id);
        let stride =
            stride.map(|at| if at == 0 && self.layout.case == Case::Doubled { 2 } else { 1 });
        Ok(match path.likely.or(stride).filter(|&value| values.contains(Interval::point(value))) {
            Some(value) => self.assume(Given::Scalar(id), Poly::constant(value)),
            None => self.given(Given::Scalar(id), path.name.clone(), values),
        })
    }

    pub(super) fn extent(&mut self, id: PathId, axis: usize) -> Poly {
        let origin = &self.sketch.paths[id].origin;
        let container = &self.sketch.paths[origin.parent().unwrap_or(id)];
        let name = match (origin, &container.hint) {
            (Origin::Cell(_, 2), _) => format!("{}.{}()", container.name, ["nrows", "ncols"][axis]),
            (Origin::Cell(..), _) => format!("{}.shape()[{axis}]", container.name),
            (_, Hint::Array(_, Some(len @ 0..0x100_0000_0000))) => {
                return self.assume(Given::Extent(id, axis), Poly::constant(*len));
            }
            _ => format!("{}{}.len()", container.name, "[0]".repeat(container.rank)),
        };
        self.given(Given::Extent(id, axis), name, Interval::LENGTH)
    }

    pub(super) fn derived(&mut self, op: DerivedOp, one: Poly, other: Poly) -> Poly {
        let (left, right) = (self.interval(&one), self.interval(&other));
        let show = |poly: &Poly| match self.nest.show_poly(poly) {
            text if text.contains(' ') && matches!(op, DerivedOp::Div | DerivedOp::Rem) => {
                format!("({text})")
            }
            text => text,
        };
        let name = match op {
            DerivedOp::Div => format!("{} / {}", show(&one), show(&other)),
            DerivedOp::Rem => format!("{} % {}", show(&one), show(&other)),
            DerivedOp::Min => format!("min({}, {})", show(&one), show(&other)),
            DerivedOp::Max => format!("max({}, {})", show(&one), show(&other)),
        };
        let source = ParamSource::Derived(op, one, other);
        if let Some((id, _)) = self.nest.params.iter().find(|(_, param)| param.source == source) {
            return id.into();
        }
        let all = Interval::of_type(Ty::I64);
        let interval = left
            .combine(operator(op), right)
            .unwrap_or(left.magnitude().hull(left.magnitude().negated()));
        self.param(name, source, interval.meet(all)).into()
    }

    pub(super) fn input(&mut self, path: PathId, ty: Ty) -> Expr {
        let position = self.interface.inputs.iter().position(|&other| other == path);
        let id = position.map(|at| InputId(at as u32)).unwrap_or_else(|| {
            self.interface.inputs.push(path);
            self.nest.inputs.push(InputInfo { name: self.sketch.paths[path].name.clone(), ty })
        });
        Expr { ty, kind: ExprKind::Input(id) }
    }

    pub(super) fn function(&mut self, callee: usize, arguments: &[Expr], result: Ty) -> FunctionId {
        self.interface.functions.push(callee);
        let (name, arguments) = (
            text(&self.sketch.callees[callee].path),
            arguments.iter().map(|value| value.ty).collect(),
        );
        self.nest.functions.push(FunctionInfo { name, arguments, result })
    }

    pub(super) fn access(&mut self, path: PathId, indices: &[Term], span: Span) -> Result<Access> {
        let array = match self.interface.arrays.iter().position(|array| array.path == path) {
            Some(at) => ArrayId(at as u32),
            None => self.array(path, span)?,
        };
        let mut indices =
            indices.iter().map(|index| self.index(index)).collect::<Result<Vec<_>>>()?;
        let row = self.nest.arrays[array].rows.is_some().then(|| indices.remove(0));
        let strides = &self.interface.arrays[array.0 as usize].strides;
        let index = indices
            .iter()
            .zip(strides)
            .fold(Poly::ZERO, |sum, (index, stride)| sum + index * stride);
        if !index.is_moderate() {
            return refuse(span, "this index is too large, or has too many terms");
        }
        Ok(Access::new(array, row, index, span))
    }

    fn array(&mut self, id: PathId, span: Span) -> Result<ArrayId> {
        let (sketch, path) = (self.sketch, &self.sketch.paths[id]);
        let Some(ty) = path.scalar else { return refuse(span, "this is not a number") };
        let mut storage = if path.written { Storage::Mutable } else { Storage::Shared };
        let mut rows = None;
        let (strides, len) = match &sketch.paths[sketch.root(id)].origin {
            Origin::Scratch { extents, depth } => {
                storage = Storage::Scratch { depth: *depth };
                self.scratch_layout(extents, path.rank, span)?
            }
            _ if path.rank == 0 => (Vec::new(), Poly::constant(1)),
            _ => match sketch.separate_rows(id) {
                Some(row) => {
                    rows = Some(self.extent(row, 0));
                    (vec![Poly::constant(1)], self.extent(id, 1))
                }
                None => self.dense_layout(id, span)?,
            },
        };
        self.interface.arrays.push(Argument { path: id, strides });
        Ok(self.nest.arrays.push(ArrayInfo {
            name: path.name.clone(),
            ty: self.ty(ty, span)?,
            storage,
            len,
            rows,
        }))
    }

    fn scratch_layout(
        &mut self,
        extents: &[Term],
        rank: usize,
        span: Span,
    ) -> Result<(Vec<Poly>, Poly)> {
        let (mut strides, mut len) = (Vec::new(), Poly::constant(1));
        for extent in extents.iter().rev() {
            strides.insert(0, len.clone());
            len = len * self.index(extent)?;
        }
        if rank != extents.len() || !len.is_invariant() || !len.is_moderate() {
            return refuse(
                span,
                "an array that the nest makes must hold numbers, and have one size throughout",
            );
        }
        Ok((strides, len))
    }

    /// The strides and the length of scalars that lie in one allocation.
    fn dense_layout(&mut self, id: PathId, span: Span) -> Result<(Vec<Poly>, Poly)> {
        let sketch = self.sketch;
        let steps = sketch.indexed_steps(id);
        let mut guessed = Vec::new();
        for (at, &step) in steps.iter().enumerate() {
            match sketch.paths[step].origin {
                Origin::Element(of)
                    if at > 0 && matches!(sketch.paths[of].hint, Hint::Sequence(_)) =>
                {
                    return refuse(
                        span,
                        "xlang reads nested `Vec`s only two deep, and with numbers in them",
                    );
                }
                Origin::Element(of)
                    if self.layout.order == Order::Neither
                        && sketch.paths[of].hint.is_library_view() =>
                {
                    guessed.push(None)
                }
                Origin::Element(_) => guessed.push(self.size_of(&steps[at..])),
                Origin::Cell(_, axes) => {
                    let size = self.size_of(&steps[at..]);
                    let contiguous = [(Order::First, 0), (Order::Last, axes - 1)];
                    guessed.extend((0..axes).map(|axis| {
                        size.clone().filter(|_| contiguous.contains(&(self.layout.order, axis)))
                    }));
                }
                _ => {}
            }
        }
        let name = &sketch.paths[id].name;
        let stride = |(axis, guess)| match guess {
            Some(value) => self.assume(Given::Stride(id, axis), value),
            None => self.given(
                Given::Stride(id, axis),
                format!("{name}.strides()[{axis}]"),
                Interval::LENGTH,
            ),
        };
        let strides: Vec<_> = guessed.into_iter().enumerate().map(stride).collect();
        let is_plain =
            steps.iter().all(|&step| matches!(sketch.paths[step].origin, Origin::Element(_)));
        let len = if is_plain && self.layout.order != Order::Neither {
            self.extent(steps[0], 0) * &strides[0]
        } else {
            self.given(Given::Span(id), format!("{name}.span()"), Interval::LENGTH)
        };
        Ok((strides, len))
    }

    /// How many of the scalars at the end of `steps` would fill what is at their start.
    fn size_of(&mut self, steps: &[PathId]) -> Option<Poly> {
        match steps {
            [_] => Some(Poly::constant(1)),
            [_, part, ..] if matches!(self.sketch.paths[*part].origin, Origin::Element(_)) => Some(
                self.size_of(&steps[1..])? * self.extent(*part, self.sketch.paths[*part].rank - 1),
            ),
            [whole, ..] => self.sketch.paths[*whole].scalars.map(Poly::constant),
            [] => None,
        }
    }
}
