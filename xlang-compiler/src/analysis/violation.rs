//! Why a tree is illegal, in terms that its author can act on.

use super::dependence::Use;
use super::pairs::{Parameters, Part, as_later};
use super::solver::{Row, System};
use crate::ir::{ArrayId, Nest, Place, Poly, StmtId, Sym};
use proc_macro2::Span;

#[derive(Clone, Debug)]
pub enum Violation {
    /// Two uses of one cell would change their order.
    Dependence(Box<Swap>),
    /// An array would be packed before a loop that writes it.
    Pack { array: ArrayId, write: Span },
    /// A loop would no longer stand under the assignment of a local that bounds it.
    EarlyBound { name: String, span: Span },
    /// Several values of a variable would be alive at once, and they cannot be given a buffer.
    Storage { name: String, span: Span },
}

impl Violation {
    /// One sentence, without its full stop.
    pub fn message(&self, source: &Nest) -> String {
        match self {
            Violation::Dependence(swap) => swap.message(source),
            Violation::Pack { array, .. } => {
                format!("`{}` is written under the loop that packs it", source.arrays[*array].name)
            }
            Violation::EarlyBound { name, .. } => {
                format!("a loop that `{name}` bounds would no longer stand where `{name}` is known")
            }
            Violation::Storage { name, .. } => format!(
                "several values of `{name}` would be needed at once, and they cannot be kept in a buffer"
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The later use reads what the earlier one writes.
    Flow,
    /// The later use overwrites what the earlier one reads.
    Anti,
    /// Both write.
    Output,
}

/// One end of a dependence, as the source has it.
#[derive(Clone, Debug)]
pub struct Site {
    pub stmt: StmtId,
    pub text: String,
    pub span: Span,
}

/// A dependence that would run backwards.
#[derive(Clone, Debug)]
pub struct Swap {
    pub earlier: Site,
    pub later: Site,
    pub kind: Kind,
    /// Whether the tree's only fault is the order of floating-point accumulations.
    pub fast_would_allow: bool,
    /// Whether the subscripts are affine. If not, they are only suspected of meeting.
    pub is_certain: bool,
    /// The pairs that swap, and the forms that tell their origins and the parameters.
    system: System,
    origins: [Vec<Option<Row>>; 2],
    parameters: Vec<(Sym, usize)>,
}

/// Two iterations of the source that would swap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    /// A value for each source loop around the statement.
    pub earlier: Vec<i128>,
    pub later: Vec<i128>,
    /// The parameters that the pair depends on, with values at which it exists.
    pub parameters: Vec<(Sym, i128)>,
}

impl Swap {
    pub(super) fn new(
        source: &Nest,
        (earlier, later): (&Use, &Use),
        Part { pairs, system }: &Part,
        parameters: &Parameters,
        fast_would_allow: bool,
    ) -> Box<Swap> {
        let site = |one: &Use| Site {
            stmt: one.stmt,
            text: as_written(source, one),
            span: match &one.place {
                Place::Element(access) => access.span,
                Place::Local(_) => source.stmts[one.stmt].span,
            },
        };
        let kind = match (earlier.writes, later.reads) {
            (true, true) => Kind::Flow,
            (true, false) => Kind::Output,
            (false, _) => Kind::Anti,
        };
        let origins = [
            pairs.earlier.origin.iter().map(|row| pairs.reduce(row.as_ref()?)).collect(),
            pairs.later.origin.iter().map(|row| pairs.reduce(&as_later(row.as_ref()?))).collect(),
        ];
        let mut terms = earlier.subscripts().iter().chain(later.subscripts()).flat_map(Poly::terms);
        let is_certain = terms.all(|(m, _)| matches!(m[..], [Sym::Loop(_)] | [.., Sym::Param(_)]));
        let (system, parameters) = (system.clone(), parameters.plain_in(system));
        let (earlier, later) = (site(earlier), site(later));
        Box::new(Swap {
            earlier,
            later,
            kind,
            fast_would_allow,
            is_certain,
            system,
            origins,
            parameters,
        })
    }

    /// A pair with small counters. There may be none, where the dependence is only suspected.
    pub fn example(&self) -> Option<Example> {
        let mut system = self.system.clone();
        let mut iteration = |origin: &[Option<Row>]| -> Option<Vec<_>> {
            origin.iter().map(|row| system.settle(row.as_ref()?)).collect()
        };
        let (earlier, later) = (iteration(&self.origins[0])?, iteration(&self.origins[1])?);
        let parameters = self.parameters.iter();
        let parameters =
            parameters.map(|&(sym, at)| Some((sym, system.settle(&Row::variable(at))?)));
        Some(Example { earlier, later, parameters: parameters.collect::<Option<_>>()? })
    }

    fn message(&self, source: &Nest) -> String {
        let (first, second) = match self.kind {
            Kind::Flow => ("write", "read"),
            Kind::Anti => ("read", "write"),
            Kind::Output => ("write", "write"),
        };
        let at = |site: &Site, values: &[i128]| source.show_iteration(site.stmt, values);
        let example =
            self.example().map(|e| (at(&self.earlier, &e.earlier), at(&self.later, &e.later)));
        let (then, now) = example.unwrap_or_default();
        let doubt = if self.is_certain { "" } else { ", which may be the same element" };
        format!(
            "the {second} of `{}`{now} would no longer come after the {first} of `{}`{then}{doubt}",
            self.later.text, self.earlier.text
        )
    }
}

/// The place, with counters called by their variables alone.
fn as_written(source: &Nest, one: &Use) -> String {
    let loops = source.stmts[one.stmt].loops.iter().filter(|&&id| source.loops[id].name != "_");
    loops.fold(source.show_place(&one.place), |text, &id| {
        text.replace(&source.show_sym(id.into()), &source.loops[id].name)
    })
}
