//! Which of a function's nests a directive on the function applies to.
//!
//! It applies to each nest that has all the loops and arrays that it names. Positions such as `j.2`
//! count through the whole function, and become positions within the nest here.

use super::Step;
use crate::ir::Nest;
use crate::schedule::apply::{array_matches, loop_list};
use crate::schedule::text::Call;
use crate::schedule::{Directive, LoopName};

pub struct Placement<'a> {
    nests: Vec<&'a Nest>,
    /// The calls that have found a nest.
    placed: Vec<usize>,
}

impl<'a> Placement<'a> {
    pub fn new(nests: Vec<&'a Nest>) -> Self {
        Placement { nests, placed: Vec::new() }
    }

    /// Whether the directive of that call applies to the site, after the `earlier` ones.
    pub fn place(
        &mut self,
        call: usize,
        directive: &mut Directive,
        site: usize,
        earlier: &[Step<Directive>],
    ) -> bool {
        // With one nest, applying the directive gives the better error.
        if self.nests.len() == 1 {
            return true;
        }
        let nest = self.nests[site];
        directive.rename(&mut |name| self.renumber(name, site));
        let made: Vec<_> = earlier.iter().flat_map(|step| step.action.new_names()).collect();
        let exists = |name: &LoopName| match name {
            LoopName::Variable(_, Some(0)) => false,
            LoopName::Variable(text, _) => made.contains(text) || count(nest, text) > 0,
            LoopName::Label(_) => !name.matches(nest).is_empty(),
        };
        let applies = directive.loops().iter().all(exists)
            && directive.array().is_none_or(|array| !array_matches(nest, array).is_empty());
        if applies && !self.placed.contains(&call) {
            self.placed.push(call);
        }
        applies
    }

    /// A loop of another nest gets the number 0. Numbers past the function's last loop are for the
    /// loops that directives split off, in each nest.
    fn renumber(&self, name: &mut LoopName, site: usize) {
        let LoopName::Variable(text, Some(number)) = name else { return };
        let total = |nests: &[&Nest]| nests.iter().map(|nest| count(nest, text)).sum::<u32>();
        let (before, here) = (total(&self.nests[..site]), count(self.nests[site], text));
        *number = match (number.saturating_sub(total(&self.nests)), number.saturating_sub(before)) {
            (0, within) if within <= here => within,
            (0, _) => 0,
            (beyond, _) => here.saturating_add(beyond),
        };
    }

    /// `calls` are the function's.
    pub fn require_placed<'c>(
        &self,
        calls: impl Iterator<Item = (usize, &'c Call)>,
    ) -> syn::Result<()> {
        let mut stray =
            calls.filter(|(index, _)| self.nests.len() > 1 && !self.placed.contains(index));
        let Some((_, call)) = stray.next() else { return Ok(()) };
        let nests = self.nests.iter().map(|nest| format!("\nnote: one has {}", loop_list(nest)));
        let mut message = "no nest of this function has all that this directive names".to_owned();
        message.extend(nests);
        if call.name == "fuse" {
            message += "\nhelp: other code between two loops makes them separate nests; move it above the first";
        }
        Err(call.extent.error(message))
    }
}

fn count(nest: &Nest, name: &str) -> u32 {
    nest.loops.iter().filter(|(_, info)| info.name == name).count() as u32
}
