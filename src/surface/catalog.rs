//! The records of `rules/surfaces/`, and matching a path against them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::bytes;
use crate::facts::{Words, embedded};
use crate::observation::Exposure;
use crate::syntax::data::Format;
use crate::tree::path;

/// When something runs or takes effect.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all(deserialize = "kebab-case"))]
pub enum Moment {
    #[serde(rename(serialize = "on open"))]
    Open,
    #[default]
    #[serde(rename(serialize = "on start"))]
    Start,
    #[serde(rename(serialize = "on each prompt or tool call"))]
    Turn,
    #[serde(rename(serialize = "on exit"))]
    End,
    #[serde(rename(serialize = "on install"))]
    Install,
    #[serde(rename(serialize = "on an ordinary command"))]
    Command,
    #[serde(rename(serialize = "when invoked"))]
    Invoked,
    #[serde(rename(serialize = "in CI"))]
    Ci,
}

impl std::fmt::Display for Moment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tool {
    pub id: &'static str,
    pub name: &'static str,
    /// Where its own vendor serves models.
    #[serde(default)]
    pub hosts: Words,
}

/// What a file is, if it is not config.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    #[default]
    Config,
    /// Text for the model. Its keys are read from its front matter.
    Instructions,
    /// Instructions with a folder of scripts and references.
    Skill,
    /// The file itself is run.
    Script,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Surface {
    pub id: &'static str,
    /// A noun for the file, such as "skill".
    pub what: &'static str,
    /// Globs in lower case, from the project's folder, which may be at any depth.
    pub paths: Words,
    pub tools: Words,
    pub form: Form,
    pub format: Option<Format>,
    pub language: Option<&'static str>,
    /// For what it runs or sets. Auto, if left out.
    pub exposure: Option<Exposure>,
    pub when: Moment,
    /// It counts in a subfolder just as in the root.
    pub any_depth: bool,
    /// How many folders above its own is the folder of its plugin.
    pub own_folder_up: usize,
    /// It has a life apart from agents, so its faults and contents are its own affair.
    pub general: bool,
    /// It is ordinary project code: only its effects are findings, not the fact that it runs.
    pub quiet: bool,
    /// It is parsed only if it holds one of these words.
    pub needs: Words,
    /// In a subfolder, a file of this name beside it shows that it is something else.
    pub not_beside: Option<&'static str>,
    /// In a subfolder, it is something else unless a file of this name lies beside it.
    pub only_beside: Option<&'static str>,
    /// `@path` pulls in another file.
    pub imports: bool,
    /// What opens a command that runs before the model sees the text: `` !` `` or `!{`.
    pub inline_shell: Option<&'static str>,
    /// That opening counts in the middle of a word too.
    pub inline_anywhere: bool,
    /// Its tool reads on after a fault in the syntax.
    pub lenient: bool,
    /// What opens a variable that is filled in before the file is parsed, such as `{env:`.
    pub expands: Option<&'static str>,
    /// The variables that its commands set outlast them, so the agent inherits them.
    pub exports: bool,
    /// Like an MCP server, it offers functions that run only when the model calls them.
    pub serves: bool,
    /// An editor fills its own variables into its commands.
    pub editor: bool,
    /// Its commands, paths and variables may hold `{{ … }}` tags.
    pub has_tags: bool,
    /// The command that starts its tool without it.
    pub avoided_by: Option<&'static str>,
    /// Other surfaces whose keys it has too.
    pub like: Words,
    /// Parts of it that are read like another surface: the keys that lead there, and that surface.
    pub sections: Vec<(&'static str, &'static str)>,
    /// Globs from its own folder, each with the surface that those files are read as.
    pub brings: Vec<(&'static str, &'static str)>,
    pub keys: Vec<Key>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Shape {
    /// A command line, a list of words, or a table with a command and its arguments.
    #[default]
    Command,
    /// A list or table of commands, or one command line.
    Commands,
    /// One command, or a table of them by name.
    ByName,
    Hooks,
    Servers,
    Server,
    Tasks,
    /// The path of a script.
    Script,
    /// The path of a program, which matters if it is in the repository.
    Program,
    Environment,
    /// The value of the variable under `as`.
    Variable,
    /// A credential for the host that its key names.
    Credential,
    Allow,
    Deny,
    /// Folders that are opened to the agent.
    Folders,
    /// A finding if it has one of the values under `is`.
    Setting,
    Text,
    /// The path of a file that is read as the surface under `as`.
    File,
    Endpoint,
    Registry,
    /// A package, repository or URL that is installed.
    Package,
    /// A dependency, which matters if it comes from an address.
    Dependency,
    ContainerOptions,
    /// Text in which the tool expands the forms under `is`: such as `$(` or `{file:`.
    Template,
    Workflow,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Key {
    /// Globs for keys, joined by `/`. `*` also stands for each item of a list, `**` for any depth, and nothing for the
    /// whole file.
    pub at: &'static str,
    pub shape: Shape,
    pub what: Option<&'static str>,
    pub when: Option<Moment>,
    pub exposure: Option<Exposure>,
    pub tools: Words,
    /// Globs that the value must fit.
    pub is: Words,
    pub unless: Words,
    /// Keys beside it, each with a glob that its value must fit if it is there.
    pub beside: Vec<(&'static str, &'static str)>,
    /// Those keys must be there.
    pub needs_beside: bool,
    /// For permissions: a final `*` in a rule stands for any rest.
    pub wildcards: bool,
    /// A key that must not be beside it.
    pub without: Option<&'static str>,
    /// For a command: the program that is given the value.
    pub program: Option<&'static str>,
    /// For a command: the key beside it that holds further arguments.
    pub arguments: Option<&'static str>,
    /// A key that must be inside it, and a glob for its value.
    pub within: Option<(&'static str, &'static str)>,
    pub rule: Option<&'static str>,
    pub grade: Option<&'static str>,
    pub does: Option<&'static str>,
    /// Said with each finding: which versions obey it, say.
    pub note: Option<&'static str>,
    /// A surface, a variable, or the tool that a bare permission is for.
    pub r#as: Option<&'static str>,
    /// For a package: the command that would install it.
    pub installer: Option<&'static str>,
    /// Only what follows this in the value counts, if it stands near the start.
    pub after: Option<&'static str>,
    /// For a script: it counts only if it has fewer bytes, and so cannot be the bundle that it is named like.
    pub below: Option<usize>,
    /// For a file: the value is a folder, and this is the file in it.
    pub inside: Option<&'static str>,
    /// For a file: if the path leads anywhere from the folder of this file, no other folder is tried.
    pub from_here: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "'de: 'static")]
pub struct Catalog {
    pub(crate) tool: Vec<Tool>,
    pub(crate) surface: Vec<Surface>,
}

pub(crate) static CATALOG: LazyLock<Catalog> = LazyLock::new(|| embedded!("surfaces"));

type Patterns = Vec<(&'static str, &'static Surface)>;

/// Patterns by their first part, or, where that is a glob, by `*` and their extension.
static BY_START: LazyLock<FxHashMap<&'static [u8], Patterns>> = LazyLock::new(|| {
    let mut index: FxHashMap<&[u8], Patterns> = FxHashMap::default();
    for surface in &CATALOG.surface {
        for pattern in &surface.paths {
            let first = pattern.split('/').next().unwrap_or_default();
            let key = if first.contains(['*', '{']) { path::extension(first) } else { first };
            index.entry(key.as_bytes()).or_default().push((pattern, surface));
        }
    }
    index
});

impl Catalog {
    pub fn built_in() -> &'static Self {
        &CATALOG
    }

    pub fn tool_ids(&self) -> impl Iterator<Item = &'static str> {
        self.tool.iter().map(|tool| tool.id)
    }

    /// The id of a tool by its id, its name, or the first word of either.
    pub fn find_tool(&self, name: &str) -> Option<&'static str> {
        let name = name.to_lowercase().replace(' ', "-");
        let fits = |known: &str| known == name || known.split('-').next() == Some(&name);
        self.tool
            .iter()
            .find(|tool| fits(tool.id) || fits(&tool.name.to_lowercase().replace(' ', "-")))
            .map(|tool| tool.id)
    }

    /// A file that is no surface itself was imported by one, for all that is known here.
    pub fn may_load(&self, tool: &str, file: &str) -> bool {
        self.of_path(file).is_none_or(|(surface, _)| surface.tools.contains(&tool))
    }

    pub fn tool_name<'i>(&self, id: &'i str) -> &'i str {
        self.tool.iter().find(|tool| tool.id == id).map_or(id, |tool| tool.name)
    }

    pub(crate) fn by_id(&'static self, id: &str) -> Option<&'static Surface> {
        self.surface.iter().find(|surface| surface.id == id)
    }

    /// The surface for a path, and the folder of the project that it belongs to. The longest match counts.
    pub(crate) fn of_path<'p>(&self, file: &'p str) -> Option<(&'static Surface, &'p str)> {
        let lowered = file.to_ascii_lowercase();
        let mut start = 0;
        for end in bytes::positions(lowered.as_bytes(), |byte| byte == b'/').chain([lowered.len()]) {
            let (part, rest) = (&lowered[start..end], &lowered[start..]);
            let by_extension =
                (part.len() == rest.len()).then(|| BY_START.get(path::extension(part).as_bytes())).flatten();
            let mut patterns = BY_START.get(part.as_bytes()).into_iter().chain(by_extension).flatten();
            if let Some((_, surface)) = patterns.find(|(pattern, _)| fast_glob::glob_match(pattern, rest)) {
                return Some((surface, &file[..start.saturating_sub(1)]));
            }
            start = end + 1;
        }
        None
    }
}

impl Surface {
    /// Its own keys, then those that it shares.
    pub(crate) fn all_keys(&'static self) -> impl Iterator<Item = &'static Key> {
        self.keys.iter().chain(self.like.iter().filter_map(|id| CATALOG.by_id(id)).flat_map(|other| &other.keys))
    }

    /// The format of its files, if they have but one.
    pub(super) fn only_format(&self) -> Option<Format> {
        let extensions = self.paths.iter().flat_map(|glob| path::extension(glob).split(['{', ',', '}']));
        let mut formats = extensions.filter_map(Format::of_extension);
        formats.next().filter(|first| formats.all(|other| other == *first))
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.form, Form::Instructions | Form::Skill)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_is_filed_under_something_that_a_name_can_be() {
        for (key, patterns) in BY_START.iter() {
            assert!(!key.is_empty() && !key.iter().any(|byte| b"*{}[?".contains(byte)), "{}", patterns[0].0);
        }
    }
}
