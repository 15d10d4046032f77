//! `csplit`: cuts a file into pieces at given lines.

mod arguments;

use std::ops::Range;

use wentle_runtime::Reservation;
use wentle_vfs::{Access, OpenMode, path};

use self::arguments::{Flag, prepare};
use crate::common::printf::Layout;
use crate::common::regex::Regex;
use crate::{Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new(
    "csplit",
    "[OPTION]... FILE PATTERN...",
    "Cut FILE into xx00, xx01 and so on, before the line that each PATTERN names.",
    Flag::TABLE,
    prepare,
)
.details(
    "A PATTERN is a line number, /REGEX/[OFFSET], or %REGEX%[OFFSET], which drops its piece. \
     {N} after one repeats it N times, and {*} as often as it can.",
);

#[derive(Default)]
struct Csplit {
    file: Vec<u8>,
    patterns: Vec<Vec<u8>>,
    names: Names,
    keeps_pieces: bool,
    drops_cut_lines: bool,
    is_quiet: bool,
    elides: bool,
}

/// How a piece's name is made from its number.
#[derive(Default)]
struct Names {
    before: Vec<u8>,
    layout: Layout,
    conversion: u8,
    after: Vec<u8>,
}

impl Names {
    fn of(&self, number: u64) -> Vec<u8> {
        bytes![self.before, self.layout.unsigned(self.conversion, number).to_vec(), self.after]
    }
}

struct Pattern<'a> {
    text: &'a [u8],
    place: Place,
    /// `None` is `{*}`.
    repeats: Option<i64>,
}

enum Place {
    Line(i64),
    Match { regex: Box<Regex>, offset: i64, skips: bool },
}

/// How the search for one cut ended.
#[derive(PartialEq)]
enum Step {
    Cut,
    /// `{*}` has used up the input.
    Finished,
    /// The error has been printed.
    Failed,
}

impl Invocation for Csplit {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands([&self.file]);
        effects.list(path::parent(&self.names.of(0)));
        effects.unknown_paths(Access::Write, "the pieces that it writes");
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut input = cx.open_operand(&self.file)?.map_err(|errno| {
            Failure::fatal(bytes!["cannot open ", cx.charset.quote_always(&self.file), " for reading: ", errno])
        })?;
        let patterns = arguments::patterns(cx, &self.patterns)?;
        let source = input.file().map(|file| file.metadata().inode);
        let content = input.read_to_end().read_error()?;
        let mut cutter = Cutter::new(&self, content.unwrap_or_default(), source, cx.reservation())?;
        let step = match content {
            Ok(_) => cutter.cut_all(cx, &patterns)?,
            Err(errno) => {
                cx.warn(bytes!["read error: ", errno])?;
                cutter.write(cx, 0..0).map(|_| Step::Failed)?
            }
        };
        if step == Step::Failed && !self.keeps_pieces {
            for name in (0..cutter.pieces).map(|number| self.names.of(number)) {
                cx.fs.remove_file(&name)?.or_else(|errno| cx.file_error(&name, errno))?;
            }
        }
        Ok((step == Step::Failed).into())
    }
}

struct Cutter<'a> {
    csplit: &'a Csplit,
    lines: Vec<&'a [u8]>,
    _memory: Reservation,
    /// The input's inode.
    source: Option<u64>,
    /// How many lines have been written or dropped.
    used: usize,
    /// How many lines a search does not look at again.
    searched: usize,
    pieces: u64,
}

impl<'a> Cutter<'a> {
    fn new(csplit: &'a Csplit, content: &'a [u8], source: Option<u64>, mut memory: Reservation) -> Result<Self> {
        memory.grow(memchr::memchr_iter(b'\n', content).count() * size_of::<&[u8]>())?;
        let lines = content.split_inclusive(|&byte| byte == b'\n').collect();
        Ok(Self { csplit, lines, _memory: memory, source, used: 0, searched: 0, pieces: 0 })
    }

    fn cut_all(&mut self, cx: &mut Context<'_>, patterns: &[Pattern<'_>]) -> Result<Step> {
        for pattern in patterns {
            for round in 0..=pattern.repeats.unwrap_or(i64::MAX) {
                cx.task.tick()?;
                let step = match &pattern.place {
                    Place::Line(line) => self.cut_at_line(cx, *line, round)?,
                    Place::Match { regex, offset, skips } => {
                        let (piece, step) = self.find_match(cx, pattern, regex, *offset, round)?;
                        if *skips { step } else { self.write(cx, piece)?.unwrap_or(step) }
                    }
                };
                if step != Step::Cut {
                    return Ok(step);
                }
            }
        }
        Ok(self.write(cx, self.used..self.lines.len())?.unwrap_or(Step::Finished))
    }

    fn cut_at_line(&mut self, cx: &mut Context<'_>, line: i64, round: i64) -> Result<Step> {
        let end = usize::try_from(line.saturating_mul(round + 1) - 1).unwrap_or(usize::MAX);
        let was_at_end = self.searched >= self.lines.len();
        let piece = self.take(if was_at_end && self.csplit.drops_cut_lines { 0 } else { end });
        let is_out_of_range = if self.csplit.drops_cut_lines {
            was_at_end || end > self.lines.len()
        } else {
            self.searched >= self.lines.len()
        };
        if is_out_of_range {
            complain(cx, line.to_string().as_bytes(), "line number out of range", round)?;
        }
        self.drop_cut_line();
        Ok(self.write(cx, piece)?.unwrap_or(if is_out_of_range { Step::Failed } else { Step::Cut }))
    }

    /// Takes the lines up to the next match.
    fn find_match(
        &mut self,
        cx: &mut Context<'_>,
        pattern: &Pattern<'_>,
        regex: &Regex,
        offset: i64,
        round: i64,
    ) -> Result<(Range<usize>, Step)> {
        while let Some(line) = self.lines.get(self.searched) {
            let end = (self.searched as i64).saturating_add(offset);
            self.searched += 1;
            if !regex.is_match(line.strip_suffix(b"\n").unwrap_or(line), cx.task)? {
                continue;
            }
            let is_in_range = (self.used as i64..=self.lines.len() as i64).contains(&end);
            let end = usize::try_from(end).unwrap_or(0);
            let piece = self.take(end);
            if !is_in_range {
                cx.warn(bytes![cx.charset.quote(pattern.text), ": line number out of range"])?;
                return Ok((piece, Step::Failed));
            }
            if offset > 0 {
                self.searched = end + 1;
            }
            self.drop_cut_line();
            return Ok((piece, Step::Cut));
        }
        if pattern.repeats.is_some() {
            complain(cx, pattern.text, "match not found", round)?;
        }
        Ok((self.take(usize::MAX), if pattern.repeats.is_some() { Step::Failed } else { Step::Finished }))
    }

    /// Uses up the lines before `end`.
    fn take(&mut self, end: usize) -> Range<usize> {
        let piece = self.used..end.clamp(self.used, self.lines.len());
        (self.used, self.searched) = (piece.end, self.searched.max(piece.end));
        piece
    }

    fn drop_cut_line(&mut self) {
        self.take(self.used + usize::from(self.csplit.drops_cut_lines));
    }

    /// Writes the next piece, and gives a step only if that fails.
    fn write(&mut self, cx: &mut Context<'_>, piece: Range<usize>) -> Result<Option<Step>> {
        if piece.is_empty() && self.csplit.elides {
            return Ok(None);
        }
        let name = self.csplit.names.of(self.pieces);
        if self.source.is_some() && cx.fs.stat(&name)?.is_ok_and(|old| Some(old.inode) == self.source) {
            return Err(Failure::unsupported("`csplit` onto its own input", "choose another prefix with `-f`"));
        }
        let mut file = match cx.create(&name, OpenMode::WRITE)? {
            Ok(file) => file,
            Err(errno) => return cx.file_error(&name, errno).map(|()| Some(Step::Failed)),
        };
        self.pieces += 1;
        let lines = &self.lines[piece];
        lines.iter().try_for_each(|line| file.write(line))?;
        file.flush()?;
        if !self.csplit.is_quiet {
            writeln!(cx.out, "{}", lines.iter().map(|line| line.len()).sum::<usize>())?;
        }
        Ok(None)
    }
}

/// These messages overtake the sizes that have been printed so far.
fn complain(cx: &Context<'_>, pattern: &[u8], complaint: &str, round: i64) -> Result<()> {
    let when = if round > 0 { format!(" on repetition {round}") } else { String::new() };
    cx.write_stderr_now(format!("csplit: {}: {complaint}{when}\n", cx.charset.quote(pattern)))
}
