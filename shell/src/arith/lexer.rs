//! Splits an arithmetic expression into tokens.

use super::Problem;
use crate::variables::is_name_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    End,
    Number(i64),
    Variable(Name<'a>),
    Binary(Binary),
    /// `=`, or an operator before one.
    Assign(Option<Binary>),
    /// `++` or `--` before a variable, by what it adds.
    StepBefore(i8),
    /// `++` or `--` after a variable.
    StepAfter(i8),
    Not,
    Complement,
    Question,
    Colon,
    Comma,
    Open,
    Close,
}

/// `name` or `name[subscript]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub text: &'a [u8],
    identifier_length: usize,
}

impl<'a> Name<'a> {
    pub fn identifier(self) -> &'a [u8] {
        &self.text[..self.identifier_length]
    }

    pub fn subscript(self) -> Option<&'a [u8]> {
        self.text.get(self.identifier_length + 1..self.text.len() - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

impl Binary {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::BitOr => 3,
            Self::BitXor => 4,
            Self::BitAnd => 5,
            Self::Equal | Self::NotEqual => 6,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 7,
            Self::ShiftLeft | Self::ShiftRight => 8,
            Self::Add | Self::Subtract => 9,
            Self::Multiply | Self::Divide | Self::Remainder => 10,
            Self::Power => 11,
        }
    }

    /// Wraps on overflow, and takes shift counts modulo 64, as the processor does for bash.
    pub fn apply(self, left: i64, right: i64) -> Result<i64, Problem> {
        Ok(match self {
            Self::Or => i64::from(left != 0 || right != 0),
            Self::And => i64::from(left != 0 && right != 0),
            Self::BitOr => left | right,
            Self::BitXor => left ^ right,
            Self::BitAnd => left & right,
            Self::Equal => i64::from(left == right),
            Self::NotEqual => i64::from(left != right),
            Self::Less => i64::from(left < right),
            Self::LessOrEqual => i64::from(left <= right),
            Self::Greater => i64::from(left > right),
            Self::GreaterOrEqual => i64::from(left >= right),
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => left.wrapping_shr(right as u32),
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide | Self::Remainder if right == 0 => return Err(Problem::DivisionByZero),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::Power => power(left, u64::try_from(right).map_err(|_| Problem::NegativeExponent)?),
        })
    }
}

fn power(mut base: i64, mut exponent: u64) -> i64 {
    let mut result = 1_i64;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = result.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    result
}

pub struct Lexer<'a> {
    /// Cut short after a bad number, since bash's message then is.
    pub text: &'a [u8],
    pub token: Token<'a>,
    /// Where the last token before the end starts: messages quote the text from there on.
    pub token_start: usize,
    pub position: usize,
    /// Whether quotes in a subscript are ordinary text, as under `assoc_expand_once`.
    pub has_plain_keys: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], has_plain_keys: bool) -> Self {
        Self { text, token: Token::End, token_start: 0, position: 0, has_plain_keys }
    }

    /// Moves to the next token.
    pub fn advance(&mut self) -> Result<(), Problem> {
        let rest = skip_blanks(&self.text[self.position..]);
        let Some(&first) = rest.first() else {
            self.token = Token::End;
            return Ok(());
        };
        self.token_start = self.text.len() - rest.len();
        let (token, length) = match first {
            b'0'..=b'9' => self.number(rest)?,
            _ if is_name_byte(first) => variable(rest, self.has_plain_keys)?,
            _ => self.operator(rest)?,
        };
        self.token = token;
        self.position = self.token_start + length;
        Ok(())
    }

    /// Whether the next token is a plain `=`.
    pub fn is_before_assignment(&self) -> bool {
        let rest = skip_blanks(&self.text[self.position..]);
        rest.starts_with(b"=") && !rest.starts_with(b"==")
    }

    fn number(&mut self, rest: &[u8]) -> Result<(Token<'a>, usize), Problem> {
        let length = rest.iter().take_while(|&&byte| is_name_byte(byte) || byte == b'#' || byte == b'@').count();
        let number = parse_number(&rest[..length]).inspect_err(|_| self.text = &self.text[..self.token_start + length]);
        Ok((Token::Number(number?), length))
    }

    fn operator(&self, rest: &[u8]) -> Result<(Token<'a>, usize), Problem> {
        let follows_variable = matches!(self.token, Token::Variable(_));
        let starts_variable = |text| skip_blanks(text).first().is_some_and(|&b| is_name_byte(b) && !b.is_ascii_digit());
        let step = if rest[0] == b'+' { 1 } else { -1 };
        let binary = |operator, length| (Token::Binary(operator), length);
        let assignable = |operator, length: usize| match rest.get(length) {
            Some(b'=') => (Token::Assign(Some(operator)), length + 1),
            _ => (Token::Binary(operator), length),
        };
        Ok(match rest {
            [b'+', b'+', ..] | [b'-', b'-', ..] if follows_variable => (Token::StepAfter(step), 2),
            [b'+', b'+', after @ ..] | [b'-', b'-', after @ ..] if starts_variable(after) => {
                (Token::StepBefore(step), 2)
            }
            [b'=', b'=', ..] => binary(Binary::Equal, 2),
            [b'!', b'=', ..] => binary(Binary::NotEqual, 2),
            [b'<', b'=', ..] => binary(Binary::LessOrEqual, 2),
            [b'>', b'=', ..] => binary(Binary::GreaterOrEqual, 2),
            [b'&', b'&', ..] => binary(Binary::And, 2),
            [b'|', b'|', ..] => binary(Binary::Or, 2),
            [b'*', b'*', ..] => binary(Binary::Power, 2),
            [b'<', b'<', ..] => assignable(Binary::ShiftLeft, 2),
            [b'>', b'>', ..] => assignable(Binary::ShiftRight, 2),
            [b'<', ..] => binary(Binary::Less, 1),
            [b'>', ..] => binary(Binary::Greater, 1),
            [b'+', ..] => assignable(Binary::Add, 1),
            [b'-', ..] => assignable(Binary::Subtract, 1),
            [b'*', ..] => assignable(Binary::Multiply, 1),
            [b'/', ..] => assignable(Binary::Divide, 1),
            [b'%', ..] => assignable(Binary::Remainder, 1),
            [b'&', ..] => assignable(Binary::BitAnd, 1),
            [b'|', ..] => assignable(Binary::BitOr, 1),
            [b'^', ..] => assignable(Binary::BitXor, 1),
            [b'=', ..] => (Token::Assign(None), 1),
            [b'!', ..] => (Token::Not, 1),
            [b'~', ..] => (Token::Complement, 1),
            [b'?', ..] => (Token::Question, 1),
            [b':', ..] => (Token::Colon, 1),
            [b',', ..] => (Token::Comma, 1),
            [b'(', ..] => (Token::Open, 1),
            [b')', ..] => (Token::Close, 1),
            _ if follows_variable || matches!(self.token, Token::Number(_)) => return Err(Problem::InvalidOperator),
            _ => return Err(Problem::OperandExpected),
        })
    }
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\n', rest @ ..] = text {
        text = rest;
    }
    text
}

fn variable(rest: &[u8], has_plain_keys: bool) -> Result<(Token<'_>, usize), Problem> {
    let identifier_length = rest.iter().take_while(|&&byte| is_name_byte(byte)).count();
    let length = match rest.get(identifier_length) {
        Some(b'[') if has_plain_keys => rest.iter().position(|&byte| byte == b']').ok_or(Problem::BadSubscript)? + 1,
        Some(b'[') => identifier_length + subscript_length(&rest[identifier_length..]).ok_or(Problem::BadSubscript)?,
        _ => identifier_length,
    };
    Ok((Token::Variable(Name { text: &rest[..length], identifier_length }), length))
}

/// The length of the `[…]` that `text` starts with. Brackets nest, and quoted ones do not count.
pub fn subscript_length(text: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut quote = None;
    let mut bytes = text.iter().enumerate();
    while let Some((at, &byte)) = bytes.next() {
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => _ = bytes.next(),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => quote = None,
            (b'[', None) => depth += 1,
            (b']', None) if depth <= 1 => return Some(at + 1),
            (b']', None) => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Reads `123`, `0173`, `0x7b` or `BASE#DIGITS`.
fn parse_number(text: &[u8]) -> Result<i64, Problem> {
    let (mut base, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (Some(16), digits),
        [b'0', digits @ ..] => (Some(8), digits),
        _ => (None, text),
    };
    let mut value = 0_i64;
    for (at, &byte) in digits.iter().enumerate() {
        if byte == b'#' {
            if base.is_some() {
                return Err(Problem::InvalidNumber);
            } else if !(2..=64).contains(&value) {
                return Err(Problem::InvalidBase);
            } else if matches!(digits.get(at + 1), None | Some(b'#')) {
                return Err(Problem::InvalidConstant);
            }
            base = Some(std::mem::take(&mut value));
            continue;
        }
        let base = base.unwrap_or(10);
        let digit = i64::from(match byte {
            b'0'..=b'9' => byte - b'0',
            b'a'..=b'z' => byte - b'a' + 10,
            b'A'..=b'Z' => byte - b'A' + if base <= 36 { 10 } else { 36 },
            b'@' => 62,
            _ => 63,
        });
        if digit >= base {
            return Err(Problem::TooGreatForBase);
        }
        value = value.wrapping_mul(base).wrapping_add(digit);
    }
    Ok(value)
}

/// The value of text that is just a decimal number, as most variables in arithmetic are.
#[inline]
pub fn plain_number(text: &[u8]) -> Option<i64> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    if matches!(digits, [] | [b'0', _, ..]) {
        return None;
    }
    let push = |value: i64, &byte: &u8| {
        byte.is_ascii_digit().then(|| value.wrapping_mul(10).wrapping_add(i64::from(byte - b'0')))
    };
    Some(digits.iter().try_fold(0, push)?.wrapping_mul(sign))
}
