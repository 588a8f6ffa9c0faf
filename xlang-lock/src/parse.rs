//! Text to [`Lock`]. Every error names its line.

use crate::{Case, Error, Lock, Section, VERSION, Winner};
use std::str::FromStr;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// What is wrong, and at which byte.
struct Fault(usize, String);

type Value<'a> = Spanned<DeValue<'a>>;

impl FromStr for Lock {
    type Err = Error;

    fn from_str(text: &str) -> Result<Lock, Error> {
        lock(text).map_err(|Fault(at, message)| {
            let line = 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
            Error { path: None, line: Some(line), message }
        })
    }
}

fn lock(text: &str) -> Result<Lock, Fault> {
    let (document, errors) = DeTable::parse_recoverable(text);
    if let Some(at) = merge_marker(text).filter(|_| !errors.is_empty()) {
        let advice = "a merge conflict is unresolved; keep either side's lines, or both";
        return Err(Fault(at, advice.to_owned()));
    }
    let mut fields = Fields { at: 0, table: document.get_ref(), known: Vec::new() };
    // A later format may use a later TOML, so its version is believed before any error.
    let version = fields.optional("version").map(|value| (value.span().start, integer(value)));
    if let Some((at, Ok(version))) = version
        && version > VERSION
    {
        let message = format!(
            "this lock has the newer format {version}, and this xlang reads up to {VERSION}; update xlang-tune"
        );
        return Err(Fault(at, message));
    }
    let start = |error: &toml::de::Error| error.span().map_or(0, |span| span.start);
    if let Some(error) = errors.iter().min_by_key(|error| start(error)) {
        return Err(Fault(start(error), error.message().to_owned()));
    }
    match version {
        Some((_, Ok(1..))) => {}
        None if fields.table.is_empty() => {}
        other => {
            let at = other.map_or(0, |(at, _)| at);
            return Err(Fault(at, format!("expected `version = {VERSION}`")));
        }
    }

    let mut lock = Lock::default();
    for value in fields.list("kernel")? {
        let mut fields = Fields::of(value)?;
        let section = section(&mut fields)?;
        for value in fields.list("winners")? {
            let (case, winner) = winner(value)?;
            lock.insert(section.clone(), case, winner);
        }
        fields.finish()?;
    }
    fields.finish()?;
    Ok(lock)
}

/// Where the first line starts that git leaves in a conflict.
fn merge_marker(text: &str) -> Option<usize> {
    let marks = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
    let mut starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
    starts.find(|&at| marks.iter().any(|mark| text[at..].starts_with(mark)))
}

fn section(fields: &mut Fields) -> Result<Section, Fault> {
    let source = fields.required("source")?;
    let hash = u64::from_str_radix(&string(source)?, 16);
    Ok(Section {
        name: string(fields.required("name")?)?,
        file: string(fields.required("file")?)?,
        source: hash.map_err(|_| expected("16 hexadecimal digits", source))?,
        types: string(fields.required("types")?)?,
        cpu: string(fields.required("cpu")?)?,
    })
}

fn winner(value: &Value) -> Result<(Case, Winner), Fault> {
    let mut fields = Fields::of(value)?;
    let mut sizes: Vec<_> = Fields::of(fields.required("shape")?)?.table.iter().collect();
    sizes.sort_by_key(|(name, _)| name.span().start);
    let shape = sizes.iter().map(|(name, size)| Ok((name.get_ref().to_string(), integer(size)?)));
    let shape: Vec<_> = shape.collect::<Result<_, Fault>>()?;

    let size_name = |value| {
        let name = Some(string(value)?).filter(|name| shape.iter().any(|(size, _)| size == name));
        name.ok_or_else(|| expected("the name of one of the shape's sizes", value))
    };
    let specialized =
        fields.list("specialized")?.iter().map(size_name).collect::<Result<_, _>>()?;
    let schedule = string(fields.required("schedule")?)?;
    let winner = if schedule == "original" {
        fields.optional("isa");
        Winner::Original
    } else {
        Winner::Variant { schedule, isa: string(fields.required("isa")?)?, specialized }
    };
    fields.finish()?;
    Ok((Case { shape }, winner))
}

/// A table whose keys are ticked off as they are asked for.
struct Fields<'a> {
    at: usize,
    table: &'a DeTable<'a>,
    known: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    fn of(value: &'a Value<'a>) -> Result<Fields<'a>, Fault> {
        let table = value.get_ref().as_table().ok_or_else(|| expected("a table", value))?;
        Ok(Fields { at: value.span().start, table, known: Vec::new() })
    }

    fn optional(&mut self, key: &'static str) -> Option<&'a Value<'a>> {
        self.known.push(key);
        self.table.get(key)
    }

    fn required(&mut self, key: &'static str) -> Result<&'a Value<'a>, Fault> {
        self.optional(key).ok_or_else(|| Fault(self.at, format!("`{key}` is missing")))
    }

    /// Empty if the key is absent.
    fn list(&mut self, key: &'static str) -> Result<&'a [Value<'a>], Fault> {
        let Some(value) = self.optional(key) else { return Ok(&[]) };
        Ok(value.get_ref().as_array().ok_or_else(|| expected("an array", value))?)
    }

    /// An unknown key is a slip, and would be lost when the lock is next written.
    fn finish(self) -> Result<(), Fault> {
        let mut keys = self.table.keys();
        keys.find(|key| !self.known.contains(&key.get_ref().as_ref())).map_or(Ok(()), |key| {
            let message =
                format!("unknown key `{}`; expected {}", key.get_ref(), self.known.join(", "));
            Err(Fault(key.span().start, message))
        })
    }
}

fn expected(what: &str, value: &Value) -> Fault {
    Fault(value.span().start, format!("expected {what}"))
}

fn string(value: &Value) -> Result<String, Fault> {
    value.get_ref().as_str().map(str::to_owned).ok_or_else(|| expected("a string", value))
}

fn integer(value: &Value) -> Result<i64, Fault> {
    let digits = value.get_ref().as_integer();
    let number =
        digits.and_then(|digits| i64::from_str_radix(digits.as_str(), digits.radix()).ok());
    number.ok_or_else(|| expected("an integer", value))
}
