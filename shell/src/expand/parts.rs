//! Expands the parts of a word, from left to right, into a buffer.

use super::buffer::{Buffer, Origin, Purpose};
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::syntax::ast::{Operator, ParameterName, Part, Spread, Subscript};
use crate::syntax::reread_as_posix;
use crate::variables::Text;

/// The home of the one user that there is.
const HOME: &[u8] = b"/home/agent";

/// What surrounds a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    None,
    /// An unquoted `${x-…}`, where even literal text is split.
    Operand,
    Double,
}

impl Quoting {
    /// The origin of what an expansion gives here.
    pub fn origin(self) -> Origin {
        if self == Self::Double { Origin::Quoted } else { Origin::Substituted }
    }
}

impl Buffer<'_> {
    /// Pushes what an expansion gave. An empty result makes no field by itself: the quotes around it do.
    #[inline]
    pub fn push_result(&mut self, quoting: Quoting, text: &[u8]) -> Flow<()> {
        if text.is_empty() { Ok(()) } else { Ok(self.push(quoting.origin(), text)?) }
    }
}

/// Whether there is a `$@` or one of its kin among `parts`.
fn spreads(parts: &[Part]) -> bool {
    parts.iter().any(|part| {
        let Part::Parameter(parameter) = part else { return false };
        match &parameter.operator {
            Some(Operator::Length) => false,
            Some(Operator::Names(spread)) => *spread == Spread::Separate,
            Some(Operator::Test { word, .. }) if spreads(&word.parts) => true,
            _ => {
                parameter.name == ParameterName::All(Spread::Separate)
                    || matches!(parameter.subscript, Some(Subscript::All(Spread::Separate)))
            }
        }
    })
}

impl<'t> Interpreter<'t> {
    pub(super) fn push_parts(&mut self, parts: &[Part], quoting: Quoting, buffer: &mut Buffer<'t>) -> Flow<()> {
        parts.iter().try_for_each(|part| match part {
            Part::Literal(text) if quoting == Quoting::None => Ok(buffer.push(Origin::Literal, text)?),
            Part::Literal(text) => buffer.push_result(quoting, text),
            Part::Quoted(text) => Ok(buffer.push(Origin::Quoted, text)?),
            Part::Variable(name) if let Some(value) = self.plain_value(name) => buffer.push_result(quoting, value),
            _ => self.deeper_expansion(|shell| shell.push_expansion(part, quoting, buffer)),
        })
    }

    fn push_expansion(&mut self, part: &Part, quoting: Quoting, buffer: &mut Buffer<'t>) -> Flow<()> {
        match part {
            Part::Literal(text) | Part::Quoted(text) => buffer.push_result(quoting, text),
            Part::DoubleQuoted(parts) => {
                buffer.has_empty_list = false;
                let outer = std::mem::replace(&mut buffer.is_beside_list, parts.len() > 1 && spreads(parts));
                self.push_parts(parts, Quoting::Double, buffer)?;
                buffer.is_beside_list = outer;
                if std::mem::take(&mut buffer.has_empty_list) { Ok(()) } else { Ok(buffer.push(Origin::Quoted, b"")?) }
            }
            // POSIX expands the tilde of `a=~` only in a real assignment.
            Part::Tilde(prefix)
                if self.is_on(Opt::Posix)
                    && quoting == Quoting::None
                    && buffer.purpose == Purpose::Fields
                    && buffer.stretches().next().is_some() =>
            {
                Ok(buffer.push(Origin::Literal, &[b"~", &prefix[..]].concat())?)
            }
            Part::Tilde(prefix) => match self.tilde(prefix)? {
                Some(directory) => Ok(buffer.push(Origin::Quoted, &directory)?),
                None => Ok(buffer.push(Origin::Literal, &[b"~", &prefix[..]].concat())?),
            },
            Part::Variable(name) => self.push_variable(name, quoting, buffer),
            Part::Parameter(parameter)
                if self.is_on(Opt::Posix)
                    && quoting == Quoting::Double
                    && let Some(word) = reread_as_posix(parameter, self.word_origin()) =>
            {
                self.push_parts(&word.parts, quoting, buffer)
            }
            Part::Parameter(parameter) => self.push_parameter(parameter, quoting, buffer),
            Part::Command(list) => buffer.push_result(quoting, &self.substitute_command(list)?),
            Part::Backticks(backticks) => buffer.push_result(quoting, &self.substitute_backticks(backticks)?),
            Part::Arithmetic(word) => buffer.push_result(quoting, &Text::number(self.evaluate_expansion(word, b"")?)),
            Part::Process(direction, list) => {
                Ok(buffer.push(Origin::Quoted, &self.substitute_process(*direction, list)?)?)
            }
            Part::Invalid(message) => self.fail_expansion(message),
        }
    }

    /// Reports `message`, and abandons the line.
    pub(super) fn fail_expansion<T>(&self, message: impl AsRef<[u8]>) -> Flow<T> {
        self.report(message)?;
        Err(self.expansion_failure())
    }

    /// The directory that `~prefix` stands for.
    pub(super) fn tilde(&mut self, prefix: &[u8]) -> Flow<Option<Text>> {
        let (counts_from_bottom, digits) = match prefix {
            b"" => return Ok(Some(self.variable(b"HOME")?.unwrap_or_else(|| HOME.into()))),
            b"agent" => return Ok(Some(HOME.into())),
            b"+" => return self.variable(b"PWD"),
            b"-" => return self.variable(b"OLDPWD"),
            [b'-', digits @ ..] => (true, digits),
            [b'+', digits @ ..] | digits => (false, digits),
        };
        let number = str::from_utf8(digits).ok().filter(|_| digits.iter().all(u8::is_ascii_digit));
        let Some(position) = number.and_then(|number| number.parse().ok()) else { return Ok(None) };
        let mut stack = self.directory_stack().into_iter();
        Ok(if counts_from_bottom { stack.nth_back(position) } else { stack.nth(position) })
    }
}
