//! `cat`: copies files to the standard output, and can number lines and show invisible characters.

use wentle_vfs::OpenMode;

use wentle_vfs::Errno;

use crate::common::decimal::push_decimal;
use crate::common::excerpt;
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new("cat", "[OPTION]... [FILE]...", "Print files in turn.", Flag::TABLE, prepare);

options! {
    enum Flag {
        NumberNonblank "-b --number-nonblank" "number the lines that are not empty";
        Number "-n --number" "number every line";
        Squeeze "-s --squeeze-blank" "print one empty line for a run of them";
        Nonprinting "-v --show-nonprinting" "show control and non-ASCII bytes as ^X and M-X";
        Ends "-E --show-ends" "mark the end of each line with $";
        Tabs "-T --show-tabs" "show tabs as ^I";
        All "-A --show-all" "the same as -vET";
        NonprintingAndEnds "-e" "the same as -vE";
        NonprintingAndTabs "-t" "the same as -vT";
        Unbuffered "-u" "changes nothing";
    }
}

struct Cat {
    style: Style,
    files: Vec<Vec<u8>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
struct Style {
    numbering: Numbering,
    squeeze: bool,
    nonprinting: bool,
    ends: bool,
    tabs: bool,
}

/// Ordered so that the stronger option wins, whichever comes first.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Numbering {
    #[default]
    None,
    All,
    Nonblank,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut style = Style::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::NumberNonblank => style.numbering = Numbering::Nonblank,
            Flag::Number => style.numbering = style.numbering.max(Numbering::All),
            Flag::Squeeze => style.squeeze = true,
            Flag::Nonprinting => style.nonprinting = true,
            Flag::Ends => style.ends = true,
            Flag::Tabs => style.tabs = true,
            Flag::All => (style.nonprinting, style.ends, style.tabs) = (true, true, true),
            Flag::NonprintingAndEnds => (style.nonprinting, style.ends) = (true, true),
            Flag::NonprintingAndTabs => (style.nonprinting, style.tabs) = (true, true),
            Flag::Unbuffered => {}
        }
    }
    Ok(Box::new(Cat { style, files: getopt.operands_or_stdin() }))
}

impl Invocation for Cat {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if let Err(errno) = cx.out.stream().metadata() {
            return Err(Failure::fatal(bytes!["standard output: ", errno]));
        }
        let mut printer = Printer { style: self.style, line_number: 0, newlines: 1, held_return: false };
        for name in &self.files {
            let copied = match cx.open_operand(name)? {
                Ok(input) if feeds_itself(cx, &input) => {
                    cx.error(bytes![cx.charset.quote_name(name), ": input file is output file"])?;
                    continue;
                }
                Ok(input) => printer.copy(cx, input).read_error()?,
                Err(errno) => Err(errno),
            };
            if let Err(errno) = copied {
                cx.file_error(name, errno)?;
            }
        }
        if printer.held_return {
            cx.out.write_byte(b'\r')?;
        }
        if excerpt::used_closed_stdin(cx, &self.files) {
            cx.error(bytes!["closing standard input: ", Errno::BadDescriptor])?;
        }
        Ok(cx.status())
    }
}

/// Whether copying would never end, because the output lands ahead of the input in the same file.
fn feeds_itself(cx: &Context<'_>, input: &Input<'_>) -> bool {
    input.file().zip(cx.out.stream().file()).is_some_and(|(from, to)| {
        let writes_at = if to.open_mode() == OpenMode::APPEND { to.metadata().size } else { to.position() };
        from.metadata().inode == to.metadata().inode && from.position() < writes_at
    })
}

/// Its state runs on from one file into the next, as a line can.
struct Printer {
    style: Style,
    line_number: u64,
    /// How many newlines in a row came last. The start counts as one.
    newlines: u64,
    /// Under `-E` a carriage return shows as `^M` only before a newline, which may be in the next block.
    held_return: bool,
}

impl Printer {
    fn copy(&mut self, cx: &mut Context<'_>, mut input: Input<'_>) -> Result<()> {
        while let Some(block) = input.block()? {
            if self.style == Style::default() {
                cx.out.write(block)?;
            } else {
                for piece in block.split_inclusive(|&byte| byte == b'\n') {
                    cx.out.append(|out| self.print(piece, out))?;
                }
            }
            cx.out.flush()?;
        }
        Ok(())
    }

    /// Prints a line, or the part of one that is in a block.
    fn print(&mut self, piece: &[u8], out: &mut Vec<u8>) {
        let text = piece.strip_suffix(b"\n").unwrap_or(piece);
        if text.is_empty() && self.style.squeeze && self.newlines >= 2 {
            return;
        }
        let is_numbered = match self.style.numbering {
            Numbering::None => false,
            Numbering::All => true,
            Numbering::Nonblank => !text.is_empty(),
        };
        if is_numbered && self.newlines > 0 {
            self.line_number += 1;
            push_decimal(out, self.line_number, 6);
            out.push(b'\t');
        }
        if !text.is_empty() {
            self.newlines = 0;
            self.print_text(text, out);
        }
        if text.len() < piece.len() {
            self.newlines += 1;
            if self.style.ends {
                out.extend_from_slice(if std::mem::take(&mut self.held_return) { b"^M$" } else { b"$" });
            }
            out.push(b'\n');
        }
    }

    fn print_text(&mut self, mut text: &[u8], out: &mut Vec<u8>) {
        let Style { nonprinting, ends, tabs, .. } = self.style;
        if self.held_return {
            out.push(b'\r');
        }
        self.held_return = ends && !nonprinting && text.ends_with(b"\r");
        text = &text[..text.len() - usize::from(self.held_return)];
        if !nonprinting && !tabs {
            return out.extend_from_slice(text);
        }
        for &byte in text {
            if if byte == b'\t' { tabs } else { nonprinting } {
                push_visible(byte, out);
            } else {
                out.push(byte);
            }
        }
    }
}

pub(super) fn push_visible(byte: u8, out: &mut Vec<u8>) {
    if !byte.is_ascii() {
        out.extend_from_slice(b"M-");
    }
    match byte & 0x7f {
        control if control.is_ascii_control() => out.extend_from_slice(&[b'^', control ^ 0x40]),
        printable => out.push(printable),
    }
}
