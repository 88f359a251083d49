//! Advice on scripts that start an agent unattended, though no trigger or instruction leads to them.

use std::sync::Arc;

use super::chain::Cause;
use super::{Context, Outcome};
use crate::facts::languages::{self, LANGUAGES};
use crate::facts::lists;
use crate::facts::words::WORDS;
use crate::observation::Exposure;
use crate::reach::{Listing, Scripts, Start, Walk};
use crate::source::{Source, around};
use crate::tree::{Tree, path};

const RULES: [&str; 2] = ["unattended-agent", "agent-without-approvals"];
/// How far after the agent's name its flag may stand.
const FLAG_BYTES: usize = 200;
const LINES: usize = 50;
/// Swept files share no budget, so the work on one must grow with its size.
const STEPS_PER_BYTE: usize = 8;

/// Whether it is the kind of file that people start. Searching every source file would slow the sweep.
fn is_started(file: &str, text: &str) -> bool {
    text.starts_with("#!")
        || lists(&LANGUAGES.script_folders, path::name(path::parent(file)))
        || [path::extension(file), path::name(file)].iter().any(|name| lists(&WORDS.started_files, name))
}

/// Where a line starts the agent for one prompt.
pub(super) fn places(file: &str, text: &str) -> Vec<usize> {
    let (agent, flags) = &WORDS.unattended;
    let has_flag = |at: &usize| {
        let line = text[around(text, *at..*at + FLAG_BYTES, 0)].split([' ', '"', '\'', '\n']);
        line.take(12).any(|word| flags.contains(&word))
    };
    if is_started(file, text) {
        text.match_indices(agent).map(|(at, _)| at).filter(has_flag).take(LINES).collect()
    } else {
        Vec::new()
    }
}

pub(super) fn examine<'t>(context: Context<'t>, source: &Arc<Source>, places: &[usize], outcome: &mut Outcome<'t>) {
    let (text, origin) = (&source.text, source.origin());
    let no_files = (Tree::default(), Scripts::default());
    let start =
        Start { listing: Listing::All, steps: context.steps.min(text.len() * STEPS_PER_BYTE), ..Start::default() };
    let mut walk = Walk::new(&no_files.0, &no_files.1, start, &origin);
    match languages::of_file(&source.path, text).filter(|_| !languages::is_data_file(&source.path)) {
        Some(language) => walk.text(text, language, &origin),
        // In a list of tasks, each command has a line.
        None => {
            for start in places {
                let line = text[around(text, *start..*start + 10 * FLAG_BYTES, 0)].lines().next().unwrap_or_default();
                walk.text(line, languages::shell(), &origin.part(*start..start + line.len()));
            }
        }
    }
    let cause = Cause { actor: "the script".to_owned(), exposure: Exposure::Read, ..Cause::default() };
    let effects = walk.take_chain().effects.into_iter().filter(|effect| RULES.contains(&effect.rule));
    outcome.observations.extend(effects.map(|effect| cause.observation(&effect).graded("unreached")));
}
