//! Tells `cargo xlang` what each attribute was given.
//!
//! Only a macro sees a function after `cfg` and `macro_rules!`. So where `XLANG_TOOL` is set, it
//! prints its input as one line on stderr, which Cargo keeps and repeats while the crate is fresh.

extern crate proc_macro;

use crate::expand::Neighbours;
use crate::ir::{Nest, ParamSource, Storage, Ty};
use crate::schedule::Definitions;
use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::env;
use std::fmt::Write;
use syn::parse::{ParseStream, Parser};

/// How a line that holds a record starts.
pub const PREFIX: &str = "xlang-record ";
/// Stands before parentheses that are the invisible ones of `macro_rules!`.
const INVISIBLE: &str = "__xlang_invisible";
/// The options of rustc that a program must share with the crate to be like it.
const CODEGEN_OPTIONS: [&str; 4] = ["target-", "link", "llvm-args", "relocation-model"];

/// One run of an attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Record {
    pub crate_name: String,
    /// The folder of the manifest.
    pub package: String,
    /// The path that `XLANG_LOCK` gives, or nothing.
    pub lock: String,
    /// The compiler, and then its options.
    pub rustc: Vec<String>,
    files: Vec<String>,
    text: String,
    /// For each token: its offset in `text`, its file, line and column.
    places: Vec<[usize; 4]>,
}

/// Whether the tool is running this build.
pub fn is_wanted() -> bool {
    proc_macro::is_available() && env::var_os("XLANG_TOOL").is_some()
}

/// Tells one guess of a prepared nest from the others.
pub fn fingerprint(nest: &Nest) -> u64 {
    let arrays = nest.arrays.iter().map(|(_, array)| (array.ty, array.rows.is_some()));
    let inputs = nest.inputs.iter().map(|(_, input)| (input.ty, false));
    let types: Vec<_> = arrays.chain(inputs).collect();
    crate::lock::stable_hash(&format!("{nest} {types:?} {}", nest.params.len()))
}

/// What a kernel of the tool's build passes to the profile after its call: its fingerprint, and the
/// bits of its given parameters and its inputs.
pub(crate) fn profile_arguments(nest: &Nest) -> TokenStream {
    use crate::codegen::names;
    let given = nest.params.iter().filter(|(_, param)| param.source == ParamSource::Given);
    let given = given.map(|(id, _)| names::param(nest, id));
    let inputs = nest.inputs.iter().map(|(id, input)| {
        let name = names::input(nest, id);
        if input.ty.is_float() { quote!(#name.to_bits()) } else { quote!(#name) }
    });
    let fingerprint = fingerprint(nest);
    quote!(#fingerprint, &[#(#given as u64,)* #(#inputs as u64),*])
}

/// The arguments of a kernel's `run`, from a loaded snapshot `call`. Pure functions are the user's,
/// so each has a stand-in.
pub fn replay_arguments(nest: &Nest) -> TokenStream {
    let convert = |value: TokenStream, from: Ty, to: Ty| {
        let name = quote::format_ident!("{}", to.name());
        match (from, to) {
            (Ty::Bool, Ty::Bool) => value,
            (_, Ty::Bool) => quote!(#value as i64 != 0),
            (Ty::Bool, _) => quote!(#value as u8 as #name),
            _ => quote!(#value as #name),
        }
    };
    let given = nest.params.iter().filter(|(_, param)| param.source == ParamSource::Given);
    let types = given.map(|_| Ty::I64).chain(nest.inputs.iter().map(|(_, input)| input.ty));
    let scalars = types.enumerate().map(|(at, ty)| match ty {
        Ty::F32 => quote!(f32::from_bits(call.arguments[#at] as u32)),
        Ty::F64 => quote!(f64::from_bits(call.arguments[#at])),
        _ => convert(quote!(call.arguments[#at]), Ty::U64, ty),
    });
    let functions = nest.functions.iter().map(|(_, function)| {
        let others = function.arguments[1..].iter().map(|_| quote!(_));
        let result = convert(quote!(first), function.arguments[0], function.result);
        quote!(|first #(, #others)*| #result)
    });
    let own = nest.arrays.iter().filter(|(_, one)| !matches!(one.storage, Storage::Scratch { .. }));
    let arrays = own.enumerate().map(|(at, (_, array))| match array.rows {
        Some(_) => quote!(call.rows(#at)),
        None => quote!(call.flat(#at)),
    });
    let all = scalars.chain(functions).chain(arrays);
    quote!(#(#all),*)
}

/// Prints the record of `#[name(arguments)] item`.
pub(crate) fn print(
    name: &Ident,
    arguments: &TokenStream,
    item: &TokenStream,
    definitions: &Definitions,
) {
    let lock = xlang_lock::application_lock().ok().flatten().unwrap_or_default();
    let rustc = env::current_exe().unwrap_or_default().display().to_string();
    let mut record = Record {
        crate_name: env::var("CARGO_CRATE_NAME").unwrap_or_default(),
        package: env::var("CARGO_MANIFEST_DIR").unwrap_or_default(),
        lock: lock.display().to_string(),
        rustc: [rustc].into_iter().chain(codegen_options()).collect(),
        ..Record::default()
    };
    let mut input = name.to_token_stream();
    let Neighbours { items, block } = Neighbours::of(name.span(), item);
    input.extend(quote!((#arguments) { #definitions } { #(#items)* } { #block } #item));
    record.spell(input);
    // In one write, so that nothing comes between its parts.
    let line = record.line() + "\n";
    eprint!("{line}");
}

fn codegen_options() -> Vec<String> {
    let mut arguments = env::args_os().map(|word| word.to_string_lossy().into_owned());
    let mut kept = Vec::new();
    while let Some(word) = arguments.next() {
        let word = match word.as_str() {
            "-C" => format!("-C{}", arguments.next().unwrap_or_default()),
            "--target" => format!("--target={}", arguments.next().unwrap_or_default()),
            _ => word,
        };
        let is_shared = |option: &str| CODEGEN_OPTIONS.iter().any(|name| option.starts_with(name));
        if word.starts_with("--target=") || word.strip_prefix("-C").is_some_and(is_shared) {
            kept.push(word);
        }
    }
    kept
}

impl Record {
    fn spell(&mut self, tokens: TokenStream) {
        for token in tokens {
            if matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::None) {
                self.text += INVISIBLE;
            }
            self.locate(token.span());
            match token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Brace => ('{', '}'),
                        Delimiter::Bracket => ('[', ']'),
                        Delimiter::Parenthesis | Delimiter::None => ('(', ')'),
                    };
                    self.text.push(open);
                    self.spell(group.stream());
                    self.locate(group.span_close());
                    self.text.push(close);
                }
                TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint => {
                    self.text.push(mark.as_char())
                }
                TokenTree::Ident(word) if word == "$crate" => self.text += "crate ",
                token => _ = write!(self.text, "{token} "),
            }
        }
    }

    fn locate(&mut self, span: Span) {
        let span = span.unwrap();
        let file = span.local_file().and_then(|file| std::path::absolute(file).ok());
        let file = file.unwrap_or_default().display().to_string();
        let number = self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        self.places.push([self.text.len(), number, span.line(), span.column()]);
    }

    /// String literals, in lists that brackets enclose.
    fn line(&self) -> String {
        let places: Vec<_> = self.places.iter().flatten().map(usize::to_string).collect();
        let fields = [&self.crate_name, &self.package, &self.lock, &self.text, &places.join(" ")];
        format!("{PREFIX}[{fields:?}, {:?}, {:?}]", self.rustc, self.files)
    }

    /// Reads a line that starts with [`PREFIX`].
    pub fn parse(line: &str) -> Option<Record> {
        fn elements(list: syn::Expr) -> Option<impl Iterator<Item = syn::Expr>> {
            if let syn::Expr::Array(list) = list { Some(list.elems.into_iter()) } else { None }
        }
        let string = |one| match one {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        };
        let lists = elements(syn::parse_str(line.strip_prefix(PREFIX)?).ok()?)?;
        let lists = lists.map(|list| elements(list)?.map(string).collect());
        let [fields, rustc, files]: [Vec<String>; 3] =
            lists.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let [crate_name, package, lock, text, places] = fields.try_into().ok()?;
        let numbers: Vec<usize> =
            places.split(' ').map(str::parse).collect::<Result<_, _>>().ok()?;
        let places = numbers.as_chunks().0.to_vec();
        Some(Record { crate_name, package, lock, rustc, files, text, places })
    }

    /// The item with its attribute back on it, among its neighbours, and the transformations that it calls.
    ///
    /// # Errors
    /// If the item does not parse.
    pub fn input(&self) -> syn::Result<(syn::File, Definitions)> {
        let parts = |input: ParseStream| {
            let (name, arguments, definitions): (Ident, Group, Group) =
                (input.parse()?, input.parse()?, input.parse()?);
            let (neighbours, block): (Group, Group) = (input.parse()?, input.parse()?);
            let (neighbours, item): (_, TokenStream) = (neighbours.stream(), input.parse()?);
            let mut item = quote!(#[#name #arguments] #item);
            if let Ok(mut block) = syn::parse2::<syn::ItemImpl>(block.stream()) {
                block.items.push(syn::ImplItem::Verbatim(item));
                item = block.into_token_stream();
            }
            Ok((syn::parse2(quote!(#neighbours #item))?, syn::parse2(definitions.stream())?))
        };
        parts.parse2(hide_groups(self.text.parse()?))
    }

    /// The file, line and column of the token at this offset of the input.
    pub fn place(&self, offset: usize) -> (&str, usize, usize) {
        let after = self.places.partition_point(|place| place[0] <= offset);
        let [_, file, line, column] = self.places[after.saturating_sub(1)];
        (&self.files[file], line, column)
    }
}

fn hide_groups(tokens: TokenStream) -> TokenStream {
    let mut is_invisible = false;
    let restore = |token| match token {
        TokenTree::Ident(word) if word == INVISIBLE => {
            is_invisible = true;
            None
        }
        TokenTree::Group(group) => {
            let hidden = std::mem::take(&mut is_invisible).then_some(Delimiter::None);
            let mut new =
                Group::new(hidden.unwrap_or(group.delimiter()), hide_groups(group.stream()));
            new.set_span(group.span());
            Some(new.into())
        }
        token => Some(token),
    };
    tokens.into_iter().filter_map(restore).collect()
}
