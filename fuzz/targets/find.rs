//! find's expressions, one argument a line.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed("mapfile -t words; find . \"${words[@]}\"", input));
