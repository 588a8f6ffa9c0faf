//! A schedule as a structure and the marks on its loops, and the schedules that are one step away.

use super::Space;
use crate::work;
use xlang_compiler::ir::{
    ArrayId, Located, Loop, LoopForm, LoopId, Nest, Node, Prefetch, Storage, Tail, Unroll, Vector,
    find_loop, loops, statements,
};
use xlang_compiler::schedule::{Directive, LoopName, Schedule, max_trips, widest_type};

pub const TAILS: [Tail; 4] = [Tail::Mask, Tail::Fold, Tail::Split, Tail::Scalar];
const MOST_FACTOR: u32 = 16;
/// For a loop whose trips are not a constant.
const USUAL_FACTORS: [u32; 8] = [1, 2, 3, 4, 5, 6, 8, 12];
/// A loop whose statements run this many times less than another's is left as the planner has it.
const LIGHT: f64 = 16.0;
/// Prefetching is tried in nests whose heaviest statement runs more often than this.
const STREAMING: f64 = 1e6;
const PREFETCH_DISTANCE: u32 = 16;

#[derive(Clone)]
pub struct Point {
    /// The user's directives, and then those that shape the tree.
    pub structure: Vec<Directive>,
    /// How many are the user's.
    kept: usize,
    /// In the order of the text.
    pub loops: Vec<Marked>,
    arrays: Vec<String>,
}

#[derive(Clone)]
pub struct Marked {
    pub id: LoopId,
    name: LoopName,
    pub form: LoopForm,
    /// What the structure marks it with, which stays.
    pub given: LoopForm,
    /// The positions of the loops around it.
    pub around: Vec<usize>,
    /// How many could run along it.
    pub lanes: u32,
    pub trips: f64,
    pub is_constant: bool,
    pub is_innermost: bool,
    /// How often its busiest statement runs.
    pub runs: f64,
    /// Accesses and operations directly in its body.
    pub size: u32,
    /// The arrays that it only reads.
    reads: Vec<ArrayId>,
}

pub fn is_mark(directive: &Directive) -> bool {
    use Directive::{Align, Jam, Ordered, Pack, Prefetch, Unroll, Vectorize};
    matches!(
        directive,
        Align(_)
            | Jam(..)
            | Ordered(_)
            | Unroll(..)
            | Vectorize { .. }
            | Pack { .. }
            | Prefetch { .. }
    )
}

impl Point {
    pub(super) fn new(space: &Space, directives: &[Directive], kept: usize) -> Option<Point> {
        let (users, others) = directives.split_at_checked(kept)?;
        let mut structure = users.to_vec();
        for directive in others.iter().filter(|one| !is_mark(one)) {
            let before = space.tree(&structure)?;
            structure.push(directive.clone());
            if space.tree(&structure)?.body == before.body
                && matches!(directive, Directive::Order(_))
            {
                structure.pop();
            }
        }
        let (bare, marked) = (space.tree(&structure)?, space.tree(directives)?);
        let all = loops(&bare.body);
        let describe = |found: &Located<Loop>| {
            let position = |outer: &&Loop| all.iter().position(|other| other.item.id == outer.id);
            let around = found.loops.iter().filter_map(position).collect();
            let form = find_loop(&marked.body, found.item.id)?.form.clone();
            Some(Marked { around, form, ..Marked::new(space, &bare, found) })
        };
        let loops = all.iter().map(describe).collect::<Option<_>>()?;
        let arrays = bare.arrays.iter().map(|(_, array)| array.name.clone()).collect();
        Some(Point { structure, kept, loops, arrays })
    }

    pub fn schedule(&self) -> Schedule {
        let (mut directives, mut buffers) = (self.structure.clone(), Vec::new());
        let array = |id: ArrayId| self.arrays[id.0 as usize].clone();
        for Marked { name, form, given, lanes, .. } in &self.loops {
            if let Some(vector) = form.vector.filter(|_| given.vector.is_none()) {
                let (target, width) =
                    (name.clone(), (vector.lanes < *lanes).then_some(vector.lanes));
                directives.push(Directive::Vectorize { target, width, tail: vector.tail });
            }
            if form.ordered && !given.ordered && form.vector.is_some() {
                directives.push(Directive::Ordered(name.clone()));
            }
            if form.aligned && !given.aligned && form.vector.is_some() {
                directives.push(Directive::Align(name.clone()));
            }
            if form.jam != given.jam {
                directives.push(Directive::Jam(name.clone(), form.jam / given.jam));
            }
            if form.unroll != given.unroll {
                directives.push(Directive::Unroll(name.clone(), form.unroll));
            }
            for &packed in form.packs.iter().filter(|one| !given.packs.contains(one)) {
                buffers.push(Directive::Pack { array: array(packed), before: name.clone() });
            }
            for one in form.prefetches.iter().filter(|one| !given.prefetches.contains(one)) {
                let (array, within) = (array(one.array), name.clone());
                buffers.push(Directive::Prefetch { array, within, distance: one.distance });
            }
        }
        Schedule([directives, buffers].concat())
    }

    fn with(&self, at: usize, change: impl FnOnce(&mut LoopForm)) -> Point {
        let mut point = self.clone();
        change(&mut point.loops[at].form);
        point
    }

    /// With the lanes along another loop, and none around it or in it. `None` if that is illegal, or
    /// if the user put them.
    pub(super) fn with_lanes(&self, space: &Space, at: usize, tail: Tail) -> Option<Point> {
        let mut point = self.clone();
        for (other, one) in point.loops.iter_mut().enumerate() {
            if other == at || one.around.contains(&at) || self.loops[at].around.contains(&other) {
                one.given.vector.is_none().then_some(())?;
                one.form.vector = None;
            }
        }
        point.loops[at].form.vector = Some(Vector { lanes: self.loops[at].lanes, tail });
        point.loops[at].form.ordered = false;
        let in_turn = point.with(at, |form| form.ordered = true);
        let is_legal = |one: &Point| self.loops[at].lanes > 1 && space.is_legal(&one.schedule().0);
        [point, in_turn].into_iter().find(is_legal)
    }

    /// Those that differ in one choice, or that trade rows of a register tile for columns.
    pub(super) fn neighbours(&self, space: &Space) -> Vec<Point> {
        let heaviest = self.loops.iter().map(|one| one.runs).fold(0.0, f64::max);
        let mut found = self.resized(space);
        for (at, one) in
            self.loops.iter().enumerate().filter(|(_, one)| one.runs * LIGHT >= heaviest)
        {
            let jammed = |point: &Point, at: usize, reach| -> Vec<Point> {
                let factors = point.loops[at].jams_near(reach).into_iter();
                factors.map(|factor| point.with(at, |form| form.jam = factor)).collect()
            };
            found.extend(jammed(self, at, 3));
            let tile = one.around.iter().filter(|&&outer| self.loops[outer].form.block() > 1);
            for &outer in tile.filter(|_| one.form.block() > 1) {
                found.extend(jammed(self, at, 1).iter().flat_map(|near| jammed(near, outer, 3)));
            }
            found
                .extend(one.unrolls().into_iter().map(|by| self.with(at, |form| form.unroll = by)));
            match one.form.vector {
                Some(_) if one.given.vector.is_some() => {}
                Some(vector) => {
                    let tails = one.tails().into_iter().map(|tail| Some(Vector { tail, ..vector }));
                    let half =
                        (vector.lanes > 2).then_some(Vector { lanes: vector.lanes / 2, ..vector });
                    found.extend(
                        tails.chain([half]).map(|new| self.with(at, |form| form.vector = new)),
                    );
                }
                None => found.extend(self.with_lanes(space, at, Tail::Mask)),
            }
            for &array in &one.reads {
                found.extend(self.toggle_pack(at, array));
                let ahead = Prefetch { array, distance: PREFETCH_DISTANCE };
                if one.is_innermost && heaviest > STREAMING && !one.form.prefetches.contains(&ahead)
                {
                    found.push(self.with(at, |form| form.prefetches.push(ahead)));
                }
            }
        }
        found
    }

    /// Packs the array before this loop alone, or not at all if that is where it was.
    fn toggle_pack(&self, at: usize, array: ArrayId) -> Option<Point> {
        let mut point = self.clone();
        point.loops.iter_mut().for_each(|one| one.form.packs.retain(|&other| other != array));
        if !self.loops[at].form.packs.contains(&array) {
            point.loops[at].form.packs.push(array);
        }
        let is_users = self.loops.iter().any(|one| one.given.packs.contains(&array));
        (!is_users && !self.loops[at].is_innermost).then_some(point)
    }

    /// With one block half or twice as large.
    fn resized(&self, space: &Space) -> Vec<Point> {
        let directives = self.schedule().0;
        let mut found = Vec::new();
        for (at, part) in
            (self.kept..self.structure.len()).flat_map(|at| (0..4).map(move |part| (at, part)))
        {
            for scale in [|size| size / 2, |size| size * 2] {
                let mut changed = directives.clone();
                let size = match &mut changed[at] {
                    Directive::Stripmine(_, size, _) if part == 0 => size,
                    Directive::Tile(sizes) if part < sizes.len() => &mut sizes[part].1,
                    _ => continue,
                };
                *size = scale(*size);
                found.extend((*size > 1).then(|| Point::new(space, &changed, self.kept)).flatten());
            }
        }
        found
    }
}

impl Marked {
    fn new(space: &Space, tree: &Nest, found: &Located<Loop>) -> Marked {
        let (target, depth) = (found.item, found.loops.len());
        let mut under = statements(&tree.body);
        under.retain(|stmt| stmt.loops.iter().any(|inner| inner.id == target.id));
        let trips: Vec<_> = under.iter().map(|stmt| work::trips(stmt, space.values)).collect();
        let mut size = 0;
        for stmt in under.iter().filter(|stmt| stmt.loops.len() == depth + 1) {
            stmt.item.exprs().for_each(|expr| expr.visit(&mut |_| size += 1));
        }
        let accesses = under.iter().flat_map(|stmt| stmt.item.accesses());
        let mut reads: Vec<_> = accesses.map(|access| access.array).collect();
        reads.retain(|&array| tree.arrays[array].storage == Storage::Shared);
        reads.sort_unstable();
        reads.dedup();
        Marked {
            id: target.id,
            name: LoopName::of(tree, target.id),
            form: target.form.clone(),
            given: target.form.clone(),
            around: Vec::new(),
            lanes: space.setting.isa.lanes(widest_type(&target.body)),
            trips: trips.iter().map(|each| each[depth]).fold(1.0, f64::max),
            is_constant: max_trips(target).is_some(),
            is_innermost: target.body.iter().all(|node| matches!(node, Node::Stmt(_))),
            runs: trips.iter().map(|each| each.iter().product()).fold(0.0, f64::max),
            size,
            reads,
        }
    }

    /// Its trips, in vectors if it has lanes.
    pub fn units(&self) -> u32 {
        (self.trips as u32).div_ceil(self.form.lanes())
    }

    /// How many times its body is there to unroll.
    pub fn blocks(&self) -> u32 {
        self.units().div_ceil(self.form.jam)
    }

    fn factors(&self, most: u32) -> Vec<u32> {
        let all = 1..=most.clamp(1, MOST_FACTOR);
        all.filter(|factor| self.is_constant || USUAL_FACTORS.contains(factor)).collect()
    }

    /// Jamming an innermost loop that has no lanes would only unroll it.
    pub fn jams(&self) -> Vec<u32> {
        let is_free = self.given.jam == 1 && (!self.is_innermost || self.form.vector.is_some());
        if is_free { self.factors(self.units()) } else { vec![self.given.jam] }
    }

    fn jams_near(&self, reach: usize) -> Vec<u32> {
        let mut all = self.jams();
        all.retain(|&factor| super::prune::is_even(self, self.units(), factor));
        let (less, more) = all.split_at(all.partition_point(|&factor| factor < self.form.jam));
        let more = more.iter().filter(|&&factor| factor != self.form.jam);
        less.iter().rev().take(reach).chain(more.take(reach)).copied().collect()
    }

    /// A loop that has others in it is unrolled fully or not at all.
    pub fn unrolls(&self) -> Vec<Unroll> {
        if self.given.unroll != Unroll::By(1) {
            return vec![self.given.unroll];
        }
        let most = if self.is_innermost { self.blocks() - u32::from(self.is_constant) } else { 1 };
        let is_short = self.is_constant && (2..=2 * MOST_FACTOR).contains(&self.blocks());
        self.factors(most)
            .into_iter()
            .map(Unroll::By)
            .chain(is_short.then_some(Unroll::Full))
            .collect()
    }

    /// Those that differ, if it has lanes.
    pub fn tails(&self) -> Vec<Tail> {
        let lanes = self.form.vector.map_or(self.lanes, |vector| vector.lanes);
        let is_whole = self.is_constant && (self.trips as u32).is_multiple_of(lanes);
        let differs = |&tail: &Tail| {
            tail == Tail::Mask || !is_whole && (tail != Tail::Fold || self.is_constant)
        };
        TAILS.into_iter().filter(differs).collect()
    }
}
