//! `rev`: reverses the characters of each line.

use crate::common::charset::{Char, Charset};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new("rev", "[FILE]...", "Print each line backwards.", Flag::TABLE, prepare);

options! {
    enum Flag {
        "-V --version" "this is wentle's rev, which behaves as that of util-linux 2.38";
        "-h" "use --help";
    }
}

struct Rev {
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut getopt = args.getopt::<Flag>();
    getopt.next_flag()?;
    Ok(Box::new(Rev { files: getopt.operands() }))
}

impl Invocation for Rev {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|name| effects.read(name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut has_failed = self.files.is_empty() && !reverse(cx, b"stdin", cx.stdin())?;
        for name in &self.files {
            has_failed |= !match cx.open(name)? {
                Ok(input) => reverse(cx, name, input)?,
                Err(errno) => {
                    cx.write_stderr_now(bytes!["rev: cannot open ", name, ": ", errno, "\n"]).map(|()| false)?
                }
            };
        }
        Ok(has_failed.into())
    }
}

/// Says whether it got to the end. It gives up at a line that is not text in the locale.
fn reverse(cx: &mut Context<'_>, name: &[u8], mut input: Input<'_>) -> Result<bool> {
    let mut number = 0u64;
    let complaint = loop {
        let line = match input.line(b'\n').read_error()? {
            Ok(Some(line)) => line,
            Ok(None) => return Ok(true),
            Err(errno) => break errno.to_string(),
        };
        if line.contains(&0) {
            return Err(Failure::unsupported("rev on a line with a NUL byte", "remove those first with `tr -d '\\0'`"));
        }
        let (text, end) = line.split_at(line.len() - usize::from(line.ends_with(b"\n")));
        if text.is_ascii() {
            cx.out.append(|out| out.extend(text.iter().rev()))?;
        } else {
            // A character that the end of the file cuts short is dropped without a word.
            let is_text = str::from_utf8(line).err().is_none_or(|error| error.error_len().is_none());
            if !is_text || cx.charset == Charset::Bytes {
                break "Invalid or incomplete multibyte or wide character".to_owned();
            }
            let chars = cx.charset.chars(text).rev().filter(|c| matches!(c, Char::Valid(_)));
            cx.out.append(|out| chars.for_each(|c| c.push_to(out)))?;
        }
        cx.out.write(end)?;
        number += 1;
    };
    cx.write_stderr_now(bytes!["rev: ", name, ": ", number, ": ", complaint, "\n"]).map(|()| false)
}
