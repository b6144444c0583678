//! Lays the command's start-up code out together. `tools/startup-order` says why, and writes the
//! script.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=tools/startup.ld");
    // lld and GNU ld read the script. A linker that the user chose, such as mold, may not.
    let is_set = |name| env::var(name).is_ok_and(|value| !value.is_empty());
    let has_default_linker = !is_set("CARGO_ENCODED_RUSTFLAGS") && !is_set("RUSTC_LINKER");
    if has_default_linker && env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-link-arg-bins=-T{}/tools/startup.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
