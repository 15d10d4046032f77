//! Files that the host supplies, and searches itself.

use std::io;
use std::sync::{Arc, Mutex};

use wentle::{Mount, Search, Shell, Source, SourceEntry, StopKind, Verdict};

use crate::support::{Spy, after, text};

const PAGES: [(&str, &str); 3] = [("a", "Refunds take 5 days\n"), ("b", "shipping is free\n"), ("c", "no refunds\n")];

type Answer = fn(&Search) -> io::Result<Option<Vec<Vec<u8>>>>;

struct Wiki {
    answer: Answer,
    fetched: Mutex<String>,
}

impl Source for Wiki {
    fn list(&self, _: &[u8]) -> io::Result<Vec<SourceEntry>> {
        Ok(PAGES.map(|(name, text)| SourceEntry::file(name, text.len() as u64)).into())
    }

    fn read(&self, file: &[u8]) -> io::Result<Vec<u8>> {
        let (name, text) = PAGES.into_iter().find(|(name, _)| name.as_bytes() == file).unwrap();
        self.fetched.lock().unwrap().push_str(name);
        Ok(text.into())
    }

    fn search(&self, search: &Search) -> io::Result<Option<Vec<Vec<u8>>>> {
        (self.answer)(search)
    }
}

fn truly(search: &Search) -> io::Result<Option<Vec<Vec<u8>>>> {
    let fold = |text: &str| if search.ignores_case() { text.to_lowercase() } else { text.into() };
    let found = PAGES.into_iter().filter(|(_, text)| fold(text).contains(&fold(search.text())));
    Ok(Some(found.map(|(name, _)| name.into()).collect()))
}

fn wiki(answer: Answer) -> (Shell, Arc<Wiki>) {
    let wiki = Arc::new(Wiki { answer, fetched: Mutex::default() });
    (after("").mount(Mount::source("/wiki", Arc::clone(&wiki))).build().unwrap(), wiki)
}

#[test]
fn a_search_reads_fewer_files_and_prints_the_same() {
    for (call, fetched) in [
        ("grep -rn refunds", "c"),
        ("grep -ri REFUNDS .", "ac"),
        (r"grep -c 'free\|days' *", "ab"),
        ("grep -Lw -e shipping a b c", "b"),
        ("grep -F -D skip -c 'take 5' a b", "a"),
        ("grep -r nowhere", ""),
        ("grep -rv refunds", "abc"),
        ("grep -r '[0-9]'", "abc"),
        ("rg -i 'refunds?'", "ac"),
        ("rg --sort path --files-without-match 'ship.*free'", "b"),
        ("find . -type f -size -2 | xargs grep -H free", "b"),
    ] {
        let ((mut searching, source), (mut plain, _)) = (wiki(truly), wiki(|_| Ok(None)));
        assert_eq!(text(&mut searching, call), text(&mut plain, call), "{call}");
        assert_eq!(*source.fetched.lock().unwrap(), fetched, "{call}");
    }
}

#[test]
fn ruling_a_file_out_counts_as_reading_it() {
    let spy = Spy::new(|request| if request.is_late() { Verdict::deny("not there") } else { Verdict::Allow });
    let source = Wiki { answer: truly, fetched: Mutex::default() };
    let builder = after("ln -s /wiki/b link").mount(Mount::source("/wiki", source)).hook(Arc::clone(&spy));
    let mut shell = builder.build().unwrap();
    assert_eq!(text(&mut shell, "grep -c refunds b || true"), "0\n");
    assert_eq!(spy.seen(), ["Scanned /wiki/b"]);
    assert!(text(&mut shell, "grep -c refunds ~/link").starts_with("grep: /home/agent/link: Permission denied"));
}

#[test]
fn a_failed_search_stops_the_call_and_leaves_the_shell_usable() {
    let failures: [(Answer, &str); 3] = [
        (|_| Err(io::Error::other("the index is down")), "the index is down"),
        (|_| panic!("a bug"), "a bug"),
        (|_| Ok(Some(vec![b"/wiki/c".into()])), "not a path relative to the mount"),
    ];
    for (answer, cause) in failures {
        let (mut shell, _) = wiki(answer);
        let outcome = shell.run("grep -r refunds 2>/dev/null").unwrap();
        assert_eq!(outcome.stopped().unwrap().kind(), StopKind::Host);
        assert!(outcome.text().contains(cause), "{}", outcome.text());
        assert_eq!(text(&mut shell, "cat c"), "no refunds\n");
    }
}
