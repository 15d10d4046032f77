//! `declare`, `typeset` and `local`.

use bstr::ByteSlice;
use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::flags::{Flags, Operand, Reach, Side};
use super::{complaint, for_each, functions, invalid_name, listing, scope};
use crate::builtins::{Args, Builtin, Failure, Outcome};
use crate::exec::{Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{ArrayElement, Assignment};
use crate::syntax::{Origin, parse_array, parse_reference};
use crate::variables::{ArrayKind, Attributes, Place, Resolved, Value, Write};

const SUMMARY: &str = "Sets variables and their attributes, locally in a function; -p shows them, -f functions.";

pub static DECLARE: Builtin = Builtin::new(
    "declare",
    "[-aAfFgiIlnrtux] [name[=value] ...] or declare -p [-aAfFilnrtux] [name ...]",
    SUMMARY,
    declare,
);

pub static TYPESET: Builtin = Builtin::new(
    "typeset",
    "[-aAfFgiIlnrtux] name[=value] ... or typeset -p [-aAfFilnrtux] [name ...]",
    SUMMARY,
    declare,
);

pub static LOCAL: Builtin = Builtin::new(
    "local",
    "[option] name[=value] ...",
    "Declares variables that last until the function returns.",
    local,
);

fn declare(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let (flags, operands) = Flags::parse(args.words)?;
    match (flags.functions, operands) {
        (Some(detail), _) => functions::declare(shell, args, flags, detail, operands),
        (None, []) if flags.prints || flags.on != Side::default() => listing::list(shell, flags.on, None),
        (None, []) => listing::list_all(shell),
        (None, _) if flags.prints => for_each(shell, args, operands, |shell, name| listing::show(shell, name, 0)),
        (None, _) => for_each(shell, args, operands, |shell, word| Declaration::new(args.name, flags).run(shell, word)),
    }
}

fn local(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    args.operands()?;
    let level =
        shell.state.variables.function_level().ok_or_else(|| Failure::error("can only be used in a function"))?;
    let (flags, operands) = Flags::parse(args.words)?;
    match (flags.functions, operands) {
        (_, []) => listing::list_locals(shell, level),
        (Some(detail), _) => functions::declare(shell, args, flags, detail, operands),
        (None, _) if flags.prints => for_each(shell, args, operands, |shell, name| listing::show(shell, name, level)),
        (None, _) => for_each(shell, args, operands, |shell, word| {
            if word == b"-" {
                shell.state.variables.save_options(level, shell.state.options);
                return Ok(true);
            }
            Declaration::new(args.name, flags).run(shell, word)
        }),
    }
}

/// What one command asks for each of its operands.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    command: &'a [u8],
    flags: Flags,
}

impl<'a> Declaration<'a> {
    pub fn new(command: &'a [u8], flags: Flags) -> Self {
        Self { command, flags }
    }

    pub fn run(self, shell: &mut Interpreter<'_>, word: &[u8]) -> Outcome<bool> {
        let operand = Operand::parse(word).ok_or_else(|| invalid_name(word))?;
        self.check_flags(shell, operand)?;
        if self.flags.on.has(Attributes::NAMEREF) {
            return self.make_nameref(shell, operand);
        }
        match scope::locate(shell, operand.name, self.flags)? {
            Resolved::Variable(place) if self.flags.off.has(Attributes::NAMEREF) => {
                self.end_nameref(shell, &place, operand)
            }
            Resolved::Variable(place) => {
                Ok(self.check_first_target(shell, &place, operand)? && self.declare_at(shell, &place, operand)?)
            }
            Resolved::Element(reference) => {
                let element = Operand::parse(&reference).filter(|_| !operand.has_subscript());
                let element = Operand {
                    append: operand.append,
                    value: operand.value,
                    ..element.ok_or_else(|| invalid_name(word))?
                };
                match scope::locate(shell, element.name, self.flags)? {
                    Resolved::Variable(place) => self.declare_at(shell, &place, element),
                    Resolved::Element(_) | Resolved::Nowhere => Err(invalid_name(&reference)),
                }
            }
            Resolved::Nowhere => Ok(true),
        }
    }

    /// Stops for flags that contradict each other. Bash follows some of each, or crashes.
    fn check_flags(self, shell: &Interpreter<'_>, operand: Operand<'_>) -> Result<(), Stop> {
        let on = self.flags.on;
        let is_string = match operand.value {
            Some(text) => !text.starts_with(b"("),
            None => shell.state.variables.get(operand.name).is_some_and(|old| matches!(old.value, Value::Scalar(_))),
        };
        if on.has(Attributes::NAMEREF) && (on.kind().is_some() || on.attributes.any(Attributes::CONVERTING)) {
            Err(Stop::unsupported("`declare -n` with -a, -A, -i, -l, -u or -c", "give that flag to the target"))
        } else if on.indexed && on.associative && is_string {
            Err(Stop::unsupported("`declare` with both -a and -A", "choose one"))
        } else {
            Ok(())
        }
    }

    /// A nameref without a target takes the value as one. If that is no name, bash removes the nameref, unless it is local.
    fn check_first_target(self, shell: &mut Interpreter<'_>, place: &Place, operand: Operand<'_>) -> Outcome<bool> {
        let found = shell.state.variables.at(place.level, &place.name);
        let nameref = found.filter(|found| found.is_nameref() && !found.value.is_set() && !found.is_readonly());
        let is_scalar = self.flags.on.kind().is_none() && !operand.has_subscript();
        let (Some(nameref), Some(target), true) = (nameref, operand.value, is_scalar) else { return Ok(true) };
        let is_name = parse_reference(target, shell.word_origin()).is_some();
        if is_name && !nameref.attributes.with(self.flags.on.attributes).any(Attributes::INTEGER) {
            return Ok(true);
        }
        if !is_name && self.flags.reach == Reach::Local && place.level > 0 {
            return Err(invalid_target(target));
        }
        shell.state.variables.remove(place.level, &place.name);
        if is_name { Ok(false) } else { Err(invalid_name(target)) }
    }

    fn declare_at(self, shell: &mut Interpreter<'_>, place: &Place, operand: Operand<'_>) -> Outcome<bool> {
        scope::create(shell, place, self.flags)?;
        let was_array = shell.state.variables.kind_at(place).is_some();
        let is_changed = operand.value.is_some() || self.flags.off.has(Attributes::READONLY);
        if is_changed && shell.state.variables.is_readonly_at(place) {
            return Err(complaint(&place.name, "readonly variable"));
        }
        if operand.value.is_some() && shell.state.variables.refuses_assignment_at(place) {
            return Ok(false);
        }
        self.check_kind(shell, place)?;
        self.shape(shell, place, self.flags.on.kind().or(operand.has_subscript().then_some(ArrayKind::Indexed)));
        let is_assigned = match operand.value {
            Some(value) => self.assign(shell, place, operand, value, was_array)?,
            None => true,
        };
        self.seal(shell, place);
        if self.flags.on.indexed && self.flags.on.associative {
            return Err(complaint(&place.name, "cannot convert associative to indexed array"));
        }
        Ok(is_assigned)
    }

    fn check_kind(self, shell: &Interpreter<'_>, place: &Place) -> Outcome<()> {
        let Flags { on, off, .. } = self.flags;
        let problem = match shell.state.variables.kind_at(place) {
            Some(ArrayKind::Indexed) if off.indexed => "cannot destroy array variables in this way",
            Some(ArrayKind::Associative) if off.associative => "cannot destroy array variables in this way",
            Some(ArrayKind::Indexed) if on.associative => "cannot convert indexed to associative array",
            Some(ArrayKind::Associative) if on.indexed => "cannot convert associative to indexed array",
            _ => return Ok(()),
        };
        Err(complaint(&place.name, problem))
    }

    /// Sets what decides how a value is stored.
    fn shape(self, shell: &mut Interpreter<'_>, place: &Place, kind: Option<ArrayKind>) {
        let Flags { on, off, reach, inherits, .. } = self.flags;
        let drops_scalar = reach == Reach::Local && place.level > 0 && !inherits && !shell.is_on(Opt::LocalVarInherit);
        shell.state.variables.update(place.level, &place.name, |variable, meter| {
            if kind.is_some() && variable.is_nameref() {
                variable.attributes.remove(Attributes::NAMEREF);
            }
            match (kind, &variable.value) {
                (Some(kind), Value::Unset) => variable.value = Value::UnsetArray(kind),
                (Some(kind), Value::Scalar(_)) => {
                    if drops_scalar {
                        variable.value = Value::Unset;
                    }
                    variable.value.make_array(kind, meter);
                }
                _ => {}
            }
            variable.attributes.insert(on.attributes.only(Attributes::CONVERTING));
            variable.attributes.remove(off.attributes);
        });
    }

    /// Sets the attributes that come after the value.
    fn seal(self, shell: &mut Interpreter<'_>, place: &Place) {
        let lasting = Attributes::READONLY.with(Attributes::EXPORTED);
        let mut added = self.flags.on.attributes.only(lasting.with(Attributes::TRACE));
        added.remove(self.flags.off.attributes);
        if added.any(lasting) && scope::can_outlive(shell, place) {
            added.insert(Attributes::OUTLIVES_PREFIX);
        }
        if added != Attributes::NONE {
            shell.state.variables.update(place.level, &place.name, |variable, _| variable.attributes.insert(added));
        }
    }

    fn assign(
        self,
        shell: &mut Interpreter<'_>,
        place: &Place,
        operand: Operand<'_>,
        value: &[u8],
        was_array: bool,
    ) -> Outcome<bool> {
        let write = Write::by(self.command).appending(operand.append);
        let looks_like_list = value.starts_with(b"(") && value.ends_with(b")");
        let asks_for_array = self.flags.on.kind().is_some();
        if looks_like_list && (asks_for_array || was_array && !operand.has_subscript()) {
            return Ok(assign_quoted_list(shell, place, value, write).map(|()| true)?);
        }
        if !operand.has_subscript() {
            return Ok(shell.write_at(place, None, value.into(), write)?);
        }
        if looks_like_list && !was_array {
            let warning = ": quoted compound array assignment deprecated";
            shell.error(bytes!["warning: ", operand.reference, "=", value, warning])?;
        }
        Ok(shell.write_reference_at(place, operand.reference, value.into(), write)?)
    }

    fn make_nameref(self, shell: &mut Interpreter<'_>, operand: Operand<'_>) -> Outcome<bool> {
        const NO_ARRAY: &str = "reference variable cannot be an array";
        if operand.has_subscript() {
            return Err(complaint(operand.reference, NO_ARRAY));
        }
        if let Some(target) = operand.value.filter(|_| !operand.append) {
            self.check_target(shell, operand.name, target)?;
        }
        let Resolved::Variable(place) = scope::locate(shell, operand.name, self.flags)? else { return Ok(false) };
        scope::create(shell, &place, self.flags)?;
        let old = shell.state.variables.at(place.level, &place.name).cloned().unwrap_or_default();
        if old.value.array_kind().is_some() {
            return Err(complaint(operand.name, NO_ARRAY));
        }
        if old.is_readonly() && (operand.value.is_some() || !old.is_nameref()) {
            return Err(complaint(operand.name, "readonly variable"));
        }
        let target = match (old.value.scalar(), operand.value) {
            (Some(old), Some(more)) if operand.append => Some(bytes![**old, more]),
            (old, new) => new.or(old.map(|old| &**old)).map(<[u8]>::to_vec),
        };
        if let Some(target) = target.as_ref().filter(|target| parse_reference(target, shell.word_origin()).is_none()) {
            return Err(operand.value.filter(|_| operand.append).map_or_else(|| invalid_target(target), invalid_name));
        }
        if operand.value.is_some_and(|target| leads_back(operand.name, target)) {
            shell.error(bytes!["warning: ", operand.name, ": circular name reference"])?;
        }
        shell.state.variables.update(place.level, &place.name, |variable, _| {
            variable.value = target.map_or(Value::Unset, |target| Value::Scalar(target.into()));
            variable.special = None;
            variable.attributes.remove(Attributes::CONVERTING);
            variable.attributes.insert(Attributes::NAMEREF);
            variable.attributes.remove(self.flags.off.attributes);
        });
        self.seal(shell, &place);
        Ok(true)
    }

    fn check_target(self, shell: &Interpreter<'_>, name: &[u8], target: &[u8]) -> Outcome<()> {
        if leads_back(name, target) {
            if shell.state.variables.function_level().is_none() {
                return Err(complaint(name, "nameref variable self references not allowed"));
            }
            shell.error(bytes![self.command, ": warning: ", name, ": circular name reference"])?;
        }
        match target {
            b"" => Err(invalid_name(target)),
            _ if parse_reference(target, shell.word_origin()).is_none() => Err(invalid_target(target)),
            _ => Ok(()),
        }
    }

    /// `+n`. Whatever else is asked for goes to the target first.
    fn end_nameref(mut self, shell: &mut Interpreter<'_>, place: &Place, operand: Operand<'_>) -> Outcome<bool> {
        self.flags.off.attributes.remove(Attributes::NAMEREF);
        let nameref = shell.state.variables.at(place.level, &place.name).filter(|found| found.is_nameref());
        let Some(nameref) = nameref else { return self.declare_at(shell, place, operand) };
        if nameref.is_readonly() && nameref.value.is_set() {
            return Err(complaint(operand.name, "readonly variable"));
        }
        let asks_more =
            operand.value.is_some() || self.flags.on != Side::default() || self.flags.off != Side::default();
        let succeeded = match scope::locate(shell, operand.name, self.flags)? {
            Resolved::Variable(target) if asks_more => self.declare_at(shell, &target, operand)?,
            _ => true,
        };
        shell.state.variables.update(place.level, &place.name, |found, _| found.attributes.remove(Attributes::NAMEREF));
        Ok(succeeded)
    }

    /// The list is expanded before the variable is made local, so that it can copy the outer one.
    fn declare_list(
        self,
        shell: &mut Interpreter<'_>,
        assignment: &Assignment,
        elements: &[ArrayElement],
    ) -> Outcome<()> {
        let place = match scope::locate(shell, &assignment.name, self.flags)? {
            Resolved::Variable(place) => place,
            Resolved::Element(reference) => return Err(invalid_name(&reference)),
            Resolved::Nowhere => return Err(shell.expansion_failure().into()),
        };
        let existing = shell.state.variables.kind_at(&place);
        let kind = self.flags.on.kind().or(existing).unwrap_or(ArrayKind::Indexed);
        let literal = shell.expand_list(elements, kind)?;
        if shell.is_on(Opt::XTrace) {
            shell.trace(&bytes![assignment.name[..], if assignment.append { "+=" } else { "=" }, literal.traced()])?;
        }
        let checked = scope::create(shell, &place, self.flags).and_then(|()| self.check_kind(shell, &place));
        match checked {
            // In a function the line goes on, and the builtin fails on the same name next.
            Err(Failure::Error(message, _)) if shell.state.variables.function_level().is_some() => {
                return Ok(shell.error(message)?);
            }
            checked => checked?,
        }
        if shell.state.variables.is_readonly_at(&place) {
            return Err(complaint(&place.name, "readonly variable"));
        }
        self.shape(shell, &place, Some(kind));
        Ok(shell.store_list(&place, literal, Write::default().appending(assignment.append))?)
    }
}

impl Interpreter<'_> {
    /// Assigns a `name=(…)` among the arguments of a declaration, whose name and options are among `before`.
    pub fn declare_list(&mut self, assignment: &Assignment, elements: &[ArrayElement], before: &[Vec<u8>]) -> Flow<()> {
        self.now.has_prefix = false;
        let Some((command, words)) = before.split_first() else { return Ok(()) };
        let mut flags = Flags::parse(words).map(|(flags, _)| flags).unwrap_or_default();
        flags.off = Side { attributes: flags.off.attributes.only(Attributes::CONVERTING), ..Side::default() };
        if matches!(command.as_slice(), b"export" | b"readonly" | b"alias") {
            let variables = &self.state.variables;
            let is_own =
                variables.function_level().is_some_and(|level| variables.at(level, &assignment.name).is_some());
            flags.reach = if is_own { Reach::Visible } else { Reach::Global };
        }
        match Declaration::new(command, flags).declare_list(self, assignment, elements) {
            Ok(()) | Err(Failure::Usage(_) | Failure::Misuse(_) | Failure::Help) => Ok(()),
            Err(Failure::Error(message, _)) => self.report(message).and(Err(self.expansion_failure())),
            Err(Failure::Unwind(unwind)) => Err(unwind),
        }
    }
}

/// Assigns the list in `declare -a 'name=(…)'`, which is parsed only now.
fn assign_quoted_list(shell: &mut Interpreter<'_>, place: &Place, text: &[u8], write: Write<'_>) -> Flow<()> {
    let elements = match parse_array(text, Origin { context: "array assign", ..shell.word_origin() }) {
        Ok(elements) => elements,
        // Bash quotes the list without its parentheses.
        Err(error) => {
            return shell.write_stderr(error.message.replace(text, &text[1..text.len() - 1])).and(Err(Unwind::Abandon));
        }
    };
    let kind = shell.state.variables.kind_at(place);
    let literal = shell.expand_list(&elements, kind.unwrap_or(ArrayKind::Indexed))?;
    shell.store_list(place, literal, write)
}

fn leads_back(name: &[u8], target: &[u8]) -> bool {
    target.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"["))
}

fn invalid_target(target: &[u8]) -> Failure {
    Failure::error(bytes!["`", target, "': invalid variable name for name reference"])
}
