//! The expressions of `test`, which the program and the builtin read alike, and the tests on files, which `[[ ]]` has too.

use std::cmp::Ordering;

use wentle_runtime::{Budget, Stop};
use wentle_vfs::{Fs, Kind, Permission};

/// Whose `test` this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The builtin.
    Bash,
    /// The program.
    Coreutils,
}

/// A malformed expression.
#[derive(Clone, Copy, Debug)]
pub enum Fault<'a> {
    /// The words end too early.
    MissingArgument,
    /// This word is left over.
    Extra(&'a [u8]),
    /// This word should be a unary operator.
    NotUnary(&'a [u8]),
    /// This word should be a binary operator.
    NotBinary(&'a [u8]),
    /// This comparison of files has an operand with `-l`, which only the program knows.
    LengthOfFile(&'a [u8]),
    /// This word, or the end, is where `)` should be.
    Unclosed(Option<&'a [u8]>),
}

/// What the program and the builtin each do in their own way.
pub trait Tester {
    /// What ends the test early.
    type Error: From<Stop>;
    /// Whose grammar to follow.
    const DIALECT: Dialect;

    /// The test `-LETTER operand`, for any letter but `n` and `z`.
    fn unary(&mut self, letter: u8, operand: &[u8]) -> Result<bool, Self::Error>;
    /// The order of two integers.
    fn compare_integers(&mut self, left: &[u8], right: &[u8]) -> Result<Ordering, Self::Error>;
    /// A test on two files.
    fn compare_files(&mut self, test: FileComparison, left: &[u8], right: &[u8]) -> Result<bool, Self::Error>;
    /// The error for a malformed expression.
    fn malformed(&self, fault: Fault<'_>) -> Self::Error;
}

/// A test on two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileComparison {
    /// `-nt`
    Newer,
    /// `-ot`
    Older,
    /// `-ef`
    Same,
}

impl FileComparison {
    /// Does the test. A missing file is older than any other.
    pub fn holds(self, fs: Fs<'_>, left: &[u8], right: &[u8]) -> Result<bool, Stop> {
        let (left, right) = (fs.stat(left)?.ok(), fs.stat(right)?.ok());
        let age = left.map(|file| file.modified).cmp(&right.map(|file| file.modified));
        Ok(match self {
            Self::Newer => age.is_gt(),
            Self::Older => age.is_lt(),
            Self::Same => left.zip(right).is_some_and(|(left, right)| left.inode == right.inode),
        })
    }
}

/// Does the test `-LETTER path`. A letter that no file here can satisfy, as `b` or `S`, gives `false`.
pub fn test_file(fs: Fs<'_>, letter: u8, path: &[u8]) -> Result<bool, Stop> {
    Ok(match letter {
        b'r' => fs.may(path, Permission::Read)?.is_ok(),
        b'w' => fs.may(path, Permission::Write)?.is_ok(),
        b'x' => fs.may(path, Permission::Execute)?.is_ok(),
        b'h' | b'L' => fs.lstat(path)?.is_ok_and(|file| file.is_link()),
        _ => fs.stat(path)?.is_ok_and(|file| match letter {
            b'a' | b'e' => true,
            b'c' => file.kind == Kind::Device,
            b'd' => file.is_dir(),
            b'f' => file.is_file(),
            b'p' => file.kind == Kind::Pipe,
            b's' => file.size > 0,
            b'u' => file.mode & 0o4000 != 0,
            b'g' => file.mode & 0o2000 != 0,
            b'k' => file.mode & 0o1000 != 0,
            b'N' => file.modified > file.accessed,
            b'O' | b'G' => file.kind != Kind::Device,
            _ => false,
        }),
    })
}

/// The words that an expression may look up as paths.
pub fn tested_paths(words: &[Vec<u8>]) -> impl Iterator<Item = &[u8]> {
    let is_about_files = |word: &[u8]| matches!(Binary::named(word), Some(Binary::Files(_)));
    words.windows(2).filter_map(move |pair| match (&pair[0][..], &pair[1][..]) {
        ([b'-', letter], path) if b"bcdefghkprsuwxGLNOS".contains(letter) => Some(path),
        (operator, path) | (path, operator) if is_about_files(operator) => Some(path),
        _ => None,
    })
}

/// Evaluates the words of `test`. Every test is done, since neither `-a` nor `-o` stops early.
pub fn evaluate<T: Tester>(tester: &mut T, words: &[Vec<u8>], budget: &Budget) -> Result<bool, T::Error> {
    let mut reader = Reader { tester, words, budget };
    let value = reader.by_count(words.len())?;
    match reader.words.first() {
        Some(extra) => reader.fail(Fault::Extra(extra)),
        None => Ok(value),
    }
}

#[derive(Clone, Copy)]
enum Binary {
    Strings(fn(Ordering) -> bool),
    Integers(fn(Ordering) -> bool),
    Files(FileComparison),
}

impl Binary {
    fn named(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"=" | b"==" => Self::Strings(Ordering::is_eq),
            b"!=" => Self::Strings(Ordering::is_ne),
            b"<" => Self::Strings(Ordering::is_lt),
            b">" => Self::Strings(Ordering::is_gt),
            b"-eq" => Self::Integers(Ordering::is_eq),
            b"-ne" => Self::Integers(Ordering::is_ne),
            b"-lt" => Self::Integers(Ordering::is_lt),
            b"-le" => Self::Integers(Ordering::is_le),
            b"-gt" => Self::Integers(Ordering::is_gt),
            b"-ge" => Self::Integers(Ordering::is_ge),
            b"-nt" => Self::Files(FileComparison::Newer),
            b"-ot" => Self::Files(FileComparison::Older),
            b"-ef" => Self::Files(FileComparison::Same),
            _ => return None,
        })
    }
}

struct Reader<'a, T> {
    tester: &'a mut T,
    /// Those that are still to be read.
    words: &'a [Vec<u8>],
    budget: &'a Budget,
}

impl<'a, T: Tester> Reader<'a, T> {
    const IS_BASH: bool = matches!(T::DIALECT, Dialect::Bash);

    /// POSIX gives up to four words a meaning by their number, whatever they look like.
    fn by_count(&mut self, count: usize) -> Result<bool, T::Error> {
        match count {
            0 => Ok(false),
            1 => Ok(!self.next()?.is_empty()),
            3 if let Some(binary) = self.binary_at(1) => self.binary(binary),
            3 if Self::IS_BASH && self.is_connective(1) => {
                let (left, connective, right) = (!self.next()?.is_empty(), self.next()?, !self.next()?.is_empty());
                Ok(if connective == b"-a" { left && right } else { left || right })
            }
            2..=4 if self.take(b"!") => Ok(!self.by_count(count - 1)?),
            2 => {
                let words = self.words;
                let value = self.unary()?;
                self.words = &words[2..];
                Ok(value)
            }
            3 | 4 if self.is(count - 1, b")") && self.take(b"(") => {
                let value = self.by_count(count - 2)?;
                self.next().map(|_| value)
            }
            3 if !self.is_connective(1) => self.fail(Fault::NotBinary(&self.words[1])),
            _ => self.disjunction(),
        }
    }

    fn disjunction(&mut self) -> Result<bool, T::Error> {
        let mut any = false;
        loop {
            let mut all = self.term()?;
            while self.take(b"-a") {
                all &= self.term()?;
            }
            any |= all;
            if !self.take(b"-o") {
                return Ok(any);
            }
        }
    }

    fn term(&mut self) -> Result<bool, T::Error> {
        let mut is_negated = false;
        while self.take(b"!") {
            is_negated = !is_negated;
        }
        let words = self.words;
        let value = match words {
            _ if self.take(b"(") => self.budget.deeper(|| self.group())?,
            [first, _, _, _, ..]
                if let (false, b"-l", Some(binary)) = (Self::IS_BASH, &first[..], self.binary_at(2)) =>
            {
                self.next()?;
                let left = self.next()?;
                match binary {
                    Binary::Integers(_) => self.compare(left.len().to_string().as_bytes(), binary)?,
                    Binary::Strings(_) => self.compare(left, binary)?,
                    Binary::Files(_) => return self.fail(Fault::LengthOfFile(&words[2])),
                }
            }
            [_, _, _, ..] if let Some(binary) = self.binary_at(1) => self.binary(binary)?,
            [first, _, ..] if Self::unary_letter(first).is_some() => self.unary()?,
            [first, ..] if !Self::IS_BASH && matches!(first[..], [b'-', _]) => self.unary()?,
            _ => !self.next()?.is_empty(),
        };
        Ok(value != is_negated)
    }

    fn group(&mut self) -> Result<bool, T::Error> {
        let value = if Self::IS_BASH || self.words.is_empty() {
            self.disjunction()?
        } else {
            self.by_count((1..=4).find(|&count| self.is(count, b")")).unwrap_or(self.words.len()))?
        };
        if self.take(b")") { Ok(value) } else { self.fail(Fault::Unclosed(self.words.first().map(Vec::as_slice))) }
    }

    fn unary(&mut self) -> Result<bool, T::Error> {
        let operator = self.next()?;
        match Self::unary_letter(operator) {
            None if Self::IS_BASH || matches!(operator, [b'-', _]) => self.fail(Fault::NotUnary(operator)),
            None => self.fail(Fault::MissingArgument),
            Some(b'n') => Ok(!self.next()?.is_empty()),
            Some(b'z') => Ok(self.next()?.is_empty()),
            // Bash leaves a word that is no descriptor unread.
            Some(b't') if Self::IS_BASH && self.words.first().is_some_and(|word| !is_integer(word)) => Ok(false),
            Some(letter) => self.next().and_then(|operand| self.tester.unary(letter, operand)),
        }
    }

    fn binary(&mut self, binary: Binary) -> Result<bool, T::Error> {
        let left = self.next()?;
        self.compare(left, binary)
    }

    fn compare(&mut self, left: &[u8], binary: Binary) -> Result<bool, T::Error> {
        let (operator, right) = (self.next()?, self.next()?);
        let is_length = !Self::IS_BASH && right == b"-l" && !self.words.is_empty();
        match binary {
            // GNU's test then compares the `-l` itself, and skips the word after it.
            Binary::Strings(holds) if is_length => self.next().map(|_| holds(left.cmp(right))),
            Binary::Files(_) if is_length => self.fail(Fault::LengthOfFile(operator)),
            Binary::Strings(holds) => Ok(holds(left.cmp(right))),
            Binary::Integers(holds) if is_length => {
                let length = self.next()?.len().to_string();
                self.tester.compare_integers(left, length.as_bytes()).map(holds)
            }
            Binary::Integers(holds) => self.tester.compare_integers(left, right).map(holds),
            Binary::Files(test) => self.tester.compare_files(test, left, right),
        }
    }

    fn unary_letter(word: &[u8]) -> Option<u8> {
        let &[b'-', letter] = word else { return None };
        (b"nzbcdefghkprstuwxGLNOS".contains(&letter) || Self::IS_BASH && b"aovR".contains(&letter)).then_some(letter)
    }

    fn binary_at(&self, index: usize) -> Option<Binary> {
        Binary::named(self.words.get(index)?)
    }

    fn is_connective(&self, index: usize) -> bool {
        self.is(index, b"-a") || self.is(index, b"-o")
    }

    fn is(&self, index: usize, wanted: &[u8]) -> bool {
        self.words.get(index).is_some_and(|word| word == wanted)
    }

    fn take(&mut self, wanted: &[u8]) -> bool {
        self.is(0, wanted) && self.words.split_off_first().is_some()
    }

    fn next(&mut self) -> Result<&'a [u8], T::Error> {
        self.words.split_off_first().map(Vec::as_slice).ok_or_else(|| self.tester.malformed(Fault::MissingArgument))
    }

    fn fail(&self, fault: Fault<'_>) -> Result<bool, T::Error> {
        Err(self.tester.malformed(fault))
    }
}

fn is_integer(word: &[u8]) -> bool {
    str::from_utf8(word.trim_ascii()).is_ok_and(|text| text.parse::<i64>().is_ok())
}
