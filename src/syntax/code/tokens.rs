//! Turns source text into tokens, nested by their brackets.

use ecow::EcoString;

use super::{Grammar, Quote};
use crate::bytes::byte_table;
use crate::limits;
use crate::source::Span;

/// The marks that may follow the opening of a delimited string. Others, such as `=`, are too often operators.
const DELIMITERS: &str = "([{<|/!#'\"~^@";

/// How far ahead the end of a pattern or a comment is looked for on its line, and that of a format.
const LINE_BYTES: usize = 1000;
const FORMAT_BYTES: usize = 6;

#[derive(Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind<'t>,
    pub span: Span,
}

#[derive(Debug)]
pub(super) enum Kind<'t> {
    Name(&'t str),
    Number(&'t str),
    Operator(&'t str),
    Text(EcoString),
    /// A string with expressions in it: `Text` and `Group` in turn. True if a shell runs it.
    Template(Vec<Token<'t>>, bool),
    Group(u8, Vec<Token<'t>>),
    /// With the indentation of the next line.
    Newline(usize),
}

impl<'t> Token<'t> {
    /// The spelling of a name or an operator, and nothing for other tokens.
    pub(super) fn word(&self) -> &'t str {
        match self.kind {
            Kind::Name(word) | Kind::Operator(word) => word,
            _ => "",
        }
    }

    pub(super) fn group(&self, bracket: u8) -> Option<&[Token<'t>]> {
        match &self.kind {
            Kind::Group(opening, inside) if *opening == bracket => Some(inside),
            _ => None,
        }
    }

    pub(super) fn holds_call(&self) -> bool {
        match &self.kind {
            Kind::Group(bracket, inside) => *bracket == b'(' || inside.iter().any(Self::holds_call),
            Kind::Template(..) => true,
            _ => false,
        }
    }

    pub(super) fn is_newline(&self) -> bool {
        matches!(self.kind, Kind::Newline(_))
    }
}

pub(super) fn read<'t>(text: &'t str, grammar: &Grammar) -> (Vec<Token<'t>>, bool) {
    let mut reader = Reader::new(text, grammar);
    let tokens = reader.tokens(0);
    (tokens, reader.complete)
}

/// For each of the ascending `offsets`, where the string that holds it opens. Docstrings count as comments.
pub(crate) fn strings_around(text: &str, grammar: &Grammar, offsets: &[usize]) -> Vec<Option<usize>> {
    let mut reader = Reader::new(text, grammar);
    let mut last_string = 0..0;
    let string_around = |offset: &usize| {
        while reader.at <= *offset && reader.at < text.len() {
            let start = reader.at;
            if reader.skip_comment() || reader.skip_character() {
                continue;
            }
            let Some(quote) = reader.opening_quote() else {
                reader.at = text.ceil_char_boundary(start + 1);
                continue;
            };
            reader.string(quote);
            let starts_line =
                text[..start].trim_end_matches([' ', '\t']).bytes().next_back().is_none_or(|byte| byte == b'\n');
            let is_docstring = quote.open.len() >= 3 && starts_line;
            last_string = if is_docstring { 0..0 } else { start..reader.at };
        }
        last_string.contains(offset).then_some(last_string.start)
    };
    offsets.iter().map(string_around).collect()
}

/// A piece of source text, which begins with a line, without its comments.
pub(crate) fn without_comments(text: &str, grammar: &Grammar) -> String {
    let (mut reader, mut code) = (Reader::new(text, grammar), String::with_capacity(text.len()));
    while reader.at < text.len() {
        let start = reader.at;
        // The shell's `$#` and `${name#x}` open none.
        let is_in_word = text[..start].ends_with(|c: char| c.is_alphanumeric() || "${:".contains(c));
        if !is_in_word && reader.skip_comment() {
            continue;
        }
        match reader.opening_quote() {
            Some(quote) => drop(reader.string(quote)),
            None => reader.at = text.ceil_char_boundary(start + 1),
        }
        code.push_str(&text[start..reader.at]);
    }
    code
}

pub(super) struct Reader<'t, 'g> {
    pub(super) text: &'t str,
    pub(super) at: usize,
    pub(super) grammar: &'g Grammar,
    /// The bytes that a comment or a string may start with.
    may_open: [bool; 256],
    /// The tokens of all brackets that are open, so that each list is allocated once, at its final size.
    pending: Vec<Token<'t>>,
    /// Where the code goes on after the current line, if that has opened a here-document.
    pub(super) here_document_end: usize,
    /// How many more bytes may be read twice, in looking for the end of a string.
    pub(super) reads_left: usize,
    depth: usize,
    pub(super) complete: bool,
}

fn operator_length(rest: &[u8]) -> usize {
    match rest {
        [b'=' | b'!', b'=', b'=', ..] | [b'.', b'.', b'.', ..] | [b'|', b'|', b'=', ..] | [b'?', b'?', b'=', ..] => 3,
        [b'=' | b'!' | b'<' | b'>' | b'+' | b':', b'=', ..] | [b'=' | b'-', b'>', ..] | [b'?', b'.', ..] => 2,
        [first @ (b'|' | b'&' | b'?' | b':' | b'*' | b'<'), second, ..] if first == second => 2,
        _ => 1,
    }
}

const fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80..)
}

static IN_WORD: [bool; 256] = byte_table!(is_in_word);

impl<'t, 'g> Reader<'t, 'g> {
    fn new(text: &'t str, grammar: &'g Grammar) -> Self {
        let comments = grammar.line_comments.iter().chain(grammar.block_comment.iter().map(|(open, _)| open));
        let mut may_open = [false; 256];
        for open in comments.chain(grammar.strings.iter().map(|quote| &quote.open)) {
            may_open[usize::from(open.as_bytes()[0])] = true;
        }
        let at = if text.starts_with("#!") { text.find('\n').unwrap_or(text.len()) } else { 0 };
        Self {
            text,
            at,
            grammar,
            may_open,
            pending: Vec::new(),
            here_document_end: 0,
            reads_left: limits::REREAD_BYTES,
            depth: 0,
            complete: true,
        }
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub(super) fn starts_with(&self, start: &str) -> bool {
        let rest = &self.text.as_bytes()[self.at..];
        rest.len() >= start.len() && rest.iter().zip(start.bytes()).all(|(byte, wanted)| *byte == wanted)
    }

    /// Moves past the bytes that are wanted, and gives their number.
    pub(super) fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[self.at..];
        let length = rest.iter().position(|byte| !wanted(*byte)).unwrap_or(rest.len());
        self.at += length;
        length
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> &'t str {
        let length = self.skip(wanted);
        &self.text[self.at - length..self.at]
    }

    /// A name may spell its letters as escapes.
    fn name(&mut self) -> &'t str {
        let start = self.at;
        loop {
            self.skip(|byte| IN_WORD[usize::from(byte)]);
            if !self.starts_with("\\u") {
                return &self.text[start..self.at];
            }
            self.at += 2;
            if self.starts_with("{") {
                self.at += 1;
                self.skip(|byte| byte.is_ascii_hexdigit());
                self.at += usize::from(self.starts_with("}"));
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let rest = self.rest();
        let length = match &self.grammar.block_comment {
            Some((open, close)) if self.starts_with(open) => {
                memchr::memmem::find(&rest.as_bytes()[open.len()..], close.as_bytes())
                    .map(|at| open.len() + at + close.len())
            }
            _ if self.grammar.line_comments.iter().any(|open| self.starts_with(open)) => {
                let mut ends = memchr::memchr3_iter(b'\n', b'\r', 0xE2, rest.as_bytes());
                ends.find(|at| rest[*at..].starts_with(|c| c == '\n' || self.grammar.line_ends.contains(c)))
            }
            _ => return false,
        };
        self.at += length.unwrap_or(rest.len());
        true
    }

    fn skip_character(&mut self) -> bool {
        let length = match self.text.as_bytes()[self.at..] {
            _ if !self.grammar.character_literals => 0,
            [b'\'', b'\\', _, b'\'', ..] => 4,
            [b'\'', _, b'\'', ..] => 3,
            _ => 0,
        };
        self.at += length;
        length > 0
    }

    fn opening_quote(&self) -> Option<&'g Quote> {
        let has_mark = |quote: &Quote| {
            self.rest()[quote.open.len()..].starts_with(|mark| DELIMITERS.contains(mark))
                && !self.text[..self.at].ends_with(|c: char| c.is_alphanumeric() || "$@%&>_-^\\)".contains(c))
        };
        self.grammar.strings.iter().find(|quote| self.starts_with(&quote.open) && (!quote.delimited || has_mark(quote)))
    }

    /// Tokens through `closer`, or to the end of the text if that is 0.
    pub(super) fn tokens(&mut self, closer: u8) -> Vec<Token<'t>> {
        let first = self.pending.len();
        if self.depth >= limits::NESTING {
            (self.complete, self.at) = (false, self.text.len());
        }
        self.depth += 1;
        loop {
            self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\r' | 0));
            let Some(&byte) = self.text.as_bytes().get(self.at) else { break };
            let start = self.at;
            let may_open = self.may_open[usize::from(byte)];
            if may_open && !is_text_like_comment(self.text.as_bytes().split_at(start), closer) && self.skip_comment() {
                continue;
            }
            let is_word = |byte: u8| IN_WORD[usize::from(byte)];
            let kind = match (may_open.then(|| self.opening_quote()).flatten(), byte) {
                (Some(quote), _)
                    if quote.tagged && self.pending[first..].last().is_some_and(|last| is_tag(last, start)) =>
                {
                    let kind = self.string(quote);
                    Kind::Group(b'`', vec![Token { kind, span: start..self.at }])
                }
                // Ruby's `?'` and `$'`.
                (Some(_), b'\'' | b'"') if self.grammar.marks_fields && is_after_mark(&self.text[..start]) => {
                    self.at += 1;
                    continue;
                }
                (Some(quote), _) => self.string(quote),
                (_, b'\n') => {
                    self.at = self.here_document_end.max(self.at + 1);
                    if self.pending[first..].last().is_some_and(Token::is_newline) {
                        self.pending.pop();
                    }
                    Kind::Newline(self.skip(|byte| matches!(byte, b' ' | b'\t')))
                }
                (_, b'\\') if self.starts_with("\\u") => Kind::Name(self.name()),
                (_, b'\\') => {
                    self.at += 1;
                    self.skip(|byte| byte.is_ascii_whitespace());
                    continue;
                }
                (_, b'(' | b'[' | b'{') => {
                    self.at += 1;
                    Kind::Group(byte, self.tokens(if byte == b'(' { b')' } else { byte + 2 }))
                }
                (_, b')' | b']' | b'}') => {
                    self.at += 1;
                    if byte == closer { break } else { continue }
                }
                (_, 0xE2) if self.rest().starts_with(|c| self.grammar.line_ends.contains(c)) => {
                    self.at += '\u{2028}'.len_utf8();
                    Kind::Newline(0)
                }
                (_, b'0'..=b'9') => Kind::Number(self.take(|byte| byte.is_ascii_alphanumeric() || byte == b'_')),
                _ if is_word(byte) => {
                    let name = self.name();
                    // The prefix of a string such as b"…".
                    let is_prefix = name.len() <= 2 && name.bytes().all(|byte| b"rbuftRBUFT".contains(&byte));
                    let formats = |quote: &&Quote| quote.open.strip_prefix('f').is_some_and(|it| self.starts_with(it));
                    if !is_prefix || self.opening_quote().is_none() {
                        Kind::Name(name)
                    } else if !name.contains(['f', 'F', 't', 'T']) {
                        continue;
                    } else if let Some(quote) = self.grammar.strings.iter().find(formats) {
                        self.at -= 1;
                        self.string(quote)
                    } else {
                        Kind::Name(name)
                    }
                }
                (_, b'/')
                    if self.grammar.regex_literals
                        && expects_value(&self.pending[first..], self.grammar)
                        && !is_after_assertion(&self.text[..start])
                        && self.skip_regex() =>
                {
                    Kind::Number("")
                }
                (_, b'\'') if self.skip_character() => Kind::Number(""),
                (_, b'<') if let Some(text) = self.here_document() => text,
                _ if let Some((own, usual)) = self.grammar.operators.iter().find(|(own, _)| self.starts_with(own)) => {
                    self.at += own.len();
                    Kind::Operator(usual)
                }
                (_, b'@') if self.grammar.marks_fields => {
                    self.skip(|byte| byte == b'@' || is_word(byte));
                    Kind::Name(&self.text[start..self.at])
                }
                // JavaScript's mark of a private member.
                (_, b'#') if self.text.as_bytes().get(start + 1).copied().is_some_and(is_word) => {
                    self.at += 1;
                    continue;
                }
                // The end of a name in Ruby.
                (_, b'?')
                    if self.grammar.marks_fields
                        && self.text[..start].ends_with(char::is_alphabetic)
                        && self.text[start + 1..].starts_with(['\n', '\r', '(', '.']) =>
                {
                    self.at += 1;
                    continue;
                }
                // Rust's `?` passes its value on, and TypeScript's makes a parameter optional.
                (_, b'?')
                    if matches!(
                        self.text.as_bytes()[start.saturating_sub(1)..],
                        [_, _, b';' | b')' | b',', ..] | [b'0'..=b'z', _, b':', ..]
                    ) =>
                {
                    self.at += 1;
                    continue;
                }
                _ => {
                    self.at += operator_length(&self.text.as_bytes()[start..]);
                    Kind::Operator(&self.text[start..self.at])
                }
            };
            self.pending.push(Token { kind, span: start..self.at });
        }
        self.depth -= 1;
        self.pending.drain(first..).collect()
    }

    fn skip_regex(&mut self) -> bool {
        let (mut escaped, mut in_class) = (false, false);
        let line = self.rest().bytes().skip(1).take(LINE_BYTES).take_while(|byte| *byte != b'\n');
        let length = { line }.position(|byte| {
            match byte {
                _ if std::mem::take(&mut escaped) => {}
                b'\\' => escaped = true,
                b'[' | b']' => in_class = byte == b'[',
                _ => return byte == b'/' && !in_class,
            }
            false
        });
        let Some(length) = length else { return false };
        self.at += length + 2;
        self.skip(|flag| flag.is_ascii_lowercase());
        true
    }
}

/// Whether what opens a comment elsewhere is part of a glob in the text of JSX, or of a format such as `{n:#x}`.
fn is_text_like_comment((before, rest): (&[u8], &[u8]), closer: u8) -> bool {
    match (before, rest) {
        ([.., b'a'..=b'z'], [b'/', b'*', b'.', line @ ..]) => {
            let mut pairs = line.array_windows().take(LINE_BYTES).take_while(|[first, _]| *first != b'\n');
            !pairs.any(|pair| pair == b"*/")
        }
        ([.., b':'], [b'#', format @ ..]) if closer == b'}' => {
            format.iter().take(FORMAT_BYTES).find(|byte| !byte.is_ascii_alphanumeric()) == Some(&closer)
        }
        _ => false,
    }
}

/// Whether the text ends in `$`, or in a `?` that follows no value.
fn is_after_mark(before: &str) -> bool {
    let follows_nothing =
        |earlier: &str| earlier.trim_end_matches(' ').chars().next_back().is_none_or(|c| "\n(=,".contains(c));
    before.ends_with('$') || before.strip_suffix('?').is_some_and(follows_nothing)
}

/// Whether the text ends in TypeScript's `value! `.
fn is_after_assertion(before: &str) -> bool {
    before
        .strip_suffix("! ")
        .is_some_and(|value| value.ends_with(|c: char| c.is_alphanumeric() || c == ')' || c == ']'))
}

/// Whether a string that starts at `start` is handed to this token.
fn is_tag(previous: &Token<'_>, start: usize) -> bool {
    // The tag may be given options first.
    let has_options = matches!(previous.group(b'('), Some([options]) if options.group(b'{').is_some());
    previous.span.end == start
        && (has_options || matches!(previous.kind, Kind::Name(name) if !matches!(name, "return" | "case")))
}

/// Whether a `/` after these tokens opens a pattern rather than divides.
fn expects_value<'a, 't>(before: &'a [Token<'t>], grammar: &Grammar) -> bool {
    let Some((last, earlier)) = before.split_last() else { return true };
    // After a dot, any word is a member.
    let keyword = |tokens: &'a [Token<'t>]| match tokens {
        [.., dot, _] if matches!(dot.word(), "." | "?.") => "",
        _ => tokens.last().map_or("", Token::word),
    };
    match last.kind {
        Kind::Operator(sign @ ("+" | "-")) => {
            !earlier.last().is_some_and(|first| first.word() == sign && first.span.end == last.span.start)
        }
        Kind::Operator(operator) => operator != "<",
        // Anywhere but after the variable of a loop, that word is a name.
        Kind::Name("of") => {
            matches!(earlier, [_] | [_, _])
                && earlier.iter().all(|it| matches!(it.kind, Kind::Name(_) | Kind::Group(..)))
        }
        Kind::Name(_) => {
            matches!(keyword(before), "return" | "when" | "if" | "typeof" | "void" | "case" | "else" | "in")
                || matches!(keyword(before), "await" | "yield" | "throw" | "delete" | "do" | "instanceof")
        }
        Kind::Group(b'(', _) => matches!(keyword(earlier), "if" | "while" | "for"),
        // Where a statement may go on in the next line, it does so, unless it cannot take an operator.
        Kind::Newline(_) if grammar.calls_span_lines => {
            let before_last = keyword(&earlier[..earlier.len().saturating_sub(1)]);
            earlier.last().is_some_and(|it| it.group(b'{').is_some())
                || matches!(keyword(earlier), "break" | "continue" | "debugger")
                || matches!(before_last, "let" | "var" | "break" | "continue" | "import" | "from")
                || expects_value(earlier, grammar)
        }
        Kind::Newline(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::without_comments;
    use crate::facts::languages;

    #[test]
    fn comments_go_and_strings_stay_wherever_the_text_is_cut() {
        for (language, text, code) in [
            ("python", "a = f'{b}é\\'#' # c\nd = '''#\\é'''", "a = f'{b}é\\'#' \nd = '''#\\é'''"),
            ("javascript", "a(`${b}//\\é`); /* c */ d // e", "a(`${b}//\\é`);  d "),
            ("ruby", "a %w[#é] # b", "a %w[#é] "),
            ("sh", "echo $# \"${a#b}\\é\" # c", "echo $# \"${a#b}\\é\" "),
        ] {
            let grammar = &languages::named(language).expect("it is built in").grammar;
            assert_eq!(without_comments(text, grammar), code);
            for (end, _) in text.char_indices() {
                assert!(without_comments(&text[..end], grammar).len() <= end);
            }
        }
    }
}
