use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::syntax::ast::CommandKind;
use crate::syntax::{self, Origin, SyntaxErrorKind, parse, print, profile};

/// What opens a level, what is innermost, and what closes a level.
const NESTINGS: [(&str, &str, &str); 13] = [
    ("( ", "a", " )"),
    ("(", "a", "; b)"),
    ("{ ", "a", "; }"),
    ("f() { ", "a", "; }"),
    ("if a; then ", "b", "; fi"),
    ("a $(", "b", ")"),
    ("a \"${b:-", "c", "}\""),
    ("a $((", "1", "))"),
    ("a $((b $(", "c", ") ) )"),
    ("a=([k]=$((", "b", ") ))"),
    ("declare a={b,c}$(", "d", ")"),
    ("coproc a$(", "b", ") { c; }"),
    ("a{b,", "c", "}"),
];

fn nested((open, innermost, close): (&str, &str, &str), depth: usize) -> String {
    [open.repeat(depth), innermost.into(), close.repeat(depth)].concat()
}

fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(256 * 1024).spawn(test).unwrap().join().unwrap();
}

/// A grammar that read any of these twice at each level would never finish.
#[test]
fn honest_nesting_parses() {
    on_a_small_stack(|| {
        for nesting in NESTINGS {
            let text = nested(nesting, 45);
            assert!(parse(text.as_bytes(), Origin::CALL).is_ok(), "{nesting:?}");
        }
    });
}

#[test]
fn runaway_nesting_is_refused() {
    on_a_small_stack(|| {
        let conditions = ["! ", "( "].map(|open| format!("[[ {}", open.repeat(10_000)));
        let documents = (0..500).map(|level| format!("cat <<E{level}\n$(")).collect();
        for text in NESTINGS.map(|nesting| nested(nesting, 10_000)).into_iter().chain(conditions).chain([documents]) {
            let kind = parse(text.as_bytes(), Origin::CALL).err().map(|error| error.kind);
            assert_eq!(kind, Some(SyntaxErrorKind::TooDeep), "{}", &text[..40]);
        }
    });
}

#[test]
fn long_flat_text_parses() {
    on_a_small_stack(|| {
        for piece in ["a;", "a|", "a&&", "a\n", "{a}", "a{", "$a", "\\\n", "${a b}"] {
            let text = format!("a {}a", piece.repeat(20_000));
            assert!(parse(text.as_bytes(), Origin::CALL).is_ok(), "{piece:?}");
        }
    });
}

const FRAGMENTS: [&str; 64] = [
    " ", " ", "\n", "\\\n", "\\", "a", "1", "é", "\t", ";", ";;", "&", "|", "&&", "(", ")", "((", "))", "{", "}", "{ ",
    "; }", "[", "]", "[[ ", " ]]", "'", "\"", "`", "$", "$(", "${", "$((", "$[", "$'", "<", ">", "<<a", "<<-", ">&",
    "-", "=", "=(", "#", "!", "~", ":", "/", ",", "..", "@", "*", " =~ ", "if ", "; then ", "; fi", "for ", " in ",
    "; do ", "; done", "case ", " esac", "coproc ", "declare ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_panics(fragments in prop::collection::vec(prop::sample::select(&FRAGMENTS[..]), 0..14), byte: u8) {
        let text = fragments.concat().into_bytes();
        exercise(&text);
        exercise(&[b"f() { a ", &text[..], &[byte], b"\n}"].concat());
        exercise(&[b"cat <<E\n", &text[..]].concat());
    }
}

fn exercise(text: &[u8]) {
    let origin = Origin::CALL;
    let program = parse(text, origin).unwrap_or_else(|error| {
        assert!(error.message.ends_with(b"\n") && error.span.start <= error.span.end && error.span.end <= text.len());
        error.before
    });
    if let Err(refusal) = profile::check_core(&program) {
        assert!(refusal.span.end <= text.len());
    }
    for command in program.lines.iter().flat_map(|line| &line.list.items[0].and_or().first.stages) {
        assert!(!print::command(command).is_empty());
        let CommandKind::Simple(simple) = &command.kind else { continue };
        for argument in &simple.arguments {
            if let syntax::ast::Argument::Word(syntax::ast::Word { braces: Some(braces), .. }) = argument {
                assert!(braces.words().take(20).all(|word| word.braces.is_none()));
            }
        }
    }
    assert_eq!(syntax::parse_word(text, origin).text(), text);
    assert_eq!(syntax::parse_template(text, origin).text(), text);
    syntax::parse_reference(text, origin);
    syntax::parse_parameter(text, origin);
    syntax::parse_array(text, origin).ok();
}
