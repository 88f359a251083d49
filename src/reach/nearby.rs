//! The source text around a command, for what the values do not show. Comments do not count.

use super::Walk;
use super::value::Value;
use crate::source::{Origin, Span, around};
use crate::syntax::code;

/// How far from a write the code is searched for what it writes.
const NEARBY_BYTES: usize = 1000;
/// How many places of one word are tried.
const PLACES: usize = 8;

/// In lower case.
pub(super) fn start_of(content: &Value) -> String {
    content.text[..content.text.floor_char_boundary(NEARBY_BYTES)].to_ascii_lowercase()
}

impl Walk<'_> {
    /// The code in `span`, from the start of its first line if that is near.
    fn code_in(&self, at: &Origin, span: Span) -> String {
        let text = &at.source.text;
        let earliest = text.floor_char_boundary(span.start.saturating_sub(NEARBY_BYTES));
        let start = text[earliest..span.start].rfind('\n').map_or(earliest, |end| earliest + end + 1);
        self.spend((span.end - start) / 64);
        code::without_comments(&text[start..span.end], &self.frame.language.grammar)
    }

    pub(super) fn code_before(&self, at: &Origin, bytes: usize) -> String {
        self.code_in(at, at.source.text.floor_char_boundary(at.span.start.saturating_sub(bytes))..at.span.start)
    }

    /// In lower case. Settings are built up key by key, so what is written to them may show only in the code around.
    pub(super) fn said_around(&self, content: &Value, at: &Origin) -> String {
        let around = around(&at.source.text, at.span.clone(), NEARBY_BYTES);
        start_of(content) + &self.code_in(at, around).to_ascii_lowercase()
    }

    /// Where the current file spells a value out, or else its start.
    pub(super) fn written_place(&self, value: &Value) -> Origin {
        let origin = &self.frame.origin;
        self.spend(origin.span.len() / 16);
        let start = memchr::memmem::find(origin.source.text[origin.span.clone()].as_bytes(), value.text.as_bytes());
        origin.part(start.map_or(0..0, |start| start..start + value.text.len()))
    }

    /// Whether the code of the whole file has one of these words.
    pub(super) fn file_says(&self, words: &[impl AsRef<str>], at: &Origin) -> bool {
        let text = &at.source.text;
        self.spend(words.len() * text.len() / 256);
        words.iter().map(AsRef::as_ref).any(|word| {
            let mut places = memchr::memmem::find_iter(text.as_bytes(), word).take(PLACES);
            places.any(|start| self.code_in(at, start..start + word.len()).ends_with(word))
        })
    }
}
