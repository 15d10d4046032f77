//! Runs compiled code. Calls use a stack of its own, so only memory bounds a recursion.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use wentle_runtime::{Reservation, Stop};

use super::code::{Body, Definition, Local, Op, Operator, Place, Program, address};
use super::lexer::Lexer;
use super::number::{Arithmetic, Number};
use crate::{Context, Failure, Result};

#[derive(PartialEq)]
pub(super) enum Ending {
    Finished,
    Halt,
}

/// Why an instruction failed. A mistake abandons the line, and the program goes on.
enum Fault {
    Mistake(String),
    /// Found before the list of arguments is read, which the address shows.
    Undefined(usize, usize),
    Failure(Failure),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Failure(stop.into())
    }
}

fn mistake<T>(message: &str) -> Result<T, Fault> {
    Err(Fault::Mistake(message.to_owned()))
}

const LARGEST_INDEX: i64 = (1 << 24) - 1;
const ELEMENT_SIZE: usize = 32;
const FRAME_SIZE: usize = 256;

struct Elements {
    values: BTreeMap<i64, Number>,
    memory: Reservation,
}

type Array = Rc<RefCell<Elements>>;

/// What a name held before a call, or is about to hold in it.
enum Binding {
    Variable(usize, Number),
    Array(usize, Array),
}

struct Frame<'p> {
    ops: &'p [Op],
    next: usize,
    function: Option<usize>,
    /// A function reads its constants in the base that it was called with.
    base: Option<u32>,
    hidden: Vec<Binding>,
    _memory: Reservation,
}

pub(super) struct Machine<'a> {
    math: Arithmetic<'a>,
    pub(super) scale: u64,
    input_base: u32,
    output_base: u32,
    last: Number,
    /// 0 and 1.
    truth: [Number; 2],
    variables: Vec<Number>,
    arrays: Vec<Array>,
    stack: Vec<Number>,
    warning: Option<String>,
    /// Whether a result so far may differ from the real bc's in its last digit.
    pub(super) may_differ: bool,
    /// How many bytes go on a line before a backslash continues it.
    width: usize,
    column: usize,
}

impl<'a> Machine<'a> {
    pub(super) fn new(cx: &Context<'a>) -> Result<Self> {
        let math = Arithmetic(cx.task);
        let truth = [math.number(0, 0)?, math.number(1, 0)?];
        Ok(Self {
            math,
            scale: 0,
            input_base: 10,
            output_base: 10,
            last: truth[0].clone(),
            truth,
            variables: Vec::new(),
            arrays: Vec::new(),
            stack: Vec::new(),
            warning: None,
            may_differ: false,
            width: line_width(cx.var("BC_LINE_LENGTH").as_deref().unwrap_or(b"70")),
            column: 0,
        })
    }

    pub(super) fn run(&mut self, lexer: &mut Lexer<'_, 'a>, program: &Program, ops: &[Op]) -> Result<Ending> {
        self.variables.resize(program.variables.len(), self.truth[0].clone());
        while self.arrays.len() < program.arrays.len() {
            self.arrays.push(self.array(BTreeMap::new())?);
        }
        let main = Frame { ops, next: 0, function: None, base: None, hidden: Vec::new(), _memory: self.reservation() };
        let mut frames = vec![main];
        while let Some(frame) = frames.last_mut() {
            self.math.0.tick()?;
            let (ops, function) = (frame.ops, frame.function);
            let Some(op) = ops.get(frame.next) else { break };
            frame.next += 1;
            let done = &ops[..frame.next];
            let stepped = match op {
                Op::Halt => return Ok(Ending::Halt),
                Op::Call(called, arguments) => self.call(program, *called, arguments).map(|new| frames.extend(new)),
                Op::Return => {
                    self.leave(frames.pop());
                    Ok(())
                }
                _ => self.step(lexer, program, frame, op),
            };
            let mut report = |kind: &str, unread: usize, message: &str| {
                let name = function.map_or("(main)", |function| &program.function_names[function]);
                let at = address(done) - unread;
                lexer.cx.write_stderr(format!("Runtime {kind} (func={name}, adr={at}): {message}\n"))
            };
            if let Some(warning) = self.warning.take() {
                report("warning", 0, &warning)?;
            }
            match stepped {
                Ok(()) => continue,
                Err(Fault::Failure(failure)) => return Err(failure),
                Err(Fault::Mistake(message)) => report("error", 0, &message)?,
                Err(Fault::Undefined(called, unread)) => {
                    report("error", unread, &format!("Function {} not defined.", program.function_names[called]))?;
                }
            }
            while !frames.is_empty() {
                self.leave(frames.pop());
            }
            self.stack.clear();
        }
        Ok(Ending::Finished)
    }

    fn step(&mut self, lexer: &mut Lexer<'_, 'a>, program: &Program, frame: &mut Frame, op: &Op) -> Result<(), Fault> {
        let math = self.math;
        let value = match *op {
            Op::Small(digit) => self.truth[usize::from(digit)].clone(),
            Op::Constant(ref digits) => math.parse(digits, frame.base.unwrap_or(self.input_base))?,
            Op::Load(place) => {
                let index = self.index(program, place)?;
                self.load(place, index)?
            }
            Op::Store(place) => {
                let value = self.pop();
                let index = self.index(program, place)?;
                self.store(place, index, value.clone())?;
                value
            }
            Op::Step(place, by) => {
                let index = self.index(program, place)?;
                return self.store(place, index, math.add(&self.load(place, index)?, &math.number(by, 0)?)?);
            }
            Op::Arithmetic(operator) => {
                let (right, left) = (self.pop(), self.pop());
                self.arithmetic(operator, &left, &right)?
            }
            Op::Compare(holds) => {
                let (right, left) = (self.pop(), self.pop());
                self.truth[usize::from(holds(math.compare(&left, &right)?))].clone()
            }
            Op::Negate | Op::Not | Op::Length | Op::ScaleOf | Op::Root => {
                let operand = self.pop();
                self.unary(op, &operand)?
            }
            Op::Read => self.read(lexer)?,
            _ => return Ok(self.act(lexer.cx, frame, op)?),
        };
        self.stack.push(value);
        Ok(())
    }

    /// Runs an instruction that computes nothing.
    fn act(&mut self, cx: &mut Context<'a>, frame: &mut Frame, op: &Op) -> Result<()> {
        match *op {
            Op::Duplicate => self.stack.extend(self.stack.last().cloned()),
            Op::Swap => {
                let top = [self.pop(), self.pop()];
                self.stack.extend(top);
            }
            Op::Jump(to) => frame.next = to,
            Op::JumpIfZero(to) | Op::JumpUnlessZero(to) => {
                if self.pop().is_zero() == matches!(op, Op::JumpIfZero(_)) {
                    frame.next = to;
                }
            }
            Op::Print | Op::PrintLine => {
                self.last = self.pop();
                self.write(cx, self.math.format(&self.last, self.output_base)?.as_bytes())?;
                self.write(cx, if matches!(op, Op::PrintLine) { b"\n" } else { b"" })?;
            }
            Op::Text(ref text, _) => self.write(cx, text)?,
            _ => drop(self.pop()),
        }
        Ok(())
    }

    fn pop(&mut self) -> Number {
        self.stack.pop().expect("the compiler pushes every operand")
    }

    fn reservation(&self) -> Reservation {
        self.math.0.budget().reservation()
    }

    fn write(&mut self, cx: &mut Context<'a>, text: &[u8]) -> Result<()> {
        for &byte in text {
            if byte != b'\n' && self.column == self.width {
                cx.out.write("\\\n")?;
                self.column = 0;
            }
            self.column = if byte == b'\n' { 0 } else { self.column + 1 };
            cx.out.write_byte(byte)?;
        }
        Ok(())
    }

    fn read(&self, lexer: &mut Lexer<'_, 'a>) -> Result<Number> {
        let word = lexer.read_word()?.to_ascii_uppercase();
        let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(&word);
        let others: Vec<u8> = digits.iter().copied().filter(|byte| !byte.is_ascii_alphanumeric()).collect();
        if digits.len() == others.len() || !matches!(others[..], [] | [b'.']) {
            let instead = "put the program in a file and numbers on the standard input, or assign them in the program";
            return Err(Failure::unsupported("bc's read() with no number to read", instead));
        }
        let number = self.math.parse(digits, self.input_base)?;
        if word.starts_with(b"-") { self.math.subtract(&self.truth[0], &number) } else { Ok(number) }
    }

    fn unary(&self, op: &Op, operand: &Number) -> Result<Number, Fault> {
        let math = self.math;
        Ok(match op {
            Op::Negate => math.subtract(&self.truth[0], operand)?,
            Op::Not => self.truth[usize::from(operand.is_zero())].clone(),
            Op::Length => math.number(operand.scale().max(math.decimal(operand.units())?.len() as u64), 0)?,
            Op::ScaleOf => math.number(operand.scale(), 0)?,
            _ if operand.is_negative() => return mistake("Square root of a negative number"),
            _ => math.square_root(operand, self.scale)?,
        })
    }

    fn arithmetic(&mut self, operator: Operator, left: &Number, right: &Number) -> Result<Number, Fault> {
        let (math, scale) = (self.math, self.scale);
        Ok(match operator {
            Operator::Add => math.add(left, right)?,
            Operator::Subtract => math.subtract(left, right)?,
            Operator::Multiply => math.multiply(left, right, scale)?,
            Operator::Divide if right.is_zero() => return mistake("Divide by zero"),
            Operator::Divide => math.divide(left, right, scale)?,
            Operator::Remainder if right.is_zero() => return mistake("Modulo by zero"),
            Operator::Remainder => math.remainder(left, right, scale)?,
            Operator::Power => {
                if right.scale() > 0 {
                    self.warning = Some("non-zero scale in exponent".to_owned());
                }
                match math.integer(right)? {
                    None => return mistake("exponent too large in raise"),
                    Some(_) if left.is_zero() && right.is_negative() => return mistake("divide by zero"),
                    Some(exponent) => math.power(left, exponent, scale)?,
                }
            }
        })
    }

    /// Takes an element's index off the stack. Other places have none.
    fn index(&mut self, program: &Program, place: Place) -> Result<i64, Fault> {
        let Place::Element(array) = place else { return Ok(0) };
        let number = self.pop();
        match self.math.integer(&number)? {
            Some(index @ 0..=LARGEST_INDEX) if index > 0 || number.is_zero() => Ok(index),
            _ => mistake(&format!("Array {} subscript out of bounds.", program.arrays[array])),
        }
    }

    fn load(&self, place: Place, index: i64) -> Result<Number> {
        match place {
            Place::Variable(variable) => Ok(self.variables[variable].clone()),
            Place::Element(array) => {
                Ok(self.arrays[array].borrow().values.get(&index).unwrap_or(&self.truth[0]).clone())
            }
            Place::Scale => self.math.number(self.scale, 0),
            Place::InputBase => self.math.number(self.input_base, 0),
            Place::OutputBase => self.math.number(self.output_base, 0),
            Place::Last => Ok(self.last.clone()),
        }
    }

    fn store(&mut self, place: Place, index: i64, value: Number) -> Result<(), Fault> {
        const MOST: u32 = i32::MAX as u32;
        match place {
            Place::Variable(variable) => self.variables[variable] = value,
            Place::Element(array) => {
                let mut elements = self.arrays[array].borrow_mut();
                if elements.values.insert(index, value).is_none() {
                    elements.memory.grow(ELEMENT_SIZE)?;
                }
            }
            Place::Scale => self.scale = self.setting("scale", &value, 0, MOST)?.into(),
            Place::InputBase => self.input_base = self.setting("ibase", &value, 2, 36)?,
            Place::OutputBase => self.output_base = self.setting("obase", &value, 2, MOST)?,
            Place::Last => self.last = value,
        }
        Ok(())
    }

    /// Brings the new value of a setting into its range, with a warning.
    fn setting(&mut self, name: &str, value: &Number, least: u32, most: u32) -> Result<u32> {
        let (problem, setting) = match self.math.integer(value)?.and_then(|whole| u32::try_from(whole).ok()) {
            _ if value.is_negative() => (format!("negative {name}"), least),
            Some(whole) if whole < least => (format!("{name} too small"), least),
            Some(whole) if whole <= most => return Ok(whole),
            _ => (format!("{name} too large"), most),
        };
        self.warning = Some(format!("{problem}, set to {setting}"));
        Ok(setting)
    }

    fn array(&self, values: BTreeMap<i64, Number>) -> Result<Array> {
        let mut memory = self.reservation();
        memory.grow(FRAME_SIZE + values.len() * ELEMENT_SIZE)?;
        self.math.0.tick_by(values.len() / 16)?;
        Ok(Rc::new(RefCell::new(Elements { values, memory })))
    }

    /// Starts a call. A function of the library needs no frame.
    fn call<'p>(
        &mut self,
        program: &'p Program,
        function: usize,
        arguments: &[Option<usize>],
    ) -> Result<Option<Frame<'p>>, Fault> {
        let values = self.stack.split_off(self.stack.len() - arguments.iter().filter(|array| array.is_none()).count());
        match &program.functions[function].body {
            Body::Undefined => Err(Fault::Undefined(function, arguments.len() + 1)),
            Body::Builtin(builtin) if builtin.arity() == arguments.len() && values.len() == arguments.len() => {
                self.may_differ |= builtin.is_rough_in_gnu();
                self.stack.push(builtin.call(self.math, &values, self.scale)?);
                Ok(None)
            }
            Body::Defined(definition) if definition.parameters.len() == arguments.len() => {
                let mut hidden = self.bindings(definition, arguments, values)?;
                hidden.iter_mut().for_each(|binding| self.exchange(binding));
                let mut memory = self.reservation();
                memory.grow(FRAME_SIZE + hidden.len() * ELEMENT_SIZE)?;
                let (function, base) = (Some(function), Some(self.input_base));
                Ok(Some(Frame { ops: &definition.ops, next: 0, function, base, hidden, _memory: memory }))
            }
            _ => mistake("Parameter number mismatch"),
        }
    }

    fn bindings(&self, called: &Definition, arguments: &[Option<usize>], values: Vec<Number>) -> Result<Vec<Binding>> {
        let mut values = values.into_iter();
        let parameters = called.parameters.iter().zip(arguments).map(|(&parameter, &array)| {
            match (parameter, array.map(|array| &self.arrays[array]), array.is_none().then(|| values.next()).flatten())
            {
                (Local::Variable(name), _, Some(value)) => Ok(Binding::Variable(name, value)),
                (Local::Array(name), Some(array), _) => {
                    let copy = array.borrow().values.clone();
                    Ok(Binding::Array(name, self.array(copy)?))
                }
                (Local::Reference(name), Some(array), _) => Ok(Binding::Array(name, Rc::clone(array))),
                _ => Err(Failure::unsupported(
                    "a call in bc that mixes up a number and an array",
                    "pass `name[]` for an array parameter, and a number for any other",
                )),
            }
        });
        let autos = called.autos.iter().map(|&auto| match auto {
            Local::Variable(name) => Ok(Binding::Variable(name, self.truth[0].clone())),
            Local::Array(name) | Local::Reference(name) => Ok(Binding::Array(name, self.array(BTreeMap::new())?)),
        });
        parameters.chain(autos).collect()
    }

    fn exchange(&mut self, binding: &mut Binding) {
        match binding {
            Binding::Variable(name, value) => std::mem::swap(&mut self.variables[*name], value),
            Binding::Array(name, array) => std::mem::swap(&mut self.arrays[*name], array),
        }
    }

    fn leave(&mut self, frame: Option<Frame<'_>>) {
        for mut binding in frame.into_iter().flat_map(|frame| frame.hidden).rev() {
            self.exchange(&mut binding);
        }
    }
}

/// `BC_LINE_LENGTH` counts the backslash and the newline. Zero, or no number, turns wrapping off.
fn line_width(setting: &[u8]) -> usize {
    let setting = setting.trim_ascii_start();
    let digits = setting.strip_prefix(b"-").or(setting.strip_prefix(b"+")).unwrap_or(setting);
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    match digits.fold(0usize, |length, digit| length.saturating_mul(10).saturating_add(usize::from(digit - b'0'))) {
        0 => usize::MAX,
        length if length < 3 || setting.starts_with(b"-") => 68,
        length => length - 2,
    }
}
