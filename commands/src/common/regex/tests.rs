//! What the recordings of the tools cannot reach, and the agreement of the engines with one another.

use proptest::prelude::*;
use wentle_runtime::{Budget, StopKind};

use super::*;
use crate::common::charset::Charset;

fn in_task<T: 'static>(body: impl FnOnce(Task<'_>) -> T + 'static) -> T {
    wentle_runtime::run(&Budget::unlimited(), body).unwrap()
}

fn options(dialect: Dialect) -> Options {
    Options::new(dialect, Charset::Utf8)
}

/// The match and its groups, joined by commas.
fn groups(options: Options, pattern: &str, text: &'static str) -> String {
    let regex = Regex::new(pattern.as_bytes(), options).unwrap();
    in_task(move |task| {
        let mut captures = Captures::default();
        regex.captures_at(text.as_bytes(), 0, &mut captures, task).unwrap();
        let texts: Vec<_> = (0..=regex.groups()).map(|group| captures.get(group).map_or("-", |at| &text[at])).collect();
        texts.join(",")
    })
}

#[test]
fn matches_and_groups_are_those_of_the_real_tools() {
    for (dialect, pattern, text, expected) in [
        (Dialect::SedExtended, "(a|ab)(c|bcd)(d*)", "abcd", "abcd,a,bcd,"),
        (Dialect::SedExtended, "(a|ab)(c?)", "xabcx", "abc,ab,c"),
        (Dialect::SedExtended, "(a*)+", "aab", "aa,aa"),
        (Dialect::SedExtended, "(x){0}y", "y", "y,-"),
        (Dialect::SedBasic, r"\(a\|ab\)\1*", "ababa", "abab,ab"),
        (Dialect::SedBasic, r"\<\(.\)\1\>", "xéé éé", "éé,é"),
        (Dialect::SedBasic, r"\bé\w*", "aéb éa", "éa"),
        (Dialect::SedBasic, r"^*a\{2\}", "*aaa", "*aa"),
        (Dialect::Perl, "a|ab", "ab", "a"),
        (Dialect::Perl, "a*b|a*c|a*", "aac", "aac"),
        (Dialect::Perl, r"(?<=é)\d+\Q.\E", "1. é23.", "23."),
        (Dialect::Gawk, r"\ya+?", "ba aa", "a"),
        (Dialect::Gawk, r"[\]\t]+a{,2}", "]\ta{,2}", "]\ta{,2}"),
        (Dialect::Emacs, r"\(a+\|b\){2}", "aa{2}", "aa{2},aa"),
    ] {
        assert_eq!(groups(options(dialect), pattern, text), expected, "{pattern}");
    }
}

#[test]
fn multiline_changes_anchors_and_wildcards() {
    let plain = options(Dialect::SedBasic);
    assert_eq!(groups(plain, "^b.*", "a\nb\nc"), "-");
    assert_eq!(groups(plain.multiline(b'\n'), "^b.*", "a\nb\nc"), "b");
    assert_eq!(groups(plain.multiline(b'\n'), r"^\(.\)\1$", "a\nbb\nc"), "bb,b");
}

#[test]
fn a_pattern_that_is_too_large_or_too_deep_stops() {
    for pattern in ["(".repeat(100_000), format!("a{}", "*".repeat(100_000)), "((a{999}){999}){999}".into()] {
        let error = Regex::new(pattern.as_bytes(), options(Dialect::SedExtended)).unwrap_err();
        assert!(matches!(error, Error::Stop(stop) if stop.kind() == StopKind::Limit));
    }
}

#[test]
fn the_deepest_pattern_can_be_matched() {
    let pattern = format!("{}a{}", "(x|b?".repeat(tree::MAX_DEPTH / 2), ")+".repeat(tree::MAX_DEPTH / 2));
    assert!(groups(options(Dialect::SedExtended), &pattern, "ac").starts_with("a,a,"));
}

#[test]
fn endless_backtracking_stops() {
    let regex = Regex::new(br"^(a|aa)*\1(a|aa)*\2b", options(Dialect::Perl)).unwrap();
    let text = format!("{}cb", "a".repeat(80));
    let found = in_task(move |task| regex.is_match(text.as_bytes(), task));
    assert!(matches!(found, Err(Halt::Stop(stop)) if stop.message().contains("backtracks")));
}

fn patterns() -> impl Strategy<Value = String> {
    let atoms = ["a", "b", "é", "ab", ".", "[^a]", r"\w", r"\W", "(^)", "($)", r"(\b)", r"(\<)", "()"];
    prop::sample::select(atoms.to_vec()).prop_map(String::from).prop_recursive(4, 12, 2, |inner| {
        prop_oneof![
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("{a}{b}")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}|{b})")),
            (inner, prop::sample::select(vec!["*", "+", "?", "{1,2}"])).prop_map(|(a, count)| format!("({a}){count}")),
        ]
    })
}

proptest! {
    #[test]
    fn the_fast_engines_find_what_the_simulation_does(pattern in patterns(), text in "[ab é]{0,8}") {
        let options = options(Dialect::SedExtended);
        let regex = Regex::new(pattern.as_bytes(), options).unwrap();
        let (hir, _) = lower::lower(&regex.parsed.root, options, Precision::Exact);
        let needs = tree::Needs { word_edges: true, ..regex.needs };
        let simulated = Box::new(Automaton::new(hir, options, Precision::Exact, needs, regex.unit()));
        let (found, expected) = in_task(move |task| {
            let search = Search { text: text.as_bytes(), start: 0, is_anchored: false, task };
            (regex.find(search).unwrap(), simulated.find(search).unwrap())
        });
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn a_block_gives_its_first_matching_line(pattern in patterns(), block in "([ab é]{0,4}\n){0,4}") {
        let regex = Regex::new(pattern.as_bytes(), options(Dialect::GrepExtended)).unwrap();
        let (found, expected) = in_task(move |task| {
            let found = regex.find_line(block.as_bytes(), 0, task).unwrap().map(|line| block[line].to_owned());
            (found, block.lines().find(|line| regex.is_match(line.as_bytes(), task).unwrap()).map(String::from))
        });
        prop_assert_eq!(found, expected);
    }
}
