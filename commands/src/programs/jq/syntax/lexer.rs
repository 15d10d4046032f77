//! Splits a program into tokens.

use std::ops::Range;

const KEYWORDS: [&str; 18] = [
    "as", "def", "module", "import", "include", "if", "then", "else", "elif", "end", "and", "or", "reduce", "foreach",
    "try", "catch", "label", "break",
];

/// The longer ones first.
const OPERATORS: [&str; 15] =
    ["?//", "//=", "!=", "==", "//", "|=", "+=", "-=", "*=", "/=", "%=", "<=", ">=", "..", "$"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// An operator, a bracket or other punctuation.
    Symbol,
    Keyword,
    Name,
    /// `.name`
    Field,
    /// `$name`
    Variable,
    /// `@name`
    Format,
    Number,
    StringStart,
    /// Characters, or a run of escapes.
    StringText,
    InterpolationStart,
    InterpolationEnd,
    StringEnd,
    Invalid,
    End,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Range<usize>,
}

impl Token<'_> {
    /// What jq's messages call it.
    pub fn label(&self) -> String {
        match self.class {
            Class::Symbol if self.text.len() == 1 => return format!("'{}'", self.text),
            Class::Symbol | Class::Keyword => self.text,
            Class::Variable if self.text == "$__loc__" => self.text,
            Class::Name => "IDENT",
            Class::Field => "FIELD",
            Class::Variable => "BINDING",
            Class::Format => "FORMAT",
            Class::Number => "LITERAL",
            Class::StringStart => "QQSTRING_START",
            Class::StringText => "QQSTRING_TEXT",
            Class::InterpolationStart => "QQSTRING_INTERP_START",
            Class::InterpolationEnd => "QQSTRING_INTERP_END",
            Class::StringEnd => "QQSTRING_END",
            Class::Invalid => "INVALID_CHARACTER",
            Class::End => "end of file",
        }
        .into()
    }
}

/// What the lexer is inside of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nest {
    /// With the byte that closes it.
    Bracket(u8),
    String,
    Interpolation,
}

/// All the tokens, the last of which is [`Class::End`].
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut nests, mut span) = (Vec::new(), Vec::new(), 0..0);
    while span.end < source.len() {
        let rest = &source[span.end..];
        let (class, length) = match nests.last() {
            Some(Nest::String) => in_string(rest, &mut nests),
            _ => in_code(rest, &mut nests),
        };
        span = span.end..span.end + length;
        tokens.extend(class.map(|class| Token { class, text: &rest[..length], span: span.clone() }));
    }
    // jq points at whatever it read last.
    tokens.push(Token { class: Class::End, text: "", span });
    tokens
}

fn in_string(rest: &str, nests: &mut Vec<Nest>) -> (Option<Class>, usize) {
    let (class, length) = match rest.as_bytes() {
        [b'"', ..] => {
            nests.pop();
            (Class::StringEnd, 1)
        }
        [b'\\', b'(', ..] => {
            nests.push(Nest::Interpolation);
            (Class::InterpolationStart, 2)
        }
        [b'\\'] => (Class::Invalid, 1),
        [b'\\', ..] => (Class::StringText, escapes(rest)),
        _ => (Class::StringText, rest.find(['"', '\\']).unwrap_or(rest.len())),
    };
    (Some(class), length)
}

fn escapes(text: &str) -> usize {
    let mut at = 0;
    while let Some(escaped) = text[at..].strip_prefix('\\').and_then(|rest| rest.chars().next()).filter(|&c| c != '(') {
        at += 1 + escaped.len_utf8();
        if escaped == 'u' {
            at += run(&text[at..], |byte| byte.is_ascii_alphanumeric()).min(4);
        }
    }
    at
}

/// The next token's class, or `None` for space and comments, and its length.
fn in_code(rest: &str, nests: &mut Vec<Nest>) -> (Option<Class>, usize) {
    let is_start = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
    let (class, length) = match rest.as_bytes() {
        [b' ' | b'\t' | b'\r' | b'\n', ..] => return (None, run(rest, |byte| b" \t\r\n".contains(&byte))),
        [b'#', ..] => return (None, comment(rest)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Class::Number, number(rest)),
        [b'.', next, ..] if is_start(next) => (Class::Field, 1 + run(&rest[1..], is_word)),
        [b'$', next, ..] if is_start(next) => (Class::Variable, 1 + qualified_name(&rest[1..])),
        [b'@', next, ..] if is_word(*next) => (Class::Format, 1 + run(&rest[1..], is_word)),
        [first, ..] if is_start(first) => {
            let length = qualified_name(rest);
            (if KEYWORDS.contains(&&rest[..length]) { Class::Keyword } else { Class::Name }, length)
        }
        [byte @ (b'"' | b'(' | b'[' | b'{' | b')' | b']' | b'}'), ..] => (bracket(*byte, nests), 1),
        _ => match OPERATORS.iter().find(|operator| rest.starts_with(**operator)) {
            Some(operator) => (Class::Symbol, operator.len()),
            None if rest.starts_with(|c| ".?=;,:|+-*/%<>".contains(c)) => (Class::Symbol, 1),
            None => (Class::Invalid, rest.ceil_char_boundary(1)),
        },
    };
    (Some(class), length)
}

fn bracket(byte: u8, nests: &mut Vec<Nest>) -> Class {
    match byte {
        b'"' => nests.push(Nest::String),
        b'(' => nests.push(Nest::Bracket(b')')),
        b'[' => nests.push(Nest::Bracket(b']')),
        b'{' => nests.push(Nest::Bracket(b'}')),
        b')' if nests.pop_if(|nest| *nest == Nest::Interpolation).is_some() => return Class::InterpolationEnd,
        _ if nests.pop_if(|nest| *nest == Nest::Bracket(byte)).is_some() => {}
        _ => return Class::Invalid,
    }
    if byte == b'"' { Class::StringStart } else { Class::Symbol }
}

/// A comment goes on after a line that ends in an odd number of backslashes.
fn comment(text: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if line.trim_end_matches(['\n', '\r']).bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0 {
            break;
        }
    }
    length
}

fn number(text: &str) -> usize {
    let digits = |at: usize| run(&text[at..], |byte| byte.is_ascii_digit());
    let mut at = digits(0);
    if text[at..].starts_with('.') {
        at += 1 + digits(at + 1);
    }
    if text[at..].starts_with(['e', 'E']) {
        let power = at + 1 + usize::from(text[at + 1..].starts_with(['+', '-']));
        if digits(power) > 0 {
            at = power + digits(power);
        }
    }
    at
}

fn qualified_name(text: &str) -> usize {
    let mut at = run(text, is_word);
    while let Some(more) = text[at..].strip_prefix("::").map(|rest| run(rest, is_word)).filter(|&more| more > 0) {
        at += 2 + more;
    }
    at
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn run(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| belongs(byte)).count()
}
