//! `patdown run`: starts a command only if the work tree around it passes the gate.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use patdown::report::{Format, Style};
use patdown::{Error, Settings};

use super::args::Options;
use super::output::tell;
use super::{Exit, audit, exit_for, settings};

/// The work tree that an agent would see if it were started in `folder`, and the path of that folder in it. Outside a
/// work tree, the folder is its own.
pub(super) fn work_tree_around(folder: &Path) -> Result<(PathBuf, String), Error> {
    let folder = folder.canonicalize().map_err(|cause| Error::Unreadable(folder.to_owned(), cause))?;
    let root = folder.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok()).unwrap_or(&folder);
    let inner = folder.strip_prefix(root).map(|inner| inner.to_string_lossy().replace('\\', "/")).unwrap_or_default();
    Ok((root.to_owned(), inner))
}

pub(super) fn run(command: &[OsString], options: &Options, style: &Style) -> Result<Exit, Error> {
    let current = std::env::current_dir().map_err(|cause| Error::Unreadable(".".into(), cause))?;
    let (root, started_in) = work_tree_around(&current)?;
    let settings = Settings { requires_acceptance: true, started_in, ..settings(options)? };
    let report = audit(&root, &settings)?;

    // Standard output belongs to the command.
    let exit = exit_for(&report, options);
    let style =
        Style { verbosity: if exit == Exit::Passed && style.verbosity == 0 { -1 } else { style.verbosity }, ..*style };
    tell(&Format::Human.render(&[report], &style));
    if exit != Exit::Passed {
        let option = if settings.started_in.is_empty() { "" } else { " --for-run" };
        tell(&format!("The command was not started.\n`patdown accept{option}` records what you have reviewed.\n"));
        return Ok(exit);
    }
    let (program, search_path) = locate(&command[0], &root, &current)?;
    let mut child = Command::new(&program);
    child.args(&command[1..]).env("PATH", search_path);
    Err(Error::Refused(format!("cannot start {}: {}", program.display(), hand_over(&mut child))))
}

/// The program, and a `PATH` without the work tree. A `#!/usr/bin/env node` line searches that path again.
fn locate(name: &OsString, root: &Path, current: &Path) -> Result<(PathBuf, OsString), Error> {
    let is_outside = |path: &Path| {
        path.is_absolute() && !path.starts_with(root) && !path.canonicalize().is_ok_and(|real| real.starts_with(root))
    };
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let search_path =
        std::env::join_paths(std::env::split_paths(&inherited).filter(|folder| is_outside(folder))).unwrap_or_default();
    let is_bare = Path::new(name).components().count() == 1;
    let found = which::which_in_all(name, Some(&search_path), current)
        .into_iter()
        .flatten()
        .find(|program| !is_bare || is_outside(program));
    let why = if is_bare { "was not found outside the work tree" } else { "does not exist or is not executable" };
    let program = found.ok_or_else(|| Error::Refused(format!("`{}` {why}", name.to_string_lossy())))?;
    Ok((program, search_path))
}

/// Returns only if the command could not be started.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(Exit::Error as i32)),
        Err(error) => error,
    }
}
