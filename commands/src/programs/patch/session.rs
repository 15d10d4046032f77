//! Takes the patches of a diff in turn, and reports on each of their hunks.

use wentle_runtime::Reservation;
use wentle_vfs::{Metadata, OpenMode, Permission};

use super::apply::Editor;
use super::files::{Files, Replacement};
use super::header::{Claim, Format, Header, Transfer};
use super::hunk::{self, Hunk};
use super::text::Reader;
use super::{Patch, ReadOnly, Verbosity, fatal, reject};
use crate::{Context, Failure, Result, bytes};

pub(super) struct Session<'s, 'a> {
    pub cx: &'s mut Context<'a>,
    pub patch: &'s Patch,
    pub files: Files<'s>,
    reader: Reader<'s>,
    /// The names that have been reported as dangerous.
    pub dangerous: Vec<Vec<u8>>,
    pub is_reversed: bool,
    is_skipping: bool,
    has_failed: bool,
}

/// The file that one patch reads, and the one that it writes.
struct Job {
    source: Vec<u8>,
    destination: Vec<u8>,
    metadata: Option<Metadata>,
}

/// How the hunks of one patch went.
#[derive(Default)]
struct Tally {
    hunks: usize,
    failed: usize,
    is_inexact: bool,
    rejects: Vec<u8>,
}

impl<'s, 'a> Session<'s, 'a> {
    pub fn new(cx: &'s mut Context<'a>, patch: &'s Patch, files: Files<'s>, diff: &'s [u8]) -> Result<Self> {
        if let Some(name) = patch.output.as_ref().filter(|name| *name != b"-") {
            files.write(cx, name, b"", OpenMode::WRITE.mode(0o600))?;
        }
        let reader = Reader { diff, place: Default::default(), margins: Default::default(), cut_reads: 0 };
        let dangerous = Vec::new();
        Ok(Self { cx, patch, files, reader, dangerous, is_reversed: false, is_skipping: false, has_failed: false })
    }

    pub fn say(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        if self.patch.output.as_deref() == Some(b"-") {
            self.cx.write_stderr_now(text)
        } else {
            self.cx.out.write(text)
        }
    }

    /// Says what `--silent` hides.
    pub fn mention(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        if self.patch.verbosity == Verbosity::Silent { Ok(()) } else { self.say(text) }
    }

    /// Says what only `--verbose` shows.
    pub fn detail(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        if self.patch.verbosity == Verbosity::Verbose { self.say(text) } else { Ok(()) }
    }

    /// Gives up on the current patch.
    pub fn skip(&mut self) {
        (self.is_skipping, self.has_failed) = (true, true);
    }

    fn report_cut_reads(&mut self) -> Result<()> {
        let count = std::mem::take(&mut self.reader.cut_reads);
        self.say("patch unexpectedly ends in middle of line\n".repeat(count))
    }

    pub fn run(mut self) -> Result<u8> {
        let result = self.apply_all();
        if let Ok(()) | Err(Failure::Fatal(_)) = result {
            self.files.write_waiting(self.cx)?;
        }
        result?;
        for name in self.files.remove_doomed(self.cx)? {
            self.detail(bytes!["Removing file ", self.files.quote(&name), "\n"])?;
        }
        Ok(self.has_failed.into())
    }

    fn apply_all(&mut self) -> Result<()> {
        let diff = self.reader.diff;
        loop {
            let start = self.reader.place.offset;
            if start > 0 && start == diff.len() {
                return self.detail("done\n");
            }
            (self.is_reversed, self.is_skipping) = (self.patch.reverse, false);
            self.detail("Hmm...")?;
            let header = Header::find(self.cx, self.patch, &mut self.reader)?;
            self.report_cut_reads()?;
            let Some(header) = header else {
                if start > 0 {
                    return self.detail("  Ignoring the trailing garbage.\ndone\n");
                }
                self.detail("  I can't seem to find a patch in there anywhere.\n")?;
                return if diff.is_empty() {
                    self.copy_unpatched()
                } else {
                    Err(fatal("Only garbage was found in the patch input."))
                };
            };
            if !header.is_git {
                self.files.write_waiting(self.cx)?;
            }
            let source = self.choose_target(&header)?;
            if !self.is_skipping {
                self.introduce(&header, &diff[start..header.start.offset], start == 0, source.is_some())?;
            }
            match source.filter(|_| !self.is_skipping) {
                Some(source) => self.patch_file(&header, source)?,
                None => self.pass_over(&header, None)?,
            }
        }
    }

    /// With `-o`, an empty diff copies the file.
    fn copy_unpatched(&mut self) -> Result<()> {
        match (&self.patch.output, &self.patch.target) {
            (Some(_), Some(source)) => self.patch_file(&Header::default(), source.clone()),
            _ => Ok(()),
        }
    }

    /// Rejects every hunk of a patch that is skipped.
    fn pass_over(&mut self, header: &Header, destination: Option<&[u8]>) -> Result<()> {
        let tally = self.apply_hunks(header, &mut Editor::new(self.cx.task, b"", false), 0)?;
        self.report_rejects(&tally, destination)
    }

    fn patch_file(&mut self, header: &Header, source: Vec<u8>) -> Result<()> {
        let moved = header.transfer().and_then(|_| header.sides[usize::from(!self.is_reversed)].name.as_ref());
        let destination = self.patch.output.as_ref().or(moved).unwrap_or(&source).clone();
        if self.files.is_waiting(&destination) {
            self.files.write_waiting(self.cx)?;
        }
        if self.patch.output.is_none() && self.files.is_astray(self.cx, &destination)? {
            self.say(bytes!["Invalid file name ", self.files.quote(&destination), " -- skipping patch\n"])?;
            self.skip();
            return self.apply_hunks(header, &mut Editor::new(self.cx.task, b"", false), 0).map(drop);
        }
        let job = Job { metadata: self.files.look(self.cx, &source)?, source, destination };
        self.vet(header, &job)?;
        if self.is_skipping {
            return self.pass_over(header, Some(&job.destination));
        }
        let (content, mut memory) = self.read(&job)?;
        memory.grow(content.len() + memchr::memchr_iter(b'\n', &content).count() * size_of::<&[u8]>())?;
        self.announce(header, &job)?;
        let mut editor = Editor::new(self.cx.task, &content, self.patch.loose_blanks);
        let tally = self.apply_hunks(header, &mut editor, content.len())?;
        if !self.is_skipping {
            self.store(header, &job, &tally, &content, editor.finish())?;
        }
        self.report_rejects(&tally, Some(&job.destination))
    }

    /// Skips the patch if it cannot be applied to this kind of file.
    fn vet(&mut self, header: &Header, job: &Job) -> Result<()> {
        let name = self.files.quote(&job.source);
        if let Some(found) = job.metadata {
            let (fits, kind) = if header.is_for_link() {
                (found.is_link(), "symbolic link")
            } else {
                (found.is_file(), "regular file")
            };
            if !fits {
                self.say(bytes!["File ", name, " is not a ", kind, " -- refusing to patch\n"])?;
                self.skip();
            } else if found.is_file()
                && self.patch.read_only != ReadOnly::Ignore
                && self.cx.fs.may(&self.patch.at(&job.source), Permission::Write)?.is_err()
            {
                let mut course = "trying to patch anyway";
                if self.patch.read_only == ReadOnly::Fail {
                    course = "refusing to patch";
                    self.skip();
                }
                self.say(bytes!["File ", name, " is read-only; ", course, "\n"])?;
            }
        }
        if header.format == Format::GitBinary {
            self.say(bytes!["File ", self.files.quote(&job.destination), ": git binary diffs are not supported.\n"])?;
            self.skip();
        }
        Ok(())
    }

    fn read(&self, job: &Job) -> Result<(Vec<u8>, Reservation)> {
        let place = self.patch.at(&job.source);
        let failure = |errno| self.files.failure("can't open file", &job.source, errno);
        match job.metadata {
            None => Ok((Vec::new(), self.cx.reservation())),
            Some(found) if found.is_link() => {
                Ok((self.cx.fs.read_link(&place)?.map_err(failure)?, self.cx.reservation()))
            }
            Some(_) => {
                let mut input = self.cx.open(&place)?.map_err(failure)?;
                if job.destination == b"-" {
                    input.mark_shown();
                }
                input.into_bytes()
            }
        }
    }

    fn announce(&mut self, header: &Header, job: &Job) -> Result<()> {
        let verb = if self.patch.dry_run { "checking " } else { "patching " };
        let kind = if header.is_for_link() { "symbolic link " } else { "file " };
        let origin = match (header.transfer(), job.source == job.destination) {
            (Some(Transfer::Rename), true) => {
                let other = header.sides.iter().filter_map(|side| side.name.as_ref()).find(|name| **name != job.source);
                bytes![" (already renamed from ", other.unwrap_or(&job.source), ")"]
            }
            (_, true) => Vec::new(),
            (Some(Transfer::Rename), false) => bytes![" (renamed from ", job.source, ")"],
            (Some(Transfer::Copy), false) => bytes![" (copied from ", job.source, ")"],
            (None, false) => bytes![" (read from ", job.source, ")"],
        };
        self.mention(bytes![verb, kind, self.files.quote(&job.destination), origin, "\n"])?;
        self.detail("Using Plan A...\n")
    }

    fn apply_hunks(&mut self, header: &Header, editor: &mut Editor<'_>, size: usize) -> Result<Tally> {
        let mut tally = Tally::default();
        loop {
            self.cx.task.tick()?;
            let next = hunk::read(&mut self.reader, header.format);
            self.report_cut_reads()?;
            let Some(mut hunk) = next? else { return Ok(tally) };
            if self.is_reversed {
                hunk.reverse();
            }
            tally.hunks += 1;
            let found = self.locate(editor, &mut hunk, &mut tally)?;
            let line = found.map_or(hunk.old.start, |(start, _)| start) + editor.growth;
            let needs_no_file = header.sides[usize::from(self.is_reversed)].claim == Claim::Absent;
            if let Some((start, fuzz)) = found.filter(|&(start, _)| !(start == 1 && needs_no_file && size > 0)) {
                if editor.apply(&hunk, start) {
                    self.report_success(tally.hunks, line, fuzz, editor.drift)?;
                    continue;
                }
                self.say("misordered hunks! output would be garbled\n")?;
            }
            self.reject(header, &hunk, editor.growth, &mut tally);
            if self.is_skipping {
                self.detail(format!("Hunk #{} ignored at {line}.\n", tally.hunks))?;
            } else {
                let hint = if editor.endings_differ(&hunk, line) { " (different line endings)" } else { "" };
                self.mention(format!("Hunk #{} FAILED at {line}{hint}.\n", tally.hunks))?;
            }
        }
    }

    /// The line at which `hunk` fits, and the fuzz that it takes. A first hunk is tried in reverse too.
    fn locate(&mut self, editor: &mut Editor<'_>, hunk: &mut Hunk, tally: &mut Tally) -> Result<Option<(i64, i64)>> {
        let (before, after) = hunk.margins();
        let may_reverse = tally.hunks == 1 && !self.patch.force && self.is_reversed == self.patch.reverse;
        for fuzz in 0..=before.max(after).min(self.patch.fuzz as i64) {
            if self.is_skipping {
                break;
            }
            let found = editor.locate(hunk, fuzz)?;
            tally.is_inexact |= found.is_none() || editor.drift != 0;
            if let Some(start) = found {
                return Ok(Some((start, fuzz)));
            } else if may_reverse {
                hunk.reverse();
                let what = if self.is_reversed { "Unreversed" } else { "Reversed (or previously applied)" };
                if let Some(start) = editor.locate(hunk, fuzz)?
                    && self.offer_reversal(&bytes![what, " patch detected!"])?
                {
                    return Ok(Some((start, fuzz)));
                }
                hunk.reverse();
            }
        }
        Ok(None)
    }

    fn report_success(&mut self, number: usize, line: i64, fuzz: i64, drift: i64) -> Result<()> {
        let fuzzed = if fuzz == 0 { String::new() } else { format!(" with fuzz {fuzz}") };
        let moved = match drift {
            0 => String::new(),
            1 => " (offset 1 line)".to_string(),
            _ => format!(" (offset {drift} lines)"),
        };
        let text = format!("Hunk #{number} succeeded at {line}{fuzzed}{moved}.\n");
        if fuzz == 0 && drift == 0 { self.detail(text) } else { self.mention(text) }
    }

    fn reject(&self, header: &Header, hunk: &Hunk, shift: i64, tally: &mut Tally) {
        let style = self.patch.reject_format.unwrap_or(header.format);
        if tally.failed == 0 {
            reject::push_header(&mut tally.rejects, header, style, self.is_reversed);
        }
        tally.failed += 1;
        match style {
            Format::Unified => reject::push_unified(&mut tally.rejects, hunk, shift),
            _ => reject::push_context(&mut tally.rejects, hunk, shift, header.format),
        }
    }

    fn report_rejects(&mut self, tally: &Tally, destination: Option<&[u8]>) -> Result<()> {
        if tally.failed == 0 {
            return Ok(());
        }
        self.has_failed = true;
        let plural = if tally.hunks == 1 { "" } else { "s" };
        let fate = if self.is_skipping { "ignored" } else { "FAILED" };
        self.say(format!("{} out of {} hunk{plural} {fate}", tally.failed, tally.hunks))?;
        let name = destination.map(|name| self.patch.reject_file.clone().unwrap_or_else(|| bytes![name, ".rej"]));
        let Some(name) = name.filter(|name| name != b"-" && !self.patch.dry_run) else { return self.say("\n") };
        self.say(bytes![" -- saving rejects to file ", self.files.quote(&name), "\n"])?;
        self.files.save_rejects(self.cx, &name, &tally.rejects)
    }

    fn store(&mut self, header: &Header, job: &Job, tally: &Tally, original: &[u8], content: Vec<u8>) -> Result<()> {
        let Patch { dry_run, backups, .. } = self.patch;
        match self.patch.output.as_deref() {
            Some(b"-") => return self.cx.out.write(content),
            Some(name) => return self.files.write(self.cx, name, &content, OpenMode::APPEND),
            None => {}
        }
        let [before, after] = [self.is_reversed, !self.is_reversed].map(|side| &header.sides[usize::from(side)]);
        let backs_up = backups.always || !backups.not_on_mismatch && (tally.is_inexact || tally.failed > 0);
        let (name, quoted) = (job.destination.clone(), self.files.quote(&job.destination));
        let is_link = header.is_for_link();
        if content.is_empty() && (self.patch.remove_empty || after.claim == Claim::Absent || is_link) {
            if !dry_run {
                self.files.remove_later(&name, backs_up);
            }
            return Ok(());
        } else if after.claim == Claim::Absent {
            self.has_failed = true;
            self.mention(bytes!["Not deleting file ", quoted, " as content differs from patch\n"])?;
        }
        let new_mode = after.mode.filter(|_| after.mode != before.mode).map(|mode| mode & 0o777);
        if *dry_run {
            return Ok(());
        } else if tally.failed == tally.hunks && new_mode.is_none() && header.transfer().is_none() {
            if backs_up {
                self.files.copy_to_backup(self.cx, &name, original)?;
            }
            return match job.metadata {
                None if backs_up => Err(self.files.failure("Can't reopen file", &name, wentle_vfs::Errno::NotFound)),
                _ => Ok(()),
            };
        }
        if header.transfer() == Some(Transfer::Rename) && job.source != name {
            self.files.remove_later(&job.source, backs_up);
        }
        let mode = new_mode.or(job.metadata.map(|found| found.mode));
        let replacement = Replacement { name, content, is_link, mode, backs_up };
        if header.is_git && before.claim != Claim::Absent {
            self.files.replace_later(replacement)
        } else {
            self.files.replace(self.cx, replacement)
        }
    }
}
