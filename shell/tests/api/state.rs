//! The state between calls: read, set, reset, saved and restored by the host.

use wentle::{Shell, StateError, Syntax};

use crate::support::{Spy, after, text};

const RICH: &str = r#"
    mkdir -p a/b; ln -s a/b link; pushd /tmp; pushd ~/link; umask 027; set -fu -o pipefail +B -- one 'two  2' three; shift
    shopt -s extglob expand_aliases; shopt -u patsub_replacement; alias say='echo said'
    raw=$'\xff\n\xfe'; sparse=([3]=x [9000000000]=$raw); declare -i sum=4; declare -u loud; declare -a empty
    declare -A map; for ((i = 0; i < 2500; i++)); do map[k$i]=$i; done; was=1; declare -A was; was[x]=2 was[y]=3
    declare -n ref=sparse; readonly fixed=1; export passed=$raw; unset HOME EPOCHSECONDS; EPOCHSECONDS=5; RANDOM=7; : $RANDOM
    where() { echo $LINENO; nosuch=$((1 / 0)); }
    late() { cat <<END; }
body $raw
END
    outer() { inner() { echo in $LINENO; }; }; outer; export -f inner; readonly -f late
    eval 'evaluated() {
        echo $LINENO; }
    )'
    history -s old; history -s "$raw"; HISTSIZE=1; complete -o nospace -d -W 'x y' tool; getopts abc letter -abc; (exit 3) | (exit 4)
"#;

const PROBE: &str = r#"
    echo $? ${PIPESTATUS[@]} $- "$@" $RANDOM $EPOCHSECONDS ${HOME-none}; pwd; pwd -P; dirs; umask; set -o; shopt; alias
    declare -p raw sparse sum loud empty was ref fixed passed; declare -F; declare -f; complete -p; history
    map[new]=1; echo ${!map[@]} | cksum; sum+=2; loud=a; echo $sum $loud ${ref[3]}
    getopts abc letter -abc; echo $letter; say it; late; bash -c inner; inner; evaluated; where
"#;

fn shell() -> Shell {
    after("").build().unwrap()
}

#[test]
fn a_restored_shell_goes_on_as_the_saved_one_does() {
    let builder = after("").max_output(0);
    let mut first = builder.clone().build().unwrap();
    assert_eq!(first.run(RICH).unwrap().status(), 4);
    let saved = first.save_state();
    let mut second = builder.build().unwrap();
    second.restore_state(&saved).unwrap();
    assert_eq!(second.save_state(), saved);
    let (expected, restored) = (first.run(PROBE).unwrap(), second.run(PROBE).unwrap());
    assert!(expected.text().contains("6 A x\nb\nsaid it\nbody"), "{}", expected.text());
    assert_eq!(restored.text(), expected.text());
    assert_eq!(restored.stdout(), expected.stdout());
}

#[test]
fn a_seed_that_has_not_been_drawn_from_is_saved() {
    let (mut first, mut second) = (shell(), shell());
    first.run("RANDOM=7").unwrap();
    second.restore_state(&first.save_state()).unwrap();
    assert_eq!(text(&mut second, "RANDOM+=1; echo $RANDOM"), text(&mut first, "RANDOM=8; echo $RANDOM"));
}

#[test]
fn restoring_runs_nothing() {
    let mut first = shell();
    first.run("echo ran > mark; f() { :; }; x='$(echo ran > mark)'; declare -n r='a[$(echo ran > mark)]'").unwrap();
    let spy = Spy::allowing();
    let mut second = after("").hook(spy.clone()).build().unwrap();
    second.restore_state(&first.save_state()).unwrap();
    assert_eq!((second.variable("r"), spy.asked()), (None, vec![]));
    assert_eq!(text(&mut second, "ls; f; echo $x"), "$(echo ran > mark)\n");
}

#[test]
fn damaged_and_newer_states_are_refused() {
    let mut shell = shell();
    let saved = shell.save_state();
    shell.run("x=kept").unwrap();
    for at in 0..saved.len() {
        assert!(matches!(shell.restore_state(&saved[..at]), Err(StateError::Damaged(_))));
        let mut altered = saved.clone();
        altered[at] ^= 1;
        assert!(matches!(shell.restore_state(&altered), Err(StateError::Damaged(_))));
    }
    assert!(matches!(shell.restore_state(b"wentle state\0\x02"), Err(StateError::Newer(2))));
    assert_eq!(shell.variable("x").unwrap(), b"kept");
}

#[test]
fn a_state_must_fit_the_shell_that_restores_it() {
    let mut first = shell();
    first.run("f() { :; }; printf -v big %2000000s").unwrap();
    let saved = first.save_state();
    let error = |builder: wentle::ShellBuilder| builder.build().unwrap().restore_state(&saved).unwrap_err();
    assert!(matches!(error(after("").max_memory(1 << 20)), StateError::TooLarge));
    assert!(matches!(error(after("").syntax(Syntax::Core)), StateError::Refused(_)));
}

#[test]
fn what_the_host_sets_stays_text() {
    let mut shell = shell();
    shell.run("declare -irx n=1; declare -n link=list").unwrap();
    shell.set_variable("n", "a[$(echo ran >&2)]").unwrap();
    shell.set_array("list", ["a b", "*"]).unwrap();
    shell.export_variable("RAW", b"\xff").unwrap();
    assert_eq!(
        text(&mut shell, "declare -p n; printf '<%s>' \"${list[@]}\"; printenv RAW | xxd -p"),
        "declare -rx n=\"a[\\$(echo ran >&2)]\"\n<a b><*>ff0a\n"
    );
    assert_eq!(shell.array("link").unwrap()[1], (b"1".to_vec(), b"*".to_vec()));
    shell.unset_variable("n").unwrap();
    assert!(shell.variable_names().contains(&"list") && !shell.variable_names().contains(&"n"));
}

#[test]
fn bad_changes_are_named_and_change_nothing() {
    let mut shell = after("touch file").max_memory(4 << 20).build().unwrap();
    let before = shell.save_state();
    for (result, reason) in [
        (shell.set_variable("a[1]", ""), "letters, digits"),
        (shell.set_variable("a", "\0"), "NUL"),
        (shell.set_variable("RANDOM", "1"), "computes"),
        (shell.set_variable("a", "x".repeat(5 << 20)), "memory"),
        (shell.set_option("nosuch", true), "no option"),
        (shell.set_option("noexec", true), "between calls"),
        (shell.set_option("compat31", true), "not supported"),
        (shell.set_current_dir("file"), "Not a directory"),
        (shell.define_function("f() { :; }; rm file"), "one definition"),
        (shell.define_function("f() {"), "syntax error"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(shell.save_state(), before);
}

#[test]
fn a_reset_goes_back_to_what_the_builder_set() {
    let mut shell = after("mkdir sub").env("A", "1").build().unwrap();
    shell.set_current_dir("sub").unwrap();
    shell.set_option("nullglob", true).unwrap();
    shell.define_function("f() { echo $PWD $OLDPWD *; }").unwrap();
    assert_eq!(text(&mut shell, "A=2; f"), "/home/agent/sub /home/agent\n");
    assert_eq!(shell.function("f").unwrap(), b"f () \n{ \n    echo $PWD $OLDPWD *\n}");
    shell.reset_state();
    assert_eq!((shell.current_dir(), shell.variable("A")), (&b"/home/agent"[..], Some(&b"1"[..])));
    assert_eq!((shell.function_names().len(), shell.option("nullglob")), (0, Some(false)));
}

#[test]
fn an_exit_from_a_function_leaves_none_of_its_locals() {
    let mut shell = shell();
    shell.run("a=global; f() { local a=local; exit; }; trap : EXIT; f one").unwrap();
    assert_eq!(text(&mut shell, "echo $a $# ${FUNCNAME-none}"), "global 0 none\n");
}
