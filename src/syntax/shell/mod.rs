//! A tolerant parser for sh, PowerShell and cmd. It never fails: what it does not understand becomes plain words.
//!
//! Control flow is kept only as far as it decides which values meet.

mod commands;
mod compounds;
mod definitions;
mod parameters;
mod redirects;
mod words;

pub(crate) use redirects::{LAST_STREAM, STREAM_FOLDER, path_of};

use std::sync::Arc;

use ecow::EcoString;

use crate::source::Span;

#[derive(Clone, Copy, Debug, serde::Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

#[derive(Debug, Default)]
pub(crate) struct Script {
    pub pipelines: Vec<Vec<Command>>,
}

#[derive(Debug, Default)]
pub(crate) struct Command {
    pub span: Span,
    pub assignments: Vec<(EcoString, Word)>,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    /// The inside of a group, loop, condition or function.
    pub body: Option<Arc<Script>>,
    /// The name of the function that `body` defines.
    pub defines: Option<String>,
    /// Whether a condition chooses what happens here.
    pub branches: bool,
    /// Whether `body` is that of a `while` loop.
    pub repeats: bool,
    pub compound: Option<Box<Compound>>,
}

#[derive(Debug)]
pub(crate) enum Compound {
    /// What may or may not run after the first condition.
    If(Vec<Script>),
    Case {
        subject: Vec<Word>,
        arms: Vec<Arm>,
    },
    /// Without values, it goes over the arguments.
    For {
        name: EcoString,
        values: Option<Vec<Word>>,
        body: Script,
    },
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub patterns: Vec<Word>,
    pub body: Script,
    pub falls_through: bool,
}

impl Script {
    fn then(mut self, compound: Compound) -> Self {
        self.pipelines.push(vec![Command { compound: Some(Box::new(compound)), branches: true, ..Command::default() }]);
        self
    }
}

#[derive(Debug)]
pub(crate) struct Redirect {
    /// 0 for the input and 1 for the output.
    pub stream: u8,
    pub end: End,
}

/// What a stream is tied to. Another stream goes by its path, as in `/dev/fd/2`.
#[derive(Debug)]
pub(crate) enum End {
    From(Word),
    To(Word),
    /// A here-string, or a here-document. The latter is filled in when its lines are reached.
    Text(Arc<std::sync::OnceLock<Word>>),
}

#[derive(Debug, Default)]
pub(crate) struct Word {
    pub span: Span,
    pub parts: Vec<Part>,
    pub quoted: bool,
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(EcoString),
    /// `operator` is what follows the name in braces, such as `:-` or `%`, or else a `!` before it, the `[`
    /// of an index or `@` for all elements. `operand` is the rest.
    Variable {
        name: EcoString,
        operator: EcoString,
        operand: Option<Box<Word>>,
    },
    /// `$(…)` and backticks.
    Output(Script),
    /// Any one of the values that this gives.
    Each(Script),
    /// `<(…)`.
    Pipe(Script),
    /// `>(…)`.
    Drain(Script),
    /// `(a b c)` on the right of an assignment, and PowerShell's `a, b, c`.
    List(Vec<Word>),
    /// PowerShell's `@{ Name = … }`, with its names in lower case.
    Table(Vec<(EcoString, Script)>),
    /// What a PowerShell function or script is given for a parameter, by its name or else its position.
    Parameter(EcoString, usize),
    /// PowerShell's `@name`, which passes a table as named arguments.
    Splat(EcoString),
    /// PowerShell's `.Name(…)` or `::Name(…)`, called on the parts before it.
    Method {
        name: EcoString,
        arguments: Script,
    },
}

impl Word {
    /// The text of a word that has no quotes and no expansions, as keywords must be written.
    pub(crate) fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Text(text)] if !self.quoted => Some(text),
            _ => None,
        }
    }

    fn push(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            // Nearly every word has one part, and a vector would make room for four.
            None => self.parts = vec![Part::Text(text.into())],
            _ => self.parts.push(Part::Text(text.into())),
        }
    }
}

/// PowerShell takes curly quotes for straight ones. The padding, which is skipped, keeps every offset.
fn with_straight_quotes(text: &str) -> String {
    text.replace(['‘', '’', '‚', '‛'], "\0\0'").replace(['“', '”', '„'], "\0\0\"")
}

/// The script, and whether all of it was within the limit on nesting.
pub(crate) fn parse(text: &str, dialect: Dialect) -> (Script, bool) {
    let straightened = (dialect == Dialect::PowerShell && !text.is_ascii()).then(|| with_straight_quotes(text));
    let mut parser = Parser {
        text: straightened.as_deref().unwrap_or(text),
        at: 0,
        dialect,
        depth: 0,
        complete: true,
        in_backticks: false,
        in_double_quotes: false,
        in_arithmetic: false,
        is_indented: false,
        pending: Vec::new(),
    };
    let script = parser.script("");
    (if dialect == Dialect::Cmd { definitions::with_subroutines(script) } else { script }, parser.complete)
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
    dialect: Dialect,
    depth: usize,
    complete: bool,
    in_backticks: bool,
    in_double_quotes: bool,
    /// Here `<<` is a shift, not a here-document.
    in_arithmetic: bool,
    /// A here-document has no end as the shell wants it, so the text is taken to be indented, as in a list.
    is_indented: bool,
    pending: Vec<HereDocument>,
}

struct HereDocument {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Arc<std::sync::OnceLock<Word>>,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// A backtick closes its substitution even if a keyword inside was left open.
    fn is_at_end(&self) -> bool {
        self.peek().is_none_or(|next| self.in_backticks && next == b'`')
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// The text up to `end`, which is skipped.
    fn take_through(&mut self, end: &str) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.find(end).unwrap_or(rest.len())];
        self.at = (self.at + taken.len() + end.len()).min(self.text.len());
        taken
    }

    fn take_char(&mut self) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.ceil_char_boundary(1)];
        self.at += taken.len();
        taken
    }

    fn escape(&self) -> u8 {
        match self.dialect {
            Dialect::Posix => b'\\',
            Dialect::PowerShell => b'`',
            Dialect::Cmd => b'^',
        }
    }

    /// Runs `parse` on a part of the text alone.
    fn within<T>(&mut self, part: Span, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.text, self.at, self.is_indented);
        (self.text, self.at) = (&self.text[..part.end], part.start);
        let parsed = parse(self);
        (self.text, self.at, self.is_indented) = outer;
        parsed
    }

    /// Runs `parse` one level deeper, or gives up on the rest of the text if that is too deep.
    fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= crate::limits::NESTING {
            (self.complete, self.at) = (false, self.text.len());
            return T::default();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
