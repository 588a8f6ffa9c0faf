//! Finds a function's hot loop, and what limits it on a typical core.

use super::instruction::{Instruction, Kind};
use std::collections::HashMap;

/// What a typical core starts in one cycle.
const LOADS: f32 = 2.0;
const STORES: f32 = 1.0;
const MULTIPLIES: f32 = 2.0;
const ARITHMETIC: f32 = 3.0;
const SHUFFLES: f32 = 1.5;
const INSTRUCTIONS: f32 = 6.0;
/// The cycles for which these keep their unit busy.
const DIVISION_CYCLES: f32 = 5.0;
const GATHER_CYCLES: f32 = 10.0;
const CALL_CYCLES: f32 = 20.0;

/// The innermost loop that does most arithmetic, or all the code where that is in no loop.
pub struct HotLoop {
    pub instructions: Vec<Instruction>,
    pub is_loop: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    Arithmetic,
    Latency,
    Loads,
    Stores,
    Shuffles,
    Division,
    Gathers,
    Calls,
    FrontEnd,
}

impl HotLoop {
    pub fn find(code: &[Instruction]) -> HotLoop {
        let backward = code.iter().enumerate().filter_map(|(end, one)| match one.kind {
            Kind::Jump(target) if target <= one.address => {
                Some(code.partition_point(|other| other.address < target)..end + 1)
            }
            _ => None,
        });
        let loops: Vec<_> = backward.collect();
        let work = |part: &[Instruction]| -> u32 {
            let weight = |one: &Instruction| {
                let lanes = if one.is_packed { one.width / 32 } else { 1 };
                lanes * (4 * u32::from(one.kind.is_arithmetic()) + one.stores.min(1))
            };
            part.iter().filter(|one| !one.uses_stack || one.kind.is_arithmetic()).map(weight).sum()
        };
        // A block that was moved out of line jumps back too, over the returns or loops before it.
        let innermost = loops.iter().filter(|outer| {
            !loops
                .iter()
                .any(|one| one != *outer && outer.start <= one.start && one.end <= outer.end)
                && code[(*outer).clone()].iter().all(|one| !one.text.starts_with("ret"))
        });
        let hottest = innermost.rev().max_by_key(|&range| work(&code[range.clone()]));
        match hottest.filter(|&range| work(&code[range.clone()]) > 0 || work(code) == 0) {
            Some(range) => HotLoop { instructions: code[range.clone()].to_vec(), is_loop: true },
            None => HotLoop { instructions: code.to_vec(), is_loop: false },
        }
    }

    fn count(&self, each: impl Fn(&Instruction) -> u32) -> u32 {
        self.instructions.iter().map(each).sum()
    }

    fn of_kind(&self, kind: Kind) -> f32 {
        self.count(|one| u32::from(one.kind == kind)) as f32
    }

    pub fn operations(&self) -> u32 {
        self.count(|one| u32::from(one.kind.is_arithmetic()))
    }

    pub fn loads(&self) -> u32 {
        self.count(|one| one.loads)
    }

    pub fn stores(&self) -> u32 {
        self.count(|one| one.stores)
    }

    /// Loads and stores of vector registers on the stack.
    pub fn spills(&self) -> u32 {
        self.count(|one| u32::from(one.uses_stack && one.width > 0) * (one.loads + one.stores))
    }

    /// The share of its instructions that spill.
    pub fn spill_share(&self) -> f32 {
        self.spills() as f32 / self.instructions.len().max(1) as f32
    }

    /// The bits of the vectors that do most of the work, unless that is scalar.
    pub fn width(&self) -> Option<u32> {
        let has_arithmetic = self.operations() > 0;
        let counts = |one: &Instruction| {
            if has_arithmetic { one.kind.is_arithmetic() } else { one.stores > 0 }
        };
        let width = |one: &Instruction| one.is_packed.then_some(one.width);
        let work = |bits: &Option<u32>| {
            self.count(|one| u32::from(counts(one) && width(one) == *bits)) * bits.unwrap_or(32)
        };
        [Some(512), Some(256), Some(128), Some(64), None].into_iter().max_by_key(work).flatten()
    }

    /// The cycles that each trip adds to the longest chain through registers.
    fn recurrence(&self) -> f32 {
        let mut ready: HashMap<u32, f32> = HashMap::new();
        let mut trip = || {
            for one in &self.instructions {
                let start =
                    one.reads.iter().filter_map(|at| ready.get(at)).fold(0.0, |a, &b| b.max(a));
                let latency = match one.kind {
                    Kind::Add => 3.0,
                    Kind::Multiply => 4.0,
                    Kind::Divide => 14.0,
                    Kind::Other if one.width > 0 => 0.0,
                    _ => 1.0,
                };
                ready.extend(one.writes.iter().map(|&register| (register, start + latency)));
            }
            ready.values().fold(0.0, |a: f32, &b| a.max(b))
        };
        let ends: Vec<_> = (0..32).map(|_| trip()).collect();
        if self.is_loop { (ends[31] - ends[23]) / 8.0 } else { 0.0 }
    }

    /// The busiest resource, and its cycles for one trip.
    pub fn bottleneck(&self) -> (Bottleneck, f32) {
        let arithmetic = self.operations() as f32 / ARITHMETIC;
        let demands = [
            (Bottleneck::FrontEnd, self.instructions.len() as f32 / INSTRUCTIONS),
            (Bottleneck::Latency, self.recurrence()),
            (Bottleneck::Calls, self.of_kind(Kind::Call) * CALL_CYCLES),
            (Bottleneck::Gathers, self.of_kind(Kind::Gather) * GATHER_CYCLES),
            (Bottleneck::Division, self.of_kind(Kind::Divide) * DIVISION_CYCLES),
            (Bottleneck::Shuffles, self.of_kind(Kind::Shuffle) / SHUFFLES),
            (Bottleneck::Stores, self.stores() as f32 / STORES),
            (Bottleneck::Loads, self.loads() as f32 / LOADS),
            (Bottleneck::Arithmetic, arithmetic.max(self.of_kind(Kind::Multiply) / MULTIPLIES)),
        ];
        demands
            .into_iter()
            .fold(demands[0], |most, next| if next.1 >= most.1 { next } else { most })
    }

    pub fn hint(&self) -> &'static str {
        match self.bottleneck().0 {
            _ if self.spill_share() > 0.05 => "registers run out: jam or unroll less",
            Bottleneck::Latency => {
                "each trip waits for the last: jam or vectorise a loop over independent results; \
                 `fp = fast` lets a sum be split"
            }
            Bottleneck::Calls => "a call in every trip: `fp = fast` vectorises the usual functions",
            _ if self.width().is_none() => {
                "no vectors: put the lanes along a loop with unit stride"
            }
            Bottleneck::Arithmetic => "it is as fast as its arithmetic allows",
            Bottleneck::Loads => "jam an outer loop, so that each load serves more operations",
            Bottleneck::Stores => "move the loop that updates one element inside, or fuse passes",
            Bottleneck::Shuffles | Bottleneck::Gathers => {
                "lanes are assembled piece by piece: vectorise a loop with unit stride, or pack"
            }
            Bottleneck::Division => "multiply by a reciprocal, if its rounding will do",
            Bottleneck::FrontEnd => {
                "counters and addresses take the time: unroll, or specialise sizes"
            }
        }
    }
}

impl Bottleneck {
    pub fn name(self) -> &'static str {
        match self {
            Bottleneck::Arithmetic => "arithmetic",
            Bottleneck::Latency => "latency",
            Bottleneck::Loads => "loads",
            Bottleneck::Stores => "stores",
            Bottleneck::Shuffles => "shuffles",
            Bottleneck::Division => "division",
            Bottleneck::Gathers => "gathers",
            Bottleneck::Calls => "calls",
            Bottleneck::FrontEnd => "front end",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{arm, x86};
    use super::*;

    fn bytes(hex: &str) -> Vec<u8> {
        hex.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
    }

    #[test]
    fn a_sum_in_one_register_is_bound_by_latency() {
        // vxorpd ymm0; then vaddpd ymm0, ymm0, [rdi+rax]; add rax, 32; cmp rax, rsi; jb; and ret.
        let code = bytes("c5 fd 57 c0  c5 fd 58 04 07  48 83 c0 20  48 39 f0  72 f2  c3");
        let hot = HotLoop::find(&x86::decode(&code));
        assert_eq!(hot.instructions[0].text, "vaddpd ymm0, ymm0, [rdi+rax]");
        assert_eq!((hot.instructions.len(), hot.width(), hot.spills()), (4, Some(256), 0));
        assert_eq!(hot.bottleneck(), (Bottleneck::Latency, 3.0));
    }

    #[test]
    fn spills_and_wide_vectors_are_seen() {
        // vmovupd [rsp], zmm1; vmulpd zmm2, zmm0, [rsp]; vaddsd xmm3, xmm4, xmm5; ret.
        let code = bytes("62 f1 fd 48 11 0c 24  62 f1 fd 48 59 14 24  c5 db 58 dd  c3");
        let hot = HotLoop::find(&x86::decode(&code));
        assert_eq!((hot.is_loop, hot.width(), hot.spills()), (false, Some(512), 2));
        assert!(hot.hint().starts_with("registers run out"));
    }

    #[test]
    fn arm_loops_are_read_too() {
        // ldr q1, [x0], #16; fmla v0.2d, v1.2d, v2.2d; str q1, [sp]; subs x1, x1, #1; b.ne; ret.
        let words = [0x3cc10401u32, 0x4e62cc20, 0x3d8003e1, 0xf1000421, 0x54ffff81, 0xd65f03c0];
        let hot = HotLoop::find(&arm::decode(&words.map(u32::to_le_bytes).concat()));
        assert_eq!((hot.instructions.len(), hot.width(), hot.spills()), (5, Some(128), 1));
        assert_eq!((hot.operations(), hot.loads()), (1, 1));
        assert_eq!(hot.bottleneck(), (Bottleneck::Latency, 4.0));
    }
}
