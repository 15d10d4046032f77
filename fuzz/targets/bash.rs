//! The grammar of bash, and the printing of what it parsed.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(
    r#"bash -n -c "$1" && eval "f() { $1
}" && declare -f f"#,
    input
));
