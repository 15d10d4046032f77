//! Content against a plain vector of bytes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Store;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Runs of lines, from empty ones to some longer than a chunk, and then perhaps an unfinished one.
pub(crate) fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let length = prop_oneof![3 => 0..90usize, 1 => MAX_CHUNK - 2..MAX_CHUNK + 2, 1 => 0..3 * MAX_CHUNK];
    let run = (b'a'..=b'z', length, 1..2000usize).prop_map(|(letter, length, count)| {
        [vec![letter; length], vec![b'\n']].concat().repeat(count.min(1 + MAX_CHUNK / (length + 1)))
    });
    (prop::collection::vec(run, 0..4), "[A-Z]{0,2}").prop_map(|(runs, end)| [runs.concat(), end.into_bytes()].concat())
}

/// Offsets are in thousandths of the size.
#[derive(Debug, Clone)]
enum Edit {
    Append(Vec<u8>),
    AppendOwn(usize, usize),
    Resize(usize),
    Overwrite(usize, Vec<u8>),
    /// Moves the chunks to the first or the second store.
    Stage(usize),
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        bytes().prop_map(Edit::Append),
        (0..1000usize, 0..1500usize).prop_map(|(start, end)| Edit::AppendOwn(start, end)),
        (0..2000usize).prop_map(Edit::Resize),
        (0..1500usize, bytes()).prop_map(|(at, bytes)| Edit::Overwrite(at, bytes)),
        (0..2usize).prop_map(Edit::Stage),
    ]
}

fn staged(store: &Store, content: Content) -> Content {
    let mut contents = [content];
    store.snapshot().unwrap().stage(&mut contents).unwrap();
    let [content] = contents;
    content
}

fn apply(edit: Edit, content: Content, model: &mut Vec<u8>, stores: &[Store]) -> Content {
    let len = model.len();
    let offset = |thousandths: usize| len * thousandths / 1000;
    match edit {
        Edit::Append(bytes) => {
            model.extend_from_slice(&bytes);
            let mut builder = content.builder().unwrap();
            builder.write(&bytes);
            builder.finish()
        }
        Edit::AppendOwn(start, end) => {
            model.extend_from_within(offset(start)..offset(end).clamp(offset(start), len));
            let mut builder = content.builder().unwrap();
            builder.append_range(&content, offset(start) as u64..offset(end) as u64).unwrap();
            builder.content()
        }
        Edit::Resize(size) => {
            model.resize(offset(size), 0);
            content.resized(offset(size) as u64).unwrap()
        }
        Edit::Overwrite(at, bytes) => {
            if !bytes.is_empty() {
                model.resize(len.max(offset(at) + bytes.len()), 0);
                model[offset(at)..][..bytes.len()].copy_from_slice(&bytes);
            }
            content.overwritten(offset(at) as u64, &bytes).unwrap()
        }
        Edit::Stage(store) => staged(&stores[store], content),
    }
}

fn check(content: &Content, model: &[u8], probe: usize) {
    assert!(content.to_vec().unwrap() == model);
    assert_eq!(content.ends_in_newline(), model.ends_with(b"\n"));
    let starts: Vec<usize> = [0].into_iter().chain(memchr::memchr_iter(b'\n', model).map(|at| at + 1)).collect();
    assert_eq!(content.newlines(), starts.len() as u64 - 1);
    for line in [0, 1, probe % starts.len(), starts.len() - 1, starts.len()] {
        assert_eq!(content.line_offset(line as u64).unwrap(), *starts.get(line).unwrap_or(&model.len()) as u64);
    }
    let (mut reader, mut buffer) = (content.reader(), vec![0; MAX_CHUNK + 7]);
    for start in [probe % (model.len() + 1), model.len() / 3, 0] {
        reader.seek(start as u64);
        let count = reader.read(&mut buffer).unwrap();
        assert!(buffer[..count] == model[start..model.len().min(start + buffer.len())]);
    }
    if model.len() <= MAX_CHUNK {
        assert_eq!(content.hash(), Hash::of_data(model));
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn content_agrees_with_a_vector(edits in prop::collection::vec((edit(), any::<usize>()), 1..12)) {
        let stores = [Store::memory().unwrap(), Store::memory().unwrap()];
        let (mut content, mut model) = (Content::default(), Vec::new());
        for (edit, probe) in edits {
            content = apply(edit, content, &mut model, &stores);
            check(&content, &model, probe);
        }
    }

    #[test]
    fn appending_cuts_the_same_chunks_as_writing_at_once(pieces in prop::collection::vec(bytes(), 1..5)) {
        let mut content = Content::default();
        for piece in &pieces {
            let mut builder = content.builder().unwrap();
            builder.write(piece);
            content = builder.finish();
        }
        prop_assert_eq!(content, Content::from_bytes(&pieces.concat()));
    }
}

#[test]
fn edits_of_a_tall_tree_copy_only_what_they_touch() {
    let stores = [Store::memory().unwrap()];
    let mut model: Vec<u8> = (0..5000).flat_map(|n| format!("{n:01999}\n").into_bytes()).collect();
    let mut content = staged(&stores[0], Content::from_bytes(&model));
    assert_eq!(content.root.as_ref().unwrap().shape.height, 2);
    let edits = [
        Edit::Append(b"end\n".into()),
        Edit::Overwrite(100, b"x\ny".into()),
        Edit::AppendOwn(10, 990),
        Edit::Resize(700),
    ];
    for edit in edits {
        content = apply(edit, content, &mut model, &stores);
        assert!(content.pending_bytes() <= 3 * MAX_CHUNK as u64);
        check(&content, &model, 4321);
        content = staged(&stores[0], content);
    }
}

#[test]
fn a_huge_run_of_zeros_takes_no_room() {
    let content = Content::from_bytes(b"a\n").resized(1 << 60).unwrap().overwritten(1 << 59, b"b\n").unwrap();
    assert!(content.pending_bytes() <= 4 * MAX_CHUNK as u64);
    let content = staged(&Store::memory().unwrap(), content);
    assert_eq!((content.len(), content.line_offset(2).unwrap()), (1 << 60, (1 << 59) + 2));
    let mut bytes = [1; 4];
    content.read_at((1 << 59) - 1, &mut bytes).unwrap();
    assert_eq!(&bytes, b"\0b\n\0");
}
