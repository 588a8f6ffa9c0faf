//! [`Lock`] to text: sorted, with a line for each winner, so that diffs and merges are small.

use crate::{Case, Lock, Section, VERSION, Winner};
use std::fmt;
use toml_writer::{ToTomlKey, ToTomlValue};

impl fmt::Display for Lock {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "# The schedules that xlang measured to be fastest. Commit this file.")?;
        writeln!(out, "version = {VERSION}")?;
        for (section, winners) in self.sections.iter().filter(|(_, winners)| !winners.is_empty()) {
            let Section { name, file, source, types, cpu } = section;
            writeln!(out, "\n[[kernel]]")?;
            let source = &format!("{source:016x}");
            for (key, value) in
                [("name", name), ("file", file), ("source", source), ("types", types), ("cpu", cpu)]
            {
                writeln!(out, "{key} = {}", value.to_toml_value())?;
            }
            writeln!(out, "winners = [")?;
            for (case, winner) in winners {
                writeln!(out, "    {{ {} }},", fields(case, winner).join(", "))?;
            }
            writeln!(out, "]")?;
        }
        Ok(())
    }
}

fn fields(case: &Case, winner: &Winner) -> Vec<String> {
    let sizes = case.shape.iter().map(|(name, size)| format!(" {} = {size}", name.to_toml_key()));
    let mut fields = vec![format!("shape = {{{} }}", sizes.collect::<Vec<_>>().join(","))];
    match winner {
        Winner::Original => fields.push(r#"schedule = "original""#.to_owned()),
        Winner::Variant { schedule, isa, specialized } => {
            if !specialized.is_empty() {
                fields.push(format!("specialized = {}", specialized.to_toml_value()));
            }
            fields.push(format!("isa = {}", isa.to_toml_value()));
            fields.push(format!("schedule = {}", schedule.to_toml_value()));
        }
    }
    fields
}
