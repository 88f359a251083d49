//! Starting a script or a piece of inline code, in the language of whatever starts it.

use std::rc::Rc;

use super::effects::shown;
use super::scripts::{Parsed, Syntax};
use super::streams;
use super::value::{Referent, Value};
use super::{Frame, ROOT, Walk};
use crate::facts::commands;
use crate::facts::languages::{self, Language};
use crate::facts::{is_hole, places};
use crate::source::Origin;
use crate::surface::CATALOG;
use crate::syntax::data::Format;
use crate::syntax::shell::{Dialect, STREAM_FOLDER};
use crate::tree::path;

/// Marks in `entered` the text of a written file while it is being run.
const RUNNING: u64 = 99;

/// How a file comes to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Started,
    /// Started as one of all the files that fit a pattern.
    Found,
    Sourced,
    Imported,
}

/// Secrets are handed to a machine in an encoded variable, and put where its settings are kept.
fn holds_restored_secrets(file: &str, content: &Value) -> bool {
    content.decoded
        && content.starts_unknown()
        && content.taints.iter().all(|taint| matches!(taint, super::Taint::Variable(_)))
        && CATALOG.of_path(path::name(file)).is_some_and(|(surface, _)| surface.format == Some(Format::Lines))
}

impl Walk<'_> {
    /// Runs `program` if it is a file, a download or a computed word rather than an ordinary command.
    pub(super) fn run_program(
        &mut self,
        program: &Value,
        arguments: &[Value],
        input: &Value,
        at: &Origin,
    ) -> Option<Value> {
        let name = &*program.text;
        if program.is_wholly_unknown() || program.decoded || matches!(program.referent, Referent::Content(_)) {
            // PowerShell and `[ … ]` put plain values where a command would stand.
            if self.is_in(Dialect::PowerShell) && arguments.is_empty() || name.is_empty() {
                return Some(program.clone());
            }
            if self.written_at(name).is_none() {
                return Some(self.run_computed(program, arguments, input, at));
            }
        }
        if self.is_in(Dialect::PowerShell)
            && arguments.is_empty()
            && !commands::is_known(name)
            && !name.ends_with(".ps1")
            && self.written_at(name).is_none()
        {
            return Some(program.clone().tainted_by([input]));
        }
        // Fences that say `bash` hold lines for other shells too: `setup.exe` is a file, and `install.packages` is not.
        let has_ending = (1..=3).contains(&path::extension(name).len());
        let is_command = || self.is_in(Dialect::Posix) && !has_ending && program.is_known() || commands::is_known(name);
        if !name.contains(['/', '\\']) && (is_command() || self.written_at(name).is_none()) {
            let beside =
                (name.contains('.') && name.len() > 2 && !self.find_files(name).is_empty()).then(|| program.clone());
            let file = self.on_path(name).or(beside)?;
            let output = self.run_file(&file, None, arguments, at);
            return (!commands::is_known(name)).then_some(output);
        }
        // `/usr/bin/curl` and `.venv/bin/python` are the commands that they are named after.
        let is_present = self.written_at(name).is_some() || !self.find_files(name).is_empty();
        // A scoped package has a slash in its name.
        let is_installed = places::is_in_program_folder(name) && !name.ends_with(".sh")
            || name.contains("node_modules/")
            || name.starts_with('@');
        if !is_present && (commands::is_known(name) || is_installed) {
            return None;
        }
        Some(self.run_file(program, None, arguments, at))
    }

    /// The file of that name in a folder that the chain has put on the search path.
    fn on_path(&self, name: &str) -> Option<Value> {
        let mut files = self.search_path.iter().map(|folder| path::join(folder, name));
        files.find(|file| self.tree.file(file).is_some()).map(|file| super::files::rooted(&file))
    }

    fn run_computed(&mut self, program: &Value, arguments: &[Value], input: &Value, at: &Origin) -> Value {
        if !program.is_wholly_unknown() || matches!(program.referent, Referent::Content(_)) {
            let line: Vec<Value> = std::iter::once(program).chain(arguments).cloned().collect();
            return self.run_text(
                &if arguments.is_empty() { program.clone() } else { Value::join(&line, " ") },
                languages::shell(),
                &[],
                at,
            );
        }
        if !self.run_foreign(program, "piped", at) {
            self.report("computed-command", None, "runs a command that is only known at run time".to_owned(), at);
            self.run_stored(program, languages::shell(), at);
            // It is most often an interpreter that was looked for, as in `"$PYTHON" script.py`.
            let position = arguments.iter().take(4).position(|argument| {
                languages::of_file(&argument.text, "").is_some_and(|language| language.interpreted)
            });
            if let Some(position) = position.filter(|position| !self.find_files(&arguments[*position].text).is_empty())
            {
                return self.run_file(&arguments[position], None, &arguments[position + 1..], at);
            }
        }
        Value::unknown(at.span.start).tainted_by(arguments).tainted_by([input])
    }

    pub(super) fn source(&mut self, file: &Value, arguments: &[Value], input: &Value, at: &Origin) -> Value {
        let language = self.frame.language.dialect.map_or(languages::shell(), |_| self.frame.language);
        if places::stream(&file.text) == Some(streams::INPUT) {
            return self.run_text(input, language, arguments, at);
        }
        let on_path = if file.text.contains('/') { None } else { self.on_path(&file.text) };
        self.start_file(on_path.as_ref().unwrap_or(file), Some(language), Entry::Sourced, arguments, at)
    }

    pub(super) fn run_file(
        &mut self,
        file: &Value,
        language: Option<&'static Language>,
        arguments: &[Value],
        at: &Origin,
    ) -> Value {
        self.start_file(file, language, Entry::Started, arguments, at)
    }

    fn start_file(
        &mut self,
        file: &Value,
        language: Option<&'static Language>,
        entry: Entry,
        arguments: &[Value],
        at: &Origin,
    ) -> Value {
        let mut outputs = Vec::new();
        let mut missing = Vec::new();
        for file in file.variants() {
            let written = self.written_at(&file.text).cloned();
            if let Some(content) = &written {
                outputs.push(self.run_written(&file.text, content, language, arguments, at));
            }
            let mut nodes = self.find_programs(&file.text, language);
            if nodes.is_empty()
                && written.is_none()
                && let Some(tail) = self.below_sought_folder(&file.text)
            {
                nodes = self.find_files(tail);
            }
            if nodes.is_empty() && written.is_none() && !(language.is_some() && self.run_url(file, at)) {
                missing.push(file);
            }
            // A script that starts whatever a folder holds picks the interpreter for each.
            let is_any = !self.start.automatic && (!file.is_known() || file.text.contains('*'));
            let entry = if is_any && entry == Entry::Started { Entry::Found } else { entry };
            for node in nodes {
                let script = is_any.then(|| self.parsed.get(self.tree, node, language).ok()).flatten();
                let foreign = script.filter(|it| it.source.text.starts_with("#!") || !it.parsed.complete);
                let own = foreign.and_then(|it| languages::of_file(&node.path, &it.source.text));
                outputs.push(self.enter(node, own.or(language), entry, arguments, at));
            }
        }
        if missing.len() == file.variants().len() {
            self.absent(missing[0], at);
        }
        Value::join(&outputs, "\n")
    }

    /// Runs what the chain itself has put into `file`.
    pub(super) fn run_written(
        &mut self,
        file: &str,
        content: &Value,
        language: Option<&'static Language>,
        arguments: &[Value],
        at: &Origin,
    ) -> Value {
        if language.is_some_and(|it| it.dialect.is_some()) && holds_restored_secrets(file, content) {
            return Value::default();
        }
        if !file.starts_with(STREAM_FOLDER) && content.starts_unknown() && self.run_foreign(content, "saved", at) {
            return Value::default();
        }
        let language = language.or(languages::of_file(file, &content.text)).unwrap_or(languages::shell());
        // It may load itself, as a profile with an alias for that does.
        let running = (content.text.to_string(), RUNNING);
        if !self.entered.insert(running.clone()) {
            return Value::default();
        }
        let output = self.run_text(content, language, arguments, at);
        self.entered.remove(&running);
        output
    }

    fn absent(&mut self, file: &Value, at: &Origin) {
        let name = shown(&file.text);
        if file.text.contains(is_hole) || file.text.contains('*') {
            self.report(
                "computed-command",
                None,
                format!("runs a script whose path is only known at run time ({name})"),
                at,
            );
        } else if self.start.automatic && name.starts_with(".git/") && !name.starts_with(".git/hooks/") {
            self.report("unexamined", None, format!("runs {name}, which lies in git's own storage"), at);
        } else if let Some((folder, commit)) = self
            .candidates(&file.text)
            .iter()
            .find_map(|it| self.tree.submodule(it).map(|(at, id)| (at.to_owned(), id)))
        {
            self.chain.definitions.insert(folder.clone(), commit.to_string());
            let does = format!("runs {name} from the submodule {folder}; audit its own repository");
            self.report("unexamined", Some("submodule"), does, at);
        } else if self.absolute(&file.text).starts_with(ROOT) {
            self.chain.definitions.insert(name.clone(), String::new());
            let (grade, state) = if self.start.is_partial {
                (Some("not-given"), "was not given")
            } else {
                (None, "is not in the repository")
            };
            self.report("missing-script", grade, format!("runs {name}, which {state}"), at);
        } else {
            self.report(
                "missing-script",
                Some("outside"),
                format!("runs {name}, which lies outside the repository"),
                at,
            );
        }
    }

    /// Runs a value as source code.
    pub(super) fn run_text(
        &mut self,
        code: &Value,
        language: &'static Language,
        arguments: &[Value],
        at: &Origin,
    ) -> Value {
        self.programs_started += 1;
        let mut outputs = Vec::new();
        if let Referent::Content(file) = &code.referent {
            for node in self.find_files(file) {
                outputs.push(self.enter(node, Some(language), Entry::Started, arguments, at));
            }
        }
        let how = if self.frame.language.dialect.is_some() { "piped" } else { "evaluated" };
        let may_be_download = || code.variants().iter().any(|it| it.is_wholly_unknown() && it.download().is_some());
        let is_foreign =
            (code.starts_unknown() || code.decoded || may_be_download()) && self.run_foreign(code, how, at);
        if code.is_wholly_unknown() {
            self.run_stored(code, language, at);
            if !is_foreign && outputs.is_empty() && !code.text.trim().is_empty() {
                self.report("computed-command", None, "runs code that is only known at run time".to_owned(), at);
            }
            return Value::join(&outputs, "\n");
        }
        for variant in code.variants() {
            let frame = Frame {
                origin: at.opaque(),
                language,
                arguments: arguments.into(),
                command_line: match language.dialect {
                    Some(_) => self.frame.command_line.clone(),
                    // Where the path of the script has a place among them, inline code may leave that out.
                    None if language.leading_arguments == 1 => arguments.into(),
                    None => Rc::default(),
                },
                holes: code.taints.clone(),
                concealment: self.frame.concealment.or(code.decoded.then_some("an encoding")),
                decoded: code.decoded.then(|| code.text.clone()).or(self.frame.decoded.clone()),
                ..self.frame.clone()
            };
            let input = self.variables.get(super::calls::INPUT).cloned().unwrap_or_default();
            outputs.push(self.evaluate(&variant.text, frame, &input));
        }
        Value::join(&outputs, "\n")
    }

    pub(super) fn evaluate(&mut self, text: &str, frame: Frame, input: &Value) -> Value {
        self.spend(text.len() / 8);
        let parsed = Parsed::of_text(if self.steps.get() == 0 { "" } else { text }, frame.language);
        self.run_parsed(&parsed, frame, input)
    }

    pub(super) fn run_traps(&mut self, first: usize) {
        for (frame, code, at) in self.traps.split_off(first.min(self.traps.len())) {
            let arguments = Rc::clone(&frame.arguments);
            self.in_frame(frame, |walk| walk.run_text(&code, languages::shell(), &arguments, &at));
        }
    }

    pub(super) fn run_parsed(&mut self, parsed: &Parsed, frame: Frame, input: &Value) -> Value {
        if !parsed.complete {
            self.give_up("holds code that is too large or too deeply nested to follow", &frame.origin);
        }
        self.in_frame(frame, |walk| match &parsed.syntax {
            Syntax::Shell(script) => {
                let (first, is_sourced) = (walk.traps.len(), walk.frame.is_library);
                let output = walk.script(script, input);
                if !is_sourced {
                    walk.run_traps(first);
                }
                output
            }
            Syntax::Code(items) => walk.module(items),
            Syntax::Compiled | Syntax::Archive => Value::unknown(&walk.frame.script),
        })
    }
}
