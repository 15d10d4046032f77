//! Reads the pieces of a script into one program. A block, or the text of `a`, may run on into the next piece.

use std::collections::HashMap;

use super::escapes::{self, Use};
use super::pattern::{Modifiers, Pattern};
use super::replacement::Replacement;
use super::scanner::{Delimited, Scanner, TextEnd, is_space};
use super::script::{
    Address, Command, Condition, Dialect, Instruction, Origin, Place, Program, RangeEnd, Selector, Substitution,
    SubstitutionFlags,
};
use super::transliteration::Transliteration;
use crate::common::charset::Charset;
use crate::common::version_order::compare_versions;
use crate::{Result, bytes};

/// The version that `v` compares with.
const VERSION: &[u8] = b"4.10";

pub(super) struct Parser {
    program: Program,
    charset: Charset,
    has_started: bool,
    open_blocks: Vec<OpenBlock>,
    labels: HashMap<Vec<u8>, usize>,
    /// Each branch, and the label that it names.
    jumps: Vec<(usize, Vec<u8>)>,
    /// Whether the last instruction's text goes on in the next piece.
    has_open_text: bool,
}

struct OpenBlock {
    instruction: usize,
    offset: usize,
    /// Known once its piece has ended.
    place: Option<Place>,
}

impl Parser {
    pub fn new(charset: Charset) -> Self {
        Self {
            program: Program::default(),
            charset,
            has_started: false,
            open_blocks: Vec::new(),
            labels: HashMap::new(),
            jumps: Vec::new(),
            has_open_text: false,
        }
    }

    pub fn add(&mut self, text: &[u8], origin: Origin, dialect: Dialect) -> Result<()> {
        let scanner = &mut Scanner::new(text, origin, dialect, self.charset);
        self.program.is_quiet |= !std::mem::replace(&mut self.has_started, true) && scanner.starts_quiet();
        if self.has_open_text {
            self.continue_text(scanner)?;
        }
        loop {
            scanner.take_while(|byte| byte == b';' || is_space(byte));
            if scanner.peek().is_none() {
                break;
            }
            self.instruction(scanner)?;
        }
        if dialect.is_posix && self.has_open_text {
            return Err(scanner.error("incomplete command"));
        }
        for block in self.open_blocks.iter_mut().rev().take_while(|block| block.place.is_none()) {
            block.place = Some(scanner.place_afterwards(block.offset));
        }
        self.program.end = scanner.place_afterwards(text.len());
        Ok(())
    }

    /// Checks that every block is closed, and gives each branch its target.
    pub fn finish(&mut self) -> Result<()> {
        if let Some(block) = self.open_blocks.pop() {
            return Err(block.place.unwrap_or_default().error("unmatched '{'"));
        }
        let end = self.program.instructions.len();
        for (index, label) in self.jumps.iter().rev() {
            let target = if label.is_empty() { Some(&end) } else { self.labels.get(label) };
            let target =
                target.ok_or_else(|| super::io_trouble(bytes!["can't find label for jump to '", label, "'"]))?;
            if let Command::Branch(_, to) = &mut self.program.instructions[*index].command {
                *to = *target;
            }
        }
        Ok(())
    }

    pub fn into_program(self) -> Program {
        self.program
    }

    fn instruction(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        let mut selector = self.selector(scanner)?;
        let is_at_start = matches!(selector, Selector::One(Address::Line(0)));
        scanner.peek_nonblank();
        let mut letter = scanner.take();
        let may_use_zero = match &selector {
            Selector::One(Address::Line(0)) => letter == Some(b'r') && !scanner.dialect.is_posix,
            Selector::Range(Address::Line(0), end) => {
                matches!(end, RangeEnd::At(Address::Match(_))) && !scanner.dialect.is_posix
            }
            _ => true,
        };
        if !may_use_zero {
            return Err(scanner.error("invalid usage of line address 0"));
        }
        let is_negated = letter == Some(b'!');
        if is_negated {
            scanner.peek_nonblank();
            letter = scanner.take();
        }
        let letter = letter.ok_or_else(|| scanner.error("missing command"))?;
        check_addresses(scanner, letter, &selector, self.open_blocks.is_empty())?;
        let command = match self.command(scanner, letter)? {
            None => return Ok(()),
            Some(Command::AppendFile(name)) if is_at_start => {
                selector = Selector::One(Address::Line(1));
                Command::InsertFile(name)
            }
            Some(command) => command,
        };
        self.program.instructions.push(Instruction { selector, is_negated, command });
        Ok(())
    }

    fn selector(&mut self, scanner: &mut Scanner<'_>) -> Result<Selector> {
        let first = match self.address(scanner)? {
            None => return Ok(Selector::All),
            Some(RangeEnd::At(address)) => address,
            Some(RangeEnd::After(0) | RangeEnd::Multiple(0)) => Address::Step { first: 1, step: 1 },
            Some(_) => return Err(scanner.error("invalid usage of +N or ~N as first address")),
        };
        if !scanner.accept(b',') {
            return Ok(Selector::One(first));
        }
        let Some(end) = self.address(scanner)? else {
            scanner.take();
            return Err(scanner.error("unexpected ','"));
        };
        Ok(Selector::Range(first, end))
    }

    fn address(&mut self, scanner: &mut Scanner<'_>) -> Result<Option<RangeEnd>> {
        let is_gnu = !scanner.dialect.is_posix;
        let address = if let Some(first) = scanner.number() {
            match if is_gnu && scanner.accept(b'~') { scanner.number() } else { None } {
                None | Some(0) => Address::Line(first),
                Some(step) => Address::Step { first, step },
            }
        } else if is_gnu && scanner.accept(b'+') {
            return Ok(Some(RangeEnd::After(scanner.number().unwrap_or(0))));
        } else if is_gnu && scanner.accept(b'~') {
            return Ok(Some(RangeEnd::Multiple(scanner.number().unwrap_or(0))));
        } else if scanner.accept(b'$') {
            Address::Last
        } else if scanner.accept(b'\\') || scanner.peek() == Some(b'/') {
            let unterminated = "unterminated address regex";
            let delimiter = scanner.delimiter(unterminated)?;
            let source = scanner.delimited(delimiter, Delimited::Regex, unterminated)?;
            let mut modifiers = Modifiers::default();
            while let Some(letter) = scanner.peek_nonblank().filter(|letter| is_gnu && b"IM".contains(letter)) {
                modifiers.add(letter);
                scanner.take();
            }
            Address::Match(Pattern::compile(&source, modifiers, scanner, self.charset)?)
        } else {
            return Ok(None);
        };
        Ok(Some(RangeEnd::At(address)))
    }

    /// Reads what follows a command's letter. Labels, comments, `}` and `v` leave no instruction.
    fn command(&mut self, scanner: &mut Scanner<'_>, letter: u8) -> Result<Option<Command>> {
        let here = self.program.instructions.len();
        let command = match letter {
            b'#' | b':' | b'}' | b'v' => return self.directive(scanner, letter).map(|()| None),
            b'{' => {
                self.open_blocks.push(OpenBlock { instruction: here, offset: scanner.offset(), place: None });
                Command::Block(here)
            }
            b'b' | b't' | b'T' => {
                self.jumps.push((here, scanner.label().to_vec()));
                let condition = match letter {
                    b'b' => Condition::Always,
                    b't' => Condition::Replaced,
                    _ => Condition::NotReplaced,
                };
                Command::Branch(condition, here)
            }
            b'a' => Command::Append(self.text(scanner)?),
            b'i' => Command::Insert(self.text(scanner)?),
            b'c' => Command::Change(self.text(scanner)?),
            b'e' => {
                scanner.forbid_in_sandbox()?;
                match scanner.peek_nonblank() {
                    None | Some(b'\n') => Command::Evaluate,
                    Some(_) => Command::Execute(self.text(scanner)?),
                }
            }
            b'r' => Command::AppendFile(scanner.file_name()?.to_vec()),
            b'R' => Command::AppendLine(index_of(scanner.file_name()?, &mut self.program.line_files)),
            b'w' => Command::Write(self.written_file(scanner)?),
            b'W' => Command::WriteFirstLine(self.written_file(scanner)?),
            b's' => Command::Substitute(Box::new(self.substitution(scanner)?)),
            _ => {
                let command = self.terminated_command(scanner, letter)?;
                scanner.expect_end()?;
                command
            }
        };
        Ok(Some(command))
    }

    /// A command that a `;`, a `}` or the end of the line has to follow.
    fn terminated_command(&self, scanner: &mut Scanner<'_>, letter: u8) -> Result<Command> {
        let mut number = || if scanner.dialect.is_posix { None } else { scanner.number() };
        Ok(match letter {
            b'd' => Command::Delete,
            b'D' => Command::DeleteFirstLine,
            b'p' => Command::Print,
            b'P' => Command::PrintFirstLine,
            b'n' => Command::Next,
            b'N' => Command::AppendNext,
            b'g' => Command::Get,
            b'G' => Command::AppendGet,
            b'h' => Command::Hold,
            b'H' => Command::AppendHold,
            b'x' => Command::Exchange,
            b'z' => Command::Clear,
            b'=' => Command::LineNumber,
            b'F' => Command::FileName,
            b'l' => Command::List(number().map(|width| usize::try_from(width).unwrap_or(usize::MAX))),
            b'q' => Command::Quit(number().unwrap_or(0) as u8),
            b'Q' => Command::QuitSilently(number().unwrap_or(0) as u8),
            b'y' => Command::Transliterate(self.transliteration(scanner)?),
            _ => return Err(scanner.error(bytes!["unknown command: '", [letter], "'"])),
        })
    }

    fn directive(&mut self, scanner: &mut Scanner<'_>, letter: u8) -> Result<()> {
        let here = self.program.instructions.len();
        match letter {
            b':' => match scanner.label() {
                [] => return Err(scanner.error("\":\" lacks a label")),
                label => drop(self.labels.insert(label.to_vec(), here)),
            },
            b'}' => {
                scanner.expect_end()?;
                if let Some(block) = self.open_blocks.pop() {
                    self.program.instructions[block.instruction].command = Command::Block(here);
                }
            }
            b'v' if compare_versions(scanner.label(), VERSION).is_gt() => {
                return Err(scanner.error("expected newer version of sed"));
            }
            b'v' => {}
            _ => drop(scanner.take_while(|byte| byte != b'\n')),
        }
        Ok(())
    }

    /// The text of `a`, `i`, `c` or `e`.
    fn text(&mut self, scanner: &mut Scanner<'_>) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        if scanner.accept(b'\\') {
            // What follows the backslash is taken as it is, so `a\ x` keeps its blank and `a\tx` starts with a `t`.
            let Some(first) = scanner.take() else {
                self.has_open_text = true;
                return Ok(text);
            };
            text.extend(Some(first).filter(|&first| first != b'\n'));
        } else if scanner.peek().is_none() || scanner.dialect.is_posix {
            scanner.take();
            return Err(scanner.error("expected \\ after 'a', 'c' or 'i'"));
        }
        self.finish_text(scanner, text)
    }

    /// A text that stays open to the end of the script keeps its escapes as they were written.
    fn finish_text(&mut self, scanner: &mut Scanner<'_>, mut text: Vec<u8>) -> Result<Vec<u8>> {
        self.has_open_text = scanner.text(&mut text) == TextEnd::Open;
        if self.has_open_text { Ok(text) } else { decode(scanner, &text, Use::Literal) }
    }

    fn continue_text(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        let Some(mut last) = self.program.instructions.pop() else { return Ok(()) };
        if let Command::Append(text) | Command::Insert(text) | Command::Change(text) | Command::Execute(text) =
            &mut last.command
        {
            *text = self.finish_text(scanner, std::mem::take(text))?;
        }
        self.program.instructions.push(last);
        Ok(())
    }

    fn written_file(&mut self, scanner: &mut Scanner<'_>) -> Result<usize> {
        Ok(index_of(scanner.file_name()?, &mut self.program.written_files))
    }

    fn substitution(&mut self, scanner: &mut Scanner<'_>) -> Result<Substitution> {
        let unterminated = "unterminated 's' command";
        let delimiter = scanner.delimiter(unterminated)?;
        let mut part = |kind| -> Result<_> {
            let part = scanner.delimited(delimiter, kind, unterminated)?;
            if scanner.dialect.is_posix {
                let unportable =
                    escapes::escaped_bytes(&part).filter(|byte| !matches!(byte, b'&' | b'\\' | b'0'..=b'9'));
                let warning = |byte| bytes!["warning: using \"\\", [byte], "\" in the 's' command is not portable"];
                self.program.warnings.extend(unportable.map(warning));
            }
            Ok(part)
        };
        let (source, replacement) = (part(Delimited::Regex)?, part(Delimited::Text)?);
        let replacement = Replacement::parse(&decode(scanner, &replacement, Use::Replacement)?, scanner.dialect);
        let (flags, modifiers) = self.substitution_flags(scanner)?;
        let pattern = Pattern::compile(&source, modifiers, scanner, self.charset)?;
        if let Some(pattern) = pattern.as_ref().filter(|_| !scanner.dialect.is_posix) {
            replacement.check_groups(pattern).map_err(|message| scanner.error(message))?;
        }
        if flags.evaluates {
            scanner.forbid_in_sandbox()?;
        }
        Ok(Substitution { pattern, replacement, flags })
    }

    fn substitution_flags(&mut self, scanner: &mut Scanner<'_>) -> Result<(SubstitutionFlags, Modifiers)> {
        let (mut flags, mut modifiers) = (SubstitutionFlags::default(), Modifiers::default());
        let is_gnu = !scanner.dialect.is_posix;
        while !scanner.accept_end() {
            if flags.occurrence.is_none()
                && let Some(number) = scanner.number()
            {
                if number == 0 {
                    return Err(scanner.error("number option to 's' command may not be zero"));
                }
                flags.occurrence = Some(number);
                continue;
            }
            match scanner.take() {
                Some(b'g') if flags.is_global => return Err(scanner.error("multiple 'g' options to 's' command")),
                Some(b'g') => flags.is_global = true,
                Some(b'p') if flags.prints || flags.prints_command => {
                    return Err(scanner.error("multiple 'p' options to 's' command"));
                }
                Some(b'p') => flags.prints = true,
                Some(b'e') if is_gnu => {
                    flags.prints_command |= !flags.evaluates && std::mem::take(&mut flags.prints);
                    flags.evaluates = true;
                }
                Some(letter @ (b'i' | b'I' | b'm' | b'M')) if is_gnu => modifiers.add(letter),
                Some(b'w') => {
                    flags.file = Some(self.written_file(scanner)?);
                    break;
                }
                Some(b'0'..=b'9') => return Err(scanner.error("multiple number options to 's' command")),
                Some(b'\r') if scanner.take() == Some(b'\n') => break,
                _ => return Err(scanner.error("unknown option to 's'")),
            }
        }
        Ok((flags, modifiers))
    }

    fn transliteration(&self, scanner: &mut Scanner<'_>) -> Result<Transliteration> {
        let unterminated = "unterminated 'y' command";
        let delimiter = scanner.delimiter(unterminated)?;
        let mut part = || {
            let part = scanner.delimited(delimiter, Delimited::Text, unterminated)?;
            decode(scanner, &part, Use::Literal)
        };
        let (from, to) = (part()?, part()?);
        Transliteration::new(&from, &to, self.charset)
            .ok_or_else(|| scanner.error("'y' command strings have different lengths"))
    }
}

/// Fails if the command cannot stand here, or not with these addresses.
fn check_addresses(scanner: &Scanner<'_>, letter: u8, selector: &Selector, is_outermost: bool) -> Result<()> {
    let is_posix = scanner.dialect.is_posix;
    let (has_address, is_range) = (!matches!(selector, Selector::All), matches!(selector, Selector::Range(..)));
    let complaint = match letter {
        b'!' => "multiple '!'s",
        b'e' | b'F' | b'v' | b'z' | b'Q' | b'T' | b'R' | b'W' if is_posix => {
            return Err(scanner.error(bytes!["unknown command: '", [letter], "'"]));
        }
        b'a' | b'i' | b'l' | b'=' | b'r' if is_posix && is_range => "command only uses one address",
        b'q' | b'Q' if is_range => "command only uses one address",
        b'}' if is_outermost => "unexpected '}'",
        b'}' if has_address => "'}' doesn't want any addresses",
        b'#' if has_address => "comments don't accept any addresses",
        b':' if has_address => ": doesn't want any addresses",
        _ => return Ok(()),
    };
    Err(scanner.error(complaint))
}

fn decode(scanner: &Scanner<'_>, text: &[u8], purpose: Use) -> Result<Vec<u8>> {
    escapes::decode(text, purpose).map_err(|message| scanner.error(message))
}

/// The index of `name` in `names`, to which it is added if it is new.
fn index_of(name: &[u8], names: &mut Vec<Vec<u8>>) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_vec());
        names.len() - 1
    })
}
