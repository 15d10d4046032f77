//! Reads and writes variables, elements and fields, and calls the program's functions.

use wentle_runtime::Stop;

use super::array::{Array, Cell, Key};
use super::machine::{Flow, Machine, Run, Unwind, fatal};
use super::syntax::tree::{Expr, Function, Place, Special};
use super::text::Text;
use super::value::Value;
use crate::bytes;

/// A [`Place`] whose subscripts have been evaluated.
pub(super) enum Slot {
    /// An index into the machine's cells.
    Variable(usize),
    Special(Special),
    Element(Array, Key),
    Field(usize),
}

impl Slot {
    #[inline]
    pub fn of_global(index: usize) -> Self {
        Special::ALL.get(index).map_or(Self::Variable(index), |&(special, _)| Self::Special(special))
    }
}

impl<'m> Machine<'m, '_> {
    #[inline]
    pub fn locate(&mut self, place: &'m Place) -> Run<Slot> {
        Ok(match place {
            Place::Global(index) => Slot::of_global(*index),
            Place::Local(index) => Slot::Variable(self.frame + index),
            Place::Element(array, subscripts) => Slot::Element(self.array(array)?, self.key(subscripts)?),
            Place::Field(number) => Slot::Field(self.field_number(number)?),
        })
    }

    #[inline]
    pub fn field_number(&mut self, number: &'m Expr) -> Run<usize> {
        let number = self.number(number)? as i64;
        usize::try_from(number).map_err(|_| fatal(bytes!["attempt to access field ", number]))
    }

    pub fn key(&mut self, subscripts: &'m [Expr]) -> Run<Key> {
        let mut text = match self.evaluate(&subscripts[0])? {
            Value::Number(number) if subscripts.len() == 1 && f64::from(number as i32) == number => {
                return Ok(Key::Integer(number as i32));
            }
            value => self.text_of(value)?,
        };
        for subscript in &subscripts[1..] {
            let next = self.text(subscript)?;
            text.push(&self.settings.subscript_separator, self.budget)?;
            text.push(&next, self.budget)?;
        }
        Ok(Key::new(text))
    }

    #[inline]
    pub fn field(&mut self, number: usize) -> Run<Value> {
        if number > 0 {
            return Ok(self.record.field(number, self.task)?);
        }
        self.join_fields()?;
        Ok(self.record.whole())
    }

    /// `$0` as a string.
    #[inline]
    pub fn line(&mut self) -> Run<Text> {
        self.join_fields()?;
        self.tick_for(&self.record.line)?;
        Ok(self.record.line.clone())
    }

    /// Brings `$0` up to date with its fields.
    #[inline]
    pub fn join_fields(&mut self) -> Run<()> {
        if self.record.is_edited() {
            let mut line = Text::EMPTY;
            self.task.tick_by(self.record.edited_fields().len() / 16)?;
            for (index, field) in self.record.edited_fields().iter().enumerate() {
                if index > 0 {
                    line.push(&self.settings.output_separator, self.budget)?;
                }
                line.push(&self.text_of(field.clone())?, self.budget)?;
            }
            self.record.join(line);
        }
        Ok(())
    }

    #[inline]
    pub fn load(&mut self, slot: &Slot) -> Run<Value> {
        match slot {
            Slot::Field(number) => self.field(*number),
            Slot::Special(Special::Nf) => Ok(self.record.count(self.task)?.into()),
            _ => self.with_scalar(slot, |value| value.clone()),
        }
    }

    #[inline]
    pub fn store(&mut self, slot: &Slot, value: Value) -> Run<()> {
        match slot {
            Slot::Field(0) => {
                self.record.line = self.text_of(value.clone())?;
                self.record.restart(&self.settings.splitter, Some(value));
                Ok(())
            }
            Slot::Field(number) => Ok(self.record.set_field(*number, value, self.task)?),
            Slot::Special(special) => {
                self.with_scalar(slot, |old| *old = value.clone())?;
                self.apply_setting(*special, value)
            }
            _ => self.with_scalar(slot, |old| *old = value),
        }
    }

    /// Makes `slot` exist, as gawk does for a target that it may then leave alone.
    #[inline]
    pub fn create(&mut self, slot: &Slot) -> Run<()> {
        match slot {
            Slot::Field(0) | Slot::Special(_) => Ok(()),
            Slot::Field(number) => Ok(self.record.extend(*number, self.task)?),
            Slot::Element(..) => self.with_cell(slot, |_| ()),
            Slot::Variable(_) => self.with_scalar(slot, |_| ()),
        }
    }

    /// Replaces a number by what `change` makes of it, and gives the old and the new one.
    #[inline]
    pub fn modify(&mut self, slot: &Slot, change: impl Fn(f64) -> f64) -> Run<(f64, f64)> {
        let apply = |value: &mut Value| {
            let old = value.number();
            let new = change(old);
            *value = Value::Number(new);
            (old, new)
        };
        if matches!(slot, Slot::Variable(_) | Slot::Element(..)) {
            return self.with_scalar(slot, apply);
        }
        let mut value = self.load(slot)?;
        let numbers = apply(&mut value);
        self.store(slot, value)?;
        Ok(numbers)
    }

    #[inline]
    fn with_cell<T>(&mut self, slot: &Slot, visit: impl FnOnce(&mut Cell) -> T) -> Run<T> {
        Ok(match slot {
            Slot::Variable(index) => visit(&mut self.cells[*index]),
            Slot::Special(special) => visit(&mut self.cells[*special as usize]),
            Slot::Element(array, key) => array.with(key, visit)?,
            Slot::Field(number) => visit(&mut Cell::Scalar(self.field(*number)?)),
        })
    }

    #[inline]
    fn with_scalar<T>(&mut self, slot: &Slot, visit: impl FnOnce(&mut Value) -> T) -> Run<T> {
        self.with_cell(slot, |cell| cell.scalar().map(visit))?.map_err(|array| self.not_a_scalar(slot, &array))
    }

    #[cold]
    fn not_a_scalar(&self, slot: &Slot, array: &Array) -> Unwind {
        let (mut name, origin) = (self.name_of(slot), array.name());
        if self.is_parameter(slot) && name != origin {
            name.extend(bytes![" (from ", origin, ")"]);
        }
        fatal(bytes!["attempt to use array `", name, "' in a scalar context"])
    }

    fn is_parameter(&self, slot: &Slot) -> bool {
        matches!(slot, Slot::Variable(index) if *index >= self.program.globals.len())
    }

    fn name_of(&self, slot: &Slot) -> Vec<u8> {
        match (slot, self.function) {
            (Slot::Variable(index), Some(function)) if self.is_parameter(slot) => {
                function.parameters[index - self.frame].clone()
            }
            (Slot::Variable(index), _) => self.program.globals[*index].clone(),
            (Slot::Special(special), _) => self.program.globals[*special as usize].clone(),
            (Slot::Element(array, key), _) => array.element_name(key),
            (Slot::Field(number), _) => bytes!["$", number],
        }
    }

    /// What is in `slot` as it is: an untyped cell stays untyped.
    pub fn inspect(&mut self, slot: &Slot) -> Run<Cell> {
        match slot {
            Slot::Special(Special::Nf) => self.load(slot).map(Cell::Scalar),
            _ => self.with_cell(slot, |cell| cell.clone()),
        }
    }

    fn new_array(&self, slot: &Slot) -> Result<Array, Stop> {
        match slot {
            Slot::Element(parent, key) => parent.child(key, self.budget),
            _ => Array::new(&self.name_of(slot), self.budget),
        }
    }

    /// The array in `slot`, or `None` if that holds a scalar.
    pub fn array_in(&mut self, slot: &Slot) -> Run<Option<Array>> {
        let mut cell = self.inspect(slot)?;
        if let Cell::Array(array) = cell {
            return Ok(Some(array));
        }
        let array = cell.array(|| self.new_array(slot))?;
        self.with_cell(slot, |old| *old = cell)?;
        Ok(array)
    }

    #[inline]
    pub fn array(&mut self, place: &'m Place) -> Run<Array> {
        if let Place::Global(index) = place
            && let Cell::Array(array) = &self.cells[*index]
        {
            return Ok(array.clone());
        }
        let slot = self.budget.deeper(|| self.locate(place))?;
        self.required_array(&slot)
    }

    fn required_array(&mut self, slot: &Slot) -> Run<Array> {
        let array = self.array_in(slot)?.ok_or_else(|| {
            let kind = if self.is_parameter(slot) { "scalar parameter" } else { "scalar" };
            fatal(bytes!["attempt to use ", kind, " `", self.name_of(slot), "' as an array"])
        })?;
        self.refuse_identifiers(&array).map(|()| array)
    }

    /// Like [`array`](Self::array), but it creates no subarray.
    fn existing_array(&mut self, place: &'m Place) -> Run<Option<Array>> {
        let Place::Element(parent, subscripts) = place else { return self.array(place).map(Some) };
        let Some(parent) = self.budget.deeper(|| self.existing_array(parent))? else { return Ok(None) };
        let key = self.key(subscripts)?;
        if parent.contains(&key) { self.required_array(&Slot::Element(parent, key)).map(Some) } else { Ok(None) }
    }

    pub fn delete(&mut self, place: &'m Place) -> Run<()> {
        match place {
            Place::Element(array, subscripts) => {
                if let Some(array) = self.existing_array(array)? {
                    array.remove(&self.key(subscripts)?);
                }
            }
            _ => self.array(place)?.clear(),
        }
        Ok(())
    }

    /// The value of a special variable that is a scalar, other than `NF`.
    #[inline]
    pub fn special(&self, special: Special) -> Value {
        match &self.cells[special as usize] {
            Cell::Scalar(value) => value.clone(),
            _ => Value::Unset,
        }
    }

    /// Sets a special variable that changes no setting.
    #[inline]
    pub fn set_special(&mut self, special: Special, value: Value) {
        self.cells[special as usize] = Cell::Scalar(value);
    }

    /// An element of `ARGV`, `ENVIRON` or `PROCINFO`, if it is there.
    pub fn special_element(&self, special: Special, key: &Key) -> Run<Option<Text>> {
        match self.cells[special as usize].as_array().and_then(|array| array.get(key)) {
            Some(Cell::Scalar(value)) => self.text_of(value).map(Some),
            _ => Ok(None),
        }
    }

    /// The function of the program that is called `name`.
    pub fn function_named(&self, name: &[u8]) -> Option<&'m Function> {
        self.program.functions.iter().find(|function| function.name == name && function.body.is_some())
    }

    pub fn call(&mut self, function: &'m Function, arguments: &'m [Expr]) -> Run<Value> {
        let frame = self.cells.len();
        for argument in arguments {
            match self.argument(argument) {
                Ok(cell) => self.cells.push(cell),
                Err(unwind) => {
                    self.cells.truncate(frame);
                    return Err(unwind);
                }
            }
        }
        self.enter(function, frame)
    }

    fn argument(&mut self, argument: &'m Expr) -> Run<Cell> {
        let Expr::Place(place) = argument else { return self.evaluate(argument).map(Cell::Scalar) };
        let slot = self.locate(place)?;
        let cell = self.inspect(&slot)?;
        if !matches!(cell, Cell::Untyped) {
            return Ok(cell);
        }
        let lent = Cell::Lent(self.new_array(&slot)?);
        self.with_cell(&slot, |cell| *cell = lent.clone())?;
        Ok(lent)
    }

    /// Runs a function whose arguments are the cells from `frame` on.
    pub fn enter(&mut self, function: &'m Function, frame: usize) -> Run<Value> {
        let Some(body) = &function.body else {
            return Err(fatal(bytes!["function `", function.name, "' not defined"]));
        };
        let end = frame + function.parameters.len();
        if self.cells.len() > end {
            self.warn(bytes!["function `", function.name, "' called with more arguments than declared"])?;
        }
        self.cells_memory.resize(2 * end * size_of::<Cell>())?;
        self.cells.resize(end, Cell::Untyped);
        let caller = (self.function, self.frame, self.position);
        (self.function, self.frame) = (Some(function), frame);
        let flow = self.execute_all(body);
        (self.function, self.frame) = (caller.0, caller.1);
        self.cells.truncate(frame);
        let flow = flow?;
        self.position = caller.2;
        Ok(if let Flow::Return(value) = flow { value } else { Value::Unset })
    }
}
