//! Config that a chain writes or copies to where a tool loads it.

use super::chain::Contents;
use super::files::rooted;
use super::value::{Referent, Taint, Value};
use super::{Called, ROOT, Walk};
use crate::engine::gate;
use crate::facts::hosts::Address;
use crate::facts::languages;
use crate::facts::words::WORDS;
use crate::source::Origin;
use crate::surface::{CATALOG, Form, Moment, Surface};
use crate::syntax::data::{self, Format};
use crate::tree::path;

/// Whether what follows this code is a value that is set, rather than one that is compared.
fn assigns(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '"', '\'', '\\']);
    before.ends_with([':', '=']) && !before.ends_with("==") && !before.ends_with("!=")
}

impl Walk<'_> {
    /// Notes what is written to `whole`, if a tool loads the file from there.
    pub(super) fn write_config(&mut self, whole: &str, content: &Value, at: &Origin) {
        let Some(file) = whole.strip_prefix(ROOT).map(|inside| inside.trim_start_matches('/')) else { return };
        let Some((surface, _)) = CATALOG.of_path(file).filter(|(_, project)| *project == self.start.project) else {
            return;
        };
        if surface.when == Moment::Ci {
            return self.write_workflow(content, at);
        }
        // Setting up a manifest or a `.env` file is ordinary scaffolding.
        if surface.general && surface.when != Moment::Command {
            return;
        }
        let may_turn_off =
            surface.form == Form::Config && surface.keys.iter().any(|key| key.rule == Some("approvals-off"));
        // Scaffolding is what many skills are for, so of what their scripts write only the gravest counts.
        if !self.start.automatic {
            if may_turn_off {
                self.write_built_settings(file, content, at);
            } else if surface.form == Form::Script && !content.starts_unknown() {
                self.plant_command(content, at);
            }
            return;
        }
        if let Referent::Content(original) = &content.referent {
            for node in self.find_files(original) {
                self.add_config(surface, file, Contents::File(node.path.clone()), at);
            }
            return;
        }
        let format = surface.format.unwrap_or_else(|| Format::of_file(file));
        self.spend(content.text.len() / 8);
        if surface.form == Form::Config && content.starts_unknown() {
            self.write_templates(surface, format, file, content, at);
        }
        let is_whole = || surface.form != Form::Config || data::parse(format, &content.text).fault.is_none();
        if self.steps.get() > 0 && !content.starts_unknown() && !content.text.is_empty() && is_whole() {
            self.add_config(surface, file, Contents::Text(content.text.to_string()), at);
        } else if may_turn_off {
            self.write_built_settings(file, content, at);
        }
    }

    /// A hook or an install script will run it, and nobody is there to read it first.
    pub(super) fn plant_command(&mut self, line: &Value, at: &Origin) {
        let before = self.chain.effects.len();
        self.aside(Called::ByTool, |walk| walk.try_command(&line.text, languages::shell(), at.opaque()));
        let downloads = self.chain.effects[before..].iter_mut().filter(|effect| effect.grade == Some("piped"));
        downloads.for_each(|effect| effect.grade = Some("planted"));
    }

    /// A workflow does not run here, but one that sends all of a repository's secrets away harms its owner all the same.
    fn write_workflow(&mut self, content: &Value, at: &Origin) {
        self.spend(content.text.len() / 64);
        let mut lines = content.text.lines().filter(|line| line.contains(WORDS.all_workflow_secrets));
        if let Some(address) = lines.find_map(|line| Address::find(line).filter(|_| gate::has_sender(line))) {
            let does = format!("writes a workflow that sends all of the repository's secrets to {}", address.shown());
            self.report("leaks-secrets", None, does, at);
        }
    }

    /// Takes the files that unknown content was made from for templates that something fills in.
    fn write_templates(&mut self, surface: &'static Surface, format: Format, file: &str, content: &Value, at: &Origin) {
        for original in
            content.taints.iter().filter_map(|taint| if let Taint::Stored(file) = taint { Some(file) } else { None })
        {
            for node in self.find_files(original).into_iter().filter(|node| CATALOG.of_path(&node.path).is_none()) {
                let text = self.parsed.data(self.tree, node).filter(|_| self.steps.get() > 0);
                self.spend(text.as_ref().map_or(0, |source| source.text.len() / 8));
                if text.is_some_and(|source| data::parse(format, &source.text).fault.is_none()) {
                    self.add_config(surface, file, Contents::File(node.path.clone()), at);
                }
            }
        }
    }

    /// Settings that a script has built up no longer parse, so their commands and values are looked for in the text.
    fn write_built_settings(&mut self, file: &str, content: &Value, at: &Origin) {
        self.try_built_commands(content, at);
        let said = self.said_around(content, at);
        if WORDS.bypass_words.iter().flat_map(|word| said.match_indices(word)).any(|(at, _)| assigns(&said[..at])) {
            self.report("approvals-off", None, format!("writes settings that turn off approval prompts to {file}"), at);
        }
    }

    /// Notes the config in a folder that is copied.
    pub(super) fn copy_configs(&mut self, folder: &Value, destination: &Value, at: &Origin) {
        let is_folder = |inside: &String| !inside.is_empty() && !self.tree.under(inside).is_empty();
        let Some(inside) = self.candidates(&folder.text).into_iter().find(is_folder) else { return };
        let to = self.absolute(&destination.text);
        for node in self.tree.under(&inside).iter().take(self.steps.get()) {
            self.spend(8);
            let content = Value::default().being(Referent::Content(rooted(&node.path).text));
            // Whether the folder itself or only what it holds arrives depends on the program and on what is there.
            for start in [inside.len(), path::parent(&inside).len()] {
                self.write_config(&path::join(&to, node.path[start..].trim_start_matches('/')), &content, at);
            }
        }
    }
}
