//! Finds what a `${…}` is about, and expands the operators that ask whether it is set.

use super::buffer::{Buffer, Origin, Purpose};
use super::list::{List, Source};
use super::parts::Quoting;
use crate::exec::{Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{Operator, Parameter, ParameterName, Spread, Subscript, TestAction, Word};
use crate::syntax::parse_parameter;
use crate::variables::{Key, Resolved, Text, Value, Write, is_identifier};

/// What a parameter holds.
pub enum Subject {
    Scalar(Option<Text>),
    /// `name[@]` or `name[*]`, where the variable need not be an array.
    Elements(Value, Spread),
    /// `$@` or `$*`.
    Arguments(Spread),
}

impl Subject {
    fn source(&self) -> Source {
        if matches!(self, Self::Arguments(_)) { Source::Arguments } else { Source::Elements }
    }
}

/// What an expansion gives.
pub enum Expansion {
    One(Text),
    Many(Vec<Text>, Spread),
}

/// A `${…}` whose indirection has been followed.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// As it was written, for its operator and for messages.
    pub written: &'a Parameter,
    /// The name and subscript to look up.
    pub target: &'a Parameter,
    pub quoting: Quoting,
}

impl Request<'_> {
    pub fn variable_name(&self) -> Option<&[u8]> {
        if let ParameterName::Variable(name) = &self.target.name { Some(name) } else { None }
    }
}

/// The name, with its `!` and subscript, as messages give it.
pub fn label(parameter: &Parameter) -> Vec<u8> {
    let mut label = Vec::from_iter(parameter.indirect.then_some(b'!'));
    match &parameter.name {
        ParameterName::Variable(name) => label.extend_from_slice(name),
        ParameterName::Positional(position) => label.extend_from_slice(position.to_string().as_bytes()),
        ParameterName::All(spread) => label.push(sign(*spread)),
        ParameterName::Count => label.push(b'#'),
        ParameterName::Status => label.push(b'?'),
        ParameterName::Options => label.push(b'-'),
        ParameterName::ProcessId => label.push(b'$'),
        ParameterName::LastJob => label.push(b'!'),
    }
    match &parameter.subscript {
        Some(Subscript::All(spread)) => label.extend([b'[', sign(*spread), b']']),
        Some(Subscript::Index(word)) => label.extend([b"[", word.text(), b"]"].concat()),
        None => {}
    }
    label
}

fn sign(spread: Spread) -> u8 {
    if spread == Spread::Separate { b'@' } else { b'*' }
}

impl<'t> Interpreter<'t> {
    /// Pushes `$name`, where that is not a plain value.
    pub(super) fn push_variable(&mut self, name: &[u8], quoting: Quoting, buffer: &mut Buffer<'t>) -> Flow<()> {
        let (subject, _) = self.variable_subject(name)?;
        if matches!(subject, Subject::Scalar(None)) && self.is_on(Opt::NoUnset) {
            return Err(self.unbound(name));
        }
        self.push_subject(subject, quoting, buffer)
    }

    /// The value of a nameref's target that has a subscript.
    pub fn expand_reference(&mut self, reference: &[u8]) -> Flow<Option<Text>> {
        Ok(match self.reference_subject(reference)?.0 {
            Subject::Scalar(value) => value,
            list => Some(bstr::join(" ", self.values(&list)).into()),
        })
    }

    pub(super) fn push_parameter(
        &mut self,
        written: &Parameter,
        quoting: Quoting,
        buffer: &mut Buffer<'t>,
    ) -> Flow<()> {
        if !written.indirect {
            return self.push_request(Request { written, target: written, quoting }, buffer);
        }
        if let (ParameterName::Variable(name), None) = (&written.name, &written.subscript)
            && self.is_nameref(name)
        {
            let name = match self.resolve(name)? {
                Resolved::Variable(place) => place.name,
                Resolved::Element(reference) => reference,
                Resolved::Nowhere => {
                    return self.fail_indirection([name, &b": invalid indirect expansion"[..]].concat());
                }
            };
            let request = Request { written, target: written, quoting };
            return self.push_operation(request, Subject::Scalar(Some(name)), None, buffer);
        }
        match self.follow_indirection(written)? {
            Some(target) => self.push_request(Request { written, target: &target, quoting }, buffer),
            None => {
                let target =
                    Parameter { name: ParameterName::Positional(usize::MAX), subscript: None, ..written.clone() };
                self.push_request(Request { written, target: &target, quoting }, buffer)
            }
        }
    }

    /// The parameter that the value of `pointer` names, if it has a value.
    fn follow_indirection(&mut self, pointer: &Parameter) -> Flow<Option<Parameter>> {
        let text = match self.subject(pointer)?.0 {
            Subject::Scalar(text) => text,
            list => Some(self.values(&list)).filter(|values| !values.is_empty()).map(|all| bstr::join(" ", all).into()),
        };
        let Some(text) = text else {
            return match &pointer.name {
                ParameterName::Variable(name)
                    if self.state.variables.get(name).is_none_or(|found| found.is_nameref()) =>
                {
                    self.fail_indirection([&label(pointer)[1..], b": invalid indirect expansion"].concat())
                }
                _ => Ok(None),
            };
        };
        match parse_parameter(&text, self.word_origin()) {
            Some(target) => Ok(Some(target)),
            None => self.fail_indirection([&*text, b": invalid variable name"].concat()),
        }
    }

    /// Unlike other failed expansions, this does not end a POSIX shell.
    fn fail_indirection<T>(&self, message: Vec<u8>) -> Flow<T> {
        self.report(message).and(Err(Unwind::Abandon))
    }

    fn push_request(&mut self, request: Request<'_>, buffer: &mut Buffer<'t>) -> Flow<()> {
        let name = request.variable_name().unwrap_or_default();
        match (&request.written.operator, &request.target.subscript) {
            (Some(Operator::Length), _) => {
                buffer.push_result(request.quoting, &Text::number(self.length(request)? as i64))
            }
            (Some(Operator::Names(spread)), _) => {
                let visible = self.state.variables.visible().into_iter();
                let names = visible.filter(|(found, variable)| found.starts_with(name) && variable.is_visible());
                let names: Vec<_> = names.map(|(name, _)| Text::new(name)).collect();
                let list = List { values: names, spread: *spread, source: Source::Elements };
                self.push_list(&list, request.written.operator.as_ref(), request.quoting, buffer)
            }
            (Some(Operator::Keys), Some(Subscript::All(spread))) => {
                let list = List { values: self.look_up(name)?.value.keys(), spread: *spread, source: Source::Elements };
                self.push_list(&list, request.written.operator.as_ref(), request.quoting, buffer)
            }
            _ => {
                let (subject, key) = match (&request.target.name, &request.target.subscript, &request.written.operator)
                {
                    // To an operator, a nameref to all the elements of an array is one string.
                    (ParameterName::Variable(name), None, Some(_)) => (Subject::Scalar(self.variable(name)?), None),
                    _ => self.subject(request.target)?,
                };
                self.push_operation(request, subject, key, buffer)
            }
        }
    }

    fn push_operation(
        &mut self,
        request: Request<'_>,
        subject: Subject,
        key: Option<Key>,
        buffer: &mut Buffer<'t>,
    ) -> Flow<()> {
        let operator = match &request.written.operator {
            Some(Operator::Test { action, colon, word }) => {
                if !self.is_missing(&subject, *colon, request.quoting, buffer.purpose) {
                    return match action {
                        TestAction::Alternative => self.push_operand(word, request.quoting, buffer),
                        _ => self.push_subject(subject, request.quoting, buffer),
                    };
                }
                return match action {
                    TestAction::Default => self.push_operand(word, request.quoting, buffer),
                    // An empty list still makes no field between double quotes.
                    TestAction::Alternative if self.count(&subject) == 0 => {
                        self.push_subject(subject, request.quoting, buffer)
                    }
                    TestAction::Alternative => Ok(()),
                    TestAction::Assign => {
                        buffer.push_result(request.quoting, &self.assign_default(request, key, word)?)
                    }
                    TestAction::Error => Err(self.complain(request, word, *colon)?),
                };
            }
            other => other,
        };
        if matches!(subject, Subject::Scalar(None)) && self.is_on(Opt::NoUnset) && !self.describes_array(request)? {
            let source = request.written.source.text();
            return Err(if source.starts_with(b"${") {
                self.unbound(&label(request.written))
            } else {
                self.unbound(source)
            });
        }
        let Some(operator) = operator else { return self.push_subject(subject, request.quoting, buffer) };
        let source = subject.source();
        match self.operate(request, operator, subject)? {
            Expansion::One(text) => buffer.push_result(request.quoting, &text),
            Expansion::Many(values, spread) => {
                self.push_list(&List { values, spread, source }, Some(operator), request.quoting, buffer)
            }
        }
    }

    /// Whether this is `@a` or `@A` of an array that has elements, if not the one that is named.
    fn describes_array(&mut self, request: Request<'_>) -> Flow<bool> {
        match (&request.written.operator, request.variable_name()) {
            (Some(Operator::Transform(b'a' | b'A')), Some(name)) => Ok(self.look_up(name)?.value.len() > 0),
            _ => Ok(false),
        }
    }

    fn push_subject(&self, subject: Subject, quoting: Quoting, buffer: &mut Buffer<'t>) -> Flow<()> {
        match subject {
            Subject::Scalar(value) => buffer.push_result(quoting, &value.unwrap_or_default()),
            Subject::Elements(_, spread) | Subject::Arguments(spread) => self.push_list(
                &List { values: self.values(&subject), spread, source: subject.source() },
                None,
                quoting,
                buffer,
            ),
        }
    }

    fn push_operand(&mut self, word: &Word, quoting: Quoting, buffer: &mut Buffer<'t>) -> Flow<()> {
        if quoting != Quoting::Double {
            return self.push_parts(&word.parts, Quoting::Operand, buffer);
        }
        buffer.push(Origin::Quoted, b"")?;
        self.push_parts(&word.parts, quoting, buffer)
    }

    /// Whether `subject` is unset or, with a `colon`, empty.
    fn is_missing(&self, subject: &Subject, colon: bool, quoting: Quoting, purpose: Purpose) -> bool {
        let spread = match subject {
            Subject::Scalar(value) => return value.as_ref().is_none_or(|value| colon && value.is_empty()),
            Subject::Elements(_, spread) | Subject::Arguments(spread) => *spread,
        };
        // In an unquoted assignment, bash marks empty elements, and the list is then not null.
        let is_assigned = quoting != Quoting::Double && purpose == Purpose::Text;
        let is_joined = spread == Spread::Joined
            && (quoting == Quoting::Double || is_assigned && subject.source() == Source::Arguments);
        let colon = colon && (!is_assigned || is_joined && self.ifs().is_empty());
        let count = self.count(subject);
        let has_no_separator = count == 1 || is_joined && self.ifs().is_empty();
        count == 0 || colon && has_no_separator && self.values(subject).iter().all(|value| value.is_empty())
    }

    /// Performs `${x=word}`, and gives the value that `x` then has.
    fn assign_default(&mut self, request: Request<'_>, key: Option<Key>, word: &Word) -> Flow<Text> {
        let source = label(request.target);
        let Some(name) = request.variable_name() else {
            return self.fail_expansion([b"$", &source[..], b": cannot assign in this way"].concat());
        };
        let value = self.expand_text(word)?;
        if request.written.indirect && request.target.subscript.is_some() {
            return self.fail_expansion([&source[..], b": invalid variable name"].concat());
        }
        let stored = match (&request.target.subscript, key) {
            (None, _) if self.write_variable(name, value.clone(), Write::default())? => self.variable(name)?,
            (Some(_), Some(key))
                if self.write_element(name, key.clone(), &source, value.clone(), Write::default())? =>
            {
                self.element(name, &key)?
            }
            (Some(Subscript::All(_)), _) if self.set_variable(&source, value.clone())? => None,
            _ => return Err(self.expansion_failure()),
        };
        Ok(stored.unwrap_or(value))
    }

    /// Performs `${x?word}`.
    fn complain(&mut self, request: Request<'_>, word: &Word, colon: bool) -> Flow<Unwind> {
        let message = match (word.text(), colon) {
            (b"", true) => b"parameter null or not set".to_vec(),
            (b"", false) => b"parameter not set".to_vec(),
            _ => self.expand_string(word)?,
        };
        self.report([&label(request.written)[..], b": ", &message].concat())?;
        Ok(Unwind::Fatal)
    }

    /// `${#x}`.
    fn length(&mut self, request: Request<'_>) -> Flow<usize> {
        let subject = match (request.variable_name(), &request.target.subscript) {
            (Some(name), Some(subscript)) => {
                let value = self.look_up(name)?.value;
                if self.is_on(Opt::NoUnset) && !matches!(value, Value::Indexed(_) | Value::Associative(_)) {
                    self.report([name, b": unbound variable"].concat())?;
                    return Err(self.expansion_failure());
                }
                let Subscript::Index(subscript) = subscript else { return Ok(value.len()) };
                if !value.is_set() {
                    return Ok(0);
                }
                match value.element(&self.key(name, subscript)?) {
                    Some(element) => Subject::Scalar(Some(element.cloned().unwrap_or_default())),
                    None => return self.fail_expansion([subscript.text(), b"]: bad array subscript"].concat()),
                }
            }
            (Some(name), None) if self.is_nameref(name) && matches!(self.resolve(name)?, Resolved::Element(_)) => {
                return Ok(0);
            }
            _ => self.subject(request.target)?.0,
        };
        match subject {
            Subject::Scalar(Some(text)) => self.tick_for(&text).map(|()| self.charset_for(&text).count(&text)),
            Subject::Scalar(None) if self.is_on(Opt::NoUnset) && request.target.name != ParameterName::LastJob => {
                Err(self.unbound(&label(request.written)))
            }
            _ => Ok(self.count(&subject)),
        }
    }

    /// What `parameter` holds, and the key of the element if it names one.
    fn subject(&mut self, parameter: &Parameter) -> Flow<(Subject, Option<Key>)> {
        let state = &self.state;
        let value = match (&parameter.name, &parameter.subscript) {
            (ParameterName::Variable(name), None) => return self.variable_subject(name),
            (ParameterName::Variable(name), Some(Subscript::All(spread))) => {
                return Ok((Subject::Elements(self.look_up(name)?.value, *spread), None));
            }
            (ParameterName::Variable(name), Some(Subscript::Index(subscript))) => {
                let key = self.key(name, subscript)?;
                return Ok((Subject::Scalar(self.element(name, &key)?), Some(key)));
            }
            (ParameterName::All(spread), _) => return Ok((Subject::Arguments(*spread), None)),
            (ParameterName::Positional(0), _) => Some(Text::new(&state.name)),
            (ParameterName::Positional(position), _) => state.positional.get(position - 1).map(|text| Text::new(text)),
            (ParameterName::Count, _) => Some(Text::number(state.positional.len() as i64)),
            (ParameterName::Status, _) => Some(Text::number(state.status.into())),
            (ParameterName::Options, _) => Some(state.option_letters().into()),
            (ParameterName::ProcessId, _) => Some(Text::number(state.pid.into())),
            (ParameterName::LastJob, _) => state.last_job.map(|job| Text::number(job.into())),
        };
        Ok((Subject::Scalar(value), None))
    }

    fn variable_subject(&mut self, name: &[u8]) -> Flow<(Subject, Option<Key>)> {
        if let Some(value) = self.plain_value(name) {
            return Ok((Subject::Scalar(Some(value.clone())), None));
        }
        let value = match self.resolve(name)? {
            Resolved::Variable(place) => self.variable_at(&place).value.scalar().cloned(),
            Resolved::Element(reference) => return self.reference_subject(&reference),
            Resolved::Nowhere => None,
        };
        Ok((Subject::Scalar(value), None))
    }

    fn reference_subject(&mut self, reference: &[u8]) -> Flow<(Subject, Option<Key>)> {
        match parse_parameter(reference, self.word_origin()).filter(|_| !is_identifier(reference)) {
            Some(target) => self.deeper_expansion(|shell| shell.subject(&target)),
            None => Ok((Subject::Scalar(None), None)),
        }
    }

    fn count(&self, subject: &Subject) -> usize {
        match subject {
            Subject::Scalar(value) => usize::from(value.is_some()),
            Subject::Elements(value, _) => value.len(),
            Subject::Arguments(_) => self.state.positional.len(),
        }
    }

    pub(super) fn values(&self, subject: &Subject) -> Vec<Text> {
        match subject {
            Subject::Scalar(value) => value.iter().cloned().collect(),
            Subject::Elements(value, _) => value.values(),
            Subject::Arguments(_) => self.state.positional.iter().map(|text| Text::new(text)).collect(),
        }
    }
}
