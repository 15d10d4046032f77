//! Shell arithmetic, and what its errors do to the command that it stands in.

mod evaluator;
mod lexer;

use wentle_runtime::{Halt, Stop};

pub use lexer::subscript_length;

use crate::exec::{Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{Part, Word};
use crate::syntax::parse_template;
use crate::variables::Text;

/// What is wrong with an expression, in bash's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("syntax error in expression")]
    Syntax,
    #[error("syntax error: operand expected")]
    OperandExpected,
    #[error("syntax error: invalid arithmetic operator")]
    InvalidOperator,
    #[error("expression expected")]
    ExpressionExpected,
    #[error("`:' expected for conditional expression")]
    ColonExpected,
    #[error("missing `)'")]
    ParenthesisExpected,
    #[error("attempted assignment to non-variable")]
    NotAssignable,
    #[error("{0}: assignment requires lvalue")]
    NeedsVariable(&'static str),
    #[error("bad array subscript")]
    BadSubscript,
    #[error("division by 0")]
    DivisionByZero,
    #[error("exponent less than 0")]
    NegativeExponent,
    #[error("invalid number")]
    InvalidNumber,
    #[error("invalid arithmetic base")]
    InvalidBase,
    #[error("invalid integer constant")]
    InvalidConstant,
    #[error("value too great for base")]
    TooGreatForBase,
    #[error("expression recursion level exceeded")]
    TooDeep,
}

/// Why an expression has no value.
enum Failure {
    /// It is wrong, and the message has been printed.
    Reported,
    Unwind(Unwind),
}

impl Failure {
    fn or(self, unwind: Unwind) -> Unwind {
        match self {
            Self::Reported => unwind,
            Self::Unwind(earlier) => earlier,
        }
    }

    /// A mistake in a subscript is not the enclosing command's to handle.
    fn reset(self) -> Self {
        Self::Unwind(self.or(Unwind::Reset))
    }
}

impl From<Unwind> for Failure {
    fn from(unwind: Unwind) -> Self {
        Self::Unwind(unwind)
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        Self::Unwind(halt.into())
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Unwind(stop.into())
    }
}

impl Interpreter<'_> {
    /// Evaluates an expression that is already expanded. After an error, which is reported as coming from `command`
    /// (`let`, `((`, `[[`), it gives `None`.
    pub fn evaluate(&mut self, expression: &[u8], command: &str) -> Flow<Option<i64>> {
        match evaluator::evaluate(self, expression, command.as_bytes(), 0) {
            Ok(value) => Ok(Some(value)),
            Err(Failure::Reported) => Ok(None),
            Err(Failure::Unwind(unwind)) => Err(unwind),
        }
    }

    /// Expands, traces and evaluates the word of `(( … ))` or of an arithmetic `for`; `None` after an error.
    pub fn evaluate_command(&mut self, word: &Word) -> Flow<Option<i64>> {
        self.with_expression(word, |shell, expression| {
            if shell.is_on(Opt::XTrace) {
                shell.trace(&[b"(( ", expression, b" ))"].concat())?;
            }
            shell.evaluate(expression, "((")
        })
    }

    /// The value of `$((…))`, or of an offset into the parameter `name`. An error abandons the line.
    pub fn evaluate_expansion(&mut self, word: &Word, name: &[u8]) -> Flow<i64> {
        self.with_expression(word, |shell, expression| {
            evaluator::evaluate(shell, expression, name, 0).map_err(|failure| failure.or(shell.expansion_failure()))
        })
    }

    /// The value of an expanded subscript, or of what `command` assigns to an integer variable.
    pub fn evaluate_integer(&mut self, expression: &[u8], command: &[u8]) -> Flow<i64> {
        let value = self.task.budget().deeper(|| evaluator::evaluate(self, expression, command, 0));
        value.map_err(|failure| failure.or(Unwind::Reset))
    }

    /// The value of the subscript of an indexed array.
    pub fn evaluate_subscript(&mut self, word: &Word) -> Flow<i64> {
        // The parser could not know that this is arithmetic, in which single quotes and backslashes are not removed.
        if word.text().iter().any(|byte| matches!(byte, b'\'' | b'\\')) && !word.text().contains(&b'$') {
            let expression = self.expand_index(word.text())?;
            return self.evaluate_integer(&expression, b"");
        }
        self.with_expression(word, |shell, expression| shell.evaluate_integer(expression, b""))
    }

    /// Expands the text of an indexed array's subscript.
    fn expand_index(&mut self, text: &[u8]) -> Flow<Vec<u8>> {
        let unquoted: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'"').collect();
        self.expand_template(&parse_template(&unquoted, self.word_origin()).parts)
    }

    #[inline]
    fn with_expression<T>(&mut self, word: &Word, work: impl FnOnce(&mut Self, &[u8]) -> Flow<T>) -> Flow<T> {
        if let Some(expression) = word.constant() {
            return work(self, expression);
        }
        let expression = self.expand_expression(&word.parts)?;
        work(self, &expression)
    }

    /// The evaluator expands subscripts, so what is substituted into one is protected from a second expansion.
    pub fn expand_expression(&mut self, parts: &[Part]) -> Flow<Text> {
        let mut expression = Vec::with_capacity(32);
        let mut open_brackets = 0_usize;
        for part in parts {
            if let Part::Literal(text) | Part::Quoted(text) = part {
                open_brackets = text.iter().fold(open_brackets, |open, byte| match byte {
                    b'[' => open + 1,
                    b']' => open.saturating_sub(1),
                    _ => open,
                });
                expression.extend_from_slice(text);
                continue;
            }
            let value = self.expand_part(part)?;
            self.make_room(expression.len() + 2 * value.len())?;
            if open_brackets == 0 {
                expression.extend_from_slice(&value);
                continue;
            }
            for &byte in value.iter() {
                if b"[]$`\\\"'~".contains(&byte) {
                    expression.push(b'\\');
                }
                expression.push(byte);
            }
        }
        Ok(expression.into())
    }
}
