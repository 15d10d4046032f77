//! Joins the tests and actions of `find` by its operators.

use wentle_runtime::{Stop, grow_stack};

use super::expression::{Action, Destination, Expression};
use crate::{Failure, Result};

const MOST_NESTED: usize = 256;

pub(super) enum Token {
    Open,
    Close,
    /// Closes the parentheses that an expression with no action is put in.
    End,
    /// An operator as it was spelled.
    Not(String),
    Binary(Operator, String),
    Operand(Expression),
}

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Comma,
    Or,
    And,
}

/// The expression that `tokens` spell. One that has no action prints the files for which it holds.
pub(super) fn build(mut tokens: Vec<Token>) -> Result<Expression> {
    let print = Expression::Action(Action::Print(Destination::Stdout, b'\n'));
    if tokens.is_empty() {
        return Ok(print);
    }
    if !tokens.iter().any(replaces_print) {
        tokens.insert(0, Token::Open);
        tokens.extend([Token::End, Token::Operand(print)]);
    }
    let mut grammar = Grammar { tokens: tokens.into_iter().peekable(), operator: None, depth: 0 };
    let expression = grammar.joined(Operator::Comma)?;
    if grammar.tokens.peek().is_some() { Err(Failure::fatal("you have too many ')'")) } else { Ok(expression) }
}

fn replaces_print(token: &Token) -> bool {
    matches!(token, Token::Operand(Expression::Action(action)) if !matches!(action, Action::Prune | Action::Quit))
}

struct Grammar {
    tokens: std::iter::Peekable<std::vec::IntoIter<Token>>,
    /// The operator that has just been read and needs an operand.
    operator: Option<String>,
    depth: usize,
}

impl Grammar {
    fn joined(&mut self, operator: Operator) -> Result<Expression> {
        let mut parts = Vec::new();
        while parts.is_empty() || self.continues(operator) {
            parts.push(match operator {
                Operator::Comma => self.joined(Operator::Or)?,
                Operator::Or => self.joined(Operator::And)?,
                Operator::And => self.operand()?,
            });
        }
        Ok(match operator {
            _ if parts.len() == 1 => parts.remove(0),
            Operator::Comma => Expression::Each(parts),
            Operator::Or => Expression::Any(parts),
            Operator::And => Expression::All(parts),
        })
    }

    fn continues(&mut self, operator: Operator) -> bool {
        let is_wanted = |token: &Token| matches!(token, Token::Binary(found, _) if *found == operator);
        if let Some(Token::Binary(_, spelling)) = self.tokens.next_if(is_wanted) {
            self.operator = Some(spelling);
            return true;
        }
        operator == Operator::And && matches!(self.tokens.peek(), Some(Token::Open | Token::Not(_) | Token::Operand(_)))
    }

    fn operand(&mut self) -> Result<Expression> {
        let mut is_negated = false;
        while let Some(Token::Not(spelling)) = self.tokens.next_if(|token| matches!(token, Token::Not(_))) {
            is_negated = !is_negated;
            self.operator = Some(spelling);
        }
        let operand = match (self.tokens.next(), self.operator.take()) {
            (Some(Token::Operand(operand)), _) => operand,
            (Some(Token::Open), _) => self.group()?,
            (found, after) => return Err(Failure::fatal(lacks_operand(found, after))),
        };
        Ok(if is_negated { Expression::Not(Box::new(operand)) } else { operand })
    }

    fn group(&mut self) -> Result<Expression> {
        self.depth += 1;
        if self.depth > MOST_NESTED {
            return Err(Stop::limit(format!("find has more than {MOST_NESTED} parentheses inside one another")).into());
        }
        let inner = grow_stack(|| self.joined(Operator::Comma))?;
        self.depth -= 1;
        let unclosed = "invalid expression; I was expecting to find a ')' somewhere but did not see one.";
        self.tokens.next().map(|_| inner).ok_or_else(|| Failure::fatal(unclosed))
    }
}

fn lacks_operand(found: Option<Token>, after: Option<String>) -> String {
    match (found, after) {
        (Some(Token::Binary(_, operator)), _) => {
            format!("invalid expression; you have used a binary operator '{operator}' with nothing before it.")
        }
        (Some(Token::Close), Some(operator)) => format!("expected an expression between '{operator}' and ')'"),
        (Some(Token::Close), None) => "invalid expression; empty parentheses are not allowed.".into(),
        (Some(_), Some(operator)) => format!("expected an expression after '{operator}'"),
        (None, Some(_)) => "invalid expression".into(),
        (_, None) => "invalid expression; expected to find a ')' but didn't see one. \
                      Perhaps you need an extra predicate after '('"
            .into(),
    }
}
