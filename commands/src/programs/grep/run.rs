//! Takes grep through its files and directories.

use wentle_vfs::{Errno, Kind, Metadata};

use super::filter::{Filter, Origin};
use super::options::{BinaryFiles, Directories, Grep, Report};
use super::palette::Palette;
use super::patterns::{Matchers, Patterns};
use super::printer::{Printer, Seen, push_count, push_listed_name};
use crate::common::regex::Bounds;
use crate::common::search::{Index, Searcher, Settings};
use crate::common::walk::{Visit, Walk, tidy_root};
use crate::{Context, Input, Piece, Recover, Result, bytes};

pub(super) fn run(grep: &Grep, cx: &mut Context<'_>) -> Result<u8> {
    let patterns = Patterns::read(&grep.sources, cx)?;
    let (files, directories) = (Filter::new(&grep.file_rules, cx)?, Filter::new(&grep.directory_rules, cx)?);
    let selects_nothing = grep.max_count == Some(0)
        || if grep.invert { patterns.is_blank() && grep.bounds == Bounds::None } else { patterns.is_empty() };
    if selects_nothing && grep.report != Report::NameIfNone {
        return Ok(1);
    }
    let is_discarded = cx.out.stream().is_null();
    // Output that nobody sees is not made, unless `-m` wants its lines counted.
    let report = match grep.report {
        report if !is_discarded || report == Report::Nothing => report,
        _ if grep.max_count.is_some() => Report::Lines,
        _ => Report::Nothing,
    };
    let palette = if grep.layout.color && !is_discarded { Palette::from_environment(cx)? } else { Palette::default() };
    let mut run = Run {
        grep,
        report,
        matchers: patterns.compile(grep, cx)?,
        searcher: Searcher::new(settings(grep, report), cx.task),
        output: cx.out.stream().file().map(|file| file.metadata().inode),
        index: Index::default(),
        palette,
        files,
        directories,
        has_selected: false,
        has_failed: false,
        follows_group: false,
    };
    let has_files = !grep.files.is_empty() || grep.directories == Directories::Recurse;
    if has_files && !grep.invert && !grep.null_data {
        run.index = Index::new(&run.matchers.lines.superset());
    }
    match &*grep.files {
        [] if grep.directories == Directories::Recurse => run.walk(b".", "./".len(), cx)?,
        [] => run.operand(b"-", cx)?,
        names => names.iter().try_for_each(|name| if run.is_over() { Ok(()) } else { run.operand(name, cx) })?,
    }
    Ok(if run.has_failed && !run.is_over() { 2 } else { u8::from(!run.has_selected) })
}

fn settings(grep: &Grep, report: Report) -> Settings {
    let prints_lines = report == Report::Lines;
    Settings {
        terminator: grep.terminator(),
        detects_nul: !grep.null_data && grep.binary_files != BinaryFiles::Text,
        invert: grep.invert,
        numbers: prints_lines && grep.layout.numbers,
        before: grep.before.filter(|_| prints_lines).unwrap_or(0),
        after: grep.after.filter(|_| prints_lines).unwrap_or(0),
        max_count: grep.max_count.unwrap_or(u64::MAX),
    }
}

struct Run<'g, 'a> {
    grep: &'g Grep,
    /// What is printed, which is not what was asked for if the output is `/dev/null`.
    report: Report,
    matchers: Matchers,
    searcher: Searcher<'a>,
    index: Index,
    /// The inode of the file that the output goes to.
    output: Option<u64>,
    palette: Palette,
    files: Filter,
    directories: Filter,
    has_selected: bool,
    has_failed: bool,
    follows_group: bool,
}

impl<'a> Run<'_, 'a> {
    /// Whether `-q` has its answer.
    fn is_over(&self) -> bool {
        self.has_selected && self.grep.report == Report::Nothing
    }

    fn operand(&mut self, name: &[u8], cx: &mut Context<'a>) -> Result<()> {
        let grep = self.grep;
        if name == b"-" {
            let (name, input) = (grep.label.as_deref().unwrap_or(b"(standard input)"), cx.stdin());
            return match input.stream().metadata() {
                Ok(_) => self.search(name, input, Origin::Stdin, cx),
                Err(errno) => self.fail(name, errno, cx),
            };
        }
        let opened = self.index.open(name, cx)?.and_then(|input| Ok((input.stream().metadata()?, input)));
        let (metadata, input) = match opened {
            Ok(opened) => opened,
            Err(errno) => return self.fail(name, errno, cx),
        };
        if self.filter(metadata.is_dir()).skips(name, Origin::Operand, cx.task)? {
            return Ok(());
        }
        match (metadata.kind, grep.directories) {
            (Kind::Directory, Directories::Recurse) => self.walk(tidy_root(name), 0, cx),
            (Kind::Directory, Directories::Skip) => Ok(()),
            _ if grep.skips_devices && !metadata.is_dir() && !metadata.is_file() => Ok(()),
            _ => self.search(name, input, Origin::Operand, cx),
        }
    }

    fn filter(&self, is_dir: bool) -> &Filter {
        if is_dir { &self.directories } else { &self.files }
    }

    /// Searches a directory, and leaves the first `hidden` bytes out of the paths below it.
    fn walk(&mut self, root: &[u8], hidden: usize, cx: &mut Context<'a>) -> Result<()> {
        let mut walk = Walk::new(cx.fs, root, self.grep.links);
        while let Some(visit) = if self.is_over() { None } else { walk.advance()? } {
            let is_dir = matches!(visit, Visit::Enter | Visit::Cycle | Visit::Unreadable(_));
            if visit == Visit::Leave
                || walk.depth() > 0 && self.filter(is_dir).skips(walk.name(), Origin::Walk, cx.task)?
            {
                walk.prune();
                continue;
            }
            let name = walk.path().get(hidden..).unwrap_or(root);
            match visit {
                Visit::Leaf if walk.metadata().is_some_and(Metadata::is_file) => {
                    match self.index.open_walked(&walk, cx)? {
                        Ok(input) => self.search(name, input, Origin::Walk, cx)?,
                        Err(errno) => self.fail(name, errno, cx)?,
                    }
                }
                Visit::Missing(_) if !walk.follows() && walk.metadata().is_some_and(Metadata::is_link) => {}
                Visit::Missing(errno) | Visit::Unreadable(errno) => self.fail(name, errno, cx)?,
                Visit::Dangling => self.fail(name, Errno::NotFound, cx)?,
                Visit::Cycle if !self.grep.is_silent => cx.warn(bytes![name, ": warning: recursive directory loop"])?,
                Visit::Leaf | Visit::Enter | Visit::Leave | Visit::Cycle => {}
            }
        }
        Ok(())
    }

    fn search(&mut self, name: &[u8], mut input: Input<'a>, origin: Origin, cx: &mut Context<'a>) -> Result<()> {
        let Self { grep, report, .. } = *self;
        let may_feed_itself = report == Report::Lines && grep.max_count.is_none_or(|count| count > 1);
        if may_feed_itself && self.output.is_some() && self.output == input.file().map(|file| file.metadata().inode) {
            return self.fail(name, "input file is also the output", cx);
        }
        let shown_name = grep.layout.names.unwrap_or(origin == Origin::Walk || grep.files.len() > 1).then_some(name);
        let mut printer = Printer {
            grep,
            palette: &self.palette,
            matchers: &self.matchers,
            out: &mut cx.out,
            task: cx.task,
            charset: cx.charset,
            report,
            name: shown_name,
            width: if grep.layout.initial_tab { number_width(&input, grep) } else { 0 },
            follows_group: self.follows_group,
            seen: Seen::default(),
        };
        let searched = self.searcher.search(&self.index.sift(input.stream())?, &self.matchers.lines, &mut printer);
        let seen = printer.seen;
        self.follows_group = printer.follows_group;
        if seen.printed_line {
            input.mark_shown();
        }
        if let Err(errno) = searched.read_error()? {
            self.fail(name, errno, cx)?;
        }
        if seen.binary_line && grep.binary_files == BinaryFiles::Announce {
            cx.warn(bytes![name, ": binary file matches"])?;
        }
        let count = if seen.nul && grep.binary_files == BinaryFiles::Skip { 0 } else { self.searcher.selected() };
        self.has_selected |= count > 0;
        match report {
            Report::Count => cx.out.append(|out| push_count(shown_name, count, grep, &self.palette, out))?,
            Report::NameIfAny | Report::NameIfNone if (count > 0) == (report == Report::NameIfAny) => {
                cx.out.append(|out| push_listed_name(name, grep, &self.palette, out))?;
            }
            _ => {}
        }
        if origin == Origin::Stdin && !self.is_over() && !matches!(report, Report::NameIfAny | Report::NameIfNone) {
            self.leave_stdin(input)?;
        }
        if grep.layout.line_buffered { cx.out.flush() } else { Ok(()) }
    }

    /// Leaves the standard input after the last line of `-m`, or else at its end, so that no writer is cut off.
    fn leave_stdin(&self, mut input: Input<'_>) -> Result<()> {
        let is_full = Some(self.searcher.selected()) == self.grep.max_count;
        match input.stream().file() {
            Some(file) if is_full => file.seek(file.position().saturating_sub(self.searcher.read_ahead())),
            Some(file) => file.seek(file.position().max(file.metadata().size)),
            None if is_full || input.stream().metadata().is_ok_and(|metadata| metadata.kind == Kind::Device) => {}
            None => while let Ok(Some(_)) = input.block().read_error()? {},
        }
        Ok(())
    }

    fn fail(&mut self, name: &[u8], reason: impl Piece, cx: &mut Context<'_>) -> Result<()> {
        self.has_failed = true;
        if self.grep.is_silent { Ok(()) } else { cx.warn(bytes![name, ": ", reason]) }
    }
}

/// The digits of the largest offset or line number that the input can have.
fn number_width(input: &Input<'_>, grep: &Grep) -> usize {
    let size = input.file().map_or(i64::MAX as u64, |file| file.metadata().size + u64::from(grep.layout.numbers));
    size.max(1).ilog10() as usize + 1
}
