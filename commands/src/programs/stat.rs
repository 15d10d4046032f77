//! `stat`: prints the attributes of files.

use bstr::ByteSlice;
use wentle_vfs::{Kind, Metadata, Time};

use crate::common::field::Field;
use crate::common::identity::{DISK, DISK_NUMBER, USER_ID, USER_NAME, device_numbers};
use crate::common::mode::mode_string;
use crate::common::quote::{Quoter, Style};
use crate::common::time::{Dialect, Zone};
use crate::getopt::match_word;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Output, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("stat", "[OPTION]... FILE...", "Print the attributes of files.", Flag::TABLE, prepare).details(
        "In FORMAT: %n name, %N quoted name and target, %s size, %F type, %a and %A permissions, %U and %G owner, \
         %h links, %i inode, %b blocks, %y and %Y time of modification, %x and %X of access, %z and %Z of change.",
    );

options! {
    enum Flag {
        Dereference "-L --dereference" "follow links";
        FileSystem "-f --file-system" "there is no disk to describe, so this only reports a file that is missing";
        Format "-c --format=FORMAT" "print FORMAT and a newline for each file";
        Printf "--printf=FORMAT" "the same with backslash escapes, and with no newline";
        Terse "-t --terse" "print one line of numbers";
        Cached "--cached=MODE" "changes nothing";
    }
}

const TERSE: &str = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n";

#[derive(Default)]
struct Stat {
    files: Vec<Vec<u8>>,
    follows: bool,
    describes_disks: bool,
    /// `None` is the long form.
    format: Option<Vec<u8>>,
    has_escapes: bool,
    end: &'static str,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut this = Stat::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::FileSystem => this.describes_disks = true,
            Flag::Dereference => this.follows = true,
            Flag::Format => (this.format, this.has_escapes, this.end) = (Some(getopt.value().to_vec()), false, "\n"),
            Flag::Printf => (this.format, this.has_escapes, this.end) = (Some(getopt.value().to_vec()), true, ""),
            Flag::Terse => this.format = this.format.or_else(|| Some(TERSE.into())),
            Flag::Cached => drop(getopt.choice("--cached", &[("default", 0), ("never", 1), ("always", 2)])?),
        }
    }
    this.files = getopt.operands();
    if this.files.is_empty() { Err(Failure::usage("missing operand")) } else { Ok(Box::new(this)) }
}

impl Invocation for Stat {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().filter(|&name| name != b"-").for_each(|name| effects.list(name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if self.describes_disks {
            return self.files.iter().try_for_each(|name| refuse_disk(cx, name)).map(|()| cx.status());
        }
        let (style, zone) = (self.quoting_style(cx)?, cx.zone());
        for name in &self.files {
            let found = match name.as_slice() {
                b"-" => cx.descriptors.stream(0).metadata(),
                _ if self.follows => cx.fs.stat(name)?,
                _ => cx.fs.lstat(name)?,
            };
            match found {
                Ok(metadata) => {
                    let file = Subject { name, metadata, quoter: Quoter::new(style, cx.charset), zone: &zone };
                    match &self.format {
                        Some(format) => self.print(cx, format, &file)?,
                        None => self.print(cx, long_format(metadata.kind).as_bytes(), &file)?,
                    }
                }
                Err(errno) if name == b"-" => cx.error(bytes!["cannot stat standard input: ", errno])?,
                Err(errno) => cx.error(bytes!["cannot stat ", cx.charset.quote_always(name), ": ", errno])?,
            }
        }
        Ok(cx.status())
    }
}

/// Gives the real error for a file that is missing, and otherwise stops the call.
fn refuse_disk(cx: &mut Context<'_>, name: &[u8]) -> Result<()> {
    match cx.fs.stat(name)? {
        Err(errno) if name != b"-" => cx.action_error("cannot read file system information for", name, errno),
        _ => Err(Failure::unsupported(
            "`stat -f`",
            "there is no disk to describe; for a format use -c, as in `stat -c %s FILE`",
        )),
    }
}

impl Stat {
    /// Names are quoted only if the format has a `%N` with no flags or width.
    fn quoting_style(&self, cx: &mut Context<'_>) -> Result<Style> {
        if !self.format.as_ref().is_some_and(|format| format.contains_str("%N")) {
            return Ok(Style::Literal);
        }
        let Some(value) = cx.var("QUOTING_STYLE") else { return Ok(Style::ShellEscapeAlways) };
        match_word(&value, Style::NAMED).or_else(|_| {
            let value = cx.charset.quote(&value);
            cx.warn(format!("ignoring invalid value of environment variable QUOTING_STYLE: {value}"))?;
            Ok(Style::ShellEscapeAlways)
        })
    }

    fn print(&self, cx: &mut Context<'_>, mut format: &[u8], file: &Subject<'_>) -> Result<()> {
        while let Some(&byte) = format.split_off_first() {
            match byte {
                b'%' => format = directive(cx, format, file)?,
                b'\\' if self.has_escapes => {
                    let byte = escape(cx, &mut format)?;
                    cx.out.write_byte(byte)?;
                }
                _ => cx.out.write_byte(byte)?,
            }
        }
        cx.out.write(self.end)
    }
}

fn long_format(kind: Kind) -> String {
    let links = if kind == Kind::Device { "%-5h Device type: %Hr,%Lr" } else { "%h" };
    format!(
        "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: %Hd,%Ld\tInode: %-10i  Links: {links}\n\
         Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w\n"
    )
}

/// Takes the escape after a backslash from `rest`.
fn escape(cx: &mut Context<'_>, rest: &mut &[u8]) -> Result<u8> {
    let (radix, most) = match **rest {
        [b'0'..=b'7', ..] => (8, 3),
        [b'x', digit, ..] if digit.is_ascii_hexdigit() => {
            *rest = &rest[1..];
            (16, 2)
        }
        [] => return cx.warn("warning: backslash at end of format").map(|()| b'\\'),
        [letter, ..] => {
            *rest = &rest[1..];
            return match b"abefnrtv\"\\".find_byte(letter) {
                Some(at) => Ok(b"\x07\x08\x1b\x0c\n\r\t\x0b\"\\"[at]),
                None => cx.warn(bytes!["warning: unrecognized escape '\\", [letter], "'"]).map(|()| letter),
            };
        }
    };
    let digits: Vec<_> = rest.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix)).collect();
    *rest = &rest[digits.len()..];
    Ok(digits.iter().fold(0, |value, digit| value * radix + digit) as u8)
}

/// Prints the directive after a `%`, and gives what follows it.
fn directive<'a>(cx: &mut Context<'_>, text: &'a [u8], file: &Subject<'_>) -> Result<&'a [u8]> {
    let (mut field, after) = Field::parse(text, b"'-+ #0I");
    let written = &text[..text.len() - after.len()];
    let (letters, rest) = after.split_at(match after {
        [b'H' | b'L', b'd' | b'r', ..] => 2,
        _ => after.len().min(1),
    });
    match letters {
        b"" | b"%" if written.is_empty() => cx.out.write_byte(b'%')?,
        b"" | b"%" => {
            let directive = cx.charset.quote(&bytes!["%", written, letters]);
            return Err(Failure::fatal(format!("{directive}: invalid directive")));
        }
        b"m" => return Err(Failure::unsupported("`stat`'s %m", "there are no disks; `help` lists the mounts")),
        b"C" => {
            let name = cx.charset.quote_always(file.name);
            cx.error(format!("failed to get security context of {name}: Operation not supported"))?;
            field.text(&mut cx.out, "?")?;
        }
        b"N" => {
            field.text(&mut cx.out, file.quoter.quote(file.name))?;
            if file.metadata.is_link() {
                cx.out.write(" -> ")?;
                field.text(&mut cx.out, file.quoter.quote(&cx.fs.read_link(file.name)?.unwrap_or_default()))?;
            }
        }
        _ => {
            if matches!(letters, b"W" | b"X" | b"Y" | b"Z") && written.ends_with(b".") {
                field.precision = Some(9);
            }
            file.describe(&mut cx.out, field, letters)?;
        }
    }
    Ok(rest)
}

struct Subject<'a> {
    name: &'a [u8],
    metadata: Metadata,
    quoter: Quoter,
    zone: &'a Zone,
}

impl Subject<'_> {
    fn describe(&self, out: &mut Output<'_>, field: Field, letters: &[u8]) -> Result<()> {
        let file = &self.metadata;
        let (major, minor) = device_numbers(file);
        let (type_bits, type_name) = match file.kind {
            Kind::File if file.size == 0 => (0o100000, "regular empty file"),
            Kind::File => (0o100000, "regular file"),
            Kind::Directory => (0o40000, "directory"),
            Kind::Link => (0o120000, "symbolic link"),
            Kind::Device => (0o20000, "character special file"),
            Kind::Pipe => (0o10000, "fifo"),
        };
        match letters {
            b"a" => field.octal(out, file.mode),
            b"A" => field.text(out, mode_string(file.kind, file.mode)),
            b"b" => field.unsigned(out, file.blocks()),
            b"B" => field.unsigned(out, 512),
            b"d" => field.unsigned(out, DISK_NUMBER.into()),
            b"Hd" => field.unsigned(out, DISK.0.into()),
            b"Ld" => field.unsigned(out, DISK.1.into()),
            b"D" => field.hex(out, DISK_NUMBER),
            b"f" => field.hex(out, type_bits | file.mode),
            b"F" => field.text(out, type_name),
            b"g" | b"u" => field.unsigned(out, USER_ID.into()),
            b"G" | b"U" => field.text(out, USER_NAME),
            b"h" => field.unsigned(out, file.links),
            b"i" => field.unsigned(out, file.inode),
            b"n" => field.text(out, self.name),
            b"o" => field.unsigned(out, 4096),
            b"s" => field.unsigned(out, file.size),
            b"r" => field.unsigned(out, (major << 8 | minor).into()),
            b"Hr" => field.unsigned(out, major.into()),
            b"Lr" => field.unsigned(out, minor.into()),
            b"R" => field.hex(out, major << 8 | minor),
            b"t" => field.hex(out, major),
            b"T" => field.hex(out, minor),
            b"w" => field.text(out, "-"),
            b"x" => field.text(out, self.date(file.accessed)?),
            b"y" => field.text(out, self.date(file.modified)?),
            b"z" => field.text(out, self.date(file.changed)?),
            b"W" => seconds(out, field, Time(0)),
            b"X" => seconds(out, field, file.accessed),
            b"Y" => seconds(out, field, file.modified),
            b"Z" => seconds(out, field, file.changed),
            _ => out.write_byte(b'?'),
        }
    }

    fn date(&self, time: Time) -> Result<Vec<u8>> {
        Ok(self.zone.local(time.seconds(), time.nanos()).format(b"%Y-%m-%d %H:%M:%S.%N %z", Dialect::Coreutils)?)
    }
}

/// Writes the seconds since 1970, with as many decimals as the precision asks for.
fn seconds(out: &mut Output<'_>, field: Field, time: Time) -> Result<()> {
    let Some(decimals @ 1..) = field.precision else {
        return Field { precision: None, ..field }.signed(out, time.seconds());
    };
    if decimals > 9 && field.width > 0 {
        return Err(Failure::unsupported("a width with more than nine decimals in `stat`", "use a precision of 9"));
    }
    let nanos = time.0.unsigned_abs();
    let mut digits = format!("{}.{:09}", nanos / 1_000_000_000, nanos % 1_000_000_000);
    digits.truncate(digits.len() - 9usize.saturating_sub(decimals));
    field.decimal(out, if time.0 < 0 { "-" } else { field.sign }, &digits, decimals.saturating_sub(9))
}
