//! Lists and objects that a function is handed and changes, which its callers then see changed too.

use std::rc::Rc;

use super::Walk;
use super::call_site::Argument;
use super::value::{Referent, Taint, Value};
use crate::facts::calls::Role;
use crate::syntax::code::{Binding, Expression, Item};

/// How many callers are searched for the same value.
const CALLERS: usize = 8;

fn is_same(one: &Value, other: &Value) -> bool {
    match (&one.referent, &other.referent) {
        (Referent::Items(one), Referent::Items(other)) | (Referent::Object(one), Referent::Object(other)) => {
            Rc::ptr_eq(one, other)
        }
        _ => false,
    }
}

impl Walk<'_> {
    /// Whether the current function gives the variable a value of its own, such as a copy.
    fn is_assigned(&self, variable: &str) -> bool {
        let span = self.scopes.last().and_then(|scope| scope.span.clone());
        let code = span.and_then(|span| self.frame.origin.source.text.get(span)).unwrap_or_default();
        self.spend(code.len() / 256);
        code.contains(&format!(" {variable} = "))
    }

    /// Does to the variable that is its first argument what a call such as `Object.assign(target, source)` does.
    pub(super) fn fill_first(
        &mut self,
        callee: &Value,
        method: Option<&str>,
        written: &[Item],
        given: &[Argument<'_>],
    ) {
        if let (Referent::Symbol(symbol), [Item { value: Expression::Name(target), .. }, _, ..]) =
            (&callee.referent, written)
            && given.iter().skip(1).any(|(_, value)| !value.taints.iter().all(Taint::is_plain))
            && let name = [symbol.as_str()].into_iter().chain(method).collect::<Vec<_>>().join(".")
            && (self.frame.language.call_role(&name) == Some(Role::Fill)
                || method.is_some() && self.frame.language.call_role(&name) == Some(Role::Table))
        {
            given[1..].iter().for_each(|(_, part)| self.add_to(target, part));
            if let [_, (_, key), (_, value)] = given
                && key.is_known()
            {
                self.set_entry(target, &key.text, value.clone(), Binding::Update);
            }
        }
    }

    /// Gives `variable` its value after `part` has been put into it.
    pub(super) fn change_in_place(&mut self, variable: &str, changed: Value, part: &Value) {
        let matters = || part.leads_out() || part.decoded || !part.taints.iter().all(Taint::is_plain);
        if let Some(earlier) = self.local(variable).filter(|it| it.depth > 0 && matters()).cloned()
            && !self.is_assigned(variable)
        {
            let callers = self.scopes.len().saturating_sub(CALLERS + 1)..self.scopes.len() - 1;
            let mut searched = 0;
            for scope in &mut self.scopes[callers] {
                let variables =
                    if scope.is_function() { &mut scope.variables } else { &mut self.modules[scope.module].globals };
                searched += variables.len();
                variables.values_mut().filter(|it| is_same(it, &earlier)).for_each(|it| *it = changed.clone());
            }
            self.spend(searched / 8);
        }
        self.bind(variable, changed, false);
    }
}
