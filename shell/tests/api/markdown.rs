//! `md`. It has no original to be recorded from, so its cases are here.

use wentle::{Shell, StopKind, Verdict};
use wentle_commands::{PROGRAMS, rows_used};

use crate::support::{Spy, after, text};

const GUIDE: &str = "\
---
title: Guide
# no heading, @no/import.md
---
# Guide

## Install
See [the notes](notes.md) and @notes.md.

### Linux
```sh
# no heading, @no/import.md, [no](link)
```

Use `__init__` *now*
---
<!--
# no heading, @no/import.md
-->
### Linux
The end.
";

/// A shell whose home holds these files.
fn with(files: &[(&str, &str)]) -> Shell {
    let mut shell = after("mkdir docs").max_output(1 << 20).build().unwrap();
    for (name, content) in files {
        shell.write_file(format!("/home/agent/{name}"), content).unwrap();
    }
    assert_eq!(text(&mut shell, "cd"), "");
    shell
}

/// What a call prints, then its messages, then any status but 0.
fn result(shell: &mut Shell, call: &str) -> String {
    let outcome = shell.run(call).unwrap();
    assert_eq!(outcome.stopped(), None, "{call}");
    let status = if outcome.status() == 0 { String::new() } else { format!("[{}]", outcome.status()) };
    String::from_utf8_lossy(&[outcome.stdout(), outcome.stderr(), status.as_bytes()].concat()).into_owned()
}

/// Runs `call` with each row's text in the file `f`.
fn check_files(call: &str, rows: &[(&str, &str)]) {
    let mut shell = with(&[]);
    for (file, expected) in rows {
        shell.write_file("/home/agent/f", file).unwrap();
        assert_eq!(result(&mut shell, call), *expected, "{file:?}");
    }
}

fn check_calls(files: &[(&str, &str)], rows: &[(&str, &str)]) {
    let mut shell = with(files);
    for (call, expected) in rows {
        assert_eq!(result(&mut shell, call), *expected, "{call}");
    }
}

#[test]
fn an_outline_gives_each_heading_and_its_lines() {
    check_files(
        "md outline f",
        &[
            (
                GUIDE,
                "5,21\t# Guide\n7,14\t## Install\n10,14\t### Linux\n15,21\t## Use __init__ now\n20,21\t### Linux\n",
            ),
            ("", ""),
            ("### a\n# b\n### c\n## d", "1,1\t### a\n2,4\t# b\n3,3\t### c\n4,4\t## d\n"),
            ("two\nlines\n===\n", "1,3\t# two lines\n"),
            ("#\n#no\n####### no\n\n    # no\n\\# no\n", "1,6\t#\n"),
            ("# a &amp; [b](c)\t<i>d</i> ##\n", "1,1\t# a & b d\n"),
            ("# GET /a/{id}\n# b {#own}\n", "1,1\t# GET /a/{id}\n2,2\t# b\n"),
            ("# a\n> # quoted\n- # listed\n", "1,3\t# a\n"),
            ("````\n```\n# no\n````\n~~~\n# no\n", ""),
            ("| a |\n|---|\n| 1 |\n---\n", ""),
            ("# a\rb\n# c\n", "1,1\t# a b\n2,2\t# c\n"),
        ],
    );
}

#[test]
fn a_leading_rule_is_no_front_matter() {
    check_files(
        "md meta f; md outline f",
        &[
            ("---\n", "{}\n"),
            ("---\n# a\ntext\n", "{}\n2,3\t# a\n"),
            ("---\n\n# a\n\nNote: b\n\n---\n", "{}\n3,7\t# a\n"),
            ("---\n# a\ntext\n\n---\n", "{}\n2,5\t# a\n"),
            ("---\ntext\n---\n", "{}\n2,3\t## text\n"),
            ("----\na: 1\n\n----\n", "{}\n"),
            ("---\n---\n# a\n", "{}\n3,3\t# a\n"),
            ("---\n# comment\n---\n", "{}\n"),
            ("--- \n\na: 1\n...\n# b\n", "{\"a\":1}\n5,5\t# b\n"),
            ("---\n# comment\n\na: 1\n---", "{\"a\":1}\n"),
        ],
    );
}

#[test]
fn a_section_is_the_range_that_the_outline_gives() {
    let each = "md outline f | while IFS=$'\\t' read -r range heading; do
        [ \"$heading\" = '### Linux' ] || { cmp <(sed -n ${range}p f) <(md section \"$heading\" f) && echo same; }
    done";
    let thrice = "same\nsame\nsame\n";
    check_files(each, &[(GUIDE, thrice), (&GUIDE.replace('\n', "\r\n"), thrice), (GUIDE.trim_end(), thrice)]);
}

#[test]
fn a_heading_can_be_given_loosely() {
    let file = "# Tool\n## Setup\n### Linux\n## 🚀 What's *new*?\n### Linux\n#### Linux\n## `__init__`\n## a > b\n\
                ## C++\n## C#\n## FAQ\n## faq\n## Named {#own}\n## 11.0\n## Été\n";
    let mut shell = with(&[("f", file)]);
    for (name, line) in [
        ("Setup", 2),
        ("  sETUP ", 2),
        ("## Setup", 2),
        ("# Setup", 2),
        ("**Setup**", 2),
        ("whats new", 4),
        ("whats-new", 4),
        ("#-whats-new", 4),
        ("Setup > Linux", 3),
        ("tool>setup>linux", 3),
        ("what's new > Linux", 5),
        ("Linux > Linux", 6),
        ("Tool > #### Linux", 6),
        ("#linux", 3),
        ("linux-1", 5),
        ("__init__", 7),
        ("`__init__`", 7),
        ("a > b", 8),
        ("c++", 9),
        ("c#", 10),
        ("FAQ", 11),
        ("faq", 12),
        ("#own", 13),
        ("named", 13),
        ("ÉTÉ", 15),
    ] {
        let call = format!("md section '{}' f | head -1", name.replace('\'', r"'\''"));
        assert_eq!(result(&mut shell, &call).trim_end(), file.lines().nth(line - 1).unwrap(), "{name}");
    }
    assert_eq!(result(&mut shell, "md section 'Linux > Linux' f; md section '#linux' f"), "#### Linux\n### Linux\n");
    assert!(result(&mut shell, "md section 1.10 f").starts_with("md: f: no heading '1.10'"));
}

#[test]
fn an_ambiguous_or_missing_heading_lists_the_candidates() {
    let many: String = (1..=43).map(|number| format!("# h{number}\n")).collect();
    check_calls(
        &[("f", GUIDE), ("two", "# a\n## b\n"), ("none", "text\n"), ("many", &many)],
        &[
            (
                "md section linux f",
                "md: f: 'linux' fits 2 headings; give a path, or use sed -n with a range:\n  \
                 10,14\tGuide > Install > Linux\n  20,21\tGuide > Use __init__ now > Linux\n[1]",
            ),
            ("md section inst f", "md: f: no heading 'inst'; these are similar:\n  7,14\tGuide > Install\n[1]"),
            ("md section c two", "md: two: no heading 'c'; the headings are:\n  1,2\ta\n  2,2\ta > b\n[1]"),
            ("md section a none", "md: none: no heading 'a'; there are no headings\n[1]"),
            ("md section x many 2>&1 | tail -2", "  40,40\th40\n  and 3 more, which `md outline` lists\n"),
        ],
    );
}

#[test]
fn front_matter_is_typed_by_the_core_schema() {
    let mut shell = with(&[]);
    for (yaml, json) in [
        ("z: 1\na: 2", r#"{"z":1,"a":2}"#),
        (
            "a: [~, null, true, FALSE, yes, no, on, 'true']\nb:",
            r#"{"a":[null,null,true,false,"yes","no","on","true"],"b":null}"#,
        ),
        (
            "a: [+1, -2, 010, 0x1F, 0o17, 1_000, 0x, 1.2.3, 12:30]",
            r#"{"a":[1,-2,10,31,15,"1_000","0x","1.2.3","12:30"]}"#,
        ),
        (
            "a: [1.10, .5, 1e3, -.inf, .nan, inf, ., 2024-01-02]",
            r#"{"a":[1.10,0.5,1E+3,"-.inf",".nan","inf",".","2024-01-02"]}"#,
        ),
        (
            "a: [12345678901234567890123, 0x10000000000000001]",
            r#"{"a":[12345678901234567890123,18446744073709551617]}"#,
        ),
        ("a: [!!str 1, !!int '2', !!float 3, ! 4, !own 5]", r#"{"a":["1",2,3,"4","5"]}"#),
        ("1: a\ntrue: b\n'<<': c", r#"{"1":"a","true":"b","<<":"c"}"#),
        (
            "a: |\n  one\n  ---\n  \"two\"\nb: >-\n  x\n  é\nc: \"\\t\"",
            r#"{"a":"one\n---\n\"two\"\n","b":"x é","c":"\t"}"#,
        ),
        ("a: &x [1]\nb: *x", r#"{"a":[1],"b":[1]}"#),
        ("a: &x {k: 1, l: 1}\nb:\n  <<: *x\n  l: 2", r#"{"a":{"k":1,"l":1},"b":{"k":1,"l":2}}"#),
        ("k: 0\n<<: [{k: 1, l: 1}, {l: 2, m: 2}]", r#"{"k":0,"l":1,"m":2}"#),
        ("- a\n- b", r#"["a","b"]"#),
        (r#"{"a": 1}"#, r#"{"a":1}"#),
    ] {
        shell.write_file("/home/agent/f", format!("---\n{yaml}\n---\n")).unwrap();
        assert_eq!(result(&mut shell, "md meta f; md meta f | jq -c ."), format!("{json}\n{json}\n"), "{yaml}");
    }
}

#[test]
fn bad_front_matter_is_reported_with_its_line() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let laughs: String = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10))).collect();
    let mut shell = with(&[]);
    for (yaml, line, message) in [
        ("a: 1\nb: 2\na: 3", 4, r#"duplicate key "a""#),
        ("<<: {a: 1}\na: 2\na: 3", 4, r#"duplicate key "a""#),
        ("a: 1\nb: c: d", 3, "mapping values are not allowed in this context"),
        ("a: 1\nb: *c", 3, "while parsing node, found unknown anchor"),
        ("a: &x [*x]", 2, "an alias is inside its own anchor"),
        ("a: {{ b }}", 2, "a key is a list or a mapping; quote a value that starts with {{"),
        ("<<: 1", 2, "<< needs a mapping or a list of them"),
        ("a: !!int b", 2, r#""b" is not a valid !!int"#),
        ("a: 1\n--- b", 3, "it holds more than one document"),
        (&format!("a: {}", nested(64)), 2, "it nests deeper than 64 levels"),
        (&format!("a: &x {}\nb: [*x]", nested(63)), 3, "it nests deeper than 64 levels"),
        (&format!("a0: &a0 ha\n{laughs}"), 8, "its aliases expand to more than 1 MiB"),
        (&format!("a: {}", "x".repeat(1 << 20)), 1, "it is longer than 1 MiB"),
    ] {
        shell.write_file("/home/agent/f", format!("---\n{yaml}\n---\n")).unwrap();
        assert_eq!(result(&mut shell, "md meta f"), format!("md: f:{line}: front matter: {message}\n[1]"));
    }
    let (unclosed, toml) = ("---\na: 1\n\n# b\n", "+++\n# comment\na = 1\n+++\n# b\n");
    check_files("md meta f", &[(unclosed, "md: f:1: front matter: no line of --- closes it\n[1]")]);
    check_files(
        "md outline f",
        &[
            (unclosed, "4,4\t# b\nmd: f:1: front matter: no line of --- closes it\n"),
            (toml, "5,5\t# b\nmd: f:1: front matter: it is TOML, and only YAML is read\n"),
        ],
    );
}

#[test]
fn links_come_with_their_line_and_kind() {
    check_files(
        "md links f",
        &[
            (GUIDE, "8\tinline\tnotes.md\tthe notes\n"),
            ("x\n[a\n`b`](<c d> 't')", "2\tinline\tc d\ta b\n"),
            ("[a][r] [R]\n[no][such]\n\n[r]: /u\n", "1\treference\t/u\ta\n1\treference\t/u\tR\n"),
            (
                "<https://a.example> <b@c.example>",
                "1\tauto\thttps://a.example\thttps://a.example\n1\tauto\tmailto:b@c.example\tb@c.example\n",
            ),
            ("(see https://a.example/_b_(c)).", "1\tauto\thttps://a.example/_b_(c)\thttps://a.example/_b_(c)\n"),
            ("[![badge](b.svg)](ci)", "1\tinline\tci\tbadge\n1\timage\tb.svg\tbadge\n"),
            ("| a |\n|---|\n| [b](c) |", "3\tinline\tc\tb\n"),
            ("`[a](b) http://c` <!-- [a](b) --> \\[a](b) http:// x[^1]\n\n[^1]: note\n", ""),
        ],
    );
}

#[test]
fn references_that_the_parser_gives_up_on_are_reported() {
    let file = format!("[r]: /{}\n\n{}", "u".repeat(999), "[r]\n".repeat(200));
    let message = "md: f:102: the targets of reference links add up to more than the file; later ones are left out";
    check_files("md links f | wc -l", &[(&file, &format!("100\n{message}\n"))]);
}

#[test]
fn an_import_is_an_at_sign_that_starts_a_word() {
    check_files(
        "md imports f | cut -f2 | paste -sd,",
        &[
            (GUIDE, "notes.md\n"),
            ("@a, (@b/c.md). **@d** \"@e\"? _@f.md_ [@g](h) @i#part", "a,b/c.md,d,e,f.md,g,i\n"),
            ("# @a\n- @./b\n> @../c\n\n|@/d|", "a,b,../c,/d\n"),
            ("@~/a @src/__init__.py @my\\ notes.md", "/home/agent/a,src/__init__.py,my notes.md\n"),
            ("me@a.example a_@b.example <c@d.example> https://e.example/@f \\@g @ @. @@", "\n"),
            ("`@a` b <!-- @c -->\n\n    @d\n\n<pre>\n@e\n</pre>", "\n"),
            ("<!-- @a --> @b\n\n<rules>\n@c <!--\n@d\n-->\n</rules>", "b,c\n"),
        ],
    );
}

#[test]
fn imports_are_followed_breadth_first() {
    let files = [
        ("diamond.md", "@docs/left.md\n@docs/right.md\n"),
        ("docs/left.md", "@../base.md\n"),
        ("docs/right.md", "\n@~/base.md @left.md\n"),
        ("base.md", "@code.py\n"),
        ("code.py", "@decorator\n"),
        ("ring.md", "@a.md @b.md\n"),
        ("a.md", "@b.md\n"),
        ("b.md", "@a.md\n"),
        ("bad.md", "@gone.md @docs @/dev/zero @link.md @base.md\n"),
    ];
    check_calls(
        &files,
        &[
            (
                "md imports diamond.md",
                "ok\tdocs/left.md\tdiamond.md:1\nok\tdocs/right.md\tdiamond.md:2\nok\tbase.md\tdocs/left.md:1\n\
                 repeat\t/home/agent/base.md\tdocs/right.md:2\nrepeat\tdocs/left.md\tdocs/right.md:2\n\
                 ok\tcode.py\tbase.md:1\n",
            ),
            (
                "md imports ring.md",
                "ok\ta.md\tring.md:1\nok\tb.md\tring.md:1\nrepeat\tb.md\ta.md:1\ncycle\ta.md\tb.md:1\n[1]",
            ),
            (
                "ln -s bad.md link.md; md imports bad.md",
                "missing\tgone.md\tbad.md:1\nunreadable\tdocs\tbad.md:1\nunreadable\t/dev/zero\tbad.md:1\n\
                 cycle\tlink.md\tbad.md:1\nok\tbase.md\tbad.md:1\nok\tcode.py\tbase.md:1\n\
                 md: docs: not a regular file\nmd: /dev/zero: not a regular file\n[1]",
            ),
            ("echo @code.py | md imports", "ok\tcode.py\t-:1\n"),
            ("md imports gone.md", "md: gone.md: No such file or directory\n[1]"),
        ],
    );
}

#[test]
fn the_hooks_are_asked_about_each_file() {
    let spy = Spy::new(|request| match request.effects().iter().any(|effect| effect.path().ends_with(b"secret.md")) {
        true => Verdict::Deny("private".into()),
        false => Verdict::Allow,
    });
    let builder = after("printf '# a\\n@b.md @secret.md' > a.md; touch b.md; echo @leak.md > secret.md");
    let mut shell = builder.hook(spy.clone()).build().unwrap();
    shell.run("md section a a.md b.md").unwrap();
    assert_eq!(spy.asked(), ["md [section a a.md b.md]: Read ~/a.md, Read ~/b.md"]);
    assert_eq!(spy.seen(), ["Shown ~/a.md", "Scanned ~/b.md"]);
    assert_eq!(shell.run("md imports a.md").unwrap().stdout(), b"ok\tb.md\ta.md:2\nunreadable\tsecret.md\ta.md:2\n");
    let late = |name| format!("md [imports a.md] (late): Read ~/{name}");
    assert_eq!(spy.asked(), ["md [imports a.md]: Read ~/a.md".into(), late("b.md"), late("secret.md")]);
}

#[test]
fn a_file_gives_the_same_answers_however_it_was_saved() {
    let call = "md outline f; md meta f; md links f; md imports f; md section install f | tr -d '\\r\\n\\351'";
    let mut shell = with(&[("f", GUIDE), ("notes.md", "")]);
    let clean = result(&mut shell, call);
    let marked = format!("\u{feff}{GUIDE}");
    let stray_bytes: Vec<_> = GUIDE.split("See").map(str::as_bytes).collect();
    for (form, file) in [
        ("a byte-order mark", marked.clone().into_bytes()),
        ("CRLF", marked.replace('\n', "\r\n").into()),
        ("CR", GUIDE.replace('\n', "\r").into()),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Latin-1", stray_bytes.join(&b"S\xe9\xe9ee"[..])),
    ] {
        shell.write_file("/home/agent/f", file).unwrap();
        assert_eq!(result(&mut shell, call), clean, "{form}");
    }
    shell.write_file("/home/agent/f", b"\xef\xbb\xbfCaf\xe9\r\n===\r\n\xff\r\n# b").unwrap();
    assert_eq!(shell.run(r"md section $'caf\xe9' f").unwrap().stdout(), b"Caf\xe9\r\n===\r\n\xff\r\n");
}

#[test]
fn files_are_labelled_and_a_bad_one_does_not_stop_the_others() {
    let rows = [
        (
            "md outline a gone docs b",
            "a\t4,5\t# x\na\t5,5\t## y\nb\t1,1\t# x\nmd: gone: No such file or directory\nmd: docs: Is a directory\n[1]",
        ),
        (
            "md section x b - a < /dev/null",
            "==> b <==\n# [x](u)\n==> a <==\n# x\n## y\nmd: -: no heading 'x'; there are no headings\n[1]",
        ),
        ("md meta a b", "{\"file\":\"a\",\"meta\":{\"k\":1}}\n{\"file\":\"b\",\"meta\":{}}\n"),
        ("md meta -h a b", "{\"k\":1}\n{}\n"),
        ("md links -H b", "b\t1\tinline\tu\tx\n"),
        ("cat a | md outline -L 1", "4,5\t# x\n"),
    ];
    check_calls(&[("a", "---\nk: 1\n---\n# x\n## y\n"), ("b", "# [x](u)")], &rows);

    // The replay holds the other programs to this.
    let options = PROGRAMS.iter().find(|spec| spec.name == "md").unwrap().options;
    let words: Vec<Vec<u8>> = rows.iter().flat_map(|(call, _)| call.split(' ')).map(Into::into).collect();
    let used = rows_used(options, &words);
    assert!((0..options.len()).all(|row| used.contains(&row)), "an option has no case");
}

#[test]
fn wrong_usage_says_what_is_wanted() {
    let mut shell = with(&[]);
    for (call, message) in [
        ("md", "missing subcommand; use outline, section, meta, links or imports"),
        ("md a.md", "unknown subcommand ‘a.md’; use outline, section, meta, links or imports"),
        ("md section", "section needs a heading, and then a file"),
        ("md imports a b", "imports starts from one file"),
        ("md outline -L 7", "invalid level ‘7’; use 1 to 6"),
        ("md links -L 1", "--level is only for outline"),
    ] {
        assert_eq!(result(&mut shell, call), format!("md: {message}\nTry 'md --help' for more information.\n[1]"));
    }
}

#[test]
fn a_model_is_told_of_md_unless_it_is_off() {
    let mut shell = with(&[]);
    assert!(shell.tool_definition().description().contains("`md outline`"));
    assert!(text(&mut shell, "help").contains("`md outline`"));
    assert!(text(&mut shell, "help md").contains("md section HEADING FILE"));
    let without = after("").without_commands(["md"]).build().unwrap();
    assert!(!without.tool_definition().description().contains("md outline"));
}

#[test]
fn nesting_is_capped() {
    let refused = "md: f:2: quotes or lists nest past column 256; read it with grep and sed\n".repeat(4) + "[1]";
    for opener in [">", "- ", "1. ", "> * ", "[^a]: > ", "\t+ "] {
        let file = format!("# a\n{}b\n", opener.repeat(257));
        check_files("md outline f; md section a f; md links f; md imports f", &[(&file, &refused)]);
    }
    for line in [">".repeat(256), "-".repeat(999), "*".repeat(999), " ".repeat(999) + "code"] {
        check_files("md outline f", &[(&format!("# a\n{line}\n"), "1,2\t# a\n")]);
    }
}

#[test]
fn parsing_is_charged_to_the_budget() {
    let mut shell = after("yes '*a' | head -100000 > f; seq 100 > small").max_memory(8 << 20).build().unwrap();
    assert_eq!(result(&mut shell, "md outline small; wc -l < f"), "100000\n");
    assert_eq!(shell.run("md outline f").unwrap().stopped().map(wentle::Stop::kind), Some(StopKind::Limit));
}
