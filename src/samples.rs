//! Tries each rule on its own samples.

use crate::audit::{Settings, audit};

use crate::engine::Rules;
use crate::error::Error;
use crate::target::Target;

/// A line for each sample that its rule gets wrong.
pub fn wrong_samples(rules: &'static Rules) -> Result<Vec<String>, Error> {
    let settings = Settings { rules, ..Settings::default() };
    let mut wrong = Vec::new();
    for rule in rules.all() {
        for (samples, should_match) in [(&rule.samples.r#match, true), (&rule.samples.no_match, false)] {
            for sample in samples {
                let files = rule.samples.files(sample).into_iter().map(|(path, text)| (path, text.into_bytes()));
                let findings = audit(&Target::Files(files.collect()), &settings)?.findings;
                if findings.iter().any(|finding| finding.rule.id == rule.id) != should_match {
                    let verb = if should_match { "misses" } else { "matches" };
                    wrong.push(format!("{} {verb} its sample {:?}", rule.id, rule.samples.files(sample)));
                }
            }
        }
    }
    Ok(wrong)
}
