//! Regular expressions, in each dialect that is translated.

#![no_main]

const CALL: &str = r#"
grep -o -e "$1" text; grep -Eiw -e "$1" text; grep -Po -e "$1" text; rg -o -e "$1" text
[[ $(< text) =~ $1 ]]; awk 'BEGIN { r = ARGV[1]; ARGV[1] = "text" } { gsub(r, "&") }' "$1"
"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(CALL, input));
