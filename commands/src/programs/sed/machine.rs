//! Runs a program: one cycle for each line, over the pattern space and the hold space.

use wentle_runtime::{Reservation, Task};

use super::address::{Progress, Subject, lull_after};
use super::outputs::{Outputs, Target};
use super::pattern::{Groups, Pattern};
use super::reader::{Reader, Space, read_failure};
use super::script::{Address, Command, Condition, Program, Substitution};
use super::{Settings, escapes, shell};
use crate::{Failure, Input, Recover, Result, bytes};

/// Where `l` wraps by default.
const LINE_LENGTH: usize = 70;
/// How many bytes a command is taken to get through in one tick.
const BYTES_A_TICK: usize = 256;

/// How a cycle ends.
enum End {
    /// With the pattern space printed, unless under `-n`.
    Print,
    Discard,
    /// With another cycle on what is left of the pattern space.
    Restart,
    Quit(u8),
}

/// What is to be printed before the next line is read.
enum Appended<'p> {
    Text(&'p [u8]),
    File(&'p [u8]),
    Line(Vec<u8>),
}

/// What the empty regular expression stands for.
#[derive(Clone, Copy)]
struct LastUsed<'p> {
    pattern: &'p Pattern,
    is_from_address: bool,
}

pub(super) struct Machine<'p, 'a> {
    program: &'p Program,
    settings: &'p Settings,
    task: Task<'a>,
    reader: Reader<'p, 'a>,
    outputs: Outputs<'p, 'a>,
    pattern: Space,
    hold: Space,
    /// Where the next pattern space is built.
    scratch: Vec<u8>,
    /// The most that the three have needed.
    charged: usize,
    memory: Reservation,
    /// For each instruction.
    progress: Vec<Progress>,
    appended: Vec<Appended<'p>>,
    appended_memory: Reservation,
    /// The files of `R`, once they have been tried.
    line_files: Vec<Option<Option<Input<'a>>>>,
    last_used: Option<LastUsed<'p>>,
    has_replaced: bool,
}

impl<'p, 'a> Machine<'p, 'a> {
    pub fn new(outputs: Outputs<'p, 'a>, program: &'p Program, settings: &'p Settings, files: &'p [Vec<u8>]) -> Self {
        let mut machine = Self {
            program,
            settings,
            task: outputs.cx.task,
            reader: Reader::new(files, settings),
            pattern: Space::default(),
            hold: Space::default(),
            scratch: Vec::new(),
            charged: 0,
            memory: outputs.cx.reservation(),
            progress: Vec::new(),
            appended: Vec::new(),
            appended_memory: outputs.cx.reservation(),
            line_files: Vec::new(),
            last_used: None,
            has_replaced: false,
            outputs,
        };
        machine.start_afresh();
        machine
    }

    /// Forgets what the lines so far have left, as at the start of each file under `-s`.
    fn start_afresh(&mut self) {
        self.reader.line_number = 0;
        self.hold.text.clear();
        self.progress =
            self.program.instructions.iter().map(|instruction| instruction.selector.initial_progress()).collect();
        self.line_files = self.program.line_files.iter().map(|_| None).collect();
    }

    pub fn run(mut self) -> Result<u8> {
        let status = match self.cycles() {
            Err(Failure::Fatal(fatal)) => {
                // GNU's message comes ahead of the output that is still buffered.
                self.outputs.cx.write_stderr_now(bytes!["sed: ", fatal.message, "\n"])?;
                fatal.status.unwrap_or(1)
            }
            Ok(_) if self.reader.has_failed => 2,
            other => other?,
        };
        self.outputs.flush_files()?;
        self.outputs.flush_stdout()?;
        Ok(status)
    }

    fn cycles(&mut self) -> Result<u8> {
        let mut end = End::Discard;
        while matches!(end, End::Restart) || self.start_cycle()? {
            end = self.execute()?;
            match end {
                End::Print => self.print_by_default()?,
                End::Discard | End::Restart => {}
                End::Quit(status) => {
                    self.reader.give_back();
                    return self.outputs.finish_edit().map(|()| status);
                }
            }
        }
        Ok(0)
    }

    /// Reads the next line that the script may act on, if there is one.
    fn start_cycle(&mut self) -> Result<bool> {
        self.print_appended()?;
        self.pattern.text.clear();
        loop {
            if let Some(lull) = lull_after(self.reader.line_number, &self.program.instructions, &self.progress) {
                self.reader.pass(&lull, &mut self.outputs)?;
            }
            if self.append_line()? {
                return Ok(true);
            }
            if !self.reader.open_next(&mut self.outputs)? {
                return Ok(false);
            }
            if self.settings.is_separate {
                self.start_afresh();
            }
        }
    }

    #[inline]
    fn append_line(&mut self) -> Result<bool> {
        self.has_replaced = false;
        let has_read = self.reader.read_line(&mut self.pattern, self.task.budget())?;
        self.task.tick()?;
        self.make_room(0).map(|()| has_read)
    }

    /// Charges the spaces as they are, and `more` bytes that are about to be added.
    #[inline]
    fn make_room(&mut self, more: usize) -> Result<()> {
        let needed = more.saturating_add(self.pattern.text.len() + self.hold.text.len() + self.scratch.len());
        if needed > self.charged {
            self.memory.resize(needed)?;
            self.charged = needed;
        }
        Ok(())
    }

    fn execute(&mut self) -> Result<End> {
        let mut index = 0;
        while let Some(instruction) = self.program.instructions.get(index) {
            self.task.tick()?;
            let (is_selected, progress) = instruction.selector.select(self.progress[index], self)?;
            self.progress[index] = progress;
            index += 1;
            match (&instruction.command, is_selected != instruction.is_negated) {
                (Command::Block(end), false) => index = *end,
                (_, false) => {}
                (Command::Branch(condition, target), true) => {
                    let is_taken = match condition {
                        Condition::Always => true,
                        Condition::Replaced => std::mem::take(&mut self.has_replaced),
                        Condition::NotReplaced => !std::mem::take(&mut self.has_replaced),
                    };
                    index = if is_taken { *target } else { index };
                }
                (command, true) => {
                    if let Some(end) = self.perform(command, progress)? {
                        return Ok(end);
                    }
                }
            }
        }
        Ok(End::Print)
    }

    /// Performs a command that does not jump, and says whether that ends the cycle.
    #[inline]
    fn perform(&mut self, command: &'p Command, progress: Progress) -> Result<Option<End>> {
        match command {
            Command::Block(_) | Command::Branch(..) => {}
            Command::Substitute(substitution) => self.substitute(substitution)?,
            Command::Delete => return Ok(Some(End::Discard)),
            Command::DeleteFirstLine => return self.delete_first_line().map(Some),
            Command::Change(text) => {
                if !matches!(progress, Progress::Open(_)) {
                    self.insert(text)?;
                }
                return Ok(Some(End::Discard));
            }
            Command::Next | Command::AppendNext => return self.next(matches!(command, Command::AppendNext)),
            Command::Quit(status) => {
                self.print_by_default()?;
                self.outputs.write(Target::Main, b"")?;
                return self.print_appended().map(|()| Some(End::Quit(*status)));
            }
            Command::QuitSilently(status) => return Ok(Some(End::Quit(*status))),
            Command::Print => self.print(Target::Main)?,
            Command::PrintFirstLine => self.print_first_line(Target::Main)?,
            Command::Write(file) => self.print(Target::File(*file))?,
            Command::WriteFirstLine(file) => self.print_first_line(Target::File(*file))?,
            Command::Insert(text) => self.insert(text)?,
            Command::InsertFile(name) => self.print_file(name)?,
            Command::Append(text) => self.append(Appended::Text(text))?,
            Command::AppendFile(name) => self.append(Appended::File(name))?,
            Command::AppendLine(file) => self.append_line_of(*file)?,
            Command::LineNumber => self.outputs.line(Target::Main, &bytes![self.reader.line_number], true)?,
            Command::FileName => self.outputs.line(Target::Main, &self.reader.name, true)?,
            Command::List(width) => self.list(width.or(self.settings.line_length).unwrap_or(LINE_LENGTH))?,
            Command::Get | Command::AppendGet | Command::Hold | Command::AppendHold => self.copy_space(command)?,
            Command::Exchange => std::mem::swap(&mut self.pattern, &mut self.hold),
            Command::Clear => self.pattern.text.clear(),
            Command::Evaluate => self.evaluate()?,
            Command::Execute(command) => {
                let (output, _memory) = shell::output_of(self.outputs.cx, command)?;
                self.outputs.write(Target::Main, &output)?;
            }
            Command::Transliterate(transliteration) => {
                self.work_through(self.pattern.text.len().saturating_mul(transliteration.cost()))?;
                self.make_room(self.pattern.text.len())?;
                transliteration.apply(&self.pattern.text, &mut self.scratch);
                self.adopt_scratch();
            }
        }
        Ok(None)
    }

    fn work_through(&self, bytes: usize) -> Result<()> {
        Ok(self.task.tick_by(bytes / BYTES_A_TICK)?)
    }

    fn adopt_scratch(&mut self) {
        std::mem::swap(&mut self.pattern.text, &mut self.scratch);
        self.scratch.clear();
    }

    fn first_line_end(&self) -> Option<usize> {
        memchr::memchr(self.settings.delimiter, &self.pattern.text)
    }

    fn delete_first_line(&mut self) -> Result<End> {
        let Some(end) = self.first_line_end() else { return Ok(End::Discard) };
        self.work_through(self.pattern.text.len())?;
        self.pattern.text.drain(..=end);
        Ok(End::Restart)
    }

    /// `n` and `N`.
    fn next(&mut self, appends: bool) -> Result<Option<End>> {
        if self.reader.is_at_last_line(&mut self.outputs)? {
            return Ok(Some(if appends && self.settings.is_posix { End::Discard } else { End::Print }));
        }
        if appends {
            self.pattern.text.push(self.settings.delimiter);
        } else {
            self.print_by_default()?;
            self.pattern.text.clear();
        }
        self.print_appended()?;
        self.append_line().map(|_| None)
    }

    /// `g`, `G`, `h` and `H`.
    fn copy_space(&mut self, command: &Command) -> Result<()> {
        let gets = matches!(command, Command::Get | Command::AppendGet);
        let length = if gets { self.hold.text.len() } else { self.pattern.text.len() };
        self.work_through(length)?;
        self.make_room(length + 1)?;
        let (from, to) = if gets { (&self.hold, &mut self.pattern) } else { (&self.pattern, &mut self.hold) };
        match command {
            Command::AppendGet | Command::AppendHold => to.text.push(self.settings.delimiter),
            _ => to.text.clear(),
        }
        to.text.extend_from_slice(&from.text);
        to.is_terminated = from.is_terminated;
        Ok(())
    }

    #[inline]
    fn print(&mut self, target: Target) -> Result<()> {
        self.outputs.line(target, &self.pattern.text, self.pattern.is_terminated)
    }

    #[inline]
    fn print_by_default(&mut self) -> Result<()> {
        if self.settings.is_quiet { Ok(()) } else { self.print(Target::Main) }
    }

    fn print_first_line(&mut self, target: Target) -> Result<()> {
        match self.first_line_end() {
            Some(end) => self.outputs.line(target, &self.pattern.text[..end], true),
            None => self.print(target),
        }
    }

    /// Prints the text of `i` or `c`, with the delimiter in place of its newline.
    fn insert(&mut self, text: &[u8]) -> Result<()> {
        text.split_last().map_or(Ok(()), |(_, text)| self.outputs.line(Target::Main, text, true))
    }

    fn list(&mut self, width: usize) -> Result<()> {
        // At worst each byte takes four, and a line of its own.
        self.task.budget().fits(self.pattern.text.len().saturating_mul(6))?;
        let mut listing = Vec::new();
        escapes::list(&self.pattern.text, width, self.settings.delimiter, &mut listing);
        self.outputs.write(Target::Main, &listing)
    }

    fn append(&mut self, item: Appended<'p>) -> Result<()> {
        self.appended_memory
            .grow(size_of::<Appended<'_>>() + if let Appended::Line(line) = &item { line.len() } else { 0 })?;
        self.appended.push(item);
        Ok(())
    }

    fn append_line_of(&mut self, file: usize) -> Result<()> {
        let name = &self.program.line_files[file];
        let input = match &mut self.line_files[file] {
            Some(tried) => tried,
            untried => untried.insert(self.outputs.cx.open(name)?.ok()),
        };
        let Some(input) = input else { return Ok(()) };
        let line = input.line(self.settings.delimiter).read_error()?.map_err(|errno| read_failure(name, errno))?;
        line.map(<[u8]>::to_vec).map_or(Ok(()), |line| self.append(Appended::Line(line)))
    }

    #[inline]
    fn print_appended(&mut self) -> Result<()> {
        if self.appended.is_empty() {
            return Ok(());
        }
        for item in std::mem::take(&mut self.appended) {
            match item {
                Appended::Text(text) => self.outputs.write(Target::Main, text)?,
                Appended::Line(line) => self.outputs.write(Target::Main, &line)?,
                Appended::File(name) => self.print_file(name)?,
            }
        }
        Ok(self.appended_memory.resize(0)?)
    }

    /// A file that cannot be opened counts as empty.
    fn print_file(&mut self, name: &[u8]) -> Result<()> {
        self.outputs.write(Target::Main, b"")?;
        let Ok(mut input) = self.outputs.cx.open(name)? else { return Ok(()) };
        while let Some(block) = input.block().read_error()?.map_err(|errno| read_failure(name, errno))? {
            self.outputs.write(Target::Main, block)?;
        }
        Ok(())
    }

    /// Replaces the pattern space with what it prints as a command.
    fn evaluate(&mut self) -> Result<()> {
        self.pattern.text = shell::output_of(self.outputs.cx, &self.pattern.text)?.0;
        self.pattern.text.pop_if(|last| *last == self.settings.delimiter);
        self.make_room(0)
    }

    /// The expression to match with, which is also the last one used from now on.
    fn resolve(&mut self, own: Option<&'p Pattern>, is_from_address: bool) -> Result<LastUsed<'p>> {
        self.last_used = own.map(|pattern| LastUsed { pattern, is_from_address }).or(self.last_used);
        self.last_used.ok_or_else(|| self.program.end.error("no previous regular expression"))
    }

    fn substitute(&mut self, substitution: &'p Substitution) -> Result<()> {
        let Substitution { pattern, replacement, flags } = substitution;
        let LastUsed { pattern, is_from_address } = self.resolve(pattern.as_deref(), false)?;
        if is_from_address {
            replacement.check_groups(pattern).map_err(|message| self.program.end.error(message))?;
        }
        if !self.replace_matches(pattern, substitution)? {
            return Ok(());
        }
        self.has_replaced = true;
        if flags.prints_command {
            self.print(Target::Main)?;
        }
        if flags.evaluates {
            self.evaluate()?;
        }
        if flags.prints {
            self.print(Target::Main)?;
        }
        flags.file.map_or(Ok(()), |file| self.print(Target::File(file)))
    }

    /// Says whether anything was replaced.
    fn replace_matches(&mut self, pattern: &Pattern, substitution: &Substitution) -> Result<bool> {
        let Substitution { replacement, flags, .. } = substitution;
        let (mut groups, mut to_pass) = (Groups::default(), flags.occurrence.map_or(0, |number| number - 1));
        let (mut from, mut previous_end, mut copied) = (0, None, None);
        while from <= self.pattern.text.len()
            && pattern.find(self.task, &self.pattern.text, from, replacement.last_group, &mut groups)?
        {
            let found = groups.span(0);
            from = found.end + if found.is_empty() { pattern.step(&self.pattern.text[found.end..]) } else { 0 };
            if previous_end.replace(found.end) == Some(found.start) && found.is_empty() {
                continue;
            }
            if to_pass > 0 {
                to_pass -= 1;
                continue;
            }
            let (before, length) = (copied.replace(found.end).unwrap_or(0)..found.start, replacement.len(&groups));
            self.work_through(length)?;
            self.make_room(length.saturating_add(self.pattern.text.len() - before.start))?;
            self.scratch.extend_from_slice(&self.pattern.text[before]);
            replacement.expand(&self.pattern.text, &groups, self.outputs.cx.charset, &mut self.scratch);
            if !flags.is_global {
                break;
            }
        }
        let Some(copied) = copied else { return Ok(false) };
        self.work_through(self.pattern.text.len())?;
        self.scratch.extend_from_slice(&self.pattern.text[copied..]);
        self.adopt_scratch();
        Ok(true)
    }
}

impl<'p> Subject<'p> for Machine<'p, '_> {
    fn line_number(&self) -> u64 {
        self.reader.line_number
    }

    #[inline]
    fn is_at(&mut self, address: &'p Address) -> Result<bool> {
        let line = self.reader.line_number;
        match address {
            Address::Line(number) => Ok(line == *number),
            Address::Step { first, step } => Ok(line.checked_sub(*first).is_some_and(|past| past % step == 0)),
            Address::Last => self.reader.is_at_last_line(&mut self.outputs),
            Address::Match(own) => self.resolve(own.as_deref(), true)?.pattern.is_match(self.task, &self.pattern.text),
        }
    }
}
