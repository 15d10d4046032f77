//! Finds plain texts that a pattern cannot match without, for a source that knows no regular expressions.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};
use wentle_vfs::Search;

/// Nearly every file has a shorter text.
const SHORTEST: usize = 3;
/// Each text is a question to the source.
const MOST: usize = 32;

/// Texts of which every match has at least one.
pub(super) fn one_of(pattern: &Hir) -> Option<Vec<Search>> {
    wentle_runtime::grow_stack(|| match pattern.kind() {
        HirKind::Capture(capture) => one_of(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => one_of(&repetition.sub),
        HirKind::Alternation(choices) if choices.len() <= MOST => {
            let texts = choices.iter().map(one_of).collect::<Option<Vec<_>>>()?.concat();
            (texts.len() <= MOST).then_some(texts)
        }
        HirKind::Literal(_) => in_sequence(std::slice::from_ref(pattern)),
        HirKind::Concat(parts) => in_sequence(parts),
        _ => None,
    })
}

/// Any one part of a sequence would do. The one whose shortest text is longest rules out the most.
fn in_sequence(parts: &[Hir]) -> Option<Vec<Search>> {
    let (mut found, mut run) = (Vec::new(), Run::default());
    for part in parts {
        match part.kind() {
            HirKind::Look(_) => {}
            HirKind::Literal(literal) => match str::from_utf8(&literal.0) {
                Ok(text) => run.text.push_str(text),
                Err(_) => found.extend(run.end()),
            },
            HirKind::Class(class) if let Some(letter) = cases_of_one_letter(class) => {
                run.text.push(letter);
                run.ignores_case = true;
            }
            _ => found.extend(run.end().into_iter().chain(one_of(part))),
        }
    }
    found.extend(run.end());
    found.into_iter().max_by_key(|texts| texts.iter().map(|search| search.text().len()).min())
}

#[derive(Default)]
struct Run {
    text: String,
    ignores_case: bool,
}

impl Run {
    fn end(&mut self) -> Option<Vec<Search>> {
        let Self { text, ignores_case } = std::mem::take(self);
        let search = if ignores_case { Search::in_any_case(text) } else { Search::exact(text) };
        (search.text().len() >= SHORTEST).then(|| vec![search])
    }
}

/// The letter, in lower case if the class has that, when the class has nothing but its cases.
fn cases_of_one_letter(class: &Class) -> Option<char> {
    let mut members = match class {
        Class::Unicode(characters) => characters.clone(),
        Class::Bytes(bytes) => bytes.to_unicode_class()?,
    };
    let first = members.ranges().first()?.start();
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(first, first)]);
    cases.case_fold_simple();
    let lower = cases.iter().flat_map(|range| range.start()..=range.end()).find(|letter| letter.is_lowercase());
    members.difference(&cases);
    members.ranges().is_empty().then(|| lower.unwrap_or(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_match_has_one_of_the_texts() {
        let (exact, any_case) = (Search::exact, Search::in_any_case);
        for (pattern, texts) in [
            ("refund", Some(vec![exact("refund")])),
            (r"^re\d+funded\b", Some(vec![exact("funded")])),
            ("(?i)Straße", Some(vec![any_case("straße")])),
            ("(apple|cherry)+ pie", Some(vec![exact("apple"), exact("cherry")])),
            ("(apple|.) pie", Some(vec![exact(" pie")])),
            ("gr[ae]y", None),
            ("(refund)?s", None),
            ("refund|no", None),
        ] {
            assert_eq!(one_of(&regex_syntax::parse(pattern).unwrap()), texts, "{pattern}");
        }
    }
}
