//! The headers that no flag names: the system's, and then the built-in ones.
//!
//! It notes which of them the user's own files include, from which `environment` tells kernel code
//! from a program, and explains a header that is missing.

use std::path::Path;

use super::headers::{self, BUILT_IN_FOLDER};
use super::{Preprocessor, Result};
use crate::error::Error;
use crate::options::{Environment, Options};
use crate::token::Origin;

/// A compiler has these without any C library.
const FREESTANDING: &str = "float.h iso646.h limits.h stdalign.h stdarg.h stdatomic.h stdbool.h \
    stddef.h stdint.h stdnoreturn.h";

/// Programs often include the system's headers of these names.
const ALSO_FOR_PROGRAMS: &str = "linux/errno.h linux/limits.h linux/stddef.h linux/types.h";

/// What the user's own files have included so far.
#[derive(Clone, Copy, Default)]
pub struct Included {
    pub kernel_header: bool,
    pub kernel_only_header: bool,
    pub library_header: bool,
    pub missing_header: bool,
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn is_in_kernel_folder(name: &str) -> bool {
    let folder = name.split_once('/').map_or("", |(folder, _)| folder);
    is_listed("linux asm asm-generic uapi kunit drm media sound trace", folder)
}

/// In the order of the search.
pub fn folders(options: &Options) -> impl Iterator<Item = &Path> {
    let system = options.c_library_dirs.iter().map(|folder| folder.as_path());
    let system = system.filter(|_| options.environment != Environment::Kernel);
    system.chain([Path::new(BUILT_IN_FOLDER)]).filter(|_| !options.nostdinc)
}

impl Preprocessor<'_> {
    /// Notes that `name` was found among the provided headers. It fails if that is a kernel header
    /// and the file is not being read as kernel code.
    pub(super) fn note_provided(&mut self, name: &str, found: u32, at: Origin) -> Result<()> {
        let (options, files) = (&self.unit.options, &self.unit.files);
        let is_in =
            |file: u32, folder: &Path| Path::new(&*files.get(file).shown).starts_with(folder);
        if folders(options).any(|folder| is_in(self.frame().file, folder)) {
            return Ok(());
        }
        let included = &mut self.state.included;
        if !is_in_kernel_folder(name) {
            included.library_header |= !is_listed(FREESTANDING, name);
        } else if headers::built_in_header(name).is_some() {
            included.kernel_header = true;
            included.kernel_only_header |= !is_listed(ALSO_FOR_PROGRAMS, name);
            match options.environment {
                Environment::Kernel => {}
                Environment::Program if !is_in(found, Path::new(BUILT_IN_FOLDER)) => {}
                _ => return Err(self.missing_header(name, at)),
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn missing_header(&mut self, name: &str, at: Origin) -> Error {
        self.state.included.missing_header = true;
        let options = &self.unit.options;
        let has = |folder: &std::path::PathBuf| folder.join(name).exists();
        let advice = if is_in_kernel_folder(name) {
            "a kernel file needs its build's flags: give the build folder with `-p`"
        } else if options.nostdinc {
            "give its folder with `-I`"
        } else if options.c_library_dirs.iter().any(has) {
            "the system has it, but this is kernel code, which has no C library: it includes a \
             kernel header, or `__KERNEL__` is defined"
        } else if options.c_library_dirs.is_empty() {
            "give its folder with `-I`; a C library's headers are read only for a program that \
             runs on the host, if they are installed"
        } else {
            "give its folder with `-I`, or install the development package that has it"
        };
        self.error(at, format!("cannot find the header `{name}`")).with_note(advice, None).into()
    }
}
