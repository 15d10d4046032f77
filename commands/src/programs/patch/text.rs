//! Reads the lines of a diff, which may be indented or have been through a system that uses CRLF.

/// A place in the diff.
#[derive(Default, Clone, Copy)]
pub(super) struct Place {
    pub offset: usize,
    /// How many lines come before it.
    pub line: usize,
}

/// What to take off each line.
#[derive(Default, Clone, Copy)]
pub(super) struct Margins {
    pub indent: usize,
    pub strips_returns: bool,
}

pub(super) struct Reader<'d> {
    pub diff: &'d [u8],
    pub place: Place,
    pub margins: Margins,
    /// How often a read has met a last line without a newline, since that was last reported.
    pub cut_reads: usize,
}

impl<'d> Reader<'d> {
    /// The next line that is not a comment, with its newline.
    pub fn line(&mut self) -> Option<Vec<u8>> {
        loop {
            let rest = &self.diff[self.place.offset..];
            let rest = &rest[indentation(rest, self.margins.indent).0..];
            let Some(end) = memchr::memchr(b'\n', rest) else {
                self.cut_reads += usize::from(!rest.is_empty());
                self.place.offset = self.diff.len();
                return None;
            };
            self.place = Place { offset: self.diff.len() - rest.len() + end + 1, line: self.place.line + 1 };
            match &rest[..end] {
                [b'#', ..] => {}
                [text @ .., b'\r'] if self.margins.strips_returns => return Some([text, b"\n"].concat()),
                _ => return Some(rest[..=end].to_vec()),
            }
        }
    }

    /// The next line, if `is_wanted` accepts it.
    pub fn line_if(&mut self, is_wanted: impl FnOnce(&[u8]) -> bool) -> Option<Vec<u8>> {
        let before = self.place;
        let line = self.line().filter(|line| is_wanted(line));
        if line.is_none() {
            self.place = before;
        }
        line
    }

    /// Takes the newline off `text` if `\ No newline at end of file` comes next. That line has no number.
    pub fn heed_missing_newline(&mut self, text: &mut Vec<u8>) {
        let rest = &self.diff[self.place.offset..];
        if rest.starts_with(b"\\") {
            self.place.offset += memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
            text.pop();
        }
    }
}

/// The length in bytes and in columns of the indentation of `line`, up to `most` columns. Shell archives indent with X.
pub(super) fn indentation(line: &[u8], most: usize) -> (usize, usize) {
    let (mut length, mut columns) = (0, 0);
    while columns < most {
        match line.get(length) {
            Some(b' ' | b'X') => columns += 1,
            Some(b'\t') => columns = (columns + 8) & !7,
            _ => break,
        }
        length += 1;
    }
    (length, columns)
}

/// The number that `text` starts with, saturating, and what follows it.
pub(super) fn leading_number(text: &[u8]) -> Option<(i64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let value = digits.iter().fold(0i64, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
    (!digits.is_empty()).then_some((value, rest))
}
