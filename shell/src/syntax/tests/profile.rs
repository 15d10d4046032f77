use super::program;
use crate::syntax::profile::{Construct, check_core};

#[test]
fn core_syntax_passes() {
    let calls = [
        "! a && b || c | d; X=1 Y+=2 e # f",
        "echo $'a' \"$A ${B} $?\" ~+ *.md '**' '{a,b}' {} '$(a)' \\`",
        "X={a,b} Y=a**b",
        "cat <<'E' <<<a** 2>&1 3>&- &>f\n$(a) $1\nE",
    ];
    for call in calls {
        assert_eq!(check_core(&program(call)), Ok(()), "{call}");
    }
}

#[test]
fn the_first_construct_beyond_it_is_refused_with_its_span() {
    let table = [
        ("a; while b; do c; done", Construct::Loop, "while b; do c; done"),
        ("if a; then b; fi", Construct::If, "if a; then b; fi"),
        ("case a in esac", Construct::Case, "case a in esac"),
        ("f() { a; }", Construct::Function, "f() { a; }"),
        ("echo \"$(a)\" `b`", Construct::CommandSubstitution, "\"$(a)\""),
        ("cat <<E\n`a`\nE", Construct::Backticks, "<<E"),
        ("a | b &", Construct::Background, "a | b"),
        ("a\n(b)", Construct::Subshell, "(b)"),
        ("a | { b; }", Construct::Group, "{ b; }"),
        ("cat <**/a", Construct::Globstar, "**/a"),
        ("ls !(a)", Construct::ExtendedGlob, "ls !(a)"),
        ("echo a={1,2}", Construct::Braces, "a={1,2}"),
        ("[[ a ]]", Construct::Conditional, "[[ a ]]"),
        ("X=$((1))", Construct::Arithmetic, "$((1))"),
        ("echo ${a:-b}", Construct::ParameterOperator, "${a:-b}"),
        ("echo $1", Construct::Positional, "$1"),
        ("echo $$", Construct::SpecialParameter, "$$"),
        ("echo $_", Construct::LastArgument, "$_"),
        ("IFS=: a", Construct::Ifs, "IFS=:"),
        ("a=(b)", Construct::Array, "a=(b)"),
        ("cat <(a)", Construct::ProcessSubstitution, "<(a)"),
        ("a |& b", Construct::PipeBoth, "|&"),
        ("a {b}>c", Construct::NamedDescriptor, "{b}>c"),
        ("time a", Construct::Time, "time a"),
    ];
    let mut hints = std::collections::BTreeSet::new();
    for (call, construct, text) in table {
        let refusal = check_core(&program(call)).expect_err(call);
        assert_eq!((refusal.construct, &call[refusal.span.start..refusal.span.end]), (construct, text));
        assert!(hints.insert(refusal.to_string()), "{construct:?} shares its hint");
    }
}
