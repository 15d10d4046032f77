//! Sets a shell up.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use wentle_commands::common::time::Zone;
use wentle_runtime::{Clock, Limits, SystemClock};
use wentle_vfs::{Mount, MountError, Mounts, Store, StoreError, TreeSettings, path};

use crate::programs::Programs;
use crate::setup::Setup;
use crate::state::State;
use crate::{CustomCommand, Hint, Hook, Shell, Syntax};

const HOME: &[u8] = b"/home/agent";
const DEFAULT_MAX_OUTPUT: usize = 16_000;
/// Without loops, a call that needs more is a mistake.
const CORE_MAX_COMMANDS: u64 = 2000;

/// Why a shell could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A mount is wrong.
    #[error(transparent)]
    Mount(#[from] MountError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// This is not the name of a time zone.
    #[error("unknown time zone '{0}'; use a name such as Europe/Berlin or UTC")]
    Zone(String),
    /// This cannot be an environment variable: its name is not an identifier, or its value has a NUL.
    #[error("cannot set the variable '{0}': a name is letters, digits and underscores, and a value has no NUL")]
    Variable(String),
    /// The set of commands cannot be as it was asked for.
    #[error("the command '{name}': {reason}")]
    #[non_exhaustive]
    Command {
        /// The command.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// The working directory cannot be entered.
    #[error("cannot start in '{path}': {reason}")]
    #[non_exhaustive]
    Cwd {
        /// The directory.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
}

/// Sets up a [`Shell`]. Start with [`Shell::builder`].
#[derive(Clone)]
#[must_use]
pub struct ShellBuilder {
    store: Store,
    mounts: Vec<Mount>,
    groups: Vec<(String, bool)>,
    tree: TreeSettings,
    hooks: Vec<Arc<dyn Hook>>,
    programs: Programs,
    hints: Vec<Hint>,
    syntax: Syntax,
    reruns: bool,
    limits: Limits,
    max_commands: Option<u64>,
    max_output: usize,
    clock: Arc<dyn Clock>,
    now: Option<SystemTime>,
    zone: String,
    cwd: Option<Vec<u8>>,
    environment: Vec<(Vec<u8>, Vec<u8>)>,
    random_seed: Option<u32>,
}

impl ShellBuilder {
    pub(crate) fn new(store: Store) -> Self {
        Self {
            store,
            mounts: Vec::new(),
            groups: Vec::new(),
            tree: TreeSettings::default(),
            hooks: Vec::new(),
            programs: Programs::default(),
            hints: Vec::new(),
            syntax: Syntax::default(),
            reruns: true,
            limits: Limits::default(),
            max_commands: None,
            max_output: DEFAULT_MAX_OUTPUT,
            clock: Arc::new(SystemClock::new()),
            now: None,
            zone: "UTC".into(),
            cwd: None,
            environment: Vec::new(),
            random_seed: None,
        }
    }

    /// Adds a mount.
    pub fn mount(mut self, mount: Mount) -> Self {
        self.mounts.push(mount);
        self
    }

    /// Sets whether a [group](Mount::group) of mounts starts switched on, as it does by default.
    pub fn group(mut self, group: impl Into<String>, on: bool) -> Self {
        self.groups.push((group.into(), on));
        self
    }

    /// Adds a hook. Hooks are asked in the order in which they were added, and the first denial decides.
    pub fn hook(mut self, hook: impl Hook + 'static) -> Self {
        self.hooks.push(Arc::new(hook));
        self
    }

    /// Adds a command of the host's. It replaces any program of the same name.
    pub fn command(mut self, command: CustomCommand) -> Self {
        self.programs.add(command);
        self
    }

    /// Turns programs off. They leave `/usr/bin`, `help` and the tool's description, and running one stops the call.
    ///
    /// ```
    /// # let builder = wentle::Shell::builder(wentle::Store::memory()?);
    /// let mut shell = builder.without_commands(["rm", "mv"]).build()?;
    /// assert!(shell.run("echo notes | xargs rm")?.stopped().is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn without_commands(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.programs.remove(names.into_iter().map(Into::into));
        self
    }

    /// Turns off all of wentle's programs but these and any named before. Builtins and custom commands stay.
    pub fn only_commands(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.programs.allow(names.into_iter().map(Into::into));
        self
    }

    /// Adds a hint for a command that does not exist.
    pub fn hint(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }

    /// Sets the directory to start in. The default is the first mount that the actor can see, or `/home/agent`.
    pub fn cwd(mut self, directory: impl AsRef<[u8]>) -> Self {
        self.cwd = Some(directory.as_ref().to_vec());
        self
    }

    /// Sets an environment variable. The host's own environment is never passed on.
    pub fn env(mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        self.environment.push((name.as_ref().to_vec(), value.as_ref().to_vec()));
        self
    }

    /// Makes `$RANDOM` repeatable: it gives what bash gives after `RANDOM=seed`.
    pub fn random_seed(mut self, seed: u32) -> Self {
        self.random_seed = Some(seed);
        self
    }

    /// Sets who runs the calls, for access rules, hooks and the log. The default is `agent`.
    pub fn actor(mut self, actor: impl AsRef<str>) -> Self {
        self.tree.actor = actor.as_ref().into();
        self
    }

    /// Makes the whole tree read-only.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.tree.read_only = read_only;
        self
    }

    /// Sets whether a call that conflicts with another writer runs again, as it does by default, or stops at once.
    /// A host whose hooks ask a person turns this off, so as not to ask twice.
    pub fn reruns(mut self, reruns: bool) -> Self {
        self.reruns = reruns;
        self
    }

    /// Sets how much of bash is accepted. The default is all of it.
    pub fn syntax(mut self, syntax: Syntax) -> Self {
        self.syntax = syntax;
        self
    }

    /// Sets the time zone by its name, such as `Europe/Berlin`. The default is UTC.
    pub fn zone(mut self, name: impl Into<String>) -> Self {
        self.zone = name.into();
        self
    }

    /// Replaces the machine's clock.
    pub fn clock(mut self, clock: Arc<dyn Clock>) -> Self {
        self.clock = clock;
        self
    }

    /// Freezes the date. Time still elapses for the time limit and for `sleep`.
    pub fn now(mut self, now: SystemTime) -> Self {
        self.now = Some(now);
        self
    }

    /// Limits a call's time, without that spent in hooks. The default is 10 seconds.
    pub fn timeout(mut self, time: Duration) -> Self {
        self.limits.time = time;
        self
    }

    /// Limits the commands that a call runs. The default is 1,000,000, or 2,000 under [`Syntax::Core`].
    pub fn max_commands(mut self, commands: u64) -> Self {
        self.max_commands = Some(commands);
        self
    }

    /// Limits the memory that a call holds, with what it has written and not yet committed. The default is 256 MiB.
    pub fn max_memory(mut self, bytes: usize) -> Self {
        self.limits.memory = bytes;
        self
    }

    /// Limits what a call writes to files. The default is 1 GiB.
    pub fn max_written(mut self, bytes: u64) -> Self {
        self.limits.written = bytes;
        self
    }

    /// Cuts a call's output to this many characters; 0 keeps all of it. The default is 16,000.
    pub fn max_output(mut self, characters: usize) -> Self {
        self.max_output = characters;
        self
    }

    /// Checks the settings and makes the shell. Nothing in the store is changed.
    pub fn build(mut self) -> Result<Shell, BuildError> {
        self.programs.check()?;
        Zone::named(&self.zone).map_err(|_| BuildError::Zone(self.zone.clone()))?;
        if let Some((name, _)) = self.environment.iter().find(|(name, value)| !is_name(name) || value.contains(&0)) {
            return Err(BuildError::Variable(name.as_bstr().to_string()));
        }
        self.environment.insert(0, (b"TZ".to_vec(), self.zone.clone().into_bytes()));
        self.tree.read_only |= self.store.pinned_at().is_some();
        let usual_commands = if self.syntax == Syntax::Core { CORE_MAX_COMMANDS } else { self.limits.commands };
        let mut mounts = Mounts::new(self.mounts)?;
        self.groups.iter().try_for_each(|(group, on)| mounts.set_group(group, *on))?;
        let setup = Setup {
            store: self.store,
            mounts: Arc::new(mounts),
            tree: TreeSettings { programs: self.programs.names().into_iter().map(String::from).collect(), ..self.tree },
            hooks: self.hooks,
            programs: self.programs,
            hints: self.hints,
            syntax: self.syntax,
            reruns: self.reruns,
            limits: Limits { commands: self.max_commands.unwrap_or(usual_commands), ..self.limits },
            max_output: Some(self.max_output).filter(|&most| most > 0),
            clock: match self.now {
                Some(now) => Arc::new(Frozen { now, running: self.clock }),
                None => self.clock,
            },
            zone: self.zone,
        };
        if setup.mounts.has_overlays() {
            setup.store.overlays()?.iter().try_for_each(|overlay| setup.mounts.check_overlay(overlay))?;
        }
        let first_mount = setup.mounts.visible_to(&setup.tree.actor).next().map(|(mount, _)| mount.path());
        let cwd = path::join(first_mount.unwrap_or(HOME), self.cwd.as_deref().unwrap_or(b"."));
        let logical = path::normalize(&cwd);
        let physical = {
            let logical = logical.clone();
            setup.with_tree(move |fs| fs.enter(&logical))?
        };
        let refuse = |reason: String| BuildError::Cwd { path: logical.as_bstr().to_string(), reason };
        let physical = physical.map_err(|stop| refuse(stop.to_string()))?.map_err(|errno| refuse(errno.to_string()))?;
        let mut state = State::new(&logical, &physical, &self.environment);
        if let Some(seed) = self.random_seed {
            state.variables.seed_random(seed, state.pid);
        }
        Ok(Shell::new(setup, state))
    }
}

fn is_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A clock whose date stands still.
struct Frozen {
    now: SystemTime,
    running: Arc<dyn Clock>,
}

impl Clock for Frozen {
    fn now(&self) -> SystemTime {
        self.now
    }

    fn elapsed(&self) -> Duration {
        self.running.elapsed()
    }

    fn sleep(&self, duration: Duration) {
        self.running.sleep(duration);
    }
}
