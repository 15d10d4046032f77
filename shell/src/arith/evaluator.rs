//! Evaluates an expression as it reads it. There is no tree: in bash, what precedes a syntax error has its effects.

use super::lexer::{Binary, Lexer, Name, Token, plain_number};
use super::{Failure, Problem};
use crate::exec::Interpreter;
use crate::options::Opt;
use crate::syntax::parse_word;
use crate::variables::{Key, Resolved, Text, Write};

/// How deep variables may refer to variables, as in bash.
const MAX_RECURSION: u32 = 1024;

type Outcome<T = i64> = Result<T, Failure>;

/// Evaluates `text`, which stands `depth` variables deep in an expression of `command`.
pub fn evaluate(shell: &mut Interpreter<'_>, text: &[u8], command: &[u8], depth: u32) -> Outcome {
    if let Some(number) = plain_number(text) {
        return Ok(number);
    }
    shell.task.tick_by(1 + text.len() / 16)?;
    let lexer = Lexer::new(text, command == b"let" && shell.is_on(Opt::AssocExpandOnce));
    let mut evaluator = Evaluator { shell, command, depth, lexer, is_live: true, loaded: Loaded::default() };
    evaluator.advance()?;
    if evaluator.lexer.token == Token::End {
        return Ok(0);
    }
    let value = evaluator.sequence()?;
    if evaluator.lexer.token == Token::End { Ok(value) } else { Err(evaluator.fail(Problem::Syntax)) }
}

struct Evaluator<'a, 't> {
    shell: &'a mut Interpreter<'t>,
    command: &'a [u8],
    depth: u32,
    lexer: Lexer<'a>,
    /// Off in the side of `&&`, `||` or `?:` that is not taken.
    is_live: bool,
    /// Of the last variable token.
    loaded: Loaded,
}

#[derive(Default)]
struct Loaded {
    value: i64,
    /// The element's key, so that `a[i++] += 1` evaluates its subscript once.
    key: Option<Key>,
}

impl<'a> Evaluator<'a, '_> {
    #[cold]
    fn fail(&self, problem: Problem) -> Failure {
        self.fail_at(self.lexer.token_start, problem)
    }

    fn fail_at(&self, token_start: usize, problem: Problem) -> Failure {
        let text = self.lexer.text;
        let indent = text.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        let separator: &[u8] = if self.command.is_empty() { b"" } else { b": " };
        let problem = format!(": {problem} (error token is \"");
        let parts = [self.command, separator, &text[indent..], problem.as_bytes(), &text[token_start..], b"\")"];
        self.shell.error(parts.concat()).map_or_else(Failure::Unwind, |()| Failure::Reported)
    }

    /// Reads the next token. A variable is loaded at once, unless it is about to be overwritten.
    #[inline]
    fn advance(&mut self) -> Outcome<()> {
        let follows_step = matches!(self.lexer.token, Token::StepBefore(_));
        self.lexer.advance().map_err(|problem| self.fail(problem))?;
        if let Token::Variable(name) = self.lexer.token {
            let is_read = self.is_live && (follows_step || !self.lexer.is_before_assignment());
            self.loaded = if is_read { self.load(name)? } else { Loaded::default() };
        }
        Ok(())
    }

    fn deeper(&mut self, level: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.shell.task.budget().deeper(|| level(self))
    }

    fn live_if(&mut self, is_taken: bool, side: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let was_live = self.is_live;
        self.is_live &= is_taken;
        let value = side(self);
        self.is_live = was_live;
        value
    }

    fn sequence(&mut self) -> Outcome {
        let mut value = self.assignment()?;
        while self.lexer.token == Token::Comma {
            self.advance()?;
            value = self.assignment()?;
        }
        Ok(value)
    }

    fn assignment(&mut self) -> Outcome {
        let (first, start) = (self.lexer.token, self.lexer.token_start);
        let old = self.conditional()?;
        let Token::Assign(operator) = self.lexer.token else { return Ok(old) };
        let target = self.lexer.text[start..self.lexer.token_start].trim_ascii_end();
        let name = match first {
            Token::Variable(name) if name.text.len() == target.len() => name,
            _ => return Err(self.fail(Problem::NotAssignable)),
        };
        let key = self.loaded.key.take();
        self.advance()?;
        let mut value = self.deeper(Self::assignment)?;
        if let Some(operator) = operator {
            value = self.apply(operator, old, value, self.lexer.token_start)?;
        }
        self.store(name, key, value)
    }

    fn conditional(&mut self) -> Outcome {
        let condition = self.binary(0)?;
        if self.lexer.token != Token::Question {
            return Ok(condition);
        }
        let then = self.live_if(condition != 0, |this| {
            this.advance()?;
            if matches!(this.lexer.token, Token::End | Token::Colon) {
                return Err(this.fail(Problem::ExpressionExpected));
            }
            this.deeper(Self::sequence)
        })?;
        if self.lexer.token != Token::Colon {
            return Err(self.fail(Problem::ColonExpected));
        }
        let otherwise = self.live_if(condition == 0, |this| {
            this.advance()?;
            if this.lexer.token == Token::End {
                return Err(this.fail(Problem::ExpressionExpected));
            }
            this.deeper(Self::conditional)
        })?;
        Ok(if condition != 0 { then } else { otherwise })
    }

    /// Operands joined by the operators that bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Outcome {
        let mut left = self.operand()?;
        while let Token::Binary(operator) = self.lexer.token
            && operator.precedence() > above
        {
            let after_operator = self.lexer.position;
            let is_taken = !matches!((operator, left != 0), (Binary::Or, true) | (Binary::And, false));
            let right = self.live_if(is_taken, |this| {
                this.advance()?;
                match operator {
                    Binary::Power => this.deeper(|this| this.binary(operator.precedence() - 1)),
                    _ => this.binary(operator.precedence()),
                }
            })?;
            left = self.apply(operator, left, right, after_operator)?;
        }
        Ok(left)
    }

    #[inline]
    fn apply(&self, operator: Binary, left: i64, right: i64, divisor_start: usize) -> Outcome {
        match operator.apply(left, right) {
            Ok(value) => Ok(value),
            Err(Problem::DivisionByZero) if !self.is_live => Ok(0),
            Err(Problem::DivisionByZero) => {
                let text = self.lexer.text;
                let start = text.len() - text[divisor_start..].trim_ascii_start().len();
                Err(self.fail_at(start, Problem::DivisionByZero))
            }
            Err(problem) => Err(self.fail(problem)),
        }
    }

    fn operand(&mut self) -> Outcome {
        let unary: fn(i64) -> i64 = match self.lexer.token {
            Token::Number(number) => return self.advance().map(|()| number),
            Token::Variable(name) => return self.variable(name),
            Token::StepBefore(step) => return self.step_before(step),
            Token::Open => return self.group(),
            Token::Not => |value| i64::from(value == 0),
            Token::Complement => |value| !value,
            Token::Binary(Binary::Subtract) => i64::wrapping_neg,
            Token::Binary(Binary::Add) => |value| value,
            _ => return Err(self.fail(Problem::OperandExpected)),
        };
        self.advance()?;
        self.deeper(Self::operand).map(unary)
    }

    fn group(&mut self) -> Outcome {
        self.advance()?;
        let value = self.deeper(Self::sequence)?;
        if self.lexer.token != Token::Close {
            return Err(self.fail(Problem::ParenthesisExpected));
        }
        self.advance().map(|()| value)
    }

    fn variable(&mut self, name: Name<'a>) -> Outcome {
        let value = self.loaded.value;
        self.advance()?;
        if let Token::StepAfter(step) = self.lexer.token {
            let key = self.loaded.key.take();
            self.store(name, key, value.wrapping_add(step.into()))?;
            self.lexer.token = Token::Number(value);
            self.advance()?;
        }
        Ok(value)
    }

    fn step_before(&mut self, step: i8) -> Outcome {
        self.advance()?;
        let Token::Variable(name) = self.lexer.token else { return Err(self.fail(Problem::OperandExpected)) };
        let Loaded { value, key } = std::mem::take(&mut self.loaded);
        let value = self.store(name, key, value.wrapping_add(step.into()))?;
        self.advance()?;
        match self.lexer.token {
            Token::StepAfter(step) => Err(self.fail(Problem::NeedsVariable(if step > 0 { "++" } else { "--" }))),
            _ => Ok(value),
        }
    }

    fn load(&mut self, name: Name<'a>) -> Outcome<Loaded> {
        let identifier = name.identifier();
        let (text, key) = match name.subscript() {
            None => match self.shell.plain_value(identifier).and_then(|text| plain_number(text)) {
                Some(value) => return Ok(Loaded { value, key: None }),
                None => (self.shell.variable(identifier)?, None),
            },
            Some(subscript) => {
                let Some(key) = self.key(name, subscript)? else { return Ok(Loaded::default()) };
                (self.shell.element(identifier, &key)?, Some(key))
            }
        };
        let Some(text) = text else {
            if self.shell.is_on(Opt::NoUnset) && !self.shell.look_up(identifier)?.value.is_set() {
                return Err(match self.shell.resolve(identifier)? {
                    Resolved::Variable(place) => self.shell.unbound(&place.name).into(),
                    _ => self.shell.unbound(identifier).into(),
                });
            }
            return Ok(Loaded { value: 0, key });
        };
        if self.depth + 1 >= MAX_RECURSION {
            return Err(self.fail(Problem::TooDeep));
        }
        let value = self.deeper(|this| evaluate(this.shell, &text, this.command, this.depth + 1))?;
        Ok(Loaded { value, key })
    }

    /// The key of an element, or `None` after saying that there can be none.
    fn key(&mut self, name: Name<'a>, subscript: &[u8]) -> Outcome<Option<Key>> {
        let is_associative = self.shell.is_associative(name.identifier())?;
        if subscript.is_empty() || !is_associative && matches!(subscript, b"@" | b"*") {
            // Bash meets an empty subscript twice: when it finds the array, and when it reads the element.
            for _ in 0..=usize::from(subscript.is_empty()) {
                self.shell.report([name.text, b": bad array subscript"].concat())?;
            }
            return Ok(None);
        }
        let is_expanded =
            is_associative && self.lexer.has_plain_keys || !subscript.iter().any(|byte| b"$`\\\"'~".contains(byte));
        let text = match (is_expanded, is_associative) {
            (true, _) => Text::new(subscript),
            (false, true) => self.shell.expand_string(&parse_word(subscript, self.shell.word_origin()))?.into(),
            (false, false) => self.shell.expand_index(subscript)?.into(),
        };
        if is_associative {
            return Ok(Some(Key::Name(text)));
        }
        if self.depth + 1 >= MAX_RECURSION {
            return Err(self.fail(Problem::TooDeep));
        }
        let index = self.deeper(|this| evaluate(this.shell, &text, b"", this.depth + 1));
        Ok(Some(Key::Index(index.map_err(Failure::reset)?)))
    }

    fn store(&mut self, name: Name<'a>, key: Option<Key>, value: i64) -> Outcome {
        if !self.is_live {
            return Ok(value);
        }
        let (identifier, text) = (name.identifier(), Text::number(value));
        let Some(subscript) = name.subscript() else {
            let is_stored = self.shell.write_variable(identifier, text, Write::by(self.command))?;
            return if is_stored { Ok(value) } else { Err(Failure::Reported) };
        };
        if subscript.is_empty() {
            let separator: &[u8] = if self.command.is_empty() { b"" } else { b": " };
            self.shell.error([self.command, separator, b"`", name.text, b"': not a valid identifier"].concat())?;
            return Ok(value);
        }
        let key = if key.is_some() { key } else { self.key(name, subscript)? };
        if let Some(key) = key
            && !self.shell.write_element(identifier, key, name.text, text, Write::by(self.command))?
            && self.shell.look_up(identifier)?.is_readonly()
        {
            return Err(Failure::Reported);
        }
        Ok(value)
    }
}
