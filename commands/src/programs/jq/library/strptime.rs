//! `strptime`: reads a date by a format, as the C library does.

use wentle_runtime::Stop;

use super::dates::fields;
use crate::common::time::{Civil, MONTHS, WEEKDAYS, Zone};
use crate::programs::jq::escape::{Eval, allot, error};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::value::Value;

const YEAR: usize = 0;
const MONTH: usize = 1;
const DAY: usize = 2;
const HOUR: usize = 3;
const MINUTE: usize = 4;
const SECOND: usize = 5;
const WEEKDAY: usize = 6;
const YEAR_DAY: usize = 7;
/// What jq gives for the fields that a format leaves out.
const UNSET: [i64; 8] = [1900, 0, 0, 0, 0, 0, 8, 367];

struct Reader<'a> {
    rest: &'a str,
    fields: [Option<i64>; 8],
    is_twelve_hour: bool,
    is_afternoon: bool,
    century: Option<i64>,
    /// A week number was read, from which the C library would work out a date.
    has_week: bool,
    zone: Zone,
}

pub fn strptime(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let both = input.as_str().zip(args[0].as_str());
    let (text, format) = both.ok_or_else(|| error("strptime/1 requires string inputs and arguments"))?;
    allot(machine.task, text.len() + format.len())?;
    let (fields, zone) = ([None; 8], machine.world.zone());
    let mut reader =
        Reader { rest: text, fields, is_twelve_hour: false, is_afternoon: false, century: None, has_week: false, zone };
    if reader.read(format).is_none() || reader.rest.starts_with(|c: char| !c.is_ascii_whitespace()) {
        return Err(error(format!("date \"{text}\" does not match format \"{format}\"")));
    }
    if reader.has_week && reader.fields[WEEKDAY].is_some() && reader.fields[DAY].is_none() {
        return Err(Stop::unsupported("a date given by its week in jq's strptime", "give the month and the day").into());
    }
    let rest = Some(reader.rest).filter(|rest| !rest.is_empty()).map(Value::from);
    Ok(reader.finish().into_iter().map(Value::from).chain(rest).collect())
}

impl Reader<'_> {
    fn read(&mut self, format: &str) -> Option<()> {
        let mut format = format.chars();
        while let Some(character) = format.next() {
            match character {
                '%' => self.conversion(format.find(|c| !"_-0^#EO".contains(*c) && !c.is_ascii_digit())?)?,
                _ if character.is_ascii_whitespace() => self.rest = self.rest.trim_ascii_start(),
                _ => self.rest = self.rest.strip_prefix(character)?,
            }
        }
        Some(())
    }

    fn conversion(&mut self, letter: char) -> Option<()> {
        let (field, value) = match letter {
            'Y' => (YEAR, self.number(0, 9999)?),
            'y' => (YEAR, self.number(0, 99).map(|year| year + if year < 69 { 2000 } else { 1900 })?),
            'm' => (MONTH, self.number(1, 12)? - 1),
            'b' | 'B' | 'h' => (MONTH, self.name(&MONTHS)?),
            'd' | 'e' => (DAY, self.number(1, 31)?),
            'H' | 'k' => (HOUR, self.number(0, 23)?),
            'I' | 'l' => (HOUR, self.number(1, 12)? % 12),
            'M' => (MINUTE, self.number(0, 59)?),
            'S' => (SECOND, self.number(0, 61)?),
            'a' | 'A' => (WEEKDAY, self.name(&WEEKDAYS)?),
            'u' => (WEEKDAY, self.number(1, 7)? % 7),
            'w' => (WEEKDAY, self.number(0, 6)?),
            'j' => (YEAR_DAY, self.number(1, 366)? - 1),
            _ => return self.other_conversion(letter),
        };
        self.fields[field] = Some(value);
        if field == HOUR {
            self.is_twelve_hour = matches!(letter, 'I' | 'l');
        }
        Some(())
    }

    fn other_conversion(&mut self, letter: char) -> Option<()> {
        match letter {
            '%' => self.rest = self.rest.strip_prefix('%')?,
            'n' | 't' => self.read(" ")?,
            'c' => self.read("%a %b %e %H:%M:%S %Y")?,
            'D' | 'x' => self.read("%m/%d/%y")?,
            'F' => self.read("%Y-%m-%d")?,
            'r' => self.read("%I:%M:%S %p")?,
            'R' => self.read("%H:%M")?,
            'T' | 'X' => self.read("%H:%M:%S")?,
            'p' => self.is_afternoon = self.name(&["AM", "PM"])? == 1,
            'C' => self.century = Some(self.number(0, 99)?),
            'U' | 'W' => self.has_week = self.number(0, 53).map(|_| true)?,
            'V' => drop(self.number(0, 53)?),
            'g' | 'G' => drop(self.number(0, if letter == 'g' { 99 } else { 9999 })?),
            'Z' => self.rest = self.rest.trim_ascii_start().trim_start_matches(|c: char| !c.is_ascii_whitespace()),
            'z' => self.offset()?,
            's' => {
                let seconds = self.number(0, 9_999_999_999_999_999)?;
                self.fields = fields(&self.zone.local(seconds, 0).civil).map(Some);
            }
            _ => return None,
        }
        Some(())
    }

    /// Passes over an offset from UTC, which jq does not apply.
    fn offset(&mut self) -> Option<()> {
        self.rest = self.rest.trim_ascii_start();
        if let Some(rest) = self.rest.strip_prefix('Z') {
            self.rest = rest;
            return Some(());
        }
        let is_pair = |text: &&str| text.get(..2).is_some_and(|pair| pair.bytes().all(|byte| byte.is_ascii_digit()));
        self.rest = &self.rest.strip_prefix(['+', '-']).filter(is_pair)?[2..];
        if let Some(minutes) = Some(self.rest.strip_prefix(':').unwrap_or(self.rest)).filter(is_pair) {
            self.rest = &minutes[2..];
        }
        Some(())
    }

    /// Takes digits for as long as another could keep the number in range.
    fn number(&mut self, least: i64, most: i64) -> Option<i64> {
        self.rest = self.rest.trim_ascii_start();
        let mut number = None;
        for digit in self.rest.chars().map_while(|c| c.to_digit(10)).take(most.ilog10() as usize + 1) {
            if number.is_some_and(|number| number * 10 > most) {
                break;
            }
            number = Some(number.unwrap_or(0) * 10 + i64::from(digit));
            self.rest = &self.rest[1..];
        }
        number.filter(|number| (least..=most).contains(number))
    }

    /// Takes a name or its first three letters, in any case, and gives its index.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let forms = (0..).zip(names).flat_map(|(index, name)| [(index, *name), (index, &name[..name.len().min(3)])]);
        let is_next = |form: &str| self.rest.get(..form.len()).is_some_and(|next| next.eq_ignore_ascii_case(form));
        let (index, form) = forms.into_iter().find(|(_, form)| is_next(form))?;
        self.rest = &self.rest[form.len()..];
        Some(index)
    }

    /// The fields, with those worked out that follow from a date.
    fn finish(self) -> [i64; 8] {
        let mut all: [i64; 8] = std::array::from_fn(|field| self.fields[field].unwrap_or(UNSET[field]));
        all[HOUR] += if self.is_twelve_hour && self.is_afternoon { 12 } else { 0 };
        all[YEAR] = self.century.map_or(all[YEAR], |century| century * 100 + all[YEAR] % 100);
        if self.fields[YEAR..=DAY].iter().all(Option::is_none) && self.century.is_none() {
            return all;
        }
        let date =
            |month: i64, day| Civil::normalized([all[YEAR], month + 1, day, 0, 0, 0]).map_or(UNSET, |c| fields(&c));
        let (start, by_year_day) = (date(all[MONTH], 1), self.fields[YEAR_DAY].map(|day| date(0, day + 1)));
        let date = by_year_day.filter(|_| self.fields[DAY].is_none()).unwrap_or_else(|| {
            let days = all[DAY] - 1;
            [0, all[MONTH], all[DAY], 0, 0, 0, (start[WEEKDAY] + days).rem_euclid(7), start[YEAR_DAY] + days]
        });
        for field in [MONTH, DAY, WEEKDAY, YEAR_DAY] {
            all[field] = self.fields[field].unwrap_or(date[field]);
        }
        all
    }
}
