//! The patterns of `tree`, for `-P`, `-I` and `.gitignore` files.
//!
//! They are not the shell's: they match bytes, `|` parts alternatives, only `**` matches a slash, only `^` negates a
//! class, and a slash at the end asks for a directory.

use std::fmt::Write;

use bstr::ByteSlice;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use wentle_runtime::Stop;
use wentle_vfs::path;

use crate::{Context, Failure, Recover, Result};

/// The library needs a hundred bytes for each one of a regex, before it can say that the regex is too large.
const LONGEST_REGEX: usize = 512 << 10;

/// Patterns of which any may match.
pub(super) struct Patterns(Option<Regex>);

impl Patterns {
    /// Patterns that match the last names of a path.
    pub fn of_options(sources: &[Vec<u8>], fold_case: bool) -> Result<Self> {
        if sources.iter().any(|source| !source.is_empty() && source.split_str("|").any(<[u8]>::is_empty)) {
            return Err(Failure::unsupported("a pattern of `tree` with nothing on one side of `|`", "remove that `|`"));
        }
        let alternatives = sources.iter().flat_map(|source| source.split_str("|"));
        Self::compile(alternatives.map(|source| translate("(?:^|/)", source)).collect::<Result<_>>()?, fold_case)
    }

    fn compile(alternatives: Vec<String>, fold_case: bool) -> Result<Self> {
        if alternatives.is_empty() {
            return Ok(Self(None));
        }
        let syntax = syntax::Config::new().unicode(false).utf8(false).case_insensitive(fold_case);
        let source = Some(alternatives.join("|")).filter(|source| source.len() <= LONGEST_REGEX);
        let regex = source.and_then(|source| Regex::builder().syntax(syntax).build(&source).ok());
        Ok(Self(Some(regex.ok_or_else(|| Stop::limit("tree's patterns are too long; use fewer"))?)))
    }

    pub fn matches(&self, path: &[u8], is_dir: bool) -> bool {
        // No name has a NUL, so that can mark a directory.
        self.0.as_ref().is_some_and(|regex| regex.is_match(&[path, &[0][..usize::from(is_dir)]].concat()))
    }
}

fn translate(start: &str, source: &[u8]) -> Result<String> {
    let (mut rest, end) = source.strip_suffix(b"/").map_or((source, r"\x00?$"), |name| (name, r"\x00$"));
    let mut regex = String::from(start);
    while let Some(&byte) = rest.split_off_first() {
        match (byte, rest) {
            (b'*', [b'*', b'/', after @ ..]) if regex.ends_with(r"\x2f") || regex == start => {
                regex += r"(?:[^\x00]*/)?";
                rest = after;
            }
            (b'*', [b'*', after @ ..]) => {
                regex += r"[^\x00]*";
                rest = after;
            }
            (b'*', _) => regex += r"[^/\x00]*",
            (b'?', _) => regex += r"[^\x00]",
            (b'[', _) => class(&mut rest, &mut regex).ok_or_else(|| {
                Failure::unsupported("a pattern of `tree` with a malformed `[`", r"write \[ for a bracket itself")
            })?,
            (b'\\', [_, ..]) => push_byte(&mut regex, rest.split_off_first().copied().unwrap_or(byte)),
            _ => push_byte(&mut regex, byte),
        }
    }
    Ok(regex + end)
}

fn class(rest: &mut &[u8], regex: &mut String) -> Option<()> {
    let (mut members, after) = rest.split_once_str("]")?;
    *rest = after;
    *regex += if members.starts_with(b"^") { r"[^\x00" } else { "[" };
    members = Some(members.strip_prefix(b"^").unwrap_or(members)).filter(|members| !members.is_empty())?;
    while let Some(&low) = members.split_off_first() {
        push_byte(regex, low);
        if let [b'-', high, after @ ..] = members {
            regex.push('-');
            push_byte(regex, Some(*high).filter(|&high| high >= low)?);
            members = after;
        }
    }
    regex.push(']');
    Some(())
}

fn push_byte(regex: &mut String, byte: u8) {
    let _ = write!(regex, r"\x{byte:02x}");
}

/// The rules of one `.gitignore` file.
pub(super) struct IgnoreFile {
    /// The absolute path of its directory.
    base: Vec<u8>,
    ignored: Patterns,
    kept: Patterns,
}

impl IgnoreFile {
    /// The file `name` in the directory `base`, if it can be read.
    pub fn read(cx: &Context<'_>, base: &[u8], name: &[u8]) -> Result<Option<Self>> {
        let Ok(mut input) = cx.open(&path::join(base, name))? else { return Ok(None) };
        let Ok(text) = input.read_to_end().read_error()? else { return Ok(None) };
        cx.budget().fits(text.len().saturating_mul(16))?;
        let (mut ignored, mut kept) = (Vec::new(), Vec::new());
        for line in text.lines().map(<[u8]>::trim_ascii_end).filter(|line| !matches!(line, [] | [b'#', ..])) {
            let (list, rule) = line.strip_prefix(b"!").map_or((&mut ignored, line), |rule| (&mut kept, rule));
            let start = if path::trim_slashes(rule).contains(&b'/') { "^" } else { "(?:^|/)" };
            list.push(translate(start, rule.strip_prefix(b"/").unwrap_or(rule))?);
        }
        let (ignored, kept) = (Patterns::compile(ignored, false)?, Patterns::compile(kept, false)?);
        Ok(Some(Self { base: base.to_vec(), ignored, kept }))
    }

    /// The files that apply to the directory `root` from above, up to the top of its repository.
    pub fn above(cx: &Context<'_>, root: &[u8]) -> Result<Vec<Self>> {
        let (mut files, mut directory) = (Vec::new(), root);
        while directory != b"/" && cx.fs.stat(&path::join(directory, b".git"))?.is_err() {
            directory = path::parent(directory);
            files.extend(Self::read(cx, directory, b".gitignore")?);
        }
        files.extend(Self::read(cx, directory, b".git/info/exclude")?);
        Ok(files)
    }

    /// Whether a rule ignores an absolute path and none, wherever it stands, keeps it.
    pub fn hide(files: &[Self], absolute: &[u8], is_dir: bool) -> bool {
        let any = |which: fn(&Self) -> &Patterns| {
            let below = |file: &Self| path::strip_prefix(absolute, &file.base);
            files.iter().any(|file| below(file).is_some_and(|below| which(file).matches(below, is_dir)))
        };
        any(|file| &file.ignored) && !any(|file| &file.kept)
    }
}
