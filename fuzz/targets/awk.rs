//! awk's programs.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(r#"awk -- "$1" text"#, input));
