//! Shells and hooks for the tests.

use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use wentle::{Hook, Record, Request, Shell, ShellBuilder, Store, Verdict};

/// A builder over a new store in which `call` has been run.
pub fn after(call: &str) -> ShellBuilder {
    let store = Store::memory().unwrap();
    let outcome = Shell::builder(store.clone()).build().unwrap().run(call).unwrap();
    assert_eq!(outcome.text(), "");
    Shell::builder(store)
}

pub fn text(shell: &mut Shell, call: &str) -> String {
    shell.run(call).unwrap().text()
}

/// A hook that gives the answers of a closure, and keeps all that it is told.
pub struct Spy {
    answer: Box<dyn Fn(&Request) -> Verdict + Send + Sync>,
    pub requests: Mutex<Vec<Request>>,
    pub records: Mutex<Vec<Record>>,
}

impl Spy {
    pub fn new(answer: impl Fn(&Request) -> Verdict + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { answer: Box::new(answer), requests: Mutex::default(), records: Mutex::default() })
    }

    pub fn allowing() -> Arc<Self> {
        Self::new(|_| Verdict::Allow)
    }

    /// Each request since the last look, as `name args: Access path, ...`.
    pub fn asked(&self) -> Vec<String> {
        let describe = |request: Request| {
            let effects = request.effects().iter();
            let effects: Vec<_> =
                effects.map(|effect| format!("{:?} {}", effect.access(), short(effect.path()))).collect();
            let late = if request.is_late() { " (late)" } else { "" };
            format!("{} [{}]{late}: {}", request.name(), request.args().join(&b' ').as_bstr(), effects.join(", "))
        };
        self.requests.lock().unwrap().drain(..).map(describe).collect()
    }

    /// What the records since the last look say was read, as `Exposure path`.
    pub fn seen(&self) -> Vec<String> {
        let records: Vec<_> = self.records.lock().unwrap().drain(..).collect();
        let reads = records.iter().flat_map(Record::reads);
        reads.map(|read| format!("{:?} {}", read.exposure(), short(read.path()))).collect()
    }
}

impl Hook for Spy {
    fn before(&self, request: &Request) -> Verdict {
        self.requests.lock().unwrap().push(request.clone());
        (self.answer)(request)
    }

    fn after(&self, record: &Record) {
        self.records.lock().unwrap().push(record.clone());
    }
}

fn short(path: &[u8]) -> String {
    path.as_bstr().to_string().replace("/home/agent", "~")
}
