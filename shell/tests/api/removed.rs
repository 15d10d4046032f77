//! Shells with fewer commands.

use wentle::{BuildError, CustomCommand, StopKind};

use crate::support::{after, text};

#[test]
fn no_route_leads_to_a_removed_command() {
    let builder = after("touch f; ln -s /usr/bin/rm link; echo '#!/bin/rm' > script; chmod +x script");
    let mut shell = builder.without_commands(["rm"]).build().unwrap();
    for call in ["rm f", "/bin/rm f", "echo f | xargs rm", "env rm f", "bash -c 'rm f'", "exec rm f", "./script f"] {
        let outcome = shell.run(format!("touch g; {call}")).unwrap();
        assert_eq!(outcome.stopped().map(wentle::Stop::kind), Some(StopKind::Unsupported), "{call}");
        assert!(outcome.notices()[0].starts_with("`rm` is turned off here"), "{outcome:?}");
    }
    assert_eq!(shell.run("./link f").unwrap().status(), 127);
    assert_eq!(text(&mut shell, "type -t rm; ls"), "f\nlink\nscript\n");
    assert!(!shell.tool_definition().description().contains(" rm "));
}

#[test]
fn an_allow_list_leaves_the_builtins_and_the_hosts_commands() {
    let builder = after("").command(CustomCommand::new("mine", "", |_| Ok(0)));
    let mut shell = builder.only_commands(["ls", "cd", "cat"]).without_commands(["cat"]).build().unwrap();
    assert_eq!(text(&mut shell, "mine && echo ok; ls /usr/bin"), "ok\nls\nmine\n");
    assert_eq!(shell.run("sh -c :").unwrap().status(), 2);
}

#[test]
fn a_name_that_would_have_no_effect_is_an_error() {
    for builder in
        [after("").without_commands(["rn"]), after("").without_commands(["echo"]), after("").only_commands(["sl"])]
    {
        assert!(matches!(builder.build(), Err(BuildError::Command { .. })));
    }
}
