//! jq's command line, which has its own rules: no shortened names, and options with two values.

use super::json::{Indent, Shape, Style, parse_one};
use super::value::Value;
use crate::{Args, Failure, Options, Result, bytes, options};

options! {
    pub enum Flag {
        NullInput "-n --null-input" "run once, on null; `input` and `inputs` read the files";
        RawInput "-R --raw-input" "take each line as a string";
        Slurp "-s --slurp" "take all the input as one array, or with -R as one string";
        Compact "-c --compact-output" "print each value on one line";
        Raw "-r --raw-output" "print strings without quotes";
        RawNul "--raw-output0" "like -r, with a NUL after each value";
        Join "-j --join-output" "like -r, with nothing after each value";
        Ascii "-a --ascii-output" "escape all that is not ASCII";
        SortKeys "-S --sort-keys" "sort the keys of objects";
        Color "-C --color-output" "use colours";
        Monochrome "-M --monochrome-output" "use no colours";
        Tab "--tab" "indent with tabs";
        Indent "--indent N" "indent by N spaces";
        Unbuffered "--unbuffered" "flush after each value";
        Stream "--stream" "take the input as [path, leaf] events";
        "--stream-errors" "use --stream";
        Seq "--seq" "expect and print a record separator before each value";
        FromFile "-f --from-file" "the first operand is a file with the filter";
        "-L --library-path=DIR" "there are no modules; put the definitions in the program";
        Arg "--arg NAME VALUE" "set $NAME to a string";
        ArgJson "--argjson NAME JSON" "set $NAME to a value";
        SlurpFile "--slurpfile NAME FILE" "set $NAME to the array of the values in FILE";
        RawFile "--rawfile NAME FILE" "set $NAME to the text of FILE";
        Positional "--args" "later operands are strings in $ARGS.positional";
        JsonPositional "--jsonargs" "later operands are values in $ARGS.positional";
        ExitStatus "-e --exit-status" "fail if the last output is false or null, or there is none";
        Binary "-b --binary" "changes nothing";
        Help "-h --help" "print this";
        Version "-V --version" "print the version of jq that this follows";
        "--build-configuration" "";
        "--debug-dump-disasm" "";
        "--debug-trace" "use `debug`";
        "--run-tests" "";
    }
}

#[derive(Default)]
pub struct Settings {
    /// The filter, or with `-f` its file.
    pub program: Option<Vec<u8>>,
    pub files: Vec<Vec<u8>>,
    pub variables: Vec<(Vec<u8>, Source)>,
    pub positional: Vec<Value>,
    pub style: Style,
    flags: Vec<Flag>,
}

/// Where a variable's value comes from.
pub enum Source {
    Given(Value),
    JsonFile(Vec<u8>),
    TextFile(Vec<u8>),
}

impl Settings {
    pub fn read(args: Args<'_>) -> Result<Self> {
        let mut settings = Self { style: Style { indent: Indent::Spaces(2), ..Style::default() }, ..Self::default() };
        let (mut words, mut has_ended) = (args.words.iter(), false);
        while let Some(word) = words.next().filter(|_| !settings.has(Flag::Version)) {
            match word.as_slice() {
                b"--" if !has_ended => has_ended = true,
                [b'-', b'-', ..] if !has_ended => settings.option(find(word)?, &mut words)?,
                [b'-', letters @ ..] if !has_ended && letters.first().is_some_and(u8::is_ascii_alphabetic) => {
                    letters.iter().try_for_each(|&letter| settings.option(find(&[b'-', letter])?, &mut words))?;
                }
                _ => settings.operand(word)?,
            }
        }
        Ok(settings)
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub fn shape(&self) -> Shape {
        if self.has(Flag::Stream) { Shape::Events } else { Shape::Values }
    }

    fn option(&mut self, flag: Flag, words: &mut std::slice::Iter<'_, Vec<u8>>) -> Result<()> {
        let mut pair = |option: &str, example: &str| {
            let usage = || Failure::usage(format!("{option} takes two parameters (e.g. {option} varname {example})"));
            words.next().cloned().zip(words.next().cloned()).ok_or_else(usage)
        };
        let variable = match flag {
            Flag::Arg => pair("--arg", "value").map(|(name, text)| Some((name, Source::Given(Value::lossy(&text)))))?,
            Flag::ArgJson => {
                let (name, text) = pair("--argjson", "text")?;
                Some((name, Source::Given(json(&text, "--argjson")?)))
            }
            Flag::SlurpFile => {
                pair("--slurpfile", "filename").map(|(name, file)| Some((name, Source::JsonFile(file))))?
            }
            Flag::RawFile => pair("--rawfile", "filename").map(|(name, file)| Some((name, Source::TextFile(file))))?,
            _ => None,
        };
        // The first value that a name is given stands.
        self.variables.extend(variable.filter(|(name, _)| self.variables.iter().all(|(known, _)| known != name)));
        match flag {
            Flag::Help => return Err(Failure::Help),
            Flag::Compact => self.style.indent = Indent::None,
            Flag::Tab => self.style.indent = Indent::Tab,
            Flag::Indent => self.style.indent = indent(words.next())?,
            Flag::Ascii => self.style.ascii = true,
            Flag::SortKeys => self.style.sort_keys = true,
            _ => self.flags.push(flag),
        }
        Ok(())
    }

    fn operand(&mut self, word: &[u8]) -> Result<()> {
        match self.flags.iter().rfind(|flag| matches!(flag, Flag::Positional | Flag::JsonPositional)) {
            _ if self.program.is_none() => self.program = Some(word.to_vec()),
            Some(Flag::Positional) => self.positional.push(Value::lossy(word)),
            Some(_) => self.positional.push(json(word, "--jsonargs")?),
            None => self.files.push(word.to_vec()),
        }
        Ok(())
    }
}

fn find(name: &[u8]) -> Result<Flag> {
    let row = Flag::TABLE.iter().position(|option| option.names().any(|known| known.as_bytes() == name));
    let row = row.ok_or_else(|| Failure::usage(bytes!["Unknown option ", name]))?;
    let unsupported = || Failure::unsupported(format_args!("`jq {}`", name.escape_ascii()), Flag::TABLE[row].text());
    Flag::FLAGS[row].ok_or_else(unsupported)
}

fn json(text: &[u8], option: &str) -> Result<Value> {
    parse_one(text, || true).map_err(|_| Failure::usage(format!("invalid JSON text passed to {option}")))
}

fn indent(word: Option<&Vec<u8>>) -> Result<Indent> {
    let word = word.ok_or_else(|| Failure::usage("--indent takes one parameter"))?;
    match str::from_utf8(word).ok().and_then(|word| word.parse::<i8>().ok()) {
        Some(-1) => Ok(Indent::Tab),
        Some(width @ 0..=7) => Ok(Indent::Spaces(width as usize)),
        _ => Err(Failure::usage("--indent takes a number between -1 and 7")),
    }
}
