//! Whose policy counts. The target's own never does, so that it cannot silence its audit.

use std::sync::Arc;

use crate::audit::Settings;
use crate::error::{Error, Fault};
use crate::judge::policy::{FILE_NAME, LOOSENED_RULE, Policy};
use crate::observation::{Exposure, Observation};
use crate::source::{Place, Source, Span};
use crate::target::{Base, Opened};
use crate::tree::Tree;

/// The policy that counts, and what is observed of changes to the target's own.
pub(crate) fn policy_for(
    opened: &Opened,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<(Policy, Vec<Observation>), Error> {
    let mut policy = users_own(opened, settings, notes)?;
    let source = source_in(&opened.tree);
    let is_vouched_for = source.as_ref().is_some_and(|source| settings.policy.was_passed(&source.text));
    let mut observations = Vec::new();
    match &opened.base {
        _ if is_vouched_for || opened.is_past => {}
        Some(base) => policy = policy.and(of_base(base, source.as_ref(), settings, notes, &mut observations)?),
        None if source.is_some() => notes
            .push(format!("The target's own {FILE_NAME} was not applied. If you trust it, pass --config {FILE_NAME}.")),
        None => {}
    }
    Ok((policy.and(settings.policy.clone()), observations))
}

fn users_own(opened: &Opened, settings: &Settings, notes: &mut Vec<String>) -> Result<Policy, Error> {
    let Some(folder) = &settings.user_folder else { return Ok(Policy::default()) };
    if opened.root.as_ref().is_some_and(|root| folder.lies_in(root)) {
        notes.extend(
            folder.exists().then(|| "Your config folder lies inside the target, so it was not applied.".to_owned()),
        );
        return Ok(Policy::default());
    }
    let file = folder.policy_file();
    let mut policy = if file.exists() { Policy::from_file(&file, settings.rules)? } else { Policy::default() };
    if let Some(root) = &opened.root {
        policy.accept.extend(folder.acceptances(root)?);
    }
    Ok(policy)
}

fn source_in(tree: &Tree) -> Option<Arc<Source>> {
    tree.source(tree.file(FILE_NAME).filter(|node| node.path == FILE_NAME)?).ok()
}

/// The base's policy as it is today. What the change loosens is judged against the one that it started from.
fn of_base(
    base: &Base,
    changed: Option<&Arc<Source>>,
    settings: &Settings,
    notes: &mut Vec<String>,
    observations: &mut Vec<Observation>,
) -> Result<Policy, Fault> {
    let parse = |source: Option<&Arc<Source>>| {
        source.map_or_else(|| Ok(Policy::default()), |source| Policy::parse(source, settings.rules))
    };
    let in_force = parse(source_in(base.newer_policy.as_ref().unwrap_or(&base.tree)).as_ref());
    if !base.changed.contains(FILE_NAME) {
        return in_force;
    }
    // A broken policy must not block the change that mends it.
    let (mut in_force, before) =
        (in_force.unwrap_or_default(), parse(source_in(&base.tree).as_ref()).unwrap_or_default());
    let observe = |span: Span, does: String| {
        let place = changed.map_or_else(|| Place::file(FILE_NAME), |source| source.origin().part(span).place());
        Observation::new(LOOSENED_RULE, Exposure::Auto, place, format!("{FILE_NAME} {does}"))
    };
    let now = match parse(changed) {
        Ok(now) => now,
        Err(fault) => {
            observations.push(Observation {
                place: fault.place,
                remedy: Some("Mend the file.".to_owned()),
                ..observe(0..0, format!("no longer parses: {}", fault.message))
            });
            return Ok(in_force);
        }
    };
    let loosenings = now.loosenings(&before);
    // Otherwise a commit could accept its own loosening.
    let may_accept = settings.view.staged && loosenings.is_empty();
    observations.extend(loosenings.into_iter().map(|(span, does)| observe(span, does)));
    for added in now.acceptances_since(&before) {
        let what = format!("{} in {}: {}", added.rule, added.path, added.reason);
        if may_accept {
            notes.push(format!("This commit accepts {what}"));
            in_force.accept.push(added.clone());
        } else {
            let at = changed.and_then(|source| source.text.find(&added.fingerprint)).unwrap_or(0);
            let observation = observe(at..at + added.fingerprint.len(), format!("accepts {what}"));
            observations.push(Observation { subject: added.fingerprint.clone(), ..observation });
        }
    }
    Ok(in_force)
}
