//! One page to hand to a colleague. It has no script and loads nothing; the severity filter is CSS.
//!
//! The template escapes markup. Invisible and direction characters are written out here, before it sees them.

use std::collections::BTreeMap;
use std::path::Path;

use askama::Template;
use base64::Engine;
use sha2::Digest;

use super::text::{escape, excerpt, fit, fit_end, location};
use super::{Style, summary};
use crate::{Finding, InventoryEntry, Place, Report, Severity};

const STYLE_SHEET: &str = include_str!("../../templates/report.css");
/// How many of the files that one trigger reaches are drawn.
const DRAWN_FILES: usize = 4;

/// A title, the headings and the rows.
type Table = (&'static str, &'static [&'static str], Vec<Vec<String>>);

#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    style_sheet: &'static str,
    style_hash: String,
    title: String,
    sections: Vec<Section>,
}

struct Section {
    target: String,
    verdict: String,
    totals: String,
    sentences: Vec<String>,
    routes: Vec<Route>,
    severities: Vec<(Severity, usize)>,
    findings: Vec<Card>,
    tables: Vec<Table>,
    coverage: String,
}

struct Route {
    /// The worst severity among its findings.
    tone: String,
    when: String,
    command: String,
    place: String,
    files: Vec<String>,
    hosts: Vec<String>,
}

struct Card {
    severity: Severity,
    rule: String,
    message: String,
    steps: Vec<Step>,
    decoded: String,
    others: String,
    /// Prose and code in turns.
    advice: Vec<String>,
}

struct Step {
    place: String,
    label: String,
    before: String,
    meant: String,
    after: String,
}

fn safe(text: &str) -> String {
    escape(text).into_owned()
}

fn step(place: &Place, label: &str) -> Step {
    let (line, meant) = excerpt(place, 220, 220);
    let (before, after) = (line[..meant.start].to_owned(), line[meant.end..].to_owned());
    Step { place: safe(&location(place)), label: safe(label), before, meant: line[meant].to_owned(), after }
}

fn advice(finding: &Finding) -> Vec<String> {
    let text = format!("{} {}", finding.rule.why.trim(), summary::fix(finding));
    text.split('`').map(|part| part.split('\n').map(safe).collect::<Vec<_>>().join("\n")).collect()
}

fn card(finding: &Finding) -> Card {
    Card {
        severity: finding.severity,
        rule: safe(&finding.rule.id),
        message: safe(&finding.message),
        steps: finding
            .chain
            .iter()
            .map(|link| step(&link.place, &link.label))
            .chain([step(&finding.place, &finding.label)])
            .collect(),
        decoded: safe(finding.decoded.as_deref().unwrap_or_default()),
        others: safe(&finding.others.iter().map(|link| location(&link.place)).collect::<Vec<_>>().join(", ")),
        advice: advice(finding),
    }
}

fn route(entry: &InventoryEntry, worst: Option<&Severity>) -> Route {
    let more = entry.reaches.len().saturating_sub(DRAWN_FILES);
    Route {
        tone: worst.map(Severity::to_string).unwrap_or_default(),
        when: format!("{} {}", entry.kind, entry.when),
        command: fit(&entry.command, 120),
        place: safe(&location(&entry.place)),
        files: entry
            .reaches
            .iter()
            .take(DRAWN_FILES)
            .map(|file| fit_end(file, 80))
            .chain((more > 0).then(|| format!("and {more} more")))
            .collect(),
        hosts: entry.hosts.iter().map(|host| fit_end(host, 80)).collect(),
    }
}

fn tables(report: &Report) -> Vec<Table> {
    let targets = report.install_targets.iter().map(|it| {
        [
            it.name.clone(),
            it.ecosystem.to_string(),
            it.status.to_string(),
            format!("{}:{}", it.path, it.line.unwrap_or(1)),
        ]
        .to_vec()
    });
    let accepted = report
        .accepted
        .iter()
        .map(|it| [it.finding.rule.id.clone(), location(&it.finding.place), it.reason.clone()].to_vec());
    let mut tables: Vec<Table> = vec![
        (
            "Changed, for a reviewer to read",
            &["File"],
            report.to_review.iter().map(|file| vec![file.clone()]).collect(),
        ),
        ("Accepted", &["Rule", "Place", "Reason"], accepted.collect()),
        ("Install targets", &["Name", "Kind", "Status", "Place"], targets.collect()),
        (
            "Not examined",
            &["File", "Reason"],
            report.coverage.skipped.iter().map(|it| vec![it.path.clone(), it.reason.clone()]).collect(),
        ),
    ];
    tables.retain(|(_, _, rows)| !rows.is_empty());
    tables.iter_mut().flat_map(|(_, _, rows)| rows).flatten().for_each(|cell| *cell = fit(cell, 300));
    tables
}

/// A path such as `.` tells a colleague nothing.
fn name(report: &Report) -> String {
    let folder =
        report.root.as_deref().and_then(Path::file_name).filter(|_| Path::new(&report.target).file_name().is_none());
    folder.map_or_else(|| report.target.clone(), |folder| folder.to_string_lossy().into_owned())
}

fn section(report: &Report, style: &Style) -> Section {
    let shown: Vec<&Finding> = style.shown(report, Severity::Info).collect();
    let mut worst = BTreeMap::new();
    for finding in &report.findings {
        for place in finding.related().map(|link| &link.place).chain([&finding.place]) {
            worst.entry((&place.path, place.line)).or_insert(finding.severity);
        }
    }
    Section {
        target: safe(&name(report)),
        verdict: report.verdict().to_string(),
        totals: summary::findings(report),
        sentences: summary::advice(report)
            .into_iter()
            .chain(summary::contents(report))
            .chain(report.notes.iter().cloned())
            .map(|text| safe(&text))
            .collect(),
        routes: report
            .inventory
            .iter()
            .filter(|entry| entry.is_live())
            .map(|entry| route(entry, worst.get(&(&entry.place.path, entry.place.line))))
            .collect(),
        severities: shown
            .chunk_by(|a, b| a.severity == b.severity)
            .map(|same| (same[0].severity, same.len()))
            .collect(),
        findings: shown.into_iter().map(card).collect(),
        tables: tables(report),
        coverage: safe(&format!(
            "{}; {} that nothing reaches",
            summary::coverage(report),
            super::text::count(report.coverage.binary_files, "binary file")
        )),
    }
}

pub(super) fn render(reports: &[Report], style: &Style) -> String {
    // Git may check the style sheet out with either line ending, and a browser hashes it with only one.
    let style_hash = base64::prelude::BASE64_STANDARD.encode(sha2::Sha256::digest(STYLE_SHEET.replace("\r\n", "\n")));
    let title = fit(&reports.iter().map(name).collect::<Vec<_>>().join(", "), 80);
    Page {
        style_sheet: STYLE_SHEET,
        style_hash,
        title,
        sections: reports.iter().map(|report| section(report, style)).collect(),
    }
    .to_string()
        + "\n"
}
