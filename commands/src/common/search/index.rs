//! Puts a pattern to the store's search index.

use regex_syntax::hir::{Class, Hir, HirKind};
use wentle_runtime::Stop;
use wentle_vfs::index::{Needs, Position, Query, Sieve};

use crate::Stream;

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
pub struct Index(Option<(Sieve, Stream)>);

impl Index {
    /// For a search that has nothing to say about a file unless `pattern` matches within one of its lines.
    pub fn new(pattern: &Hir) -> Self {
        let needs = |text| Collector::collect(pattern, text, &mut { MOST_STEPS });
        let sieve = Sieve::new(Query { in_ascii: needs(Text::Ascii), in_any: needs(Text::Any) });
        Self(sieve.map(|sieve| (sieve, Stream::of_text(Vec::new()))))
    }

    /// What to search in place of `stream`: itself, or an empty one, after which it counts as read to its end.
    pub fn sift(&mut self, stream: &Stream) -> Result<Stream, Stop> {
        if let Some((file, (sieve, empty))) = stream.file().zip(self.0.as_mut())
            && !file.passes(sieve)?
        {
            file.seek(file.position().max(file.metadata().size));
            return Ok(empty.clone());
        }
        Ok(stream.clone())
    }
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
