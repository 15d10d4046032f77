//! Follows what is no function and no builtin: finds the program, asks it for its effects, and follows what it starts.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bstr::ByteSlice;
use wentle_commands::common::charset::Charset;
use wentle_commands::{Ability, Args, Directory, Effect, Effects, Prepared, Reach, Spec, Started, Unknown};
use wentle_vfs::Access;

use super::Fact;
use super::checker::Checker;
use super::fields::{Count, Field};
use super::hazards::Link;
use super::memory::{Traits, Variable};
use super::probe::{Guise, Probe};
use super::report::quoted;
use super::text::Text;
use crate::CustomCommand;
use crate::exec::lookup::in_bin;
use crate::programs::Installed;

/// Who looks for a program.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seeker {
    Shell,
    /// Another program, which has a search path to fall back on.
    Program,
}

/// Where a search may look.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Search {
    OnlyInBin,
    InBinFirst,
    Anywhere,
}

impl Checker<'_> {
    pub fn external(&mut self, argv: &[Field]) {
        self.launch(argv, Seeker::Shell);
    }

    fn launch(&mut self, argv: &[Field], seeker: Seeker) {
        let Some((first, words)) = argv.split_first() else { return };
        let Some(typed) = first.known() else {
            return self.unknown(first.span, "the command's name is known only at run time");
        };
        let (name, search) = match in_bin(typed) {
            Some(name) => (name, Search::OnlyInBin),
            None if typed.contains(&b'/') => return self.script(first),
            None => (typed, self.search_path(seeker)),
        };
        let installed = self.setup.programs.find(name);
        if search == Search::Anywhere || installed.is_none() && search == Search::InBinFirst {
            return self.unknown(first.span, format!("PATH may lead to a script called {}", quoted(name)));
        }
        let Some(installed) = installed else { return self.not_found(name, argv, seeker) };
        self.note(first.span, Fact::Program(name.to_str_lossy().into_owned()));
        match installed {
            Installed::Program(spec) => self.run_program(spec, typed, words),
            Installed::Shell => self.child_shell(words),
            Installed::Custom(command) => self.custom(&command, words),
        }
    }

    fn search_path(&self, seeker: Seeker) -> Search {
        let variable = self.memory.variables.get(b"PATH");
        let is_bin = |directory: &[u8]| matches!(directory, b"/usr/bin" | b"/bin");
        let search = |value: &Text| match value.start().split_once_str(":") {
            _ if value.known().is_some_and(|value| value.split_str(":").all(is_bin)) => Search::OnlyInBin,
            Some((first, _)) if is_bin(first) => Search::InBinFirst,
            _ => Search::Anywhere,
        };
        // Without a PATH the shell looks in the working directory.
        let is_odd = variable.may.any(Traits::NAMEREF | Traits::ARRAY | Traits::UNSET.when(seeker == Seeker::Shell));
        let searches = variable.values.texts().iter().map(search).chain(is_odd.then_some(Search::Anywhere));
        searches.max().unwrap_or(Search::OnlyInBin)
    }

    /// Follows a builtin that looks for programs without running them.
    pub fn search(&mut self, names: &[Field]) {
        let is_plain = |name: &Field| name.known().is_some_and(|name| !name.contains(&b'/'));
        if self.search_path(Seeker::Shell) != Search::OnlyInBin || !names.iter().all(is_plain) {
            self.unknown_path(self.here, Access::List, "the places where it looks for a command");
        }
    }

    pub fn script(&mut self, file: &Field) {
        self.note_script(file);
        self.unknown(file.span, "what a script does depends on what its file holds");
    }

    pub fn note_script(&mut self, file: &Field) {
        let Some(written) = file.known() else { return self.touch_unknown(file.span, Access::Read) };
        for path in self.absolute(written).texts().iter().filter_map(Text::known) {
            self.note(file.span, Fact::Script(path.to_vec()));
        }
        self.touch(file.span, &Effect::new(Access::Read, Reach::Path, written));
    }

    fn not_found(&mut self, name: &[u8], argv: &[Field], seeker: Seeker) {
        if seeker == Seeker::Shell {
            let handler = self.memory.functions.get(b"command_not_found_handle").clone();
            handler.definitions.iter().for_each(|handler| self.subshell(|checker| checker.call(handler, argv)));
            self.prints_number = false;
            if handler.is_surely_defined || !self.memory.functions.get(name).definitions.is_empty() {
                return;
            }
        }
        match self.setup.missing(name) {
            _ if self.is_lost() => self.unknown(argv[0].span, format!("{} may be a function by now", quoted(name))),
            _ if name.is_empty() => {}
            Ok(hint) => self.refuse(argv[0].span, hint),
            Err(stop) => self.refuse(argv[0].span, stop),
        }
    }

    fn custom(&mut self, command: &CustomCommand, words: &[Field]) {
        self.unknown(self.here, format!("`{}` is the host's own code", command.name));
        if words.iter().any(|word| word.known().is_none()) {
            return;
        }
        let probe = Probe::new(words, Guise::Plain);
        let mut effects = Effects::default();
        for (access, name_files) in [(Access::Read, &command.reads), (Access::Write, &command.writes)] {
            match catch_unwind(AssertUnwindSafe(|| name_files.as_ref().map(|name_files| name_files(&probe.words)))) {
                Ok(paths) => paths.iter().flatten().for_each(|path| effects.add(access, Reach::Path, path)),
                Err(_) => self.refuse(self.here, format!("the host's code for `{}` panicked", command.name)),
            }
        }
        self.paths(&effects, &probe);
    }

    fn run_program(&mut self, spec: &'static Spec, program: &[u8], words: &[Field]) {
        let mut prints_number = true;
        for charset in self.charsets() {
            let prepare = |probe: &Probe<'_>| spec.prepare(Args { program, words: &probe.words, charset });
            let open = words.iter().find(|word| word.known().is_none());
            let answers = open.and_then(|_| answers(spec, words, prepare));
            if let (Some(open), None) = (open, &answers) {
                self.at_most(spec, open);
            }
            let plain = || {
                let probe = Probe::new(words, Guise::Plain);
                vec![(prepare(&probe), probe)]
            };
            for (prepared, probe) in answers.unwrap_or_else(plain) {
                if let Some(stop) = prepared.refusal().filter(|stop| open.is_none() || !stop.message().contains('\0')) {
                    self.refuse(self.here, stop);
                }
                let effects = prepared.effects();
                self.effects(&effects, &probe);
                prints_number &= effects.prints_number && open.is_none();
            }
        }
        self.prints_number = prints_number;
    }

    /// The character sets that a program may get. One can make a mistake of what the other accepts.
    fn charsets(&self) -> Vec<Charset> {
        let locale = self.memory.variables.get(b"LC_ALL");
        let is_sure =
            locale.must.any(Traits::EXPORTED) && !locale.may.any(Traits::UNSET | Traits::ARRAY | Traits::NAMEREF);
        match locale.values.texts() {
            [Text::Known(name)] if is_sure && !name.is_empty() => vec![Charset::of_locale(name)],
            _ => vec![Charset::Utf8, Charset::Bytes],
        }
    }

    /// Notes all that a program could do with an argument that is not known.
    fn at_most(&mut self, spec: &Spec, argument: &Field) {
        match spec.ability() {
            Ability::Anything => {
                let reason = format!("this could give `{}` an option or a program that does anything", spec.name);
                self.unknown(argument.span, reason);
            }
            ability => ability.accesses().iter().for_each(|&access| self.touch_unknown(argument.span, access)),
        }
    }

    fn effects(&mut self, effects: &Effects, probe: &Probe<'_>) {
        self.paths(effects, probe);
        for unknown in &effects.unknown {
            match *unknown {
                Unknown::Paths(access, what) => self.unknown_path(self.here, access, what),
                Unknown::Commands(what) => self.unknown(self.here, what),
            }
        }
        let link = Link { command: self.here, after: self.found.len() };
        for written in &effects.links {
            let paths = if written.contains(&0) { Text::ANY.into() } else { self.absolute(written) };
            let paths = paths.texts().iter().map(|path| path.known().unwrap_or(b"/").to_vec());
            self.hazards.links.extend(paths.map(|path| (path, link)));
        }
        for started in &effects.commands {
            self.started(started, probe);
        }
    }

    pub fn paths(&mut self, effects: &Effects, probe: &Probe<'_>) {
        for effect in &effects.paths {
            let span = probe.span_of(effect.path()).unwrap_or(self.here);
            if effect.path().contains(&0) {
                self.touch_unknown(span, effect.access())
            } else {
                self.touch(span, effect)
            }
        }
    }

    /// Follows a command that a program starts.
    fn started(&mut self, started: &Started, probe: &Probe<'_>) {
        let argv = probe.argv(started, self.here);
        if !self.spend(argv.iter().map(|field| field.text.start().len() + size_of::<Field>()).sum()) {
            return;
        }
        let follow = |checker: &mut Self| {
            checker.set_surroundings(started, probe);
            checker.deeper(|checker| checker.launch(&argv, Seeker::Program));
        };
        if started.filling.is_some() { self.beside(follow) } else { self.subshell(follow) }
    }

    fn set_surroundings(&mut self, started: &Started, probe: &Probe<'_>) {
        match &started.directory {
            Directory::Inherited => {}
            Directory::Given(path) if !path.contains(&0) => self.memory.set_directories(self.absolute(path)),
            _ => self.memory.set_directories(Text::ANY),
        }
        if started.clears_environment {
            self.spend_steps(self.memory.exports.len());
            for name in self.memory.exports.clone() {
                self.memory.store(&name, Variable::default());
            }
        }
        for (name, value) in &started.variables {
            let variable = value.as_ref().map(|value| Variable::holding(probe.text(value)).with(Traits::EXPORTED));
            self.memory.store(name, variable.unwrap_or_default());
        }
    }
}

/// What a program makes of arguments that are not all known, if that holds whatever they turn out to be.
fn answers<'f>(
    spec: &Spec,
    words: &'f [Field],
    prepare: impl Fn(&Probe<'_>) -> Prepared,
) -> Option<Vec<(Prepared, Probe<'f>)>> {
    // What is in a run moves the arguments after it, so it takes one run, with or without items, to try every way.
    let runs = words.chunk_by(|left, right| left.count != Count::One && right.count != Count::One);
    if spec.ability() < Ability::Writes || runs.filter(|run| run[0].count != Count::One).count() > 1 {
        return None;
    }
    let mut probes = vec![Probe::new(words, Guise::Wary)];
    if words.iter().any(|word| word.count == Count::Any) {
        probes.push(Probe::new(words.iter().filter(|word| word.count != Count::Any), Guise::Wary));
    }
    let answer = |probe: Probe<'f>| {
        let prepared = prepare(&probe);
        probe.is_answered_by(&prepared.effects()).then_some((prepared, probe))
    };
    probes.into_iter().map(answer).collect()
}
