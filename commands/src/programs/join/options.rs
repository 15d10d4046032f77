//! Reads join's command line.

use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::common::sorted_pair::{Checking, two_operands};
use crate::{Args, Failure, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Also "-a FILENUM" "also print the lines of file 1 or 2 that have no partner";
        Only "-v FILENUM" "print only those";
        Filler "-e TEXT" "print TEXT for a field that is empty or missing";
        IgnoreCase "-i --ignore-case" "treat upper and lower case alike";
        First "-1 FIELD" "the key of file 1, by default its first field";
        Second "-2 FIELD" "the key of file 2";
        Both "-j FIELD" "the key of both";
        Format "-o LIST" "print these fields: 0 for the key, or FILENUM.FIELD; auto takes the first lines' counts";
        Separator "-t CHAR" "fields are separated by CHAR, not by blanks";
        Check "--check-order" "fail at the first line that is out of order";
        NoCheck "--nocheck-order" "accept lines in any order";
        Zero "-z --zero-terminated" "lines end with NUL";
        Header "--header" "join the first lines whatever their keys";
    }
}

#[derive(Clone, Copy)]
pub(super) enum Column {
    Key,
    Field { side: usize, index: usize },
}

#[derive(Default)]
pub(super) struct Join {
    pub prints_unpaired: [bool; 2],
    pub hides_paired: bool,
    pub filler: Option<Vec<u8>>,
    pub ignores_case: bool,
    keys: [Option<usize>; 2],
    pub columns: Vec<Column>,
    pub counts_from_first_lines: bool,
    /// An empty one makes the whole line one field.
    pub separator: Option<Vec<u8>>,
    pub checking: Checking,
    pub delimiter: u8,
    pub has_header: bool,
    pub names: [Vec<u8>; 2],
}

/// Old scripts write `-o 1.1 2.2` and `-j1 FIELD`. Such a word is an operand only if there are not two others.
#[derive(Clone, Copy)]
enum Spare {
    Columns,
    Key(usize),
}

pub(super) fn parse(args: Args<'_>) -> Result<Join> {
    let mut join = Join { delimiter: b'\n', ..Join::default() };
    let (mut operands, mut spare, mut short_keys) = (Vec::new(), None, Vec::new());
    let mut getopt = args.getopt();
    loop {
        let flag = getopt.next_flag()?;
        for operand in getopt.operands() {
            operands.push((operand, spare));
            spare = spare.filter(|spare| matches!(spare, Spare::Columns));
        }
        let Some(flag) = flag else { break };
        spare = match (flag, args.words[getopt.words_read() - 1].as_slice()) {
            (Flag::Format, _) if getopt.value() != b"auto" => Some(Spare::Columns),
            (Flag::Both, [b'-', b'j', digit @ (b'1' | b'2')]) => Some(Spare::Key(usize::from(digit - b'1'))),
            _ => None,
        };
        match spare {
            Some(Spare::Key(side)) => short_keys.push(side),
            _ => join.apply(flag, getopt.value(), args.charset)?,
        }
    }
    let (mut surplus, mut names) = (operands.len().saturating_sub(2), Vec::new());
    for (operand, spare) in operands {
        match spare.filter(|_| surplus > 0) {
            Some(Spare::Columns) => join.add_columns(&operand, args.charset)?,
            Some(Spare::Key(side)) => {
                short_keys.retain(|&other| other != side);
                join.set_key(side, field_number(&operand, args.charset)?)?;
            }
            None => {
                names.push(operand);
                continue;
            }
        }
        surplus -= 1;
    }
    join.names = two_operands(names, args, |extra| args.charset.quote_always(extra))?;
    short_keys.into_iter().try_for_each(|index| (0..2).try_for_each(|side| join.set_key(side, index)))?;
    Ok(join)
}

impl Join {
    pub fn key(&self, side: usize) -> usize {
        self.keys[side].unwrap_or(0)
    }

    fn apply(&mut self, flag: Flag, value: &[u8], charset: Charset) -> Result<()> {
        match flag {
            Flag::Also | Flag::Only => {
                let Ok(file @ 1..=2) = CountSyntax::PLAIN.parse(value) else {
                    return Err(invalid("file number", value, charset));
                };
                self.prints_unpaired[file as usize - 1] = true;
                self.hides_paired |= flag == Flag::Only;
            }
            Flag::Filler if self.filler.get_or_insert_with(|| value.to_vec()).as_slice() == value => {}
            Flag::Filler => return Err(Failure::fatal("conflicting empty-field replacement strings")),
            Flag::IgnoreCase => self.ignores_case = true,
            Flag::First => self.set_key(0, field_number(value, charset)?)?,
            Flag::Second => self.set_key(1, field_number(value, charset)?)?,
            Flag::Both => (0..2).try_for_each(|side| self.set_key(side, field_number(value, charset)?))?,
            Flag::Format if value == b"auto" => self.counts_from_first_lines = true,
            Flag::Format => self.add_columns(value, charset)?,
            Flag::Separator => {
                let separator: &[u8] = if value == b"\\0" { b"\0" } else { value };
                if charset.count(separator) > 1 {
                    return Err(Failure::fatal(bytes!["multi-character tab ", charset.quote(value)]));
                }
                if self.separator.get_or_insert_with(|| separator.to_vec()).as_slice() != separator {
                    return Err(Failure::fatal("incompatible tabs"));
                }
            }
            Flag::Check => self.checking = Checking::Always,
            Flag::NoCheck => self.checking = Checking::Never,
            Flag::Zero => self.delimiter = 0,
            Flag::Header => self.has_header = true,
        }
        Ok(())
    }

    fn set_key(&mut self, side: usize, index: usize) -> Result<()> {
        match *self.keys[side].get_or_insert(index) {
            before if before == index => Ok(()),
            before => Err(Failure::fatal(format!("incompatible join fields {before}, {index}"))),
        }
    }

    fn add_columns(&mut self, list: &[u8], charset: Charset) -> Result<()> {
        let is_separator = |byte: &u8| b", \t".contains(byte);
        let list = list.split_last().filter(|(last, _)| is_separator(last)).map_or(list, |(_, rest)| rest);
        for item in list.split(is_separator) {
            self.columns.push(match item {
                b"0" => Column::Key,
                [file @ (b'1' | b'2'), b'.', field @ ..] => {
                    Column::Field { side: usize::from(file - b'1'), index: field_number(field, charset)? }
                }
                [b'0'..=b'2', ..] => return Err(invalid("field specifier", item, charset)),
                _ => return Err(invalid("file number in field spec", item, charset)),
            });
        }
        Ok(())
    }
}

fn invalid(what: &str, value: &[u8], charset: Charset) -> Failure {
    Failure::fatal(bytes!["invalid ", what, ": ", charset.quote(value)])
}

/// Counted from 0.
fn field_number(text: &[u8], charset: Charset) -> Result<usize> {
    let index = CountSyntax::PLAIN.parse_saturating(text).ok().and_then(|number| number.checked_sub(1));
    index
        .map(|index| usize::try_from(index).unwrap_or(usize::MAX))
        .ok_or_else(|| invalid("field number", text, charset))
}
