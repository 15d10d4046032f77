//! `dd`: copies blocks of a file.

use std::time::Duration;

use bstr::ByteSlice;
use wentle_runtime::Task;
use wentle_vfs::{Kind, OpenMode};

use crate::common::count::{CountError, CountSyntax};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Output, Recover, Result, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new("dd", "[OPERAND]...", "Copy a file in blocks.", &[], prepare).details(
    "  if=FILE of=FILE   read and write these, not the standard input and output
  bs=N ibs=N obs=N  the size of a block (default 512)
  count=N           copy N blocks, or bytes if N ends in B
  skip=N seek=N     pass N blocks of the input, or of the output
  conv=LIST         notrunc excl nocreat sync lcase ucase fsync fdatasync
  iflag=LIST        fullblock count_bytes skip_bytes
  oflag=LIST        append seek_bytes
  status=LEVEL      none, noxfer or progress",
);

const CONVERSIONS: &str = "lcase ucase sync excl nocreat notrunc fdatasync fsync";
const OTHER_CONVERSIONS: &str = "ascii ebcdic ibm block unblock sparse swab noerror";
/// Those that only tune the kernel's caching change nothing here.
const FLAGS: &str = "append dsync sync nonblock noatime noctty binary text";
const OTHER_FLAGS: &str = "direct directory nocache nofollow nolinks";

/// A number of blocks, or of bytes.
#[derive(Default, Clone, Copy)]
struct Amount {
    number: u64,
    is_bytes: bool,
}

#[derive(Default)]
struct Dd {
    from: Option<Vec<u8>>,
    to: Option<Vec<u8>>,
    input_block: usize,
    output_block: usize,
    /// With `bs=` and no change of case, each block is written as it was read.
    keeps_blocks: bool,
    count: Option<Amount>,
    skip: Amount,
    seek: Amount,
    conversions: Vec<&'static str>,
    input_flags: Vec<&'static str>,
    output_flags: Vec<&'static str>,
    status: Option<&'static str>,
}

/// Counts whole and partial blocks.
#[derive(Default)]
struct Records {
    whole: u64,
    partial: u64,
    bytes: u64,
}

impl Records {
    fn add(&mut self, length: usize, block: usize) {
        self.whole += (length / block) as u64;
        self.partial += u64::from(!length.is_multiple_of(block));
        self.bytes += length as u64;
    }
}

impl Amount {
    /// Reads a count, or a product such as `2x512`.
    fn parse(args: Args<'_>, text: &[u8], least: u64) -> Result<Self> {
        let invalid = |reason| Failure::fatal(format!("invalid number: {}{reason}", args.charset.quote_always(text)));
        let too_large = || invalid(": Value too large for defined data type");
        if text.starts_with(b"0x") {
            return Err(Failure::unsupported("a number that starts with 0x for dd", "write it in decimal"));
        }
        let mut number = 1u64;
        for factor in text.split_str("x") {
            let syntax = CountSyntax::new("bcEGkKMPQRTwYZ");
            let plain = factor.strip_suffix(b"B").filter(|rest| rest.last().is_some_and(u8::is_ascii_digit));
            let factor = syntax.parse(plain.unwrap_or(factor));
            let factor =
                factor.map_err(|error| if error == CountError::Overflow { too_large() } else { invalid("") })?;
            number =
                number.checked_mul(factor).filter(|&number| i64::try_from(number).is_ok()).ok_or_else(too_large)?;
        }
        if number < least { Err(invalid("")) } else { Ok(Self { number, is_bytes: text.contains(&b'B') }) }
    }

    fn bytes(self, block: usize) -> u64 {
        if self.is_bytes { self.number } else { self.number.saturating_mul(block as u64) }
    }
}

/// Reads a list of words with commas between them.
fn symbols(args: Args<'_>, what: &str, list: &[u8], known: &[&'static str], others: &str) -> Result<Vec<&'static str>> {
    let find = |word: &[u8]| {
        known.iter().flat_map(|known| known.split(' ')).find(|known| known.as_bytes() == word).ok_or_else(|| {
            match others.split_whitespace().find(|other| other.as_bytes() == word) {
                Some(other) => Failure::unsupported(format!("the {what} `{other}` of dd"), "leave it out"),
                None => Failure::usage(format!("invalid {what}: {}", args.charset.quote(word))),
            }
        })
    };
    list.split_str(",").map(find).collect()
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut dd = Dd { input_block: 512, output_block: 512, ..Dd::default() };
    let mut block = None;
    for operand in args.operands()? {
        let (key, value) = operand.split_once_str("=").unwrap_or_default();
        let size = || Amount::parse(args, value, 1).map(|size| size.number as usize);
        let flags = |what, own| symbols(args, what, value, &[FLAGS, own], OTHER_FLAGS);
        match key {
            b"if" => dd.from = Some(value.to_vec()),
            b"of" => dd.to = Some(value.to_vec()),
            b"bs" => block = Some(size()?),
            b"ibs" => dd.input_block = size()?,
            b"obs" => dd.output_block = size()?,
            b"cbs" => size().map(drop)?,
            b"count" => dd.count = Some(Amount::parse(args, value, 0)?),
            b"skip" | b"iseek" => dd.skip = Amount::parse(args, value, 0)?,
            b"seek" | b"oseek" => dd.seek = Amount::parse(args, value, 0)?,
            b"conv" => dd.conversions.extend(symbols(args, "conversion", value, &[CONVERSIONS], OTHER_CONVERSIONS)?),
            b"iflag" => dd.input_flags.extend(flags("input flag", "fullblock count_bytes skip_bytes seek_bytes")?),
            b"oflag" => dd.output_flags.extend(flags("output flag", "count_bytes skip_bytes seek_bytes")?),
            b"status" => dd.status = symbols(args, "status level", value, &["none noxfer progress"], "")?.pop(),
            _ => return Err(Failure::usage(format!("unrecognized operand {}", args.charset.quote_always(&operand)))),
        }
    }
    for (one, other) in [("lcase", "ucase"), ("excl", "nocreat")] {
        if dd.converts(one) && dd.converts(other) {
            return Err(Failure::fatal(format!("cannot combine {one} and {other}")));
        }
    }
    if let Some(block) = block {
        (dd.input_block, dd.output_block) = (block, block);
        dd.keeps_blocks = !dd.converts("lcase") && !dd.converts("ucase");
    }
    dd.skip.is_bytes |= dd.input_flags.contains(&"skip_bytes");
    dd.seek.is_bytes |= dd.output_flags.contains(&"seek_bytes");
    dd.count.iter_mut().for_each(|count| count.is_bytes |= dd.input_flags.contains(&"count_bytes"));
    Ok(Box::new(dd))
}

impl Invocation for Dd {
    fn effects(&self, effects: &mut Effects) {
        self.from.iter().for_each(|name| effects.read(name));
        self.to.iter().for_each(|name| effects.write(name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let started = cx.budget().elapsed();
        let unopened = |name, errno| Failure::fatal(cx.charset.failed_action("failed to open", name, errno));
        let mut input = match &self.from {
            Some(name) => cx.open(name)?.map_err(|errno| unopened(name, errno))?,
            None => cx.stdin(),
        };
        let mut file = match &self.to {
            Some(name) => Some(cx.create(name, self.opening())?.map_err(|errno| unopened(name, errno))?),
            None => None,
        };
        self.seek(cx, file.as_ref().unwrap_or(&cx.out))?;
        let (mut read, mut written) = Default::default();
        let copied = self.skip(cx, &mut input).and_then(|()| {
            let task = cx.task;
            let out = file.as_mut().unwrap_or(&mut cx.out);
            self.copy(task, &mut input, out, &mut read, &mut written).and_then(|()| out.flush())
        });
        input.give_back();
        if let Err(errno) = copied.read_error()? {
            cx.action_error("error reading", self.from.as_deref().unwrap_or(b"standard input"), errno)?;
        }
        if self.status != Some("none") {
            let Records { whole, partial, .. } = read;
            cx.write_stderr(format!(
                "{whole}+{partial} records in\n{}+{} records out\n",
                written.whole, written.partial
            ))?;
        }
        if matches!(self.status, None | Some("progress")) {
            cx.write_stderr(transfer_line(written.bytes, cx.budget().elapsed().saturating_sub(started)))?;
        }
        Ok(cx.status())
    }
}

impl Dd {
    fn converts(&self, conversion: &str) -> bool {
        self.conversions.contains(&conversion)
    }

    fn opening(&self) -> OpenMode {
        let mode = if self.output_flags.contains(&"append") { OpenMode::APPEND } else { OpenMode::WRITE };
        let mode = if self.converts("notrunc") || self.seek.number > 0 { mode.keep_content() } else { mode };
        match (self.converts("excl"), self.converts("nocreat")) {
            (true, _) => mode.exclusive(),
            (_, true) => mode.no_create(),
            _ => mode,
        }
    }

    fn seek(&self, cx: &Context<'_>, out: &Output<'_>) -> Result<()> {
        let offset = self.seek.bytes(self.output_block);
        let Some(file) = out.stream().file() else {
            if offset == 0 || out.stream().is_null() {
                return Ok(());
            }
            return Err(Failure::unsupported("`dd seek=` on a pipe", "write to a file with of="));
        };
        if let Some(name) = self.to.as_ref().filter(|_| !self.converts("notrunc")) {
            let action = format!("failed to truncate to {offset} bytes in output file");
            let failure = |errno| Failure::fatal(cx.charset.failed_action(&action, name, errno));
            file.set_len(cx.task, offset)?.map_err(failure)?;
        }
        file.seek(file.position().saturating_add(offset));
        Ok(())
    }

    fn skip(&self, cx: &mut Context<'_>, input: &mut Input<'_>) -> Result<()> {
        let mut left = self.skip.bytes(self.input_block);
        if let Some(file) = input.file() {
            let start = file.position();
            file.seek(start.saturating_add(left));
            // An empty file gets no warning.
            let size = Some(file.metadata().size).filter(|&size| size > 0);
            left = size.map_or(0, |size| left.saturating_sub(size.saturating_sub(start)));
        } else if input.stream().is_null() {
            return Ok(());
        }
        while left > 0 && input.file().is_none() {
            let length = input.fill_at_most(left.min(1 << 16) as usize)?.len();
            if input.consume(length).is_empty() {
                break;
            }
            left -= length as u64;
        }
        if left > 0 && self.status != Some("none") {
            let name = cx.charset.quote_name(self.from.as_deref().unwrap_or(b"standard input"));
            cx.warn(bytes![name, ": cannot skip to specified offset"])?;
        }
        Ok(())
    }

    /// Reads the next block. Only a pipe gives less than it could.
    fn fill(&self, input: &mut Input<'_>, size: usize, block: &mut Vec<u8>) -> Result<()> {
        let is_pipe = input.stream().metadata().is_ok_and(|metadata| metadata.kind == Kind::Pipe);
        block.clear();
        while block.len() < size {
            let length = input.fill_at_most(size - block.len())?.len();
            block.extend_from_slice(input.consume(length));
            if length == 0 || is_pipe && !self.input_flags.contains(&"fullblock") {
                break;
            }
        }
        Ok(())
    }

    fn copy(
        &self,
        task: Task<'_>,
        input: &mut Input<'_>,
        out: &mut Output<'_>,
        read: &mut Records,
        written: &mut Records,
    ) -> Result<()> {
        let mut left = self.count.map_or(u64::MAX, |count| count.bytes(self.input_block));
        let (pads, lowers, raises) = (self.converts("sync"), self.converts("lcase"), self.converts("ucase"));
        let (mut block, mut memory, mut unblocked) = (Vec::new(), task.budget().reservation(), 0);
        let available = input.file().map_or(u64::MAX, |file| file.metadata().size);
        while left > 0 {
            task.tick()?;
            let size = left.min(self.input_block as u64);
            left -= size;
            memory.resize(size.min(available) as usize)?;
            self.fill(input, size as usize, &mut block)?;
            let length = block.len();
            if length == 0 {
                break;
            }
            read.add(length, self.input_block);
            if lowers {
                block.make_ascii_lowercase();
            } else if raises {
                block.make_ascii_uppercase();
            }
            out.write(&block)?;
            let padded = if pads { self.input_block } else { length };
            out.pad(0, padded - length)?;
            if self.keeps_blocks {
                written.add(padded, self.output_block);
            } else {
                unblocked += padded;
            }
        }
        written.add(unblocked, self.output_block);
        Ok(())
    }
}

/// `number` in the largest unit that it fills, with a decimal where there is room.
fn scaled(number: f64, base: f64, units: [&str; 4]) -> String {
    let power = (1..4).take_while(|&power| (number / base.powi(power)).round() >= base).count();
    let value = number / base.powi(power as i32 + 1);
    format!("{value:.*} {}", usize::from(value < 9.95), units[power])
}

fn transfer_line(bytes: u64, time: Duration) -> String {
    let decimal = |number| scaled(number, 1000.0, ["kB", "MB", "GB", "TB"]);
    let size = match bytes {
        1 => "1 byte".to_string(),
        ..1000 => format!("{bytes} bytes"),
        1000..1024 => format!("{bytes} bytes ({})", decimal(bytes as f64)),
        _ => format!(
            "{bytes} bytes ({}, {})",
            decimal(bytes as f64),
            scaled(bytes as f64, 1024.0, ["KiB", "MiB", "GiB", "TiB"])
        ),
    };
    let seconds = time.as_micros().max(100) as f64 / 1e6;
    format!("{size} copied, {seconds} s, {}/s\n", decimal(bytes as f64 / seconds))
}
