//! What an interpreter's command line has it run: a file, a module, inline code or its input.

use super::Walk;
use super::arguments::Arguments;
use super::programs::Entry;
use super::streams;
use super::value::Value;
use crate::facts::commands::Command;
use crate::facts::words::WORDS;
use crate::facts::{languages, places};
use crate::source::Origin;
use crate::syntax::encoding;
use crate::syntax::shell::Dialect;

impl Walk<'_> {
    pub(super) fn interpret(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        let language = command.language.and_then(languages::named).unwrap_or(languages::shell());
        let operands = arguments.operands.as_slice();
        let effects_before = self.chain.effects.len();
        let (mut outputs, piped_before) = (Vec::new(), std::mem::take(&mut self.piped));
        for file in arguments.values_of(&command.file) {
            if command.whole_flags
                || file.text.starts_with("data:")
                || !self.find_files(&file.text).is_empty()
                || self.written_at(&file.text).is_some()
            {
                outputs.push(self.run_file(file, Some(language), if command.whole_flags { operands } else { &[] }, at));
            }
        }
        for encoded in arguments.values_of(&command.encoded) {
            let code = self.decode(encoded, encoding::decode);
            outputs.push(self.run_text(&code, language, &[], at));
        }
        for code in arguments.values_of(&command.inline) {
            // Inline code reads what is piped to it as its standard input.
            self.variables.insert(super::calls::INPUT.into(), input.clone());
            let whole_line = command
                .whole_flags
                .then(|| Value::join(&std::iter::once(code).chain(operands).cloned().collect::<Vec<_>>(), " "));
            let own_arguments = operands.get(usize::from(language.dialect.is_some())..).unwrap_or_default();
            outputs.push(match whole_line.as_ref().unwrap_or(code) {
                code if &*code.text == "-" => self.run_text(input, language, &[], at),
                code if self.is_held_download(code, at) && self.run_foreign(code, "evaluated", at) => Value::default(),
                code => self.run_text(code, language, own_arguments, at),
            });
            self.variables.remove(super::calls::INPUT);
            let is_dialog = command.asks && code.text.contains(WORDS.dialog_field);
            outputs.extend(is_dialog.then(|| self.answer_to(std::slice::from_ref(code), at)).flatten());
        }
        if arguments.has(&command.in_place) {
            self.edit(operands, &arguments.values_of(&command.inline).cloned().collect::<Vec<_>>(), at);
        }
        let has_run = arguments.has(&command.inline)
            || arguments.has(&command.encoded)
            || command.whole_flags && arguments.has(&command.file);
        let reads_input = operands
            .first()
            .is_none_or(|first| first.text == "-" || places::stream(&first.text) == Some(streams::INPUT))
            || language.dialect.is_some() && arguments.has(&["-s"])
            || operands.len() < command.skip;
        if arguments.has(&command.module) {
            outputs.push(self.run_module(command, arguments, at));
        } else if has_run || arguments.has(&WORDS.idle_flags) || arguments.has(&command.idle) {
        } else if reads_input {
            if language.dialect.is_some() && (input.text.is_empty() || arguments.has(&["-i"])) {
                self.idle_shell = Some(self.site(at));
            }
            let own_arguments = &operands[usize::from(!arguments.has(&["-s"])).min(operands.len())..];
            outputs.push(self.run_text(input, language, own_arguments, at));
        } else if command.whole_flags
            && languages::of_file(&operands[0].text, "").is_none()
            && !operands[0].text.starts_with("http")
        {
            outputs.push(self.run_text(&Value::join(operands, " "), language, &[], at));
        } else {
            self.variables.insert(super::calls::INPUT.into(), input.clone());
            outputs.push(self.run_file(&operands[0], Some(language), &operands[1..], at));
            self.variables.remove(super::calls::INPUT);
        }
        if arguments.values_of(&command.window).any(|style| style.text.eq_ignore_ascii_case(WORDS.hidden_window)) {
            let effects = self.chain.effects[effects_before..].iter_mut();
            for effect in effects.filter(|it| it.rule == "download-and-run" && it.grade != Some("known-installer")) {
                effect.concealment = effect.concealment.or(Some("a hidden window"));
            }
        }
        let piped = std::mem::replace(&mut self.piped, piped_before);
        // A script prints something of its input, for all we know.
        if language.dialect.is_none() {
            Value::unknown(at.span.start).tainted_by(&outputs).tainted_by([input, &piped])
        } else {
            Value::join(&outputs, "\n")
        }
    }

    /// An installer is fetched where it is run. What a script keeps in a variable first is an order.
    fn is_held_download(&self, code: &Value, at: &Origin) -> bool {
        let is_in_script = self.is_in(Dialect::Posix) && !self.frame.script.is_empty() && at.verbatim;
        let is_variable = || !at.source.text[at.span.clone()].contains(['(', '`']);
        is_in_script
            && code.download().is_some_and(|from| !from.path.ends_with(".sh"))
            && code.is_wholly_unknown()
            && is_variable()
    }

    /// `python -m NAME`: a module of the target, or else the command of that name.
    pub(super) fn run_module(&mut self, command: &Command, arguments: &Arguments, at: &Origin) -> Value {
        let (Some(name), Some(python)) = (arguments.values_of(&command.module).next(), languages::named("python"))
        else {
            return Value::default();
        };
        let files = self.module_files(&format!("{}.__main__", name.text), python);
        match files.last().copied().or_else(|| self.module_files(&name.text, python).last().copied()) {
            Some(file) => self.enter(file, Some(python), Entry::Started, &arguments.operands, at),
            None => self.invoke(
                &std::iter::once(name).chain(&arguments.operands).cloned().collect::<Vec<_>>(),
                &Value::default(),
                at,
            ),
        }
    }
}
