//! The files that the command line names: going through them, and editing them in place.

use bstr::ByteSlice;
use wentle_vfs::{Errno, Kind, OpenMode};

use super::array::Key;
use super::machine::{Machine, Phase, Run, Unwind, fatal};
use super::records::Reader;
use super::settings::as_assignment;
use super::syntax::tree::Special;
use super::text::Text;
use super::value::Value;
use crate::{Failure, Input, Recover, bytes};

/// The variables that control `-i inplace`.
pub(super) const IN_PLACE_VARIABLES: [&str; 3] = ["inplace::enable", "inplace::suffix", "INPLACE_SUFFIX"];

#[derive(Default)]
pub(super) struct MainInput<'a> {
    file: Option<Reader<'a>>,
    /// The last element of `ARGV` that has been looked at.
    index: usize,
    has_had_file: bool,
    /// While a file is edited in place, this takes the standard output.
    pub draft: Option<Draft>,
}

/// The new content of a file.
pub(super) struct Draft {
    name: Text,
    suffix: Text,
    mode: u32,
    pub content: Text,
}

impl<'a> Machine<'_, 'a> {
    /// Makes the next record of the main input the current one, if there is one.
    #[inline]
    pub fn read_main_record(&mut self) -> Run<bool> {
        let has_read = self.read_main(None)?;
        if has_read {
            self.record.restart(&self.settings.splitter, None);
        }
        Ok(has_read)
    }

    /// Reads the next record of the main input into `target`, or else into the current record's line.
    pub fn read_main(&mut self, mut target: Option<&mut Text>) -> Run<bool> {
        loop {
            let Some(file) = &mut self.input.file else {
                if self.open_next_file()? {
                    continue;
                }
                return Ok(false);
            };
            let target = target.as_deref_mut().unwrap_or(&mut self.record.line);
            match self.settings.terminator.read(file, target, self.task).read_error()? {
                Ok(Some(terminator)) => {
                    self.set_special(Special::Rt, Value::String(terminator));
                    for counter in [Special::Nr, Special::Fnr] {
                        self.set_special(counter, Value::Number(self.special(counter).number() + 1.0));
                    }
                    return Ok(true);
                }
                Ok(None) => self.end_file()?,
                Err(errno) => {
                    let name = self.text_of(self.special(Special::Filename))?;
                    return Err(fatal(bytes!["error reading input file `", name, "': ", errno]));
                }
            }
        }
    }

    pub fn end_file(&mut self) -> Run<()> {
        self.input.file = None;
        self.run_phase(Phase::EndFile, &self.program.end_file)
    }

    /// Goes on to the next operand that names a file, which may then be skipped. Says whether there was one.
    fn open_next_file(&mut self) -> Run<bool> {
        while ((self.input.index + 1) as f64) < self.special(Special::Argc).number() {
            self.task.tick()?;
            self.input.index += 1;
            let argument = self.special_element(Special::Argv, &Key::of_index(self.input.index))?;
            let Some(argument) = argument.filter(|argument| !argument.is_empty()) else { continue };
            self.set_special(Special::Argind, self.input.index.into());
            // At anything that may be an assignment, gawk forgets where the program was.
            self.position = self.position.filter(|_| !argument.contains(&b'='));
            match as_assignment(&argument) {
                Some((name, value)) => self.assign_operand(name, value)?,
                None => return self.begin_file(argument).map(|()| true),
            }
        }
        if self.input.has_had_file {
            return Ok(false);
        }
        self.begin_file(Text::constant("-")).map(|()| true)
    }

    /// Assigns as if no record had been read, which shows in messages.
    fn assign_operand(&mut self, name: &[u8], value: &[u8]) -> Run<()> {
        let number = self.special(Special::Fnr);
        self.set_special(Special::Fnr, Value::Number(0.0));
        self.assign_argument(name, value)?;
        if name != b"FNR" {
            self.set_special(Special::Fnr, number);
        }
        Ok(())
    }

    fn begin_file(&mut self, name: Text) -> Run<()> {
        self.input.has_had_file = true;
        self.finish_draft()?;
        let opened = self.open_file(&name)?;
        self.set_special(Special::Filename, Value::Input(name.clone()));
        self.set_special(Special::Fnr, Value::Number(0.0));
        self.set_error(opened.as_ref().err().copied())?;
        if self.program.edits_in_place {
            self.start_draft(&name, opened.as_ref().ok())?;
        }
        if !self.program.begin_file.is_empty() {
            self.record.line = Text::EMPTY;
            self.record.restart(&self.settings.splitter, None);
        }
        match (self.run_phase(Phase::BeginFile, &self.program.begin_file), opened) {
            (Err(Unwind::NextFile), Ok(_)) => self.end_file()?,
            (Err(Unwind::NextFile), Err(_)) => {}
            (Err(other), _) => return Err(other),
            (Ok(()), Ok(file)) => self.input.file = Some(file.into()),
            (Ok(()), Err(Errno::IsDirectory)) => {
                self.warn(bytes!["command line argument `", name, "' is a directory: skipped"])?;
            }
            (Ok(()), Err(errno)) => return Err(fatal(bytes!["cannot open file `", name, "' for reading: ", errno])),
        }
        Ok(())
    }

    /// Opens a file to read records from.
    pub fn open_file(&mut self, name: &[u8]) -> Run<Result<Input<'a>, Errno>> {
        super::streams::refuse_network(name)?;
        let opened = if name == b"/dev/stdin" { Ok(self.cx.stdin()) } else { self.cx.open_operand(name)? };
        Ok(opened.and_then(|input| match input.stream().metadata() {
            Ok(metadata) if metadata.kind == Kind::Directory => Err(Errno::IsDirectory),
            _ => Ok(input),
        }))
    }

    /// Sets or clears `ERRNO`.
    pub fn set_error(&mut self, errno: Option<Errno>) -> Run<()> {
        self.set_special(Special::Errno, Value::constant(errno.map(|errno| bytes![errno]).unwrap_or_default()));
        self.note_errno(errno)
    }

    fn start_draft(&mut self, name: &Text, file: Option<&Input<'_>>) -> Run<()> {
        let mut values = [Value::Unset, Value::Unset, Value::Unset];
        for (value, variable) in values.iter_mut().zip(IN_PLACE_VARIABLES) {
            if let Some(slot) = self.global_named(variable.as_bytes()) {
                *value = self.load(&slot)?;
            }
        }
        let [is_enabled, suffix, old_suffix] = values;
        if !matches!(is_enabled, Value::Unset) && !is_enabled.is_true() {
            return Ok(());
        }
        let metadata = file.filter(|_| **name != *b"-").and_then(|file| file.stream().metadata().ok());
        let Some(metadata) = metadata.filter(|metadata| metadata.kind == Kind::File) else {
            let what = format!("awk -i inplace on {}, which is no readable file,", name.as_bstr());
            return Err(Failure::unsupported(what, "name the files to edit").into());
        };
        let suffix = self.text_of(if suffix.is_true() { suffix } else { old_suffix })?;
        self.input.draft = Some(Draft { name: name.clone(), suffix, mode: metadata.mode, content: Text::EMPTY });
        Ok(())
    }

    /// Replaces the file that is being edited in place, if there is one.
    pub fn finish_draft(&mut self) -> Run<()> {
        let Some(Draft { name, suffix, mode, content }) = self.input.draft.take() else { return Ok(()) };
        // A stop brings the old content back.
        let refused = |errno: Errno| {
            Failure::unsupported(format_args!("replacing {} ({errno})", name.as_bstr()), "write to another file")
        };
        let fs = self.cx.fs;
        if suffix.is_empty() { fs.remove_file(&name)? } else { fs.rename(&name, &bytes![name, suffix])? }
            .map_err(refused)?;
        let out = self.cx.create(&name, OpenMode::WRITE.exclusive())?.map_err(refused)?;
        out.stream().write(self.task, &content)?.map_err(refused)?;
        Ok(fs.set_mode(&name, mode)?.map_err(refused)?)
    }
}
