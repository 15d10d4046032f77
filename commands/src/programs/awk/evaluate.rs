//! Evaluates expressions.

use std::cmp::{Ordering, Reverse};
use std::rc::Rc;

use super::array::Cell;
use super::library::Builtin;
use super::machine::{Machine, Run, fatal};
use super::pattern::{Case, Pattern};
use super::syntax::tree::{Arithmetic, Comparison, Expr, Place, Special};
use super::text::Text;
use super::value::Value;
use super::variables::Slot;
use crate::common::charset::Charset;
use crate::common::regex::Error;
use crate::{Failure, bytes};

/// How many strings are kept compiled as regular expressions.
const MOST_PATTERNS: usize = 1000;

impl Arithmetic {
    #[inline]
    fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Remainder => left % right,
            Self::Power => power(left, right),
        }
    }
}

/// A whole exponent is done by squaring, which shows in the last digits.
fn power(mut base: f64, exponent: f64) -> f64 {
    let whole = exponent as i64;
    if whole as f64 != exponent {
        return base.powf(exponent);
    }
    let (mut result, mut rest) = (1.0, whole.unsigned_abs());
    while rest > 0 {
        if rest & 1 == 1 {
            result *= base;
        }
        base *= base;
        rest /= 2;
    }
    if whole < 0 { 1.0 / result } else { result }
}

impl Comparison {
    #[inline]
    fn holds(self, ordering: Option<Ordering>) -> bool {
        let Some(ordering) = ordering else { return self == Self::Unequal };
        match self {
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Equal => ordering.is_eq(),
            Self::Unequal => ordering.is_ne(),
            Self::AtLeast => ordering.is_ge(),
            Self::Greater => ordering.is_gt(),
        }
    }
}

impl<'m> Machine<'m, '_> {
    /// The value of a constant or of a plain variable, which needs no work.
    #[inline(always)]
    fn ready(&self, expression: &'m Expr) -> Option<&Value> {
        let index = match expression {
            Expr::Constant(value) => return Some(value),
            Expr::Place(Place::Global(index)) if *index != Special::Nf as usize => *index,
            Expr::Place(Place::Local(index)) => self.frame + index,
            _ => return None,
        };
        if let Cell::Scalar(value) = &self.cells[index] { Some(value) } else { None }
    }

    #[inline]
    pub fn evaluate(&mut self, expression: &'m Expr) -> Run<Value> {
        match self.ready(expression) {
            Some(value) => Ok(value.clone()),
            None => self.descend(expression),
        }
    }

    #[inline]
    pub fn number(&mut self, expression: &'m Expr) -> Run<f64> {
        match self.ready(expression) {
            Some(value) => Ok(value.number()),
            None => Ok(self.descend(expression)?.number()),
        }
    }

    #[inline]
    pub fn truth(&mut self, expression: &'m Expr) -> Run<bool> {
        Ok(self.evaluate(expression)?.is_true())
    }

    pub fn text(&mut self, expression: &'m Expr) -> Run<Text> {
        let value = self.evaluate(expression)?;
        self.text_of(value)
    }

    /// A value as a string, which the caller is about to go through.
    #[inline]
    pub fn text_of(&self, value: Value) -> Run<Text> {
        match value {
            Value::String(text) | Value::Input(text) => self.tick_for(&text).map(|()| text),
            Value::Number(number) => self.number_text(number, &self.settings.conversion_format),
            Value::Unset | Value::MissingField => Ok(Text::EMPTY),
            Value::Regex(pattern) => Ok(pattern.source.clone()),
        }
    }

    fn descend(&mut self, expression: &'m Expr) -> Run<Value> {
        self.budget.deeper(|| self.compute(expression))
    }

    fn compute(&mut self, expression: &'m Expr) -> Run<Value> {
        Ok(match expression {
            Expr::Constant(value) => value.clone(),
            Expr::Place(Place::Field(number)) => {
                let number = self.field_number(number)?;
                self.field(number)?
            }
            Expr::Place(place) => {
                let slot = self.locate(place)?;
                self.load(&slot)?
            }
            Expr::Regex(pattern) => {
                self.join_fields()?;
                self.is_match(pattern, &self.record.line)?.into()
            }
            Expr::Group(list) => self.evaluate(&list[0])?,
            Expr::At(position, part) => {
                let outer = self.position.replace(*position);
                let value = self.evaluate(part)?;
                self.position = outer;
                value
            }
            Expr::Assign(place, value) => self.assign(place, value)?,
            Expr::Modify(place, operator, operand) => Value::Number(self.assign_with(place, *operator, operand)?),
            Expr::PreIncrement(place, step) => Value::Number(self.increment(place, *step)?.1),
            Expr::PostIncrement(place, step) => Value::Number(self.increment(place, *step)?.0),
            Expr::Arithmetic(left, operator, right, position) => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                if right == 0.0 && matches!(operator, Arithmetic::Divide | Arithmetic::Remainder) {
                    self.position = Some(*position);
                    let operator = if *operator == Arithmetic::Divide { "" } else { " in `%'" };
                    return Err(fatal(bytes!["division by zero attempted", operator]));
                }
                Value::Number(operator.apply(left, right))
            }
            Expr::Negate(operand) => Value::Number(-self.number(operand)?),
            Expr::Plus(operand) => Value::Number(self.number(operand)?),
            Expr::Concatenate(parts) => Value::String(self.concatenate(parts)?),
            Expr::Compare(left, comparison, right) => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                comparison.holds(self.compare(left, right)?).into()
            }
            Expr::Matches(text, pattern) => {
                let (text, pattern) = (self.text(text)?, self.pattern(pattern)?);
                self.is_match(&pattern, &text)?.into()
            }
            Expr::In(subscripts, array) => {
                let key = self.key(subscripts)?;
                self.array(array)?.contains(&key).into()
            }
            Expr::Not(operand) => (!self.truth(operand)?).into(),
            Expr::And(left, right) => (self.truth(left)? && self.truth(right)?).into(),
            Expr::Or(left, right) => (self.truth(left)? || self.truth(right)?).into(),
            Expr::Choose(parts) => {
                let chosen = if self.truth(&parts[0])? { 1 } else { 2 };
                self.evaluate(&parts[chosen])?
            }
            Expr::Call(index, arguments) => self.call(&self.program.functions[*index], arguments)?,
            Expr::CallIndirect(name, arguments) => self.call_indirectly(name, arguments)?,
            Expr::Builtin(builtin, arguments) => self.builtin(*builtin, arguments)?,
            Expr::Getline(target, source) => Value::Number(
                self.getline(target.as_ref(), source.as_ref().map(|(channel, name)| (*channel, &**name)))?,
            ),
        })
    }

    fn assign(&mut self, place: &'m Place, value: &'m Expr) -> Run<Value> {
        let (value, tail) = match value {
            Expr::Concatenate(parts) => (self.evaluate(&parts[0])?, Some(self.concatenate(&parts[1..])?)),
            _ => (self.evaluate(value)?, None),
        };
        let slot = self.locate(place)?;
        let value = match tail {
            None => value,
            Some(tail) => {
                // In `s = s x`, dropping the old value leaves the head unshared, so that it grows in place.
                if matches!(slot, Slot::Variable(_) | Slot::Element(..)) {
                    self.store(&slot, Value::Unset)?;
                }
                let mut head = match value {
                    Value::String(text) if text.is_unshared() => text,
                    other => self.text_of(other)?,
                };
                head.push(&tail, self.budget)?;
                Value::String(head)
            }
        };
        self.store(&slot, value.clone())?;
        Ok(value)
    }

    fn assign_with(&mut self, place: &'m Place, operator: Arithmetic, operand: &'m Expr) -> Run<f64> {
        let operand = self.number(operand)?;
        let slot = self.locate(place)?;
        match operator {
            Arithmetic::Divide if operand == 0.0 => Err(fatal("division by zero attempted in `/='")),
            Arithmetic::Remainder if operand == 0.0 => Err(fatal("division by zero attempted in `%='")),
            _ => Ok(self.modify(&slot, |old| operator.apply(old, operand))?.1),
        }
    }

    fn increment(&mut self, place: &'m Place, step: f64) -> Run<(f64, f64)> {
        let slot = self.locate(place)?;
        self.modify(&slot, |old| old + step)
    }

    fn concatenate(&mut self, parts: &'m [Expr]) -> Run<Text> {
        let mut text = self.text(&parts[0])?;
        for part in &parts[1..] {
            text.push(&self.text(part)?, self.budget)?;
        }
        Ok(text)
    }

    fn call_indirectly(&mut self, name: &'m Place, arguments: &'m [Expr]) -> Run<Value> {
        let slot = self.locate(name)?;
        let name = self.load(&slot)?;
        let name = self.text_of(name)?;
        match (self.function_named(&name), Builtin::named(&name)) {
            (Some(function), _) => self.call(function, arguments),
            (None, Some(_)) => {
                Err(Failure::unsupported("an indirect call of an awk builtin", "wrap it in a function").into())
            }
            (None, None) => Err(fatal(bytes!["`", name, "' is not a function, so it cannot be called indirectly"])),
        }
    }

    /// Compares as numbers if both are, and otherwise as strings. NaN is unordered.
    #[inline]
    pub fn compare(&self, left: Value, right: Value) -> Run<Option<Ordering>> {
        if let Some(right) = right.numeric()
            && let Some(left) = left.numeric()
        {
            return Ok(left.partial_cmp(&right));
        }
        Ok(Some(self.compare_texts(&self.text_of(left)?, &self.text_of(right)?)))
    }

    pub fn compare_texts(&self, left: &[u8], right: &[u8]) -> Ordering {
        match self.settings.case {
            Case::Exact => left.cmp(right),
            Case::Ignored => {
                let charset = self.cx.charset;
                let (left, right) = (charset.to_lower(left), charset.to_lower(right));
                ranks(&left, charset).cmp(ranks(&right, charset))
            }
        }
    }

    #[inline]
    pub fn is_match(&self, pattern: &Pattern, text: &[u8]) -> Run<bool> {
        Ok(pattern.regex(self.settings.case)?.is_match(text, self.task)?)
    }

    /// Evaluates an expression that stands where a regular expression is expected.
    pub fn pattern(&mut self, expression: &'m Expr) -> Run<Rc<Pattern>> {
        if let Expr::Regex(pattern) = expression.ungrouped() {
            return Ok(pattern.clone());
        }
        let value = self.evaluate(expression)?;
        if let Some(number) = value.numeric() {
            self.check_numeric_pattern(expression, number, &value)?;
        }
        self.pattern_of(value)
    }

    /// gawk keeps the last regular expression of each place while the new value equals it, even as `007` equals `7`.
    fn check_numeric_pattern(&mut self, place: &'m Expr, number: f64, value: &Value) -> Run<()> {
        let text = self.text_of(value.clone())?;
        match self.numeric_patterns.insert(std::ptr::from_ref(place), (number, text.clone())) {
            Some((last, last_text)) if last == number && last_text != text => {
                let what = "two spellings of one number, in turn, as an awk regex";
                Err(Failure::unsupported(what, "append \"\" to make it a string").into())
            }
            _ => Ok(()),
        }
    }

    pub fn pattern_of(&mut self, value: Value) -> Run<Rc<Pattern>> {
        let source = match value {
            Value::Regex(pattern) => return Ok(pattern),
            other => self.text_of(other)?,
        };
        if let Some(pattern) = self.patterns.get(&source) {
            return Ok(pattern.clone());
        }
        self.task.tick_by(64 + source.len())?;
        let pattern = match Pattern::new(source.clone(), self.cx.charset) {
            Ok(pattern) => Rc::new(pattern),
            Err(Error::Stop(stop)) => return Err(stop.into()),
            Err(Error::Invalid(invalid)) => {
                Pattern::warnings_before_mistake(&source, self.cx.charset).try_for_each(|text| self.warn_once(text))?;
                return Err(fatal(bytes!["invalid regexp: ", invalid.message(), ": /", source, "/"]));
            }
        };
        pattern.warnings().try_for_each(|warning| self.warn_once(warning))?;
        if self.patterns.len() >= MOST_PATTERNS {
            self.patterns.clear();
        }
        self.patterns.insert(source, pattern.clone());
        Ok(pattern)
    }
}

/// Where gawk puts each character when it ignores case: longer encodings first, and single bytes as signed numbers.
fn ranks(mut text: &[u8], charset: Charset) -> impl Iterator<Item = (Reverse<usize>, i8, &[u8])> {
    std::iter::from_fn(move || {
        let character = text.split_off(..charset.first(text)?.byte_len())?;
        Some((Reverse(character.len()), character[0].cast_signed(), character))
    })
}
