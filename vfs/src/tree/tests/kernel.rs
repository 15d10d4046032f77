//! Random system calls, made both on the tree and on the real kernel, must have the same results.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};

use proptest::prelude::*;

use super::*;
use crate::content::tests::seeded;

/// Paths start with one of these under the sandbox, so that dots in a path have somewhere to go.
const STARTS: [&str; 3] = ["a", "b", "c"];

#[derive(Debug, Clone)]
enum Op {
    Stat(String),
    Lstat(String),
    ReadLink(String),
    List(String),
    Read(String),
    Write(String, Flags, u64, String),
    Mkdir(String),
    Unlink(String),
    Rmdir(String),
    Rename(String, String),
    Symlink(String, String),
    Chmod(String, u32),
}

#[derive(Debug, Clone, Copy)]
enum Flags {
    Truncate,
    Append,
    Update,
    Exclusive,
    NoCreate,
}

fn name() -> impl Strategy<Value = String> {
    prop_oneof![40 => "[abc]", 3 => Just(".".into()), 2 => Just(String::new()), 1 => Just("n".repeat(256))]
}

/// A path that goes down, and may take one step back at its end or before its last name.
fn path() -> impl Strategy<Value = String> {
    let start = proptest::sample::select(&STARTS[..]);
    let names = prop_oneof![3 => Just(Vec::new()), 3 => proptest::collection::vec(name(), 1..3)];
    let end = prop_oneof![20 => Just(""), 3 => Just("/"), 1 => Just("/.."), 1 => Just("/../a"), 1 => Just("/../b")];
    (start, names, end)
        .prop_map(|(start, names, end)| names.iter().fold(start.to_owned(), |path, name| path + "/" + name) + end)
}

/// No target has `..` in it or ends at the sandbox itself, so no path can leave the sandbox.
fn target() -> impl Strategy<Value = String> {
    "(/)?[abc](/[abc])?(/|/\\.)?"
}

fn op() -> impl Strategy<Value = Op> {
    let flags = [Flags::Truncate, Flags::Append, Flags::Update, Flags::Exclusive, Flags::NoCreate];
    let modes = [0o755, 0o700, 0o555, 0o644, 0o311, 0o444, 0o000];
    prop_oneof![
        2 => path().prop_map(Op::Stat),
        2 => path().prop_map(Op::Lstat),
        1 => path().prop_map(Op::ReadLink),
        2 => path().prop_map(Op::List),
        2 => path().prop_map(Op::Read),
        5 => (path(), proptest::sample::select(flags.to_vec()), 0..6u64, "[xyz]{0,4}").prop_map(|(a, b, c, d)| Op::Write(a, b, c, d)),
        8 => path().prop_map(Op::Mkdir),
        2 => path().prop_map(Op::Unlink),
        2 => path().prop_map(Op::Rmdir),
        6 => (path(), path()).prop_map(|(from, to)| Op::Rename(from, to)),
        3 => (target(), path()).prop_map(|(target, path)| Op::Symlink(target, path)),
        1 => (path(), proptest::sample::select(modes.to_vec())).prop_map(|(path, mode)| Op::Chmod(path, mode)),
    ]
}

/// A directory that has the same absolute path on the host and in the tree.
#[derive(Clone)]
struct Sandbox {
    path: String,
    /// The owner's bits that every mode gets: all of them for root, whom the kernel would not refuse.
    forced: u32,
}

impl Sandbox {
    fn at(&self, path: &str) -> String {
        format!("{}/{path}", self.path)
    }

    fn target(&self, target: &str) -> String {
        target.strip_prefix('/').map_or(target.to_owned(), |below| self.at(below))
    }

    fn on_tree(&self, sh: Sh<'_>, op: &Op) -> Result<String, i32> {
        let described = |it: Metadata| describe(it.kind, it.mode, it.size);
        let done = |()| String::new();
        let result = match op {
            Op::Stat(path) => sh.stat(&self.at(path)).map(described),
            Op::Lstat(path) => sh.0.lstat(self.at(path).as_bytes()).unwrap().map(described),
            Op::ReadLink(path) => sh.0.read_link(self.at(path).as_bytes()).unwrap().map(|target| text(&target)),
            Op::List(path) => sh.ls(&self.at(path)),
            Op::Read(path) => sh.cat(&self.at(path)),
            Op::Write(path, flags, offset, bytes) => {
                let mode = match flags {
                    Flags::Truncate => OpenMode::WRITE,
                    Flags::Append => OpenMode::APPEND,
                    Flags::Update => OpenMode::READ_WRITE,
                    Flags::Exclusive => OpenMode::WRITE.exclusive(),
                    Flags::NoCreate => OpenMode::WRITE.keep_content().no_create(),
                };
                let file = sh.open(&self.at(path), mode.mode(0o600)).inspect(|file| file.seek(*offset));
                file.and_then(|file| file.write(sh.0.task, bytes.as_bytes()).unwrap()).map(done)
            }
            Op::Mkdir(path) => sh.0.create_dir(self.at(path).as_bytes(), 0o700).unwrap().map(done),
            Op::Unlink(path) => sh.rm(&self.at(path)).map(done),
            Op::Rmdir(path) => sh.rmdir(&self.at(path)).map(done),
            Op::Rename(from, to) => sh.mv(&self.at(from), &self.at(to)).map(done),
            Op::Symlink(target, path) => sh.ln(&self.target(target), &self.at(path)).map(done),
            Op::Chmod(path, mode) => sh.chmod(&self.at(path), mode | self.forced).map(done),
        };
        result.map_err(Errno::number)
    }

    fn on_kernel(&self, op: &Op) -> io::Result<String> {
        let done = |()| String::new();
        match op {
            Op::Stat(path) => fs::metadata(self.at(path)).map(|it| describe_real(&it)),
            Op::Lstat(path) => fs::symlink_metadata(self.at(path)).map(|it| describe_real(&it)),
            Op::ReadLink(path) => Ok(fs::read_link(self.at(path))?.to_str().unwrap().to_owned()),
            Op::List(path) => {
                let names = fs::read_dir(self.at(path))?.map(|entry| entry.unwrap().file_name().into_string().unwrap());
                Ok(names.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" "))
            }
            Op::Read(path) => {
                let mut content = String::new();
                fs::File::open(self.at(path))?.read_to_string(&mut content).map(|_| content)
            }
            Op::Write(path, flags, offset, bytes) => {
                let mut options = fs::OpenOptions::new();
                match flags {
                    Flags::Truncate => options.create(true).truncate(true),
                    Flags::Append => options.create(true).append(true),
                    Flags::Update => options.create(true).read(true),
                    Flags::Exclusive => options.create_new(true),
                    Flags::NoCreate => &mut options,
                };
                let mut file = options.write(true).mode(0o600).open(self.at(path))?;
                file.seek(SeekFrom::Start(*offset))?;
                file.write_all(bytes.as_bytes()).map(done)
            }
            Op::Mkdir(path) => fs::DirBuilder::new().mode(0o700).create(self.at(path)).map(done),
            Op::Unlink(path) => fs::remove_file(self.at(path)).map(done),
            Op::Rmdir(path) => fs::remove_dir(self.at(path)).map(done),
            Op::Rename(from, to) => fs::rename(self.at(from), self.at(to)).map(done),
            Op::Symlink(target, path) => std::os::unix::fs::symlink(self.target(target), self.at(path)).map(done),
            Op::Chmod(path, mode) => {
                fs::set_permissions(self.at(path), fs::Permissions::from_mode(mode | self.forced)).map(done)
            }
        }
    }
}

/// Not every filesystem counts a directory's links, so those are checked against its entries instead.
fn describe(kind: Kind, mode: u32, size: u64) -> String {
    format!("{kind:?} {mode:o} {}", if kind == Kind::Directory { 0 } else { size })
}

fn describe_real(real: &fs::Metadata) -> String {
    let kind = if real.is_dir() {
        Kind::Directory
    } else if real.is_symlink() {
        Kind::Link
    } else {
        Kind::File
    };
    describe(kind, real.mode() & 0o7777, real.len())
}

/// The calls that read all there is under `dir`, once they have made it readable. They are made on the kernel here.
fn survey(sandbox: &Sandbox, dir: &str, steps: &mut Vec<Step>) {
    let mut make = |op: Op| {
        let step = Step::taken(sandbox, op);
        steps.push(step.clone());
        step.expected.unwrap()
    };
    let attributes = make(Op::Lstat(dir.into()));
    if attributes.starts_with("Link") {
        make(Op::ReadLink(dir.into()));
        return;
    }
    make(Op::Chmod(dir.into(), 0o700));
    if attributes.starts_with("File") {
        make(Op::Read(dir.into()));
        return;
    }
    for name in make(Op::List(dir.into())).split_whitespace() {
        survey(sandbox, &format!("{dir}{}{name}", if dir.is_empty() { "" } else { "/" }), steps);
    }
}

#[derive(Clone)]
struct Step {
    op: Op,
    expected: Result<String, i32>,
}

impl Step {
    fn taken(sandbox: &Sandbox, op: Op) -> Self {
        Self { expected: sandbox.on_kernel(&op).map_err(|error| error.raw_os_error().unwrap()), op }
    }
}

/// Versions of Linux differ on which comes first in a rename: a slash after a file, or a target above the source.
fn comparable(op: &Op, result: Result<String, i32>) -> Result<String, i32> {
    let has_slash = matches!(op, Op::Rename(from, to) if from.ends_with('/') || to.ends_with('/'));
    let is_either = [Errno::NotEmpty, Errno::NotDirectory].map(|errno| Err(errno.number())).contains(&result);
    if has_slash && is_either { Err(Errno::NotDirectory.number()) } else { result }
}

fn check_link_counts(sh: Sh<'_>, dir: &str) {
    let Ok(entries) = sh.entries(dir) else { return };
    let subdirs: Vec<_> = entries.iter().filter(|entry| entry.metadata.is_dir()).collect();
    assert_eq!(sh.stat(dir).unwrap().links, 2 + subdirs.len() as u64, "{dir}");
    subdirs.iter().for_each(|entry| check_link_counts(sh, &text(&entry.path())));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn calls_agree_with_the_kernel(calls in proptest::collection::vec(proptest::collection::vec(op(), 1..30), 1..5)) {
        let temporary = tempfile::tempdir().unwrap();
        let path = temporary.path().canonicalize().unwrap().to_str().unwrap().to_owned();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        let is_root = fs::metadata(&path).unwrap().uid() == 0;
        let sandbox = Sandbox { path, forced: if is_root { 0o700 } else { 0 } };
        let take = |ops: Vec<Op>| ops.into_iter().map(|op| Step::taken(&sandbox, op)).collect();
        let mut calls: Vec<Vec<Step>> = calls.into_iter().map(take).collect();
        let mut last = Vec::new();
        survey(&sandbox, "", &mut last);
        calls.push(last);

        let world = World::new().mounted([Mount::at(&sandbox.path)]);
        for steps in calls {
            let sandbox = sandbox.clone();
            world.commit(move |sh| {
                for Step { op, expected } in steps {
                    assert_eq!(comparable(&op, sandbox.on_tree(sh, &op)), comparable(&op, expected), "{op:?}");
                }
                check_link_counts(sh, &sandbox.path);
            });
        }
    }
}
