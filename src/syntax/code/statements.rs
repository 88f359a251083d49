//! Reads statements and list items, and tells their kinds apart.

use super::definitions::method;
use super::extents::indented_past;
use super::tokens::{Kind, Token};
use super::{Binding, DEFAULT, Expression, Import, Item, Loop, Parser, Side, types};
use crate::limits;

/// The variable that holds the subject of a `match`.
const MATCHED: &str = "matched value";

pub(super) fn is_modifier(word: &str) -> bool {
    matches!(word, "readonly" | "export" | "default" | "async" | "static" | "public" | "private" | "protected" | "pub")
        || matches!(word, "else" | "try" | "finally" | "with" | "begin" | "do" | "ensure" | "unsafe" | "@" | "accessor")
}

pub(super) fn is_condition(word: &str) -> bool {
    matches!(
        word,
        "if" | "elif" | "elsif" | "elseif" | "unless" | "while" | "switch" | "case" | "when" | "catch" | "except"
    )
}

/// How many tokens `@name(…)` takes, if they start so and what it marks follows on the same line.
fn decorator_length(tokens: &[Token<'_>]) -> Option<usize> {
    match tokens {
        [mark, name, arguments, next, ..] if mark.word() == "@" && types::is_name(name) && types::is_name(next) => {
            arguments.group(b'(').filter(|inside| !inside.iter().any(Token::holds_call)).map(|_| 3)
        }
        _ => None,
    }
}

/// The part of a pattern after `case` that sets names, unless it has a guard.
fn captures<'a, 't>(pattern: &'a [Token<'t>]) -> Option<&'a [Token<'t>]> {
    match pattern {
        [only] if !only.word().starts_with(char::is_uppercase) => Some(pattern),
        [.., word, name] if word.word() == "as" && pattern.iter().all(|token| token.word() != "if") => {
            Some(std::slice::from_ref(name))
        }
        _ => None,
    }
}

/// Whether what follows `name:` is a statement, which makes that a label and no key.
fn is_labelled(name: &str, rest: &[Token<'_>]) -> bool {
    let first = rest.iter().find(|token| !token.is_newline()).map_or("", Token::word);
    matches!(first, "for" | "while" | "do" | "return" | "if")
        || name == DEFAULT && rest.iter().any(|token| matches!(token.word(), "=" | "+="))
}

impl<'t> Parser<'t> {
    /// Statements, which end at a semicolon or a line break.
    pub(super) fn block(&mut self, tokens: &[Token<'t>]) -> Box<[Item]> {
        self.items(tokens, false)
    }

    /// The inside of round or square brackets, where only commas and semicolons separate.
    pub(super) fn list(&mut self, tokens: &[Token<'t>]) -> Box<[Item]> {
        self.items(tokens, true)
    }

    fn items(&mut self, tokens: &[Token<'t>], is_list: bool) -> Box<[Item]> {
        let first = self.items.len();
        self.read_items(tokens, is_list);
        self.items.drain(first..).collect()
    }

    pub(super) fn add(&mut self, value: Expression) {
        self.items.push(Item { key: None, value });
    }

    /// Adds to the list that is being read.
    pub(super) fn read_items(&mut self, tokens: &[Token<'t>], is_list: bool) {
        self.nested((), |parser| {
            let mut rest = tokens;
            let mut indentation = 0;
            while let Some(first) = rest.first() {
                if let Kind::Newline(width) = first.kind {
                    indentation = width;
                }
                if first.is_newline() || matches!(first.word(), "," | ";") {
                    // `[, second]` and `[first, , third]`
                    let is_start = rest.len() == tokens.len();
                    let commas = rest.iter().take(2).take_while(|token| is_list && token.word() == ",").count();
                    (0..(commas + usize::from(is_start)).saturating_sub(1))
                        .for_each(|_| parser.add(Expression::Number("".into())));
                    rest = &rest[1..];
                    continue;
                }
                // Most arguments are one word or string.
                if let ([only] | [only, Token { kind: Kind::Operator(","), .. }, ..], true) = (rest, is_list) {
                    let value = parser.expression(std::slice::from_ref(only));
                    parser.add(value);
                    rest = &rest[1..];
                    continue;
                }
                if let Some(length) = decorator_length(rest).filter(|_| !parser.grammar.indented) {
                    // Among parameters, it must not take the place of one.
                    if !is_list {
                        parser.add_calls_in(&rest[1..length]);
                    }
                    rest = &rest[length..];
                    continue;
                }
                let modifies = |pair: &&[Token<'_>]| {
                    is_modifier(pair[0].word())
                        && !matches!(pair[1].word(), ":" | "." | "=" | ",")
                        && !(parser.grammar.indented && pair[1].is_newline())
                };
                let opening = [first.word(), rest.get(1).map_or("", Token::word)];
                rest = &rest[rest.windows(2).take_while(modifies).count()..];
                let length = if let Some((function, length)) = parser.indented_function(rest, indentation) {
                    parser.add(function);
                    length
                } else {
                    let length = parser.item_length(rest, is_list).max(1);
                    parser.item(&rest[..length], is_list);
                    length
                        + if parser.grammar.indented && !is_list { parser.body(rest, length, indentation) } else { 0 }
                };
                match opening {
                    ["try", _] => parser.unwrap_last_block(),
                    ["else", _] => parser.make_last_a_branch(),
                    ["export", next] => {
                        parser.let_last_outlive_its_block();
                        parser.add_exports(&rest[..length], next == DEFAULT)
                    }
                    _ => {}
                }
                rest = &rest[length..];
            }
        });
    }

    /// The block after `try` always runs, so its statements join those around it.
    fn unwrap_last_block(&mut self) {
        if let Some(Item { value: Expression::Items(block), .. }) =
            self.items.pop_if(|last| last.key.is_none() && matches!(last.value, Expression::Items(_)))
        {
            let is_local = |item: &Item| matches!(&item.value, Expression::Assign(it) if it.mode == Binding::Local);
            if block.iter().any(is_local) { self.add(Expression::Block(block)) } else { self.items.extend(block) }
        }
    }

    /// What a namespace exports can be read outside it.
    fn let_last_outlive_its_block(&mut self) {
        if let Some(Item { value: Expression::Assign(last), .. }) = self.items.last_mut()
            && last.mode == Binding::Local
        {
            last.mode = Binding::Declare;
        }
    }

    /// An assignment that follows a condition without braces may not happen either.
    fn make_last_a_branch(&mut self) {
        if let Some(last) = self.items.last_mut().filter(|last| matches!(last.value, Expression::Assign(_))) {
            let assignment = std::mem::replace(&mut last.value, Expression::Test([].into()));
            last.value = Expression::Test([assignment].into());
        }
    }

    /// Reads the lines under a header of `length` tokens if they need more than reading in turn. Gives how many tokens
    /// that took.
    fn body(&mut self, tokens: &[Token<'t>], length: usize, indentation: usize) -> usize {
        let (keyword, rest) = (tokens[0].word(), &tokens[length..]);
        let lines = || indented_past(rest, indentation);
        if (is_condition(keyword) || keyword == "else") && self.depth < limits::NESTING {
            let lines = lines();
            let statements = self.block(lines).into_iter().map(|item| item.value).collect();
            self.add(Expression::Test(statements));
            if keyword == "while" {
                self.repeat_last();
            }
            return lines.len();
        } else if keyword == "for" && self.depth < limits::NESTING {
            let lines = lines();
            self.add_loop_body(lines);
            return lines.len();
        }
        let lines = if keyword == "class" && self.depth < limits::NESTING { lines() } else { return 0 };
        self.add_listed_fields(lines, &tokens[..length]);
        self.read_items(lines, false);
        lines.len()
    }

    /// Makes a loop without variables of the statement that was added last.
    fn repeat_last(&mut self) {
        let body = self.items.pop().into_iter().collect();
        let each = Loop { names: [].into(), body, ..*self.header(&[], &[]) };
        self.add(Expression::Loop(Box::new(each)));
    }

    /// Reads the statements of the loop whose header was added last.
    fn add_loop_body(&mut self, tokens: &[Token<'t>]) {
        let body = self.block(tokens);
        match self.items.last_mut() {
            Some(Item { value: Expression::Loop(last), .. }) if last.body.is_empty() => last.body = body,
            _ => self.items.extend(body),
        }
    }

    fn item(&mut self, tokens: &[Token<'t>], is_list: bool) {
        let declares = |token: &&Token<'_>| matches!(token.word(), "const" | "let" | "var" | "my" | "local" | "mut");
        let declarations = match std::array::from_fn(|at| tokens.get(at).map_or("", Token::word)) {
            ["using", _, "=", _] => 1,
            ["await", "using", _, "="] => 2,
            _ => tokens.iter().take_while(declares).count().min(tokens.len() - 1),
        };
        let mode = if !is_list && self.is_block_word(&tokens[0]) { Binding::Local } else { Binding::Declare };
        let tokens = &tokens[declarations..];
        let second = tokens.get(1).map_or("", Token::word);
        let is_plain = !matches!(second, ":" | "." | "=");
        let value = match (tokens[0].word(), &tokens[1..]) {
            ("return" | "yield", value) if is_plain => {
                let value = &value[usize::from(second == "from")..];
                // `return a, b`
                let is_tuple = tokens[0].word() == "return"
                    && self.grammar.indented
                    && !self.grammar.bare_calls
                    && value.iter().rev().skip(1).any(|token| token.word() == ",")
                    && !value.iter().any(|token| token.word() == "lambda");
                Expression::Return(Box::new(if is_tuple {
                    Expression::Items(self.list(value))
                } else {
                    self.expression(value)
                }))
            }
            // TypeScript's `import name = require(…)`.
            ("import", assignment @ [_, sign, _, ..]) if sign.word() == "=" => self.expression(assignment),
            ("import" | "from", [next, ..])
                if is_plain && (next.group(b'(').is_none() || self.grammar.imports_packages)
                    || second == "." && self.grammar.indented =>
            {
                return self.add_imports(tokens);
            }
            (_, [.., from, Token { kind: Kind::Text(_), .. }]) if from.word() == "from" => {
                return self.add_imports(tokens);
            }
            (word, [name]) if self.grammar.module_word.as_deref() == Some(word) => {
                let names = [("".into(), name.word().into())].into();
                Expression::Import(Box::new(Import { module: name.word().into(), names, span: span_of(tokens) }))
            }
            // `fun name(…) = value`
            ("fun", [name, parameters, rest @ ..]) if let Some(body) = types::default(rest) => {
                self.function(name.word(), parameters, body, tokens)
            }
            ("class", [body]) if body.group(b'{').is_some() => {
                self.with_class(true, |parser| parser.expression(&tokens[1..]))
            }
            ("class", [name, rest @ ..]) if is_plain => {
                self.open_class(name.word(), rest, tokens);
                let body = rest.last().map(std::slice::from_ref).unwrap_or_default();
                self.with_class(true, |parser| parser.expression(body))
            }
            ("global" | "nonlocal", names @ [Token { kind: Kind::Name(_), .. }, ..]) if self.grammar.indented => {
                return self.outer_names.extend(names.iter().map(Token::word));
            }
            // Perl: `for my $name (values)`.
            ("for" | "foreach", [my, name, values, rest @ ..]) if my.word() == "my" => {
                let header = self.header(std::slice::from_ref(name), std::slice::from_ref(values));
                self.add(Expression::Loop(header));
                return self.add_loop_body(rest);
            }
            ("for" | "foreach", [Token { kind: Kind::Group(b'(', header), .. }, rest @ ..])
            | ("for", [_, Token { kind: Kind::Group(b'(', header), .. }, rest @ ..])
                if !self.grammar.indented =>
            {
                let header = self
                    .each(header)
                    .map_or_else(|| Expression::Test([Expression::Items(self.list(header))].into()), Expression::Loop);
                self.add(header);
                return self.add_loop_body(rest);
            }
            // Without round brackets, the block must not pass for a part of the header.
            (keyword, [header @ .., body])
                if (keyword == "for" || is_condition(keyword))
                    && is_plain
                    && !self.grammar.indented
                    && body.group(b'{').is_some()
                    && header.first().is_some_and(|first| first.group(b'(').is_none()) =>
            {
                self.nested((), |parser| parser.item(&tokens[..=header.len()], is_list));
                if keyword == "for" {
                    return self.add_loop_body(std::slice::from_ref(body));
                }
                self.expression(std::slice::from_ref(body))
            }
            // Python's `match`, whose patterns take the value apart.
            ("match", [subject @ .., colon]) if self.has_patterns() && colon.word() == ":" && is_plain => {
                Expression::assign(
                    [Expression::Name(MATCHED.into())].into(),
                    self.expression(subject),
                    Binding::Declare,
                )
            }
            ("case", [pattern @ .., colon])
                if self.has_patterns()
                    && let Some(names) = captures(pattern)
                    && colon.word() == ":" =>
            {
                let taken = Expression::assign(self.targets(names), Expression::Name(MATCHED.into()), Binding::Declare);
                Expression::Test([taken].into())
            }
            ("for", header) if is_plain => self.each(header).map_or_else(|| self.expression(header), Expression::Loop),
            (keyword, [condition, rest @ ..]) if is_condition(keyword) && is_plain => {
                let (condition, rest) = match condition.group(b'(') {
                    Some(condition) if !self.grammar.indented => (condition, rest),
                    _ => (&tokens[1..], &[][..]),
                };
                let test = Expression::Test([self.expression(condition)].into());
                self.add(test);
                self.read_items(rest, false);
                self.make_last_a_branch();
                if keyword == "while" && !rest.is_empty() {
                    self.repeat_last();
                }
                return;
            }
            // A method with type parameters: `name<T>(…) { … }`.
            (name, [open, rest @ .., body])
                if open.word() == "<"
                    && !is_list
                    && body.group(b'{').is_some()
                    && !self.grammar.indented
                    && !name.is_empty() =>
            {
                let parameters = rest.iter().find(|token| token.group(b'(').is_some()).unwrap_or(open);
                self.function(name, parameters, body.group(b'{').unwrap_or_default(), tokens)
            }
            // A list that is spread where it is written.
            ("..." | "*", [list]) if is_list && let Some(elements) = list.group(b'[') => {
                return self.read_items(elements, true);
            }
            // The remaining parameters, with their type.
            ("..." | "*" | "**", [_, colon, ..]) if colon.word() == ":" && is_list => self.expression(&tokens[..2]),
            // A pattern with its type.
            (_, [colon, ..])
                if colon.word() == ":"
                    && (is_list || declarations > 0)
                    && !self.grammar.indented
                    && tokens[0].group(b'{').or(tokens[0].group(b'[')).is_some() =>
            {
                let pattern = self.pattern(|parser| parser.expression(&tokens[..1]));
                match types::default(tokens) {
                    Some(default) => Expression::assign([pattern].into(), self.expression(default), mode),
                    None => pattern,
                }
            }
            // An arrow function with the type of its result.
            (_, [colon, rest @ ..])
                if colon.word() == ":"
                    && tokens[0].group(b'(').is_some()
                    && rest.iter().any(|it| it.word() == "=>") =>
            {
                self.expression(tokens)
            }
            (name, [colon, rest @ ..]) if colon.word() == ":" && !self.in_pattern && is_labelled(name, rest) => {
                self.read_items(rest, is_list);
                return self.make_last_a_branch();
            }
            (_, [separator, value @ ..])
                if separator.word() == ":" || is_list && self.grammar.indented && matches!(second, "=" | "=>") =>
            {
                let key = match &tokens[0].kind {
                    Kind::Text(key) => key.clone(),
                    Kind::Group(..) | Kind::Template(..) => {
                        self.add_calls_in(&tokens[..1]);
                        "".into()
                    }
                    _ => tokens[0].word().into(),
                };
                // `name: Type = value` assigns, or gives a parameter its default.
                let default = types::default(value).filter(|_| !self.in_pattern || is_list || declarations > 0);
                if let Some(default) = default.filter(|_| self.has_patterns() && !is_list) {
                    self.add_calls_in(&value[..value.len() - default.len() - 1]);
                }
                let value = self.expression(default.unwrap_or(value));
                if default.is_none() || is_list {
                    return self.items.push(Item { key: Some(key), value });
                }
                Expression::assign([Expression::Name(key)].into(), value, mode)
            }
            _ if !is_list
                && !self.grammar.indented
                && let Some([name, parameters, body]) =
                    method(tokens).or_else(|| types::method(tokens, self.grammar)) =>
            {
                self.add_calls_in(std::slice::from_ref(name));
                self.function(name.word(), parameters, body.group(b'{').unwrap_or_default(), tokens)
            }
            _ => match self.expression(tokens) {
                Expression::Assign(mut assignment) if declarations > 0 => {
                    assignment.mode = mode;
                    Expression::Assign(assignment)
                }
                other => other,
            },
        };
        self.add(value);
    }

    fn is_block_word(&self, token: &Token<'t>) -> bool {
        self.grammar.block_words.iter().any(|word| word == token.word())
    }

    pub(super) fn has_patterns(&self) -> bool {
        self.grammar.indented && !self.grammar.bare_calls
    }

    /// Keeps the effects of tokens whose value is of no use, such as a base class or a computed key.
    pub(super) fn add_calls_in(&mut self, tokens: &[Token<'t>]) {
        if tokens.iter().any(Token::holds_call) {
            let value = self.expression(tokens);
            self.add(Expression::Test([value].into()));
        }
    }

    /// The header of a loop: `a, b in values`.
    pub(super) fn each(&mut self, header: &[Token<'t>]) -> Option<Box<Loop>> {
        // PHP: `values as $key => $value`.
        if let Some(at) = header.iter().position(|token| token.word() == "as").filter(|_| self.grammar.sigils) {
            return Some(self.header(&header[header.len() - 1..], &header[..at]));
        }
        let is_typed = self.grammar.types == Some(Side::Before);
        let at = header.iter().position(|token| matches!(token.word(), "in" | "of") || is_typed && token.word() == ":");
        let at = at.or_else(|| {
            Some(header.windows(2).position(|pair| [pair[0].word(), pair[1].word()] == [":=", "range"])? + 1)
        })?;
        let names = header[..at].split(|token| matches!(token.word(), ":=" | "=")).next()?;
        Some(self.header(names, &header[at + 1..]))
    }

    fn header(&mut self, names: &[Token<'t>], values: &[Token<'t>]) -> Box<Loop> {
        Box::new(Loop {
            values: self.expression(values),
            names: self.targets(names),
            body: [].into(),
            element: None,
            keeps: None,
            is_local: names.first().is_some_and(|first| self.is_block_word(first)),
        })
    }
}

pub(super) fn span_of(tokens: &[Token<'_>]) -> crate::source::Span {
    tokens.first().map_or(0, |first| first.span.start)..tokens.last().map_or(0, |last| last.span.end)
}
