//! The commands that list something and give no verdict.

use std::path::Path;

use patdown::report::{self, Format, Style};
use patdown::{Catalog, Error, Rules};

use super::args::Options;
use super::output::with_progress;
use super::{audit, settings};

fn wants_json(options: &Options) -> Result<bool, Error> {
    match options.format {
        Format::Human => Ok(false),
        Format::Json | Format::Jsonl => Ok(true),
        _ => Err(Error::Refused("this command has only the formats human and json".to_owned())),
    }
}

pub(super) fn inventory(target: &Path, agent: Option<&str>, options: &Options, style: &Style) -> Result<String, Error> {
    let catalog = Catalog::built_in();
    let agent = agent
        .map(|name| {
            catalog.find_tool(name).ok_or_else(|| {
                Error::Refused(format!(
                    "no tool is named `{name}`; known are {}",
                    catalog.tool_ids().collect::<Vec<_>>().join(", ")
                ))
            })
        })
        .transpose()?;
    let is_json = wants_json(options)?;
    let mut report = audit(target, &settings(options)?)?;
    if let Some(agent) = agent {
        report.inventory.retain(|entry| entry.tools.contains(&agent));
        report.loaded.retain(|(file, _)| catalog.may_load(agent, file));
    }
    Ok(if is_json { options.format.render(&[report], style) } else { report::inventory(&report, style) })
}

pub(super) fn history(target: &Path, limit: usize, options: &Options, style: &Style) -> Result<String, Error> {
    let (is_json, settings) = (wants_json(options)?, settings(options)?);
    let history = with_progress(&settings.progress, || patdown::history(target, limit, &settings))?;
    Ok(if is_json { report::history_json(&history) } else { report::history(&history, style) })
}

pub(super) fn rules(options: &Options, style: &Style) -> Result<String, Error> {
    let rules = Rules::with_folders(&options.rules)?;
    let wrong = if options.rules.is_empty() { Vec::new() } else { patdown::wrong_samples(rules)? };
    if wrong.is_empty() { Ok(report::rule_list(rules, style)) } else { Err(Error::Refused(wrong.join("; "))) }
}

pub(super) fn explain(id: &str, options: &Options, style: &Style) -> Result<String, Error> {
    let rules = Rules::with_folders(&options.rules)?;
    let unknown = || {
        let likeness = |known: &str| strsim::jaro_winkler(known, id);
        let ids = rules.all().iter().map(|known| known.id.as_str());
        let nearest = ids.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
        Error::Refused(format!("there is no rule named `{id}`; the nearest is `{nearest}`"))
    };
    Ok(report::explain(rules.get(id).ok_or_else(unknown)?, style))
}
