//! Chooses the schedules that are worth compiling.

use crate::analysis::Legality;
use crate::environment::Build;
use crate::ir::Nest;
use crate::request::Request;
use crate::schedule::{Scheduled, Scheduler, Start};
use crate::target::Isa;
use proc_macro2::TokenStream;

pub struct Plan {
    pub scheduled: Scheduled,
    pub cost: TokenStream,
}

/// What stays the same while one shape is planned for one instruction set.
pub struct Planner<'a> {
    pub source: &'a Nest,
    pub legality: &'a Legality,
    pub scheduler: &'a Scheduler<'a>,
    pub isa: Isa,
    pub request: &'a Request,
    pub build: &'a Build,
}

impl Planner<'_> {
    pub fn complete(&self, start: &Start, _count: usize) -> Vec<Plan> {
        vec![self.as_given(start.scheduled.clone())]
    }

    pub fn as_given(&self, scheduled: Scheduled) -> Plan {
        Plan { scheduled, cost: quote::quote!(1.0) }
    }
}

pub fn plain_cost(_nest: &Nest) -> TokenStream {
    quote::quote!(2.0)
}
