//! Looks in a saved call for indirect writes whose iterations never meet.

use crate::work::Values;
use std::collections::HashSet;
use xlang_compiler::analysis::distinct;
use xlang_compiler::ir::{ArrayInfo, Nest, Storage};
use xlang_runtime::tuner::tool::{Saved, Snapshot};

/// An array whose values say where a nest writes.
#[derive(Debug, PartialEq)]
pub struct Indices {
    pub array: String,
    pub count: usize,
    /// How many of them repeat an earlier one.
    pub repeats: usize,
}

pub fn find(nest: &Nest, values: &Values, snapshot: &Snapshot) -> Vec<Indices> {
    let saved =
        nest.arrays.iter().filter(|(_, one)| !matches!(one.storage, Storage::Scratch { .. }));
    let sample = |((id, info), rows): ((_, &ArrayInfo), &Vec<Saved>)| {
        let run = distinct::find(nest, id)?;
        let [start, end] =
            [&run.start, &run.end].map(|end| usize::try_from(end.evaluate(&values.lookup())).ok());
        let row = rows.first()?;
        let indices: Vec<_> =
            row.bytes.chunks_exact(info.ty.bytes() as usize).take(end?).skip(start?).collect();
        let different = indices.iter().collect::<HashSet<_>>().len();
        Some(Indices {
            array: info.name.clone(),
            count: indices.len(),
            repeats: indices.len() - different,
        })
    };
    saved.zip(&snapshot.arrays).filter_map(sample).collect()
}

impl Indices {
    pub fn note(&self, title: &str) -> String {
        let Indices { array, count, repeats } = self;
        match repeats {
            0 => format!(
                "{title} writes through `{array}` with no collisions, so versions that test for them are tried"
            ),
            _ => format!(
                "{title} writes through `{array}`, and {repeats} of its {count} values repeat, so the order of its writes stays"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_indices_that_the_call_reads_count() {
        let source = "fn f(n: usize, to: &[u8], y: &mut [f64]) {
            for i in 1..n { y[to[i] as usize] *= 2.0; }
        }";
        let repeats = |n| {
            let (nest, values) = crate::work::example(source, &[("n", n)]);
            let row = Saved { bytes: vec![5, 5, 3, 9, 3], ..Saved::default() };
            let snapshot = Snapshot { arguments: Vec::new(), arrays: vec![vec![row]; 2] };
            find(&nest, &values, &snapshot)
                .iter()
                .map(|one| (one.count, one.repeats))
                .collect::<Vec<_>>()
        };
        assert_eq!([4, 5].map(repeats), [[(3, 0)], [(4, 1)]]);
    }
}
