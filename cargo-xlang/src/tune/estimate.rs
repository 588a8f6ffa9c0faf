//! Estimates the time of a long call from its parts, which are quick to time.
//!
//! The inner kernel is timed on a corner of the data that stays in the cache, and the model scales
//! that to the whole. A candidate's copies are timed alone, at full size, by cutting the loops that
//! reuse them to one trip. Only the finalists are timed on the whole call.

use super::subject::{Subject, given};
use super::trials::TURN;
use crate::explain::is_size;
use crate::harness::{Deadline, Program, Replay};
use crate::target::{Setting, Version};
use crate::work::{self, Values};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use xlang_compiler::ir::{Nest, ParamId, loops, statements};
use xlang_compiler::plan::expected_cycles;

/// Calls of more nanoseconds than this are estimated.
pub const LONG: f64 = 5e6;
/// About how long the inner kernel runs.
const CORNER: f64 = 5e5;
/// Sizes are cut to a multiple of this, which whole register tiles fill.
const GRAIN: i64 = 96;

type Times = HashMap<usize, f64>;

pub struct Estimator<'a> {
    subject: &'a Subject<'a>,
    replay: Replay,
    corner: Values,
    /// What the estimates are multiplied by, so that they compare with real times.
    scale: f64,
}

/// The sizes that candidates leave open.
fn open_sizes<'a>(subject: &'a Subject) -> impl Iterator<Item = ParamId> + 'a {
    let is_open = |id: &ParamId| subject.fixed.iter().all(|(fixed, _)| fixed != id);
    given(&subject.prepared).filter(is_open).filter(|&id| is_size(&subject.prepared, id))
}

fn cut(nest: &Nest, values: &Values, sizes: &[ParamId], most: i64) -> Values {
    Values::new(
        nest,
        |id| if sizes.contains(&id) { values.get(id).min(most) } else { values.get(id) },
    )
}

/// The largest corner that does no more than a `share` of the work, or else the smallest.
fn corner(nest: &Nest, values: &Values, sizes: &[ParamId], share: f64) -> Values {
    let runs = |values: &Values| -> f64 {
        statements(&nest.body)
            .iter()
            .map(|stmt| work::trips(stmt, values).iter().product::<f64>())
            .sum()
    };
    let corners =
        (0..28).rev().flat_map(|doublings| [3, 2].map(|half| (GRAIN << doublings) * half / 2));
    let mut corners = corners.map(|most| cut(nest, values, sizes, most));
    let fitting = corners.find(|corner| runs(corner) <= share * runs(values));
    fitting.unwrap_or_else(|| cut(nest, values, sizes, GRAIN))
}

/// The sizes that say only how often the tree's packed copies are used.
fn reuse(source: &Nest, tree: &Nest, sizes: &[ParamId]) -> Vec<ParamId> {
    let all = loops(&tree.body);
    let packed: Vec<_> = all.iter().flat_map(|found| found.item.form.packs.clone()).collect();
    let is_copied_along = |size: ParamId| {
        statements(&source.body).iter().any(|stmt| {
            let mut copied = stmt.item.accesses().filter(|access| packed.contains(&access.array));
            copied.any(|access| {
                let moves =
                    |id| access.row.iter().chain([&access.index]).any(|poly| poly.mentions(id));
                let mut bounds = stmt.item.domain.iter().filter(|bound| bound.mentions(size));
                bounds.any(|bound| {
                    stmt.loops.iter().any(|one| bound.mentions(one.id) && moves(one.id))
                })
            })
        })
    };
    sizes.iter().copied().filter(|&size| !packed.is_empty() && !is_copied_along(size)).collect()
}

impl<'a> Estimator<'a> {
    /// Calibrated on a version that took `nanoseconds` in full. `None` if no corner can run.
    pub fn new(
        subject: &'a Subject,
        replay: &Replay,
        (program, choice, version): (&Program, usize, &Version),
        nanoseconds: f64,
        deadline: Deadline,
    ) -> Option<Estimator<'a>> {
        let sizes: Vec<_> = open_sizes(subject).collect();
        let corner = corner(&subject.prepared, &subject.values, &sizes, CORNER / nanoseconds);
        let mut estimator = Estimator { subject, replay: replay.clone(), corner, scale: 1.0 };
        let estimate =
            *estimator.time(program, &[(choice, version)], deadline).ok()??.get(&choice)?;
        estimator.scale = nanoseconds / estimate;
        (estimator.corner != subject.values).then_some(estimator)
    }

    /// `None` past the deadline.
    pub fn time(
        &self,
        program: &Program,
        runners: &[(usize, &Version)],
        deadline: Deadline,
    ) -> Result<Option<Times>> {
        let Subject { prepared, request, values: whole, .. } = self.subject;
        let sizes: Vec<_> = open_sizes(self.subject).collect();
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(choice, version) in runners {
            let locked = version.locked(prepared)?;
            let setting = Setting::new(prepared, &locked.shape, request.fp, locked.isa);
            if let Some(scheduled) = setting.scheduler().run(&locked.schedule) {
                let group = groups.entry(reuse(prepared, &scheduled.nest, &sizes)).or_default();
                group.push((choice, scheduled.nest));
            }
        }
        let mut estimates = Times::new();
        for (reuse, members) in groups {
            let choices: Vec<_> = members.iter().map(|(choice, _)| *choice).collect();
            let Some(kernels) = self.run(program, &choices, &self.corner, deadline)? else {
                return Ok(None);
            };
            let thin = [&self.corner, whole].map(|values| cut(prepared, values, &reuse, 1));
            // One trip may be too few for the guard. Then the copies stay part of the kernel.
            let copy = |values| self.run(program, &choices, values, deadline).ok().flatten();
            let copies = (!reuse.is_empty()).then(|| copy(&thin[0]).zip(copy(&thin[1]))).flatten();
            for (choice, tree) in members {
                let Some(&kernel) = kernels.get(&choice) else { continue };
                let model = |values: &Values| f64::from(expected_cycles(&tree, &values.0));
                let copies =
                    copies.as_ref().and_then(|(a, b)| Some((*a.get(&choice)?, *b.get(&choice)?)));
                let estimate = match copies
                    .filter(|&(small, _)| small < kernel && model(&thin[0]) < model(&self.corner))
                {
                    Some((small, full)) => {
                        let growth = (model(whole) - model(&thin[1]))
                            / (model(&self.corner) - model(&thin[0]));
                        (kernel - small) * growth.max(1.0) + full
                    }
                    None => kernel * model(whole) / model(&self.corner),
                };
                estimates.extend(estimate.is_finite().then_some((choice, estimate * self.scale)));
            }
        }
        Ok(Some(estimates))
    }

    fn run(
        &self,
        program: &Program,
        choices: &[usize],
        values: &Values,
        deadline: Deadline,
    ) -> Result<Option<Times>> {
        let positions = given(&self.subject.prepared).enumerate();
        let lowered = positions.filter(|&(_, id)| values.get(id) != self.subject.values.get(id));
        let changes = lowered.map(|(at, id)| (at, values.get(id))).collect();
        let replay = Replay { changes, ..self.replay.clone() };
        program.time(&replay, choices, TURN * choices.len() as u32, deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use xlang_compiler::request::Fp;
    use xlang_compiler::target::Isa;

    #[test]
    fn a_multiply_is_cut_to_a_corner_and_its_copy_to_one_row() {
        let source = "fn f(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
            for i in 0..m { for j in 0..n { for p in 0..k {
                c[i * n + j] += a[i * k + p] * b[p * n + j];
            } } }
        }";
        let (nest, values) = work::example(source, &[("m", 2000), ("k", 150), ("n", 2000)]);
        let named = |name| nest.params.ids().find(|&id| nest.params[id].name == name).unwrap();
        let sizes = ["m", "k", "n"].map(named);
        let corner = corner(&nest, &values, &sizes, 0.01);
        assert_eq!(sizes.map(|id| corner.get(id)), [192, 150, 192]);

        let setting = Setting::new(&nest, &Vec::new(), Fp::Exact, Isa::Avx2);
        let reused = |text: &str| {
            reuse(&nest, &setting.scheduler().run(&text.parse().unwrap()).unwrap().nest, &sizes)
        };
        assert_eq!(reused("vectorize(j), pack(b, i)"), [named("m")]);
        assert_eq!(reused("vectorize(j)"), []);
    }
}
