//! Turns each `pack` mark into a nest that fills a buffer, and points the reads at that buffer.
//!
//! The buffer has a dimension for each loop that the read depends on, in the order in which the code
//! will walk them: outer loops first, then jammed copies, then lanes.

use super::locals::locals_in;
use super::memory::{depends_on_data, mentions};
use crate::analysis::solver;
use crate::ir::{
    Access, ArrayId, ArrayInfo, Effect, Expr, ExprKind, Loop, LoopForm, LoopId, Nest, Node, Place,
    Poly, Stmt, Storage, Sym, Tail, Unroll, Vector, statements,
};
use crate::target::Isa;

pub fn insert_copies(nest: &mut Nest, isa: Isa) {
    let mut body = std::mem::take(&mut nest.body);
    Packer { nest, isa, around: Vec::new() }.visit(&mut body);
    nest.body = body;
}

struct Packer<'a> {
    nest: &'a mut Nest,
    isa: Isa,
    around: Vec<(LoopId, LoopForm)>,
}

/// One dimension of a buffer.
struct Dimension {
    id: LoopId,
    /// The loop's value at position zero.
    first: Poly,
    extent: Poly,
}

/// A read, and the iterations of the copy that serves it.
#[derive(PartialEq)]
struct Region {
    access: Access,
    /// The read, with any fixed factors: the copy applies those once.
    value: Expr,
    /// The loops of the copy, outermost first.
    loops: Vec<(LoopId, LoopForm)>,
    domain: Vec<Poly>,
}

impl Packer<'_> {
    fn visit(&mut self, nodes: &mut Vec<Node>) {
        for node in std::mem::take(nodes) {
            let Node::Loop(mut inner) = node else {
                nodes.push(node);
                continue;
            };
            for array in std::mem::take(&mut inner.form.packs) {
                self.pack(array, &mut inner, nodes);
            }
            self.around.push((inner.id, inner.form.clone()));
            self.visit(&mut inner.body);
            self.around.pop();
            nodes.push(Node::Loop(inner));
        }
    }

    /// A read that has no buffer of a known size, such as a gather, stays as it is.
    fn pack(&mut self, array: ArrayId, target: &mut Loop, before: &mut Vec<Node>) {
        let mut packed: Vec<(Region, Access)> = Vec::new();
        let mut replacements: Vec<Vec<(Expr, Access)>> = Vec::new();
        for stmt in statements(&target.body) {
            let inner: Vec<_> = [&*target].into_iter().chain(stmt.loops).collect();
            let (mut own, mut reads) = (Vec::new(), Vec::new());
            stmt.item.exprs().for_each(|expr| scaled_reads(expr, array, &mut reads));
            // Beside vectors of the array, its scalars are read where they are.
            let vector = inner.iter().find(|around| around.form.lanes() > 1);
            let has_lanes =
                |read: &(_, &Access)| vector.is_some_and(|around| mentions(read.1, around.id));
            if reads.iter().any(has_lanes) {
                reads.retain(has_lanes);
            }
            for (value, access) in reads {
                let Some(region) = region(value, access, stmt.item, &inner) else { continue };
                if let Some((_, buffered)) = packed.iter().find(|(other, _)| *other == region) {
                    own.push((value.clone(), buffered.clone()));
                } else if let Some(dimensions) = self.dimensions(&region) {
                    let buffered = self.buffer(access, &dimensions);
                    before.push(self.copy(&region, &buffered, stmt.item));
                    own.push((value.clone(), buffered.clone()));
                    packed.push((region, buffered));
                }
            }
            replacements.push(own);
        }
        let mut replacements = replacements.into_iter();
        for node in &mut target.body {
            node.for_each_stmt_mut(&mut |stmt| {
                let own = replacements.next().unwrap_or_default();
                stmt.exprs_mut().for_each(|expr| redirect(expr, &own));
            });
        }
    }

    fn dimensions(&self, region: &Region) -> Option<Vec<Dimension>> {
        // The iterations of an outer block are all in flight at once, so each needs room of its own.
        let is_needed = |id: LoopId| mentions(&region.access, id);
        let in_flight = self.around.iter().filter(|(id, form)| form.block() > 1 && is_needed(*id));
        let mut loops: Vec<_> = in_flight.chain(&region.loops).collect();
        loops.sort_by_key(|(_, form)| (form.lanes() > 1, form.jam > 1));
        // Two dimensions that each start from the other would not tell their elements apart.
        let depth = |id: LoopId| region.loops.iter().position(|(inner, _)| *inner == id);
        let mut dimensions = Vec::new();
        for &(id, form) in &loops {
            let is_outer = self.around.iter().any(|(outer, _)| outer == id);
            // An outer loop's dimension must start at the same place for all of its iterations.
            let may_use =
                |other: LoopId| match self.around.iter().find(|(outer, _)| *outer == other) {
                    Some((_, form)) => form.block() == 1 || !is_outer && is_needed(other),
                    None => !is_outer && depth(other) < depth(*id),
                };
            let (first, mut extent) = span(&region.domain, *id, &may_use)?;
            if let Some(constant) = extent.as_constant() {
                extent = Poly::constant(
                    (constant.max(1) as u128).next_multiple_of(form.lanes().into()) as i128,
                );
            }
            dimensions.push(Dimension { id: *id, first, extent });
        }
        Some(dimensions)
    }

    fn buffer(&mut self, source: &Access, dimensions: &[Dimension]) -> Access {
        let (mut index, mut len) = (Poly::ZERO, Poly::constant(1));
        for Dimension { id, first, extent } in dimensions {
            index = index * extent + Poly::from(*id) - first;
            len = len * extent;
        }
        let ArrayInfo { name, ty, .. } = &self.nest.arrays[source.array];
        let info = ArrayInfo {
            name: format!("packed {name}"),
            ty: *ty,
            storage: Storage::Scratch { depth: 0 },
            len,
            rows: None,
        };
        let mut access = Access::new(self.nest.arrays.push(info), None, index, source.span);
        access.subscripts = dimensions
            .iter()
            .map(|dimension| Poly::from(dimension.id) - &dimension.first)
            .collect();
        access
    }

    fn copy(&mut self, region: &Region, buffered: &Access, reader: &Stmt) -> Node {
        let ty = self.nest.arrays[buffered.array].ty;
        let effect = Effect::Assign(Place::Element(buffered.clone()), region.value.clone());
        let stmt = Stmt {
            id: reader.id,
            domain: region.domain.clone(),
            origin: Vec::new(),
            quotients: Vec::new(),
            when: None,
            effect,
        };
        let is_unit = |access: &Access, id: LoopId| access.index.slope(id) == Some(1);
        let mut loops: Vec<_> =
            region.loops.iter().map(|(id, _)| (*id, LoopForm::default())).collect();
        let lanes =
            if ty == crate::ir::Ty::Bool || self.around.iter().any(|(_, form)| form.lanes() > 1) {
                1
            } else {
                self.isa.lanes(ty)
            };
        let along_buffer = loops.iter().position(|(id, _)| is_unit(buffered, *id));
        let along_source = loops.iter().position(|(id, _)| is_unit(&region.access, *id));
        if let Some(vector) = along_buffer.filter(|_| lanes > 1) {
            let tail = if along_source == Some(vector) && self.isa.machine().masks(ty) {
                Tail::Mask
            } else {
                Tail::Scalar
            };
            loops[vector].1.vector = Some(Vector { lanes, tail });
            match along_source {
                Some(columns) if columns != vector => {
                    loops[columns].1.unroll = Unroll::By(self.isa.machine().transposed_columns(ty));
                    let innermost = loops.remove(columns);
                    loops.push(innermost);
                }
                // Whole rows of the source are read at a time, which the hardware prefetches.
                _ => loops.sort_by_key(|(id, _)| {
                    !mentions(&region.access, *id) || is_unit(&region.access, *id)
                }),
            }
        }
        let mut node = Node::Stmt(stmt);
        let renamed: Vec<_> = loops
            .iter()
            .map(|(id, _)| self.nest.loops.push(self.nest.loops[*id].clone()))
            .collect();
        for ((old, form), id) in loops.into_iter().zip(renamed).rev() {
            node.substitute(old, &id.into());
            node = Node::Loop(Loop { id, form, body: vec![node] });
        }
        node
    }
}

fn scaled_reads<'a>(expr: &'a Expr, array: ArrayId, found: &mut Vec<(&'a Expr, &'a Access)>) {
    match expr.scaled_element() {
        Some(access) => found.extend((access.array == array).then_some((expr, access))),
        None => expr.operands().iter().for_each(|operand| scaled_reads(operand, array, found)),
    }
}

fn redirect(expr: &mut Expr, buffered: &[(Expr, Access)]) {
    match buffered.iter().find(|(value, _)| value == expr) {
        Some((_, access)) => expr.kind = ExprKind::Read(Place::Element(access.clone())),
        None => expr.operands_mut().iter_mut().for_each(|operand| redirect(operand, buffered)),
    }
}

/// The loops that the read depends on, with those that bound them, and the domain without the others.
fn region(value: &Expr, access: &Access, stmt: &Stmt, inner: &[&Loop]) -> Option<Region> {
    if depends_on_data(access)
        || stmt.domain.iter().any(|constraint| locals_in(constraint).next().is_some())
    {
        return None;
    }
    let mut domain = stmt.domain.clone();
    let mut loops: Vec<(LoopId, LoopForm)> = Vec::new();
    for candidate in inner.iter().rev() {
        let id = candidate.id;
        let counts_blocks = |c: &Poly| {
            c.slope(id).is_none_or(|slope| slope.abs() > 1)
                && loops.iter().any(|(kept, _)| c.mentions(*kept))
        };
        let is_kept = mentions(access, id) || domain.iter().any(counts_blocks);
        match (!is_kept).then(|| solver::project_exactly(&domain, id)).flatten() {
            Some(projected) => domain = projected,
            None => loops.insert(0, (id, candidate.form.clone())),
        }
    }
    Some(Region { access: access.clone(), value: value.clone(), loops, domain })
}

/// A lower bound of `id` in terms of the loops that `may_use` allows, and how many values from there
/// on it can take, in terms of parameters. The smallest constant is preferred.
fn span(domain: &[Poly], id: LoopId, may_use: &impl Fn(LoopId) -> bool) -> Option<(Poly, Poly)> {
    let mut domain = domain.to_vec();
    let other_loops = |poly: &Poly| -> Vec<LoopId> {
        poly.symbols()
            .filter_map(|sym| if let Sym::Loop(other) = sym { Some(other) } else { None })
            .filter(|&other| other != id)
            .collect()
    };
    loop {
        let usable = |slope: i128| {
            domain.iter().filter(move |c| {
                c.slope(id) == Some(slope) && other_loops(c).into_iter().all(may_use)
            })
        };
        let pairs = usable(1)
            .flat_map(|low| usable(-1).map(move |up| (Poly::from(id) - low, low + up + 1)));
        let best = pairs
            .filter(|(_, extent)| extent.is_invariant())
            .min_by_key(|(_, extent)| extent.as_constant().unwrap_or(i128::MAX));
        if best.is_some() {
            return best;
        }
        // Loops made last lie innermost, and go first.
        let next = domain.iter().filter(|c| c.mentions(id)).flat_map(other_loops).max()?;
        domain = solver::eliminate(&domain, next);
    }
}
