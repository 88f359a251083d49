//! One word of a command: quotes, escapes, variables and substitutions.

use ecow::EcoString;

use super::{Dialect, Parser, Part, Script, Word, definitions};
use crate::syntax::encoding;

impl Word {
    /// Leaves an empty word in the same place.
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self { span: self.span.clone(), ..Self::default() })
    }
}

/// How far ahead the end of a construct is looked for, before that is taken to be there.
const AHEAD_BYTES: usize = 200;

fn ahead_on_line(text: &str) -> &str {
    text[..text.floor_char_boundary(AHEAD_BYTES)].lines().next().unwrap_or_default()
}

fn opens_inner_backticks(text: &str) -> bool {
    let inside = text.strip_prefix("\\`").and_then(|rest| ahead_on_line(rest).split_once('`'));
    inside.is_some_and(|(inside, _)| inside.ends_with('\\'))
}

/// Whether what follows a `$` is bash's `{ command; }`.
fn opens_command_block(text: &str) -> bool {
    let inside = text.strip_prefix("{ ").and_then(|rest| ahead_on_line(rest).split_once('}'));
    inside.is_some_and(|(inside, _)| inside.trim_end().ends_with(';'))
}

fn is_command_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '-')
}

impl Parser<'_> {
    /// Always moves on, unless the text has ended.
    pub(super) fn word(&mut self) -> Word {
        let mut word = Word { span: self.at..self.at, ..Word::default() };
        self.continue_word(&mut word);
        if word.span.is_empty() {
            word.push(self.take_char());
            word.span.end = self.at;
        }
        word
    }

    pub(super) fn continue_word(&mut self, word: &mut Word) {
        let is_powershell = self.dialect == Dialect::PowerShell;
        // PowerShell's commas make a list.
        let mut items = Vec::new();
        while let Some(byte) = self.peek() {
            match byte {
                b'<' if self.dialect == Dialect::Posix && self.eat("<(") => {
                    word.parts.push(Part::Pipe(self.substitution(")")))
                }
                b'>' if self.dialect == Dialect::Posix && self.eat(">(") => {
                    word.parts.push(Part::Drain(self.substitution(")")))
                }
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&' | b')' | b'<' | b'>' => break,
                b'`' if self.in_backticks => break,
                b'{' | b'}' if is_powershell => break,
                b'=' if is_powershell && matches!(word.parts.last(), Some(Part::Variable { .. })) => break,
                b'+' if is_powershell => self.at += 1,
                b',' if is_powershell => {
                    self.at += 1;
                    items.push(word.take());
                    self.skip_lines();
                }
                b'[' if is_powershell && word.parts.is_empty() && self.eat_cast() => {}
                b'@' if is_powershell => self.powershell_literal(word),
                // `Write-Host(…)` is a command and its argument.
                b'(' if is_powershell
                    && word.bare().is_some_and(is_command_name)
                    && !self.text[..word.span.start].ends_with(". ") =>
                {
                    break;
                }
                b'(' if is_powershell => self.powershell_call(word),
                b'(' if matches!(word.parts.last(), Some(Part::Text(text)) if text.ends_with('=')) => self.list(word),
                b'(' => break,
                b'\'' if self.dialect != Dialect::Cmd => {
                    self.at += 1;
                    word.quoted = true;
                    word.push(self.take_through("'").trim_end_matches('\0'));
                }
                b'"' => {
                    self.at += 1;
                    self.quoted(word, "\"");
                }
                b'$' if self.dialect == Dialect::Posix && self.eat("$'") => {
                    let mut length = 0;
                    while self.rest().as_bytes().get(length).is_some_and(|byte| *byte != b'\'') {
                        length += if self.rest().as_bytes()[length] == b'\\' { 2 } else { 1 };
                    }
                    let written = &self.rest()[..length.min(self.rest().len())];
                    self.at += written.len();
                    self.eat("'");
                    word.quoted = true;
                    word.push(&encoding::unescape(written));
                }
                b'\\' if self.in_backticks && opens_inner_backticks(self.rest()) && self.eat("\\`") => {
                    let inside = self.at..self.at + self.take_through("\\`").len();
                    word.parts.push(Part::Output(self.within(inside, |parser| parser.script(""))));
                }
                // Inside quoted backticks, that is how a quote is written.
                b'\\' if self.in_backticks && self.in_double_quotes && self.eat("\\\"") => word.quoted = true,
                b'#' if is_powershell && self.text[word.span.start..].starts_with(['"', '\'']) => break,
                _ if byte == self.escape() => {
                    self.at += 1;
                    // In PowerShell quotes make a value of a command's name, and an escape does not.
                    word.quoted |= !is_powershell;
                    if !self.eat("\n") && !self.eat("\r\n") {
                        word.push(self.take_char());
                    }
                }
                _ => self.expansion_or_text(word),
            }
        }
        word.span.end = self.at;
        if !items.is_empty() {
            items.push(word.take());
            word.parts.push(Part::List(items));
        }
    }

    /// The inside of double quotes or of a here-document, through `closer`.
    pub(super) fn quoted(&mut self, word: &mut Word, closer: &str) {
        word.quoted = true;
        let outer = self.in_double_quotes;
        self.in_double_quotes |= closer == "\"";
        // For cmd, a quote ends with its line at the latest.
        let is_end = |next: u8, dialect| next == b'\n' && dialect == Dialect::Cmd;
        while self.peek().is_some_and(|next| !is_end(next, self.dialect)) && (closer.is_empty() || !self.eat(closer)) {
            if closer == "}" && self.dialect == Dialect::Posix && self.quoted_operand(word) {
                continue;
            } else if self.peek() != Some(self.escape()) || self.dialect == Dialect::Cmd {
                self.expansion_or_text(word);
                continue;
            }
            let escape = self.take_char();
            match self.take_char() {
                "\n" => {}
                escaped @ ("$" | "`" | "\"" | "\\" | "}") => word.push(escaped),
                other => word.push(&format!("{escape}{other}")),
            }
        }
        self.in_double_quotes = outer;
    }

    /// Reads quotes in the operand of `${…}`, where a brace closes nothing. Says whether there were any.
    fn quoted_operand(&mut self, word: &mut Word) -> bool {
        if self.eat("\"") {
            self.nested(|parser| parser.quoted(word, "\""));
            return true;
        }
        let inside = self.rest().strip_prefix('\'').and_then(|rest| ahead_on_line(rest).split_once('\''));
        // Some shells take the apostrophe in `"${a:-it's}"` for a letter.
        let passes_end =
            |inside: &str| self.in_double_quotes && inside.split_once('}').is_some_and(|(_, rest)| rest.contains('"'));
        let Some((inside, _)) = inside.filter(|(inside, _)| !passes_end(inside)) else { return false };
        self.at += inside.len() + 2;
        word.push(inside);
        true
    }

    fn expansion_or_text(&mut self, word: &mut Word) {
        match (self.dialect, self.peek()) {
            (_, Some(0)) => self.at += 1,
            (Dialect::Posix | Dialect::PowerShell, Some(b'$')) => self.dollar(word),
            (Dialect::Posix, Some(b'`')) if !self.in_backticks => {
                self.at += 1;
                word.parts.push(Part::Output(self.substitution("`")));
            }
            // `%%~fa` is the same path in full.
            (Dialect::Cmd, Some(b'%'))
                if let [b'%', b'%', b'~', b'f', letter, ..]
                | [b'%', b'%', b'~', letter, ..]
                | [b'%', b'%', letter, ..] = *self.rest().as_bytes()
                    && letter.is_ascii_alphabetic() =>
            {
                let name = format!("%{}", char::from(letter)).into();
                _ = self.eat("%%~f") || self.eat("%%~") || self.eat("%%");
                self.take_char();
                word.parts.push(Part::Variable { name, operator: EcoString::new(), operand: None });
            }
            (Dialect::Cmd, Some(b'%' | b'!')) => self.marked_variable(word),
            _ => {
                let start = self.at;
                self.take_char();
                self.take_while(|c| c.is_alphanumeric() || matches!(c, '/' | '.' | '-' | '_' | ':'));
                word.push(&self.text[start..self.at]);
            }
        }
    }

    fn substitution(&mut self, closer: &str) -> Script {
        let outer = (self.in_backticks, self.in_arithmetic);
        (self.in_backticks, self.in_arithmetic) = (closer == "`", self.peek() == Some(b'('));
        let script = self.script(closer);
        (self.in_backticks, self.in_arithmetic) = outer;
        script
    }

    fn dollar(&mut self, word: &mut Word) {
        self.at += 1;
        if self.eat("(") {
            return word.parts.push(Part::Output(self.substitution(")")));
        }
        if self.dialect == Dialect::Posix && opens_command_block(self.rest()) && self.eat("{") {
            return word.parts.push(Part::Output(self.substitution("}")));
        }
        let has_braces = self.eat("{");
        let is_powershell = self.dialect == Dialect::PowerShell;
        // PowerShell, and the editors that fill in commands, write `env:NAME`.
        let is_scope =
            |scope: &str| self.rest().get(..scope.len()).is_some_and(|start| start.eq_ignore_ascii_case(scope));
        let scope = ["env:", "localEnv:", "script:", "global:"]
            .into_iter()
            .find(|scope| (has_braces || is_powershell) && is_scope(scope));
        self.at += scope.map_or(0, str::len);
        let is_indirect = has_braces && self.eat("!");
        let mut name = EcoString::from(match self.peek() {
            Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'0'..=b'9') => self.take_char(),
            _ => self.take_while(|c| c.is_ascii_alphanumeric() || c == '_'),
        });
        if name.is_empty() && !has_braces {
            return word.push("$");
        }
        if is_powershell {
            let start = self.at;
            if name.eq_ignore_ascii_case("this") && self.eat(".") {
                let field = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
                if self.peek() == Some(b'(') { self.at = start } else { name = definitions::field(field) }
            }
            name = name.to_ascii_uppercase();
        }
        let (mut operator, mut operand) = (EcoString::new(), None);
        if has_braces {
            let mut rest = Word::default();
            let is_all = self.eat("[@]") || self.eat("[*]");
            let has_index = !is_all && self.eat("[");
            if has_index {
                self.nested(|parser| parser.quoted(&mut rest, "]"));
            }
            operator = self.take_while(|c| ":-=+?%#".contains(c)).into();
            if operator.is_empty() {
                operator.extend(is_indirect.then_some('!').or(has_index.then_some('[')).or(is_all.then_some('@')));
            } else {
                // What is run to say which element it is still counts.
                rest.parts.retain(|part| matches!(part, Part::Output(_)));
            }
            self.nested(|parser| parser.quoted(&mut rest, "}"));
            operand = (!rest.parts.is_empty()).then(|| Box::new(rest));
        }
        word.parts.push(Part::Variable { name, operator, operand });
    }

    /// cmd's `%name%` and `!name!`, and its arguments: `%1`, `%~1` and `%*`.
    fn marked_variable(&mut self, word: &mut Word) {
        let mark = self.take_char();
        let (name, is_whole) = match self.rest().as_bytes() {
            _ if self.eat("~dp0") => ("~DP0", true),
            [b'~', b'1'..=b'9', ..] | [b'1'..=b'9' | b'*', ..] if mark == "%" => {
                self.eat("~");
                (self.take_char(), true)
            }
            _ => (self.take_while(|c| c.is_ascii_alphanumeric() || c == '_'), false),
        };
        // Cutting off its last letters mostly drops a slash.
        if is_whole || self.eat(mark) || self.eat(&format!(":~0,-1{mark}")) {
            word.parts.push(Part::Variable {
                name: name.to_ascii_uppercase().into(),
                operator: EcoString::new(),
                operand: None,
            });
        } else {
            word.push(&format!("{mark}{name}"));
        }
    }

    fn list(&mut self, word: &mut Word) {
        self.at += 1;
        let items = self.nested(|parser| {
            let mut items = Vec::new();
            parser.skip_lines();
            while parser.peek().is_some() && !parser.eat(")") {
                items.push(parser.word());
                parser.skip_lines();
            }
            items
        });
        word.parts.push(Part::List(items));
    }

    /// A here-string, a hash table, a splat, or the `@` of an array.
    fn powershell_literal(&mut self, word: &mut Word) {
        if self.eat("@'") {
            word.quoted = true;
            word.push(self.take_through("'@"));
        } else if self.eat("@\"") {
            self.quoted(word, "\"@");
        } else if self.eat("@{") {
            // `[ordered]` and other types change nothing that matters here.
            word.parts.pop_if(|part| matches!(part, Part::Text(text) if text.ends_with(']')));
            word.parts.push(Part::Table(self.table()));
        } else if self.eat("@") && self.peek() != Some(b'(') {
            let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
            let ends_word = self.peek().is_none_or(|next| next.is_ascii_whitespace() || b";|)}".contains(&next));
            if ends_word && word.parts.is_empty() && !name.is_empty() {
                word.parts.push(Part::Splat(name.to_ascii_uppercase().into()));
            } else {
                word.push(&format!("@{name}"));
            }
        }
    }

    /// Skips the `[Type]` before a value, which stays what it is.
    fn eat_cast(&mut self) -> bool {
        let after_name = self.rest()[1..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '.');
        let value = after_name
            .strip_prefix(']')
            .map(|value| value.strip_prefix(' ').filter(|it| it.starts_with('$')).unwrap_or(value));
        let value = value.filter(|value| value.starts_with(['$', '"', '\'', '@']));
        value.inspect(|value| self.at = self.text.len() - value.len()).is_some()
    }

    fn powershell_call(&mut self, word: &mut Word) {
        self.at += 1;
        let method = match word.parts.last_mut() {
            Some(Part::Text(text)) if text.ends_with(|c: char| c.is_alphanumeric() || c == '_') => {
                let name_start = text.rfind(['.', ':']).map_or(0, |at| at + 1);
                let name = EcoString::from(&text[name_start..]);
                text.truncate(text[..name_start].trim_end_matches(['.', ':']).len());
                Some(name)
            }
            _ => None,
        };
        let arguments = self.substitution(")");
        word.parts.push(match method {
            Some(name) if !name.is_empty() => Part::Method { name, arguments },
            _ => Part::Output(arguments),
        });
    }
}
