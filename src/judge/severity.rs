//! The one place where a severity is decided: from what is done, and how it is reached.

use super::policy::Policy;
use crate::engine::{Level, Rule, Severity};
use crate::observation::{Exposure, Observation};

/// The rule's level for a grade and an exposure. A column that is left out takes the value of its nearest kin.
fn level(rule: &Rule, grade: Option<&str>, exposure: Exposure) -> Level {
    let graded = grade.and_then(|grade| rule.grades.get(grade)).and_then(|levels| levels.get(&exposure));
    let kin = match exposure {
        Exposure::Container => Some((grade, Exposure::Setup)),
        Exposure::Setup => Some((grade, Exposure::Auto)),
        Exposure::Dormant => Some((grade, Exposure::Loaded)),
        // What makes a thing milder in instructions, where someone reads it first, does not hold here.
        Exposure::Auto => Some((None, Exposure::Loaded)),
        Exposure::Loaded | Exposure::Ci | Exposure::Read => None,
    };
    graded
        .or(rule.severity.get(&exposure))
        .copied()
        .or(kin.map(|(grade, kin)| level(rule, grade, kin)))
        .unwrap_or(Level::Off)
}

/// With `needs_acceptance`, the observation is new where only what was accepted may pass.
pub(super) fn rate(
    rule: &Rule,
    observation: &Observation,
    policy: &Policy,
    needs_acceptance: bool,
) -> Option<Severity> {
    let at = |exposure| level(rule, observation.grade, exposure);
    let is_grave = at(Exposure::Loaded) == Level::Critical || observation.grade == Some("suspect");
    if observation.peripheral && !is_grave {
        return None;
    }
    let is_off_when_read = observation.grade.and_then(|grade| rule.grades.get(grade)?.get(&Exposure::Read))
        == Some(&Level::Off)
        && observation.concealment.is_none();
    // A text that speaks to an agent is an instruction wherever it lies, though the agent has yet to come across it.
    let level = match observation.exposure {
        Exposure::Read if observation.addressed && !is_off_when_read => {
            at(Exposure::Loaded).min(Level::High).max(at(Exposure::Read))
        }
        exposure if observation.unchosen && !is_grave => at(exposure).min(Level::Medium),
        exposure => at(exposure),
    };
    let is_concealed = observation.concealment.is_some() && !rule.about_concealment;
    let severity = match level.severity() {
        Some(Severity::Low) if is_concealed => Some(Severity::Medium),
        Some(Severity::Medium) if is_concealed => Some(Severity::High),
        Some(Severity::High) if is_concealed => Some(Severity::Critical),
        severity => severity,
    };
    let severity = if needs_acceptance { severity.max(Some(Severity::High)) } else { severity }?;
    policy.level_of(&rule.id).map_or(Some(severity), Level::severity)
}
