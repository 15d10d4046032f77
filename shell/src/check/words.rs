//! Expands the parts of a word into all that they may give, and follows the commands in them.

use wentle_runtime::grow_stack;

use super::checker::Checker;
use super::fields::Count;
use super::memory::Traits;
use super::text::{Choices, Text};
use crate::syntax::ast::{
    CommandKind, FileMode, Item, List, Operator, Parameter, ParameterName, Part, RedirectKind, Span, Spread, Subscript,
    TestAction, Word,
};
use crate::variables::is_identifier;

/// What becomes of a piece in a word that is split and globbed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Quoted,
    /// It is globbed.
    Literal,
    /// It is split and globbed.
    Split,
    /// It gives any number of fields even between quotes.
    List,
}

pub struct Piece {
    /// There is at least one.
    pub choices: Choices,
    pub mode: Mode,
}

impl Checker<'_> {
    pub fn at_word<T>(&mut self, word: &Word, work: impl FnOnce(&mut Self) -> T) -> T {
        self.inside(&word.source.source, |checker| checker.at(checker.locate(word.source.span), work))
    }

    /// What a word that stays one string may give.
    pub fn string(&mut self, word: &Word) -> Choices {
        let mut string = Choices::from(Text::EMPTY);
        for piece in self.at_word(word, |checker| checker.pieces(&word.parts)) {
            if self.spend(piece.choices.size() * string.texts().len()) {
                string.push(&piece.choices);
            }
        }
        string
    }

    pub fn pieces(&mut self, parts: &[Part]) -> Vec<Piece> {
        let mut pieces = Vec::with_capacity(parts.len());
        self.add_pieces(parts, Mode::Split, &mut pieces);
        pieces
    }

    /// `expanded` is the mode of what is substituted.
    fn add_pieces(&mut self, parts: &[Part], expanded: Mode, pieces: &mut Vec<Piece>) {
        for part in parts {
            let (choices, mode) = match part {
                Part::Literal(text) => (Text::of(text).into(), Mode::Literal),
                Part::Quoted(text) => (Text::of(text).into(), Mode::Quoted),
                Part::DoubleQuoted(parts) => {
                    grow_stack(|| self.add_pieces(parts, Mode::Quoted, pieces));
                    continue;
                }
                Part::Tilde(name) => (self.tilde(name), Mode::Quoted),
                Part::Parameter(parameter) if expanded == Mode::Quoted && may_be_list(parameter) => {
                    (grow_stack(|| self.parameter(parameter, expanded)), Mode::List)
                }
                part => (grow_stack(|| self.substitution(part, expanded)), expanded),
            };
            if !self.spend(choices.size()) {
                return;
            }
            pieces.push(Piece { choices, mode });
        }
    }

    fn tilde(&mut self, name: &[u8]) -> Choices {
        let home = self.variable(b"HOME");
        if name.is_empty() && !home.may.any(Traits::UNSET | Traits::ARRAY) { home.values } else { Text::ANY.into() }
    }

    fn substitution(&mut self, part: &Part, mode: Mode) -> Choices {
        match part {
            Part::Variable(name) => return self.variable(name).expansions(),
            Part::Parameter(parameter) => return self.parameter(parameter, mode),
            Part::Arithmetic(expression) => {
                self.arithmetic(expression);
                return Text::Number.into();
            }
            Part::Command(list) => {
                self.subshell(|checker| checker.list(list));
                if self.prints_number && ends_in_one_command(list) {
                    return [Text::Number, Text::EMPTY].into_iter().collect();
                }
            }
            Part::Backticks(backticks) => self.subshell(|checker| checker.program(&backticks.program)),
            Part::Process(_, list) => self.beside(|checker| checker.list(list)),
            _ => self.risk(),
        }
        Text::ANY.into()
    }

    fn parameter(&mut self, parameter: &Parameter, mode: Mode) -> Choices {
        let is_safe = matches!(parameter.operator, None | Some(Operator::Test { action: TestAction::Default, .. }));
        if !is_safe || parameter.indirect || parameter.subscript.is_some() {
            self.risk();
        }
        let mut values = self.values(parameter);
        if parameter.indirect {
            self.follow_names(&values, parameter);
            values = Text::ANY.into();
        }
        let Some(operator) = &parameter.operator else { return values };
        match operator {
            Operator::Length => return Text::Number.into(),
            Operator::Test { action, word, .. } => return self.tested(parameter, *action, word, values, mode),
            Operator::Transform(b'P') => self.lose(self.here, "`@P` runs the substitutions in the value"),
            Operator::Keys | Operator::Names(_) | Operator::Transform(_) => {}
            Operator::Remove { pattern, .. } | Operator::Case { pattern, .. } => {
                self.maybe(|checker| checker.string(pattern));
            }
            Operator::Replace { pattern, replacement, .. } => {
                self.maybe(|checker| {
                    [pattern].into_iter().chain(replacement).for_each(|word| _ = checker.string(word))
                });
            }
            Operator::Slice { offset, length } => {
                self.maybe(|checker| [offset].into_iter().chain(length).for_each(|word| checker.arithmetic(word)));
            }
        }
        Text::ANY.into()
    }

    /// What a parameter may be before its operator.
    fn values(&mut self, parameter: &Parameter) -> Choices {
        match (&parameter.name, &parameter.subscript) {
            (ParameterName::Variable(name), Some(Subscript::All(_))) => _ = self.variable(name),
            (ParameterName::Variable(name), subscript) => {
                if let Some(Subscript::Index(index)) = subscript {
                    self.subscript(name, index);
                }
                let mut values = self.variable(name).expansions();
                subscript.iter().for_each(|_| values.add(Text::EMPTY));
                return values;
            }
            (&ParameterName::Positional(number), _) if number > 0 && !self.is_lost() => {
                let arguments = self.memory.arguments();
                if arguments.iter().take(number).all(|field| field.count == Count::One) {
                    return arguments.get(number - 1).map_or(Text::EMPTY, |field| field.text.clone()).into();
                }
            }
            (ParameterName::Count | ParameterName::Status | ParameterName::ProcessId, _) => return Text::Number.into(),
            (ParameterName::LastJob, _) => return [Text::Number, Text::EMPTY].into_iter().collect(),
            _ => {}
        }
        Text::ANY.into()
    }

    pub fn subscript(&mut self, name: &[u8], index: &Word) {
        self.risk();
        if self.variable(name).must.any(Traits::ASSOCIATIVE) {
            self.string(index);
        } else {
            self.arithmetic(index);
        }
    }

    /// Checks the names that `${!name}` goes on to.
    fn follow_names(&mut self, names: &Choices, parameter: &Parameter) {
        if matches!(parameter.operator, Some(Operator::Test { action: TestAction::Assign, .. })) {
            return self.lose(self.here, "this assigns to a variable that another one names");
        }
        names.texts().iter().for_each(|name| _ = self.reference(name, self.here));
    }

    /// What `${name:-word}` and its kin may give.
    fn tested(
        &mut self,
        parameter: &Parameter,
        action: TestAction,
        word: &Word,
        values: Choices,
        mode: Mode,
    ) -> Choices {
        let mut given = self.maybe(|checker| checker.string(word));
        if let (TestAction::Assign, ParameterName::Variable(name)) = (action, &parameter.name) {
            parameter.subscript.iter().for_each(|_| self.make_array(name));
            self.maybe(|checker| checker.assign_scalar(name, given.clone()));
            given = self.variable(name).expansions();
        }
        // Quotes within the word would keep a part of the result from being split.
        if mode != Mode::Quoted && !matches!(&word.parts[..], [] | [Part::Literal(_)]) {
            return Text::ANY.into();
        }
        let rejects_empty = matches!(parameter.operator, Some(Operator::Test { colon: true, .. }));
        let is_kept = |text: &&Text| !rejects_empty || **text != Text::EMPTY;
        let is_surely_set = values.texts().iter().all(|text| !text.start().is_empty());
        match action {
            TestAction::Error => return values,
            TestAction::Alternative => given.add(Text::EMPTY),
            TestAction::Default | TestAction::Assign if is_surely_set => return values,
            TestAction::Default | TestAction::Assign => {
                values.texts().iter().filter(is_kept).for_each(|text| given.add(text.clone()));
            }
        }
        given
    }

    /// The variable that a builtin or `${!name}` is given, unless it is none. A subscript in it would be expanded.
    pub fn reference(&mut self, text: &Text, span: Span) -> Option<Vec<u8>> {
        let parts = text.known().map(|text| text.split_at(memchr::memchr(b'[', text).unwrap_or(text.len())));
        match parts {
            Some((name, subscript)) if subscript.iter().all(|byte| b"[]@*-0123456789".contains(byte)) => {
                if !subscript.is_empty() {
                    self.risk();
                }
                self.variable(name);
                is_identifier(name).then(|| name.to_vec())
            }
            None if *text == Text::Number => None,
            _ => {
                self.lose(span, "this names a variable at run time, and a subscript in the name can run commands");
                None
            }
        }
    }
}

/// Whether it may give other than one field between double quotes.
fn may_be_list(parameter: &Parameter) -> bool {
    match &parameter.operator {
        _ if parameter.indirect => true,
        Some(Operator::Length) => false,
        Some(Operator::Names(_)) => true,
        Some(Operator::Test { word, .. }) if word.text().iter().any(|byte| b"@!".contains(byte)) => true,
        _ => {
            parameter.name == ParameterName::All(Spread::Separate)
                || matches!(parameter.subscript, Some(Subscript::All(Spread::Separate)))
        }
    }
}

/// Whether all the output of `list` is that of the simple command at its end.
fn ends_in_one_command(list: &List) -> bool {
    let [Item::Foreground(and_or)] = &list.items[..] else { return false };
    let is_input = |kind: &RedirectKind| matches!(kind, RedirectKind::File(FileMode::Read, _));
    and_or.rest.is_empty()
        && and_or.first.stages.last().is_some_and(|last| {
            matches!(last.kind, CommandKind::Simple(_))
                && last.redirects.iter().all(|redirect| is_input(&redirect.kind))
        })
}
