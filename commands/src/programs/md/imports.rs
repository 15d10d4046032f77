//! Follows `@path` imports, as in `CLAUDE.md` files, breadth first.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, Tag};
use wentle_runtime::Reservation;
use wentle_vfs::{Access, Errno, path};

use super::cycles::components;
use super::document::{Document, without_trailing_punctuation};
use super::{Checked, Problem};
use crate::{Context, Effects, Input, Invocation, Recover, Result, bytes};

/// The extensions of the files that can import others. In source code an `@` means something else.
const PROSE: [&str; 5] = ["md", "markdown", "mdx", "mdc", "txt"];
/// HTML blocks that hold code.
const VERBATIM: [&str; 4] = ["<pre", "<code", "<script", "<style"];

pub struct Imports {
    pub root: Vec<u8>,
}

struct Import {
    /// The index of the importing file.
    from: usize,
    line: usize,
    target: Vec<u8>,
    found: Found,
}

#[derive(Clone, Copy)]
enum Found {
    New(usize),
    Again(usize),
    Missing,
    Unreadable,
}

struct Graph {
    /// The files' names, in the order in which they were found.
    files: Vec<Vec<u8>>,
    /// Their indexes by inode, since a file can have several names.
    known: HashMap<u64, usize>,
    /// Also the queue of the search.
    imports: Vec<Import>,
    memory: Reservation,
}

impl Invocation for Imports {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands([&self.root]);
        effects.unknown_paths(Access::Read, "the files that the Markdown file imports");
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut graph =
            Graph { files: Vec::new(), known: HashMap::new(), imports: Vec::new(), memory: cx.reservation() };
        let added = match cx.open_operand(&self.root)? {
            Ok(input) => graph.add(cx, &self.root, input)?,
            Err(errno) => Err(errno.into()),
        };
        if let Err(problem) = added {
            cx.error(problem.describe(cx, &self.root))?;
            return Ok(cx.status());
        }
        let mut next = 0;
        while let Some(import) = graph.imports.get(next) {
            let target = import.target.clone();
            graph.imports[next].found = graph.follow(cx, &target)?;
            next += 1;
        }
        graph.print(cx)
    }
}

impl Graph {
    fn follow(&mut self, cx: &mut Context<'_>, target: &[u8]) -> Result<Found> {
        cx.task.tick()?;
        let added = match cx.open(target)? {
            Err(Errno::NotFound | Errno::NotDirectory) => return Ok(Found::Missing),
            Err(errno) => Err(errno.into()),
            Ok(input) => match input.file().map(|file| self.known.get(&file.metadata().inode)) {
                Some(Some(&index)) => return Ok(Found::Again(index)),
                Some(None) => self.add(cx, target, input)?,
                None => Err(Problem::new("not a regular file")),
            },
        };
        match added {
            Ok(index) => Ok(Found::New(index)),
            Err(problem) => cx.error(problem.describe(cx, target)).map(|()| Found::Unreadable),
        }
    }

    /// Adds a file and queues its imports.
    fn add(&mut self, cx: &mut Context<'_>, name: &[u8], mut input: Input<'_>) -> Checked<usize> {
        let from = self.files.len();
        if from == 0 || is_prose(name) {
            let document = match input.read_to_end().read_error()? {
                Ok(source) => Document::new(cx, source)?,
                Err(errno) => return Ok(Err(errno.into())),
            };
            if let Err(problem) = document.meta()? {
                cx.warn(problem.describe(cx, name))?;
            }
            let mentions = match mentions(&document)? {
                Ok(mentions) => mentions,
                Err(problem) => return Ok(Err(problem)),
            };
            for (offset, written) in mentions {
                let target = resolve(cx, name, &written);
                self.memory.grow(4 * size_of::<Import>() + 2 * target.len())?;
                self.imports.push(Import { from, line: document.line_at(offset), target, found: Found::Missing });
            }
        }
        self.known.extend(input.file().map(|file| (file.metadata().inode, from)));
        self.files.push(name.to_vec());
        Ok(Ok(from))
    }

    fn print(&self, cx: &mut Context<'_>) -> Result<u8> {
        let edges = self.imports.iter().filter_map(|import| match import.found {
            Found::New(to) | Found::Again(to) => Some((import.from, to)),
            Found::Missing | Found::Unreadable => None,
        });
        let components = components(self.files.len(), edges);
        let mut worst = 0;
        for &Import { from, line, ref target, found } in &self.imports {
            let (state, status) = match found {
                Found::New(_) => ("ok", 0),
                // Every cycle has an import that leads back to an earlier file.
                Found::Again(to) if to <= from && components[to] == components[from] => ("cycle", 1),
                Found::Again(_) => ("repeat", 0),
                Found::Missing => ("missing", 1),
                Found::Unreadable => ("unreadable", 1),
            };
            worst = status.max(worst);
            cx.out.write(bytes![state, "\t", target, "\t", self.files[from], ":", line, "\n"])?;
        }
        Ok(worst)
    }
}

fn is_prose(name: &[u8]) -> bool {
    let extension = path::file_name(name).rsplitn(2, |&byte| byte == b'.').collect::<Vec<_>>();
    match extension[..] {
        [extension, stem] if !stem.is_empty() => {
            PROSE.iter().any(|known| extension.eq_ignore_ascii_case(known.as_bytes()))
        }
        _ => true,
    }
}

fn resolve(cx: &Context<'_>, importer: &[u8], written: &str) -> Vec<u8> {
    path::normalize(&match written.strip_prefix("~/").zip(cx.var("HOME")) {
        Some((rest, home)) => bytes![home, "/", rest],
        None => path::join(path::parent(importer), written.as_bytes()),
    })
}

/// Each `@path` outside code and comments, with its offset.
fn mentions(document: &Document<'_>) -> Checked<Vec<(usize, String)>> {
    let (body, mut mentions) = (document.body(), Vec::new());
    let mut scanned = 0;
    // The path is read from the source, since the parser takes the `__` of `@__init__.py` for emphasis.
    let mut scan = |place: Range<usize>| {
        for at in body[place.clone()].match_indices('@').map(|(at, _)| place.start + at) {
            if at >= scanned && starts_word(&body[..at]) {
                let word = first_word(&body[at + 1..]);
                scanned = at + word.len();
                mentions.extend(as_path(word).map(|path| (at, path)));
            }
        }
    };
    let walked = document.walk(|event, place| match event {
        Event::Text(_) => scan(place),
        Event::Start(Tag::HtmlBlock)
            if !VERBATIM.iter().any(|tag| body[place.clone()].trim_start().starts_with(tag)) =>
        {
            outside_comments(body, place).for_each(&mut scan);
        }
        _ => {}
    })?;
    Ok(walked.map(|()| mentions))
}

fn outside_comments(body: &str, mut html: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let find = |from: usize, mark| body[from..html.end].find(mark).map(|at| from + at);
        let visible = html.start..find(html.start, "<!--").unwrap_or(html.end);
        html.start = find(visible.end, "-->").map_or(html.end, |at| at + "-->".len());
        (visible.start < html.end).then_some(visible)
    })
}

/// Whether an `@` after `before` starts a word, as that of an e-mail address does not.
fn starts_word(before: &str) -> bool {
    let before = before.trim_end_matches(['(', '[', '*', '_', '~', '"', '\'', '“', '‘', '«']);
    before.chars().next_back().is_none_or(|c| c.is_whitespace() || matches!(c, '>' | '|'))
}

/// The text up to markup, or to a space that has no backslash before it.
fn first_word(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| match c {
        ' ' => !text[..at].ends_with('\\'),
        _ => c.is_whitespace() || "<>]`|—".contains(c),
    };
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

fn as_path(word: &str) -> Option<String> {
    let file = word.split('#').next().unwrap_or(word);
    let path = without_trailing_punctuation(file.trim_end_matches('\\')).replace('\\', "");
    path.starts_with(|c: char| c.is_alphanumeric() || "./~_".contains(c)).then_some(path)
}
