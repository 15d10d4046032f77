//! `base64` and `base32`: encode a file as text, and decode it.

use crate::common::base_encoding::{self, Encoding};
use crate::common::count::{CountError, CountSyntax};
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, bytes, options,
};

pub(super) const BASE64: Spec =
    Spec::new("base64", USAGE, "Encode or decode base64.", Flag::TABLE, |args| prepare(args, &base_encoding::BASE64));
pub(super) const BASE32: Spec =
    Spec::new("base32", USAGE, "Encode or decode base32.", Flag::TABLE, |args| prepare(args, &base_encoding::BASE32));
const USAGE: &str = "[OPTION]... [FILE]";

options! {
    enum Flag {
        Decode "-d --decode" "decode";
        Wrap "-w --wrap=COLS" "break encoded lines at COLS, not at 76; 0 never does";
        IgnoreGarbage "-i --ignore-garbage" "when decoding, skip what is not in the alphabet";
    }
}

struct Coder {
    encoding: &'static Encoding,
    decodes: bool,
    ignores_garbage: bool,
    /// The length of a line, or 0 for no lines.
    wrap: usize,
    file: Vec<u8>,
}

fn prepare(args: Args<'_>, encoding: &'static Encoding) -> Result<Box<dyn Invocation>> {
    let mut coder = Coder { encoding, decodes: false, ignores_garbage: false, wrap: 76, file: Vec::new() };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Decode => coder.decodes = true,
            Flag::IgnoreGarbage => coder.ignores_garbage = true,
            Flag::Wrap => {
                coder.wrap = match CountSyntax::PLAIN.parse_signed(getopt.value()).map(usize::try_from) {
                    Ok(Ok(wrap)) => wrap,
                    Err(CountError::Overflow) if !getopt.value().contains(&b'-') => 0,
                    _ => return Err(Failure::fatal(bytes!["invalid wrap size: ", args.charset.quote(getopt.value())])),
                }
            }
        }
    }
    let mut files = getopt.operands_or_stdin();
    if let Some(extra) = files.get(1) {
        return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(extra)]));
    }
    coder.file = files.swap_remove(0);
    Ok(Box::new(coder))
}

impl Invocation for Coder {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands([&self.file]);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        match cx.open_operand(&self.file)? {
            Ok(input) => {
                let out = &mut cx.out;
                let done = if self.decodes { self.decode(input, out) } else { self.encode(input, out) };
                done.read_error()?.map_err(|errno| Failure::fatal(bytes!["read error: ", errno]))?;
            }
            Err(errno) => cx.file_error(&self.file, errno)?,
        }
        Ok(cx.status())
    }
}

impl Coder {
    fn encode(&self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let group = self.encoding.group_bytes;
        let mut column = 0;
        while let at_hand @ 1.. = input.peek(group)?.len() {
            let count = if at_hand < group { at_hand } else { (at_hand - at_hand % group).min(group << 14) };
            let text = self.encoding.encode(input.consume(count));
            let mut rest = text.as_bytes();
            while self.wrap > 0 && rest.len() >= self.wrap - column {
                let line;
                (line, rest) = rest.split_at(self.wrap - column);
                out.write(line)?;
                out.write_byte(b'\n')?;
                column = 0;
            }
            out.write(rest)?;
            column += rest.len();
        }
        if self.wrap > 0 && column > 0 { out.write_byte(b'\n') } else { Ok(()) }
    }

    fn decode(&self, mut input: Input<'_>, out: &mut Output<'_>) -> Result<()> {
        let encoding = self.encoding;
        let is_kept = |&&byte: &&u8| match byte {
            b'\n' => false,
            b'=' => true,
            _ => !self.ignores_garbage || encoding.value(byte).is_some(),
        };
        let mut digits = Vec::new();
        while let Some(block) = input.block()? {
            digits.extend(block.iter().filter(is_kept));
            let whole = digits.len() - digits.len() % encoding.group_digits;
            self.decode_groups(&digits[..whole], out)?;
            digits.drain(..whole);
        }
        match digits.last() {
            // Padding that is cut short is an error, and base32 gives nothing of such a group.
            Some(b'=') if std::ptr::eq(encoding, &base_encoding::BASE32) => digits = vec![b'='],
            Some(b'=') | None => {}
            Some(_) => digits.resize(encoding.group_digits, b'='),
        }
        self.decode_groups(&digits, out)
    }

    fn decode_groups(&self, digits: &[u8], out: &mut Output<'_>) -> Result<()> {
        let mut groups = digits.chunks(self.encoding.group_digits);
        let mut is_valid = true;
        out.append(|out| is_valid = groups.all(|group| self.encoding.decode_group(group, out)))?;
        if is_valid { Ok(()) } else { Err(Failure::fatal("invalid input")) }
    }
}
