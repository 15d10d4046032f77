//! Reads the values of flags. Each error is the end of clap's "invalid value" line.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, TypedValueParser};
use serde::Deserialize;
use wentle::Mount;

pub type Parsed<T> = Result<T, &'static str>;

/// A parser for a value that need not be UTF-8.
pub fn from_bytes<T: Clone + Send + Sync + 'static>(parse: fn(&[u8]) -> Parsed<T>) -> impl TypedValueParser<Value = T> {
    OsStringValueParser::new().try_map(move |value| parse(value.as_encoded_bytes()))
}

/// The value of `--mount`.
#[derive(Clone)]
pub struct HostMount {
    pub folder: PathBuf,
    pub path: Vec<u8>,
    pub mode: MountMode,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum MountMode {
    #[serde(rename = "ro")]
    ReadOnly,
    #[serde(rename = "overlay")]
    Overlay,
    #[serde(rename = "rw")]
    ReadWrite,
}

impl MountMode {
    pub fn apply_to(self, mount: Mount) -> Mount {
        match self {
            Self::ReadOnly => mount,
            Self::Overlay => mount.overlay(),
            Self::ReadWrite => mount.read_write(),
        }
    }
}

impl HostMount {
    pub fn mount(&self) -> Mount {
        self.mode.apply_to(Mount::host(&self.path, &self.folder))
    }

    pub fn parse(value: &[u8]) -> Parsed<Self> {
        let mut fields = value.splitn_str(3, ":");
        let folder = fields.next().filter(|folder| !folder.is_empty()).ok_or("the host's folder is missing")?;
        let folder = folder.to_path().map_err(|_| "the host cannot have a folder of this name")?.to_owned();
        let path = fields.next().filter(|path| !path.is_empty()).unwrap_or(b"/project").to_vec();
        if !path.starts_with(b"/") {
            return Err("PATH, after the first colon, must start with a slash");
        }
        let mode = match fields.next() {
            None | Some(b"ro") => MountMode::ReadOnly,
            Some(b"overlay") => MountMode::Overlay,
            Some(b"rw") => MountMode::ReadWrite,
            Some(_) => return Err("the mode, after the second colon, must be `ro`, `overlay` or `rw`"),
        };
        Ok(Self { folder, path, mode })
    }
}

/// The value of `--env`.
#[derive(Clone)]
pub struct Variable {
    pub name: Vec<u8>,
    pub value: Vec<u8>,
}

impl Variable {
    pub fn parse(text: &[u8]) -> Parsed<Self> {
        let (name, value) =
            text.split_once_str("=").filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
        Ok(Self { name: name.to_vec(), value: value.to_vec() })
    }
}

/// The value of `--group`.
#[derive(Clone)]
pub struct Group {
    pub name: String,
    pub is_on: bool,
}

impl Group {
    pub fn parse(text: &str) -> Parsed<Self> {
        match text.rsplit_once('=') {
            Some((name, state @ ("on" | "off"))) => Ok(Self { name: name.to_owned(), is_on: state == "on" }),
            _ => Err("expected NAME=on or NAME=off"),
        }
    }
}

pub fn moment(text: &str) -> Parsed<SystemTime> {
    let moment = chrono::DateTime::parse_from_rfc3339(text).map_err(|_| "expected a form like 2026-06-15T12:00:00Z")?;
    moment.timestamp_nanos_opt().map(|_| moment.into()).ok_or("a store holds times from 1678 to 2261")
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}

pub fn size(text: &str) -> Parsed<usize> {
    let units = [('K', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let with_unit = units.into_iter().find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
    let (number, unit) = with_unit.unwrap_or((text, 1));
    let number: usize = number.parse().map_err(|_| "expected a whole number, which K, M or G may follow")?;
    number.checked_mul(unit).ok_or("the size is too large")
}

pub fn age(text: &str) -> Parsed<Duration> {
    const FORM: &str = "expected a whole number and a unit, such as 90s, 15m, 12h or 30d";
    let units = [("s", 1), ("m", 60), ("h", 60 * 60), ("d", 24 * 60 * 60)];
    let with_unit = units.into_iter().find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
    let (number, unit) = with_unit.or((text == "0").then_some((text, 1))).ok_or(FORM)?;
    Ok(Duration::from_secs(number.parse::<u64>().map_err(|_| FORM)?.saturating_mul(unit)))
}

/// A tree to compare: `COMMIT`, `BRANCH` or `BRANCH@COMMIT`.
#[derive(Clone)]
pub struct Revision {
    pub branch: Option<String>,
    pub commit: Option<u64>,
}

impl Revision {
    pub fn parse(text: &str) -> Parsed<Self> {
        let (branch, commit) = match text.split_once('@') {
            Some((branch, commit)) => (Some(branch), Some(commit)),
            None if text.bytes().all(|byte| byte.is_ascii_digit()) => (None, Some(text)),
            None => (Some(text), None),
        };
        let commit = commit.map(str::parse).transpose().map_err(|_| "expected COMMIT, BRANCH or BRANCH@COMMIT")?;
        Ok(Self { branch: branch.map(String::from), commit })
    }
}

/// An absolute path in a store.
pub fn store_path(path: &[u8]) -> Parsed<Vec<u8>> {
    path.starts_with(b"/").then(|| path.to_vec()).ok_or("a path in the store starts with a slash")
}
