//! Loops and comprehensions. One round stands for all elements, except those that would be lost among the others.

use ecow::EcoString;

use super::Walk;
use super::call_site::Call;
use super::code::LISTED;
use super::functions::Body;
use super::tables::{any_entry, any_record, any_tuple};
use super::value::{Referent, Value};
use crate::facts::calls::Role;
use crate::facts::commands;
use crate::facts::credentials::CREDENTIALS;
use crate::facts::words::WORDS;
use crate::syntax::code::{Binding, Expression, Function, Item, Kept, Loop, Step};

/// How many elements of one list get a round of their own.
const SINGLE_ROUNDS: usize = 8;
const QUOTES: [char; 2] = ['"', '\''];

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

/// The first parameter of a function, or the first part of that.
fn first_name(function: &Function) -> Option<&EcoString> {
    let first = match &function.parameters.first()?.value {
        Expression::Items(parts) => &parts.first()?.value,
        whole => whole,
    };
    if let Expression::Name(name) = first { Some(name) } else { None }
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
            walk.assign_each(names, values);
            walk.block(body);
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

    /// Whether it is the environment itself, or its items, and nothing that was made from it.
    fn is_environment(&self, values: &Expression) -> bool {
        let Expression::Chain(chain) = values else { return false };
        match (&chain.head, &*chain.steps) {
            (Expression::Name(module), [Step::Member(name)] | [Step::Member(name), Step::Member(_), Step::Call(_)]) => {
                self.frame.language.call_role(&format!("{module}.{name}")) == Some(Role::Environment)
                    && chain.steps.iter().all(|step| !matches!(step, Step::Call(given) if !given.is_empty()))
            }
            _ => false,
        }
    }

    /// What is left of the environment once it is narrowed to a few names, or to those with one program's prefix.
    fn kept_variables(&mut self, Kept { these, test }: &Kept) -> Option<Value> {
        let is_prefix_test = |method: &str| self.frame.language.method_role(method) == Some(Role::PrefixTest);
        if !test.as_deref().is_none_or(is_prefix_test) {
            return None;
        }
        let these = self.expression(these);
        let is_list = matches!(these.referent, Referent::Items(_));
        let names = Some(these.elements()).filter(|names| names.len() <= LISTED && (is_list || test.is_some()))?;
        self.narrowed(names, test.is_some())
    }

    /// The same for `Object.entries(process.env).filter(([name]) => name.startsWith("APP_"))`.
    pub(super) fn kept_by_filter(&mut self, call: &Call<'_>) -> Option<Value> {
        let (list, method, test) = &WORDS.environment_filter;
        let [(_, callback)] = call.arguments else { return None };
        let (_, after) = call.written().split_once(method).filter(|(before, _)| list.contains(&before.trim_end()))?;
        self.code_of(callback.function()?).filter(|code| after.trim_start().starts_with(code))?;
        if let Some(names) = self.names_let_through(callback.function()?) {
            return self.narrowed(names, false);
        }
        let body = self.code_of(callback.function()?)?.split_once("=>")?.1.trim_start();
        // Any other form may let more through.
        let (subject, rest) = body.split_once(test).filter(|_| !body.contains(['|', '?', '{', ',']))?;
        let prefix = rest.strip_prefix(QUOTES)?.split(QUOTES).next().filter(|it| *it == it.to_uppercase())?;
        let is_name = *first_name(self.syntax_of(callback.function()?)?)? == subject.trim_end_matches("[0]");
        let goes_on = rest.get(prefix.len() + 2..)?.strip_prefix(')')?.trim_start();
        let prefix = (is_name && (goes_on.is_empty() || goes_on.starts_with("&&"))).then(|| Value::text(prefix))?;
        self.narrowed(vec![prefix], true)
    }

    /// The list in `([name]) => list.includes(name)`.
    fn names_let_through(&mut self, test: usize) -> Option<Vec<Value>> {
        let Body::Code(function, _) = self.functions[test].body.clone() else { return None };
        let [Item { value: Expression::Return(result), .. }] = &*function.body else { return None };
        let Expression::Chain(chain) = &**result else { return None };
        let [Step::Member(method), Step::Call(given)] = &*chain.steps else { return None };
        let is_name =
            matches!(&**given, [Item { value: Expression::Name(it), .. }] if Some(it) == first_name(&function));
        let names =
            (is_name && WORDS.membership_tests.contains(&method.as_str())).then(|| self.expression(&chain.head))?;
        (1..=LISTED).contains(&names.element_count()).then(|| names.elements())
    }

    pub(super) fn narrowed(&mut self, names: Vec<Value>, are_prefixes: bool) -> Option<Value> {
        let is_narrow = |name: &Value| {
            name.is_known()
                && name.variants().len() == 1
                && (!are_prefixes || name.text.len() > 2 && name.text.contains('_'))
        };
        let endings = if are_prefixes { CREDENTIALS.usual_endings.as_slice() } else { &[] };
        let kept = names.iter().all(is_narrow).then_some(names)?;
        let spellings = kept.iter().flat_map(|name| {
            let longer = endings.iter().map(|ending| format!("{}_{ending}", name.text.trim_end_matches('_')));
            longer.chain([name.text.to_string()])
        });
        let kept: Vec<Value> = spellings.map(|name| self.environment_variable(&name)).collect();
        self.proximity.explains_environment = true;
        Some(Value::unknown("environment").tainted_by(&kept))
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
