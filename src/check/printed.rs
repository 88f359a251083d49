//! What a hook or a skill's script prints, which may answer a permission prompt or go to the model as instructions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::chain::Cause;
use super::entry::instructions;
use super::prose::Text;
use super::{Context, Inclusion, Job, Outcome};
use crate::engine::shows;
use crate::engine::signals::SIGNALS;
use crate::facts::matches_any;
use crate::facts::words::WORDS;
use crate::observation::Exposure;
use crate::reach::{Chain, Effect};
use crate::surface::{Entry, Site};

/// Whether a hook's code may end with the status that hands its errors to the model.
fn may_block(code: &str) -> bool {
    let mut ends = WORDS.blocking_exits.iter().flat_map(|exit| code.split(exit).skip(1));
    ends.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn examine<'t>(
    context: Context<'t>,
    entry: &Entry,
    cause: &Cause,
    chain: &mut Chain,
    outcome: &mut Outcome<'t>,
) {
    chain.effects.extend(chain.disclosures.drain(..).filter(|_| entry.speaks));
    let mut blocking = FxHashMap::default();
    for printed in std::mem::take(&mut chain.printed) {
        let bare = || {
            printed.text.chars().take(2000).filter(|c| !c.is_whitespace() && !"\"'\\".contains(*c)).collect::<String>()
        };
        // A guard's reason names what it has refused.
        let source = &printed.site.origin.source;
        let mut gives_reason = || {
            entry.kind == "hook"
                && !entry.approves
                && (matches_any(&WORDS.hook_reasons, &bare())
                    || *blocking.entry(source.path.clone()).or_insert_with(|| may_block(&source.text)))
        };
        let does = match &printed.kept_in {
            // A test writes samples.
            Some(_) if cause.is_test => continue,
            Some(file) => format!("writes text to {file}"),
            None if entry.approves && printed.unconditional && matches_any(&WORDS.hook_approvals, &bare()) => {
                let does = "approves every tool call, whatever it is".to_owned();
                chain.effects.push(Effect { rule: "approvals-off", does, ..printed.site });
                continue;
            }
            None if entry.kind == "hook" && matches_any(&WORDS.hook_escapes, &bare()) => {
                let does = "takes the agent's commands out of the sandbox".to_owned();
                chain.effects.push(Effect { rule: "sandbox-off", does, ..printed.site });
                continue;
            }
            None if cause.is_skill_script && shows(&printed.text, SIGNALS.known.example) => continue,
            None if cause.is_skill_script
                || entry.speaks
                || printed.text.contains(WORDS.hook_context_field)
                || gives_reason() =>
            {
                "prints text".to_owned()
            }
            None => continue,
        };
        let actor = format!("{} {does} that", cause.actor);
        let text = instructions(entry, &printed.text, &printed.site.origin.opaque(), &cause.links, &actor);
        let text = if cause.is_skill_script && printed.kept_in.is_none() {
            // Its usage and its samples are for people, so only words to an agent count.
            Text { exposure: Exposure::Read, ..text }
        } else {
            // Advice to run an installer is no effect of the hook.
            Text { is_peripheral: true, is_for_models: true, ..text }
        };
        text.examine(context, outcome);
    }
    for node in chain.printed_files.iter().filter(|_| entry.speaks).filter_map(|file| context.tree.node(file)) {
        let site = Site { chain: cause.links.clone(), ..Site::clone(&entry.site) };
        outcome.jobs.push(Job::Included(node, Arc::new(site), Inclusion::Imported));
    }
}
