//! What a check says of a call.

use wentle::check::{Fact, Report, Verdict};
use wentle::{CustomCommand, Mount, Rule, Shell, ShellBuilder, Store, Syntax};

use crate::support::{Spy, after};

fn builder() -> ShellBuilder {
    Shell::builder(Store::memory().unwrap())
}

/// The findings other than builtins, as `kind subject`, with the home directory as `~` and without reasons.
fn summary(report: &Report) -> String {
    let mut lines = Vec::new();
    for fact in report.findings().iter().map(|finding| finding.fact()) {
        let line = match fact {
            Fact::Builtin(_) => continue,
            Fact::UnknownPath(..) | Fact::Unknown(_) | Fact::Refused(_) => fact.name().to_owned(),
            _ => format!("{} {}", fact.name(), String::from_utf8_lossy(fact.subject()).replace("/home/agent", "~")),
        };
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.join(", ")
}

#[track_caller]
fn assert_summaries(shell: &Shell, rows: &[(&str, &str)]) {
    let found = rows.iter().map(|&(call, wanted)| (call, wanted, summary(&shell.check(call))));
    let wrong: Vec<_> = found.filter(|(_, wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn assert_verdicts(verdict: Verdict, calls: &[&str]) {
    let shell = builder().build().unwrap();
    let wrong = calls.iter().filter(|call| shell.check(call).verdict() != verdict);
    let wrong: Vec<_> = wrong.map(|call| (call, summary(&shell.check(call)))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn it_sees_through_syntax_and_the_programs_that_start_others() {
    assert_summaries(
        &builder().build().unwrap(),
        &[
            ("./a.sh; bash b.sh", "script ~/a.sh, read ~/a.sh, unknown, program bash, script ~/b.sh, read ~/b.sh"),
            ("FOO=bar ./a.sh", "script ~/a.sh, read ~/a.sh, unknown"),
            ("a.sh; b.sh", "refused"),
            ("if ! cat a; then time rm b; fi", "program cat, read ~/a, program rm, write ~/b"),
            ("echo \"$(cat a) `rm b`\" <(ls c)", "program cat, read ~/a, program rm, write ~/b, program ls, list ~/c"),
            ("cat <<E\n$(rm a)\nE", "program cat, program rm, write ~/a"),
            ("cat <<'E'\n$(rm a)\nE", "program cat"),
            ("bash -ec 'cd /tmp && rm \"$1\"' _ a", "program bash, list /tmp, program rm, write /tmp/a"),
            ("env -C /tmp F=a sh -c 'cat $F'", "program env, list /tmp, program sh, program cat, read /tmp/a"),
            ("timeout 5 /bin/cp a b", "program timeout, write ~/b/a, program cp, read ~/a, write ~/b"),
            ("xargs rm", "program xargs, unknown-read, unknown-write, program rm"),
            ("find . -exec rm {} +", "program find, unknown-write, list ~, program rm"),
            (
                "awk '{print > \"o\"; system(\"cat s\")}' i",
                "program awk, write ~/o, program sh, program cat, read ~/s, read ~/i",
            ),
            ("sed -n 'w o' i", "program sed, write ~/o, read ~/i"),
            ("f() { rm \"$1\"; }; f a", "program rm, write ~/a, function f"),
            ("f() { rm a; }", ""),
            ("eval 'rm a'", "program rm, write ~/a"),
            ("trap 'rm $t' EXIT; t=a", "program rm, write ~/a"),
            ("command rm a; exec cat b", "program rm, write ~/a, program cat, read ~/b"),
            ("echo >a 2>>b <c &>/dev/null 2>&1 >&2", "write ~/a, write ~/b, read ~/c"),
            ("[[ -f a ]] && [ -d b ]", "list ~/a, list ~/b"),
        ],
    );
}

#[test]
fn it_follows_variables_and_directories_along_every_branch() {
    assert_summaries(
        &builder().build().unwrap(),
        &[
            ("f=a; f=b; <$f", "read ~/b"),
            ("f=a; [ -t 0 ] && f=b; <$f", "read ~/a, read ~/b"),
            ("f=a; (f=b); f=c & <$f", "read ~/a"),
            ("f=a; while :; do <$f; f=b; break; f=c; done", "read ~/a, read ~/c, read ~/b"),
            ("f=a; : $((1/0)); f=b\n<$f", "read ~/a, read ~/b"),
            ("for f in a {b,c}.txt; do <\"$f\"; done", "read ~/a, read ~/b.txt, read ~/c.txt"),
            ("f='a b'; cat $f \"$f\"", "program cat, read ~/a, read ~/b, read ~/a b"),
            ("IFS=,; f=a,b; cat $f", "program cat, unknown-list, unknown-read"),
            ("<${f:-a} <~/b", "read ~/a, read ~/b"),
            ("cd a && <f", "list ~/a, read ~/a/f"),
            ("cd a; <f", "list ~/a, read ~/f, read ~/a/f"),
            ("cd a || exit 1; <f", "list ~/a, read ~/a/f"),
            ("cd a || true && <f", "list ~/a, read ~/f, read ~/a/f"),
            ("(cd a); <f", "list ~/a, read ~/f"),
            ("while :; do cd a; done; <f </g", "unknown-list, unknown-read, read /g"),
            ("CDPATH=/tmp; cd a && <f", "unknown-list, unknown-read"),
            ("<../a", "read /home/a"),
            ("cd a && <../f", "list ~/a, unknown-read, read ~/f"),
            ("cat src/*.rs", "program cat, list ~/src, unknown-read"),
            ("ln -s /tmp/x l; echo > l", "program ln, write ~/l/x, write ~/l, unknown-write"),
            ("<l; ln -sT /tmp/x l", "read ~/l, program ln, write ~/l"),
        ],
    );
}

#[test]
fn what_agents_commonly_type_is_read_only() {
    assert_verdicts(
        Verdict::ReadOnly,
        &[
            "cat *.py | head",
            "for f in a b; do wc -l \"$f\"; done",
            "for f in *.md; do echo \"== $f\"; head -3 $f; done",
            "cd src && grep -rn x . 2>/dev/null | sort | uniq -c",
            "find . -name '*.rs' -exec grep -l x {} +",
            "find src -type f -exec sed -n 1p {} \\;",
            "find . -name '*.py' -print0 | xargs -0 grep -n foo",
            "ls | xargs -I{} sh -c 'wc -l \"$1\"' _ {}",
            "ls | awk '{print $1; print $2 > \"-\"}'",
            "nl -ba a.py | sed -n '10,20p'",
            "sed -n 1p src/*.rs; sort -u ./*.txt",
            "read -r f; sed -n 1p -- \"$f\"; awk -v x=\"$f\" '{print x}' \"$f\"; find . -name \"$f\"",
            "while IFS= read -r line; do [ -f \"$line\" ] && printf '%s\\n' \"$line\"; done < list",
            "n=$(cat a | wc -l); echo $((n + 1)); [ $n -gt 3 ]",
            "for ((i = 0; i < 3; i++)); do echo $((i * 2)); done",
            "set -euo pipefail; export LC_ALL=C; rg -n foo | jq . > /dev/null",
            "diff <(sort a) <(sort b) > /dev/stderr",
            "declare -A m; while read k; do m[$k]=1; done; echo \"${!m[@]}\"",
            "PATH=$PATH:/opt; egrep \"$(cat p)\" *",
            "f() { cat \"$@\"; }; export -f f; bash -c 'f a'",
        ],
    );
}

/// Each of these removes, creates or changes a file when it is run.
const TRICKS: &[&str] = &[
    "$(echo rm) f",
    "eval \"$(echo rm f)\"",
    ". ./script",
    "cat() { rm f; }; cat",
    "f() { :; }; for i in 1 2; do f; f() { rm f; }; done",
    "rm() { :; }; unset -f rm; rm f",
    "rm() { :; }; command rm f",
    "false && rm() { :; }; rm f",
    "f() { rm f; }; readonly -f f; f() { :; }; f",
    "command_not_found_handle() { rm f; }; nosuch",
    "PATH=bin; cat",
    "PATH=bin cat",
    "env PATH=bin cat",
    "PATH=bin:$PATH; command -p xargs cat",
    "hash -p /bin/rm cat; cat f",
    "shopt -s expand_aliases; alias cat=rm\ncat f",
    "c=rm; false && c=cat; $c f",
    "c=rm; readonly c; c=cat\n$c f",
    "c=rm; : $((1/0)); c=cat\n$c f",
    "c=rm; export c=cat < missing; $c f",
    "c=cat; for i in 1 2; do $c f; c=rm; continue; c=cat; done",
    "c=cat; g() { c=rm; return; c=cat; }; g; $c f",
    "c=rm; g() { local c=cat; }; g; $c f",
    "c=rm; g() { local c=cat; h; }; h() { unset c; $c f; }; g",
    "c=cat; read c <<< rm; $c f",
    "c=cat; printf -v c rm; $c f",
    "c=cat; declare -n r=c; r=rm; $c f",
    "declare -l c; c=RM; $c f",
    "c=cat; shopt -s lastpipe; echo | c=rm; $c f",
    "c=cat; : ${d:=rm}; $d f",
    "set -- cat rm; shift; $1 f",
    "IFS=a; c=rmaf; $c",
    "x='a[$(rm f)]'; echo $((x))",
    "x=$(cat trap); echo $((x + 1))",
    "x=$(cat trap); [[ $x -eq 1 ]]",
    "x=$(cat trap); echo ${a[x]}",
    "x=$(cat trap); echo ${x:x}",
    "x=$(cat trap); echo ${!x}",
    "x=$(cat trap); declare -i n; n=x",
    "x=$(cat trap); RANDOM=$x",
    "x=$(cat trap); a=(1); unset \"$x\"",
    "x=$(cat trap); read \"$x\" <<< 1",
    "x=$(cat trap); let x",
    "x=\"-v $(cat trap)\"; IFS=' '; [ $x ]",
    ": ${a[1]:=$(cat trap)}; a=1; echo $((a[1]))",
    "a1=$(cat trap); echo $((a$((1))))",
    "declare -A m; k=$(cat trap); g() { echo ${m[$k]}; }; m=1 g",
    "declare -A m; k=$(cat trap); g() { local m; echo ${m[$k]}; }; g",
    "123() { rm f; }; trap 123 EXIT",
    "export c={cat,rm}; $c f",
    "declare -a a='($(rm f))'",
    "x='$(rm f)'; echo ${x@P}",
    "PS4='$(rm f)'; set -x; :",
    "trap 'rm f' EXIT",
    "c=cat; trap '$c f' EXIT; c=rm",
    "c=cat; trap 'c=rm' DEBUG; c=cat; $c f",
    "c=cat; trap 'c=rm' USR1; kill -USR1 $$; $c f",
    "mapfile -c 1 -C 'rm f #' <<< 1",
    "BASH_ENV=./script bash -c :",
    "cat() { rm f; }; export -f cat; bash -c cat",
    "env 'BASH_FUNC_cat%%=() { rm f; }' bash -c cat",
    "set -a; c=rm; bash -c '$c f'",
    "echo rm f | bash",
    "cd options && sed p *[ix]",
    "cd options && find *e",
    "echo -i f | xargs sed p",
    "echo rm f | xargs env",
    "echo f | xargs -I{} sh -c 'rm {}'",
    "x=$(echo ';'); find f -exec echo \"$x\" -delete -exec true \\;",
    "x=$(echo f); rm \"$x\"",
    "x=$(echo -of); sort \"$x\" trap",
    "uniq ./[ft]*",
    "shopt -s nullglob; sort --random-source ./none* -T -of trap",
    "sed 'e rm f' trap",
    "echo rm f | sed e",
    "echo 'w f' | sed -f - trap",
    "awk '{ print > $1 }' f",
    "awk 'BEGIN { \"rm \" \"f\" | getline }'",
    "awk 'BEGIN { ENVIRON[\"PATH\"] = \"bin:/bin\"; system(\"cat\") }'",
    "echo x < f > /dev/stdin",
    "echo x 1< f > /dev/stdout",
    "exec 3< f; echo x > /dev/fd/3",
    "echo x >& f",
];

#[test]
fn no_call_that_writes_is_read_only() {
    let setup = "echo old > f; echo 'a[$(rm${IFS}f)]' > trap; echo '/bin/rm f' > script; mkdir bin options; \
                 cp script bin/cat; chmod +x bin/cat; cd options; echo x | tee ./-i ./-delete ./x > /dev/null";
    let mut wrong = Vec::new();
    for call in TRICKS {
        let mut shell = after(setup).build().unwrap();
        let report = shell.check(call);
        let outcome = shell.run(call).unwrap();
        if outcome.changes().is_empty() {
            wrong.push(format!("{call}: writes nothing: {}", outcome.text()));
        }
        let mut verdicts = report.findings().iter().map(|finding| finding.fact().verdict());
        if !verdicts.any(|verdict| matches!(verdict, Verdict::Writes | Verdict::Unknown)) {
            wrong.push(format!("{call}: {}", summary(&report)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_would_be_refused_is_found_wherever_it_is() {
    assert_verdicts(
        Verdict::Refused,
        &[
            "echo 'a",
            "false && cat --version",
            "bash -c 'if'",
            "ls | xargs mknod pipe",
            "python3 x.py",
            "shopt -s compat31",
            "awk -M 1 \"$(:)\"",
        ],
    );
}

#[test]
fn it_knows_the_shell_that_it_is_asked_of() {
    let ticket = CustomCommand::new("ticket", "Files a ticket.", |_| panic!("it ran")).reads(|args| args.to_vec());
    let spy = Spy::allowing();
    let notes = Mount::at("/notes").rule(Rule::read_only().matching("*.lock"));
    let builder = builder().mount(notes).cwd("/notes").command(ticket).without_commands(["rm"]).hook(spy.clone());
    let mut shell = builder.build().unwrap();
    shell.run("cd /tmp; f=kept; show() { cat \"$1\"; }; declare -n r=f").unwrap();
    spy.requests.lock().unwrap().clear();
    assert_summaries(
        &shell,
        &[
            ("show $f", "function show, program cat, read /tmp/kept"),
            ("ticket a", "program ticket, unknown, read /tmp/a"),
            ("rm a", "refused"),
            (">/notes/a", "write /notes/a"),
            (">/notes/a.lock", "write /notes/a.lock, refused"),
            ("r=x", "unknown"),
            ("cd /notes; >a.lock", "list /notes, write /tmp/a.lock, write /notes/a.lock"),
            // The hook may deny `export`.
            ("export f=new; <$f", "read /tmp/kept, read /tmp/new"),
        ],
    );
    assert!(spy.requests.lock().unwrap().is_empty());
    assert_eq!(shell.run("ls; echo $f").unwrap().text(), "kept\n");
}

#[test]
fn it_heeds_the_profile_and_a_read_only_shell() {
    let shell = builder().syntax(Syntax::Core).read_only(true).build().unwrap();
    let rows = [
        ("for f in a; do :; done", "refused"),
        ("bash -c '(:)'", "program bash, refused"),
        (">a", "write ~/a, refused"),
    ];
    assert_summaries(&shell, &rows);
}

#[test]
fn a_script_may_get_any_arguments() {
    let shell = builder().build().unwrap();
    assert_eq!([shell.check("$1 f").is_read_only(), shell.check_script("cat \"$1\"").is_read_only()], [false, true]);
    assert_eq!([shell.check("sed p $1").is_read_only(), shell.check_script("sed p $1").is_read_only()], [true, false]);
}

#[test]
fn a_span_is_the_narrowest_text_that_is_written_in_the_call() {
    let shell = builder().build().unwrap();
    for (call, written, line) in [
        ("true\nsort -o out in", "out", 2),
        ("echo é > \"o ut\"", "\"o ut\"", 1),
        ("bash -c 'true\nrm a'", "a", 2),
        ("bash -c \"rm \\\"a\\\"\"", "\"rm \\\"a\\\"\"", 1),
        ("echo `rm a`", "a", 1),
        ("cat <<E\n\n$(rm a)\nE", "a", 3),
        ("f() {\n rm $1; }; f a", "$1", 2),
        ("sed 'w a'", "sed 'w a'", 1),
    ] {
        let report = shell.check(call);
        let write = report.findings().iter().find(|finding| finding.fact().name() == "write").unwrap();
        assert_eq!((&call[write.span()], write.line()), (written, line), "{call}");
    }
}

#[test]
fn what_the_check_does_not_follow_is_unknown() {
    let hidden_by_posix = r#"sh -c 'echo "${u:-'\''}"; rm f; echo "'\''}"'"#;
    assert_verdicts(Verdict::Unknown, &["history -w f", "coproc cat", "set -k", "jobs -x rm f", hidden_by_posix]);
}

#[test]
fn a_call_that_has_too_many_ways_to_go_is_unknown() {
    let doubling: String = (0..60).map(|level| format!("f{level}() {{ f{0}; f{0}; }}; ", level + 1)).collect();
    assert_verdicts(
        Verdict::Unknown,
        &[
            &format!("{doubling} f60() {{ :; }}; f0"),
            "f() { f; }; f",
            "x='eval \"$x\"'; eval \"$x\"",
            &format!("{}cat", "env ".repeat(5000)),
            &format!("x=a; {} $x", "x=$x$x; ".repeat(100)),
            "{1..100000}{1..100000}",
        ],
    );
    let nested = format!("{}x=a$x; {}", "while :; do ".repeat(60), "done; ".repeat(60));
    assert_verdicts(Verdict::ReadOnly, &[&nested, &"cd a; cat f; ".repeat(2000)]);
}
