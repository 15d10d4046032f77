//! `find`: walks trees, and tests and acts on each file as an expression says.

mod criteria;
mod exec;
mod expression;
mod format;
mod grammar;
mod long;
mod options;
mod outputs;
mod parser;
mod regex_type;
mod search;

use wentle_vfs::{Access, Errno, Metadata};

use self::exec::Manner;
use self::expression::{DAY, Expression, Origin, Reference, SECOND, Settings, Setup};
use self::options::Word;
use self::outputs::{Outputs, failure};
use self::parser::Parser;
use self::search::Search;
use crate::common::time::{Moment, parse_date};
use crate::common::walk::Links;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Shows, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new(
    "find",
    "[-H|-L|-P] [PATH]... [EXPRESSION]",
    "Walk each PATH, or the working directory, and print the files for which EXPRESSION holds.",
    Word::TABLE,
    prepare,
)
.details("Group with \\( and \\). A comma evaluates both sides. Directories are listed in byte order.")
.shows(Shows::Marked);

/// The type of file system that every file seems to be on.
const FILE_SYSTEM: &str = "ext4";

struct Find {
    settings: Settings,
    /// A mistake in it is reported after the steps of the words before it.
    expression: Result<Expression>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut parser = Parser::new(args);
    match parser.parse() {
        Err(halt @ Failure::Halt(_)) => Err(halt),
        expression => Ok(Box::new(Find { settings: parser.settings, expression })),
    }
}

impl Invocation for Find {
    fn effects(&self, effects: &mut Effects) {
        let settings = &self.settings;
        for step in &settings.setup {
            match step {
                Setup::Create(path) => effects.write(path),
                Setup::Reference(Reference::TimeOf(path, ..) | Reference::InodeOf(path, _)) => effects.list(path),
                _ => {}
            }
        }
        if self.expression.is_err() {
            return;
        }
        let roots: Vec<_> = settings.roots().filter(|_| settings.roots_from.is_none()).collect();
        effects.commands.extend(settings.commands.iter().map(|command| command.started(&roots)));
        effects.texts.extend(settings.patterns.iter().cloned());
        if let Some(list) = &settings.roots_from {
            effects.read_operands([list]);
            let access = if settings.deletes { Access::Write } else { Access::List };
            return effects.unknown_paths(access, "the trees that the list of -files0-from names");
        }
        for root in settings.roots() {
            effects.subtree(Access::List, root);
            if settings.deletes {
                effects.subtree(Access::Write, root);
            }
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let Self { settings, expression } = *self;
        let (mut references, mut outputs) = (Vec::new(), Outputs::default());
        for step in &settings.setup {
            match step {
                Setup::Warn(message) => cx.warn(message)?,
                Setup::Create(path) => outputs.create(cx, path)?,
                Setup::Reference(reference) => references.push(resolve(cx, reference)?),
                Setup::CheckPath(action) => exec::check_path(cx, action)?,
                Setup::Stray { word, after } => {
                    cx.warn(bytes!["paths must precede expression: `", word, "'"])?;
                    if cx.fs.stat(word)?.is_ok() {
                        cx.warn(bytes!["possible unquoted pattern after predicate `", after, "'?"])?;
                    }
                }
            }
        }
        let expression = expression?;
        let mut search = Search::new(cx, &settings, references, outputs);
        match &settings.roots_from {
            Some(list) => search_listed(&mut search, &settings, list, &expression)?,
            None => settings.roots().try_for_each(|root| search.search(root, &expression))?,
        }
        search.finish()
    }
}

impl Settings {
    fn roots(&self) -> impl Iterator<Item = &[u8]> {
        self.roots.iter().map(Vec::as_slice).chain(self.roots.is_empty().then_some(b".".as_slice()))
    }
}

fn resolve(cx: &Context<'_>, reference: &Reference) -> Result<i128> {
    let now = cx.now();
    match reference {
        Reference::Ago { nanos, origin: Origin::Now } => Ok(i128::from(now.0) - nanos),
        Reference::Ago { nanos, origin: Origin::EndOfToday } => {
            let since_midnight = cx.zone().local(now.seconds(), 0).civil.seconds().rem_euclid(86_400);
            Ok(i128::from(now.seconds() - since_midnight) * SECOND + DAY - nanos)
        }
        Reference::Date(text) => match parse_date(text, Moment::from(now), &cx.zone()).filter(|_| !is_dotted(text)) {
            Some(moment) => Ok(i128::from(moment.seconds) * SECOND + i128::from(moment.nanos)),
            None => Err(Failure::fatal(format!(
                "I cannot figure out how to interpret {} as a date or time",
                cx.charset.quote(text)
            ))),
        },
        Reference::TimeOf(path, links, stamp) => Ok(stamp.of(&stat_reference(cx, path, *links)?).0.into()),
        Reference::InodeOf(path, links) => Ok(stat_reference(cx, path, *links)?.inode.into()),
    }
}

/// Whether a date has the form `24.12.`, which coreutils reads and find does not.
fn is_dotted(date: &[u8]) -> bool {
    let pieces: Vec<_> = date.split(|&byte| byte == b'.').collect();
    pieces.windows(3).any(|three| !three[1].is_empty() && three[1].iter().all(u8::is_ascii_digit))
}

fn stat_reference(cx: &Context<'_>, path: &[u8], links: Links) -> Result<Metadata> {
    let found = match if links == Links::Never { Err(Errno::NotFound) } else { cx.fs.stat(path)? } {
        Err(Errno::NotFound | Errno::NotDirectory) => cx.fs.lstat(path)?,
        followed => followed,
    };
    found.map_err(|errno| failure(cx, path, errno))
}

/// Searches from each of the roots in the file of `-files0-from`.
fn search_listed(search: &mut Search<'_, '_>, settings: &Settings, list: &[u8], expression: &Expression) -> Result<()> {
    let name = search.cx.charset.quote(if list == b"-" { b"(standard input)" } else { list });
    if let Some(root) = settings.roots.first() {
        search.cx.warn(format!("extra operand {}", search.cx.charset.quote(root)))?;
        return Err(Failure::fatal("file operands cannot be combined with -files0-from"));
    }
    if list == b"-" && settings.commands.iter().any(|command| command.manner == Manner::AfterAsking) {
        return Err(Failure::fatal(
            "option -files0-from reading from standard input cannot be combined with -ok, -okdir",
        ));
    }
    let opened = search.cx.open_operand(list)?;
    let mut input = opened.map_err(|errno| Failure::fatal(bytes!["cannot open ", name, " for reading: ", errno]))?;
    for number in 1u64.. {
        match input.line(0).read_error()? {
            _ if search.has_quit => break,
            Ok(None) => break,
            Ok(Some(b"\0")) => search.cx.error(format!("{name}:{number}: invalid zero-length file name"))?,
            Ok(Some(root)) => search.search(root.strip_suffix(b"\0").unwrap_or(root), expression)?,
            Err(errno) => return search.cx.error(bytes![name, ": read error: ", errno]),
        }
    }
    Ok(())
}
