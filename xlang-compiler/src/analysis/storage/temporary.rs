//! Giving each iteration its own copy of a temporary of the caller's, and writing the last one back.

use super::change_users;
use super::lifetime::Group;
use crate::analysis::dependence::Variable;
use crate::analysis::pairs::{Instances, Pairs, Parameters};
use crate::analysis::{Violation, solver, threads};
use crate::ir::{
    ArrayInfo, Effect, Expr, LocalInfo, Located, Loop, LoopForm, LoopId, Nest, Node, Place, Poly,
    Quotient, Stmt, Storage, Temporary, find_loop_mut, statements,
};

/// Does nothing if the tree keeps the temporary's iterations apart and in order.
pub fn privatize(nest: &mut Nest, temporary: &Temporary) -> Result<(), Violation> {
    let shared = Variable::Array(temporary.array);
    let all = statements(&nest.body);
    let Some(users) = mixed_users(nest, &all, temporary) else { return Ok(()) };
    let info = nest.arrays[temporary.array].clone();
    let span = nest.stmts[temporary.users[0]].span;
    let refusal = Violation::Storage { name: info.name.clone(), span };
    // Any other use must come wholly before or after, to see what it saw in the source.
    let tree = |at: usize| all[at].loops.first().map(|outermost| outermost.id);
    let (first, last) = (users[0], users[users.len() - 1]);
    let is_among = |at: usize| {
        (first..=last).contains(&at)
            || (tree(at).is_some() && [tree(first), tree(last)].contains(&tree(at)))
    };
    if (0..all.len())
        .any(|at| is_among(at) && !users.contains(&at) && shared.is_used_by(all[at].item))
    {
        return Err(refusal);
    }

    let depth = temporary.depth;
    let private = if nest.stmts[temporary.users[0]].loops.len() == depth {
        Variable::Local(nest.locals.push(LocalInfo { name: info.name, ty: info.ty, depth, span }))
    } else {
        Variable::Array(nest.arrays.push(ArrayInfo { storage: Storage::Scratch { depth }, ..info }))
    };
    let groups = Group::all(nest, private, depth, &users);
    let mut copies = Vec::new();
    for group in &groups {
        let nodes = write_back(nest, temporary, private, group).ok_or_else(|| refusal.clone())?;
        copies.push((end_of(nest, group), group, nodes));
    }
    change_users(nest, &users, |stmt| {
        stmt.for_each_place_mut(&mut |place| {
            if Variable::of(place) == shared {
                *place = in_copy(place, private);
            }
        });
    });
    // From the back, so that the other positions stay right.
    copies.sort_by_key(|&(end, ..)| std::cmp::Reverse(end));
    for (end, group, mut nodes) in copies {
        nest.renumber_loops(&mut nodes);
        let siblings = match group.scope.last() {
            Some(&id) => {
                &mut find_loop_mut(&mut nest.body, id).ok_or_else(|| refusal.clone())?.body
            }
            None => &mut nest.body,
        };
        siblings.splice(end..end, nodes);
    }
    Ok(())
}

/// The positions of the temporary's users, if the tree gives its iterations copies.
pub fn mixed_users(
    nest: &Nest,
    all: &[Located<Stmt>],
    temporary: &Temporary,
) -> Option<Vec<usize>> {
    let shared = Variable::Array(temporary.array);
    let is_user = |stmt: &Stmt| temporary.users.contains(&stmt.id) && shared.is_used_by(stmt);
    let users: Vec<_> = (0..all.len()).filter(|&at| is_user(all[at].item)).collect();
    is_mixed(nest, all, &users, temporary.depth).then_some(users)
}

/// Whether some use may run before a use from an earlier iteration of the first `depth` loops.
fn is_mixed(nest: &Nest, all: &[Located<Stmt>], users: &[usize], depth: usize) -> bool {
    let parameters = Parameters::default();
    let users: Vec<_> =
        users.iter().map(|&at| (at, Instances::new(nest, &all[at], &parameters))).collect();
    let swaps = |(a_at, a): &(usize, Instances), (b_at, b): &(usize, Instances)| {
        let mut pairs = Pairs::all(a, b, &[]);
        (0..depth).any(|level| {
            pairs.share_origin(level);
            let mut ordered = pairs.clone();
            ordered.at_least(&pairs.origin_distance(level), 1);
            let tells_apart = |id| {
                !a.stmt.quotients.is_empty()
                    || a.stmt.origin[..depth].iter().any(|origin| origin.mentions(id))
            };
            let has_lanes = a_at == b_at
                && a.loops
                    .iter()
                    .any(|around| around.form.vector.is_some() && tells_apart(around.id));
            !threads::races(&ordered).is_empty()
                || !ordered.inversions(a_at.cmp(b_at)).is_empty()
                || (has_lanes && ordered.exist())
        })
    };
    users.iter().any(|a| users.iter().any(|b| swaps(a, b)))
}

fn in_copy(place: &Place, private: Variable) -> Place {
    match (private, place) {
        (Variable::Array(array), Place::Element(access)) => {
            Place::Element(crate::ir::Access { array, ..access.clone() })
        }
        (Variable::Local(local), _) | (_, &Place::Local(local)) => Place::Local(local),
    }
}

/// Nodes that copy the last instance to the caller's array, if it is one of the group's. They run
/// over what the filler wrote, with its loops below the group's scope.
fn write_back(
    nest: &Nest,
    temporary: &Temporary,
    private: Variable,
    group: &Group,
) -> Option<Vec<Node>> {
    let all = statements(&nest.body);
    let mut nodes = Vec::new();
    for filler in group.users.iter().map(|&at| &all[at]).filter(|s| s.item.id == temporary.users[0])
    {
        let (mut stmt, target) = (filler.item.clone(), filler.item.target()?);
        let value = Expr::read(nest.type_of(target), in_copy(target, private));
        stmt.effect = Effect::Assign(target.clone(), value);
        let last = temporary.last.iter().map(|last| nest.at_origin(filler.item, last)).collect();
        for constraint in without_hidden_counters(last, filler.item)? {
            solver::insert(&mut stmt.domain, solver::tighten(constraint));
        }
        if solver::feasible(&stmt.domain) {
            let wrap = |node, id: LoopId| {
                Node::Loop(Loop { id, form: LoopForm::default(), body: vec![node] })
            };
            let below = filler.loops[group.scope.len()..].iter().rev().map(|around| around.id);
            nodes.push(below.fold(Node::Stmt(stmt), wrap));
        }
    }
    Some(nodes)
}

/// The same choice of the last iteration, in terms of the loops that coalescing has left. The last
/// row and its last column are together the last value of the joined counter.
fn without_hidden_counters(mut last: Vec<Poly>, filler: &Stmt) -> Option<Vec<Poly>> {
    for quotient @ Quotient { counter, divisor, .. } in &filler.quotients {
        let both: Vec<_> =
            last.extract_if(.., |constraint| constraint.mentions(*counter)).collect();
        match &both[..] {
            [] => {}
            [column, row] => {
                let [room, _] = quotient.constraints();
                let joined = row * divisor + column;
                if (column + room).as_constant() != Some(0) || joined.mentions(*counter) {
                    return None;
                }
                last.push(joined);
            }
            _ => return None,
        }
    }
    Some(last)
}

/// How many nodes of the body of the group's scope it takes to get past the group's last user.
fn end_of(nest: &Nest, group: &Group) -> usize {
    let all = statements(&nest.body);
    let last = &all[group.users[group.users.len() - 1]];
    let siblings = group.scope.len().checked_sub(1).map_or(&nest.body, |at| &last.loops[at].body);
    let holds_last = |node: &Node| {
        statements(std::slice::from_ref(node)).iter().any(|stmt| std::ptr::eq(stmt.item, last.item))
    };
    siblings.iter().position(holds_last).map_or(siblings.len(), |at| at + 1)
}
