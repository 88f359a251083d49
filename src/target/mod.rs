//! Opens what the user named: the tree to audit and, where only changes count, the tree to compare it with.

mod given;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Error;
use crate::facts::{languages, lists};
use crate::judge::policy;
use crate::observation::Observation;
use crate::surface::CATALOG;
use crate::tree::git::{self, Change, CloneOptions, ObjectId, Repository};
use crate::tree::{Node, Tree};

/// What to audit.
#[derive(Clone, Debug)]
pub enum Target {
    /// A folder, a git directory, an archive or a single file.
    Path(PathBuf),
    /// A repository to fetch over https or ssh.
    Url(String),
    /// Text that is about to be given to an agent.
    Text(Vec<u8>),
    /// A repository in memory.
    Files(BTreeMap<String, Vec<u8>>),
}

impl Target {
    /// A path if there is one of that name, and else perhaps a URL.
    pub fn named(name: &Path) -> Self {
        match name.to_str().filter(|_| !name.exists()) {
            Some(url) if url.starts_with("file://") => Self::Path(
                url::Url::parse(url).ok().and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| name.to_owned()),
            ),
            Some(url) if url.contains("://") || git::is_remote_url(url) && url.contains('@') => {
                Self::Url(url.to_owned())
            }
            _ => Self::Path(name.to_owned()),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.to_string_lossy().into_owned(),
            Self::Url(url) => url.clone(),
            Self::Text(_) | Self::Files(_) => "-".to_owned(),
        }
    }
}

/// Which state of a git repository is audited, and against which.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub rev: Option<String>,
    pub diff: Option<String>,
    pub staged: bool,
}

impl View {
    pub fn uses_git(&self) -> bool {
        self.rev.is_some() || self.diff.is_some() || self.staged
    }
}

pub(crate) struct Base {
    pub name: String,
    pub tree: Tree,
    pub changed: FxHashSet<String>,
    /// Old paths, each with the new one of the same content.
    pub renames: FxHashMap<String, String>,
    /// If the base has changed its policy since the merge base: a tree with just that file, or without it.
    pub newer_policy: Option<Tree>,
}

#[derive(Default)]
pub(crate) struct Opened {
    pub tree: Tree,
    pub base: Option<Base>,
    /// The canonical path of the target on disk, which the user's own acceptances are kept under.
    pub root: Option<PathBuf>,
    /// The files were handed over one by one, so what they name may exist without being seen.
    pub is_given: bool,
    /// It is a commit of the past, which no gate or policy of its own applies to any more.
    pub is_past: bool,
    /// The files that a tool loads although they lie in a subfolder, as those of an installed plugin do.
    pub installed: Vec<String>,
    /// What was observed in the course of opening it.
    pub observations: Vec<Observation>,
    pub notes: Vec<String>,
    /// Removed when the audit is over.
    pub _clone: Option<tempfile::TempDir>,
}

impl Opened {
    pub(crate) fn of(tree: Tree) -> Self {
        Self { tree, ..Self::default() }
    }
}

impl Base {
    pub(crate) fn new(name: String, now: &Tree, repository: &Repository, changes: &[Change]) -> Self {
        let path = |change: &Change| String::from_utf8_lossy(&change.path).into_owned();
        let added: FxHashMap<ObjectId, &Change> = changes
            .iter()
            .filter(|change| change.before.is_none())
            .filter_map(|change| Some((change.after.as_ref()?.id, change)))
            .collect();
        let removed = changes.iter().filter(|change| !change.exists_now);
        let renames =
            removed.filter_map(|change| Some((path(change), path(added.get(&change.before.as_ref()?.id)?)))).collect();
        Self {
            name,
            tree: now.before(repository, changes),
            changed: changes.iter().map(path).collect(),
            renames,
            newer_policy: None,
        }
    }
}

pub(crate) fn open(target: &Target, view: &View) -> Result<Opened, Error> {
    let uses_git = view.uses_git();
    match target {
        Target::Url(url) => {
            let (folder, repository) = git::clone_bare(
                url,
                CloneOptions {
                    full_history: view.diff.is_some(),
                    rev: view.rev.as_deref().filter(|_| view.diff.is_none()),
                },
            )?;
            let view = View { rev: view.rev.clone().filter(|_| view.diff.is_some()), ..view.clone() };
            Ok(Opened { root: None, _clone: Some(folder), ..open_repository(&repository, &view)? })
        }
        Target::Path(path) => {
            let metadata = std::fs::metadata(path).map_err(|cause| Error::Unreadable(path.clone(), cause))?;
            if uses_git {
                open_repository(&Repository::discover(path)?, view)
            } else if !metadata.is_dir() {
                given::open_file(path, &metadata)
            } else {
                open_folder(path, view)
            }
        }
        _ if uses_git => Err(Error::Refused("--rev, --diff and --staged need a git repository".to_owned())),
        Target::Text(bytes) => given::open_text(bytes),
        Target::Files(files) => Ok(Opened { tree: Tree::of_files(files.clone()), ..Opened::default() }),
    }
}

fn open_folder(path: &Path, view: &View) -> Result<Opened, Error> {
    let (tree, root) = (Tree::of_folder(path)?, path.canonicalize().ok());
    // A checkout can imitate a git directory, but then it has files that git would not have made.
    let is_gits_own = |node: &Node| {
        CATALOG.of_path(&node.path).is_none()
            && !lists(&languages::LANGUAGES.documents, crate::tree::path::extension(&node.path))
    };
    if git::is_git_directory(path) && tree.nodes().iter().all(is_gits_own) {
        return Ok(Opened { root, ..open_repository(&Repository::discover(path)?, view)? });
    }
    let name = root.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let needs_name = |node: &Node| {
        CATALOG.of_path(&node.path).is_none() && CATALOG.of_path(&format!("{name}/{}", node.path)).is_some()
    };
    if name.starts_with('.') && tree.nodes().iter().any(needs_name) {
        return Err(Error::Refused(format!(
            "{name} holds the settings of the folder above it; audit that folder, or your own set-up with `patdown doctor`"
        )));
    }
    let is_part =
        root.iter().flat_map(|root| root.ancestors()).position(|folder| folder.join(".git").exists()) > Some(0);
    let notes = [
        (is_part, "This folder is part of a larger repository, whose own agent files were not audited."),
        (
            lacks_tracked_files(&tree),
            "Not all of this repository is checked out. `--rev HEAD` audits the whole commit.",
        ),
    ];
    let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()).collect();
    Ok(Opened { root, notes, ..Opened::of(tree) })
}

/// Whether it is a sparse checkout, or a clone without one.
fn lacks_tracked_files(tree: &Tree) -> bool {
    let is_sparse = |node: &Node| {
        node.path.starts_with(".git/config")
            && tree.source(node).is_ok_and(|config| config.text.to_ascii_lowercase().contains("sparsecheckout = true"))
    };
    let own = tree.under(".git");
    own.iter().any(is_sparse) || tree.node(".git/packed-refs").is_some() && own.len() == tree.nodes().len()
}

fn open_repository(repository: &Repository, view: &View) -> Result<Opened, Error> {
    let root = repository.work_tree().and_then(|root| root.canonicalize().ok());
    let head = || repository.head()?.ok_or_else(|| Error::Refused("the repository has no commits".to_owned()));
    let mut tip = None;
    let mut merge_base = |base: &str, tips: &[ObjectId]| {
        let newest = repository.resolve(base)?;
        let shared = repository.merge_base(newest, tips)?;
        let mut since = repository.changes_between(Some(shared), newest)?;
        since.retain(|change| change.path == policy::FILE_NAME.as_bytes());
        tip = since.pop().map(|change| Tree::of_items(repository, change.after.as_slice()));
        Ok::<_, Error>(shared)
    };
    let (tree, changes) = match (&view.rev, &view.diff, repository.work_tree()) {
        _ if view.staged => (
            Tree::of_items(repository, &repository.list_index()?),
            Some(("HEAD", repository.changes_in_index(repository.head()?)?)),
        ),
        (None, Some(base), Some(work_tree)) => {
            let tree = Tree::of_folder(work_tree)?;
            let paths = tree
                .nodes()
                .iter()
                .filter(|node| node.path != ".git" && !node.path.starts_with(".git/"))
                .map(crate::tree::Node::raw_path);
            let tips = [vec![head()?], repository.merge_heads()?].concat();
            let changes = repository.changes_in_work_tree(merge_base(base, &tips)?, paths)?;
            (tree.with_stored(repository, &repository.list_possibly_absent()?), Some((base.as_str(), changes)))
        }
        (rev, base, _) => {
            let commit = rev.as_ref().map_or_else(head, |rev| Ok(repository.resolve(rev)?))?;
            let changes = base.as_deref().map(|base| {
                Ok::<_, Error>((base, repository.changes_between(Some(merge_base(base, &[commit])?), commit)?))
            });
            (Tree::of_items(repository, &repository.list(commit)?), changes.transpose()?)
        }
    };
    let base = changes
        .map(|(name, changes)| Base { newer_policy: tip, ..Base::new(name.to_owned(), &tree, repository, &changes) });
    Ok(Opened { tree, base, root, ..Opened::default() })
}
