//! Writes code to a page, and fits in what waits for the end of a line: comments and the bodies of here-documents.

use std::mem;

use super::page::Page;
use super::source::Source;
use crate::syntax::ast::{Program, Span};

pub struct Writer<'a> {
    pub source: Source<'a>,
    pub page: Page<'a>,
    /// Those not yet written.
    comments: &'a [Span],
    /// The bodies that follow the current line.
    documents: Vec<Span>,
    line: Line,
    /// Whether what is being written has to stay on one line.
    is_flat: bool,
    pub is_in_substitution: bool,
}

/// What the current line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    /// Nothing, and it is the first of the text or of a block, where no blank line goes.
    First,
    Empty,
    Code,
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program) -> Self {
        Writer {
            source: Source(&program.source),
            page: Page::default(),
            comments: &program.comments,
            documents: Vec::new(),
            line: Line::First,
            is_flat: false,
            is_in_substitution: false,
        }
    }

    pub fn put(&mut self, text: &'a (impl AsRef<[u8]> + ?Sized)) {
        self.page.text(text.as_ref());
        self.line = Line::Code;
    }

    pub fn put_owned(&mut self, text: impl Into<Vec<u8>>) {
        self.page.text(text.into());
        self.line = Line::Code;
    }

    /// Writes a part of the text as it is, with any comments inside it.
    pub fn copy(&mut self, span: Span) {
        self.skip_comments(span);
        self.put(self.source.text(span));
    }

    /// Writes whole lines of the text as they are.
    pub fn copy_lines(&mut self, span: Span) {
        self.skip_comments(span);
        let lines = self.source.text(span);
        self.page.lines(lines);
        // After a backslash, a newline would be a continuation.
        if !matches!(lines.last(), Some(b'\n' | b'\\')) {
            self.page.newline();
        }
        self.line = Line::Empty;
    }

    fn skip_comments(&mut self, span: Span) {
        let inside = self.comments.iter().take_while(|comment| (span.start..span.end).contains(&comment.start));
        self.comments = &self.comments[inside.count()..];
    }

    pub fn has_comment_before(&self, offset: usize) -> bool {
        self.comments.first().is_some_and(|comment| comment.start < offset)
    }

    pub fn await_document(&mut self, body: Span) {
        self.documents.push(body);
    }

    pub fn awaits_document(&self) -> bool {
        !self.documents.is_empty()
    }

    /// Whether a line may end before `next`: not if that would move a here-document into the middle of a command.
    pub fn may_break_before(&self, next: usize) -> bool {
        self.documents.first().is_none_or(|body| body.start < next)
    }

    /// Ends the line, with the comment that ended it in the text if that is before `next`.
    fn end_line(&mut self, next: usize) {
        if self.line != Line::Code {
            return;
        }
        if let [comment, rest @ ..] = self.comments
            && comment.start < next
            && !self.source.starts_line(comment.start)
        {
            self.page.last_comment(self.source.text(*comment));
            self.comments = rest;
        }
        self.page.newline();
        self.line = Line::Empty;
        for body in mem::take(&mut self.documents) {
            self.copy_lines(body);
        }
    }

    /// Ends the line, and writes the comments before `next`.
    pub fn finish_lines(&mut self, next: usize) {
        self.end_line(next);
        while let [comment, rest @ ..] = self.comments
            && comment.start < next
        {
            self.comments = rest;
            self.keep_blank_line(comment.start);
            self.page.text(self.source.text(*comment));
            self.page.newline();
            self.line = Line::Empty;
        }
    }

    /// Starts a line for what is at `next` in the text.
    pub fn start_line(&mut self, next: usize) {
        self.finish_lines(next);
        self.keep_blank_line(next);
    }

    fn keep_blank_line(&mut self, next: usize) {
        if self.line != Line::First && self.source.follows_blank_line(next) {
            self.page.newline();
        }
    }

    /// Writes `inside`, which lies from `span.start` to `span.end` in the text, on indented lines of its own.
    pub fn block(&mut self, span: Span, inside: impl FnOnce(&mut Self)) {
        self.group(|writer| {
            writer.page.hang();
            writer.end_line(span.start);
            writer.line = Line::First;
            inside(writer);
            writer.finish_lines(span.end);
        });
    }

    /// Writes `inside` as one group of the page.
    pub fn group(&mut self, inside: impl FnOnce(&mut Self)) {
        self.page.open();
        wentle_runtime::grow_stack(|| inside(self));
        self.page.close();
    }

    /// Writes `inside` with no optional breaks.
    pub fn flat(&mut self, inside: impl FnOnce(&mut Self)) {
        let was_flat = mem::replace(&mut self.is_flat, true);
        inside(self);
        self.is_flat = was_flat;
    }

    /// A space, or a continuation if the text has one before `next`.
    pub fn space_before(&mut self, next: usize) {
        self.space(self.source.starts_line(next));
    }

    pub fn space(&mut self, is_continued: bool) {
        self.put(" ");
        if is_continued {
            self.put("\\");
            self.page.hang();
            self.page.newline();
        }
    }

    /// Writes an operator after which a line may end. `gap` is what lies between its operands.
    pub fn operator(&mut self, operator: &'static str, gap: Span, fit: Fit) {
        self.put(" ");
        self.put(operator);
        if self.source.has_newline(gap) && self.may_break_before(gap.end) {
            self.page.hang();
            self.start_line(gap.end);
        } else if fit == Fit::SameLine || self.is_flat || self.awaits_document() {
            self.put(" ");
        } else {
            self.page.optional_break();
        }
    }
}

/// Where an operand goes if the text has it on its operator's line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    SameLine,
    AnyLine,
}
