//! The one reader: a file's bytes as clean text, its front matter, its Markdown events and its lines.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::{Range, RangeInclusive};

use bstr::ByteSlice;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use wentle_runtime::{Reservation, Task};

use super::front_matter::FrontMatter;
use super::{Checked, Problem, nesting, yaml};
use crate::common::encoding::{Encoding, UTF8_MARK};
use crate::programs::jq::Value;
use crate::{Context, Result};

/// Tables stay off: the parser pads short rows, so a few kilobytes could take megabytes.
pub const SYNTAX: Options = Options::ENABLE_FOOTNOTES.union(Options::ENABLE_STRIKETHROUGH);

/// The parsers cannot be asked what they hold. They make at most two nodes for each of these bytes.
const MARKS: &[u8] = b"\n!#&)*+,-.:<>[\\]_`{|~";
const BYTES_PER_MARK: usize = 192;
/// The text, and the copies of parts of it in titles and links.
const TEXT_COPIES: usize = 4;
const LONGEST_FRONT_MATTER: usize = 1 << 20;

/// Closes a sentence or some emphasis, and is no part of the path or address before it.
const TRAILING_PUNCTUATION: &[char] =
    &['.', ',', ';', ':', '!', '?', '"', '\'', '*', '_', '~', '’', '”', '»', '…', '。', '，', '、'];

pub struct Document<'a> {
    /// The file without its byte-order mark.
    source: Cow<'a, [u8]>,
    /// `\n`, or `\r` in a file that has no other.
    line_end: u8,
    /// The same lines as valid UTF-8, each ended by `\n` alone.
    text: String,
    line_starts: Vec<usize>,
    front_matter: FrontMatter,
    task: Task<'a>,
    memory: RefCell<Reservation>,
}

impl<'a> Document<'a> {
    pub fn new<'cx: 'a>(cx: &Context<'cx>, file: &'a [u8]) -> Result<Self> {
        let mut memory = cx.reservation();
        memory.grow(file.len().saturating_mul(TEXT_COPIES))?;
        let source = without_byte_order_mark(file);
        let line_end = if source.contains(&b'\n') { b'\n' } else { b'\r' };
        let (mut text, mut line_starts) = (String::with_capacity(source.len() + 1), Vec::new());
        for line in source.split_inclusive(|&byte| byte == line_end) {
            cx.task.tick_by(1 + line.len() / 256)?;
            memory.grow(size_of::<usize>() * 2)?;
            line_starts.push(text.len());
            // A stray carriage return would end a line for the parsers and not for sed.
            text += &line.to_str_lossy().trim_end_matches(['\r', '\n']).replace('\r', " ");
            text.push('\n');
        }
        let front_matter = FrontMatter::find(&text);
        Ok(Self { source, line_end, text, line_starts, front_matter, task: cx.task, memory: memory.into() })
    }

    /// The front matter's value, which is an empty object if there is none.
    pub fn meta(&self) -> Checked<Value> {
        match &self.front_matter {
            FrontMatter::None => Ok(Ok(Value::object([]))),
            FrontMatter::Unclosed => Ok(Err(Problem::at(1, "front matter: no line of --- closes it"))),
            FrontMatter::Toml { .. } => Ok(Err(Problem::at(1, "front matter: it is TOML, and only YAML is read"))),
            FrontMatter::Yaml { content, .. } => {
                let text = &self.text[content.clone()];
                if text.len() > LONGEST_FRONT_MATTER {
                    return Ok(Err(Problem::at(1, "front matter: it is longer than 1 MiB")));
                }
                self.hold_parser_of(text)?;
                yaml::read(text, self.task)
            }
        }
    }

    /// The Markdown that follows the front matter. Offsets elsewhere are into this.
    pub fn body(&self) -> &str {
        &self.text[self.front_matter.end()..]
    }

    /// Gives `visit` each event of the body with its place, except the text of code blocks.
    pub fn walk(&self, mut visit: impl FnMut(Event<'_>, Range<usize>)) -> Checked {
        if let Some(offset) = nesting::too_deep(self.body()) {
            let message =
                format!("quotes or lists nest past column {}; read it with grep and sed", nesting::MOST_COLUMNS);
            return Ok(Err(Problem::at(self.line_at(offset), message)));
        }
        self.hold_parser_of(self.body())?;
        let mut in_code = false;
        for (event, place) in Parser::new_ext(self.body(), SYNTAX).into_offset_iter() {
            self.task.tick()?;
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                _ if in_code => {}
                _ => visit(event, place),
            }
        }
        Ok(Ok(()))
    }

    /// Charges for parsing `text`. The charge stays, since it also covers what is collected from the parser.
    fn hold_parser_of(&self, text: &str) -> Result<()> {
        let marks = text.bytes().filter(|byte| !byte.is_ascii_alphanumeric() && MARKS.contains(byte)).count();
        Ok(self.memory.borrow_mut().grow(marks.saturating_mul(BYTES_PER_MARK))?)
    }

    /// The file's line, from 1, at an offset in the body.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= self.front_matter.end() + offset)
    }

    pub fn last_line(&self) -> usize {
        self.line_starts.len()
    }

    /// These lines as they are in the file.
    pub fn source_lines(&self, lines: &RangeInclusive<usize>) -> impl Iterator<Item = &[u8]> {
        self.source.split_inclusive(|&byte| byte == self.line_end).take(*lines.end()).skip(lines.start() - 1)
    }
}

/// UTF-16 is turned into UTF-8, as no other command here could use a piece of it.
fn without_byte_order_mark(file: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::Auto.sniff(&file[..file.len().min(UTF8_MARK.len())]) {
        (Encoding::Raw, mark) => file[mark..].into(),
        (encoding, mark) => encoding.decode(&file[mark..]).into(),
    }
}

/// What an event adds to the text of a heading or a link, as a reader sees it.
pub fn visible_text<'e>(event: &'e Event<'_>) -> &'e str {
    match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::SoftBreak | Event::HardBreak => " ",
        _ => "",
    }
}

/// `text` with single spaces, so that it is one field of one line.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `word` without the punctuation of the sentence around it. A bracket stays if it closes one in the word.
pub fn without_trailing_punctuation(mut word: &str) -> &str {
    let mut unopened = word.matches(')').count().saturating_sub(word.matches('(').count());
    loop {
        word = word.trim_end_matches(TRAILING_PUNCTUATION);
        match word.strip_suffix(')') {
            Some(shorter) if unopened > 0 => (word, unopened) = (shorter, unopened - 1),
            _ => return word,
        }
    }
}
