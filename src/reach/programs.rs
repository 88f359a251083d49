//! Starting a script or a piece of inline code, in the language of whatever starts it.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::effects::shown;
use super::scripts::{Parsed, Script, Syntax};
use super::value::{Referent, Value};
use super::{Frame, ROOT, Walk};
use crate::facts::commands;
use crate::facts::hosts::Address;
use crate::facts::languages::{self, LANGUAGES, Language};
use crate::facts::{is_hole, lists, places};
use crate::source::Origin;
use crate::surface::CATALOG;
use crate::syntax::data::Format;
use crate::syntax::shell::Dialect;
use crate::tree::{Node, path};

/// Marks in `entered` the text of a written file while it is being run.
const RUNNING: u64 = 99;

/// With how many lists of arguments a script is evaluated, and for how many of them its functions start afresh.
const WAYS: usize = 60;
const FRESH_WAYS: usize = 3;

/// How a file comes to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Started,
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
            if self.frame.language.name == "powershell" && arguments.is_empty() || name.is_empty() {
                return Some(program.clone());
            }
            if self.written_at(name).is_none() {
                return Some(self.run_computed(program, arguments, input, at));
            }
        }
        if self.frame.language.name == "powershell"
            && arguments.is_empty()
            && !commands::is_known(name)
            && !name.ends_with(".ps1")
            && self.written_at(name).is_none()
        {
            return Some(program.clone().tainted_by([input]));
        }
        // Fences that say `bash` hold lines for other shells too: `setup.exe` is a file, and `install.packages` is not.
        let has_ending = (1..=3).contains(&path::extension(name).len());
        let is_command =
            || self.frame.language.name == "sh" && !has_ending && program.is_known() || commands::is_known(name);
        if !name.contains(['/', '\\']) && (is_command() || self.written_at(name).is_none()) {
            let beside =
                (name.contains('.') && name.len() > 2 && !self.find_files(name).is_empty()).then(|| program.clone());
            let file = self.on_path(name).or(beside)?;
            let output = self.run_file(&file, None, arguments, at);
            return (!commands::is_known(name)).then_some(output);
        }
        // `/usr/bin/curl` and `.venv/bin/python` are the commands that they are named after.
        let is_present = self.written_at(name).is_some() || !self.find_files(name).is_empty();
        let is_installed =
            places::is_in_program_folder(name) && !name.ends_with(".sh") || name.contains("node_modules/");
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
        if &*file.text == "/dev/stdin" {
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
            let nodes = self.find_programs(&file.text, language);
            if nodes.is_empty() && written.is_none() && !(language.is_some() && self.run_url(file, at)) {
                missing.push(file);
            }
            outputs.extend(nodes.into_iter().map(|node| self.enter(node, language, entry, arguments, at)));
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
        if !file.starts_with("/dev/fd/") && content.starts_unknown() && self.run_foreign(content, "saved", at) {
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

    /// How many other lists of arguments the file has had, unless it has had this one or too many. A script that starts
    /// itself is followed once more, for all that it may do.
    fn new_way_into(&mut self, node: &Node, entry: Entry, arguments: &[Value]) -> Option<usize> {
        let words: Vec<&str> = arguments.iter().filter(|it| it.is_known()).map(|it| &*it.text).collect();
        let variables = (entry == Entry::Started && self.can_afford_repeats()).then_some(self.changes.count);
        let (doubt, way) = (self.doubt(), FxBuildHasher.hash_one((Value::signature(arguments), words, variables)));
        let address = std::ptr::from_ref(node).addr();
        let running = self.running.iter().filter(|other| **other == address).count();
        let ways = self.ways_in.entry((address, doubt)).or_default();
        let earlier = ways.len().max(running * FRESH_WAYS);
        // Plain arguments must not use up the room that others need.
        let has_room = if arguments
            .iter()
            .any(|it| it.text.contains(['~', '/', '.', ' ']) || !it.taints.iter().all(super::Taint::is_plain))
        {
            earlier < 2 * WAYS && running < 3
        } else {
            earlier < WAYS && running < 2
        };
        (has_room && !ways.contains(&way)).then(|| ways.push(way)).map(|()| earlier)
    }

    /// Evaluates a file of the target. The interpreter decides its language, and its name only if there is none.
    pub(super) fn enter(
        &mut self,
        node: &Node,
        language: Option<&'static Language>,
        entry: Entry,
        arguments: &[Value],
        at: &Origin,
    ) -> Value {
        let is_plain = |argument: &Value| {
            argument.taints.iter().all(super::Taint::is_plain)
                && !argument.text.starts_with('~')
                && Address::find(&argument.text).is_none_or(|address| !address.is_suspect())
        };
        let is_script = || match languages::of_file(&node.path, "") {
            _ if language.is_some() => true,
            Some(own) => own.interpreted,
            None => self.parsed.data(self.tree, node).is_some_and(|source| source.text.starts_with("#!")),
        };
        if self.start.lists_scripts && entry == Entry::Started && arguments.iter().all(is_plain) && is_script() {
            self.chain.listed_scripts.push((node.path.clone(), language.map(|language| language.name), self.site(at)));
            return Value::unknown(&node.path);
        }
        let Some(way) = self.new_way_into(node, entry, arguments) else { return Value::unknown(&node.path) };
        let Script { source, language: own_language, parsed } = match self.parsed.get(self.tree, node, language) {
            Ok(script) => script,
            Err(reason) => {
                self.report("unexamined", None, format!("runs {}, which could not be read: {reason}", node.path), at);
                return Value::unknown(&node.path);
            }
        };
        // A path in a text is a mention of the file, unless the file could be a program.
        let could_run = source.text.starts_with("#!")
            || languages::is_script(&node.path, "")
            || !matches!(parsed.syntax, Syntax::Shell(_) | Syntax::Code(_));
        if language.is_none()
            && !could_run
            && (!self.start.automatic || self.frame.is_tried && !path::extension(&node.path).is_empty())
        {
            return Value::unknown(&node.path);
        }
        let in_import = self.frame.in_import || entry == Entry::Imported;
        if self.entered.insert((node.path.clone(), u64::from(in_import) + 100)) {
            self.chain.scripts.push((source.clone(), in_import));
        }
        let is_disguised = lists(&LANGUAGES.disguises, path::extension(&node.path));
        match parsed.syntax {
            Syntax::Compiled => self.report(
                "compiled-program",
                None,
                format!("runs {}, which is compiled and cannot be read", node.path),
                at,
            ),
            Syntax::Archive => drop(self.chain.archives.insert(node.path.clone())),
            _ if is_disguised && language.is_some() && entry != Entry::Imported => {
                self.report(
                    "disguised-script",
                    None,
                    format!("runs {}, a script that is named like something else", node.path),
                    at,
                );
            }
            _ => {}
        }
        let frame = Frame {
            origin: source.origin(),
            script: node.path.as_str().into(),
            program: if entry == Entry::Started { node.path.as_str().into() } else { Rc::clone(&self.frame.program) },
            language: own_language,
            arguments: if entry == Entry::Sourced && arguments.is_empty() {
                Rc::clone(&self.frame.arguments)
            } else {
                arguments.into()
            },
            command_line: match entry {
                Entry::Started if way >= FRESH_WAYS => Rc::default(),
                Entry::Started => arguments.into(),
                _ => Rc::clone(&self.frame.command_line),
            },
            holes: Default::default(),
            concealment: self.frame.concealment.or(is_disguised.then_some("a misleading file name")),
            decoded: None,
            called: self.frame.called,
            in_import,
            is_library: entry != Entry::Started,
            is_tried: false,
        };
        let verb = if entry == Entry::Started { "runs" } else { "loads" };
        let (folder, exports) = (self.folder.clone(), self.start.exports);
        // What a script's child exports ends with that child.
        self.start.exports &= entry == Entry::Sourced || self.frame.script.is_empty();
        let run = |walk: &mut Self| walk.run_parsed(&parsed, frame, &Value::default());
        let has_own_variables = entry == Entry::Started && own_language.dialect == Some(Dialect::Posix);
        let outer = std::mem::replace(&mut self.circumstance, way.min(FRESH_WAYS) as u64);
        self.running.push(std::ptr::from_ref(node).addr());
        let output = self.via(at, format!("{verb} {}", node.path), |walk| {
            if has_own_variables { walk.in_child(true, run) } else { run(walk) }
        });
        self.running.pop();
        (self.start.exports, self.circumstance) = (exports, outer);
        if entry == Entry::Started {
            self.folder = folder;
        }
        output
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
        let is_foreign = (code.starts_unknown() || code.decoded) && self.run_foreign(code, how, at);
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

    fn run_parsed(&mut self, parsed: &Parsed, frame: Frame, input: &Value) -> Value {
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
