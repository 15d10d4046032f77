//! Follows each builtin as far as it bears on files or on what later words mean.

use bstr::ByteSlice;
use wentle_commands::Effects;
use wentle_vfs::Access;

use super::Fact;
use super::checker::Checker;
use super::fields::{Count, Field};
use super::memory::Arguments;
use super::probe::{Guise, Probe};
use super::text::Text;
use crate::builtins::{self, Args, Builtin};
use crate::options::{Family, Opt};

/// A builtin's options with their values, and its operands.
struct Parsed<'a> {
    given: Vec<(u8, Text)>,
    operands: &'a [Field],
}

impl Parsed<'_> {
    fn has(&self, letters: &[u8]) -> bool {
        self.given.iter().any(|(letter, _)| letters.contains(letter))
    }

    fn value(&self, wanted: u8) -> Option<&Text> {
        self.given.iter().rfind(|(letter, _)| *letter == wanted).map(|(_, value)| value)
    }
}

impl Checker<'_> {
    pub fn builtin(&mut self, builtin: &Builtin, name: &[u8], argv: &[Field]) {
        self.note(argv[0].span, Fact::Builtin(name.to_str_lossy().into_owned()));

        let words = &argv[1..];
        match builtin.name {
            ":" | "true" | "false" | "echo" | "help" | "times" | "caller" | "dirs" | "umask" | "unalias" | "pwd" => {}
            "jobs" if words.iter().any(|word| word.known().is_none_or(|word| word.contains(&b'x'))) => {
                self.lose(self.here, "the check does not follow `jobs -x`");
            }
            // A wrong argument to these skips the rest of the line.
            "break" | "continue" | "return" | "exit" | "logout" | "kill" | "ulimit" | "bg" | "fg" | "disown"
            | "jobs" | "suspend" => {
                self.risk();
            }
            "type" => self.search(words),
            "declare" | "typeset" | "local" | "export" | "readonly" => self.declare(argv),
            "test" | "[" => self.test(builtin, words),
            "printf" => self.printf(words),
            "let" => {
                words.iter().for_each(|word| self.at(word.span, |checker| checker.evaluate(&word.text.clone().into())))
            }
            "set" => self.set(words),
            "shift" => self.shift(words),
            "pushd" | "popd" => self.change_directory(self.here, &Text::ANY.into()),
            "alias" if words.iter().all(|word| word.known().is_some_and(|word| !word.contains(&b'='))) => {}
            "alias" => self.lose(self.here, "the check does not follow aliases"),
            _ => self.builtin_with_options(builtin.name, words),
        }
    }

    fn builtin_with_options(&mut self, name: &str, words: &[Field]) {
        let letters = match name {
            "builtin" | "eval" | "source" | "." | "getopts" => "",
            "cd" => "LPe",
            "command" => "pVv",
            "exec" => "cla:",
            "hash" => "dlp:rt",
            "mapfile" | "readarray" => "d:u:n:O:tC:c:s:",
            "read" => "ersa:d:i:n:p:t:u:N:",
            "shopt" => "pqsuo",
            "trap" => "lp",
            "unset" => "fnv",
            "wait" if words.iter().all(|word| word.text == Text::Number) => return,
            "wait" => "fnp:",
            _ => return self.lose(self.here, format!("the check does not follow `{name}`")),
        };
        let Some(parsed) = self.options(name, letters, words) else { return };
        let operands = parsed.operands;
        match name {
            "builtin"
                if operands.first().and_then(Field::known).is_some_and(|name| self.find_builtin(name).is_none()) => {}
            "command" if parsed.has(b"vV") => self.search(operands),
            "builtin" | "command" => self.deeper(|checker| checker.unshadowed(operands)),
            "exec" if parsed.has(b"cla") => self.lose(self.here, "the check does not follow the options of `exec`"),
            "exec" if !operands.is_empty() => self.external(operands),
            "eval" => self.eval(operands),
            "source" | "." => self.source(operands),
            "trap" if !parsed.has(b"lp") => self.trap(operands),
            "cd" => self.cd(operands),
            "hash" if parsed.has(b"p") => self.lose(self.here, "`hash -p` changes what a command's name stands for"),
            "hash" => self.search(operands),
            "shopt" => self.shopt(&parsed),
            "unset" => {
                let letters: Vec<_> = parsed.given.iter().map(|(letter, _)| *letter).collect();
                operands.iter().for_each(|operand| self.unset_operand(&letters, operand));
            }
            "read" | "mapfile" | "readarray" | "getopts" | "wait" => self.fill_variables(name, &parsed),
            _ => {}
        }
    }

    /// `None` if the options are wrong or not known.
    fn options<'f>(&mut self, name: &str, letters: &str, words: &'f [Field]) -> Option<Parsed<'f>> {
        let rendered: Vec<_> = words.iter().map(render).collect();
        let options = Args { name: name.as_bytes(), words: &rendered }.options(letters).ok();
        let used = options.as_ref().map_or(words.len(), |options| words.len() - options.operands.len());
        let is_doubtful = match options {
            Some(_) => words[..used].iter().any(|word| word.count != Count::One),
            None => words.iter().any(|word| word.known().is_none()),
        };
        if is_doubtful {
            match name {
                "cd" => self.change_directory(self.here, &Text::ANY.into()),
                "eval" => self.eval(words),
                _ => self.lose(self.here, format!("an argument of `{name}` is known only at run time")),
            }
            return None;
        }
        let text = |value: &[u8]| if value.contains(&0) { Text::ANY } else { Text::of(value) };
        let given = options?.given.iter().map(|&(letter, value)| (letter, text(value))).collect();
        Some(Parsed { given, operands: &words[used..] })
    }

    fn cd(&mut self, operands: &[Field]) {
        let span = operands.first().map_or(self.here, |operand| operand.span);
        let directories = match operands {
            [] => self.variable(b"HOME").values,
            [dash] if dash.known() == Some(b"-") => self.variable(b"OLDPWD").values,
            [directory] if directory.count == Count::One => directory.text.clone().into(),
            _ => Text::ANY.into(),
        };
        self.change_directory(span, &directories);
    }

    /// Follows the builtins that put what they find into variables.
    fn fill_variables(&mut self, name: &str, parsed: &Parsed<'_>) {
        let operands = || parsed.operands.iter().map(|operand| operand.text.clone());
        let or = |names: Vec<Text>, default: &[u8]| if names.is_empty() { vec![Text::of(default)] } else { names };
        let (names, is_array, value) = match (name, parsed.value(b'a')) {
            ("read", Some(array)) => (vec![array.clone()], true, Text::ANY),
            ("read", None) => (or(operands().collect(), b"REPLY"), false, Text::ANY),
            ("wait", _) => (parsed.value(b'p').cloned().into_iter().collect(), false, Text::Number),
            ("getopts", _) => {
                self.may_assign(b"OPTIND", Text::Number);
                let unsure = parsed.operands.first().filter(|letters| letters.count != Count::One).map(|_| Text::ANY);
                (operands().nth(1).into_iter().chain(unsure).chain([Text::of(b"OPTARG")]).collect(), false, Text::ANY)
            }
            _ if parsed.has(b"C") => return self.lose(self.here, "the check does not follow a callback"),
            _ => (or(operands().take(1).collect(), b"MAPFILE"), true, Text::ANY),
        };
        for name in &names {
            self.fill(name, is_array, value.clone());
        }
    }

    pub fn fill(&mut self, reference: &Text, is_array: bool, value: Text) {
        let Some(name) = self.reference(reference, self.here) else { return };
        if is_array || reference.known() != Some(&name) {
            self.make_array(&name);
        }
        self.maybe(|checker| checker.unset(&name));
        self.may_assign(&name, value);
    }

    fn printf(&mut self, words: &[Field]) {
        if matches!(words, [only] if only.count == Count::One) {
            return;
        }
        let Some(parsed) = self.options("printf", "v:", words) else { return };
        if let [format, rest @ ..] = parsed.operands
            && (format.count != Count::One || !rest.is_empty())
            && format.known().is_none_or(has_count_conversion)
        {
            return self.lose(format.span, "a format with `%n` assigns the variable that an argument names");
        }
        parsed.value(b'v').into_iter().for_each(|name| self.fill(name, false, Text::ANY));
    }

    fn test(&mut self, builtin: &Builtin, mut words: &[Field]) {
        if builtin.name == "[" && words.last().is_some_and(|last| last.known() == Some(b"]")) {
            words = &words[..words.len() - 1];
        }
        let may_be_v = |word: &Field| match &word.text {
            Text::Known(text) => text == b"-v",
            Text::Starts(start) => b"-v".starts_with(start),
            Text::Number => false,
        };
        for (index, word) in words.iter().enumerate().filter(|(_, word)| may_be_v(word)) {
            let rest = &words[index + usize::from(word.count == Count::One)..];
            let reach = rest.iter().position(|next| next.count != Count::Any).map_or(rest.len(), |last| last + 1);
            if word.known().is_none() && rest[..reach].iter().any(|next| matches!(next.text, Text::Starts(_))) {
                return self.lose(word.span, "this could give `-v` and a subscript, which can run commands; quote it");
            }
            rest[..reach].iter().for_each(|next| _ = self.reference(&next.text, next.span));
        }
        let probe = Probe::new(words, Guise::Plain);
        let mut effects = Effects::default();
        builtin.declare(&probe.words, &mut effects);
        self.paths(&effects, &probe);
        let is_clear = match words {
            _ if words.iter().any(|word| word.count != Count::One) => false,
            [_] => true,
            [operator, _] => operator.known().is_some(),
            [_, operator, _] => matches!(operator.known(), Some(b"=" | b"==" | b"!=" | [b'-', _, _])),
            _ => false,
        };
        if let Some(word) = words.iter().find(|word| matches!(word.text, Text::Starts(_)) && !is_clear) {
            self.touch_unknown(word.span, Access::List);
        }
    }

    fn set(&mut self, words: &[Field]) {
        let Some((operands, is_ended)) = self.switch_all(words, |_| false) else {
            return self.lose(self.here, "the check does not follow these options of `set`");
        };
        if is_ended || !operands.is_empty() {
            self.memory.set_arguments(Arguments(operands.into()));
        }
    }

    /// Follows the options of `set` or `bash`, of which `other` takes the letters that it knows. It gives the operands,
    /// and whether `--` is before them.
    pub fn switch_all<'f>(
        &mut self,
        mut words: &'f [Field],
        mut other: impl FnMut(u8) -> bool,
    ) -> Option<(&'f [Field], bool)> {
        while let [word, rest @ ..] = words
            && (word.text.may_start_with(b'-') || word.text.may_start_with(b'+') || word.count == Count::Any)
        {
            words = rest;
            let (&sign, letters) = word.known()?.split_first().filter(|(_, letters)| !letters.is_empty())?;
            if (sign, letters) == (b'-', b"-") {
                return Some((words, true));
            }
            for &letter in letters.iter().filter(|&&letter| !other(letter)) {
                let option = match letter {
                    b'o' if words.is_empty() => continue,
                    b'o' => Opt::named(Family::Set, words.split_off_first()?.known()?)?,
                    _ => Opt::with_letter(letter)?,
                };
                self.switch(option, sign == b'-');
            }
        }
        Some((words, false))
    }

    fn shopt(&mut self, parsed: &Parsed<'_>) {
        let family = if parsed.has(b"o") { Family::Set } else { Family::Shopt };
        for operand in parsed.operands.iter().filter(|_| parsed.has(b"su")) {
            let Some(name) = operand.known() else {
                return self.lose(operand.span, "the option's name is known only at run time");
            };
            Opt::named(family, name).into_iter().for_each(|option| self.switch(option, parsed.has(b"s")));
        }
    }

    fn shift(&mut self, words: &[Field]) {
        self.risk();
        let arguments = self.memory.arguments().clone();
        let count = match words {
            [] => Some(1),
            [count] => count.known().and_then(builtins::number).and_then(|count| usize::try_from(count).ok()),
            _ => None,
        };
        let count = count.filter(|&count| arguments.iter().take(count).all(|field| field.count == Count::One));
        self.spend_steps(arguments.len());
        let rest = count.map(|count| Arguments(arguments.get(count..).unwrap_or(&arguments).into()));
        self.memory.set_arguments(rest.unwrap_or_else(Arguments::unknown));
    }
}

/// A word for the reader of options. One that is not known has a NUL, and is a wrong option if it could be any option.
fn render(word: &Field) -> Vec<u8> {
    match word.known() {
        Some(text) => text.to_vec(),
        None if word.text.may_start_with(b'-') || word.count == Count::Any => b"-\0".to_vec(),
        None => [word.text.start(), b"\0"].concat(),
    }
}

fn has_count_conversion(format: &[u8]) -> bool {
    let conversions = format.split(|&byte| byte == b'%').skip(1);
    conversions
        .filter_map(|rest| rest.iter().find(|byte| !b"-+ #'0123456789.*hjlLtz".contains(byte)))
        .any(|&byte| byte == b'n')
}
