//! Links the binary at a fixed address on Linux.
//!
//! The tables of time zones and Unicode hold some 50,000 pointers. Relocating them at each start takes longer than a
//! short call does. The heap, the stacks and the shared libraries still get random addresses.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
