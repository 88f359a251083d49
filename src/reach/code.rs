//! Evaluates the languages that are not shells: names, scopes, assignments and members.

use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::Walk;
use super::blocks::Blocks;
use super::functions::Body;
use super::network::as_field;
use super::value::{Referent, Value};
use crate::facts::calls::Role;
use crate::facts::words::WORDS;
use crate::source::Span;
use crate::syntax::code::{Chain, Expression, Function, Item, Step};

/// How many elements a list keeps as it grows.
pub(super) const LISTED: usize = 128;
/// The name under which a method is handed its object.
pub(super) const OBJECT: &str = "object of the method";
/// The name of an empty argument which says that the one before it is spread out.
pub(super) const SPREAD: &str = "spread out";

pub(super) struct Scope {
    pub module: usize,
    /// The text of the function. None at the top of a module.
    pub(super) span: Option<Span>,
    /// The position of the scope that it is written in.
    pub(super) outer: Option<usize>,
    pub(super) variables: FxHashMap<EcoString, Value>,
    pub(super) blocks: Blocks,
    pub returned: Value,
    /// In a constructor, the fields that it has set.
    pub(super) fields: Option<Vec<(Option<EcoString>, Value)>>,
}

impl Scope {
    pub(super) fn is_function(&self) -> bool {
        self.span.is_some()
    }

    pub(super) fn top_of(module: usize) -> Self {
        Self {
            module,
            span: None,
            outer: None,
            variables: FxHashMap::default(),
            blocks: Blocks::default(),
            returned: Value::default(),
            fields: None,
        }
    }
}

pub(super) fn is_own_object(name: &str) -> bool {
    WORDS.own_objects.contains(&name)
}

/// Fields of the current object are kept like variables of its module.
pub(super) fn own_field(head: &Expression, steps: &[Step]) -> Option<EcoString> {
    match (head, steps.first()) {
        (Expression::Name(object), Some(Step::Member(field))) if is_own_object(object) => {
            Some(EcoString::from(".") + field.as_str())
        }
        _ => None,
    }
}

fn is_one_table(arguments: &[Item]) -> bool {
    let is_option = |item: &Item| item.key.as_ref().is_some_and(|key| !WORDS.command_arguments.contains(&key.as_str()));
    matches!(arguments, [Item { key: None, value: Expression::Items(table) }] if table.iter().all(is_option))
}

impl Walk<'_> {
    pub(super) fn block(&mut self, items: &[Item]) {
        // A function may be called above its definition.
        let functions =
            items.iter().take(self.steps.get()).filter(|item| matches!(item.value, Expression::Function(_)));
        for item in functions.chain(items) {
            if self.is_spent() {
                break;
            }
            self.statement(&item.value);
        }
    }

    /// Evaluates for the effects alone, which spares building the values of blocks and conditions.
    pub(super) fn statement(&mut self, expression: &Expression) {
        let each = |walk: &mut Self, parts: &[Expression]| {
            parts.iter().for_each(|part| walk.statement(part));
            Value::default()
        };
        match expression {
            Expression::Text(_) | Expression::Number(_) => {}
            Expression::Name(_) if !self.frame.language.grammar.bare_calls => {}
            Expression::Test(parts) => {
                self.branches += 1;
                self.step(|walk| walk.in_branch(|walk| each(walk, parts)));
            }
            Expression::Either(parts) | Expression::Joined(parts) => drop(self.step(|walk| each(walk, parts))),
            Expression::Items(items) if items.iter().all(|item| item.key.is_none()) => {
                let each = |walk: &mut Self| {
                    items.iter().for_each(|item| walk.statement(&item.value));
                    Value::default()
                };
                self.step(|walk| walk.in_block(|walk| walk.in_branch(each)));
            }
            Expression::Function(function) => drop(self.step(|walk| walk.function(function, false))),
            _ => drop(self.expression(expression)),
        }
    }

    fn items<'i>(&mut self, items: &'i [Item]) -> Vec<(Option<&'i str>, Value)> {
        let mut values = self.keyed(items, |item| item.key.as_deref());
        let spreads = matches!(items.last(), Some(Item { value: Expression::Table(_), .. }));
        values.extend(spreads.then(|| (Some(SPREAD), Value::default())));
        values
    }

    /// The values of a list, an object or the arguments of a call, with `*list` spread out.
    fn keyed<'i, K>(&mut self, items: &'i [Item], key: impl Fn(&'i Item) -> Option<K>) -> Vec<(Option<K>, Value)> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            let value = self.expression(&item.value);
            let shorthand = if let Expression::Name(name) = &item.value { Some(name) } else { None };
            if let (Some(name), Referent::Function(id)) = (item.key.as_ref().or(shorthand), &value.referent) {
                self.functions_by_name.insert(name.clone(), *id);
            }
            match item.value {
                Expression::Rest(_)
                    if (1..=LISTED).contains(&value.element_count()) && value.keys().next().is_none() =>
                {
                    values.extend(value.elements().into_iter().map(|element| (None, element)));
                }
                // `{key: value for …}`
                Expression::Loop(_) if item.key.is_some() => values.push((key(item), value.any_element())),
                _ if let Some(name) = &item.key => {
                    self.note_field(self.frame.language.method_role(name), &value);
                    self.note_argument(name, &value);
                    values.push((key(item), as_field(name, value)))
                }
                _ => values.push((key(item), value)),
            }
        }
        values
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Value {
        self.step(|walk| match expression {
            Expression::Text(text) | Expression::Number(text) => walk.literal(text),
            Expression::Name(name) | Expression::Rest(name) => walk.name(name),
            Expression::Table(table) => walk.expression(table),
            Expression::Chain(chain) => walk.chain(chain),
            Expression::Joined(parts) => {
                let starts_with_variable = matches!(parts.first(), Some(Expression::Name(_) | Expression::Chain(_)));
                let mut parts = walk.all(parts);
                // A folder of which only a stand-in such as `None` is known is not the root.
                if let [first, second, ..] = &mut parts[..]
                    && starts_with_variable
                    && first.text.is_empty()
                    && second.text == "/"
                {
                    first.text = Value::unknown("folder").text;
                }
                let is_list = |first: &Value| {
                    matches!(first.referent, Referent::Items(_))
                        && walk.frame.language.grammar.indented
                        && parts.iter().all(|part| part.text != "/")
                };
                let joined = match parts.first() {
                    Some(first) if is_list(first) => Value::concatenated(&parts),
                    _ => Value::join(&parts, ""),
                };
                walk.note_naming(&joined);
                joined
            }
            Expression::Either(options) => Value::either(&walk.all(options)),
            Expression::Test(_) => {
                walk.statement(expression);
                Value::default()
            }
            Expression::Items(items) => walk.in_block(|walk| walk.list_or_table(items)),
            Expression::Block(items) => walk.in_block(|walk| {
                walk.block(items);
                Value::default()
            }),
            Expression::Assign(assignment) => walk.assignment(assignment),
            Expression::Loop(each) => walk.repeat(each),
            Expression::Return(value) => {
                let value = walk.expression(value);
                if let Some(scope) = walk.scopes.last_mut() {
                    scope.returned = Value::either(&[scope.returned.clone(), value]);
                }
                Value::default()
            }
            Expression::Function(function) => walk.function(function, walk.frame.language.has_prototypes),
            Expression::Import(import) => {
                walk.import_names(&import.module, &import.names, &walk.frame.origin.part(import.span.clone()));
                Value::default()
            }
        })
    }

    /// With `is_value`, it stands in an expression, where its name hides no other.
    fn function(&mut self, function: &Arc<Function>, is_value: bool) -> Value {
        let module = self.scopes.last_mut().map_or(0, |scope| {
            scope.blocks.functions += 1;
            scope.module
        });
        let value = self.define(&function.name, Body::Code(Arc::clone(function), module));
        self.introduce(function, &value, is_value || function.is_method || !function.receiver.is_empty());
        value
    }

    fn list_or_table(&mut self, items: &[Item]) -> Value {
        // `{ url, body }` names its fields after its variables.
        let key = |item: &Item| match (&item.key, &item.value) {
            (Some(key), _) | (None, Expression::Name(key)) => Some(key.clone()),
            _ => None,
        };
        let mut entries = self.keyed(items, key);
        // `{ ...defaults }`
        if items.iter().any(|item| matches!(item.value, Expression::Rest(_) | Expression::Table(_))) {
            let tables = entries.iter().rev().filter(|(key, _)| key.is_none()).flat_map(|(_, table)| table.entries());
            let spread = tables.take(LISTED).filter(|(key, _)| key.is_some());
            entries.extend(spread.cloned().collect::<Vec<_>>());
        }
        let whole = Value::items(entries);
        // Settings are often merged with the environment, which sends it nowhere.
        self.note_stores(&whole);
        whole
    }

    fn all(&mut self, expressions: &[Expression]) -> Vec<Value> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn name(&mut self, name: &str) -> Value {
        match self.look_up_name(name) {
            Some(function @ Value { referent: Referent::Function(_), .. })
                if self.frame.language.grammar.bare_calls =>
            {
                let (function, at) = (function.clone(), self.frame.origin.clone());
                let result = self.call_value(&function, &[], &at);
                // In Ruby, only the name of a class stands for anything but its result.
                let is_method = self.frame.language.grammar.marks_fields && name.starts_with(char::is_lowercase);
                let is_named = function.function().and_then(|id| self.syntax_of(id)).is_some_and(|it| it.name == name);
                if is_method && is_named { result } else { result.being(function.referent) }
            }
            Some(value) => value.clone(),
            None if WORDS.empty_values.contains(&name) => Value::default(),
            // Ruby reads a field through a method of its name.
            None if self.frame.language.grammar.marks_fields
                && let Some(field) = self.look_up_name(&[".", name].concat()) =>
            {
                field.clone()
            }
            None => self.symbol(name),
        }
    }

    fn chain(&mut self, Chain { head, steps, span }: &Chain) -> Value {
        let at = |walk: &Self| walk.frame.origin.part(span.clone());
        let field = own_field(head, steps).and_then(|field| self.variable_of_field(field));
        if let (None, [Step::Member(name)], Some(_)) = (&field, &**steps, own_field(head, steps))
            && let Some(value) = self.property(&Value::default(), name, span)
        {
            return value;
        }
        let variable = field.as_deref().or(if let Expression::Name(name) = head { Some(name) } else { None });
        let (mut value, mut steps) = match &field {
            Some(field) => (self.name(field), &steps[1..]),
            None if let Some(library) = variable.and_then(|name| self.hidden_library(name, steps)) => {
                (library, &**steps)
            }
            None => (self.expression(head), &**steps),
        };
        while let [step, rest @ ..] = steps {
            steps = rest;
            value = match (step, rest) {
                (Step::Member(name), [Step::Call(arguments), rest @ ..]) => {
                    steps = rest;
                    let given = self.items(arguments);
                    self.fill_first(&value, Some(name), arguments, &given);
                    self.call_method(&value, variable, name, &given, &at(self))
                }
                (Step::Member(name), [Step::Template(text), rest @ ..]) => {
                    steps = rest;
                    let text = self.items(text);
                    self.call_tag(&value, name, &text, &at(self))
                }
                (Step::Template(text), _) => {
                    let text = self.items(text);
                    self.call_tag(&value, variable.unwrap_or_default(), &text, &at(self))
                }
                // Ruby calls a method without brackets.
                (Step::Member(name), _)
                    if self.frame.language.grammar.bare_calls && name.starts_with(char::is_lowercase) =>
                {
                    self.call_method(&value, variable, name, &[], &at(self))
                }
                (Step::Member(name), _)
                    if self.may_have_properties(&value)
                        && value.field(name).is_none()
                        && let Some(value) = self.property(&value, name, span) =>
                {
                    value
                }
                (Step::Member(name), _) => self.member(&value, name),
                // `$({ quiet: true })` gives the same tag with other options.
                (Step::Call(arguments), _) if is_one_table(arguments) && self.is_command_tag(&value) => {
                    self.items(arguments);
                    value
                }
                (Step::Call(arguments), _) => {
                    let given = self.items(arguments);
                    self.fill_first(&value, None, arguments, &given);
                    self.call_value(&value, &given, &at(self))
                }
                (Step::Index(keys), _) => {
                    let key = self.items(keys).pop().map(|(_, key)| key).unwrap_or_default();
                    self.index(&value, &key)
                }
            };
        }
        value
    }

    fn index(&mut self, value: &Value, key: &Value) -> Value {
        match (&value.referent, key.text.parse::<usize>()) {
            (Referent::Items(items), Ok(position)) if position < items.len() => items[position].1.clone(),
            (Referent::Items(items), _)
                if let Some(back) = key.text.strip_prefix('-').and_then(|back| back.parse().ok())
                    && let Some((_, element)) = items.len().checked_sub(back).and_then(|at| items.get(at)) =>
            {
                element.clone()
            }
            // `parents[1]`
            (Referent::Symbol(symbol), Ok(levels)) if &**symbol == ".parents" => {
                (0..=levels.min(20)).fold(value.clone(), |folder, _| folder.map_text(super::files::parent_of))
            }
            // `sys.modules["os"]`
            (Referent::Symbol(_), _) if self.role_of(value) == Some(Role::Import) => {
                self.import(key, &self.frame.origin.clone())
            }
            _ if let Some(method) = self.methods_named(value, key) => method,
            // `os["system"]`
            (Referent::Symbol(_) | Referent::Module(_), _) if key.is_known() => self.member(value, &key.text),
            // A slice, or a piece of split text: still the same code if it is run.
            _ if key.text.len() < 4 && value.decoded => value.clone(),
            _ => self.pick(value, key),
        }
    }
}
