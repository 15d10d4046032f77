//! Collects grep's patterns, and reports what is wrong or doubtful in them.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use wentle_runtime::{Reservation, Task};

use super::options::{Grep, Source};
use super::read_whole;
use crate::common::regex::{Bounds, Dialect, Error, Options, Regex};
use crate::{Context, Failure, Result, bytes};

/// Roughly what a byte of a pattern takes once it is compiled.
const MEMORY_PER_BYTE: usize = 48;

/// A file's name and a line's number.
type Place<'a> = (&'a [u8], usize);

/// Each distinct pattern, with its place if it comes from a file.
pub(super) struct Patterns<'a> {
    list: IndexMap<Vec<u8>, Option<Place<'a>>, RandomState>,
    memory: Reservation,
}

/// The compiled patterns.
pub(super) struct Matchers {
    /// Picks the lines.
    pub(super) lines: Regex,
    /// Finds the matches in a line, if those are read differently.
    spans: Option<Regex>,
    /// Under `-w`, finds the matches whether or not they are words.
    unbounded: Option<Regex>,
}

impl Matchers {
    /// The first match in `line` from `start` on.
    pub(super) fn find_at(&self, line: &[u8], start: usize, task: Task<'_>) -> Result<Option<Range<usize>>> {
        let found = self.spans.as_ref().unwrap_or(&self.lines).find_at(line, start, task)?;
        if let (Some(found), Some(unbounded), 1..) = (&found, &self.unbounded, start) {
            // Where the longest match is no word, GNU looks for a shorter one, but cuts `start` bytes too many.
            let end_within = |limit: usize| -> Result<_> {
                Ok(unbounded.find_at(&line[..limit], found.start, task)?.map_or(0, |longest| longest.end))
            };
            let end = end_within(line.len())?;
            if !found.is_empty() && end > found.end && end_within((end - 1).saturating_sub(start))? != found.end {
                let what = "showing a word that is shorter than the longest match of `grep -w`";
                return Err(Failure::unsupported(what, r"drop -w, and put \b around the pattern"));
            }
        }
        Ok(found)
    }
}

impl<'a> Patterns<'a> {
    pub(super) fn read(sources: &'a [Source], cx: &Context<'_>) -> Result<Self> {
        let mut patterns = Self { list: IndexMap::default(), memory: cx.reservation() };
        for source in sources {
            match source {
                Source::Text(text) => patterns.add(text, None, cx)?,
                Source::File(name) => {
                    let (text, _charge) = read_whole(name, cx)?;
                    if !text.is_empty() {
                        patterns.add(text.strip_suffix(b"\n").unwrap_or(&text), Some(name), cx)?;
                    }
                }
            }
        }
        Ok(patterns)
    }

    fn add(&mut self, text: &[u8], file: Option<&'a [u8]>, cx: &Context<'_>) -> Result<()> {
        for (pattern, line) in text.split(|&byte| byte == b'\n').zip(1..) {
            cx.task.tick()?;
            if !self.list.contains_key(pattern) {
                self.memory.grow((pattern.len() + 2) * MEMORY_PER_BYTE)?;
                self.list.insert(pattern.to_vec(), file.map(|file| (file, line)));
            }
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether the one pattern is the empty one.
    pub(super) fn is_blank(&self) -> bool {
        self.list.len() == 1 && self.list.contains_key(&b""[..])
    }

    pub(super) fn compile(&self, grep: &Grep, cx: &mut Context<'_>) -> Result<Matchers> {
        let charset = cx.charset;
        let options = |dialect| {
            Options::new(dialect, charset)
                .skip_invalid_start(dialect == Dialect::Perl)
                .fold_case(grep.fold_case)
                .bounds(grep.bounds)
                .terminator(grep.terminator())
        };
        let dialect = grep.dialect.unwrap_or(Dialect::GrepBasic);
        if dialect == Dialect::Perl && self.list.len() > 1 {
            return Err(Failure::fatal("the -P option only supports a single pattern"));
        }
        let span_dialect = if dialect == Dialect::GrepExtended { Dialect::Egrep } else { dialect };
        let spans = (span_dialect != dialect).then(|| self.regex(options(span_dialect), dialect, cx)).transpose()?;
        let lines = self.regex(options(dialect), dialect, cx)?;
        // GNU grep searches for several plain texts without parsing them as patterns.
        let is_plain = dialect == Dialect::Fixed || self.list.keys().all(|pattern| is_plain_text(pattern, dialect));
        if self.list.len() == 1 || !is_plain {
            for warning in lines.warnings() {
                cx.warn(bytes!["warning: ", warning.message()])?;
            }
        }
        let unbounded = (grep.bounds == Bounds::Word && dialect != Dialect::Perl && !is_plain)
            .then(|| self.regex(options(span_dialect).bounds(Bounds::None), dialect, cx));
        Ok(Matchers { lines, spans, unbounded: unbounded.transpose()? })
    }

    /// Fails with a line for each pattern that is wrong.
    fn regex(&self, options: Options, dialect: Dialect, cx: &mut Context<'_>) -> Result<Regex> {
        let first = match Regex::any_of(self.list.keys().map(Vec::as_slice), options) {
            Err(error @ Error::Invalid(_)) if dialect != Dialect::Perl => error,
            other => return Ok(other?),
        };
        let mut report = Vec::new();
        for (pattern, origin) in &self.list {
            if let Err(Error::Invalid(invalid)) = Regex::new(pattern, options)
                && !invalid.is_bare_class()
            {
                let place = origin.map(|(file, line)| bytes![file, ":", line, ": "]).unwrap_or_default();
                report.extend(bytes!["grep: ", place, invalid.message(), "\n"]);
            }
        }
        if !report.is_empty() {
            return Err(Failure::verbatim(report));
        }
        // A bare class is found late, along with the warnings.
        for warning in self.list.keys().flat_map(|pattern| Regex::warnings_before_mistake(pattern, options)) {
            cx.warn(bytes!["warning: ", warning.message()])?;
        }
        Err(first.into())
    }
}

fn is_plain_text(pattern: &[u8], dialect: Dialect) -> bool {
    let is_basic = dialect == Dialect::GrepBasic;
    let mut bytes = pattern.iter();
    while let Some(byte) = bytes.next() {
        let is_operator = match byte {
            b'\\' => bytes
                .next()
                .is_some_and(|byte| b"BSW'<bsw`>123456789".contains(byte) || is_basic && b"()+?{|".contains(byte)),
            _ => b"$*.[^".contains(byte) || !is_basic && b"(+?{|".contains(byte),
        };
        if is_operator {
            return false;
        }
    }
    true
}
