//! Reads the definitions of functions and classes.

use std::sync::Arc;

use super::extents::indented_past;
use super::statements::{is_modifier, span_of};
use super::tokens::{Kind, Token};
use super::{Binding, Expression, Function, Item, MAIN, Parser, Side, types};

/// How far into a definition its parameters are looked for.
const SIGNATURE_TOKENS: usize = 24;
const LISTED_FIELDS: usize = 128;

/// The names that a Perl function gives its arguments first thing, by `my (…) = @_` or `my $a = shift`, and the rest.
fn taken_arguments<'a, 't>(mut body: &'a [Token<'t>]) -> (Box<[Item]>, &'a [Token<'t>]) {
    let mut names = Vec::new();
    loop {
        body = &body[body.iter().take_while(|token| token.is_newline()).count()..];
        let length = body.iter().take(SIGNATURE_TOKENS).position(|token| token.word() == ";").unwrap_or_default();
        match &body[..length] {
            [my, taken, _, .., source] if my.word() == "my" && matches!(source.word(), "shift" | "_") => {
                names.extend(taken.group(b'(').unwrap_or(std::slice::from_ref(taken)).iter().map(Token::word));
                body = &body[length + 1..];
            }
            _ => break,
        }
    }
    let variables = names.into_iter().filter(|name| name.starts_with('$'));
    (variables.map(|name| Item { key: None, value: Expression::Name(name.into()) }).collect(), body)
}

pub(super) fn parameters_at(tokens: &[Token<'_>]) -> Option<usize> {
    tokens.iter().take(SIGNATURE_TOKENS).position(|token| token.group(b'(').is_some())
}

/// The three parts of `name(parameters) { … }`, with or without marks before it and a return type.
pub(super) fn method<'a, 't>(tokens: &'a [Token<'t>]) -> Option<[&'a Token<'t>; 3]> {
    let at = parameters_at(tokens)?;
    let ([marks @ .., name], [parameters, returns @ .., body]) = tokens.split_at(at) else { return None };
    let is_mark = |word| is_modifier(word) || matches!(word, "get" | "set" | "override" | "*");
    let is_method = marks.iter().map(Token::word).all(is_mark)
        && matches!(name.kind, Kind::Name(_) | Kind::Text(_) | Kind::Group(b'[', _))
        && !parameters
            .group(b'(')?
            .first()
            .is_some_and(|first| matches!(first.kind, Kind::Text(_) | Kind::Template(..)))
        && returns.first().is_none_or(|first| first.word() == ":" || first.is_newline())
        && body.group(b'{').is_some();
    is_method.then_some([name, parameters, body])
}

/// The names that the outermost of these lines give a type, as in `name: str`.
fn listed_fields<'t>(lines: &[Token<'t>]) -> impl Iterator<Item = &'t str> {
    let field = move |line: &[Token<'t>]| match (&line[0].kind, &lines[0].kind, line[2].word()) {
        (Kind::Newline(width), Kind::Newline(first), ":")
            if width == first && !is_modifier(line[1].word()) && line[3].word() != "ClassVar" =>
        {
            Some(line[1].word())
        }
        _ => None,
    };
    lines.windows(4).filter_map(field)
}

impl<'t> Parser<'t> {
    /// `rest` follows its name among the `tokens` of its header.
    pub(super) fn open_class(&mut self, name: &'t str, rest: &[Token<'t>], tokens: &[Token<'t>]) {
        self.add_calls_in(&tokens[..tokens.len() - 1]);
        self.class = name;
        self.base = match rest {
            [word, base, ..] if matches!(word.word(), "extends" | "<") => base.word(),
            _ => rest.first().and_then(|bases| bases.group(b'(')?.first()).map_or("", Token::word),
        };
        let [class, base] = [self.class, self.base].map(|name| Expression::Name(name.into()));
        self.add(Expression::assign([class].into(), base, Binding::Inherit));
        if !self.grammar.indented && self.grammar.types.is_none() {
            self.add_constructor([].into(), &tokens[..2]);
        }
    }

    /// `lines` are the body of the class that was opened last.
    pub(super) fn add_listed_fields(&mut self, lines: &[Token<'t>], header: &[Token<'t>]) {
        let own: Vec<&str> = listed_fields(lines).collect();
        let base = self.listed_fields.get(self.base).map_or(&[][..], Vec::as_slice);
        let added = own.iter().filter(|name| !base.contains(name));
        let all: Vec<&str> = base.iter().chain(added).take(LISTED_FIELDS).copied().collect();
        let parameters = all.iter().map(|name| Item { key: None, value: Expression::Name((*name).into()) });
        self.add_constructor(if own.is_empty() { [].into() } else { parameters.collect() }, header);
        self.listed_fields.insert(self.class, all);
    }

    /// Until it defines one, a class has a constructor for the fields that it lists, or else that of its base.
    fn add_constructor(&mut self, parameters: Box<[Item]>, header: &[Token<'t>]) {
        if !parameters.is_empty() || self.base.is_empty() {
            let (name, span) = (self.class.into(), span_of(header));
            let constructor = Function { name, is_constructor: true, parameters, span, ..Function::default() };
            self.add(Expression::Function(Arc::new(constructor)));
        }
    }

    pub(super) fn indented_function(
        &mut self,
        tokens: &[Token<'t>],
        indentation: usize,
    ) -> Option<(Expression, usize)> {
        let word = |at: usize| tokens.get(at).map_or("", Token::word);
        let keyword = usize::from(word(0) == "local");
        let name = match [word(keyword), word(keyword + 1), word(keyword + 2)] {
            _ if !self.grammar.indented => return None,
            [first, _, "."] if first == self.grammar.function_word => keyword + 3,
            [first, ..] if first == self.grammar.function_word => keyword + 1,
            ["if", "__name__" | "__FILE__", "=="] => 0,
            _ => return None,
        };
        let whole = indented_past(tokens, indentation);
        let header = whole
            .iter()
            .position(|token| token.is_newline() || matches!(token.word(), ":" | ";" | "=" | "return"))
            .unwrap_or(whole.len());
        // `def name[T](…)`
        let parameters = name + 1 + usize::from(whole.get(name + 1).is_some_and(|it| it.group(b'[').is_some()));
        self.add_calls_in(whole[..header].get(parameters + 1..).unwrap_or_default());
        let body = &whole[header..];
        let body = if body.first().is_some_and(|first| matches!(first.word(), ":" | "=")) { &body[1..] } else { body };
        let parameters = whole.get(parameters).unwrap_or(&whole[0]);
        let name = if name == 0 { MAIN } else { whole.get(name).map_or("", Token::word) };
        Some((self.function(name, parameters, body, whole), whole.len()))
    }

    pub(super) fn function(
        &mut self,
        name: &str,
        parameters: &Token<'t>,
        body: &[Token<'t>],
        whole: &[Token<'t>],
    ) -> Expression {
        let name = if matches!(name, "__init__" | "constructor" | "initialize") { self.class } else { name };
        let (is_constructor, name) = (!name.is_empty() && name == self.class, name.into());
        let class = if self.base.is_empty() { self.class } else { "" }.into();
        let [first, own] = [parameters.group(b'(').and_then(<[_]>::first).map_or("", Token::word), self.class];
        let own_class = (first == "cls").then(|| {
            Expression::assign([Expression::Name(first.into())].into(), Expression::Name(own.into()), Binding::Declare)
        });
        let has_keyword = whole.iter().take(2).any(|token| matches!(token.word(), "function" | "sub" | "def"));
        let is_method =
            !is_constructor && self.grammar.types.is_none() && (matches!(first, "self" | "cls") || !has_keyword);
        let receiver = types::receiver(whole, parameters).into();
        let (parameters, body) = match parameters.group(b'(') {
            None if self.grammar.sigils => taken_arguments(body),
            listed => (self.parameters(listed.unwrap_or_default()), body),
        };
        let is_marked = |word| matches!(whole, [mark, own, ..] if mark.word() == word && own.word() == name);
        let is_property = parameters.is_empty() && (self.grammar.indented || is_marked("get"));
        let is_setter = is_marked("set");
        let outer_names = std::mem::take(&mut self.outer_names);
        let mut body = self.statements(body);
        self.outer_names = outer_names;
        if let Some(own_class) = own_class {
            body = std::iter::once(Item { key: None, value: own_class }).chain(body).collect();
        }
        Expression::Function(Arc::new(Function {
            name,
            is_constructor,
            is_method,
            is_property,
            is_setter,
            class,
            receiver,
            parameters,
            body,
            span: span_of(whole),
        }))
    }

    pub(super) fn parameters(&mut self, listed: &[Token<'t>]) -> Box<[Item]> {
        let is_indented = self.grammar.indented;
        let is_given = |parameter: &Item| {
            !matches!(&parameter.value, Expression::Name(name) if name == "self" || name == "cls")
                // Python's `/` and `*` only set parameters apart.
                && !(is_indented && matches!(parameter, Item { key: None, value: Expression::Text(_) }))
                && (is_indented || parameter.key.as_deref() != Some("this"))
        };
        match self.grammar.types.or(self.grammar.sigils.then_some(Side::Before)) {
            Some(side) => types::parameters(listed, side)
                .map(|types::Parameter { name, default, is_rest }| match default {
                    Some(default) => Item { key: Some(name.into()), value: self.expression(default) },
                    None if is_rest => Item { key: None, value: Expression::Rest(name.into()) },
                    None => Item { key: None, value: Expression::Name(name.into()) },
                })
                .collect(),
            _ => self.pattern(|parser| parser.list(listed)).into_iter().filter(is_given).collect(),
        }
    }

    /// The body of a function.
    pub(super) fn statements(&mut self, tokens: &[Token<'t>]) -> Box<[Item]> {
        self.with_class(false, |it| if it.grammar.returns_last { it.returning_block(tokens) } else { it.block(tokens) })
    }

    /// Statements of which the last gives the value.
    pub(super) fn returning_block(&mut self, tokens: &[Token<'t>]) -> Box<[Item]> {
        let mut items = self.block(tokens).into_vec();
        let last = items.pop_if(|last| !matches!(last.value, Expression::Return(_)));
        items.extend(last.map(|last| Item { key: None, value: Expression::Return(Box::new(last.value)) }));
        items.into()
    }
}
