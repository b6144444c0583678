//! The meaning of gcc's, clang's and sparse's flags.
//!
//! A flag takes effect, or is known to be harmless, or is refused by name. Those that take effect
//! are read here and in `machine`, and `table` lists the rest.

mod linking;
mod machine;
mod table;
#[cfg(test)]
mod tests;
mod words;

use std::path::{Path, PathBuf};

use kjit_frontend::{AutoVarInit, MacroOption, Optimization, Options, Standard};
use kjit_midend::target::Abi;

use crate::{Error, OptLevel, Result, Target};
pub use linking::Linking;
use machine::Machine;
use table::Effect;
pub use words::{split, takes_value};

/// The flags for one file. Later flags win over earlier ones.
#[derive(Clone, Debug)]
pub struct Flags {
    /// All but the fields that depend on the target.
    options: Options,
    /// What came through `-Wp,`, which the preprocessor sees after all the other flags.
    passed_on: Options,
    after_dirs: Vec<PathBuf>,
    unsigned_char: Option<bool>,
    level: Option<OptLevel>,
    machine: Machine,
    /// The name of the program that a build ran, or nothing.
    compiler: String,
    /// The flags in force that are refused or define macros, each after its `table::subject`.
    in_force: Vec<(String, String, Effect)>,
    /// What `--ignore-flag` named.
    ignored: Vec<String>,
    optimisation: Vec<String>,
    sanitizers: Vec<String>,
}

impl Default for Flags {
    fn default() -> Flags {
        let options = Options::new(Target::HOST.description());
        Flags {
            passed_on: options.clone(),
            options,
            after_dirs: Vec::new(),
            unsigned_char: None,
            level: None,
            machine: Machine::default(),
            compiler: String::new(),
            in_force: Vec::new(),
            ignored: Vec::new(),
            optimisation: Vec::new(),
            sanitizers: Vec::new(),
        }
    }
}

/// Where a list of words comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    User,
    /// A command that a build ran, which also names programs and files.
    Recorded,
    /// `-Wp,`, `-Xpreprocessor` or `-Xclang`.
    PassedOn,
}

impl Flags {
    /// Adds flags that the user gave. A word that is no flag is an error.
    pub fn apply(&mut self, words: &[String]) -> Result<()> {
        self.apply_all(words, Path::new(""), Source::User)
    }

    /// Adds the flags of a command that a build ran in `directory`, and passes over its other
    /// words.
    pub fn apply_recorded(&mut self, words: &[String], directory: &Path) -> Result<()> {
        self.apply_all(words, directory, Source::Recorded)
    }

    /// Takes the architecture from a name such as `arm-linux-gnueabi-gcc`.
    pub fn set_compiler(&mut self, name: &str) {
        self.machine.set_compiler(name);
        self.compiler = name.into();
    }

    pub fn compiler(&self) -> &str {
        &self.compiler
    }

    /// `-I`.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.options.include_dirs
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

    /// The flags that steer a compiler's optimiser, in order. One for LLVM is without its `-mllvm`.
    pub fn optimisation_flags(&self) -> impl Iterator<Item = &str> {
        self.optimisation.iter().map(String::as_str)
    }

    /// What the frontend needs to compile for `target`. It fails if the flags are for another
    /// target, or if one that kjit cannot follow is in force.
    pub fn options(&self, target: Target) -> Result<Options> {
        self.refuse(Effect::ChangesMeaning, "changes the meaning of the code")?;
        self.refuse(Effect::Unknown, "may change the meaning of the code: kjit does not know it")?;
        let target = target.description();
        let processor = self.machine.processor(target)?;
        let mut options = Options {
            target,
            features: processor.features,
            processor_macros: processor.macros,
            unsigned_char: self.unsigned_char.unwrap_or(target.unsigned_char),
            char_is_chosen: self.unsigned_char.is_some(),
            optimization: match self.level.unwrap_or_default() {
                OptLevel::O0 => Optimization::None,
                OptLevel::O2 => Optimization::Speed,
                OptLevel::Os => Optimization::Size,
            },
            ..self.options.clone()
        };
        if target.abi != Abi::I386 {
            options.convention = Default::default();
        }
        let implied = self.in_force.iter().map(|(_, word, _)| table::macros(word));
        define_first(&mut options, implied.flat_map(str::split_whitespace));

        let late = self.passed_on.clone();
        options.macros.extend(late.macros);
        options.forced_includes.extend(late.forced_includes);
        options.quote_dirs.extend(late.quote_dirs);
        options.include_dirs.extend(late.include_dirs);
        options.system_dirs.extend(late.system_dirs.into_iter().chain(self.after_dirs.clone()));
        Ok(options)
    }

    /// The same for `check`, which answers for the user's compiler: it sees the code that a
    /// sanitizer selects, and cannot answer under a flag that its models lack.
    pub fn options_to_check(&self, target: Target) -> Result<Options> {
        let mut options =
            Options { keeps_pointees: false, is_checked: true, ..self.options(target)? };
        self.refuse(Effect::ChangesVerdicts, "changes which helpers a compiler calls")?;
        let announced = self.sanitizers.iter().filter_map(|name| {
            Some(match name.trim_start_matches("kernel-") {
                "address" => "__SANITIZE_ADDRESS__",
                "hwaddress" => "__SANITIZE_HWADDRESS__",
                "thread" => "__SANITIZE_THREAD__",
                _ => return None,
            })
        });
        define_first(&mut options, announced);
        // A program that asks would go on to use intrinsics that kjit lacks.
        if self.machine.has_neon() && kjit_frontend::defines_kernel(&options.macros) {
            define_first(&mut options, ["__ARM_NEON", "__ARM_NEON__"].into_iter());
        }
        Ok(options)
    }

    fn refuse(&self, effect: Effect, why: &str) -> Result<()> {
        let words = self.in_force.iter().filter(|entry| entry.2 == effect).map(|entry| &entry.1);
        let Some(word) = words.into_iter().find(|word| !self.ignored.contains(word)) else {
            return Ok(());
        };
        Err(Error::usage(format!("`{word}` is not supported, and {why}"))
            .with_help(format!("`--ignore-flag={word}` goes on as if it were not there")))
    }

    fn apply_all(&mut self, words: &[String], directory: &Path, source: Source) -> Result<()> {
        let mut words = words::expand_response_files(words, directory)?.into_iter();
        let mut passed_on = Vec::new();
        while let Some(word) = words.next() {
            let mut next =
                || words.next().ok_or_else(|| Error::usage(format!("`{word}` needs a value")));
            let apart = takes_value(&word).then(&mut next).transpose()?;
            match apart.as_deref().map(|value| (&*word, value)).or(words::joined_value(&word)) {
                Some(("-Xclang" | "-Xpreprocessor", value)) => passed_on.push(value.to_owned()),
                Some((flag, value)) => self.apply_with_value(flag, value, directory, source)?,
                None if let Some(list) = word.strip_prefix("-Wp,") => {
                    passed_on.extend(list.split(',').map(String::from))
                }
                None if word == "--ignore-flag" => self.ignored.push(next()?),
                None if word.starts_with('-') && word != "-" => {
                    let effect = self.apply_word(&word)?;
                    let is_compilers = word.starts_with("-f") || word.starts_with("-m");
                    if effect == Effect::Unknown && source == Source::User && !is_compilers {
                        return Err(Error::usage(format!("unknown option `{word}`")));
                    }
                }
                None if source == Source::User => {
                    return Err(Error::usage(format!("unknown option `{word}`")));
                }
                None => {}
            }
        }
        if passed_on.is_empty() {
            return Ok(());
        }
        self.apply_all(&passed_on, directory, Source::PassedOn)
    }

    fn apply_with_value(
        &mut self,
        flag: &str,
        value: &str,
        directory: &Path,
        source: Source,
    ) -> Result<()> {
        let path = || directory.join(value).components().collect::<PathBuf>();
        let is_late = source == Source::PassedOn;
        let options = if is_late { &mut self.passed_on } else { &mut self.options };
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
            "-x" if !matches!(value, "c" | "none") => {
                return Err(Error::usage(format!(
                    "`-x {value}` is not supported: kjit reads only C"
                )));
            }
            "-x" | "-o" => {}
            _ if words::has_harmless_value(flag) => {}
            "-target" => _ = self.apply_word(&format!("--target={value}"))?,
            "-mllvm" => {
                let option = value.trim_start_matches('-');
                self.optimisation.push(format!("-{option}"));
                self.apply_word(&format!("-mllvm={option}"))?;
            }
            _ => _ = self.apply_word(&format!("{flag}={value}"))?,
        }
        Ok(())
    }

    fn apply_word(&mut self, word: &str) -> Result<Effect> {
        if word.starts_with("-W") {
            self.options.warning_flags.push(word.into());
            return Ok(Effect::Harmless);
        }
        if word.starts_with("-O") || word.starts_with("-f") {
            self.optimisation.push(word.into());
        }
        // Both must see it: `-msoft-float` changes the instructions and the convention.
        let is_modelled = self.machine.apply(word) | self.set_option(word)?;
        let effect = if is_modelled { Effect::Harmless } else { table::effect(word) };
        let subject = table::subject(word);
        self.in_force.retain(|entry| entry.0 != subject || entry.2 == Effect::Unknown);
        if effect != Effect::Harmless || !table::macros(word).is_empty() {
            self.in_force.push((subject, word.into(), effect));
        }
        Ok(effect)
    }

    /// Returns whether the word is one of the flags that are read here.
    fn set_option(&mut self, word: &str) -> Result<bool> {
        let bad_value = || Error::usage(format!("`{word}` has a value that is not supported"));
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
            ("-fms-extensions" | "-fms-anonymous-structs", _) => options.ms_extensions = true,
            ("-fno-ms-extensions" | "-fno-ms-anonymous-structs", _) => {
                options.ms_extensions = false
            }
            ("-funsigned-char" | "-fno-signed-char", _) => self.unsigned_char = Some(true),
            ("-fsigned-char" | "-fno-unsigned-char", _) => self.unsigned_char = Some(false),
            ("-fshort-wchar" | "-fno-short-wchar", _) => {
                options.short_wchar = word == "-fshort-wchar"
            }
            ("-ffreestanding" | "-fno-hosted", _) => options.freestanding = true,
            ("-fhosted" | "-fno-freestanding", _) => options.freestanding = false,
            ("-fno-builtin" | "-fbuiltin", _) => options.no_builtin = word != "-fbuiltin",
            _ if word.starts_with("-fno-builtin-mem") || word == "-fno-builtin-bcmp" => {
                options.no_builtin = true
            }
            ("-freg-struct-return" | "-fno-pcc-struct-return", _) => {
                options.convention.reg_struct_return = true
            }
            ("-fpcc-struct-return" | "-fno-reg-struct-return", _) => {
                options.convention.reg_struct_return = false
            }
            ("-msoft-float" | "-mno-80387" | "-mno-fp-ret-in-387" | "-mgeneral-regs-only", _) => {
                options.convention.soft_float = true
            }
            ("-mhard-float" | "-m80387" | "-mfp-ret-in-387", _) => {
                options.convention.soft_float = false
            }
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
            ("-fmacro-prefix-map" | "-ffile-prefix-map", map) => {
                let (old, new) = map.rsplit_once('=').ok_or_else(bad_value)?;
                options.file_prefixes.push((old.into(), new.into()));
            }
            ("-fsanitize", names) => self.sanitizers.extend(names.split(',').map(String::from)),
            ("-fno-sanitize", names) => {
                self.sanitizers.retain(|on| !names.split(',').any(|off| off == on || off == "all"))
            }
            ("--ignore-flag", flag) => self.ignored.push(flag.into()),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Defines macros before the user's own `-D` and `-U`, which so override them.
fn define_first<'a>(options: &mut Options, macros: impl Iterator<Item = &'a str>) {
    options.macros.splice(0..0, macros.map(|text| MacroOption::Define(text.into())));
}

/// The `-march` that a target's name implies beyond its row, as `armv6k` does.
pub fn implied_by_target(name: &str) -> Option<String> {
    let is_finer = name.starts_with("armv") && name != name.parse::<Target>().ok()?.name();
    (is_finer && machine::find_processor(name, None, None).is_some())
        .then(|| format!("-march={name}"))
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
