//! Holds the assistant to each of its promises.

use std::sync::mpsc;
use std::thread;

use tempfile::TempDir;

use super::*;

struct Office(TempDir);

impl Office {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("docs")).unwrap();
        fs::write(folder.path().join("docs/refunds.md"), "Refunds take 5 days.\n").unwrap();
        Self(folder)
    }

    fn asking(&self, actor: &str, ask: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Assistant {
        Assistant::open(&self.0.path().join("docs"), &self.0.path().join("data"), actor, ask).unwrap()
    }

    fn start(&self, actor: &str) -> Assistant {
        self.asking(actor, |_| true)
    }

    fn audit(&self) -> Vec<Vec<String>> {
        let audit = fs::read_to_string(self.0.path().join("data/audit.tsv")).unwrap();
        audit.lines().map(|line| line.split('\t').map(String::from).collect()).collect()
    }
}

#[test]
fn each_folder_has_its_own_access() {
    let office = Office::new();
    let (mut support, mut manager) = (office.start("support"), office.start("manager"));
    assert_eq!(manager.call("echo 'raise prices' > /private/plan; cat /private/plan").unwrap(), "raise prices\n");
    for (call, answer) in [
        ("cat refunds.md", "Refunds take 5 days.\n"),
        ("rm refunds.md", "Read-only file system"),
        ("echo a > /memory/a; echo b > /memory/a; cat /memory/a", "b\n"),
        ("echo a >> /log/a; echo b >> /log/a; cat /log/a", "a\nb\n"),
        ("echo c > /log/a", "Operation not permitted"),
        ("cat /private/plan", "No such file or directory"),
    ] {
        let text = support.call(call).unwrap();
        assert!(text.contains(answer), "{call}: {text}");
    }
    assert!(!support.shell.tool_definition().description().contains("/private"));
    assert!(manager.shell.tool_definition().description().contains("/private"));
}

#[test]
fn a_person_sees_the_diff_and_can_refuse_it() {
    let (office, (show, shown)) = (Office::new(), mpsc::channel());
    let mut support = office.asking("support", move |diff| {
        show.send(diff.to_vec()).unwrap();
        !diff.contains_str("password")
    });
    support.call("echo 'likes tea' > /memory/ann").unwrap();
    assert!(shown.try_recv().unwrap().contains_str("+likes tea\n"));
    assert!(support.call("rm /memory/ann; echo password >> /log/a").unwrap().contains("the user said no"));
    assert!(shown.try_recv().unwrap().contains_str("-likes tea\n"));
    assert_eq!(support.call("cat /memory/ann; ls /log").unwrap(), "likes tea\n");
    assert!(shown.try_recv().is_err(), "a call that only reads needs no approval");
}

#[test]
fn the_audit_leads_to_what_the_model_saw() {
    let office = Office::new();
    let mut support = office.start("support");
    for call in ["echo tea > /memory/ann", "cat /memory/ann", "echo coffee > /memory/ann", "cat /memory/ann"] {
        support.call(call).unwrap();
    }
    assert_eq!(support.call("wc -l < refunds.md; grep -c x /memory/ann || true").unwrap(), "1\n0\n");

    let audit = office.audit();
    let seen = |row: &Vec<String>| {
        let then = support.shell.store().at(row[1].parse().unwrap()).unwrap();
        Shell::builder(then).build().unwrap().read_file(&row[3]).unwrap()
    };
    assert_eq!(audit.iter().map(seen).collect::<Vec<_>>(), [&b"tea\n"[..], b"coffee\n"]);
    assert_ne!(audit[0][2], audit[1][2]);
}

#[test]
fn an_agent_undoes_its_own_last_call_after_a_restart() {
    let office = Office::new();
    office.start("support").call("cd /memory; topic=tea; echo $topic > ann").unwrap();
    office.start("support").call("echo coffee > ann; echo changed >> /log/support").unwrap();
    office.start("manager").call("echo later > /memory/bob").unwrap();

    let mut support = office.start("support");
    support.undo().unwrap();
    assert_eq!(support.call("echo $topic; cat ann bob; ls /log").unwrap(), "tea\ntea\nlater\n");
}

#[test]
fn two_agents_lose_none_of_each_others_lines() {
    let office = Office::new();
    office.start("manager").call("touch /log/shared").unwrap();
    thread::scope(|scope| {
        for actor in ["support", "manager"] {
            let mut assistant = office.start(actor);
            scope.spawn(move || {
                (0..25).for_each(|_| assert_eq!(assistant.call(&format!("echo {actor} >> /log/shared")).unwrap(), ""));
            });
        }
    });
    assert_eq!(
        office.start("support").call("sort /log/shared | uniq -c").unwrap(),
        "     25 manager\n     25 support\n"
    );
}
