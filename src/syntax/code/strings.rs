//! Reads strings, with the expressions inside them.

use super::Quote;
use super::tokens::{Kind, Reader, Token};
use crate::source::Span;
use crate::syntax::data::lines_with_offsets;
use crate::syntax::encoding;

const BRACKETS: [(u8, &str); 4] = [(b'(', ")"), (b'[', "]"), (b'{', "}"), (b'<', ">")];

/// The parts of a string as a list of its words. An expression among them is a word of its own.
fn word_list(parts: Vec<Token<'_>>) -> Kind<'_> {
    let words = parts.into_iter().flat_map(|Token { kind, span }| {
        let kinds = match kind {
            Kind::Text(text) => text.split_whitespace().map(|word| Kind::Text(word.into())).collect(),
            expression => vec![expression],
        };
        kinds
            .into_iter()
            .flat_map(|word| [word, Kind::Operator(",")])
            .map(move |kind| Token { kind, span: span.clone() })
    });
    Kind::Group(b'[', words.collect())
}

impl<'t> Reader<'t, '_> {
    pub(super) fn string(&mut self, quote: &Quote) -> Kind<'t> {
        self.at += quote.open.len();
        let (start, is_free) = (self.at, self.reads_left > 0);
        let (text, is_closed) = if quote.delimited {
            let open = self.text.as_bytes()[start];
            let closer = BRACKETS.iter().find(|(bracket, _)| *bracket == open).map(|(_, closer)| *closer);
            self.at += 1;
            self.contents(quote, closer.unwrap_or(&self.text[start..self.at]), closer.map(|_| open))
        } else {
            self.contents(quote, quote.close.as_deref().unwrap_or(&quote.open), None)
        };
        // No interpreter would take that, so the quote meant something else, and code follows it.
        if !is_closed && (quote.multiline || self.grammar.has_markup) && is_free {
            self.charge(self.at - start);
            self.at = start;
            return Kind::Number("");
        }
        text
    }

    /// Counts bytes that will be read again.
    fn charge(&mut self, bytes: usize) {
        self.reads_left = self.reads_left.saturating_sub(bytes);
        self.complete &= self.reads_left > 0;
    }

    /// Reads up to `close`, and says whether that was there. An empty one stands for the end of the text. Each `nested`
    /// byte needs a `close` of its own.
    fn contents(&mut self, quote: &Quote, close: &str, nested: Option<u8>) -> (Kind<'t>, bool) {
        let mut parts = Vec::new();
        let mut start = self.at;
        let whole = self.text;
        let text = |span: Span| {
            let written = &whole[span.clone()];
            Token {
                kind: Kind::Text(if quote.raw { written.into() } else { encoding::unescape(written).into() }),
                span,
            }
        };
        let (first, mut depth) = (close.bytes().next().unwrap_or(b'\n'), 0_usize);
        let opener = nested.unwrap_or(first);
        loop {
            self.skip(|byte| {
                byte != first && byte != opener && !matches!(byte, b'\\' | b'\n' | b'{' | b'$' | b'#' | b'@')
            });
            let closes = !close.is_empty() && self.starts_with(close);
            if self.at == self.text.len() || closes && depth == 0 || !quote.multiline && self.starts_with("\n") {
                break;
            }
            depth = depth + usize::from(nested == Some(self.text.as_bytes()[self.at])) - usize::from(closes);
            let end = self.at;
            if self.here_document_end > end && self.starts_with("\n") {
                // Those lines belong to a here-document in one of its expressions.
                parts.push(text(start..end));
                (start, self.at) = (self.here_document_end, self.here_document_end);
            } else if let Some(inside) = self.interpolated(quote) {
                parts.extend([text(start..end), Token { kind: Kind::Group(b'(', inside), span: end..self.at }]);
                start = self.at;
            } else {
                // A brace that can open an expression is escaped by another, and never by a backslash.
                let escapes = !quote.raw && self.starts_with("\\");
                let is_pair = match quote.interpolation.as_deref() {
                    Some("{") => self.starts_with("{{") || escapes && !self.starts_with("\\{"),
                    _ => escapes,
                };
                let escaped = if is_pair && self.starts_with("\\\r\n") { 2 } else { usize::from(is_pair) };
                self.at = self.text.ceil_char_boundary(self.at + 1 + escaped);
            }
        }
        let last = text(start..self.at);
        let is_closed = self.starts_with(close);
        self.at += if is_closed { close.len() } else { 0 };
        if parts.is_empty() && !quote.runs && !quote.words {
            return (last.kind, is_closed);
        }
        parts.push(last);
        (if quote.words { word_list(parts) } else { Kind::Template(parts, quote.runs) }, is_closed)
    }

    /// The expression that starts here inside a string, if one does.
    fn interpolated(&mut self, quote: &Quote) -> Option<Vec<Token<'t>>> {
        if let Some(open) =
            quote.interpolation.as_ref().filter(|open| self.starts_with(open) && !self.starts_with("{{"))
        {
            self.at += open.trim_end_matches('$').len();
            let mut inside = self.tokens(if open.ends_with('(') { b')' } else { b'}' });
            // `{value=}` and `{value:>10}` only say how it is shown.
            let format = inside.iter().position(|token| token.word() == ":").filter(|_| open == "{");
            let is_fixed =
                |at: &usize| inside[*at..].iter().all(|it| !matches!(it.kind, Kind::Group(..) | Kind::Template(..)));
            inside.truncate(format.filter(is_fixed).unwrap_or(usize::MAX));
            inside.pop_if(|last| last.word() == "=");
            return Some(inside);
        }
        let name = self.rest().strip_prefix('$').filter(|_| quote.variables)?;
        let length = name.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        if length == 0 {
            return None;
        }
        let span = self.at + usize::from(!self.grammar.sigils)..self.at + 1 + length;
        self.at = span.end;
        let mut tokens = vec![Token { kind: Kind::Name(&self.text[span.clone()]), span }];
        let key = self.rest().strip_prefix('{').filter(|_| self.grammar.sigils).unwrap_or_default();
        let length = key.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_'".contains(byte)).count();
        if key[length..].starts_with('}') {
            let start = self.at;
            self.at += 1;
            tokens.push(Token { kind: Kind::Group(b'{', self.tokens(b'}')), span: start..self.at });
        }
        Some(tokens)
    }

    /// The string that `<<~NAME` stands for. Its lines are read as if they stood in the quotes that the name has.
    pub(super) fn here_document(&mut self) -> Option<Kind<'t>> {
        let grammar = self.grammar;
        let opening = grammar.here_documents.iter().find_map(|open| self.rest().strip_prefix(open))?;
        let mark = opening.get(..1).filter(|mark| "\"'`".contains(mark));
        let unquoted = &opening[mark.map_or(0, str::len)..];
        let name =
            &unquoted[..unquoted.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()];
        // A shift or an append looks the same.
        if name.is_empty() || mark.is_none() && !name.starts_with(char::is_uppercase) || self.reads_left == 0 {
            return None;
        }
        let quote = grammar.strings.iter().find(|quote| quote.open == mark.unwrap_or("\""))?;
        let end_of_opening = self.text.len() - unquoted.len() + name.len() + mark.map_or(0, str::len);
        let start = match self.here_document_end {
            end if end > self.at => end,
            _ => self.rest().find('\n').map_or(self.text.len(), |at| self.at + at + 1),
        };
        let is_closing = |line: &str| {
            let goes_on =
                |rest: &str| grammar.closes_mid_line && !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            line.trim().strip_prefix(name).is_some_and(|rest| rest.is_empty() || goes_on(rest))
        };
        let closing = lines_with_offsets(&self.text[start..]).find(|(_, line)| is_closing(line));
        self.charge(closing.map_or(self.text.len(), |(length, _)| start + length) - self.at);
        let (length, line) = closing?;
        let whole = self.text;
        (self.text, self.at, self.here_document_end) = (&whole[..start + length], start, 0);
        let lines = Quote { multiline: true, raw: mark == Some("'"), ..quote.clone() };
        let (text, _) = self.contents(&lines, "", None);
        let closing = start + length + line.len() - line.trim_start().len() + name.len();
        (self.text, self.at, self.here_document_end) = (whole, whole.ceil_char_boundary(end_of_opening), closing);
        Some(text)
    }
}
