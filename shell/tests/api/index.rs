//! The search index can never change an answer.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wentle::{CallOptions, Shell, Store};

/// Few enough that patterns often match, with the characters that fold to ASCII letters and bytes that are not text.
const WORDS: [&[u8]; 20] = [
    b"kiss",
    b"KISS",
    "\u{212a}i\u{17f}s".as_bytes(),
    b"ask",
    b"ABCD_1234",
    b"abcd_1234",
    b"AB_12",
    "straße".as_bytes(),
    "ÄÖÜ".as_bytes(),
    "äöü".as_bytes(),
    "٣٤٥٦".as_bytes(),
    b"2026-06-15",
    b"a.b",
    b"{[x]}",
    b" ",
    b"\t",
    b"\n",
    b"\r\n",
    b"\xff",
    b"\0",
];

const ATOMS: [&str; 28] = [
    "kiss",
    "Kiss",
    "is",
    "ss",
    "ask",
    "ABCD",
    "_12",
    "34",
    "äöü",
    "straße",
    "2026",
    "-06-",
    "[A-Z]{4}",
    "[a-z]+",
    "[0-9]{4}",
    "[0-9]{2,}",
    "_",
    " ",
    ".",
    "s*",
    "k?",
    "(ask|kiss)",
    "(AB|ab)+",
    "(kiss|)",
    r"\w{3}",
    "[^a]{2}",
    r"\b",
    "[[:digit:]]{4}",
];

/// Text that may be cut into two chunks in the middle of its words.
fn file() -> impl Strategy<Value = Vec<u8>> {
    let words = |kinds: usize| prop::collection::vec(prop::sample::select(&WORDS[..kinds]), 0..12);
    let padding = prop_oneof![4 => Just((0, b'\n')), 1 => (65_500..65_540usize, prop::sample::select(&b"~\n"[..]))];
    (padding, prop_oneof![3 => words(WORDS.len() - 2), 1 => words(WORDS.len())])
        .prop_map(|((length, filler), words)| [vec![filler; length], words.concat()].concat())
}

fn search() -> impl Strategy<Value = String> {
    let tools =
        ["grep -rnE", "grep -rciE", "grep -rLwE", "LC_ALL=C grep -rliE", "grep -roP", "rg -c", "rg -il", "rg -bo"];
    let pattern = prop::collection::vec(prop::sample::select(&ATOMS[..]), 1..4);
    (prop::sample::select(tools.to_vec()), pattern)
        .prop_map(|(tool, atoms)| format!("{tool} -e '{}' .", atoms.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    /// Content has no signature until it is committed, so the call that writes the files searches without the index.
    #[test]
    fn a_search_finds_the_same_with_and_without_the_index(
        files in prop::collection::vec(file(), 1..12),
        searches in prop::collection::vec(search(), 12),
    ) {
        let mut shell = Shell::builder(Store::memory().unwrap()).max_output(0).timeout(std::time::Duration::MAX).build().unwrap();
        let writes: String = files.iter().enumerate().map(|(name, file)| format!("head -c {} > {name}\n", file.len())).collect();
        let searches = searches.join("; echo $?\n");
        let input = CallOptions::new().stdin(std::io::Cursor::new(files.concat()));
        let unindexed = shell.run_with(writes + &searches, input).unwrap();
        let indexed = shell.run(&searches).unwrap();
        prop_assert_eq!(unindexed.stopped(), None);
        prop_assert_eq!(unindexed.changes().len(), files.len());
        prop_assert_eq!((indexed.stdout(), indexed.stderr()), (unindexed.stdout(), unindexed.stderr()));
    }
}
