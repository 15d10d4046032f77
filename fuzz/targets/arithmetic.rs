//! Arithmetic.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wentle_fuzz::feed(r#"a=3 b=a+1 c=(1 2 3); echo $(($1)); let "$1""#, input));
