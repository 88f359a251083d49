//! What can go wrong. Messages may quote the target or a server, so they need escaping like any target text.

use std::io;
use std::path::{Path, PathBuf};

use super::{MAX_DEPTH, MAX_ENTRIES, MAX_OBJECT_BYTES, MAX_PATH_BYTES, ObjectId};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0} is not in a git repository; audit it as a plain folder")]
    NotARepository(PathBuf),
    #[error("the repository has no work tree; name a commit with --rev")]
    NoWorkTree,
    #[error("{0} is a link, a special file or far larger than git makes it; audit a fresh clone")]
    Irregular(PathBuf),
    #[error("{0} points to a place that does not point back; run `git worktree repair`, or audit a fresh clone")]
    PointsElsewhere(PathBuf),
    #[error("{0} borrows objects from another folder; run `git repack -a -d` and delete it, or audit a fresh clone")]
    Alternates(PathBuf),
    #[error("the reftable format is not supported; run `git refs migrate --ref-format=files`")]
    Reftable,
    #[error(
        "a split index is not supported; run `git config core.splitIndex false` and `git update-index --no-split-index`"
    )]
    SplitIndex,
    #[error("the index has unresolved conflicts; resolve and stage them first")]
    Unmerged,
    #[error("no commit is named `{0}`; check the spelling, or fetch it. Ranges and `@{{…}}` are not supported")]
    UnknownRevision(String),
    #[error("more than one object starts with `{0}`; give more digits")]
    AmbiguousRevision(String),
    #[error("the commits share no history; choose another base")]
    NoMergeBase,
    #[error(
        "this shallow clone lacks the history that is needed; run `git fetch --unshallow` \
         (with actions/checkout, set `fetch-depth: 0`)"
    )]
    Shallow,
    #[error("object {0} is not in the repository; if this is a partial clone, clone it again without --filter")]
    Missing(ObjectId),
    #[error("object {0} is larger than the limit of {limit} MiB", limit = MAX_OBJECT_BYTES >> 20)]
    TooLarge(ObjectId),
    #[error(
        "the listing exceeds {MAX_ENTRIES} entries or {limit} MiB of paths; do not check it out",
        limit = MAX_PATH_BYTES >> 20
    )]
    TooManyEntries,
    #[error("folders are nested more than {MAX_DEPTH} deep, or contain themselves; do not check them out")]
    TooDeep,
    #[error("the repository is damaged ({0}); audit a fresh clone")]
    Corrupt(String),
    #[error("only https and ssh URLs are cloned; clone it yourself and audit the folder")]
    UnsupportedUrl,
    #[error("cannot start git ({0}); install it, or audit a local copy")]
    GitUnavailable(io::Error),
    #[error("git could not fetch the repository: {0}")]
    CloneFailed(String),
    #[error("cannot access {0}: {1}")]
    Io(PathBuf, io::Error),
}

impl Error {
    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(path.to_owned(), error)
    }
}

impl From<gix_error::Error> for Error {
    fn from(error: gix_error::Error) -> Self {
        Self::Corrupt(error.probable_cause().to_string())
    }
}
