//! `bash -i -c`, with which a caller gets the aliases and functions of `~/.bashrc`. There is no terminal and no prompt.

use wentle_commands::bytes;
use wentle_runtime::Stop;
use wentle_vfs::path;

use super::{Flow, Interpreter};
use crate::options::{Family, Opt};
use crate::state::FrameKind;
use crate::variables::Attributes;

impl Interpreter<'_> {
    pub(super) fn become_interactive(&mut self) -> Flow<()> {
        self.state.is_interactive = true;
        self.state.start_argument_stack();
        Opt::all(Family::Set)
            .chain([Opt::AutoCd, Opt::CdSpell])
            .try_for_each(|option| if self.is_on(option) { self.check_interactive_option(option) } else { Ok(()) })?;
        self.error("cannot set terminal process group (-1): Inappropriate ioctl for device")?;
        self.error("no job control in this shell")?;
        for option in [Opt::Emacs, Opt::ExpandAliases, Opt::HistExpand, Opt::History] {
            self.state.options.set(option, true);
        }
        let variables = &mut self.state.variables;
        let history = path::join(variables.value(b"HOME").unwrap_or(b"/home/agent"), b".bash_history");
        let defaults: [(&[u8], &[u8]); 4] =
            [(b"PS1", b"\\s-\\v\\$ "), (b"PS2", b"> "), (b"HISTFILE", &history), (b"MAILCHECK", b"60")];
        for (name, value) in defaults {
            if variables.value(name).is_none() {
                variables.store(name, value);
            }
        }
        variables.update(0, b"MAILCHECK", |variable, _| variable.attributes.insert(Attributes::INTEGER));
        Ok(())
    }

    /// Stops before something that an interactive shell does in a way of its own.
    #[inline]
    pub fn refuse_if_interactive(&self, what: &str) -> Result<(), Stop> {
        match self.state.is_interactive {
            true => Err(Stop::unsupported(format_args!("{what} under `bash -i`"), "leave out the -i")),
            false => Ok(()),
        }
    }

    pub(super) fn check_interactive_option(&self, option: Opt) -> Result<(), Stop> {
        match option {
            Opt::AutoCd | Opt::CdSpell | Opt::Monitor | Opt::NoExec | Opt::OneCmd | Opt::Posix => {
                self.refuse_if_interactive(&format!("the option `{}`", option.about().name))
            }
            _ => Ok(()),
        }
    }

    /// Whether this is the interactive shell itself, which outlives its errors, and not a subshell of it.
    pub fn is_interactive(&self) -> bool {
        self.state.is_interactive && !self.now.position.is_subshell
    }

    /// The value of `LINENO`. An interactive shell counts the lines of a function from its start.
    pub fn shown_line(&self) -> u32 {
        let frame =
            self.state.frame.as_ref().filter(|frame| self.state.is_interactive && frame.kind == FrameKind::Function);
        let function = frame.and_then(|frame| self.state.functions.get(&frame.name));
        function.map_or(self.state.line, |function| self.state.line.saturating_sub(function.line) + 1)
    }

    /// What an interactive shell says when it is told to end.
    pub fn take_leave(&self) -> Flow<()> {
        let is_sourcing = self.state.frames().any(|frame| frame.kind == FrameKind::Source);
        if !self.is_interactive() || is_sourcing || self.now.traps.is_any_running() {
            return Ok(());
        }
        self.write_stderr(bytes![if self.is_on(Opt::LoginShell) { "logout" } else { "exit" }, "\n"])
    }
}
