//! The command line's flags, as clap reads them. [`crate::values`] reads the values that have a form of their own.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::history;
use crate::overlay::{ApplyArgs, DiscardArgs};
use crate::values::{self, HostMount, Variable};

/// A bash for AI agents, with no processes, no network and no reach into the host.
///
/// A call does what bash and the GNU tools would do, byte for byte, or it changes nothing and says why.
/// `wentle -c help` lists the commands.
#[derive(Parser)]
#[command(name = "wentle", version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(override_usage = "wentle [OPTIONS] -c CALL
       wentle [OPTIONS] [SCRIPT [ARG]...]
       wentle COMMAND ...")]
#[command(
    after_help = "The exit status is the call's. A stopped call gives 2 (syntax, unsupported), 124 (time) or 125 \
(another limit, a conflict). A wrong flag or mount gives 2, and any other failure of wentle itself 125."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub call: CallArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Copy a folder of the host into a store, with its modes, times and links
    Import(ImportArgs),
    /// Copy a directory of a store to the host
    Export(ExportArgs),
    /// Write the changes that wait in a store's overlays to their folders
    Apply(ApplyArgs),
    /// Drop the changes that wait in a store's overlays
    Discard(DiscardArgs),
    #[command(flatten)]
    History(history::Command),
    /// Run recorded cases, and compare each with what the real tools did
    Replay(ReplayArgs),
    /// Write compatibility.md and differences.md from the recorded cases
    #[command(hide = true)]
    Report(ReportArgs),
    /// Print the programs' option tables as JSON, for generate.py
    #[command(hide = true)]
    OptionTables,
    /// Run the NUL-ended calls of stdin on a fixture and print their recordings, for generate.py
    #[command(hide = true)]
    Play {
        /// A file in the format of recordings/fixture.txt
        manifest: PathBuf,
    },
}

#[derive(Args)]
pub struct CallArgs {
    /// Run CALL. It reads this program's stdin, unless that is a terminal
    #[arg(short = 'c', value_name = "CALL", allow_hyphen_values = true, conflicts_with = "words")]
    pub call: Option<OsString>,
    /// A script on the host, then its arguments. With neither this nor -c, the call is read from stdin
    #[arg(value_name = "SCRIPT", trailing_var_arg = true)]
    pub words: Vec<OsString>,
    /// Run the call, print its changes as a unified diff, and keep none of them
    #[arg(long)]
    pub dry_run: bool,
    /// Print one JSON object: stdout, stderr, status, notices, stopped, reads, changes, commit; diff in a dry run
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub shell: ShellArgs,
}

/// How to set up a shell.
#[derive(Args)]
pub struct ShellArgs {
    /// The store, which is created if it is missing [default: in memory]
    #[arg(long, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// The store's branch [default: main]
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Show the store as it was after this commit, read-only
    #[arg(long, value_name = "COMMIT", requires = "db")]
    pub at: Option<u64>,
    /// What a commit survives
    #[arg(long, value_enum, default_value = "process")]
    pub durability: Durability,
    /// Stop a call that conflicts with another writer, in place of running it again
    #[arg(long)]
    pub no_reruns: bool,
    /// Show a folder of the host, by default at /project and read-only. `overlay` keeps changes in the store until
    /// `wentle apply`; `rw` writes them after each call
    #[arg(long = "mount", value_name = "HOST[:PATH[:ro|overlay|rw]]", value_parser = values::from_bytes(HostMount::parse))]
    pub mounts: Vec<HostMount>,
    /// Where the call starts [default: the first mount, or /home/agent]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<OsString>,
    /// Set a variable of the environment
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::from_bytes(Variable::parse))]
    pub env: Vec<Variable>,
    /// Who runs the call, for access rules and the log
    #[arg(long, value_name = "NAME")]
    pub actor: Option<String>,
    /// The time zone, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE")]
    pub tz: Option<String>,
    /// Freeze the date at this moment, such as 2026-06-15T12:00:00Z
    #[arg(long, value_name = "RFC3339", value_parser = values::moment)]
    pub now: Option<SystemTime>,
    /// How much of bash's language to run
    #[arg(long, value_enum, default_value = "full")]
    pub syntax: Syntax,
    /// Let the call write nowhere
    #[arg(long)]
    pub read_only: bool,
    /// Cut the output at this many characters; 0 for no cap [default: none, or 16000 with --json]
    #[arg(long, value_name = "CHARS", help_heading = "Limits")]
    pub max_output: Option<usize>,
    /// Stop the call after this long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// Stop the call after this many commands [default: 1000000, or 2000 under --syntax core]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_commands: Option<u64>,
    /// Stop the call when it holds this much; K, M and G are powers of 1024 [default: 256M]
    #[arg(long, value_name = "BYTES", value_parser = values::size, help_heading = "Limits")]
    pub max_memory: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Syntax {
    /// All of it
    Full,
    /// Pipelines, lists, redirections, variables and globs
    Core,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Durability {
    /// The death of the process
    Process,
    /// A power cut too, for one wait for the disk a commit
    Power,
}

impl From<Durability> for wentle::Durability {
    fn from(durability: Durability) -> Self {
        match durability {
            Durability::Process => Self::Process,
            Durability::Power => Self::Power,
        }
    }
}

/// A store in a file, for the commands that make no sense without one.
#[derive(Args)]
pub struct StoreArgs {
    /// The store
    #[arg(long, value_name = "FILE")]
    pub db: PathBuf,
    /// The store's branch [default: main]
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
}

#[derive(Args)]
pub struct ImportArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// The folder to copy
    pub host_dir: PathBuf,
    /// The directory of the store that it becomes. The store is created if it is missing
    pub path: OsString,
}

#[derive(Args)]
pub struct ExportArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// Copy it as it was after this commit
    #[arg(long, value_name = "COMMIT")]
    pub at: Option<u64>,
    /// The directory to copy
    pub path: OsString,
    /// The folder that it becomes
    pub host_dir: PathBuf,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A folder laid out as the project's recordings/
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// The topics to replay [default: all]
    #[arg(value_name = "TOPIC")]
    pub topics: Vec<String>,
    /// Also fail for each supported option that no case uses: of every command, or of those that the topics name
    #[arg(long)]
    pub options: bool,
}

#[derive(Args)]
pub struct ReportArgs {
    /// A folder laid out as the project's recordings/
    pub recordings: PathBuf,
    /// The folder to write to
    pub docs: PathBuf,
}
