//! The one text form of schedules, for attributes, the lock file and logs.

mod call;
mod number;
mod print;
mod read;
mod rule;

pub(super) use call::{Argument, Call, Extent, idents, is_punct, is_word, split_arguments};
pub(super) use number::{Values, evaluate};
pub(super) use print::list;
pub(super) use read::{directive_names, read_directive};

use super::Schedule;
use proc_macro2::TokenStream;
use std::str::FromStr;

/// The text of the schedule that changes nothing.
pub(super) const IDENTITY: &str = "identity";

/// Reads a schedule in which every number is chosen.
impl FromStr for Schedule {
    type Err = syn::Error;

    fn from_str(text: &str) -> syn::Result<Schedule> {
        let tokens: TokenStream = text.parse()?;
        let mut directives = Vec::new();
        for item in split_arguments(tokens)?.into_iter().filter(|item| !item.is_word(IDENTITY)) {
            directives.push(read_directive(&Call::parse(&item)?, &Values::new())?);
        }
        Ok(Schedule(directives))
    }
}
