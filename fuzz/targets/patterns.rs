//! Bash's patterns, in each place that takes one.

#![no_main]

const CALL: &str = r#"
shopt -s extglob globstar
text=$'aaaaaaab.tar.gz/É[x]\xff'
[[ $text == $1 ]]; echo "${text#$1}" "${text%%$1}" "${text//$1/&}" $1; find . -iname "$1"
"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(CALL, input));
