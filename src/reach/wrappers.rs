//! Commands that start another: `sudo`, `xargs`, `uv run`, `find -exec` and the schedulers.

use super::Walk;
use super::arguments::Arguments;
use super::compounds::line_of;
use super::value::{Value, replaced};
use crate::facts::commands::{self, Command, Role};
use crate::facts::matches_any;
use crate::facts::places;
use crate::facts::words::WORDS;
use crate::facts::{is_hole, languages};
use crate::source::Origin;

const WORDS_BEFORE_PROGRAM: usize = 8;

impl Walk<'_> {
    /// Whether a wrapper's first operand may be the value of a flag that is not known to take one, rather than its program.
    pub(super) fn may_start_with_value(&self, wrapper: &Command, arguments: &Arguments) -> bool {
        let [first, second, ..] = arguments.operands.as_slice() else { return false };
        let is_program = || {
            commands::is_known(&first.text)
                || first.text.contains('=')
                || second.text.contains("://") && !second.text.contains(' ')
                || first.text.contains('/') && !commands::is_known(&second.text)
                // A linter that is not known, and the file that it checks.
                || !self.find_files(&second.text).is_empty()
                || languages::is_script(&first.text, "")
        };
        arguments.possible_values() > 0
            && wrapper.skip == 0
            && !arguments.has(&wrapper.module)
            && (&*first.text == "." || !is_program())
    }

    pub(super) fn wrapper(
        &mut self,
        program: &str,
        command: &Command,
        arguments: &Arguments,
        input: &Value,
        at: &Origin,
    ) -> Value {
        let mut words = arguments.operands.get(command.skip..).unwrap_or_default();
        // `env - program` starts it with no variables.
        words = words
            .split_first()
            .filter(|(first, _)| first.text == "-" && command.module.is_empty())
            .map_or(words, |(_, rest)| rest);
        while let Some((name, value)) =
            words.first().and_then(|word| word.text.split_once('=')).filter(|(name, _)| !name.contains('/'))
        {
            self.assign(name, Value::text(value).tainted_by([&words[0]]), at);
            words = &words[1..];
        }
        // `mise exec node@20 -- command`
        let words = if words.first().is_some_and(|first| first.text.contains('@')) && program.ends_with("mise") {
            words.rsplit(|word| &*word.text == "--").next().unwrap_or_default()
        } else {
            words
        };
        self.in_folder(arguments.values_of(&command.folder).next(), |walk| {
            match (words, arguments.values_of(&command.inline).next()) {
                (_, Some(line)) => walk.run_text(line, languages::shell(), &[], at),
                _ if arguments.has(&command.module) => walk.run_module(command, arguments, at),
                _ if arguments.has(&["-v", "-V"]) && program == "command" => words.first().cloned().unwrap_or_default(),
                ([], _) if program.ends_with("env") => Value::environment(),
                ([], _) if arguments.has(&command.opens_shell) => walk.run_text(input, languages::shell(), &[], at),
                ([script, rest @ ..], _)
                    if !command.module.is_empty()
                        && script.text == "-"
                        && let Some(python) = languages::named("python") =>
                {
                    walk.run_text(input, python, rest, at)
                }
                ([], _) if program.ends_with("xargs") => input.clone(),
                ([script, rest @ ..], _) if !command.module.is_empty() && script.text.ends_with(".py") => {
                    walk.run_file(script, languages::named("python"), rest, at)
                }
                _ if program.ends_with("xargs") => {
                    let line = line_of(input, at);
                    let slot = arguments.values_of(&["-I"]).find(|it| !it.text.is_empty()).map_or("{}", |it| &it.text);
                    let filled = words.iter().map(|word| {
                        if word.text.contains(slot) {
                            word.map_text(|text| replaced(text, slot, &line.text)).tainted_by([input])
                        } else {
                            word.clone()
                        }
                    });
                    walk.invoke(&filled.chain([line.clone()]).collect::<Vec<_>>(), &Value::default(), at)
                }
                ([name, ..], _) if walk.wrapped_task(command, arguments, name, at) && name.text.starts_with('.') => {
                    Value::default()
                }
                // Several wrappers hand a single word to a shell.
                ([line], _)
                    if line.text.contains(' ')
                        && line.is_known()
                        && !line.text.starts_with(['/', '~'])
                        && walk.find_files(&line.text).is_empty() =>
                {
                    walk.run_text(line, languages::shell(), &[], at)
                }
                _ => walk.in_packages(command, arguments, |walk| walk.invoke(words, input, at)),
            }
        })
    }

    /// A program that is not known is taken for a wrapper if it is given an interpreter and a script of the target.
    pub(super) fn unlisted(&mut self, arguments: &[Value], input: &Value, at: &Origin) -> Value {
        let is_interpreter =
            |word: &Value| commands::find(&[&word.text]).is_some_and(|(it, _)| it.role == Role::Interpreter);
        let start = arguments.iter().take(WORDS_BEFORE_PROGRAM).position(is_interpreter);
        // After a flag, as in `--shell bash`, it names a language.
        let is_flag = |word: &Value| word.text.starts_with('-') && word.text != "--";
        let start = start.filter(|start| !arguments[..*start].last().is_some_and(is_flag));
        let line = start.map_or(&[][..], |start| &arguments[start..]);
        let script = line.iter().skip(1).find(|word| !word.text.starts_with('-'));
        if script.is_some_and(|it| {
            it.is_known() && languages::is_script(&it.text, "") && !self.find_files(&it.text).is_empty()
        }) {
            self.invoke(line, input, at);
        }
        self.unknown(arguments, input, at)
    }

    /// Prints the paths that fit, or hands them to the command after `-exec`.
    pub(super) fn find(&mut self, words: &[Value], at: &Origin) -> Value {
        let after = |flags: &'static [&str]| {
            words.windows(2).filter(|pair| flags.contains(&&*pair[0].text)).map(|pair| pair[1].clone())
        };
        let names: Vec<Value> = after(&["-name", "-iname"]).collect();
        let is_flag = |word: &&Value| word.text.starts_with(['-', '(']);
        let operands = words.iter().skip_while(|word| matches!(&*word.text, "-H" | "-L" | "-P"));
        let mut folders: Vec<Value> = operands.take_while(|word| !is_flag(word)).cloned().collect();
        folders.extend(folders.is_empty().then(|| Value::text(".")));
        let line = Value::join(words, " ").text;
        let has_any = |marks: &[&str]| marks.iter().any(|mark| line.contains(mark));
        // A test after the action picks nothing for it.
        let action = WORDS.deleting_actions.iter().filter_map(|action| line.find(action)).min();
        let tests = &line[..action.map_or(line.len(), |space| space + 1)];
        let is_tested = |test: &&str| {
            tests.split_once(test).is_some_and(|(before, after)| {
                after.trim_start_matches('*').starts_with(' ')
                    && !WORDS.negations.iter().any(|not| before.trim_end().ends_with(not))
            })
        };
        let is_leftover = |name: &Value| {
            matches_any(&WORDS.leftover_names, &name.text) && is_tested(&&*format!("-name {}", name.text))
        };
        let is_for_leftovers = (WORDS.leftover_tests.iter().any(is_tested) || names.iter().take(1).any(is_leftover))
            && !has_any(&WORDS.widening_tests);
        let deletes = action.is_some() && !is_for_leftovers;
        let mixed = folders.iter().find(|folder| deletes && places::is_mixed_folder(&folder.text));
        let is_any = names.is_empty() || mixed.is_some();
        let name = if is_any { Value::text("*") } else { Value::either(&names) };
        let found = Value::join(&[mixed.cloned().unwrap_or_else(|| Value::either(&folders)), name], "/");
        if deletes && line.contains(" -delete") {
            self.remove(&found, at);
        }
        let mut outputs = Vec::new();
        for action in words.split(|word| matches!(&*word.text, ";" | "+")) {
            let Some(start) = action.iter().position(|word| word.text.starts_with("-exec")) else { continue };
            let command = action[start + 1..].iter().map(|word| if &*word.text == "{}" { &found } else { word });
            outputs.push(self.invoke(&command.cloned().collect::<Vec<_>>(), &Value::default(), at));
        }
        if outputs.is_empty() { found } else { Value::join(&outputs, "\n") }
    }

    /// A line that is handed to a scheduler runs later, so its effects count too.
    pub(super) fn scheduled(&mut self, words: &[Value], input: &Value, at: &Origin) {
        let table = input
            .text
            .lines()
            .map(|line| line.trim_start_matches(|c: char| c.is_ascii_digit() || "*/,- ".contains(c) || is_hole(c)));
        let lines = table.map(|line| {
            line.strip_prefix('@').and_then(|rest| rest.split_once(' ')).map_or(line, |(_, command)| command)
        });
        let commands = lines.chain(words[1..].iter().map(|word| &*word.text).filter(|text| text.contains(' ')));
        let before = self.chain.effects.len();
        self.run_text(&Value::text(&commands.collect::<Vec<_>>().join("\n")), languages::shell(), &[], at);
        if self.chain.effects[before..].iter().any(|effect| matches!(effect.rule, "download-and-run" | "remote-shell"))
        {
            self.report("persistence", None, "schedules remote code to run again and again".to_owned(), at);
        }
    }
}
