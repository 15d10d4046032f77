//! Turns two texts into an edit script, under the options that say which differences count.

use std::borrow::Cow;

use foldhash::HashMap;
use wentle_runtime::{Reservation, Task};

use super::align::{self, Change, Token};
use super::options::{Settings, Spacing};
use crate::common::charset::{Char, Charset, Class};
use crate::common::lines::line_spans;
use crate::{Context, Result};

/// What a line that takes part in the search costs: its entry among the tokens, its frontiers and its change.
const SEARCH_BYTES_PER_LINE: usize = 128;

/// Two texts and how they differ.
pub(super) struct Script<'a> {
    /// The lines of each text, with their newlines.
    pub lines: [Vec<&'a [u8]>; 2],
    pub edits: Vec<Edit>,
    _memory: Reservation,
}

pub(super) struct Edit {
    pub lines: Change,
    /// Whether `-B` or `-I` excuses every line of it.
    pub is_ignored: bool,
}

impl<'a> Script<'a> {
    pub fn new(cx: &Context<'_>, texts: [&'a [u8]; 2], settings: &Settings) -> Result<Self> {
        let mut memory = cx.reservation();
        let lines = [split(texts[0], &mut memory, cx.task)?, split(texts[1], &mut memory, cx.task)?];
        let (head, tail) = shared_ends(&lines, settings);
        let middles = [0, 1].map(|side| &lines[side][head..lines[side].len() - tail]);
        memory.grow((middles[0].len() + middles[1].len()) * SEARCH_BYTES_PER_LINE)?;
        let mut known = Vocabulary::default();
        let mut tokens = [Vec::new(), Vec::new()];
        for (middle, tokens) in middles.into_iter().zip(&mut tokens) {
            for &line in middle {
                cx.task.tick_by(1 + line.len() / 256)?;
                tokens.push(known.token(cx, line, settings, &mut memory)?);
            }
        }
        let mut edits = Vec::new();
        for change in align::changes([&tokens[0], &tokens[1]], known.count, settings.effort, cx.task)? {
            let change = change.map(|run| run.start + head..run.end + head);
            let touched = lines[0][change[0].clone()].iter().chain(&lines[1][change[1].clone()]);
            edits.push(Edit { is_ignored: are_excused(cx, touched.copied(), settings)?, lines: change });
        }
        Ok(Self { lines, edits, _memory: memory })
    }

    /// The edits that count.
    pub fn changes(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.edits.iter().filter(|edit| !edit.is_ignored).map(|edit| &edit.lines)
    }
}

/// How a line ends, and the token that it has with that ending.
type Ending<'a> = (&'a [u8], Token);

/// Gives lines that count as equal the same token.
#[derive(Default)]
struct Vocabulary<'a> {
    tokens: HashMap<Cow<'a, [u8]>, Token>,
    /// For `-Z` under UTF-8: the white space that ended the first line of each token.
    endings: HashMap<Cow<'a, [u8]>, Vec<Ending<'a>>>,
    count: usize,
}

impl<'a> Vocabulary<'a> {
    fn token(
        &mut self,
        cx: &Context<'_>,
        line: &'a [u8],
        settings: &Settings,
        memory: &mut Reservation,
    ) -> Result<Token> {
        let essence = essence(line, settings, cx.charset, memory)?;
        let token = if settings.spacing == Spacing::IgnoreTrailing && cx.charset == Charset::Utf8 {
            let text = without_newline(line);
            let ending = &text[trim_end(text, cx.charset).len()..];
            let known = self.endings.entry(essence).or_default();
            cx.task.tick_by(known.len())?;
            let found = known.iter().rfind(|(first, _)| is_close_ending(first, ending)).map(|&(_, token)| token);
            known.extend(found.is_none().then_some((ending, self.count)));
            found.unwrap_or(self.count)
        } else {
            *self.tokens.entry(essence).or_insert(self.count)
        };
        self.count += usize::from(token == self.count);
        Ok(token)
    }
}

/// Under UTF-8, the `-Z` of diffutils 3.12 overlooks only one character of the white space that ends the earlier line.
fn is_close_ending(earlier: &[u8], later: &[u8]) -> bool {
    let mut chars = Charset::Utf8.chars(earlier);
    chars.next_back();
    later.starts_with(chars.as_bytes())
}

pub(super) fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

fn split<'a>(text: &'a [u8], memory: &mut Reservation, task: Task<'_>) -> Result<Vec<&'a [u8]>> {
    let count = memchr::memchr_iter(b'\n', text).count() + 1;
    memory.grow(count * size_of::<&[u8]>())?;
    task.tick_by(count / 64)?;
    let mut lines = Vec::with_capacity(count);
    lines.extend(line_spans(text, b'\n').map(|span| &text[span.start..text.len().min(span.end + 1)]));
    Ok(lines)
}

/// How many lines at the start and at the end stay out of the search. As many as the context are left in it.
fn shared_ends([old, new]: &[Vec<&[u8]>; 2], settings: &Settings) -> (usize, usize) {
    let horizon = settings.horizon.max(settings.context);
    let is_same = |(old, new): &(&&[u8], &&[u8])| {
        if settings.format.is_ed() { without_newline(old) == without_newline(new) } else { old == new }
    };
    let head = old.iter().zip(new).take_while(is_same).count().saturating_sub(horizon);
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    (head, tail.saturating_sub(horizon))
}

/// What is left of a line without the differences that do not count.
fn essence<'a>(
    line: &'a [u8],
    settings: &Settings,
    charset: Charset,
    memory: &mut Reservation,
) -> Result<Cow<'a, [u8]>> {
    let Settings { spacing, ignores_tabs, ignores_case, tab_size, .. } = *settings;
    let mut text = if settings.format.is_ed() { without_newline(line) } else { line };
    if spacing >= Spacing::IgnoreTrailing {
        text = trim_end(text, charset);
    }
    let ignores_tabs = ignores_tabs && spacing <= Spacing::IgnoreTrailing;
    if spacing <= Spacing::IgnoreTrailing && !ignores_tabs && !ignores_case {
        return Ok(Cow::Borrowed(text));
    }
    memory.grow(text.len())?;
    let mut essence = Vec::with_capacity(text.len());
    let mut column = 0usize;
    for c in charset.chars(text) {
        match c {
            _ if spacing > Spacing::IgnoreTrailing && c.is(Class::Space) => {
                if spacing == Spacing::IgnoreAmount && essence.last() != Some(&b' ') {
                    essence.push(b' ');
                }
                continue;
            }
            Char::Valid('\t') if ignores_tabs => {
                let spaces = tab_size - column % tab_size;
                memory.grow(spaces)?;
                essence.resize(essence.len() + spaces, b' ');
                column = 0;
                continue;
            }
            Char::Valid('\u{8}') => column = column.saturating_sub(1),
            Char::Valid('\r') => column = 0,
            _ => column += columns(c),
        }
        if ignores_case { c.to_lower() } else { c }.push_to(&mut essence);
    }
    Ok(Cow::Owned(essence))
}

/// The columns that diff gives a character.
pub(super) fn columns(c: Char) -> usize {
    c.width().unwrap_or(usize::from(matches!(c, Char::Invalid(_))))
}

fn trim_end(text: &[u8], charset: Charset) -> &[u8] {
    let spaces = charset.chars(text).rev().take_while(|c| c.is(Class::Space));
    &text[..text.len() - spaces.map(Char::byte_len).sum::<usize>()]
}

fn are_excused<'a>(cx: &Context<'_>, lines: impl Iterator<Item = &'a [u8]>, settings: &Settings) -> Result<bool> {
    for line in lines.map(without_newline) {
        let content = if settings.spacing >= Spacing::IgnoreTrailing { trim_end(line, cx.charset) } else { line };
        if settings.ignores_blank_lines && content.is_empty() {
            continue;
        }
        match &settings.ignored_lines {
            Some(pattern) if pattern.is_match(line, cx.task)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}
