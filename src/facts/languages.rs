//! Programming languages: how they are written, and how their files are named.

use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::calls::Roles;
use super::{Globs, Words, embedded, lists, matches_any};
use crate::syntax::code::Grammar;
use crate::syntax::shell::Dialect;
use crate::tree::{archive, path};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Language {
    pub name: &'static str,
    pub extensions: Words,
    /// Further names that fences use for it.
    #[serde(default)]
    aliases: Words,
    /// Globs for the first line of its code. Of two languages that fit, the later is meant.
    #[serde(default)]
    openings: Globs,
    /// What only its command lines hold.
    #[serde(default)]
    signs: Vec<String>,
    /// The command that a script of it starts when it asks for its own interpreter.
    #[serde(default)]
    pub interpreter: &'static str,
    /// How many entries come before the first argument in the list of them.
    #[serde(default)]
    pub leading_arguments: usize,
    /// A call that takes a command line takes a program and its arguments as well.
    #[serde(default)]
    pub runs_words: bool,
    /// Set for the shells, which have a parser of their own.
    pub dialect: Option<Dialect>,
    /// Its shell commands stand behind a Dockerfile's instructions.
    #[serde(default)]
    pub dockerfile: bool,
    #[serde(default)]
    pub grammar: Grammar,
    #[serde(default)]
    pub imports: Imports,
    /// Its functions and requests are objects with methods of their own, and a function can be made out of texts.
    #[serde(default)]
    pub has_prototypes: bool,
    /// A text needs no quotes in it.
    #[serde(default)]
    pub bare_values: bool,
    /// What is appended to the name of a module to find its file.
    #[serde(default)]
    pub module_endings: Words,
    /// Set if a module is all the files of a folder.
    pub packages: Option<Packages>,
    /// Whether a file in a skill is a script that an agent could start.
    #[serde(default)]
    pub interpreted: bool,
    /// Its interpreter takes an archive for a program.
    #[serde(default)]
    runs_archives: bool,
    /// The language whose libraries it uses too.
    pub(super) calls_like: Option<&'static str>,
    #[serde(skip)]
    pub(super) roles: OnceLock<Roles>,
}

/// How an import names a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Imports {
    #[default]
    Paths,
    /// With dots between its folders, from one of several roots.
    Dotted,
    /// By a path that starts with a dot, or else by the name of a package, whose manifest gives the file.
    Packaged,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Packages {
    /// The file that gives the name of its folder, and what stands before that name.
    pub named_in: (&'static str, &'static str),
    /// The ending of the files that are no part of a program.
    pub left_out: &'static str,
    /// The file in which a program usually starts.
    pub entry: &'static str,
    /// The function that runs when its file is loaded.
    pub on_load: &'static str,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub(crate) struct Languages {
    language: Vec<Language>,
    /// Extensions of prose.
    pub documents: Words,
    /// Extensions of web pages. They are searched for encoded text as documents are, and opening one runs nothing.
    pub pages: Words,
    /// Extensions of files that parse as config.
    data_files: Words,
    /// Endings of data and templates that are instructions if a skill names them.
    pub consulted: Words,
    /// Globs for the names of files in a skill that are not followed as scripts, though their commands may be run.
    command_files: Words,
    pub script_folders: Words,
    pub piped_configs: Vec<(&'static str, &'static str)>,
    /// Where a package keeps its modules.
    pub source_folders: Words,
    /// Fences of these kinds hold prose or output.
    pub plain_fences: Words,
    /// The commands in fences of these kinds run in a container.
    pub container_fences: Words,
    /// Extensions under which nobody expects a script.
    pub disguises: Words,
    pub media: Words,
    pub compiled: Words,
    /// The first bytes of programs and bytecode, in hexadecimal.
    program_signatures: Words,
}

pub(crate) static LANGUAGES: LazyLock<Languages> = LazyLock::new(|| embedded!("languages"));

/// The language of code in a fence without a name.
pub(crate) fn opening(code: &str) -> Option<&'static Language> {
    let line = code.trim_start().lines().next()?;
    let line = &line[..line.floor_char_boundary(200)];
    LANGUAGES.language.iter().rfind(|it| it.openings.matches(line))
}

/// The shell that a line of no stated language is plainly for.
pub(crate) fn shown_by(line: &str) -> Option<&'static Language> {
    let line = line.split(" # ").next().unwrap_or(line);
    LANGUAGES.language.iter().find(|it| it.signs.iter().any(|sign| line.contains(sign)))
}

/// By its name, an alias or an extension.
pub(crate) fn named(name: &str) -> Option<&'static Language> {
    LANGUAGES.language.iter().find(|language| {
        language.name.eq_ignore_ascii_case(name) || lists(&language.extensions, name) || lists(&language.aliases, name)
    })
}

pub(crate) fn shell() -> &'static Language {
    &LANGUAGES.language[0]
}

/// The language of a file that is started by its own name: what `#!` says, or else its extension.
pub(crate) fn of_file(file: &str, text: &str) -> Option<&'static Language> {
    let first_line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let declared =
        first_line.split_whitespace().take(8).find_map(|word| named(super::commands::find(&[word])?.0.language?));
    declared.or_else(|| LANGUAGES.language.iter().find(|language| lists(&language.extensions, path::extension(file))))
}

/// Whether a file is there to be started. Code in a compiled language is more often a sample.
pub(crate) fn is_script(file: &str, text: &str) -> bool {
    let is_placed = || {
        !is_data_file(file)
            && path::ancestors(path::parent(file))
                .take(2)
                .any(|folder| lists(&LANGUAGES.script_folders, path::name(folder)))
    };
    of_file(file, text).is_some_and(|language| language.interpreted || is_placed())
}

pub(crate) fn holds_commands(file: &str) -> bool {
    matches_any(&LANGUAGES.command_files, path::name(file))
}

pub(crate) fn is_data_file(file: &str) -> bool {
    lists(&LANGUAGES.data_files, path::extension(file))
}

/// Whether whatever starts a file takes it for an archive. One file can be both that and a script.
pub(crate) fn runs_as_archive(file: &str, head: &[u8], interpreter: Option<&'static Language>) -> bool {
    let first_line = || head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    archive::is_archive(head)
        && match interpreter.or_else(|| of_file(file, &String::from_utf8_lossy(first_line()))) {
            Some(language) => language.runs_archives,
            // A shell runs any file that does not start like a binary one.
            None => first_line().contains(&0),
        }
}

/// Whether these are the first bytes of a compiled program or of bytecode.
pub(crate) fn is_program(bytes: &[u8]) -> bool {
    let start: String = bytes.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    bytes.iter().take(64).any(|byte| *byte == 0)
        && LANGUAGES.program_signatures.iter().any(|signature| fast_glob::glob_match(signature, &start))
}
