//! The corners in which the real matchers were observed, and agreement with a matcher that tries everything.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wentle_runtime::{Budget, StopKind};

use super::parse::GroupKind;
use super::*;

const BASH: Options = Options::bash(Charset::Utf8).extglob(true);
const FNMATCH: Options = Options::fnmatch(Charset::Utf8);

fn in_task<T: 'static>(body: impl FnOnce(Task<'_>) -> Result<T, Halt> + 'static) -> T {
    wentle_runtime::run(&Budget::unlimited(), body).unwrap().unwrap()
}

fn is_match(pattern: impl AsRef<[u8]>, text: impl AsRef<[u8]>, options: Options) -> bool {
    let (pattern, text) = (Pattern::new(pattern.as_ref(), options).unwrap(), text.as_ref().to_vec());
    in_task(move |task| pattern.matches(&text, task))
}

#[test]
fn bash_and_fnmatch_read_corners_as_the_real_ones_do() {
    let cases = [
        (r"a\", r"a\", true, false),
        (r"*\", r"a\", false, false),
        ("[a", "[a", true, true),
        ("[]", "[]", true, true),
        ("[]]", "]", true, true),
        ("[!]]", "a", true, true),
        ("[^a]", "a", false, false),
        ("[a-]", "-", true, true),
        ("[a-", "[a-", false, false),
        ("[z-a]", "z", false, false),
        ("[a-c-e]", "d", false, false),
        (r"[a\-c]", "b", false, false),
        (r"[a-\c]", "b", true, true),
        (r"[a\", r"[a\", false, false),
        ("[[:foo:]a]", "a", true, false),
        ("[a[:foo:]]", "a", true, true),
        ("[![:foo:]]", "a", true, false),
        ("[[:FOO:]]", "F]", false, true),
        ("[[:alpha:]", "[a", true, true),
        ("[[:alpha]", "[", false, true),
        ("[[:word:]]", "_", true, false),
        ("[0-[:alpha:]]", "5]", true, true),
        ("[a-[.c.]]", "b", true, false),
        ("[[.hyphen.]]", "-", true, false),
        ("[[.tilde.]]", "~", true, false),
        ("[[.a]", "[a", true, false),
        ("[[=a=]-c]", "-", true, false),
        ("[[=ab=]]", "a]", true, true),
        ("??", "é", false, false),
        ("[à-ü]", "é", true, true),
        ("[[:alpha:]]", "é", true, true),
        ("@(a*", "@(ab", false, true),
        ("@([)|]|b)", "|", true, false),
        ("@(a(b|c)d)", "a(b|c)d", true, false),
        ("*@(|a)", "b", false, false),
        ("*!(a)", "a", false, false),
        ("a*!(x)", "a", true, false),
        ("@([a)", "@([a)", true, true),
    ];
    for (pattern, text, bash, fnmatch) in cases {
        assert_eq!((is_match(pattern, text, BASH), is_match(pattern, text, FNMATCH)), (bash, fnmatch), "{pattern}");
    }
}

#[test]
fn each_dialect_has_its_way_with_bytes() {
    let libc = Options::new(Dialect::Libc, Charset::Utf8);
    assert!(is_match("???", b"\xc3\xa9\xff", BASH));
    assert!(is_match(b"\xc3*", "é", BASH));
    assert!(!is_match("*", b"\xff", FNMATCH));
    assert!(is_match("?", "é", libc) && is_match("??", "é", libc));
    assert!(!is_match("?", "é", Options::bash(Charset::Bytes)));
}

#[test]
fn folding_leaves_classes_alone() {
    assert!(is_match("É[A-C]", "éb", BASH.fold_case(true)));
    assert!(!is_match("[[:upper:]]", "a", BASH.fold_case(true)));
    assert!(!is_match("[A-C]", "B", FNMATCH.fold_case(true)));
}

#[test]
fn dots_and_slashes_can_be_kept_from_wildcards() {
    let names = BASH.explicit_dot(true);
    for pattern in [".*", r"\.a", "@(.a|b)", "*(.)a", "?(x).a"] {
        assert!(is_match(pattern, ".a", names), "{pattern}");
    }
    for pattern in ["*", "*.a", "?a", "[.]a", "!(x)", "!(x).a", "@(*|.z)"] {
        assert!(!is_match(pattern, ".a", names), "{pattern}");
    }
    let paths = names.explicit_slash(true);
    assert!(is_match("*/*", "a/b.c", paths) && !is_match("*", "a/b", paths) && !is_match("*/*", "a/.b", paths));
}

#[test]
fn all_matches_are_those_that_bash_replaces() {
    let spans = |pattern: &[u8], text: &'static [u8]| {
        let pattern = Pattern::new(pattern, BASH).unwrap();
        in_task(move |task| pattern.find_all(text, task).collect::<Result<Vec<_>, _>>())
    };
    assert_eq!(spans(b"?(b)", b"abc"), [0..0, 1..2, 2..2]);
    assert!(spans(b"?(b)", b"").is_empty() && spans(br"\", br"a\b").is_empty());
    assert_eq!(spans(b"?", b"\xc3\xa9\xff\xc3\xa9"), [0..1, 1..2, 2..3, 3..5]);
}

#[test]
fn patterns_that_make_backtracking_explode_end() {
    let text = "a".repeat(2000);
    for pattern in ["*a".repeat(40) + "*b*", "+(+(+(a|aa)))b".into(), "*(!(*(!(a)a))a)".repeat(4) + "b"] {
        assert!(!is_match(pattern, &text, BASH));
    }
}

#[test]
fn a_machine_that_forgets_its_states_still_answers() {
    let mut text: Vec<u8> =
        (0..3000_u32).flat_map(|n| format!("{:b}", n.wrapping_mul(2_654_435_761)).into_bytes()).collect();
    text.extend_from_slice(b"10000000000000000000000");
    assert!(!is_match(format!("!(*1{})", "?".repeat(22)), text, BASH));
}

#[test]
fn deep_nesting_is_a_stop() {
    let pattern = "@(".repeat(5000) + &")".repeat(5000);
    assert_eq!(Pattern::new(pattern.as_bytes(), BASH).unwrap_err().kind(), StopKind::Limit);
}

#[test]
fn literal_words_are_known() {
    assert!(is_literal(br"a\*[b/]+(c)", false));
    assert!(!is_literal(b"+(c)", true) && !is_literal(b"[a]", false));
}

/// The definition of a match, in exponential time.
fn by_definition(nodes: &[Node], text: &[char]) -> bool {
    let Some((node, rest)) = nodes.split_first() else { return text.is_empty() };
    (0..=text.len()).any(|cut| node_by_definition(node, &text[..cut]) && by_definition(rest, &text[cut..]))
}

fn node_by_definition(node: &Node, text: &[char]) -> bool {
    let (kind, branches) = match node {
        Node::One(test) => return matches!(text, &[only] if test.accepts(Char::Valid(only), BASH)),
        Node::Star => return true,
        Node::Never => return false,
        Node::Group(kind, branches) => (kind, branches),
    };
    let once = |text: &[char]| branches.iter().any(|branch| by_definition(branch, text));
    let several = || (1..text.len()).any(|cut| once(&text[..cut]) && node_by_definition(node, &text[cut..]));
    match kind {
        GroupKind::Once => once(text),
        GroupKind::Not => !once(text),
        GroupKind::Optional => text.is_empty() || once(text),
        GroupKind::OneOrMore => once(text) || several(),
        GroupKind::ZeroOrMore => text.is_empty() || once(text) || several(),
    }
}

fn patterns() -> impl Strategy<Value = String> {
    r"([aé*?]|\[!a\]){0,4}".prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), "[?*+@!]", inner.clone(), inner.clone(), inner)
            .prop_map(|(before, kind, one, other, after)| format!("{before}{kind}({one}|{other}){after}"))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn every_kind_of_match_agrees_with_the_definition(source in patterns(), text in "[abé]{0,5}") {
        let nodes = parse::parse(source.as_bytes(), BASH).unwrap();
        let cuts: Vec<usize> = (0..=text.len()).filter(|&cut| text.is_char_boundary(cut)).collect();
        let spans = cuts.iter().flat_map(|&start| cuts.iter().rev().map(move |&end| start..end));
        let fits = |span: &Range<usize>| by_definition(&nodes, &text[span.clone()].chars().collect::<Vec<_>>());
        let spans: Vec<_> = spans.filter(|span| span.start <= span.end && fits(span)).collect();
        let ends = || spans.iter().filter(|span| span.start == 0).map(|span| span.end);
        let starts = || spans.iter().filter(|span| span.end == text.len()).map(|span| span.start);
        let expected = (
            spans.contains(&(0..text.len())),
            [ends().min(), ends().max(), starts().max(), starts().min()],
            spans.first().filter(|_| !text.is_empty() || source.starts_with('*')).cloned(),
        );

        let (pattern, text) = (Pattern::new(source.as_bytes(), BASH).unwrap(), text.clone().into_bytes());
        let actual = in_task(move |task| {
            let prefix = |extent| pattern.prefix(&text, extent, task);
            let suffix = |extent| pattern.suffix(&text, extent, task);
            let (short, long) = (Extent::Shortest, Extent::Longest);
            let ends = [prefix(short)?, prefix(long)?, suffix(short)?, suffix(long)?];
            Ok((pattern.matches(&text, task)?, ends, pattern.find(&text, task)?))
        });
        prop_assert_eq!(actual, expected);
    }

    #[test]
    fn quoted_text_matches_itself(text in prop::collection::vec(any::<u8>(), 0..12)) {
        let mut pattern = Vec::new();
        push_quoted(&mut pattern, &text);
        prop_assert!(is_literal(&pattern, true) && unescape(&pattern) == text && is_match(&pattern, &text, BASH));
    }
}
