//! `format`: what it makes of each construct, what it leaves alone, and what it refuses.

use bstr::ByteSlice;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wentle::{FormatErrorKind, format};

/// Each text becomes the one beside it, which then stays as it is.
#[track_caller]
fn assert_formats<T: AsRef<[u8]>>(table: &[(T, T)]) {
    for (text, expected) in table {
        let (text, expected) = (text.as_ref().as_bstr(), expected.as_ref().as_bstr());
        for text in [text, expected] {
            let formatted = format(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert_eq!(formatted.as_bstr(), expected, "from {text:?}");
        }
    }
}

#[track_caller]
fn assert_kept(texts: &[&str]) {
    assert_formats(&texts.iter().map(|text| (text, text)).collect::<Vec<_>>());
}

#[test]
fn spacing_is_even() {
    assert_formats(&[
        ("", ""),
        (" \n\n", ""),
        ("  a   b\t'c  d'  ", "a b 'c  d'\n"),
        ("a|b|&c&&d||e&", "a | b |& c && d || e &\n"),
        ("!  time   -p  a", "! time -p a\n"),
        ("> f  x=1 a 2>& 1 b <<<  c {fd}>&- 3<&4- &>> g", ">f x=1 a 2>&1 b <<<c {fd}>&- 3<&4- &>>g\n"),
        ("a <  <(b) >  >(c) 2 > d", "a < <(b) > >(c) 2 >d\n"),
        ("[[   -f a&&(b  ==  c*||! d)&&-n  e ]]", "[[ -f a && ( b == c* || ! d ) && -n e ]]\n"),
        ("[[ a  =~  ^(b  c|d)$ ]]", "[[ a =~ ^(b  c|d)$ ]]\n"),
        ("a=( b   [1]=c )  d[1  + 1]+=(  )", "a=(b [1]=c) d[1  + 1]+=()\n"),
        ("{  a;b;}>f;( c;d; )", "{ a; b; } >f; (c; d)\n"),
        ("((a);b)", "( (a); b )\n"),
        ("{ a& }", "{ a & }\n"),
        ("coproc  a  { b; }", "coproc a { b; }\n"),
    ]);
}

#[test]
fn control_structures_become_blocks() {
    assert_formats(&[
        ("if a;then b;c;elif d;e;then f;else g;fi", "if a; then\n  b\n  c\nelif d; e; then\n  f\nelse\n  g\nfi\n"),
        ("if a & then b & fi", "if a & then\n  b &\nfi\n"),
        ("a|while b\ndo c;done<f|d", "a | while b; do\n  c\ndone <f | d\n"),
        ("until a\nb;do c;done", "until\n  a\n  b\ndo\n  c\ndone\n"),
        ("for a\ndo b;done", "for a; do\n  b\ndone\n"),
        ("for a in;{ b;}", "for a in; do\n  b\ndone\n"),
        ("select a in b  c;do d;done", "select a in b c; do\n  d\ndone\n"),
        ("for((i=0;i<2;i++))do a;done", "for ((i=0;i<2;i++)); do\n  a\ndone\n"),
        (
            "case a in b|c)d;e;;(esac);&f)g;;&*)h;esac",
            "case a in\n  b | c) d; e ;;\n  (esac) ;&\n  f) g ;;&\n  *) h ;;\nesac\n",
        ),
        (
            "case a in b)\nc;;d) if e;then f;fi;esac",
            "case a in\n  b)\n    c\n    ;;\n  d)\n    if e; then\n      f\n    fi\n    ;;\nesac\n",
        ),
        ("case a in esac", "case a in\nesac\n"),
        ("a ( )\n{\nb;}", "a() {\n  b\n}\n"),
        ("function  a { b;}; function c() (d)", "function a { b; }; function c() (d)\n"),
        ("function a@ () { b; }", "function a@ () { b; }\n"),
        ("a(){ for b;do c;done;}", "a() {\n  for b; do\n    c\n  done\n}\n"),
    ]);
}

#[test]
fn top_level_commands_keep_their_lines() {
    assert_formats(&[
        ("a;b&c;\nd", "a; b & c\nd\n"),
        ("a;if b;then c;fi;d", "a; if b; then\n  c\nfi; d\n"),
        ("a;\\\nb", "a; \\\n  b\n"),
    ]);
    assert_kept(&[&format!("{}\n", ["a | b && c"; 20].join("; "))]);
}

#[test]
fn long_lists_break_after_their_operators() {
    let long = |text: &str| text.replace('W', &"w".repeat(38));
    let table = [
        ("W | W.", "W | W.\n"),
        ("W | W..", "W |\n  W..\n"),
        ("W && W || a | b", "W &&\n  W ||\n  a | b\n"),
        ("a && W | W | b", "a &&\n  W |\n    W |\n    b\n"),
        ("[[ W && W && a ]]", "[[ W &&\n  W &&\n  a ]]\n"),
        ("a=$(W | W | b)", "a=$(W |\n  W |\n  b)\n"),
        ("W W W", "W W W\n"),
        ("W W || { W; W; }", "W W || {\n  W\n  W\n}\n"),
        ("W | while a; do W; W; done | b", "W | while a; do\n  W\n  W\ndone | b\n"),
        ("W | W | while a; do b; done", "W |\n  W |\n  while a; do\n    b\n  done\n"),
        ("W <<E | W | a\nE", "W <<E | W | a\nE\n"),
    ];
    assert_formats(&table.map(|(text, expected)| (long(text), long(expected))));
}

#[test]
fn the_authors_breaks_are_kept() {
    assert_formats(&[
        ("\n\na\n \n\n\nb\n\n", "a\n\nb\n"),
        ("{\n\na\n\n\nb\n\n}", "{\n  a\n\n  b\n}\n"),
        ("a|\nb|c", "a |\n  b | c\n"),
        ("a \\\n&& b \\\n|| c", "a &&\n  b ||\n  c\n"),
        ("a\t\\\n\\\n      b c \\\n>d", "a \\\n  b c \\\n  >d\n"),
        ("for a in \\\nb c;do d;done", "for a in \\\n  b c; do\n  d\ndone\n"),
        ("case a in b|\\\nc) ;; esac", "case a in\n  b | \\\n    c)\n    ;;\nesac\n"),
        ("a=(\nb  c\n\nd\n)", "a=(\n  b c\n\n  d\n)\n"),
        ("[[ -f a\n&& b ]]", "[[ -f a &&\n  b ]]\n"),
    ]);
}

#[test]
fn comments_stay_in_place() {
    assert_formats(&[
        ("#!/bin/sh\n\n\n  #  a  \nb   #c\n\n# d", "#!/bin/sh\n\n#  a  \nb #c\n\n# d\n"),
        ("a # 1\nlong # 2\n\nb # 3", "a    # 1\nlong # 2\n\nb # 3\n"),
        (
            "if a # 1\nthen # 2\nb\n# 3\nelse # 4\nc\nfi # 5",
            "if a; then # 1\n  # 2\n  b\n  # 3\nelse # 4\n  c\nfi # 5\n",
        ),
        ("if # 1\na; then b; fi", "if # 1\n  a\nthen\n  b\nfi\n"),
        ("a | # 1\n# 2\nb", "a | # 1\n  # 2\n  b\n"),
        (
            "case a in # 1\n# 2\nb) # 3\nc # 4\n;; # 5\n# 6\nesac",
            "case a in # 1\n  # 2\n  b) # 3\n    c  # 4\n    ;; # 5\n  # 6\nesac\n",
        ),
        ("a() # 1\n{\nb\n}", "a() { # 1\n  b\n}\n"),
        ("a=( # 1\nb # 2\n# 3\n)", "a=( # 1\n  b # 2\n  # 3\n)\n"),
        ("a $(b # 1\n)", "a $(b # 1\n)\n"),
        ("((a # 1\n$(b # 2\n)) )", "(\n  (\n    a   # 1\n    $(b # 2\n    )\n  )\n)\n"),
        (" #!/bin/false\na", "\n#!/bin/false\na\n"),
    ]);
}

#[test]
fn here_documents_follow_their_line() {
    assert_formats(&[
        ("a << E # 1\n  $( b  )\n\n\nE", "a <<E # 1\n  $( b  )\n\n\nE\n"),
        (
            "if a;then b <<-'E' << -F;c;fi\n\tx\n\tE\ny\n-F\n",
            "if a; then\n  b <<-'E' << -F\n\tx\n\tE\ny\n-F\n  c\nfi\n",
        ),
        ("a <<E;for b;do c;done\nx\nE", "a <<E; for b; do\nx\nE\n  c\ndone\n"),
        ("a <<E &&\nx\nE\nb", "a <<E &&\nx\nE\n  b\n"),
        ("a <<E \\\n| b\nx\nE", "a <<E | b\nx\nE\n"),
        ("a <<E $(if b;then c;fi)\nx\nE", "a <<E $(if b;then c;fi)\nx\nE\n"),
        ("a \"$( b  <<'E'\n x\nE\n )\"", "a \"$(b <<'E'\n x\nE\n)\"\n"),
        ("{ a  <<E;}\nnever closed", "{ a  <<E;}\nnever closed\n"),
    ]);
}

#[test]
fn substitutions_are_laid_out_with_their_separators() {
    assert_formats(&[
        ("a \"b  $( c|d;e )\"$(< f) <( (g) )", "a \"b  $(c | d; e)\"$(<f) <( (g) )\n"),
        ("a=$(b \\\n;c)", "a=$(b; c)\n"),
        ("a=$(b\nc;d;\ne)", "a=$(\n  b\n  c; d;\n  e\n)\n"),
        ("a=$(for b in c;do d;e;done)", "a=$(\n  for b in c; do\n    d; e\n  done\n)\n"),
    ]);
}

#[test]
fn words_are_kept_byte_for_byte() {
    assert_kept(&[
        "a 'b' \"c\" $'d' \\e $\"f\" g\\\nh\n",
        "{\n  a 'b\n\n\n    c' \"\n\"\n}\n",
        "a `b  |c` ${d:-$(e  f)} $((1+  2)) {g,$(h  i)} $( )\n",
        "((  a+1\n))\n",
    ]);
    assert_formats::<&[u8]>(&[
        (b"a  \xff\xfe  # \xe9", b"a \xff\xfe # \xe9\n"),
        (b"a  b\r\n\r\n# c\r\n", b"a b\r\n\r\n# c\r\n"),
        (b"\xef\xbb\xbf#  a\nb  c", b"\xef\xbb\xbf#  a\nb c\n"),
    ]);
}

#[test]
fn a_line_whose_layout_may_matter_is_left_alone() {
    assert_kept(&["a  b\\", "!(a)  |b\n", "(  time;)\n"]);
    assert_formats(&[(
        "alias  skip='#'  ll='ls -l'\n{ skip a;b\n}\n{ ll a;b\n}",
        "alias skip='#' ll='ls -l'\n{ skip a;b\n}\n{\n  ll a\n  b\n}\n",
    )]);
}

#[test]
fn what_is_refused_says_why() {
    use FormatErrorKind::{Limit, Syntax};
    for (text, kind, line, message) in [
        ("a\nb )", Syntax, Some(2), "line 2: syntax error near unexpected token `)'"),
        ("a\n'b\nc", Syntax, Some(2), "unexpected EOF while looking for matching `''"),
        ("for a in b; do\r\nc\r\ndone\r\n", Syntax, Some(1), "`do\\r'; the text has CRLF line ends"),
        ("\u{feff}if a; then b; fi", Syntax, Some(1), "byte-order mark"),
        ("a\nb\0", Syntax, Some(2), "a NUL byte"),
        (&"( ".repeat(10_000), Limit, Some(1), "more than 200 levels deep"),
        (&"a\n".repeat(3 << 20), Limit, None, "the limit is 4 MiB"),
    ] {
        let error = format(text).unwrap_err();
        assert!((error.kind(), error.line()) == (kind, line) && error.to_string().contains(message), "{error:?}");
    }
}

#[test]
fn deep_nesting_needs_little_stack_and_little_room() {
    let test = || {
        for (open, close) in
            [("if a; then ", "; fi"), ("{ ", "; }"), ("( ", " )"), ("a \"$(", ")\""), ("a | (", "; b)")]
        {
            let text = [open.repeat(190), "a;".repeat(1000), "a".into(), close.repeat(190)].concat();
            let formatted = format(&text).unwrap();
            assert!(formatted.len() < 40 * text.len() && format(&formatted).unwrap() == formatted, "{open}");
        }
    };
    std::thread::Builder::new().stack_size(256 * 1024).spawn(test).unwrap().join().unwrap();
}

/// Programs in which `_` stands for blanks, `¶` for where a line may end and `§` for where a command does.
fn skeleton() -> impl Strategy<Value = String> {
    const COMMANDS: [&str; 11] = [
        "a",
        "a_'b\n c'_>_d",
        "a_wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww",
        "a_<<E",
        "a_`b`_${c:-$(d # x\n)}",
        "a=(¶b_¶c¶)",
        "[[_¶a_==_b_¶&&¶_(_¶-n_c_¶||¶_d_)_]]",
        "((1))",
        ">a_b=c",
        "a_2>&1",
        "a_@(b|c)",
    ];
    const SHAPES: [&str; 21] = [
        "X§Y",
        "X_|¶Y",
        "X_|&¶Y",
        "X_&&¶Y",
        "X_||¶Y",
        "X_&¶Y",
        "{_¶X§}",
        "!_{_X§}_>a",
        "(_¶X¶)",
        "if_¶X§then_¶Y§fi",
        "if_a§then_X§elif_b§then_Y§else_¶c§fi",
        "while_X§do_¶Y§done",
        "for_a_¶in_b_$(_X)§do_Y§done",
        "for_((;;))_¶{_X§}",
        "case_a_¶in_¶b_|_c)¶X¶;;¶(d)¶Y§esac",
        "case_a_in_b)¶;&¶c)X¶;;¶esac_<a",
        "f_()¶{_X§}",
        "function_f_¶(_X)",
        "a_\"b$(_¶X¶)\"_<(_Y)",
        "a=$(_X§Y¶)",
        "a=(¶$(_X)¶)",
    ];
    prop::sample::select(&COMMANDS[..]).prop_map(String::from).prop_recursive(4, 12, 2, |inner| {
        (prop::sample::select(&SHAPES[..]), inner.clone(), inner)
            .prop_map(|(shape, x, y)| shape.replace('X', &x).replace('Y', &y))
    })
}

/// Fills in a skeleton's gaps, and gives each here-document a body at the next end of a line.
fn flesh_out(skeleton: &str, choices: &[usize]) -> String {
    let mut choices = choices.iter().cycle();
    let mut pick = |options: &[&'static str]| options[choices.next().unwrap() % options.len()];
    let (mut text, mut documents) = (String::new(), 0);
    for character in skeleton.chars().chain(['∎']) {
        let gap = match character {
            '_' => pick(&[" ", " ", " ", " ", " ", " ", " \t ", " \\\n"]),
            '¶' => pick(&["", "", "", "", " ", "\n", "\n\n", " # c\n", "\n# d\n\n"]),
            '§' => pick(&["; ", "; ", "; ", ";\n", "\n", "\n\n\n", " # e\n", " & "]),
            '∎' => "\n",
            _ => {
                documents += usize::from(character == 'E');
                text.push(character);
                continue;
            }
        };
        match gap.split_once('\n').filter(|_| character != '_') {
            Some((end, rest)) => text.extend([end, "\n", &" body\nE\n".repeat(std::mem::take(&mut documents)), rest]),
            None => text += gap,
        }
    }
    text
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        max_global_rejects: 4000,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_program_passes_the_gate_and_settles(skeleton in skeleton(), choices in prop::collection::vec(0..72usize, 40)) {
        let text = flesh_out(&skeleton, &choices);
        match format(&text) {
            Ok(formatted) => {
                let again = format(&formatted).unwrap();
                prop_assert_eq!(formatted.as_bstr(), again.as_bstr(), "from {:?}", text);
            }
            Err(error) => {
                prop_assert_eq!(error.kind(), FormatErrorKind::Syntax, "{}: {:?}", error, text);
                return Err(TestCaseError::reject("not bash"));
            }
        }
    }
}
