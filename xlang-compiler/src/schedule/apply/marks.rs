//! Directives that leave the tree as it is and mark a loop for lowering.

use super::{Applied, ApplyError, bounds, edit, misfit, names};
use crate::ir::{
    ArrayId, Distribution, Loop, LoopForm, LoopId, Nest, Node, Prefetch, Tail, Ty, Unroll, Vector,
    loops, statements,
};
use crate::schedule::LoopName;
use crate::target::Isa;

/// The most copies that `unroll` and `jam` may make of a statement, over all the loops around it.
pub const MAX_COPIES: u32 = 1024;

pub fn unroll(nest: &mut Nest, id: LoopId, unroll: Unroll) -> Applied {
    let form = &mut edit::get_mut(nest, id).form;
    form.unroll = match (form.unroll, unroll) {
        (Unroll::By(old), Unroll::By(new)) => Unroll::By(copies(old, new.into())?),
        _ => Unroll::Full,
    };
    copies_made_by(nest, edit::get(nest, id)).map(drop)
}

pub fn jam(nest: &mut Nest, id: LoopId, factor: u32) -> Applied {
    let form = &mut edit::get_mut(nest, id).form;
    form.jam = copies(form.jam, factor.into())?;
    Ok(())
}

fn copies(so_far: u32, factor: u64) -> Applied<u32> {
    let product = u64::from(so_far).saturating_mul(factor);
    if product > MAX_COPIES.into() {
        misfit!("this makes {product} copies of a statement; the limit is {MAX_COPIES}");
    }
    Ok(product as u32)
}

fn copies_made_by(nest: &Nest, target: &Loop) -> Applied<u32> {
    let unrolled = match target.form.unroll {
        Unroll::By(factor) => factor.into(),
        Unroll::Full => bounds::max_trips(target)
            .ok_or_else(|| {
                ApplyError::VariableTripCount(LoopName::of(nest, target.id).to_string())
            })?
            .div_ceil(target.form.block().into()),
    };
    copies(target.form.jam, unrolled)
}

/// A width is an upper bound, so that one schedule serves every instruction set.
pub fn vectorize(nest: &mut Nest, id: LoopId, width: Option<u32>, tail: Tail, isa: Isa) -> Applied {
    let target = edit::get_mut(nest, id);
    let lanes = isa.lanes(widest_type(&target.body)).min(width.unwrap_or(u32::MAX));
    target.form.vector = Some(Vector { lanes, tail });
    require_one_vector_loop(nest)
}

pub fn ordered(nest: &mut Nest, id: LoopId) -> Applied {
    edit::get_mut(nest, id).form.ordered = true;
    Ok(())
}

pub fn align(nest: &mut Nest, id: LoopId) -> Applied {
    edit::get_mut(nest, id).form.aligned = true;
    Ok(())
}

/// Narrows vectors that no longer fit a register, because wider data has joined their loop.
pub fn narrow_vectors(nodes: &mut [Node], isa: Isa) {
    for node in nodes {
        if let Node::Loop(inner) = node {
            if let Some(vector) = &mut inner.form.vector {
                vector.lanes = vector.lanes.min(isa.lanes(widest_type(&inner.body)));
            }
            narrow_vectors(&mut inner.body, isa);
        }
    }
}

/// The largest type of any value that the statements compute.
pub fn widest_type(nodes: &[Node]) -> Ty {
    let mut widest = Ty::Bool;
    for stmt in statements(nodes) {
        for expr in stmt.item.exprs() {
            expr.visit(&mut |expr| {
                if widest == Ty::Bool || expr.ty.bytes() > widest.bytes() {
                    widest = expr.ty;
                }
            });
        }
    }
    widest
}

fn require_one_vector_loop(nest: &Nest) -> Applied {
    if let Some([outer, inner]) = nested(nest, |form| form.vector.is_some()) {
        misfit!(
            "lanes run along one loop, but `{inner}` is inside `{outer}` and both are vectorised\n\
             help: `jam` one of them, or `coalesce` the two"
        );
    }
    Ok(())
}

pub fn parallel(nest: &mut Nest, id: LoopId, distribution: Distribution) -> Applied {
    edit::get_mut(nest, id).form.parallel = Some(distribution);
    require_one_parallel_loop(nest)
}

fn require_one_parallel_loop(nest: &Nest) -> Applied {
    if let Some([outer, inner]) = nested(nest, |form| form.parallel.is_some()) {
        misfit!(
            "threads divide one loop, but `{inner}` is inside `{outer}` and both are parallel\n\
             help: keep one of them, or `coalesce` the two"
        );
    }
    Ok(())
}

/// A marked loop, and another inside it.
fn nested(nest: &Nest, is_marked: fn(&LoopForm) -> bool) -> Option<[LoopName; 2]> {
    loops(&nest.body).iter().filter(|found| is_marked(&found.item.form)).find_map(|inner| {
        let outer = inner.loops.iter().find(|outer| is_marked(&outer.form))?;
        Some([outer.id, inner.item.id].map(|id| LoopName::of(nest, id)))
    })
}

pub fn pack(nest: &mut Nest, array: &str, before: &LoopName) -> Applied {
    for (id, array) in users(nest, array, before, edit::reads)? {
        let packs = &mut edit::get_mut(nest, id).form.packs;
        if !packs.contains(&array) {
            packs.push(array);
        }
        require_packs_unwritten(nest, edit::get(nest, id))?;
    }
    Ok(())
}

fn require_packs_unwritten(nest: &Nest, target: &Loop) -> Applied {
    if let Some(&array) = target.form.packs.iter().find(|&&a| edit::writes(&target.body, a)) {
        let (array, name) = (&nest.arrays[array].name, LoopName::of(nest, target.id));
        misfit!("`{array}` cannot be packed before `{name}`, which writes it");
    }
    Ok(())
}

pub fn prefetch(nest: &mut Nest, array: &str, within: &LoopName, distance: u32) -> Applied {
    let uses = |body: &[Node], array| edit::reads(body, array) || edit::writes(body, array);
    for (id, array) in users(nest, array, within, uses)? {
        let prefetches = &mut edit::get_mut(nest, id).form.prefetches;
        prefetches.retain(|old| old.array != array);
        prefetches.push(Prefetch { array, distance });
    }
    Ok(())
}

/// Each loop of the name that uses an array of the name, with that array.
fn users(
    nest: &Nest,
    array: &str,
    name: &LoopName,
    uses: impl Fn(&[Node], ArrayId) -> bool,
) -> Applied<Vec<(LoopId, ArrayId)>> {
    let arrays = names::arrays(nest, array)?;
    let mut found = Vec::new();
    for id in names::resolve(nest, name)? {
        let body = &edit::get(nest, id).body;
        found.extend(arrays.iter().filter(|&&array| uses(body, array)).map(|&array| (id, array)));
    }
    if found.is_empty() {
        misfit!("the loop `{name}` does not read `{array}`");
    }
    Ok(found)
}

/// Checks that the marks fit the finished tree: a later directive may have changed their loops.
pub fn verify(nest: &Nest) -> Applied {
    fn descend(nest: &Nest, nodes: &[Node], copies_above: u32) -> Applied {
        for node in nodes {
            if let Node::Loop(inner) = node {
                require_packs_unwritten(nest, inner)?;
                let copies = copies(copies_above, copies_made_by(nest, inner)?.into())?;
                descend(nest, &inner.body, copies)?;
            }
        }
        Ok(())
    }
    require_one_vector_loop(nest)?;
    require_one_parallel_loop(nest)?;
    descend(nest, &nest.body, 1)
}
