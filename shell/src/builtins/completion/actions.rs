//! The kinds of name that `compgen` lists.

use wentle_commands::bytes;
use wentle_commands::common::identity::USER_NAME;
use wentle_runtime::{Signal, Stop};
use wentle_vfs::path;

use crate::builtins::NAMES;
use crate::builtins::command::KEYWORDS;
use crate::exec::{Flow, Interpreter, signal};
use crate::options::{Family, Opt};
use crate::variables::Variable;

/// What `help` explains besides the builtins.
const OTHER_TOPICS: &str =
    "%,(( ... )),[[ ... ]],case,coproc,for,for ((,function,if,select,time,until,variables,while,{ ... }";

macro_rules! actions {
    ($($variant:ident $name:literal $($letter:literal)?,)*) => {
        /// A value of `-A`, in the order in which their names are listed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Action { $($variant,)* }

        const TABLE: &[(Action, &str, &[u8])] = &[$((Action::$variant, $name, &[$($letter)?]),)*];
    };
}

actions! {
    Alias "alias" b'a',
    Array "arrayvar",
    Binding "binding",
    Builtin "builtin" b'b',
    Disabled "disabled",
    Enabled "enabled",
    Export "export" b'e',
    Function "function",
    HelpTopic "helptopic",
    HostName "hostname",
    Job "job" b'j',
    Keyword "keyword" b'k',
    Running "running",
    SetOption "setopt",
    ShellOption "shopt",
    Signal "signal",
    Stopped "stopped",
    Variable "variable" b'v',
    Command "command" b'c',
    File "file" b'f',
    User "user" b'u',
    Group "group" b'g',
    Service "service" b's',
    Directory "directory" b'd',
}

impl Action {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|&(action, ..)| action)
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn letter(self) -> Option<u8> {
        TABLE[self as usize].2.first().copied()
    }

    /// The names of this kind that start with `word`.
    pub fn list(self, shell: &Interpreter<'_>, word: &[u8]) -> Flow<Vec<Vec<u8>>> {
        let state = &shell.state;
        let split = |names: &str, separator| names.split(separator).map(Vec::from).collect::<Vec<_>>();
        let options = |family| Opt::all(family).map(|option| option.about().name.into()).collect();
        let variables = |is_wanted: fn(&Variable) -> bool| {
            let visible = state.variables.visible().into_iter();
            visible
                .filter(|(_, variable)| variable.is_visible() && is_wanted(variable))
                .map(|(name, _)| name.into())
                .collect()
        };
        let mut names: Vec<Vec<u8>> = match self {
            Self::Alias => state.aliases.keys().cloned().collect(),
            Self::Array => variables(|variable| variable.value.array_kind().is_some()),
            Self::Builtin => split(NAMES, ' '),
            Self::Enabled => split(NAMES, ' ').into_iter().filter(|name| !state.disabled.contains(name)).collect(),
            Self::Disabled => state.disabled.iter().cloned().collect(),
            Self::Export => variables(Variable::is_exported),
            Self::Function => state.functions.keys().cloned().collect(),
            Self::HelpTopic => sorted([split(NAMES, ' '), split(OTHER_TOPICS, ',')].concat()),
            Self::Job | Self::Running => {
                let jobs = shell.now.jobs.all().rev().filter(|job| self == Self::Job || job.exit().is_none());
                jobs.map(|job| job.text().into_iter().take_while(|byte| !byte.is_ascii_whitespace()).collect())
                    .collect()
            }
            Self::Keyword => split(KEYWORDS, ' '),
            Self::SetOption => options(Family::Set),
            Self::ShellOption => options(Family::Shopt),
            Self::Signal => signal_names(),
            Self::Variable => variables(|_| true),
            Self::Command => return commands(shell, word),
            Self::File => return files(shell, word),
            Self::Directory => return keep(files(shell, word)?, |path| is_directory(shell, path)),
            Self::User | Self::Group => vec![USER_NAME.into()],
            Self::Stopped => Vec::new(),
            Self::Binding | Self::HostName | Self::Service => {
                let what = format_args!("`compgen -A {}`", self.name());
                return Err(Stop::unsupported(what, "there is no terminal and no network here").into());
            }
        };
        names.retain(|name| name.starts_with(word));
        Ok(names)
    }
}

fn sorted(mut names: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    names.sort();
    names
}

fn signal_names() -> Vec<Vec<u8>> {
    let real =
        (1..=signal::LAST).map(|number| signal::name(Signal(number)).unwrap_or_else(|| format!("JUNK({number})")));
    let events = ["DEBUG", "ERR", "RETURN"].map(Vec::from);
    ["EXIT".into()].into_iter().chain(real.map(|name| bytes!["SIG", name])).chain(events).collect()
}

fn commands(shell: &Interpreter<'_>, word: &[u8]) -> Flow<Vec<Vec<u8>>> {
    let can_run = |path: &[u8]| Ok(shell.is_executable(path)? || is_directory(shell, path)?);
    if word.contains(&b'/') {
        return keep(files(shell, word)?, can_run);
    }
    let mut names = Vec::new();
    for action in [Action::Alias, Action::Keyword, Action::Function, Action::Builtin] {
        names.extend(action.list(shell, word)?);
    }
    for directory in shell.candidates(b".", None) {
        let programs = keep(files(shell, &bytes![directory, "/", word])?, |path| shell.is_executable(path))?;
        names.extend(programs.iter().map(|program| path::file_name(program).to_vec()));
    }
    if !word.is_empty() {
        names.extend(Action::Directory.list(shell, word)?);
    }
    Ok(names)
}

/// The paths that start with `word` and go no deeper than it does.
fn files(shell: &Interpreter<'_>, word: &[u8]) -> Flow<Vec<Vec<u8>>> {
    let (directory, start) = word.split_at(memchr::memrchr(b'/', word).map_or(0, |slash| slash + 1));
    let listed = if directory.is_empty() { b".".to_vec() } else { without_tilde(shell, directory) };
    let Ok(entries) = shell.with_fs(|fs| Ok(fs.read_dir(&listed)?))? else { return Ok(Vec::new()) };
    let dots = [b".".to_vec(), b"..".to_vec()].into_iter().filter(|_| !start.is_empty());
    let names = dots.chain(entries.into_iter().map(|entry| entry.name));
    Ok(names.filter(|name| name.starts_with(start)).map(|name| bytes![directory, name]).collect())
}

fn is_directory(shell: &Interpreter<'_>, path: &[u8]) -> Flow<bool> {
    shell.with_fs(|fs| Ok(fs.stat(&without_tilde(shell, path))?.is_ok_and(|metadata| metadata.is_dir())))
}

fn without_tilde(shell: &Interpreter<'_>, path: &[u8]) -> Vec<u8> {
    match (path.strip_prefix(b"~/"), shell.state.variables.value(b"HOME")) {
        (Some(rest), Some(home)) => bytes![home, "/", rest],
        _ => path.to_vec(),
    }
}

fn keep(paths: Vec<Vec<u8>>, is_kept: impl Fn(&[u8]) -> Flow<bool>) -> Flow<Vec<Vec<u8>>> {
    paths.into_iter().filter_map(|path| is_kept(&path).map(|is_kept| is_kept.then_some(path)).transpose()).collect()
}
