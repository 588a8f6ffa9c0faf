//! The one legality check: does every dependence of the source still run forwards in a tree?

use super::dependence::{Dependence, Dependences, Use, Variable, meeting};
use super::pairs::{Instances, Pairs, Parameters, Part, distance};
use super::versioning::{Tests, Versioning};
use super::violation::{Swap, Violation};
use super::{Condition, storage, threads};
use crate::ir::{Loop, Nest, Place, Poly, Stmt, Sym, Tail, loops, statements};
use crate::request::Fp;

/// What any new order of one nest must respect.
pub struct Legality {
    pub(super) source: Nest,
    pub(super) dependences: Dependences,
    versioning: Versioning,
    fp: Fp,
}

/// A dependence that runs backwards, at least for some parameters, between two statements of a
/// tree, given by their positions in its text.
#[derive(Clone, Copy)]
pub(super) struct Conflict<'a> {
    pub dependence: &'a Dependence,
    pub earlier: usize,
    pub later: usize,
}

pub(super) struct Verdict<'a> {
    pub result: Result<Condition, Violation>,
    /// The conflict behind the violation, or else the first that needs a test at run time.
    pub conflict: Option<Conflict<'a>>,
}

impl Legality {
    /// Finds the dependences of a prepared nest, which may have been specialised.
    pub fn new(source: &Nest, fp: Fp) -> Legality {
        let (dependences, versioning) = (Dependences::new(source), Versioning::new(source));
        Legality { source: source.clone(), dependences, versioning, fp }
    }

    /// Whether a tree that runs each instance of the source once gives the source's results, once
    /// its storage is assigned. It does so where the guard and the returned condition hold.
    ///
    /// # Errors
    /// If it may not, and no test that ordinary inputs pass can tell.
    pub fn check(&self, transformed: &Nest) -> Result<Condition, Violation> {
        self.examine(transformed).result
    }

    pub(super) fn examine(&self, nest: &Nest) -> Verdict<'_> {
        let mut verdict = self.order(nest);
        if verdict.result.is_ok()
            && let Err(violation) = check_packs(nest).and_then(|()| storage::check(nest))
        {
            verdict = Verdict { result: Err(violation), conflict: None };
        }
        verdict
    }

    fn order(&self, nest: &Nest) -> Verdict<'_> {
        let Dependences { uses, list, parameters, facts } = &self.dependences;
        let (all, parameters) = (statements(&nest.body), parameters.clone());
        let instances: Vec<_> =
            all.iter().map(|at| Instances::new(nest, at, &parameters)).collect();
        // For each use, its statement's copies, each with the rows of the subscripts there.
        let copies: Vec<Vec<_>> = (uses.iter())
            .map(|one| {
                let copies = instances.iter().enumerate().filter(|(_, c)| c.stmt.id == one.stmt);
                let row =
                    |copy: &Instances, poly| copy.row(&self.source.at_origin(copy.stmt, poly));
                let tested = nest
                    .distinct
                    .iter()
                    .filter_map(|run| super::distinct::subscript(&self.source, run, &one.place));
                let subscripts: Vec<_> = one.subscripts().iter().chain(tested).collect();
                let cell = |copy| subscripts.iter().map(|&poly| row(copy, poly)).collect();
                copies.map(|(at, copy)| -> (_, Vec<_>) { (at, cell(copy)) }).collect()
            })
            .collect();
        let mut search = Search::new(self, &parameters);
        for dependence in list {
            for (earlier, earlier_cell) in &copies[dependence.earlier] {
                for (later, later_cell) in &copies[dependence.later] {
                    let (a, b) = (&instances[*earlier], &instances[*later]);
                    if earlier < later && a.common_loops(b) == 0 {
                        continue;
                    }
                    let conflict = Conflict { dependence, earlier: *earlier, later: *later };
                    if let Some(verdict) =
                        search.visit(conflict, meeting(a, earlier_cell, b, later_cell, facts))
                    {
                        return verdict;
                    }
                }
            }
        }
        search.finish()
    }

    /// Whether both uses are to copies of one temporary that differ from `level` on.
    fn is_private(&self, earlier: &Use, later: &Use, level: usize) -> bool {
        self.source.temporaries.iter().any(|temporary| {
            Variable::of(&earlier.place) == Variable::Array(temporary.array)
                && level < temporary.depth
                && temporary.users.contains(&earlier.stmt)
                && temporary.users.contains(&later.stmt)
        })
    }
}

/// What has been found so far in one tree.
struct Search<'a, 'p> {
    legality: &'a Legality,
    parameters: &'p Parameters,
    tests: Tests,
    /// The first conflict that needs a test, and the violation that it is if the tests do not help.
    tested: Option<(Conflict<'a>, Box<Swap>)>,
    /// The first conflict that `fp = fast` would allow. It is reported only if nothing else is wrong.
    rounding: Option<(Conflict<'a>, Box<Swap>)>,
}

impl<'a, 'p> Search<'a, 'p> {
    fn new(legality: &'a Legality, parameters: &'p Parameters) -> Self {
        Search { legality, parameters, tests: Tests::default(), tested: None, rounding: None }
    }

    /// Examines the pairs that meet in one cell, and gives the verdict if that settles it.
    fn visit(&mut self, conflict: Conflict<'a>, mut meeting: Pairs) -> Option<Verdict<'a>> {
        let Legality { source, dependences, versioning, fp } = self.legality;
        let Conflict { dependence, .. } = conflict;
        let ends = (&dependences.uses[dependence.earlier], &dependences.uses[dependence.later]);
        let accumulate = ends.0.reduction.is_some() && ends.0.reduction == ends.1.reduction;
        let relaxed = accumulate && fp.may_reorder(source.type_of(&ends.0.place));
        let shared_lanes = accumulate && lanes_share(source, meeting.earlier);
        let any_order = relaxed && (shared_lanes || conflict.earlier != conflict.later);
        let has_threads = meeting.earlier.loops.iter().any(|around| around.form.parallel.is_some());
        if any_order && !has_threads {
            return None;
        }
        let is_ordered = |around: &&Loop| around.form.vector.is_some() && around.form.ordered;
        let in_turn = shared_lanes && meeting.earlier.loops.iter().any(is_ordered);
        let in_parts = has_threads && accumulate && threads::share_a_sum(source, &meeting);
        for &level in &dependence.levels {
            if self.legality.is_private(ends.0, ends.1, level) {
                continue;
            }
            let mut pairs = dependence.at_level(&mut meeting, level);
            let one_statement = conflict.earlier == conflict.later;
            // Accumulations may swap, but two lanes that update one cell would lose an update.
            let clashes = if one_statement && ends.0.writes && !any_order && !in_turn {
                clashes(&pairs)
            } else {
                Vec::new()
            };
            let races = if relaxed && in_parts { Vec::new() } else { threads::races(&pairs) };
            let inversions = if relaxed {
                Vec::new()
            } else {
                pairs.inversions(conflict.earlier.cmp(&conflict.later))
            };
            let fast_would_allow = accumulate
                && (shared_lanes || clashes.is_empty())
                && (in_parts || races.is_empty());
            for part in clashes.iter().chain(&inversions).chain(&races) {
                let swap = || Swap::new(source, ends, part, self.parameters, fast_would_allow);
                let test = versioning.test(source, ends, &part.system, self.parameters);
                match test.filter(|test| races.is_empty() || threads::leaves_work(&pairs, test)) {
                    Some(test) => {
                        self.tests.add(test, ends);
                        self.tested.get_or_insert_with(|| (conflict, swap()));
                    }
                    None if fast_would_allow => {
                        self.rounding.get_or_insert_with(|| (conflict, swap()));
                    }
                    None => return Some(refusal((conflict, swap()))),
                }
            }
        }
        None
    }

    fn finish(self) -> Verdict<'a> {
        let Legality { source, versioning, .. } = self.legality;
        let result = match (versioning.condition(source, &self.tests), self.tested) {
            (None, Some(tested)) => return refusal(tested),
            (condition, tested) => Verdict {
                result: Ok(condition.unwrap_or(Condition::TRUE)),
                conflict: tested.map(|(conflict, _)| conflict),
            },
        };
        self.rounding.map_or(result, refusal)
    }
}

fn refusal((conflict, swap): (Conflict, Box<Swap>)) -> Verdict {
    Verdict { result: Err(Violation::Dependence(swap)), conflict: Some(conflict) }
}

/// The pairs of instances of one statement that may be lanes of one vector.
fn clashes<'a>(pairs: &Pairs<'a>) -> Vec<Part<'a>> {
    let loops = pairs.earlier.loops;
    let Some(vector) = loops.iter().find_map(|around| around.form.vector) else {
        return Vec::new();
    };
    let mut pairs = pairs.clone();
    for (depth, around) in loops.iter().enumerate() {
        let folds = vector.tail == Tail::Fold && around.form.vector.is_none();
        match if folds { around.form.jam } else { around.form.lanes() } {
            1 => pairs.equate(&distance(depth)),
            together => {
                pairs.at_least(&distance(depth), 1 - i128::from(together));
                pairs.at_most(&distance(depth), i128::from(together) - 1);
            }
        }
    }
    pairs.parts()
}

/// Whether all lanes of a statement write one cell, so that each can have its own accumulator.
fn lanes_share(source: &Nest, instances: &Instances) -> bool {
    let stmt = instances.stmt;
    let Some(vector) = instances.loops.iter().find(|around| around.form.vector.is_some()) else {
        return true;
    };
    let Some(target) = stmt.target() else { return true };
    let within = |depth: usize| {
        stmt.origin.iter().take(depth).any(|p| varies(source, stmt, p, vector.id.into()))
    };
    let moves = match target {
        Place::Element(access) => access
            .row
            .iter()
            .chain([&access.index])
            .any(|p| varies(source, stmt, p, vector.id.into())),
        Place::Local(_) => false,
    };
    !moves && !within(Variable::of(target).depth(source))
}

/// Whether a polynomial of a statement may change with `counter`.
fn varies(source: &Nest, stmt: &Stmt, poly: &Poly, counter: Sym) -> bool {
    let varies = |poly| varies(source, stmt, poly, counter);
    poly.symbols().any(|sym| match sym {
        Sym::Param(_) => false,
        Sym::Local(id) => stmt.origin.iter().take(source.locals[id].depth).any(varies),
        Sym::Loop(id) => {
            sym == counter || stmt.quotients.iter().any(|q| q.counter == id && varies(&q.dividend))
        }
    })
}

fn check_packs(nest: &Nest) -> Result<(), Violation> {
    for packer in loops(&nest.body).iter().filter(|packer| !packer.item.form.packs.is_empty()) {
        for stmt in statements(&packer.item.body) {
            if let Some(Place::Element(access)) = stmt.item.target()
                && packer.item.form.packs.contains(&access.array)
            {
                return Err(Violation::Pack { array: access.array, write: access.span });
            }
        }
    }
    Ok(())
}
