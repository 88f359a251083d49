//! Redirections and here-documents.

use std::sync::{Arc, OnceLock};

use super::{Command, End, HereDocument, Parser, Part, Redirect, Word};

pub(crate) const STREAM_FOLDER: &str = "/dev/fd/";
/// The longest number or name of a stream.
const STREAM_BYTES: usize = 32;
/// Stands for this stream, for all above it, and for those that the shell picks.
pub(crate) const LAST_STREAM: u8 = 9;

pub(crate) fn path_of(stream: usize) -> String {
    format!("{STREAM_FOLDER}{stream}")
}

fn number(stream: &str) -> Option<u8> {
    stream.parse::<u32>().ok().map(|number| number.min(LAST_STREAM.into()) as u8)
}

/// Whether the word ends inside `$[…]` or a subscript, where `<<` is a shift.
fn leaves_bracket_open(word: &Word) -> bool {
    let Some(Part::Text(text)) = word.parts.first() else { return false };
    !word.quoted && text.len() > 1 && text.rfind('[') > text.rfind(']')
}

impl Parser<'_> {
    /// The length of the stream before the `<` or `>` that comes next: a number, `{name}`, a mark for all, or nothing.
    pub(super) fn stream_length(&self) -> Option<usize> {
        let rest = self.rest().as_bytes();
        let run = |start: usize, fits: fn(&u8) -> bool| {
            rest[start..].iter().take(STREAM_BYTES).take_while(|it| fits(it)).count()
        };
        let length = match rest {
            [b'&' | b'*', b'>', ..] => 1,
            [b'{', ..] => {
                let name = run(1, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
                (name > 0 && rest.get(name + 1) == Some(&b'}')).then_some(name + 2)?
            }
            _ => run(0, u8::is_ascii_digit),
        };
        matches!(rest.get(length), Some(b'<' | b'>')).then_some(length)
    }

    pub(super) fn redirect(&mut self, command: &mut Command, stream_length: usize) {
        // Documentation writes `<name>` for something to fill in.
        let is_placeholder = |c: char| c.is_alphanumeric() || " -_./@|:,".contains(c);
        let inside = self.rest().strip_prefix('<').filter(|rest| rest.starts_with(char::is_alphabetic));
        let length = inside.and_then(|rest| rest.char_indices().take(60).find(|(_, c)| !is_placeholder(*c)));
        if let Some((length, '>')) = length.filter(|(length, _)| !self.rest()[..=*length].ends_with(' ')) {
            let placeholder = &self.rest()[..length + 2];
            self.at += placeholder.len();
            let glued = command.words.pop_if(|last| last.span.end + placeholder.len() == self.at);
            let mut word =
                glued.unwrap_or_else(|| Word { span: self.at - placeholder.len()..self.at, ..Word::default() });
            word.push(placeholder);
            self.continue_word(&mut word);
            return command.words.push(word);
        }
        let (start, stream) = (self.at, &self.rest()[..stream_length]);
        self.at += stream_length;
        let operator = self.take_while(|c| matches!(c, '<' | '>'));
        let names_stream = self.eat("&");
        let strips_tabs = !names_stream && !self.eat("|") && operator == "<<" && self.eat("-");
        self.take_while(|c| matches!(c, ' ' | '\t'));
        if matches!(self.peek(), None | Some(b'\n' | b')')) {
            return;
        }
        let word = self.word();
        let other = word.bare().and_then(number);
        let is_shift = || {
            let earlier = command.words.last().or(command.assignments.last().map(|(_, value)| value));
            self.in_arithmetic || earlier.is_some_and(|word| word.span.end + 1 >= start && leaves_bracket_open(word))
        };
        let word = match other {
            Some(_) if self.in_arithmetic => return,
            Some(other) if names_stream => self.synthetic(&path_of(other.into())),
            _ if names_stream && word.bare() == Some("-") => return,
            _ => word,
        };
        let end = match operator {
            "<<<" => End::Text(Arc::new(OnceLock::from(word))),
            // What stands in it may still run.
            "<<" if is_shift() => return command.assignments.push(("shift".into(), word)),
            "<<" => {
                let delimiter = match word.parts.as_slice() {
                    [Part::Text(text)] => text.to_string(),
                    // Nothing in it is expanded.
                    _ => self.text[word.span.clone()].replace('"', ""),
                };
                let body = Arc::new(OnceLock::new());
                self.pending.push(HereDocument {
                    delimiter,
                    expands: !word.quoted,
                    strips_tabs,
                    body: Arc::clone(&body),
                });
                End::Text(body)
            }
            "<" => End::From(word),
            _ => End::To(word),
        };
        let usual = if stream.starts_with('{') { LAST_STREAM } else { u8::from(operator.starts_with('>')) };
        command.redirects.push(Redirect { stream: number(stream).unwrap_or(usual), end });
    }

    pub(super) fn here_document(&mut self, document: &HereDocument) {
        let start = self.at;
        let mut end = start;
        let is_exact = |line: &str| {
            line.trim_start_matches(|c| c == '\t' && document.strips_tabs).trim_end_matches('\r') == document.delimiter
        };
        self.is_indented = self.is_indented || !self.rest().lines().any(is_exact);
        let (mut after_indented, mut is_continued) = (None, false);
        while self.peek().is_some() {
            let line = self.take_through("\n");
            if !is_continued && (is_exact(line) || self.is_indented && line.trim() == document.delimiter) {
                break;
            }
            is_continued = document.expands && line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
            after_indented = after_indented.or((line.trim() == document.delimiter).then_some(self.at));
            end = self.at;
        }
        let mut body = Word { span: start..end, quoted: true, ..Word::default() };
        let text = start..after_indented.unwrap_or(end);
        if document.expands {
            self.within(text, |parser| parser.quoted(&mut body, ""));
        } else {
            body.push(&self.text[text]);
        }
        // A reader ends it at the indented line, and runs what the shell would take for more of its text.
        body.parts.extend(after_indented.map(|at| Part::Output(self.within(at..end, |parser| parser.script("")))));
        document.body.get_or_init(|| body);
    }
}
