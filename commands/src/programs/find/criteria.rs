//! Reads the arguments of each of the tests of `find`.

use std::cmp::Ordering;

use bstr::ByteSlice;
use wentle_vfs::Permission;

use super::expression::{Attribute, Bound, DAY, MINUTE, ModeMatch, Reference, SECOND, Setup, Stamp, Test, Window};
use super::options::Word;
use super::parser::{Parser, invalid_argument, unknown_predicate};
use super::{FILE_SYSTEM, regex_type};
use crate::common::count::CountSyntax;
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::mode_change::ModeChange;
use crate::common::pattern::{Options, Pattern};
use crate::common::regex;
use crate::{Failure, Result, bytes};

/// Far beyond any file's time, and far from overflow.
const LONGEST_AGE: f64 = 1e30;

impl Parser<'_> {
    pub fn test(&mut self, word: Word) -> Result<Test> {
        Ok(match word {
            Word::Name | Word::NameAnyCase => Test::Name(self.name_pattern(word == Word::NameAnyCase)?),
            Word::Path | Word::PathAnyCase => Test::Path(self.path_pattern(word == Word::PathAnyCase)?),
            Word::Target | Word::TargetAnyCase => Test::Target(self.pattern(word == Word::TargetAnyCase)?),
            Word::Regex | Word::RegexAnyCase => {
                let options = regex::Options::new(self.dialect, self.charset).fold_case(word == Word::RegexAnyCase);
                Test::Regex(Box::new(regex_type::compile(self.value()?, options)?))
            }
            Word::Type => Test::Type(self.types()?),
            Word::OtherType => Test::OtherType(self.types()?),
            Word::Empty => Test::Empty,
            Word::Readable => Test::May(Permission::Read),
            Word::Writable => Test::May(Permission::Write),
            Word::Executable => Test::May(Permission::Execute),
            Word::True => Test::Always(true),
            Word::False | Word::Orphan => Test::Always(false),
            Word::FileSystem => Test::Always(self.value()? == FILE_SYSTEM.as_bytes()),
            Word::Context => {
                self.value()?;
                return Err(Failure::fatal("invalid predicate -context: SELinux is not enabled."));
            }
            _ => Test::Attribute(self.attribute(word)?),
        })
    }

    fn attribute(&mut self, word: Word) -> Result<Attribute> {
        match word {
            Word::Size => self.size(),
            Word::Perm => self.mode(),
            Word::Days | Word::Minutes => self.age(if word == Word::Days { DAY } else { MINUTE }),
            Word::Newer => self.newer(Stamp::lettered(self.name[1]).unwrap_or(Stamp::Modified), Some(Stamp::Modified)),
            Word::NewerThan => self.newer_by_letters(),
            Word::Used => {
                let text = self.value()?;
                let invalid = || Failure::fatal(bytes!["Invalid argument ", text, " to -used"]);
                let (window, nanos) = span(text, DAY)?.ok_or_else(invalid)?;
                Ok(Attribute::Used { window, nanos })
            }
            Word::User => self.owner("user name or UID"),
            Word::Group => self.owner("group name or GID"),
            Word::Id => self.number().map(Attribute::Owner),
            Word::LinkCount => self.number().map(Attribute::LinkCount),
            Word::Inode => self.number().map(Attribute::Inode),
            Word::SameFile => {
                let file = Reference::InodeOf(self.value()?.to_vec(), self.settings.links);
                Ok(Attribute::SameFile { reference: self.reference(file) })
            }
            _ => Err(unknown_predicate(self.name)),
        }
    }

    fn pattern(&mut self, fold_case: bool) -> Result<Pattern> {
        let source = self.value()?;
        self.settings.patterns.push(source.to_vec());
        Ok(Pattern::new(source, Options::fnmatch(self.charset).fold_case(fold_case))?)
    }

    fn name_pattern(&mut self, fold_case: bool) -> Result<Pattern> {
        if self.warns && self.rest.first().is_some_and(|pattern| pattern.contains(&b'/') && pattern != b"/") {
            let instead = if fold_case { "-iwholename" } else { "-wholename" };
            let [name, slash, instead] = [self.name, b"/", instead.as_bytes()].map(|text| self.charset.quote(text));
            self.warn(format!(
                "{name} matches against basenames only, but the given pattern contains a directory separator \
                 ({slash}), thus the expression will evaluate to false all the time.  Did you mean {instead}?"
            ));
        }
        self.pattern(fold_case)
    }

    fn path_pattern(&mut self, fold_case: bool) -> Result<Pattern> {
        let source = self.rest.first().filter(|source| source.ends_with(b"/"));
        let pattern = self.pattern(fold_case)?;
        // Only a root can end with a slash.
        let is_root = |source: &[u8], root: &Vec<u8>| source == root || fold_case && source.eq_ignore_ascii_case(root);
        if let Some(source) = source.filter(|source| !self.settings.roots.iter().any(|root| is_root(source, root))) {
            self.warn(bytes![self.name, " ", source, " will not match anything because it ends with /."]);
        }
        Ok(pattern)
    }

    fn types(&mut self) -> Result<Vec<u8>> {
        let (name, mut rest) = (self.name, self.value()?);
        let mut letters = Vec::new();
        let message = loop {
            let Some(&letter) = rest.split_off_first() else {
                break match letters.is_empty() {
                    true => bytes!["Arguments to ", name, " should contain at least one letter"],
                    false => {
                        bytes!["Last file type in list argument to ", name, " is missing, i.e., list is ending on: ','"]
                    }
                };
            };
            if letter == b'D' {
                let reason = "Solaris doors are not supported on the platform find was compiled on.";
                break bytes![name, " D is not supported because ", reason];
            } else if !b"bcdflps".contains(&letter) {
                break bytes!["Unknown argument to ", name, ": ", [letter]];
            } else if letters.contains(&letter) {
                break bytes!["Duplicate file type '", [letter], "' in the argument list to ", name, "."];
            }
            letters.push(letter);
            match rest.split_off_first() {
                None => return Ok(letters),
                Some(b',') => {}
                Some(_) => break bytes!["Must separate multiple arguments to ", name, " using: ','"],
            }
        };
        Err(Failure::fatal(message))
    }

    fn size(&mut self) -> Result<Attribute> {
        let text = self.value()?;
        let (number, unit) = match text {
            [] => return Err(Failure::fatal("invalid null argument to -size")),
            [.., b'0'..=b'9'] => (text, 512),
            [number @ .., b'c'] => (number, 1),
            [number @ .., b'w'] => (number, 2),
            [number @ .., b'b'] => (number, 512),
            [number @ .., b'k'] => (number, 1 << 10),
            [number @ .., b'M'] => (number, 1 << 20),
            [number @ .., b'G'] => (number, 1 << 30),
            [.., other] => return Err(Failure::fatal(bytes!["invalid -size type `", [*other], "'"])),
        };
        let units = bound(number).ok_or_else(|| Failure::fatal(bytes!["Invalid argument `", text, "' to -size"]))?;
        Ok(Attribute::Size { units, unit })
    }

    fn mode(&mut self) -> Result<Attribute> {
        let text = self.value()?;
        let (how, mode) = match text {
            [b'-', mode @ ..] => (ModeMatch::All, mode),
            [b'/', mode @ ..] => (ModeMatch::Any, mode),
            _ => (ModeMatch::Exactly, text),
        };
        // `+111` once meant `/111`, and is refused so that it does not change its meaning in silence.
        let change = ModeChange::parse(mode).filter(|_| !matches!(text, [b'+', b'0'..=b'7', ..]));
        let change = change.ok_or_else(|| Failure::fatal(format!("invalid mode {}", self.charset.quote(text))))?;
        let bits = [false, true].map(|is_dir| change.apply(0, is_dir, 0));
        if how == ModeMatch::Any && bits == [0, 0] {
            self.warn(format!(
                "you have specified a mode pattern {} (which is equivalent to /000). The meaning of -perm /000 has now \
                 been changed to be consistent with -perm -000; that is, while it used to match no files, it now \
                 matches all files.",
                text.as_bstr()
            ));
        }
        Ok(Attribute::Mode(how, bits))
    }

    fn age(&mut self, unit: i128) -> Result<Attribute> {
        let text = self.value()?;
        let (window, mut nanos) = span(text, unit)?.ok_or_else(|| invalid_argument(text, self.name))?;
        // Days are rounded down and minutes up.
        if unit == DAY {
            nanos += if window == Window::After { SECOND } else { DAY };
        }
        let reference = self.reference(Reference::Ago { nanos, origin: self.origin });
        Ok(Attribute::Time { stamp: Stamp::lettered(self.name[1]).unwrap_or(Stamp::Modified), window, reference })
    }

    fn newer_by_letters(&mut self) -> Result<Attribute> {
        let (own, other) = (self.name[6], self.name[7]);
        if own == b'B' || other == b'B' {
            let message = "This system does not provide a way to find the birth time of a file.";
            self.settings.setup.push(Setup::Warn(message.into()));
        }
        let Some(stamp) = Stamp::lettered(own).filter(|_| b"acmt".contains(&other)) else {
            return Err(Failure::fatal(bytes!["invalid predicate `", self.name, "'"]));
        };
        if self.rest.is_empty() {
            return Err(Failure::fatal(format!("The {} test needs an argument", self.charset.quote(self.name))));
        }
        self.newer(stamp, Stamp::lettered(other))
    }

    /// Compares with a time of the file that the argument names, or else with the argument as a date.
    fn newer(&mut self, stamp: Stamp, of_file: Option<Stamp>) -> Result<Attribute> {
        let text = self.value()?.to_vec();
        let reference = self.reference(match of_file {
            Some(other) => Reference::TimeOf(text, self.settings.links, other),
            None => Reference::Date(text),
        });
        Ok(Attribute::Time { stamp, window: Window::After, reference })
    }

    fn owner(&mut self, what: &str) -> Result<Attribute> {
        let text = self.value()?;
        let id = if text == USER_NAME.as_bytes() { Ok(USER_ID.into()) } else { CountSyntax::PLAIN.parse(text) };
        let invalid = || bytes!["invalid ", what, " argument to ", self.name, ": ", self.charset.quote(text)];
        let id = id.ok().filter(|&id| id <= u32::MAX.into()).ok_or_else(|| Failure::fatal(invalid()))?;
        Ok(Attribute::Owner(Bound(Ordering::Equal, id)))
    }

    fn number(&mut self) -> Result<Bound> {
        let text = self.value()?;
        bound(text).ok_or_else(|| {
            Failure::fatal(bytes!["non-numeric argument to ", self.name, ": ", self.charset.quote(text)])
        })
    }
}

fn split_sign(text: &[u8]) -> (Ordering, &[u8]) {
    match text {
        [b'+', rest @ ..] => (Ordering::Greater, rest),
        [b'-', rest @ ..] => (Ordering::Less, rest),
        _ => (Ordering::Equal, text),
    }
}

fn bound(text: &[u8]) -> Option<Bound> {
    let (order, digits) = split_sign(text);
    Some(Bound(order, CountSyntax::PLAIN.parse(digits).ok()?))
}

/// Reads an age, which may have a fraction, as nanoseconds. An older file's time lies before it.
fn span(text: &[u8], unit: i128) -> Result<Option<(Window, i128)>> {
    let (order, digits) = split_sign(text);
    let spelled = digits.to_str_lossy();
    let whole = || CountSyntax::PLAIN.radix_prefixes().parse(digits).ok().map(|count| count as f64);
    let Some(count) = spelled.trim_ascii_start().parse::<f64>().ok().or_else(whole) else { return Ok(None) };
    if count.is_nan() {
        return Err(Failure::fatal(bytes!["invalid not-a-number argument: `", digits, "'"]));
    }
    if count.is_infinite() && digits.iter().any(u8::is_ascii_digit) {
        return Ok(None);
    }
    let window = match order {
        Ordering::Greater => Window::Before,
        Ordering::Less => Window::After,
        Ordering::Equal => Window::Within(unit),
    };
    let seconds = (count * (unit / SECOND) as f64).clamp(-LONGEST_AGE / 1e9, LONGEST_AGE / 1e9);
    Ok(Some((window, seconds as i128 * SECOND + (seconds.fract() * 1e9) as i128)))
}
