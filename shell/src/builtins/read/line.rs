//! Takes a line from a stream, and not a byte more: the next reader gets the rest.

use std::ops::Range;
use std::time::Duration;

use wentle_commands::Stream;
use wentle_commands::common::charset::Charset;
use wentle_vfs::Errno;

use crate::exec::{Flow, Interpreter};

/// What to read.
pub struct Request {
    pub delimiter: Option<u8>,
    /// The most characters.
    pub count: Option<usize>,
    pub timeout: Option<Duration>,
    /// Whether a backslash is an ordinary character.
    pub is_raw: bool,
}

/// What was read, without its delimiter, its backslashes and any NUL.
#[derive(Default)]
pub struct Line {
    pub text: Vec<u8>,
    /// Where in `text` the characters are that a backslash protected, in order.
    pub escaped: Vec<usize>,
    /// Whether the input ended after a backslash, for which `text` ends in [`ESCAPE_MARK`].
    ends_in_escape: bool,
}

/// What bash keeps in place of a backslash. It shows in a value that has nothing else.
pub const ESCAPE_MARK: &[u8] = b"\x01";

impl Line {
    /// The value of a part of the text.
    pub fn value(&self, part: Range<usize>) -> &[u8] {
        let drops_mark = self.ends_in_escape && part.end == self.text.len() && part.len() > 1;
        &self.text[part.start..part.end - usize::from(drops_mark)]
    }
}

/// Why reading ended.
#[derive(Clone, Copy)]
pub enum End {
    Complete,
    OfInput,
    Timeout,
    Error(Errno),
}

/// What the next byte is a part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Nothing,
    Escape,
    /// The UTF-8 character that starts here in the text.
    Character(usize),
}

struct Reading<'a> {
    request: &'a Request,
    line: Line,
    within: Within,
    characters: usize,
}

impl Request {
    pub fn read(&self, shell: &Interpreter<'_>, stream: &Stream) -> Flow<(Line, End)> {
        let clock = shell.task.budget().clock();
        let deadline = self.timeout.map(|timeout| clock.elapsed().saturating_add(timeout));
        let mut reading = Reading { request: self, line: Line::default(), within: Within::Nothing, characters: 0 };
        let mut piece = Vec::new();
        let end = loop {
            // No character takes less than a byte, so this many bytes cannot be too many.
            let most = self.count.map_or(usize::MAX, |count| count - reading.characters);
            if most == 0 {
                break End::Complete;
            }
            if let Some(left) = deadline.map(|deadline| deadline.saturating_sub(clock.elapsed()))
                && (left.is_zero() && !piece.is_empty() || !stream.wait_readable(shell.task, left)?)
            {
                break End::Timeout;
            }
            piece.clear();
            match stream.read_through(shell.task, &mut piece, most, self.delimiter.unwrap_or(0))? {
                Ok(0) => break End::OfInput,
                Ok(_) => shell.make_room(reading.line.text.len() + size_of_val(&reading.line.escaped[..]))?,
                Err(errno) => break End::Error(errno),
            }
            if reading.take(&piece, shell.charset_for(&piece)) {
                break End::Complete;
            }
        };
        if reading.within == Within::Escape {
            reading.line.text.extend_from_slice(ESCAPE_MARK);
            reading.line.ends_in_escape = true;
        }
        Ok((reading.line, end))
    }
}

impl Reading<'_> {
    /// Adds bytes of which only the last can be the delimiter, and says whether the line has ended.
    fn take(&mut self, piece: &[u8], charset: Charset) -> bool {
        let ended = self.request.delimiter.and_then(|delimiter| piece.strip_suffix(&[delimiter]));
        let body = ended.unwrap_or(piece);
        let backslash = if self.request.is_raw { 0 } else { b'\\' };
        let is_plain = self.within == Within::Nothing
            && memchr::memchr2(0, backslash, piece).is_none_or(|at| at == body.len() && piece[at] == 0)
            && (charset == Charset::Bytes || self.request.count.is_none() && str::from_utf8(body).is_ok());
        if !is_plain {
            return piece.iter().any(|&byte| self.take_byte(byte, charset));
        }
        self.line.text.extend_from_slice(body);
        self.characters += body.len();
        ended.is_some()
    }

    fn take_byte(&mut self, byte: u8, charset: Charset) -> bool {
        let text = &mut self.line.text;
        let mut start = text.len();
        match std::mem::replace(&mut self.within, Within::Nothing) {
            Within::Escape if byte == b'\n' || byte == 0 => return false,
            Within::Escape => self.line.escaped.push(start),
            // Bash takes the byte that spoils a character as a part of it, even if that is the delimiter.
            Within::Character(earlier) => start = earlier,
            Within::Nothing if byte == b'\\' && !self.request.is_raw => {
                self.within = Within::Escape;
                return false;
            }
            Within::Nothing if Some(byte) == self.request.delimiter => return true,
            Within::Nothing if byte == 0 => return false,
            Within::Nothing => {}
        }
        text.extend(Some(byte).filter(|&byte| byte != 0));
        let is_unfinished = charset == Charset::Utf8
            && !byte.is_ascii()
            && str::from_utf8(&text[start..]).is_err_and(|error| error.error_len().is_none());
        if is_unfinished {
            self.within = Within::Character(start);
        } else {
            self.characters += 1;
        }
        false
    }
}
