//! Loops and comprehensions. One round stands for all elements, except those that would be lost among the others.

use super::Walk;
use super::code::LISTED;
use super::tables::{any_entry, any_record, any_tuple};
use super::value::{Referent, Value};
use crate::facts::commands;
use crate::syntax::code::{Binding, Expression, Loop};

/// How many elements of one list get a round of their own.
const SINGLE_ROUNDS: usize = 8;

/// One value cannot stand for several lists, and a choice is joined to only one other.
fn goes_singly(element: &Value) -> bool {
    let leads_out = |part: &Value| part.leads_out() || part.entries().iter().take(LISTED).any(|(_, it)| it.leads_out());
    match element.entries() {
        [] => element.text.starts_with('~'),
        [(None, program), _, ..] if commands::is_known(&program.text) => true,
        parts => parts.iter().take(LISTED).any(|(_, part)| leads_out(part)),
    }
}

/// A list for each element that gets a round of its own, and one for all the others where the first of those stood.
fn rounds_over(list: &Value) -> Vec<Value> {
    let (mut rounds, mut others, mut position) = (Vec::new(), Vec::new(), None);
    for entry in list.entries() {
        if rounds.len() < SINGLE_ROUNDS && goes_singly(&entry.1) {
            rounds.push(Value::items(vec![entry.clone()]));
        } else {
            position.get_or_insert(rounds.len());
            others.push(entry.clone());
        }
    }
    position.into_iter().for_each(|at| rounds.insert(at, Value::items(std::mem::take(&mut others)).tainted_by([list])));
    rounds
}

/// What the variable of a loop over `values` stands for.
fn each_of(values: &Value) -> Value {
    match &values.referent {
        Referent::Items(items) if let [(_, only)] = &**items => only.clone().tainted_by([values]),
        Referent::Items(_) if let Some(record) = any_record(values) => record,
        Referent::Items(_) => {
            Value::either(&values.elements().iter().flat_map(Value::elements).collect::<Vec<_>>()).tainted_by([values])
        }
        // A generator stands for what it yields: an object, or a path.
        Referent::Object(_) => values.clone(),
        _ if values.text.starts_with("~/") => values.clone(),
        _ => Value::unknown(&values.text[..values.text.floor_char_boundary(64)]).tainted_by([values]),
    }
}

impl Walk<'_> {
    /// Calls `round` with a few lists that together hold the elements of `list`.
    pub(super) fn in_rounds(&mut self, list: &Value, mut round: impl FnMut(&mut Self, &Value) -> Value) -> Vec<Value> {
        let has_singles = || list.entries().iter().take(LISTED).any(|(_, element)| goes_singly(element));
        if list.element_count() < 2 || !self.can_afford_repeats() || !has_singles() {
            return vec![round(self, list)];
        }
        let in_turn = |part: Value| {
            let circumstance = self.circumstance.rotate_left(1) ^ Value::signature(std::slice::from_ref(&part));
            self.in_circumstance(circumstance, |walk| walk.step(|walk| walk.in_branch(|walk| round(walk, &part))))
        };
        rounds_over(list).into_iter().map(in_turn).collect()
    }

    /// Evaluates the body of a loop, and once more if that has left something in a variable for the next round.
    pub(super) fn with_next_round(&mut self, mut body: impl FnMut(&mut Self) -> Value) -> Value {
        let gains = self.changes.gains;
        let value = body(self);
        if self.changes.gains > gains && !self.is_in_next_round && self.can_afford_repeats() {
            self.is_in_next_round = true;
            body(self);
            self.is_in_next_round = false;
        }
        value
    }

    /// Gives the list that a comprehension makes.
    pub(super) fn repeat(&mut self, each: &Loop) -> Value {
        let Loop { names, values, body, element, keeps, is_local } = each;
        let kept = keeps.as_ref().filter(|_| self.is_environment(values)).and_then(|it| self.kept_variables(it));
        let values = kept.unwrap_or_else(|| self.expression(values));
        let rounds = |walk: &mut Self| walk.rounds(each, &values);
        if (*is_local && !body.is_empty()) || element.is_some() {
            self.in_block(|walk| {
                walk.declare_in_block(names);
                rounds(walk)
            })
        } else if body.is_empty() || !self.frame.language.grammar.indented {
            rounds(self)
        } else {
            self.with_reused(names, rounds)
        }
    }

    fn rounds(&mut self, Loop { names, body, element, .. }: &Loop, values: &Value) -> Value {
        let elements = self.in_rounds(values, |walk, values| {
            walk.with_next_round(|walk| {
                walk.assign_each(names, values);
                walk.block(body);
                Value::default()
            });
            element.as_ref().map(|element| walk.expression(element)).unwrap_or_default()
        });
        // Any round may have been the last.
        if elements.len() > 1 && element.is_none() {
            self.assign_each(names, values);
        }
        match element {
            Some(Expression::Loop(_)) => Value::concatenated(&elements),
            Some(_) => Value::list(elements),
            None => Value::default(),
        }
    }

    fn assign_each(&mut self, targets: &[Expression], values: &Value) {
        let names: Vec<&Expression> = match targets {
            [Expression::Items(pattern)] => pattern.iter().map(|item| &item.value).collect(),
            _ => targets.iter().collect(),
        };
        match any_tuple(values, names.len()).or_else(|| (names.len() == 2).then(|| any_entry(values)).flatten()) {
            Some(tuple) => {
                names.iter().zip(tuple.elements()).for_each(|(name, part)| self.assign_to(name, part, Binding::Each))
            }
            None => {
                let element = each_of(values);
                targets.iter().for_each(|target| self.assign_to(target, element.clone(), Binding::Each))
            }
        }
    }
}
