//! Collects the patterns, compiles them for one of the two engines, and finds their matches.

use std::ops::Range;

use bstr::ByteSlice;
use indexmap::IndexSet;
use memchr::memmem::Finder;
use regex_automata::util::interpolate;
use regex_automata::{Input, meta};
use regex_syntax::hir::{Hir, HirKind};
use wentle_runtime::{Halt, Reservation, Task, grow_stack};

use super::options::{Case, Ending, Engine, Rg, Source};
use super::{os_error, read_whole, syntax};
use crate::common::charset::Charset;
use crate::common::regex::{self, Bounds, Dialect};
use crate::common::search;
use crate::{Context, Failure, Result, bytes};

const SIZE_LIMIT: usize = 100 << 20;
/// Roughly what a byte of a pattern takes while it is parsed.
const MEMORY_PER_BYTE: usize = 256;
/// A class such as `\w` has hundreds of ranges, and the tree is copied as it is fitted to lines.
const MEMORY_PER_CLASS: usize = 32 << 10;
const BYTES_PER_TICK: usize = 256;

pub(super) struct Matcher {
    exact: Compiled,
    /// Finds the lines that may match, if that is faster.
    rough: Option<Compiled>,
    /// The pattern, unless it is Perl's.
    hir: Option<Hir>,
    ending: Ending,
    /// Whether whole files are matched and not lines.
    pub(super) spans_lines: bool,
    _memory: Reservation,
}

enum Compiled {
    Text(Box<Finder<'static>>),
    Automaton(meta::Regex),
    Perl { regex: Box<regex::Regex>, names: Vec<Option<String>> },
}

/// The distinct patterns, in order.
pub(super) fn read_patterns(rg: &Rg, cx: &Context<'_>) -> Result<(IndexSet<String>, Reservation)> {
    let (mut patterns, mut memory) = (IndexSet::new(), cx.reservation());
    let mut add = |pattern: &str| -> Result<()> {
        cx.task.tick()?;
        memory.grow((pattern.len() + 1).saturating_mul(MEMORY_PER_BYTE))?;
        let classes = pattern.as_bytes().windows(2).filter(|pair| matches!(pair, [b'\\', b'w' | b'W' | b'p' | b'P']));
        memory.grow(if rg.syntax.is_fixed { 0 } else { classes.count() * MEMORY_PER_CLASS })?;
        patterns.insert(if rg.syntax.is_fixed { regex_syntax::escape(pattern) } else { pattern.into() });
        Ok(())
    };
    for source in &rg.sources {
        match source {
            Source::Text(text) => add(text)?,
            Source::File(name) => {
                let (text, _charge) = read_whole(cx.open_operand(name)?)?.map_err(|errno| {
                    let gap = if errno == wentle_vfs::Errno::IsDirectory { ":" } else { ": " };
                    Failure::fatal(bytes![name, gap, os_error(errno)])
                })?;
                for (line, number) in text.lines().zip(1_u64..) {
                    add(str::from_utf8(line).map_err(|error| not_utf8(name, number, line, error.valid_up_to()))?)?;
                }
            }
        }
    }
    Ok((patterns, memory))
}

fn not_utf8(file: &[u8], number: u64, line: &[u8], at: usize) -> Failure {
    let file = if file == b"-" { b"<stdin>" } else { file };
    let problem = format!(
        "found invalid UTF-8 in pattern at byte offset {at}: {} (disable Unicode mode and use hex escape sequences to \
         match arbitrary bytes in a pattern, e.g., '(?-u)\\xFF')",
        line.escape_bytes()
    );
    Failure::fatal(bytes![file, ":", number, ": ", problem])
}

impl Matcher {
    pub(super) fn new(patterns: &IndexSet<String>, rg: &Rg, cx: &Context<'_>) -> Result<Self> {
        let groups: Vec<_> = patterns.iter().map(|pattern| format!("(?:{pattern})")).collect();
        let pattern = if groups.is_empty() { r"[^\s\S]".into() } else { groups.join("|") };
        let rust = || grow_stack(|| Self::rust(&pattern, rg, cx));
        match rg.syntax.engine {
            Engine::Default => rust()?.map_err(|error| Failure::fatal(syntax::with_advice(error))),
            Engine::Perl => Self::perl(&pattern, rg, cx)?.map_err(Failure::fatal),
            Engine::Auto => rust()?.or_else(|first| {
                Self::perl(&pattern, rg, cx)?.map_err(|second| {
                    let rule = "~".repeat(79);
                    Failure::fatal(format!(
                        "regex could not be compiled with either the default regex engine or with PCRE2.\n\n\
                         default regex engine error:\n{rule}\n{first}\n{rule}\n\nPCRE2 regex engine error:\n{second}"
                    ))
                })
            }),
        }
    }

    fn rust(pattern: &str, rg: &Rg, cx: &Context<'_>) -> Result<Result<Self, String>> {
        let compiled = syntax::parse(pattern, rg).and_then(|hir| Ok((Compiled::of(&hir)?, hir)));
        let (exact, hir) = match compiled {
            Ok(compiled) => compiled,
            Err(error) => return Ok(Err(error)),
        };
        let ending = rg.syntax.ending;
        if ending == Ending::Crlf && rg.syntax.bounds == Bounds::Word && hir.properties().minimum_len() == Some(0) {
            return Err(Failure::unsupported(
                "`rg --crlf -w` with a pattern that can be empty",
                "make it take a character",
            ));
        }
        let spans_lines = rg.syntax.is_multiline && syntax::sees_terminator(&hir, ending.byte());
        let looks = hir.properties().look_set();
        let rough = if looks.contains_anchor_haystack() || ending != Ending::Newline && looks.contains_anchor() {
            // These anchors hold only for a line that is taken by itself.
            Some(Hir::empty())
        } else {
            looks.contains_word_unicode().then(|| syntax::without_word_edges(&hir)).flatten()
        };
        let rough = rough.filter(|_| !spans_lines).and_then(|hir| Compiled::of(&hir).ok());
        let mut memory = cx.reservation();
        memory.grow(exact.memory() + rough.as_ref().map_or(0, Compiled::memory))?;
        Ok(Ok(Self { exact, rough, hir: Some(hir), ending, spans_lines, _memory: memory }))
    }

    fn perl(pattern: &str, rg: &Rg, cx: &Context<'_>) -> Result<Result<Self, String>> {
        let syntax = rg.syntax;
        if syntax.ending == Ending::Crlf {
            return Err(Failure::unsupported("`rg -P --crlf`", r"write \r?$ in the pattern"));
        }
        let bounded = match syntax.bounds {
            Bounds::None => pattern.into(),
            Bounds::Word => format!(r"(?<!\w)(?:{pattern})(?!\w)"),
            Bounds::Whole => format!("(?m:^)(?:{pattern})(?m:$)"),
        };
        let (unicode_digits, has_capital) = scan_perl(&bounded);
        let (charset, text) =
            if syntax.no_unicode { (Charset::Bytes, &bounded) } else { (Charset::Utf8, &unicode_digits) };
        let folds = syntax.case == Case::Insensitive || syntax.case == Case::Smart && !has_capital;
        let options = regex::Options::new(Dialect::Perl, charset).fold_case(folds).terminator(syntax.ending.byte());
        let flags = if syntax.is_multiline && syntax.dot_all { "(?ms)" } else { "(?m)" };
        let regex = match regex::Regex::new(&bytes![flags, text], options) {
            Ok(regex) => Box::new(regex),
            Err(regex::Error::Stop(stop)) => return Err(stop.into()),
            Err(regex::Error::Invalid(invalid)) => return perl_mistake(invalid.message(), bounded.len()).map(Err),
        };
        let names = if rg.layout.replacement.is_some() { group_names(&bounded)? } else { Vec::new() };
        let (exact, spans_lines) = (Compiled::Perl { regex, names }, syntax.is_multiline);
        Ok(Ok(Self { exact, rough: None, hir: None, ending: syntax.ending, spans_lines, _memory: cx.reservation() }))
    }

    /// A pattern that matches wherever this one does, from which an index can take the text that a match needs.
    pub(super) fn superset(&self) -> Option<Hir> {
        match &self.exact {
            Compiled::Perl { regex, .. } if !self.spans_lines => Some(regex.superset()),
            _ => self.hir.clone(),
        }
    }

    /// The first match from `start` on.
    pub(super) fn find_at(&self, text: &[u8], start: usize, task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        if start > text.len() {
            return Ok(None);
        }
        let found = match &self.exact {
            Compiled::Text(finder) => {
                finder.find(&text[start..]).map(|at| start + at..start + at + finder.needle().len())
            }
            Compiled::Automaton(automaton) => {
                task.tick_by(regex::steps_past_a_match(text.len() - start))?;
                automaton.search(&Input::new(text).range(start..)).map(|found| found.range())
            }
            Compiled::Perl { regex, .. } => return regex.find_at(text, start, task),
        };
        task.tick_by(1 + (found.as_ref().map_or(text.len(), |found| found.end) - start) / BYTES_PER_TICK)?;
        Ok(found)
    }

    /// Whether a line matches. It may have its terminator.
    pub(super) fn matches_line(&self, line: &[u8], task: Task<'_>) -> Result<bool, Halt> {
        Ok(self.exact.earliest_end(self.ending.strip(line), 0, task)?.is_some())
    }

    /// Appends `template` with the groups of the match that a search from `start` finds.
    pub(super) fn expand(
        &self,
        template: &[u8],
        text: &[u8],
        start: usize,
        out: &mut Vec<u8>,
        task: Task<'_>,
    ) -> Result<()> {
        let mut fill = |group: &dyn Fn(usize) -> Option<Range<usize>>, index: &dyn Fn(&str) -> Option<usize>| {
            let most = group(0).map_or(0, |whole| whole.len()).saturating_mul(template.len());
            task.budget().fits(out.len().saturating_add(most))?;
            let append = |number: usize, out: &mut Vec<u8>| out.extend_from_slice(&text[group(number).unwrap_or(0..0)]);
            interpolate::bytes(template, append, index, out);
            Ok(())
        };
        match &self.exact {
            Compiled::Text(_) => {
                let found = self.find_at(text, start, task)?;
                fill(&|number| found.clone().filter(|_| number == 0), &|_| None)
            }
            Compiled::Automaton(regex) => {
                let mut groups = regex.create_captures();
                regex.search_captures(&Input::new(text).range(start..), &mut groups);
                let index = |name: &str| regex.group_info().to_index(regex_automata::PatternID::ZERO, name);
                fill(&|number| groups.get_group(number).map(|span| span.range()), &index)
            }
            Compiled::Perl { regex, names } => {
                let mut groups = regex::Captures::default();
                regex.captures_at(text, start, &mut groups, task)?;
                fill(&|number| groups.get(number), &|name| names.iter().position(|own| own.as_deref() == Some(name)))
            }
        }
    }
}

impl search::Matcher for Matcher {
    fn find_line(&self, block: &[u8], mut start: usize, task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        if let Compiled::Perl { regex, .. } = &self.exact {
            return regex.find_line(block, start, task);
        }
        let terminator = self.ending.byte();
        let text = block.strip_suffix(&[terminator]).unwrap_or(block);
        while start < block.len() {
            let Some(at) = self.rough.as_ref().unwrap_or(&self.exact).earliest_end(text, start, task)? else { break };
            let line = around(text, start, at..at, terminator);
            if self.rough.is_none() || self.matches_line(&block[line.start..block.len().min(line.end + 1)], task)? {
                return Ok(Some(line));
            }
            start = line.end + 1;
        }
        Ok(None)
    }
}

/// Widens `span` to whole lines, without the last terminator, and not to before `floor`.
#[inline]
pub(super) fn around(text: &[u8], floor: usize, span: Range<usize>, terminator: u8) -> Range<usize> {
    let start = text[floor..span.start].rfind_byte(terminator).map_or(floor, |at| floor + at + 1);
    start..text[span.end..].find_byte(terminator).map_or(text.len(), |at| span.end + at)
}

impl Compiled {
    fn of(hir: &Hir) -> Result<Self, String> {
        match hir.kind() {
            HirKind::Empty => return Ok(Self::Text(Box::new(Finder::new(b"")))),
            HirKind::Literal(text) => return Ok(Self::Text(Box::new(Finder::new(&text.0).into_owned()))),
            _ => {}
        }
        let config = meta::Config::new()
            .utf8_empty(false)
            .dfa(false)
            .hybrid_cache_capacity(16 << 20)
            .nfa_size_limit(Some(SIZE_LIMIT));
        meta::Builder::new().configure(config).build_from_hir(hir).map(Self::Automaton).map_err(|error| {
            error
                .size_limit()
                .map_or(error.to_string(), |limit| format!("compiled regex exceeds size limit of {limit}"))
        })
    }

    fn memory(&self) -> usize {
        if let Self::Automaton(regex) = self { regex.memory_usage() } else { 0 }
    }

    /// The end of some match, such that none ends in an earlier line.
    #[inline]
    fn earliest_end(&self, text: &[u8], start: usize, task: Task<'_>) -> Result<Option<usize>, Halt> {
        let end = match self {
            Self::Text(finder) => finder.find(&text[start..]).map(|at| start + at + finder.needle().len()),
            Self::Automaton(regex) => {
                regex.search_half(&Input::new(text).range(start..).earliest(true)).map(|found| found.offset())
            }
            Self::Perl { regex, .. } => regex.find_at(text, start, task)?.map(|found| found.end),
        };
        task.tick_by(1 + (end.unwrap_or(text.len()) - start) / BYTES_PER_TICK)?;
        Ok(end)
    }
}

/// The pattern with `\d` for every script's digits, which grep's dialect keeps to ASCII, and whether it has a capital.
fn scan_perl(pattern: &str) -> (String, bool) {
    let (mut text, mut has_capital, mut is_quoted) = (String::new(), false, false);
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        has_capital |= c.is_uppercase();
        text.push(c);
        match if c == '\\' { chars.next() } else { None } {
            Some('d') if !is_quoted => text += "p{Nd}",
            Some('D') if !is_quoted => text += "P{Nd}",
            Some(escaped) => {
                is_quoted = escaped == 'Q' || is_quoted && escaped != 'E';
                text.push(escaped);
            }
            None => {}
        }
    }
    (text, has_capital)
}

/// PCRE2 says where a mistake is, which is known here only for those that it finds at the end.
fn perl_mistake(message: &str, length: usize) -> Result<String> {
    if message == "missing closing parenthesis" || message.starts_with("missing terminating ]") {
        return Ok(format!("PCRE2: error compiling pattern at offset {length}: {message}"));
    }
    Err(Failure::unsupported(format_args!("this pattern of `rg -P` ({message})"), "correct the pattern"))
}

fn group_names(pattern: &str) -> Result<Vec<Option<String>>> {
    let opens_name = |(at, _): (usize, &str)| !pattern[at + 3..].starts_with(['=', '!']);
    if !pattern.contains("(?P<") && !pattern.contains("(?'") && !pattern.match_indices("(?<").any(opens_name) {
        return Ok(Vec::new());
    }
    let regex = grow_stack(|| fancy_regex::Regex::new(pattern).ok());
    let regex = regex.ok_or_else(|| Failure::unsupported("`rg -P -r` with these named groups", "number the groups"))?;
    Ok(regex.capture_names().map(|name| name.map(String::from)).collect())
}
