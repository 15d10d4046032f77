//! The options of `declare`, and the parts of its operands.

use wentle_commands::bytes;

use crate::arith::subscript_length;
use crate::builtins::{Failure, Outcome};
use crate::variables::{ArrayKind, Attributes, is_identifier, is_name_byte};

#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    /// Given with `-`.
    pub on: Side,
    /// Given with `+`.
    pub off: Side,
    pub functions: Option<FunctionDetail>,
    /// `-p`
    pub prints: bool,
    pub reach: Reach,
    /// `-I`
    pub inherits: bool,
}

/// The attributes that are given with one sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Side {
    pub attributes: Attributes,
    pub indexed: bool,
    pub associative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionDetail {
    /// `-f`
    Definitions,
    /// `-F`
    Names,
}

/// Which variable of a name is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// In a function, its own.
    #[default]
    Local,
    /// The one in sight, as for `export`.
    Visible,
    /// `-g`
    Global,
}

impl Side {
    pub fn kind(self) -> Option<ArrayKind> {
        if self.associative { Some(ArrayKind::Associative) } else { self.indexed.then_some(ArrayKind::Indexed) }
    }

    pub fn has(self, attribute: Attributes) -> bool {
        self.attributes.any(attribute)
    }
}

impl Flags {
    /// Reads the options, and gives the operands after them.
    pub fn parse(mut words: &[Vec<u8>]) -> Outcome<(Self, &[Vec<u8>])> {
        let mut flags = Self::default();
        while let [word, rest @ ..] = words
            && let [sign @ (b'-' | b'+'), letters @ ..] = word.as_slice()
            && !letters.is_empty()
        {
            words = rest;
            match word.as_slice() {
                b"--" => break,
                b"--help" => return Err(Failure::Help),
                _ => letters.iter().try_for_each(|&letter| flags.add(*sign, letter))?,
            }
        }
        Ok((flags, words))
    }

    fn add(&mut self, sign: u8, letter: u8) -> Outcome<()> {
        let is_on = sign == b'-';
        let side = if is_on { &mut self.on } else { &mut self.off };
        match (letter, Attributes::from_letter(letter)) {
            (_, Some(attribute)) => {
                side.attributes.insert(attribute);
                if is_on && attribute.any(Attributes::CASES) {
                    let mut others = Attributes::CASES;
                    others.remove(attribute);
                    self.off.attributes.insert(others);
                }
            }
            (b'a', _) => side.indexed = true,
            (b'A', _) => side.associative = true,
            (b'f', _) if is_on => _ = self.functions.get_or_insert(FunctionDetail::Definitions),
            (b'F', _) if is_on => self.functions = Some(FunctionDetail::Names),
            (b'g' | b'G', _) if is_on => self.reach = Reach::Global,
            (b'f' | b'F' | b'g' | b'G', _) => {}
            (b'p', _) => self.prints = true,
            (b'I', _) => self.inherits = true,
            _ => return Err(Failure::Usage(bytes![[sign, letter], ": invalid option"])),
        }
        Ok(())
    }
}

/// `name`, with or without a subscript and a value.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub name: &'a [u8],
    /// The name with its subscript.
    pub reference: &'a [u8],
    pub append: bool,
    pub value: Option<&'a [u8]>,
}

impl<'a> Operand<'a> {
    pub fn parse(word: &'a [u8]) -> Option<Self> {
        let (name, rest) = word.split_at(word.iter().take_while(|&&byte| is_name_byte(byte)).count());
        let subscript = if rest.starts_with(b"[") { subscript_length(rest)? } else { 0 };
        let (reference, rest) = word.split_at(name.len() + subscript);
        let (append, value) = match rest {
            [] if subscript != "[]".len() => (false, None),
            [b'=', value @ ..] => (false, Some(value)),
            [b'+', b'=', value @ ..] => (true, Some(value)),
            _ => return None,
        };
        is_identifier(name).then_some(Self { name, reference, append, value })
    }

    pub fn has_subscript(&self) -> bool {
        self.reference.len() > self.name.len()
    }
}
