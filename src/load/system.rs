//! What a program takes from the machine that it runs on: headers and shared libraries.

use std::io::Read;
use std::path::{Path, PathBuf};

use kjit_jit::Consent;

use super::Loader;
use crate::compile::{Plan, Recipe};
use crate::flags::Linking;
use crate::{Error, ErrorKind, OptLevel, Result, Target};

/// Each list is in gcc's order.
const HEADERS: [&str; 3] = ["/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"];
const LIBRARIES: [&str; 5] =
    ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib64", "/usr/local/lib"];

/// These are parts of the C library, which is there already.
const ALWAYS_LOADED: [&str; 5] = ["c", "m", "dl", "pthread", "rt"];

impl Plan {
    /// Lets the programs among the files read the system's headers, if the C library's are there.
    /// Those name its internals, such as `__ctype_b_loc`, so the code must then bind to it.
    pub fn read_system_headers(&mut self) {
        if self.target == Target::HOST && Path::new("/usr/include/features.h").exists() {
            for unit in &mut self.units {
                unit.options.c_library_dirs = HEADERS.map(PathBuf::from).into();
            }
        }
    }
}

impl Loader {
    /// Settles the flags, and readies what the code is to have of this machine.
    pub fn plan(&self, recipe: &Recipe) -> Result<Plan> {
        let (mut plan, linking) = (recipe.plan()?, Linking::of(&recipe.flags)?);
        plan.units.iter_mut().for_each(|unit| unit.options.attach_runtime());
        plan.debug = linking.debug && plan.target == Target::HOST;
        if plan.debug && !linking.has_level {
            // As with gcc. Otherwise the line that the user wants to stop at may have no code.
            plan.level = OptLevel::O0;
        }
        if let Some(consent) =
            self.consent.filter(|_| self.c_library && plan.target == Target::HOST)
        {
            plan.read_system_headers();
            load_libraries(&linking, consent)?;
        }
        Ok(plan)
    }
}

fn load_libraries(linking: &Linking, consent: Consent) -> Result<()> {
    let given = linking.folders.iter().map(PathBuf::as_path);
    let folders: Vec<&Path> = given.chain(LIBRARIES.map(Path::new)).collect();
    let names = linking.libraries.iter().filter(|name| !ALWAYS_LOADED.contains(&name.as_str()));
    // A library comes before those that it needs, which must be loaded first.
    for name in names.rev() {
        let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.so"), String::from);
        let found = folders.iter().find_map(|folder| find(folder, &file));
        // A bare name is left to the dynamic linker, and so to `LD_LIBRARY_PATH`.
        consent.load_library(found.as_deref().unwrap_or(Path::new(&file))).map_err(|cause| {
            let error = Error::new(ErrorKind::Compile, format!("cannot load `-l{name}`: {cause}"));
            match found {
                Some(_) => error,
                None => error.with_help("give its folder with `-L`; a static library will not do"),
            }
        })?;
    }
    Ok(())
}

/// `libz.so`, or else the highest `libz.so.N`: the first is missing without a development package,
/// and may be a script for the linker.
fn find(folder: &Path, file: &str) -> Option<PathBuf> {
    // With no `/` in it, the path would be a bare name.
    let (plain, mut magic) = (Path::new(".").join(folder).join(file), [0; 4]);
    let read = std::fs::File::open(&plain).and_then(|mut file| file.read_exact(&mut magic));
    if read.is_ok() && magic == *b"\x7fELF" {
        return Some(plain);
    }
    let version = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix(file)?.strip_prefix('.')?.parse::<u32>().ok()
    };
    let highest = folder.read_dir().ok()?.flatten().filter_map(version).max()?;
    Some(plain.with_file_name(format!("{file}.{highest}")))
}
