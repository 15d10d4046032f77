use bstr::{BString, ByteSlice};

use super::first_command;
use crate::syntax::ast::*;
use crate::syntax::{Origin, parse_array, parse_parameter, parse_reference, parse_template};

/// Parts in short: unquoted text bare, quoted text in `«»`, and the rest by kind.
fn outline(parts: &[Part]) -> String {
    let outlines = parts.iter().map(|part| match part {
        Part::Literal(text) => text.to_string(),
        Part::Quoted(text) => format!("«{text}»"),
        Part::DoubleQuoted(parts) => format!("dq({})", outline(parts)),
        Part::Tilde(prefix) => format!("tilde({prefix})"),
        Part::Variable(name) => format!("var({name})"),
        Part::Parameter(parameter) => outline_parameter(parameter),
        Part::Command(list) => format!("commands({})", list.items.len()),
        Part::Backticks(late) => format!("late({}, {})", late.program.lines.len(), late.error.is_some()),
        Part::Arithmetic(word) => format!("arith({})", outline(&word.parts)),
        Part::Process(direction, _) => format!("process({direction:?})"),
        Part::Invalid(message) => format!("invalid({message})"),
    });
    outlines.collect()
}

fn outline_parameter(parameter: &Parameter) -> String {
    let optional = |word: &Option<Word>| word.as_ref().map_or("none".into(), |word| outline(&word.parts));
    let name = match &parameter.name {
        ParameterName::Variable(name) => name.to_string(),
        other => format!("{other:?}"),
    };
    let subscript = match &parameter.subscript {
        None => String::new(),
        Some(Subscript::All(spread)) => format!("[{spread:?}]"),
        Some(Subscript::Index(index)) => format!("[{}]", outline(&index.parts)),
    };
    let operator = match &parameter.operator {
        None => String::new(),
        Some(Operator::Test { action, colon, word }) => format!(" {action:?} {colon} {}", outline(&word.parts)),
        Some(Operator::Remove { side, longest, pattern }) => format!(" {side:?} {longest} {}", outline(&pattern.parts)),
        Some(Operator::Case { change, all, pattern }) => format!(" {change:?} {all} {}", outline(&pattern.parts)),
        Some(Operator::Slice { offset, length }) => {
            format!(" from {} for {}", outline(&offset.parts), optional(length))
        }
        Some(Operator::Replace { mode, pattern, replacement }) => {
            format!(" {mode:?} {} by {}", outline(&pattern.parts), optional(replacement))
        }
        Some(other) => format!(" {other:?}"),
    };
    format!("<{}{name}{subscript}{operator}>", if parameter.indirect { "!" } else { "" })
}

fn simple(text: &str) -> SimpleCommand {
    let CommandKind::Simple(simple) = first_command(text).kind else { panic!("{text:?} is not a simple command") };
    simple
}

fn argument(text: &str) -> Word {
    let arguments = simple(&format!("echo {text}")).arguments;
    let [_, Argument::Word(word)] = arguments.as_slice() else { panic!("{text:?} is not one word") };
    word.clone()
}

fn assert_outlines(table: &[(&str, &str)]) {
    for (text, expected) in table {
        assert_eq!(outline(&argument(text).parts), *expected, "{text}");
    }
}

#[test]
fn quotes() {
    assert_outlines(&[
        (r#"a'b'"c"\d*"#, "a«bcd»*"),
        (r#""""#, "«»"),
        (r#""\a\$\"\\'""#, r#"«\a$"\'»"#),
        (r#"$"a$b""#, "dq(«a»var(b))"),
        (r"$'\x41\101\u00e9\cA\q\0b'", "«AAé\x01\\q»"),
        (r#""$'a'$""#, "«$'a'$»"),
        ("a\\\nb$\\\nc\\\nd", "abvar(cd)"),
        ("$12$", "<Positional(1)>2$"),
        ("@(a b|$c)", "@(a b|var(c))"),
    ]);
}

#[test]
fn tildes() {
    assert_outlines(&[
        ("~/a", "tilde()/a"),
        ("~+2", "tilde(+2)"),
        ("~:~", "tilde():~"),
        ("a=~:~b/~", "a=tilde():tilde(b)/~"),
        ("--a=~", "--a=~"),
        ("a=b=~", "a=b=~"),
        ("~''", "~«»"),
        ("~$a", "~var(a)"),
        ("${a:-~}", "<a Default true tilde()>"),
        ("\"${a:-~}\"", "dq(<a Default true «~»>)"),
    ]);
}

#[test]
fn parameters() {
    assert_outlines(&[
        ("${a}${10}", "var(a)<Positional(10)>"),
        ("${#}${##}${###}", "<Count><Count Length><Count Prefix true >"),
        ("${#a[@]}", "<a[Separate] Length>"),
        ("${!}${!a}${!a*}${!a[*]}", "<LastJob><!a><a Names(Joined)><a[Joined] Keys>"),
        ("${!a[@]+b}", "<!a[Separate] Alternative false b>"),
        ("${a[b[1] + $c]}", "<a[b[1] + var(c)]>"),
        (r#""${a-'$'$'b'}""#, "dq(<a Default false «'$'b»>)"),
        ("${a[~/b]}${a[~0]}", "<a[tilde()/b]><a[~0]>"),
        ("${a:-{b}c}", "<a Default true {b>c}"),
        (r#""${a-'}'\}"\b"}""#, "dq(<a Default false «'}'}b»>)"),
        (r#""${a%%'*'*}""#, "dq(<a Suffix true «*»*>)"),
        ("${a///}${a////_}${a/#//}", "<a All / by none><a All / by _><a Prefix  by />"),
        (r#""${a/\//&\&}""#, "dq(<a First «/» by &«&»>)"),
        ("${a: -1}${a:b?1:2:3}${a::}", "<a from « -1» for none><a from «b?1:2» for «3»><a from  for >"),
        ("${a^^[ab]}${a@Q}${a@x}", "<a Upper true [ab]><a Transform(81)><a Transform(0)>"),
        ("x${a b}y", "xinvalid(x${a b}y: bad substitution)"),
        ("${#a:-b}", "invalid(${#a:-b}: bad substitution)"),
        ("${a:}", "invalid(${a:}: bad substitution)"),
        ("${@[0]}", "invalid(${@[0]}: bad substitution)"),
    ]);
}

#[test]
fn substitutions() {
    assert_outlines(&[
        ("$(a; b)$()", "commands(2)commands(0)"),
        ("$(case a in a) b;; esac # )\n)", "commands(1)"),
        ("$(cat <<E\n)'\nE\n)", "commands(1)"),
        (r#"$(((1) + "$a"))$[2]"#, "arith(«(1) + »var(a))arith(«2»)"),
        ("$((a); (b))", "late(1, false)"),
        ("`a\nfi`", "late(1, true)"),
        ("a<(b)>(c)", "aprocess(Input)process(Output)"),
    ]);
}

#[test]
fn braces() {
    let table = [
        ("a{b,c}{1..2}", "ab1 ab2 ac1 ac2"),
        ("{a,{b,c}d,}e", "ae bde cde e"),
        ("$a{1,2}", "var(a1) var(a2)"),
        ("{~,'a,b'}", "tilde() «a,b»"),
        ("{{a,b}", "{a {b"),
        ("{a}b,c}", "a}b c"),
        ("{1..a}{b,c}", "{1..a}b {1..a}c"),
        ("{-01..3..2}", "-01 001 003"),
        ("{e..a..-2}", "e c a"),
        ("{9223372036854775806..9223372036854775807}", "9223372036854775806 9223372036854775807"),
    ];
    for (text, expected) in table {
        let braces = argument(text).braces.unwrap_or_else(|| panic!("{text} has no braces"));
        let words: Vec<_> = braces.words().map(|word| outline(&word.parts)).collect();
        assert_eq!(words.join(" "), expected, "{text}");
        assert_eq!(braces.count(), words.len() as u64, "{text}");
    }
    for text in ["{}", "{a}", "{},a}", r"{a\,b}", "'{a,b}'", "${a:-{b,c}}", "{1...3}", "{1..99999999999}"] {
        assert!(argument(text).braces.is_none(), "{text}");
    }
    assert_eq!(argument(&"{a,b}".repeat(100)).braces.unwrap().count(), u64::MAX);
}

fn outline_assignment(assignment: &Assignment) -> String {
    let subscript = assignment.subscript.as_ref().map(|word| format!("[{}]", outline(&word.parts)));
    let value = match &assignment.value {
        AssignedValue::Scalar(word) => outline(&word.parts),
        AssignedValue::Array(elements) => outline_array(elements),
    };
    format!(
        "{}{} {} {value}",
        assignment.name,
        subscript.unwrap_or_default(),
        if assignment.append { "+=" } else { "=" }
    )
}

fn outline_array(elements: &[ArrayElement]) -> String {
    let outlines = elements.iter().map(|element| match element {
        ArrayElement::Word(word) => outline(&word.parts),
        ArrayElement::Keyed(keyed) => format!("{} => {}", outline(&keyed.key.parts), outline(&keyed.value.parts)),
    });
    format!("array({})", outlines.collect::<Vec<_>>().join(", "))
}

#[test]
fn assignments() {
    let table = [
        ("a=~:~", "a = tilde():tilde()"),
        ("a[1 + 1]+={b,c}", "a[1 + 1] += {b,c}"),
        ("a=(b # c\n [d e]=~ [f])", "a = array(b, d e => tilde(), [f])"),
        ("a=(b)c", "a = (b)c"),
        (">f a=()", "a = array()"),
    ];
    for (text, expected) in table {
        assert_eq!(outline_assignment(&simple(text).assignments[0]), expected, "{text}");
    }
}

#[test]
fn only_declarations_take_assignments_as_arguments() {
    let table = [
        ("local a=$b", true),
        ("x=1 declare a=(b)", true),
        ("declare a={b,c}", false),
        ("declare 'a'=b", false),
        ("'declare' a=b", false),
        ("eval a=(b)", false),
        ("echo a=b", false),
    ];
    for (text, expected) in table {
        assert_eq!(matches!(simple(text).arguments[1], Argument::Assignment(_)), expected, "{text}");
    }
}

#[test]
fn here_documents() {
    let table = [
        ("cat <<E\n\"a\" \\\"$b\\$\\\nc\nE", "«\"a\" \\\"»var(b)«$c\n»"),
        ("cat <<E''\n$a\\\nE", "«$a\\\n»"),
        ("cat <<-E\n\t\ta\n \tb\n\tE", "«a\n \tb\n»"),
        ("cat <<E\na\\\nE\nE", "«aE\n»"),
        ("cat <<E; : $(\n)\na\nE", "«a\n»"),
        ("cat <<E\na${b\nE", "«a»invalid(a${b\n: bad substitution)"),
    ];
    for (text, expected) in table {
        let RedirectKind::HereDocument(document) = &first_command(text).redirects[0].kind else { panic!("{text}") };
        assert_eq!(outline(document.parts()), expected, "{text}");
    }
}

#[test]
fn strings_parsed_at_run_time() {
    let origin = Origin::CALL;
    assert_eq!(parse_reference(b"a[$b]", origin).map(|reference| reference.name), Some(BString::from("a")));
    for text in ["", "1", "a b", "a[", "a[]", "a[1]b"] {
        assert!(parse_reference(text.as_bytes(), origin).is_none(), "{text}");
    }
    assert_eq!(outline_parameter(&parse_parameter(b"12", origin).unwrap()), "<Positional(12)>");
    assert!(parse_parameter(b"a:-b", origin).is_none());
    assert_eq!(outline_array(&parse_array(b"(a [1]=$b)", origin).unwrap()), "array(a, 1 => var(b))");
    assert!(parse_array(b"(a) b", origin).unwrap_err().message.contains_str("unexpected token `b'"));
    assert_eq!(outline(&parse_template(b"'$a' ", origin).parts), "«'»var(a)«' »");
}
