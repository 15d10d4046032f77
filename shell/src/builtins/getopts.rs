//! `getopts`.

use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::{Args, Builtin, Failure, Outcome, not_an_identifier, number};
use crate::exec::{Flow, Interpreter};
use crate::saved::{Decoded, Decoder, Encoder, require};
use crate::variables::{Level, Text, Value, is_identifier};

pub static GETOPTS: Builtin = Builtin::new(
    "getopts",
    "optstring name [arg ...]",
    "Puts the next option's letter in a variable, its value in OPTARG, and the number of the next word in OPTIND.",
    getopts,
);

/// How far `getopts` has come in a word such as `-abc`, which `OPTIND` alone cannot say.
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    /// The scope of the `OPTIND` that it belongs to: a function with its own does not disturb its caller.
    level: Level,
    word: usize,
    offset: usize,
}

impl Cluster {
    pub fn save(&self, out: &mut Encoder) {
        [self.level, self.word, self.offset].into_iter().for_each(|number| out.size(number));
    }

    pub fn restore(from: &mut Decoder<'_>) -> Decoded<Self> {
        let cluster = Self { level: from.number()?, word: from.number()?, offset: from.number()? };
        require(cluster.word > 0, "getopts is in no word").map(|()| cluster)
    }
}

enum Found<'a> {
    End,
    Option(u8, Option<&'a [u8]>),
    Unknown(u8),
    WithoutValue(u8),
}

/// A pass over the words. Both numbers count words from 1.
struct Scan<'a> {
    words: &'a [Vec<u8>],
    index: usize,
    /// The word that is half read, and where its next letter is.
    inside: Option<(usize, usize)>,
}

impl<'a> Scan<'a> {
    fn next(&mut self, letters: &[u8]) -> Found<'a> {
        let Some(current) = self.words.get(self.index - 1) else {
            self.index = self.words.len() + 1;
            return Found::End;
        };
        let half_read =
            self.inside.take().filter(|&(word, at)| self.words.get(word - 1).is_some_and(|word| at < word.len()));
        let (word, offset) = match (half_read, &current[..]) {
            (Some(half_read), _) => half_read,
            (None, b"--") => {
                self.index += 1;
                return Found::End;
            }
            (None, [b'-', _, ..]) => (self.index, 1),
            (None, _) => return Found::End,
        };
        let (letter, rest) = (self.words[word - 1][offset], &self.words[word - 1][offset + 1..]);
        let known = letters.iter().position(|&known| known == letter && known != b':');
        let takes_value = known.is_some_and(|at| letters.get(at + 1) == Some(&b':'));
        if rest.is_empty() || takes_value {
            self.index += 1;
        } else {
            self.inside = Some((word, offset + 1));
        }
        match self.words.get(self.index - 1) {
            _ if known.is_none() => Found::Unknown(letter),
            _ if !takes_value => Found::Option(letter, None),
            _ if !rest.is_empty() => Found::Option(letter, Some(rest)),
            None => Found::WithoutValue(letter),
            Some(value) => {
                self.index += 1;
                Found::Option(letter, Some(value))
            }
        }
    }
}

fn getopts(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let [letters, name, words @ ..] = args.options("")?.operands else { return Err(Failure::Usage(Vec::new())) };
    let positional = shell.state.positional.clone();
    let found = advance(shell, if words.is_empty() { &positional } else { words }, letters)?;
    let is_silent = letters.starts_with(b":");
    let result = match found {
        Found::Option(letter, value) => set_value(shell, value).map(|()| letter)?,
        Found::Unknown(letter) if is_silent => set_value(shell, Some(&[letter])).map(|()| b'?')?,
        Found::WithoutValue(letter) if is_silent => set_value(shell, Some(&[letter])).map(|()| b':')?,
        Found::Unknown(letter) => complain(shell, "illegal option", letter).map(|()| b'?')?,
        Found::WithoutValue(letter) => complain(shell, "option requires an argument", letter).map(|()| b'?')?,
        Found::End => {
            remove_value(shell);
            b'?'
        }
    };
    if !is_identifier(name) {
        return Err(not_an_identifier(name, 1));
    }
    let is_assigned = shell.set_variable(name, Text::new(&[result]))?;
    Ok(match found {
        Found::End => 1,
        _ if is_assigned => 0,
        _ => 2,
    })
}

/// Finds the next option, and leaves in `OPTIND` and the shell's state where the one after it is.
fn advance<'a>(shell: &mut Interpreter<'_>, words: &'a [Vec<u8>], letters: &[u8]) -> Flow<Found<'a>> {
    let (level, index) = shell.option_index();
    let cluster = shell.state.clusters.iter().find(|cluster| cluster.level == level && index.is_some());
    if cluster.is_some_and(|cluster| words.get(cluster.word - 1).is_some_and(|word| word.len() < cluster.offset)) {
        // Bash reads on past the end of the new word, into whatever its memory holds.
        let what = "`getopts` in the middle of a word that has been replaced by a shorter one";
        return Err(Stop::unsupported(what, "set OPTIND=1 first").into());
    }
    let mut scan =
        Scan { words, index: index.unwrap_or(1), inside: cluster.map(|cluster| (cluster.word, cluster.offset)) };
    let found = scan.next(letters);
    shell.set_variable(b"OPTIND", Text::number(scan.index as i64))?;
    shell.state.clusters.retain(|cluster| cluster.level < level);
    shell.state.clusters.extend(scan.inside.map(|(word, offset)| Cluster { level, word, offset }));
    Ok(found)
}

/// Without a value, `OPTARG` is left declared.
fn set_value(shell: &mut Interpreter<'_>, value: Option<&[u8]>) -> Flow<()> {
    if shell.set_variable(b"OPTARG", Text::new(value.unwrap_or_default()))?
        && value.is_none()
        && let Some((level, _)) = shell.state.variables.find(b"OPTARG").filter(|(_, variable)| !variable.is_nameref())
    {
        shell.state.variables.update(level, b"OPTARG", |variable, _| variable.value = Value::Unset);
    }
    Ok(())
}

/// Bash removes `OPTARG` even if it is readonly. A local one stays local.
fn remove_value(shell: &mut Interpreter<'_>) {
    let variables = &mut shell.state.variables;
    match variables.find(b"OPTARG").map(|(level, _)| level) {
        Some(level) if Some(level) == variables.function_level() => {
            variables.insert(level, b"OPTARG", Default::default())
        }
        Some(level) => drop(variables.remove(level, b"OPTARG")),
        None => {}
    }
}

fn complain(shell: &mut Interpreter<'_>, problem: &str, letter: u8) -> Flow<()> {
    remove_value(shell);
    let setting = shell.state.variables.value(b"OPTERR").filter(|setting| !setting.is_empty());
    if setting.is_some_and(|setting| number(setting).unwrap_or(0) == 0) {
        return Ok(());
    }
    shell.write_stderr(bytes![*shell.state.name, ": ", problem, " -- ", [letter], "\n"])
}

impl Interpreter<'_> {
    /// Makes `getopts` start afresh if `OPTIND` has been unset, or set to the first word.
    pub fn option_index_changed(&mut self) {
        if let (level, None | Some(1)) = self.option_index() {
            self.state.clusters.retain(|cluster| cluster.level < level);
        }
    }

    /// The scope of `OPTIND`, and its value if that is the number of a word.
    fn option_index(&self) -> (Level, Option<usize>) {
        let Some((level, variable)) = self.state.variables.find(b"OPTIND") else { return (0, None) };
        let index = variable.value.scalar().and_then(|text| usize::try_from(number(text)?).ok());
        (level, index.filter(|&index| index > 0))
    }
}
