//! `${x@Q}` and its kin.

use super::parameter::{Expansion, Request, Subject};
use crate::exec::{Flow, Interpreter, Unwind};
use crate::syntax::ast::{CaseChange, Spread};
use crate::syntax::decode_ansi_c;
use crate::variables::{Resolved, Text, Variable, print};

impl Interpreter<'_> {
    pub(super) fn transform(&mut self, request: Request<'_>, letter: u8, subject: Subject) -> Flow<Expansion> {
        let charset = self.state.variables.charset();
        match (letter, &subject) {
            (b'a' | b'A', _) => self.describe(request, letter, subject),
            (b'K', Subject::Elements(value, _)) if value.array_kind().is_some() && value.len() > 0 => {
                self.make_room(print::size_bound(value))?;
                Ok(Expansion::One(print::pairs(value, charset).into()))
            }
            (b'k', Subject::Elements(value, spread)) if value.array_kind().is_some() => {
                let pairs = value.keys().into_iter().zip(value.values());
                Ok(Expansion::Many(pairs.flat_map(<[Text; 2]>::from).collect(), *spread))
            }
            _ => self.map(subject, |shell, text| match letter {
                b'Q' | b'K' | b'k' => shell.make_room(4 * text.len()).map(|()| print::quoted(text, charset).into()),
                b'E' => Ok(Text::new(&decode_ansi_c(text))),
                b'P' => shell.expand_prompt(text).map(Text::from),
                b'U' | b'u' => shell.change_case(text, CaseChange::Upper, letter == b'U', None),
                b'L' => shell.change_case(text, CaseChange::Lower, true, None),
                _ => {
                    shell.report([request.written.source.text(), b": bad substitution"].concat())?;
                    Err(Unwind::Fatal)
                }
            }),
        }
    }

    /// `@a`, the attributes, and `@A`, a command that would declare the parameter again.
    fn describe(&mut self, request: Request<'_>, letter: u8, subject: Subject) -> Flow<Expansion> {
        let charset = self.state.variables.charset();
        let (name, variable) = self.described_variable(request)?;
        let letters = variable.letters();
        if let Subject::Elements(value, spread) = &subject
            && letters.is_empty()
            && (letter == b'a' || !value.is_set())
        {
            return Ok(Expansion::Many(Vec::new(), *spread));
        }
        if letter == b'a' {
            return match subject {
                Subject::Elements(value, _) if !value.is_set() => Ok(Expansion::One(letters.into())),
                Subject::Scalar(_) => Ok(Expansion::One(letters.into())),
                _ => self.map(subject, |_, _| Ok(Text::new(&letters))),
            };
        }
        self.make_room(print::size_bound(&variable.value))?;
        let declare = || ["declare".into(), [b"-", &letters[..]].concat().into()];
        Ok(match &subject {
            Subject::Arguments(spread) => {
                let values = self.values(&subject);
                let command = ["set", "--"].into_iter().filter(|_| !values.is_empty()).map(Text::from);
                let quoted = values.iter().map(|value| print::quoted(value, charset).into());
                words(command.chain(quoted).collect(), *spread)
            }
            _ if name.is_empty() => Expansion::One(Text::EMPTY),
            Subject::Elements(value, spread) if value.array_kind().is_some() => {
                let assignment = print::declared_assignment(&name, value, charset);
                words(declare().into_iter().chain([assignment.into()]).collect(), *spread)
            }
            _ => {
                let value =
                    self.values(&subject).pop().map(|value| [b"=", &print::quoted(&value, charset)[..]].concat());
                let assignment = Text::from([&name[..], value.as_deref().unwrap_or_default()].concat());
                Expansion::One(match (letters.is_empty(), value) {
                    (true, None) => Text::EMPTY,
                    (true, Some(_)) => assignment,
                    (false, _) => bstr::join(" ", declare().into_iter().chain([assignment])).into(),
                })
            }
        })
    }

    /// The name is empty if the parameter is no variable.
    fn described_variable(&mut self, request: Request<'_>) -> Flow<(Text, Variable)> {
        let found = match request.variable_name().map(|name| self.resolve(name)).transpose()? {
            Some(Resolved::Variable(place)) => Some((place.name.clone(), self.variable_at(&place))),
            _ => None,
        };
        Ok(found.filter(|(_, variable)| !variable.is_nameref()).unwrap_or_default())
    }
}

/// The words of a command, which `*` joins by spaces.
fn words(words: Vec<Text>, spread: Spread) -> Expansion {
    match spread {
        Spread::Separate => Expansion::Many(words, spread),
        Spread::Joined => Expansion::One(bstr::join(" ", words).into()),
    }
}
