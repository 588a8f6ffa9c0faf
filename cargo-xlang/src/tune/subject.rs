//! The shapes that take the time, each with its nest and a snapshot of one call.

use super::collisions::{self, Indices};
use super::profile::{Calls, Kernel, Profile};
use crate::project::{Guessed, Nests};
use crate::target::shape_of;
use crate::work::Values;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use xlang_compiler::ir::{Nest, ParamId, ParamSource};
use xlang_compiler::record;
use xlang_compiler::request::{Heap, Request, Shape};
use xlang_runtime::tuner::tool::Snapshot;

/// A shape with less of the kernels' time is not searched.
const LEAST_SHARE: f64 = 0.005;
/// Smaller sizes have lock entries of their own, and gain most from being constants.
const SPECIALISED: std::ops::Range<i64> = 0..128;

pub struct Subject<'a> {
    pub kernel: &'a Kernel,
    pub calls: &'a Calls,
    pub guessed: Guessed<'a>,
    pub prepared: Nest,
    pub request: Request,
    pub shape: Vec<(String, i64)>,
    /// The sizes that candidates have as constants.
    pub fixed: Shape,
    pub values: Values,
    pub indices: Vec<Indices>,
    pub snapshot: &'a Path,
    /// Of the workload's time.
    pub share: f64,
}

/// The hottest first, and a note for each that cannot be searched.
pub fn select<'a>(
    profile: &'a Profile,
    nests: &'a Nests,
    seconds: f64,
    heap: Heap,
) -> (Vec<Subject<'a>>, Vec<String>) {
    let mut all: Vec<_> =
        profile.calls.iter().map(|((one, _), calls)| (calls.nanoseconds(), one, calls)).collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let total: f64 = all.iter().map(|(time, ..)| time).sum();
    let is_hot =
        |&(at, &(time, ..)): &(usize, &(f64, _, _))| at == 0 || time >= LEAST_SHARE * total;
    let (mut subjects, mut notes): (Vec<Subject>, _) = (Vec::new(), Vec::new());
    for (_, &(time, kernel, calls)) in all.iter().enumerate().take_while(is_hot) {
        // Threads can spend more time than passes.
        match Subject::new(kernel, calls, nests, heap, time / total.max(seconds * 1e9)) {
            Ok(new)
                if subjects.iter().any(|old| (old.kernel, &old.shape) == (kernel, &new.shape)) => {}
            Ok(new) => subjects.push(new),
            Err(why) => notes.push(format!("{} is not searched: {why:#}", kernel.name)),
        }
    }
    (subjects, notes)
}

/// The parameters that a snapshot's arguments start with.
pub fn given(nest: &Nest) -> impl Iterator<Item = ParamId> {
    nest.params.ids().filter(|&id| nest.params[id].source == ParamSource::Given)
}

impl<'a> Subject<'a> {
    fn new(
        kernel: &'a Kernel,
        calls: &'a Calls,
        nests: &'a Nests,
        heap: Heap,
        share: f64,
    ) -> Result<Self> {
        let is_this =
            |one: &Guessed| one.answers_to(&kernel.name) && one.identity().source == kernel.source;
        let prepare = |one: Guessed<'a>| Some((one, one.prepared().ok()?));
        let mut guesses = nests.guesses().filter(is_this).filter_map(prepare);
        let (guessed, prepared) = guesses
            .find(|(_, prepared)| record::fingerprint(prepared) == kernel.fingerprint)
            .context(
                "it is in a doctest, or was compiled with overflow checks or by another xlang",
            )?;
        let (sizes, snapshot) = calls
            .snapshot
            .as_ref()
            .context("it takes too little of the time to be saved, or its data is over 1 GiB")?;
        let saved = File::open(snapshot).and_then(|file| Snapshot::read(&mut BufReader::new(file)));
        let saved = saved.context("its snapshot cannot be read")?;
        let mut arguments = saved.arguments.iter().copied();
        let shape = kernel.shape(sizes);
        let values = Values::new(&prepared, |id| match prepared.params[id].source {
            ParamSource::Given => arguments.next().unwrap_or(0) as i64,
            _ => shape.last().map_or(1, |&(_, threads)| threads),
        });

        let indices = collisions::find(&prepared, &values, &saved);
        let mut request = guessed.request().clone();
        request.shapes.retain(|shape| shape.iter().all(|&(id, size)| values.get(id) == size));
        if heap == Heap::Forbidden {
            request.heap = heap;
        }

        let mut fixed = shape_of(&prepared, &shape)?;
        fixed.retain(|(id, size)| {
            SPECIALISED.contains(size) && given(&prepared).any(|one| one == *id)
        });
        // A call goes to the shape that fixes most, so the user's own must be part of this one.
        fixed.extend(request.shapes.iter().flatten());
        fixed.sort_unstable();
        fixed.dedup();
        Ok(Subject {
            kernel,
            calls,
            guessed,
            prepared,
            request,
            shape,
            fixed,
            values,
            indices,
            snapshot,
            share,
        })
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.kernel.name, crate::show::shape(&self.shape)).trim_end().to_owned()
    }
}
