//! `--help`, completions, and what every subcommand has in common.

use std::io;
use std::process::Command;

use crate::support::{Ran, command, wentle};
use crate::{assert_fails, assert_prints, folder};

#[test]
fn help_is_grouped_and_leaves_out_the_commands_for_developers() {
    let help = wentle(folder(), &["--help"]).stdout;
    for part in ["\nFiles:\n", "\nStore:\n", "\nLimits:\n", "\nExamples:\n", "\n  mcp ", "\n  completions "] {
        assert!(help.contains(part), "{part}");
    }
    assert!(!help.contains("\n  replay ") && !help.contains("\n  report "));
    assert_eq!(help.lines().find(|line| line.chars().count() > 120), None);
}

#[test]
fn the_help_of_each_command_starts_with_its_summary() {
    let folder = folder();
    let help = wentle(&folder, &["--help"]).stdout;
    let commands = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    for (name, summary) in commands.map(|line| line.trim().split_once(' ').unwrap()) {
        assert_eq!(wentle(&folder, &[name, "-h"]).stdout.lines().next(), Some(summary.trim()));
    }
}

#[test]
fn a_misplaced_or_unknown_command_is_explained() {
    assert_fails(wentle(folder(), &["--db", "s.db", "mcp"]), 2, "wentle mcp [OPTIONS]");
    assert_fails(wentle(folder(), &["lgo"]), 2, "'lgo' is neither a command nor a script");
    assert_fails(wentle(folder(), &["--at", "1", "-c", "ls"]), 2, "--at needs a store");
}

#[test]
fn completions_know_the_flags_of_subcommands() {
    let folder = folder();
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert!(wentle(&folder, &["completions", shell]).stdout.contains("keep-last"), "{shell}");
    }
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(wentle mcp --au) COMP_CWORD=2
        _wentle wentle --au mcp; echo "${COMPREPLY[@]}""#;
    let output = Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_wentle")]).output();
    assert_prints(output.unwrap().into(), "--audit\n");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = folder();
    wentle(&folder, &["--db", "s.db", "--mount", "notes:/n:overlay", "-c", "echo > /n/new; echo > /tmp/f"]);
    for line in [
        "-c help",
        "--json -c help",
        "--dry-run -c >f",
        "completions bash",
        "check -c ls",
        "log --db s.db --patch",
        "log --db s.db --json",
        "diff --db s.db",
        "discard --db s.db",
        "apply --db s.db",
        "import --db s.db notes /notes",
        "export --db s.db /notes out",
        "undo --db s.db",
        "fork --db s.db side",
        "branches --db s.db",
        "gc --db s.db",
        "verify --db s.db",
        "--help",
        "--version",
    ] {
        let (_, closed) = io::pipe().unwrap();
        let ran = Ran::from(command(&folder, &line.split(' ').collect::<Vec<_>>()).stdout(closed).output().unwrap());
        let status = if matches!(line, "--help" | "--version") { 0 } else { 141 };
        assert_eq!((ran.stderr.as_str(), ran.status), ("", status), "{line}");
    }
}
