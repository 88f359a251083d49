//! Tables and lists of records: what a loop or an unknown key takes from one, and what is stored in one.

use ecow::EcoString;

use super::Walk;
use super::call_site::Call;
use super::code::LISTED;
use super::objects::{FIELDS, object, sets_apart};
use super::value::{Referent, Taint, Value};
use crate::syntax::code::Binding;

/// One record that stands for each of a list's, if that is a list of records.
pub(super) fn any_record(list: &Value) -> Option<Value> {
    let is_record = |it: &Value| it.keys().count() == it.entries().len().max(1);
    if list.entries().len() > LISTED || !list.entries().iter().all(|(_, element)| is_record(element)) {
        return None;
    }
    let records: Vec<&Value> = list.entries().iter().map(|(_, record)| record).collect();
    let first = records.first()?;
    let any = |key: &EcoString| {
        let values: Vec<Value> = records.iter().filter_map(|record| record.field(key)).cloned().collect();
        (Some(key.clone()), Value::either(&values))
    };
    let fields = first.keys().take(FIELDS).map(any).collect();
    Some(if first.element_count() > 0 { Value::items(fields).tainted_by([list]) } else { object(fields) })
}

/// The same for a list of tuples with `length` parts.
pub(super) fn any_tuple(list: &Value, length: usize) -> Option<Value> {
    let tuples = || list.entries().iter().map(|(_, tuple)| tuple.entries());
    let part = |at: usize| Value::either(&tuples().map(|tuple| tuple[at].1.clone()).collect::<Vec<_>>());
    let fits = (2..FIELDS).contains(&length)
        && tuples().next().is_some()
        && tuples().all(|it| it.len() == length && it.iter().any(|(key, _)| key.is_none()));
    fits.then(|| Value::list((0..length).map(part)))
}

/// The same for the entries of a table. Whether its keys or its values were asked for is not known.
pub(super) fn any_entry(table: &Value) -> Option<Value> {
    let keys = table.keys().take(LISTED).map(|key| Value::shared(key.clone()));
    let mut keys: Vec<Value> = keys.filter(Value::is_telling).collect();
    // A list of variables has their names for keys, and may be one of records.
    if table.keys().count() < table.element_count().max(1) || keys.is_empty() && any_record(table).is_some() {
        return None;
    }
    let value = table.any_element();
    keys.push(value.clone());
    Some(Value::list([Value::either(&keys), value]))
}

/// What a key that is not known may pick from a table, if anything there matters.
pub(super) fn any_telling_entry(table: &Value) -> Option<Value> {
    let values = table.entries().iter().take(LISTED).map(|(_, value)| value);
    let telling: Vec<Value> = values.filter(|value| value.is_telling() || value.is_callable()).cloned().collect();
    (table.element_count() > 0 && !telling.is_empty()).then(|| Value::either(&telling).tainted_by([table]))
}

/// What `dict(…)`, `new Map(…)` and their like make of tables, lists of pairs and named arguments.
pub(super) fn table(call: &Call<'_>) -> Value {
    let entry = |(key, value): &(Option<EcoString>, Value)| match (key, value.entries()) {
        (None, [(_, key), (_, value)]) => (Some(key.text.clone()), value.clone()),
        _ => (key.clone(), value.clone()),
    };
    // The later of two entries counts, and the first is the one that is found.
    let entries = call.arguments.iter().rev().flat_map(|(key, value)| match key {
        Some(key) => vec![(Some((*key).into()), value.clone())],
        None => value.entries().iter().take(LISTED).map(entry).collect(),
    });
    let entries: Vec<_> = entries.take(LISTED).collect();
    if entries.is_empty() && !call.arguments.is_empty() {
        call.opaque()
    } else {
        Value::items(entries).tainted_by(call.values())
    }
}

impl Walk<'_> {
    /// `table.set(key, value)` and `table.update(other)`. Says whether that is what the call does.
    pub(super) fn store_entries(&mut self, call: &Call<'_>, operands: &[Value]) -> bool {
        let is_table = call.receiver.is_some_and(|table| matches!(table.referent, Referent::Items(_)));
        let Some(variable) = call.variable.filter(|_| is_table) else { return false };
        let entries = match operands {
            [_, key, value] => Value::items(vec![(Some(key.text.clone()), value.clone())]),
            _ => table(call),
        };
        if entries.keys().next().is_none() {
            return false;
        }
        self.add_to(variable, &call.data());
        for (key, value) in entries.entries() {
            key.iter().for_each(|key| self.set_entry(variable, key, value.clone(), Binding::Update));
        }
        true
    }

    /// `table.key = value` and `table["key"] = value`.
    pub(super) fn set_entry(&mut self, variable: &str, key: &EcoString, value: Value, mode: Binding) {
        let Some(table) = self.look_up_name(variable).filter(|it| it.entries().len() < LISTED) else { return };
        let earlier = table.field(key).cloned().unwrap_or_default();
        // What is not kept apart would be taken to hold all that the table does.
        if !sets_apart(&value) && !sets_apart(&earlier) && table.taints.iter().all(Taint::is_plain) {
            return;
        }
        let kind = match table.referent {
            Referent::Items(_) => Referent::Items,
            Referent::Object(_) => Referent::Object,
            // A class keeps what its body sets among the variables of its module.
            Referent::Function(_) => return self.set_own_field(&[".", key].concat(), value),
            _ => return,
        };
        let value = match mode {
            Binding::Append => Value::join(&[earlier, value], ""),
            _ if self.overwritten.is_in_branch() => Value::either(&[value, earlier]),
            _ => value,
        };
        self.spend(table.entries().len());
        let others = table.entries().iter().filter(|(other, _)| other.as_ref() != Some(key)).cloned();
        let table = table.clone().holding(others.chain([(Some(key.clone()), value.clone())]).collect(), kind);
        self.change_in_place(variable, table, &value);
    }
}
