//! Which outer variables a function has read, so that it is evaluated again once one of them holds something new.
//!
//! Names are told apart by a few bits of their hash. Taking one for another only costs time.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::value::Value;

/// One bit for each name.
pub(super) type Names = u128;

pub(super) struct Changes {
    /// Since the innermost call began.
    read: Cell<Names>,
    /// How many changes there have been. It serves as a clock.
    pub count: usize,
    latest: [usize; Names::BITS as usize],
    /// How often a variable that was there has come to hold a download or private data.
    pub gains: usize,
}

impl Default for Changes {
    fn default() -> Self {
        Self { read: Cell::default(), count: 0, latest: [0; _], gains: 0 }
    }
}

fn bit(name: &str) -> usize {
    FxBuildHasher.hash_one(name) as usize % Names::BITS as usize
}

impl Changes {
    pub(super) fn note_read(&self, name: &str) {
        self.add_read(1 << bit(name));
    }

    pub(super) fn add_read(&self, names: Names) {
        self.read.update(|read| read | names);
    }

    pub(super) fn take_read(&self) -> Names {
        self.read.take()
    }

    pub(super) fn note_write(&mut self, name: &str, earlier: Option<&Value>, value: &Value) {
        let is_grave = value.leads_out() || value.decoded || value.download().is_some();
        if is_grave && earlier.is_none_or(|earlier| earlier.text != value.text) {
            self.count += 1;
            self.latest[bit(name)] = self.count;
        }
    }

    pub(super) fn have_come_to(&self, names: Names, since: usize) -> bool {
        self.count > since && self.latest.iter().enumerate().any(|(bit, at)| *at > since && names >> bit & 1 == 1)
    }
}
