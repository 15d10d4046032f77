//! A whole call.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(input, b"one line\n"));
