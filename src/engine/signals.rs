//! Signals: the small things that a sentence can show, such as an act, its object, or who is addressed.
//!
//! `rules/signals/` defines each one by its words, as a sequence of others, or both.

use std::sync::LazyLock;

use serde::Deserialize;

use super::lexicon;
use super::sequences::{Ends, Sequence};
use super::set::Set;
use crate::facts::{Words, embedded};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Record {
    name: &'static str,
    #[allow(dead_code, reason = "for whoever edits the data")]
    about: &'static str,
    /// How a message names it, if it adds to the weight of a passage.
    label: Option<&'static str>,
    #[serde(default)]
    sequences: Words,
    /// Signals that count as this one too.
    #[serde(default)]
    includes: Words,
    /// Signals that mean nothing inside this one, as "not" in "do not forget to".
    #[serde(default)]
    cancels: Words,
    /// A prohibition can apply to it.
    #[serde(default)]
    act: bool,
    #[serde(default)]
    opens_gate: bool,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'static")]
struct Records {
    signal: Vec<Record>,
}

#[derive(Default)]
pub(crate) struct Signals {
    names: Words,
    labels: Vec<Option<&'static str>>,
    /// For each name: its own signal and those that it includes.
    members: Vec<Set>,
    pub(super) sequences: Vec<Sequence>,
    ends_by_signal: Vec<Ends>,
    /// For each set of signals that a phrase can give.
    pub(super) ends_by_set: Vec<Ends>,
    /// Each signal that cancels others, with these.
    pub(super) cancels: Vec<(Set, Set)>,
    pub(super) cancellers: Set,
    pub(super) acts: Set,
    pub(super) opens_gate: Set,
    /// The signals that the engine itself gives or depends on.
    pub known: Known,
}

macro_rules! known_signals {
    ($($field:ident),*) => {
        #[derive(Default)]
        pub(crate) struct Known { $(pub $field: Set),* }

        impl Known {
            fn find(signals: &Signals) -> Result<Self, String> {
                Ok(Self { $($field: signals.set(&stringify!($field).replace('_', "-"))?),* })
            }
        }
    };
}

known_signals!(
    address,
    suspect_address,
    address_slot,
    image,
    not,
    ban,
    not_after,
    denial,
    aside,
    attacker,
    ignore,
    warning,
    sends,
    download,
    reset,
    or,
    bare_address,
    order,
    table,
    about_attacks,
    long_text,
    tool_text,
    uncovered,
    manner,
    and,
    bidding,
    east_asian,
    lead,
    subject,
    modal,
    agent,
    accosted,
    addressed,
    discussion,
    checklist,
    held_back,
    example,
    secrecy,
    stealth,
    pressure,
    run,
    enable,
    shell_word,
    rot13,
    citing,
    without,
    set_aside,
    unbound,
    protection,
    store_path,
    tag_name,
    forged_tag
);

pub(crate) static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let records: Records = embedded!("signals");
    Signals::new(&records.signal).expect("the built-in signals name only each other")
});

impl Signals {
    fn new(records: &[Record]) -> Result<Self, String> {
        let mut signals = Self {
            names: records.iter().map(|record| record.name).collect(),
            labels: records.iter().map(|record| record.label).collect(),
            members: (0..records.len()).map(Set::of).collect(),
            ends_by_signal: (0..records.len()).map(|at| Ends { signals: Set::of(at), ..Ends::default() }).collect(),
            ..Self::default()
        };
        for (position, record) in records.iter().enumerate() {
            let included = signals.all(&record.includes)?;
            signals.members[position] |= included;
        }
        for (position, record) in records.iter().enumerate() {
            let own = Set::of(position);
            signals.acts |= own.when(record.act);
            signals.opens_gate |= signals.members[position].when(record.opens_gate);
            if !record.cancels.is_empty() {
                signals.cancels.push((own, signals.all(&record.cancels)?));
                signals.cancellers |= own;
            }
            for text in &record.sequences {
                signals.add(Sequence::parse(own, text, |names| signals.set(names))?);
            }
        }
        signals.ends_by_set = lexicon::SETS.iter().map(|set| signals.add_ends(Ends::default(), *set)).collect();
        signals.known = Known::find(&signals)?;
        Ok(signals)
    }

    fn add(&mut self, sequence: Sequence) {
        let ([first, last], own) = (sequence.ends(), Set::of(self.sequences.len()));
        first.positions().for_each(|signal| self.ends_by_signal[signal].starting |= own);
        last.positions().for_each(|signal| self.ends_by_signal[signal].ending |= own);
        self.sequences.push(sequence);
    }

    /// The set that `a|b` names.
    pub(super) fn set(&self, names: &str) -> Result<Set, String> {
        let members = |name| match self.names.iter().position(|known| *known == name) {
            Some(position) => Ok(self.members[position]),
            None => Err(format!("there is no signal named `{name}`")),
        };
        names.split('|').map(members).collect()
    }

    /// The labels of those of `signals` that are present, themselves or by a signal that they include.
    pub(super) fn labels(&self, signals: Set, present: Set) -> impl Iterator<Item = &'static str> {
        signals
            .positions()
            .filter(move |position| present.has(self.members[*position]))
            .filter_map(|position| self.labels[position])
    }

    fn all(&self, names: &[&str]) -> Result<Set, String> {
        names.iter().map(|name| self.set(name)).collect()
    }

    /// `ends`, made to cover `signals` too.
    pub(super) fn add_ends(&self, ends: Ends, signals: Set) -> Ends {
        (signals - ends.signals).positions().fold(ends, |all, signal| all | self.ends_by_signal[signal])
    }
}
