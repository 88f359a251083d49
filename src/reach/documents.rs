//! What a script gets from parsing config: a text that it holds, or a file of the target.

use super::Walk;
use super::code::LISTED;
use super::value::{Referent, Taint, Value};
use crate::facts::languages;
use crate::syntax::data::{self, Data, Format};

/// The longest text that is read as config, and the longest file.
const TEXT_BYTES: usize = 4096;
const FILE_BYTES: usize = 16 << 10;

/// `leaf` makes the value of each text in it, and `whole` that of each list and table.
fn converted(value: &data::Value, leaf: &impl Fn(&str) -> Value, whole: &impl Fn(Value) -> Value) -> Value {
    let inner = |value| converted(value, leaf, whole);
    match &value.data {
        Data::Text(text) => leaf(text),
        Data::List(items) => whole(Value::list(items.iter().take(LISTED).map(inner))),
        Data::Map(pairs) => whole(Value::items(
            pairs.iter().take(LISTED).map(|it| (Some(it.key.as_str().into()), inner(&it.value))).collect(),
        )),
    }
}

fn is_place(text: &str) -> bool {
    !text.contains(char::is_whitespace) && (text.starts_with("~/") || text.starts_with("http") && text.contains("://"))
}

impl Walk<'_> {
    pub(super) fn parsed_config(&self, config: &Value) -> Option<Value> {
        if let Referent::Content(file) = &config.referent {
            return self.places_in(file, config);
        }
        let is_json = config.text.len() <= TEXT_BYTES && config.text.starts_with(['{', '[']) && config.is_known();
        is_json.then(|| {
            self.spend(8 * config.text.len());
            converted(&data::parse(Format::Json, &config.text).value, &Value::text, &|it| it).tainted_by([config])
        })
    }

    /// Of a file, only addresses and paths in the home folder are filled in. Its commands are tried where they stand.
    pub(super) fn places_in(&self, file: &str, content: &Value) -> Option<Value> {
        if !self.can_afford_repeats() || !content.taints.iter().all(Taint::is_plain) {
            return None;
        }
        let node = *self.find_files(file).first().filter(|node| languages::is_data_file(&node.path))?;
        let source = self.parsed.data(self.tree, node).filter(|source| source.text.len() <= FILE_BYTES)?;
        self.spend(source.text.len() / 8);
        let (_, config) = self.parsed.manifest(self.tree, node, None)?;
        let unknown = |text: &str| Value::unknown(text).tainted_by([content]);
        let leaf = |text: &str| if is_place(text) { Value::text(text).tainted_by([content]) } else { unknown(text) };
        let whole = |table: Value| Value { text: unknown(&table.text).text, ..table }.tainted_by([content]);
        config.descendants().any(|value| value.text().is_some_and(is_place)).then(|| converted(&config, &leaf, &whole))
    }
}
