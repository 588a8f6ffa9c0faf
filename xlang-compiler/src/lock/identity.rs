//! How the lock recognises a nest. A macro cannot see its module, so a hash stands in for that.

extern crate proc_macro;

use crate::ir::{Nest, Storage};
use crate::request::Fp;
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use std::env;
use std::path::PathBuf;
use xlang_lock::Section;

/// The fields of a nest's sections in the lock.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub source: u64,
    pub types: String,
    pub file: String,
    /// The hashes of its earlier versions that a lock still holds.
    pub supersedes: Vec<u64>,
}

/// Where a nest is, as far as rustc and Cargo tell.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub function: String,
    pub number: usize,
    pub crate_name: String,
    /// The folder of the manifest.
    pub package: Option<PathBuf>,
    /// Whether the user asked for this package, and not only for one that depends on it.
    pub is_primary: bool,
    /// From the package's folder, with forward slashes.
    pub file: String,
}

impl Place {
    /// That of the nest with this number, in the function whose name is at `span`.
    pub fn current(function: &str, number: usize, span: Span) -> Place {
        let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let relative = || {
            let file = proc_macro::is_available()
                .then(|| span.unwrap().local_file())??
                .canonicalize()
                .ok()?;
            let inside = file.strip_prefix(package.as_ref()?.canonicalize().ok()?).ok()?;
            Some(inside.to_str()?.replace('\\', "/"))
        };
        Place {
            function: function.to_owned(),
            number,
            crate_name: env::var("CARGO_CRATE_NAME").unwrap_or_default(),
            file: relative().unwrap_or_default(),
            is_primary: env::var_os("CARGO_PRIMARY_PACKAGE").is_some(),
            package,
        }
    }

    pub fn nest_name(&self) -> String {
        format!("{}#{}", self.function, self.number)
    }

    /// Whether a section of this nest's name but another hash is for an earlier version of it. If
    /// the file has several functions of that name, the section may well be another's.
    pub fn was_once(&self, section: &Section) -> bool {
        let namesakes = || {
            let text = std::fs::read_to_string(self.package.as_ref()?.join(&self.file)).ok()?;
            let code = text.lines().filter_map(|line| line.split("//").next());
            let words = code
                .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_#$".contains(c)));
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            Some(words.windows(2).filter(|pair| *pair == ["fn", &self.function]).count())
        };
        section.crate_name() == self.crate_name
            && section.file == self.file
            && namesakes().is_some_and(|count| count <= 1)
    }
}

impl Identity {
    /// `source` is the nest with its directives.
    pub fn new(nest: &Nest, fp: Fp, source: TokenStream, place: &Place) -> Identity {
        let mut types = Vec::new();
        for (_, array) in nest.arrays.iter() {
            if !matches!(array.storage, Storage::Scratch { .. }) && !types.contains(&array.ty) {
                types.push(array.ty);
            }
        }
        types.sort_unstable();
        let types = types.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(" ");
        Identity {
            source: source_hash(source, fp),
            types,
            file: place.file.clone(),
            supersedes: Vec::new(),
        }
    }
}

/// A hash of the tokens, so layout and comments do not count. Locks depend on this never changing.
fn source_hash(source: TokenStream, fp: Fp) -> u64 {
    let mut text = String::from(match fp {
        Fp::Exact => "exact",
        Fp::Fused => "fused",
        Fp::Fast => "fast",
    });
    spell(source, &mut text);
    stable_hash(&text)
}

/// FNV-1a, which is the same on every machine and in every release.
pub fn stable_hash(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

fn spell(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        text.push(' ');
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => ('{', '}'),
                    Delimiter::Bracket => ('[', ']'),
                    Delimiter::Parenthesis | Delimiter::None => ('(', ')'),
                };
                text.push(open);
                spell(group.stream(), text);
                // A formatter adds and removes trailing commas.
                text.truncate(text.trim_end_matches(" ,").len());
                text.push(close);
            }
            TokenTree::Punct(mark) => text.push(mark.as_char()),
            TokenTree::Ident(word) if word == "$crate" => text.push_str("crate"),
            word => text.push_str(&word.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_follows_the_meaning_and_not_the_layout() {
        let hash = |text: &str, fp| source_hash(text.parse().unwrap(), fp);
        let plain = hash("for i in 0..n { y[i] += f(x[i], 2.0); }", Fp::Exact);
        assert_eq!(plain, 9_611_871_122_956_566_672, "locks in the wild hold this value");
        assert_eq!(
            hash("for i in 0 .. n {\r\n // Note.\n y[i]+=f(\nx[i],\n2.0,\n); }", Fp::Exact),
            plain
        );
        assert_ne!(hash("for i in 0..n { y[i] -= f(x[i], 2.0); }", Fp::Exact), plain);
        assert_ne!(hash("for i in 0..n { y[i] += f(x[i], 2.0); }", Fp::Fused), plain);
    }
}
