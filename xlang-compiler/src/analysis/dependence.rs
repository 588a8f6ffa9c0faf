//! The dependences of a source nest: which uses of one cell must keep their order.

use super::facts::Facts;
use super::pairs::{Instances, Pairs, Parameters, difference};
use super::solver::Row;
use crate::ir::{ArrayId, BinaryOp, LocalId, Nest, Place, Poly, Stmt, StmtId, Storage, statements};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Array(ArrayId),
    Local(LocalId),
}

impl Variable {
    pub fn of(place: &Place) -> Variable {
        match place {
            Place::Element(access) => Variable::Array(access.array),
            Place::Local(local) => Variable::Local(*local),
        }
    }

    /// It is a new variable in each iteration of this many source loops.
    pub fn depth(self, nest: &Nest) -> usize {
        match self {
            Variable::Local(local) => nest.locals[local].depth,
            Variable::Array(array) => match nest.arrays[array].storage {
                Storage::Scratch { depth } => depth,
                Storage::Shared | Storage::Mutable => 0,
            },
        }
    }

    pub fn name(self, nest: &Nest) -> &str {
        match self {
            Variable::Local(local) => &nest.locals[local].name,
            Variable::Array(array) => &nest.arrays[array].name,
        }
    }

    /// The variables that a statement reads or writes, with repeats.
    pub fn all_in(stmt: &Stmt) -> Vec<Variable> {
        let places = stmt.reads().into_iter().chain(stmt.target()).map(Variable::of);
        places.chain(stmt.index_locals().into_iter().map(Variable::Local)).collect()
    }

    pub fn is_used_by(self, stmt: &Stmt) -> bool {
        Variable::all_in(stmt).contains(&self)
    }
}

/// All that one statement does to one place.
#[derive(Clone, Debug)]
pub struct Use {
    pub stmt: StmtId,
    pub place: Place,
    pub reads: bool,
    pub writes: bool,
    /// The operator, if the statement only accumulates into the place.
    pub reduction: Option<BinaryOp>,
}

impl Use {
    pub fn subscripts(&self) -> &[Poly] {
        match &self.place {
            Place::Element(access) => &access.subscripts,
            Place::Local(_) => &[],
        }
    }

    fn all_in(stmt: &Stmt) -> Vec<Use> {
        let new = |place: &Place| Use {
            stmt: stmt.id,
            place: place.clone(),
            reads: false,
            writes: false,
            reduction: None,
        };
        let target = stmt.target().map(new);
        let target = target.map(|u| Use { writes: true, reduction: stmt.reduction(), ..u });
        let mut uses = Vec::from_iter(target);
        let indices: Vec<_> = stmt.index_locals().into_iter().map(Place::Local).collect();
        for place in stmt.reads().into_iter().chain(&indices) {
            match uses.iter_mut().find(|other| other.place == *place) {
                Some(other) => other.reads = true,
                None => uses.push(Use { reads: true, ..new(place) }),
            }
        }
        uses
    }
}

/// Two uses that may meet in one cell. They are indices into [`Dependences::uses`].
#[derive(Clone, Debug)]
pub struct Dependence {
    pub earlier: usize,
    pub later: usize,
    /// At each of these levels, there are pairs whose origins agree before it and then grow. The
    /// level past the common loops stands for one iteration.
    pub levels: Vec<usize>,
    /// How many source loops the two statements share.
    pub common: usize,
}

impl Dependence {
    /// Narrows pairs that meet in one cell to those of `level`, and returns them. What remains of
    /// `pairs` is fit for the next level.
    pub fn at_level<'a>(&self, pairs: &mut Pairs<'a>, level: usize) -> Pairs<'a> {
        pairs.share_origin(level);
        let mut ordered = pairs.clone();
        if level < self.common {
            ordered.at_least(&pairs.origin_distance(level), 1);
        }
        ordered
    }
}

pub struct Dependences {
    pub uses: Vec<Use>,
    pub list: Vec<Dependence>,
    pub parameters: Parameters,
    /// What is known of the parameters that have a column.
    pub facts: Vec<Row>,
}

impl Dependences {
    pub fn new(nest: &Nest) -> Dependences {
        let (all, parameters) = (statements(&nest.body), Parameters::default());
        let targets = all.iter().filter_map(|stmt| stmt.item.target());
        let written: Vec<_> = targets.map(Variable::of).collect();
        let instances: Vec<_> =
            all.iter().map(|at| Instances::new(nest, at, &parameters)).collect();
        let (mut uses, mut cells) = (Vec::new(), Vec::new());
        for instances in &instances {
            for one in Use::all_in(instances.stmt) {
                if written.contains(&Variable::of(&one.place)) {
                    let rows: Vec<_> = one.subscripts().iter().map(|s| instances.row(s)).collect();
                    cells.push((Variable::of(&one.place), instances, rows));
                    uses.push(one);
                }
            }
        }
        let facts = parameters.rows(Facts::of(nest).constraints());
        let mut list = Vec::new();
        for (earlier, (variable, a, a_cell)) in cells.iter().enumerate() {
            for (later, (other, b, b_cell)) in cells.iter().enumerate() {
                if variable != other || !(uses[earlier].writes || uses[later].writes) {
                    continue;
                }
                let common = a.common_loops(b);
                let end = common + usize::from(a.stmt.id < b.stmt.id);
                let mut pairs = meeting(a, a_cell, b, b_cell, &facts);
                let mut dependence = Dependence { earlier, later, levels: Vec::new(), common };
                for level in variable.depth(nest).min(common)..end {
                    if dependence.at_level(&mut pairs, level).exist() {
                        dependence.levels.push(level);
                    }
                }
                if !dependence.levels.is_empty() {
                    list.push(dependence);
                }
            }
        }
        drop(cells);
        drop(instances);
        Dependences { uses, list, parameters, facts }
    }

    /// Each read that may see what the nest wrote, with its statement.
    pub fn flows(&self) -> impl Iterator<Item = (StmtId, &Place)> {
        let ends = self.list.iter().map(|d| (&self.uses[d.earlier], &self.uses[d.later]));
        ends.filter(|(a, b)| a.writes && b.reads).map(|(_, b)| (b.stmt, &b.place))
    }
}

/// The pairs of instances whose subscripts are equal.
pub fn meeting<'a>(
    earlier: &'a Instances,
    earlier_cell: &[Option<Row>],
    later: &'a Instances,
    later_cell: &[Option<Row>],
    facts: &'a [Row],
) -> Pairs<'a> {
    let mut pairs = Pairs::all(earlier, later, facts);
    for (a, b) in earlier_cell.iter().zip(later_cell) {
        pairs.equate(&difference(a, b));
    }
    pairs
}
