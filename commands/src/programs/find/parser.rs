//! Reads the command line of `find`: what comes before the paths, the paths, the options and the actions.

use bstr::ByteSlice;

use super::exec::Command;
use super::expression::{Action, Destination, Expression, Origin, Reference, Settings, Setup, Test};
use super::format::Format;
use super::grammar::{self, Operator, Token};
use super::options::Word;
use super::regex_type;
use crate::common::charset::Charset;
use crate::common::regex::Dialect;
use crate::common::walk::Links;
use crate::{Args, Failure, Result, bytes};

pub(super) struct Parser<'a> {
    pub settings: Settings,
    pub charset: Charset,
    pub origin: Origin,
    pub dialect: Dialect,
    pub warns: bool,
    /// The word whose arguments are being read.
    pub name: &'a [u8],
    pub rest: &'a [Vec<u8>],
    first_test: Option<&'a [u8]>,
    prunes: bool,
    references: usize,
    files: usize,
}

impl<'a> Parser<'a> {
    pub fn new(args: Args<'a>) -> Self {
        Self {
            settings: Settings::default(),
            charset: args.charset,
            origin: Origin::Now,
            dialect: Dialect::Emacs,
            warns: false,
            name: b"",
            rest: args.words,
            first_test: None,
            prunes: false,
            references: 0,
            files: 0,
        }
    }

    /// Reads everything. After a failure, the settings have the steps that come before it.
    pub fn parse(&mut self) -> Result<Expression> {
        self.leading_options()?;
        let count = self.rest.iter().take_while(|word| !starts_expression(word)).count();
        self.settings.roots = self.rest[..count].to_vec();
        self.rest = &self.rest[count..];
        let mut tokens = Vec::new();
        while let Some(word) = self.next_word() {
            match (self.token(word)?, Word::named(word), tokens.last_mut()) {
                // Alone among the options, it is no operand; but an operator that lacks one is blamed under its name.
                (_, Some(Word::DayStart), Some(Token::Not(name) | Token::Binary(_, name))) if self.rest.is_empty() => {
                    *name = word.to_str_lossy().into_owned();
                }
                (_, Some(Word::DayStart), _) => {}
                (token, ..) => tokens.push(token),
            }
        }
        if self.settings.deletes && self.prunes && !self.settings.depth_first {
            return Err(Failure::fatal(
                "The -delete action automatically turns on -depth, but -prune does nothing when -depth is in effect.  \
                 If you want to carry on anyway, just explicitly use the -depth option.",
            ));
        }
        self.settings.depth_first |= self.settings.deletes;
        grammar::build(tokens)
    }

    pub fn next_word(&mut self) -> Option<&'a [u8]> {
        self.rest.split_off_first().map(Vec::as_slice)
    }

    pub fn value(&mut self) -> Result<&'a [u8]> {
        self.next_word().ok_or_else(|| missing_argument(self.name))
    }

    pub fn warn(&mut self, message: impl AsRef<[u8]>) {
        self.settings.setup.push(Setup::Warn(bytes!["warning: ", message.as_ref()]));
    }

    pub fn reference(&mut self, reference: Reference) -> usize {
        self.settings.setup.push(Setup::Reference(reference));
        self.references += 1;
        self.references - 1
    }

    fn leading_options(&mut self) -> Result<()> {
        while let Some(word) = self.rest.first() {
            match (Word::named(word), word.as_slice()) {
                (Some(Word::Physical), _) => self.settings.links = Links::Never,
                (Some(Word::Logical), _) => self.settings.links = Links::Always,
                (Some(Word::RootLinks), _) => self.settings.links = Links::Root,
                (_, b"-D") if self.rest.len() == 1 => {
                    return Err(Failure::usage("Missing argument after the -D option."));
                }
                (_, b"-D") => return Err(Failure::unsupported("`find -D`", "leave it out")),
                (_, [b'-', b'O', level @ ..]) => check_optimisation(level)?,
                (_, b"--") => {
                    self.next_word();
                    break;
                }
                _ => break,
            }
            self.next_word();
        }
        Ok(())
    }

    fn token(&mut self, name: &'a [u8]) -> Result<Token> {
        let after = std::mem::replace(&mut self.name, name);
        if !starts_expression(name) && !matches!(name, b")" | b",") {
            self.settings.setup.push(Setup::Stray { word: name.to_vec(), after: after.to_vec() });
            return Err(Failure::verbatim(""));
        }
        let word = Word::named(name);
        self.note_position(word);
        let spelling = name.to_str_lossy().into_owned();
        Ok(match (word, name.strip_prefix(b"-").unwrap_or(name)) {
            (_, b"(") => Token::Open,
            (_, b")") => Token::Close,
            (_, b",") => Token::Binary(Operator::Comma, spelling),
            (Some(Word::And), _) => Token::Binary(Operator::And, spelling),
            (Some(Word::Or), _) => Token::Binary(Operator::Or, spelling),
            (Some(Word::Not), _) | (_, b"!") => Token::Not(spelling),
            (_, b"help" | b"-help") => return Err(Failure::Help),
            (_, b"version" | b"-version") => {
                return Err(Failure::unsupported("`find --version`", "this find follows GNU findutils 4.10"));
            }
            (None, _) => return Err(unknown_predicate(name)),
            (Some(word), _) if word.is_global() || word.is_positional() => {
                self.option(word)?;
                Token::Operand(Expression::Test(Test::Always(true)))
            }
            (Some(word), _) => Token::Operand(match self.action(word)? {
                Some(action) => Expression::Action(action),
                None => Expression::Test(self.test(word)?),
            }),
        })
    }

    fn note_position(&mut self, word: Option<Word>) {
        let is_global = word.is_some_and(Word::is_global);
        match self.first_test {
            Some(test) if is_global && self.warns => self.warn(format!(
                "you have specified the global option {0} after the argument {1}, but global options are not \
                 positional, i.e., {0} affects tests specified before it as well as those specified after it.  \
                 Please specify global options before other arguments.",
                self.name.as_bstr(),
                test.as_bstr(),
            )),
            None if !is_global && !word.is_some_and(Word::is_positional) => self.first_test = Some(self.name),
            _ => {}
        }
    }

    fn option(&mut self, word: Word) -> Result<()> {
        match word {
            Word::MaxDepth => self.settings.max_depth = Some(self.depth()?),
            Word::MinDepth => self.settings.min_depth = self.depth()?,
            Word::Depth => {
                self.settings.depth_first = true;
                if self.warns && self.name == b"-d" {
                    self.warn(
                        "the -d option is deprecated; please use -depth instead, \
                         because the latter is a POSIX-compliant feature.",
                    );
                }
            }
            Word::RootsFrom => self.settings.roots_from = Some(self.value()?.to_vec()),
            Word::IgnoreRace | Word::MindRace => self.settings.ignores_vanished = word == Word::IgnoreRace,
            Word::OneDisk => self.settings.stays_on_disk = true,
            Word::DayStart => self.origin = Origin::EndOfToday,
            Word::Follow => self.settings.links = Links::Always,
            Word::RegexType => self.dialect = regex_type::named(self.value()?, self.charset)?,
            Word::Warn | Word::NoWarn => self.warns = word == Word::Warn,
            _ => {}
        }
        Ok(())
    }

    fn depth(&mut self) -> Result<usize> {
        let text = self.value()?;
        if text.is_empty() || !text.iter().all(u8::is_ascii_digit) {
            let expected = bytes!["Expected a positive decimal integer argument to ", self.name];
            return Err(Failure::fatal(bytes![expected, ", but got ", self.charset.quote(text)]));
        }
        let depth = text.to_str_lossy().parse::<i32>().map(|depth| depth as usize);
        depth.map_err(|_| Failure::fatal(bytes![text, ": Numerical result out of range"]))
    }

    fn action(&mut self, word: Word) -> Result<Option<Action>> {
        Ok(Some(match word {
            Word::Print => Action::Print(Destination::Stdout, b'\n'),
            Word::PrintNul => Action::Print(Destination::Stdout, 0),
            Word::Printf => Action::Printf(Destination::Stdout, self.format()?),
            Word::List => Action::List(Destination::Stdout),
            Word::FilePrint => Action::Print(self.destination()?, b'\n'),
            Word::FilePrintNul => Action::Print(self.destination()?, 0),
            Word::FilePrintf => match self.rest {
                [only] => return Err(invalid_argument(only, self.name)),
                _ => Action::Printf(self.destination()?, self.format()?),
            },
            Word::FileList => Action::List(self.destination()?),
            Word::Exec | Word::ExecInDir | Word::Ask | Word::AskInDir => {
                if matches!(word, Word::ExecInDir | Word::AskInDir) && !self.rest.is_empty() {
                    self.settings.setup.push(Setup::CheckPath(self.name.to_vec()));
                }
                self.settings.commands.push(Command::parse(word, self.name, &mut self.rest, self.charset)?);
                Action::Run(self.settings.commands.len() - 1)
            }
            Word::Delete => {
                self.settings.deletes = true;
                Action::Delete
            }
            Word::Prune => {
                self.prunes = true;
                Action::Prune
            }
            Word::Quit => Action::Quit,
            _ => return Ok(None),
        }))
    }

    fn format(&mut self) -> Result<Format> {
        Format::parse(self.value()?, &mut |warning| self.warn(warning))
    }

    fn destination(&mut self) -> Result<Destination> {
        Ok(match self.value()? {
            b"/dev/stdout" => Destination::Stdout,
            b"/dev/stderr" => Destination::Stderr,
            path => {
                self.settings.setup.push(Setup::Create(path.to_vec()));
                self.files += 1;
                Destination::File(self.files - 1)
            }
        })
    }
}

fn starts_expression(word: &[u8]) -> bool {
    matches!(word, [b'-', _, ..] | b"(" | b"!")
}

/// The level orders tests that have no side effects, so any valid one gives the same results.
fn check_optimisation(level: &[u8]) -> Result<()> {
    Err(Failure::fatal(match level.iter().position(|byte| !byte.is_ascii_digit()) {
        None if level.is_empty() => bytes!["The -O option must be immediately followed by a decimal integer"],
        None => return Ok(()),
        Some(0) => bytes!["Please specify a decimal number immediately after -O"],
        Some(_) => bytes!["Invalid optimisation level ", level],
    }))
}

pub(super) fn unknown_predicate(name: &[u8]) -> Failure {
    Failure::fatal(bytes!["unknown predicate `", name, "'"])
}

pub(super) fn missing_argument(name: &[u8]) -> Failure {
    Failure::fatal(bytes!["missing argument to `", name, "'"])
}

pub(super) fn invalid_argument(value: &[u8], name: &[u8]) -> Failure {
    Failure::fatal(bytes!["invalid argument `", value, "' to `", name, "'"])
}
