//! Makes sure that arithmetic runs no command. It evaluates each variable that it names as an expression in turn, and
//! expands the subscripts that it meets, so `$((x))` runs `rm` if `x` is `a[$(rm f)]`.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::checker::Checker;
use super::text::{Choices, Text};
use crate::syntax::ast::Word;
use crate::variables::is_name_byte;

/// Stands for a number that is not known.
const NUMBER: u8 = 0;

impl Checker<'_> {
    pub fn arithmetic(&mut self, word: &Word) {
        self.at_word(word, |checker| {
            let mut expressions = Choices::from(Text::EMPTY);
            for piece in checker.pieces(&word.parts) {
                let marked = |text: &Text| if *text == Text::Number { Text::of(&[NUMBER]) } else { text.clone() };
                let mut choices = piece.choices;
                if choices.texts().len() > 2 && choices.blended() == Text::Number {
                    choices.blur();
                }
                if checker.spend(choices.size() * expressions.texts().len()) {
                    expressions.push(&choices.texts().iter().map(marked).collect());
                }
            }
            checker.evaluate(&expressions);
        });
    }

    pub fn evaluate(&mut self, expressions: &Choices) {
        self.risk();
        let mut pending = expressions.texts().to_vec();
        let (mut read, mut assigned) = (HashSet::default(), Vec::new());
        while let Some(expression) = pending.pop().filter(|expression| self.spend(expression.start().len())) {
            let names = match &expression {
                Text::Number => continue,
                Text::Known(text) => names(text),
                Text::Starts(_) => None,
            };
            let Some(names) = names else {
                return self.lose(self.here, "arithmetic on text that is known only at run time can run commands");
            };
            let (may_assign, has_subscript) = (may_assign(expression.start()), expression.start().contains(&b'['));
            for (name, is_read) in names {
                if is_read && read.insert(name.to_vec()) {
                    pending.extend_from_slice(self.variable(name).values.texts());
                }
                assigned.extend(may_assign.then(|| (name.to_vec(), has_subscript)));
            }
        }
        for (name, may_be_element) in assigned {
            if may_be_element {
                self.make_array(&name);
            }
            self.may_hold_number(&name);
        }
    }
}

/// The variables in an expression, each with whether it is read. `None` if it has more to expand, or if a number that
/// is not known ends a name.
fn names(mut text: &[u8]) -> Option<Vec<(&[u8], bool)>> {
    if has_expansion(text) {
        return None;
    }
    let is_in_token = |byte: &u8| is_name_byte(*byte) || *byte == NUMBER;
    let mut names = Vec::new();
    while let Some(start) = text.iter().position(is_in_token) {
        text = &text[start..];
        let is_number = text[0].is_ascii_digit() || text[0] == NUMBER;
        let goes_on = |byte: &&u8| is_in_token(byte) || is_number && b"#@".contains(byte);
        let (token, rest) = text.split_at(text.iter().take_while(goes_on).count());
        if !is_number {
            if token.contains(&NUMBER) {
                return None;
            }
            let is_target = rest.trim_ascii_start().strip_prefix(b"=").is_some_and(|value| !value.starts_with(b"="));
            let is_first = names.is_empty() && start == 0;
            names.push((token, !(is_target && is_first)));
        }
        text = rest;
    }
    Some(names)
}

/// Whether expanding a subscript of it once more could change it.
fn has_expansion(text: &[u8]) -> bool {
    let subscripts = &text[text.find_byte(b'[').unwrap_or(text.len())..];
    text.find_byteset(b"$`\"'\\").is_some()
        || ["~", "<(", ">("].iter().any(|expansion| subscripts.contains_str(expansion))
}

fn may_assign(text: &[u8]) -> bool {
    let without = |text: Vec<u8>, comparison| text.replace(comparison, " ");
    let shifts = text.contains_str("<<=") || text.contains_str(">>=");
    let assigns = ["==", "!=", "<=", ">="].into_iter().fold(text.to_vec(), without).contains(&b'=');
    shifts || assigns || [&b"++"[..], b"--", &[b'-', NUMBER]].iter().any(|step| text.contains_str(step))
}
