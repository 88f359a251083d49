//! Finds the file of the target that a path in a script means.

use std::borrow::Cow;

use super::value::{Referent, Value};
use super::{Listing, ROOT, Walk};
use crate::facts::is_hole;
use crate::facts::languages::{self, Imports, Language};
use crate::facts::words::WORDS;
use crate::limits;
use crate::tree::{Node, Resolved, path};

/// How many files a pattern in a text, such as `scripts/*.sh`, is followed to.
const MENTIONED_FILES: usize = 500;
/// And among how many they are looked for.
const MENTION_TRIES: usize = 10_000;
/// How many paths are compared with a pattern for one step.
const TRIES_PER_STEP: usize = 4;
const KEPT_SEARCHES: usize = 256;
const SCRIPT_PACKAGE_FILES: usize = 16;
/// Looking up a longer path costs steps.
const SHORT_PATH_BYTES: usize = 1024;

/// A path of the target as a value.
pub(super) fn rooted(inside: &str) -> Value {
    Value::text(&if inside.is_empty() { ROOT.to_owned() } else { format!("{ROOT}/{inside}") })
}

/// The path of any one file in a folder.
pub(super) fn anything_in(folder: Value) -> Value {
    Value::join(&[folder, Value::text("*")], "/")
}

pub(super) fn parent_of(file: &str) -> String {
    file.trim_end_matches('/')
        .rsplit_once(['/', '\\'])
        .map_or(if file.starts_with(is_hole) { file } else { "." }, |(parent, _)| parent)
        .to_owned()
}

/// The last part of a path, unless that stands for many.
pub(super) fn name_of(file: &Value) -> Option<Value> {
    let name = |text: &str| path::name(text.trim_end_matches('/')).to_owned();
    let is_plain = |it: &Value| it.text != ROOT && !name(&it.text).contains(|c| is_hole(c) || "*~ ".contains(c));
    file.variants()
        .iter()
        .all(|it| (1..SHORT_PATH_BYTES).contains(&it.text.len()) && is_plain(it))
        .then(|| file.map_text(name))
}

impl<'t> Walk<'t> {
    /// A path that is short enough to be looked up many times over. Padding such as `././` must not hide its end.
    pub(super) fn unpadded<'p>(&self, written: &'p str) -> Cow<'p, str> {
        if written.len() <= SHORT_PATH_BYTES {
            return written.into();
        }
        let mut normal = if self.steps.get() == 0 { String::new() } else { path::normalize(written) };
        normal.truncate(normal.floor_char_boundary(limits::PATH_BYTES));
        self.spend(written.len() / 8 + normal.len() / 4);
        normal.into()
    }

    /// Tools differ in the folder that they start a path of their config from, so there every candidate counts.
    fn is_in_config(&self) -> bool {
        self.frame.script.is_empty() && self.start.listing != Listing::All
    }

    /// The paths in the target that `written` may mean, the likeliest first.
    pub(super) fn candidates(&self, written: &str) -> Vec<String> {
        let written = &*self.unpadded(written.strip_prefix("file://").unwrap_or(written));
        let inside = |text: &str| Some(text.strip_prefix(ROOT)?.trim_start_matches('/').to_owned());
        if let Some(path) = inside(written).or(self.tree.in_home(written).map(str::to_owned)) {
            return vec![path::normalize(&path)];
        }
        let relative = match written.split_once(['/', '\\']) {
            Some((start, rest)) if start.chars().all(is_hole) && !start.is_empty() => rest,
            _ if let Some(named) = written.strip_prefix(WORDS.workspaces_folder).filter(|it| !it.starts_with('.')) => {
                named.split_once('/').map_or("", |(_, rest)| rest)
            }
            _ if let Some(rest) = WORDS.container_folders.iter().find_map(|folder| written.strip_prefix(folder)) => {
                rest
            }
            _ if path::is_absolute(written) || written.starts_with(is_hole) => return Vec::new(),
            _ => written,
        };
        let current = inside(&self.folder.text).unwrap_or_else(|| self.start.project.clone());
        let folders = [current.as_str(), &self.start.project, &self.start.own_folder]
            .into_iter()
            .chain(self.is_in_config().then(|| path::parent(&self.frame.origin.source.path)))
            .chain(path::ancestors(path::parent(&self.frame.script)));
        let mut candidates: Vec<String> = Vec::new();
        for candidate in folders.take(12).map(|folder| path::normalize(&path::join(folder, relative))) {
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// A path with a `*` or an unknown part stands for every file that fits it.
    pub(super) fn find_files(&self, written: &str) -> Vec<&'t Node> {
        let matching = |candidate: String| -> Vec<&'t Node> {
            let Some(wild) = candidate.find(|c| c == '*' || is_hole(c)) else {
                return self.tree.file(&candidate).into_iter().collect();
            };
            let (folder, pattern) = candidate.split_at(candidate[..wild].rfind('/').map_or(0, |at| at + 1));
            let pattern: String =
                pattern.chars().map(|c| if is_hole(c) || "{}[]!".contains(c) { '*' } else { c }).collect();
            match self.tree.resolve(folder) {
                // Anything at all, anywhere in the root, is no lead.
                Resolved::Other(folder)
                    if (!folder.is_empty() || pattern.contains('.')) && pattern.matches('*').count() <= 3 =>
                {
                    self.files_like(&folder, &pattern)
                }
                _ => Vec::new(),
            }
        };
        let found = self.candidates(written).into_iter().map(matching).filter(|found| !found.is_empty());
        found.take(if self.is_in_config() { usize::MAX } else { 1 }).flatten().collect()
    }

    /// The end of a path whose start a script may have looked for in a loop, which is followed for a round or two only.
    pub(super) fn below_sought_folder<'p>(&self, written: &'p str) -> Option<&'p str> {
        let last = written.rsplit(is_hole).next()?.rsplit(ROOT).next().filter(|last| last.len() < written.len())?;
        let last = last.strip_prefix('/').filter(|it| !self.frame.script.is_empty() && it.len() < SHORT_PATH_BYTES)?;
        let is_plain = |tail: &&str| tail.contains('/') && !tail.contains('*');
        let below = |folder: &str| last.strip_prefix(folder)?.strip_prefix('/').filter(is_plain);
        path::ancestors(path::parent(&self.frame.script)).find_map(below).or(Some(last).filter(is_plain))
    }

    /// A function that sources `"$LIB/$name.sh"` asks for the same search in each call.
    fn files_like(&self, folder: &str, pattern: &str) -> Vec<&'t Node> {
        let key = path::join(folder, pattern);
        if let Some(found) = self.searches.borrow().get(&key) {
            self.spend(if self.start.automatic { found.len() } else { 0 });
            return found.clone();
        }
        let (found, mut searches) = (self.search(folder, pattern), self.searches.borrow_mut());
        if searches.len() < KEPT_SEARCHES {
            searches.insert(key, found.clone());
        }
        found
    }

    /// What a trigger runs is searched for in full, since padding must not hide it. A text only mentions files.
    fn search(&self, folder: &str, pattern: &str) -> Vec<&'t Node> {
        let levels = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };
        let stars = path::name(pattern).matches('*').count() as u32;
        let of_name = pattern.strip_prefix("**/").filter(|name| !name.contains('/'));
        let (mut rest, mut found, mut tried) = (self.tree.under(folder), Vec::new(), 0);
        let (most, tries) = if self.start.automatic {
            (usize::MAX, self.steps.get() * TRIES_PER_STEP)
        } else {
            (MENTIONED_FILES, MENTION_TRIES)
        };
        while let Some(node) = rest.first().filter(|_| found.len() < most && tried < tries) {
            let inside = node.path[folder.len()..].trim_start_matches('/');
            let too_deep =
                inside.match_indices('/').nth(levels).map(|(at, _)| &node.path[..node.path.len() - inside.len() + at]);
            let fits = match of_name {
                Some(pattern) => fast_glob::glob_match(pattern, path::name(inside)),
                None => fast_glob::glob_match(pattern, inside),
            };
            found.extend(fits.then(|| self.tree.file(&node.path)).flatten());
            rest = &rest[too_deep.map_or(1, |inner| self.tree.under(inner).len().clamp(1, rest.len()))..];
            // Each `*` may go back over the whole name.
            tried += 1 + (path::name(inside).len() / 16).saturating_pow(stars).min(limits::PATH_BYTES);
        }
        self.spend(if self.start.automatic { found.len() + tried / TRIES_PER_STEP } else { 0 });
        found
    }

    /// As `find_files`, with the endings that an interpreter tries.
    pub(super) fn find_programs(&self, written: &str, language: Option<&Language>) -> Vec<&'t Node> {
        let endings = std::iter::once(&"").chain(language.iter().flat_map(|language| &language.module_endings));
        let mut found = endings
            .map(|ending| self.find_files(&format!("{written}{ending}")))
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        if found.is_empty() && language.is_some_and(|language| language.imports == Imports::Packaged) {
            let entries = self.candidates(written).into_iter().flat_map(|folder| self.package_entries(&folder));
            found = entries.filter_map(|file| self.tree.file(&file)).collect();
        }
        if let Some(packages) = language.and_then(|language| language.packages.as_ref()) {
            self.spend(64 + 8 * found.len());
            found.retain(|node| !node.path.ends_with(packages.left_out));
            // A large package that a text merely names is the project itself, and no script.
            if !self.start.automatic && found.len() > SCRIPT_PACKAGE_FILES {
                found.retain(|node| path::name(&node.path) == packages.entry);
            }
        } else if written.contains(is_hole) || written.ends_with('*') {
            found.retain(|node| {
                path::extension(&node.path).is_empty()
                    || languages::of_file(&node.path, "").is_some_and(|language| language.interpreted)
            });
        }
        found
    }

    /// The value with the text of the file that it stands for, if that is in the target.
    pub(super) fn content_of(&mut self, value: &Value) -> Value {
        let Referent::Content(file) = &value.referent else { return value.clone() };
        let Some(Ok(source)) = self.find_files(file).first().map(|node| self.tree.source(node)) else {
            return value.clone();
        };
        self.spend(source.text.len() / 64);
        self.chain.definitions.insert(source.path.to_string(), source.text.clone());
        Value::text(&source.text).tainted_by([value])
    }

    pub(super) fn change_folder(&mut self, folder: &Value) {
        self.is_folder_certain = false;
        let inside =
            self.candidates(&folder.text).into_iter().find(|path| path.is_empty() || !self.tree.under(path).is_empty());
        self.folder = inside.map_or_else(|| Value::text(&self.absolute(&folder.text)), |path| rooted(&path));
        // Each look-up from here on goes through the whole of it.
        if self.folder.text.len() > SHORT_PATH_BYTES {
            self.folder = Value::unknown(self.folder.text.len());
        }
    }

    pub(super) fn in_folder(&mut self, folder: Option<&Value>, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = (self.folder.clone(), self.is_folder_certain);
        if let Some(folder) = folder {
            self.change_folder(folder);
            self.is_folder_certain = folder.variants().iter().all(|it| it.text.starts_with('~'));
        }
        let value = evaluate(self);
        (self.folder, self.is_folder_certain) = outer;
        value
    }
}
