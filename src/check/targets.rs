//! Which targets a file is checked for. A check never passes for want of a 32-bit one.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use kjit_frontend::{MacroOption, Options};
use rustc_hash::FxHashMap;

use crate::flags::Flags;
use crate::{Error, Result, Target};

const HOW_TO_GET_32_BITS: &str = "prepare 32-bit headers with `make O=build ARCH=i386 defconfig \
    modules_prepare`, which needs no cross compiler, and use that build's flags; or name the \
    64-bit target, as in `--target x86_64`, to check only what 64-bit kernels lack";

/// The error for a check in which nothing is 32-bit, and nobody asked for that.
pub fn all_64_bit() -> Error {
    Error::usage(
        "everything here is built for 64 bits, where a 64-bit division needs no helper, so it \
         would pass unseen",
    )
    .with_help(HOW_TO_GET_32_BITS)
}

pub struct Choice {
    pub targets: Vec<Target>,
    /// Whether the file belongs to a 64-bit kernel, as even its 32-bit boot code does.
    pub is_64_bit: bool,
}

/// Remembers what each configuration header says.
pub struct Chooser {
    /// Whether the header defines `CONFIG_64BIT`; `None` if it cannot be read.
    headers: Mutex<FxHashMap<PathBuf, Option<bool>>>,
    /// For a file whose flags name no target.
    fallback: Vec<Target>,
}

impl Chooser {
    pub fn new(fallback: &[Target]) -> Chooser {
        let fallback = if fallback.is_empty() { &[Target::Armv7, Target::I686] } else { fallback };
        Chooser { headers: Mutex::default(), fallback: fallback.into() }
    }

    pub fn choose(&self, asked: Option<Target>, flags: &Flags) -> Result<Choice> {
        // Flags for a machine that kjit lacks are an error, unless the user named a target.
        let by_flags = flags.target().or_else(|error| asked.map(|_| None).ok_or(error))?;
        let is_wide = |target: Target| target.pointer_size() == 8;
        let configured =
            self.is_configured_64_bit(&flags.options(by_flags.or(asked).unwrap_or(Target::I686))?);
        let targets = match (asked, by_flags, configured) {
            (Some(asked), _, Some(is_64_bit)) if is_64_bit != is_wide(asked) => {
                let bits = if is_64_bit {
                    "a 64-bit kernel (`CONFIG_64BIT`)"
                } else {
                    "a 32-bit kernel (no `CONFIG_64BIT`)"
                };
                let help = if is_64_bit {
                    HOW_TO_GET_32_BITS
                } else {
                    "leave out `--target`: these 32-bit headers can be checked"
                };
                return Err(Error::usage(format!(
                    "the target is {asked}, but the headers are those of {bits}"
                ))
                .with_help(help));
            }
            // A 64-bit kernel has some 32-bit files.
            (Some(asked), Some(own), Some(true))
                if asked.description().family == own.description().family =>
            {
                vec![own]
            }
            (Some(target), ..) | (None, Some(target), _) => vec![target],
            (None, None, Some(true)) => vec![Target::X86_64],
            (None, None, _) => self.fallback.clone(),
        };
        if asked.is_some() {
            flags.options(targets[0])?;
        }
        Ok(Choice {
            is_64_bit: configured == Some(true) || targets.iter().copied().all(is_wide),
            targets,
        })
    }

    /// The configuration is read as text, since headers of the wrong width do not get through the
    /// compiler.
    fn is_configured_64_bit(&self, options: &Options) -> Option<bool> {
        let is_defined = |option: &MacroOption| match option {
            MacroOption::Define(text) => text.split('=').next() == Some("CONFIG_64BIT"),
            _ => false,
        };
        if options.macros.iter().any(is_defined)
            || options.forced_includes.iter().any(|path| self.read(path) == Some(true))
        {
            return Some(true);
        }
        options
            .include_dirs
            .iter()
            .find_map(|folder| self.read(&folder.join("generated/autoconf.h")))
    }

    fn read(&self, header: &Path) -> Option<bool> {
        let defines = || {
            let text = std::fs::read(header).ok()?;
            let mut ends = memchr::memmem::find_iter(&text, "#define CONFIG_64BIT")
                .map(|at| at + "#define CONFIG_64BIT".len());
            Some(ends.any(|end| text.get(end).is_none_or(u8::is_ascii_whitespace)))
        };
        let mut headers = self.headers.lock().unwrap_or_else(PoisonError::into_inner);
        *headers.entry(header.to_owned()).or_insert_with(defines)
    }
}
