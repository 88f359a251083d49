//! The rules as documentation, from the same records that drive the audit.

use std::collections::BTreeMap;

use super::Style;
use super::human::BOLD;
use super::text::{and_list, escape, wrap};
use crate::facts::grades;
use crate::{Exposure, Level, Levels, Rule, Rules, Severity};

const EXPOSURES: [Exposure; 7] = {
    use Exposure::{Auto, Ci, Container, Dormant, Loaded, Read, Setup};
    [Auto, Setup, Container, Dormant, Loaded, Ci, Read]
};
const LEGEND: &str = "auto: runs by itself. setup: after a first step, such as an install. container: inside one. \
    dormant: no tool loads it from where it lies. loaded: given to the agent. ci: runs there. read: may be come across.";

/// The spelling of a value in rule files.
pub(super) fn name(value: impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// The exposures at each level, the gravest first. For a grade, only those where it makes a difference.
fn levels(rule: &Rule, grade: Option<&str>) -> String {
    let mut by_level: BTreeMap<Level, Vec<String>> = BTreeMap::new();
    for exposure in EXPOSURES {
        let level = rule.level(grade, exposure);
        if level != if grade.is_some() { rule.level(None, exposure) } else { Level::Off } {
            by_level.entry(level).or_default().push(name(exposure));
        }
    }
    let row = |(level, exposures): (Level, Vec<String>)| {
        format!("{} for {}", level.severity().map_or("nothing".to_owned(), |it| it.to_string()), and_list(&exposures))
    };
    let rows: Vec<String> = by_level.into_iter().rev().map(row).collect();
    match grade {
        _ if !rows.is_empty() => rows.join("; "),
        Some(_) => "the same".to_owned(),
        None if highest(rule).is_some() => "nothing without a grade".to_owned(),
        None => worst(rule),
    }
}

/// A user's rule may mean something else by a grade's name.
fn meaning(rule: &Rule, grade: &str) -> Option<&'static str> {
    Rules::built_in().get(&rule.id).and_then(|_| grades::meaning(&rule.id, grade))
}

/// `None` for a rule that counts only in a change.
fn highest(rule: &Rule) -> Option<Severity> {
    rule.severity.values().chain(rule.grades.values().flat_map(Levels::values)).max()?.severity()
}

fn worst(rule: &Rule) -> String {
    highest(rule).map_or("high in a gate".to_owned(), |severity| severity.to_string())
}

/// The first sample that matches, as its files.
fn example(rule: &Rule) -> Vec<(String, String)> {
    let files = rule.samples.r#match.first().map(|sample| rule.samples.files(sample)).unwrap_or_default();
    files
        .into_iter()
        .map(|(path, text)| (path, text.trim().lines().map(escape).collect::<Vec<_>>().join("\n")))
        .collect()
}

fn by_id(rules: &Rules) -> Vec<&Rule> {
    let mut sorted: Vec<&Rule> = rules.all().iter().collect();
    sorted.sort_by_key(|rule| &rule.id);
    sorted
}

pub fn rule_list(rules: &Rules, style: &Style) -> String {
    by_id(rules)
        .iter()
        .map(|rule| {
            format!(
                "{} (up to {})\n{}",
                style.paint(BOLD, &rule.id),
                worst(rule),
                wrap(&escape(rule.finds.trim()), style.width, "    ")
            )
        })
        .collect()
}

pub fn explain(rule: &Rule, style: &Style) -> String {
    let section = |title: &str, text: &str| {
        format!("\n{}\n{}", style.paint(BOLD, title), wrap(&escape(text.trim()), style.width, "  "))
    };
    let mut out = format!("{}\n{}", style.paint(BOLD, &rule.id), wrap(&escape(rule.finds.trim()), style.width, "  "));
    out += &(section("Why it matters", &rule.why)
        + &section("What to do", &rule.fix)
        + &section("Severity, by how it is reached", &levels(rule, None)));
    for grade in rule.grades.keys() {
        let meaning = meaning(rule, grade).map(|it| wrap(it, style.width, "    ")).unwrap_or_default();
        out += &format!(
            "\n{}{meaning}",
            wrap(&format!("{}: {}", escape(grade), levels(rule, Some(grade))), style.width, "  ")
        );
    }
    out += &section("Ways to be reached", LEGEND);
    for (path, text) in example(rule) {
        out += &format!(
            "\n{}\n{}\n",
            style.paint(BOLD, format!("Example, in {}", escape(&path))),
            textwrap::indent(&text, "  ")
        );
    }
    out
}

/// `docs/rules.md`
pub fn rules_page(rules: &Rules) -> String {
    let sorted = by_id(rules);
    let mut out = "# Rules\n\nGenerated from `rules/*.toml` by `patdown rules --markdown`. `patdown explain RULE` adds an example.\n\
        [Severity](severity.md) explains the exposures (auto, loaded, read and the rest).\n\n| Rule | Up to | Finds |\n|---|---|---|\n"
        .to_owned();
    sorted.iter().for_each(|rule| {
        out += &format!("| [{0}](#{0}) | {1} | {2} |\n", rule.id, worst(rule), rule.finds.trim().replace('|', "\\|"))
    });
    for rule in sorted {
        out += &format!(
            "\n## {}\n\n{} {}\n\n**What to do.** {}\n\n| Grade | Severity | Given when |\n|---|---|---|\n| | {} | |\n",
            rule.id,
            rule.finds.trim(),
            rule.why.trim(),
            rule.fix.trim(),
            levels(rule, None)
        );
        for grade in rule.grades.keys() {
            out += &format!(
                "| {grade} | {} | {} |\n",
                levels(rule, Some(grade)),
                meaning(rule, grade).unwrap_or_default()
            );
        }
    }
    out
}
