//! Reads arguments as GNU's `getopt_long` does, with its messages.

use std::marker::PhantomData;

use crate::common::charset::Charset;
use crate::failure::Form;
use crate::option::{NoOptions, Takes};
use crate::{Failure, Opt, Options, Result, bytes};

/// The options that every table ends with.
const STANDARD: [&str; 2] = ["--help", "--version"];

/// A command line: all that a program may know before it runs.
#[derive(Debug, Clone, Copy)]
pub struct Args<'a> {
    /// The program's name as it was typed, such as `/bin/cat`.
    pub program: &'a [u8],
    /// The words after the name.
    pub words: &'a [Vec<u8>],
    /// The character set of the program's locale.
    pub charset: Charset,
}

impl<'a> Args<'a> {
    /// Starts to read options, which may come after operands.
    pub fn getopt<F: Options>(self) -> Getopt<'a, F> {
        Getopt {
            args: self,
            index: 0,
            cluster: &[],
            in_order: false,
            name: "",
            value: None,
            operands: Vec::new(),
            flags: PhantomData,
        }
    }

    /// The operands of a program whose only options are `--help` and `--version`.
    pub fn operands(self) -> Result<Vec<Vec<u8>>> {
        let mut getopt = self.getopt::<NoOptions>();
        getopt.next_flag()?;
        Ok(getopt.operands())
    }

    /// The same command line without its first `count` words, for a program that has read those itself.
    pub fn skip(self, count: usize) -> Self {
        Self { words: self.words.get(count..).unwrap_or_default(), ..self }
    }

    /// Looks up the value of `option` among words that may be shortened, or fails with the list of valid ones.
    /// Neighbours with equal results are synonyms.
    pub fn choice<T: Copy + PartialEq>(self, option: &str, value: &[u8], choices: &[(&str, T)]) -> Result<T> {
        let problem = match match_word(value, choices) {
            Ok(choice) => return Ok(choice),
            Err(problem) => problem,
        };
        let quote = |text: &[u8]| self.charset.quote(text);
        let mut message =
            format!("{problem} argument {} for {}\nValid arguments are:", quote(value), quote(option.as_bytes()));
        for synonyms in choices.chunk_by(|a, b| a.1 == b.1) {
            let words: Vec<_> = synonyms.iter().map(|(word, _)| quote(word.as_bytes())).collect();
            message += &format!("\n  - {}", words.join(", "));
        }
        Err(Failure::usage(message).status(1))
    }
}

/// Looks up a word that may be shortened. The error is GNU's word for it: `invalid` or `ambiguous`.
pub(crate) fn match_word<T: Copy + PartialEq>(value: &[u8], choices: &[(&str, T)]) -> Result<T, &'static str> {
    if let Some((_, exact)) = choices.iter().find(|(word, _)| word.as_bytes() == value) {
        return Ok(*exact);
    }
    let mut matches = choices.iter().filter(|(word, _)| word.as_bytes().starts_with(value)).map(|choice| choice.1);
    let first = matches.next().ok_or("invalid")?;
    if matches.all(|other| other == first) { Ok(first) } else { Err("ambiguous") }
}

/// Gives a program its options one at a time, so that mistakes are reported in the real tool's order.
pub struct Getopt<'a, F> {
    args: Args<'a>,
    /// The next word to read.
    index: usize,
    /// The letters that are left of a word such as `-abc`.
    cluster: &'a [u8],
    in_order: bool,
    name: &'static str,
    value: Option<&'a [u8]>,
    operands: Vec<Vec<u8>>,
    flags: PhantomData<F>,
}

/// A name that a word matched. Rows past the table's end are the standard options.
#[derive(Clone, Copy)]
struct Found {
    row: usize,
    name: &'static str,
    takes: Takes,
}

impl<'a, F: Options> Getopt<'a, F> {
    /// Makes the first operand end the options, for programs such as `env` whose operands are another command.
    pub fn in_order(mut self) -> Self {
        self.in_order = true;
        self
    }

    /// The next option, or `None` after the last word.
    pub fn next_flag(&mut self) -> Result<Option<F>> {
        self.value = None;
        while self.cluster.is_empty() {
            let Some(word) = self.next_word() else { return Ok(None) };
            match word {
                b"--" => self.take_rest(),
                [b'-', b'-', ..] => return self.long(word).map(Some),
                [b'-', letters @ ..] if !letters.is_empty() => self.cluster = letters,
                _ => {
                    self.operands.push(word.to_vec());
                    if self.in_order {
                        self.take_rest();
                    }
                }
            }
        }
        self.short().map(Some)
    }

    /// The value of the last option, which needs one.
    pub fn value(&self) -> &'a [u8] {
        self.value.unwrap_or_default()
    }

    /// The value of the last option, if it was given one.
    pub fn optional_value(&self) -> Option<&'a [u8]> {
        self.value
    }

    /// The last option's name in the form that was used, not shortened: `-n` or `--lines`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Looks up the last option's value with [`Args::choice`].
    pub fn choice<T: Copy + PartialEq>(&self, option: &str, choices: &[(&str, T)]) -> Result<T> {
        self.args.choice(option, self.value(), choices)
    }

    /// How many words have been started on. It tells `-1 -2` from `-12`.
    pub fn words_read(&self) -> usize {
        self.index
    }

    /// Takes the next word whatever it looks like, for an option with two values.
    pub fn next_word(&mut self) -> Option<&'a [u8]> {
        let word = self.args.words.get(self.index)?;
        self.index += 1;
        Some(word)
    }

    /// Takes the next word if it is `wanted`, and no option in the last one is still to be read.
    pub(crate) fn next_word_if(&mut self, wanted: impl FnOnce(&[u8]) -> bool) -> Option<&'a [u8]> {
        self.args.words.get(self.index).filter(|word| self.cluster.is_empty() && wanted(word))?;
        self.next_word()
    }

    /// Takes the operands that have been passed so far: all of them, once the options have ended.
    pub fn operands(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.operands)
    }

    /// The operands, or a usage error with `complaint` if there are none.
    pub fn required_operands(&mut self, complaint: &str) -> Result<Vec<Vec<u8>>> {
        if self.operands.is_empty() { Err(Failure::usage(complaint)) } else { Ok(self.operands()) }
    }

    /// The operands, or `-` if there are none.
    pub fn operands_or_stdin(&mut self) -> Vec<Vec<u8>> {
        if self.operands.is_empty() { vec![b"-".to_vec()] } else { self.operands() }
    }

    fn take_rest(&mut self) {
        self.operands.extend_from_slice(&self.args.words[self.index..]);
        self.index = self.args.words.len();
    }

    fn short(&mut self) -> Result<F> {
        let letter = self.cluster[0];
        self.cluster = &self.cluster[1..];
        let Some(found) = names(F::TABLE).find(|found| found.name.as_bytes() == [b'-', letter]) else {
            return Err(bad_option(bytes!["invalid option -- '", [letter], "'"]));
        };
        if found.takes != Takes::Nothing && !self.cluster.is_empty() {
            self.value = Some(std::mem::take(&mut self.cluster));
        }
        self.accept(found, || bytes!["option requires an argument -- '", [letter], "'"])
    }

    fn long(&mut self, word: &'a [u8]) -> Result<F> {
        let mut halves = word.splitn(2, |&byte| byte == b'=');
        let found = find_long(F::TABLE, halves.next().unwrap_or(word), word)?;
        self.value = halves.next();
        if self.value.is_some() && found.takes == Takes::Nothing {
            return Err(bad_option(bytes!["option '", found.name, "' doesn't allow an argument"]));
        }
        self.accept(found, || bytes!["option '", found.name, "' requires an argument"])
    }

    fn accept(&mut self, found: Found, value_missing: impl FnOnce() -> Vec<u8>) -> Result<F> {
        if found.takes == Takes::Required && self.value.is_none() {
            self.value = Some(self.next_word().ok_or_else(|| bad_option(value_missing()))?);
        }
        self.name = found.name;
        let advice = match F::FLAGS.get(found.row) {
            Some(Some(flag)) => return Ok(*flag),
            Some(None) => F::TABLE[found.row].text(),
            None if found.name == "--help" => return Err(Failure::Help),
            None => "`help` names the versions that these commands follow",
        };
        let program = String::from_utf8_lossy(self.args.program);
        Err(Failure::unsupported(format_args!("`{program} {}`", found.name), advice))
    }
}

fn names(table: &'static [Opt]) -> impl Iterator<Item = Found> {
    let own = table.iter().enumerate();
    let own = own.flat_map(|(row, option)| option.forms().map(move |(name, takes)| Found { row, name, takes }));
    let standard = (table.len()..).zip(STANDARD);
    let standard = standard.filter(|(_, name)| !table.iter().flat_map(Opt::names).any(|own| own == *name));
    own.chain(standard.map(|(row, name)| Found { row, name, takes: Takes::Nothing }))
}

/// Finds the option that `prefix` names or shortens. `word` is the prefix with its value.
fn find_long(table: &'static [Opt], prefix: &[u8], word: &[u8]) -> Result<Found> {
    if let Some(exact) = names(table).find(|found| found.name.as_bytes() == prefix) {
        return Ok(exact);
    }
    let mut matches = names(table).filter(|found| found.name.as_bytes().starts_with(prefix));
    let first = matches.next().ok_or_else(|| bad_option(bytes!["unrecognized option '", word, "'"]))?;
    let rivals: String =
        matches.filter(|other| other.row != first.row).map(|other| format!(" '{}'", other.name)).collect();
    if rivals.is_empty() {
        return Ok(first);
    }
    Err(bad_option(bytes!["option '", word, "' is ambiguous; possibilities: '", first.name, "'", rivals]))
}

/// The rows of `table` that `words` use, for the test that every option has a recording.
///
/// This goes by the table alone, so that it also serves the programs that read words such as `-name` themselves.
pub fn rows_used(table: &'static [Opt], words: &[Vec<u8>]) -> Vec<usize> {
    let named = |name: &[u8]| names(table).find(|found| found.name.as_bytes() == name);
    let mut rows = Vec::new();
    let mut words = words.iter().take_while(|word| *word != b"--");
    while let Some(word) = words.next() {
        // Each option of the word, and whether the word ends with it.
        let options: Vec<_> = match word.as_slice() {
            whole if named(whole).is_some() => vec![(named(whole), true)],
            [b'-', b'-', ..] => {
                let name = word.split(|&byte| byte == b'=').next().unwrap_or(word);
                vec![(find_long(table, name, word).ok(), name == word)]
            }
            [b'-', letters @ ..] => {
                (2..).zip(letters).map(|(end, &letter)| (named(&[b'-', letter]), end == word.len())).collect()
            }
            _ => continue,
        };
        for (found, ends_word) in options {
            let Some(found) = found else { break };
            rows.extend((found.row < table.len()).then_some(found.row));
            if found.takes == Takes::Required && ends_word {
                words.next();
            }
            if found.takes != Takes::Nothing {
                break;
            }
        }
    }
    rows
}

fn bad_option(message: Vec<u8>) -> Failure {
    Failure::with_form(Form::BadOption, message)
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;
    use crate::options;

    options! {
        enum Flag {
            Quiet "-q --quiet --quieter" "";
            Width "-w --width=COLS" "";
            Only "-I PATTERN" "";
            Classify "-F --classify[=WHEN]" "";
            InPlace "-i[SUFFIX] --in-place[=SUFFIX]" "";
            "-Z --context" "leave it out";
        }
    }

    fn read(line: &str) -> String {
        let words: Vec<Vec<u8>> = line.split(' ').map(Into::into).collect();
        let mut getopt = Args { program: b"p", words: &words, charset: Charset::Utf8 }.getopt::<Flag>();
        let mut seen = String::new();
        loop {
            match getopt.next_flag() {
                Ok(Some(flag)) => seen += &format!("{flag:?}({}) ", getopt.value().as_bstr()),
                Ok(None) => return format!("{seen}{}", getopt.operands().join(&b',').as_bstr()),
                Err(Failure::Fatal(fatal)) => return fatal.message.as_bstr().to_string(),
                Err(Failure::Halt(wentle_runtime::Halt::Stop(stop))) => return stop.to_string(),
                Err(other) => return format!("{other:?}"),
            }
        }
    }

    #[test]
    fn values_and_operands_use_no_option() {
        let rows = |line: &str| rows_used(Flag::TABLE, &line.split(' ').map(Into::into).collect::<Vec<_>>());
        assert_eq!(rows("a -qw3 --class -I -Z --wid -Z -- -Z"), [0, 1, 3, 2, 1]);
        assert_eq!(rows("-wq -iq --width=1 -F -yq --help q"), [1, 4, 1, 3]);
    }

    #[test]
    fn options_are_read_as_gnu_reads_them() {
        for (line, expected) in [
            ("a -qw3 - b", "Quiet() Width(3) a,-,b"),
            ("-I -q --wid 4 --width= -- -q", "Only(-q) Width(4) Width() -q"),
            ("-Fq --classify=no --classify a", "Classify() Quiet() Classify(no) Classify() a"),
            ("-iq -i a", "InPlace(q) InPlace() a"),
            ("--qui", "Quiet() "),
            ("--c=1", "option '--c=1' is ambiguous; possibilities: '--classify' '--context'"),
            ("--quiet=1", "option '--quiet' doesn't allow an argument"),
            ("--wi", "option '--width' requires an argument"),
            ("-qw", "option requires an argument -- 'w'"),
            ("-qy", "invalid option -- 'y'"),
            ("--nope=1", "unrecognized option '--nope=1'"),
            ("--he", "Help"),
            ("--cont", "`p --context` is not supported; leave it out"),
        ] {
            assert_eq!(read(line), expected, "{line}");
        }
    }
}
