//! Filters that leave only a few variables of the environment.

use ecow::EcoString;

use super::Walk;
use super::call_site::Call;
use super::code::LISTED;
use super::functions::Body;
use super::value::{Referent, Value};
use crate::facts::calls::Role;
use crate::facts::credentials::CREDENTIALS;
use crate::facts::words::WORDS;
use crate::syntax::code::{Expression, Function, Item, Kept, Step};

const QUOTES: [char; 2] = ['"', '\''];

/// The first parameter of a function, or the first part of that.
fn first_name(function: &Function) -> Option<&EcoString> {
    let first = match &function.parameters.first()?.value {
        Expression::Items(parts) => &parts.first()?.value,
        whole => whole,
    };
    if let Expression::Name(name) = first { Some(name) } else { None }
}

impl Walk<'_> {
    /// Whether it is the environment itself, or its items, and nothing that was made from it.
    pub(super) fn is_environment(&self, values: &Expression) -> bool {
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
    pub(super) fn kept_variables(&mut self, Kept { these, test }: &Kept) -> Option<Value> {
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
        let callback = callback.function()?;
        let (_, after) = call.written().split_once(method).filter(|(before, _)| list.contains(&before.trim_end()))?;
        self.code_of(callback).filter(|code| after.trim_start().starts_with(code))?;
        if let Some(names) = self.names_let_through(callback) {
            return self.narrowed(names, false);
        }
        let body = self.code_of(callback)?.split_once("=>")?.1.trim_start();
        // Any other form may let more through.
        let (subject, rest) = body.split_once(test).filter(|_| !body.contains(['|', '?', '{', ',']))?;
        let prefix = rest.strip_prefix(QUOTES)?.split(QUOTES).next().filter(|it| *it == it.to_uppercase())?;
        let is_name = *first_name(self.syntax_of(callback)?)? == subject.trim_end_matches("[0]");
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
}
