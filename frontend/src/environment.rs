//! Decides whether a file is kernel code or a program. Nothing else in kjit does.
//!
//! Kernel code has an unsigned `char`, and neither reads the system's headers nor binds to its C
//! library. A file is kernel code if its flags define `__KERNEL__`, or if it includes one of the
//! built-in `linux/`, `asm/` and `kunit/` headers.
//!
//! The system has headers of some of those names too, for programs:
//!
//! ```c
//! #include <stdio.h>
//! #include <linux/types.h>    /* for `__u32` in a program, or for `u32` in kernel code? */
//! ```
//!
//! Such a file is a program if it includes a header of the C library, and compiles as one.

use crate::options::{Environment, MacroOption, Options};
use crate::preprocess::Included;

/// Runs `read` with the options that suit the file, which may take it more than one try.
pub fn settle<T, E>(
    options: &Options,
    read: impl Fn(&Options, &mut Included) -> Result<T, E>,
) -> Result<T, E> {
    let attempt = |options: &Options| {
        let mut included = Included::default();
        (read(options, &mut included), included)
    };
    if options.environment == Environment::Kernel || defines_kernel(&options.macros) {
        return attempt(&as_kernel_code(options)).0;
    }
    // This stops at the first kernel header, so a program is read once and kernel code barely twice.
    let (undecided, included) = attempt(options);
    if !included.kernel_header {
        return undecided;
    }
    let (kernel, by_kernel) = attempt(&as_kernel_code(options));
    let is_plain = by_kernel.kernel_only_header || !by_kernel.library_header;
    if options.c_library_dirs.is_empty() || (kernel.is_ok() && is_plain) {
        return kernel;
    }
    // Without this, a call of one of the kernel's macros would pass for a call into the library.
    let mut strict = Options { environment: Environment::Program, ..options.clone() };
    strict.warning_flags.push("-Werror=implicit-function-declaration".into());
    strict.no_warnings = false;
    let (program, by_program) = attempt(&strict);
    // If neither compiles, the error that helps is that of the reading which found its headers.
    let is_better = program.is_ok() || (by_kernel.missing_header && !by_program.missing_header);
    match by_program.library_header && is_better {
        true if options.no_warnings => attempt(&Options { no_warnings: true, ..strict }).0,
        true => program,
        false => kernel,
    }
}

pub fn defines_kernel(macros: &[MacroOption]) -> bool {
    let last = macros.iter().rev().find_map(|option| match option {
        MacroOption::Define(text) => (text.split('=').next() == Some("__KERNEL__")).then_some(true),
        MacroOption::Undefine(name) => (name == "__KERNEL__").then_some(false),
    });
    last.unwrap_or(false)
}

fn as_kernel_code(options: &Options) -> Options {
    // A tree's flags, which have `-nostdinc`, are complete: before 6.2 they left `char` alone.
    let keeps_char = options.char_is_chosen || options.nostdinc;
    Options {
        environment: Environment::Kernel,
        unsigned_char: options.unsigned_char || !keeps_char,
        ..options.clone()
    }
}
