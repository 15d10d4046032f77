//! The `wentle` binary.

fn main() {}
