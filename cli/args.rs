//! The command line's flags, as clap reads them. [`crate::values`] reads the values that have a form of their own.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::Deserialize;

use crate::check::{self, CheckArgs};
use crate::history;
use crate::overlay::{ApplyArgs, DiscardArgs};
use crate::values::{self, Group, HostMount, Variable};

const USAGE: &str = "wentle [OPTIONS] -c CALL
       wentle [OPTIONS] SCRIPT [ARG]...
       wentle [OPTIONS]                   a prompt on a terminal, or else the call on stdin
       wentle COMMAND ...";

const EXAMPLES: &str = "Examples:
  wentle --mount .                                    Look around this folder as an agent would
  wentle --mount . -c 'grep -rn TODO | head'          Run one call
  wentle --db notes.db -c 'echo flour >> list.txt'    Keep files in a store
  wentle log --db notes.db --patch                    See what each call changed
  wentle mcp --config agent.toml --audit audit.jsonl  Serve an agent, and record what it does

`wentle -c help` lists the commands that a call can run, and `wentle COMMAND --help` a command's flags.

The exit status is the call's. A stopped call gives 2 (syntax, unsupported), 124 (time), 125 (another limit, a
conflict) or 130 (cancelled). A wrong flag, mount or configuration gives 2, and any other failure of wentle 125.";

const MCP_EXAMPLE: &str = r#"In a client's configuration:
  {"mcpServers": {"wentle": {"command": "wentle", "args": ["mcp", "--mount", "/srv/docs:/docs"]}}}"#;

const COMPLETIONS_EXAMPLES: &str = "Examples:
  wentle completions bash > ~/.local/share/bash-completion/completions/wentle
  wentle completions fish > ~/.config/fish/completions/wentle.fish";

/// A bash for AI agents, with no processes, no network and no reach into the host.
/// A call does what bash and the GNU tools would do, byte for byte, or it changes nothing and says why.
#[derive(Parser)]
#[command(name = "wentle", version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(verbatim_doc_comment, override_usage = USAGE, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub call: CallArgs,
}

// Deferred, so that a plain call does not pay for the flags of every subcommand.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve the shell to an MCP client over stdin and stdout, as the tool `bash`
    #[command(after_help = MCP_EXAMPLE)]
    Mcp(RunArgs),
    /// Tell what a call or a script would run, read and write, without running it
    #[command(after_help = check::AFTER_HELP)]
    Check(CheckArgs),
    /// Copy a folder of the host into a store, with its modes, times and links
    Import(ImportArgs),
    /// Copy a directory of a store to the host
    Export(ExportArgs),
    /// Copy a whole store, with its branches and history, between files and PostgreSQL
    Copy(CopyArgs),
    /// Write the changes that wait in a store's overlays to their folders
    Apply(ApplyArgs),
    /// Drop the changes that wait in a store's overlays
    Discard(DiscardArgs),
    #[command(flatten)]
    History(history::Command),
    /// Lay out a call or scripts for a person to read
    Fmt(crate::fmt::FmtArgs),
    /// Print a script that completes wentle's flags in your own shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// Your shell
        shell: clap_complete::Shell,
    },
    /// Run recorded cases, and compare each with what the real tools did
    #[command(hide = true)]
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
    /// A script on the host, then its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true)]
    pub words: Vec<OsString>,
    #[command(flatten)]
    pub run: RunArgs,
}

// How to run calls. A doc comment here would replace the summary of `mcp`, as on any deferred struct.
#[derive(Args)]
pub struct RunArgs {
    /// Show a call's changes as a unified diff, and keep none of them
    #[arg(long)]
    pub dry_run: bool,
    /// Give one JSON object: stdout, stderr, status, notices, stopped, reads, changes, commit
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub shell: ShellArgs,
}

// How to set up a shell. `--config` fills in what is left open.
#[derive(Args, Clone)]
pub struct ShellArgs {
    /// Read mounts, guides, access rules and defaults for the flags below from a TOML file
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Append a line of JSON for each call, command and commit
    #[arg(long, value_name = "FILE")]
    pub audit: Option<PathBuf>,
    /// Show a folder of the host, by default at /project and read-only (ro).
    /// MODE overlay keeps changes in the store until `wentle apply`; rw writes them out
    #[arg(long = "mount", value_name = "HOST[:PATH[:MODE]]", value_parser = values::from_bytes(HostMount::parse))]
    #[arg(verbatim_doc_comment, help_heading = "Files")]
    pub mounts: Vec<HostMount>,
    /// Switch a group of the configuration's mounts on or off
    #[arg(long = "group", value_name = "NAME=on|off", value_parser = Group::parse, help_heading = "Files")]
    pub groups: Vec<Group>,
    /// Who runs the call, for access rules, the log and the audit [default: agent]
    #[arg(long, value_name = "NAME", help_heading = "Files")]
    pub actor: Option<String>,
    /// Let the call write nowhere
    #[arg(long, help_heading = "Files")]
    pub read_only: bool,
    /// The store, created if it is missing: a file, or a postgres:// URL [default: in memory]
    #[arg(long, value_name = "FILE|URL", help_heading = "Store")]
    pub db: Option<PathBuf>,
    /// The store's branch [default: main]
    #[arg(long, value_name = "NAME", help_heading = "Store")]
    pub branch: Option<String>,
    /// Show the store as it was after this commit, read-only
    #[arg(long, value_name = "COMMIT", help_heading = "Store")]
    pub at: Option<u64>,
    /// What a commit survives: the death of the `process` (the default), or a `power` cut too
    #[arg(long, value_enum, value_name = "LEVEL", hide_possible_values = true, help_heading = "Store")]
    pub durability: Option<Durability>,
    /// Stop a call that conflicts with another writer, in place of running it again
    #[arg(long, help_heading = "Store")]
    pub no_reruns: bool,
    /// Where the call starts [default: the first mount, or /home/agent]
    #[arg(long, value_name = "DIR", help_heading = "Shell")]
    pub cwd: Option<OsString>,
    /// Set a variable of the environment
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::from_bytes(Variable::parse), help_heading = "Shell")]
    pub env: Vec<Variable>,
    /// The time zone, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", help_heading = "Shell")]
    pub tz: Option<String>,
    /// Freeze the date at this moment, such as 2026-06-15T12:00:00Z
    #[arg(long, value_name = "RFC3339", value_parser = values::moment, help_heading = "Shell")]
    pub now: Option<SystemTime>,
    /// `full` (the default), or `core`: only pipelines, lists, redirections, variables and globs
    #[arg(long, value_enum, hide_possible_values = true, help_heading = "Shell")]
    pub syntax: Option<Syntax>,
    /// Cut the output at this many characters; 0 for no cap [default: 0; 16000 with --json or mcp]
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

impl ShellArgs {
    pub fn durability(&self) -> wentle::Durability {
        self.durability.map(Into::into).unwrap_or_default()
    }
}

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// All of it
    Full,
    /// Pipelines, lists, redirections, variables and globs
    Core,
}

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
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

// A store that lasts, for the commands that make no sense without one.
#[derive(Args)]
pub struct StoreArgs {
    /// The store
    #[arg(long, value_name = "FILE|URL")]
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
pub struct CopyArgs {
    /// The store to copy, which may be in use
    #[arg(long, value_name = "FILE|URL")]
    pub from: PathBuf,
    /// Where the copy goes: a file or a schema that is missing or empty
    #[arg(long, value_name = "FILE|URL")]
    pub to: PathBuf,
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
    /// Run each call as `wentle fmt` lays it out, and compare it with the call as it was written
    #[arg(long, conflicts_with = "options")]
    pub formatted: bool,
    /// Compare each run with what `wentle check` says of it, in place of its recording
    #[arg(long, conflicts_with_all = ["options", "formatted", "db"])]
    pub check: bool,
    /// Start no case after one has failed
    #[arg(long, conflicts_with_all = ["options", "check"])]
    pub fail_fast: bool,
    /// Run the cases in this store, which must not exist yet and is left behind [default: in memory]
    #[arg(long, value_name = "FILE|URL")]
    pub db: Option<PathBuf>,
}

#[derive(Args)]
pub struct ReportArgs {
    /// A folder laid out as the project's recordings/
    pub recordings: PathBuf,
    /// The folder to write to
    pub docs: PathBuf,
}
