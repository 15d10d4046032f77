//! sed's scripts.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(r#"sed -e "$1" text; sed -E -n -e "$1" text"#, input));
