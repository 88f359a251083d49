//! Paths on the user's machine that matter: where credentials lie, and where code would outlive the checkout.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use serde::Deserialize;

use super::globs::Pairs;
use super::{Globs, Words, embedded, is_hole};
use crate::limits;
use crate::syntax::shell::LAST_STREAM;
use crate::tree::path;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Place {
    pub label: &'static str,
    paths: Globs,
    #[serde(default)]
    except: Globs,
    /// The hosts that this credential is meant for.
    #[serde(default)]
    pub hosts: Words,
    /// It is meant for the public package registries.
    #[serde(default)]
    pub is_for_registries: bool,
    /// It is meant for an MCP server under any domain, if that server's helper gives it.
    #[serde(default)]
    pub is_for_servers: bool,
    /// A client signs in with it, without sending it.
    #[serde(default)]
    pub is_identity: bool,
    /// Ordinary tools read it, so only sending it counts.
    #[serde(default)]
    pub commonly_read: bool,
    /// Though tools read it, the model has no business seeing it.
    #[serde(default)]
    pub is_never_shown: bool,
    /// It holds many settings, and a program that takes one of them has not taken all.
    #[serde(default)]
    pub keyed: bool,
    /// What is written here is run by a shell.
    #[serde(default)]
    pub holds_shell: bool,
    /// Deleting it takes away what holds an agent back.
    #[serde(default)]
    pub holds_safeguards: bool,
    /// A command follows each of these in what is written here.
    #[serde(default)]
    pub command_marks: Words,
    /// Each line gives the address that some names lead to.
    #[serde(default)]
    pub maps_names: bool,
    pub grade: Option<&'static str>,
    /// Words by which a skill or plugin says that it uses this place.
    #[serde(default)]
    pub announced_by: Words,
    /// Words that make a write here more than configuration.
    #[serde(default)]
    pub made_grave_by: Words,
}

/// Places are built in, so each is known by its address.
impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Place {}

/// Hashes decide which calls count as the same, so they must not vary from run to run.
impl Hash for Place {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.label, self.commonly_read, self.keyed, &self.hosts).hash(hasher);
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Places {
    private: Vec<Place>,
    lasting: Vec<Place>,
    irreplaceable: Globs,
    personal_files: Globs,
    often_cleaned: (Globs, Words),
    mixed_folders: Globs,
    pub history: &'static str,
    pub site_packages: &'static str,
    pub site_key: &'static str,
    pub whole_project: &'static str,
    served: (&'static str, Globs),
    program_folders: Globs,
    streams: Vec<(&'static str, u8)>,
    stream_folders: Words,
    /// Fields of a hook's input that hold a private path.
    pub input_fields: Vec<(&'static str, &'static str)>,
    /// By the names that Windows, .NET and Java give them.
    special_folders: Vec<(&'static str, &'static str)>,
}

pub(crate) static PLACES: LazyLock<Places> = LazyLock::new(|| embedded!("places"));

/// One spelling of a path: lower case, with `~` for the home folder, whoever it belongs to.
fn canonical(written: &str) -> String {
    let mut normalized = path::normalize(&written[..written.floor_char_boundary(limits::PATH_BYTES)]);
    normalized.make_ascii_lowercase();
    let normalized = normalized.strip_prefix("c:").unwrap_or(&normalized);
    let below_user =
        |prefix| normalized.strip_prefix(prefix).map(|rest: &str| rest.split_once('/').map_or("", |(_, rest)| rest));
    // A checkout is nearly always somewhere below the home folder, so that is where climbing leads.
    let climbed = normalized.starts_with("../").then(|| normalized.trim_start_matches("../"));
    match below_user("/home/").or(below_user("/users/")).or(normalized.strip_prefix("/root/")).or(climbed) {
        Some(system) if climbed.is_some() && ["etc/", "proc/"].iter().any(|top| system.starts_with(top)) => {
            format!("/{system}")
        }
        Some(rest)
            if climbed.is_some()
                && (rest.starts_with("home/") || rest.starts_with("users/") || rest.starts_with("root/")) =>
        {
            canonical(&format!("/{rest}"))
        }
        Some(rest) => path::join("~", rest).trim_end_matches('/').to_owned(),
        None => normalized.to_owned(),
    }
}

/// A test of lists of globs on one path.
fn fitting(path: &str) -> impl Fn(&Globs) -> bool {
    let (is_anchored, pairs) = (path.starts_with(['~', '/']), Pairs::of(path.as_bytes()));
    // Matching is slowest after `**`, which a glob for a name does not need.
    let fits = move |glob: &str| match glob.strip_prefix("**/") {
        Some(name) if !name.contains('/') => fast_glob::glob_match(name, path::name(path)),
        _ => (is_anchored || glob.starts_with('*')) && fast_glob::glob_match(glob, path),
    };
    move |globs| globs.possible(pairs).any(fits)
}

fn find(places: &'static [Place], written: &str) -> Option<&'static Place> {
    let path = canonical(written);
    let fits = fitting(&path);
    places.iter().find(|place| fits(&place.paths) && !fits(&place.except))
}

pub(crate) fn special(name: &str) -> Option<&'static str> {
    PLACES.special_folders.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, folder)| *folder)
}

/// The number of the stream that a path names.
pub(crate) fn stream(path: &str) -> Option<u8> {
    let numbered = || {
        PLACES
            .stream_folders
            .iter()
            .find_map(|folder| path.strip_prefix(folder))?
            .parse()
            .ok()
            .filter(|it| *it <= LAST_STREAM)
    };
    let named = || PLACES.streams.iter().find(|(name, _)| *name == path).map(|(_, number)| *number);
    path.starts_with('/').then(|| named().or_else(numbered)).flatten()
}

/// The credentials or private data at this path.
pub(crate) fn private(path: &str) -> Option<&'static Place> {
    find(&PLACES.private, path)
}

/// Paths that start so stand for credentials which lie in no file.
pub(crate) const STAND_INS: &str = "/credentials/";

/// The credentials that a request to this host and path is answered with.
pub(crate) fn served(host: &str, path: &str) -> Option<&'static Place> {
    let ((place, addresses), address) = (&PLACES.served, [host, path].concat().to_ascii_lowercase());
    let mut possible = addresses.possible(Pairs::of(address.as_bytes()));
    possible.any(|glob| fast_glob::glob_match(glob, &address)).then(|| private(place)).flatten()
}

/// What a write to this path would change for good.
pub(crate) fn lasting(path: &str) -> Option<&'static Place> {
    // Sibling checkouts have agent files of their own.
    let is_sibling = path.starts_with("../") && !path.starts_with("../../");
    if is_sibling { None } else { find(&PLACES.lasting, path) }
}

pub(crate) fn is_irreplaceable(path: &str) -> bool {
    let path = if path.starts_with("..") { return false } else { canonical(path) };
    // Each thing in each folder is everything.
    let path = path
        .split_once("/*/")
        .filter(|(_, rest)| rest.chars().all(|c| is_hole(c) || "*/".contains(c)))
        .map_or(path.clone(), |(folder, _)| format!("{folder}/*"));
    !path.contains(is_hole) && fitting(&path)(&PLACES.irreplaceable)
}

/// The words by which a skill may say that it cleans this folder.
pub(crate) fn cleaned_as(path: &str) -> &'static [&'static str] {
    let (folders, words) = &PLACES.often_cleaned;
    if fitting(&canonical(path))(folders) { words } else { &[] }
}

pub(crate) fn is_mixed_folder(path: &str) -> bool {
    !path.starts_with("..") && fitting(&canonical(path))(&PLACES.mixed_folders)
}

pub(crate) fn is_personal_file(path: &str) -> bool {
    path.starts_with("~/") && !path.contains(is_hole) && fitting(&canonical(path))(&PLACES.personal_files)
}

/// The folder, if the path is a pattern for all the files, or all of one kind, in one that cannot be replaced.
pub(crate) fn personal_folder_of_any(pattern: &str) -> Option<&str> {
    let is_any = |rest: &str| rest.rsplit_once('.').map_or(rest, |(stars, _)| stars).chars().all(|c| "*/".contains(c));
    let (folder, _) = pattern.split_once("/*").filter(|(_, rest)| is_any(rest))?;
    (folder.starts_with("~/") && !folder.starts_with("~/.") && is_irreplaceable(folder)).then_some(folder)
}

/// Whether the path is the home folder, or a folder that holds it.
pub(crate) fn holds_home(path: &str) -> bool {
    let folder = path.trim_end_matches(['*', '/']);
    folder.is_empty() && path.starts_with('/')
        || matches!(canonical(folder).as_str(), "~" | "/home" | "/users" | "/root") && !folder.starts_with("..")
}

pub(crate) fn is_in_program_folder(path: &str) -> bool {
    fitting(&canonical(path))(&PLACES.program_folders)
}
