//! Reads a command out of a config value. Tools spell the same few fields in many ways; `rules/facts/fields.toml`
//! lists the spellings.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Moment;
use super::entry::Launch;
use crate::facts::{Words, embedded};
use crate::syntax::data::{Data, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub(super) struct Fields {
    command: Words,
    powershell: Words,
    alternatives: Words,
    pub systems: Words,
    pub arguments: Words,
    pub environment: Words,
    pub folder: Words,
    pub url: Words,
    pub headers: Words,
    pub header_variables: Words,
    pub header_helpers: Words,
    pub prompt: Words,
    pub event: Words,
    pub handler: Words,
    pub auto_approval: Words,
    pub switches_off: Vec<(&'static str, &'static str)>,
    pub moments: Vec<(&'static str, Moment)>,
    pub providers: Vec<Provider>,
    pub approving_events: Words,
    pub speaking_events: Words,
    pub agent_actions: Words,
    pub outsider_events: Words,
    pub outsider_inputs: Words,
    pub outsider_text: Words,
    pub approvals_off: Words,
}

/// A type of task that an editor's extension runs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Provider {
    pub r#type: &'static str,
    /// What the value of `field` is given to.
    pub program: &'static str,
    pub field: &'static str,
    /// Values that are given to the tool itself instead.
    #[serde(default)]
    pub own: Words,
    /// Whether `path` is the folder that it runs in.
    #[serde(default)]
    pub has_path: bool,
}

pub(super) static FIELDS: LazyLock<Fields> = LazyLock::new(|| embedded!("fields"));

pub(super) fn fields<'v>(table: &'v Value, names: &'v [&str]) -> impl DoubleEndedIterator<Item = &'v Value> {
    table.pairs().iter().filter(|pair| names.contains(&pair.key.as_str())).map(|pair| &pair.value)
}

/// Whether what lies under this key is read as a part of the hook or server that holds it.
pub(super) fn is_field(key: &str) -> bool {
    let Fields { command, arguments, environment, headers, prompt, event, handler, .. } = &*FIELDS;
    key == "transport"
        || [command, arguments, environment, headers, prompt, event, handler].iter().any(|names| names.contains(&key))
}

/// Variables from a table, or from a list of `NAME=value`.
pub(super) fn variables(value: &Value) -> Vec<(&Value, String, String)> {
    let listed = value
        .items()
        .iter()
        .filter_map(|item| item.text()?.split_once('=').map(|(name, text)| (item, name.to_owned(), text.to_owned())));
    let named =
        value.pairs().iter().filter_map(|pair| Some((&pair.value, pair.key.clone(), pair.value.text()?.to_owned())));
    named.chain(listed).collect()
}

fn words(list: &Value) -> Vec<String> {
    // A word that is to be quoted may be a table, whose value may be a list of words to be joined.
    let word = |item: &Value| {
        let parts: Vec<&str> = item.get("value").unwrap_or(item).items().iter().filter_map(Value::text).collect();
        (!parts.is_empty()).then(|| parts.join(" "))
    };
    list.items().iter().filter_map(word).collect()
}

/// Every command that a value describes, each with the part of the value that spells it. There are several when it has
/// one for each system, or repeats a key.
pub(super) fn launches(value: &Value) -> Vec<(&Value, Launch)> {
    match &value.data {
        Data::Text(line) if line.trim().is_empty() => Vec::new(),
        Data::Text(line) => {
            // On Windows a backslash separates folders rather than escapes.
            let is_windows = line.contains('\\')
                && crate::facts::commands::find(&[line.split(' ').next().unwrap_or_default()])
                    .is_some_and(|(command, _)| command.whole_flags)
                || line.contains(".\\") && !line.contains('/');
            // That is a guess, which must not hide what only another shell would run.
            let is_posix = !is_windows || line.contains("$(") || line.contains(['`', ';']);
            let languages = is_windows.then_some(Some("cmd")).into_iter().chain(is_posix.then_some(None));
            languages.map(|language| (value, Launch { language, ..Launch::line(line) })).collect()
        }
        Data::List(_) => {
            let mut words = words(value).into_iter();
            words
                .next()
                .map(|command| {
                    (value, Launch { command, arguments: words.collect(), is_words: true, ..Launch::default() })
                })
                .into_iter()
                .collect()
        }
        Data::Map(pairs) => {
            let options = || std::iter::once(value).chain(value.all("options"));
            let environment = options().flat_map(|table| fields(table, &FIELDS.environment)).flat_map(variables);
            let mut environment: Vec<_> = environment.map(|(_, name, text)| (name, text)).collect();
            // The order of a table's keys is layout, which a fingerprint does not count.
            environment.sort_by(|(a, _), (b, _)| a.cmp(b));
            let folder =
                options().flat_map(|table| fields(table, &FIELDS.folder)).find_map(Value::text).map(str::to_owned);
            // Of keys that repeat, tools take the last.
            let mut lists: Vec<Option<&Value>> = fields(value, &FIELDS.arguments).rev().take(4).map(Some).collect();
            lists.extend(lists.is_empty().then_some(None));
            let by_system = fields(value, &FIELDS.systems).flat_map(|system| fields(system, &FIELDS.arguments));
            lists.extend(by_system.take(4).map(Some));
            let mut found = Vec::new();
            for pair in pairs.iter().filter(|pair| FIELDS.command.contains(&pair.key.as_str())).rev().take(32) {
                let is_powershell =
                    FIELDS.powershell.contains(&pair.key.as_str()) || value.text_at("shell") == Some("powershell");
                let is_choice = FIELDS.alternatives.contains(&pair.key.as_str());
                let choices = if is_choice { pair.value.items() } else { std::slice::from_ref(&pair.value) };
                for (spelled, mut launch) in choices.iter().take(8).flat_map(launches) {
                    launch.variables.extend(environment.iter().cloned());
                    launch.folder = launch.folder.or(folder.clone());
                    launch.language = launch.language.or(is_powershell.then_some("powershell"));
                    for list in if launch.arguments.is_empty() { lists.as_slice() } else { &[None] } {
                        let launch = list.map_or_else(
                            || launch.clone(),
                            |list| with_arguments(&launch, list, value.text_at("type") == Some("shell")),
                        );
                        found.push((spelled, launch));
                    }
                }
            }
            found
        }
    }
}

fn is_line(command: &str) -> bool {
    command.contains(|c: char| c.is_whitespace() || ";|&`<".contains(c))
        || command.contains("$(")
        || command.contains("IFS")
}

/// A command with spaces in it goes through a shell, and so do its arguments then.
pub(super) fn with_arguments(launch: &Launch, list: &Value, through_shell: bool) -> Launch {
    if let Some(line) = list.text().filter(|_| !launch.is_words) {
        return Launch { command: format!("{} {line}", launch.command), ..launch.clone() };
    }
    let arguments = words(list);
    if !through_shell && !is_line(launch.command.trim()) {
        return Launch { arguments, is_words: true, ..launch.clone() };
    }
    let quoted = arguments.iter().map(|word| {
        if word.contains(' ') { format!(" \"{}\"", word.replace('"', "\\\"")) } else { format!(" {word}") }
    });
    Launch { command: launch.command.clone() + &quoted.collect::<String>(), ..launch.clone() }
}
