//! The formats of printf, the builtin and the program.

#![no_main]

const CALL: &str = r#"
mapfile -t words; printf -- "${words[@]}" 42 -1.5e3 "é a"; env printf -- "${words[@]}"
"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(CALL, input));
