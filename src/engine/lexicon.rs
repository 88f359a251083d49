//! Looks phrases up in the vocabularies, which `build.rs` has compiled into a hash table.

use std::hint::select_unpredictable;

use super::set::Set;
use super::slots::{self, Slot};

static SLOTS: &[[u8; 8]] = include_bytes!(concat!(env!("OUT_DIR"), "/lexicon.bin")).as_chunks().0;
static FILTER: [u64; slots::FILTER_WORDS] = include!(concat!(env!("OUT_DIR"), "/lexicon-filter.rs"));
static SETS: &[Set] = include!(concat!(env!("OUT_DIR"), "/signal-sets.rs"));

/// A quick test that most unknown phrases fail.
pub(super) fn may_hold(phrase: u64) -> bool {
    let (word, bits) = slots::filter_bits(phrase);
    FILTER[word] & bits == bits
}

/// A free slot for an unknown phrase. About half of all words are known, so a branch on that would mostly cost time.
#[inline]
pub(super) fn look_up(phrase: u64) -> Slot {
    let slot = |at: usize| Slot(u64::from_le_bytes(SLOTS[at % SLOTS.len()]));
    let may_be_known = may_hold(phrase);
    let mut at = select_unpredictable(may_be_known, slots::home(phrase, SLOTS.len()), 0);
    let mut found = select_unpredictable(may_be_known, slot(at), Slot::FREE);
    while !select_unpredictable(found == Slot::FREE, true, found.holds(phrase)) {
        at += 1;
        found = slot(at);
    }
    found
}

pub(super) fn signals_of(slot: Slot) -> Set {
    SETS[slot.set()]
}
