//! `sed`: the stream editor, with all of GNU's language.
//!
//! [`parser`] turns the pieces of a script into a flat [`script::Program`], and [`machine`] runs that over the lines
//! of a [`reader::Reader`].

mod address;
mod escapes;
mod in_place;
mod machine;
mod outputs;
mod parser;
mod pattern;
mod reader;
mod replacement;
mod scanner;
mod script;
mod shell;
mod transliteration;

use self::machine::Machine;
use self::outputs::Outputs;
use self::parser::Parser;
use self::script::{Dialect, Origin, Program};
use crate::common::charset::Charset;
use crate::common::regex;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("sed", "[OPTION]... SCRIPT [FILE]...", "Edit each line as a script says.", Flag::TABLE, prepare)
        .details(DETAILS)
        .usage_trailer("Usage: sed [OPTION]... {script-only-if-no-other-script} [input-file]...\n");

const DETAILS: &str = "\
Addresses: N, $, FIRST~STEP, /REGEX/ with I or M, and the ranges A,B  A,+N  A,~N  0,/REGEX/. A `!` negates.
Commands: s y d D p P n N g G h H x a i c r R w W l = F z e q Q b t T :LABEL { }
Flags of s: g, a number, p, i, m, e, w FILE. A replacement may hold & \\1 \\n \\U \\L \\u \\l \\E.";

/// The status after a failure to read or write.
const IO_TROUBLE: u8 = 4;

options! {
    enum Flag {
        Binary "-b --binary" "changes nothing";
        Extended "-E -r --regexp-extended" "use extended regular expressions";
        "--debug" "put `l` or `=` in the script to see the pattern space or the line number";
        Expression "-e --expression=SCRIPT" "add SCRIPT to the commands";
        File "-f --file=FILE" "add the commands in FILE";
        InPlace "-i[SUFFIX] --in-place[=SUFFIX]" "replace each file with its output; with SUFFIX, keep a backup";
        LineLength "-l --line-length=N" "wrap the output of `l` at N columns";
        Zero "-z --null-data --zero-terminated" "lines end in NUL";
        Quiet "-n --quiet --silent" "print only what the script asks for";
        Posix "--posix" "reject GNU's extensions";
        Sandbox "--sandbox" "reject the commands e, r and w";
        Separate "-s --separate" "take each file by itself, with its own line numbers";
        Unbuffered "-u --unbuffered" "read and write one line at a time";
        FollowSymlinks "--follow-symlinks" "edit the file that a link leads to, and keep the link";
    }
}

/// The options that matter while the script runs.
#[derive(Default)]
struct Settings {
    is_quiet: bool,
    is_posix: bool,
    is_separate: bool,
    is_unbuffered: bool,
    follows_links: bool,
    delimiter: u8,
    line_length: Option<usize>,
    /// The suffix of `-i`, which is empty if there is to be no backup.
    in_place: Option<Vec<u8>>,
}

/// A part of the script, with the options that came before it: later ones do not change how it is read.
enum Piece {
    Text(Vec<u8>, Dialect),
    File(Vec<u8>, Dialect),
}

enum Script {
    Compiled(Box<Compiled>),
    /// One that needs a file to be read first.
    Pieces(Vec<Piece>),
}

/// As much of a script as could be read. GNU creates the files of `w` even if there is a mistake further on.
struct Compiled {
    program: Program,
    outcome: Result<()>,
}

struct Sed {
    settings: Settings,
    script: Script,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut settings = Settings { delimiter: b'\n', ..Settings::default() };
    let mut dialect =
        Dialect { syntax: regex::Dialect::SedBasic, is_posix: false, is_sandboxed: false, delimiter: b'\n' };
    let mut pieces = Vec::new();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Binary => {}
            Flag::Extended => dialect.syntax = regex::Dialect::SedExtended,
            Flag::Expression => pieces.push(Piece::Text(getopt.value().to_vec(), dialect)),
            Flag::File => pieces.push(Piece::File(getopt.value().to_vec(), dialect)),
            Flag::InPlace => (settings.in_place, settings.is_separate) = (Some(getopt.value().to_vec()), true),
            Flag::LineLength => settings.line_length = Some(leading_number(getopt.value())),
            Flag::Zero => (settings.delimiter, dialect.delimiter) = (0, 0),
            Flag::Quiet => settings.is_quiet = true,
            Flag::Posix => (settings.is_posix, dialect.is_posix) = (true, true),
            Flag::Sandbox => dialect.is_sandboxed = true,
            Flag::Separate => settings.is_separate = true,
            Flag::Unbuffered => settings.is_unbuffered = true,
            Flag::FollowSymlinks => settings.follows_links = true,
        }
    }
    let mut files = getopt.operands();
    if pieces.is_empty() {
        if files.is_empty() {
            return Err(Failure::usage("").usage_is_short("sed"));
        }
        pieces.push(Piece::Text(files.remove(0), dialect));
    }
    let script = if pieces.iter().any(|piece| matches!(piece, Piece::File(..))) {
        Script::Pieces(pieces)
    } else {
        Script::Compiled(Box::new(compile(&pieces, args.charset, |_, _, _| Ok(()))?))
    };
    Ok(Box::new(Sed { settings, script, files }))
}

/// What `atoi` gives, where a negative number is as good as none.
fn leading_number(text: &[u8]) -> usize {
    let text = text.trim_ascii_start();
    let digits = text.strip_prefix(b"+").unwrap_or(text).iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |number: usize, digit| number.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}

fn compile(
    pieces: &[Piece],
    charset: Charset,
    add_file: impl Fn(&mut Parser, &[u8], Dialect) -> Result<()>,
) -> Result<Compiled> {
    let mut parser = Parser::new(charset);
    let mut expressions = 0;
    let added = pieces.iter().try_for_each(|piece| match piece {
        Piece::Text(text, dialect) => {
            expressions += 1;
            parser.add(text, Origin::Expression(expressions), *dialect)
        }
        Piece::File(name, dialect) => add_file(&mut parser, name, *dialect),
    });
    match added.and_then(|()| parser.finish()) {
        Err(Failure::Halt(halt)) => Err(halt.into()),
        outcome => Ok(Compiled { program: parser.into_program(), outcome }),
    }
}

fn add_file(cx: &Context<'_>, parser: &mut Parser, name: &[u8], dialect: Dialect) -> Result<()> {
    let mut input =
        cx.open_operand(name)?.map_err(|errno| io_trouble(bytes!["couldn't open file ", name, ": ", errno]))?;
    let origin = Origin::File { name: name.to_vec(), is_seekable: input.file().is_some() };
    // GNU takes a script that cannot be read for an empty one.
    let text = input.read_to_end().read_error()?.unwrap_or_default();
    cx.budget().fits(text.len().saturating_mul(size_of::<script::Instruction>()))?;
    parser.add(text, origin, dialect)
}

fn io_trouble(message: impl Into<Vec<u8>>) -> Failure {
    Failure::fatal(message).status(IO_TROUBLE)
}

impl Invocation for Sed {
    fn effects(&self, effects: &mut Effects) {
        match &self.script {
            Script::Compiled(compiled) => compiled.program.effects(effects),
            Script::Pieces(pieces) => {
                effects.read_operands(pieces.iter().filter_map(|piece| match piece {
                    Piece::File(name, _) => Some(name),
                    Piece::Text(..) => None,
                }));
                effects.unknown_commands("the files and commands that the sed script names");
            }
        }
        let Some(suffix) = &self.settings.in_place else { return effects.read_operands(&self.files) };
        for name in &self.files {
            effects.read(name);
            effects.write(name);
            in_place::backup_name(name, suffix).iter().for_each(|backup| effects.write(backup));
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let Self { mut settings, script, mut files } = *self;
        let Compiled { program, outcome } = match script {
            Script::Compiled(compiled) => *compiled,
            Script::Pieces(pieces) => {
                compile(&pieces, cx.charset, |parser, name, dialect| add_file(cx, parser, name, dialect))?
            }
        };
        program.warnings.iter().try_for_each(|warning| cx.warn(warning))?;
        settings.is_quiet |= program.is_quiet;
        if settings.line_length.is_none() {
            let columns = cx.var("COLS").map_or(0, |text| leading_number(&text));
            settings.line_length = (columns > 1).then(|| columns - 1);
        }
        let outputs = Outputs::open(cx, &program.written_files, &settings)?;
        outcome?;
        if files.is_empty() {
            if settings.in_place.is_some() {
                return Err(io_trouble("no input files"));
            }
            files.push(b"-".to_vec());
        }
        Machine::new(outputs, &program, &settings, &files).run()
    }
}
