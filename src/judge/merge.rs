//! One cause gives one finding, with everything that leads to it as related places.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Finding;
use super::baseline::DENY_RULE;
use crate::engine::{Extent, Rule, Severity};
use crate::observation::{Exposure, Link, Observation};
use crate::source::{Place, digest};

/// Says only that something runs, which any other finding about the same trigger says too.
const PLAIN_RULE: &str = "runs-by-itself";
const RELATED_PLACES: usize = 24;
/// Findings in a text this many lines apart, or fewer, are about the same passage.
const PASSAGE_LINES: usize = 3;

pub(super) struct Rated {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub is_new: bool,
    pub needs_acceptance: bool,
    pub observation: Observation,
}

impl Rated {
    /// Whether `other`, which is no more severe, is only a part or a repeat of this.
    fn covers(&self, other: &Self) -> bool {
        let (this, that) = (&self.observation, &other.observation);
        let distance = this.place.line.unwrap_or(0).abs_diff(that.place.line.unwrap_or(0));
        let is_milder = this.exposure > that.exposure || self.severity > other.severity && this.message == that.message;
        let is_repeat = this.rule == that.rule && distance == 0 && is_milder && that.trigger.is_none();
        let has_same_cause =
            if this.trigger.is_some() { this.trigger == that.trigger } else { distance <= PASSAGE_LINES };
        let has_other_host =
            this.host.is_some() && that.host.is_some() && this.host != that.host && self.severity < Severity::High;
        (self.is_new || !other.is_new)
            && (is_repeat || has_same_cause && !has_other_host && self.rule.covers.iter().any(|id| id == that.rule))
    }
}

/// Groups of observations, each with the one that speaks for it first.
pub(super) fn by_cause(mut rated: Vec<Rated>) -> Vec<Vec<Rated>> {
    rated.sort_by(|a, b| {
        let rank = |it: &Rated| {
            (Reverse(it.severity), Reverse(it.is_new), Reverse(it.observation.exposure), Reverse(it.rule.covers.len()))
        };
        rank(a)
            .cmp(&rank(b))
            .then_with(|| a.observation.unchosen.cmp(&b.observation.unchosen))
            .then_with(|| a.observation.place.order().cmp(&b.observation.place.order()))
            .then_with(|| a.observation.chain.len().cmp(&b.observation.chain.len()))
    });
    let mut groups: Vec<Vec<Rated>> = Vec::new();
    let mut by_key = FxHashMap::default();
    let mut by_file: FxHashMap<_, Vec<(usize, usize)>> = FxHashMap::default();
    // For each trigger, the worst that is said about it, which comes last.
    let explained: FxHashMap<String, Severity> = (rated.iter().rev())
        .filter(|it| it.observation.rule != PLAIN_RULE && it.severity > Severity::Info)
        .filter_map(|it| Some((it.observation.trigger.clone()?, it.severity)))
        .collect();
    for member in rated {
        let observation = &member.observation;
        let in_file = by_file.entry(observation.place.path.clone()).or_default();
        let is_explained = observation.rule == PLAIN_RULE
            && observation.trigger.as_ref().is_some_and(|trigger| explained.get(trigger) >= Some(&member.severity));
        if is_explained || in_file.iter().take(300).any(|(group, position)| groups[*group][*position].covers(&member)) {
            continue;
        }
        let (path, subject) = (Some(observation.place.path.clone()), Some(observation.subject.clone()));
        let key = match member.rule.once_per.filter(|_| member.severity < Severity::High) {
            Some(Extent::File) => (observation.rule, path, None, Some(member.severity)),
            Some(Extent::Repository) => (observation.rule, None, subject, Some(member.severity)),
            None => (observation.rule, path, subject, None),
        };
        let group = *by_key.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        in_file.push((group, groups[group].len()));
        groups[group].push(member);
    }
    groups
}

/// The chain without steps that add no new line, and what it says about the place of the finding itself.
fn shortened(observation: &Observation) -> (Vec<Link>, String) {
    let is_same_line = |a: &Link, place: &Place| a.place.path == place.path && a.place.line == place.line;
    let mut links = observation.chain.clone();
    links.dedup_by(|later, earlier| is_same_line(later, &earlier.place));
    let label = links.pop_if(|last| is_same_line(last, &observation.place)).map(|last| last.label);
    (links, label.unwrap_or_default())
}

pub(super) fn finding(group: &[Rated], is_against_acceptances: bool) -> Finding {
    let Rated { rule, severity, observation, needs_acceptance, .. } = &group[0];
    let (chain, label) = shortened(observation);
    let mut others: Vec<Link> = Vec::new();
    for member in group[1..].iter().take(4 * RELATED_PLACES).map(|member| &member.observation) {
        let root = member
            .chain
            .first()
            .filter(|_| member.exposure.is_automatic())
            .map(|root| Link { label: format!("also {}", root.label), ..root.clone() });
        for link in root.into_iter().chain([Link { place: member.place.clone(), label: "also here".to_owned() }]) {
            let is_known = chain
                .iter()
                .chain(&others)
                .map(|known| &known.place)
                .chain([&observation.place])
                .any(|place| (&place.path, place.line) == (&link.place.path, link.place.line));
            if !is_known && others.len() < RELATED_PLACES {
                others.push(link);
            }
        }
    }
    let causes: BTreeSet<&str> = group
        .iter()
        .flat_map(|member| member.observation.trigger.iter().chain([&member.observation.subject]))
        .map(String::as_str)
        .collect();
    let mut message = observation.message.clone();
    if let Some(how) = observation.concealment.filter(|_| !rule.about_concealment) {
        message += &format!(", concealed by {how}");
    }
    if *needs_acceptance && observation.rule == DENY_RULE {
        message = format!("removed from the base: {message}");
    } else if *needs_acceptance {
        message = format!("{}: {message}", if is_against_acceptances { "not accepted" } else { "new or changed" });
    }
    let roots = group
        .iter()
        .map(|member| &member.observation)
        .map(|member| member.chain.first().map_or(&member.place, |root| &root.place).path.clone());
    Finding {
        rule,
        severity: *severity,
        exposure: observation.exposure,
        message,
        place: observation.place.clone(),
        label,
        chain,
        others,
        decoded: observation.decoded.clone(),
        remedy: observation.remedy.clone(),
        fingerprint: digest(
            [
                rule.id.as_str(),
                &observation.place.path,
                if observation.exposure >= Exposure::Container { "live" } else { "" },
            ]
            .into_iter()
            .chain(causes),
        ),
        needs_acceptance: *needs_acceptance,
        is_gated: group.iter().any(|member| member.observation.gated && member.observation.trigger.is_some()),
        roots: roots.collect(),
    }
}
