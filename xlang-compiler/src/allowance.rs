//! Shares a nest's build time out among its shapes and instruction sets.

use crate::environment::{Build, Mode};
use crate::request::{Request, Shape};
use crate::target::Isa;

/// The lowered instructions that each variant of the budget is worth. With the default budget, a
/// nest then compiles in about a second and a specialised shape in half that.
const CODE_PER_VARIANT: usize = 520;

/// What the planner may spend on one shape and one instruction set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    pub variants: usize,
    /// Once its variants have this many instructions, it gets no more.
    pub code: usize,
}

impl Allowance {
    pub const NONE: Allowance = Allowance { variants: 0, code: usize::MAX };

    /// Instruction sets with FMA share the budget evenly. An older one gets one general variant.
    pub fn of(request: &Request, build: &Build, shape: &Shape, isa: Isa) -> Allowance {
        let isas = build.arch.isas();
        let is_wide = |isa: Isa| isa.machine().has_fma || isa == isas[0];
        let wide = isas.iter().filter(|&&isa| is_wide(isa)).count();
        let is_frozen = build.mode == Mode::Frozen;
        let budget = if is_frozen { request.budget.min(8) } else { request.budget };
        let serves_all = budget >= isas.len() || !request.space.is_empty();
        let narrow = if serves_all { isas.len() - wide } else { 0 };
        let variants = match (shape.is_empty(), is_wide(isa)) {
            _ if budget == 0 => 0,
            (true, true) => (budget.saturating_sub(narrow) / wide).max(1),
            (true, false) => usize::from(serves_all),
            (false, true) if !request.shapes.contains(shape) => 0,
            (false, true) if is_frozen => 1,
            (false, true) => (budget / 2 / wide).max(1),
            (false, false) => 0,
        };
        // Every variant that the user spells out is compiled.
        let code = if request.space.is_empty() { variants * CODE_PER_VARIANT } else { usize::MAX };
        Allowance { variants, code }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ParamId;
    use crate::target::Arch;

    #[test]
    fn the_budget_holds_over_all_instruction_sets() {
        let shape = vec![(ParamId(0), 10)];
        for arch in [Arch::X86_64, Arch::Aarch64, Arch::Other] {
            for budget in 4..40 {
                let request = Request { budget, shapes: vec![shape.clone()], ..Request::default() };
                let build = Build { arch, ..Build::default() };
                let each = |shape: &Shape| -> Vec<_> {
                    let of = |&isa| Allowance::of(&request, &build, shape, isa).variants;
                    arch.isas().iter().map(of).collect()
                };
                let general = each(&Shape::new());
                assert!(general.iter().sum::<usize>() <= budget && !general.contains(&0));
                assert!((1..=budget / 2).contains(&each(&shape).iter().sum()));
            }
        }
    }
}
