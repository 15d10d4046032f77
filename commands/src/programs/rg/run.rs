//! Takes `rg` through its paths, in the order that was asked for.

use bstr::ByteSlice;
use wentle_runtime::Reservation;
use wentle_vfs::{Errno, Kind, Metadata};

use super::filter::{self, Filter};
use super::lines::Pen;
use super::matcher::{Matcher, read_patterns};
use super::options::{Mode, Order, Rg, SortKey, Source};
use super::search::{Origin, Search};
use super::{complain, os_error};
use crate::common::walk::{Links, Visit, Walk};
use crate::{Context, Failure, Input, Recover, Result, bytes};

const STDIN: &[u8] = b"<stdin>";
/// ripgrep maps its operands into memory if they are files and no more than this many.
const MOST_MAPPED: usize = 10;

pub(super) fn run(rg: &Rg, cx: &mut Context<'_>) -> Result<u8> {
    if !rg.no_config && cx.var("RIPGREP_CONFIG_PATH").is_some_and(|path| !path.is_empty()) {
        return Err(Failure::unsupported("RIPGREP_CONFIG_PATH", "unset it, and give rg the flags themselves"));
    }
    if rg.mode == Mode::Types {
        return list_types(rg, cx);
    }
    let (patterns, _charge) = read_patterns(rg, cx)?;
    let took_stdin = rg.sources.iter().any(|source| matches!(source, Source::File(name) if name == b"-"));
    if took_stdin && rg.paths.iter().any(|path| path == b"-") {
        return Err(Failure::fatal("error: attempted to read patterns from stdin while also searching stdin"));
    }
    let has_input =
        cx.descriptors.stream(0).metadata().is_ok_and(|it| !matches!(it.kind, Kind::Device | Kind::Directory));
    let is_implicit = rg.paths.is_empty() && (!has_input || took_stdin || !rg.searches());
    let default = [if is_implicit { b"./".to_vec() } else { b"-".to_vec() }];
    let paths = if rg.paths.is_empty() { &default[..] } else { &rg.paths[..] };
    let filter = Filter::new(rg, cx)?;
    if rg.searches() && (rg.max_count == Some(0) || patterns.is_empty() && !rg.invert) {
        return Ok(1);
    }
    let matcher = rg.searches().then(|| Matcher::new(&patterns, rg, cx)).transpose()?;
    let mut kinds = Vec::new();
    for path in paths.iter().take(MOST_MAPPED + 1) {
        kinds.push(if path == b"-" { None } else { cx.fs.stat(path)?.ok().map(|metadata| metadata.kind) });
    }
    let has_names =
        rg.layout.names.unwrap_or(rg.layout.vimgrep || paths.len() > 1 || kinds[0] == Some(Kind::Directory));
    let maps = !rg.no_mmap && paths.len() <= MOST_MAPPED && kinds.iter().all(|kind| *kind == Some(Kind::File));
    let mut run = Run {
        rg,
        filter,
        search: matcher.as_ref().map(|matcher| Search::new(rg, matcher, has_names, cx)),
        named: if maps { Origin::Mapped } else { Origin::Named },
        hidden: if is_implicit { "./".len() } else { 0 },
        queue: (rg.order != Order::default()).then(Vec::new),
        memory: cx.reservation(),
        has_files: false,
        has_match: false,
        has_failed: false,
    };
    match run.all(paths, cx) {
        // ripgrep ends quietly when its reader is gone, with the status of the files that it has finished.
        Err(Failure::Write(Errno::BrokenPipe)) => {}
        other => other?,
    }
    run.has_failed |= run.filter.ignores.has_failed;
    Ok(if run.has_failed && !(run.has_match && rg.is_quiet) { 2 } else { u8::from(!run.has_match) })
}

fn list_types(rg: &Rg, cx: &mut Context<'_>) -> Result<u8> {
    for definition in filter::types(&rg.selection)?.definitions() {
        writeln!(cx.out, "{}: {}", definition.name(), definition.globs().join(", "))?;
    }
    Ok(0)
}

struct Run<'r, 'a> {
    rg: &'r Rg,
    filter: Filter<'r>,
    /// `None` if files are only listed.
    search: Option<Search<'r, 'a>>,
    /// How the files that are operands are read.
    named: Origin,
    /// How many bytes at the start of each path are not printed.
    hidden: usize,
    /// The files so far, if they are not searched in the order of the walk.
    queue: Option<Vec<Queued>>,
    memory: Reservation,
    has_files: bool,
    has_match: bool,
    has_failed: bool,
}

struct Queued {
    path: Vec<u8>,
    origin: Origin,
    /// `None` for the standard input.
    metadata: Option<Metadata>,
}

impl<'a> Run<'_, 'a> {
    /// Whether `-q` has its answer.
    fn is_over(&self) -> bool {
        self.has_match && self.rg.is_quiet && !self.rg.has_stats
    }

    fn all(&mut self, paths: &[Vec<u8>], cx: &mut Context<'a>) -> Result<()> {
        paths.iter().try_for_each(|path| self.operand(path, cx))?;
        self.drain_queue(cx)?;
        if self.hidden > 0 && self.rg.searches() && !self.has_files {
            let message = "No files were searched, which means ripgrep probably applied a filter you didn't expect.\n\
                           Running with --debug will show why files are being skipped.";
            self.fail(message.as_bytes(), cx)?;
        }
        if let Some(search) = self.search.as_ref().filter(|_| self.rg.has_stats) {
            search.print_totals(cx)?;
        }
        // ripgrep does not notice if its last write fails.
        cx.out.flush().write_error().map(drop)
    }

    fn operand(&mut self, root: &[u8], cx: &mut Context<'a>) -> Result<()> {
        if root == b"-" {
            return self.take(Queued { path: STDIN.into(), origin: Origin::Named, metadata: None }, cx);
        }
        let selection = &self.rg.selection;
        let mut walk = Walk::new(cx.fs, root, if selection.follows_links { Links::Always } else { Links::Root });
        while let Some(visit) = if self.is_over() { None } else { walk.advance()? } {
            let (path, is_root) = (walk.path(), walk.depth() == 0);
            if !is_root && !matches!(visit, Visit::Leave | Visit::Unreadable(_)) {
                self.filter.ignores.follow(&walk, cx)?;
            } else if is_root && visit == Visit::Enter {
                self.filter.ignores.start(root, cx)?;
            }
            if !is_root && matches!(visit, Visit::Leaf | Visit::Enter) && self.filter.skips(&walk, cx)? {
                walk.prune();
                continue;
            }
            let is_file = walk.metadata().is_some_and(Metadata::is_file);
            match visit {
                Visit::Enter if selection.max_depth == Some(walk.depth() as u64) => walk.prune(),
                Visit::Enter => self.filter.ignores.enter(&walk),
                Visit::Leaf if is_root || is_file => self.walked(&walk, cx)?,
                Visit::Missing(_) if !is_root && is_file => {
                    if !self.filter.skips(&walk, cx)? {
                        self.walked(&walk, cx)?;
                    }
                }
                Visit::Missing(_) if !walk.follows() && walk.metadata().is_some_and(Metadata::is_link) => {}
                Visit::Missing(errno) | Visit::Unreadable(errno) => self.fail_to_walk(path, errno, cx)?,
                Visit::Dangling => self.fail_to_walk(path, Errno::NotFound, cx)?,
                Visit::Cycle => {
                    let ancestor = walk.cycle_start().unwrap_or(root);
                    self.fail(&bytes!["File system loop found: ", path, " points to an ancestor ", ancestor], cx)?;
                }
                Visit::Leaf | Visit::Leave => {}
            }
        }
        Ok(())
    }

    /// Opens the file that a walk has come to, and searches it.
    fn walked(&mut self, walk: &Walk<'_>, cx: &mut Context<'a>) -> Result<()> {
        let name = &walk.path()[self.hidden..];
        let origin = if walk.depth() == 0 { self.named } else { Origin::Walked };
        let Some(search) = self.search.as_mut().filter(|_| self.queue.is_none()) else {
            return self.take(Queued { path: name.into(), origin, metadata: walk.metadata().copied() }, cx);
        };
        let input = search.index.open_walked(walk, cx)?;
        self.search(name, input, origin, cx)
    }

    /// Queues, lists or searches a file that is not open yet.
    fn take(&mut self, file: Queued, cx: &mut Context<'a>) -> Result<()> {
        if let Some(queue) = &mut self.queue {
            self.memory.grow(size_of::<Queued>() + file.path.len())?;
            queue.push(file);
        } else if self.search.is_none() {
            self.has_match = true;
            if !self.rg.is_quiet {
                let mut pen = Pen::new(&self.rg.layout, &mut cx.out);
                pen.path(&file.path)?;
                pen.write(if self.rg.layout.null_after_names { b"\0" } else { b"\n" })?;
            }
        } else if !self.is_over()
            && let Some(search) = &mut self.search
        {
            let input = if file.metadata.is_some() { search.index.open(&file.path, cx)? } else { Ok(cx.stdin()) };
            self.search(&file.path, input, file.origin, cx)?;
        }
        Ok(())
    }

    fn drain_queue(&mut self, cx: &mut Context<'a>) -> Result<()> {
        let Order { key, is_reversed } = self.rg.order;
        let mut queue = self.queue.take().unwrap_or_default();
        let time =
            |file: &Queued| file.metadata.map(|it| if key == SortKey::Modified { it.modified } else { it.accessed });
        queue.sort_by(|a, b| {
            let order = match key {
                SortKey::Path => a.path.to_path_lossy().cmp(&b.path.to_path_lossy()),
                SortKey::Modified | SortKey::Accessed => time(a).cmp(&time(b)),
            };
            if is_reversed { order.reverse() } else { order }
        });
        queue.into_iter().try_for_each(|file| self.take(file, cx))
    }

    fn search(
        &mut self,
        name: &[u8],
        input: Result<Input<'a>, Errno>,
        origin: Origin,
        cx: &mut Context<'a>,
    ) -> Result<()> {
        self.has_files = true;
        let Some(search) = &mut self.search else { return Ok(()) };
        match input.map_or_else(|errno| Ok(Err(errno)), |input| search.file(name, input, origin, cx).read_error())? {
            Ok(has_match) => self.has_match |= has_match,
            Err(errno) => self.fail(&bytes![name, ": ", os_error(errno)], cx)?,
        }
        if self.rg.layout.line_buffered { cx.out.flush() } else { Ok(()) }
    }

    fn fail_to_walk(&mut self, path: &[u8], errno: Errno, cx: &Context<'_>) -> Result<()> {
        self.fail(&bytes![path, ": IO error for operation on ", path, ": ", os_error(errno)], cx)
    }

    fn fail(&mut self, message: &[u8], cx: &Context<'_>) -> Result<()> {
        self.has_failed = true;
        if self.rg.no_messages { Ok(()) } else { complain(message, cx) }
    }
}
