//! Takes one annotated function as far as its scheduled trees, and describes them.

use quote::ToTokens;
use syn::parse::Parser;
use syn::{Item, ItemFn, Meta};
use xlang_compiler::analysis::{Condition, Legality, prepare};
use xlang_compiler::frontend::{Candidate, Client, Surroundings, Target, guesses, search};
use xlang_compiler::ir::{LoopId, Nest};
use xlang_compiler::request::{Fp, Shape};
use xlang_compiler::schedule::{
    Attribute, Definition, Definitions, Schedule, Scheduler, Site, Space, outline, spaces,
};
use xlang_compiler::target::Isa;

/// What the earlier blocks of a page have defined.
#[derive(Default)]
pub struct Context {
    function: String,
    definitions: Definitions,
}

impl Context {
    /// The function that a block stands for.
    pub fn read(&mut self, code: &str) -> String {
        let Ok(file) = syn::parse_file(code) else { return format!("{code}{}", self.function) };
        for item in file.items {
            match item {
                Item::Fn(function) => self.function = function.to_token_stream().to_string(),
                Item::Macro(block) => {
                    let members = Definition::parse_all.parse2(block.mac.tokens).unwrap();
                    for Definition { name, .. } in &members {
                        self.definitions.add(
                            &name.to_token_stream(),
                            name.clone(),
                            members.clone(),
                        );
                    }
                }
                _ => panic!("unexpected item in\n{code}"),
            }
        }
        self.function.clone()
    }

    pub fn run(&self, source: &str) -> String {
        self.describe(&syn::parse_str(source).unwrap()).unwrap_or_else(|errors| {
            errors.into_iter().map(|error| format!("error: {error}")).collect::<Vec<_>>().join("\n")
        })
    }

    fn describe(&self, function: &ItemFn) -> syn::Result<String> {
        let mut nests = Nests::default();
        search(&function.sig, &function.block, Surroundings::default(), &mut nests);
        let sites =
            nests.0.iter().map(|(nest, on_loops)| Site { nest, on_loops: on_loops.clone() });
        let attributes: Vec<_> = function.attrs.iter().map(attribute).collect();
        let is_fast = attributes.iter().any(|it| it.arguments.to_string() == "fp = fast");
        let fp = if is_fast { Fp::Fast } else { Fp::Exact };
        let spaces = spaces(&attributes, &sites.collect::<Vec<_>>(), &self.definitions)?;
        let mut descriptions = Vec::new();
        for ((nest, _), space) in nests.0.into_iter().zip(spaces) {
            let nest = prepare(nest)?.nest;
            space.diagnose(&nest, &shapes(&attributes, &nest), fp)?;
            descriptions.push(describe_space(&space, &nest, fp));
        }
        Ok(descriptions.join("\n\n"))
    }
}

fn attribute(attribute: &syn::Attribute) -> Attribute {
    let arguments = if let Meta::List(list) = &attribute.meta {
        list.tokens.clone()
    } else {
        Default::default()
    };
    Attribute { name: attribute.path().segments.last().unwrap().ident.clone(), arguments }
}

/// One shape for each `specialize(name = value)`.
fn shapes(attributes: &[Attribute], nest: &Nest) -> Vec<Shape> {
    let settings = attributes.iter().filter(|it| it.name == "specialize");
    let shapes = settings.map(|setting| {
        let text = setting.arguments.to_string();
        let (name, value) = text.split_once(" = ").unwrap();
        let (id, _) = nest.params.iter().find(|(_, info)| info.name == name).unwrap();
        vec![(id, value.parse().unwrap())]
    });
    shapes.collect()
}

#[derive(Default)]
struct Nests(Vec<(Nest, Vec<(LoopId, Attribute)>)>);

impl Client for Nests {
    fn nest(&mut self, Candidate { sketch, .. }: Candidate) -> syn::Result<()> {
        let on_loops = sketch.attributes.iter().map(|(id, on)| (*id, attribute(on))).collect();
        self.0.push((guesses(&sketch, Target::default())?.remove(0).nest, on_loops));
        Ok(())
    }

    fn refused(&mut self, _: &syn::Expr, obstacle: syn::Error) {
        panic!("{obstacle}");
    }
}

/// The loops of the only legal schedule, or a list of the schedules. Each must survive being printed.
fn describe_space(space: &Space, nest: &Nest, fp: Fp) -> String {
    let legality = Legality::new(nest, fp);
    let scheduler = Scheduler::new(nest, &legality, Isa::Avx512);
    let mut variants = Vec::new();
    for start in space.expand(&scheduler) {
        let unrolled = |&by| scheduler.unroll_innermost(&start.scheduled, by).unwrap();
        variants.extend(start.innermost.iter().map(unrolled));
        variants.extend(start.innermost.is_empty().then_some(start.scheduled));
    }
    for variant in &variants {
        let pasted: Schedule = variant.schedule.to_string().parse().unwrap();
        assert_eq!(pasted, variant.schedule);
        assert_eq!(scheduler.run(&pasted).unwrap().nest.body, variant.nest.body, "{pasted}");
    }
    match &variants[..] {
        [only] if only.condition.is_true() => outline(&only.nest),
        [only] => format!("where {}:\n{}", condition(nest, &only.condition), outline(&only.nest)),
        _ => variants.iter().map(|it| it.schedule.to_string()).collect::<Vec<_>>().join("\n"),
    }
}

fn condition(nest: &Nest, whole: &Condition) -> String {
    let each =
        |parts: &[Condition]| parts.iter().map(|part| condition(nest, part)).collect::<Vec<_>>();
    match whole {
        Condition::NonNegative(poly) => nest.show_constraint(poly),
        Condition::All(parts) => each(parts).join(" && "),
        Condition::Any(parts) => format!("({})", each(parts).join(" || ")),
    }
}
