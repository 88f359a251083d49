//! Environment variables that stand for a known folder, and those that change what runs or where traffic goes.

use std::sync::LazyLock;

use serde::Deserialize;

use super::globs::Pairs;
use super::{Globs, Words, embedded, matches_any};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Variables {
    pub project: Words,
    pub own_folder: Words,
    pub script: Words,
    pub script_folder: Words,
    pub current_folder: Words,
    fixed: Vec<(&'static str, &'static str)>,
    pub sourced_by_agent: Words,
    preload_flags: Words,
    pub optional_prefixes: Words,
    pub option_value: &'static str,
    pub pattern_match: (&'static str, &'static str),
    pub in_any_case: &'static str,
    pub common_tools: Words,
    pub editor: Editor,
    pub tags: Tags,
    pub environment_marks: Words,
    variable: Vec<Variable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Variable {
    names: Globs,
    pub role: Role,
    /// The values that matter. Any, if left out.
    #[serde(default)]
    values: Words,
    pub language: Option<&'static str>,
    /// For `folder`: the files in it that are used, each with the surface that reads it, or none if it is run.
    #[serde(default)]
    pub files: Vec<(&'static str, &'static str)>,
    /// An ordinary application sets it for itself, so it means nothing outside an agent's own files.
    #[serde(default)]
    pub shared_with_applications: bool,
    /// The surfaces in which it is taken for the application's.
    #[serde(default)]
    pub ignored_in: Words,
    /// Globs for the surfaces, outside an agent's own files, in which projects commonly give it a named host.
    #[serde(default)]
    pub milder_in: Words,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    Endpoint,
    /// Where a tool other than the agent signs in. Teams have their own.
    Service,
    Registry,
    Command,
    Script,
    NodeOptions,
    SearchPath,
    Library,
    Folder,
    Instructions,
    ChecksOff,
    SandboxOff,
    ContainerOptions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Editor {
    pub tool: &'static str,
    pub settings: &'static str,
    pub setting: &'static str,
    pub folder: &'static str,
    pub separators: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tags {
    pub table: &'static str,
    pub computed: &'static str,
    pub scopes: Words,
    pub controls: Words,
    pub renamed: Vec<(&'static str, &'static str)>,
}

pub(crate) static VARIABLES: LazyLock<Variables> = LazyLock::new(|| embedded!("variables"));

/// The value that `name` has on every machine, as far as an audit cares.
pub(crate) fn fixed(name: &str) -> Option<&'static str> {
    VARIABLES.fixed.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
}

/// What setting `name` to `value` does, if it does anything of note.
pub(crate) fn meaning(name: &str, value: &str) -> Option<&'static Variable> {
    let fits = |known: &str| known.eq_ignore_ascii_case(name) || fast_glob::glob_match(known, name);
    let pairs = Pairs::of(name.as_bytes());
    let is_named = |variable: &Variable| variable.names.possible(pairs).any(fits);
    VARIABLES
        .variable
        .iter()
        .find(|variable| is_named(variable) && (variable.values.is_empty() || matches_any(&variable.values, value)))
}

/// Node allows quotes around a flag, and underscores in it.
pub(crate) fn is_preload_flag(word: &str) -> bool {
    VARIABLES.preload_flags.contains(&word.trim_matches('"').replace('_', "-").as_str())
}
