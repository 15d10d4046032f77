//! The shape of a configuration file. Each value that can turn out wrong later keeps its place in the text.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::{Spanned, Value};
use wentle::AccessLevel;

use crate::args::{Durability, Syntax};
use crate::values::MountMode;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    pub db: Option<Spanned<String>>,
    pub branch: Option<Spanned<String>>,
    pub durability: Option<Durability>,
    #[serde(default)]
    pub no_reruns: bool,
    pub audit: Option<Spanned<PathBuf>>,
    pub cwd: Option<Spanned<String>>,
    pub actor: Option<String>,
    pub tz: Option<Spanned<String>>,
    pub now: Option<Spanned<Value>>,
    pub syntax: Option<Syntax>,
    #[serde(default)]
    pub read_only: bool,
    pub max_output: Option<usize>,
    pub timeout: Option<Spanned<Value>>,
    pub max_commands: Option<u64>,
    pub max_memory: Option<Spanned<Value>>,
    #[serde(default)]
    pub env: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    pub groups: BTreeMap<String, Spanned<bool>>,
    #[serde(default, rename = "mount")]
    pub mounts: Vec<MountTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[mount]]")]
pub struct MountTable {
    pub path: Spanned<String>,
    pub folder: Option<Spanned<PathBuf>>,
    pub mode: Option<Spanned<MountMode>>,
    pub access: Option<Spanned<Access>>,
    pub guide: Option<Spanned<String>>,
    pub group: Option<String>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<RuleTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[mount.rule]]")]
pub struct RuleTable {
    pub access: Spanned<Access>,
    pub actors: Option<Spanned<Vec<String>>>,
    pub paths: Option<Spanned<Vec<Spanned<String>>>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Hidden,
    Read,
    Append,
    Write,
}

impl From<Access> for AccessLevel {
    fn from(access: Access) -> Self {
        match access {
            Access::Hidden => Self::Hidden,
            Access::Read => Self::Read,
            Access::Append => Self::Append,
            Access::Write => Self::Write,
        }
    }
}
