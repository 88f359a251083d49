//! Finds where a statement, a list item or an indented block ends.

use super::definitions::parameters_at;
use super::statements::is_condition;
use super::tokens::{Kind, Token};
use super::{Parser, Side, types};

/// The tokens before the first line that is indented no further than `indentation`.
pub(super) fn indented_past<'a, 't>(tokens: &'a [Token<'t>], indentation: usize) -> &'a [Token<'t>] {
    let ends = |token: &Token<'_>| matches!(token.kind, Kind::Newline(width) if width <= indentation);
    &tokens[..tokens.iter().position(ends).unwrap_or(tokens.len())]
}

/// Whether the tokens are a name such as `a.b`, which is no statement by itself.
fn is_dotted_name(tokens: &[Token<'_>]) -> bool {
    let fits = |(at, token): (usize, &Token<'_>)| if at % 2 == 0 { types::is_name(token) } else { token.word() == "." };
    tokens.len() % 2 == 1
        && tokens.iter().enumerate().all(fits)
        && !matches!(tokens[0].word(), "continue" | "break" | "debugger")
}

impl<'t> Parser<'t> {
    pub(super) fn item_length(&self, tokens: &[Token<'t>], is_list: bool) -> usize {
        let first = tokens[0].word();
        let opens_block = !is_list
            && (self.grammar.indented
                && (matches!(first, "for" | "class" | "else" | "try" | "finally") || is_condition(first))
                || first == "case" && tokens.get(1).is_some_and(|it| it.word() != ":"));
        // In `a, b = …`, `import a, b` and `for a, b in …` a comma ends nothing.
        let has_key = tokens.get(1).is_some_and(|second| matches!(second.word(), ":" | "=>"));
        let is_import = !is_list && !has_key && matches!(first, "import" | "from");
        let mut keeps_commas = is_import
            || first == "class" && !is_list && !has_key
            || (self.grammar.indented || self.grammar.bare_calls) && !is_list && !has_key
            || self.grammar.types == Some(Side::After) && !is_list && types::assigns_several(tokens);
        let (mut generics, mut in_parameters) = (0_usize, false);
        let may_be_method = self.grammar.types.is_some() || self.in_class && !self.grammar.indented;
        let is_type = |token: Option<&Token<'_>>| token.is_some_and(|it| it.word().starts_with(char::is_uppercase));
        let has_return_type =
            || parameters_at(tokens).and_then(|at| tokens.get(at + 1)).is_some_and(|next| next.word() == ":");
        let goes_on_as_type = |next: &str, generics: usize| match next {
            "|" | "&" => !self.grammar.barred_lambdas && !self.grammar.sigils,
            _ => generics > 0 && (next == ">" || has_return_type()),
        };
        for (at, token) in tokens.iter().enumerate() {
            let previous = &tokens[at.saturating_sub(1)];
            let next = tokens.get(at + 1);
            match (&token.kind, token.word()) {
                (_, ";") => return at,
                (_, "<")
                    if matches!(previous.kind, Kind::Name(_))
                        && (is_type(Some(previous)) || first == "function" || at == 1 && is_type(next))
                        && previous.span.end == token.span.start
                        || matches!(previous.word(), "=" | "async") && is_type(next)
                        || at > 0 && types::arguments_length(&tokens[at - 1..]).is_some() =>
                {
                    generics += 1
                }
                (_, ">") => generics = generics.saturating_sub(1),
                (_, ",") if !keeps_commas && !in_parameters && generics == 0 => return at,
                (_, "for") if next.is_some_and(types::is_name) => keeps_commas = true,
                (_, "lambda") if self.grammar.indented => in_parameters = self.has_patterns(),
                (_, ":") if in_parameters => in_parameters = false,
                (_, ":") if opens_block || self.grammar.indented && at >= 2 && tokens[at - 2].word() == "as" => {
                    return at + 1;
                }
                (Kind::Newline(_), _) if !is_list => {
                    let dangles = matches!(previous.kind, Kind::Operator(operator) if !matches!(operator, ":" | ">" | "!" | "|"))
                        && !(is_import && previous.word() == "*");
                    let is_continued = next
                        .is_some_and(|next| matches!(next.word(), "." | "?." | "?" | ":" | "+" | "||" | "&&" | "??"))
                        || self.grammar.calls_span_lines
                            && is_dotted_name(&tokens[..at])
                            && next.is_some_and(|next| next.group(b'(').is_some())
                        || !self.grammar.indented && goes_on_as_type(next.map_or("", Token::word), generics)
                        || (may_be_method && previous.group(b'(').is_some() || first == "function")
                            && next.is_some_and(|next| next.group(b'{').is_some());
                    if !dangles && !is_continued && (self.grammar.indented || previous.word() != ":") {
                        return at;
                    }
                }
                // Minified code starts a statement right after a block.
                (Kind::Name(name), _)
                    if (at > 1 || matches!(*name, "catch" | "finally"))
                        && previous.group(b'{').is_some()
                        && !is_list
                        && !matches!(*name, "from" | "as" | "if" | "of" | "in") =>
                {
                    return at;
                }
                _ => {}
            }
        }
        tokens.len()
    }
}
