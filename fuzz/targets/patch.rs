//! patch's reader of diffs.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed("patch -f text", input));
