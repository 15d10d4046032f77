//! The variables whose values the shell computes, or whose assignment it acts on.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use wentle_commands::common::charset::Charset;
use wentle_runtime::Stop;

use super::random::{self, Random};
use super::{ArrayKind, Associative, Indexed, Key, Text, Value, Variables, installed_charset};
use crate::exec::{Flow, Interpreter};
use crate::options::{Family, Opt};
use crate::state::FrameKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Aliases,
    ArgumentCounts,
    Arguments,
    BashOptions,
    CallLines,
    CallSources,
    Command,
    DirectoryStack,
    EpochRealTime,
    EpochSeconds,
    FunctionNames,
    Groups,
    HashedCommands,
    HistoryNumber,
    LastArgument,
    Line,

    PipeStatus,
    ProcessId,
    Random,
    Seconds,
    ShellName,
    ShellOptions,
    StrongRandom,
    SubshellLevel,
}

impl Special {
    /// Whether `unset` refuses it.
    pub fn is_permanent(self) -> bool {
        matches!(self, Self::CallLines | Self::CallSources | Self::ArgumentCounts | Self::Arguments)
    }

    /// Whether `local` refuses its name, and `declare` and a list fail to assign it.
    pub fn refuses_assignment(self) -> bool {
        matches!(self, Self::FunctionNames | Self::Groups) || self.is_permanent()
    }

    /// Whether listings of all variables show its value.
    pub fn is_listed(self) -> bool {
        use Special::{BashOptions, FunctionNames, LastArgument, PipeStatus, ShellOptions};
        matches!(self, BashOptions | FunctionNames | LastArgument | PipeStatus | ShellOptions) || self.is_permanent()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// That of the last locale that was installed.
    pub last_charset: Charset,
    pub(super) random: Random,
    /// The reading of the clock at which `SECONDS` had a value. Without one it counts from the start of the call.
    pub(super) seconds: Option<(Duration, i64)>,
}

impl Variables {
    /// Starts the sequence of `RANDOM` in the shell with the number `process`.
    pub fn seed_random(&mut self, seed: u32, process: u32) {
        self.memory.random.seed(seed, process);
    }

    /// The value of `RANDOM`, without drawing a number.
    pub(super) fn held_random(&self) -> Value {
        Value::Scalar(Text::number(self.memory.random.held().into()))
    }
}

impl Interpreter<'_> {
    pub fn special_value(&mut self, special: Special) -> Value {
        let (process, state) = (self.process_id(), &self.state);
        let meter = state.variables.meter();
        let number = |number: i64| Value::Scalar(Text::number(number));
        let text = |text: &[u8]| Value::Scalar(text.into());
        let list = |values: &mut dyn Iterator<Item = Text>| Value::Indexed(Arc::new(Indexed::of(values, meter)));
        let table = |pairs: &mut dyn Iterator<Item = (&Vec<u8>, &[u8])>| {
            let mut table = Associative::new(meter);
            pairs.for_each(|(key, value)| table.insert(Text::new(key), Text::new(value)));
            Value::Associative(Arc::new(table))
        };
        match special {
            Special::Aliases => table(&mut state.aliases.iter().map(|(name, value)| (name, &value[..]))),
            Special::HashedCommands => table(&mut self.hashed().iter().map(|entry| (&entry.name, &entry.path[..]))),
            Special::ArgumentCounts => list(&mut state.argument_stack().map(|words| Text::number(words.len() as i64))),
            Special::Arguments => {
                list(&mut state.argument_stack().flat_map(|words| words.iter().rev()).map(|word| Text::new(word)))
            }
            Special::BashOptions => text(&state.options.names(Family::Shopt)),
            Special::CallLines => list(&mut state.frames().map(|frame| Text::number(frame.line.into()))),
            Special::CallSources => list(&mut state.frames().map(|frame| Text::new(&frame.source))),
            Special::Command => text(&self.current_command()),
            Special::DirectoryStack => list(&mut self.directory_stack().into_iter()),
            Special::EpochRealTime => {
                let now = self.since_epoch();
                text(format!("{}.{:06}", now.as_secs(), now.subsec_micros()).as_bytes())
            }
            Special::EpochSeconds => number(self.since_epoch().as_secs() as i64),
            Special::FunctionNames if state.frames().any(|frame| frame.kind == FrameKind::Function) => {
                list(&mut state.frames().map(|frame| Text::new(&frame.name)))
            }
            Special::FunctionNames => Value::UnsetArray(ArrayKind::Indexed),
            Special::Groups => list(&mut ["1000".into()].into_iter()),
            Special::HistoryNumber if self.is_on(Opt::History) && !state.is_interactive => {
                number(state.history.last_number() as i64)
            }
            Special::HistoryNumber => number(0),
            Special::LastArgument => text(&state.last_argument),
            Special::Line => number(self.shown_line().into()),

            Special::PipeStatus => list(&mut state.pipe_status.iter().map(|&status| Text::number(status.into()))),
            Special::ProcessId => number(process.into()),
            Special::Random => number(self.state.variables.memory.random.next(process).into()),
            Special::Seconds => number(self.seconds()),
            Special::ShellName => text(&state.name),
            Special::ShellOptions => text(&state.options.names(Family::Set)),
            Special::StrongRandom => number(random::unpredictable().into()),
            Special::SubshellLevel => number(state.subshell_level.into()),
        }
    }

    /// Most special variables ignore what they are assigned.
    pub(super) fn assign_special(&mut self, special: Special, key: Option<Key>, value: &[u8]) -> Flow<()> {
        let number = str::from_utf8(value).ok().and_then(|text| text.trim().parse::<i64>().ok()).unwrap_or(0);
        match special {
            Special::Random => self.state.variables.seed_random(number as u32, self.process_id()),
            Special::Seconds => {
                self.state.variables.memory.seconds = Some((self.task.budget().clock().elapsed(), number))
            }
            Special::ShellName => self.state.name = value.into(),
            Special::SubshellLevel => self.state.subshell_level = number as u32,
            Special::Aliases if let Some(Key::Name(name)) = &key => {
                self.define_alias(name, value)?.or_else(|problem| self.error(problem))?;
            }
            Special::HashedCommands if let Some(Key::Name(name)) = &key => {
                self.task.budget().charge(name.len() + value.len())?;
                self.remember(name, value, 0);
            }
            Special::DirectoryStack if let Some(Key::Index(index @ 1..)) = key => {
                self.make_room(value.len().saturating_mul(self.state.directories.len()))?;
                if let Some(saved) = Arc::make_mut(&mut self.state.directories).get_mut(index as usize - 1) {
                    *saved = value.into();
                }
            }
            Special::Aliases | Special::HashedCommands => {
                let what = "this assignment to BASH_ALIASES or BASH_CMDS";
                return Err(Stop::unsupported(what, "use alias or hash").into());
            }
            _ => {}
        }
        Ok(())
    }

    /// Acts on the assignment or removal of an ordinary variable that steers the shell.
    #[inline]
    pub fn variable_changed(&mut self, name: &[u8]) -> Flow<()> {
        if name.len() < 4 || !name[0].is_ascii_uppercase() {
            return Ok(());
        }
        let value = self.state.variables.value(name);
        match name {
            b"GLOBIGNORE" if value != Some(b"") => self.state.options.set(Opt::DotGlob, value.is_some()),
            b"BASH_COMPAT" => return self.check_compatibility(value.unwrap_or_default()),
            b"HISTSIZE" => self.history_size_changed(),
            b"OPTIND" => self.option_index_changed(),
            b"BASH_XTRACEFD" => return self.check_trace_descriptor(),
            b"PATH" => self.now.hashed = Default::default(),
            b"POSIXLY_CORRECT" => self.switch(Opt::Posix, value.is_some())?,
            _ => {
                self.note_charset(name);
                return self.check_locale(name);
            }
        }
        Ok(())
    }

    /// Accepts a `BASH_COMPAT` only if it asks for this version of bash.
    fn check_compatibility(&self, level: &[u8]) -> Flow<()> {
        let version = match *level {
            [] => return Ok(()),
            [major, minor] | [major, b'.', minor] if minor.is_ascii_digit() => [major, minor],
            _ => *b"00",
        };
        match &version {
            b"52" => Ok(()),
            older if (b"31"..b"52").contains(&older) => {
                Err(Stop::unsupported("an older BASH_COMPAT", "leave it unset").into())
            }
            _ => self.error([b"BASH_COMPAT: ", level, b": compatibility value out of range"].concat()),
        }
    }

    /// Remembers the charset if `name` may have changed it.
    pub fn note_charset(&mut self, name: &[u8]) {
        if matches!(name, b"LC_ALL" | b"LC_CTYPE" | b"LANG") {
            self.state.variables.memory.last_charset = self.state.variables.charset();
        }
    }

    /// Warns if `name` chooses a locale that is not installed.
    pub fn check_locale(&self, name: &[u8]) -> Flow<()> {
        if !matches!(name, b"LC_ALL" | b"LC_COLLATE" | b"LC_CTYPE" | b"LC_MESSAGES" | b"LC_NUMERIC" | b"LC_TIME") {
            return Ok(());
        }
        let variables = &self.state.variables;
        let locale = variables.value(name).unwrap_or_default();
        let is_overridden = name != b"LC_ALL" && variables.value(b"LC_ALL").is_some_and(|all| !all.is_empty());
        if is_overridden || locale.is_empty() || installed_charset(locale).is_some() {
            return Ok(());
        }
        self.error(
            [b"warning: setlocale: ", name, b": cannot change locale (", locale, b"): No such file or directory"]
                .concat(),
        )
    }

    fn process_id(&self) -> u32 {
        self.now.process.pid
    }

    /// The working directory, then what `pushd` has saved.
    pub fn directory_stack(&self) -> Vec<Text> {
        [Text::new(&self.state.logical_cwd)].into_iter().chain(self.state.directories.iter().cloned()).collect()
    }

    pub fn since_epoch(&self) -> Duration {
        self.task.budget().clock().now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }

    fn seconds(&self) -> i64 {
        let budget = self.task.budget();
        match self.state.variables.memory.seconds {
            Some((then, value)) => value.wrapping_add(budget.clock().elapsed().saturating_sub(then).as_secs() as i64),
            None => budget.elapsed().as_secs() as i64,
        }
    }
}
