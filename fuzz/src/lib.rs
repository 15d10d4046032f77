//! What the fuzz targets share: a shell over a small tree, through which an input reaches the real parser.
//!
//! A find is a panic, or a call that outruns its limits so far that libFuzzer's own, much wider ones end it.

use std::cell::RefCell;
use std::time::{Duration, SystemTime};

use wentle::{CallOptions, Clock, Shell, StopKind, Store, SystemClock};

const TREE: &str = r#"
mkdir -p dir/sub; ln -s text link; ln -s .. dir/up; : > dir/empty
printf 'one two\tthree\n\nÉté 42 -7.5\r\nfoo(bar) [a-z]*\naaaaaaaaaaaaaaaaaaaab\n\xff\xfe last' > text
echo '{"a": [1, 2.5, null], "b": {"c": "d é"}, "e": true} [3, "x"] "text"' > data.json
"#;

/// The real clock, but that nobody waits for a `sleep`.
struct Hurried(std::sync::Mutex<Duration>);

impl Clock for Hurried {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(1_780_000_000)
    }

    fn elapsed(&self) -> Duration {
        SystemClock::new().elapsed() + *self.0.lock().unwrap()
    }

    fn sleep(&self, duration: Duration) {
        *self.0.lock().unwrap() += duration;
    }
}

thread_local! {
    static SHELL: RefCell<Shell> = RefCell::new(shell());
}

fn shell() -> Shell {
    let store = Store::memory().unwrap();
    assert_eq!(Shell::builder(store.clone()).build().unwrap().run(TREE).unwrap().text(), "");
    let builder = Shell::builder(store).clock(std::sync::Arc::new(Hurried(Duration::ZERO.into())));
    builder.timeout(Duration::from_millis(50)).max_commands(300).max_memory(16 << 20).build().unwrap()
}

/// Runs `call` with `input` as its standard input and, up to its first NUL, as `$1`. Nothing is kept.
pub fn feed(call: impl AsRef<[u8]>, input: &[u8]) {
    let word = input.split(|&byte| byte == 0).next().unwrap_or_default();
    let options = CallOptions::new().dry_run(true).script("bash", [word]).stdin(std::io::Cursor::new(input.to_vec()));
    let outcome = SHELL.with_borrow_mut(|shell| shell.run_with(call, options)).expect("no input makes the store fail");
    if let Some(stop) = outcome.stopped() {
        assert!(!matches!(stop.kind(), StopKind::Host | StopKind::Store | StopKind::Conflict), "{stop}");
        assert!(outcome.changes().is_empty() && !outcome.notices().is_empty(), "a stop changes nothing and says why");
    }
    outcome.diff().unified().expect("every change can be shown");
    outcome.text();
}
