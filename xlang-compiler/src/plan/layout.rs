//! How a choice lays a band's operands out in registers.

use super::band::{Band, Loops, Reference, Stride, has};
use super::choice::Choice;
use crate::ir::{Tail, Unroll};
use crate::lower::{MAX_FIELDS, MAX_PARTS};

/// The vector registers that the innermost loop keeps busy.
pub fn registers(band: &Band, choice: &Choice) -> u32 {
    let (innermost, all) = (choice.innermost(), (1 << band.depth()) - 1);
    let tile = |varies: Loops| {
        (0..band.depth()).filter(|&at| has(varies, at)).map(|at| choice.jams[at]).product::<u32>()
    };
    let is_one_block = |at: usize| band.loops[at].extent.constant() <= Some(choice.block(at));
    let copies = |varies: Loops| match (choice.vector, folded_parts(band, choice)) {
        (Some(vector), Some(parts))
            if has(varies, vector)
                && tile(varies) > choice.jams[vector]
                && is_one_block(vector) =>
        {
            let rows = tile(varies) / choice.jams[vector];
            tile(varies) - rows + rows.div_ceil(parts)
        }
        _ => tile(varies),
    };
    let mut held: u32 = band
        .accumulators
        .iter()
        .map(|&home| copies(home | choice.vector.map_or(0, |at| 1 << at)))
        .sum();
    let mut shared = Vec::new();
    for reference in band.references.iter().filter(|reference| reference.within == all) {
        let count = reference.reads.max(1) * copies(reference.varies);
        if !has(reference.varies, innermost) {
            held += count;
        } else if is_transposed(band, choice, reference) {
            held += count * columns(band, choice, reference);
        } else if copies(reference.varies) < copies(all) {
            shared.push(count);
        } else if reference.reads > 1 {
            // Neighbouring copies pass their reads on.
            held += reference.reads.min(3) * choice.vector.map_or(1, |at| choice.jams[at]);
        }
    }
    // The most numerous operand streams through one register, past the others.
    let streamed = shared.iter().max().map_or(0, |most| most - 1);
    let blends = u32::from(folded_parts(band, choice).is_some());
    held + shared.iter().sum::<u32>() - streamed + band.temporaries.min(6) + blends + 1
}

/// How many tails share a vector, if they do.
pub fn folded_parts(band: &Band, choice: &Choice) -> Option<u32> {
    let tail = band.loops[choice.vector?].extent.constant()? % choice.lanes;
    (choice.tail == Tail::Fold && tail > 0 && tail * 2 <= choice.lanes)
        .then(|| (choice.lanes / tail.next_power_of_two()).min(MAX_PARTS))
}

/// Whether the lanes of the reference lie in different rows.
pub fn is_across_rows(choice: &Choice, reference: &Reference) -> bool {
    let is_far = |at: usize| match reference.strides[at] {
        Stride::Constant(stride) => i128::from(stride) > MAX_FIELDS,
        stride => stride == Stride::Far,
    };
    choice.vector.is_some_and(is_far) && !choice.is_packed(reference)
}

pub fn is_transposed(band: &Band, choice: &Choice, reference: &Reference) -> bool {
    // Stores between the loads of one array keep them from being moved together.
    let others = || band.references.iter().filter(|other| other.array == reference.array);
    let is_updated = has(reference.varies, choice.innermost())
        && others().any(|other| other.writes > 0 && has(other.varies, choice.innermost()))
        && others().any(|other| other.reads > 0);
    is_across_rows(choice, reference) && !is_updated && columns(band, choice, reference) > 1
}

/// How many adjacent elements of each row the body moves together.
pub fn columns(band: &Band, choice: &Choice, reference: &Reference) -> u32 {
    let unrolled = |at: usize| match choice.unrolls[at] {
        _ if at != choice.innermost() => 1,
        Unroll::By(factor) => factor,
        Unroll::Full => 4,
    };
    let along_row =
        (0..reference.strides.len()).filter(|&at| reference.strides[at] == Stride::Unit);
    let most = along_row.map(|at| choice.jams[at] * unrolled(at)).max().unwrap_or(1);
    1 << most.min(choice.lanes).min(band.machine.transposed_columns(reference.ty)).ilog2()
}
