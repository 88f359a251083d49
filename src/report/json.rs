//! The JSON report. Its types are its own, so that the library can change without changing the format.

use std::fmt::Write;

use serde::Serialize;

use super::Style;
use super::text::is_unsafe;
use crate::{Coverage, Exposure, Finding, InstallTarget, Moment, Place, Report, Severity, Verdict};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'r> {
    version: u32,
    target: &'r str,
    base: Option<&'r str>,
    verdict: Verdict,
    findings: Vec<Found<'r>>,
    accepted: Vec<Found<'r>>,
    excluded: usize,
    omitted: usize,
    inventory: Vec<Entry<'r>>,
    loaded: Vec<Loaded<'r>>,
    install_targets: &'r [InstallTarget],
    to_review: &'r [String],
    coverage: &'r Coverage,
    notes: &'r [String],
}

#[derive(Serialize)]
struct Position<'r> {
    path: &'r str,
    line: Option<usize>,
    column: Option<usize>,
}

#[derive(Serialize)]
pub(super) struct Found<'r> {
    rule: &'r str,
    severity: Severity,
    message: &'r str,
    #[serde(flatten)]
    position: Position<'r>,
    exposure: Exposure,
    fingerprint: &'r str,
    related: Vec<Related<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decoded: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'r str>,
}

#[derive(Serialize)]
struct Related<'r> {
    #[serde(flatten)]
    position: Position<'r>,
    label: &'r str,
}

#[derive(Serialize)]
struct Entry<'r> {
    kind: &'r str,
    name: &'r str,
    tools: &'r [&'r str],
    when: Moment,
    exposure: Exposure,
    command: &'r str,
    path: &'r str,
    line: Option<usize>,
    reaches: &'r [String],
    hosts: &'r [String],
    variables: &'r [String],
}

#[derive(Serialize)]
struct Loaded<'r> {
    kind: &'r str,
    path: &'r str,
}

fn position(place: &Place) -> Position<'_> {
    Position { path: &place.path, line: place.line, column: place.column }
}

pub(super) fn found(finding: &Finding) -> Found<'_> {
    Found {
        rule: &finding.rule.id,
        severity: finding.severity,
        message: &finding.message,
        position: position(&finding.place),
        exposure: finding.exposure,
        fingerprint: &finding.fingerprint,
        related: finding
            .related()
            .map(|link| Related { position: position(&link.place), label: &link.label })
            .collect(),
        decoded: finding.decoded.as_deref(),
        remedy: finding.remedy.as_deref(),
        reason: None,
    }
}

/// JSON in which nothing invisible stands unescaped, so that it is as safe on a terminal as it is exact to a parser.
pub(super) fn write(value: &impl Serialize, is_pretty: bool) -> String {
    let json = if is_pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    let json = json.expect("the report has only strings as keys") + "\n";
    if json.bytes().all(|byte| byte < 0x7F) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_unsafe(character) && character != '\n' {
            character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(escaped, "\\u{unit:04x}"));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub(super) fn render(report: &Report, style: &Style, is_pretty: bool) -> String {
    let inventory = report.inventory.iter().map(|entry| Entry {
        kind: entry.kind,
        name: &entry.name,
        tools: entry.tools,
        when: entry.when,
        exposure: entry.exposure,
        command: &entry.command,
        path: &entry.place.path,
        line: entry.place.line,
        reaches: &entry.reaches,
        hosts: &entry.hosts,
        variables: &entry.variables,
    });
    let document = Document {
        version: VERSION,
        target: &report.target,
        base: report.base.as_deref(),
        verdict: report.verdict(),
        findings: style.shown(report, Severity::Info).map(found).collect(),
        accepted: report
            .accepted
            .iter()
            .map(|accepted| Found { reason: Some(&accepted.reason), ..found(&accepted.finding) })
            .collect(),
        excluded: report.excluded,
        omitted: report.omitted,
        inventory: inventory.collect(),
        loaded: report.loaded.iter().map(|(path, kind)| Loaded { kind, path }).collect(),
        install_targets: &report.install_targets,
        to_review: &report.to_review,
        coverage: &report.coverage,
        notes: &report.notes,
    };
    write(&document, is_pretty)
}

/// The line for a target that could not be audited, among others that could.
pub fn failure(target: &str, error: &str) -> String {
    write(&serde_json::json!({ "version": VERSION, "target": target, "error": error }), false)
}
