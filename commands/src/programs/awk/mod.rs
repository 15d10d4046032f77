//! `awk` and `gawk`: their options, and what a program is known to touch before it runs.
//!
//! [`syntax`] turns the program into a tree in which every variable is a slot, and the [`machine`] walks that tree.

mod array;
mod evaluate;
mod fields;
mod format;
mod inputs;
mod library;
mod machine;
mod order;
mod pattern;
mod process;
mod records;
mod settings;
mod streams;
mod syntax;
mod text;
mod value;
mod variables;

use bstr::ByteSlice;
use wentle_vfs::Access;

use self::machine::Machine;
use self::settings::{Settings, as_assignment};
use self::syntax::{Parsed, Source};
use crate::common::charset::Charset;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Prepare, Recover, Result, Spec, bytes, options};

pub static AWK: Spec = spec("awk", |args| prepare("awk", args));
pub static GAWK: Spec = spec("gawk", |args| prepare("gawk", args));

const fn spec(name: &'static str, prepare: Prepare) -> Spec {
    let summary = "Run a program of patterns and actions on each record of the input.";
    Spec::new(name, "[OPTION]... 'PROGRAM' [FILE | NAME=VALUE]...", summary, Flag::TABLE, prepare)
        .details("The language is gawk's, without @include, @load, @namespace, SYMTAB and FUNCTAB.")
        .usage_trailer("Usage: awk [OPTION]... 'PROGRAM' [FILE | NAME=VALUE]...\n")
}

options! {
    enum Flag {
        Separator "-F --field-separator=FS" "split fields at FS";
        Assign "-v --assign=NAME=VALUE" "set a variable before the program starts";
        File "-f --file=FILE" "read the program, or a part of it, from FILE";
        Source "-e --source=PROGRAM" "add PROGRAM to the program";
        Exec "-E --exec=FILE" "like -f, and end the options";
        Include "-i --include=FILE" "read functions from FILE; `-i inplace` replaces each file by what is printed for it";
        Csv "-k --csv" "read comma-separated values, with their quotes";
        Bytes "-b --characters-as-bytes" "count and match bytes";
        LocalNumbers "-N --use-lc-numeric" "changes nothing: the decimal point is a dot";
        Optimize "-O --optimize" "changes nothing";
        NoOptimize "-s --no-optimize" "changes nothing";
        Intervals "-r --re-interval" "changes nothing: {N,M} always works";
        "-M --bignum" "use bc for numbers of more than 15 digits";
        "-n --non-decimal-data" "use strtonum()";
        "-c --traditional" "leave it out";
        "-P --posix" "leave it out";
        "-S --sandbox" "leave it out";
        "-C --copyright" "";
        "-d[FILE] --dump-variables[=FILE]" "print the variables in END";
        "-D[FILE] --debug[=FILE]" "print to \"/dev/stderr\"";
        "-I --trace" "print to \"/dev/stderr\"";
        "-g --gen-pot" "";
        "-l --load=LIBRARY" "there are no extensions here";
        "-L[KIND] --lint[=KIND]" "leave it out";
        "-t --lint-old" "leave it out";
        "-o[FILE] --pretty-print[=FILE]" "";
        "-p[FILE] --profile[=FILE]" "";
        "-h" "use --help";
        "-V" "this follows gawk 5.4";
        "-W OPTION" "write --OPTION";
    }
}

enum Script {
    Parsed(Box<Parsed>),
    /// One whose files have yet to be read.
    Sources(Vec<Source>),
}

struct Awk {
    script: Script,
    /// The names and values of `-v` and `-F`.
    assignments: Vec<(Vec<u8>, Vec<u8>)>,
    operands: Vec<Vec<u8>>,
    /// The whole command line.
    words: Vec<Vec<u8>>,
    charset: Charset,
    is_csv: bool,
    edits_in_place: bool,
    /// Whether the operands start with an option that gawk does not know.
    has_foreign_option: bool,
    /// How often `-e` was given nothing.
    empty_sources: usize,
}

fn prepare(command: &str, args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut sources, mut assignments, mut libraries) = (Vec::new(), Vec::new(), Vec::new());
    let (mut charset, mut is_csv, mut edits_in_place) = (args.charset, false, false);
    let mut getopt = args.getopt().in_order();
    let (mut operands, mut has_foreign_option, mut empty_sources) = (Vec::new(), false, 0);
    loop {
        let flag = match getopt.next_flag() {
            Ok(Some(flag)) => flag,
            Ok(None) => break,
            // Once there is a program, an option that gawk does not know is for that program.
            Err(Failure::Fatal(fatal))
                if sources.len() > libraries.len() && !fatal.message.contains_str("requires") =>
            {
                operands = args.words[getopt.words_read() - 1..].to_vec();
                has_foreign_option = true;
                break;
            }
            Err(failure) => return Err(failure),
        };
        match flag {
            Flag::Separator => assignments.push((b"FS".to_vec(), getopt.value().to_vec())),
            Flag::Assign => {
                let (name, value) = getopt.value().split_once_str("=").ok_or_else(|| {
                    usage(bytes!["`", getopt.value(), "' argument to `-v' not in `var=value' form\n"])
                })?;
                assignments.push((name.to_vec(), value.to_vec()));
            }
            Flag::File | Flag::Exec => {
                // After a blank name gawk takes the next word.
                let name = Some(getopt.value()).filter(|name| !name.trim_ascii().is_empty());
                let name = name.or_else(|| getopt.next_word()).unwrap_or_default();
                sources.push(Source { file: Some(name.to_vec()), text: Vec::new() });
            }
            Flag::Source if getopt.value().is_empty() => empty_sources += 1,
            Flag::Source => sources.push(Source { file: None, text: getopt.value().to_vec() }),
            Flag::Include if matches!(getopt.value(), b"inplace" | b"inplace.awk") => edits_in_place = true,
            Flag::Include if libraries.contains(&getopt.value()) => {}
            Flag::Include if is_shipped_library(getopt.value()) => {
                return Err(Failure::unsupported("gawk's own library, inplace aside,", "define the function yourself"));
            }
            Flag::Include => {
                libraries.push(getopt.value());
                sources.push(Source { file: Some(getopt.value().to_vec()), text: Vec::new() });
            }
            Flag::Csv => is_csv = true,
            Flag::Bytes => charset = Charset::Bytes,
            Flag::LocalNumbers | Flag::Optimize | Flag::NoOptimize | Flag::Intervals => {}
        }
        if flag == Flag::Exec {
            operands.extend(std::iter::from_fn(|| getopt.next_word()).map(<[u8]>::to_vec));
            if operands.iter().any(|operand| as_assignment(operand).is_some()) {
                return Err(Failure::unsupported("an operand like NAME=VALUE after awk -E", "use -f"));
            }
        }
    }
    operands.extend(getopt.operands());
    if sources.len() == libraries.len() {
        if operands.is_empty() {
            return Err(usage(""));
        }
        sources.push(Source { file: None, text: operands.remove(0) });
    }
    let script = if sources.iter().any(|source| source.file.is_some()) {
        Script::Sources(sources)
    } else {
        Script::Parsed(Box::new(syntax::parse(command, &mut sources, charset)?))
    };
    let words = args.words.to_vec();
    Ok(Box::new(Awk {
        script,
        assignments,
        operands,
        words,
        charset,
        is_csv,
        edits_in_place,
        has_foreign_option,
        empty_sources,
    }))
}

fn usage(message: impl Into<Vec<u8>>) -> Failure {
    Failure::usage(message).usage_is_short("awk")
}

fn is_shipped_library(name: &[u8]) -> bool {
    const NAMES: &str = "assert bits2str cliff_rand ctime ftrans getopt gettime group have_mpfr intdiv0 isnumeric join \
        libintl noassign ord passwd processarray quicksort readable readfile rewind round shellquote strtonum \
        tocsv walkarray zerofile";
    NAMES.split(' ').any(|shipped| shipped.as_bytes() == name.strip_suffix(b".awk").unwrap_or(name))
}

impl Invocation for Awk {
    fn effects(&self, effects: &mut Effects) {
        let files = self.operands.iter().filter(|operand| as_assignment(operand).is_none());
        if self.has_foreign_option {
            // This is how a check sees an argument that it does not know, and that may turn out to be `-e`.
            effects.unknown_commands("what an option that awk does not know stands for");
        }
        let program = match &self.script {
            Script::Parsed(parsed) => match &parsed.program {
                Some(program) => Some(program),
                None => return,
            },
            Script::Sources(sources) => {
                effects.read_operands(sources.iter().filter_map(|source| source.file.as_ref()));
                effects.unknown_commands("the files and commands that the awk program opens");
                None
            }
        };
        effects.read_operands(files.clone());
        if self.edits_in_place || program.is_some_and(|program| program.edits_in_place) {
            files.for_each(|file| effects.write(file));
            effects.unknown_paths(Access::Write, "the backups, and the files that the awk program adds to ARGV");
        }
        for (name, value) in &self.assignments {
            effects.texts.extend([bytes![name, "=", value], value.clone()]);
        }
        effects.texts.extend(self.operands.iter().filter(|operand| as_assignment(operand).is_some()).cloned());
        program.into_iter().for_each(|program| streams::declare(program, effects));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.charset = self.charset;
        (0..self.empty_sources).try_for_each(|_| cx.warn("warning: empty argument to `-e/--source' ignored"))?;
        let mut tree_memory = cx.reservation();
        let Parsed { program, messages } = match self.script {
            Script::Parsed(parsed) => *parsed,
            Script::Sources(mut sources) => {
                let _memory = sources.iter_mut().map(|source| read_source(cx, source)).collect::<Result<Vec<_>>>()?;
                tree_memory.grow(syntax::tree_size(&sources))?;
                syntax::parse(cx.name(), &mut sources, self.charset)?
            }
        };
        if !messages.text.is_empty() {
            cx.write_stderr(&messages.text)?;
        }
        let Some(mut program) = program else { return Ok(1) };
        program.edits_in_place |= self.edits_in_place;
        if program.edits_in_place {
            program.reads_input = true;
            program.globals.extend(inputs::IN_PLACE_VARIABLES.map(Vec::from));
        }
        let mut machine = Machine::new(cx, &program, Settings::new(self.is_csv));
        machine.warned = messages.warned;
        machine.run(|machine| {
            machine.initialize(&self.operands)?;
            machine.describe_process(&self.words)?;
            self.assignments.iter().try_for_each(|(name, value)| machine.assign_argument(name, value))
        })
    }
}

/// Fills in the text of a source that is a file, and gives the charge for it.
fn read_source(cx: &Context<'_>, source: &mut Source) -> Result<wentle_runtime::Reservation> {
    let Some(name) = &source.file else { return Ok(cx.reservation()) };
    if !name.contains(&b'/') && cx.var("AWKPATH").is_some() {
        return Err(Failure::unsupported("AWKPATH", "give -f a path with a slash"));
    }
    let mut opened = cx.open_operand(name)?;
    if opened.is_err() {
        opened = cx.open(&bytes![name, ".awk"])?.or(opened);
    }
    let (text, memory) = match opened {
        Ok(input) => input.into_bytes().read_error()?.map_err(|errno| {
            Failure::fatal(bytes![name, ":1: error: cannot read source file `", name, "': ", errno])
        })?,
        Err(errno) => {
            let message = bytes!["fatal: cannot open source file `", name, "' for reading: ", errno];
            return Err(Failure::fatal(message).status(2));
        }
    };
    source.text = text;
    Ok(memory)
}
