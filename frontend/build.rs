//! Lists the headers under `include/`, so that the library can carry them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=include");
    let mut names = Vec::new();
    collect(Path::new("include"), "", &mut names)?;
    names.sort();
    let mut table = String::from("&[\n");
    for name in names {
        let text = format!(
            "include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/include/\", {name:?}))"
        );
        writeln!(table, "    ({name:?}, {text}),").expect("a string takes any text");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("built_in_headers.rs"), table + "]\n")
}

fn collect(folder: &Path, prefix: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            collect(&entry.path(), &format!("{name}/"), names)?;
        } else {
            names.push(name);
        }
    }
    Ok(())
}
