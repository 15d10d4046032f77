//! The gate, against formatters that are wrong on purpose. The layout's tests are in `tests/api/format.rs`.

use super::{FormatErrorKind, format_with, layout};

/// The real layout, but with its first `right` made `wrong`.
fn faulty(text: &str, right: &str, wrong: &str) -> Result<Vec<u8>, super::FormatError> {
    format_with(text.as_bytes(), |program| {
        let formatted = String::from_utf8(layout::lay_out(program)).unwrap();
        assert!(formatted.contains(right), "{right:?} is not in {formatted:?}");
        formatted.replacen(right, wrong, 1).into_bytes()
    })
}

#[test]
fn the_gate_withholds_another_program() {
    for (text, right, wrong) in [
        ("a; b", "; ", "\n"),
        ("a\nb", "\n", "; "),
        ("a\nb", "b\n", ""),
        ("a", "a\n", "a\nb\n"),
        ("", "", "a"),
        ("a b", " ", ""),
        ("a 'b'", "'b'", "\"b\""),
        ("a 'b  c'", "  ", " "),
        ("a & b", " &", ";"),
        ("a && b", "&&", "||"),
        ("a |& b", "|&", "|"),
        ("! a", "! ", ""),
        ("time -p a", "-p ", ""),
        ("a 2>b", "2>", "2 >"),
        ("a 2>b", "2>", "3>"),
        ("a >>b", ">>", ">"),
        ("a >b", "a >b", ">b a"),
        ("a >&2-", "-", ""),
        ("{ a; } >b", " >b", ""),
        ("{ a; }", "{ a; }", "(a)"),
        ("{ a; }; b", "}; b", "b; }"),
        ("( (a) )", "( (a) )", "((a))"),
        ("! (a)", "! ", "!"),
        ("a+=b", "+", ""),
        ("a[1]=b", "1", "2"),
        ("a=(b c)", "b c", "bc"),
        ("a=(b)", "(b)", "b"),
        ("while a; do b; done", "while", "until"),
        ("if a; then b; else c; fi", "else", ""),
        ("for a; do b; done", "a;", "a in;"),
        ("for a in b; do c; done", "for", "select"),
        ("for ((a;;)); do b; done", "a;;", ";a;"),
        ("case a in b) c;& esac", ";&", ";;"),
        ("((a + 1))", "+", "-"),
        ("[[ -f a ]]", "-f", "-d"),
        ("[[ a < b ]]", "<", ">"),
        ("[[ a && b ]]", "&&", "||"),
        ("function a() { b; }", "function ", ""),
        ("a $(b c)", "b c", "b"),
        ("a $(b; c)", "; ", "\n"),
        ("a \"$(b)\"", "\"$(b)\"", "$(b)"),
        ("a <(b)", "<(", ">("),
        ("a `b  c`", "  ", " "),
        ("a <<E\n b\nE", " b", "b"),
        ("a <<-E\n\tb\nE", "\t", "\t\t"),
        ("a <<'E'\nb\nE", "'E'", "\\E"),
        ("a <<E\nb\nE", "\nE\n", "\n"),
        ("a # b", " # b", ""),
        ("a #b", "#b", "# b"),
        ("a", "a", "a # b"),
        ("a $(b # c\n)", "# c", ""),
        ("#!/bin/sh\na", "#!", "\n#!"),
        ("if a; then b; fi", "fi", ""),
    ] {
        assert!(faulty(text, right, right).is_ok(), "{text:?}");
        let kind = faulty(text, right, wrong).map_err(|error| error.kind());
        assert_eq!(kind, Err(FormatErrorKind::Changed), "{text:?} with {wrong:?}");
    }
}

#[test]
fn the_gate_says_what_differs_and_where() {
    let text = "a\nb  c\n# d\n";
    for (right, wrong, line, what) in [
        ("c", "C", "line 2: ", "a command differs"),
        ("d", "D", "line 3: ", "a comment differs"),
        ("c", "'", "", "it has a syntax error"),
    ] {
        let message = faulty(text, right, wrong).unwrap_err().to_string();
        assert_eq!(message, format!("{line}not formatted, since the result would not be the same program: {what}"));
    }
}

#[test]
fn the_gate_passes_another_layout() {
    assert_eq!(faulty("{ a; b; }", "; ", "\n\n\t").unwrap(), b"{ a\n\n\tb; }\n");
}
