//! Which package of a repository a command is meant for.

use super::Walk;
use super::arguments::Arguments;
use super::files::rooted;
use super::value::Value;
use crate::facts::commands::Command;
use crate::tree::{Node, path};

/// How many words of a command are tried as a file of each package.
const WORDS_TRIED: usize = 8;

fn is_spread(command: &Command, arguments: &Arguments) -> bool {
    command.spreads.contains(&"") || arguments.has(&command.spreads)
}

impl<'t> Walk<'t> {
    /// Those of `files` that the nearest folder with any has, at or above the current one.
    pub(super) fn nearest(&self, files: &[&str]) -> Vec<&'t Node> {
        let Some(current) = files.first().and_then(|_| self.candidates(".").into_iter().next()) else {
            return Vec::new();
        };
        let files_in = |folder| files.iter().filter_map(|file| self.tree.file(&path::join(folder, file))).collect();
        path::ancestors(&current).map(files_in).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()
    }

    /// The manifests whose tasks are meant: the nearest, or in a workspace those that are chosen, or else all.
    pub(super) fn manifests(&self, command: &Command, arguments: &Arguments) -> Vec<&'t Node> {
        if let Some(file) = arguments.values_of(&command.file).next().filter(|_| command.language.is_none()) {
            return self.find_files(&file.text);
        } else if !is_spread(command, arguments) {
            return self.nearest(&command.defined_in);
        }
        let is_read =
            |file: &&String| path::name(file) == "package.json" || command.defined_in.contains(&path::name(file));
        let all = self.parsed.packages(self.tree).iter().filter(is_read);
        let all: Vec<&Node> = all.filter_map(|file| self.tree.file(file)).collect();
        let wanted = arguments.values_of(&command.spreads).chain(arguments.operands.iter().take(command.skip));
        let project =
            arguments.operands.first().filter(|_| command.is_qualified).and_then(|it| it.text.split_once(':'));
        let wanted = wanted.map(|name| &*name.text).chain(project.map(|(project, _)| project));
        let wanted: Vec<String> = wanted.take(16).map(path::normalize).collect();
        self.spend(all.len() * 16);
        let is_chosen = |node: &&Node| {
            let manifest = self.parsed.manifest(self.tree, node, None);
            let name = manifest.as_ref().and_then(|(_, manifest)| manifest.text_at("name"));
            let fits = |wanted: &String, own: &str| {
                wanted.matches(['*', '{']).count() <= 3 && fast_glob::glob_match(wanted, own)
            };
            wanted
                .iter()
                .any(|wanted| name.is_some_and(|name| fits(wanted, name)) || fits(wanted, path::parent(&node.path)))
        };
        let chosen: Vec<&Node> = all.iter().copied().filter(is_chosen).collect();
        let own = if command.spreads.contains(&"") { self.nearest(&command.defined_in) } else { Vec::new() };
        own.into_iter().chain(if chosen.len() < wanted.len().max(1) { all } else { chosen }).collect()
    }

    /// Evaluates in each chosen package that has a file among the operands, or else once here.
    pub(super) fn in_packages(
        &mut self,
        command: &Command,
        arguments: &Arguments,
        evaluate: impl Fn(&mut Self) -> Value,
    ) -> Value {
        let manifests = if is_spread(command, arguments) { self.manifests(command, arguments) } else { Vec::new() };
        let has_operand = |folder: &&str| {
            let mut operands = arguments.operands.iter().take(WORDS_TRIED);
            operands.any(|word| self.tree.file(&path::normalize(&path::join(folder, &word.text))).is_some())
        };
        let folders: Vec<Value> =
            manifests.iter().map(|it| path::parent(&it.path)).filter(has_operand).map(rooted).collect();
        let outputs: Vec<Value> = folders.iter().map(|folder| self.in_folder(Some(folder), &evaluate)).collect();
        if outputs.is_empty() { evaluate(self) } else { Value::either(&outputs) }
    }
}
