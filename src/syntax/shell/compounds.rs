//! The conditions and loops of sh and cmd.

use super::{Arm, Command, Compound, Parser, Part, Script, Word};

/// How far after `for` its `do` is looked for.
const HEADER_BYTES: usize = 24;

impl Parser<'_> {
    /// After `if`: its first condition, and then each branch and each further condition.
    pub(super) fn condition(&mut self) -> (Script, Compound) {
        let mut parts = Vec::new();
        loop {
            let (part, closer) = self.script_until(&["fi", "then", "elif", "else"]);
            parts.push(part);
            if matches!(closer, "" | "fi") {
                return (parts.remove(0), Compound::If(parts));
            }
        }
    }

    /// After `case`.
    pub(super) fn case(&mut self) -> Compound {
        let (subject, mut arms) = (self.compared_words("in"), Vec::new());
        loop {
            self.skip_lines();
            if self.is_at_end() || self.eat_closer("esac") {
                break;
            }
            self.eat("(");
            let patterns = self.compared_words(")");
            let (body, closer) = self.script_until(&["esac", ";;&", ";;", ";&"]);
            arms.push(Arm { patterns, body, falls_through: closer == ";&" });
            if matches!(closer, "" | "esac") {
                break;
            }
        }
        Compound::Case { subject, arms }
    }

    /// After `for`.
    pub(super) fn for_loop(&mut self) -> Compound {
        // `for name do`
        let start = &self.rest()[..self.rest().floor_char_boundary(HEADER_BYTES)];
        let is_bare = !start.trim_start().starts_with('(') && start.split_whitespace().nth(1) == Some("do");
        let Command { mut words, body: counting, .. } = if is_bare {
            self.skip_blanks();
            Command { words: vec![self.word()], ..Command::default() }
        } else {
            self.nested(Self::command)
        };
        let name = words.first().and_then(Word::bare).unwrap_or_default().into();
        let values = (words.len() > 1).then(|| words.split_off(2));
        let mut body = self.script("done");
        body.pipelines.insert(0, vec![Command { body: counting, ..Command::default() }]);
        Compound::For { name, values, body }
    }

    /// Words up to `closer` that are compared, not run, though substitutions in them do run.
    pub(super) fn compared_words(&mut self, closer: &str) -> Vec<Word> {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.is_at_end() || self.eat_closer(closer) {
                return words;
            }
            match self.peek() {
                Some(b'(' | b')' | b'|' | b'&' | b';' | b'<' | b'>') => {
                    self.at += 1;
                    // In a pattern, that opens no comment.
                    let ends_test = ["&&", " ||"].iter().any(|operator| self.text[..self.at].ends_with(operator));
                    let opens_choice =
                        ["+(", "*(", "?(", "@(", "!("].iter().any(|mark| self.text[..self.at].ends_with(mark));
                    let is_pattern = opens_choice
                        || !ends_test && words.iter().rev().take(16).any(|word: &Word| word.bare() == Some("=~"));
                    self.take_while(|c| c == '#' && is_pattern);
                }
                _ => words.push(self.word()),
            }
        }
    }

    pub(super) fn cmd_condition(&mut self, command: &mut Command) {
        command.branches = true;
        loop {
            self.skip_blanks();
            let word = self.word().bare().unwrap_or_default().to_ascii_lowercase();
            if !matches!(word.as_str(), "not" | "/i" | "exist" | "defined" | "errorlevel") {
                break;
            }
        }
        self.skip_blanks();
        let comparison = self.rest().get(..4).map(str::to_ascii_lowercase);
        let length = match comparison.as_deref() {
            Some("equ " | "neq " | "lss " | "leq " | "gtr " | "geq ") => 4,
            _ if self.rest().starts_with("==") => 2,
            _ => return,
        };
        self.at += length;
        self.skip_blanks();
        self.word();
    }

    /// The header of `for %%a in (…) do`. What stands there in single quotes or backticks is a command.
    pub(super) fn cmd_loop(&mut self, command: &mut Command) {
        let header = self.take_while(|c| !matches!(c, '(' | '\n'));
        let Some(letter) = header.rsplit_once('%').and_then(|(_, name)| name.get(..1)).filter(|_| self.eat("(")) else {
            return;
        };
        let start = self.at;
        let values = if let Some(closer) = ["')", "`)"].into_iter().find(|closer| self.eat(&closer[..1])) {
            let inside = self.at..self.at + self.take_through(closer).len();
            vec![Part::Output(self.within(inside, |parser| parser.script("")))]
        } else {
            let inside = self.at..self.at + self.take_through(")").len();
            let first = self.within(inside.clone(), Self::word);
            if first.span.end == inside.end { first.parts } else { vec![Part::Text(self.text[inside].into())] }
        };
        let values = Word { span: start..self.at, parts: values, quoted: true };
        command.assignments.push((format!("%{letter}").into(), values));
        self.skip_blanks();
        self.take_while(|c| c.is_ascii_alphabetic());
    }
}
