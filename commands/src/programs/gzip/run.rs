//! Takes gzip through its files.

use wentle_vfs::{Errno, Follow, Metadata, OpenMode, Time, path};

use super::format::{Damage, Decoder, Encoder, INEXACT, Origin, Sizes};
use super::{Action, Gzip, Verbosity};
use crate::common::time::Dialect;
use crate::{Context, Failure, Input, Output, Result, bytes};

struct Run<'r, 'a> {
    gzip: &'r Gzip,
    cx: &'r mut Context<'a>,
    status: u8,
    /// The sums of what `-l` has listed, with the framing of the last file.
    listed: Option<Sizes>,
}

/// A file that is being converted, or the standard input.
struct Source<'a> {
    name: Option<Vec<u8>>,
    input: Input<'a>,
    metadata: Option<Metadata>,
}

const ERROR: u8 = 1;
const WARNING: u8 = 2;

pub(super) fn run(gzip: &Gzip, cx: &mut Context<'_>) -> Result<u8> {
    let mut run = Run { gzip, cx, status: 0, listed: None };
    let mut pending: Vec<_> = gzip.files.iter().rev().cloned().collect();
    while let Some(name) = pending.pop() {
        run.cx.task.tick()?;
        if name == b"-" {
            let input = run.cx.stdin();
            let metadata = input.file().map(|file| file.metadata());
            run.convert(Source { name: None, input, metadata }, b"stdout".to_vec())?;
        } else {
            run.visit(name, &mut pending)?;
        }
    }
    if let Some(totals) =
        run.listed.filter(|totals| totals.plain > 0 && gzip.files.len() > 1 && gzip.verbosity != Verbosity::Quiet)
    {
        let indent = if gzip.verbosity == Verbosity::Verbose { 28 } else { 0 };
        writeln!(run.cx.out, "{:indent$}{} (totals)", "", columns(totals))?;
    }
    Ok(run.status)
}

fn ratio(sizes: Sizes) -> String {
    let saved = sizes.plain as f64 - (sizes.packed as f64 - sizes.framing as f64);
    format!("{:5.1}%", if sizes.plain == 0 { 0.0 } else { 100.0 * saved / sizes.plain as f64 })
}

fn columns(sizes: Sizes) -> String {
    format!("{:19} {:19} {}", sizes.packed, sizes.plain, ratio(sizes))
}

impl<'a> Run<'_, 'a> {
    fn error(&mut self, name: &[u8], errno: Errno) -> Result<()> {
        self.status = ERROR;
        self.cx.write_stderr(bytes!["gzip: ", name, ": ", errno, "\n"])
    }

    fn warn(&mut self, text: Vec<u8>) -> Result<()> {
        self.status = if self.status == ERROR { ERROR } else { WARNING };
        if self.gzip.verbosity == Verbosity::Quiet { Ok(()) } else { self.cx.write_stderr(text) }
    }

    /// Finds the file that `name` means, which may lack its suffix.
    fn find(&mut self, name: Vec<u8>) -> Result<Option<(Vec<u8>, Metadata)>> {
        let Gzip { to_stdout, force, action, suffix, .. } = self.gzip;
        let fs = self.cx.fs;
        let look = |name: &[u8]| if *to_stdout || *force { fs.stat(name) } else { fs.lstat(name) };
        let (name, errno) = match look(&name)? {
            Ok(metadata) if metadata.is_link() => (name, Errno::Loop),
            Ok(metadata) => return Ok(Some((name, metadata))),
            Err(Errno::NotFound) if *action != Action::Compress && self.gzip.split_suffix(&name).is_none() => {
                for suffix in [&suffix[..], b".gz", b".z", b"-z", b".Z"] {
                    if look(&bytes![name, suffix])?.is_ok() {
                        return self.find(bytes![name, suffix]);
                    }
                }
                (bytes![name, suffix], Errno::NotFound)
            }
            Err(errno) => (name, errno),
        };
        self.error(&name, errno).map(|()| None)
    }

    fn visit(&mut self, name: Vec<u8>, pending: &mut Vec<Vec<u8>>) -> Result<()> {
        let Some((name, metadata)) = self.find(name)? else { return Ok(()) };
        if metadata.is_dir() && self.gzip.recursive {
            match self.cx.fs.read_dir(&name)? {
                Ok(entries) => pending.extend(entries.iter().rev().map(|entry| path::join(&name, &entry.name))),
                Err(errno) => self.error(&name, errno)?,
            }
            return Ok(());
        }
        let input = match self.cx.open(&name)? {
            Ok(input) => input,
            Err(errno) => return self.error(&name, errno),
        };
        if let Some(reason) = self.reason_to_ignore(&metadata) {
            return self.warn(bytes!["gzip: ", name, " ", reason, "\n"]);
        }
        match self.destination(&name)? {
            Some(destination) => {
                self.convert(Source { name: Some(name), input, metadata: Some(metadata) }, destination)
            }
            None => Ok(()),
        }
    }

    fn reason_to_ignore(&self, metadata: &Metadata) -> Option<&'static str> {
        Some(match metadata.mode {
            _ if metadata.is_dir() => "is a directory -- ignored",
            _ if self.gzip.to_stdout => return None,
            _ if !metadata.is_file() => "is not a directory or a regular file - ignored",
            0o4000.. => "is set-user-ID on execution - ignored",
            0o2000.. => "is set-group-ID on execution - ignored",
            0o1000.. if !self.gzip.force => "has the sticky bit set - file ignored",
            _ => return None,
        })
    }

    /// The name of the result, or `None` if the file's suffix rules it out.
    fn destination(&mut self, name: &[u8]) -> Result<Option<Vec<u8>>> {
        let gzip = self.gzip;
        let is_told = gzip.verbosity == Verbosity::Verbose || !gzip.recursive && gzip.verbosity == Verbosity::Normal;
        match (gzip.action, gzip.split_suffix(name)) {
            (Action::Compress | Action::Decompress, _) if gzip.to_stdout => return Ok(Some(b"stdout".to_vec())),
            (Action::Test | Action::List, None) if !gzip.recursive => return Ok(Some(name.to_vec())),
            (Action::Compress, Some((_, suffix))) if !gzip.force => {
                if is_told {
                    self.cx.write_stderr(bytes!["gzip: ", name, " already has ", suffix, " suffix -- unchanged\n"])?;
                }
            }
            (Action::Compress, _) | (_, Some(_)) => return Ok(gzip.converted_name(name)),
            (_, None) if is_told => self.warn(bytes!["gzip: ", name, ": unknown suffix -- ignored\n"])?,
            (_, None) => {}
        }
        Ok(None)
    }

    fn create(&mut self, name: &[u8]) -> Result<Option<Output<'a>>> {
        if self.cx.fs.lstat(name)?.is_ok() {
            if !self.gzip.force {
                self.cx.write_stderr(bytes!["gzip: ", name, " already exists;\tnot overwritten\n"])?;
                return self.warn(Vec::new()).map(|()| None);
            } else if let Err(errno) = self.cx.fs.remove_file(name)? {
                return self.error(name, errno).map(|()| None);
            }
        }
        match self.cx.create(name, OpenMode::WRITE.exclusive().mode(0o600))? {
            Ok(file) => Ok(Some(file)),
            Err(errno) => self.error(name, errno).map(|()| None),
        }
    }

    fn convert(&mut self, mut source: Source<'a>, mut destination: Vec<u8>) -> Result<()> {
        let gzip = self.gzip;
        let label = source.name.clone().unwrap_or(b"stdin".to_vec());
        let is_in_place = source.name.is_some() && !gzip.to_stdout;
        let mut modified = source.metadata.map(|metadata| metadata.modified);
        let mut decoder = (gzip.action != Action::Compress).then(|| Decoder::start(&mut source.input)).transpose()?;
        if let Some(Decoder { damage: Some(damage), .. }) = decoder {
            let is_plain = gzip.force && !is_in_place && decoder.is_some_and(|decoder| decoder.sizes.packed == 0);
            if is_plain && gzip.action != Action::List {
                self.pass_through(&mut source.input)?;
                let is_told = gzip.verbosity == Verbosity::Verbose && gzip.action == Action::Decompress;
                let told =
                    source.name.filter(|_| is_told).map(|name| bytes![name, ":\t  0.0% -- ", self.verb(), " stdout\n"]);
                return told.map_or(Ok(()), |line| self.cx.write_stderr(line));
            }
            let damage = if is_plain { Damage::NotGzip } else { damage };
            return self.report(damage, &label, source.name.is_none());
        }
        if let Some(Decoder { origin, .. }) = decoder.as_ref().filter(|_| gzip.uses_origin == Some(true)) {
            modified = if origin.modified == 0 { modified } else { Some(Time::new(origin.modified.into(), 0)) };
            if let Some(name) = origin.name.as_ref().filter(|_| is_in_place || gzip.action == Action::List) {
                destination.truncate(destination.len() - path::file_name(&destination).len());
                destination.extend(name.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
            }
        }
        let mut file = if is_in_place { self.create(&destination)? } else { None };
        if is_in_place && file.is_none() {
            return Ok(());
        }
        let is_verbose = gzip.verbosity == Verbosity::Verbose && gzip.action != Action::List;
        if is_verbose && source.name.is_some() {
            self.cx.write_stderr(bytes![label, ":\t"])?;
        }
        let sizes = self.transcode(&mut source, decoder.as_mut(), file.as_mut())?;
        if let Some(damage) = decoder.as_ref().and_then(|decoder| decoder.damage) {
            if is_in_place && damage != Damage::TrailingGarbage {
                self.cx.fs.remove_file(&destination)?.or_else(|errno| self.error(&destination, errno))?;
            }
            self.report(damage, &label, is_in_place)?;
        }
        if let Some(original) = source.metadata.filter(|_| is_in_place) {
            self.hand_over(&label, &destination, original, modified)?;
        }
        match decoder {
            Some(decoder) if gzip.action == Action::List => self.list(&decoder, modified, &destination),
            _ if is_verbose => self.summarize(sizes, source.name.map(|_| destination)),
            _ => Ok(()),
        }
    }

    fn pass_through(&mut self, input: &mut Input<'_>) -> Result<()> {
        while let Some(block) = input.block()?.filter(|_| self.gzip.action == Action::Decompress) {
            self.cx.out.write(block)?;
        }
        Ok(())
    }

    /// Most damage ends the program. A stream that is wrong but whole does so only if it `is_final`.
    fn report(&mut self, damage: Damage, name: &[u8], is_final: bool) -> Result<()> {
        match damage {
            Damage::TrailingGarbage => self.warn(damage.message(name)),
            Damage::Truncated | Damage::Corrupt => Err(Failure::verbatim(damage.message(name))),
            _ if is_final || damage != Damage::NotGzip && self.gzip.action == Action::Decompress => {
                Err(Failure::verbatim(damage.message(name)))
            }
            _ => {
                self.status = ERROR;
                self.cx.write_stderr(damage.message(name))
            }
        }
    }

    fn transcode(
        &mut self,
        source: &mut Source<'a>,
        decoder: Option<&mut Decoder>,
        file: Option<&mut Output<'a>>,
    ) -> Result<Sizes> {
        let (gzip, task) = (self.gzip, self.cx.task);
        let out = file.unwrap_or(&mut self.cx.out);
        let (sizes, is_inexact) = if let Some(decoder) = decoder {
            let mut block = Vec::new();
            while decoder.read(task, &mut source.input, &mut block)? {
                if gzip.action == Action::Decompress {
                    out.write(&block)?;
                }
                block.clear();
            }
            (decoder.sizes, false)
        } else {
            let mut origin = Origin::default();
            if gzip.uses_origin != Some(false) {
                origin.name = source.name.as_deref().map(|name| path::file_name(name).to_vec());
                let file = source.metadata.filter(Metadata::is_file);
                origin.modified = file.and_then(|file| file.modified.seconds().try_into().ok()).unwrap_or(0);
            }
            let mut encoder = Encoder::start(out, gzip.level, &origin)?;
            while let Some(block) = source.input.block()? {
                task.tick_by(block.len() / 16)?;
                encoder.write(out, block)?;
            }
            let is_inexact = encoder.is_inexact();
            (encoder.finish(out)?, is_inexact)
        };
        out.flush()?;
        if is_inexact {
            self.cx.notice(INEXACT);
        }
        Ok(sizes)
    }

    /// Gives the result the attributes of the original, and removes that.
    fn hand_over(&mut self, name: &[u8], result: &[u8], original: Metadata, modified: Option<Time>) -> Result<()> {
        let fs = self.cx.fs;
        let dated = fs.set_times(result, Follow::No, Some(original.accessed), modified)?;
        let mode = fs.own_mode(name)?.unwrap_or(original.mode);
        let removed = if self.gzip.keep { Ok(()) } else { fs.remove_file(name)? };
        for (name, outcome) in [(result, dated.and(fs.set_mode(result, mode & 0o777)?)), (name, removed)] {
            outcome.or_else(|errno| self.warn(bytes!["gzip: ", name, ": ", errno, "\n"]))?;
        }
        Ok(())
    }

    fn verb(&self) -> &'static str {
        if self.gzip.keep { "created" } else { "replaced with" }
    }

    fn summarize(&mut self, sizes: Sizes, destination: Option<Vec<u8>>) -> Result<()> {
        self.cx.write_stderr(match (self.gzip.action, destination) {
            (Action::Test, _) => bytes![" OK\n"],
            (_, Some(name)) => bytes![ratio(sizes), " -- ", self.verb(), " ", name, "\n"],
            (Action::Compress, None) => bytes![ratio(sizes), "\n"],
            (_, None) => Vec::new(),
        })
    }

    fn list(&mut self, decoder: &Decoder, modified: Option<Time>, name: &[u8]) -> Result<()> {
        let is_verbose = self.gzip.verbosity == Verbosity::Verbose;
        if self.listed.is_none() && self.gzip.verbosity != Verbosity::Quiet {
            let lead = if is_verbose { "method  crc     date  time  " } else { "" };
            writeln!(self.cx.out, "{lead}{:>19} {:>19}  ratio uncompressed_name", "compressed", "uncompressed")?;
        }
        if is_verbose {
            let time = self.cx.zone().local(modified.map_or(0, |time| time.seconds()), 0);
            write!(self.cx.out, "defla {:08x} ", decoder.stated_sum)?;
            self.cx.out.write(time.format(b"%b %e %H:%M ", Dialect::Libc)?)?;
        }
        let (sizes, totals) = (decoder.sizes, self.listed.unwrap_or_default());
        self.listed = Some(Sizes { plain: totals.plain + sizes.plain, packed: totals.packed + sizes.packed, ..sizes });
        self.cx.out.write(bytes![columns(sizes), " ", name, "\n"])
    }
}
