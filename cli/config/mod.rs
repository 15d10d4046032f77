//! `--config FILE`: fills in what the flags leave open, and remembers the line that each setting came from.

mod file;
mod mounts;
mod source;

use std::path::Path;

use toml::{Spanned, Value};
use wentle::{BuildError, Mount, MountError, StoreError};
use wentle_vfs::path;

use self::file::File;
use self::source::Source;
use crate::args::ShellArgs;
use crate::error::{Error, Result};
use crate::values::{self, Group, Variable};

pub struct Config {
    source: Source,
    /// Where in the text each setting is that no flag has overridden.
    places: Vec<(Setting, usize)>,
    pub mounts: Vec<Mount>,
}

/// A setting whose faults show only when the shell is built.
#[derive(PartialEq)]
enum Setting {
    Db,
    Branch,
    Audit,
    Cwd,
    Zone,
    Variable(String),
    Group(String),
    Mount(Vec<u8>),
}

impl Config {
    /// Reads the file, and gives `args` those of its settings for which there is no flag.
    pub fn load(path: &Path, args: &mut ShellArgs) -> Result<Self> {
        let source = Source::read(path)?;
        let file: File = source.parse()?;
        let mounts = mounts::read(&source, &file.mounts, &mut args.mounts)?;
        let place = |table: &file::MountTable| table.folder.as_ref().map_or(table.path.span(), Spanned::span).start;
        let places =
            mounts.iter().zip(&file.mounts).map(|(it, table)| (Setting::Mount(it.path().into()), place(table)));
        let mut config = Self { places: places.collect(), source, mounts };
        config.fill(args, file)?;
        Ok(config)
    }

    /// Names the line, if a setting of the file caused `error`.
    pub fn blame(&self, error: Error) -> Error {
        let setting = match &error {
            Error::Setup(BuildError::Zone(_)) => Setting::Zone,
            Error::Setup(BuildError::Cwd { .. }) => Setting::Cwd,
            Error::Setup(BuildError::Variable(name)) => Setting::Variable(name.clone()),
            Error::Setup(BuildError::Mount(MountError::UnknownGroup(name))) => Setting::Group(name.clone()),
            Error::Setup(BuildError::Mount(MountError::OtherFolder { path, .. })) => {
                Setting::Mount(path::normalize(path.as_bytes()))
            }
            Error::Store(StoreError::NoBranch(_)) => Setting::Branch,
            Error::Store(StoreError::NoCommit(_)) => return error,
            Error::Store(_) => Setting::Db,
            Error::OpenAudit { .. } => Setting::Audit,
            _ => return error,
        };
        match self.places.iter().find(|(known, _)| *known == setting) {
            Some(&(_, offset)) => self.source.error_at(offset, error),
            None => error,
        }
    }

    fn fill(&mut self, args: &mut ShellArgs, file: File) -> Result<()> {
        args.db = args.db.take().or_else(|| self.take(Setting::Db, file.db).map(|db| self.store(db).into()));
        args.audit =
            args.audit.take().or_else(|| self.take(Setting::Audit, file.audit).map(|it| self.source.host_path(&it)));
        args.branch = args.branch.take().or_else(|| self.take(Setting::Branch, file.branch));
        args.cwd = args.cwd.take().or_else(|| self.take(Setting::Cwd, file.cwd).map(Into::into));
        args.tz = args.tz.take().or_else(|| self.take(Setting::Zone, file.tz));
        args.actor = args.actor.take().or(file.actor);
        args.durability = args.durability.or(file.durability);
        args.syntax = args.syntax.or(file.syntax);
        args.now = args.now.or(self.as_flag(file.now, values::moment)?);
        args.timeout = args.timeout.or(self.as_flag(file.timeout, values::seconds)?);
        args.max_memory = args.max_memory.or(self.as_flag(file.max_memory, values::size)?);
        args.max_output = args.max_output.or(file.max_output);
        args.max_commands = args.max_commands.or(file.max_commands);
        args.read_only |= file.read_only;
        args.no_reruns |= file.no_reruns;
        // The last value for a name decides, so the file's go first.
        for (name, value) in file.env {
            self.places.push((Setting::Variable(name.clone()), value.span().start));
            args.env.insert(0, Variable { name: name.into(), value: value.into_inner().into() });
        }
        for (name, is_on) in file.groups {
            self.places.push((Setting::Group(name.clone()), is_on.span().start));
            args.groups.insert(0, Group { name, is_on: is_on.into_inner() });
        }
        Ok(())
    }

    fn take<T>(&mut self, setting: Setting, value: Option<Spanned<T>>) -> Option<T> {
        let value = value?;
        self.places.push((setting, value.span().start));
        Some(value.into_inner())
    }

    fn store(&self, db: String) -> std::ffi::OsString {
        if db.contains("://") { db.into() } else { self.source.host_path(db.as_ref()).into() }
    }

    /// Reads a value as its flag would, with or without quotes around it.
    fn as_flag<T>(&self, value: Option<Spanned<Value>>, parse: fn(&str) -> values::Parsed<T>) -> Result<Option<T>> {
        let Some(value) = value else { return Ok(None) };
        let text = match value.get_ref() {
            Value::String(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::Datetime(moment) => moment.to_string(),
            other => other.type_str().to_owned(),
        };
        parse(&text).map(Some).map_err(|problem| self.source.error(&value, problem))
    }
}
