//! Writes acceptances to the user's own store or to `patdown.toml`.

use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use toml::value::Date;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::engine::Rules;
use crate::error::{Error, Fault};
use crate::judge::Finding;
use crate::judge::acceptances::{FORMAT_VERSION, UserFolder, check_version};
use crate::judge::policy::{self, Policy};
use crate::report::escape;
use crate::source::Source;
use crate::tree::git;

/// Where acceptances are written.
pub enum Ledger<'l> {
    /// The user's own store, for the work tree at this canonical path.
    Own(&'l UserFolder, &'l Path),
    /// `patdown.toml` in this folder.
    Shared(&'l Path),
}

impl Ledger<'_> {
    pub fn file(&self) -> Result<PathBuf, Error> {
        match self {
            Self::Own(folder, root) if folder.lies_in(root) => Err(Error::Refused(format!(
                "{} lies inside the target, which could then accept its own findings; set XDG_CONFIG_HOME",
                folder.store().display()
            ))),
            Self::Own(folder, _) => Ok(folder.store()),
            Self::Shared(root) if git::is_git_directory(root) => {
                Err(Error::Refused("a git directory has no patdown.toml; use --shared in a checkout".to_owned()))
            }
            Self::Shared(root) => Ok(root.join(policy::FILE_NAME)),
        }
    }

    /// What is in the shared file already. The user's own acceptances leave no finding to offer in the first place.
    pub fn fingerprints(&self, rules: &Rules) -> Result<Vec<String>, Error> {
        let file = self.file()?;
        if matches!(self, Self::Own(..)) || !file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Ok(Vec::new());
        }
        let current =
            Policy::from_file(&file, rules)?.accept.into_iter().filter(|acceptance| !acceptance.has_expired());
        Ok(current.map(|acceptance| acceptance.fingerprint).collect())
    }

    /// Adds the findings, each with its reason. The file keeps its comments, and is replaced in one step or not at all.
    pub fn record(&self, accepted: &[(&Finding, String)], expires: Option<Date>) -> Result<(), Error> {
        let file = self.file()?;
        let unwritable = |cause| Error::Unwritable(file.clone(), cause);
        let folder = file.parent().unwrap_or(&file);
        std::fs::create_dir_all(folder).map_err(unwritable)?;
        // Two runs at once would otherwise lose the acceptances of one.
        let lock = matches!(self, Self::Own(..))
            .then(|| std::fs::File::options().append(true).create(true).open(folder.join(".lock")))
            .transpose()
            .map_err(unwritable)?;
        lock.iter().try_for_each(std::fs::File::lock).map_err(unwritable)?;

        let existing = std::fs::symlink_metadata(&file).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Err(Error::Refused(format!(
                "{} is a link or a special file, so it is not written to",
                file.display()
            )));
        }
        let source = if existing.is_some() { Fault::read(&file)? } else { Source::new("", b"") };
        check_version(&source)?;
        let mut document: DocumentMut = source.text.parse().map_err(|error| Fault::in_file(&file, error))?;
        document.entry("version").or_insert(value(FORMAT_VERSION));
        let entries = document.entry("accept").or_insert(Item::None);
        let mut tables = match std::mem::take(entries) {
            Item::None => ArrayOfTables::new(),
            Item::Value(toml_edit::Value::Array(empty)) if empty.is_empty() => ArrayOfTables::new(),
            item => {
                item.into_array_of_tables().map_err(|_| Fault::in_file(&file, "`accept` must be a list of tables"))?
            }
        };
        let identity =
            |table: &Table| ["fingerprint", "repository"].map(|key| Some(table.get(key)?.as_str()?.to_owned()));
        let mut positions: FxHashMap<_, usize> = tables.iter().map(identity).zip(0..).collect();
        for new in accepted.iter().map(|(finding, reason)| self.entry(finding, reason, expires)) {
            // A finding is offered again once its acceptance has expired. Renewing that in place keeps its comments.
            let position = *positions.entry(identity(&new)).or_insert(tables.len());
            match tables.get_mut(position) {
                Some(old) => {
                    old.remove("expires");
                    old.extend(new);
                }
                None => tables.push(new),
            }
        }
        *entries = Item::ArrayOfTables(tables);

        let text = if source.text.contains("\r\n") {
            document.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            document.to_string()
        };
        let mut temporary =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path)).map_err(unwritable)?;
        existing
            .into_iter()
            .try_for_each(|metadata| temporary.as_file().set_permissions(metadata.permissions()))
            .map_err(unwritable)?;
        temporary.write_all(text.as_bytes()).and_then(|()| temporary.as_file().sync_all()).map_err(unwritable)?;
        temporary.persist(&file).map(drop).map_err(|error| unwritable(error.error))
    }

    fn entry(&self, finding: &Finding, reason: &str, expires: Option<Date>) -> Table {
        let mut table = Table::new();
        if let Self::Own(_, root) = self {
            table["repository"] = value(root.to_string_lossy().as_ref());
        }
        table["rule"] = value(&finding.rule.id);
        table["path"] = value(escape(&finding.place.path).as_ref());
        table["fingerprint"] = value(&finding.fingerprint);
        table["reason"] = value(reason);
        if let Some(date) = expires {
            table["expires"] = value(date);
        }
        table
    }
}
