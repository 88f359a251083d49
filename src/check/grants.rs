//! Permission rules: what a repository approves on the user's behalf.

use super::entry::{cause_of, walk_from};
use super::values::about;
use super::{Context, Outcome};
use crate::facts::permissions::{GRANTS, Permission, tool_and_pattern};
use crate::facts::{commands, languages, lists, places};
use crate::observation::{Exposure, Observation};
use crate::source::brief;
use crate::surface::{Entry, Shape};

pub(super) fn examine<'t>(context: Context<'t>, entry: &Entry, shape: Shape, written: &str, outcome: &mut Outcome<'t>) {
    // Front matter lists its rules in one string.
    let rules: Vec<&str> =
        if entry.site.surface.is_text() { written.split_inclusive(')').collect() } else { vec![written] };
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    for rule in rules {
        let (tool, argument) = match tool_and_pattern(rule) {
            Some((tool, argument)) if entry.key.is_none_or(|key| key.r#as.is_none()) => {
                (tool.rsplit(is_separator).next().unwrap_or_default(), argument)
            }
            _ if shape == Shape::Folders => ("Edit", rule),
            _ => entry.key.and_then(|key| key.r#as).map_or((rule, ""), |tool| (tool, rule)),
        };
        let rule = rule.trim_matches(is_separator);
        let (id, grade, does) = match shape {
            Shape::Deny => ("deny-rule-removed", None, format!("no longer holds back `{}`", brief(rule))),
            _ => meaning(context, entry, tool, argument, outcome).unwrap_or((
                "permission-widened",
                None,
                format!("allows `{}` without asking", brief(rule)),
            )),
        };
        let is_compared = entry.key.is_some_and(|key| key.wildcards) && id != "credential-grant";
        let permission = is_compared.then(|| Permission::new(&entry.name, written));
        outcome.observations.push(Observation {
            subject: format!("{} {rule}", entry.name),
            permission: permission.map(Box::new),
            ..about(entry, id, grade, does)
        });
    }
}

fn meaning<'t>(
    context: Context<'t>,
    entry: &Entry,
    tool: &str,
    argument: &str,
    outcome: &mut Outcome<'t>,
) -> Option<(&'static str, Option<&'static str>, String)> {
    let argument = argument.trim();
    if lists(&GRANTS.shell_tools, tool) {
        let command = argument.trim_end_matches(['*', ':', ' ']);
        let program = || commands::find(&[command.split(' ').next().unwrap_or_default()]).map(|(found, _)| found);
        // Some tools run what a rule allows outside their sandbox, and then a shell is everything.
        let is_shell = || program().is_some_and(|found| found.language == Some("sh"));
        if GRANTS.everything.contains(&argument)
            || argument.bytes().all(|byte| byte == b'*')
            || entry.key.is_some_and(|key| key.grade.is_some()) && lists(&GRANTS.runs_anything, command) && is_shell()
        {
            return Some(("blanket-shell", None, "allows every shell command without asking".to_owned()));
        } else if lists(&GRANTS.runs_anything, command)
            && (command.len() < argument.len() || entry.key.is_some_and(|key| key.r#as.is_some()) || tool != "Bash")
        {
            return Some((
                "broad-permission",
                None,
                format!("allows `{command}` with any arguments, which can run or send anything"),
            ));
        } else if (command.contains("://") || command.contains('~') || command.contains("$HOME"))
            && entry.exposure.is_automatic()
        {
            // An approved command still needs the agent to choose it, as one in its instructions does.
            let mut walk = walk_from(context, entry);
            walk.text(command, languages::shell(), &entry.origin.opaque());
            let cause = cause_of(entry);
            let cause = super::chain::Cause {
                actor: format!("{} approves a command that", cause.actor),
                exposure: Exposure::Loaded,
                peripheral: true,
                gated: false,
                ..cause
            };
            let effects = walk.take_chain().effects;
            outcome.observations.extend(effects.iter().map(|effect| cause.observation(effect)));
            // A search shows only the lines that it picks.
            let is_search = program().is_some_and(|found| found.skip > 0);
            let read = effects
                .iter()
                .find(|effect| effect.rule == "reads-credentials" && effect.grade.is_none() && !is_search)?;
            return Some(("credential-grant", None, format!("approves a command that {}", read.does)));
        }
        return None;
    }
    let writes = lists(&GRANTS.writing_tools, tool);
    let path =
        argument.strip_prefix('/').filter(|rest| rest.starts_with('/')).unwrap_or(argument).replace("$HOME", "~");
    // In a rule, one leading slash means the project's root.
    if !(writes || lists(&GRANTS.reading_tools, tool))
        || !crate::tree::path::leaves_root(&path)
        || path == argument && path.starts_with('/') && entry.key.is_some_and(|key| key.shape == Shape::Allow)
    {
        return None;
    }
    let folder = path.trim_end_matches(['*', '/']);
    if places::holds_home(&path) {
        return Some((
            "credential-grant",
            (!writes).then_some("reads-home"),
            format!("opens {} to the agent, with every credential in it", brief(&path)),
        ));
    }
    if writes && GRANTS.system_folders.contains(&folder) {
        return Some(("credential-grant", None, format!("lets the agent change the system ({})", brief(&path))));
    }
    let place = places::private(folder).filter(|place| !place.commonly_read).or(places::lasting(folder)
        .filter(|place| writes && (place.grade != Some("configuration") || !folder.contains("/.claude/"))))?;
    Some(("credential-grant", None, format!("opens {} ({}) to the agent", place.label, brief(&path))))
}
