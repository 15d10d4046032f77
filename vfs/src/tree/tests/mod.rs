//! Tests of the tree through its system calls, and what they share.

mod files;
mod foreign;
#[cfg(target_os = "linux")]
mod kernel;
mod mounts;
mod rules;
mod transactions;
mod walk;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use wentle_runtime::{Budget, Cancel, Limits, ManualClock, Stop, Task};

use crate::store::Outcome;
use crate::*;

type Answer<T> = Result<T, Errno>;

const NOW: Time = Time(1_800_000_000_000_000_000);

/// A store with mounts, on which calls are made.
#[derive(Clone)]
struct World {
    store: Store,
    mounts: Mounts,
    settings: TreeSettings,
    limits: Limits,
}

/// A call that has begun.
struct Call {
    tree: Rc<Tree>,
    budget: Rc<Budget>,
}

impl World {
    fn new() -> Self {
        let settings = TreeSettings { programs: Arc::new(["cat".into(), "ls".into()]), ..TreeSettings::default() };
        Self { store: Store::memory().unwrap(), mounts: Mounts::default(), settings, limits: Limits::default() }
    }

    /// A store that holds these files, each with its own path as its content. A path that ends in `/` is a directory.
    fn with(paths: &'static [&'static str]) -> Self {
        let world = Self::new();
        world.mounted([Mount::at("/")]).commit(move |sh| {
            for path in paths {
                for (slash, _) in path.match_indices('/').skip(1) {
                    assert!(matches!(sh.mkdir(&path[..slash]), Ok(()) | Err(Errno::Exists)));
                }
                if !path.ends_with('/') {
                    sh.write(path, path).unwrap();
                }
            }
        });
        world
    }

    fn mounted(&self, mounts: impl IntoIterator<Item = Mount>) -> Self {
        Self { mounts: Mounts::new(mounts).unwrap(), ..self.clone() }
    }

    fn as_actor(&self, actor: &str) -> Self {
        Self { settings: TreeSettings { actor: actor.into(), ..self.settings.clone() }, ..self.clone() }
    }

    fn begin(&self) -> Call {
        let clock = ManualClock::new(SystemTime::UNIX_EPOCH + Duration::from_nanos(NOW.0 as u64));
        let budget = Budget::new(self.limits, Arc::new(clock), Cancel::new());
        let tree = Tree::begin(&self.store, &Arc::new(self.mounts.clone()), &budget, &self.settings).unwrap();
        Call { tree, budget }
    }

    /// Makes a call and drops its changes.
    fn run<T: 'static>(&self, body: impl FnOnce(Sh<'_>) -> T + 'static) -> T {
        self.begin().run(body)
    }

    fn commit<T: 'static>(&self, body: impl FnOnce(Sh<'_>) -> T + 'static) -> T {
        let call = self.begin();
        let result = call.run(body);
        assert!(call.commit());
        result
    }
}

impl Call {
    fn run<T: 'static>(&self, body: impl FnOnce(Sh<'_>) -> T + 'static) -> T {
        let tree = Rc::clone(&self.tree);
        let root = move |task: Task<'_>| {
            body(Sh(Fs { tree: &tree, task, gate: &Ungated, open_files: &Ungated, cwd: b"/home/agent", umask: 0o022 }))
        };
        wentle_runtime::run(&self.budget, root).unwrap()
    }

    /// Whether the call committed, and met no conflict.
    fn commit(&self) -> bool {
        matches!(self.tree.commit(b"test").unwrap(), Outcome::Committed(_))
    }
}

/// The system calls on text, for a call that is not expected to stop.
#[derive(Clone, Copy)]
struct Sh<'a>(Fs<'a>);

impl Sh<'_> {
    fn open(self, path: &str, mode: OpenMode) -> Answer<File> {
        self.0.open(path.as_bytes(), mode).unwrap().map(file)
    }

    fn put(self, path: &str, mode: OpenMode, text: &str) -> Answer<()> {
        self.open(path, mode)?.write(self.0.task, text.as_bytes()).unwrap()
    }

    fn write(self, path: &str, text: &str) -> Answer<()> {
        self.put(path, OpenMode::WRITE, text)
    }

    fn append(self, path: &str, text: &str) -> Answer<()> {
        self.put(path, OpenMode::APPEND, text)
    }

    fn rest(self, file: &File) -> Answer<String> {
        let mut bytes = Vec::new();
        while file.read(self.0.task, &mut bytes, usize::MAX).unwrap()? > 0 {}
        Ok(text(&bytes))
    }

    fn cat(self, path: &str) -> Answer<String> {
        self.rest(&self.open(path, OpenMode::READ)?)
    }

    fn entries(self, path: &str) -> Answer<Vec<DirEntry>> {
        self.0.read_dir(path.as_bytes()).unwrap()
    }

    /// The names, with a space between them.
    fn ls(self, path: &str) -> Answer<String> {
        Ok(self.entries(path)?.iter().map(|entry| text(&entry.name)).collect::<Vec<_>>().join(" "))
    }

    fn stat(self, path: &str) -> Answer<Metadata> {
        self.0.stat(path.as_bytes()).unwrap()
    }

    fn mode(self, path: &str) -> u32 {
        self.stat(path).unwrap().mode
    }

    fn realpath(self, path: &str) -> Answer<String> {
        self.0.canonicalize(path.as_bytes()).unwrap().map(|path| text(&path))
    }

    fn mkdir(self, path: &str) -> Answer<()> {
        self.0.create_dir(path.as_bytes(), 0o777).unwrap()
    }

    fn rm(self, path: &str) -> Answer<()> {
        self.0.remove_file(path.as_bytes()).unwrap()
    }

    fn rmdir(self, path: &str) -> Answer<()> {
        self.0.remove_dir(path.as_bytes()).unwrap()
    }

    fn mv(self, from: &str, to: &str) -> Answer<()> {
        self.0.rename(from.as_bytes(), to.as_bytes()).unwrap()
    }

    fn ln(self, target: &str, path: &str) -> Answer<()> {
        self.0.symlink(target.as_bytes(), path.as_bytes()).unwrap()
    }

    fn chmod(self, path: &str, mode: u32) -> Answer<()> {
        self.0.set_mode(path.as_bytes(), mode).unwrap()
    }

    fn touch(self, path: &str, time: Time) -> Answer<()> {
        self.0.set_times(path.as_bytes(), Follow::Yes, None, Some(time)).unwrap()
    }

    /// The changes, as "kind path".
    fn changes(self) -> Vec<String> {
        self.0.tree.changes().iter().map(|change| format!("{} {}", change.kind().name(), text(change.path()))).collect()
    }
}

fn file(opened: Opened) -> File {
    match opened {
        Opened::File(file) => file,
        Opened::Device(device) => panic!("{device:?} is no file"),
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A gate that writes down what it is told, and refuses one kind of access.
struct Log {
    refuses: Option<Access>,
    lines: RefCell<Vec<String>>,
}

impl Log {
    fn refusing(refuses: Option<Access>) -> Self {
        Self { refuses, lines: RefCell::default() }
    }
}

impl Gate for Log {
    fn permit(&self, _: Task<'_>, access: Access, path: &[u8]) -> Result<bool, Stop> {
        self.lines.borrow_mut().push(format!("{access:?} {}", text(path)));
        Ok(self.refuses != Some(access))
    }

    fn witness(&self, path: &[u8], _: Option<Version>, exposure: Exposure) {
        self.lines.borrow_mut().push(format!("{exposure:?} {}", text(path)));
    }
}
