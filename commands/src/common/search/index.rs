//! Puts a pattern to the store's search index, and to the host's own sources.

use regex_syntax::hir::{Class, Hir, HirKind};
use wentle_runtime::Stop;
use wentle_vfs::index::{Needs, Position, Query, Sieve};
use wentle_vfs::{Errno, Opened, Shortlist};

use super::terms;
use crate::common::walk::Walk;
use crate::{Context, Input, Stream};

/// How much of a pattern is looked at. What lies beyond needs nothing, which is always safe.
const MOST_STEPS: usize = 20_000;
/// Further repeats would give the same grams again.
const MOST_REPEATS: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Text {
    Ascii,
    Any,
}

/// Spares a search the files in which no line can match. The default rules nothing out.
#[derive(Default)]
pub struct Index {
    /// With the empty stream that stands in for a stored file that it rules out.
    sieve: Option<(Sieve, Stream)>,
    shortlist: Option<Shortlist>,
}

impl Index {
    /// For a search that has nothing to say about a file unless `pattern` matches within one of its lines.
    pub fn new(pattern: &Hir) -> Self {
        let needs = |text| Collector::collect(pattern, text, &mut { MOST_STEPS });
        let sieve = Sieve::new(Query { in_ascii: needs(Text::Ascii), in_any: needs(Text::Any) });
        let sieve = sieve.map(|sieve| (sieve, Stream::of_text(Vec::new())));
        Self { sieve, shortlist: terms::one_of(pattern).map(Shortlist::new) }
    }

    /// Opens a file to search it. One that the host's own source rules out is not fetched, and reads as empty.
    pub fn open<'a>(&mut self, path: &[u8], cx: &Context<'a>) -> crate::Result<Result<Input<'a>, Errno>> {
        self.stand_in(path, cx)?.map_or_else(|| cx.open(path), |opened| read(opened, cx))
    }

    /// [Opens](Self::open) the file that a walk has come to.
    pub fn open_walked<'a>(&mut self, walk: &Walk<'_>, cx: &Context<'a>) -> crate::Result<Result<Input<'a>, Errno>> {
        read(self.stand_in(walk.path(), cx)?.map_or_else(|| walk.open(), Ok)?, cx)
    }

    fn stand_in(&mut self, path: &[u8], cx: &Context<'_>) -> Result<Option<Result<Opened, Errno>>, Stop> {
        let Some(shortlist) = &mut self.shortlist else { return Ok(None) };
        Ok(cx.fs.open_if_ruled_out(path, shortlist)?.transpose())
    }

    /// What to search in place of `stream`: itself, or an empty one, after which it counts as read to its end.
    pub fn sift(&mut self, stream: &Stream) -> Result<Stream, Stop> {
        if let Some((file, (sieve, empty))) = stream.file().zip(self.sieve.as_mut())
            && !file.passes(sieve)?
        {
            file.seek(file.position().max(file.metadata().size));
            return Ok(empty.clone());
        }
        Ok(stream.clone())
    }
}

fn read<'a>(opened: Result<Opened, Errno>, cx: &Context<'a>) -> crate::Result<Result<Input<'a>, Errno>> {
    opened.map_or_else(|errno| Ok(Err(errno)), |opened| cx.read_opened(opened))
}

struct Collector<'s> {
    text: Text,
    steps: &'s mut usize,
    needs: Needs,
    /// The bytes that every match has side by side, up to the point that has been reached.
    run: Vec<Position>,
}

impl Collector<'_> {
    fn collect(pattern: &Hir, text: Text, steps: &mut usize) -> Needs {
        let mut collector = Collector { text, steps, needs: Needs::default(), run: Vec::new() };
        collector.visit(pattern);
        collector.end_run();
        collector.needs
    }

    fn visit(&mut self, pattern: &Hir) {
        if *self.steps == 0 {
            return self.end_run();
        }
        *self.steps -= 1;
        wentle_runtime::grow_stack(|| match pattern.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => {
                *self.steps = self.steps.saturating_sub(literal.0.len());
                self.run.extend(literal.0.iter().map(|&byte| Position::one_of([byte].into_iter())));
            }
            HirKind::Class(class) => self.class(class),
            HirKind::Capture(capture) => self.visit(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.visit(part)),
            HirKind::Alternation(choices) => {
                self.end_run();
                let choices = choices.iter().map(|choice| Collector::collect(choice, self.text, self.steps)).collect();
                self.needs.add_choice(choices);
            }
            HirKind::Repetition(repetition) => {
                // The first repeats follow what comes before, and the last ones lead into what comes after.
                let count = repetition.min.min(MOST_REPEATS);
                (0..count).for_each(|_| self.visit(&repetition.sub));
                if repetition.max != Some(count) {
                    self.end_run();
                    (0..count).for_each(|_| self.visit(&repetition.sub));
                }
            }
        });
    }

    fn class(&mut self, class: &Class) {
        let ranges: Vec<(u32, u32)> = match class {
            Class::Bytes(bytes) => bytes.iter().map(|range| (range.start().into(), range.end().into())).collect(),
            Class::Unicode(_) if self.text == Text::Any && !matches!(class.maximum_len(), Some(1)) => {
                return self.end_run();
            }
            Class::Unicode(characters) => {
                let ascii = characters.iter().take_while(|range| range.start().is_ascii());
                ascii.map(|range| (range.start().into(), range.end().into())).collect()
            }
        };
        let most = if self.text == Text::Ascii { 0x7f } else { 0xff };
        self.run.push(Position::one_of(
            ranges.iter().flat_map(|&(start, end)| start..=end.min(most)).map(|byte| byte as u8),
        ));
    }

    fn end_run(&mut self) {
        self.needs.add_run(&self.run);
        self.run.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;
    use std::sync::Arc;

    use wentle_runtime::Budget;
    use wentle_vfs::{Fs, Mounts, OpenMode, Store, Tree, TreeSettings, Ungated};

    use super::*;
    use crate::Descriptors;

    /// Opens one file in a call of its own, and commits what `work` does with it.
    fn with_file<T: 'static>(store: &Store, mode: OpenMode, work: impl FnOnce(Fs<'_>, Stream) -> T + 'static) -> T {
        let (budget, mounts) = (Budget::unlimited(), Arc::new(Mounts::new([]).unwrap()));
        let tree = Tree::begin(store, &mounts, &budget, &TreeSettings::default()).unwrap();
        let lent = Rc::clone(&tree);
        let result = wentle_runtime::run(&budget, move |task| {
            let fs = Fs { tree: &lent, task, gate: &Ungated, open_files: &Ungated, cwd: b"/tmp", umask: 0 };
            work(fs, Descriptors::default().open(fs, b"file", mode).unwrap().unwrap())
        });
        assert!(matches!(tree.commit(b""), Ok(wentle_vfs::store::Outcome::Committed(_))));
        result.unwrap()
    }

    #[test]
    fn a_file_is_ruled_out_unless_it_may_match() {
        let many_chunks = "the quick brown fox\n".repeat(20_000);
        for (text, pattern, is_ruled_out) in [
            ("the quick brown fox\n", "zebra|giraffe", true),
            ("the quick brown fox\n", "zebra|(?i)BROWN", false),
            ("the quick brown fox\n", r"[A-Z]{4}_\d{4}", true),
            ("the quick brown fox\n", "(?i)kissing", true),
            ("the quick \0 fox\n", "giraffe", false),
            (&many_chunks, "giraffe", true),
            (&many_chunks.replace('\n', " "), "giraffe", false),
        ] {
            let (store, bytes) = (Store::memory().unwrap(), text.as_bytes().to_vec());
            with_file(&store, OpenMode::WRITE, move |fs, file| file.write(fs.task, &bytes).unwrap().unwrap());
            let mut index = Index::new(&regex_syntax::parse(pattern).unwrap());
            let sifted = with_file(&store, OpenMode::READ, move |_, file| index.sift(&file).unwrap().file().is_none());
            assert_eq!(sifted, is_ruled_out, "{pattern} in {} bytes", text.len());
        }
    }
}
