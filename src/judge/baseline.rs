//! What is new, compared with an earlier state or with what the user has accepted.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::observation::{Exposure, Observation};

/// Observed wherever there is a deny rule, and a finding only where that was so in the base and is no longer.
pub(super) const DENY_RULE: &str = "deny-rule-removed";

/// What a finding is measured against.
#[derive(Clone, Copy)]
pub(crate) enum Baseline<'b> {
    /// Nothing: everything is reported for what it is.
    None,
    /// The user's acceptances: whatever runs by itself must be among them.
    Accepted,
    /// What was observed before a change, with the paths that the change renames.
    Before(&'b [Observation], &'b FxHashMap<String, String>),
}

/// All of an observation that stays the same when lines move.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'o> {
    rule: &'o str,
    grade: Option<&'o str>,
    exposure: Exposure,
    path: &'o str,
    subject: &'o str,
    trigger: Option<&'o str>,
    concealment: Option<&'o str>,
}

impl<'o> Identity<'o> {
    fn of(observation: &'o Observation) -> Self {
        let Observation { rule, grade, exposure, place, subject, trigger, concealment, .. } = observation;
        let (path, trigger) = (&*place.path, trigger.as_deref());
        Self { rule, grade: *grade, exposure: *exposure, path, subject, trigger, concealment: *concealment }
    }
}

impl Baseline<'_> {
    /// Each observation that counts, with whether it is new.
    pub(super) fn compare(self, observations: Vec<Observation>) -> Vec<(Observation, bool)> {
        let (denials, others): (Vec<_>, Vec<_>) = observations.into_iter().partition(|now| now.rule == DENY_RULE);
        let Self::Before(before, renames) = self else { return others.into_iter().map(|now| (now, true)).collect() };
        let renamed = |old| {
            let identity = Identity::of(old);
            Identity { path: renames.get(identity.path).map_or(identity.path, String::as_str), ..identity }
        };
        let known: FxHashSet<Identity<'_>> = before.iter().map(renamed).collect();
        let still_denied: FxHashSet<Identity<'_>> = denials.iter().map(Identity::of).collect();
        let removed = before.iter().filter(|old| old.rule == DENY_RULE && !still_denied.contains(&renamed(old)));
        let are_new: Vec<bool> = others.iter().map(|now| !known.contains(&Identity::of(now))).collect();
        others.into_iter().zip(are_new).chain(removed.map(|old| (old.clone(), true))).collect()
    }

    pub(super) fn needs_acceptance(self, observation: &Observation, is_new: bool) -> bool {
        observation.gated
            && match self {
                Self::None => false,
                Self::Accepted => observation.trigger.is_some(),
                Self::Before(..) => is_new,
            }
    }
}
