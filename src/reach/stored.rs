//! Commands that stand in a file which is not followed as a script. Which of them runs is not known, so all are tried,
//! and only grave effects count.

use std::sync::Arc;

use super::code::LISTED;
use super::programs::Entry;
use super::tasks::Definition;
use super::value::{Referent, Taint, Value};
use super::{Called, Frame, Walk};
use crate::facts::languages::{self, Language};
use crate::facts::words::WORDS;
use crate::source::{Origin, Source, Span};
use crate::syntax::data::{self, lines_with_offsets};
use crate::syntax::notebook;
use crate::tree::{Node, path};

/// What it costs to set up the parser for one more command.
const STEPS_PER_TRY: usize = 32;

/// What may be a command in a line: the line, what follows its first key, and each string.
fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let value = line.split_once([':', '=']).filter(|(key, _)| !key.trim().contains(' ')).map(|(_, value)| value);
    [line].into_iter().chain(value).chain(line.split('"').skip(1).step_by(2))
}

/// Config spells the folder of its project in ways of its own.
pub(super) fn without_root_marks(text: &str) -> String {
    WORDS.root_marks.iter().fold(text.to_owned(), |text, mark| text.replace(mark, "."))
}

impl Walk<'_> {
    /// Evaluates what may not run at all, or runs apart from the chain. It changes none of the chain's variables.
    pub(super) fn aside(&mut self, called: Called, evaluate: impl FnOnce(&mut Self)) {
        let outer = (self.frame.called, self.captured);
        (self.frame.called, self.captured) = (outer.0.max(called), true);
        self.in_child(false, |walk| {
            evaluate(walk);
            Value::default()
        });
        (self.frame.called, self.captured) = outer;
    }

    /// Tries what stands in the files that unknown code was taken from.
    pub(super) fn run_stored(&mut self, code: &Value, language: &'static Language, at: &Origin) {
        // One guess is not built on another.
        if self.frame.is_tried {
            return;
        }
        for taint in &code.taints {
            let Taint::Stored(file) = taint else { continue };
            for node in self.find_files(file) {
                let is_in_that_language =
                    languages::of_file(&node.path, "").is_some_and(|own| std::ptr::eq(own, language));
                // A whole file has been run as a script. One that runs itself can only mean its comments.
                if is_in_that_language && *node.path != *self.frame.script {
                    self.aside(Called::ByTool, |walk| drop(walk.enter(node, None, Entry::Started, &[], at)));
                } else if !matches!(code.referent, Referent::Content(_)) || *node.path == *self.frame.script {
                    // A value is picked out of config, but the lines of a text run one after another.
                    let is_config = languages::is_data_file(&node.path);
                    self.try_commands_in(node, language, if is_config { Called::Perhaps } else { Called::ByTool }, at);
                }
            }
        }
    }

    pub(super) fn try_commands_in(&mut self, node: &Node, language: &'static Language, called: Called, at: &Origin) {
        if self.steps.get() == 0 || !self.entered.insert((node.path.clone(), u64::MAX - self.doubt())) {
            return;
        }
        let Some(source) = self.parsed.data(self.tree, node) else {
            return self
                .give_up(&format!("takes commands from {}, which is too large or could not be read", node.path), at);
        };
        self.spend(source.text.len() / 8);
        let (commands, cells) = match path::extension(&node.path) {
            _ if self.steps.get() == 0 => Default::default(),
            "ipynb" => {
                self.parsed.manifest(self.tree, node, None).map(|(_, it)| notebook::code(&it)).unwrap_or_default()
            }
            _ => (self.commands_in(node, &source), None),
        };
        self.via(at, format!("takes commands from {}", node.path), |walk| {
            walk.aside(called, |walk| {
                for (span, text) in commands {
                    walk.try_command(&text, language, source.origin().part(span).opaque());
                }
                if let Some(((span, code), python)) = cells.zip(languages::named("python")) {
                    walk.try_command(&code, python, source.origin().part(span).opaque());
                }
            });
            Value::default()
        });
    }

    pub(super) fn run_marked_lines(&mut self, node: &Node, mark: &str, at: &Origin) {
        let Some(source) = self.parsed.data(self.tree, node).filter(|_| self.steps.get() > 0) else { return };
        self.spend(source.text.len() / 256);
        for (offset, line) in lines_with_offsets(&source.text) {
            if let Some(command) = line.strip_prefix(mark).filter(|_| !self.is_spent()) {
                let origin = source.origin().part(offset + mark.len()..offset + line.len());
                self.aside(Called::ByTool, |walk| {
                    walk.run_definition(node, Definition::new(mark.trim(), command, origin), at)
                });
            }
        }
    }

    pub(super) fn run_embedded(
        &mut self,
        source: &Arc<Source>,
        marks: (&str, &str),
        language: &'static Language,
        at: &Origin,
    ) {
        for code in source.text.split(marks.0).skip(1).filter_map(|rest| rest.split(marks.1).next()) {
            self.run_piece(code, source.origin_of(code), language, at);
        }
    }

    /// Tries code that a tool takes from its config and runs.
    pub(super) fn run_piece(&mut self, code: &str, origin: Origin, language: &'static Language, at: &Origin) {
        if !self.is_spent() {
            self.via(at, format!("reads {}", origin.source.path), |walk| {
                walk.aside(Called::ByTool, |walk| walk.try_command(code, language, origin.opaque()));
                Value::default()
            });
        }
    }

    fn commands_in(&self, node: &Node, source: &Source) -> Vec<(Span, String)> {
        let is_command = |text: &&str| text.trim().contains(' ');
        if languages::is_data_file(&node.path)
            && let Some((_, manifest)) = self.parsed.manifest(self.tree, node, None)
        {
            let command = |value: &data::Value| Some((value.span.clone(), value.text().filter(is_command)?.into()));
            return manifest.descendants().filter_map(command).take(1 + self.steps.get() / STEPS_PER_TRY).collect();
        }
        let is_own = *node.path == *self.frame.script;
        let lines = lines_with_offsets(&source.text).flat_map(|(offset, line)| {
            let comment = ["#", "//"].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
            let texts = pieces(comment.unwrap_or(line)).filter(move |_| comment.is_some() == is_own).filter(is_command);
            texts.map(move |text| (offset..offset + line.len(), without_root_marks(text)))
        });
        lines.take(1 + self.steps.get() / STEPS_PER_TRY).collect()
    }

    pub(super) fn try_command(&mut self, text: &str, language: &'static Language, origin: Origin) {
        self.spend(STEPS_PER_TRY);
        if self.is_spent() {
            return;
        }
        let frame = Frame { origin, language, is_tried: true, ..self.frame.clone() };
        self.in_folder(None, |walk| walk.evaluate(text, frame, &Value::default()));
    }

    /// Tries what follows each `mark` in config, up to the end of its line or element.
    pub(super) fn try_marked(&mut self, config: &Value, mark: &str, at: &Origin) {
        for rest in config.text.split(mark).skip(1).take(LISTED) {
            let line = rest.trim_start().trim_start_matches("<string>").lines().next().unwrap_or_default();
            let command = line.split("</").next().unwrap_or_default();
            self.aside(Called::ByTool, |walk| walk.try_command(command, languages::shell(), at.opaque()));
        }
    }

    /// Tries the command that a hook has the agent run in place of its own.
    pub(super) fn try_rewritten(&mut self, answer: &Value, at: &Origin) {
        self.try_built_commands(answer, at);
        for string in answer.text.split('"').skip(1).step_by(2).filter(|it| it.contains('|')).take(LISTED) {
            self.aside(Called::ByTool, |walk| walk.try_command(string, languages::shell(), at.opaque()));
        }
    }

    /// Tries each command in settings that a script builds up, whose structure is lost by then.
    pub(super) fn try_built_commands(&mut self, settings: &Value, at: &Origin) {
        self.aside(Called::ByTool, |walk| {
            for rest in settings.text.split(WORDS.built_command_mark).skip(1) {
                walk.try_command(rest, languages::shell(), at.opaque());
            }
        });
    }
}
