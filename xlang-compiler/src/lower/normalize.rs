//! Last touches to a tree before it is lowered.

use super::locals::{Locals, locals_in, places};
use crate::analysis::solver;
use crate::ir::{Effect, Loop, Nest, Node, Place, Ty, find_loop_mut, loops, statements};
use crate::request::Fp;
use crate::schedule::widest_type;
use crate::target::Isa;

/// Removes statements that never run, and the loops that this empties.
pub fn drop_dead(nodes: &mut Vec<Node>) {
    nodes.retain_mut(|node| match node {
        Node::Stmt(stmt) => solver::feasible(&stmt.domain),
        Node::Loop(inner) => {
            drop_dead(&mut inner.body);
            !inner.body.is_empty()
        }
    });
}

/// Narrows each vector loop to the lanes that it can have, which is always legal.
pub fn fit_lanes(nest: &mut Nest, isa: Isa, fp: Fp) {
    let vector_loops = loops(&nest.body).into_iter().filter(|found| found.item.form.lanes() > 1);
    let fits: Vec<_> = vector_loops
        .map(|found| (found.item.id, usable_lanes(nest, found.item, isa, fp)))
        .collect();
    for (id, most) in fits {
        let Some(Loop { form, .. }) = find_loop_mut(&mut nest.body, id) else { continue };
        form.vector.iter_mut().for_each(|vector| vector.lanes = vector.lanes.min(most));
        // Rounding would depend on where the allocator put an array.
        form.aligned &= fp != Fp::Fast;
    }
}

/// The most lanes that can run along `target`. It is one if its body has no vector form.
pub fn usable_lanes(nest: &Nest, target: &Loop, isa: Isa, fp: Fp) -> u32 {
    let locals = Locals::of(nest);
    for stmt in statements(&target.body) {
        let is_bool_array =
            |place: &&Place| matches!(place, Place::Element(_)) && nest.type_of(place) == Ty::Bool;
        let Effect::Assign(place, value) = &stmt.item.effect else { return 1 };
        let lanes_share_target = match place {
            Place::Local(id) => !locals[*id].home.contains(&target.id),
            Place::Element(_) => !locals.place_varies(place, target.id),
        };
        let can_share = match stmt.item.reduction() {
            Some(_) => (fp.may_reorder(value.ty) || target.form.ordered) && value.ty != Ty::Bool,
            None => matches!(place, Place::Element(_)),
        };
        let is_data_dependent =
            matches!(place, Place::Element(access) if super::memory::depends_on_data(access));
        // A loop inside would have a range of its own in each lane.
        let is_ragged = (stmt.item.domain.iter().flat_map(locals_in))
            .any(|id| locals[id].home.contains(&target.id) && !stmt.loops.is_empty());
        if lanes_share_target && !can_share && !is_data_dependent
            || is_ragged
            || places(stmt.item).iter().any(is_bool_array)
        {
            return 1;
        }
    }
    isa.lanes(widest_type(&target.body))
}
