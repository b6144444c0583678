//! The three choices that every compilation makes: a target, a policy and an optimisation level.

use std::fmt;
use std::str::FromStr;

use kjit_midend::target as midend;

use crate::{Error, ErrorKind};

/// The Linux machine that code is compiled for. Those without a constant here are had by name,
/// and most of them can be checked but not run:
///
/// ```
/// let target: kjit::Target = "mips".parse()?;
/// assert_eq!(target.pointer_size(), 4);
/// # Ok::<(), kjit::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target(midend::Target);

#[expect(non_upper_case_globals, reason = "they read as the variants of an enum")]
impl Target {
    /// 64-bit x86. Its code runs natively.
    pub const X86_64: Target = Target(midend::Target::X86_64);
    /// 32-bit x86. Its code runs natively, in a 32-bit segment of this process.
    pub const I686: Target = Target(midend::Target::I686);
    /// 32-bit ARM as old as Linux supports. Its code is interpreted.
    pub const Armv4t: Target = Target(midend::Target::Armv4t);
    /// 32-bit ARMv7-A, without a divide instruction. Its code is interpreted.
    pub const Armv7: Target = Target(midend::Target::Armv7);

    /// The machine on which code can run natively, and the default.
    pub const HOST: Target = Target::X86_64;

    /// One target for each back end, for a test that runs on all of them.
    pub const ALL: &[Target] = &[Target::X86_64, Target::I686, Target::Armv4t, Target::Armv7];

    /// The name that `--target` takes.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Whether the processor runs the code itself, which needs the caller's `unsafe` consent.
    pub fn is_native(self) -> bool {
        self.0.back_end.is_native()
    }

    /// The size in bytes of a pointer and of a `long`.
    pub fn pointer_size(self) -> usize {
        self.0.word.bytes() as usize
    }

    /// A sentence that names every target.
    pub(crate) fn list() -> String {
        let names = Vec::from_iter(midend::Target::all().map(midend::Target::name));
        format!("the targets are host, {}", names.join(", "))
    }

    pub(crate) fn description(self) -> midend::Target {
        self.0
    }

    pub(crate) fn described_by(description: midend::Target) -> Target {
        Target(description)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Reads `host`, a target's name or a common triple such as `arm-linux-gnueabihf`.
impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Target, Error> {
        let triple = text.replace("x86-64", "x86_64");
        let found = match triple.split('-').next().unwrap_or(text) {
            "host" => Some(Target::HOST),
            architecture => midend::Target::named(architecture).map(Target),
        };
        found.ok_or_else(|| {
            Error::new(ErrorKind::Usage, format!("unsupported target `{text}`"))
                .with_help(Target::list())
        })
    }
}

/// Which runtime helpers the compiled code may call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Only those that Linux provides. On a 32-bit target that rules out floating point, and a
    /// 64-bit division by anything but a constant.
    #[default]
    Kernel,
    /// All of them; kjit supplies each.
    Hosted,
}

impl Policy {
    pub(crate) fn rules(self) -> &'static dyn midend::Policy {
        match self {
            Policy::Kernel => &kjit_kernel_policy::Linux,
            Policy::Hosted => &midend::Unrestricted,
        }
    }
}

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only what the kernel's dialect needs in order to compile.
    O0,
    /// For speed.
    #[default]
    O2,
    /// For size.
    Os,
}
