//! A band is an innermost loop with the loops around it. This sums up what the model needs of one.

use super::extent::{Extent, Tie};
use super::latency::{self, price};
use crate::ir::{
    Access, ArrayId, Expr, ExprKind, LocalId, Located, Loop, LoopForm, LoopId, Nest, Node, Place,
    Poly, Stmt, Storage, Ty, statements,
};
use crate::target::{Isa, Machine};

/// A set of a band's loops, by position.
pub type Loops = u32;

pub fn has(set: Loops, position: usize) -> bool {
    set >> position & 1 != 0
}

pub struct Band {
    pub machine: &'static Machine,
    /// Outermost first.
    pub loops: Vec<BandLoop>,
    pub references: Vec<Reference>,
    pub work: Vec<Work>,
    /// Loops must stay on their side of each of these positions, or a local would need a buffer, or
    /// their extents would change.
    pub scopes: Vec<usize>,
    /// For each local that lives across an inner loop, the loops around its declaration.
    pub accumulators: Vec<Loops>,
    /// Registers for the locals and constants of the innermost body.
    pub temporaries: u32,
    /// Whether the innermost body converts or selects, or computes with integers.
    pub is_irregular: bool,
}

pub struct BandLoop {
    pub id: LoopId,
    pub form: LoopForm,
    pub extent: Extent,
    /// The cycles from one iteration's result to the next one's, were this loop innermost.
    pub recurrence: f32,
    pub ties: Vec<Tie>,
}

/// Accesses to one array that differ by offsets alone.
pub struct Reference {
    pub array: ArrayId,
    pub ty: Ty,
    pub within: Loops,
    pub varies: Loops,
    /// For each loop.
    pub strides: Vec<Stride>,
    /// The sets of loops that move along one dimension: one for `x[i + k]`, two for `a[i * n + k]`.
    pub dimensions: Vec<Loops>,
    /// For each loop, how many steps along its dimension one iteration takes.
    pub paces: Vec<f32>,
    /// Whether two loops of the source move along one dimension, so that its windows overlap.
    pub slides: bool,
    /// The loops within one iteration of which other bands use the array too, and how many in all.
    pub sharing: (usize, u32),
    pub reads: u32,
    pub writes: u32,
    /// For each loop, how many of the reads one more jammed copy adds.
    pub new_reads: Vec<u32>,
    coefficients: Vec<Option<Poly>>,
    offsets: Vec<Poly>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stride {
    Zero,
    Unit,
    Constant(u32),
    /// A row apart.
    Far,
    /// Read from data, or through a table of rows.
    Unknown,
}

/// Operations that happen equally often.
pub struct Work {
    pub within: Loops,
    pub varies: Loops,
    /// In the time of one multiplication.
    pub vector: f32,
    /// Operations that run one lane at a time.
    pub scalar: f32,
    /// Instructions.
    pub count: f32,
    /// The array whose elements it only scales. A packed copy has that done already.
    pub scales: Option<ArrayId>,
}

impl Band {
    /// The band of `innermost`. It counts the statements of its loops from `first_owned` on.
    pub fn new(nest: &Nest, innermost: &Located<Loop>, first_owned: usize, isa: Isa) -> Band {
        let path: Vec<&Loop> = innermost.loops.iter().copied().chain([innermost.item]).collect();
        let ids: Vec<_> = path.iter().map(|inner| inner.id).collect();
        let body: Vec<_> = direct(innermost.item).collect();
        let describe = |inner: &&Loop| BandLoop {
            id: inner.id,
            form: inner.form.clone(),
            extent: Extent::of(inner.id, &body[0].domain, &ids),
            recurrence: latency::recurrence(nest, &body, inner.id),
            ties: Tie::all(inner.id, &body[0].domain, &ids),
        };
        let band = Band {
            machine: isa.machine(),
            loops: path.iter().map(describe).collect(),
            references: Vec::new(),
            work: Vec::new(),
            scopes: Vec::new(),
            accumulators: Vec::new(),
            temporaries: 0,
            is_irregular: false,
        };
        let mut reader = Reader {
            nest,
            ids: &ids,
            band,
            locals: Vec::new(),
            seen: Vec::new(),
            private: Vec::new(),
            counters: counters(body[0], &ids),
        };
        for (position, inner) in path.iter().enumerate() {
            for stmt in direct(inner) {
                reader.declare(stmt, position);
                if position >= first_owned {
                    reader.statement(stmt, position);
                }
            }
        }
        let mut band = reader.band;
        // Outside the loops that it slides with, a window would have another extent.
        let slides = |&at: &usize| {
            band.loops[at].ties.iter().any(|tie| tie.is_window() && tie.loops >> at == 0)
        };
        let windows: Vec<_> = (1..band.depth()).filter(slides).collect();
        band.scopes.extend(windows);
        for reference in &mut band.references {
            reference.count_new_reads();
            reference.sharing = sharing(reference.array, &path);
        }
        band
    }

    pub fn depth(&self) -> usize {
        self.loops.len()
    }
}

pub fn direct(target: &Loop) -> impl Iterator<Item = &Stmt> {
    target
        .body
        .iter()
        .filter_map(|node| if let Node::Stmt(stmt) = node { Some(stmt) } else { None })
}

fn counters(stmt: &Stmt, ids: &[LoopId]) -> Vec<(Loops, f32)> {
    let of = |&id: &LoopId| {
        let origin = stmt.origin.iter().rfind(|origin| origin.mentions(id))?;
        let set =
            (0..ids.len()).filter(|&at| origin.mentions(ids[at])).fold(0, |set, at| set | 1 << at);
        Some((set, origin.slope(id)?.abs() as f32))
    };
    ids.iter().map(|id| of(id).unwrap_or((0, 1.0))).collect()
}

/// See [`Reference::sharing`].
fn sharing(array: ArrayId, path: &[&Loop]) -> (usize, u32) {
    let uses = |node: &&Node| {
        let Node::Loop(inner) = node else { return false };
        statements(&inner.body).iter().any(|stmt| stmt.item.accesses().any(|at| at.array == array))
    };
    let users = path.iter().map(|around| around.body.iter().filter(uses).count() as u32);
    users
        .zip(1..)
        .filter(|&(count, _)| count > 1)
        .last()
        .map_or((0, 1), |(count, loops)| (loops, count))
}

fn first(count: usize) -> Loops {
    (1 << count) - 1
}

struct Reader<'a> {
    nest: &'a Nest,
    ids: &'a [LoopId],
    band: Band,
    /// The position of the loop that declares each local, and the loops that its value depends on.
    locals: Vec<(LocalId, usize, Loops)>,
    /// Expressions that are counted already. The backend computes equal ones once.
    seen: Vec<&'a Expr>,
    /// For the statement at hand: arrays of which each iteration of these loops has a copy.
    private: Vec<(ArrayId, Loops)>,
    /// For each loop: those that make up one counter of the source with it, and its factor there.
    counters: Vec<(Loops, f32)>,
}

impl<'a> Reader<'a> {
    fn declare(&mut self, stmt: &Stmt, position: usize) {
        if let Some(&Place::Local(id)) = stmt.target()
            && self.locals.iter().all(|local| local.0 != id)
        {
            self.locals.push((id, position, first(position + 1)));
            if position + 1 < self.ids.len() {
                self.band.scopes.push(position + 1);
            }
        }
    }

    fn statement(&mut self, stmt: &'a Stmt, position: usize) {
        let within = first(position + 1);
        self.note_private_arrays(stmt);
        let varies = stmt.exprs().fold(0, |all, expr| all | self.expr(expr, within));
        let is_innermost = position + 1 == self.ids.len();
        match stmt.target() {
            Some(Place::Element(access)) => self.reference(access, within).writes += 1,
            Some(Place::Local(id)) if is_innermost => {
                let Some(local) = self.locals.iter_mut().find(|local| local.0 == *id) else {
                    return;
                };
                if local.1 == position {
                    local.2 = varies;
                    self.band.temporaries += 1;
                } else {
                    self.band.accumulators.push(first(local.1 + 1));
                }
            }
            _ => {}
        }
        if stmt.when.is_some() {
            self.band.is_irregular = true;
            self.charge(within, varies, None, (0.5, 0.0));
        }
    }

    /// An array that each iteration of some loops fills afresh is to them as a local is.
    fn note_private_arrays(&mut self, stmt: &Stmt) {
        self.private.clear();
        for access in stmt.accesses() {
            let temporary = self.nest.temporaries.iter().find(|temporary| {
                temporary.array == access.array && temporary.users.contains(&stmt.id)
            });
            let depth = match self.nest.arrays[access.array].storage {
                Storage::Scratch { depth } => depth,
                _ => temporary.map_or(0, |temporary| temporary.depth),
            };
            let owners =
                stmt.origin.iter().take(depth).fold(0, |set, poly| set | self.loops_of(poly));
            let scope = (Loops::BITS - owners.leading_zeros()) as usize;
            if owners != 0 && scope < self.ids.len() {
                self.private.push((access.array, owners));
                self.band.scopes.push(scope);
            }
        }
    }

    fn loops_of(&self, poly: &Poly) -> Loops {
        let direct = (0..self.ids.len())
            .filter(|&at| poly.mentions(self.ids[at]))
            .fold(0, |set, at| set | 1 << at);
        self.locals
            .iter()
            .filter(|local| poly.mentions(local.0))
            .fold(direct, |set, local| set | local.2)
    }

    /// Counts the expression, and returns the loops that it depends on.
    fn expr(&mut self, expr: &'a Expr, within: Loops) -> Loops {
        let operands =
            expr.operands().iter().fold(0, |all, operand| all | self.expr(operand, within));
        let is_new = !self.seen.contains(&expr);
        self.seen.extend(is_new.then_some(expr));
        let is_innermost = within == first(self.ids.len());
        let varies = match &expr.kind {
            ExprKind::Const(_) | ExprKind::Input(_) => {
                self.band.temporaries += u32::from(is_new && is_innermost);
                return 0;
            }
            ExprKind::Read(Place::Local(id)) => {
                return self.locals.iter().find(|local| local.0 == *id).map_or(0, |local| local.2);
            }
            ExprKind::Read(Place::Element(access)) => {
                let reference = self.reference(access, within);
                if !reference.offsets.contains(&access.index) {
                    reference.offsets.push(access.index.clone());
                    reference.reads += 1;
                }
                return reference.varies;
            }
            ExprKind::Index(poly) => self.loops_of(poly),
            _ => operands,
        };
        self.band.is_irregular |=
            is_innermost && (!expr.ty.is_float() || matches!(expr.kind, ExprKind::Cast(_)));
        if is_new {
            self.charge(within, varies, expr.scaled_element().map(|at| at.array), price(expr));
        }
        varies
    }

    fn charge(
        &mut self,
        within: Loops,
        varies: Loops,
        scales: Option<ArrayId>,
        (vector, scalar): (f32, f32),
    ) {
        let work = &mut self.band.work;
        let at = work
            .iter()
            .position(|other| {
                (other.within, other.varies, other.scales) == (within, varies, scales)
            })
            .unwrap_or_else(|| {
                work.push(Work { within, varies, vector: 0.0, scalar: 0.0, count: 0.0, scales });
                work.len() - 1
            });
        work[at].vector += vector;
        work[at].scalar += scalar;
        work[at].count += f32::from(vector + scalar > 0.0);
    }

    fn reference(&mut self, access: &Access, within: Loops) -> &mut Reference {
        let row = access.row.as_ref().map_or(0, |row| self.loops_of(row));
        let varies = row | self.loops_of(&access.index);
        let from_data = self
            .locals
            .iter()
            .filter(|local| access.index.mentions(local.0))
            .fold(row, |set, local| set | local.2);
        let coefficient = |at: usize| {
            access
                .index
                .coefficient(self.ids[at])
                .filter(|c| c.is_invariant() && !has(from_data, at))
        };
        let coefficients: Vec<_> = (0..self.ids.len()).map(coefficient).collect();
        let owners = self.private.iter().find(|own| own.0 == access.array).map_or(0, |own| own.1);
        let (references, counters) = (&mut self.band.references, &self.counters);
        let is_same = |other: &Reference| {
            (other.array, other.within, &other.coefficients)
                == (access.array, within, &coefficients)
        };
        let at = references.iter().position(is_same).unwrap_or_else(|| {
            let (mut dimensions, mut slides) = (Vec::<Loops>::new(), false);
            for at in (0..coefficients.len()).filter(|&at| has(varies, at)) {
                let is_parallel = |other: &Option<Poly>| {
                    other
                        .as_ref()
                        .zip(coefficients[at].as_ref())
                        .is_some_and(|(a, b)| a == b || *a == -b)
                };
                let is_one_counter = |set: Loops| counters[at].0 & set != 0;
                let joins = |set: &&mut Loops| {
                    is_one_counter(**set)
                        || is_parallel(&coefficients[set.trailing_zeros() as usize])
                };
                match dimensions.iter_mut().find(joins) {
                    Some(set) => {
                        slides |= !is_one_counter(*set);
                        *set |= 1 << at;
                    }
                    None => dimensions.push(1 << at),
                }
            }
            references.push(Reference {
                array: access.array,
                ty: self.nest.arrays[access.array].ty,
                within,
                varies: varies | owners,
                strides: (coefficients.iter().enumerate())
                    .map(
                        |(at, step)| {
                            if has(owners, at) { Stride::Unknown } else { Stride::of(step) }
                        },
                    )
                    .collect(),
                dimensions,
                paces: counters.iter().map(|counter| counter.1).collect(),
                slides,
                sharing: (0, 1),
                reads: 0,
                writes: 0,
                new_reads: Vec::new(),
                coefficients,
                offsets: Vec::new(),
            });
            references.len() - 1
        });
        &mut references[at]
    }
}

impl Stride {
    fn of(coefficient: &Option<Poly>) -> Stride {
        match coefficient.as_ref().map(|poly| poly.as_constant().map(i128::unsigned_abs)) {
            None => Stride::Unknown,
            Some(Some(0)) => Stride::Zero,
            Some(Some(1)) => Stride::Unit,
            Some(Some(size @ ..=4096)) => Stride::Constant(size as u32),
            Some(_) => Stride::Far,
        }
    }
}

impl Reference {
    /// Whether vectors along this loop are read, and then written back.
    pub fn is_updated_along(&self, position: usize) -> bool {
        self.strides[position] == Stride::Unit && self.reads > 0 && self.writes > 0
    }

    pub fn descends(&self, position: usize) -> bool {
        self.coefficients[position]
            .as_ref()
            .and_then(Poly::as_constant)
            .is_some_and(|step| step < 0)
    }

    fn count_new_reads(&mut self) {
        let is_new = |offset: &&Poly, step: &Option<Poly>| {
            step.as_ref().is_none_or(|step| !self.offsets.contains(&(*offset + step)))
        };
        self.new_reads = self
            .coefficients
            .iter()
            .map(|step| self.offsets.iter().filter(|offset| is_new(offset, step)).count() as u32)
            .collect();
    }
}
