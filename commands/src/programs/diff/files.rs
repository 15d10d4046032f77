//! Compares the contents of two files.

use std::borrow::Cow;

use bstr::ByteSlice;
use wentle_runtime::Reservation;
use wentle_vfs::{Errno, Time};

use super::options::{Format, Settings, Spacing};
use super::script::Script;
use super::trees::{Origin, Side};
use super::{Verdict, print};
use crate::common::charset::Charset;
use crate::common::quote::{Quoter, Style};
use crate::common::time::Dialect;
use crate::{Context, Recover, Result, Stream, bytes};

/// A file is binary if there is a NUL among this many of its first bytes.
const SNIFFED: usize = 4096;

impl Settings {
    /// Whether even two equal files give output.
    pub fn prints_common_lines(&self) -> bool {
        match self.format {
            Format::SideBySide => !self.suppresses_common,
            Format::Merged => match self.templates.groups[2].as_deref() {
                None | Some(b"%=") => self.templates.lines[2].as_deref() != Some(b""),
                Some(template) => !template.is_empty(),
            },
            _ => false,
        }
    }

    fn every_byte_counts(&self) -> bool {
        let ignores_within_lines = self.spacing != Spacing::Exact || self.ignores_tabs || self.ignores_case;
        !(ignores_within_lines || self.strips_returns || self.ignores_blank_lines || self.ignored_lines.is_some())
    }
}

pub(super) fn compare(
    cx: &mut Context<'_>,
    settings: &Settings,
    sides: &[Side<'_>; 2],
    origin: Origin,
) -> Result<Verdict> {
    let mut inputs = Vec::new();
    for side in sides {
        let opened = match side.entry {
            _ if side.metadata.is_none() => Ok(cx.input(Stream::null())),
            Some(entry) => match cx.fs.open_entry(entry)? {
                Ok(opened) => cx.read_opened(opened)?,
                Err(errno) => Err(errno),
            },
            None => cx.open_operand(&side.path)?,
        };
        match opened {
            Ok(input) => inputs.push(input),
            Err(errno) => cx.file_error(&side.path, errno)?,
        }
    }
    let [old, new] = inputs.as_mut_slice() else { return Ok(Verdict::Trouble) };
    let contents = match [old.read_to_end().read_error()?, new.read_to_end().read_error()?] {
        [Ok(old), _] if sides[0].path == sides[1].path => [old, old],
        [Ok(old), Ok(new)] => [old, new],
        [Err(errno), _] => return trouble(cx, &sides[0].path, errno),
        [_, Err(errno)] => return trouble(cx, &sides[1].path, errno),
    };
    let is_binary = !settings.all_is_text && contents.iter().any(|text| text[..text.len().min(SNIFFED)].contains(&0));
    let are_equal = contents[0] == contents[1];
    let mut verdict = if are_equal { Verdict::Same } else { Verdict::Different };
    let bytes_decide = is_binary || settings.is_brief && settings.every_byte_counts();
    if !bytes_decide && (!are_equal || settings.prints_common_lines() || settings.format.is_ed()) {
        verdict = compare_lines(cx, settings, sides, contents, origin)?;
        if !settings.is_brief && (verdict != Verdict::Same || settings.prints_common_lines()) {
            inputs.iter_mut().for_each(|input| input.mark_shown());
        }
    }
    if verdict == Verdict::Different && (is_binary || settings.is_brief) {
        let [old, new] = names(cx, settings, sides);
        let files = if settings.is_brief { "Files " } else { "Binary files " };
        cx.out.write(bytes![files, old, " and ", new, " differ\n"])?;
    }
    if verdict == Verdict::Same { identical(cx, settings, sides) } else { Ok(verdict) }
}

fn compare_lines(
    cx: &mut Context<'_>,
    settings: &Settings,
    sides: &[Side<'_>; 2],
    contents: [&[u8]; 2],
    origin: Origin,
) -> Result<Verdict> {
    let mut memory = cx.reservation();
    let texts = [as_read(contents[0], settings, &mut memory)?, as_read(contents[1], settings, &mut memory)?];
    let script = Script::new(cx, [&*texts[0], &*texts[1]], settings)?;
    let mut verdict = if script.changes().next().is_some() { Verdict::Different } else { Verdict::Same };
    if !settings.is_brief && (verdict == Verdict::Different || settings.prints_common_lines()) {
        let titles =
            [0, 1].map(|at| settings.labels.get(at).cloned().unwrap_or_else(|| header_name(cx, &sides[at].path)));
        if origin == Origin::Entries {
            cx.out.write(bytes!["diff", settings.typed, " ", titles[0], " ", titles[1], "\n"])?;
        }
        let mut headers = titles;
        for at in settings.labels.len()..2 {
            if matches!(settings.format, Format::Context | Format::Unified) {
                headers[at].extend(bytes!["\t", timestamp(cx, settings, &sides[at])?]);
            }
        }
        print::script(cx, settings, &script, &headers)?;
    }
    for (text, name) in texts.iter().zip(names(cx, settings, sides)) {
        if settings.format.is_ed() && text.last().is_some_and(|&last| last != b'\n') {
            cx.warn(bytes![name, ": No newline at end of file\n"])?;
            verdict = Verdict::Trouble;
        }
    }
    Ok(verdict)
}

fn as_read<'a>(content: &'a [u8], settings: &Settings, memory: &mut Reservation) -> Result<Cow<'a, [u8]>> {
    if !settings.strips_returns {
        return Ok(Cow::Borrowed(content));
    }
    memory.grow(content.len())?;
    Ok(Cow::Owned(content.replace("\r\n", "\n")))
}

fn timestamp(cx: &Context<'_>, settings: &Settings, side: &Side<'_>) -> Result<Vec<u8>> {
    let time = match &side.metadata {
        None => Time(0),
        Some(metadata) if metadata.is_file() && side.path != b"-" => metadata.modified,
        Some(_) => cx.now(),
    };
    let is_traditional = settings.format == Format::Context && cx.charset == Charset::Bytes;
    let format = if is_traditional { "%a %b %e %T %Y" } else { "%Y-%m-%d %H:%M:%S.%N %z" };
    Ok(cx.zone().local(time.seconds(), time.nanos()).format(format.as_bytes(), Dialect::Coreutils)?)
}

/// A name as patch reads it.
fn header_name(cx: &Context<'_>, name: &[u8]) -> Vec<u8> {
    Quoter::new(if name.contains(&b' ') { Style::C } else { Style::CMaybe }, cx.charset).quote(name)
}

/// A name within a sentence.
pub(super) fn quoted(cx: &Context<'_>, name: &[u8]) -> Vec<u8> {
    Quoter::new(Style::ShellEscape, cx.charset).quote(name)
}

/// What sentences call the two files.
pub(super) fn names(cx: &Context<'_>, settings: &Settings, sides: &[Side<'_>; 2]) -> [Vec<u8>; 2] {
    [0, 1].map(|at| settings.labels.get(at).cloned().unwrap_or_else(|| quoted(cx, &sides[at].path)))
}

pub(super) fn identical(cx: &mut Context<'_>, settings: &Settings, sides: &[Side<'_>; 2]) -> Result<Verdict> {
    if settings.reports_identical {
        let [old, new] = names(cx, settings, sides);
        cx.out.write(bytes!["Files ", old, " and ", new, " are identical\n"])?;
    }
    Ok(Verdict::Same)
}

pub(super) fn trouble(cx: &mut Context<'_>, name: &[u8], errno: Errno) -> Result<Verdict> {
    cx.file_error(name, errno).map(|()| Verdict::Trouble)
}
