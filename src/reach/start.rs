//! How far one walk is to go, and from where.

/// Where a trigger starts out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Start {
    pub project: String,
    /// The folder of the skill or plugin, or else of the file that holds the trigger.
    pub own_folder: String,
    /// Nobody will read the command before it runs.
    pub automatic: bool,
    /// An install that it starts is not one that the user chose, so the lifecycle scripts count as its own. So does
    /// the config that a tool loads.
    pub runs_lifecycle: bool,
    /// An agent runs it and reads the output.
    pub is_heard: bool,
    /// The variables that it sets outlast it, so they are listed.
    pub exports: bool,
    pub listing: Listing,
    /// How many files deep imports are followed.
    pub import_depth: usize,
    /// Loading whatever a folder holds is taken for importing it, and imports are not followed.
    pub skips_folder_loads: bool,
    pub steps: usize,
    /// The target is a few files, so a script that is not among them may well exist.
    pub is_partial: bool,
}

/// Which scripts are listed rather than followed, if they are started with plain arguments. Each includes those above.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Listing {
    #[default]
    Nothing,
    /// Those that another script starts because they lie in a folder.
    Found,
    /// The large ones that another script starts, as each of a project's tests starts the project.
    Programs,
    /// All that another script starts.
    Children,
    /// All, since many texts name the same one.
    All,
}
