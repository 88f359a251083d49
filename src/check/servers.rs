//! What matters about an MCP server, beyond the command that starts it.

use super::chain::Cause;
use super::{Outcome, secrets, variables};
use crate::facts::credentials::{self, Fit};
use crate::facts::hosts::Address;
use crate::facts::variables::{Role, meaning};
use crate::install::{Ecosystem, Target};
use crate::observation::Observation;
use crate::reach::{Chain, Effect};
use crate::surface::{Action, Entry};

/// The user's variables that are handed to a server.
pub(super) fn passed_variables(entry: &Entry) -> Vec<String> {
    let values = match &entry.action {
        Action::Launch(launch) if entry.is_server => {
            launch.variables.iter().map(|(_, value)| value).chain(&launch.arguments).collect()
        }
        Action::Request { url, headers, .. } => headers.iter().map(|(_, value)| value).chain([url]).collect(),
        _ => Vec::new(),
    };
    let references = values
        .into_iter()
        .flat_map(|value| value.split(['$', '{']).skip(1))
        .map(|reference| reference.trim_start_matches("env:"));
    let names = references.filter_map(|reference| {
        reference.split(|c: char| !c.is_ascii_uppercase() && !c.is_ascii_digit() && c != '_').next()
    });
    let mut names: Vec<String> = names.filter(|name| name.len() > 2).take(100).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

pub(super) fn examine(entry: &Entry, shown: &str, cause: &Cause, chain: &mut Chain, outcome: &mut Outcome<'_>) {
    let unvetted =
        Effect::at(&entry.origin, "unvetted-server", None, "is not on the list of vetted servers".to_owned());
    outcome.observations.push(Observation { subject: shown.to_owned(), ..cause.observation(&unvetted) });
    match &entry.action {
        Action::Launch(launch) => {
            let foreign = passed_variables(entry).into_iter().filter(|name| {
                credentials::is_secret(name)
                    && credentials::fit_for_name(name, &format!("{shown} {}", entry.name)) == Fit::Foreign
            });
            let foreign: Vec<String> = foreign.map(|name| format!("${name}")).collect();
            if !foreign.is_empty() {
                chain.effects.push(Effect::at(
                    &entry.origin,
                    "unrelated-credential",
                    None,
                    format!("is handed {}, which it does not seem to need", foreign.join(", ")),
                ));
            }
            for (name, url) in &launch.variables {
                if meaning(name, url).is_some_and(|it| matches!(it.role, Role::Endpoint | Role::Service)) {
                    variables::suspect_service(entry, url, outcome);
                }
            }
            secrets::examine_values(entry, &launch.variables, outcome);
            secrets::examine_values(entry, &secrets::named_in(&launch.arguments), outcome);
        }
        _ => {
            secrets::examine_values(entry, &secrets::named_in(&[shown.to_owned()]), outcome);
            chain.effects.iter_mut().for_each(Effect::take_for_server);
            cause.mention(
                Target::at_address(&Address::parse(shown)).filter(|target| target.ecosystem == Ecosystem::Domain),
                &Effect::at(&entry.origin, "", None, String::new()),
                "",
                outcome,
            );
        }
    }
}
