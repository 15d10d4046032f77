//! `md`: reads Markdown by its structure, so that a model can take one section and not a whole file.

mod cycles;
mod document;
mod front_matter;
mod imports;
mod links;
mod nesting;
mod outline;
mod section;
mod yaml;

use wentle_vfs::Errno;

use super::jq::{Value, compact_json};
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Shows, Spec, bytes, options,
};
use document::Document;

pub(super) const SPEC: Spec = Spec::new(
    "md",
    "outline|section HEADING|meta|links|imports [OPTION]... [FILE]...",
    "Read Markdown by its structure.",
    Flag::TABLE,
    prepare,
)
.details(
    "  md outline FILE...          FIRST,LAST and heading; the range suits sed -n FIRST,LASTp
  md section HEADING FILE...  that section's source, with its subsections
  md meta FILE...             the YAML front matter as one line of JSON; {} if there is none
  md links FILE...            line, kind, target and text of each link
  md imports FILE             state, target and place of each @path import, breadth first

Fields are separated by tabs. With no FILE, or for -, the standard input is read.
HEADING may differ in case, markup and punctuation. To pick among equal headings, write
'Parent > Child', '### Child' or a link's anchor such as '#child-1'.",
)
.shows(Shows::Marked)
.without_original(
    "md outline|section HEADING|meta|links|imports FILE: To read part of a Markdown file, list its headings with \
     `md outline`, then print one with `md section`. `md meta` gives front matter as JSON.",
);

options! {
    enum Flag {
        WithName "-H --with-filename" "name the file even if there is only one";
        WithoutName "-h --no-filename" "never name the file";
        Level "-L --level=N" "outline only the headings of levels 1 to N";
    }
}

const DEEPEST_LEVEL: usize = 6;
const SUBCOMMANDS: &str = "use outline, section, meta, links or imports";

/// Prints one aspect of each file.
struct Md {
    view: View,
    files: Vec<Vec<u8>>,
    is_labelled: bool,
}

enum View {
    Outline { deepest: usize },
    Section { heading: String },
    Meta,
    Links,
}

/// What is wrong with one file. The files after it are still read.
struct Problem {
    line: Option<usize>,
    message: String,
}

/// The inner error is the file's; the outer one ends the program.
type Checked<T = ()> = Result<Result<T, Problem>>;

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut is_labelled, mut level) = (None, None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::WithName => is_labelled = Some(true),
            Flag::WithoutName => is_labelled = Some(false),
            Flag::Level => level = Some(parse_level(args, getopt.value())?),
        }
    }
    let mut operands = getopt.operands().into_iter();
    let subcommand = operands.next().ok_or_else(|| Failure::usage(format!("missing subcommand; {SUBCOMMANDS}")))?;
    let view = match subcommand.as_slice() {
        b"outline" => View::Outline { deepest: level.unwrap_or(DEEPEST_LEVEL) },
        b"section" | b"meta" | b"links" | b"imports" if level.is_some() => {
            return Err(Failure::usage("--level is only for outline"));
        }
        b"section" => {
            let heading = operands.next().ok_or_else(|| Failure::usage("section needs a heading, and then a file"))?;
            View::Section { heading: String::from_utf8_lossy(&heading).into_owned() }
        }
        b"meta" => View::Meta,
        b"links" => View::Links,
        b"imports" if operands.len() > 1 => return Err(Failure::usage("imports starts from one file")),
        b"imports" => return Ok(Box::new(imports::Imports { root: operands.next().unwrap_or_else(|| b"-".into()) })),
        other => {
            return Err(Failure::usage(format!("unknown subcommand {}; {SUBCOMMANDS}", args.charset.quote(other))));
        }
    };
    let files: Vec<_> = if operands.len() == 0 { vec![b"-".into()] } else { operands.collect() };
    Ok(Box::new(Md { view, is_labelled: is_labelled.unwrap_or(files.len() > 1), files }))
}

fn parse_level(args: Args<'_>, value: &[u8]) -> Result<usize> {
    let level = str::from_utf8(value).ok().and_then(|digits| digits.parse().ok());
    level
        .filter(|level| (1..=DEEPEST_LEVEL).contains(level))
        .ok_or_else(|| Failure::usage(format!("invalid level {}; use 1 to {DEEPEST_LEVEL}", args.charset.quote(value))))
}

impl Invocation for Md {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for name in &self.files {
            let printed = match cx.open_operand(name)? {
                Ok(input) => self.print(cx, name, input)?,
                Err(errno) => Err(errno.into()),
            };
            if let Err(problem) = printed {
                cx.error(problem.describe(cx, name))?;
            }
        }
        Ok(cx.status())
    }
}

impl Md {
    fn print(&self, cx: &mut Context<'_>, name: &[u8], mut input: Input<'_>) -> Checked {
        let document = match input.read_to_end().read_error()? {
            Ok(source) => Document::new(cx, source)?,
            Err(errno) => return Ok(Err(errno.into())),
        };
        let label = self.is_labelled.then_some(name);
        let prefix = label.map(|name| bytes![name, "\t"]).unwrap_or_default();
        let meta = document.meta()?;
        // Front matter that lacks its end can swallow headings, so every view mentions a fault in it.
        if let (Err(problem), false) = (&meta, matches!(self.view, View::Meta)) {
            cx.warn(problem.describe(cx, name))?;
        }
        let printed = match (&self.view, meta) {
            (View::Outline { deepest }, _) => outline::print(cx, &document, *deepest, &prefix)?,
            (View::Section { heading }, _) => section::print(cx, &document, heading, label)?,
            (View::Links, _) => links::print(cx, &document, &prefix)?,
            (View::Meta, Ok(meta)) => Ok(print_meta(cx, meta, label)?),
            (View::Meta, Err(problem)) => Err(problem),
        };
        if printed.is_ok() {
            input.mark_shown();
        }
        Ok(printed)
    }
}

fn print_meta(cx: &mut Context<'_>, meta: Value, label: Option<&[u8]>) -> Result<()> {
    let value = match label {
        Some(name) => Value::object([("file", Value::lossy(name)), ("meta", meta)]),
        None => meta,
    };
    cx.out.write(compact_json(&value, cx.task)? + "\n")
}

impl Problem {
    fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    fn describe(&self, cx: &Context<'_>, name: &[u8]) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", cx.charset.quote_name(name), self.message)
    }
}

impl From<Errno> for Problem {
    fn from(errno: Errno) -> Self {
        Self::new(errno.to_string())
    }
}
