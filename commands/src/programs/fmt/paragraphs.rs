//! Gathers lines into paragraphs of words, and prints them.

use wentle_runtime::Task;

use super::breaks::{self, Measure, Word};
use super::{Fmt, Shape};
use crate::{Context, Input, Output, Result};

/// Of a paragraph with more words or bytes than these, the start is printed before the rest is read.
const MOST_WORDS: usize = 998;
const MOST_BYTES: usize = 5000;
/// How far the lines under a tag are indented when the input does not show it.
const TAG_INDENT: usize = 3;

/// A line, read up to its first word.
struct Line<'a> {
    prefix_column: usize,
    column: usize,
    rest: &'a [u8],
    has_newline: bool,
}

struct Filler<'a, 'o> {
    fmt: &'a Fmt,
    out: &'a mut Output<'o>,
    task: Task<'o>,
    /// Once the input has had a tab, the output has them too.
    uses_tabs: bool,
    lines: usize,
    prefix_column: usize,
    measure: Measure,
    text: Vec<u8>,
    words: Vec<Word>,
}

pub(super) fn refill(fmt: &Fmt, cx: &mut Context<'_>, mut input: Input<'_>) -> Result<()> {
    let measure = Measure { width: fmt.width, goal: fmt.goal, indents: [0, 0], line_above: 0 };
    let (out, task, text, words) = (&mut cx.out, cx.task, Vec::new(), Vec::new());
    let mut filler = Filler { fmt, out, task, uses_tabs: false, lines: 0, prefix_column: 0, measure, text, words };
    while let Some(line) = input.line(b'\n')? {
        filler.take(line)?;
    }
    if filler.lines == 1 {
        filler.set_indent(None);
    }
    filler.finish()
}

impl Filler<'_, '_> {
    fn take(&mut self, line: &[u8]) -> Result<()> {
        let line = self.read_margin(line);
        let has_words = !line.rest.is_empty() && line.column >= line.prefix_column + self.fmt.prefix.width;
        let may_join = has_words && line.prefix_column == self.prefix_column;
        if self.lines == 1 {
            self.set_indent(may_join.then_some(line.column));
        }
        let joins = match self.fmt.shape {
            Shape::SingleLine => false,
            Shape::Tagged if line.column == self.measure.indents[0] => false,
            _ => may_join && self.lines > 0 && line.column == self.measure.indents[1],
        };
        if !joins {
            self.finish()?;
            if !has_words || line.prefix_column < self.fmt.prefix.spaces_before {
                return self.copy(&line);
            }
            (self.prefix_column, self.measure.indents[0]) = (line.prefix_column, line.column);
        }
        self.lines += 1;
        self.read_words(line)
    }

    /// Decides how the lines after the first are indented, given the column of the second if there may be one.
    fn set_indent(&mut self, second: Option<usize>) {
        let [first, before] = self.measure.indents;
        self.measure.indents[1] = match (self.fmt.shape, second) {
            (Shape::Crown, Some(second)) => second,
            (Shape::Tagged, Some(second)) if second != first => second,
            (Shape::Tagged, _) if before != first => before,
            (Shape::Tagged, _) if first == 0 => TAG_INDENT,
            (Shape::Tagged, _) => 0,
            _ => first,
        };
    }

    fn skip_blanks(&mut self, line: &mut Line<'_>) {
        while let [blank @ (b' ' | b'\t'), rest @ ..] = line.rest {
            self.uses_tabs |= *blank == b'\t';
            line.column = if *blank == b'\t' { line.column / 8 * 8 + 8 } else { line.column + 1 };
            line.rest = rest;
        }
    }

    fn read_margin<'l>(&mut self, text: &'l [u8]) -> Line<'l> {
        let (prefix, rest) = (&self.fmt.prefix, text.strip_suffix(b"\n").unwrap_or(text));
        let mut line = Line { prefix_column: 0, column: 0, rest, has_newline: rest.len() < text.len() };
        self.skip_blanks(&mut line);
        line.prefix_column = if prefix.text.is_empty() { line.column.min(prefix.spaces_before) } else { line.column };
        let matched = prefix.text.iter().zip(line.rest).take_while(|(wanted, byte)| wanted == byte).count();
        (line.column, line.rest) = (line.column + matched, &line.rest[matched..]);
        if matched == prefix.text.len() {
            self.skip_blanks(&mut line);
        }
        line
    }

    fn read_words(&mut self, mut line: Line<'_>) -> Result<()> {
        while !line.rest.is_empty() {
            let length = 1 + line.rest[1..].iter().take_while(|byte| !matches!(byte, b' ' | b'\t'..=b'\r')).count();
            let (mut word, rest) = line.rest.split_at(length);
            while self.text.len() + word.len() > MOST_BYTES {
                if self.words.is_empty() {
                    self.set_indent(Some(line.column));
                    self.out.write(&word[..MOST_BYTES])?;
                    word = &word[MOST_BYTES..];
                } else {
                    self.make_room(line.column)?;
                }
            }
            let end = line.column + word.len();
            (line.column, line.rest) = (end, rest);
            self.skip_blanks(&mut line);
            if self.words.len() == MOST_WORDS {
                self.make_room(line.column)?;
            }
            self.push_word(word, line.column - end, &line);
        }
        Ok(())
    }

    fn push_word(&mut self, word: &[u8], space: usize, line: &Line<'_>) {
        let ends_line = line.rest.is_empty();
        let has_period =
            word.iter().rfind(|byte| !b")]'\"\0".contains(byte)).map_or(word[0] == 0, |last| b".?!".contains(last));
        let ends_sentence = has_period && (ends_line || space > 1);
        self.text.extend_from_slice(word);
        self.words.push(Word {
            span: self.text.len() - word.len()..self.text.len(),
            space: if ends_line || self.fmt.is_uniform { 1 + usize::from(ends_sentence) } else { space },
            opens: b"(['`\"\0".contains(&word[0]),
            ends_in_punctuation: word.last().is_some_and(u8::is_ascii_punctuation),
            has_period,
            ends_sentence,
        });
    }

    /// Prints the first lines of a paragraph that has grown too long.
    fn make_room(&mut self, column: usize) -> Result<()> {
        self.set_indent(Some(column));
        let choices = breaks::choose(&self.words, &self.measure);
        self.print(&choices, breaks::cut(&choices))
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(last) = self.words.last_mut() {
            (last.has_period, last.ends_sentence) = (true, true);
            self.print(&breaks::choose(&self.words, &self.measure), self.words.len())?;
        }
        (self.lines, self.measure.line_above) = (0, 0);
        Ok(())
    }

    /// Prints the words before `end`, and forgets them.
    fn print(&mut self, choices: &[breaks::Choice], end: usize) -> Result<()> {
        self.task.tick_by(self.words.len())?;
        let mut start = 0;
        while start < end {
            let mut column = self.pad(0, self.prefix_column)? + self.fmt.prefix.text.len();
            self.out.write(&self.fmt.prefix.text)?;
            let mut target = self.measure.indents[usize::from(start > 0)];
            for at in start..choices[start].next {
                column = self.pad(column, target)? + self.words[at].span.len();
                self.out.write(&self.text[self.words[at].span.clone()])?;
                target = column + self.words[at].space;
            }
            self.out.write_byte(b'\n')?;
            (self.measure.line_above, start) = (column, choices[start].next);
        }
        self.words.drain(..end);
        let printed = self.words.first().map_or(self.text.len(), |word| word.span.start);
        self.text.drain(..printed);
        self.words.iter_mut().for_each(|word| word.span = word.span.start - printed..word.span.end - printed);
        Ok(())
    }

    /// Prints blanks from one column up to another, and gives the column that it has reached.
    fn pad(&mut self, from: usize, to: usize) -> Result<usize> {
        let last_stop = to / 8 * 8;
        let uses_tabs = self.uses_tabs && from + 1 < last_stop;
        self.out.pad(b'\t', if uses_tabs { to / 8 - from / 8 } else { 0 })?;
        self.out.pad(b' ', to.saturating_sub(if uses_tabs { last_stop } else { from }))?;
        Ok(from.max(to))
    }

    /// Prints a line that belongs to no paragraph.
    fn copy(&mut self, line: &Line<'_>) -> Result<()> {
        let prefix = &self.fmt.prefix.text;
        let has_margin = line.column > line.prefix_column;
        if has_margin || !line.rest.is_empty() {
            let matched = prefix.len().min(line.column - line.prefix_column);
            let column = self.pad(0, line.prefix_column)? + matched;
            self.out.write(&prefix[..matched])?;
            if !line.rest.is_empty() {
                self.pad(column, line.column)?;
            }
            self.out.write(line.rest)?;
        }
        let is_only_margin = has_margin && line.rest.is_empty() && line.column >= line.prefix_column + prefix.len();
        if line.has_newline || is_only_margin { self.out.write_byte(b'\n') } else { Ok(()) }
    }
}
