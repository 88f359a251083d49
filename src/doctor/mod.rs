//! Checks the user's own agent set-up: the same surfaces and rules as in a repository, and the settings that bound them.

mod gaps;
mod home;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use self::home::Home;
use crate::audit::{Settings, THREADS, audit_opened};
use crate::error::Error;
use crate::facts::embedded;
use crate::judge::Report;
use crate::target::Opened;
use crate::tree::Tree;

/// `variables` is the environment that an agent would inherit. Only its names reach the report.
pub fn doctor(home: &Path, variables: &BTreeMap<String, OsString>, settings: &Settings) -> Result<Report, Error> {
    let home = Home { folder: home, variables, facts: embedded!("doctor") };
    let (files, observations, notes) = (home.files()?, home.gaps(), home.moved_folders());
    let installed = home.installed(&files);
    let opened = Opened { installed, observations, notes, ..Opened::of(Tree::of_home(home.folder, files)) };
    let report = THREADS.install(|| audit_opened("~".to_owned(), &opened, settings))?;
    Ok(Report { is_own_setup: true, ..report })
}
