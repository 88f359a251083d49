//! Short lists that a single check uses each. `rules/facts/words.toml` explains them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Globs, Words, embedded};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Lists {
    pub invisible_styles: Globs,
    /// JSON escapes a character in these, so they cannot borrow from the binary.
    pub pattern_marks: Vec<String>,
    pub open_listeners: Vec<String>,
    pub hook_approvals: Words,
    pub hook_context_field: &'static str,
    pub skill_parts: Words,
    pub descriptions: Words,
    pub grave_effects: Words,
    pub grave_in_plugins: Words,
    pub plugin_endings: Words,
    pub path_members: Words,
    pub built_command_mark: &'static str,
    pub root_marks: Words,
    pub container_folders: Words,
    pub workspaces_folder: &'static str,
    pub task_aliases: Words,
    pub plugin_modules: Words,
    pub workspace_files: Words,
    pub bypass_words: Words,
    pub pattern_methods: Words,
    pub public_key_ending: &'static str,
    pub call_method: &'static str,
    pub task_lines: Words,
    pub task_arguments: &'static str,
    pub default_keys: Words,
    pub option_name_keys: Words,
    pub option_tables: Words,
    pub option_values: &'static str,
    pub option_parser: &'static str,
    pub archived_keys: Words,
    pub archive_buffers: Words,
    pub local_listeners: Words,
    pub route_methods: Words,
    pub event_listeners: Words,
    pub event_emitters: Words,
    pub query_methods: Words,
    pub dropping_statements: Words,
    pub harmless_claims: Words,
    pub offline_claims: Words,
    pub folder_changes: Words,
    pub host_tests: Words,
    pub redactions: Words,
    pub temporary_marks: Words,
    pub task_needs: Words,
    pub package_entries: Words,
    pub import_aliases: Vec<(&'static str, &'static str)>,
    pub install_marks: Words,
    pub bare_documents: Words,
    pub sample_kinds: Words,
    pub command_endings: Words,
    pub credential_labels: Words,
    pub address_fields: Words,
    pub process_options: Words,
    pub write_flags: Words,
    pub stream_joins: Words,
    pub leftover_tests: Words,
    pub registry_writers: Words,
    pub main_functions: Words,
    pub python_roots: Words,
    pub container_privileges: Words,
    pub idle_flags: Words,
    pub entry_guards: Words,
    pub codeowners_files: Words,
}

pub(crate) static WORDS: LazyLock<Lists> = LazyLock::new(|| embedded!("words"));
