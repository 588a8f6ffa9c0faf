//! `cargo xlang explain`: what xlang makes of each nest, or why it leaves it alone.

mod advice;
mod facts;

pub use facts::{is_size, kernel};

use crate::cli::Explain;
use crate::harness;
use crate::project::{Function, Guessed, Nests, Project};
use crate::show::{self, indent};
use crate::target::Host;
use anyhow::{Context, Result, bail, ensure};
use facts::{Dependence, Explainer, FunctionFacts, NestFacts, Obstacle, VariantFacts};
use std::collections::BTreeMap;
use std::io::Write;
use syn::visit::Visit;

pub fn run(options: &Explain, out: &mut impl Write) -> Result<()> {
    let project = Project::find(options.selection.manifest_path.as_deref())?;
    let (built, compiled) = project.check(&options.selection)?;
    let nests = Nests::read(&built)?;
    ensure!(compiled || !nests.functions.is_empty(), "the workspace does not compile");
    let (functions, number) = nests.select(options.name.as_deref(), &project)?;
    require_sizes(&options.shape, &functions)?;
    let explainer = Explainer { project: &project, sizes: &options.shape };
    if let Some(variant) = options.code {
        let mut guesses: Vec<_> = functions.iter().flat_map(|one| one.guesses()).collect();
        guesses.retain(|guessed| number.is_none_or(|number| number == guessed.number));
        ensure!(
            !guesses.is_empty(),
            "nothing here is tuned, so there is no code; run without --code"
        );
        for guessed in guesses {
            writeln!(out, "{}", code(&explainer, guessed, variant)?)?;
        }
    } else {
        let all = functions.iter().map(|function| explainer.function(function, number));
        let all = all.collect::<Result<Vec<_>>>()?;
        if options.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&all)?)?;
        } else {
            all.iter().try_for_each(|facts| write_function(facts, out))?;
        }
    }
    ensure!(compiled, "the workspace does not compile, so some nests may be missing above");
    Ok(())
}

fn require_sizes(sizes: &[(String, i64)], functions: &[&Function]) -> Result<()> {
    let nests = functions.iter().flat_map(|function| function.guesses()).map(Guessed::nest);
    let known: Vec<_> =
        nests.flat_map(|nest| nest.params.iter()).map(|(_, one)| &one.name).collect();
    match sizes.iter().find(|(name, _)| !known.contains(&name)) {
        Some((name, _)) => bail!("--shape names `{name}`, which is not a size of any nest here"),
        None => Ok(()),
    }
}

/// The module of a variant, formatted.
fn code(explainer: &Explainer, guessed: Guessed, number: Option<usize>) -> Result<String> {
    struct Finder(String, Option<syn::ItemMod>);
    impl Visit<'_> for Finder {
        fn visit_item_mod(&mut self, module: &syn::ItemMod) {
            if module.ident == self.0 {
                self.1 = Some(module.clone());
            }
            syn::visit::visit_item_mod(self, module);
        }
    }
    let kernel = kernel(guessed)??;
    let (facts, host) = (explainer.nest(guessed, &kernel)?, Host::new()?);
    let runs_here = |one: &&VariantFacts| host.isas.iter().any(|isa| isa.machine().name == one.isa);
    let fits = |one: &&VariantFacts| {
        one.specialized.iter().all(|(name, size)| facts.shape.get(name) == Some(size))
    };
    let usable = facts.variants.iter().filter(runs_here).filter(fits);
    let cheapest = usable.min_by(|a, b| a.cycles.total_cmp(&b.cycles)).map(|one| one.number);
    let number = number.or(cheapest).unwrap_or(1);

    let mut finder = Finder(harness::module_name(number), None);
    finder.visit_file(&syn::parse2(harness::module(&kernel))?);
    let module = finder.1.with_context(|| {
        format!("{} has no variant {number}; it has 1 to {}", facts.name, kernel.variants.len())
    })?;
    let file = syn::File { items: vec![module.into()], ..syn::parse_quote!() };
    Ok(format!("// {} ({})\n{}", facts.name, facts.types, prettyplease::unparse(&file)))
}

fn write_function(facts: &FunctionFacts, out: &mut impl Write) -> std::io::Result<()> {
    facts.nests.iter().try_for_each(|nest| write_nest(nest, out))?;
    for Obstacle { location, line, reason, advice } in &facts.obstacles {
        writeln!(out, "{}: a loop runs as written: {reason}\n  --> {location}", facts.function)?;
        if let Some(line) = line {
            let before = line.chars().take(location.column.saturating_sub(1));
            let margin: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
            writeln!(out, "   | {line}\n   | {margin}^")?;
        }
        writeln!(out, "  to change: {advice}\n")?;
    }
    if facts.nests.is_empty() && facts.obstacles.is_empty() {
        writeln!(out, "{} has no loop ({})\n", facts.function, facts.location)?;
    }
    Ok(())
}

fn write_nest(nest: &NestFacts, out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, "{} ({}, fp = {})  {}", nest.name, nest.types, nest.fp, nest.location)?;
    let mut guard = nest.guard.clone();
    guard.extend(nest.inspects_data.then(|| "and a pass over the data finds no panic".to_owned()));
    let titles = [">#", "isa", "only where", ">cycles", ">speedup", "schedule"];
    let variants = format!("variants, with the model's figures at {}", sizes(&nest.shape));
    for (title, text) in [
        ("loops", nest.loops.clone()),
        ("dependences", show::list(nest.dependences.iter().map(dependence), "\n")),
        ("guard", guard.join("\n")),
        (variants.trim_end_matches(" at "), show::table(&titles, nest.variants.iter().map(row))),
    ] {
        writeln!(out, "  {title}\n{}", indent(if text.is_empty() { "none" } else { &text }, 4))?;
    }
    writeln!(out)
}

fn sizes(shape: &BTreeMap<String, i64>) -> String {
    show::shape(&Vec::from_iter(shape.clone()))
}

fn dependence(Dependence { kind, from, to, carried_by }: &Dependence) -> String {
    let places = if from == to { from.clone() } else { format!("{from} -> {to}") };
    match &carried_by[..] {
        [] => format!("{kind}: {places}, within one iteration"),
        loops => format!("{kind}: {places}, carried by {}", loops.join(", ")),
    }
}

fn row(variant: &VariantFacts) -> Vec<String> {
    let needs = [sizes(&variant.specialized), variant.condition.clone().unwrap_or_default()];
    let locked = if variant.locked.is_empty() { "" } else { "  (in xlang.lock)" };
    vec![
        variant.number.to_string(),
        variant.isa.clone(),
        needs.join(" ").trim().to_owned(),
        format!("{:.0}", variant.cycles),
        format!("{:.1}x", variant.speedup),
        format!("{}{locked}", variant.schedule),
    ]
}
