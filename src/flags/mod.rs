//! The meaning of gcc's, clang's and sparse's flags.
//!
//! A flag takes effect, or is accepted because it cannot change what the C means, or is refused by
//! name.

mod machine;
mod words;

use std::path::{Path, PathBuf};

use kjit_frontend::{AutoVarInit, MacroOption, Optimization, Options, Standard};
use kjit_midend::target::{Abi, Features};

use crate::{Error, OptLevel, Result, Target};
use machine::Machine;
pub use words::{split, takes_value};

/// Each flag that changes the meaning of C in a way that kjit does not follow, by its start, and
/// what undoes it.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("-mbig-endian", "-mlittle-endian"),
    ("-mx32", "-m64"),
    ("-mabi=apcs-gnu", "-mabi=aapcs-linux"),
    ("-mabi=atpcs", "-mabi=aapcs-linux"),
    ("-mabi=ms", "-mabi=sysv"),
    ("-malign-double", "-mno-align-double"),
    ("-mms-bitfields", "-mno-ms-bitfields"),
    ("-mrtd", "-mno-rtd"),
    ("-mlong-double-64", "-mlong-double-80"),
    ("-mlong-double-128", "-mlong-double-80"),
    ("-fshort-enums", "-fno-short-enums"),
    ("-fpack-struct", "-fno-pack-struct"),
    ("-funsigned-bitfields", "-fsigned-bitfields"),
    ("-fsingle-precision-constant", "-fno-single-precision-constant"),
    ("-fsso-struct=big-endian", "-fsso-struct=native"),
    ("-fplan9-extensions", "-fno-plan9-extensions"),
    ("-ftrapv", "-fno-trapv"),
    ("-finstrument-functions", "-fno-instrument-functions"),
];

/// The flags for one file. Later flags win over earlier ones.
#[derive(Clone, Debug)]
pub struct Flags {
    /// All but the fields that depend on the target.
    options: Options,
    after_dirs: Vec<PathBuf>,
    unsigned_char: Option<bool>,
    level: Option<OptLevel>,
    machine: Machine,
    unsupported: Vec<&'static str>,
    keeps_loops: bool,
    /// The macros of the last `-fpic` or `-fpie`. The code is the same, but the kernel's headers
    /// test them.
    position_macros: &'static [&'static str],
}

impl Default for Flags {
    fn default() -> Flags {
        Flags {
            options: Options::new(Target::HOST.description()),
            after_dirs: Vec::new(),
            unsigned_char: None,
            level: None,
            machine: Machine::default(),
            unsupported: Vec::new(),
            keeps_loops: false,
            position_macros: &[],
        }
    }
}

impl Flags {
    /// Adds flags that the user gave. A word that is no flag is an error.
    pub fn apply(&mut self, words: &[String]) -> Result<()> {
        self.apply_all(words, Path::new(""), |word| {
            Err(Error::usage(format!("unknown option `{word}`")))
        })
    }

    /// Adds the flags of a command that a build ran in `directory`, and passes over its other
    /// words.
    pub fn apply_recorded(&mut self, words: &[String], directory: &Path) -> Result<()> {
        self.apply_all(words, directory, |_| Ok(()))
    }

    /// Takes the architecture from a name such as `arm-linux-gnueabi-gcc`.
    pub fn set_compiler(&mut self, name: &str) {
        self.machine.set_triple(name);
    }

    /// Adds a last place to look for `#include "..."`, before the `-I` folders.
    pub fn add_quote_dir(&mut self, folder: &Path) {
        self.options.quote_dirs.push(folder.to_owned());
    }

    /// The target that the flags describe, if any. An architecture that kjit lacks is an error.
    pub fn target(&self) -> Result<Option<Target>> {
        Ok(self.machine.target()?.map(Target::described_by))
    }

    /// The last `-O` flag's nearest level.
    pub fn level(&self) -> Option<OptLevel> {
        self.level
    }

    pub fn features(&self, target: Target) -> Features {
        self.machine.features(target.description())
    }

    /// Whether clang was told never to compute a loop's exit values.
    pub fn keeps_loops(&self) -> bool {
        self.keeps_loops
    }

    /// What the frontend needs to compile for `target`. It fails if a flag that kjit cannot follow
    /// is in force.
    pub fn options(&self, target: Target) -> Result<Options> {
        if let Some(flag) = self.unsupported.first() {
            return Err(Error::usage(format!(
                "`{flag}` changes the meaning of the code, and is not supported"
            )));
        }
        let target = target.description();
        self.machine.refuse_thumb_1(target)?;
        let mut options = Options { target, ..self.options.clone() };
        options.system_dirs.extend_from_slice(&self.after_dirs);
        options.unsigned_char = self.unsigned_char.unwrap_or(target.unsigned_char);
        options.char_is_chosen = self.unsigned_char.is_some();
        options.optimization = match self.level.unwrap_or_default() {
            OptLevel::O0 => Optimization::None,
            OptLevel::O2 => Optimization::Speed,
            OptLevel::Os => Optimization::Size,
        };
        if target.abi != Abi::I386 {
            options.convention = Default::default();
        }
        options.features = self.machine.features(target);
        if target.family == "arm" && self.machine.is_thumb() {
            let thumb = ["__thumb__", "__thumb2__"].map(|name| MacroOption::Define(name.into()));
            options.macros.splice(0..0, thumb);
        }
        options.macros.splice(
            0..0,
            self.position_macros.iter().map(|&text| MacroOption::Define(text.into())),
        );
        Ok(options)
    }

    fn apply_all(
        &mut self,
        words: &[String],
        directory: &Path,
        unknown: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        let mut words = words::expand_response_files(words, directory)?.into_iter();
        while let Some(word) = words.next() {
            if takes_value(&word) {
                let value =
                    words.next().ok_or_else(|| Error::usage(format!("`{word}` needs a value")))?;
                self.apply_with_value(&word, &value, directory)?;
            } else if let Some((flag, value)) = words::joined_value(&word) {
                self.apply_with_value(flag, value, directory)?;
            } else if let Some(passed) = word.strip_prefix("-Wp,") {
                self.apply_recorded(
                    &passed.split(',').map(String::from).collect::<Vec<_>>(),
                    directory,
                )?;
            } else if words::is_known(&word) {
                self.apply_word(&word)?;
            } else {
                unknown(&word)?;
            }
        }
        Ok(())
    }

    fn apply_with_value(&mut self, flag: &str, value: &str, directory: &Path) -> Result<()> {
        let path = || directory.join(value).components().collect::<PathBuf>();
        let options = &mut self.options;
        match flag {
            "-D" => options.macros.push(MacroOption::Define(value.into())),
            "-U" => options.macros.push(MacroOption::Undefine(value.into())),
            "-I" => options.include_dirs.push(path()),
            "-iquote" => options.quote_dirs.push(path()),
            "-isystem" => options.system_dirs.push(path()),
            "-idirafter" => self.after_dirs.push(path()),
            // gcc looks in its working directory first, and then along the search path.
            "-include" | "-imacros" => {
                options.forced_includes.push(if path().exists() { path() } else { value.into() })
            }
            "-target" => self.machine.set_triple(value),
            "-mllvm" => {
                if let Some(mode) = value.trim_start_matches('-').strip_prefix("replexitval=") {
                    self.keeps_loops = mode == "never";
                }
            }
            "-x" if !matches!(value, "c" | "none") => {
                return Err(Error::usage(format!(
                    "`-x {value}` is not supported: kjit reads only C"
                )));
            }
            _ => {}
        }
        Ok(())
    }

    fn apply_word(&mut self, word: &str) -> Result<()> {
        let bad_value = || Error::usage(format!("`{word}` has a value that is not supported"));
        self.machine.apply(word);
        self.unsupported.retain(|flag| !UNSUPPORTED.contains(&(flag, word)));
        self.unsupported.extend(
            UNSUPPORTED.iter().map(|&(flag, _)| flag).filter(|flag| word.starts_with(flag)),
        );

        let options = &mut self.options;
        match word.split_once('=').unwrap_or((word, "")) {
            ("-O0", _) => self.level = Some(OptLevel::O0),
            ("-Os" | "-Oz", _) => self.level = Some(OptLevel::Os),
            ("-O" | "-O1" | "-O2" | "-O3" | "-O4" | "-Og" | "-Ofast", _) => {
                self.level = Some(OptLevel::O2)
            }
            _ if word.starts_with("-O") => return Err(bad_value()),
            ("-std" | "--std", name) => {
                (options.standard, options.gnu) = standard(name).ok_or_else(bad_value)?
            }
            ("-ansi", _) => (options.standard, options.gnu) = (Standard::C89, false),
            ("-nostdinc", _) => options.nostdinc = true,
            ("-w", _) => options.no_warnings = true,
            _ if word.starts_with("-W") => options.warning_flags.push(word.into()),
            ("-fms-extensions" | "-fms-anonymous-structs", _) => options.ms_extensions = true,
            ("-fno-ms-extensions" | "-fno-ms-anonymous-structs", _) => {
                options.ms_extensions = false
            }
            ("-funsigned-char" | "-fno-signed-char", _) => self.unsigned_char = Some(true),
            ("-fsigned-char" | "-fno-unsigned-char", _) => self.unsigned_char = Some(false),
            ("-fshort-wchar" | "-fno-short-wchar", _) => {
                options.short_wchar = word == "-fshort-wchar"
            }
            ("-ffreestanding" | "-fhosted", _) => options.freestanding = word == "-ffreestanding",
            ("-fpic", _) => self.position_macros = &["__pic__=1", "__PIC__=1"],
            ("-fPIC", _) => self.position_macros = &["__pic__=2", "__PIC__=2"],
            ("-fpie", _) => {
                self.position_macros = &["__pic__=1", "__PIC__=1", "__pie__=1", "__PIE__=1"]
            }
            ("-fPIE", _) => {
                self.position_macros = &["__pic__=2", "__PIC__=2", "__pie__=2", "__PIE__=2"]
            }
            ("-fno-pic" | "-fno-PIC" | "-fno-pie" | "-fno-PIE", _) => self.position_macros = &[],
            ("-freg-struct-return", _) => options.convention.reg_struct_return = true,
            ("-fpcc-struct-return", _) => options.convention.reg_struct_return = false,
            ("-msoft-float" | "-mno-80387" | "-mno-fp-ret-in-387", _) => {
                options.convention.soft_float = true
            }
            ("-mhard-float" | "-m80387", _) => options.convention.soft_float = false,
            ("-mregparm", count) => {
                options.convention.regparm =
                    count.parse().ok().filter(|&count| count <= 3).ok_or_else(bad_value)?;
            }
            ("-ftrivial-auto-var-init", "zero") => options.auto_var_init = AutoVarInit::Zero,
            ("-ftrivial-auto-var-init", "pattern") => options.auto_var_init = AutoVarInit::Pattern,
            ("-ftrivial-auto-var-init", "uninitialized") => {
                options.auto_var_init = AutoVarInit::Uninitialized
            }
            ("-ftrivial-auto-var-init", _) => return Err(bad_value()),
            ("-fexec-charset", name) if !name.eq_ignore_ascii_case("utf-8") => {
                return Err(bad_value());
            }
            _ => {}
        }
        Ok(())
    }
}

/// The standard of this name, and whether it has GNU's extensions.
fn standard(name: &str) -> Option<(Standard, bool)> {
    let year = name
        .strip_prefix("gnu")
        .or_else(|| name.strip_prefix('c'))
        .or_else(|| name.strip_prefix("iso9899:"))?;
    let standard = match year {
        "89" | "90" | "1990" | "199409" => Standard::C89,
        "99" | "9x" | "1999" => Standard::C99,
        "11" | "1x" | "2011" => Standard::C11,
        "17" | "18" | "2017" | "2018" => Standard::C17,
        "23" | "2x" | "2024" => Standard::C23,
        _ => return None,
    };
    Some((standard, name.starts_with("gnu")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags> {
        let mut flags = Flags::default();
        flags.apply(&split(line).unwrap()).map(|()| flags)
    }

    fn refusal(line: &str) -> String {
        let options =
            parse(line).and_then(|flags| flags.options(flags.target()?.unwrap_or(Target::HOST)));
        options.unwrap_err().message().to_owned()
    }

    #[test]
    fn the_target_follows_the_flags() {
        for (line, target) in [
            ("-O2 -Wall -mtune=generic", None),
            ("-m32", Some(Target::I686)),
            ("-m32 -m64", Some(Target::X86_64)),
            ("--arch=arm -mlittle-endian -m32", Some(Target::Armv7)),
            ("--arch=x86 -m32", Some(Target::I686)),
            ("--arch=x86 -m64", Some(Target::X86_64)),
            ("--arch=i386 --target=x86_64-linux-gnu -m32", Some(Target::I686)),
            ("-m32 -march=armv5te", "armv5".parse().ok()),
            ("-mcpu=arm920t", Some(Target::Armv4t)),
            ("-mcpu=cortex-a9 -mthumb", Some(Target::Armv7)),
            ("-march=i586", Some(Target::I686)),
        ] {
            assert_eq!(parse(line).unwrap().target().unwrap(), target, "{line}");
        }
    }

    #[test]
    fn what_cannot_be_followed_is_refused_by_name() {
        for (line, name) in [
            ("-mbig-endian", "-mbig-endian"),
            ("-fpack-struct=2", "-fpack-struct"),
            ("-march=armv4t -mthumb", "Thumb-1"),
            ("-mcpu=cortex-m0", "Thumb-1"),
            ("--arch=arm64 -march=armv8-a", "arm64"),
            ("-march=rv32imac", "rv32imac"),
            ("-std=c++17", "c++17"),
            ("--frobnicate", "--frobnicate"),
            ("-I", "-I"),
            ("@missing.rsp", "missing.rsp"),
        ] {
            assert!(refusal(line).contains(name), "{line}: {}", refusal(line));
        }
        assert!(parse("-mbig-endian -mlittle-endian").unwrap().options(Target::Armv7).is_ok());
    }

    #[test]
    fn the_last_floating_point_flag_wins() {
        let fpu = |line, target| {
            parse(line).unwrap().features(target).fpu != kjit_midend::target::Fpu::None
        };
        assert!(fpu("-msoft-float -mno-sse -mhard-float", Target::I686));
        assert!(!fpu("-mhard-float -msoft-float", Target::I686));
        assert!(!fpu("-mfpu=vfp -msoft-float", Target::Armv7));
        assert!(fpu("-msoft-float -mfpu=neon -mfloat-abi=softfp", Target::Armv7));
    }

    #[test]
    fn the_last_position_flag_defines_its_macros() {
        let macros = |line| parse(line).unwrap().options(Target::HOST).unwrap().macros;
        assert_eq!(
            macros("-fPIE -fPIC"),
            ["__pic__=2", "__PIC__=2"].map(|text| MacroOption::Define(text.into()))
        );
        assert_eq!(macros("-fPIC -fno-PIE"), []);
    }

    #[test]
    fn values_may_be_joined_or_apart() {
        let options = parse("-DA=1 -U B -Wp,-MMD,x.d,-DC -Ia -I b -isystemc")
            .unwrap()
            .options(Target::HOST)
            .unwrap();
        let (define, undefine) =
            (|text: &str| MacroOption::Define(text.into()), MacroOption::Undefine("B".into()));
        assert_eq!(options.macros, [define("A=1"), undefine, define("C")]);
        assert_eq!(options.include_dirs, [Path::new("a"), Path::new("b")]);
        assert_eq!(options.system_dirs, [Path::new("c")]);
    }
}
