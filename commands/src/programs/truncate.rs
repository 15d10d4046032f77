//! `truncate`: cuts files short or fills them up with zeros.

use bstr::ByteSlice;
use wentle_vfs::{Errno, OpenMode};

use crate::common::count::CountSyntax;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("truncate", "OPTION... FILE...", "Cut files short or fill them up with zeros.", Flag::TABLE, prepare)
        .details("SIZE may end in K, M or G, and start with + - < > / or %: add, take away, at most, at least,\nround down or round up.");

options! {
    enum Flag {
        NoCreate "-c --no-create" "make no file";
        Blocks "-o --io-blocks" "SIZE counts blocks of 4,096 bytes";
        Reference "-r --reference=FILE" "start from the size of FILE";
        Size "-s --size=SIZE" "the size, or a change to it";
    }
}

const BLOCK: i64 = 4096;

#[derive(Default)]
struct Truncate {
    size: Option<(Relation, i64)>,
    reference: Option<Vec<u8>>,
    counts_blocks: bool,
    never_creates: bool,
    files: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Exactly,
    Add,
    AtMost,
    AtLeast,
    RoundDown,
    RoundUp,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut truncate = Truncate::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::NoCreate => truncate.never_creates = true,
            Flag::Blocks => truncate.counts_blocks = true,
            Flag::Reference => truncate.reference = Some(getopt.value().to_vec()),
            Flag::Size => {
                let earlier = truncate.size.map_or(Relation::Exactly, |(relation, _)| relation);
                truncate.size = Some(parse_size(args, getopt.value(), earlier)?);
            }
        }
    }
    let [size, reference, blocks] =
        ["--size", "--reference", "--io-blocks"].map(|name| args.charset.quote(name.as_bytes()));
    let complaint = match (truncate.size, &truncate.reference) {
        (None, None) => format!("you must specify either {size} or {reference}"),
        (Some((Relation::Exactly, _)), Some(_)) => format!("you must specify a relative {size} with {reference}"),
        (None, _) if truncate.counts_blocks => format!("{blocks} was specified but {size} was not"),
        _ => {
            truncate.files = getopt.required_operands("missing file operand")?;
            return Ok(Box::new(truncate));
        }
    };
    Err(Failure::usage(complaint))
}

/// A size without a prefix keeps the relation of an `earlier` one.
fn parse_size(args: Args<'_>, text: &[u8], earlier: Relation) -> Result<(Relation, i64)> {
    let (mut relation, text) = match text.trim_ascii_start() {
        [b'<', rest @ ..] => (Relation::AtMost, rest),
        [b'>', rest @ ..] => (Relation::AtLeast, rest),
        [b'/', rest @ ..] => (Relation::RoundDown, rest),
        [b'%', rest @ ..] => (Relation::RoundUp, rest),
        rest => (earlier, rest),
    };
    let text = text.trim_ascii_start();
    if text.starts_with_str("+") || text.starts_with_str("-") {
        if relation != Relation::Exactly {
            return Err(Failure::usage("multiple relative modifiers specified"));
        }
        relation = Relation::Add;
    }
    match CountSyntax::new("EgGkKmMPQRtTYZ").parse_signed(text) {
        Ok(0) if matches!(relation, Relation::RoundDown | Relation::RoundUp) => Err(Failure::fatal("division by zero")),
        Ok(size) => Ok((relation, size)),
        Err(error) => Err(Failure::fatal(bytes!["Invalid number: ", args.charset.quote(text), error.reason()])),
    }
}

impl Invocation for Truncate {
    fn effects(&self, effects: &mut Effects) {
        self.reference.iter().for_each(|file| effects.list(file));
        self.files.iter().for_each(|file| effects.write(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut base = None;
        if let Some(file) = &self.reference {
            let found =
                cx.fs.stat(file)?.map_err(|it| Failure::fatal(cx.charset.failed_action("cannot stat", file, it)))?;
            // Seeking to the end of a directory on ext4 gives the largest offset.
            base = Some(if found.is_dir() { i64::MAX } else { found.size.cast_signed() });
        }
        let mode = OpenMode::WRITE.keep_content();
        for name in &self.files {
            let quoted = cx.charset.quote_always(name);
            let output = match cx.create(name, if self.never_creates { mode.no_create() } else { mode })? {
                Ok(output) => output,
                Err(Errno::NotFound) if self.never_creates => continue,
                Err(errno) => {
                    cx.error(format!("cannot open {quoted} for writing: {errno}"))?;
                    continue;
                }
            };
            let file = output.stream().file();
            match self.new_size(base.unwrap_or(file.map_or(0, |file| file.metadata().size.cast_signed()))) {
                Ok(size) => {
                    if let Err(errno) = file.map_or(Ok(Err(Errno::Invalid)), |file| file.set_len(cx.task, size))? {
                        cx.error(format!("failed to truncate {quoted} at {size} bytes: {errno}"))?;
                    }
                }
                Err(overflow) => cx.error(format!("overflow {overflow} file {quoted}"))?,
            }
        }
        Ok(cx.status())
    }
}

impl Truncate {
    /// The size that a file of `old` bytes gets, or the words for what overflowed.
    fn new_size(&self, old: i64) -> Result<u64, String> {
        let (relation, count) = self.size.unwrap_or((Relation::Add, 0));
        let unit = if self.counts_blocks { BLOCK } else { 1 };
        let size = count.checked_mul(unit).ok_or_else(|| format!("in {count} * {unit} byte blocks for"))?;
        let new = match relation {
            Relation::Exactly => Some(size),
            Relation::Add => old.checked_add(size),
            Relation::AtMost => Some(old.min(size)),
            Relation::AtLeast => Some(old.max(size)),
            Relation::RoundDown => Some(old - old % size),
            Relation::RoundUp => old.checked_add((size - old % size) % size),
        };
        Ok(new.ok_or("extending size of")?.max(0).cast_unsigned())
    }
}
