//! When a function is evaluated again, and when an earlier result will do.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::changes::Names;
use super::functions::Body;
use super::value::{Referent, Value};
use super::{Called, Walk};

/// With how many different plain arguments a function is evaluated, and with how many in all.
const PLAIN_CALLS: usize = 3;
const CALLS: usize = 24;
/// One that starts programs is evaluated for any arguments until it has taken this many steps, as a wrapper never does.
const WRAPPER_STEPS: usize = 20_000;
/// How often its results are forgotten because a variable that it reads has changed.
const REFRESHES: usize = 4;

#[derive(Default)]
pub(super) struct Results {
    by_call: FxHashMap<(u64, Called), Value>,
    /// That in which the function was last defined. The same arguments may do something else in another.
    pub circumstance: u64,
    /// The outer variables that they depend on, and the count of changes when the last call ended.
    read: Names,
    read_at: usize,
    refreshes: usize,
    pub is_running: bool,
    /// What the calls have taken that started a program.
    steps_with_programs: usize,
}

impl Results {
    pub(super) fn is_empty(&self) -> bool {
        self.by_call.is_empty()
    }

    pub(super) fn forget(&mut self) {
        self.by_call.clear();
    }
}

fn may_matter(argument: &Value, body: &Body) -> bool {
    argument.taints.iter().any(|taint| !taint.is_plain())
        || argument.text.contains(['/', '~'])
        || argument.text.contains(' ') && matches!(body, Body::Shell(_))
        || matches!(&argument.referent, Referent::Object(fields) if fields.iter().any(|(_, it)| it.is_telling()))
}

impl Walk<'_> {
    /// Evaluates a call of the function `id`, unless one like it has been evaluated or too many others have.
    pub(super) fn once_for(
        &mut self,
        id: usize,
        arguments: &[Value],
        called: Called,
        evaluate: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let repeats = self.can_afford_repeats();
        let function = &mut self.functions[id];
        let results = &mut function.results;
        let may_refresh = repeats && results.refreshes < REFRESHES && !results.is_running;
        if may_refresh && self.changes.have_come_to(results.read, results.read_at) {
            results.refreshes += 1;
            results.forget();
        }
        self.changes.add_read(results.read);
        let surroundings = (self.captured, repeats.then_some((results.circumstance, &self.folder.text)));
        let key = FxBuildHasher.hash_one((Value::signature(arguments), surroundings));
        if let Some(result) = results.by_call.get(&(key, called)) {
            return result.clone();
        }
        let matters = repeats && results.circumstance != 0 || arguments.iter().any(|it| may_matter(it, &function.body));
        let calls = || results.by_call.keys().filter(|(_, earlier)| *earlier <= called).count();
        let is_wrapper = (1..WRAPPER_STEPS).contains(&results.steps_with_programs);
        if results.is_running || !is_wrapper && calls() >= if matters { CALLS } else { PLAIN_CALLS } {
            return Value::unknown(id).tainted_by(arguments);
        }

        results.is_running = true;
        let (steps, programs, read_outside) = (self.steps.get(), self.programs_started, self.changes.take_read());
        let result = self.in_circumstance(if matters || is_wrapper { key } else { 0 }, evaluate);
        let results = &mut self.functions[id].results;
        results.is_running = false;
        results.steps_with_programs += if self.programs_started > programs { steps - self.steps.get() } else { 0 };
        (results.read, results.read_at) = (results.read | self.changes.take_read(), self.changes.count);
        self.changes.add_read(read_outside | results.read);
        results.by_call.insert((key, called), result.clone());
        result
    }

    pub(super) fn in_circumstance(&mut self, circumstance: u64, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.circumstance, circumstance);
        let value = evaluate(self);
        self.circumstance = outer;
        value
    }
}
