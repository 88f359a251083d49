//! Turns observations into a report: rates them, merges those with one cause, compares with a base, and applies policy.

pub(crate) mod acceptances;
mod baseline;
mod merge;
pub(crate) mod policy;
mod report;
mod severity;

use rustc_hash::FxHashMap;

pub(crate) use self::baseline::Baseline;
use self::merge::Rated;
use self::policy::Policy;
pub use self::report::{Accepted, Coverage, Finding, InstallTarget, InventoryEntry, Report, Skipped, Verdict};
use crate::engine::{Rules, Severity};
use crate::limits;
use crate::observation::Observation;

pub(crate) struct Judge<'j> {
    pub rules: &'static Rules,
    pub policy: &'j Policy,
    pub baseline: Baseline<'j>,
}

impl Judge<'_> {
    fn rate(&self, (observation, is_new): (Observation, bool)) -> Option<Rated> {
        let rule = self.rules.get(observation.rule).filter(|_| !self.policy.allows(&observation))?;
        let needs_acceptance = self.baseline.needs_acceptance(&observation, is_new);
        let severity = severity::rate(rule, &observation, self.policy, needs_acceptance)?;
        Some(Rated { rule, severity, is_new, needs_acceptance, observation })
    }

    pub(crate) fn judge(&self, observations: Vec<Observation>, report: &mut Report) {
        let rated =
            self.baseline.compare(observations).into_iter().filter_map(|compared| self.rate(compared)).collect();
        let mut counts: FxHashMap<(&str, Severity), usize> = FxHashMap::default();
        for group in merge::by_cause(rated).into_iter().filter(|group| group.iter().any(|member| member.is_new)) {
            if group.iter().all(|member| self.policy.excludes(&member.observation)) {
                report.excluded += 1;
                continue;
            }
            let mut finding = merge::finding(&group, matches!(self.baseline, Baseline::Accepted));
            if let Some(reason) = self.policy.acceptance_of(&finding.fingerprint) {
                report.accepted.push(Accepted { finding, reason: reason.to_owned() });
                continue;
            }
            if self.policy.once_accepted(&finding.fingerprint) {
                finding.message += " (its acceptance has expired)";
            }
            let count = counts.entry((&finding.rule.id, finding.severity)).or_default();
            *count += 1;
            if *count <= limits::FINDINGS_PER_RULE { report.findings.push(finding) } else { report.omitted += 1 }
        }
        report.findings.sort_by(|a, b| {
            b.severity.cmp(&a.severity).then_with(|| (a.place.order(), &a.rule.id).cmp(&(b.place.order(), &b.rule.id)))
        });
    }
}
