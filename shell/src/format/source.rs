//! What the tree does not record about a text: where its author broke lines and left them blank.

use bstr::ByteSlice;

use crate::syntax::Joined;
use crate::syntax::ast::Span;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a [u8]);

pub fn between(start: usize, end: usize) -> Span {
    Span { start, end }
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

impl<'a> Source<'a> {
    pub fn text(self, span: Span) -> &'a [u8] {
        &self.0[span.start..span.end]
    }

    /// The bytes of `span`, without line continuations.
    pub fn joined(self, span: Span) -> Joined<'a> {
        Joined(self.text(span))
    }

    /// Whether only blanks precede `offset` on its line.
    pub fn starts_line(self, offset: usize) -> bool {
        matches!(without_last_blanks(&self.0[..offset]), [] | [.., b'\n'])
    }

    /// Whether `offset` starts a line, and the line above is blank.
    pub fn follows_blank_line(self, offset: usize) -> bool {
        let above = without_last_blanks(&self.0[..offset]).strip_suffix(b"\n");
        above.is_some_and(|above| without_last_blanks(above).ends_with(b"\n"))
    }

    /// Whether `token` is the last thing before `offset`.
    pub fn follows(self, offset: usize, token: &str) -> bool {
        self.0[..offset].rfind_not_byteset(b" \t\\\n").is_some_and(|last| self.0[..=last].ends_with(token.as_bytes()))
    }

    /// Whether a line ends in `span`, if only with a continuation.
    pub fn has_newline(self, span: Span) -> bool {
        self.text(span).contains(&b'\n')
    }

    /// Whether a line ends for bash in `gap`, which holds no word.
    pub fn ends_line(self, gap: Span) -> bool {
        self.joined(gap).any(|byte| matches!(byte, b'\n' | b'#'))
    }

    /// Whether `span` is on one line and has at most `most` bytes, leaving out those that a layout adds or removes.
    pub fn is_short(self, span: Span, most: usize) -> bool {
        let mut fixed = self.text(span).iter().filter(|&&byte| !is_blank(byte) && byte != b';');
        fixed.by_ref().take(most).all(|&byte| byte != b'\n') && fixed.next().is_none()
    }
}

fn without_last_blanks(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}
