//! What `patdown doctor` reads and expects. `rules/facts/doctor.toml` explains it.

use serde::Deserialize;

use super::Words;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Facts {
    pub reads: Words,
    pub left_out: Words,
    pub profiles: (&'static str, &'static str),
    pub moved_by: Vec<(&'static str, &'static str)>,
    pub plugins: Plugins,
    pub deny_file: &'static str,
    pub credential_files: Vec<(&'static str, &'static str)>,
    pub irreversible_commands: Vec<(&'static str, &'static str)>,
    pub check: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Check {
    pub files: Words,
    pub at: Words,
    /// A key beside it that must be true.
    pub only_if: Option<&'static str>,
    pub default: Option<&'static str>,
    pub bad: Words,
    pub grade: Option<&'static str>,
    /// The grade where the file gives the bad value itself.
    pub grade_if_set: Option<&'static str>,
    pub says: &'static str,
    pub good: &'static str,
    /// Further keys for the snippet.
    #[serde(default)]
    pub with: Vec<(&'static str, &'static str)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plugins {
    pub folder: &'static str,
    pub key: &'static str,
    pub retired: &'static str,
    pub extensions: &'static str,
    pub loaded: Words,
}
