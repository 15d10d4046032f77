//! Open files, and what they cost.

use proptest::prelude::*;
use wentle_runtime::StopKind;

use super::*;
use crate::content::tests::seeded;

#[test]
fn an_open_file_sees_later_writes_and_outlasts_its_name() {
    World::with(&["/tmp/f"]).run(|sh| {
        let reader = sh.open("/tmp/f", OpenMode::READ).unwrap();
        assert_eq!(sh.rest(&reader).unwrap(), "/tmp/f");
        let version = reader.version();
        let writer = sh.open("/tmp/f", OpenMode::APPEND).unwrap();
        sh.mv("/tmp/f", "g").unwrap();
        sh.append("g", "1").unwrap();
        sh.rm("g").unwrap();
        writer.write(sh.0.task, b"2").unwrap().unwrap();
        assert_eq!(sh.rest(&reader).unwrap(), "12");
        assert_ne!(reader.version(), version);
        assert_eq!(reader.metadata().links, 0);
        assert_eq!(sh.changes(), ["removed /tmp/f"]);
    });
}

#[test]
fn a_file_does_only_what_it_was_opened_for() {
    World::with(&["/tmp/f"]).run(|sh| {
        assert_eq!(sh.put("/tmp/f", OpenMode::READ, "x"), Err(Errno::BadDescriptor));
        let writer = sh.open("/tmp/f", OpenMode::APPEND).unwrap();
        assert_eq!(sh.rest(&writer), Err(Errno::BadDescriptor));
        let copy = sh.open("copy", OpenMode::WRITE).unwrap();
        assert_eq!(copy.copy_from(sh.0.task, &writer).unwrap(), Err(Errno::BadDescriptor));
        assert_eq!(sh.rest(&sh.open("/tmp", OpenMode::READ).unwrap()), Err(Errno::IsDirectory));
        copy.seek(u64::MAX);
        assert_eq!(copy.write(sh.0.task, b"x").unwrap(), Err(Errno::TooLarge));
    });
}

#[test]
fn a_change_takes_the_time_of_the_calls_clock() {
    let world = World::with(&["/tmp/d/f", "/tmp/d/g"]);
    world.commit(|sh| ["/tmp/d", "/tmp/d/f"].map(|path| sh.touch(path, Time(5)).unwrap()));
    let times = |sh: Sh<'_>| ["/tmp/d", "/tmp/d/f"].map(|path| sh.stat(path).unwrap().modified);
    world.commit(|sh| sh.append("/tmp/d/f", "").unwrap());
    assert_eq!(world.run(times), [Time(5); 2]);
    world.commit(|sh| sh.append("/tmp/d/f", "x").unwrap());
    assert_eq!(world.run(times), [Time(5), NOW]);
    world.commit(|sh| sh.rm("/tmp/d/g").unwrap());
    assert_eq!(world.run(times), [NOW; 2]);
}

fn with_memory(world: &World, memory: usize) -> World {
    World { limits: Limits { memory, ..Limits::default() }, ..world.clone() }
}

#[test]
fn pending_content_counts_as_memory_until_it_is_gone() {
    let stop = with_memory(&World::new(), 4 << 20).run(|sh| {
        let megabyte = "x".repeat(1 << 20);
        for _ in 0..10 {
            sh.write("rewritten", &megabyte).unwrap();
            sh.write("removed", &megabyte).unwrap();
            sh.rm("removed").unwrap();
        }
        let file = sh.open("growing", OpenMode::WRITE).unwrap();
        (0..10).find_map(|_| file.write(sh.0.task, megabyte.as_bytes()).err())
    });
    assert!(stop.unwrap().message().contains("of memory"));
}

#[test]
fn bytes_written_are_limited() {
    let world = World { limits: Limits { written: 10, ..Limits::default() }, ..World::new() };
    let stop = world.run(|sh| sh.open("f", OpenMode::WRITE).unwrap().write(sh.0.task, &[0; 11]).unwrap_err());
    assert!(stop.message().contains("written to files"));
}

#[test]
fn a_copy_an_append_and_a_hole_take_next_to_no_memory() {
    let world = World::new();
    world.commit(|sh| sh.write("big", &(0..1_000_000).map(|n| format!("{n}\n")).collect::<String>()).unwrap());
    with_memory(&world, 2 << 20).commit(|sh| {
        let copy = sh.open("copy", OpenMode::WRITE).unwrap();
        copy.copy_from(sh.0.task, &sh.open("big", OpenMode::READ).unwrap()).unwrap().unwrap();
        sh.append("big", "end").unwrap();
        sh.open("hole", OpenMode::WRITE).unwrap().set_len(sh.0.task, 1 << 40).unwrap().unwrap();
    });
    assert!(world.run(|sh| sh.cat("copy").unwrap() + "end" == sh.cat("big").unwrap()));
}

#[test]
fn nesting_by_renames_ends_at_the_memory_limit() {
    let stop = with_memory(&World::with(&["/tmp/d/"]), 4 << 20).run(|sh| {
        let name = format!("/tmp/t/{}", "n".repeat(200));
        (0..1000).find_map(|_| {
            let made = sh.0.create_dir(b"/tmp/t", 0o777);
            made.and(sh.0.rename(b"/tmp/d", name.as_bytes())).and(sh.0.rename(b"/tmp/t", b"/tmp/d")).err()
        })
    });
    assert_eq!(stop.unwrap().kind(), StopKind::Limit);
}

#[derive(Debug, Clone)]
enum Op {
    Seek(usize),
    Read(usize),
    Write(usize, usize),
    SetLen(usize),
    SkipLines(u64),
    /// Copies the file onto itself from this offset, through a second description.
    Copy(usize),
}

fn op() -> impl Strategy<Value = Op> {
    let size = || prop_oneof![0..40usize, 0..150_000usize];
    prop_oneof![
        size().prop_map(Op::Seek),
        size().prop_map(Op::Read),
        (size(), 1..300usize).prop_map(|(len, width)| Op::Write(len, width)),
        size().prop_map(Op::SetLen),
        prop_oneof![0..2000u64, Just(u64::MAX)].prop_map(Op::SkipLines),
        size().prop_map(Op::Copy),
    ]
}

/// A file as plain bytes.
#[derive(Default)]
struct Model {
    bytes: Vec<u8>,
    position: usize,
}

impl Model {
    fn rest(&self) -> &[u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    fn write(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            let end = self.position + bytes.len();
            self.bytes.resize(end.max(self.bytes.len()), 0);
            self.bytes[self.position..end].copy_from_slice(bytes);
            self.position = end;
        }
    }

    fn check(&mut self, sh: Sh<'_>, file: &File, op: Op) {
        let task = sh.0.task;
        match op {
            Op::Seek(position) => {
                file.seek(position as u64);
                self.position = position;
            }
            Op::Read(most) => {
                let mut read = Vec::new();
                self.position += file.read(task, &mut read, most).unwrap().unwrap();
                let start = self.position - read.len();
                assert!(self.bytes.iter().skip(start).take(most).eq(&read));
            }
            Op::Write(len, width) => {
                let bytes: Vec<u8> =
                    (1..=len).map(|n| if n % width == 0 { b'\n' } else { b'a' + (n % 23) as u8 }).collect();
                file.write(task, &bytes).unwrap().unwrap();
                self.write(&bytes);
            }
            Op::SetLen(len) => {
                file.set_len(task, len as u64).unwrap().unwrap();
                self.bytes.resize(len, 0);
            }
            Op::SkipLines(n) => {
                let ends: Vec<usize> = memchr::memchr_iter(b'\n', self.rest()).take(n as usize).collect();
                assert_eq!(file.skip_lines(task, n).unwrap(), Ok(Some(ends.len() as u64)));
                self.position +=
                    if ends.len() as u64 == n { ends.last().map_or(0, |end| end + 1) } else { self.rest().len() };
            }
            Op::Copy(start) => {
                let source = sh.open("f", OpenMode::READ).unwrap();
                source.seek(start as u64);
                file.copy_from(task, &source).unwrap().unwrap();
                let copied = self.bytes.get(start..).unwrap_or_default().to_vec();
                self.write(&copied);
            }
        }
        assert_eq!((file.position(), file.metadata().size), (self.position as u64, self.bytes.len() as u64));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_file_agrees_with_plain_bytes(calls in proptest::collection::vec(proptest::collection::vec(op(), 1..12), 1..4)) {
        let world = World::new();
        let mut bytes = Vec::new();
        for ops in calls {
            bytes = world.commit(move |sh| {
                let mut model = Model { bytes, position: 0 };
                let file = sh.open("f", OpenMode::READ_WRITE).unwrap();
                ops.into_iter().for_each(|op| model.check(sh, &file, op));
                model.bytes
            });
        }
        prop_assert!(world.run(|sh| sh.cat("f")).unwrap().as_bytes() == bytes);
    }
}
