//! Takes bzip2 through its files.

use wentle_vfs::{Errno, Follow, Metadata, OpenMode};

use super::format::{Damage, Decoder, Encoder, RECOVERY, STDIN, STDOUT};
use super::{Action, Bzip2, Flag, suffix_of};
use crate::{Context, Failure, Input, Output, Result, bytes};

const DAMAGED: u8 = 2;

struct Run<'r, 'a> {
    bzip2: &'r Bzip2,
    cx: &'r mut Context<'a>,
    /// How many of the files have not been started on.
    waiting: usize,
    status: u8,
}

pub(super) fn run(bzip2: &Bzip2, cx: &mut Context<'_>) -> Result<u8> {
    let mut run = Run { bzip2, cx, waiting: bzip2.files.len(), status: 0 };
    if bzip2.files.is_empty() {
        run.convert(STDIN, run.cx.stdin(), STDOUT, None)?;
    }
    for name in &bzip2.files {
        run.waiting -= 1;
        run.visit(name)?;
    }
    if bzip2.action == Action::Test && run.status == DAMAGED {
        run.remark(RECOVERY.into())?;
    }
    Ok(run.status)
}

impl<'a> Run<'_, 'a> {
    fn error(&mut self, message: Vec<u8>) -> Result<()> {
        self.status = self.status.max(1);
        self.cx.warn(message)
    }

    /// An error that `-q` keeps quiet about.
    fn refuse(&mut self, message: Vec<u8>) -> Result<()> {
        self.status = self.status.max(1);
        self.remark(bytes![self.cx.name(), ": ", message, "\n"])
    }

    fn remark(&mut self, text: Vec<u8>) -> Result<()> {
        if self.bzip2.has(Flag::Quiet) { Ok(()) } else { self.cx.write_stderr_now(text) }
    }

    fn tell(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        if self.bzip2.has(Flag::Verbose) { self.cx.write_stderr(text) } else { Ok(()) }
    }

    fn visit(&mut self, name: &[u8]) -> Result<()> {
        let (bzip2, fs) = (self.bzip2, self.cx.fs);
        let input = match self.cx.open(name)? {
            Ok(input) => input,
            Err(errno) => {
                let what = if bzip2.action == Action::Test { "input " } else { "input file " };
                return self.error(bytes!["Can't open ", what, name, ": ", errno, "."]);
            }
        };
        let found = input.stream().metadata().ok();
        if let Some((suffix, _)) = suffix_of(name).filter(|_| bzip2.action == Action::Compress) {
            return self.refuse(bytes!["Input file ", name, " already has ", suffix, " suffix."]);
        } else if found.is_some_and(|found| found.is_dir()) {
            return self.error(bytes!["Input file ", name, " is a directory."]);
        }
        let Some(target) = bzip2.target(name) else { return self.convert(name, input, STDOUT, None).map(drop) };
        if !bzip2.has(Flag::Force) && !fs.lstat(name)?.is_ok_and(|own| own.is_file()) {
            return self.refuse(bytes!["Input file ", name, " is not a normal file."]);
        } else if bzip2.action == Action::Decompress && suffix_of(name).is_none() {
            let guess = bytes![": Can't guess original name for ", name, " -- using ", target, "\n"];
            self.remark(bytes![self.cx.name(), guess])?;
        }
        let Some(file) = self.create(&target)? else { return Ok(()) };
        match self.convert(name, input, &target, Some(file)) {
            Ok(true) => self.hand_over(name, &target, found),
            Err(halt @ Failure::Halt(_)) => Err(halt),
            failed => self.check(&target, fs.remove_file(&target)?).and(failed.map(drop)),
        }
    }

    fn create(&mut self, target: &[u8]) -> Result<Option<Output<'a>>> {
        if self.cx.fs.stat(target)?.is_ok() {
            if !self.bzip2.has(Flag::Force) {
                return self.error(bytes!["Output file ", target, " already exists."]).map(|()| None);
            }
            // If it stays, creating the file says so.
            _ = self.cx.fs.remove_file(target)?;
        }
        match self.cx.create(target, OpenMode::WRITE.exclusive().mode(0o600))? {
            Ok(file) => Ok(Some(file)),
            Err(errno) => self.error(bytes!["Can't create output file ", target, ": ", errno, "."]).map(|()| None),
        }
    }

    /// Writes to `file` or the standard output, and says whether the result is good.
    fn convert(
        &mut self,
        name: &[u8],
        mut input: Input<'_>,
        target: &[u8],
        mut file: Option<Output<'a>>,
    ) -> Result<bool> {
        let (bzip2, task) = (self.bzip2, self.cx.task);
        let width = bzip2.files.iter().map(Vec::len).fold(STDIN.len(), usize::max);
        self.tell(bytes!["  ", name, ": ", " ".repeat(width - name.len())])?;
        let out = file.as_mut().unwrap_or(&mut self.cx.out);
        if bzip2.action == Action::Compress {
            let mut encoder = Encoder::start(task, bzip2.level)?;
            while let Some(block) = input.block()? {
                task.tick_by(block.len() / 4)?;
                encoder.write(out, block)?;
            }
            let (plain, packed) = encoder.finish(out)?;
            out.flush()?;
            return self.tell(summary(plain, packed)).map(|()| true);
        }
        let (mut decoder, mut block) = (Decoder::start(task)?, Vec::new());
        while decoder.read(task, &mut input, &mut block)? {
            if bzip2.action == Action::Decompress {
                out.write(&block)?;
            }
            block.clear();
        }
        if bzip2.has(Flag::Force) && bzip2.action == Action::Decompress {
            if decoder.damage == Some(Damage::TrailingGarbage) {
                return Err(Failure::unsupported("`bzip2 -df` on a file with garbage at its end", "leave out -f"));
            } else if decoder.damage.take_if(|damage| *damage == Damage::NotBzip2).is_some() {
                while let Some(block) = input.block()? {
                    out.write(block)?;
                }
            }
        }
        out.flush()?;
        match bzip2.action {
            Action::Test => self.report_test(name, decoder.damage).map(|()| true),
            _ => self.report(name, target, decoder.damage),
        }
    }

    fn report_test(&mut self, name: &[u8], damage: Option<Damage>) -> Result<()> {
        let lead = if self.bzip2.has(Flag::Verbose) { Vec::new() } else { bytes![self.cx.name(), ": ", name, ": "] };
        let problem = match damage {
            None => return self.tell("ok\n"),
            Some(Damage::TrailingGarbage) => {
                self.cx.write_stderr(lead)?;
                self.remark("trailing garbage after EOF ignored\n".into())?;
                return self.tell("ok\n");
            }
            Some(Damage::NotBzip2) => "bad magic number (file not created by bzip2)",
            Some(Damage::Truncated) => "file ends unexpectedly",
            Some(Damage::Corrupt) => "data integrity (CRC) error in data",
        };
        self.status = DAMAGED;
        self.cx.write_stderr(bytes![lead, problem, "\n"])
    }

    /// Says how restoring went, and whether the result is good. Damage within a stream ends the program.
    fn report(&mut self, name: &[u8], target: &[u8], damage: Option<Damage>) -> Result<bool> {
        let (program, Some(damage)) = (self.cx.name(), damage) else { return self.tell("done\n").map(|()| true) };
        let message = damage.message(program, name, target);
        match damage {
            Damage::TrailingGarbage => self.remark(message).and_then(|()| self.tell("done\n")).map(|()| true),
            Damage::NotBzip2 => {
                self.status = DAMAGED;
                let is_verbose = self.bzip2.has(Flag::Verbose);
                self.cx.write_stderr(if is_verbose { "not a bzip2 file.\n".into() } else { message }).map(|()| false)
            }
            Damage::Corrupt if self.bzip2.has(Flag::Quiet) => {
                Err(Failure::verbatim(format!("\n{program}: Data integrity error when decompressing.\n"))
                    .status(DAMAGED))
            }
            Damage::Truncated | Damage::Corrupt => {
                self.remark(message)?;
                if target != STDOUT {
                    self.remark(bytes![program, ": Deleting output file ", target, ", if it exists.\n"])?;
                }
                if let (all, waiting @ 1..) = (self.bzip2.files.len(), self.waiting) {
                    let warning = format!("{program}: WARNING: some files have not been processed:\n");
                    let counts = format!(":    {all} specified on command line, {waiting} not processed yet.\n\n");
                    self.remark(bytes![warning, program, counts])?;
                }
                Err(Failure::verbatim("").status(DAMAGED))
            }
        }
    }

    /// Gives the result the attributes of the original, and removes that.
    fn hand_over(&mut self, name: &[u8], target: &[u8], original: Option<Metadata>) -> Result<()> {
        let fs = self.cx.fs;
        if let Some(original) = original {
            let mode = fs.own_mode(name)?.unwrap_or(original.mode);
            self.check(target, fs.set_mode(target, mode & 0o777)?)?;
            self.check(target, fs.set_times(target, Follow::No, Some(original.accessed), Some(original.modified))?)?;
        }
        if self.bzip2.has(Flag::Keep) { Ok(()) } else { self.check(name, fs.remove_file(name)?) }
    }

    fn check(&mut self, name: &[u8], outcome: Result<(), Errno>) -> Result<()> {
        outcome.or_else(|errno| self.error(bytes![name, ": ", errno]))
    }
}

fn summary(plain: u64, packed: u64) -> String {
    if plain == 0 {
        return " no data compressed.\n".into();
    }
    let (ratio, share) = (plain as f64 / packed as f64, packed as f64 / plain as f64);
    let (bits, saved) = (8.0 * share, 100.0 * (1.0 - share));
    format!("{ratio:6.3}:1, {bits:6.3} bits/byte, {saved:5.2}% saved, {plain} in, {packed} out.\n")
}
