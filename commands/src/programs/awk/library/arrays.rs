//! The builtin functions that fill and sort arrays, and the orders of `PROCINFO["sorted_in"]`.

use std::cmp::Ordering;

use wentle_runtime::Reservation;

use super::super::array::{Array, Cell, Key};
use super::super::fields::{Spans, Splitter};
use super::super::machine::{Machine, Run, fatal};
use super::super::syntax::tree::{Expr, Function, Special};
use super::super::text::Text;
use super::super::value::{Value, leading_number};
use super::Builtin;
use crate::{Failure, bytes};

type Element = (Key, Cell);

#[derive(Clone, Copy)]
enum Criterion<'m> {
    IndexString,
    IndexNumber,
    ValueType,
    ValueString,
    ValueNumber,
    Function(&'m Function),
}

/// How the elements of one array are sorted.
#[derive(Clone, Copy)]
struct Sorting<'s, 'm> {
    array: &'s Array,
    by: Criterion<'m>,
    out_of_order: Ordering,
}

fn compare_numbers(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

impl<'m> Machine<'m, '_> {
    pub(super) fn array_argument(&mut self, argument: &'m Expr, complaint: impl Into<Vec<u8>>) -> Run<Array> {
        let array = match argument {
            Expr::Place(place) => self.locate(place).and_then(|slot| self.array_in(&slot))?,
            _ => None,
        };
        let array = array.ok_or_else(|| fatal(complaint))?;
        self.refuse_identifiers(&array).map(|()| array)
    }

    pub(super) fn split(&mut self, builtin: Builtin, arguments: &'m [Expr]) -> Run<usize> {
        let complaints = match builtin {
            Builtin::Split => ["split: second argument is not an array", "split: fourth argument is not an array"],
            _ => ["patsplit: second argument is not an array", "patsplit: fourth argument is not an array"],
        };
        let text = match self.evaluate(&arguments[0])? {
            // gawk takes a number for an empty text, unless it has printed that number before.
            Value::Number(_) if builtin == Builtin::Patsplit => {
                return Err(Failure::unsupported("awk's patsplit() of a number", "append \"\" to the number").into());
            }
            value => self.text_of(value)?,
        };
        let fields = self.array_argument(&arguments[1], complaints[0])?;
        let splitter = self.splitter_argument(builtin, arguments.get(2))?;
        let separators = arguments.get(3).map(|argument| self.array_argument(argument, complaints[1])).transpose()?;
        if separators.as_ref().is_some_and(|separators| separators.is(&fields)) {
            return Err(fatal(bytes![builtin.name(), ": cannot use the same array for second and fourth args"]));
        }
        let mut spans = Spans::new(self.cx.reservation());
        spans.restart(&text);
        spans.find(&text, &splitter, usize::MAX, self.task)?;
        self.task.tick_by(spans.found.len())?;
        fields.clear();
        for (index, span) in spans.found.iter().enumerate() {
            fields.set(&Key::of_index(index + 1), splitter.value(&text[span.clone()], self.task)?)?;
        }
        let count = spans.found.len();
        let Some(separators) = separators else { return Ok(count) };
        separators.clear();
        let ends = [0].into_iter().chain(spans.found.iter().map(|span| span.end));
        let starts = spans.found.iter().map(|span| span.start).chain([text.len()]);
        for (index, (from, to)) in ends.zip(starts).enumerate() {
            if from < to || (1..count).contains(&index) || builtin == Builtin::Patsplit && count > 0 {
                separators.set(&Key::of_index(index), Value::Input(Text::new(&text[from..to], self.budget)?))?;
            }
        }
        Ok(count)
    }

    fn splitter_argument(&mut self, builtin: Builtin, argument: Option<&'m Expr>) -> Run<Splitter> {
        let value = match argument.map(Expr::ungrouped) {
            Some(Expr::Regex(pattern)) => Value::Regex(pattern.clone()),
            Some(other) => self.evaluate(other)?,
            None if builtin == Builtin::Patsplit => self.special(Special::Fpat),
            None if self.settings.is_csv() => return Ok(Splitter::Csv),
            None => self.special(Special::Fs),
        };
        if builtin == Builtin::Split {
            return self.splitter_of(value);
        }
        let pattern = self.pattern_of(value)?;
        if pattern.source.is_empty() {
            return Err(fatal("patsplit: third argument must be non-null"));
        }
        Ok(Splitter::Content(pattern, self.settings.case, self.cx.charset))
    }

    pub(super) fn asort(&mut self, builtin: Builtin, arguments: &'m [Expr]) -> Run<usize> {
        let source = self.array_argument(&arguments[0], bytes![builtin.name(), ": first argument is not an array"])?;
        let target = match arguments.get(1) {
            Some(target) => self.array_argument(target, bytes![builtin.name(), ": second argument is not an array"])?,
            None => source.clone(),
        };
        let order = arguments.get(2).map_or(Ok(Text::EMPTY), |order| self.text(order))?;
        let usual: &[u8] = if builtin == Builtin::Asort { b"@val_type_asc" } else { b"@ind_str_asc" };
        let (elements, _memory) = self.sorted(&source, if order.is_empty() { usual } else { &order })?;
        let count = elements.len();
        let mut cells = Vec::with_capacity(count);
        for (index, (key, cell)) in elements.into_iter().enumerate() {
            cells.push(match builtin {
                Builtin::Asort => self.copy(cell, &target, &Key::of_index(index + 1))?,
                _ => Cell::Scalar(Value::String(key.text())),
            });
        }
        target.clear();
        for (index, cell) in cells.into_iter().enumerate() {
            target.with(&Key::of_index(index + 1), |old| *old = cell)?;
        }
        Ok(count)
    }

    /// A copy of `cell` that shares no subarray, to be the element `key` of `parent`.
    fn copy(&self, cell: Cell, parent: &Array, key: &Key) -> Run<Cell> {
        let Some(array) = cell.as_array() else {
            return Ok(if matches!(cell, Cell::Lent(_)) { Cell::Untyped } else { cell });
        };
        let copy = parent.child(key, self.budget)?;
        for key in array.keys() {
            self.task.tick()?;
            let cell = self.budget.deeper(|| self.copy(array.get(&key).unwrap_or_default(), &copy, &key))?;
            copy.with(&key, |old| *old = cell)?;
        }
        Ok(Cell::Array(copy))
    }

    /// The keys for `for (key in array)`, and the charge for holding them.
    pub(in super::super) fn keys_to_visit(&mut self, array: &Array) -> Run<(Vec<Key>, Reservation)> {
        let order = self.special_element(Special::Procinfo, &Key::named("sorted_in"))?;
        if let Some(order) = order.filter(|order| !order.is_empty() && array.len() > 0) {
            let (elements, memory) = self.sorted(array, &order)?;
            return Ok((elements.into_iter().map(|(key, _)| key).collect(), memory));
        }
        let mut memory = self.cx.reservation();
        memory.grow(array.len() * size_of::<Key>())?;
        self.task.tick_by(array.len() / 16)?;
        Ok((array.keys(), memory))
    }

    fn sorted(&mut self, array: &Array, order: &[u8]) -> Run<(Vec<Element>, Reservation)> {
        let mut memory = self.cx.reservation();
        memory.grow(2 * array.len() * size_of::<Element>())?;
        let cells = array.keys().into_iter().map(|key| (array.get(&key).unwrap_or_default(), key));
        let elements = cells.map(|(cell, key)| (key, cell)).collect();
        if order == b"@unsorted" {
            return Ok((elements, memory));
        }
        let descending = order.strip_suffix(b"_desc").filter(|_| order.starts_with(b"@"));
        let criterion = match descending.or(order.strip_suffix(b"_asc")) {
            Some(b"@ind_str") => Criterion::IndexString,
            Some(b"@ind_num") => Criterion::IndexNumber,
            Some(b"@val_type") => Criterion::ValueType,
            Some(b"@val_str") => Criterion::ValueString,
            Some(b"@val_num") => Criterion::ValueNumber,
            _ => match self.function_named(order) {
                Some(function) => Criterion::Function(function),
                None => return Err(fatal(bytes!["sort comparison function `", order, "' is not defined"])),
            },
        };
        let out_of_order = if descending.is_some() { Ordering::Less } else { Ordering::Greater };
        Ok((self.merge_sort(elements, Sorting { array, by: criterion, out_of_order })?, memory))
    }

    /// The standard library's sorts cannot fail halfway, and panic on the orders that a user's function may give.
    fn merge_sort(&mut self, mut left: Vec<Element>, sorting: Sorting<'_, 'm>) -> Run<Vec<Element>> {
        let count = left.len();
        if count < 2 {
            return Ok(left);
        }
        let right = left.split_off(count / 2);
        let mut left = self.merge_sort(left, sorting)?.into_iter();
        let mut right = self.merge_sort(right, sorting)?.into_iter();
        let mut merged = Vec::with_capacity(count);
        while let (Some(first), Some(second)) = (left.as_slice().first(), right.as_slice().first()) {
            self.task.tick()?;
            let is_out_of_order = self.rank(first, second, sorting)? == sorting.out_of_order;
            merged.extend(if is_out_of_order { right.next() } else { left.next() });
        }
        merged.extend(left.chain(right));
        Ok(merged)
    }

    fn rank(&mut self, left: &Element, right: &Element, Sorting { array, by, .. }: Sorting<'_, 'm>) -> Run<Ordering> {
        let number = |key: &Key| match key {
            Key::Integer(number) => f64::from(*number),
            Key::Text(text) => leading_number(text).0,
        };
        let ordering = match by {
            Criterion::IndexString => Ordering::Equal,
            Criterion::IndexNumber => compare_numbers(number(&left.0), number(&right.0)),
            Criterion::Function(function) => {
                let frame = self.cells.len();
                for (key, cell) in [left, right] {
                    self.cells.extend([Cell::Scalar(Value::String(key.text())), cell.clone()]);
                }
                return Ok(compare_numbers(self.budget.deeper(|| self.enter(function, frame))?.number(), 0.0));
            }
            _ => self.rank_values(&left.1, &right.1, by)?,
        };
        if ordering.is_ne() {
            return Ok(ordering);
        }
        let [left, right] = [&left.0, &right.0].map(|key| match by {
            Criterion::IndexString | Criterion::IndexNumber => key.text(),
            _ => array.tiebreaker(key),
        });
        Ok(self.compare_texts(&left, &right).then_with(|| left.cmp(&right)))
    }

    /// Untyped elements come first and subarrays last, and by type numbers come before strings.
    fn rank_values(&self, left: &Cell, right: &Cell, by: Criterion<'m>) -> Run<Ordering> {
        let (Cell::Scalar(left), Cell::Scalar(right)) = (left, right) else {
            let rank = |cell: &Cell| (cell.as_array().is_some(), matches!(cell, Cell::Scalar(_)));
            return Ok(rank(left).cmp(&rank(right)));
        };
        let ordering = match by {
            Criterion::ValueNumber => compare_numbers(left.number(), right.number()),
            Criterion::ValueType => match (left.numeric(), right.numeric()) {
                (Some(left), Some(right)) => return Ok(compare_numbers(left, right)),
                (left, right) => left.is_none().cmp(&right.is_none()),
            },
            _ => Ordering::Equal,
        };
        if ordering.is_ne() {
            return Ok(ordering);
        }
        Ok(self.compare_texts(&self.text_of(left.clone())?, &self.text_of(right.clone())?))
    }
}
