//! What a shell remembers: all that a subshell copies, and that lasts from one call to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::builtins::{Cluster, History, Limit, Recipe};
use crate::options::{Opt, Options};
use crate::syntax::ast;
use crate::variables::{Charge, Positional, Text, Variables};

/// The value of `$$` in a call.
pub const FIRST_PID: u32 = 2;

/// A shell's memory. Cloning it is cheap, since each subshell does.
#[derive(Clone)]
pub struct State {
    pub variables: Variables,
    pub functions: Arc<BTreeMap<Vec<u8>, Function>>,
    /// What `alias` has defined. `exec::alias` expands them under `expand_aliases`.
    pub aliases: Arc<BTreeMap<Vec<u8>, Text>>,
    pub options: Options,
    /// `$0`.
    pub name: Arc<[u8]>,
    /// `$1` and on.
    pub positional: Positional,
    /// The bottom of the stack in `BASH_ARGV`, once there is one.
    pub first_arguments: Option<Positional>,
    /// The working directory as `pwd` prints it.
    pub logical_cwd: Arc<[u8]>,
    /// The working directory with no link in it.
    pub cwd: Arc<[u8]>,
    /// What `pushd` has saved, from the newest to the oldest.
    pub directories: Arc<Vec<Text>>,
    /// Where `getopts` is within a word, for each `OPTIND`.
    pub clusters: Vec<Cluster>,
    /// What `complete` has been told, from the oldest to the newest.
    pub completions: Arc<IndexMap<Vec<u8>, Recipe>>,
    /// The builtins that `enable -n` has turned off.
    pub disabled: Arc<BTreeSet<Vec<u8>>>,
    /// What `ulimit` has set, by the letter of its option.
    pub limits: Arc<BTreeMap<u8, Limit>>,
    pub history: Arc<History>,
    pub umask: u32,
    /// `$?`.
    pub status: u8,
    /// `PIPESTATUS`.
    pub pipe_status: Vec<u8>,
    /// `$_`.
    pub last_argument: Text,
    /// `$!`.
    pub last_job: Option<u32>,
    /// `$$`.
    pub pid: u32,
    /// `BASH_SUBSHELL`.
    pub subshell_level: u32,
    /// `LINENO`.
    pub line: u32,
    /// The innermost function or sourced file that is running.
    pub frame: Option<Arc<Frame>>,
    pub input: Input,
    /// Whether this is `bash -i`, or a subshell of it.
    pub is_interactive: bool,
}

/// Where a shell reads its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A call, or `bash -c`.
    Argument,
    Script,
    Stdin,
}

/// A function and its attributes.
#[derive(Clone)]
pub struct Function {
    pub definition: Arc<ast::Function>,
    /// What `BASH_SOURCE` and messages say while it runs.
    pub source: Arc<[u8]>,
    /// The line on which its body starts.
    pub line: u32,
    pub is_exported: bool,
    pub is_readonly: bool,
    /// `declare -t`: it inherits the DEBUG and RETURN traps.
    pub is_traced: bool,
    /// Counts its tree as memory for as long as any shell has it.
    pub _charge: Arc<Charge>,
}

/// One element each of `FUNCNAME`, `BASH_SOURCE` and `BASH_LINENO`.
pub struct Frame {
    pub kind: FrameKind,
    /// The function's name, `source` or `main`.
    pub name: Vec<u8>,
    pub source: Arc<[u8]>,
    /// The line that it was called from.
    pub line: u32,
    /// What it adds to `BASH_ARGV`.
    pub arguments: Option<Positional>,
    pub outer: Option<Arc<Frame>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    Script,
    Source,
    Function,
}

impl State {
    /// A new shell, with `environment` on top of the default one.
    pub fn new(logical_cwd: &[u8], cwd: &[u8], environment: &[(Vec<u8>, Vec<u8>)]) -> Self {
        Self::with_variables(Variables::new(logical_cwd, environment), logical_cwd, cwd)
    }

    /// The state of the shell `name` that this one starts with just `environment`.
    pub fn of_child(&self, name: &[u8], pid: u32, environment: &[(Vec<u8>, Vec<u8>)]) -> Self {
        let knows_path = environment.iter().any(|(name, value)| name == b"PWD" && **value == *self.logical_cwd);
        let logical_cwd = if knows_path { &self.logical_cwd } else { &self.cwd };
        let variables = self.variables.for_child(logical_cwd, environment);
        let state = Self::with_variables(variables, logical_cwd, &self.cwd);
        Self {
            name: name.into(),
            pid,
            limits: self.limits.clone(),
            umask: self.umask,
            last_argument: Text::new(environment.iter().find(|(name, _)| name == b"_").map_or(name, |(_, path)| path)),
            ..state
        }
    }

    pub fn with_variables(variables: Variables, logical_cwd: &[u8], cwd: &[u8]) -> Self {
        Self {
            variables,
            functions: Arc::default(),
            aliases: Arc::default(),
            options: Options::default(),
            name: Arc::from(&b"bash"[..]),
            positional: Positional::default(),
            first_arguments: None,
            logical_cwd: logical_cwd.into(),
            cwd: cwd.into(),
            directories: Arc::default(),
            clusters: Vec::new(),
            completions: Arc::default(),
            disabled: Arc::default(),
            limits: Arc::default(),
            history: Arc::default(),
            umask: 0o022,
            status: 0,
            pipe_status: Vec::new(),
            last_argument: Text::new(b"bash"),
            last_job: None,
            pid: FIRST_PID,
            subshell_level: 0,
            line: 0,
            frame: None,
            input: Input::Argument,
            is_interactive: false,
        }
    }

    /// Makes the state fit for the next call, which `set -n` and `set -t` would keep from ever running.
    pub fn end_call(&mut self, status: u8) {
        self.status = status;
        self.last_job = None;
        self.first_arguments = None;
        self.variables.remove(0, b"BASH_EXECUTION_STRING");
        self.options.set(Opt::NoExec, false);
        self.options.set(Opt::OneCmd, false);
    }

    /// The frames, from the innermost out.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.frame.as_deref(), |frame| frame.outer.as_deref())
    }

    /// `$-`.
    pub fn option_letters(&self) -> Vec<u8> {
        let mut letters = self.options.letters();
        if self.is_interactive {
            letters.insert(letters.iter().take_while(|letter| b"abefh".contains(letter)).count(), b'i');
        }
        letters.extend(match self.input {
            Input::Argument => Some(b'c'),
            Input::Stdin => Some(b's'),
            Input::Script => None,
        });
        letters
    }

    /// The name that the shell's messages start with.
    pub fn source_name(&self) -> &[u8] {
        self.frame.as_ref().map_or(&self.name, |frame| &frame.source)
    }
}
