//! `shred`: overwrites files, and perhaps removes them.

use wentle_vfs::{Errno, OpenMode, path};

use crate::common::count::CountSyntax;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Output, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("shred", "[OPTION]... FILE...", "Overwrite files with random bytes.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Exact "-x --exact" "do not round sizes up to whole blocks";
        Force "-f --force" "make a file writable if it is not";
        Passes "-n --iterations=N" "overwrite N times, not 3";
        Size "-s --size=N" "overwrite N bytes";
        "--random-source=FILE" "leave it out";
        Remove "-u --remove[=HOW]" "then remove each file: unlink, or wipe, which renames it first";
        Verbose "-v --verbose" "report each step";
        Zero "-z --zero" "overwrite with zeros last";
    }
}

const BLOCK: u64 = 4096;
/// With more passes than these, some are patterns in a random order.
const RANDOM_PASSES: u64 = 3;
const NAME_DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.";

#[derive(Clone, Copy, PartialEq)]
enum Removal {
    Unlink,
    Wipe,
}

#[derive(Default)]
struct Shred {
    passes: u64,
    size: Option<u64>,
    removal: Option<Removal>,
    switches: Vec<Flag>,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut shred = Shred { passes: RANDOM_PASSES, ..Shred::default() };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        let count = |syntax: CountSyntax, what: &str| {
            let (text, quoted) = (getopt.value(), args.charset.quote(getopt.value()));
            syntax.parse(text).map_err(|error| Failure::fatal(format!("invalid {what}: {quoted}{}", error.reason())))
        };
        match flag {
            Flag::Passes => shred.passes = count(CountSyntax::PLAIN, "number of passes")?,
            Flag::Size => shred.size = Some(count(CountSyntax::new("cbBkKMGTPEZYRQ").radix_prefixes(), "file size")?),
            Flag::Remove => {
                let ways = [("unlink", 0), ("wipe", 1), ("wipesync", 2)];
                let way = args.choice("--remove", getopt.optional_value().unwrap_or(b"wipe"), &ways)?;
                shred.removal = Some(if way == 0 { Removal::Unlink } else { Removal::Wipe });
            }
            _ => shred.switches.push(flag),
        }
    }
    shred.files = getopt.required_operands("missing file operand")?;
    Ok(Box::new(shred))
}

impl Invocation for Shred {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|file| effects.write(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for name in &self.files {
            match self.open(cx, name)? {
                Ok(file) => self.shred(cx, name, file)?,
                Err(errno) => cx.error(bytes![cx.charset.quote_name(name), ": failed to open for writing: ", errno])?,
            }
        }
        Ok(cx.status())
    }
}

impl Shred {
    fn has(&self, switch: Flag) -> bool {
        self.switches.contains(&switch)
    }

    fn tell(&self, cx: &mut Context<'_>, name: &[u8], step: impl AsRef<[u8]>) -> Result<()> {
        if self.has(Flag::Verbose) { cx.warn(bytes![cx.charset.quote_name(name), ": ", step.as_ref()]) } else { Ok(()) }
    }

    fn open<'a>(&self, cx: &Context<'a>, name: &[u8]) -> Result<Result<Output<'a>, Errno>> {
        if name == b"-" {
            return Err(Failure::unsupported("shredding the standard output", "name the file"));
        }
        let open = || cx.create(name, OpenMode::WRITE.keep_content().no_create());
        match open()? {
            Err(Errno::Denied) if self.has(Flag::Force) && cx.fs.set_mode(name, 0o200)?.is_ok() => open(),
            opened => Ok(opened),
        }
    }

    fn shred(&self, cx: &mut Context<'_>, name: &[u8], mut out: Output<'_>) -> Result<()> {
        let stream = out.stream().clone();
        let Some(file) = stream.file() else { return Err(Failure::unsupported("shredding a device or a pipe", "")) };
        cx.notice("shred replaces a file's content, but the store's history may still hold the old one");
        let own_size = file.metadata().size;
        let size = self.size.unwrap_or(if self.has(Flag::Exact) { own_size } else { own_size.next_multiple_of(BLOCK) });
        let total = self.passes.saturating_add(self.has(Flag::Zero).into());
        if size > 0 && self.has(Flag::Verbose) {
            if self.passes > RANDOM_PASSES {
                return Err(Failure::unsupported("`shred -v` with more than 3 passes", "leave out -v"));
            }
            for pass in 1..=total {
                let fill = if pass > self.passes { "000000" } else { "random" };
                self.tell(cx, name, format!("pass {pass}/{total} ({fill})..."))?;
            }
        }
        if let Some(removal) = self.removal {
            file.set_len(cx.task, 0)?.map_err(Failure::Write)?;
            return self.remove(cx, name, removal);
        }
        // Only the last pass can be seen.
        let mut block = [0; BLOCK as usize];
        for start in (0..if total == 0 { 0 } else { size }).step_by(block.len()) {
            if !self.has(Flag::Zero) {
                getrandom::fill(&mut block).map_err(|_| Failure::Write(Errno::Io))?;
            }
            out.write(&block[..BLOCK.min(size - start) as usize])?;
        }
        out.flush()
    }

    fn remove(&self, cx: &mut Context<'_>, name: &[u8], removal: Removal) -> Result<()> {
        self.tell(cx, name, "removing")?;
        if let Err(errno) = cx.fs.remove_file(name)? {
            return cx.error(bytes![cx.charset.quote_name(name), ": failed to remove: ", errno]);
        }
        if removal == Removal::Wipe && self.has(Flag::Verbose) {
            tell_renames(cx, name)?;
        }
        self.tell(cx, name, "removed")
    }
}

/// The real tool hides a name behind ever shorter ones. Those leave no trace, so they are only reported.
fn tell_renames(cx: &mut Context<'_>, name: &[u8]) -> Result<()> {
    let own = path::file_name(name);
    let directory = &name[..name.len() - own.len()];
    let mut current = bytes![cx.charset.quote_name(name)];
    for length in (1..=own.len()).rev() {
        let spell = |number: usize| {
            let digit = |place: usize| NAME_DIGITS[number.checked_shr(6 * place as u32).unwrap_or(0) % 64];
            bytes![directory, (0..length).rev().map(digit).collect::<Vec<_>>()]
        };
        for next in (0..64usize.saturating_pow(length as u32)).map(spell).filter(|next| next != name) {
            if cx.fs.lstat(&next)?.is_err() {
                cx.warn(bytes![current, ": renamed to ", next])?;
                current = next;
                break;
            }
        }
    }
    Ok(())
}
