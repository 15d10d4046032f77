//! Turns pieces of text into lines: indents them, breaks what is too long, and lines up the comments at their ends.
//!
//! A *group* is a run of pieces whose later lines are indented together: a block, a pipeline, a command's words. An
//! optional break is taken if its group's share of the line is too wide. The widths are running totals, so that costs
//! the same at any depth. And since a break that was taken is kept the next time, which leaves every other share as
//! narrow as it was or narrower, a second run takes no more of them.

use std::borrow::Cow;
use std::iter::repeat_n;
use std::ops::Range;

use bstr::ByteSlice;

const WIDTH: usize = 80;
const INDENT: usize = 2;
/// Deeper lines get no more, so that the result is never many times the size of the text.
const DEEPEST_INDENT: usize = 64;

enum Piece<'a> {
    Text(Cow<'a, [u8]>),
    /// Whole lines that get no indentation.
    Lines(&'a [u8]),
    LastComment(&'a [u8]),
    Newline,
    Open,
    Hang,
    Close,
    /// With the indices of its group and its line.
    OptionalBreak(usize, usize),
}

#[derive(Default)]
pub struct Page<'a> {
    pieces: Vec<Piece<'a>>,
    /// The characters so far, by which groups and lines are measured.
    width: usize,
    groups: Vec<Range<usize>>,
    open_groups: Vec<usize>,
    /// Where each line ends, were no optional break taken.
    line_ends: Vec<usize>,
}

impl<'a> Page<'a> {
    pub fn text(&mut self, text: impl Into<Cow<'a, [u8]>>) {
        let text = text.into();
        for (index, line) in text.split_str("\n").enumerate() {
            if index > 0 {
                self.line_ends.push(self.width);
            }
            self.width += line.chars().count();
        }
        self.pieces.push(Piece::Text(text));
    }

    pub fn lines(&mut self, lines: &'a [u8]) {
        self.pieces.push(Piece::Lines(lines));
    }

    /// A comment after the code of this line.
    pub fn last_comment(&mut self, comment: &'a [u8]) {
        self.pieces.push(Piece::LastComment(comment));
    }

    pub fn newline(&mut self) {
        self.line_ends.push(self.width);
        self.pieces.push(Piece::Newline);
    }

    pub fn open(&mut self) {
        self.open_groups.push(self.groups.len());
        self.groups.push(self.width..self.width);
        self.pieces.push(Piece::Open);
    }

    /// Indents the group's further lines.
    pub fn hang(&mut self) {
        self.pieces.push(Piece::Hang);
    }

    pub fn close(&mut self) {
        if let Some(group) = self.open_groups.pop() {
            self.groups[group].end = self.width;
        }
        self.pieces.push(Piece::Close);
    }

    /// A space, or a new and indented line if the innermost group is too wide.
    pub fn optional_break(&mut self) {
        self.width += 1;
        let line = self.line_ends.len();
        self.pieces.extend(self.open_groups.last().map(|&group| Piece::OptionalBreak(group, line)));
    }

    pub fn render(mut self) -> Vec<u8> {
        self.line_ends.push(self.width);
        let mut out = Output::default();
        for piece in &self.pieces {
            match *piece {
                Piece::Text(ref text) => out.text(text),
                Piece::Lines(lines) => out.bytes.extend_from_slice(lines),
                Piece::LastComment(comment) => out.last_comment(comment),
                Piece::Newline => out.bytes.push(b'\n'),
                Piece::Open => out.outer_indents.push(out.indent),
                Piece::Hang => out.hang(),
                Piece::Close => out.indent = out.outer_indents.pop().unwrap_or_default(),
                Piece::OptionalBreak(group, line) if out.line_indent + self.share(group, line) > WIDTH => {
                    out.hang();
                    out.bytes.push(b'\n');
                }
                Piece::OptionalBreak(..) => out.bytes.push(b' '),
            }
        }
        out.finish()
    }

    /// The width of the part of a group that is on a line.
    fn share(&self, group: usize, line: usize) -> usize {
        let line_start = line.checked_sub(1).map_or(0, |above| self.line_ends[above]);
        self.groups[group].end.min(self.line_ends[line]) - self.groups[group].start.max(line_start)
    }
}

#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    /// Of the next line.
    indent: usize,
    line_indent: usize,
    outer_indents: Vec<usize>,
    comments: Vec<LastComment>,
    /// Whether the last newline was inside a word, where blanks would count.
    is_in_word: bool,
}

/// A line that ends in a comment.
struct LastComment {
    line: Range<usize>,
    offset: usize,
    indent: usize,
    column: usize,
}

impl Output {
    fn text(&mut self, text: &[u8]) {
        if self.bytes.ends_with(b"\n") && !self.is_in_word {
            self.line_indent = self.indent.min(DEEPEST_INDENT);
            self.bytes.extend(repeat_n(b' ', self.line_indent));
        }
        self.bytes.extend_from_slice(text);
        self.is_in_word = self.bytes.ends_with(b"\n");
    }

    fn hang(&mut self) {
        self.indent = self.outer_indents.last().map_or(0, |outer| outer + INDENT);
    }

    fn last_comment(&mut self, comment: &[u8]) {
        let start = self.bytes.rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let (offset, column) = (self.bytes.len(), self.bytes[start..].chars().count());
        self.bytes.push(b' ');
        self.bytes.extend_from_slice(comment);
        if column <= WIDTH {
            self.comments.push(LastComment { line: start..self.bytes.len(), offset, indent: self.line_indent, column });
        }
    }

    /// Pads the comments of neighbouring lines to one column.
    fn finish(self) -> Vec<u8> {
        let mut padded = Vec::with_capacity(self.bytes.len());
        let mut copied = 0;
        let are_neighbours = |a: &LastComment, b: &LastComment| a.line.end + 1 == b.line.start && a.indent == b.indent;
        for run in self.comments.chunk_by(are_neighbours) {
            let column = run.iter().map(|comment| comment.column).max().unwrap_or_default();
            for comment in run {
                padded.extend_from_slice(&self.bytes[copied..comment.offset]);
                padded.extend(repeat_n(b' ', column - comment.column));
                copied = comment.offset;
            }
        }
        padded.extend_from_slice(&self.bytes[copied..]);
        padded
    }
}
