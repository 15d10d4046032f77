//! jq's filters, and its reader of JSON.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(r#"jq -c -- "$1" data.json; jq -c ."#, input));
