//! Every way to spend time, memory, depth or storage ends in a notice, in the real binary under a cap on its address
//! space. Most rows run under a small limit and a cap in proportion, since the default would take long to reach.

#![cfg(target_os = "linux")]

use std::os::unix::fs::MetadataExt;
use std::process::{Command, Output, Stdio};

/// `r TEXT COUNT` prints TEXT that many times.
const REPEAT: &str =
    r#"r() { local s=$1 n=$((${#1} * $2)); while ((${#s} < n)); do s=$s$s; done; printf %s "${s:0:n}"; }"#;

/// The options of a run, and the address space that it gets in MiB.
struct Setting(&'static [&'static str], u32);

// Memory is to run out first, however busy the machine is.
const DEFAULT_MEMORY: Setting = Setting(&["--timeout", "600"], 1024);
const LITTLE_MEMORY: Setting = Setting(&["--timeout", "600", "--max-memory", "4194304"], 224);
const LITTLE_TIME: Setting = Setting(&["--timeout", "0.1"], 1024);

/// A run that misses its limit is killed after 20 s of processor time, and so fails without hanging the test.
fn run(Setting(options, cap): &Setting, more: &[&str], call: &str) -> Output {
    Command::new("sh")
        .args(["-c", &format!("ulimit -v {} && ulimit -t 20 && ulimit -c 0 && exec \"$@\"", cap << 10), "sh"])
        .arg(env!("CARGO_BIN_EXE_wentle"))
        .args(options.iter().chain(more))
        .args(["-c", &format!("{REPEAT}; {call}")])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .output()
        .unwrap()
}

/// Each row is a call, after a part of the last line that it has to print and ` <- `.
#[track_caller]
fn assert_ends(setting: &Setting, status: i32, table: &str) {
    let failure = |row: &str| {
        let (message, call) = row.trim().split_once(" <- ").expect(row);
        let output = run(setting, &[], call);
        let stderr = String::from_utf8_lossy(&output.stderr);
        let last = stderr.lines().last().unwrap_or_default();
        let is_right = output.status.code() == Some(status) && last.contains(message.trim_end());
        (!is_right).then(|| format!("{call}\n    {}: {last:.200}", output.status))
    };
    let failures: Vec<_> = table.trim().lines().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_default_limits_fit_under_one_gigabyte() {
    let table = r#"
        256 MiB of memory <- sort /dev/zero
        256 MiB of memory <- x=a; while :; do x=$x$x; done
        256 MiB of memory <- x=$(r a 2000); a=({1..100000}); a=("${a[@]/*/$x}"); unset a; x=$(r a 130000); : "${x//a/$x}"
        deep recursion    <- awk 'function f(x) { return f(x) + 1 } BEGIN { f(1) }'
        jobs at once      <- for i in {1..900}; do sleep 500 & done; sort /dev/zero
        jobs at once      <- printf -v x %20000000s; : "$x"; for i in {1..900}; do sleep 500 & done
        levels of nesting <- f() { f; }; f
        written to files  <- truncate -s 15T f; cp f g
        too many commands <- r ':;' 5000000 > f; . ./f
        large together    <- r "/$(r '\w' 999)/;" 999 > f; awk -f f
    "#;
    assert_ends(&DEFAULT_MEMORY, 125, table);
}

#[test]
fn one_endless_line_runs_out_of_memory() {
    let table = r"
        memory <- x=$(< /dev/zero)
        memory <- read -N 2000000000 x < <(yes)
        memory <- tail -c 1T /dev/zero
        memory <- rg -a a /dev/zero
        memory <- sed p /dev/zero
        memory <- awk 1 /dev/zero
        memory <- jq -R . /dev/zero
        memory <- truncate -s 15T f; tac f
        memory <- truncate -s 15T f; bash f
        memory <- truncate -s 15T f; md outline f
        memory <- truncate -s 15T f; patch < f
        memory <- truncate -s 15T f; diff -a f /dev/null
        memory <- truncate -s 15T .ignore; rg a .
    ";
    assert_ends(&LITTLE_MEMORY, 125, table);
}

#[test]
fn a_number_or_a_product_runs_out_of_memory() {
    let table = r#"
        memory <- printf -v x %2000000000s
        memory <- echo {1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}
        memory <- compgen -W '{1..2000000000}'
        memory <- dd if=/dev/zero bs=2G count=1
        memory <- echo | od -w2000000000
        memory <- shuf -i 1-2000000000000
        memory <- awk 'BEGIN { NF = 2000000000 }'
        memory <- awk 'BEGIN { x = sprintf("%100000s", ""); gsub(/ /, x, x) }'
        memory <- jq -n '"a" * 2000000000'
        memory <- jq -n '.[500000000] = 1'
        memory <- jq -n 'reduce range(60) as $i (1; [., .]) | tojson'
        memory <- x=$(r a 100000); sed "s/a/$x/g" <<< $x
        memory <- x=$(r a 100000) env -S "$(r '${x}' 20000)"
        memory <- x=$(r a 500000); set -x; : $x
    "#;
    assert_ends(&LITTLE_MEMORY, 125, table);
}

#[test]
fn many_small_things_run_out_of_memory() {
    let table = r#"
        memory <- yes | sort
        memory <- yes | shuf
        memory <- yes | column -t
        memory <- yes | mapfile a
        memory <- yes '[]' | jq -s .
        memory <- seq inf | tsort
        memory <- seq inf | grep -Ff - /dev/null
        memory <- seq 100000 > f; tac f | diff f -
        memory <- awk 'BEGIN { for (;;) a[i++] }'
        memory <- seq inf | xargs touch
        memory <- yes | split -l 1 -a 9
        memory <- n=$(r a 250); while mkdir $n; do cd $n; done
        memory <- truncate -s 9M f; gzip f; gunzip f.gz
        memory <- truncate -s 9M f; tar czf a f; tar xf a
    "#;
    assert_ends(&LITTLE_MEMORY, 125, table);
}

#[test]
fn programs_patterns_and_shell_state_count_as_memory() {
    let table = r#"
        memory <- r '1;' 500000 > f; awk -f f /dev/null
        memory <- { r 1, 400000; echo 1; } > f; jq -nf f
        memory <- r 'p;' 500000 > f; sed -f f /dev/null
        memory <- r '1;' 500000 | bc
        memory <- compgen -W "$(r 'a ' 400000)"
        memory <- rg "$(r '\w' 7000)" /dev/null
        memory <- rg -g "$(r '*a' 60000)" a .
        memory <- GLOBIGNORE=$(r : 500000); echo *
        memory <- echo $(r / 500000)*
        memory <- x=$(r a 500000); for i in {1..12}; do (alias a=$x; sleep 1) & done
        memory <- x='${x@P}'$(r '$a' 100000); : ${x@P}
        memory <- awk 'BEGIN { for (;;) "a" ~ ("a{3000}" i++) }'
        memory <- x=$(r a 100000); while :; do [[ a =~ $((i++))$x ]]; done
        memory <- while :; do eval "f$((i++))() { $(r ':;' 50) }"; done
        memory <- x=$(r a 500000); while :; do alias a$((i++))=$x; done
        memory <- x=$(r a 500000); while :; do hash -p $x a$((i++)); done
        memory <- x=$(r a 500000); for i in {1..30}; do trap $x $i; done; y=1
    "#;
    assert_ends(&LITTLE_MEMORY, 125, table);
}

#[test]
fn what_streams_or_spins_runs_out_of_time() {
    let table = r#"
        time limit <- yes
        time limit <- sleep 1000
        time limit <- tail -f /dev/null
        time limit <- printf %2000000000s%2000000000s%2000000000s
        time limit <- expand -t 2000000000000 <<< $'\t'
        time limit <- diff -yt -W 2000000000000 <(echo a) <(echo b)
        time limit <- xxd -r <<< 'ffffffffff: 41'
        time limit <- echo > f; split -e -n 2000000000000 f
        time limit <- truncate -s 15T f; md5sum f
        time limit <- truncate -s 15T f; grep a f
        time limit <- sed ':a;ba' <<< a
        time limit <- awk 'BEGIN { for (;;); }'
        time limit <- bc <<< 'while (1) {}'
        time limit <- jq -n 'def b: reduce range(60) as $i (1; [., .]); b == b'
        time limit <- printf %1000000s | rg -o ' *b| '
        time limit <- printf %1000000s | sed -E 's/ *b| /x/g'
        time limit <- for i in {1..60}; do declare v$i=v$((i + 1))+v$((i + 1)); done; echo $((v1))
        time limit <- mkdir {0..30}; for i in {1..30}; do ln -s ../$((i - 1)) $i/a; cp -P $i/a $i/b; done; find -L 30
    "#;
    assert_ends(&LITTLE_TIME, 124, table);
}

#[test]
fn fixed_caps_end_in_their_own_notices() {
    let table = r#"
        nest                <- eval "$(r '$(' 10000)"
        parentheses         <- find $(r '( ' 1000) -true $(r ') ' 1000)
        deep                <- awk "BEGIN { x = $(r '(' 9000)1$(r ')' 9000) }"
        deep                <- jq -n "$(r '[' 9000)"
        nested too deeply   <- grep -E "$(r '(' 9000)" /dev/null
        too large           <- grep -E '((a{1000}){1000}){1000}' <<< a
        backtracks too much <- r a 1500000 | grep -E '(a|b)*\1$'
        64 KiB              <- jq -n '"a" | test("a" * 50000000)'
        too long            <- tree -P "$(r 'a|' 60000)b"
        time format         <- date +%2000000000Y
    "#;
    assert_ends(&DEFAULT_MEMORY, 125, table);
}

#[test]
fn a_program_takes_no_more_arguments_than_on_linux() {
    let table = r#"
        /usr/bin/cat: Argument list too long <- printf -v x %131071s; /bin/echo "$x" && cat "$x "
        /usr/bin/env: Argument list too long <- printf -v x %131072s; export x; env
        /usr/bin/rg: Argument list too long  <- printf -v x %100000s; a=({1..21}); rg "${a[@]/*/$x}"
    "#;
    assert_ends(&DEFAULT_MEMORY, 126, table);
}

#[test]
fn the_diff_of_a_call_needs_little_memory() {
    for call in ["yes '' | head -c 60M > f", "truncate -s 15T f"] {
        let output = run(&DEFAULT_MEMORY, &["--dry-run"], call);
        assert_eq!(output.status.code(), Some(0), "{call}: {:.300}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn a_huge_hole_reaches_a_host_folder_as_a_hole() {
    let folder = tempfile::tempdir().unwrap();
    let mount = format!("{}:/project:rw", folder.path().display());
    let call = "echo start > f; truncate -s 1T f; echo end >> f";
    assert_eq!(run(&DEFAULT_MEMORY, &["--mount", &mount], call).status.code(), Some(0));
    let metadata = folder.path().join("f").metadata().unwrap();
    assert_eq!(metadata.len(), (1 << 40) + 4);
    assert!(metadata.blocks() < 4096, "{metadata:?}");
    let ends = r#"[[ $(head -c 5 f)$(tail -c 4 f) == startend ]]"#;
    assert_eq!(run(&DEFAULT_MEMORY, &["--mount", &mount], ends).status.code(), Some(0));
}
