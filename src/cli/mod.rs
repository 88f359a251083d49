//! Turns flags into settings, and a report into an exit status.

mod accept;
mod args;
mod listings;
mod output;
mod run;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use patdown::report::{self, Format};
use patdown::{Error, FILE_BYTES, Policy, Report, Rules, Settings, Severity, Target, UserFolder, View};

use self::args::{Cli, Command, Options};
use self::output::{Output, complain, tell, with_progress};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Passed = 0,
    Failed = 1,
    Error = 2,
}

pub(crate) fn run() -> ExitCode {
    let cli = Cli::from_arguments();
    // A panic may quote the target, and one inside a file's examination is reported as a finding anyway.
    std::panic::set_hook(Box::new(|panic| {
        tell(&format!("patdown: internal error at {}\n", panic.location().map(ToString::to_string).unwrap_or_default()))
    }));
    let mut output = Output::new(&cli.options);
    let style = output.style;
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        dispatch(&cli, &mut output).and_then(|exit| output.finish().map(|()| exit))
    }));
    ExitCode::from(
        outcome
            .map_or(Exit::Error, |outcome| outcome.inspect_err(|error| complain(error, &style)).unwrap_or(Exit::Error))
            as u8,
    )
}

fn dispatch(cli: &Cli, output: &mut Output) -> Result<Exit, Error> {
    let (options, style) = (&cli.options, output.style);
    refuse_idle_options(cli)?;
    let text = match &cli.command {
        None => return audit_all(&cli.targets, options, output),
        Some(Command::Doctor) => {
            let home =
                std::env::home_dir().ok_or_else(|| Error::Refused("there is no home folder; set HOME".to_owned()))?;
            let variables =
                std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into_owned(), value)).collect();
            let report = patdown::doctor(&home, &variables, &settings(options)?)?;
            let exit = exit_for(&report, options);
            return output.write(&options.format.render(&[report], &style)).map(|()| exit);
        }
        Some(Command::Accept(accept)) => return accept::run(accept, options, output),
        Some(Command::Run { command }) => return run::run(command, options, &style),
        Some(Command::Inventory { target, agent }) => listings::inventory(target, agent.as_deref(), options, &style)?,
        Some(Command::History { target, limit }) => listings::history(target, *limit, options, &style)?,
        Some(Command::Rules { surfaces: true, .. }) => report::surfaces_page(),
        Some(Command::Rules { markdown: true, .. }) => report::rules_page(Rules::with_folders(&options.rules)?),
        Some(Command::Rules { .. }) => listings::rules(options, &style)?,
        Some(Command::Explain { rule }) => listings::explain(rule, options, &style)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::grammar(), "patdown", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    };
    output.write(&text).map(|()| Exit::Passed)
}

/// The options are shared by all commands, and one that would change nothing is most likely a mistake.
fn refuse_idle_options(Cli { command, options, .. }: &Cli) -> Result<(), Error> {
    let has_view = view(options).uses_git();
    let why = match command {
        Some(Command::Run { .. }) if has_view => "the command would see the whole work tree, so `run` audits all of it",
        Some(Command::Run { .. }) if options.output.is_some() => "`run` writes its report to standard error",
        Some(Command::Doctor) if has_view => "--rev, --diff and --staged do not apply to your own set-up",
        Some(Command::History { .. }) if options.diff.is_some() || options.staged => {
            "`history` compares each commit with its parent, so --diff and --staged do not apply"
        }
        Some(Command::Run { .. } | Command::Accept(_) | Command::Rules { .. } | Command::Explain { .. })
            if options.format != Format::Human =>
        {
            "this command has only the format human"
        }
        _ => return Ok(()),
    };
    Err(Error::Refused(why.to_owned()))
}

fn view(options: &Options) -> View {
    View { rev: options.rev.clone(), diff: options.diff.clone(), staged: options.staged }
}

fn settings(options: &Options) -> Result<Settings, Error> {
    let rules = if options.rules.is_empty() { Rules::built_in() } else { Rules::with_folders(&options.rules)? };
    Ok(Settings {
        rules,
        policy: options.config.as_ref().map(|file| Policy::from_file(file, rules)).transpose()?.unwrap_or_default(),
        user_folder: UserFolder::find(),
        view: view(options),
        online: options.online,
        ..Settings::default()
    })
}

fn audit(name: &Path, settings: &Settings) -> Result<Report, Error> {
    let target = if name == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| Error::Unreadable("standard input".into(), cause))?;
        if bytes.len() as u64 > FILE_BYTES {
            return Err(Error::Refused(format!("standard input is larger than the limit of {} MiB", FILE_BYTES >> 20)));
        }
        Target::Text(bytes)
    } else {
        Target::named(name)
    };
    with_progress(&settings.progress, || patdown::audit(&target, settings))
}

fn exit_for(report: &Report, options: &Options) -> Exit {
    if report.unreachable {
        tell("patdown: no service could be reached, so nothing was looked up\n");
        return Exit::Error;
    }
    if report.worst() >= Some(options.fail_on.or(report.fail_on).unwrap_or(Severity::High)) {
        Exit::Failed
    } else {
        Exit::Passed
    }
}

/// One failing target does not stop the rest.
fn audit_all(targets: &[PathBuf], options: &Options, output: &mut Output) -> Result<Exit, Error> {
    if options.format == Format::Json && targets.len() > 1 {
        return Err(Error::Refused(
            "--format json gives one object; for several targets use --format jsonl".to_owned(),
        ));
    }
    let real = |path: &PathBuf| path.canonicalize().ok();
    let report_file = options.output.as_ref().and_then(real);
    if report_file.is_some() && targets.iter().any(|target| real(target) == report_file) {
        return Err(Error::Refused("--output names a target, which would be overwritten".to_owned()));
    }
    let (settings, style) = (settings(options)?, output.style);
    let (mut exit, mut held) = (Exit::Passed, Vec::new());
    for (position, name) in targets.iter().enumerate() {
        if options.format == Format::Human && targets.len() > 1 {
            let name = report::escape(&name.to_string_lossy()).into_owned();
            output.write(&if options.quiet {
                format!("{name}: ")
            } else {
                format!("{}── {name}\n", if position > 0 { "\n" } else { "" })
            })?;
        }
        match audit(name, &settings) {
            Ok(report) => {
                held.push(report);
                if options.format.streams() {
                    output.write(&options.format.render(&held, &style))?;
                }
                exit = exit.max(exit_for(&held[held.len() - 1], options));
                held.truncate(if options.format.streams() { 0 } else { usize::MAX });
            }
            Err(error) => {
                if options.format == Format::Jsonl {
                    output.write(&report::json_failure(&name.to_string_lossy(), &error.to_string()))?;
                }
                complain(&error, &style);
                exit = Exit::Error;
            }
        }
    }
    let (audited, all) = (held.len(), targets.len());
    if let Some(first) = held.first_mut() {
        first.notes.extend((audited < all).then(|| format!("Only {audited} of {all} targets could be audited.")));
        output.write(&options.format.render(&held, &style))?;
    }
    Ok(exit)
}
