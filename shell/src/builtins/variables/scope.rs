//! Finds the variable that a declaration is about, and makes it local where it should be.

use super::complaint;
use super::flags::{Flags, Reach};
use crate::builtins::Outcome;
use crate::exec::Interpreter;
use crate::options::Opt;
use crate::variables::{Attributes, Level, Place, Resolved, ScopeKind, Special, Variable};

/// Where `name` leads. Namerefs are followed unless `flags` are about being one. Nothing is created yet.
pub fn locate(shell: &Interpreter<'_>, name: &[u8], flags: Flags) -> Outcome<Resolved> {
    let variables = &shell.state.variables;
    let own = match (flags.reach, variables.function_level()) {
        (Reach::Global, _) => Some(0),
        (Reach::Local, level) => level.map(|function| local_level(shell, name, function)),
        (Reach::Visible, _) => None,
    };
    let level = own.or_else(|| Some(variables.find(name)?.0)).unwrap_or(0);
    let follows = !flags.on.has(Attributes::NAMEREF) && !flags.off.has(Attributes::NAMEREF);
    if !(follows && variables.at(level, name).is_some_and(Variable::is_nameref)) {
        return Ok(Resolved::Variable(Place { level, name: name.into() }));
    }
    Ok(match shell.resolve(name)? {
        Resolved::Variable(target) => Resolved::Variable(Place { level: own.unwrap_or(target.level), ..target }),
        other => other,
    })
}

/// A local goes in its function's scope, unless an `eval` or `source` in that function has the name in its prefix.
fn local_level(shell: &Interpreter<'_>, name: &[u8], function: Level) -> Level {
    let variables = &shell.state.variables;
    let innermost = variables.innermost() - usize::from(shell.now.has_prefix);
    variables.find_from(innermost.max(function), name).map_or(function, |(level, _)| level.max(function))
}

/// Whether exporting the variable at `place`, or making it readonly, keeps it after its command.
pub fn can_outlive(shell: &Interpreter<'_>, place: &Place) -> bool {
    let (variables, level) = (&shell.state.variables, place.level);
    match variables.kind(level) {
        ScopeKind::Temporary if variables.function_level().is_some_and(|function| function < level) => true,
        ScopeKind::Temporary if level == variables.innermost() => shell.now.has_prefix,
        ScopeKind::Temporary => variables.kind(level + 1) == ScopeKind::Function,
        _ => variables.at(level, &place.name).is_some_and(|local| local.attributes.any(Attributes::FROM_PREFIX)),
    }
}

/// Declares the variable at `place` unless it is there.
pub fn create(shell: &mut Interpreter<'_>, place: &Place, flags: Flags) -> Outcome<()> {
    let variables = &mut shell.state.variables;
    if variables.at(place.level, &place.name).is_some() {
        if flags.reach == Reach::Local && variables.function_level().is_some_and(|function| function < place.level) {
            variables.update(place.level, &place.name, |local, _| local.attributes.insert(Attributes::FROM_PREFIX));
        }
        return Ok(());
    }
    shell.make_room(place.name.len())?;
    let mut variable = if place.level == 0 { Variable::default() } else { new_local(shell, place, flags)? };
    if place.level == 0 && shell.is_on(Opt::AllExport) && flags.on.kind().is_none() {
        variable.attributes.insert(Attributes::EXPORTED);
    }
    shell.state.variables.insert(place.level, &place.name, variable);
    Ok(())
}

fn new_local(shell: &mut Interpreter<'_>, place: &Place, flags: Flags) -> Outcome<Variable> {
    let inherits = flags.inherits || shell.is_on(Opt::LocalVarInherit);
    let variables = &mut shell.state.variables;
    let Some((level, outer)) = variables.find(&place.name) else { return Ok(Variable::default()) };
    if level == 0 && outer.is_readonly() {
        return Err(complaint(&place.name, "readonly variable"));
    }
    if outer.special.is_some_and(Special::refuses_assignment) {
        return Err(complaint(&place.name, "variable may not be assigned value"));
    }
    let mut local = Variable::new(outer.value.clone(), outer.attributes);
    if variables.kind(level) == ScopeKind::Temporary {
        if is_prefix_of(level, place.level) {
            variables.remove(level, &place.name);
            local.attributes.insert(Attributes::FROM_PREFIX);
        } else {
            local.attributes = Attributes::EXPORTED;
        }
    } else if outer.attributes.any(Attributes::FROM_PREFIX) {
        local.attributes = Attributes::EXPORTED;
    } else if inherits {
        local.attributes.remove(Attributes::NAMEREF);
    } else {
        local = Variable::new(Default::default(), local.attributes.only(Attributes::EXPORTED));
    }
    Ok(local)
}

/// Whether the temporary scope at `temporary` belongs to the call of the function at `function`, or to a command in it.
fn is_prefix_of(temporary: Level, function: Level) -> bool {
    temporary + 1 >= function
}
