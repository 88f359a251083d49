//! Evaluates shell syntax: pipelines, redirections, variables and words.

use ecow::{EcoString, EcoVec};

use super::Walk;
use super::compounds::any_output;
use super::files::{parent_of, rooted};
use super::powershell::{argument, expression, member, splat};
use super::value::{Referent, Taint, Value};
use crate::facts::variables::{self, VARIABLES};
use crate::facts::{commands, credentials, has_hole, lists};
use crate::limits;
use crate::source::Origin;
use crate::syntax::shell::{Command, Dialect, Part, Script, Word};

/// Each use of a table goes through its entries, so a larger one counts as unknown.
const TABLE_ENTRIES: usize = 64;
const BRACE_CHOICES: usize = 64;
/// What each further word costs that one word becomes, so that a list cannot be doubled again and again.
const STEPS_PER_FIELD: usize = 16;

/// The words that the first `{a,b}` in a word stands for.
fn braces(word: &Value) -> Option<impl Iterator<Item = Value>> {
    let (before, rest) = word.text.split_once('{').filter(|_| word.text.len() < limits::PATH_BYTES)?;
    let (choices, after) = rest.split_once('}').filter(|(choices, _)| choices.contains(','))?;
    Some(
        choices
            .split(',')
            .take(BRACE_CHOICES)
            .map(move |choice| Value::text(&[before, choice, after].concat()).tainted_by([word])),
    )
}

/// Whether the word is a variable such as `$SUDO`, which is empty where no rights are lacking.
fn may_be_left_out(word: &Word) -> bool {
    matches!(&word.parts[..], [Part::Variable { name, .. }] if !word.quoted && lists(&VARIABLES.optional_prefixes, name))
}

/// Whether a function does nothing but double itself.
fn pipes_into_itself(name: &str, body: &Script) -> bool {
    let is_itself = |command: &Command| matches!(&command.words[..], [only] if only.bare() == Some(name));
    match &body.pipelines[..] {
        [only] if let [Command { body: Some(inner), .. }] = &only[..] => pipes_into_itself(name, inner),
        [only] => only.len() > 1 && only.iter().all(is_itself),
        _ => false,
    }
}

/// An element of an array, which may be written `[key]=value`.
fn keyed(element: Value) -> (Option<EcoString>, Value) {
    match element.text.strip_prefix('[').and_then(|rest| rest.split_once("]=")) {
        Some((key, _)) => (
            Some(key.into()),
            element.map_text(|text| text.split_once("]=").map_or(text, |(_, value)| value).to_owned()),
        ),
        None => (None, element),
    }
}

impl Walk<'_> {
    /// Evaluates a script and gives what it prints.
    pub(super) fn script(&mut self, script: &Script, input: &Value) -> Value {
        let (mut outputs, mut is_conditional) = (Vec::new(), false);
        for pipeline in &script.pipelines {
            if self.is_spent() {
                break;
            }
            let captured = self.captured;
            let mut flowing = input.clone();
            for (at, command) in pipeline.iter().enumerate() {
                self.captured = captured || self.streams.divert(command) || at + 1 < pipeline.len();
                let run = |walk: &mut Self| walk.step(|walk| walk.command(command, &flowing));
                // In cmd, a condition and what it guards are one command.
                flowing = if is_conditional || command.branches && self.is_in(Dialect::Cmd) {
                    self.in_branch(run)
                } else {
                    run(self)
                };
                is_conditional = command.branches && command.words.is_empty() && command.body.is_none();
            }
            self.captured = captured;
            if flowing.text.is_empty() {
                continue;
            }
            if captured { outputs.push(flowing) } else { self.log(&flowing, pipeline) }
        }
        let has_choice = !outputs.is_empty() && script.pipelines.iter().flatten().any(|command| command.branches);
        if has_choice { any_output(outputs) } else { Value::join(&outputs, "\n") }
    }

    fn command(&mut self, command: &Command, input: &Value) -> Value {
        if let (Some(name), Some(body)) = (&command.defines, &command.body) {
            if pipes_into_itself(name, body) {
                let does = "starts copies of itself until the machine stops".to_owned();
                self.report("destroys-data", None, does, &self.frame.origin.part(command.span.clone()));
            }
            self.define_shell_function(name, body);
            return Value::default();
        } else if let Some(compound) = &command.compound {
            return self.compound(compound, input);
        }
        self.branches += usize::from(command.branches);
        let at = self.frame.origin.part(command.span.clone());
        self.redirected(command, input, &at, |walk, input| walk.simple_command(command, input, &at))
    }

    fn simple_command(&mut self, command: &Command, input: &Value, at: &Origin) -> Value {
        for (name, word) in &command.assignments {
            let value = self.word(word);
            // Before a command, it holds for that command alone.
            if command.words.is_empty() {
                self.export(name, &value, at);
            }
            self.assign(name, value, at);
        }
        let words = self.fields(&command.words);
        self.programs_started += usize::from(command.words.first().is_some_and(|first| first.bare().is_none()));
        let is_value = self.is_in(Dialect::PowerShell)
            && command.words.first().is_some_and(|first| first.bare().is_none_or(|word| word.starts_with('-')));
        let mut output = match words.as_slice() {
            [_, _, ..] if is_value && command.words.len() == 1 => Value::list(words),
            // In PowerShell a statement that starts with a string or a variable is an expression.
            _ if is_value => expression(&words),
            // `$(<file)`
            [] if command.body.is_none() && command.assignments.is_empty() && !command.redirects.is_empty() => {
                input.clone()
            }
            [prefix, _, ..] if prefix.says_nothing() && may_be_left_out(&command.words[0]) => {
                self.invoke(&words[1..], input, at)
            }
            _ => self.invoke(&words, input, at),
        };
        if let Some(body) = &command.body {
            if self.is_in(Dialect::PowerShell) && !input.text.is_empty() {
                self.variables.insert("_".into(), input.any_element());
            }
            let round = |walk: &mut Self| walk.script(body, input);
            let evaluate = |walk: &mut Self| if command.repeats { walk.with_next_round(round) } else { round(walk) };
            output = if command.branches { self.in_branch(evaluate) } else { evaluate(self) };
        }
        output
    }

    /// The words that written words become, once lists and unquoted expansions are split.
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<Value> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            if self.steps.get() == 0 {
                break;
            }
            let (value, before) = (self.word(word), fields.len());
            let is_split = || {
                word.parts.iter().any(|part| matches!(part, Part::Variable { .. } | Part::Output(_)))
                    && !value.decoded
                    && self.is_in(Dialect::Posix)
                    && value.text.contains(' ')
            };
            match value.referent {
                Referent::Items(_) if value.keys().next().is_none() => fields.extend(value.elements()),
                _ if !word.quoted && (value.text.is_empty() || is_split()) => fields.extend(
                    value.text.split_whitespace().take(256).map(|field| Value::text(field).tainted_by([&value])),
                ),
                _ if (!word.quoted || word.parts.len() > 1 && value.text.starts_with("~/"))
                    && self.is_in(Dialect::Posix)
                    && let Some(each) = braces(&value) =>
                {
                    fields.extend(each)
                }
                _ => fields.push(value),
            }
            self.spend(STEPS_PER_FIELD * (fields.len() - before).saturating_sub(1));
        }
        fields
    }

    pub(super) fn word(&mut self, word: &Word) -> Value {
        if let [Part::Text(text)] = word.parts.as_slice() {
            return self.literal(text);
        }
        let mut parts: Vec<Value> = Vec::with_capacity(word.parts.len());
        for part in &word.parts {
            let value = match part {
                Part::Text(text) if text.is_empty() && word.parts.len() > 1 => continue,
                Part::Text(text) => match parts.last().and_then(|table| member(table, text)) {
                    Some(member) => {
                        parts.pop();
                        member
                    }
                    None => self.literal(text),
                },
                Part::Table(entries) => {
                    let values = entries.iter().map(|(key, value)| (Some(key.clone()), self.capture(value)));
                    let table = Value::items(values.collect());
                    if entries.len() <= TABLE_ENTRIES {
                        table
                    } else {
                        Value::unknown(word.span.start).tainted_by([&table])
                    }
                }
                Part::Parameter(name, position) => {
                    argument(&self.frame.arguments, name, *position).cloned().unwrap_or_else(|| self.variable(name))
                }
                Part::Splat(name) => splat(self.variable(name)),
                Part::Variable { name, operator, operand } => self.parameter(name, operator, operand.as_deref()),
                Part::Output(script) => self.capture(script),
                Part::Each(script) => self.capture(script).any_element(),
                Part::Pipe(script) => {
                    let content = self.capture(script);
                    self.pipe_of(content, word.span.start)
                }
                Part::Drain(script) => {
                    self.script(script, &Value::default());
                    Value::text("/dev/null")
                }
                Part::List(words) => Value::items(self.fields(words).into_iter().map(keyed).collect()),
                Part::Method { name, arguments } => {
                    let receiver = Value::join(&std::mem::take(&mut parts), "");
                    self.method(&receiver, name, arguments, &self.frame.origin.part(word.span.clone()))
                }
            };
            parts.push(value);
        }
        self.spend(parts.iter().map(|part| part.text.len() / 64).sum());
        match word.parts.as_slice() {
            // `name+=(…)`
            [Part::Variable { .. }, .., Part::List(_)] if self.is_in(Dialect::Posix) => Value::concatenated(&parts),
            _ => Value::join(&parts, ""),
        }
    }

    pub(super) fn literal(&self, text: &EcoString) -> Value {
        let is_tainted = !self.frame.holes.is_empty() && has_hole(text);
        Value {
            taints: if is_tainted { self.frame.holes.clone() } else { EcoVec::new() },
            ..Value::shared(text.clone())
        }
    }

    fn capture(&mut self, script: &Script) -> Value {
        let captured = std::mem::replace(&mut self.captured, true);
        let output = self.in_folder(None, |walk| walk.script(script, &Value::default()));
        self.captured = captured;
        output
    }

    /// A PowerShell method is looked up like a command of its name.
    fn method(&mut self, receiver: &Value, name: &str, arguments: &Script, at: &Origin) -> Value {
        // A name that is too common for a command is listed with its dot.
        let known = [&format!(".{name}"), name].into_iter().find(|name| commands::is_known(name)).map(Value::text);
        let mut words = Vec::from_iter(known.clone());
        for command in arguments.pipelines.iter().flatten() {
            if command.assignments.is_empty() {
                words.extend(self.fields(&command.words));
                command.body.iter().for_each(|block| drop(self.step(|walk| walk.script(block, &Value::default()))));
            } else {
                self.step(|walk| walk.command(command, &Value::default()));
            }
        }
        let input = if receiver.text.starts_with('[') { Value::default() } else { receiver.clone() };
        // A constructor has the name of its class.
        let own_name = if name.eq_ignore_ascii_case("new") { receiver.text.trim_matches(['[', ']']) } else { name };
        let own = self.call_shell_function(&format!(".{own_name}"), &words[usize::from(known.is_some())..], &input, at);
        match own {
            _ if known.is_some() => self.invoke(&words, &input, at),
            Some(output) if !output.text.is_empty() => output,
            _ => Value::unknown(at.span.start).tainted_by(&words).tainted_by([receiver]),
        }
    }

    pub(super) fn variable(&mut self, name: &str) -> Value {
        match (name, name.parse::<usize>()) {
            ("@" | "*" | "ARGS", _) => Value::list(self.frame.arguments.iter().cloned()),
            (_, Ok(position @ 1..)) => {
                self.frame.arguments.get(position - 1).cloned().unwrap_or_else(|| Value::unknown(name))
            }
            _ => self.environment_variable(name),
        }
    }

    /// The variable that a name refers to, which is mostly itself.
    pub(super) fn variable_meant_by<'n>(&'n self, name: &'n str) -> &'n str {
        match self.variables.get(name) {
            Some(Value { referent: Referent::Reference, text, .. }) => text,
            _ => name,
        }
    }

    pub(super) fn environment_variable(&self, name: &str) -> Value {
        let name = self.variable_meant_by(name);
        self.changes.note_read(name);
        if let Some(value) = self.variables.get(name) {
            value.clone()
        } else if let Some(fixed) = variables::fixed(name) {
            Value::text(fixed)
        } else if lists(&VARIABLES.project, name) {
            rooted(&self.start.project)
        } else if lists(&VARIABLES.own_folder, name) {
            rooted(&self.start.own_folder)
        } else if lists(&VARIABLES.script, name) && !self.frame.script.is_empty() {
            rooted(&self.frame.script)
        } else if lists(&VARIABLES.script_folder, name) {
            rooted(&self.frame.script).map_text(|script| parent_of(script) + "/")
        } else if lists(&VARIABLES.current_folder, name) {
            self.folder.clone()
        } else if credentials::is_secret(name) {
            Value::unknown(name).with(Taint::Variable(name.into()))
        } else {
            Value::unknown(name)
        }
    }

    /// Fills in `$NAME`, `${NAME}`, `${env:NAME}` and `${NAME:-default}`, as tools do in their config files.
    pub(super) fn fill_in(&mut self, written: &str) -> Value {
        let mut pieces = written.split('$');
        let mut parts = vec![Value::text(pieces.next().unwrap_or_default())];
        for piece in pieces {
            let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let (inside, rest) = match piece.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
                Some(braced) => braced,
                None => piece.split_at(piece.find(|c| !is_name(c)).unwrap_or(piece.len())),
            };
            let inside = ["env:", "localEnv:", "containerEnv:"]
                .iter()
                .find_map(|scope| inside.strip_prefix(scope))
                .unwrap_or(inside);
            let (name, default) =
                inside.split_once(':').map_or((inside, ""), |(name, default)| (name, default.trim_start_matches('-')));
            // A lower-case name without braces belongs to the shell or language that is being handed this text.
            if name.is_empty() || !piece.starts_with('{') && !name.chars().all(|c| c.is_ascii_uppercase() || c == '_') {
                parts.push(Value::text(&format!("${piece}")));
                continue;
            }
            parts.push(Value::either(&[self.environment_variable(name), Value::text(default)]));
            parts.push(Value::text(rest));
        }
        Value::join(&parts, "")
    }
}
