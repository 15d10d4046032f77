//! The variables that a new shell starts with.

use std::sync::Arc;

use wentle_commands::common::charset::Charset;

use super::{ArrayKind, Attributes, Indexed, Meter, ScopeKind, Special, Text, Value, Variable, Variables};

const PLAIN: Attributes = Attributes::NONE;
const INTEGER: Attributes = Attributes::INTEGER;
const READONLY: Attributes = Attributes::READONLY;

const MACHINE: &str = "x86_64-pc-linux-gnu";

const DEFAULT_ENVIRONMENT: [(&str, &str); 4] =
    [("HOME", "/home/agent"), ("USER", "agent"), ("PATH", "/usr/bin:/bin"), ("LC_ALL", "C.UTF-8")];

/// What bash sets unless the environment has it.
const FALLBACKS: [(&str, &str); 9] = [
    (
        "BASH_LOADABLES_PATH",
        "/usr/local/lib/bash:/usr/lib/bash:/opt/local/lib/bash:/usr/pkg/lib/bash:/opt/pkg/lib/bash:.",
    ),
    ("HOSTNAME", "wentle"),
    ("HOSTTYPE", "x86_64"),
    ("MACHTYPE", MACHINE),
    ("OSTYPE", "linux-gnu"),
    ("PATH", "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin:."),
    ("PS4", "+ "),
    ("SHELL", "/bin/bash"),
    ("TERM", "dumb"),
];

/// What bash sets whatever the environment has.
const FIXED: [(&str, &str, Attributes); 9] = [
    ("BASH", "/usr/bin/bash", PLAIN),
    ("BASH_VERSION", "5.2.37(1)-release", PLAIN),
    ("COMP_WORDBREAKS", " \t\n\"'@><=;|&(:", PLAIN),
    ("EUID", "1000", INTEGER.with(READONLY)),
    ("IFS", " \t\n", PLAIN),
    ("OPTERR", "1", PLAIN),
    ("OPTIND", "1", INTEGER),
    ("PPID", "1", INTEGER.with(READONLY)),
    ("UID", "1000", INTEGER.with(READONLY)),
];

const SPECIAL: [(&str, Special, Option<ArrayKind>, Attributes); 24] = [
    ("BASHOPTS", Special::BashOptions, None, READONLY),
    ("BASHPID", Special::ProcessId, None, INTEGER),
    ("BASH_ALIASES", Special::Aliases, Some(ArrayKind::Associative), PLAIN),
    ("BASH_ARGC", Special::ArgumentCounts, Some(ArrayKind::Indexed), PLAIN),
    ("BASH_ARGV", Special::Arguments, Some(ArrayKind::Indexed), PLAIN),
    ("BASH_ARGV0", Special::ShellName, None, PLAIN),
    ("BASH_CMDS", Special::HashedCommands, Some(ArrayKind::Associative), PLAIN),
    ("BASH_COMMAND", Special::Command, None, PLAIN),
    ("BASH_LINENO", Special::CallLines, Some(ArrayKind::Indexed), PLAIN),
    ("BASH_SOURCE", Special::CallSources, Some(ArrayKind::Indexed), PLAIN),
    ("BASH_SUBSHELL", Special::SubshellLevel, None, PLAIN),
    ("DIRSTACK", Special::DirectoryStack, Some(ArrayKind::Indexed), PLAIN),
    ("EPOCHREALTIME", Special::EpochRealTime, None, PLAIN),
    ("EPOCHSECONDS", Special::EpochSeconds, None, PLAIN),
    ("FUNCNAME", Special::FunctionNames, Some(ArrayKind::Indexed), PLAIN),
    ("GROUPS", Special::Groups, Some(ArrayKind::Indexed), PLAIN),
    ("HISTCMD", Special::HistoryNumber, None, INTEGER),
    ("LINENO", Special::Line, None, PLAIN),
    ("PIPESTATUS", Special::PipeStatus, Some(ArrayKind::Indexed), PLAIN),
    ("RANDOM", Special::Random, None, INTEGER),
    ("SECONDS", Special::Seconds, None, INTEGER),
    ("SHELLOPTS", Special::ShellOptions, None, READONLY),
    ("SRANDOM", Special::StrongRandom, None, INTEGER),
    ("_", Special::LastArgument, None, PLAIN),
];

impl Variables {
    /// The variables of a call's shell, with `environment` on top of the default one.
    pub fn new(cwd: &[u8], environment: &[(Vec<u8>, Vec<u8>)]) -> Self {
        let defaults = DEFAULT_ENVIRONMENT.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        Self::inherit(cwd, defaults.chain(borrowed(environment)), Meter::default())
    }

    /// The variables of a shell that this one starts with just `environment`, as `bash -c` or a script.
    pub fn for_child(&self, cwd: &[u8], environment: &[(Vec<u8>, Vec<u8>)]) -> Self {
        Self::inherit(cwd, borrowed(environment), self.meter.clone())
    }

    fn inherit<'a>(cwd: &[u8], environment: impl Iterator<Item = (&'a [u8], &'a [u8])>, meter: Meter) -> Self {
        let mut variables = Self { scopes: Vec::new(), meter, memory: Default::default() };
        variables.push_scope(ScopeKind::Global);
        for (name, value) in FALLBACKS {
            variables.store(name.as_bytes(), value);
        }
        for (name, value) in environment.filter(|(name, _)| !name.starts_with(b"BASH_FUNC_")) {
            variables.define(name, Value::Scalar(value.into()), Attributes::EXPORTED);
        }
        for (name, value, attributes) in FIXED {
            variables.define(name.as_bytes(), Value::Scalar(value.into()), attributes);
        }
        for (name, special, kind, attributes) in SPECIAL {
            let mut value = kind.map_or(Value::Unset, Value::UnsetArray);
            if let Some(kind) = kind.filter(|_| special != Special::FunctionNames) {
                value.make_array(kind, &variables.meter);
            }
            let is_exported = attributes == READONLY && variables.get(name.as_bytes()).is_some();
            let attributes = if is_exported { attributes.with(Attributes::EXPORTED) } else { attributes };
            variables.insert(0, name.as_bytes(), Variable { value, attributes, special: Some(special) });
        }
        let version = Indexed::of(["5", "2", "37", "1", "release", MACHINE].map(Text::from), &variables.meter);
        variables.define(b"BASH_VERSINFO", Value::Indexed(Arc::new(version)), READONLY);
        variables.define(b"PWD", Value::Scalar(cwd.into()), Attributes::EXPORTED);
        variables.define(b"SHLVL", Value::Scalar(Text::number(variables.next_shell_level())), Attributes::EXPORTED);
        variables.update(0, b"OLDPWD", |previous, _| previous.attributes.insert(Attributes::EXPORTED));
        variables.memory.last_charset = Charset::Bytes;
        variables.memory.last_charset = variables.charset();
        variables
    }

    fn define(&mut self, name: &[u8], value: Value, attributes: Attributes) {
        self.update(0, name, |variable, _| {
            variable.value = value;
            variable.attributes.insert(attributes);
        });
    }

    fn next_shell_level(&self) -> i64 {
        let outer = self.value(b"SHLVL").and_then(|level| str::from_utf8(level).ok()?.parse::<i64>().ok());
        match outer.unwrap_or(0).saturating_add(1) {
            1000.. => 1,
            level => level.max(0),
        }
    }
}

pub(super) fn special_named(name: &[u8]) -> Option<Special> {
    SPECIAL.iter().find(|(known, ..)| known.as_bytes() == name).map(|&(_, special, ..)| special)
}

fn borrowed(environment: &[(Vec<u8>, Vec<u8>)]) -> impl Iterator<Item = (&[u8], &[u8])> {
    environment.iter().map(|(name, value)| (&name[..], &value[..]))
}
