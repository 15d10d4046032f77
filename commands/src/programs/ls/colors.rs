//! Reads `LS_COLORS`, and picks each file's colour.

use wentle_vfs::{Kind, Metadata};

use super::entry::Entry;
use crate::common::pattern::{self, Pattern};
use crate::{Context, Result};

/// The values of `TERM` that get colours when `LS_COLORS` is not set.
const COLOR_TERMINALS: &str = "Eterm ansi *color* con[0-9]*x[0-9]* cons25 console cygwin *direct* dtterm gnome hurd \
    jfbterm konsole kterm linux linux-c mlterm putty rxvt* screen* st terminator tmux* vt100 vt220 xterm*";

/// What a two-letter name in `LS_COLORS` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Key {
    Left,
    Right,
    End,
    Reset,
    ClearLine,
    Normal,
    File,
    Directory,
    Link,
    Pipe,
    Device,
    Missing,
    Orphan,
    Executable,
    SetUser,
    SetGroup,
    Sticky,
    OtherWritable,
    StickyOtherWritable,
    Capability,
    /// For what the tree never holds: sockets, doors, block devices and hard links.
    Unused,
}

const KEYS: &[(&str, Key, Option<&str>)] = &[
    ("lc", Key::Left, Some("\x1b[")),
    ("rc", Key::Right, Some("m")),
    ("ec", Key::End, None),
    ("rs", Key::Reset, Some("0")),
    ("cl", Key::ClearLine, Some("\x1b[K")),
    ("no", Key::Normal, None),
    ("fi", Key::File, None),
    ("di", Key::Directory, Some("01;34")),
    ("ln", Key::Link, Some("01;36")),
    ("pi", Key::Pipe, Some("33")),
    ("cd", Key::Device, Some("01;33")),
    ("mi", Key::Missing, None),
    ("or", Key::Orphan, None),
    ("ex", Key::Executable, Some("01;32")),
    ("su", Key::SetUser, Some("37;41")),
    ("sg", Key::SetGroup, Some("30;43")),
    ("st", Key::Sticky, Some("37;44")),
    ("ow", Key::OtherWritable, Some("34;42")),
    ("tw", Key::StickyOtherWritable, Some("30;42")),
    ("ca", Key::Capability, None),
    ("so", Key::Unused, None),
    ("do", Key::Unused, None),
    ("bd", Key::Unused, None),
    ("mh", Key::Unused, None),
];

/// The codes for each type of file and each suffix.
pub(super) struct Palette {
    codes: [Option<Vec<u8>>; Key::Unused as usize + 1],
    /// Later ones win.
    suffixes: Vec<Suffix>,
}

struct Suffix {
    text: Vec<u8>,
    code: Vec<u8>,
    /// Set where the same suffix in another case has another code.
    case_matters: bool,
}

/// Why `LS_COLORS` cannot be read.
enum Mistake {
    /// In the entry with this name.
    Under([u8; 2]),
    Elsewhere,
}

impl Palette {
    /// `None` if nothing is to be coloured after all.
    pub fn from_environment(cx: &mut Context<'_>) -> Result<Option<Self>> {
        let mut palette = Self { codes: Default::default(), suffixes: Vec::new() };
        for &(_, key, default) in KEYS {
            palette.codes[key as usize] = default.map(Vec::from);
        }
        let Some(text) = cx.var("LS_COLORS").filter(|text| !text.is_empty()) else {
            return Ok(terminal_has_colors(cx)?.then_some(palette));
        };
        let Err(mistake) = palette.read(&text) else {
            palette.settle_case();
            return Ok(Some(palette));
        };
        if let Mistake::Under(name) = mistake {
            cx.warn(format!("unrecognized prefix: {}", cx.charset.quote(&name)))?;
        }
        cx.warn("unparsable value for LS_COLORS environment variable")?;
        Ok(None)
    }

    fn read(&mut self, mut text: &[u8]) -> Result<(), Mistake> {
        loop {
            match *text {
                [] => return Ok(()),
                [b':', ..] => text = &text[1..],
                [b'*', ..] => {
                    let (suffix, rest) = unescape(&text[1..], b":=").ok_or(Mistake::Elsewhere)?;
                    let rest = rest.strip_prefix(b"=").ok_or(Mistake::Elsewhere)?;
                    let (code, rest) = unescape(rest, b":").ok_or(Mistake::Elsewhere)?;
                    self.suffixes.push(Suffix { text: suffix, code, case_matters: false });
                    text = rest;
                }
                [first, second, b'=', ..] => {
                    let known = KEYS.iter().find(|(name, ..)| name.as_bytes() == [first, second]);
                    let entry = known.zip(unescape(&text[3..], b":"));
                    let (&(_, key, _), (code, rest)) = entry.ok_or(Mistake::Under([first, second]))?;
                    self.codes[key as usize] = Some(code);
                    text = rest;
                }
                _ => return Err(Mistake::Elsewhere),
            }
        }
    }

    /// Leaves the latest suffix first, and the latest code for each spelling.
    fn settle_case(&mut self) {
        let mut spellings = foldhash::HashSet::default();
        self.suffixes.reverse();
        self.suffixes.retain(|suffix| spellings.insert(suffix.text.clone()));
        let mut codes = foldhash::HashMap::<_, foldhash::HashSet<_>>::default();
        for suffix in &self.suffixes {
            codes.entry(suffix.text.to_ascii_lowercase()).or_default().insert(suffix.code.clone());
        }
        for suffix in &mut self.suffixes {
            suffix.case_matters = codes[&suffix.text.to_ascii_lowercase()].len() > 1;
        }
    }

    pub fn code(&self, key: Key) -> Option<&[u8]> {
        self.codes[key as usize].as_deref()
    }

    /// Whether `key` has a code that changes anything.
    pub fn colors(&self, key: Key) -> bool {
        !matches!(self.code(key), None | Some(b"" | b"0" | b"00"))
    }

    pub fn colors_links_as_targets(&self) -> bool {
        self.code(Key::Link) == Some(b"target")
    }

    /// The code for an entry's own name.
    pub fn for_name(&self, entry: &Entry) -> Option<&[u8]> {
        let as_target = self.colors_links_as_targets();
        let key = match entry.target_metadata() {
            Some(target) if as_target => self.key(target.kind, target.mode),
            None if entry.kind == Kind::Link && (as_target || self.colors(Key::Orphan)) => Key::Orphan,
            _ => self.key(entry.kind, entry.metadata.map_or(0, |metadata| metadata.mode)),
        };
        self.code_or_suffix(key, &entry.name.raw)
    }

    /// The code for the name after a link's arrow.
    pub fn for_target(&self, name: &[u8], metadata: Option<&Metadata>) -> Option<&[u8]> {
        match metadata {
            Some(metadata) => self.code_or_suffix(self.key(metadata.kind, metadata.mode), name),
            None => self.code(if self.colors(Key::Missing) { Key::Missing } else { Key::Orphan }),
        }
    }

    fn key(&self, kind: Kind, mode: u32) -> Key {
        let all = |bits| mode & bits == bits;
        let (plain, special): (_, &[(bool, Key)]) = match kind {
            Kind::File => (
                Key::File,
                &[(all(0o4000), Key::SetUser), (all(0o2000), Key::SetGroup), (mode & 0o111 != 0, Key::Executable)],
            ),
            Kind::Directory => (
                Key::Directory,
                &[(all(0o1002), Key::StickyOtherWritable), (all(0o2), Key::OtherWritable), (all(0o1000), Key::Sticky)],
            ),
            Kind::Link => (Key::Link, &[]),
            Kind::Pipe => (Key::Pipe, &[]),
            Kind::Device => (Key::Device, &[]),
        };
        special.iter().find(|&&(applies, key)| applies && self.colors(key)).map_or(plain, |&(_, key)| key)
    }

    fn code_or_suffix(&self, key: Key, name: &[u8]) -> Option<&[u8]> {
        let ends_name = |suffix: &&Suffix| {
            let end = &name[name.len().saturating_sub(suffix.text.len())..];
            if suffix.case_matters { end == suffix.text } else { end.eq_ignore_ascii_case(&suffix.text) }
        };
        let suffix = if key == Key::File { self.suffixes.iter().find(ends_name) } else { None };
        suffix.map_or_else(|| self.code(key), |suffix| Some(&suffix.code))
    }
}

fn terminal_has_colors(cx: &Context<'_>) -> Result<bool> {
    if cx.var("COLORTERM").is_some_and(|value| !value.is_empty()) {
        return Ok(true);
    }
    let Some(terminal) = cx.var("TERM") else { return Ok(false) };
    for known in COLOR_TERMINALS.split(' ') {
        if Pattern::new(known.as_bytes(), pattern::Options::fnmatch(cx.charset))?.matches(&terminal, cx.task)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Decodes `\e`, `\033`, `\x1b`, `^[` and their like up to one of `ends`, and gives the rest of the text too.
fn unescape<'a>(mut text: &'a [u8], ends: &[u8]) -> Option<(Vec<u8>, &'a [u8])> {
    let number = |text: &'a [u8], radix: u8| {
        let digits = text.iter().map_while(|&byte| char::from(byte).to_digit(radix.into()));
        digits.fold((0u8, text), |(number, rest), digit| {
            (number.wrapping_mul(radix).wrapping_add(digit as u8), &rest[1..])
        })
    };
    let mut decoded = Vec::new();
    while text.first().is_some_and(|byte| !ends.contains(byte)) {
        let byte;
        (byte, text) = match text {
            [b'\\', b'0'..=b'7', ..] => number(&text[1..], 8),
            [b'\\', b'x' | b'X', rest @ ..] => number(rest, 16),
            [b'\\', letter, rest @ ..] => {
                let named = b"abefnrtv?_".iter().position(|known| known == letter);
                (named.map_or(*letter, |at| b"\x07\x08\x1b\x0c\n\r\t\x0b\x7f "[at]), rest)
            }
            [b'^', letter @ b'@'..=b'~', rest @ ..] => (letter & 0x1f, rest),
            // GNU reads the question mark a second time.
            [b'^', b'?', ..] => (0x7f, &text[1..]),
            [] | [b'\\' | b'^', ..] => return None,
            [plain, rest @ ..] => (*plain, rest),
        };
        decoded.push(byte);
    }
    Some((decoded, text))
}
