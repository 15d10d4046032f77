//! `fmt`: refills paragraphs. Like the real one, it counts bytes.

mod breaks;
mod paragraphs;

use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::common::excerpt::cannot_open;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("fmt", "[-WIDTH] [OPTION]... [FILE]...", "Refill paragraphs to 75 columns.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Crown "-c --crown-margin" "keep the indentation of a paragraph's first two lines";
        Prefix "-p --prefix=TEXT" "refill only the lines that start with TEXT, and keep it on each";
        Split "-s --split-only" "break long lines, and join none";
        Tagged "-t --tagged-paragraph" "like -c, where the first line must be indented unlike the second";
        Uniform "-u --uniform-spacing" "put one space after a word, and two after a sentence";
        Width "-w --width=WIDTH" "make no line wider than WIDTH";
        Goal "-g --goal=WIDTH" "aim for WIDTH, not for 93% of the most";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "a number, as the first argument, is the same as -w";
    }
}

const USUAL_WIDTH: usize = 75;
const GREATEST_WIDTH: usize = 2500;

/// Which lines make up a paragraph. Ordered so that the stronger option wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Block,
    Tagged,
    Crown,
    SingleLine,
}

struct Prefix {
    /// Without the spaces around it.
    text: Vec<u8>,
    spaces_before: usize,
    /// With the spaces after it.
    width: usize,
}

struct Fmt {
    shape: Shape,
    is_uniform: bool,
    prefix: Prefix,
    width: usize,
    goal: usize,
    files: Vec<Vec<u8>>,
}

fn prepare(mut args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut shape, mut is_uniform, mut prefix, mut width, mut goal) = (Shape::Block, false, &b""[..], None, None);
    if let Some(word @ [b'-', b'0'..=b'9', ..]) = args.words.first().map(Vec::as_slice) {
        (width, args) = (Some(&word[1..]), args.skip(1));
    }
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Crown => shape = shape.max(Shape::Crown),
            Flag::Tagged => shape = shape.max(Shape::Tagged),
            Flag::Split => shape = Shape::SingleLine,
            Flag::Uniform => is_uniform = true,
            Flag::Prefix => prefix = getopt.value(),
            Flag::Width => width = Some(getopt.value()),
            Flag::Goal => goal = Some(getopt.value()),
            Flag::Digit => {
                let advice = "; -WIDTH is recognized only when it is the first\noption; use -w N instead";
                return Err(Failure::usage(bytes!["invalid option -- ", getopt.name()[1..], advice]));
            }
        }
    }
    let width =
        width.map(|text| number(text, GREATEST_WIDTH, "Numerical result out of range", args.charset)).transpose()?;
    let most = width.unwrap_or(USUAL_WIDTH);
    let goal =
        goal.map(|text| number(text, most, "Value too large for defined data type", args.charset)).transpose()?;
    let width = width.or(goal.map(|goal| goal + 10)).unwrap_or(USUAL_WIDTH);
    let goal = goal.unwrap_or(width * 187 / 200);
    Ok(Box::new(Fmt { shape, is_uniform, prefix: Prefix::new(prefix), width, goal, files: getopt.operands_or_stdin() }))
}

fn number(text: &[u8], most: usize, too_large: &str, charset: Charset) -> Result<usize> {
    let message = bytes!["invalid width: ", charset.quote(text)];
    match CountSyntax::PLAIN.parse_saturating(text) {
        Ok(number) if number <= most as u64 => Ok(number as usize),
        Ok(_) => Err(Failure::fatal(bytes![message, ": ", too_large])),
        Err(_) => Err(Failure::fatal(message)),
    }
}

impl Prefix {
    fn new(given: &[u8]) -> Self {
        let spaces_before = given.iter().take_while(|&&byte| byte == b' ').count();
        let rest = &given[spaces_before..];
        let end = rest.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        Self { text: rest[..end].to_vec(), spaces_before, width: rest.len() }
    }
}

impl Invocation for Fmt {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for name in &self.files {
            match cx.open_operand(name)? {
                Ok(input) => match paragraphs::refill(&self, cx, input).read_error()? {
                    Ok(()) => {}
                    Err(errno) if name == b"-" => cx.error(bytes!["read error: ", errno])?,
                    Err(errno) => cx.error(bytes!["error reading ", cx.charset.quote_always(name), ": ", errno])?,
                },
                Err(errno) => cannot_open(cx, name, errno)?,
            }
        }
        Ok(cx.status())
    }
}
