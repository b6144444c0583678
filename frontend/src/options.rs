//! What a compiler's flags say about one translation unit, and where its text comes from.

use std::path::PathBuf;

use kjit_midend::checks::Checks;
use kjit_midend::ir::Convention;
use kjit_midend::target::{Features, Target};

/// The main file of a translation unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A relative path starts at `Options::directory`. Messages spell it as it is given here.
    Path(PathBuf),
    /// `name` stands for a path in messages, in `__FILE__` and in the search for `#include "..."`.
    Text { name: String, text: Vec<u8> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Target,
    /// Where relative paths start. Empty for the process's working directory.
    pub directory: PathBuf,
    /// `-iquote`.
    pub quote_dirs: Vec<PathBuf>,
    /// `-I`.
    pub include_dirs: Vec<PathBuf>,
    /// `-isystem`, then `-idirafter`.
    pub system_dirs: Vec<PathBuf>,
    /// `-include`.
    pub forced_includes: Vec<PathBuf>,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    /// `-nostdinc`: leave the built-in headers off the search path.
    pub nostdinc: bool,
    /// Where the headers of the C library that the code will bind to are. Kernel code ignores them.
    pub c_library_dirs: Vec<PathBuf>,
    pub environment: Environment,
    pub standard: Standard,
    /// `-std=gnu11` rather than `-std=c11`.
    pub gnu: bool,
    pub unsigned_char: bool,
    /// A flag has set `unsigned_char`.
    pub char_is_chosen: bool,
    pub short_wchar: bool,
    pub freestanding: bool,
    /// `-fno-builtin`, or the same for a memory function.
    pub no_builtin: bool,
    /// `-w`.
    pub no_warnings: bool,
    /// The `-W` flags as they were given, in order.
    pub warning_flags: Vec<String>,
    /// `-fms-extensions` or `-fms-anonymous-structs`: a member of any struct or union type needs
    /// no name.
    pub ms_extensions: bool,
    /// Decides `__OPTIMIZE__` and `__OPTIMIZE_SIZE__`.
    pub optimization: Optimization,
    /// The target's own, as `-march` and the like have changed them.
    pub features: Features,
    /// Those of the processor that the flags name.
    pub processor_macros: &'static [&'static str],
    /// `-fmacro-prefix-map`: in `__FILE__`, the last of these that fits replaces a path's start.
    pub file_prefixes: Vec<(String, String)>,
    /// The convention of i686 functions that have no attribute.
    pub convention: Convention,
    pub auto_var_init: AutoVarInit,
    /// The bugs that the code is to look for in itself.
    pub checks: Checks,
    /// Options of Linux's configuration, without `CONFIG_` and apart by spaces, that are taken as
    /// off.
    pub unconfigured: &'static str,
    /// The code is for `check`, and never runs. An error that only some widths give does not stop
    /// the compilation, and an object's size that is not plain is left for the passes to find.
    pub is_checked: bool,
    /// Functions and objects to keep although the main file does not reach them.
    pub roots: Vec<String>,
    /// Whether a struct that the code does not need is kept because a member points to it. The
    /// module is the same without, but the `Interface` cannot look through that pointer.
    pub keeps_pointees: bool,
    /// Whether the `object-sizes` pass will run, and answer what the source alone does not show.
    pub follows_objects: bool,
    /// Whether the code will run beside kjit's runtime, which can walk the stack for kernel code.
    pub has_runtime: bool,
}

/// What surrounds a file's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Environment {
    /// Its flags and headers are to decide.
    Undecided,
    Kernel,
    Program,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=value` or `NAME(x)=value`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    C89,
    C99,
    C11,
    #[default]
    C17,
    C23,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Optimization {
    None,
    #[default]
    Speed,
    Size,
}

/// `-ftrivial-auto-var-init`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AutoVarInit {
    #[default]
    Uninitialized,
    Zero,
    Pattern,
}

impl Options {
    /// What `gcc -O2` does for the target with no other flag.
    pub fn new(target: Target) -> Options {
        Options {
            target,
            directory: PathBuf::new(),
            quote_dirs: Vec::new(),
            include_dirs: Vec::new(),
            system_dirs: Vec::new(),
            forced_includes: Vec::new(),
            macros: Vec::new(),
            nostdinc: false,
            c_library_dirs: Vec::new(),
            environment: Environment::Undecided,
            standard: Standard::default(),
            gnu: true,
            unsigned_char: target.unsigned_char,
            char_is_chosen: false,
            short_wchar: false,
            freestanding: false,
            no_builtin: false,
            no_warnings: false,
            warning_flags: Vec::new(),
            ms_extensions: false,
            optimization: Optimization::default(),
            features: target.features,
            processor_macros: target.processors[0].macros,
            file_prefixes: Vec::new(),
            convention: Convention::default(),
            auto_var_init: AutoVarInit::default(),
            checks: Checks::NONE,
            is_checked: false,
            roots: Vec::new(),
            keeps_pointees: true,
            follows_objects: false,
            unconfigured: "",
            has_runtime: false,
        }
    }

    /// ARM's own `virt_addr_valid` goes by a layout of addresses that the runtime does not have.
    pub fn attach_runtime(&mut self) {
        let wrapper = "__kjit_wrap_virt_addr_valid(address)=({ \
            extern _Bool __virt_addr_valid(unsigned long); \
            __virt_addr_valid((unsigned long)(address)); })";
        self.macros.insert(0, MacroOption::Define(wrapper.into()));
        self.has_runtime = true;
    }
}
