//! Where threads fork and join.
//!
//! Threads divide the counter of a parallel loop among them. A *region* is the loops that they run
//! with one such division and no join. It is the parallel loop at least, and takes in the loops
//! around and beside it for as long as every dependence stays within one value of that counter.

use super::dependence::{Variable, meeting};
use super::pairs::{Instances, difference};
use super::threads::{apart, parallel_depth};
use super::{Legality, solver, storage};
use crate::ir::{
    Located, Loop, LoopId, Nest, Node, Place, Poly, Stmt, Sym, Temporary, find_loop_mut, loops,
    statements,
};

/// Loops whose bounds are further apart than this would be divided unevenly by common edges.
const NEAR: u128 = 8;

/// A statement under a parallel loop.
pub struct Divided<'a> {
    pub stmt: &'a Stmt,
    pub by: &'a Loop,
    /// What its domain says of that loop's counter, and of what is known outside the region.
    pub bounds: Vec<Poly>,
    /// The loops around it and the locals, of those within the region, but for `by`.
    pub varying: Vec<Sym>,
}

/// The statements of a region that its threads divide among them. Every thread runs the others.
pub fn divided(region: &[Node]) -> Vec<Divided<'_>> {
    let all = statements(region);
    let assigned = all.iter().filter_map(|stmt| match stmt.item.target()? {
        Place::Local(id) => Some(Sym::Local(*id)),
        Place::Element(_) => None,
    });
    let assigned: Vec<_> = assigned.collect();
    let describe = |Located { item: stmt, loops }| {
        let (stmt, loops): (&Stmt, Vec<&Loop>) = (stmt, loops);
        let by = loops[parallel_depth(&loops)?];
        let others = loops.iter().rev().filter(|other| other.id != by.id);
        let mut varying: Vec<_> = others.map(|other| Sym::Loop(other.id)).collect();
        varying.extend(assigned.iter().filter(|&&sym| stmt.domain.iter().any(|c| c.mentions(sym))));
        let bounds =
            varying.iter().fold(stmt.domain.clone(), |left, &sym| solver::eliminate(&left, sym));
        Some(Divided { stmt, by, bounds, varying })
    };
    all.into_iter().filter_map(describe).collect()
}

impl Divided<'_> {
    /// The bounds on the counter from one side, with the counter left out.
    fn side(&self, sign: i128) -> Vec<(i128, Poly)> {
        let sloped = self.bounds.iter().filter_map(|c| Some((c.slope(self.by.id)?, c)));
        let facing = sloped.filter(|(slope, _)| slope.signum() == sign);
        facing.map(|(slope, c)| (slope, c.substitute(self.by.id, &Poly::ZERO))).collect()
    }

    /// Whether edges that suit one suit the other.
    fn is_like(&self, other: &Divided) -> bool {
        let is_near = |(a, b): (&(i128, Poly), &(i128, Poly))| {
            a.0 == b.0 && a.1.distance_from(&b.1).is_some_and(|gap| gap.unsigned_abs() <= NEAR)
        };
        self.by.form.parallel == other.by.form.parallel
            && [1, -1].into_iter().all(|sign| {
                let (ours, theirs) = (self.side(sign), other.side(sign));
                ours.iter().any(|a| theirs.iter().any(|b| is_near((a, b))))
            })
    }
}

impl Legality {
    /// Marks the regions of a legal tree, each as large as it can be.
    pub fn mark_regions(&self, nest: &mut Nest) {
        let mut marks = Vec::new();
        self.find_regions(nest, &nest.body, 0, &mut marks);
        for (id, first) in marks {
            if let Some(member) = find_loop_mut(&mut nest.body, id) {
                member.form.region = Some(first);
            }
        }
    }

    /// Adds each outermost loop of a region, with the first of that region. `depth` loops are around.
    fn find_regions(
        &self,
        nest: &Nest,
        nodes: &[Node],
        depth: usize,
        marks: &mut Vec<(LoopId, LoopId)>,
    ) {
        let mut open: Option<(usize, LoopId)> = None;
        for (at, node) in nodes.iter().enumerate() {
            let Node::Loop(target) = node else {
                open = None;
                continue;
            };
            let is_region = |from: usize| self.is_region(nest, &nodes[from..=at], depth);
            open = open.filter(|&(from, _)| is_region(from)).or_else(|| {
                (target.form.parallel.is_some() || is_region(at)).then_some((at, target.id))
            });
            match open {
                Some((_, first)) => marks.push((target.id, first)),
                None => self.find_regions(nest, &target.body, depth + 1, marks),
            }
        }
    }

    fn is_region(&self, nest: &Nest, region: &[Node], depth: usize) -> bool {
        // What is packed on the way to a parallel loop is packed once, for all threads.
        let leads_to_threads = |(at, found): (usize, &Located<Loop>)| {
            let has_loops = found.item.body.iter().any(|node| matches!(node, Node::Loop(_)));
            parallel_depth(&found.loops).is_some()
                || (has_loops || found.item.form.parallel.is_some())
                    && (at == 0 || found.item.form.packs.is_empty())
        };
        if !loops(region).iter().enumerate().all(leads_to_threads) {
            return false;
        }
        let divided = divided(region);
        // The last copy of a temporary may be written back outside the parallel loops.
        let is_copied = |temporary: &Temporary| {
            divided.iter().any(|one| temporary.users.contains(&one.stmt.id))
                && storage::mixed_users(nest, &statements(&nest.body), temporary).is_some()
        };
        divided.iter().all(|one| one.is_like(&divided[0]))
            && !nest.temporaries.iter().any(is_copied)
            && may_repeat_the_rest(nest, region, &divided)
            && !self.crosses_threads(nest, &divided, depth)
    }

    /// Whether a dependence joins two values of the divided counter, in one run of the region.
    fn crosses_threads(&self, nest: &Nest, divided: &[Divided], depth: usize) -> bool {
        let (uses, parameters) = (&self.dependences.uses, self.dependences.parameters.clone());
        let mut all = statements(&nest.body);
        all.retain(|at| divided.iter().any(|one| std::ptr::eq(one.stmt, at.item)));
        let instances: Vec<_> =
            all.iter().map(|at| Instances::new(nest, at, &parameters)).collect();
        let copies = |one: usize| {
            let copies = instances.iter().filter(move |copy| copy.stmt.id == uses[one].stmt);
            copies.map(move |copy| {
                let row = |poly| copy.row(&self.source.at_origin(copy.stmt, poly));
                (copy, uses[one].subscripts().iter().map(row).collect::<Vec<_>>())
            })
        };
        let counter =
            |copy: &Instances| copy.row(&copy.loops[parallel_depth(copy.loops)?].id.into());
        self.dependences.list.iter().any(|dependence| {
            copies(dependence.earlier).any(|(a, a_cell)| {
                copies(dependence.later).any(|(b, b_cell)| {
                    let mut met = meeting(a, &a_cell, b, &b_cell, &self.dependences.facts);
                    let gap = difference(&counter(a), &counter(b));
                    let mut levels = dependence.levels.iter();
                    levels.any(|&level| {
                        !apart(&dependence.at_level(&mut met, level), depth, &gap).is_empty()
                    })
                })
            })
        })
    }
}

/// Whether every thread can run the statements that are not divided, in registers of its own.
fn may_repeat_the_rest(nest: &Nest, region: &[Node], divided: &[Divided]) -> bool {
    let (all, inside) = (statements(&nest.body), statements(region));
    let written: Vec<_> =
        divided.iter().filter_map(|one| one.stmt.target()).map(Variable::of).collect();
    let mut rest = inside.iter().filter(|stmt| parallel_depth(&stmt.loops).is_none());
    rest.all(|stmt| {
        let Some(place @ Place::Local(_)) = stmt.item.target() else { return false };
        let variable = Variable::of(place);
        let users: Vec<_> =
            (0..all.len()).filter(|&at| variable.is_used_by(all[at].item)).collect();
        let is_in_the_same_tree =
            |&at: &usize| all[at].loops.iter().any(|l| l.id == stmt.loops[0].id);
        Variable::all_in(stmt.item).iter().all(|used| !written.contains(used))
            && users.iter().all(is_in_the_same_tree)
            && storage::Group::is_plainly_register(nest, &all, variable, &users)
    })
}
