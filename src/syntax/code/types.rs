//! Looks past the types in languages that write them beside a name, as `String key` or `key string`.

use super::tokens::{Kind, Token};
use super::{Grammar, Side};

/// How many tokens the names on the left of an assignment may take.
const TARGET_TOKENS: usize = 16;

pub(super) fn is_name(token: &Token<'_>) -> bool {
    matches!(token.kind, Kind::Name(_))
}

fn is_array_mark(token: &Token<'_>) -> bool {
    token.group(b'[').is_some_and(<[_]>::is_empty)
}

fn ends_type(token: &Token<'_>) -> bool {
    is_name(token) || is_array_mark(token) || matches!(token.word(), ">" | "*" | "&" | "?")
}

/// How many tokens the type after `as` takes.
pub(super) fn cast_length(tokens: &[Token<'_>]) -> usize {
    match tokens {
        [keyword, import, _, ..] if [keyword.word(), import.word()] == ["typeof", "import"] => 3,
        [keyword, _, ..] if matches!(keyword.word(), "typeof" | "keyof" | "readonly") => 2,
        _ => 1 + tokens.iter().skip(1).take_while(|token| is_array_mark(token)).count(),
    }
}

/// The name in a declaration, or else all of the tokens.
pub(super) fn declared<'a, 't>(tokens: &'a [Token<'t>], side: Side) -> &'a [Token<'t>] {
    match (side, tokens) {
        (Side::Before, [.., before, name]) if is_name(name) && ends_type(before) => std::slice::from_ref(name),
        (Side::After, [name, after, ..]) if is_name(name) && ends_type(after) => std::slice::from_ref(name),
        _ => tokens,
    }
}

pub(super) struct Parameter<'a, 't> {
    pub name: &'t str,
    pub default: Option<&'a [Token<'t>]>,
    /// It takes all further arguments.
    pub is_rest: bool,
}

pub(super) fn parameters<'a, 't>(tokens: &'a [Token<'t>], side: Side) -> impl Iterator<Item = Parameter<'a, 't>> {
    let mut generics = 0_usize;
    let separates = move |token: &Token<'_>| {
        generics = (generics + usize::from(token.word() == "<")).saturating_sub(usize::from(token.word() == ">"));
        token.word() == "," && generics == 0
    };
    tokens.split(separates).filter_map(move |tokens| {
        let mut names =
            tokens.iter().take_while(|token| !matches!(token.word(), "=" | ":")).filter(|token| is_name(token));
        let name = if side == Side::Before { names.last() } else { names.next() }?;
        let is_rest = tokens.iter().any(|token| matches!(token.word(), "..." | "params" | "vararg"))
            || matches!(tokens, [sigil, _] if matches!(sigil.word(), "@" | "%"));
        Some(Parameter { name: name.word(), default: default(tokens), is_rest })
    })
}

/// What follows the `=` of a declaration.
pub(super) fn default<'a, 't>(tokens: &'a [Token<'t>]) -> Option<&'a [Token<'t>]> {
    // In `Array<string>= …`, the end of the type has joined the sign.
    let is_generic =
        tokens.get(1).is_some_and(|second| second.word() == "<" && second.span.start == tokens[0].span.end);
    tokens
        .iter()
        .position(|token| token.word() == "=" || is_generic && token.word() == ">=")
        .map(|at| &tokens[at + 1..])
}

/// Whether a statement starts as `value, err :=` does.
pub(super) fn assigns_several(tokens: &[Token<'_>]) -> bool {
    let end = tokens.iter().take(TARGET_TOKENS).find(|token| !is_name(token) && !matches!(token.word(), "," | "."));
    end.is_some_and(|end| matches!(end.word(), ":=" | "="))
}

/// The name, the parameters and the body of `Type name(…) { … }`, or of `func (receiver) name(…) { … }`.
pub(super) fn method<'a, 't>(tokens: &'a [Token<'t>], grammar: &Grammar) -> Option<[&'a Token<'t>; 3]> {
    let (side, body) = (grammar.types?, tokens.last().filter(|last| last.group(b'{').is_some())?);
    let first = tokens.iter().position(|token| token.group(b'(').is_some())?;
    let (name, parameters) = match (side, &tokens[..first], &tokens[first..]) {
        (Side::Before, [.., before, name], [parameters, ..]) if ends_type(before) => (name, parameters),
        (Side::After, [keyword], [_, name, parameters, _, ..]) if keyword.word() == "func" => (name, parameters),
        _ => return None,
    };
    let is_value = tokens[..first]
        .iter()
        .any(|token| matches!(token.word(), "=" | "new" | "return" | "await") || token.group(b'{').is_some());
    (is_name(name) && parameters.group(b'(').is_some() && !is_value).then_some([name, parameters, body])
}

/// The name of the object in Go's `func (name Type) …`, or in Rust's `fn …(&self, …)`.
pub(super) fn receiver<'t>(function: &[Token<'t>], parameters: &Token<'t>) -> &'t str {
    let first_name =
        |list: &Token<'t>| list.group(b'(')?.iter().map(Token::word).find(|it| !matches!(*it, "&" | "mut"));
    match function {
        [keyword, object, ..] if keyword.word() == "func" && object.span != parameters.span => first_name(object),
        [keyword, ..] if keyword.word() == "fn" => first_name(parameters).filter(|name| *name == "self"),
        _ => None,
    }
    .unwrap_or_default()
}

/// Whether the tokens start as `Name { field: …` or `Name { field, …` do.
pub(super) fn is_record(tokens: &[Token<'_>]) -> bool {
    let [name, fields, ..] = tokens else { return false };
    let mut words = fields.group(b'{').unwrap_or_default().iter().filter(|token| !token.is_newline());
    is_name(name)
        && words.next().is_some_and(is_name)
        && words
            .next()
            .is_some_and(|mark| mark.word() == ":" || mark.word() == "," && name.word().starts_with(char::is_uppercase))
}

/// How many tokens the `<…>` after a name takes, if it holds the types of a call. `tokens` starts with that name.
pub(super) fn arguments_length(tokens: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    let inside = tokens[1..].iter().take(TARGET_TOKENS).take_while(|token| {
        !matches!(token.kind, Kind::Operator(mark) if !matches!(mark, "<" | ">" | "," | "." | "::" | "|" | "&" | "?" | "=>"))
    });
    let end = { inside }.position(|token| {
        depth += i32::from(token.word() == "<") - i32::from(token.word() == ">");
        depth == 0
    })?;
    let is_call = tokens[0].span.end == tokens[1].span.start && tokens.get(end + 2)?.group(b'(').is_some();
    let is_type = |[token, next]: &[Token<'_>; 2]| !token.holds_call() || next.word() == "=>";
    (is_call && tokens[1..=end + 1].array_windows().all(is_type)).then_some(end + 1)
}

/// How many tokens at the start only give the type of what follows: a cast, `String[] {…}` or `[]string{…}`.
pub(super) fn prefix_length(tokens: &[Token<'_>]) -> usize {
    let is_list = |token: &Token<'_>| token.group(b'{').is_some();
    match tokens {
        [first, second, list, ..] if (is_array_mark(first) || is_array_mark(second)) && is_list(list) => 2,
        [mark, _, ..] if is_array_mark(mark) => 1,
        [cast, value, ..] if is_name(value) && matches!(cast.group(b'('), Some([name]) if is_name(name)) => 1,
        _ => 0,
    }
}
