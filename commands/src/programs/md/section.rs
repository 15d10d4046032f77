//! Finds the one heading that a loosely written name means, and prints its section.

use std::collections::HashMap;
use std::iter::successors;

use pulldown_cmark::Parser;

use super::document::{Document, SYNTAX, one_line, visible_text};
use super::outline::{Heading, headings};
use super::{Checked, DEEPEST_LEVEL, Problem};
use crate::{Context, bytes};

const MOST_CANDIDATES: usize = 40;
/// How many characters of a title a list of candidates shows.
const LONGEST_TITLE: usize = 200;

/// Ways to spell a title for a comparison, from the strictest to the loosest. The first that finds anything counts.
const SPELLINGS: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, words];

pub fn print(cx: &mut Context<'_>, document: &Document<'_>, name: &str, label: Option<&[u8]>) -> Checked {
    let headings = match headings(document)? {
        Ok(headings) => headings,
        Err(problem) => return Ok(Err(problem)),
    };
    let found = find(&headings, name.trim());
    let &[index] = found.as_slice() else {
        return Ok(Err(explain(&headings, &found, name, &cx.charset.quote_always(name.as_bytes()))));
    };
    if let Some(label) = label {
        cx.out.write(bytes!["==> ", label, " <==\n"])?;
    }
    let mut ends_line = true;
    for line in document.source_lines(&headings[index].lines) {
        cx.out.write(line)?;
        ends_line = line.ends_with(b"\n");
    }
    if label.is_some() && !ends_line {
        cx.out.write_byte(b'\n')?;
    }
    Ok(Ok(()))
}

/// The indexes of the headings that fit `name` best.
fn find(headings: &[Heading], name: &str) -> Vec<usize> {
    if let Some(index) = name.strip_prefix('#').and_then(|anchor| with_anchor(headings, anchor)) {
        return vec![index];
    }
    // A title may itself hold a `>`, so the whole name goes first.
    let whole = vec![Step::new(name)];
    let path: Vec<_> = name.splitn(DEEPEST_LEVEL, '>').map(Step::new).collect();
    for spell in SPELLINGS {
        let titles: Vec<_> = headings.iter().map(|heading| spell(&heading.title)).collect();
        for steps in [&whole, &path] {
            let steps: Vec<_> = steps.iter().map(|step| step.spelled(spell)).collect();
            let found = Search { headings, titles: &titles, steps: &steps }.best();
            if !found.is_empty() {
                return found;
            }
        }
    }
    with_anchor(headings, name).into_iter().collect()
}

/// One heading of a path such as `Install > ### Linux`.
struct Step {
    level: Option<usize>,
    /// As it was written, and without markup: `__init__` may be either.
    titles: [String; 2],
}

impl Step {
    fn new(written: &str) -> Self {
        let written = one_line(written);
        let (hashes, rest) = written.split_once(' ').unwrap_or((&written, ""));
        let is_level = (1..=DEEPEST_LEVEL).contains(&hashes.len()) && hashes.bytes().all(|byte| byte == b'#');
        let title = if is_level { rest } else { &written };
        let mut plain = String::new();
        Parser::new_ext(&format!("# {title}"), SYNTAX).for_each(|event| plain += visible_text(&event));
        Self { level: is_level.then_some(hashes.len()), titles: [title.to_owned(), one_line(&plain)] }
    }

    fn spelled(&self, spell: fn(&str) -> String) -> Self {
        Self { level: self.level, titles: self.titles.each_ref().map(|title| spell(title)) }
    }
}

struct Search<'a> {
    headings: &'a [Heading],
    titles: &'a [String],
    steps: &'a [Step],
}

impl Search<'_> {
    fn best(&self) -> Vec<usize> {
        let misfits: Vec<_> = (0..self.headings.len()).map(|index| self.misfit(index)).collect();
        let least = misfits.iter().flatten().min();
        (0..misfits.len()).filter(|&index| least.is_some() && misfits[index].as_ref() == least).collect()
    }

    /// If the steps lead to this heading: how many of them have the wrong level, and how many headings they skip.
    fn misfit(&self, index: usize) -> Option<(usize, usize)> {
        let mut lineage = lineage(self.headings, index);
        let (mut wrong_levels, mut skipped) = (0, 0);
        for step in self.steps.iter().rev() {
            let mut at = lineage.next()?;
            while !step.titles.contains(&self.titles[at]) {
                if at == index {
                    return None;
                }
                (at, skipped) = (lineage.next()?, skipped + 1);
            }
            wrong_levels += usize::from(step.level.is_some_and(|level| level != self.headings[at].level));
        }
        Some((wrong_levels, skipped))
    }
}

/// A heading, its parent, and so on.
fn lineage(headings: &[Heading], index: usize) -> impl Iterator<Item = usize> {
    successors(Some(index), |&index| headings[index].parent)
}

/// The words in lower case. It keeps `1.10` apart from `11.0` and `C#` from `C++`, and leaves mere symbols alone.
fn words(title: &str) -> String {
    let lower = title.to_lowercase().replace(['\'', '’'], "");
    let words = lower.split(|c: char| !c.is_alphanumeric() && !matches!(c, '#' | '+'));
    let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).collect();
    if words.is_empty() { title.to_owned() } else { words.join(" ") }
}

/// The heading that a link to `#anchor` leads to on GitHub, where repeats end in `-1`, `-2` and so on.
fn with_anchor(headings: &[Heading], anchor: &str) -> Option<usize> {
    let mut uses = HashMap::new();
    headings.iter().position(|heading| {
        let mut slug = heading.title.to_lowercase().replace(' ', "-");
        slug.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        let earlier = *uses.entry(slug.clone()).and_modify(|count| *count += 1).or_insert(0_usize);
        let slug = if earlier == 0 { slug } else { format!("{slug}-{earlier}") };
        slug == anchor || heading.id.as_deref() == Some(anchor)
    })
}

/// Says that `found` has several headings or none, and lists what could be meant.
fn explain(headings: &[Heading], found: &[usize], name: &str, quoted: &str) -> Problem {
    if headings.is_empty() {
        return Problem::new(format!("no heading {quoted}; there are no headings"));
    }
    let wanted = words(name.rsplit('>').next().unwrap_or(name));
    let all = 0..headings.len();
    let similar: Vec<_> = all.clone().filter(|&at| words(&headings[at].title).contains(&wanted)).collect();
    let (mut message, candidates) = match (found.len(), similar.len()) {
        (0, 0) => (format!("no heading {quoted}; the headings are:"), all.collect()),
        (0, _) => (format!("no heading {quoted}; these are similar:"), similar),
        (count, _) => {
            (format!("{quoted} fits {count} headings; give a path, or use sed -n with a range:"), found.into())
        }
    };
    for &index in candidates.iter().take(MOST_CANDIDATES) {
        let mut path: Vec<_> =
            lineage(headings, index).map(|at| format!("{:.LONGEST_TITLE$}", headings[at].title)).collect();
        path.reverse();
        message += &format!("\n  {}\t{}", headings[index].range(), path.join(" > "));
    }
    if candidates.len() > MOST_CANDIDATES {
        message += &format!("\n  and {} more, which `md outline` lists", candidates.len() - MOST_CANDIDATES);
    }
    Problem::new(message)
}
