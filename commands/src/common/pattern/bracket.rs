//! Bracket expressions, with what each dialect makes of a malformed one.

use super::{Dialect, Options};
use crate::common::charset::{Char, Class};

/// The characters that a bracket expression matches.
#[derive(Debug, Clone, Default)]
pub(super) struct Set {
    negated: bool,
    items: Vec<Item>,
}

#[derive(Debug, Clone, Copy)]
enum Item {
    Range(Char, Char),
    Class(Class),
}

impl Set {
    /// Classes see the character as it is, and ranges see it folded.
    pub fn contains(&self, character: Char, folded: Char) -> bool {
        let holds = |item: &Item| match *item {
            Item::Range(low, high) => (low..=high).contains(&folded),
            Item::Class(class) => character.is(class),
        };
        self.items.iter().any(holds) != self.negated
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }
}

/// What a `[` turned out to start.
pub(super) enum Bracket {
    /// A set, which takes this many bytes after the `[`.
    Set(Set, usize),
    /// Nothing closes it, so the `[` is text.
    Unclosed,
    /// It is so broken that the pattern matches nothing.
    Broken,
}

/// Reads the bracket expression whose `[` came just before `source`.
pub(super) fn parse(source: &[u8], options: Options) -> Bracket {
    let mut reader = Reader { rest: source, options, set: Set::default(), gave_up: false };
    match reader.items() {
        Ok(()) => Bracket::Set(reader.set, source.len() - reader.rest.len()),
        Err(failure) => failure,
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    options: Options,
    set: Set,
    /// `fnmatch` fails on reaching an unknown name, so only the items before it can match.
    gave_up: bool,
}

impl<'a> Reader<'a> {
    fn items(&mut self) -> Result<(), Bracket> {
        self.set.negated = self.eat(b"!") || self.eat(b"^");
        loop {
            self.item()?;
            if self.eat(b"]") {
                return if self.gave_up && self.set.negated { Err(Bracket::Broken) } else { Ok(()) };
            }
        }
    }

    fn item(&mut self) -> Result<(), Bracket> {
        if self.class() || self.equivalence() {
            return Ok(());
        }
        let low = self.end_point()?.map(|character| self.options.fold(character));
        let mut high = low;
        if !self.rest.starts_with(b"-]") && self.eat(b"-") {
            if self.rest.is_empty() {
                return Err(Bracket::Broken);
            }
            let folds_end = self.options.dialect != Dialect::Fnmatch;
            high = self.end_point()?.map(|character| if folds_end { self.options.fold(character) } else { character });
        }
        match low.zip(high) {
            Some((low, high)) => self.push(Item::Range(low, high)),
            None => self.unknown_name(),
        }
        Ok(())
    }

    /// Reads `[:name:]`, if that comes next.
    fn class(&mut self) -> bool {
        let Some(inside) = self.rest.strip_prefix(b"[:") else { return false };
        let bash = self.options.dialect == Dialect::Bash;
        let Some(name) = name_before(inside, b":]").filter(|name| bash || name.iter().all(u8::is_ascii_lowercase))
        else {
            if bash {
                // Bash drops the `[` of a class that is never closed.
                self.rest = &self.rest[1..];
            }
            return bash;
        };
        self.rest = &inside[name.len() + 2..];
        match &super::unescape(name)[..] {
            b"ascii" if bash => self.push(Item::Range(Char::Valid('\0'), Char::Valid('\x7F'))),
            b"word" if bash => {
                self.push(Item::Class(Class::Alnum));
                self.push(Item::Range(Char::Valid('_'), Char::Valid('_')));
            }
            name => match Class::named(name) {
                Some(class) => self.push(Item::Class(class)),
                None => self.unknown_name(),
            },
        }
        true
    }

    /// Reads `[=c=]`, if that comes next. In the C locales a character is equivalent only to itself.
    fn equivalence(&mut self) -> bool {
        if self.options.dialect != Dialect::Fnmatch
            && let Some(inside) = self.rest.strip_prefix(b"[=")
            && let Some(character) = self.options.charset.first(inside)
            && let Some(rest) = inside[character.byte_len()..].strip_prefix(b"=]")
        {
            self.rest = rest;
            let character = self.options.fold(character);
            self.push(Item::Range(character, character));
            return true;
        }
        false
    }

    /// Reads one character, quoted or not, or `[.name.]`. An unknown name gives `None`.
    fn end_point(&mut self) -> Result<Option<Char>, Bracket> {
        let bash = self.options.dialect == Dialect::Bash;
        if self.options.dialect != Dialect::Fnmatch && self.eat(b"[.") {
            let name = name_before(self.rest, b".]").ok_or(if bash { Bracket::Unclosed } else { Bracket::Broken })?;
            self.rest = &self.rest[name.len() + 2..];
            let single = self.options.charset.first(name).filter(|character| character.byte_len() == name.len());
            return Ok(single.or_else(|| named_character(name).filter(|_| bash)));
        }
        let missing = if self.eat(b"\\") { Bracket::Broken } else { Bracket::Unclosed };
        let character = self.options.charset.first(self.rest).ok_or(missing)?;
        self.rest = &self.rest[character.byte_len()..];
        Ok(Some(character))
    }

    fn unknown_name(&mut self) {
        self.gave_up = self.options.dialect != Dialect::Bash;
    }

    fn push(&mut self, item: Item) {
        if !self.gave_up {
            self.set.items.push(item);
        }
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        let rest: Option<&'a [u8]> = self.rest.strip_prefix(prefix);
        rest.inspect(|rest| self.rest = rest).is_some()
    }
}

/// The name that `closer` ends. The search is short, so that a run of `[:` is not quadratic.
fn name_before<'a>(source: &'a [u8], closer: &[u8; 2]) -> Option<&'a [u8]> {
    const LONGEST_NAME: usize = 256;
    source.windows(2).take(LONGEST_NAME).position(|pair| pair == closer).map(|end| &source[..end])
}

/// The names of POSIX's portable character set, which bash knows in `[.name.]`.
fn named_character(name: &[u8]) -> Option<Char> {
    /// Runs of neighbouring characters, each with its first. Commas part the names of one character.
    const RUNS: [(u8, &str); 4] = [
        (
            0,
            "NUL SOH STX ETX EOT ENQ ACK alert BS,backspace HT,tab LF,newline VT,vertical-tab FF,form-feed \
             CR,carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4,FS IS3,GS IS2,RS IS1,US \
             space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe \
             left-parenthesis right-parenthesis asterisk plus-sign comma hyphen,hyphen-minus,minus,dash \
             period,full-stop slash,solidus zero one two three four five six seven eight nine colon semicolon \
             less-than-sign equals-sign greater-than-sign question-mark commercial-at",
        ),
        (
            b'[',
            "left-square-bracket backslash,reverse-solidus right-square-bracket circumflex,circumflex-accent \
             underscore grave-accent",
        ),
        (b'{', "left-brace,left-curly-bracket vertical-line right-brace,right-curly-bracket tilde"),
        (0x7F, "DEL"),
    ];
    RUNS.iter().find_map(|&(first, run)| {
        let mut named = (char::from(first)..).zip(run.split(' '));
        named
            .find(|(_, names)| names.split(',').any(|known| known.as_bytes() == name))
            .map(|(character, _)| Char::Valid(character))
    })
}
