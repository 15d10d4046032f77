//! `tree`: draws directories and what is in them.

mod cells;
mod drawing;
mod filter;
mod forest;
mod markup;
mod options;

use wentle_vfs::{Access, OpenMode, path};

use self::cells::Cells;
use self::drawing::Drawing;
use self::forest::{Forest, Id, Node, Problem};
use self::markup::{Json, Xml};
use self::options::{Flag, KEYS, Settings};
use crate::common::charset::Charset;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Output, Result, Shows, Spec, bytes};

pub(super) const SPEC: Spec =
    Spec::new("tree", "[OPTION]... [DIRECTORY]...", "Draw directories and what is in them.", Flag::TABLE, prepare)
        .shows(Shows::Marked);

/// A form of output. Each file is opened, then its entries follow, and then it is closed.
trait Layout {
    fn begin(&self, _: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    fn open(&self, out: &mut Output<'_>, line: &Line<'_>) -> Result<()>;

    fn close(&self, _: &mut Output<'_>, _: &Line<'_>) -> Result<()> {
        Ok(())
    }

    fn report(&self, out: &mut Output<'_>, totals: Totals) -> Result<()>;

    fn end(&self, _: &mut Output<'_>) -> Result<()> {
        Ok(())
    }
}

/// A file in its place.
struct Line<'a> {
    node: &'a Node,
    /// Its name, or under `-f` its path.
    name: &'a [u8],
    /// From its root down to itself, whether each is the last in its directory.
    lasts: &'a [bool],
}

#[derive(Clone, Copy, Default)]
struct Totals {
    directories: u64,
    files: u64,
    size: u64,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    Ok(Box::new(Settings::read(args)?))
}

impl Invocation for Settings {
    fn effects(&self, effects: &mut Effects) {
        for root in &self.roots {
            match root.as_slice() {
                b"." if self.has(Flag::FromFile) => effects.list(root),
                _ if self.has(Flag::FromFile) => effects.read(root),
                _ => effects.subtree(Access::List, root),
            }
        }
        if self.has(Flag::Gitignore) {
            effects.unknown_paths(Access::Read, "the .gitignore files that it finds");
        }
        self.output.iter().for_each(|file| effects.write(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if let Some(key) = &self.unknown_key {
            cx.write_stderr(bytes!["tree: Sort type '", key, "' not valid, should be one of: "])?;
            return writeln!(cx.out, "{}", KEYS.map(|(name, _)| name).join(",")).map(|()| 1);
        }
        let layout: Box<dyn Layout> = match self.last_of(&[Flag::Json, Flag::Xml]) {
            None => Box::new(Drawing::new(cx, &self)?),
            Some(Flag::Json) => Box::new(Json(Cells::new(cx, &self))),
            Some(_) => {
                let encoding = self.charset.clone().or((cx.charset == Charset::Utf8).then(|| "UTF-8".into()));
                Box::new(Xml(Cells::new(cx, &self), encoding))
            }
        };
        let create = |name: &Vec<u8>| {
            cx.create(name, OpenMode::WRITE)?.map_err(|_| Failure::fatal(bytes!["invalid filename '", name, "'"]))
        };
        let mut file = self.output.as_ref().map(create).transpose()?;
        let mut forest = Forest::new(cx, &self)?;
        let roots: Vec<_> = self.roots.iter().map(|root| forest.plant(cx, root)).collect::<Result<_>>()?;
        let mut printer = Printer { settings: &self, nodes: &forest.nodes, totals: Totals::default(), status: 0 };
        let out = file.as_mut().unwrap_or(&mut cx.out);
        layout.begin(out)?;
        printer.print(out, &*layout, &roots)?;
        if !self.has(Flag::NoReport) {
            layout.report(out, printer.totals)?;
        }
        layout.end(out)?;
        out.flush().map(|()| printer.status)
    }
}

struct Printer<'a> {
    settings: &'a Settings,
    nodes: &'a [Node],
    totals: Totals,
    status: u8,
}

impl Printer<'_> {
    fn print(&mut self, out: &mut Output<'_>, layout: &dyn Layout, roots: &[Id]) -> Result<()> {
        // The files that are open, each with the length of the path before it and the siblings after it.
        let mut open: Vec<(&Node, usize, &[Id])> = Vec::new();
        let (mut next, mut lasts, mut path) = (roots, Vec::new(), Vec::new());
        loop {
            if let Some((&id, siblings)) = next.split_first() {
                let node = &self.nodes[id];
                self.count(node, open.is_empty());
                open.push((node, path.len(), siblings));
                lasts.push(siblings.is_empty());
                path::push(&mut path, &node.name);
                let name = if self.settings.has(Flag::FullPaths) { &path } else { &node.name };
                layout.open(out, &Line { node, name, lasts: &lasts })?;
                next = &node.children;
            } else {
                let Some((node, path_len, siblings)) = open.pop() else { return Ok(()) };
                layout.close(out, &Line { node, name: &node.name, lasts: &lasts })?;
                lasts.pop();
                path.truncate(path_len);
                next = siblings;
            }
        }
    }

    fn count(&mut self, node: &Node, is_root: bool) {
        let is_unopened_root = is_root && node.problem == Some(Problem::Unreadable) && node.metadata.is_some();
        let is_excused = if is_root { node.metadata.is_some() } else { self.settings.reads_ahead() };
        if node.problem.is_some_and(|problem| problem != Problem::Repeated) && !is_excused {
            self.status = 2;
        }
        if !is_root {
            *if node.is_dir() { &mut self.totals.directories } else { &mut self.totals.files } += 1;
        } else if is_unopened_root {
            self.totals.files += 1;
        } else if !node.children.is_empty() || matches!(node.problem, Some(Problem::TooMany(_))) {
            self.totals.directories += 1;
        }
        if is_root {
            self.totals.size = self.totals.size.saturating_add(node.size());
        }
    }
}
