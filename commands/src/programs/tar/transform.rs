//! Renames members by the sed-like expressions of `--transform`.

use bstr::ByteSlice;
use wentle_runtime::Task;

use crate::common::charset::Charset;
use crate::common::regex::{self, Captures, Dialect, Regex};
use crate::{Failure, Result, bytes};

/// What a name is the name of.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Member,
    LinkTarget,
    HardLinkTarget,
}

/// The flag that turns a rule on for each [`Role`]. Its capital turns it off.
const ROLE_FLAGS: &[u8] = b"rsh";

struct Rule {
    pattern: Regex,
    replacement: Vec<Piece>,
    is_global: bool,
    roles: [bool; 3],
}

enum Piece {
    Byte(u8),
    Group(usize),
}

#[derive(Default)]
pub(super) struct Transform(Vec<Rule>);

fn invalid(detail: &str) -> Failure {
    Failure::usage(format!("Invalid transform expression{detail}"))
}

fn unsupported() -> Failure {
    Failure::unsupported("this `tar --transform`", "use s/PATTERN/TEXT/ with the flags g, i and x, or rename with mv")
}

impl Transform {
    /// Adds the rules of `text`, which semicolons part.
    pub fn extend(&mut self, mut text: &[u8], charset: Charset) -> Result<()> {
        while !text.is_empty() {
            let [b's', delimiter, rest @ ..] = text else {
                return Err(if text.starts_with(b"flags=") { unsupported() } else { invalid("") });
            };
            let (pattern, rest) = split_field(rest, *delimiter).ok_or_else(|| invalid(""))?;
            let (replacement, rest) = split_field(rest, *delimiter).ok_or_else(|| invalid(""))?;
            let flags;
            (flags, text) = rest.split_once_str(";").unwrap_or((rest, b""));
            self.0.push(Rule::new(pattern, replacement, flags, charset)?);
        }
        Ok(())
    }

    pub fn apply(&self, name: &[u8], role: Role, task: Task<'_>) -> Result<Vec<u8>> {
        let mut rules = self.0.iter().filter(|rule| rule.roles[role as usize]);
        rules.try_fold(name.to_vec(), |name, rule| rule.apply(&name, task))
    }
}

/// Splits at the first `delimiter` that no backslash protects.
fn split_field(text: &[u8], delimiter: u8) -> Option<(&[u8], &[u8])> {
    let mut at = 0;
    while *text.get(at)? != delimiter {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some((&text[..at], &text[at + 1..]))
}

impl Rule {
    fn new(pattern: &[u8], replacement: &[u8], flags: &[u8], charset: Charset) -> Result<Self> {
        let mut roles = [true; 3];
        for &flag in flags.iter().filter(|flag| !b"gix".contains(flag)) {
            match ROLE_FLAGS.find_byte(flag.to_ascii_lowercase()) {
                Some(role) => roles[role] = flag.is_ascii_lowercase(),
                None if flag.is_ascii_digit() => return Err(unsupported()),
                None => return Err(Failure::usage(bytes!["Unknown flag in transform expression: ", [flag]])),
            }
        }
        // The real tool does not repeat a pattern that is tied to either end.
        let is_global = flags.contains(&b'g') && !pattern.starts_with(b"^") && !pattern.ends_with(b"$");
        let dialect = if flags.contains(&b'x') { Dialect::PosixExtended } else { Dialect::PosixBasic };
        let options = regex::Options::new(dialect, charset).fold_case(flags.contains(&b'i'));
        let pattern = Regex::new(pattern, options).map_err(|error| match error {
            regex::Error::Invalid(mistake) => invalid(&format!(": {}", mistake.message())),
            regex::Error::Stop(stop) => stop.into(),
        })?;
        let replacement = pieces(replacement)?;
        if replacement.iter().any(|piece| matches!(piece, Piece::Group(group) if *group > pattern.groups())) {
            return Err(Failure::usage("Invalid transform replacement: back reference out of range"));
        }
        Ok(Self { pattern, replacement, is_global, roles })
    }

    fn apply(&self, mut rest: &[u8], task: Task<'_>) -> Result<Vec<u8>> {
        let (mut renamed, mut groups) = (Vec::new(), Captures::default());
        while !rest.is_empty()
            && let Some(found) = self.pattern.captures_at(rest, 0, &mut groups, task)?
        {
            if self.is_global && found.end == 0 {
                // The real tool never gets past it.
                return Err(unsupported());
            }
            renamed.extend(&rest[..found.start]);
            for piece in &self.replacement {
                match *piece {
                    Piece::Byte(byte) => renamed.push(byte),
                    Piece::Group(group) => renamed.extend(&rest[groups.get(group).unwrap_or_default()]),
                }
                task.budget().fits(renamed.len())?;
            }
            rest = &rest[found.end..];
            if !self.is_global {
                break;
            }
        }
        Ok(bytes![renamed, rest])
    }
}

fn pieces(text: &[u8]) -> Result<Vec<Piece>> {
    let (mut bytes, mut pieces) = (text.iter().copied(), Vec::new());
    while let Some(byte) = bytes.next() {
        let piece = match (byte, if byte == b'\\' { bytes.next() } else { None }) {
            (b'&', _) => Piece::Group(0),
            (_, Some(digit @ b'0'..=b'9')) => Piece::Group((digit - b'0').into()),
            (_, Some(letter)) if letter.is_ascii_alphabetic() => return Err(unsupported()),
            (_, Some(escaped @ (b'\\' | b'&'))) => Piece::Byte(escaped),
            (_, Some(other)) => {
                pieces.push(Piece::Byte(byte));
                Piece::Byte(other)
            }
            (_, None) => Piece::Byte(byte),
        };
        pieces.push(piece);
    }
    Ok(pieces)
}
