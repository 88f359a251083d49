//! The user's agent files: where they lie, and which of them a tool loads.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::is_document;
use crate::error::Error;
use crate::facts::doctor::{Facts, Plugins};
use crate::facts::languages;
use crate::limits;
use crate::source::Source;
use crate::syntax::data::{self, Format, Value};
use crate::syntax::imports;
use crate::tree::path;

pub(super) struct Home<'h> {
    pub folder: &'h Path,
    pub variables: &'h BTreeMap<String, OsString>,
    pub facts: Facts,
}

impl Home<'_> {
    fn on_disk(&self, file: &str) -> PathBuf {
        let (first, rest) = file.split_once('/').unwrap_or((file, ""));
        let moved = self
            .facts
            .moved_by
            .iter()
            .filter(|(folder, _)| *folder == first)
            .find_map(|(_, variable)| self.variables.get(*variable));
        moved
            .filter(|folder| !folder.is_empty())
            .map_or_else(|| self.folder.join(file), |folder| Path::new(folder).join(rest))
    }

    /// These are the user's own files, so links are followed: many people keep them in a repository of dotfiles.
    pub(super) fn files(&self) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let mut files = Vec::new();
        for name in &self.facts.reads {
            let root = self.on_disk(name);
            let entries = walkdir::WalkDir::new(&root)
                .follow_links(true)
                .into_iter()
                .filter_entry(|entry| !self.facts.left_out.iter().any(|folder| entry.file_name() == *folder));
            for entry in entries.flatten().filter(|entry| {
                entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= limits::FILE_BYTES)
            }) {
                let inside = entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_string_lossy();
                let bytes =
                    std::fs::read(entry.path()).map_err(|cause| Error::Unreadable(entry.path().to_owned(), cause))?;
                files.push((path::normalize(&format!("{name}/{inside}")), bytes));
            }
        }
        // The list grows as it is read, so scripts that scripts name are found too.
        let mut next = 0;
        while let Some((file, bytes)) = files.get(next) {
            for name in self.files_named_in(file, &String::from_utf8_lossy(bytes)) {
                if files.iter().all(|(known, _)| *known != name) {
                    files.extend(std::fs::read(self.on_disk(&name)).map(|bytes| (name, bytes)));
                }
            }
            next += 1;
        }
        Ok(files)
    }

    /// The scripts elsewhere in the home folder that a file names, and the documents that it imports.
    fn files_named_in(&self, file: &str, text: &str) -> Vec<String> {
        let folder = self.folder.to_string_lossy();
        let in_home = |word: &str| {
            let homes = ["~", "$HOME", "${HOME}", &folder];
            homes.iter().find_map(|home| word.strip_prefix(home)?.strip_prefix('/')).map(str::to_owned)
        };
        let imported = if is_document(file) { imports::spans(text) } else { Vec::new() };
        let imported = imported.into_iter().map(|span| &text[span]).filter(|import| is_document(import));
        let imported = imported.map(|import| in_home(import).unwrap_or_else(|| path::join(path::parent(file), import)));
        let is_script = |name: &String| languages::of_file(name, "").is_some() || name.contains("bin/");
        let is_small =
            |metadata: std::fs::Metadata| metadata.is_file() && metadata.len() <= limits::PARSED_BYTES as u64;
        let words = text.split(|c: char| c.is_whitespace() || "\"'`\\;()".contains(c));
        (words.filter_map(in_home).filter(is_script).chain(imported).map(|name| path::normalize(&name)))
            .filter(|name| !path::leaves_root(name) && self.on_disk(name).metadata().is_ok_and(is_small))
            .collect()
    }

    /// As the user would type it.
    pub(super) fn shown(&self, file: &str) -> String {
        let on_disk = self.on_disk(file);
        if on_disk == self.folder.join(file) { format!("~/{file}") } else { on_disk.to_string_lossy().into_owned() }
    }

    /// None if the tool is not in use. A file that is not there yet has no settings.
    pub(super) fn settings(&self, file: &str) -> Option<(Arc<Source>, Value)> {
        let on_disk = Some(self.on_disk(file)).filter(|file| file.parent().is_some_and(Path::is_dir))?;
        let bytes = if on_disk.is_file() { std::fs::read(on_disk).ok()? } else { Vec::new() };
        let source = Source::new(&format!("~/{file}"), &bytes);
        let value = data::parse(if file.ends_with(".toml") { Format::Toml } else { Format::Json }, &source.text).value;
        Some((source, value))
    }

    /// Findings name a file by its usual place.
    pub(super) fn moved_folders(&self) -> Vec<String> {
        let moved = self.facts.moved_by.iter().filter(|(folder, _)| self.on_disk(folder) != self.folder.join(folder));
        moved.map(|(folder, variable)| format!("~/{folder} stands for {} ({variable}).", self.shown(folder))).collect()
    }

    /// Those of `files` that make a plugin or an extension which is in use run something.
    pub(super) fn installed(&self, files: &[(String, Vec<u8>)]) -> Vec<String> {
        let Plugins { folder, key, retired, extensions, loaded } = &self.facts.plugins;
        let settings = self.settings(self.facts.deny_file).map(|(_, root)| root);
        let is_on = |id: &str| settings.as_ref().and_then(|root| root.get(key)?.text_at(id)) == Some("true");
        let is_in_use =
            |root: &str| match root.strip_prefix(folder).map(|it| it.split('/').collect::<Vec<_>>()).as_deref() {
                Some([marketplace, name, _]) => {
                    is_on(&format!("{name}@{marketplace}")) && !self.on_disk(&path::join(root, retired)).exists()
                }
                _ => root.strip_prefix(extensions).is_some_and(|name| !name.contains('/')),
            };
        let is_loaded = |file: &&String| {
            loaded.iter().filter_map(|inside| file.strip_suffix(inside)?.strip_suffix('/')).any(is_in_use)
        };
        files.iter().map(|(file, _)| file).filter(is_loaded).cloned().collect()
    }
}
