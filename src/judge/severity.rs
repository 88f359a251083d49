//! The one place where a severity is decided: from what is done, and how it is reached.

use super::policy::Policy;
use crate::engine::{Level, Rule, Severity};
use crate::observation::{Exposure, Observation};

/// With `needs_acceptance`, the observation is new where only what was accepted may pass.
pub(super) fn rate(
    rule: &Rule,
    observation: &Observation,
    policy: &Policy,
    needs_acceptance: bool,
) -> Option<Severity> {
    let at = |exposure| rule.level(observation.grade, exposure);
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
