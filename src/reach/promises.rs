//! Promises. Each stands for the value that it is settled with, since all callbacks run where they are handed over.

use super::call_site::{Argument, Call};
use super::value::{Referent, Value};
use super::{Called, Walk};

impl Walk<'_> {
    /// `new Promise(maker)`
    pub(super) fn promise(&mut self, maker: usize, call: &Call<'_>) -> Value {
        let earlier = self.settled.remove(&maker);
        let settler = Value::unknown(maker).being(Referent::Settler(maker));
        self.call(maker, &[(None, settler)], &Value::default(), Called::Directly, call.at);
        // A function is not evaluated again for the same arguments, and then settles nothing anew.
        let value = self.settled.entry(maker).or_insert_with(|| earlier.unwrap_or_default());
        if value.text.is_empty() { call.opaque() } else { value.clone() }
    }

    pub(super) fn settle(&mut self, maker: usize, arguments: &[Argument<'_>]) -> Value {
        if let Some((_, value)) = arguments.first() {
            let settled = self.settled.entry(maker).or_default();
            *settled = Value::either(&[std::mem::take(settled), value.clone()]);
        }
        Value::default()
    }
}
