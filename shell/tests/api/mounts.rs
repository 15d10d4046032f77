//! Mounts, as the model meets them.

use wentle::{Hint, Mount, Rule};

use crate::support::{after, text};

#[test]
fn a_hidden_file_does_not_exist_for_that_actor() {
    let mount = Mount::at("/home/agent").rule(Rule::hidden().matching("secret*").for_actor("guest"));
    let builder = after("echo 1 > open; echo 2 > secret").mount(mount);
    let call = "ls; echo *; cat secret";
    assert_eq!(text(&mut builder.clone().build().unwrap(), call), "open\nsecret\nopen secret\n2\n");
    assert_eq!(
        text(&mut builder.actor("guest").build().unwrap(), call),
        "open\nopen\ncat: secret: No such file or directory\n[exit status 1]\n"
    );
}

#[test]
fn ls_shows_the_mode_that_this_run_may_use() {
    for (mount, expected) in [
        (Mount::at("/home/agent"), ["drwxr-xr-x", "-rw-r--r--"]),
        (Mount::at("/home/agent").append_only(), ["drwxr-xr-x", "-rw-r--r--"]),
        (Mount::at("/home/agent").read_only(), ["dr-xr-xr-x", "-r--r--r--"]),
    ] {
        let listing = text(&mut after("echo 1 > a").mount(mount).build().unwrap(), "ls -ld . a");
        assert_eq!(listing.lines().map(|line| &line[..10]).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_group_switches_its_mounts_its_hints_and_the_description() {
    let mut shell = after("")
        .cwd("/tmp")
        .mount(Mount::at("/web").guide("Pages that you fetched").group("web"))
        .hint(Hint::new("curl", "use the `fetch` tool").group("web"))
        .build()
        .unwrap();
    let on = shell.tool_definition();
    for said in [on.description(), &text(&mut shell, "help")] {
        assert!(said.contains("/web (writable): Pages that you fetched"), "{said}");
    }
    assert!(text(&mut shell, "echo 1 > /web/page; curl").contains("use the `fetch` tool"));
    assert_eq!(shell.tool_definition(), on);

    shell.set_group("web", false).unwrap();
    assert!(!shell.tool_definition().description().contains("/web"));
    assert!(text(&mut shell, "curl").contains("there is no network"));
    assert_eq!(shell.run("ls /web").unwrap().status(), 2);
}
