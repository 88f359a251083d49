//! The structure of a script: pipelines, commands, groups and redirections.

use std::sync::Arc;

use ecow::EcoString;

use super::{Command, Dialect, Parser, Part, Script, Word};

/// Whether what looks like a command inside `((…))` compares or computes with a value.
fn is_computation(command: &Command, text: &str) -> bool {
    let is_value = |word: &&Word| word.parts.iter().any(|part| matches!(part, Part::Variable { .. } | Part::Output(_)));
    let Some(value) = command.words.first().filter(is_value) else { return false };
    text[value.span.end..].trim_start_matches(' ').starts_with(['=', '!', '<', '>', '+', '*', '/', '%'])
        || text[value.span.end..].starts_with(" - ")
}

/// What follows `time`, if that is more than a command.
fn timed_compound(rest: &str) -> Option<&str> {
    let timed = rest.strip_prefix(" -p ").unwrap_or(rest).trim_start();
    ["{", "(", "!", "if ", "for ", "while ", "until ", "case "]
        .iter()
        .any(|start| timed.starts_with(start))
        .then_some(timed)
}

impl Parser<'_> {
    /// Pipelines up to `closer`, which is skipped. An empty closer stands for the end of the text.
    pub(super) fn script(&mut self, closer: &str) -> Script {
        self.script_until(&[closer]).0
    }

    /// The same for the first of several closers, with the one that was met.
    pub(super) fn script_until<'c>(&mut self, closers: &[&'c str]) -> (Script, &'c str) {
        self.nested(|parser| {
            let mut script = Script::default();
            loop {
                parser.skip_lines();
                if let Some(closer) = closers.iter().find(|closer| parser.eat_closer(closer)) {
                    return (script, *closer);
                }
                if parser.is_at_end() {
                    return (script, "");
                }
                let start = parser.at;
                script.pipelines.push(parser.pipeline());
                if closers.iter().any(|closer| closer.starts_with(';') && parser.rest().starts_with(closer)) {
                } else if parser.eat("&&") || parser.eat("||") {
                    script.pipelines.push(vec![Command { branches: true, ..Command::default() }]);
                } else if !parser.eat(";") && !parser.eat("&") && parser.at == start {
                    parser.take_char();
                }
            }
        })
    }

    /// The entries of a PowerShell hash table, after its `@{`.
    pub(super) fn table(&mut self) -> Vec<(EcoString, Script)> {
        self.nested(|parser| {
            let mut entries = Vec::new();
            loop {
                parser.skip_lines();
                if parser.peek().is_none() || parser.eat("}") {
                    return entries;
                }
                let start = parser.at;
                // A key that is computed may run something, so it is read as part of its value.
                let mut key = parser.take_while(|c| c.is_alphanumeric() || " \t'\"_-.".contains(c));
                if key.is_empty() || !parser.eat("=") {
                    (key, parser.at) = ("", start);
                }
                parser.skip_lines();
                let value = Script { pipelines: vec![parser.pipeline()] };
                entries.push((key.trim_matches([' ', '\t', '\'', '"']).to_ascii_lowercase().into(), value));
                if !parser.eat(";") && parser.at == start {
                    parser.take_char();
                }
            }
        })
    }

    pub(super) fn eat_closer(&mut self, closer: &str) -> bool {
        let Some(after) = self.rest().strip_prefix(closer).filter(|_| !closer.is_empty()) else { return false };
        let is_keyword = closer.starts_with(char::is_alphabetic);
        let goes_on = after.starts_with(|c: char| !c.is_whitespace() && !";&|)<>`".contains(c));
        !(is_keyword && goes_on) && self.eat(closer)
    }

    pub(super) fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| matches!(c, ' ' | '\t' | '\r' | '\0'));
            match (self.dialect, self.rest().as_bytes()) {
                (_, [first, b'\n', ..]) if *first == self.escape() => self.at += 2,
                (_, [first, b'\r', b'\n', ..]) if *first == self.escape() => self.at += 3,
                (Dialect::PowerShell, [b'<', b'#', ..]) => drop(self.take_through("#>")),
                (Dialect::Posix | Dialect::PowerShell, [b'#', ..]) => {
                    let (rest, end) = (self.rest().as_bytes(), if self.in_backticks { b'`' } else { b'\n' });
                    let end = if self.dialect == Dialect::PowerShell { b'\r' } else { end };
                    self.at += memchr::memchr2(b'\n', end, rest).unwrap_or(rest.len());
                }
                _ => return,
            }
        }
    }

    pub(super) fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.pending) {
                self.here_document(&document);
            }
            self.skip_blanks();
        }
    }

    pub(super) fn pipeline(&mut self) -> Vec<Command> {
        let mut commands = vec![self.command()];
        if let [first] = &mut commands[..]
            && self.in_arithmetic
            && is_computation(first, self.text)
            && ["))", "&&", "||"].iter().any(|end| self.rest().starts_with(end))
        {
            first.words.insert(0, self.synthetic("test"));
        }
        while self.eat_pipe() {
            self.eat("&");
            self.skip_lines();
            commands.push(self.command());
        }
        commands
    }

    fn eat_pipe(&mut self) -> bool {
        // PowerShell lets it open the next line.
        let next_line = self.rest().strip_prefix('\n').filter(|_| self.dialect == Dialect::PowerShell);
        let rest = next_line.map_or(self.rest(), |line| line.trim_start_matches([' ', '\t']));
        let after = rest.strip_prefix('|').filter(|after| !after.starts_with('|'));
        after.inspect(|after| self.at = self.text.len() - after.len()).is_some()
    }

    pub(super) fn command(&mut self) -> Command {
        self.skip_blanks();
        let mut command = Command { span: self.at..self.at, ..Command::default() };
        let is_powershell = self.dialect == Dialect::PowerShell;
        loop {
            self.skip_blanks();
            let is_first = command.words.is_empty() && command.body.is_none();
            match self.rest().as_bytes() {
                [b'&', b' ' | b'(' | b'$' | b'"' | b'\'', ..] if is_powershell && is_first => {
                    command.words.push(self.synthetic("call"));
                    self.at += 1;
                }
                [b'<' | b'>', b'(', ..] => command.words.push(self.word()),
                [b'<' | b'>' | b'&' | b'*' | b'{' | b'0'..=b'9', ..] if let Some(length) = self.stream_length() => {
                    self.redirect(&mut command, length)
                }
                [] | [b'\n' | b';' | b'|' | b'&' | b')', ..] => return command,
                [b'`', ..] if self.in_backticks => return command,
                [b'}', ..] if is_powershell || is_first => return command,
                [b'{', ..] if is_powershell => {
                    self.at += 1;
                    command.body = Some(Arc::new(self.script("}")));
                    command.span.end = self.at;
                    return command;
                }
                [b'(', ..] if !is_powershell => self.parenthesis(&mut command),
                [b'p' | b'P', ..] if is_powershell && is_first && self.eat_param() => {
                    command.body = Some(Arc::new(self.parameters()));
                }
                // What follows a compound command on its line is another command.
                _ if command.body.is_some() || command.branches && self.dialect == Dialect::Posix => return command,
                // An assignment to something other than one variable.
                [b'=', b' ', ..] | [b'?', b'?', b'=', ..]
                    if is_powershell && self.text[command.span.start..].starts_with(['$', '[']) =>
                {
                    self.take_through("=");
                    command.assignments.push(("element".into(), self.assigned_value()));
                }
                _ => {
                    let word = self.word();
                    if is_first {
                        self.first_word(word, &mut command);
                    } else if is_powershell || !matches!(word.parts.last(), Some(Part::List(_))) {
                        command.words.push(word);
                    } else {
                        // `local name=(…)`
                        let word = word.into_assignment().map(|(name, list)| {
                            command.assignments.push((name.clone(), list));
                            self.synthetic(&name)
                        });
                        command.words.push(word.unwrap_or_else(|word| word));
                    }
                }
            }
            command.span.end = self.at;
        }
    }

    pub(super) fn synthetic(&self, text: &str) -> Word {
        Word { span: self.at..self.at, parts: vec![Part::Text(text.into())], quoted: false }
    }

    fn parenthesis(&mut self, command: &mut Command) {
        self.at += 1;
        self.skip_blanks();
        if let ([name], true) = (command.words.as_slice(), self.peek() == Some(b')')) {
            let name = name.bare().unwrap_or_default().to_owned();
            self.at += 1;
            return self.function(name, Script::default(), command);
        }
        let outer = self.in_arithmetic;
        self.in_arithmetic |= self.peek() == Some(b'(');
        let mut body = self.script(")");
        self.in_arithmetic = outer;
        // cmd writes `(…) else (…)`.
        if let Some(mut earlier) = command.body.take().and_then(Arc::into_inner) {
            earlier.pipelines.append(&mut body.pipelines);
            body = earlier;
        }
        command.body = Some(Arc::new(body));
    }

    pub(super) fn function(&mut self, name: String, mut script: Script, command: &mut Command) {
        self.skip_lines();
        let body = self.nested(Self::command);
        command.words.clear();
        command.defines = Some(name);
        script.pipelines.push(vec![body]);
        command.body = Some(Arc::new(script));
    }

    /// Keywords and assignments count only at the start of a command.
    fn first_word(&mut self, word: Word, command: &mut Command) {
        let lowered = word.bare().filter(|_| self.dialect != Dialect::Posix).map(str::to_ascii_lowercase);
        let keyword = lowered.as_deref().or(word.bare()).unwrap_or_default();
        let mut block = |parser: &mut Self, closer| command.body = Some(Arc::new(parser.script(closer)));
        match (self.dialect, keyword) {
            (Dialect::Posix, "then" | "else" | "elif" | "do" | "!" | "$") => command.span.start = self.at,
            (Dialect::Posix, "time") if let Some(timed) = timed_compound(self.rest()) => {
                self.at = self.text.len() - timed.len()
            }
            (Dialect::Posix, "coproc") => {
                // A block may have a name before it.
                let start = self.at;
                self.skip_blanks();
                self.take_while(|c| c.is_alphanumeric() || c == '_');
                self.skip_blanks();
                self.at = if self.rest().starts_with(['{', '(']) { self.at } else { start };
            }
            (Dialect::Posix, "{") => block(self, "}"),
            (Dialect::Posix, "while" | "until") => {
                block(self, "done");
                command.repeats = true;
            }
            (Dialect::Posix, "if") => {
                let (condition, branches) = self.condition();
                command.body = Some(Arc::new(condition.then(branches)));
            }
            (Dialect::Posix, "for" | "select") => {
                command.body = Some(Arc::new(Script::default().then(self.for_loop())))
            }
            (Dialect::Posix, "case") => command.body = Some(Arc::new(Script::default().then(self.case()))),
            (Dialect::Posix, "[[") => {
                command.words = std::iter::once(self.synthetic("test")).chain(self.compared_words("]]")).collect();
                command.branches = true;
            }
            (Dialect::Posix | Dialect::PowerShell, "function") => {
                self.skip_blanks();
                let name = self.take_while(|c| !c.is_whitespace() && !"({".contains(c)).to_owned();
                self.skip_blanks();
                let parameters = if self.eat("(") { self.parameters() } else { Script::default() };
                self.function(name, parameters, command);
            }
            (Dialect::PowerShell, "if" | "elseif" | "switch" | "while") => {
                command.branches = true;
                command.words.push(self.synthetic("test"));
            }
            (Dialect::PowerShell, "class") => command.body = Some(Arc::new(self.nested(Self::class))),
            (Dialect::PowerShell, "foreach") => self.loop_variable(command),
            (Dialect::PowerShell, "else" | "catch") => command.branches = true,
            (Dialect::PowerShell, "return" | "try") => {}
            (Dialect::Cmd, "rem" | "@rem") => drop(self.take_while(|c| c != '\n')),
            (Dialect::Cmd, label) if label.starts_with(':') => {
                // Two colons open a comment.
                command.defines = (!label.starts_with("::")).then(|| label.to_owned());
                self.take_while(|c| c != '\n');
            }
            (Dialect::Cmd, "if" | "@if") => self.cmd_condition(command),
            (Dialect::Cmd, "for" | "@for") => self.cmd_loop(command),
            (Dialect::Posix, _) => match word.into_assignment() {
                Ok(assignment) => command.assignments.push(assignment),
                Err(word) => command.words.push(word),
            },
            (Dialect::PowerShell, _) => self.powershell_assignment(word, command),
            (Dialect::Cmd, _) => command.words.push(word),
        }
    }

    fn powershell_assignment(&mut self, word: Word, command: &mut Command) {
        self.skip_blanks();
        match word.parts.iter().find_map(|part| if let Part::Variable { name, .. } = part { Some(name) } else { None })
        {
            Some(name) if self.eat("=") || self.eat("+=") => {
                command.assignments.push((name.clone(), self.assigned_value()));
                if word.parts.iter().any(|part| matches!(part, Part::Output(_))) {
                    command.assignments.push(("index".into(), word));
                }
            }
            _ => command.words.push(word),
        }
    }

    fn assigned_value(&mut self) -> Word {
        let start = self.at;
        let value = Script { pipelines: vec![self.nested(Self::pipeline)] };
        Word { span: start..self.at, parts: vec![Part::Output(value)], quoted: true }
    }
}

impl Word {
    fn into_assignment(mut self) -> Result<(EcoString, Self), Self> {
        let Some(Part::Text(first)) = self.parts.first_mut() else { return Err(self) };
        let Some((target, value)) = first.split_once('=') else { return Err(self) };
        let name = EcoString::from(target.trim_end_matches('+').split('[').next().unwrap_or_default());
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(self);
        }
        let appends = target.ends_with('+');
        self.span.start = (self.span.start + target.len() + 1).min(self.span.end);
        *first = value.into();
        if appends {
            self.parts.insert(0, Part::Variable { name: name.clone(), operator: EcoString::new(), operand: None });
        }
        Ok((name, self))
    }
}
