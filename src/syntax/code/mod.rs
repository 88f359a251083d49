//! One table-driven reader for the languages that are not shells. It finds comments, strings, assignments, calls and
//! functions, which is enough to see where a value goes. `rules/facts/languages.toml` describes each language.

mod definitions;
mod expressions;
mod extents;
mod imports;
mod statements;
mod strings;
mod tokens;
mod types;

use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::source::Span;

pub(crate) use tokens::{strings_around, without_comments};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Grammar {
    pub line_comments: Vec<String>,
    /// The characters besides a line feed that end such a comment.
    pub line_ends: String,
    pub block_comment: Option<(String, String)>,
    /// Longest opening first.
    pub strings: Vec<Quote>,
    /// Whether a function ends where the indentation does.
    pub indented: bool,
    /// If so, the word that opens a function.
    pub function_word: &'static str,
    /// Whether a call may leave out its brackets.
    pub bare_calls: bool,
    /// Whether the arguments of a call may open the next line.
    pub calls_span_lines: bool,
    pub regex_literals: bool,
    /// Whether running text may stand in the code, as in JSX, where a lone quote opens nothing.
    pub has_markup: bool,
    /// What stands before a name to mean the lines below, up to that name. Longest first.
    pub here_documents: Vec<String>,
    /// Whether the statement goes on after the name that ends those lines.
    pub closes_mid_line: bool,
    /// Whether `'x'` is one character, while a lone `'` opens nothing.
    pub character_literals: bool,
    /// Operators of its own, each with the usual one that it is read as.
    pub operators: Vec<(String, &'static str)>,
    /// Whether the name of a variable starts with `$`. Then `.` joins texts, and `{name}` after one is a key.
    pub sigils: bool,
    /// The words that declare a variable for one block.
    pub block_words: Vec<String>,
    /// Whether `@name` is a field of the current object.
    pub marks_fields: bool,
    /// Whether a function gives the value of its last statement.
    pub returns_last: bool,
    /// Whether a block after a method is handed to it, with the element under the name `it`.
    pub trailing_blocks: bool,
    /// Whether `->` opens the body of a lambda.
    pub thin_arrows: bool,
    /// Whether `|a| …` is a lambda.
    pub barred_lambdas: bool,
    /// Whether an import lists paths in quotes, each of which is a package.
    pub imports_packages: bool,
    /// The word that declares a module in a file beside this one.
    pub module_word: Option<String>,
    /// Where a declaration has its type, if no colon sets that off.
    pub types: Option<Side>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Quote {
    pub open: String,
    /// The same as `open` if left out.
    pub close: Option<String>,
    /// Whether a mark of the author's choice follows `open`, and ends the string. Brackets nest.
    pub delimited: bool,
    pub multiline: bool,
    /// What opens an expression inside the string. It ends at the matching bracket.
    pub interpolation: Option<String>,
    /// Whether a backslash is only that.
    pub raw: bool,
    /// Whether `$name` inside the string is a variable.
    pub variables: bool,
    /// Whether the string is handed to a shell, as Ruby's backticks are.
    pub runs: bool,
    /// Whether the string is a list of its words.
    pub words: bool,
    /// Whether a name right before it is a function that gets the string.
    pub tagged: bool,
}

/// Trees are kept for the whole audit and walked many times, so they are as small as they can be.
#[derive(Debug)]
pub(crate) enum Expression {
    Text(EcoString),
    Number(EcoString),
    Name(EcoString),
    /// `*name` or `...name`.
    Rest(EcoString),
    /// `**table`.
    Table(Box<Expression>),
    Chain(Box<Chain>),
    /// Parts joined as text: `+`, interpolation, or a path's `/`.
    Joined(Box<[Expression]>),
    /// One of several values: `||`, `or`, `? :`.
    Either(Box<[Expression]>),
    /// Evaluated for its effects alone: a comparison, a condition, or the statements that one chooses.
    Test(Box<[Expression]>),
    /// A list, an object or a block.
    Items(Box<[Item]>),
    /// Statements that always run, and have variables of their own.
    Block(Box<[Item]>),
    Assign(Box<Assignment>),
    Loop(Box<Loop>),
    Return(Box<Expression>),
    Function(Arc<Function>),
    Import(Box<Import>),
}

impl Expression {
    fn assign(targets: Box<[Self]>, value: Self, mode: Binding) -> Self {
        Self::Assign(Box::new(Assignment { targets, value, mode }))
    }
}

/// A value followed by members, indexes and calls. Kept flat, so that a long chain cannot nest deeply.
#[derive(Debug)]
pub(crate) struct Chain {
    pub head: Expression,
    pub steps: Box<[Step]>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Assignment {
    pub targets: Box<[Expression]>,
    pub value: Expression,
    pub mode: Binding,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub names: Box<[Expression]>,
    pub values: Expression,
    pub body: Box<[Item]>,
    /// What a comprehension makes in each round.
    pub element: Option<Expression>,
    /// For a comprehension whose whole condition is `name in these` or `name.startswith(these)`.
    pub keeps: Option<Kept>,
    /// Whether its header declares the names for the loop alone.
    pub is_local: bool,
}

#[derive(Debug)]
pub(crate) struct Kept {
    pub these: Expression,
    /// The method, if it is one.
    pub test: Option<EcoString>,
}

#[derive(Debug)]
pub(crate) struct Import {
    pub module: EcoString,
    /// Each is a member of the module, or nothing for the module itself, with its local name.
    pub names: Box<[(EcoString, EcoString)]>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// Makes a variable in the current function.
    Declare,
    /// The same, until its block ends.
    Local,
    /// Sets the nearest variable of that name.
    Update,
    Append,
    /// A class takes the constructor of its base, if the script has one.
    Inherit,
    /// A loop variable, which stands for every element.
    Each,
}

#[derive(Debug)]
pub(crate) enum Step {
    Member(EcoString),
    Index(Box<[Item]>),
    Call(Box<[Item]>),
    /// A string that is handed to what stands before it, as in `` $`ls` ``.
    Template(Box<[Item]>),
}

impl Step {
    /// The name in `.name` or `["name"]`.
    pub(crate) fn key(&self) -> Option<&EcoString> {
        match self {
            Self::Member(key) => Some(key),
            Self::Index(keys) if let [Item { value: Expression::Text(key), .. }] = &**keys => Some(key),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Item {
    pub key: Option<EcoString>,
    pub value: Expression,
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    /// Empty for a lambda. A constructor has the name of its class.
    pub name: EcoString,
    pub is_constructor: bool,
    /// Whether it can be called only as a member of something.
    pub is_method: bool,
    /// Whether reading a member of its name may call it.
    pub is_property: bool,
    /// Whether it is marked as what assigning to such a member calls.
    pub is_setter: bool,
    /// The class that was opened last before it, unless that has a base.
    pub class: EcoString,
    /// What a method calls its object, unless its fields are set by a constructor. Empty otherwise.
    pub receiver: EcoString,
    pub parameters: Box<[Item]>,
    pub body: Box<[Item]>,
    pub span: Span,
}

/// The name given to the part of a file that runs only when the file is started, not imported.
pub(crate) const MAIN: &str = "__main__";

/// Stands for the current object where it is given all the fields of another.
pub(crate) const ALL_FIELDS: &str = ".";

/// The name given to what a module exports as a whole.
pub(crate) const DEFAULT: &str = "default";

/// The statements of a file, and whether all of it was within the limit on nesting.
pub(crate) fn parse(text: &str, grammar: &Grammar) -> (Box<[Item]>, bool) {
    let (tokens, complete) = tokens::read(text, grammar);
    let mut parser = Parser {
        grammar,
        depth: 0,
        complete,
        class: "",
        base: "",
        listed_fields: FxHashMap::default(),
        in_class: false,
        in_pattern: false,
        outer_names: FxHashSet::default(),
        items: Vec::new(),
        parts: Vec::new(),
        steps: Vec::new(),
    };
    let items = parser.block(&tokens);
    (items, parser.complete)
}

struct Parser<'t> {
    grammar: &'t Grammar,
    depth: usize,
    complete: bool,
    /// The class that was opened last.
    class: &'t str,
    base: &'t str,
    /// By class: the fields that it lists, after those of its base.
    listed_fields: FxHashMap<&'t str, Vec<&'t str>>,
    /// What is being read are the members of a class, and not the statements of one of them.
    in_class: bool,
    /// What is being read takes a value apart, so `key: name = value` has a default where a declaration has a type.
    in_pattern: bool,
    /// Names that a function has declared to be those of the code around it.
    outer_names: FxHashSet<&'t str>,
    /// The elements of all lists that are being read, so that each list is allocated once, at its final size.
    items: Vec<Item>,
    parts: Vec<Expression>,
    steps: Vec<Step>,
}

impl Parser<'_> {
    fn pattern<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_pattern, true);
        let parsed = parse(self);
        self.in_pattern = outer;
        parsed
    }

    fn with_class<T>(&mut self, in_class: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_class, in_class);
        let parsed = parse(self);
        self.in_class = outer;
        parsed
    }

    fn nested<T>(&mut self, too_deep: T, parse: impl FnOnce(&mut Self) -> T) -> T {
        // A bracket takes two levels: one for its items and one for the expression around it.
        if self.depth >= 3 * crate::limits::NESTING {
            self.complete = false;
            return too_deep;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
