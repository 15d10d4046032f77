//! `tac`: prints the lines of each file from the last to the first.

use std::ops::Range;

use memchr::memmem::FinderRev;
use wentle_vfs::Errno;

use crate::common::excerpt::label;
use crate::common::regex::{self, Captures, Dialect, Regex};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("tac", "[OPTION]... [FILE]...", "Print each file with its last line first.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Before "-b --before" "a separator starts its record and does not end it";
        Regex "-r --regex" "the separator is a regular expression";
        Separator "-s --separator=TEXT" "records are separated by TEXT, not by newlines";
    }
}

enum Separator {
    Text(Box<FinderRev<'static>>),
    Pattern(Box<Regex>),
}

struct Tac {
    separator: Separator,
    separator_leads: bool,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut separator_leads, mut is_pattern, mut text) = (false, false, &b"\n"[..]);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Before => separator_leads = true,
            Flag::Regex => is_pattern = true,
            Flag::Separator => text = getopt.value(),
        }
    }
    let separator = match (is_pattern, text.is_empty()) {
        (true, true) => return Err(Failure::fatal("separator cannot be empty")),
        (true, false) => {
            let options = regex::Options::new(Dialect::Emacs, args.charset).line_anchors(b'\n');
            Separator::Pattern(Box::new(Regex::new(text, options)?))
        }
        (false, is_empty) => {
            Separator::Text(Box::new(FinderRev::new(if is_empty { &b"\0"[..] } else { text }).into_owned()))
        }
    };
    Ok(Box::new(Tac { separator, separator_leads, files: getopt.operands_or_stdin() }))
}

impl Invocation for Tac {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for name in &self.files {
            match cx.open_operand(name)? {
                Ok(mut input) => match input.read_to_end().read_error()? {
                    Ok(text) => self.reverse(cx, text)?,
                    Err(errno) => {
                        // The real program reads from the end, and a directory's end is no valid offset.
                        let errno = if errno == Errno::IsDirectory { Errno::Invalid } else { errno };
                        cx.error(bytes![cx.charset.quote_name(label(name)), ": read error: ", errno])?;
                    }
                },
                Err(errno) => {
                    cx.error(bytes!["failed to open ", cx.charset.quote_always(name), " for reading: ", errno])?
                }
            }
        }
        Ok(cx.status())
    }
}

impl Tac {
    fn reverse(&self, cx: &mut Context<'_>, text: &[u8]) -> Result<()> {
        let (mut unsearched, mut unprinted) = (text.len(), text.len());
        while let Some(found) = self.last_separator(cx, &text[..unsearched])? {
            let start = if self.separator_leads { found.start } else { found.end };
            cx.out.write(&text[start..unprinted])?;
            (unsearched, unprinted) = (found.start, start);
        }
        cx.out.write(&text[..unprinted])
    }

    /// The separator that starts last, so `[0-9]+` matches one digit at a time.
    fn last_separator(&self, cx: &Context<'_>, text: &[u8]) -> Result<Option<Range<usize>>> {
        match &self.separator {
            Separator::Text(finder) => Ok(finder.rfind(text).map(|start| start..start + finder.needle().len())),
            Separator::Pattern(pattern) => {
                let (mut captures, mut start) = (Captures::default(), text.len());
                for c in cx.charset.chars(text).rev() {
                    cx.task.tick()?;
                    start -= c.byte_len();
                    if let Some(found) = pattern.captures_anchored(text, start, &mut captures, cx.task)? {
                        return Ok(Some(found));
                    }
                }
                Ok(None)
            }
        }
    }
}
