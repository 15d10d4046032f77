//! Finds the next patch in a diff, and reads what its header says about the two versions of the file.

use bstr::ByteSlice;

use super::text::{Margins, Place, Reader, indentation, leading_number};
use super::{Patch, hunk};
use crate::common::time::parse_date;
use crate::{Context, Failure, Result};

#[derive(Default, Clone, Copy, PartialEq)]
pub(super) enum Format {
    #[default]
    Unified,
    Context,
    Normal,
    GitBinary,
}

/// What a patch claims about a version of its file.
#[derive(Default, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Claim {
    #[default]
    Nothing,
    Empty,
    Absent,
}

/// The old or the new version.
#[derive(Default)]
pub(super) struct Side {
    pub name: Option<Vec<u8>>,
    /// What follows the name on its line.
    pub stamp: Vec<u8>,
    /// Whether it is `/dev/null` or dated 1970, which is how diffs write a missing file.
    is_void: bool,
    pub claim: Claim,
    /// The type and permission bits that git gives.
    pub mode: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transfer {
    Rename,
    Copy,
}

#[derive(Default)]
pub(super) struct Header {
    pub format: Format,
    pub sides: [Side; 2],
    pub index: Option<Vec<u8>>,
    pub is_git: bool,
    /// What git's `from` and `to` lines say. Both must be there.
    transfers: [Option<Transfer>; 2],
    /// Whether git's own lines make this a patch even without a hunk.
    stands_alone: bool,
    /// Where the hunks start, and the number that messages give that line.
    pub start: Place,
    pub start_line: usize,
    pub margins: Margins,
}

impl Side {
    fn claim_no_lines(&mut self) {
        self.claim = if self.is_void { Claim::Absent } else { Claim::Empty };
    }
}

impl Header {
    pub fn transfer(&self) -> Option<Transfer> {
        self.transfers[0].filter(|_| self.transfers[0] == self.transfers[1])
    }

    /// Reads up to the first hunk of the next patch, and leaves `reader` there.
    pub fn find(cx: &Context<'_>, patch: &Patch, reader: &mut Reader<'_>) -> Result<Option<Self>> {
        let mut header = Self::default();
        let mut has_name = patch.target.is_some();
        let allows = |format| patch.format.is_none_or(|only| only == format);
        let (mut previous, mut previous_place) = (Vec::new(), reader.place);
        let mut has_ed_command = false;
        reader.margins = Margins::default();
        (header.format, header.start) = loop {
            cx.task.tick()?;
            let place = reader.place;
            let Some(whole) = reader.line() else {
                if has_ed_command {
                    return Err(Failure::unsupported("patching with an ed script", "use a unified diff"));
                } else if !header.stands_alone {
                    return Ok(None);
                }
                header.start_line = place.line;
                break (Format::Unified, place);
            };
            let (length, indent) = indentation(&whole, usize::MAX);
            let (line, has_return) = (&whole[length..], whole.ends_with(b"\r\n"));
            let follows_stars = previous.starts_with(b"********");
            header.start_line = reader.place.line;
            if header.stands_alone && line.starts_with(b"diff --git ") {
                break (Format::Unified, place);
            } else if header.is_git && line.starts_with(b"GIT binary patch") {
                break (Format::GitBinary, place);
            } else if line.starts_with(b"Prereq:") {
                return Err(Failure::unsupported("a `Prereq:` line in a patch", "leave the line out"));
            } else if !(follows_stars && line.starts_with(b"*** ")) && header.read_names(cx, patch, line) {
                has_name = true;
                if !line.starts_with(b"*** ") && !line.starts_with(b"diff") {
                    header.margins.strips_returns = has_return;
                }
            } else if header.is_git {
                header.stands_alone |= header.read_git_line(line).is_some();
            }
            if has_name || patch.format == Some(Format::Normal) {
                has_ed_command |= is_command(line) && line.trim_ascii_end().last().is_some_and(u8::is_ascii_alphabetic);
                if let (true, Some(ranges)) = (allows(Format::Unified), line.strip_prefix(b"@@ -")) {
                    header.start_unified(ranges);
                    header.margins.indent = indent;
                    break (Format::Unified, place);
                }
                let format = if follows_stars && line.starts_with(b"*** ") {
                    Some(Format::Context)
                } else {
                    (is_command(&previous) && matches!(line, [b'<' | b'>', b' ', ..])).then_some(Format::Normal)
                };
                if let Some(format) = format.filter(|&format| allows(format)) {
                    header.margins = Margins { indent, strips_returns: has_return };
                    header.start_line -= 1;
                    break (format, previous_place);
                }
            }
            (previous, previous_place) = (line.to_vec(), place);
        };
        if patch.target.is_none() && header.sides.iter().any(|side| side.name.is_some()) {
            header.index = None;
        }
        header.margins.strips_returns &= !patch.binary;
        (reader.place, reader.margins) = (header.start, header.margins);
        if header.format == Format::Context {
            header.start_context(reader)?;
        }
        Ok(Some(header))
    }

    fn start_unified(&mut self, ranges: &[u8]) {
        // Until here `---` was taken for the new version, as it is in a context diff.
        let [old, new] = &mut self.sides;
        std::mem::swap(&mut old.name, &mut new.name);
        std::mem::swap(&mut old.stamp, &mut new.stamp);
        std::mem::swap(&mut old.is_void, &mut new.is_void);
        let is_zero = |range: &[u8]| matches!(leading_number(range), Some((0, _)));
        if is_zero(ranges) {
            old.claim_no_lines();
        }
        if ranges
            .fields_with(char::is_whitespace)
            .nth(1)
            .and_then(|range| range.strip_prefix(b"+"))
            .is_some_and(is_zero)
        {
            new.claim_no_lines();
        }
    }

    fn start_context(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        if let Some(first) = hunk::read(reader, Format::Context)? {
            for (side, half) in self.sides.iter_mut().zip([&first.old, &first.new]) {
                if half.lines.is_empty() && half.start == 1 {
                    side.claim_no_lines();
                }
            }
        }
        reader.place = self.start;
        Ok(())
    }

    /// Reads a line that names files, and says whether it is one.
    fn read_names(&mut self, cx: &Context<'_>, patch: &Patch, line: &[u8]) -> bool {
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            let names = git_names(names).map(|names| names.map(|name| strip(name, patch.strip)));
            [self.sides[0].name, self.sides[1].name] = names.filter(|both| !both.contains(&None)).unwrap_or_default();
            self.is_git = true;
        } else if let Some(name) = line.strip_prefix(b"Index:") {
            self.index = strip(name.trim_ascii().to_vec(), patch.strip);
        } else {
            let (side, text) = match line.split_at_checked(4) {
                Some((b"*** " | b"+++ ", text)) => (&mut self.sides[0], text),
                Some((b"--- ", text)) => (&mut self.sides[1], text),
                _ => return false,
            };
            let (name, stamp) = name_and_stamp(text.trim_ascii_start());
            if name == b"/dev/null" {
                side.is_void = true;
                // Git has named the file already, on both sides.
                side.name = side.name.take().filter(|_| self.is_git);
            } else if let Some(name) = strip(name, patch.strip) {
                let stamp = stamp.trim_end_with(|last| last == '\n' || last == '\r');
                // A time zone may have moved the start of 1970 by a day.
                let is_near_1970 = |seconds| (-25 * 3600 + 1..26 * 3600).contains(&seconds);
                side.is_void = !stamp.is_empty()
                    && parse_date(stamp, cx.now().into(), &cx.zone()).is_some_and(|time| is_near_1970(time.seconds));
                (side.name, side.stamp) = (Some(name), stamp.to_vec());
            }
        }
        true
    }

    /// Reads one of the lines that git adds to a header, if this is one.
    fn read_git_line(&mut self, line: &[u8]) -> Option<()> {
        let [old, new] = &mut self.sides;
        let words: Vec<_> = line.fields_with(char::is_whitespace).take(5).collect();
        match words[..] {
            [b"index", hashes, ref rest @ ..] => {
                let (before, after) = hashes.split_once_str("..")?;
                if ![before, after].iter().all(|hash| !hash.is_empty() && hash.iter().all(u8::is_ascii_hexdigit)) {
                    return None;
                }
                (old.claim, new.claim) = (hash_claim(before), hash_claim(after));
                if let [mode] = rest {
                    (old.mode, new.mode) = (git_mode(mode), git_mode(mode));
                }
            }
            [b"old", b"mode", mode] => old.mode = git_mode(mode),
            [b"new", b"mode", mode] => new.mode = git_mode(mode),
            [b"deleted", b"file", b"mode", mode] => (old.mode, new.claim) = (git_mode(mode), Claim::Absent),
            [b"new", b"file", b"mode", mode] => (new.mode, old.claim) = (git_mode(mode), Claim::Absent),
            [verb @ (b"rename" | b"copy"), end @ (b"from" | b"to"), ..] => {
                let transfer = if verb == b"copy" { Transfer::Copy } else { Transfer::Rename };
                self.transfers[usize::from(end == b"to")] = Some(transfer);
            }
            _ => return None,
        }
        Some(())
    }
}

fn hash_claim(hash: &[u8]) -> Claim {
    const EMPTY_BLOB: &[u8] = b"e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
    if hash.iter().all(|&digit| digit == b'0') {
        Claim::Absent
    } else if EMPTY_BLOB.starts_with(hash) {
        Claim::Empty
    } else {
        Claim::Nothing
    }
}

fn git_mode(word: &[u8]) -> Option<u32> {
    u32::from_str_radix(word.to_str().ok().filter(|digits| digits.len() == 6)?, 8).ok().filter(|&mode| mode != 0)
}

/// Whether `line` is like `3,4c5`.
fn is_command(line: &[u8]) -> bool {
    let is_range = |text: &[u8]| text.iter().all(|&byte| byte.is_ascii_digit() || byte == b',');
    let line = line.trim_ascii_end();
    line.first().is_some_and(u8::is_ascii_digit)
        && line.find_byteset(b"acd").is_some_and(|at| is_range(&line[..at]) && is_range(&line[at + 1..]))
}

/// A name ends at its first blank, unless a tab comes later.
fn name_and_stamp(text: &[u8]) -> (Vec<u8>, &[u8]) {
    unquote(text).unwrap_or_else(|| {
        let end = match text.find_byte(b'\t') {
            Some(tab) => text[..tab].trim_ascii_end().len(),
            None => text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()),
        };
        (text[..end].to_vec(), &text[end..])
    })
}

fn git_names(text: &[u8]) -> Option<[Vec<u8>; 2]> {
    fn word(text: &[u8]) -> (Vec<u8>, &[u8]) {
        let text = text.trim_ascii_start();
        let end = text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len());
        unquote(text).unwrap_or_else(|| (text[..end].to_vec(), &text[end..]))
    }
    let (old, rest) = word(text);
    let (new, rest) = word(rest);
    rest.trim_ascii().is_empty().then_some([old, new])
}

/// Reads a C string, and gives what follows it too.
fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (mut name, mut rest) = (Vec::new(), text.strip_prefix(b"\"")?);
    loop {
        let (byte, after) = match rest {
            [b'"', after @ ..] => return Some((name, after)),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, after)
            }
            [b'\\', letter, after @ ..] => (b"\x07\x08\x0c\n\r\t\x0b\\\""[b"abfnrtv\\\"".find_byte(*letter)?], after),
            [byte, after @ ..] => (*byte, after),
            [] => return None,
        };
        name.push(byte);
        rest = after;
    }
}

/// `name` without `count` leading directories, or without all of them. `None` if it has too few.
fn strip(name: Vec<u8>, count: Option<usize>) -> Option<Vec<u8>> {
    let mut starts = (1..=name.len()).filter(|&at| name[at - 1] == b'/' && name.get(at) != Some(&b'/'));
    let start = match count {
        None => starts.next_back().unwrap_or(0),
        Some(0) => 0,
        Some(count) => starts.nth(count - 1)?,
    };
    (start < name.len()).then(|| name[start..].to_vec())
}
