//! The numbers, words and punctuation of a date string.

use crate::common::time::{MONTHS, Offset, WEEKDAYS};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Token {
    Unsigned(Number),
    Signed(Number),
    /// A number with a fraction, in billionths, and whether it has a sign.
    Decimal(i128, bool),
    /// `24.12.`: a day and a month.
    Dotted(i64, i64),
    /// The hours that `am` or `pm` adds.
    Meridian(i64),
    Month(i64),
    Weekday(i64),
    /// A field of a time, counted from the year, and how much of it.
    Unit(usize, i64),
    Ordinal(i64),
    /// `yesterday` and its like.
    DayShift(i64),
    /// -1 for `ago`, and 1 for `hence`.
    Direction(i64),
    /// A standard zone, in minutes to the east.
    Zone(i64),
    SummerZone(i64),
    /// A name of the zone in force, and whether it is that of summer time, where the name tells.
    LocalZone(Option<bool>),
    Dst,
    Mark(u8),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Number {
    pub value: i64,
    pub digits: usize,
    pub is_negative: bool,
}

pub(super) const DAYS: usize = 2;
pub(super) const SECONDS: usize = 5;

const UNITS: [(&str, usize, i64); 10] = [
    ("YEAR", 0, 1),
    ("MONTH", 1, 1),
    ("FORTNIGHT", DAYS, 14),
    ("WEEK", DAYS, 7),
    ("DAY", DAYS, 1),
    ("HOUR", 3, 1),
    ("MINUTE", 4, 1),
    ("MIN", 4, 1),
    ("SECOND", SECONDS, 1),
    ("SEC", SECONDS, 1),
];

/// From -1 on. `second` is a unit.
#[rustfmt::skip]
const ORDINALS: [&str; 14] = [
    "LAST", "THIS", "FIRST", "", "THIRD", "FOURTH", "FIFTH", "SIXTH", "SEVENTH", "EIGHTH", "NINTH", "TENTH", "ELEVENTH",
    "TWELFTH",
];

/// Minutes to the east, the names for that, and the names for an hour more in summer.
const ZONES: [(i64, &str, &str); 20] = [
    (-720, "SST", ""),
    (-600, "HST HAST", "HADT"),
    (-540, "AKST", "AKDT"),
    (-480, "PST", "PDT"),
    (-420, "MST", "MDT"),
    (-360, "CST", "CDT"),
    (-300, "EST", "EDT"),
    (-240, "AST CLT", "ADT CLST"),
    (-210, "NST", "NDT"),
    (-180, "ART BRT", "BRST"),
    (0, "WET", "WEST BST"),
    (60, "WAT CET MET MEZ", "CEST MEST MESZ"),
    (120, "EET CAT SAST", "EEST"),
    (180, "EAT MSK", "MSD"),
    (330, "IST", ""),
    (480, "SGT", ""),
    (540, "KST JST", ""),
    (600, "GST", ""),
    (720, "NZST", "NZDT"),
    (0, "GMT UT UTC", ""),
];

/// The tokens of `text`, or `None` if it has an unknown word or too large a number.
/// `local` has the offsets of the zone in force.
pub(super) fn tokens(mut text: &[u8], local: &[Offset]) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        match text {
            [] => return Some(tokens),
            [b'0'..=b'9', ..] => tokens.push(number(&mut text, None)?),
            [sign @ (b'+' | b'-'), rest @ ..] => {
                text = rest.trim_ascii_start();
                if text.first().is_some_and(u8::is_ascii_digit) {
                    tokens.push(number(&mut text, Some(*sign))?);
                }
            }
            [b'A'..=b'Z' | b'a'..=b'z', ..] => {
                let letters = take_while(&mut text, |byte| byte.is_ascii_alphabetic() || byte == b'.');
                tokens.push(word(str::from_utf8(&letters.to_ascii_uppercase()).ok()?, local)?);
            }
            [b'(', ..] => skip_comment(&mut text),
            [mark, rest @ ..] => {
                tokens.push(Token::Mark(*mark));
                text = rest;
            }
        }
    }
}

fn take_while<'a>(text: &mut &'a [u8], belongs: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|&&byte| belongs(byte)).count());
    taken
}

fn skip_comment(text: &mut &[u8]) {
    let mut depth = 0;
    while let Some(&byte) = text.split_off_first() {
        depth += i64::from(byte == b'(') - i64::from(byte == b')');
        if depth == 0 {
            break;
        }
    }
}

fn value(digits: &[u8], sign: i64) -> Option<i64> {
    digits.iter().try_fold(0i64, |value, digit| value.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0')))
}

fn number(text: &mut &[u8], sign: Option<u8>) -> Option<Token> {
    let is_negative = sign == Some(b'-');
    let digits = take_while(text, |byte| byte.is_ascii_digit());
    let whole = value(digits, if is_negative { -1 } else { 1 })?;
    let [point @ (b'.' | b','), b'0'..=b'9', ..] = **text else {
        let number = Number { value: whole, digits: digits.len(), is_negative };
        return Some(if sign.is_some() { Token::Signed(number) } else { Token::Unsigned(number) });
    };
    *text = &text[1..];
    let fraction = take_while(text, |byte| byte.is_ascii_digit());
    if let ([b'.', rest @ ..], b'.', None) = (*text, point, sign) {
        *text = rest;
        return Some(Token::Dotted(whole, value(fraction, 1)?));
    }
    let (kept, dropped) = fraction.split_at(fraction.len().min(9));
    let mut nanos = value(kept, 1)? * 10i64.pow(9 - kept.len() as u32);
    if is_negative {
        // What is too fine is rounded toward the past.
        nanos = -nanos - i64::from(dropped.iter().any(|&digit| digit != b'0'));
    }
    Some(Token::Decimal(i128::from(whole) * 1_000_000_000 + i128::from(nanos), sign.is_some()))
}

fn word(word: &str, local: &[Offset]) -> Option<Token> {
    let unit = |name: &str| UNITS.iter().find(|unit| unit.0 == name).map(|unit| Token::Unit(unit.1, unit.2));
    let ordinal = || (-1..).zip(ORDINALS).find(|ordinal| ordinal.1 == word).map(|ordinal| Token::Ordinal(ordinal.0));
    fixed_word(word)
        .or_else(|| calendar_name(word, &MONTHS).map(|index| Token::Month(index + 1)))
        .or_else(|| calendar_name(word, &WEEKDAYS).map(Token::Weekday))
        .or_else(|| zone(&word.replace('.', ""), local))
        .or_else(|| unit(word.strip_suffix('S').unwrap_or(word)))
        .or_else(ordinal)
        .or_else(|| military_zone(word))
}

fn fixed_word(word: &str) -> Option<Token> {
    Some(match word {
        "AM" | "A.M." => Token::Meridian(0),
        "PM" | "P.M." => Token::Meridian(12),
        "SEPT" => Token::Month(9),
        "TUES" => Token::Weekday(2),
        "WEDNES" => Token::Weekday(3),
        "THUR" | "THURS" => Token::Weekday(4),
        "DST" => Token::Dst,
        "NEXT" => Token::Ordinal(1),
        "YESTERDAY" => Token::DayShift(-1),
        "TODAY" | "NOW" => Token::DayShift(0),
        "TOMORROW" => Token::DayShift(1),
        "AGO" => Token::Direction(-1),
        "HENCE" => Token::Direction(1),
        _ => return None,
    })
}

/// The place of a name that is written in full, or by three letters and perhaps a dot.
fn calendar_name(word: &str, names: &[&str]) -> Option<i64> {
    let short = word.strip_suffix('.').unwrap_or(word);
    let is_named = |name: &&str| name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(short);
    names.iter().position(is_named).map(|index| index as i64)
}

fn zone(word: &str, local: &[Offset]) -> Option<Token> {
    let mut own = local.iter().filter(|offset| offset.name.as_bytes() == word.as_bytes());
    if let Some(offset) = own.next().filter(|_| !matches!(word, "GMT" | "UT" | "UTC")) {
        return Some(Token::LocalZone(own.next().is_none().then_some(offset.is_dst)));
    }
    let lists = |names: &str| names.split(' ').any(|name| name == word);
    ZONES.iter().find_map(|&(minutes, standard, summer)| {
        lists(standard).then_some(Token::Zone(minutes)).or(lists(summer).then_some(Token::SummerZone(minutes + 60)))
    })
}

fn military_zone(word: &str) -> Option<Token> {
    let hours = match *word.as_bytes() {
        [b'J'] => return Some(Token::LocalZone(None)),
        [b'T'] => return Some(Token::Mark(b'T')),
        [b'Z'] => 0,
        [letter @ b'A'..=b'I'] => i64::from(letter - b'A') + 1,
        [letter @ b'K'..=b'M'] => i64::from(letter - b'A'),
        [letter @ b'N'..=b'Y'] => -i64::from(letter - b'M'),
        _ => return None,
    };
    Some(Token::Zone(hours * 60))
}
