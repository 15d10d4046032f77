//! `unset`.

use std::sync::Arc;

use wentle_commands::bytes;

use super::{complaint, for_each, invalid_name};
use crate::builtins::{Args, Builtin, Failure, Outcome};
use crate::exec::Interpreter;
use crate::syntax::ast::{Reference, Subscript};
use crate::syntax::parse_reference;
use crate::variables::{Indexed, Key, Place, Resolved, Special, Text, Value, Variable};

pub static UNSET: Builtin =
    Builtin::new("unset", "[-f] [-v] [-n] [name ...]", "Removes variables, elements of arrays, or functions.", unset)
        .special();

fn unset(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("fnv")?;
    if options.has(b'f') && options.has(b'v') {
        return Err(Failure::error("cannot simultaneously unset a function and a variable"));
    }
    for_each(shell, args, options.operands, |shell, word| {
        match shell.parse_operand(word).filter(|_| !options.has(b'f')) {
            None if options.has(b'v') => Err(invalid_name(word)),
            None => unset_function(shell, word),
            Some(Reference { subscript: Some(_), .. }) if options.has(b'n') && options.has(b'v') => {
                Err(invalid_name(word))
            }
            Some(_) if options.has(b'n') => unset_nameref(shell, word),
            Some(Reference { name, subscript: Some(subscript) }) => unset_element(shell, &name, &subscript, word),
            Some(_) if !options.has(b'v') && shell.state.variables.get(word).is_none() => unset_function(shell, word),
            Some(_) => unset_variable(shell, word),
        }
    })
}

fn unset_function(shell: &mut Interpreter<'_>, name: &[u8]) -> Outcome<bool> {
    match shell.state.functions.get(name) {
        Some(function) if function.is_readonly => return Err(complaint(name, "cannot unset: readonly function")),
        Some(_) => _ = Arc::make_mut(&mut shell.state.functions).remove(name),
        None => {}
    }
    Ok(true)
}

fn unset_nameref(shell: &mut Interpreter<'_>, name: &[u8]) -> Outcome<bool> {
    let Some((level, _)) = shell.state.variables.find(name) else { return Ok(true) };
    let place = Place { level, name: name.into() };
    if removable(shell, &place)?.is_some_and(Variable::is_nameref) {
        shell.unset_at(&place)?;
    }
    Ok(true)
}

fn unset_variable(shell: &mut Interpreter<'_>, name: &[u8]) -> Outcome<bool> {
    match shell.resolve(name)? {
        Resolved::Variable(place) => {
            removable(shell, &place)?;
            shell.unset_at(&place)?;
            Ok(true)
        }
        Resolved::Element(text) => match parse_reference(&text, shell.word_origin()) {
            Some(Reference { name, subscript: Some(subscript) }) => unset_element(shell, &name, &subscript, &text),
            _ => Ok(true),
        },
        Resolved::Nowhere => unset_nameref(shell, name),
    }
}

fn unset_element(shell: &mut Interpreter<'_>, name: &[u8], subscript: &Subscript, source: &[u8]) -> Outcome<bool> {
    let Resolved::Variable(place) = shell.resolve(name)? else { return Ok(true) };
    let Some(variable) = removable(shell, &place)? else { return Ok(true) };
    let (is_array, is_associative) = (variable.value.array_kind().is_some(), variable.value.is_associative());
    let written = &source[name.len()..];
    let key = match subscript {
        Subscript::Index(word) => Some(shell.key(name, word)?),
        Subscript::All(_) => is_associative.then(|| Key::Name(Text::new(&written[1..2]))),
    };
    match key {
        Some(Key::Index(0)) if !is_array => return Ok(shell.unset_at(&place).map(|()| true)?),
        _ if !is_array => return Err(complaint(name, "not an array variable")),
        _ => {}
    }
    let is_valid = shell.state.variables.update(place.level, &place.name, |variable, meter| {
        let is_valid = key.as_ref().is_none_or(|key| variable.value.element(key).is_some());
        match (&mut variable.value, key) {
            (Value::Associative(array), Some(Key::Name(key))) => Arc::make_mut(array).remove(&key),
            (Value::Indexed(array), Some(Key::Index(index))) => {
                let index = if index < 0 { index.wrapping_add(array.end()) } else { index };
                Arc::make_mut(array).remove(index);
            }
            (Value::Indexed(array), None) => *array = Arc::new(Indexed::new(meter)),
            _ => {}
        }
        is_valid
    });
    if is_valid { Ok(true) } else { Err(Failure::error(bytes![written, ": bad array subscript"])) }
}

/// The variable at `place`, unless it must stay.
fn removable<'a>(shell: &'a Interpreter<'_>, place: &Place) -> Outcome<Option<&'a Variable>> {
    match shell.state.variables.at(place.level, &place.name) {
        Some(variable) if variable.special.is_some_and(Special::is_permanent) => {
            Err(complaint(&place.name, "cannot unset"))
        }
        Some(variable) if variable.is_readonly() => Err(complaint(&place.name, "cannot unset: readonly variable")),
        variable => Ok(variable),
    }
}
