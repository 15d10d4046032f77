//! `xargs`: runs a command on the items of its input.

mod items;
mod jobs;
mod options;

use bstr::ByteSlice;

use self::items::{Items, Next};
use self::jobs::Jobs;
use self::options::{Flag, Grouping, Settings};
use crate::{Args, Context, Effects, Failure, Filling, Input, Invocation, Options, Result, Spec, Started, bytes};

pub(super) const SPEC: Spec = Spec::new(
    "xargs",
    "[OPTION]... [COMMAND [ARGUMENT]...]",
    "Run COMMAND, or echo, with the items of the standard input as further arguments.",
    Flag::TABLE,
    prepare,
)
.details("Blanks and newlines part the items, unless quotes or a backslash protect them.");

/// The size of the command lines that `xargs` and `find -exec` fill. Each word counts one byte more than its length.
pub(super) const COMMAND_BYTES: usize = 128 << 10;
/// What Linux allows for a command line and its environment, less what POSIX asks to leave free.
const SYSTEM_BYTES: usize = (2 << 20) - 2048;

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    Ok(Box::new(Settings::read(args)?))
}

impl Invocation for Settings {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.file);
        let marker = if let Grouping::Replace(text) = &self.grouping { Some(text.clone()) } else { None };
        let filling = Some(Filling { marker, ..Filling::default() });
        effects.commands.push(Started { filling, ..Started::exactly(self.command.clone()) });
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        self.warnings.iter().try_for_each(|warning| cx.warn(warning))?;
        let limits = self.settle_size(cx)?;
        let input = match &self.file {
            None => cx.stdin(),
            Some(file) => cx.open(file)?.map_err(|errno| {
                Failure::fatal(bytes!["Cannot open input file ", cx.charset.quote(file), ": ", errno])
            })?,
        };
        limits.map_or(Ok(()), |limits| cx.write_stderr(limits))?;
        let mut jobs = Jobs::new(&self);
        let result = match &self.grouping {
            Grouping::Replace(text) => self.replace(cx, input, &mut jobs, text),
            _ => self.append(cx, input, &mut jobs),
        };
        // A complaint does not wait for the commands that still run.
        let failed = match result {
            Ok(()) => None,
            Err(Failure::Fatal(fatal)) => {
                if !fatal.message.is_empty() {
                    cx.warn(&fatal.message)?;
                }
                Some(fatal.status)
            }
            Err(halt @ Failure::Halt(_)) => return Err(halt),
            Err(other) => return jobs.wait(cx, 0).and(Err(other)),
        };
        jobs.wait(cx, 0)?;
        // The status for a command that failed outweighs that for bad input.
        Ok(failed.map_or(jobs.status, |status| status.unwrap_or(jobs.status.max(1))))
    }
}

impl Settings {
    /// Keeps the size of `-s` within what the system allows, and gives the text of `--show-limits`.
    fn settle_size(&mut self, cx: &mut Context<'_>) -> Result<Option<String>> {
        if self.bytes == COMMAND_BYTES && !self.shows_limits {
            return Ok(None);
        }
        let environment: usize = cx.environment().iter().map(|(name, value)| name.len() + value.len() + 2).sum();
        let most = SYSTEM_BYTES.saturating_sub(environment).max(1);
        if !(1..=most).contains(&self.bytes) {
            let bound = if self.bytes == 0 { ">= 1".into() } else { format!("<= {most}") };
            cx.warn(format!("value {} for -s option should be {bound}", self.asked_bytes))?;
            self.bytes = self.bytes.clamp(1, most);
        }
        if !self.shows_limits {
            return Ok(None);
        }
        Ok(Some(format!(
            "Your environment variables take up {environment} bytes\n\
             POSIX upper limit on argument length (this system): {most}\n\
             POSIX smallest allowable upper limit on argument length (all systems): 4096\n\
             Maximum length of command we could actually use: {}\n\
             Size of command buffer we are actually using: {}\n\
             Maximum parallelism (--max-procs must be no greater): {}\n",
            most.saturating_sub(environment),
            self.bytes,
            i32::MAX,
        )))
    }

    /// Adds items to the end of the command.
    fn append(&self, cx: &mut Context<'_>, input: Input<'_>, jobs: &mut Jobs<'_>) -> Result<()> {
        let room = self.bytes.checked_sub(size(&self.command)).ok_or_else(no_room)?;
        let is_strict = self.is_strict || matches!(self.grouping, Grouping::Lines(_));
        let mut items = Items::new(input, self, room);
        let mut memory = cx.reservation();
        let mut line = Line::default();
        let mut start = |cx: &mut Context<'_>, line: &mut Line| {
            jobs.start(cx, self.command.iter().cloned().chain(std::mem::take(line).items).collect())
        };
        loop {
            let (item, ends_line) = match items.next(cx)? {
                Next::Item(item, ends_line) => (item, ends_line),
                Next::End => break,
                Next::Malformed(message) => {
                    if !line.items.is_empty() && !is_strict {
                        start(cx, &mut line)?;
                    }
                    return Err(Failure::fatal(message));
                }
            };
            if line.bytes + item.len() >= room {
                if line.items.is_empty() {
                    return Err(no_room());
                } else if is_strict && self.grouping != Grouping::AllThatFit {
                    return Err(Failure::fatal("argument list too long"));
                }
                start(cx, &mut line)?;
            }
            line.bytes += item.len() + 1;
            line.input_lines += usize::from(ends_line);
            line.items.push(item);
            memory.resize(line.bytes + line.items.len() * size_of::<Vec<u8>>())?;
            if [Grouping::Arguments(line.items.len()), Grouping::Lines(line.input_lines)].contains(&self.grouping) {
                start(cx, &mut line)?;
            }
        }
        if !line.items.is_empty() {
            return start(cx, &mut line);
        }
        if jobs.has_started || self.skips_empty { Ok(()) } else { jobs.start(cx, self.command.clone()) }
    }

    /// Puts each item in the place of `text`, in every word but the first.
    fn replace(&self, cx: &mut Context<'_>, input: Input<'_>, jobs: &mut Jobs<'_>, text: &[u8]) -> Result<()> {
        let mut items = Items::new(input, self, self.bytes);
        loop {
            let item = match items.next(cx)? {
                Next::Item(item, _) => item,
                Next::End => return Ok(()),
                Next::Malformed(message) => return Err(Failure::fatal(message)),
            };
            let mut argv = vec![self.command[0].clone()];
            let mut room = self.bytes.checked_sub(size(&argv)).ok_or_else(no_room)?;
            for word in &self.command[1..] {
                let count = word.find_iter(text).count();
                let length = (word.len() - count * text.len()).saturating_add(count.saturating_mul(item.len()));
                if text.is_empty() || length >= self.bytes - 1 {
                    return Err(Failure::fatal("command too long"));
                }
                room = room.checked_sub(length + 1).ok_or_else(|| Failure::fatal("argument list too long"))?;
                argv.push(word.replace(text, &item));
            }
            jobs.start(cx, argv)?;
        }
    }
}

/// The items for the next command.
#[derive(Default)]
struct Line {
    items: Vec<Vec<u8>>,
    bytes: usize,
    input_lines: usize,
}

fn size(words: &[Vec<u8>]) -> usize {
    words.iter().map(|word| word.len() + 1).sum()
}

fn no_room() -> Failure {
    Failure::fatal("cannot fit single argument within argument list size limit")
}
