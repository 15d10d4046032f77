//! The names that `-E` takes for encodings.

use super::flags::Given;
use crate::common::encoding::Encoding;
use crate::{Failure, Result};

/// How the labels of the web's other encodings start.
const OTHER_LABELS: &str = "866 ansi_ arabic asmo big5 chinese cn- cp cs cyrillic dos- ecma elot euc- gb greek hebrew \
                            ibm iso koi korean ks l2 l3 l4 l5 l6 l9 latin logical mac ms shift sjis sun_ tis- ucs- \
                            unicode visual windows- x-";

impl Encoding {
    pub(super) fn named(given: Given<'_>) -> Result<Self> {
        let label = given.text()?;
        Ok(match &*label.trim().to_ascii_lowercase() {
            "auto" => Self::Auto,
            "none" => Self::Raw,
            "utf-8" | "utf8" => Self::Utf8,
            "utf-16" | "utf-16le" => Self::Utf16Little,
            "utf-16be" => Self::Utf16Big,
            "latin1" | "l1" | "iso-8859-1" | "windows-1252" | "cp1252" | "ascii" | "us-ascii" => Self::Windows1252,
            other
                if other.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:.".contains(&byte))
                    && OTHER_LABELS.split(' ').any(|start| other.starts_with(start)) =>
            {
                return Err(Failure::unsupported(
                    format!("`rg -E {label}`"),
                    "use utf-8, utf-16le, utf-16be or latin1",
                ));
            }
            _ => return Err(given.mistake(format!("grep config error: unknown encoding: {label}"))),
        })
    }
}
