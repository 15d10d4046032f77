//! `--check`: reads lists of sums, and compares the files that they name.

use bstr::ByteSlice;
use wentle_vfs::{Access, Errno};

use super::algorithm::Algorithm;
use super::print::Notation;
use crate::common::nul::before_nul;
use crate::{Context, Effects, Failure, Invocation, Recover, Result, bytes};

pub(super) struct Check {
    pub accepted: Accepted,
    pub ignores_missing: bool,
    pub is_strict: bool,
    pub report: Report,
    pub lists: Vec<Vec<u8>>,
}

/// Which lines a list may have. Only cksum reads base64, and tags such as `SHA2-256`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Accepted {
    /// Those of a program that has one algorithm.
    Own(Algorithm),
    Chosen(Algorithm),
    Sha2,
    AnyTagged,
}

/// How much is said. Each level adds to the one before.
#[derive(Default, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Report {
    Nothing,
    Failures,
    #[default]
    Successes,
    MalformedLines,
}

#[derive(Default)]
struct Tally {
    malformed: u64,
    well_formed: u64,
    unreadable: u64,
    mismatched: u64,
    matched: u64,
}

impl Invocation for Check {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.lists);
        effects.unknown_paths(Access::Read, "the files that the lists of checksums name");
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let tag = match self.accepted {
            Accepted::Own(algorithm) | Accepted::Chosen(algorithm) => algorithm.tag(),
            Accepted::Sha2 => "SHA2",
            Accepted::AnyTagged => "CRC",
        };
        let mut parser = Parser { accepted: self.accepted, has_marks: None, tag };
        let mut has_failed = false;
        for list in &self.lists {
            has_failed |= !self.check_list(cx, &mut parser, list)?;
        }
        Ok(has_failed.into())
    }
}

impl Check {
    fn check_list(&self, cx: &mut Context<'_>, parser: &mut Parser, list: &[u8]) -> Result<bool> {
        let mut input = match cx.open_operand(list)? {
            Ok(input) => input,
            Err(errno) => return cx.file_error(list, errno).map(|()| false),
        };
        let title = cx.charset.quote_name(if list == b"-" { b"standard input" } else { list });
        let mut tally = Tally::default();
        for number in 1_u64.. {
            cx.task.tick()?;
            let line = match input.line(b'\n').read_error()? {
                Ok(Some(line)) => line.strip_suffix(b"\n").unwrap_or(line),
                Ok(None) => break,
                Err(_) => return cx.warn(format!("{title}: read error")).map(|()| false),
            };
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if matches!(line, [] | [b'#', ..]) {
                continue;
            }
            if let Some(entry) = parser.entry(line)?.filter(|entry| list != b"-" || entry.name != b"-") {
                self.check_file(cx, &entry, &mut tally)?;
            } else {
                tally.malformed += 1;
                if self.report == Report::MalformedLines {
                    cx.warn(format!("{title}: {number}: improperly formatted {} checksum line", parser.tag))?;
                }
            }
        }
        self.sum_up(cx, &title, &tally)?;
        Ok(tally.matched > 0 && tally.unreadable + tally.mismatched == 0 && !(self.is_strict && tally.malformed > 0))
    }

    fn check_file(&self, cx: &mut Context<'_>, entry: &Entry<'_>, tally: &mut Tally) -> Result<()> {
        tally.well_formed += 1;
        let (count, verdict, level) = match entry.algorithm.sum_operand(cx, &entry.name)? {
            Ok(sum) if entry.matches(&sum.digest) => (&mut tally.matched, "OK", Report::Successes),
            Ok(_) => (&mut tally.mismatched, "FAILED", Report::Failures),
            Err(Errno::NotFound) if self.ignores_missing => return Ok(()),
            Err(errno) => {
                cx.file_error(&entry.name, errno)?;
                (&mut tally.unreadable, "FAILED open or read", Report::Failures)
            }
        };
        *count += 1;
        if self.report >= level {
            cx.out.write(bytes![cx.charset.quote_name(&entry.name), ": ", verdict, "\n"])?;
        }
        Ok(())
    }

    fn sum_up(&self, cx: &mut Context<'_>, title: &str, tally: &Tally) -> Result<()> {
        if tally.well_formed == 0 {
            return cx.warn(format!("{title}: no properly formatted checksum lines found"));
        }
        if self.report == Report::Nothing {
            return Ok(());
        }
        for (count, one, several, fault) in [
            (tally.malformed, "line is", "lines are", "improperly formatted"),
            (tally.unreadable, "listed file", "listed files", "could not be read"),
            (tally.mismatched, "computed checksum", "computed checksums", "did NOT match"),
        ] {
            if count > 0 {
                cx.warn(format!("WARNING: {count} {} {fault}", if count == 1 { one } else { several }))?;
            }
        }
        if self.ignores_missing && tally.matched == 0 {
            cx.warn(format!("{title}: no file was verified"))?;
        }
        Ok(())
    }
}

/// One line of a list.
struct Entry<'l> {
    algorithm: Algorithm,
    digest: &'l [u8],
    name: Vec<u8>,
}

impl Entry<'_> {
    fn matches(&self, digest: &[u8]) -> bool {
        Notation::Hex.write(digest).eq_ignore_ascii_case(self.digest) || Notation::Base64.write(digest) == self.digest
    }
}

/// The algorithm, the digest and the name of a line, as it is written.
type Parts<'l> = (Algorithm, &'l [u8], &'l [u8]);

struct Parser {
    accepted: Accepted,
    /// Whether a space or a `*` stands before each name. The first untagged line settles that.
    has_marks: Option<bool>,
    /// What a malformed line is said to have been meant for.
    tag: &'static str,
}

impl Parser {
    fn entry<'l>(&mut self, line: &'l [u8]) -> Result<Option<Entry<'l>>> {
        let line = after_blanks(line);
        let (is_escaped, line) = line.strip_prefix(b"\\").map_or((false, line), |rest| (true, rest));
        if self.accepted == Accepted::AnyTagged && ["BLAKE2b", "SHA3-", "SM3"].iter().any(|it| line.starts_with_str(it))
        {
            return Err(Failure::unsupported("checking a BLAKE2b, SHA-3 or SM3 sum", "use sha256sum"));
        }
        let parts = self.tagged(line).or_else(|| self.untagged(line));
        Ok(parts.and_then(|(algorithm, digest, name)| {
            let name = if is_escaped { unescaped(name)? } else { before_nul(name).to_vec() };
            Some(Entry { algorithm, digest, name })
        }))
    }

    fn algorithms(&self) -> &[Algorithm] {
        match &self.accepted {
            Accepted::Own(algorithm) | Accepted::Chosen(algorithm) => std::slice::from_ref(algorithm),
            Accepted::Sha2 => Algorithm::SHA2,
            Accepted::AnyTagged => Algorithm::DIGESTS,
        }
    }

    /// Reads `TAG (NAME) = DIGEST`.
    fn tagged<'l>(&mut self, line: &'l [u8]) -> Option<Parts<'l>> {
        let (tag, rest) = line.split_once_str("(")?;
        let tag = tag.strip_suffix(b" ").unwrap_or(tag);
        let tag = match tag.strip_prefix(b"SHA2-") {
            Some(bits) if !matches!(self.accepted, Accepted::Own(_)) => &bytes!["SHA", bits],
            _ => tag,
        };
        let algorithm = *self.algorithms().iter().find(|algorithm| algorithm.tag().as_bytes() == tag)?;
        if self.accepted == Accepted::AnyTagged {
            self.tag = algorithm.tag();
        }
        let (name, rest) = rest.rsplit_once_str(")")?;
        let digest = after_blanks(after_blanks(rest).strip_prefix(b"=")?);
        self.is_digest(algorithm, digest).then_some((algorithm, digest, name))
    }

    /// Reads `DIGEST  NAME`, `DIGEST *NAME` or `DIGEST NAME`.
    fn untagged<'l>(&mut self, line: &'l [u8]) -> Option<Parts<'l>> {
        let end = line.find_byteset(b" \t").filter(|_| self.accepted != Accepted::AnyTagged)?;
        let (digest, rest) = (&line[..end], &line[end + 1..]);
        let algorithm = *self.algorithms().iter().find(|&&algorithm| self.is_digest(algorithm, digest))?;
        let is_marked = match rest {
            [] => return None,
            [b' ' | b'*', _, ..] => true,
            _ => false,
        };
        match *self.has_marks.get_or_insert(is_marked) {
            true => is_marked.then(|| (algorithm, digest, &rest[1..])),
            false => Some((algorithm, digest, rest)),
        }
    }

    fn is_digest(&self, algorithm: Algorithm, text: &[u8]) -> bool {
        let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
        let is_base64 = !matches!(self.accepted, Accepted::Own(_))
            && (text.len(), digits.len()) == (algorithm.bits().div_ceil(24) * 4, algorithm.bits().div_ceil(6))
            && digits.iter().all(|&digit| crate::common::base_encoding::BASE64.value(digit).is_some());
        is_base64 || text.len() == algorithm.bits() / 4 && text.iter().all(u8::is_ascii_hexdigit)
    }
}

fn after_blanks(text: &[u8]) -> &[u8] {
    &text[text.find_not_byteset(b" \t").unwrap_or(text.len())..]
}

fn unescaped(name: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = name.iter();
    let mut plain = Vec::new();
    while let Some(&byte) = bytes.next() {
        plain.push(match byte {
            0 => return None,
            b'\\' => match bytes.next()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b'\\' => b'\\',
                _ => return None,
            },
            _ => byte,
        });
    }
    Some(plain)
}
