//! The options that several subcommands share.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use kjit_frontend::Input;
use kjit_jit::{Consent, Limits};

use kjit_runtime::Console;

use crate::compile::Recipe;
use crate::load::Loader;
use crate::{Error, Policy, Target};

/// What `--help` says of the flags that clap never sees.
pub const COMPILER_FLAGS_HELP: &str = "\
gcc's flags may stand anywhere, as gcc spells them: -O0, -O2 (the default), -Os, -g, -I, -D, -U, -include, -std= and so on.";

#[derive(Args)]
#[command(after_help = COMPILER_FLAGS_HELP)]
pub struct Shared {
    /// host, x86_64, i686, armv4t, armv7, mips, another target or a triple [default: from the compiler flags]
    #[arg(long, value_parser = target)]
    pub target: Option<Target>,

    /// Which runtime helpers the code may call: those that Linux provides, or all
    #[arg(long, default_value = "kernel", value_parser = policy())]
    pub policy: Policy,

    /// Take each file's flags from this compile_commands.json, or the one in this folder
    #[arg(short = 'p', value_name = "PATH")]
    pub database: Option<PathBuf>,

    /// Give a file that the database lacks the flags of this one
    #[arg(long, value_name = "FILE", requires = "database")]
    pub flags_from: Option<PathBuf>,

    /// Print where the time went, by phase and pass
    #[arg(long)]
    pub time: bool,
}

impl Shared {
    /// The file `-` is standard input.
    pub fn recipe(&self, files: &[PathBuf], compiler_flags: Vec<String>) -> crate::Result<Recipe> {
        Ok(Recipe {
            inputs: files.iter().map(|file| input(file)).collect::<crate::Result<_>>()?,
            target: self.target,
            policy: self.policy,
            flags: compiler_flags,
            database: self.database.clone(),
            flags_from: self.flags_from.clone(),
            ..Recipe::default()
        })
    }
}

fn input(file: &Path) -> crate::Result<Input> {
    if file != "-" {
        return Ok(Input::Path(file.to_owned()));
    }
    let mut text = Vec::new();
    std::io::stdin()
        .read_to_end(&mut text)
        .map_err(|cause| Error::io("read", Path::new("standard input"), cause))?;
    Ok(Input::Text { name: "<stdin>".into(), text })
}

#[derive(Args)]
pub struct Bounds {
    /// Stop the code after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Stop the code after this many instructions (armv4t and armv7)
    #[arg(long, value_name = "INSTRUCTIONS")]
    pub fuel: Option<u64>,

    /// Write /tmp/perf-PID.map, so that `perf report` names the C functions
    #[arg(long)]
    pub perf: bool,

    /// Say where each symbol came from, once the code has run
    #[arg(long, requires = "database")]
    pub explain_link: bool,
}

impl Bounds {
    pub fn explain(&self, module: &crate::Module) {
        if self.explain_link {
            super::output::remark(module.explain_link().trim_end());
        }
    }

    /// A loader for a command, whose user has asked for the C to run, natively if that is how its
    /// target runs.
    #[allow(unsafe_code)]
    pub fn loader(&self, console: Console) -> Loader {
        // SAFETY: the process exists only to run this C, so it has nothing that the C could harm
        // but itself.
        let consent = Some(unsafe { Consent::new() });
        let limits = Limits { timeout: self.timeout, fuel: self.fuel };
        Loader {
            entry: None,
            supplies: Vec::new(),
            consent,
            limits,
            c_library: false,
            perf_map: self.perf,
            initcalls: true,
            console,
        }
    }
}

fn target(text: &str) -> Result<Target, String> {
    text.parse().map_err(|_| Target::list())
}

fn policy() -> impl TypedValueParser<Value = Policy> {
    PossibleValuesParser::new(["kernel", "hosted"])
        .map(|name| if name == "hosted" { Policy::Hosted } else { Policy::Kernel })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}
