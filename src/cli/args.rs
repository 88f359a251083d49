//! The command line as it is typed.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};
use patdown::Severity;
use patdown::report::Format;

/// Audits a repository before a coding agent opens it: what will run, what the agent will be told, and what it will
/// be sent to install.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Exit status: 0 if nothing is at or above --fail-on, 1 if something is, 2 if the audit could not be done."
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Folders, files, archives, git directories or URLs, or - for standard input
    #[arg(value_name = "TARGET", default_value = ".")]
    pub targets: Vec<PathBuf>,

    #[command(flatten)]
    pub options: Options,
}

/// The shared options that mean nothing to a command, and so are left out of its help.
const IDLE_OPTIONS: [(&[&str], &[&str]); 6] = [
    (&["doctor", "run", "rules", "explain", "completions"], &["rev"]),
    (&["doctor", "run", "history", "rules", "explain", "completions"], &["diff", "staged"]),
    (&["accept", "run", "rules", "explain", "completions"], &["format"]),
    (&["rules", "explain", "completions"], &["online", "fail_on", "config", "min_severity", "quiet", "verbose"]),
    (&["inventory", "accept", "history"], &["fail_on"]),
    (&["run"], &["output"]),
];
const LISTINGS: [&str; 2] = ["inventory", "history"];

impl Cli {
    pub(super) fn from_arguments() -> Self {
        Self::from_arg_matches(&Self::grammar().get_matches()).unwrap_or_else(|error| error.exit())
    }

    /// Each command has its own copy of the shared options, so that its help fits it.
    pub(super) fn grammar() -> clap::Command {
        let root = Self::command();
        let shared: Vec<Arg> = root.get_arguments().filter(|option| option.is_global_set()).cloned().collect();
        root.mut_subcommands(|command| {
            let name = command.get_name().to_owned();
            command.args(shared.iter().cloned().map(|option| {
                let id = option.get_id().as_str();
                let is_idle =
                    IDLE_OPTIONS.iter().any(|(commands, ids)| commands.contains(&&*name) && ids.contains(&id));
                if id == "format" && LISTINGS.contains(&&*name) {
                    option.hide_possible_values(true).help("human or json")
                } else {
                    option.hide(is_idle)
                }
            }))
        })
    }
}

#[derive(Args)]
pub(super) struct Options {
    /// Audit a commit, without checking it out
    #[arg(long, global = true, help_heading = "What to audit")]
    pub rev: Option<String>,

    /// Only what is added or changed since the merge base with BASE
    #[arg(long, global = true, value_name = "BASE", help_heading = "What to audit")]
    pub diff: Option<String>,

    /// Only what is staged for the next commit
    #[arg(long, global = true, conflicts_with_all = ["rev", "diff"], help_heading = "What to audit")]
    pub staged: bool,

    /// Look up install targets at their registries
    #[arg(long, global = true, help_heading = "What to audit")]
    pub online: bool,

    /// Exit with 1 on a finding this severe [default: high]
    #[arg(long, global = true, value_name = "SEVERITY", ignore_case = true, help_heading = "Policy")]
    pub fail_on: Option<Severity>,

    /// A patdown.toml to trust
    #[arg(long, global = true, value_name = "FILE", help_heading = "Policy")]
    pub config: Option<PathBuf>,

    /// A folder of extra rules
    #[arg(long, global = true, value_name = "DIR", help_heading = "Policy")]
    pub rules: Vec<PathBuf>,

    /// The form of the report
    #[arg(long, global = true, default_value = "human", ignore_case = true, help_heading = "Output")]
    pub format: Format,

    /// Write the report to a file
    #[arg(long, short, global = true, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,

    /// Show findings from this severity up [default: medium; all in JSON, SARIF and HTML]
    #[arg(long, global = true, value_name = "SEVERITY", ignore_case = true, help_heading = "Output")]
    pub min_severity: Option<Severity>,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    pub color: ColorChoice,

    /// Print only the verdict
    #[arg(long, short, global = true, conflicts_with = "verbose", help_heading = "Output")]
    pub quiet: bool,

    /// Print every finding and shorten nothing
    #[arg(long, short, global = true, help_heading = "Output")]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// List everything that runs, loads or installs
    Inventory {
        #[arg(default_value = ".")]
        target: PathBuf,

        /// Only what this tool runs or loads, such as claude-code, codex or cursor
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Record findings as reviewed, until anything in their chain changes
    Accept(Accept),
    /// Audit the enclosing work tree, then start a command if it passes
    Run {
        /// The command, after `--`
        #[arg(trailing_var_arg = true, required = true)]
        command: Vec<OsString>,
    },
    /// Show who changed the agent files, and what each commit brought
    History {
        #[arg(default_value = ".")]
        target: PathBuf,

        /// How many commits to show
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Check your own agent set-up, and change nothing
    Doctor,
    /// List the rules, and test the samples of those from --rules
    Rules {
        /// As the page docs/rules.md
        #[arg(long)]
        markdown: bool,

        /// List the files and keys that are read instead, as the page docs/surfaces.md
        #[arg(long, conflicts_with = "markdown")]
        surfaces: bool,
    },
    /// Say what a rule finds, why it matters and what to do
    Explain { rule: String },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(super) struct Accept {
    #[arg(default_value = ".")]
    pub target: PathBuf,

    /// Accept every finding without asking
    #[arg(long, requires = "reason")]
    pub all: bool,

    /// Why the findings are acceptable
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,

    /// The last day on which the acceptances hold, as YYYY-MM-DD
    #[arg(long, value_name = "DATE", value_parser = patdown::parse_date)]
    pub expires: Option<toml::value::Date>,

    /// Write to the repository's patdown.toml rather than to your own store
    #[arg(long)]
    pub shared: bool,

    /// Accept what `patdown run` reports in this folder, which covers the whole work tree
    #[arg(long, conflicts_with_all = ["shared", "rev", "diff", "staged"])]
    pub for_run: bool,
}
