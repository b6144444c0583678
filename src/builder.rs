//! The builder with which a library user says what to compile and what surrounds it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kjit_frontend::Input;
use kjit_jit::{Consent, Limits};
use kjit_midend::checks::Checks;
use kjit_runtime::Console;

use crate::compile::{Recipe, Timings};
use crate::error::contain_panic;
use crate::load::{Loader, Supply};
use crate::{Call, Callback, HostResult, Module, OptLevel, Policy, Result, Sanitizer, Target};

/// Builds a [`Module`] from C.
///
/// Nothing is read before [`build`](Jit::build), which reports every mistake. A clone shares its
/// closures.
#[derive(Clone, Debug)]
#[must_use]
pub struct Jit {
    pub(crate) recipe: Recipe,
    supplies: Vec<(String, Supply)>,
    consent: Option<Consent>,
    limits: Limits,
    c_library: bool,
    perf_map: bool,
}

impl Jit {
    /// Starts with no source, at [`OptLevel::O2`] and under [`Policy::Kernel`].
    pub fn new(target: Target) -> Jit {
        let recipe = Recipe { target: Some(target), ..Recipe::default() };
        Jit {
            recipe,
            supplies: Vec::new(),
            consent: None,
            limits: Limits::default(),
            c_library: false,
            perf_map: false,
        }
    }

    /// Adds a translation unit from a string. `name` stands for its path in messages and for
    /// `#include "..."`.
    pub fn source(mut self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Jit {
        self.recipe.inputs.push(Input::Text { name: name.into(), text: text.into() });
        self
    }

    /// Adds a translation unit from a file. With a database, the end of a listed path will do:
    /// `lib/sort.c`.
    pub fn file(mut self, path: impl AsRef<Path>) -> Jit {
        self.recipe.inputs.push(Input::Path(path.as_ref().to_owned()));
        self
    }

    /// Adds flags for every file, as gcc spells them, a word to an item:
    /// `["-DDEBUG", "-I", "include"]`. They override the database's.
    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<String>>) -> Jit {
        self.recipe.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Takes each file's flags from this `compile_commands.json`, or the one in this folder. A
    /// source that it lacks borrows those of a listed file that it includes, or of its nearest
    /// neighbour.
    pub fn compile_commands(mut self, path: impl Into<PathBuf>) -> Jit {
        self.recipe.database = Some(path.into());
        self
    }

    /// Uses the flags that the database has for this file.
    pub fn flags_from(mut self, file: impl Into<PathBuf>) -> Jit {
        self.recipe.flags_from = Some(file.into());
        self
    }

    /// Sets the optimisation level, as the flag of that name would.
    pub fn opt_level(self, level: OptLevel) -> Jit {
        self.flags([format!("-{level:?}")])
    }

    /// Sets which runtime helpers the code may call.
    pub fn policy(mut self, policy: Policy) -> Jit {
        self.recipe.policy = policy;
        self
    }

    /// Consents to running x86_64 or i686 code natively in this process. The ARM targets need no
    /// consent.
    ///
    /// # Safety
    ///
    /// Native code is not sandboxed. kjit turns the faults that the processor notices into errors,
    /// but a stray write can reach any memory of the process. The C, and every [`Ptr`](crate::Ptr)
    /// that is given to the module, must leave alone the memory that Rust code relies on, just as
    /// for any `extern "C"` call.
    #[allow(unsafe_code)]
    pub unsafe fn allow_native(mut self) -> Jit {
        // SAFETY: the caller has made the same promise.
        self.consent = Some(unsafe { Consent::new() });
        self
    }

    /// On the host, resolves what is still undefined in the process's C library. Its streams and
    /// its heap then replace kjit's, so `printf` really prints. The system's headers are read too,
    /// and the flags `-l` and `-L` load shared libraries. Kernel code and other targets are
    /// unaffected.
    pub fn c_library(mut self) -> Jit {
        self.c_library = true;
        self
    }

    /// Makes the code stop at a memory, arithmetic or locking bug, with the checks that `kjit test`
    /// makes by default. [`Module::audit`] finds what a test has left behind.
    ///
    /// ```
    /// # use kjit::{ErrorKind, Fault, Jit, Sanitizer, Target};
    /// let source = "int sum(char *p, int n) { int s = 0; while (n >= 0) s += p[n--]; return s; }";
    /// let module = Jit::new(Target::Armv7).source("sum.c", source).sanitize().build()?;
    /// let error = module.call::<i32>("sum", (&[1u8, 2, 3][..], 3)).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Fault(Fault::Sanitizer(Sanitizer::Memory)));
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn sanitize(mut self) -> Jit {
        self.recipe.checks = self.recipe.checks.with(Checks::DEFAULT);
        self
    }

    /// Turns one kind of check on or off.
    pub fn sanitizer(mut self, kind: Sanitizer, is_on: bool) -> Jit {
        let change = if is_on { Checks::with } else { Checks::without };
        self.recipe.checks = change(self.recipe.checks, Checks::of(&[kind]));
        self
    }

    /// Makes the code count its lines, functions and branches, for [`Module::coverage`].
    pub fn coverage(mut self) -> Jit {
        self.recipe.coverage = true;
        self
    }

    /// Lists native code's functions in `/tmp/perf-PID.map`, so that `perf report` can name them.
    pub fn perf_map(mut self) -> Jit {
        self.perf_map = true;
        self
    }

    /// Stops each call that runs longer than this.
    pub fn timeout(mut self, timeout: Duration) -> Jit {
        self.limits.timeout = Some(timeout);
        self
    }

    /// Stops each call that executes more instructions than this. Only the ARM targets count them.
    pub fn fuel(mut self, instructions: u64) -> Jit {
        self.limits.fuel = Some(instructions);
        self
    }

    /// Supplies a function that the C declares and does not define. Unlike a mock, it may run on
    /// several threads at once and inside itself, and the C need not know its name.
    pub fn host_function<R: HostResult>(
        self,
        name: &str,
        body: impl Fn(&Call) -> R + Send + Sync + 'static,
    ) -> Jit {
        self.supply(name, Supply::Function(Callback::shared(body)))
    }

    /// Replaces a function with a closure, be it external, static, inline or the runtime's. A name
    /// that no file declares is an error.
    ///
    /// If the closure returns an error or panics, the call into C ends with an
    /// [`Error`](crate::Error).
    ///
    /// ```
    /// # use kjit::{Jit, Target};
    /// let source = "static inline int ready(void) { return 0; }
    ///               int poll(void) { int tries = 1; while (!ready()) tries++; return tries; }";
    /// let mut answers = [0, 0, 1].into_iter();
    /// let module = Jit::new(Target::Armv7).source("poll.c", source).mock("ready", move |_| answers.next().unwrap()).build()?;
    /// assert_eq!(module.call::<i32>("poll", ())?, 3);
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn mock<R: HostResult>(
        self,
        name: &str,
        body: impl FnMut(&Call) -> R + Send + 'static,
    ) -> Jit {
        self.supply(name, Supply::Mock(Callback::new(body)))
    }

    /// Supplies zeroed storage for an object that the C declares `extern` and does not define.
    pub fn define_global(self, name: &str) -> Jit {
        self.export(name).supply(name, Supply::Object)
    }

    /// On the host, gives an address in this process to a function or object that the C declares
    /// and does not define. The code uses it directly, as it does the C library, under the promise
    /// of [`allow_native`](Jit::allow_native).
    pub fn symbol(self, name: &str, address: *const std::ffi::c_void) -> Jit {
        self.supply(name, Supply::Address(address.expose_provenance()))
    }

    /// Keeps a function or object of a header, so that the host can use it. Those of `.c` files are
    /// always kept.
    pub fn export(mut self, name: &str) -> Jit {
        self.recipe.roots.push(name.into());
        self
    }

    /// Compiles and links the sources, and runs their `constructor` functions.
    pub fn build(self) -> Result<Module> {
        let Jit { recipe, supplies, consent, limits, c_library, perf_map } = self;
        let loader = Loader {
            entry: None,
            initcalls: true,
            supplies,
            consent,
            limits,
            c_library,
            perf_map,
            console: Console::captured(),
        };
        contain_panic(|| {
            let plan = loader.plan(&recipe)?;
            let module = loader.load(&plan, &mut Timings::default())?;
            module.run_constructors().map(|()| module)
        })
    }

    fn supply(mut self, name: &str, supply: Supply) -> Jit {
        self.supplies.push((name.into(), supply));
        self
    }
}
