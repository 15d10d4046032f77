//! The keyword arguments of Python's `Shell`, as a builder.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wentle::{AccessLevel, Clock, Hint, Mount, Rule, ShellBuilder, Syntax};

use crate::callbacks::{Command, Hooks, Source};
use crate::convert::{Moment, Seconds, Text, choose};
use crate::errors::ConfigError;
use crate::host::Host;

pub fn builder(store: wentle::Store, settings: &Bound<'_, PyDict>, host: &Host) -> PyResult<ShellBuilder> {
    let syntax = choose("syntax", &get::<String>(settings, "syntax")?, &[Syntax::Full, Syntax::Core])?;
    let mut builder = wentle::Shell::builder(store)
        .actor(get::<String>(settings, "actor")?)
        .read_only(get(settings, "read_only")?)
        .reruns(get(settings, "reruns")?)
        .syntax(syntax)
        .zone(get::<String>(settings, "tz")?)
        .timeout(get::<Seconds>(settings, "timeout")?.0)
        .max_memory(get(settings, "max_memory")?)
        .max_written(get(settings, "max_written")?)
        .max_output(get(settings, "max_output")?)
        .without_commands(get::<Vec<String>>(settings, "without_commands")?);
    builder = maybe(builder, get::<Option<Vec<String>>>(settings, "only_commands")?, ShellBuilder::only_commands);
    builder = maybe(builder, get::<Option<Text>>(settings, "cwd")?, ShellBuilder::cwd);
    builder = maybe(builder, get(settings, "max_commands")?, ShellBuilder::max_commands);
    builder = maybe(builder, get(settings, "random_seed")?, ShellBuilder::random_seed);
    builder = maybe(builder, get(settings, "now")?, |builder, Moment(now)| builder.now(now));
    let clock = get::<Option<Py<ManualClock>>>(settings, "clock")?;
    builder = maybe(builder, clock, |builder, clock| builder.clock(clock.get().0.clone()));
    for (name, value) in get::<Vec<(Text, Text)>>(settings, "env")? {
        builder = builder.env(name, value);
    }
    for group in get::<Vec<String>>(settings, "groups_off")? {
        builder = builder.group(group, false);
    }
    for HintSettings { command, text, group } in get::<Vec<_>>(settings, "hints")? {
        builder = builder.hint(maybe(Hint::new(command, text), group, Hint::group));
    }
    for (index, mount) in get::<Vec<MountSettings>>(settings, "mounts")?.into_iter().enumerate() {
        builder = builder.mount(mount.build(host, index)?);
    }
    for (index, command) in get::<Vec<Command>>(settings, "commands")?.into_iter().enumerate() {
        builder = builder.command(command.relay(host, index));
    }
    let events: Vec<String> = get(settings, "events")?;
    Ok(if events.is_empty() { builder } else { builder.hook(Hooks { host: host.clone(), events }) })
}

/// One setting. An error names it.
fn get<'py, T: FromPyObjectOwned<'py>>(settings: &Bound<'py, PyDict>, name: &str) -> PyResult<T> {
    let py = settings.py();
    settings.as_any().get_item(name)?.extract::<T>().map_err(|error| {
        let error: PyErr = error.into();
        let message = format!("{name}: {}", error.value(py));
        let named = match error.is_instance_of::<PyTypeError>(py) {
            true => PyTypeError::new_err(message),
            false => ConfigError::new_err(message),
        };
        named.set_cause(py, error.cause(py));
        named
    })
}

fn maybe<B, T>(builder: B, value: Option<T>, set: impl FnMut(B, T) -> B) -> B {
    value.into_iter().fold(builder, set)
}

#[derive(FromPyObject)]
struct HintSettings {
    command: String,
    text: String,
    group: Option<String>,
}

#[derive(FromPyObject)]
struct MountSettings {
    path: Text,
    host: Option<PathBuf>,
    source: Option<Py<PyAny>>,
    mode: Option<String>,
    access: Option<String>,
    rules: Vec<RuleSettings>,
    guide: Option<String>,
    group: Option<String>,
}

#[derive(FromPyObject)]
struct RuleSettings {
    access: String,
    actors: Vec<String>,
    patterns: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
enum Mode {
    Ro,
    Overlay,
    Rw,
}

impl MountSettings {
    fn build(self, host: &Host, index: usize) -> PyResult<Mount> {
        let mount = match (self.host, self.source) {
            (Some(folder), _) => Mount::host(self.path, folder),
            (None, Some(_)) => Mount::source(self.path, Source { host: host.clone(), mount: index }),
            (None, None) => Mount::at(self.path),
        };
        let mut mount =
            match choose("mode", self.mode.as_deref().unwrap_or("ro"), &[Mode::Ro, Mode::Overlay, Mode::Rw])? {
                Mode::Ro => mount,
                Mode::Overlay => mount.overlay(),
                Mode::Rw => mount.read_write(),
            };
        mount = maybe(mount, self.access.as_deref().map(level).transpose()?, Mount::access);
        for RuleSettings { access, actors, patterns } in self.rules {
            let rule = actors.into_iter().fold(Rule::new(level(&access)?), Rule::for_actor);
            mount = mount.rule(patterns.into_iter().fold(rule, Rule::matching));
        }
        Ok(maybe(maybe(mount, self.guide, Mount::guide), self.group, Mount::group))
    }
}

fn level(name: &str) -> PyResult<AccessLevel> {
    choose("access", name, &[AccessLevel::Hidden, AccessLevel::Read, AccessLevel::Append, AccessLevel::Write])
}

/// A clock for tests, which shows `start` and moves only when it is told to or a call sleeps.
#[pyclass(frozen, module = "wentle")]
pub struct ManualClock(Arc<wentle::ManualClock>);

#[pymethods]
impl ManualClock {
    #[new]
    fn new(start: Moment) -> Self {
        Self(Arc::new(wentle::ManualClock::new(start.0)))
    }

    /// Moves the clock forward.
    fn advance(&self, seconds: Seconds) {
        self.0.advance(seconds.0);
    }

    /// The time that it shows.
    #[getter]
    fn now(&self) -> Moment {
        Moment(self.0.now())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<ManualClock at {}>", self.now().into_pyobject(py)?))
    }
}
