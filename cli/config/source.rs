//! The text of a configuration file, which turns places into lines and relative paths into the host's.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::call::read_whole;
use crate::error::{Error, Result};

pub struct Source {
    path: PathBuf,
    text: Vec<u8>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let text = File::open(path).and_then(|file| read_whole(file, "a configuration"));
        let text =
            text.map_err(|error| Error::Config { place: path.display().to_string(), problem: error.to_string() })?;
        Ok(Self { path: path.to_owned(), text })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let text = self.text.to_str().map_err(|error| self.error_at(error.valid_up_to(), "save the file as UTF-8"))?;
        toml::from_str(text).map_err(|error| {
            let advice = match error.message() {
                "invalid type: map, expected a sequence" => "; write [[mount]] and [[mount.rule]] with two brackets",
                _ => "",
            };
            self.error_at(error.span().unwrap_or_default().start, format!("{}{advice}", error.message()))
        })
    }

    pub fn error<T>(&self, value: &Spanned<T>, problem: impl Display) -> Error {
        self.error_at(value.span().start, problem)
    }

    pub fn error_at(&self, offset: usize, problem: impl Display) -> Error {
        let line = 1 + self.text.iter().take(offset).filter(|&&byte| byte == b'\n').count();
        Error::Config { place: format!("{}:{line}", self.path.display()), problem: problem.to_string() }
    }

    /// A path that the file gives. A client starts `wentle mcp` in a folder of its own choice, so none starts there.
    pub fn host_path(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(below), Some(home)) => home.join(below),
            _ => self.path.with_file_name("").join(path),
        }
    }
}
