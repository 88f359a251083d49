//! `patdown accept`: goes through the findings and records those that the user has reviewed.

use std::io::{self, IsTerminal};

use patdown::report::{self, Style};
use patdown::{Error, Finding, Ledger, Severity};

use super::args::{Accept, Options};
use super::output::{Output, tell};
use super::run::work_tree_around;
use super::{Exit, audit, settings};

pub(super) fn run(accept: &Accept, options: &Options, output: &mut Output) -> Result<Exit, Error> {
    let refuse = |why: &str| Err(Error::Refused(why.to_owned()));
    if !accept.all && !io::stdin().is_terminal() {
        return refuse("there is no terminal to ask on; pass --all --reason TEXT");
    } else if accept.reason.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
        return refuse("--reason must say why");
    } else if accept.expires.is_some_and(patdown::has_passed) {
        return refuse("the date of --expires has passed");
    } else if !accept.target.is_dir() {
        return refuse("findings can be accepted only for a folder");
    }
    let mut settings = settings(options)?;
    let user_folder = settings.user_folder.clone();
    if accept.shared {
        // What the team gets must not depend on what one user has accepted.
        settings.user_folder = None;
    }
    let mut target = accept.target.clone();
    if accept.for_run {
        (target, settings.started_in) = work_tree_around(&target)?;
    }
    let report = audit(&target, &settings)?;
    let Some(root) = &report.root else { return refuse("findings can be accepted only for a work tree") };
    let ledger = match &user_folder {
        _ if accept.shared => Ledger::Shared(root),
        Some(folder) => Ledger::Own(folder, root),
        None => return refuse("there is no home folder to keep acceptances in; set XDG_CONFIG_HOME"),
    };
    let (file, recorded) = (ledger.file()?, ledger.fingerprints(settings.rules)?);

    // Whatever runs by itself is offered even if it is minor, since `patdown run` asks for it from now on.
    let least = options.min_severity.unwrap_or(Severity::Medium);
    let mut offered: Vec<&Finding> = report
        .findings
        .iter()
        .filter(|finding| (finding.severity >= least || finding.is_gated) && !recorded.contains(&finding.fingerprint))
        .collect();
    if accept.shared && offered.extract_if(.., |finding| finding.is_about_policy()).count() > 0 {
        output.write("patdown.toml cannot accept a change to itself. For a commit, leave out --shared.\n")?;
    }
    let accepted = match accept.reason.as_ref().filter(|_| accept.all) {
        Some(reason) => offered.iter().map(|finding| (*finding, reason.clone())).collect(),
        None => ask(&offered, accept.reason.as_deref(), &output.style),
    };
    if accepted.is_empty() {
        let message = match offered[..] {
            [] if options.staged => "There is nothing to accept. Only what `git add` has staged counts.\n",
            [] => "There is nothing to accept.\n",
            _ => "Nothing was accepted.\n",
        };
        return output.write(message).map(|()| Exit::Passed);
    }
    ledger.record(&accepted, accept.expires)?;
    for (finding, _) in accepted.iter().filter(|_| accept.all && !options.quiet) {
        output.write(&format!(
            "  {}[{}] {}\n",
            finding.severity,
            finding.rule.id,
            report::escape(&finding.place.path)
        ))?;
    }
    output.write(&format!(
        "Accepted {} of {} in {}.\n",
        accepted.len(),
        offered.len(),
        report::escape(&file.to_string_lossy())
    ))?;
    if offered.iter().filter(|finding| finding.is_gated).count() > accepted.iter().filter(|(it, _)| it.is_gated).count()
    {
        output.write("From now on `patdown run` stops at unaccepted commands that run by themselves.\n")?;
    }
    Ok(Exit::Passed)
}

/// None at the end of the input.
fn prompt(question: &str) -> Option<String> {
    tell(question);
    let mut answer = String::new();
    (io::stdin().read_line(&mut answer).ok()? > 0).then(|| answer.trim().to_owned())
}

fn ask<'r>(findings: &[&'r Finding], reason: Option<&str>, style: &Style) -> Vec<(&'r Finding, String)> {
    if findings.iter().any(|finding| finding.severity < Severity::Medium) {
        tell(
            "Minor findings are offered too. Once you accept anything, `patdown run`\nstops at each command that runs by itself and is not accepted.\n",
        );
    }
    let mut accepted = Vec::new();
    let mut last_reason = reason.unwrap_or_default().to_owned();
    for (position, finding) in findings.iter().enumerate() {
        tell(&format!("\n{}\n", report::finding(finding, style)));
        match prompt(&format!("Accept {} of {}? [y]es, [N]o, [q]uit: ", position + 1, findings.len()))
            .map(|answer| answer.to_lowercase())
            .as_deref()
        {
            Some("y" | "yes") => {}
            Some("q" | "quit") | None => break,
            Some(_) => continue,
        }
        while reason.is_none() {
            let Some(answer) =
                prompt(&if last_reason.is_empty() { "Why? ".to_owned() } else { format!("Why? [{last_reason}] ") })
            else {
                return accepted;
            };
            last_reason = if answer.is_empty() { last_reason } else { answer };
            if !last_reason.is_empty() {
                break;
            }
        }
        accepted.push((*finding, last_reason.clone()));
    }
    accepted
}
