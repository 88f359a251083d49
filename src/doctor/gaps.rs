//! Where the user's settings leave an agent more room than it needs, and the snippet that closes each gap.

use serde_json::json;

use super::home::Home;
use crate::facts::doctor::Check;
use crate::facts::{credentials, matches_any, permissions};
use crate::observation::{Exposure, Observation};
use crate::source::Place;
use crate::syntax::data::Value;

const MERGE: &str = "Merge this into";

fn observe(place: Place, message: String, remedy: String) -> Observation {
    Observation { remedy: Some(remedy), ..Observation::new("loose-setup", Exposure::Auto, place, message) }
}

/// Keys and values under `parents`, as JSON or TOML for `file`.
fn snippet(lead: &str, file: &str, parents: &[&str], settings: serde_json::Value) -> String {
    let nested = parents.iter().rev().fold(settings, |inner, key| json!({ *key: inner }));
    let text = if file.ends_with(".toml") {
        toml::to_string(&nested).ok()
    } else {
        serde_json::to_string_pretty(&nested).ok()
    };
    format!("{lead} {file}:\n{}", text.unwrap_or_default().trim_end())
}

impl Home<'_> {
    pub(super) fn gaps(&self) -> Vec<Observation> {
        let checks = self.facts.check.iter().filter_map(|check| self.check(check));
        checks.chain(self.missing_deny_rules()).chain(self.inherited_credentials()).collect()
    }

    fn check(&self, check: &Check) -> Option<Observation> {
        let (file, (source, root)) = check.files.iter().find_map(|file| Some((file, self.settings(file)?)))?;
        let (chooses, profiles) = self.facts.profiles;
        let in_profile = root.text_at(chooses).map(|name| [&[profiles, name], &check.at[..]].concat());
        let at = in_profile.filter(|at| root.at(at).is_some()).unwrap_or_else(|| check.at.clone());
        let (key, parents) = at.split_last()?;
        if check.only_if.is_some_and(|other| root.at(parents).and_then(|table| table.text_at(other)) != Some("true")) {
            return None;
        }
        let is_bad = |text: &str| matches_any(&check.bad, text);
        let as_value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
        let (place, text, good) = match root.at(&at) {
            Some(value) => {
                let (bad, rest): (Vec<&str>, Vec<&str>) =
                    value.items().iter().filter_map(Value::text).partition(|text| is_bad(text));
                let first = value.items().iter().find(|item| item.text().is_some_and(is_bad))?;
                // A list keeps its other items.
                let good = if value.text().is_some() { as_value(check.good) } else { json!(rest) };
                (source.origin().part(first.span.clone()).place(), bad.join("`, `"), good)
            }
            None => (
                Place::file(&source.path),
                check.default.filter(|default| is_bad(default))?.to_owned(),
                as_value(check.good),
            ),
        };
        let lead = if good.is_array() { "Replace the list with this one in" } else { MERGE };
        let grade = check.grade.or(check.grade_if_set.filter(|_| place.line.is_some()));
        let settings = check.with.iter().map(|(key, value)| (*key, as_value(value))).chain([(*key, good)]).collect();
        Some(
            observe(place, check.says.replace("{}", &text), snippet(lead, &self.shown(file), parents, settings))
                .graded(grade),
        )
    }

    /// Whether one permission rule holds back all that another does.
    fn covers(&self, rule: &str, wanted: &str) -> bool {
        let Some((tool, argument)) = permissions::tool_and_pattern(wanted) else { return false };
        let Some(own) = rule.strip_prefix(tool) else { return false };
        // A rule spells an absolute path with two slashes.
        let absolute = format!("/{}", self.folder.to_string_lossy());
        let glob = own.trim_matches(['(', ')']).replace(":*", " *").replace(&absolute, "~");
        let glob = glob.replace("//**", "**").replace("**/*", "**");
        own.is_empty() || matches_any([&glob, &format!("{}/*", glob.trim_end_matches('/'))], argument)
    }

    fn missing_deny_rules(&self) -> Vec<Observation> {
        let file = self.facts.deny_file;
        let Some((source, root)) = self.settings(file) else { return Vec::new() };
        let rules = |list: &str| {
            root.at(&["permissions", list])
                .into_iter()
                .flat_map(Value::items)
                .filter_map(Value::text)
                .collect::<Vec<_>>()
        };
        let missing = |wanted: &[(&'static str, &'static str)], present: &[&str]| -> (Vec<&str>, Vec<&str>) {
            let is_covered = |(_, wanted): &&(&str, &str)| present.iter().any(|rule| self.covers(rule, wanted));
            wanted.iter().filter(|it| !is_covered(it)).copied().unzip()
        };
        let existing: Vec<_> =
            self.facts.credential_files.iter().filter(|(file, _)| self.folder.join(file).exists()).copied().collect();
        let gaps = [
            (missing(&existing, &rules("deny")), "deny", "no rule stops Claude Code from reading ~/", ", ~/"),
            (
                missing(&self.facts.irreversible_commands, &[rules("deny"), rules("ask")].concat()),
                "ask",
                "no rule makes Claude Code ask before ",
                ", ",
            ),
        ];
        let observation = |((marks, rules), list, says, separator): ((Vec<&str>, Vec<&str>), &str, &str, &str)| {
            observe(
                Place::file(&source.path),
                format!("{says}{}", marks.join(separator)),
                snippet(MERGE, &self.shown(file), &["permissions"], json!({ list: rules })),
            )
        };
        gaps.into_iter().filter(|((marks, _), ..)| !marks.is_empty()).map(observation).collect()
    }

    fn inherited_credentials(&self) -> Option<Observation> {
        let names: Vec<&str> = self
            .variables
            .iter()
            .filter(|(name, value)| credentials::is_secret(name) && !value.is_empty())
            .map(|(name, _)| name.as_str())
            .collect();
        let message = format!("an agent started from this shell inherits {}", names.join(", "));
        let remedy = format!("Start it without those that it does not need:\nenv -u {} claude", names.join(" -u "));
        (!names.is_empty()).then(|| observe(Place::file("environment"), message, remedy))
    }
}
