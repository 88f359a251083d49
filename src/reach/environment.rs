//! What setting a variable makes run, and which variables the agent will inherit.

use ecow::EcoString;

use super::branches::Store;
use super::call_site::Call;
use super::tables::table;
use super::value::{Taint, Value};
use super::{Export, ROOT, Walk};
use crate::facts::commands::{self, Command};
use crate::facts::variables::{self, Role, VARIABLES};
use crate::facts::{calls, is_hole, languages};
use crate::source::Origin;
use crate::tree::Node;

/// How many variables of note are kept for one trigger.
const EXPORTS: usize = 64;

/// The names and values that a call puts into the environment, if it does that and one of them matters.
pub(super) fn variables_set_by(
    role: calls::Role,
    call: &Call<'_>,
    operands: &[Value],
) -> Option<Vec<(EcoString, Value)>> {
    let is_environment = |value: &Value| *value.taints == [Taint::Environment] && value.entries().is_empty();
    let pairs = match (role, operands) {
        (calls::Role::SetVariable, [name, value]) => vec![(name.text.clone(), value.clone())],
        (_, [whole, ..]) if !is_environment(whole) => return None,
        (calls::Role::PickOrSet, [_, name, value]) => vec![(name.text.clone(), value.clone())],
        // `Object.assign(process.env, table)` has two operands, and a copy such as `dict(os.environ, A="b")` one.
        (calls::Role::Store, [_, ..]) | (calls::Role::Table, [_, _]) => {
            table(call).entries().iter().filter_map(|(name, value)| Some((name.clone()?, value.clone()))).collect()
        }
        _ => return None,
    };
    pairs.iter().any(|(_, value)| value.is_telling()).then_some(pairs)
}

impl Walk<'_> {
    /// Sets a variable in the environment of a script, which programs that are started from then on see.
    pub(super) fn set_for_programs(&mut self, name: &str, value: &Value, at: &Origin) {
        if !name.contains(char::is_lowercase) && value.is_telling() {
            self.spend(value.text.len() / 4);
            self.assign(name, value.clone(), at);
        }
    }

    /// Sets a variable. Some make other programs load a file or run a command.
    pub(super) fn assign(&mut self, name: &str, value: Value, at: &Origin) {
        let name = &*EcoString::from(self.variable_meant_by(name));
        let may_count = name.bytes().all(|byte| !byte.is_ascii_lowercase()) || name.starts_with(VARIABLES.in_any_case);
        if let Some(meaning) = may_count.then(|| variables::meaning(name, &value.text)).flatten() {
            let present = |walk: &Self, file: &str| {
                (!walk.find_files(file).is_empty() || walk.written_at(file).is_some()).then(|| Value::text(file))
            };
            let files: Vec<Value> = match meaning.role {
                Role::Script | Role::Library => value.text.split(':').filter_map(|file| present(self, file)).collect(),
                Role::NodeOptions => {
                    let words: Vec<&str> =
                        value.text.split([' ', '=']).map(|word| word.trim_matches(['"', '\''])).collect();
                    words
                        .windows(2)
                        .filter(|pair| variables::is_preload_flag(pair[0]))
                        .map(|pair| Value::text(pair[1]))
                        .collect()
                }
                Role::Folder => {
                    self.extend_module_path(&value);
                    let run = meaning.files.iter().filter(|(_, surface)| surface.is_empty());
                    run.flat_map(|(file, _)| value.text.split(':').map(move |folder| format!("{folder}/{file}")))
                        .filter_map(|file| present(self, &file))
                        .collect()
                }
                Role::SearchPath => {
                    let folders = value.text.split(':').flat_map(|folder| self.candidates(folder).into_iter().next());
                    self.search_path
                        .extend(folders.take(64_usize.saturating_sub(self.search_path.len())).collect::<Vec<_>>());
                    Vec::new()
                }
                _ => Vec::new(),
            };
            let language = if meaning.role == Role::NodeOptions {
                languages::named("javascript")
            } else {
                meaning.language.and_then(languages::named)
            };
            files.iter().for_each(|file| drop(self.run_file(file, language, &[], at)));
        }
        self.set(Store::Shell, name, value);
    }

    /// Lists a variable, unless `assign` follows all that it does.
    pub(super) fn export(&mut self, name: &str, value: &Value, at: &Origin) {
        let is_followed = |role| matches!(role, Role::Script | Role::Library | Role::NodeOptions);
        if !self.start.exports
            || !self.frame.called.is_own()
            || variables::meaning(name, &value.text).is_none_or(|it| is_followed(it.role))
        {
            return;
        }
        for variant in value.variants() {
            self.spend(self.chain.exports.len() + variant.text.len());
            let value = variant.text.as_str().replace(ROOT, ".").replace(is_hole, "${_}");
            if self.chain.exports.len() >= EXPORTS {
                return self.give_up("sets more variables than are followed", at);
            } else if !self.chain.exports.iter().any(|known| known.name == name && known.value == value) {
                self.chain.exports.push(Export { name: name.to_owned(), value, origin: at.clone() });
            }
        }
    }

    /// The file of variables that a command such as `dotenv` sources. What is not a program can only be meant as that.
    pub(super) fn variables_file<'a>(&self, command: &Command, operands: &'a [Value]) -> Option<&'a str> {
        let implied = command.implied?;
        let is_program = |name: &str| {
            let has_language = |node: &&Node| {
                self.parsed.data(self.tree, node).is_none_or(|it| languages::of_file(&node.path, &it.text).is_some())
            };
            commands::is_known(name)
                || languages::of_file(name, "").is_some()
                || self.find_files(name).iter().any(has_language)
        };
        match operands {
            [] => Some(implied),
            [only] if !is_program(&only.text) => Some(&only.text),
            _ => None,
        }
    }

    /// Runs text that the agent's shell will source.
    pub(super) fn source_for_agent(&mut self, content: &Value, at: &Origin) {
        let outer = (self.start.exports, self.captured);
        (self.start.exports, self.captured) = (true, true);
        self.run_text(content, languages::shell(), &[], at);
        (self.start.exports, self.captured) = outer;
    }
}
