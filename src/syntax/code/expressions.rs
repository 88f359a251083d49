//! Reads one expression. Only the operators that move a value are told apart.

use std::sync::Arc;

use ecow::EcoString;
use unicode_normalization::UnicodeNormalization;

use super::statements::span_of;
use super::tokens::{Kind, Token};
use super::{ALL_FIELDS, Binding, Chain, Expression, Function, Item, Kept, Loop, Parser, Side, Step, types};
use crate::syntax::encoding;

const BLOCK_PARAMETER_TOKENS: usize = 16;
/// What a block calls its element if it gives it no name.
const UNNAMED: [&str; 2] = ["it", "_1"];

fn unnamed(value: Expression) -> Item {
    Item { key: None, value }
}

/// Python takes full-width and other compatible letters in a name for the plain ones, and JavaScript takes escapes.
fn identifier(name: &str) -> EcoString {
    if name.bytes().all(|byte| byte.is_ascii() && byte != b'\\') {
        name.into()
    } else {
        encoding::unescape(name).nfkc().collect()
    }
}

/// How many tokens name the constructor of the base class, if these do.
fn super_length(tokens: &[Token<'_>]) -> Option<usize> {
    match tokens {
        [_, _, _, name, ..] if name.word() == "__init__" => Some(4),
        [_, arguments] => arguments.group(b'(').map(|_| 1),
        _ => None,
    }
}

/// Whether tokens hold no call, and so can be read twice at no great cost.
fn is_flat(tokens: &[Token<'_>]) -> bool {
    let is_plain = |token: &Token<'_>| b"([{".iter().all(|bracket| token.group(*bracket).is_none());
    let is_list = |token: &Token<'_>| b"([{".iter().filter_map(|bracket| token.group(*bracket)).flatten().all(is_plain);
    matches!(tokens, [only] if is_list(only))
}

impl<'t> Parser<'t> {
    pub(super) fn expression(&mut self, tokens: &[Token<'t>]) -> Expression {
        self.nested(Expression::Test([].into()), |parser| match tokens {
            [] => Expression::Text(EcoString::new()),
            [only] => parser.primary(only),
            [mark, Token { kind: Kind::Name(name), .. }] if matches!(mark.word(), "*" | "...") => {
                Expression::Rest((*name).into())
            }
            [mark, table @ ..] if mark.word() == "**" => Expression::Table(Box::new(parser.expression(table))),
            // A counter is not known from then on.
            [name, first, second] if [first.word(), second.word()] == ["+", "+"] => Expression::assign(
                parser.targets(std::slice::from_ref(name)),
                Expression::Name("count".into()),
                Binding::Append,
            ),
            _ => parser.binding(tokens),
        })
    }

    /// The loosest constructs: assignments, lambdas and comprehensions.
    fn binding(&mut self, tokens: &[Token<'t>]) -> Expression {
        let binds = |token: &Token<'_>| {
            matches!(token.word(), "=" | ":=" | "+=" | "||=" | "??=" | "=>" | "lambda" | "for" | "as")
                || self.grammar.thin_arrows && token.word() == "->"
        };
        if self.grammar.barred_lambdas
            && tokens[0].word() == "|"
            && let Some(end) = tokens[1..].iter().position(|token| token.word() == "|")
        {
            return self.lambda("", &tokens[1..=end], &tokens[end + 2..], tokens);
        }
        // The colons and commas of a signature separate nothing.
        if tokens[0].word() == "function" && tokens.last().is_some_and(|last| last.group(b'{').is_some()) {
            return self.operands(tokens);
        }
        let Some(at) = tokens.iter().position(binds) else { return self.alternatives(tokens) };
        let (left, right) = (&tokens[..at], &tokens[at + 1..]);
        let (targets, value, mode) = match tokens[at].word() {
            "=>" | "->" => {
                let parameters =
                    left.iter().find_map(|token| token.group(b'(')).unwrap_or(&left[left.len().saturating_sub(1)..]);
                // C# defines a method so, too.
                let name = match left {
                    [_, .., name, _] if self.grammar.types.is_some() => name.word(),
                    _ => "",
                };
                return self.lambda(name, parameters, right, tokens);
            }
            "lambda" => {
                let (parameters, body) =
                    right.split_at(right.iter().position(|token| token.word() == ":").map_or(0, |at| at + 1));
                return self.lambda("", &parameters[..parameters.len().saturating_sub(1)], body, tokens);
            }
            "for" => return self.comprehension(left, right),
            "as" if !self.grammar.indented => return self.alternatives(tokens),
            "as" => {
                let (name, rest) = right.split_at(right.len().min(1));
                let value = self.alternatives(left);
                let assignment = Expression::assign(self.targets(name), value, Binding::Declare);
                return Expression::Either([assignment, self.expression(rest)].into());
            }
            "+=" => (left, right, Binding::Append),
            word if let Some(side) = self.grammar.types => {
                // In `value, err := …`, the error carries nothing.
                let first = left.split(|token| side == Side::After && token.word() == ",").next().unwrap_or(left);
                let name = types::declared(first, side);
                (name, right, if word == ":=" || name.len() < first.len() { Binding::Declare } else { Binding::Update })
            }
            // `self.name: Type = value`
            _ if self.has_patterns()
                && let Some(end) = left.iter().position(|token| token.word() == ":")
                && !left[end..].iter().any(Token::holds_call) =>
            {
                (&left[..end], right, Binding::Declare)
            }
            _ if self.grammar.indented && !matches!(left, [name] if self.outer_names.contains(name.word())) => {
                (left, right, Binding::Declare)
            }
            _ => (left, right, Binding::Update),
        };
        let (targets, commas) = (self.targets(targets), value.iter().filter(|token| token.word() == ",").count());
        // `a, b = x, y`
        let is_spread = targets.len() > 1 && matches!(targets.last(), Some(Expression::Rest(_)));
        let targets =
            if is_spread { [Expression::Items(targets.into_iter().map(unnamed).collect())].into() } else { targets };
        let is_tuple = commas > 0
            && (commas + 1 == targets.len() || self.has_patterns() && matches!(*targets, [Expression::Items(_)]));
        Expression::assign(
            targets,
            if is_tuple { Expression::Items(self.list(value)) } else { self.expression(value) },
            mode,
        )
    }

    /// `element for names in values if condition`, with any further `for` inside the first.
    fn comprehension(&mut self, element: &[Token<'t>], clauses: &[Token<'t>]) -> Expression {
        let up_to = |tokens: &[Token<'_>], word| tokens.iter().position(|token| token.word() == word);
        let (own, inner) = clauses.split_at(up_to(clauses, "for").unwrap_or(clauses.len()));
        let (header, filter) = own.split_at(up_to(own, "if").unwrap_or(own.len()));
        let is_key = |name: &Token<'_>| header.first().is_some_and(|key| key.word() == name.word());
        let keeps = match filter {
            [_, name, word, these] if is_key(name) && word.word() == "in" => Some((std::slice::from_ref(these), None)),
            [_, name, _, method, given] if is_key(name) => given.group(b'(').map(|it| (it, Some(method.word().into()))),
            _ => None,
        };
        let keeps =
            keeps.filter(|(these, _)| is_flat(these)).map(|(these, test)| Kept { these: self.expression(these), test });
        let filter = Expression::Test([self.expression(filter)].into());
        let element = match inner {
            [] => self.alternatives(element),
            [_, inner @ ..] => self.nested(Expression::Test([].into()), |parser| parser.comprehension(element, inner)),
        };
        match self.each(header) {
            Some(each) => Expression::Loop(Box::new(Loop {
                body: [unnamed(filter)].into(),
                element: Some(element),
                keeps,
                ..*each
            })),
            None => Expression::Either([filter, element].into()),
        }
    }

    fn lambda(&mut self, name: &str, parameters: &[Token<'t>], body: &[Token<'t>], whole: &[Token<'t>]) -> Expression {
        let parameters = self.parameters(parameters);
        // Where no block has braces, they hold a table.
        let has_blocks = !self.grammar.indented || self.grammar.trailing_blocks;
        let body = match body.first().and_then(|first| first.group(b'{')).filter(|_| has_blocks) {
            Some(block) => self.statements(block),
            None => [unnamed(Expression::Return(Box::new(self.expression(body))))].into(),
        };
        Expression::Function(Arc::new(Function {
            name: name.into(),
            parameters,
            body,
            span: span_of(whole),
            ..Function::default()
        }))
    }

    pub(super) fn targets(&mut self, tokens: &[Token<'t>]) -> Box<[Expression]> {
        let first = self.parts.len();
        for target in tokens.split(|token| token.word() == ",") {
            let target = match target {
                [.., wrapper, inside] if matches!(wrapper.word(), "Ok" | "Some") => self.primary(inside),
                [mark, Token { kind: Kind::Name(name), .. }] if mark.word() == "*" && self.grammar.indented => {
                    Expression::Rest((*name).into())
                }
                _ => {
                    let target = self.grammar.types.map_or(target, |side| types::declared(target, side));
                    self.pattern(|parser| parser.operands(target))
                }
            };
            self.parts.push(target);
        }
        self.parts.drain(first..).collect()
    }

    /// The parts from `first` on as one expression.
    fn combined(&mut self, first: usize, combine: fn(Box<[Expression]>) -> Expression) -> Expression {
        let is_single = self.parts.len() == first + 1;
        self.parts.pop_if(|_| is_single).unwrap_or_else(|| combine(self.parts.drain(first..).collect()))
    }

    fn alternatives(&mut self, tokens: &[Token<'t>]) -> Expression {
        let first = self.parts.len();
        let mut start = 0;
        let mut follows_if = false;
        let mut types_end = 0;
        for at in 0..=tokens.len() {
            let word = tokens.get(at).map_or("||", Token::word);
            if word == "<" && at > types_end {
                types_end = at + types::arguments_length(&tokens[at - 1..]).unwrap_or(0);
            }
            let is_bare_call = word == "," && self.grammar.bare_calls;
            if is_bare_call
                || at < types_end
                || !matches!(word, "||" | "??" | "or" | "?" | ":" | "if" | "unless" | "else" | "&&" | "and" | ",")
            {
                continue;
            }
            let part = &tokens[start..at];
            let compares = part.iter().take_while(|token| token.word() != "as").any(|token| {
                matches!(token.word(), "==" | "===" | "!=" | "!==" | "<=" | ">=" | "in" | "is" | "not" | "typeof")
            });
            let is_condition = follows_if
                || compares
                || matches!(word, "?" | "&&" | "and")
                || part.first().is_some_and(|first| first.word() == "!");
            if !part.is_empty() {
                let value = self.operands(part);
                self.parts.push(if is_condition { Expression::Test([value].into()) } else { value });
            }
            follows_if = matches!(word, "if" | "unless") || follows_if && word != "else";
            start = at + 1;
        }
        self.combined(first, Expression::Either)
    }

    fn operands(&mut self, mut tokens: &[Token<'t>]) -> Expression {
        let first = self.parts.len();
        while let Some(token) = tokens.first() {
            let length = match token.kind {
                _ if self.grammar.types.is_some()
                    && let length @ 1.. = types::prefix_length(tokens) =>
                {
                    length
                }
                Kind::Operator("/") => {
                    self.parts.push(Expression::Text("/".into()));
                    1
                }
                // `"%s" % value` is a call of the text's method for that.
                Kind::Operator("%") if tokens.len() > 1 && matches!(self.parts[first..], [.., Expression::Text(_)]) => {
                    let texts = self.parts[first..].iter().rev().take_while(|part| matches!(part, Expression::Text(_)));
                    let head = self.combined(self.parts.len() - texts.count(), Expression::Joined);
                    let (values, length) = self.chain(&tokens[1..]);
                    let values = if let Expression::Items(values) = values { values } else { [unnamed(values)].into() };
                    let steps = [Step::Member("%".into()), Step::Call(values)].into();
                    self.parts.push(Expression::Chain(Box::new(Chain {
                        head,
                        steps,
                        span: span_of(&tokens[..=length]),
                    })));
                    1 + length
                }
                // The type of a cast.
                Kind::Name("as" | "satisfies") => 1 + types::cast_length(&tokens[1..]),
                Kind::Operator("<")
                    if matches!(tokens, [_, Token { kind: Kind::Name(_), .. }, close, _, ..] if close.word() == ">")
                        && self.parts.len() == first =>
                {
                    3
                }
                Kind::Operator(_) | Kind::Newline(_) => 1,
                Kind::Name("await" | "new" | "async" | "void" | "const" | "let" | "var" | "try") => 1,
                _ => {
                    let (operand, length) = self.chain(tokens);
                    self.parts.push(operand);
                    length
                }
            };
            tokens = tokens.get(length..).unwrap_or_default();
        }
        self.combined(first, Expression::Joined)
    }

    /// One value with all that is called on it, and how many tokens that took.
    fn chain(&mut self, tokens: &[Token<'t>]) -> (Expression, usize) {
        let body = || {
            // Braces that a type goes on after are part of the return type.
            let is_type = |at: usize| {
                tokens[at + 1..].iter().find(|next| !next.is_newline()).is_some_and(|next| {
                    matches!(next.word(), ">" | "|" | "&" | ",")
                        || next.group(b'{').is_some()
                        || next.group(b'[').is_some_and(<[_]>::is_empty)
                })
            };
            (0..tokens.len().min(60)).find(|at| tokens[*at].group(b'{').is_some() && !is_type(*at))
        };
        let is_super = tokens[0].word() == "super";
        // `super(…)` and `super().__init__(…)`
        let base_call = if is_super { super_length(tokens) } else { None };
        let (head, mut at) =
            match matches!(tokens[0].word(), "function" | "fn" | "fun" | "func" | "sub").then(body).flatten() {
                Some(body) if !self.grammar.indented => {
                    // Before an arrow, brackets belong to the type of a type parameter.
                    let is_own = |at: &usize| tokens[*at].group(b'(').is_some() && tokens[at + 1].word() != "=>";
                    let parameters = &tokens[(0..body).find(is_own).unwrap_or(0)];
                    (
                        self.function(
                            tokens[1 + usize::from(tokens[1].word() == "*")].word(),
                            parameters,
                            tokens[body].group(b'{').unwrap_or_default(),
                            &tokens[..=body],
                        ),
                        body + 1,
                    )
                }
                _ if !self.grammar.indented && types::is_record(tokens) => (self.primary(&tokens[1]), 2),
                _ if let Some(length) = base_call => (Expression::Name(self.base.into()), length),
                // `super().name`
                _ if is_super && matches!(tokens, [_, _, dot, ..] if dot.word() == ".") => {
                    (self.primary(&tokens[0]), 1 + usize::from(tokens[1].group(b'(').is_some()))
                }
                _ => (self.primary(&tokens[0]), 1),
            };
        let first = self.steps.len();
        while let Some(token) = tokens.get(at) {
            let has_steps = self.steps.len() > first;
            if let Some((block, length)) = self.block_argument(&tokens[at..], has_steps) {
                let given = match self.steps.pop_if(|step| has_steps && matches!(step, Step::Call(_))) {
                    Some(Step::Call(given)) => given,
                    _ => Box::default(),
                };
                self.steps.push(Step::Call(given.into_iter().chain([unnamed(block)]).collect()));
                at += length;
                continue;
            }
            let next = tokens.get(at + 1);
            let follows_name = || self.grammar.bare_calls && matches!(tokens[at - 1].kind, Kind::Name(_));
            let step = match (&token.kind, next.map(|next| &next.kind)) {
                (Kind::Operator("."), _) if self.grammar.sigils => break,
                (Kind::Operator("<"), _) if let Some(length) = types::arguments_length(&tokens[at - 1..]) => {
                    at += length - 1;
                    None
                }
                (Kind::Group(b'{', inside), _)
                    if self.grammar.sigils
                        && let [Token { kind: Kind::Name(key), .. }] = inside.as_slice()
                        && !key.starts_with('$') =>
                {
                    Some(Step::Index([unnamed(Expression::Text((*key).into()))].into()))
                }
                (Kind::Operator("." | "?." | "::" | "->"), Some(Kind::Name(member))) => {
                    at += 1;
                    Some(Step::Member(identifier(member)))
                }
                // A template has `process.env.{NAME}`.
                (Kind::Operator("."), Some(Kind::Group(b'{', _))) => {
                    at += 1;
                    Some(Step::Member("{}".into()))
                }
                (Kind::Operator("." | "?." | "::" | "->" | "!"), _)
                | (Kind::Newline(_), Some(Kind::Operator("." | "?."))) => None,
                (Kind::Newline(_), Some(Kind::Group(b'(', _))) if self.grammar.calls_span_lines => None,
                (Kind::Group(b'(', inside), _) => Some(Step::Call(self.list(inside))),
                (Kind::Group(b'[', inside), _) if inside.iter().map(Token::word).eq(["::", "-", ""]) => {
                    self.steps.push(Step::Member("reverse".into()));
                    Some(Step::Call([].into()))
                }
                (Kind::Group(b'[', inside), _)
                    if let [Token { kind: Kind::Number(start), .. }, colon] = &inside[..]
                        && colon.word() == ":" =>
                {
                    self.steps.push(Step::Member("slice".into()));
                    Some(Step::Call([unnamed(Expression::Number((*start).into()))].into()))
                }
                (Kind::Group(b'[', inside), _)
                    if let [minus, Token { kind: Kind::Number(back), .. }] = &inside[..]
                        && minus.word() == "-" =>
                {
                    Some(Step::Index([unnamed(Expression::Number(EcoString::from("-") + *back))].into()))
                }
                (Kind::Group(b'`', inside), _) => Some(Step::Template(self.list(inside))),
                (Kind::Group(bracket, inside), _) if *bracket == b'[' || follows_name() => {
                    Some(Step::Index(self.list(inside)))
                }
                (Kind::Text(_) | Kind::Template(..) | Kind::Name(_), _) if follows_name() && token.word() != "do" => {
                    let arguments = self.list(&tokens[at..]);
                    at = tokens.len() - 1;
                    Some(Step::Call(arguments))
                }
                _ => break,
            };
            self.steps.extend(step);
            at += 1;
        }
        if self.steps.len() == first {
            return (head, at);
        }
        let steps = self.steps.drain(first..).collect();
        let chain = Expression::Chain(Box::new(Chain { head, steps, span: span_of(&tokens[..at]) }));
        if base_call.is_some() {
            return (Expression::assign([Expression::Name(ALL_FIELDS.into())].into(), chain, Binding::Update), at);
        }
        (chain, at)
    }

    /// A block that is handed to a method as a callback: `{ |x| … }`, `do |x|`, `{ x -> … }` or `{ it }`. With how many
    /// tokens that took.
    fn block_argument(&mut self, tokens: &[Token<'t>], follows_member: bool) -> Option<(Expression, usize)> {
        let braced = tokens.first().filter(|_| self.grammar.trailing_blocks)?.group(b'{');
        let inside = braced.or((tokens[0].word() == "do").then(|| &tokens[1..]))?;
        let is_barred = inside.first().is_some_and(|first| first.word() == "|");
        let listed = &inside[usize::from(is_barred)..];
        let closes = |token: &Token<'_>| token.word() == if is_barred { "|" } else { "->" };
        let end = listed.iter().take(BLOCK_PARAMETER_TOKENS).take_while(|it| !it.is_newline()).position(closes);
        let (names, rest) = match end {
            Some(end) => (self.targets(&listed[..end]), &listed[end + 1..]),
            None if braced.is_some() && follows_member => {
                (UNNAMED.map(|it| Expression::Name(it.into())).into(), inside)
            }
            None => return None,
        };
        let element = || Expression::Name("yielded element".into());
        let (body, length) = if braced.is_some() {
            let bound = Expression::assign(names, element(), Binding::Declare);
            ([unnamed(bound)].into_iter().chain(self.returning_block(rest)).collect(), 1)
        } else {
            // The lines after `do` are read as those around it are, so its names are set for them.
            ([unnamed(Expression::assign(names, element(), Binding::Update))].into(), tokens.len() - rest.len())
        };
        let (parameters, span) = ([unnamed(element())].into(), span_of(&tokens[..length]));
        Some((Expression::Function(Arc::new(Function { parameters, body, span, ..Function::default() })), length))
    }

    fn primary(&mut self, token: &Token<'t>) -> Expression {
        match &token.kind {
            Kind::Name(name) if name.starts_with('@') => {
                Expression::Name(EcoString::from(".") + name.trim_start_matches('@'))
            }
            Kind::Name(name) => Expression::Name(identifier(name)),
            Kind::Number(number) => Expression::Number((*number).into()),
            Kind::Text(text) => Expression::Text(text.clone()),
            Kind::Template(parts, runs) => {
                let text = Expression::Joined(parts.iter().map(|part| self.primary(part)).collect());
                if !runs {
                    return text;
                }
                let steps = [Step::Call([unnamed(text)].into())].into();
                Expression::Chain(Box::new(Chain {
                    head: Expression::Name("system".into()),
                    steps,
                    span: token.span.clone(),
                }))
            }
            Kind::Group(b'{', inside) if !self.grammar.indented || self.grammar.bare_calls => {
                Expression::Items(self.block(inside))
            }
            Kind::Group(bracket, inside) => {
                let first = self.items.len();
                self.read_items(inside, true);
                let is_single = self.items.len() == first + 1;
                let is_whole = |item: &Item| *bracket == b'(' || matches!(item.value, Expression::Loop(_));
                match self.items.pop_if(|item| is_single && item.key.is_none() && is_whole(item)) {
                    Some(only) => only.value,
                    None => Expression::Items(self.items.drain(first..).collect()),
                }
            }
            Kind::Operator(_) | Kind::Newline(_) => Expression::Text(EcoString::new()),
        }
    }
}
