//! Splits source text into items without parsing it, so that only those that matter are parsed.

use std::sync::{Arc, Mutex, PoisonError};

/// A word or a sign. Comments, strings and characters are left out.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// How many brackets enclose it. A bracket does not enclose itself.
    depth: usize,
}

type Tokens<'a> = Vec<Token<'a>>;

self_cell::self_cell! {
    /// A file's text, with its tokens.
    pub struct Outline {
        owner: String,
        #[covariant]
        dependent: Tokens,
    }
}

impl Outline {
    /// Every attribute of a file asks for the same one, so the last is kept.
    pub fn of(source: &str) -> Arc<Outline> {
        static LAST: Mutex<Option<Arc<Outline>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|outline| outline.borrow_owner() != source);
        let new = || Arc::new(Outline::new(source.to_owned(), |source| tokens(source)));
        Arc::clone(last.get_or_insert_with(new))
    }
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

fn tokens(source: &str) -> Vec<Token<'_>> {
    let (bytes, mut tokens) = (source.as_bytes(), Vec::new());
    let (mut offset, mut depth) = (0, 0usize);
    while offset < bytes.len() {
        let mut end = offset + 1;
        match bytes[offset] {
            b' ' | b'\t' | b'\r' | b'\n' => {}
            b'/' if bytes.get(end) == Some(&b'/') => end = after(source, end, "\n"),
            b'/' if bytes.get(end) == Some(&b'*') => end = after_comment(bytes, offset),
            b'"' => end = after_quote(bytes, end, b'"'),
            // Anything else is a lifetime or a label.
            b'\'' => {
                let mut rest = source[end..].chars();
                if rest.next() == Some('\\') || rest.next() == Some('\'') {
                    end = after_quote(bytes, end, b'\'');
                }
            }
            first => {
                while is_in_word(first) && end < bytes.len() && is_in_word(bytes[end]) {
                    end += 1;
                }
                let text = &source[offset..end];
                if let Some(past) = after_raw_string(source, text, end) {
                    end = past;
                } else {
                    depth = depth.saturating_sub(matches!(first, b')' | b']' | b'}').into());
                    tokens.push(Token { text, offset, depth });
                    depth += usize::from(matches!(first, b'(' | b'[' | b'{'));
                }
            }
        }
        offset = end;
    }
    tokens
}

fn after(source: &str, from: usize, end: &str) -> usize {
    source[from..].find(end).map_or(source.len(), |at| from + at + end.len())
}

fn after_quote(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while at < bytes.len() && bytes[at] != quote {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn after_comment(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut open) = (start + 2, 1);
    while open > 0 && at < bytes.len() {
        (at, open) = match bytes[at..] {
            [b'/', b'*', ..] => (at + 2, open + 1),
            [b'*', b'/', ..] => (at + 2, open - 1),
            _ => (at + 1, open),
        };
    }
    at
}

fn after_raw_string(source: &str, prefix: &str, from: usize) -> Option<usize> {
    if prefix.len() > 2 || !matches!(prefix, "r" | "br" | "cr") {
        return None;
    }
    let quote = source.len() - source[from..].trim_start_matches('#').len();
    let end = format!("\"{}", &source[from..quote]);
    source[quote..].starts_with('"').then(|| after(source, quote + 1, &end))
}

/// An item, with its attributes.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub tokens: &'a [Token<'a>],
    /// Such as `fn` or `impl`. A macro call has none.
    pub keyword: &'a str,
    /// The word after that.
    pub name: &'a str,
    /// The position of the brace that opens its body, or else its length.
    opening: usize,
}

/// The items in a file, or between the braces of another item.
pub fn pieces<'a>(mut tokens: &'a [Token<'a>]) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    while !tokens.is_empty() {
        let piece = Piece::first(tokens);
        tokens = &tokens[piece.tokens.len()..];
        pieces.push(piece);
    }
    pieces
}

impl<'a> Piece<'a> {
    fn first(tokens: &'a [Token<'a>]) -> Piece<'a> {
        let mut piece = Piece { tokens, keyword: "", name: "", opening: tokens.len() };
        let mut at = 0;
        while at < tokens.len() {
            let Token { text, depth, .. } = tokens[at];
            at += 1;
            if depth > tokens[0].depth {
                continue;
            }
            let next = tokens.get(at).map_or("", |token| token.text);
            let has_body = !matches!(piece.keyword, "const" | "static" | "type" | "use");
            match text {
                ";" => break,
                "}" if has_body => break,
                "{" if has_body => piece.opening = at - 1,
                "const" if matches!(next, "fn" | "unsafe" | "async" | "extern") => {}
                "const" | "static" | "type" | "use" | "fn" | "struct" | "impl" | "mod"
                | "trait"
                    if piece.keyword.is_empty() =>
                {
                    (piece.keyword, piece.name) = (text, next);
                }
                _ => {}
            }
        }
        Piece { tokens: &tokens[..at], opening: piece.opening.min(at), ..piece }
    }

    /// All before its body.
    pub fn head(&self) -> &'a [Token<'a>] {
        &self.tokens[..self.opening]
    }

    pub fn members(&self) -> Vec<Piece<'a>> {
        pieces(self.tokens.get(self.opening + 1..self.tokens.len() - 1).unwrap_or_default())
    }
}

/// The offsets from the first of some tokens to the end of the last.
pub fn extent(tokens: &[Token]) -> std::ops::Range<usize> {
    let ends = tokens.first().zip(tokens.last());
    ends.map_or(0..0, |(first, last)| first.offset..last.offset + last.text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_comments_and_literals_do_not_count() {
        let source = r###"
            /* fn a() { /* } */ */ const B: S = S { c: '}' }; // fn d() {
            #[doc = "}\""] pub(crate) const fn e<'f>(_: &'f u8) { r#"" }"#; '\''; b'{'; 'é'; r#fn }
            g! { fn h() {} } use i::{j, k}; struct L(u8); impl L { fn m() {} const N: u8 = { 1 }; }
        "###;
        let tokens = tokens(source);
        let pieces = pieces(&tokens);
        let names =
            |pieces: &[Piece]| pieces.iter().map(|piece| piece.name.to_owned()).collect::<Vec<_>>();
        assert_eq!(names(&pieces), ["B", "e", "", "i", "L", "L"]);
        assert_eq!(names(&pieces[5].members()), ["m", "N"]);
    }
}
