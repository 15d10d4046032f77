//! A store that an earlier version wrote, with the script beside it.

use std::fs;

use crate::Db;

#[test]
fn format_1_is_still_read_and_written() {
    let db = Db::new();
    fs::write(db.folder.path().join("s.db"), include_bytes!("format-1/store.db")).unwrap();
    db.ok(&["verify"]);
    let large: String = (1..=30000).map(|line| format!("{line}\n")).collect();
    assert_eq!(db.call("cat large"), large.clone() + "end\n");
    assert_eq!(
        db.call("cat kept/a $'new\\nline \\xff é' ./-binary empty; wc -c < sparse"),
        "first\nsecond\nodd\na\0b10485760\n"
    );
    let listing =
        "lrwxrwxrwx 1 agent agent 7 Jun 15 12:00 link -> notes/a\n-rwxr-x--- 1 agent agent 8 Jun 15 12:00 script\n";
    assert_eq!(db.ok(&["--now", "2026-06-16T00:00:00Z", "-c", "ls -l link script"]), listing);
    assert_eq!(db.ok(&["--at", "3", "-c", "cat link large"]), format!("first\n{large}"));
    assert_eq!(db.ok(&["--branch", "draft", "-c", "cat link; [ ! -e large ]"]), "drafted\n");
    let log = db.ok(&["log", "/home/agent/kept/a"]);
    let headers: Vec<&str> = log.lines().filter(|line| line.starts_with("commit")).collect();
    assert_eq!(headers, ["commit 5  2026-06-15T12:00:00Z  bob", "commit 2  2026-06-15T12:00:00Z  ada"]);

    db.ok(&["undo", "5"]);
    db.ok(&["gc", "--keep-for", "0", "--margin", "0"]);
    assert_eq!(db.call("cat link large"), format!("first\n{large}"));
    db.ok(&["verify"]);
}
