//! The functions that carry an attribute, read from a build's records as the macro read them.

use super::{Built, Project};
use anyhow::{Context, Result, bail};
use proc_macro2::{Span, TokenStream, TokenTree};
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use xlang_compiler::expand::{self, Diagnostics, Found, Reading};
use xlang_compiler::ir::Nest;
use xlang_compiler::lock::{Identity, Place};
use xlang_compiler::record::Record;
use xlang_compiler::request::Request;

pub struct Nests {
    /// In the order of their files and lines.
    pub functions: Vec<Function>,
}

pub struct Function {
    pub record: Rc<Record>,
    pub reading: Reading,
    /// `app::linalg::mxm`, as far as its file tells.
    pub path: String,
}

/// One guess of the types of one nest: what a kernel is compiled from.
#[derive(Clone, Copy)]
pub struct Guessed<'a> {
    pub function: &'a Function,
    pub number: usize,
    pub guess: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl Nests {
    pub fn read(built: &Built) -> Result<Nests> {
        let mut functions = Vec::new();
        for line in &built.records {
            let record = Rc::new(Record::parse(line).context("a record of xlang's is damaged")?);
            // What does not parse, rustc has reported.
            let Ok((file, definitions)) = record.input() else { continue };
            for reading in expand::read_file(file, &definitions, &mut Diagnostics::default()) {
                functions.push(Function { record: record.clone(), reading, path: String::new() });
            }
        }
        functions.sort_by_cached_key(Function::location);
        // A library is compiled again for its tests.
        functions.dedup_by_key(|function| {
            let sources = function.reading.nests.iter().map(|found| found.source.to_string());
            let crate_name = function.record.crate_name.clone();
            (crate_name, function.location(), sources.collect::<Vec<_>>())
        });
        let mut modules = Modules::default();
        functions.iter_mut().for_each(|function| function.path = modules.path_of(function));
        Ok(Nests { functions })
    }

    /// The functions that a name means, and the number of the nest if it gives one. With no name,
    /// those of the workspace, or else of its dependencies.
    pub fn select(
        &self,
        name: Option<&str>,
        project: &Project,
    ) -> Result<(Vec<&Function>, Option<usize>)> {
        if self.functions.is_empty() {
            bail!(
                "no function here has an attribute of xlang's; \
                 if one is behind a feature or in a test, add --features or --all-targets"
            );
        }
        let (own, others): (Vec<_>, Vec<_>) =
            self.functions.iter().partition(|function| project.is_member(function.package()));
        let Some(name) = name else { return Ok((if own.is_empty() { others } else { own }, None)) };
        let numbered = name.split_once('#').and_then(|(path, at)| Some((path, at.parse().ok()?)));
        let (path, number) = numbered.map_or((name, None), |(path, number)| (path, Some(number)));
        let is_meant = |function: &&Function| {
            format!("::{}", function.path).ends_with(&format!("::{path}"))
                && number.is_none_or(|number| number < function.reading.nests.len())
        };
        let found: Vec<_> = self.functions.iter().filter(is_meant).collect();
        if found.is_empty() {
            let known: BTreeSet<_> = self.functions.iter().map(|one| one.path.as_str()).collect();
            let known = crate::show::list(known, "\n  ");
            bail!("no tuned function or nest is called `{name}`; the functions are:\n  {known}");
        }
        Ok((found, number))
    }

    pub fn guesses(&self) -> impl Iterator<Item = Guessed<'_>> {
        self.functions.iter().flat_map(Function::guesses)
    }
}

impl Function {
    pub fn name(&self) -> String {
        self.reading.name.to_string().trim_start_matches("r#").to_owned()
    }

    pub fn package(&self) -> &Path {
        Path::new(&self.record.package)
    }

    pub fn location(&self) -> Location {
        self.locate(self.reading.name.span())
    }

    pub fn locate(&self, span: Span) -> Location {
        let (file, line, column) = self.record.place(span.byte_range().start);
        Location { file: file.into(), line, column }
    }

    pub fn guesses(&self) -> impl Iterator<Item = Guessed<'_>> {
        self.reading.nests.iter().enumerate().flat_map(move |(number, found)| {
            (0..found.guesses.len()).map(move |guess| Guessed { function: self, number, guess })
        })
    }
}

impl<'a> Guessed<'a> {
    pub fn found(self) -> &'a Found {
        &self.function.reading.nests[self.number]
    }

    pub fn nest(self) -> &'a Nest {
        &self.found().guesses[self.guess].nest
    }

    pub fn request(self) -> &'a Request {
        &self.found().requests[self.guess]
    }

    /// The nest that schedules apply to.
    pub fn prepared(self) -> syn::Result<Nest> {
        let mut nest = xlang_compiler::analysis::prepare(self.nest().clone())?.nest;
        if self.request().threads {
            xlang_compiler::plan::add_pool_size(&mut nest);
        }
        Ok(nest)
    }

    /// `app::linalg::mxm#0`
    pub fn name(self) -> String {
        format!("{}#{}", self.function.path, self.number)
    }

    pub fn identity(self) -> Identity {
        Identity::new(
            self.nest(),
            self.request().fp,
            self.found().source.clone(),
            &Place::default(),
        )
    }

    /// Whether a kernel's path may be this nest's. A macro knows only the two ends of it.
    pub fn answers_to(self, name: &str) -> bool {
        name.split("::").next() == Some(&self.function.record.crate_name)
            && name.ends_with(&format!("::{}#{}", self.function.name(), self.number))
    }

    /// The user's text, from the function's name to the end of the nest.
    pub fn source_text(self) -> String {
        fn spans(tokens: TokenStream) -> Vec<Span> {
            let span = |token: TokenTree| match token {
                TokenTree::Group(group) => group.span_close(),
                token => token.span(),
            };
            tokens.into_iter().map(span).collect()
        }
        let (name, start) = (self.function.location(), self.function.locate(self.found().span));
        let ends =
            spans(self.found().source.clone()).into_iter().map(|at| self.function.locate(at));
        let last = ends.filter(|end| end.file == start.file).map(|end| end.line).max().unwrap_or(0);
        let is_near = name.file == start.file && name.line <= start.line;
        let first = if is_near { name.line } else { start.line };
        let text = std::fs::read_to_string(&start.file).unwrap_or_default();
        let is_closed = is_near && text.lines().nth(last).is_some_and(|line| line.trim() == "}");
        let lines = text.lines().take(last + usize::from(is_closed)).skip(first.saturating_sub(1));
        let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let cut = lines.clone().next().map_or(0, margin);
        crate::show::list(lines.map(|line| &line[cut.min(margin(line))..]), "\n")
    }
}

impl Location {
    pub fn within(mut self, project: &Project) -> Location {
        self.file = project.relative(&self.file).to_owned();
        self
    }

    pub fn text(&self) -> Option<String> {
        let text = std::fs::read_to_string(&self.file).ok()?;
        Some(text.trim_start_matches('\u{feff}').lines().nth(self.line.checked_sub(1)?)?.to_owned())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

/// The file that was parsed last.
#[derive(Default)]
struct Modules(PathBuf, Vec<syn::Item>);

impl Modules {
    /// From the usual layout of files, and the `mod { }` blocks around the function.
    fn path_of(&mut self, function: &Function) -> String {
        let Location { file, line, .. } = function.location();
        let stem = file.with_extension("");
        let inside = stem.strip_prefix(function.package()).unwrap_or(Path::new(""));
        let mut parts: Vec<_> = inside.iter().map(|part| part.display().to_string()).collect();
        let is_in_src = parts.first().is_some_and(|top| top == "src");
        let is_binary = is_in_src && parts.get(1).is_some_and(|next| next == "bin");
        parts.drain(
            ..parts.len().min(2 + usize::from(is_binary) - usize::from(is_in_src && !is_binary)),
        );
        parts.pop_if(|last| ["lib", "main", "mod"].contains(&last.as_str()));
        if self.0 != file {
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            *self =
                Modules(file, syn::parse_file(&text).map(|file| file.items).unwrap_or_default());
        }
        let mut items = &self.1;
        while let Some((name, inner)) = items.iter().find_map(|item| block_around(item, line)) {
            parts.push(name.to_string());
            items = inner;
        }
        [vec![function.record.crate_name.clone()], parts, vec![function.name()]].concat().join("::")
    }
}

fn block_around(item: &syn::Item, line: usize) -> Option<(&syn::Ident, &Vec<syn::Item>)> {
    let syn::Item::Mod(syn::ItemMod { ident, content: Some((braces, items)), .. }) = item else {
        return None;
    };
    let span = braces.span.join();
    (span.start().line..=span.end().line).contains(&line).then_some((ident, items))
}
