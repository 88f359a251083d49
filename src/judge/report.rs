//! The result of an audit. Its text is masked but not escaped: that is each renderer's job.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use crate::check::masking::mask;
use crate::engine::{Rule, Rules, Severity};
use crate::install::{Ecosystem, Status};
use crate::observation::{Exposure, Link};
use crate::source::Place;
use crate::surface::{CATALOG, Moment};

#[derive(Clone, Copy, Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Clear,
    Review,
    Stop,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub exposure: Exposure,
    pub message: String,
    /// Where the effect is.
    pub place: Place,
    /// When it happens, if `place` is the trigger itself.
    pub label: String,
    /// From the trigger to the step before `place`.
    pub chain: Vec<Link>,
    /// Other triggers and places with the same cause.
    pub others: Vec<Link>,
    /// What hidden or encoded text says.
    pub decoded: Option<String>,
    /// A fix for this very case, in place of the rule's general one.
    pub remedy: Option<String>,
    pub fingerprint: String,
    /// It is high because it is new, whatever it does.
    pub needs_acceptance: bool,
    /// It is about something that runs by itself.
    pub is_gated: bool,
    /// The files that set it off.
    pub roots: BTreeSet<Arc<str>>,
}

impl Finding {
    pub fn is_about_policy(&self) -> bool {
        self.rule.id == super::policy::LOOSENED_RULE
    }

    pub fn related(&self) -> impl Iterator<Item = &Link> {
        self.chain.iter().chain(&self.others)
    }
}

#[derive(Clone, Debug)]
pub struct Accepted {
    pub finding: Finding,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct InventoryEntry {
    pub kind: &'static str,
    pub name: String,
    pub tools: &'static [&'static str],
    pub when: Moment,
    pub exposure: Exposure,
    pub command: String,
    pub place: Place,
    pub reaches: Vec<String>,
    pub hosts: Vec<String>,
    /// The user's variables that it is handed.
    pub variables: Vec<String>,
}

impl InventoryEntry {
    /// Whether it runs without anyone choosing it, from where it lies.
    pub fn is_live(&self) -> bool {
        self.exposure >= Exposure::Container
    }
}

#[derive(Clone, Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct InstallTarget {
    pub path: String,
    pub line: Option<usize>,
    pub ecosystem: Ecosystem,
    pub name: String,
    pub status: Status,
}

#[derive(Clone, Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub files: usize,
    pub bytes: u64,
    /// Media and other binaries that nothing reaches.
    pub binary_files: usize,
    pub skipped: Vec<Skipped>,
}

impl Coverage {
    /// A binary file has no size here.
    pub(crate) fn count(&mut self, size: Option<usize>) {
        self.files += usize::from(size.is_some());
        self.binary_files += usize::from(size.is_none());
        self.bytes += size.unwrap_or(0) as u64;
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.files += other.files;
        self.binary_files += other.binary_files;
        self.bytes += other.bytes;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub target: String,
    /// The canonical path of its work tree, if it has one.
    pub root: Option<std::path::PathBuf>,
    /// It is about the user's own set-up, not a repository.
    pub is_own_setup: bool,
    /// What it was compared with, if only changes are reported.
    pub base: Option<String>,
    /// Most severe first.
    pub findings: Vec<Finding>,
    pub accepted: Vec<Accepted>,
    /// How many findings the policy's exclusions hide.
    pub excluded: usize,
    /// How many findings are left out because their rule already has too many.
    pub omitted: usize,
    pub inventory: Vec<InventoryEntry>,
    /// The files that are given to the model, each with its kind.
    pub loaded: Vec<(String, &'static str)>,
    pub install_targets: Vec<InstallTarget>,
    pub was_online: bool,
    /// Look-ups were wanted and no service answered.
    pub unreachable: bool,
    /// Changed instruction files and imported modules, for a reviewer to read.
    pub to_review: Vec<String>,
    pub coverage: Coverage,
    /// The threshold that the policy asks for.
    pub fail_on: Option<Severity>,
    pub notes: Vec<String>,
}

impl Report {
    pub fn worst(&self) -> Option<Severity> {
        self.findings.first().map(|finding| finding.severity)
    }

    pub fn verdict(&self) -> Verdict {
        match self.worst() {
            Some(Severity::High | Severity::Critical) => Verdict::Stop,
            Some(Severity::Medium) => Verdict::Review,
            _ => Verdict::Clear,
        }
    }

    /// A command that starts the agent with every stopping finding out of its way, if there is one.
    pub fn way_around(&self) -> Option<&'static str> {
        let stopping = self.findings.iter().filter(|finding| finding.severity >= Severity::High);
        let commands: BTreeSet<_> = stopping
            .flat_map(|finding| &finding.roots)
            .map(|root| CATALOG.of_path(root).and_then(|(surface, _)| surface.avoided_by))
            .collect();
        commands.first().copied().flatten().filter(|_| commands.len() == 1 && self.omitted == 0)
    }

    /// Masks credentials in every text that came from the target.
    pub(crate) fn mask(&mut self, rules: &'static Rules) {
        let place = |place: &mut Place| {
            let mut path = place.path.to_string();
            mask(rules, &mut path);
            mask(rules, &mut place.excerpt);
            place.path = path.into();
        };
        for finding in self.findings.iter_mut().chain(self.accepted.iter_mut().map(|accepted| &mut accepted.finding)) {
            if finding.rule.secret {
                let span = finding.place.highlight.clone();
                let kept = finding.place.excerpt.ceil_char_boundary(span.start + span.len().min(16) / 4);
                finding.place.excerpt.replace_range(kept..span.end, &"*".repeat(span.end - kept));
            }
            place(&mut finding.place);
            [&mut finding.message, &mut finding.label]
                .into_iter()
                .chain(&mut finding.decoded)
                .chain(&mut finding.remedy)
                .for_each(|text| mask(rules, text));
            for link in finding.chain.iter_mut().chain(&mut finding.others) {
                place(&mut link.place);
                mask(rules, &mut link.label);
            }
        }
        for entry in &mut self.inventory {
            place(&mut entry.place);
            [&mut entry.command, &mut entry.name]
                .into_iter()
                .chain(&mut entry.hosts)
                .chain(&mut entry.reaches)
                .for_each(|text| mask(rules, text));
        }
        let targets = self.install_targets.iter_mut().flat_map(|target| [&mut target.name, &mut target.path]);
        let skipped = self.coverage.skipped.iter_mut().flat_map(|skipped| [&mut skipped.path, &mut skipped.reason]);
        let loaded = self.loaded.iter_mut().map(|(path, _)| path);
        targets
            .chain(skipped)
            .chain(loaded)
            .chain(&mut self.to_review)
            .chain(&mut self.notes)
            .chain([&mut self.target])
            .for_each(|text| mask(rules, text));
    }
}
