//! A walk over a syntax tree. A visitor overrides the nodes it cares about and calls `walk_…` to go on inside them.

use std::ops::ControlFlow::{self, Continue};

use wentle_runtime::grow_stack;

use super::ast::{
    AndOr, Argument, ArrayElement, AssignedValue, Assignment, Command, CommandKind, Condition, Item, List, Operator,
    Parameter, Part, Pipeline, Program, Redirect, RedirectKind, Subscript, Word,
};

/// What expansion makes of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is split and globbed.
    Fields,
    /// It stays one string, pattern or expression.
    Single,
}

pub trait Visitor: Sized {
    /// What ends the walk early.
    type Break;

    fn item(&mut self, item: &Item) -> ControlFlow<Self::Break> {
        walk_and_or(self, item.and_or())
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> ControlFlow<Self::Break> {
        walk_pipeline(self, pipeline)
    }

    fn command(&mut self, command: &Command) -> ControlFlow<Self::Break> {
        walk_command(self, command)
    }

    fn assignment(&mut self, assignment: &Assignment) -> ControlFlow<Self::Break> {
        walk_assignment(self, assignment)
    }

    fn redirect(&mut self, redirect: &Redirect) -> ControlFlow<Self::Break> {
        walk_redirect(self, redirect)
    }

    fn word(&mut self, word: &Word, _role: Role) -> ControlFlow<Self::Break> {
        walk_parts(self, &word.parts)
    }

    fn part(&mut self, part: &Part) -> ControlFlow<Self::Break> {
        walk_part(self, part)
    }
}

pub fn walk_program<V: Visitor>(visitor: &mut V, program: &Program) -> ControlFlow<V::Break> {
    program.lines.iter().try_for_each(|line| walk_list(visitor, &line.list))
}

pub fn walk_list<V: Visitor>(visitor: &mut V, list: &List) -> ControlFlow<V::Break> {
    grow_stack(|| list.items.iter().try_for_each(|item| visitor.item(item)))
}

pub fn walk_and_or<V: Visitor>(visitor: &mut V, and_or: &AndOr) -> ControlFlow<V::Break> {
    visitor.pipeline(&and_or.first)?;
    and_or.rest.iter().try_for_each(|(_, pipeline)| visitor.pipeline(pipeline))
}

pub fn walk_pipeline<V: Visitor>(visitor: &mut V, pipeline: &Pipeline) -> ControlFlow<V::Break> {
    pipeline.stages.iter().try_for_each(|stage| visitor.command(stage))
}

pub fn walk_command<V: Visitor>(visitor: &mut V, command: &Command) -> ControlFlow<V::Break> {
    match &command.kind {
        CommandKind::Simple(simple) => {
            simple.assignments.iter().try_for_each(|assignment| visitor.assignment(assignment))?;
            simple.arguments.iter().try_for_each(|argument| match argument {
                Argument::Word(word) => visitor.word(word, Role::Fields),
                Argument::Assignment(assignment) => visitor.assignment(assignment),
            })?;
        }
        CommandKind::Group(list) => walk_list(visitor, list)?,
        CommandKind::Subshell(list) => walk_list(visitor, list)?,
        CommandKind::If(clause) => {
            let branches = clause.branches.iter().flat_map(|branch| [&branch.condition, &branch.body]);
            branches.chain(&clause.otherwise).try_for_each(|list| walk_list(visitor, list))?;
        }
        CommandKind::Loop(clause) => {
            walk_list(visitor, &clause.condition)?;
            walk_list(visitor, &clause.body)?;
        }
        CommandKind::For(clause) | CommandKind::Select(clause) => {
            clause.words.iter().flatten().try_for_each(|word| visitor.word(word, Role::Fields))?;
            walk_list(visitor, &clause.body)?;
        }
        CommandKind::ArithmeticFor(clause) => {
            singles(visitor, [&clause.init, &clause.condition, &clause.step].into_iter().flatten())?;
            walk_list(visitor, &clause.body)?;
        }
        CommandKind::Case(clause) => {
            visitor.word(&clause.subject, Role::Single)?;
            for arm in &clause.arms {
                singles(visitor, &arm.patterns)?;
                walk_list(visitor, &arm.body)?;
            }
        }
        CommandKind::Arithmetic(expression) => visitor.word(expression, Role::Single)?,
        CommandKind::Conditional(condition) => walk_condition(visitor, condition)?,
        CommandKind::Function(function) => visitor.command(&function.body)?,
        CommandKind::Coproc(coproc) => {
            singles(visitor, &coproc.name)?;
            visitor.command(&coproc.body)?;
        }
    }
    command.redirects.iter().try_for_each(|redirect| visitor.redirect(redirect))
}

fn walk_condition<V: Visitor>(visitor: &mut V, condition: &Condition) -> ControlFlow<V::Break> {
    grow_stack(|| match condition {
        Condition::Or(terms) | Condition::And(terms) => terms.iter().try_for_each(|term| walk_condition(visitor, term)),
        Condition::Not(inner) | Condition::Group(inner) => walk_condition(visitor, inner),
        Condition::Unary(_, operand) => visitor.word(operand, Role::Single),
        Condition::Binary(_, operands) => singles(visitor, operands.iter()),
    })
}

pub fn walk_assignment<V: Visitor>(visitor: &mut V, assignment: &Assignment) -> ControlFlow<V::Break> {
    singles(visitor, &assignment.subscript)?;
    match &assignment.value {
        AssignedValue::Scalar(value) => visitor.word(value, Role::Single),
        AssignedValue::Array(elements) => elements.iter().try_for_each(|element| match element {
            ArrayElement::Word(word) => visitor.word(word, Role::Fields),
            ArrayElement::Keyed(keyed) => singles(visitor, [&keyed.key, &keyed.value]),
        }),
    }
}

pub fn walk_redirect<V: Visitor>(visitor: &mut V, redirect: &Redirect) -> ControlFlow<V::Break> {
    match &redirect.kind {
        RedirectKind::File(_, target) | RedirectKind::Duplicate(_, target) | RedirectKind::Move(_, target) => {
            visitor.word(target, Role::Fields)
        }
        RedirectKind::Close(_) => Continue(()),
        RedirectKind::HereDocument(document) => walk_parts(visitor, document.parts()),
        RedirectKind::HereString(word) => visitor.word(word, Role::Single),
    }
}

pub fn walk_parts<V: Visitor>(visitor: &mut V, parts: &[Part]) -> ControlFlow<V::Break> {
    grow_stack(|| parts.iter().try_for_each(|part| visitor.part(part)))
}

pub fn walk_part<V: Visitor>(visitor: &mut V, part: &Part) -> ControlFlow<V::Break> {
    match part {
        Part::Literal(_) | Part::Quoted(_) | Part::Tilde(_) | Part::Variable(_) | Part::Invalid(_) => Continue(()),
        Part::DoubleQuoted(parts) => walk_parts(visitor, parts),
        Part::Parameter(parameter) => walk_parameter(visitor, parameter),
        Part::Command(list) | Part::Process(_, list) => walk_list(visitor, list),
        Part::Backticks(backticks) => walk_program(visitor, &backticks.program),
        Part::Arithmetic(expression) => visitor.word(expression, Role::Single),
    }
}

fn walk_parameter<V: Visitor>(visitor: &mut V, parameter: &Parameter) -> ControlFlow<V::Break> {
    if let Some(Subscript::Index(index)) = &parameter.subscript {
        visitor.word(index, Role::Single)?;
    }
    match &parameter.operator {
        None | Some(Operator::Length | Operator::Keys | Operator::Names(_) | Operator::Transform(_)) => Continue(()),
        Some(
            Operator::Test { word, .. } | Operator::Remove { pattern: word, .. } | Operator::Case { pattern: word, .. },
        ) => visitor.word(word, Role::Single),
        Some(
            Operator::Replace { pattern: first, replacement: second, .. }
            | Operator::Slice { offset: first, length: second },
        ) => singles(visitor, [first].into_iter().chain(second)),
    }
}

fn singles<'w, V: Visitor>(visitor: &mut V, words: impl IntoIterator<Item = &'w Word>) -> ControlFlow<V::Break> {
    words.into_iter().try_for_each(|word| visitor.word(word, Role::Single))
}
