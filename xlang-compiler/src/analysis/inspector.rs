//! The inspector: the part of a nest that tests its data, cut out so that it can run first.

use super::dependence::{Dependences, Variable};
use super::solver;
use crate::ir::{
    Distribution, Effect, Nest, Node, Place, Stmt, StmtId, Storage, retain_statements, statements,
};

/// Makes sure that each local that stands in a polynomial has one value wherever it is used.
pub fn check_index_locals(nest: &mut Nest) -> syn::Result<()> {
    let all = statements(&nest.body);
    let mut definitions = Vec::new();
    for user in &all {
        for local in user.item.index_locals() {
            let info = &nest.locals[local];
            let assigns = |stmt: &&Stmt| stmt.target() == Some(&Place::Local(local));
            let writers: Vec<_> = all.iter().map(|stmt| stmt.item).filter(assigns).collect();
            let reaches = |writer: &Stmt| {
                let (own, users) = (&nest.stmts[writer.id].loops, &nest.stmts[user.item.id].loops);
                (own.len() == info.depth && users.starts_with(own) && writer.id < user.item.id)
                    && writer.domain.iter().all(|c| solver::implies(&user.item.domain, c))
                    && !writer.calls()
            };
            match writers[..] {
                [writer] if reaches(writer) => definitions.push(writer.id),
                _ => {
                    let message = format!(
                        "`{}` is an index or a bound, so it must be assigned once, and by no call",
                        info.name
                    );
                    return Err(syn::Error::new(info.span, message));
                }
            }
        }
    }
    // An access may be evaluated where its condition is false, so its index needs a value there.
    retain_statements(&mut nest.body, &mut |stmt| {
        if definitions.contains(&stmt.id) {
            stmt.when = None;
        }
        true
    });
    Ok(())
}

/// Moves the nest's `RequireData`s, with what they compute from, into a nest of their own.
pub fn extract(nest: &mut Nest) -> syn::Result<Option<Nest>> {
    let is_check = |stmt: &Stmt| matches!(stmt.effect, Effect::RequireData(_));
    if !statements(&nest.body).iter().any(|stmt| is_check(stmt.item)) {
        return Ok(None);
    }
    let is_own = |place: &Place| match place {
        Place::Local(_) => true,
        Place::Element(access) => {
            matches!(nest.arrays[access.array].storage, Storage::Scratch { .. })
        }
    };
    let needed = slice_through(&nest.body, is_check, is_own);
    let mut inspector = nest.clone();
    retain_statements(&mut inspector.body, &mut |stmt| needed.contains(&stmt.id));
    if let Some(call) = statements(&inspector.body).iter().find(|stmt| stmt.item.calls()) {
        let message = "whether this panics depends on a call, so it cannot be tested in advance";
        return Err(syn::Error::new(nest.stmts[call.item.id].span, message));
    }
    if let Some(stale) = Dependences::new(nest)
        .flows()
        .find(|(reader, place)| needed.contains(reader) && !is_own(place))
    {
        let message = format!(
            "whether the nest panics depends on `{}`, which it also writes, so that cannot be \
             tested in advance",
            nest.show_place(stale.1)
        );
        return Err(syn::Error::new(nest.stmts[stale.0].span, message));
    }
    retain_statements(&mut nest.body, &mut |stmt| !is_check(stmt));
    Ok(Some(inspector))
}

/// The inspector for threaded variants. It writes only its own variables, so an outermost loop is
/// parallel if those are new in each of its iterations.
pub fn divide_inspector(mut inspector: Nest) -> Nest {
    let mut body = std::mem::take(&mut inspector.body);
    for node in &mut body {
        let Node::Loop(outermost) = node else { continue };
        let mut targets =
            statements(&outermost.body).into_iter().filter_map(|stmt| stmt.item.target());
        if targets.all(|target| Variable::of(target).depth(&inspector) > 0) {
            outermost.form.parallel = Some(Distribution::Block);
        }
    }
    Nest { body, ..inspector }
}

/// The statements that are `wanted`, and those that write what they read, and so on.
pub fn slice(nodes: &[Node], wanted: impl Fn(&Stmt) -> bool) -> Vec<StmtId> {
    slice_through(nodes, wanted, |_| true)
}

fn slice_through(
    nodes: &[Node],
    wanted: impl Fn(&Stmt) -> bool,
    follow: impl Fn(&Place) -> bool,
) -> Vec<StmtId> {
    let all = statements(nodes).into_iter().map(|stmt| stmt.item);
    let (mut kept, mut others): (Vec<_>, Vec<_>) = all.partition(|stmt| wanted(stmt));
    let mut next = 0;
    while let Some(&stmt) = kept.get(next).filter(|_| !others.is_empty()) {
        next += 1;
        let mut read: Vec<_> = stmt.index_locals().into_iter().map(Variable::Local).collect();
        read.extend(stmt.reads().into_iter().filter(|place| follow(place)).map(Variable::of));
        let feeds =
            |other: &mut &Stmt| other.target().is_some_and(|t| read.contains(&Variable::of(t)));
        kept.extend(others.extract_if(.., feeds));
    }
    kept.into_iter().map(|stmt| stmt.id).collect()
}
