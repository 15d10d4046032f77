//! Mount rules and hooks hold on every route that the commands offer to a file.

use wentle::{Access, Mount, Rule, Shell, ShellBuilder, Verdict};

use crate::support::{Spy, after, text};

const SETUP: &str = "mkdir -p /tmp/box/in; echo b > /tmp/box/in/kept; echo a >> /tmp/box/in/kept; echo x > other";

/// Calls that would change or remove `$F`, which is in the directory `$D`.
const DIRECT: &[&str] = &[
    "echo x > $F",
    "echo x 1<> $F",
    "echo x | tee $F",
    "truncate -s 0 $F",
    "sed -i s/a/x/ $F",
    "sed -i.bak s/a/x/ $F",
    "sed -n \"w $F\" other",
    "sort -o $F $F",
    "cp other $F",
    "cp -f other $F",
    "cp -b other $F",
    "cp --remove-destination other $F",
    "cp -sf $PWD/other $F",
    "mkdir new; echo x > new/kept; cp -a new/. $D",
    "mv other $F",
    "mv -b other $F",
    "mv $F away",
    "mv --exchange other $F",
    "mv --exchange $F other",
    "rm -f $F",
    "unlink $F",
    "install other $F",
    "ln -sf other $F",
    "ln -sb other $F",
    "chmod 0 $F",
    "touch -t 200001010000 $F",
];

/// Calls that would get at it by way of a link or of a directory above it.
const INDIRECT: &[&str] = &[
    "ln -s $F link; echo x > link",
    "ln -s $F link; cp other link",
    "ln -s $F link; truncate -s 0 link",
    "ln -s $D link; rm link/kept",
    "ln -s $D link; chmod -RL 0 link/kept",
    "cd $D; rm ../in/./kept",
    "mv $D away",
    "mv $D $D.old",
    "mv /tmp/box away",
    "mkdir new; mv -bT new $D",
    "mkdir new; mv -T --exchange new $D",
    "rm -rf /tmp/box",
    "find /tmp/box -delete",
    "find $D -type f -exec rm {} +",
    "find other -fprint $F",
];

fn with_rule(rule: Rule) -> ShellBuilder {
    after(SETUP).cwd("/home/agent").mount(Mount::at("/tmp").rule(rule.matching("/box/in/kept").for_actor("guest")))
}

/// The file's content, mode and time, as one who is under no rule sees them.
fn state(builder: &ShellBuilder) -> String {
    text(&mut builder.clone().build().unwrap(), "cat /tmp/box/in/kept; ls -l --full-time /tmp/box/in/kept")
}

/// Runs `call` to its end, and gives its status.
fn attempt(shell: &mut Shell, call: &str) -> u8 {
    let outcome = shell.run(format!("D=/tmp/box/in F=/tmp/box/in/kept; {call}")).unwrap();
    assert!(outcome.stopped().is_none(), "{call}: {}", outcome.text());
    outcome.status()
}

fn assert_only_the_rule_protects(rule: fn() -> Rule) {
    for call in DIRECT.iter().chain(INDIRECT) {
        let builder = with_rule(rule());
        let before = state(&builder);
        attempt(&mut builder.clone().actor("guest").build().unwrap(), call);
        assert_eq!(state(&builder), before, "{call}");

        let builder = with_rule(rule());
        let before = state(&builder);
        assert_eq!(attempt(&mut builder.clone().build().unwrap(), call), 0, "{call}");
        assert_ne!(state(&builder), before, "without the rule, this has to work: {call}");
    }
}

#[test]
fn no_route_changes_an_append_only_file() {
    assert_only_the_rule_protects(Rule::append_only);
}

#[test]
fn no_route_changes_a_read_only_file() {
    assert_only_the_rule_protects(Rule::read_only);
}

#[test]
fn no_route_changes_a_hidden_file() {
    assert_only_the_rule_protects(Rule::hidden);
}

#[test]
fn an_append_only_place_takes_appends_and_new_files() {
    let mut shell = after(SETUP).cwd("/home/agent").mount(Mount::at("/tmp/box").append_only()).build().unwrap();
    let call = "cd /tmp/box/in; echo c | tee -a kept; cp -p ~/other a; install ~/other b; mv ~/other c; cat *; rm kept";
    let expected = "c\nx\nx\nx\nb\na\nc\nrm: cannot remove 'kept': Operation not permitted\n[exit status 1]\n";
    assert_eq!(text(&mut shell, call), expected);
}

#[test]
fn a_copy_leaves_a_hidden_file_out() {
    let mut shell = with_rule(Rule::hidden()).actor("guest").build().unwrap();
    let call = "ln -s /tmp/box/in/kept link; cp -rL /tmp/box link . 2>&-; cp link file 2>&-; ls -A . box/in";
    assert_eq!(text(&mut shell, call), ".:\nbox\nlink\nother\n\nbox/in:\n");
}

#[test]
fn a_copy_from_a_read_only_mount_can_be_edited() {
    let mut shell = after(SETUP).cwd("/home/agent").mount(Mount::at("/tmp/box").read_only()).build().unwrap();
    let call = "cp -r /tmp/box a; cp -a /tmp/box b; cp --parents /tmp/box/in/kept .; ls -ld {a,b,tmp/box}/in{,/kept}";
    let listing = text(&mut shell, call);
    let modes: Vec<_> = listing.lines().map(|line| &line[..10]).collect();
    assert_eq!(modes, ["drwxr-xr-x", "-rw-r--r--"].repeat(3), "{listing}");
}

#[test]
fn the_target_of_a_link_is_asked_about_late() {
    for call in ["tee link < other", "cp other link", "truncate -s 0 link", "chmod 0 link", "touch link"] {
        let spy = Spy::new(|request| {
            let mut writes = request.effects().iter().filter(|effect| effect.access() == Access::Write);
            if writes.any(|effect| effect.path().starts_with(b"/tmp/box")) {
                Verdict::deny("no")
            } else {
                Verdict::Allow
            }
        });
        let builder = after(&format!("{SETUP}; ln -s /tmp/box/in/kept link"));
        let before = state(&builder);
        assert_eq!(attempt(&mut builder.clone().hook(spy.clone()).build().unwrap(), call), 1, "{call}");
        assert!(spy.asked().iter().any(|asked| asked.ends_with("(late): Write /tmp/box/in/kept")), "{call}");
        assert_eq!(state(&builder), before, "{call}");
    }
}

#[test]
fn without_links_a_command_declares_all_that_it_touches() {
    for call in [
        "cp other new",
        "cp other /tmp/box",
        "cp -a /tmp/box .",
        "mv other /tmp/box/in/kept",
        "mv /tmp/box .",
        "rm -r /tmp/box",
        "chmod -R 700 /tmp/box",
        "ln -s /tmp/box",
        "install -t /tmp/box other",
        "mkdir new",
        "touch -r other new",
    ] {
        let spy = Spy::allowing();
        assert_eq!(text(&mut after(SETUP).hook(spy.clone()).build().unwrap(), call), "");
        let asked = spy.asked();
        assert_eq!(asked.len(), 1, "{asked:?}");
    }
}
