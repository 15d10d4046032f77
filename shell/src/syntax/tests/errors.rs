use super::program;
use crate::syntax::{Origin, SyntaxError, SyntaxErrorKind, parse};

fn error(text: &str) -> SyntaxError {
    *parse(text.as_bytes(), Origin::CALL).expect_err(text)
}

#[test]
fn unexpected_tokens() {
    let table = [
        ("echo >", "newline"),
        ("echo > 2>a", "2"),
        ("echo a (b)", "("),
        ("echo a=(b)", "("),
        ("a=1 >f b=(1)", "("),
        ("a & ; b", ";"),
        ("a | ! b", "!"),
        ("f() echo a", "echo"),
        ("f(a) { :; }", "a"),
        ("{ }", "}"),
        ("{ { :; } >f }", "}"),
        ("{ :; } \"a b\"", "\"a b\""),
        ("x=1 if a; then b; fi", "then"),
        ("for a { :; }", "{"),
        ("case a in esac) ;; esac", ")"),
        ("echo $(if a)", ")"),
        ("a=(b;c)", ";"),
    ];
    for (text, token) in table {
        let expected =
            format!("bash: -c: line 1: syntax error near unexpected token `{token}'\nbash: -c: line 1: `{text}'\n");
        let error = error(text);
        assert_eq!((error.message.to_string(), error.kind), (expected, SyntaxErrorKind::Invalid));
    }
}

#[test]
fn text_that_ends_early() {
    let table = [
        ("if a", "line 2: syntax error: unexpected end of file"),
        ("a &&\n\n", "line 3: syntax error: unexpected end of file"),
        ("a\nb 'c\nd", "line 2: unexpected EOF while looking for matching `''"),
        ("a \"${b\n", "line 1: unexpected EOF while looking for matching `}'"),
        ("a $(b\nc", "line 3: unexpected EOF while looking for matching `)'"),
        ("a $((b\nc", "line 1: unexpected EOF while looking for matching `)'"),
        ("a[1\n", "line 1: unexpected EOF while looking for matching `]'"),
    ];
    for (text, message) in table {
        let error = error(text);
        assert_eq!(
            (error.message.to_string(), error.kind),
            (format!("bash: -c: {message}\n"), SyntaxErrorKind::Incomplete)
        );
    }
}

#[test]
fn conditional_expressions() {
    let table: [(&str, &[&str]); 7] = [
        ("[[ ]]", &["syntax error near `]]'"]),
        ("[[ a b ]]", &["conditional binary operator expected", "syntax error near `b'"]),
        ("[[ -f ]]", &["unexpected argument `]]' to conditional unary operator", "syntax error near `]]'"]),
        ("[[ a == (b) ]]", &["unexpected argument `(' to conditional binary operator", "syntax error near `(b'"]),
        ("[[ a =~ a;b ]]", &["syntax error in conditional expression: unexpected token `;'", "syntax error near `;b'"]),
        ("[[ && a ]]", &["unexpected token `&&' in conditional command", "syntax error near `&'"]),
        ("[[ ( a b ) ]]", &["conditional binary operator expected", "expected `)'", "syntax error near `b'"]),
    ];
    for (text, messages) in table {
        let expected: String = messages.iter().map(|message| format!("bash: -c: line 1: {message}\n")).collect();
        assert_eq!(error(text).message, format!("{expected}bash: -c: line 1: `{text}'\n"));
    }
}

#[test]
fn the_status_depends_on_where_the_mistake_is() {
    for (text, expected) in [("fi", (2, false)), ("a=(;)", (1, false)), ("a $(fi)", (127, true)), ("a $(", (2, false))]
    {
        let error = error(text);
        assert_eq!((error.status, error.ends_shell), expected, "{text}");
    }
}

#[test]
fn an_error_gives_the_lines_before_it_and_names_its_origin() {
    let error = parse(b"a\nb; c\nd; )\ne", Origin { name: b"run.sh", context: "eval", first_line: 10 }).unwrap_err();
    assert_eq!(error.before.lines.len(), 2);
    assert_eq!(
        error.message,
        "run.sh: eval: line 12: syntax error near unexpected token `)'\nrun.sh: eval: line 12: `d; )'\n"
    );
}

#[test]
fn unclosed_here_documents_warn() {
    let table = [
        ("cat <<E <<F\na\nE\nb\n", "line 4: warning: here-document at line 3 delimited by end-of-file (wanted `F')"),
        ("echo $(cat <<E\na\nE)", "line 3: warning: here-document at line 1 delimited by end-of-file (wanted `E')"),
        ("echo $(cat <<E)\na\nE", "line 1: warning: command substitution: 1 unterminated here-document"),
    ];
    for (text, warning) in table {
        assert_eq!(program(text).lines[0].warnings, format!("bash: {warning}\n"));
    }
}
