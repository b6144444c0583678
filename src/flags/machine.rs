//! What the flags say of the processor: which target they are for, and which instructions it has.

use kjit_midend::target::{Fpu, FpuSwitch, Processor, Target, Thumb};

use super::table::longest_match;
use crate::{Error, Result};

/// Flags that only one family's compilers take.
const FAMILY_FLAGS: &[(&str, &str)] = &[
    ("arm", "-mthumb -marm -mabi=aapcs-linux"),
    ("x86", "-mno-red-zone -mcmodel=kernel"),
    ("mips", "-mabi=32 -mabi=o32 -mabi=64 -mabi=n64"),
];

/// A fact, with the word that gave it.
#[derive(Clone, Debug)]
struct Said<T>(T, String);

/// What a triple, a compiler's name or kbuild's `--arch` says.
#[derive(Clone, Debug, Default)]
struct Named {
    /// `None` inside for an architecture that kjit lacks.
    family: Option<Said<Option<&'static str>>>,
    bits: Option<Said<u32>>,
    big_endian: Option<Said<bool>>,
    processor: Option<Said<String>>,
}

impl Named {
    /// Reads a name such as `mips64el` or `armv5te`, of which a row need know only the start.
    fn read(name: &str, word: &str) -> Named {
        let length = |row: &Target| {
            row.names.iter().filter(|known| name.starts_with(**known)).map(|n| n.len()).max()
        };
        let row = Target::all().filter(|row| length(row).is_some()).max_by_key(length);
        let family = Some(Said(row.map(|row| row.family), word.into()));
        let Some(row) = row else { return Named { family, ..Named::default() } };
        let ends_in = |ends: [&str; 2]| ends.iter().any(|end| name.ends_with(end));
        let big_endian = ends_in(["eb", "be"]) || (row.big_endian && !ends_in(["el", "le"]));
        let bits = if name.contains("64") { 64 } else { row.word.bits() };
        // In a triple `armv7` is the usual ARMv7, where `-march=armv7` is what all of them share.
        let version = name.replace("thumbv", "armv");
        let is_exact = version != "armv7" && find_processor(&version, None, None).is_some();
        let usual = row.processors[0].names.split(' ').next().unwrap_or("");
        let processor = if is_exact { &version } else { usual };
        Named {
            family,
            bits: Some(Said(bits, word.into())),
            big_endian: Some(Said(big_endian, word.into())),
            processor: version.starts_with("armv").then(|| Said(processor.into(), word.into())),
        }
    }

    fn or(&self, other: &Named) -> Named {
        let (this, other) = (self.clone(), other.clone());
        Named {
            family: this.family.or(other.family),
            bits: this.bits.or(other.bits),
            big_endian: this.big_endian.or(other.big_endian),
            processor: this.processor.or(other.processor),
        }
    }
}

/// The processor flags that were seen. Of each kind, the last wins.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// From `-m32`, `-EB`, `-march` and the like, which override the compiler's own defaults.
    chosen: Named,
    /// From the compiler's name, clang's triple or kbuild's `--arch`.
    compiler: Named,
    mcpu: Option<Said<String>>,
    thumb: Option<Said<bool>>,
    hard_float: Option<bool>,
    unit: Option<Fpu>,
    neon: bool,
    sse: Option<bool>,
    sse_arithmetic: bool,
    popcount: Option<bool>,
    divide: Option<bool>,
    strict_align: bool,
    double_word_atomics: bool,
}

impl Machine {
    pub fn has_neon(&self) -> bool {
        self.neon && self.unit == Some(Fpu::Double) && self.hard_float == Some(true)
    }

    /// Takes note of a compiler's name, which may start with a triple.
    pub fn set_compiler(&mut self, name: &str) {
        let named = Named::read(name.split('-').next().unwrap_or(name), name);
        if named.bits.is_some() || ["-linux", "-elf", "avr-"].iter().any(|os| name.contains(os)) {
            self.compiler = named;
        }
    }

    /// Takes note of a flag. Returns whether it is one of those about the processor.
    pub fn apply(&mut self, word: &str) -> bool {
        fn said<T>(value: T, word: &str) -> Option<Said<T>> {
            Some(Said(value, word.into()))
        }
        let family = FAMILY_FLAGS.iter().find(|(_, flags)| longest_match(flags, word).is_some());
        if let Some(&(family, _)) = family {
            self.chosen.family = said(Some(family), word);
        }
        let chosen = &mut self.chosen;
        match word.split_once('=').unwrap_or((word, "")) {
            // kbuild names the width and the byte order with flags of their own.
            ("--arch", name) => {
                let family = Named::read(if name == "um" { "x86" } else { name }, word).family;
                self.compiler.family = family;
            }
            ("--target", triple) => {
                self.compiler = Named::read(triple.split('-').next().unwrap_or(triple), word)
            }
            ("-march", name) => {
                chosen.processor = said(name.into(), word);
                if let Some(bits) = name.strip_prefix("rv").and_then(|rest| rest.get(..2)) {
                    chosen.bits = bits.parse().ok().and_then(|bits| said(bits, word));
                }
            }
            ("-mcpu", name) => self.mcpu = said(name.into(), word),
            ("-m16" | "-m32", _) | ("-mabi", "32" | "o32" | "ilp32" | "ilp32f" | "ilp32d") => {
                chosen.bits = said(32, word)
            }
            ("-m64", _)
            | ("-mabi", "64" | "n64" | "lp64" | "lp64f" | "lp64d" | "elfv1" | "elfv2") => {
                chosen.bits = said(64, word)
            }
            ("-mbig-endian" | "-mbig" | "-EB" | "-meb", _) => chosen.big_endian = said(true, word),
            ("-mlittle-endian" | "-mlittle" | "-EL" | "-mel", _) => {
                chosen.big_endian = said(false, word)
            }
            ("-mthumb", _) => self.thumb = said(true, word),
            ("-marm" | "-mno-thumb", _) => self.thumb = said(false, word),
            ("-mhard-float" | "-m80387" | "-m68881", _) | ("-mfloat-abi", "hard" | "softfp") => {
                self.hard_float = Some(true)
            }
            ("-msoft-float" | "-mno-80387", _) | ("-mfloat-abi", "soft") => {
                self.hard_float = Some(false)
            }
            ("-mgeneral-regs-only", _) => (self.hard_float, self.sse) = (Some(false), Some(false)),
            ("-mfpu", "auto") => self.unit = None,
            ("-mfpu", "none") => self.unit = Some(Fpu::None),
            ("-mfpu", unit) if unit.contains("-sp-") || unit.starts_with("vfpv3xd") => {
                self.unit = Some(Fpu::Single)
            }
            ("-msingle-float", _) => self.unit = Some(Fpu::Single),
            ("-mfpu" | "-mdouble-float", unit) => {
                (self.unit, self.neon) = (Some(Fpu::Double), unit.contains("neon"))
            }
            ("-mfpmath", unit) => self.sse_arithmetic = unit != "387",
            ("-mno-sse", _) => self.sse = Some(false),
            ("-msse" | "-msse2" | "-msse3" | "-mssse3" | "-msse4.1" | "-msse4a", _) => {
                self.sse = Some(true)
            }
            ("-msse4" | "-msse4.2" | "-mavx" | "-mavx2" | "-mavx512f" | "-mfma", _) => {
                (self.sse, self.popcount) = (Some(true), self.popcount.or(Some(true)))
            }
            ("-mpopcnt" | "-mabm" | "-mpopcntb" | "-mpopcntd", _) => self.popcount = Some(true),
            ("-mno-popcnt" | "-mno-popcntb", _) => self.popcount = Some(false),
            ("-mdiv" | "-mno-div", _) => self.divide = Some(word == "-mdiv"),
            ("-mcx16" | "-mno-cx16", _) => self.double_word_atomics = word == "-mcx16",
            ("-mno-unaligned-access" | "-mstrict-align", _) => self.strict_align = true,
            ("-munaligned-access" | "-mno-strict-align", _) => self.strict_align = false,
            // `-m68040` and `-mips32r2` are short for `-march`.
            _ if longest_match("-m5* -m680* -m683* -mcpu32 -mcfv4e -mfidoa", word).is_some() => {
                chosen.processor = said(word[2..].into(), word)
            }
            _ if longest_match("-mips1 -mips2 -mips3 -mips4 -mips32* -mips64*", word).is_some() => {
                chosen.processor = said(word[1..].into(), word)
            }
            _ => return family.is_some(),
        }
        true
    }

    /// All that the flags say, and the processor that they name, with the row that lists it.
    fn wishes(&self) -> Result<(Named, Option<(Target, Processor)>)> {
        let mut wishes = self.chosen.or(&self.compiler);
        wishes.family = self.compiler.family.clone().or(wishes.family);
        if let Some(Said(None, word)) = &wishes.family {
            return Err(unsupported(word, "an architecture"));
        }
        let name = self.chosen.processor.as_ref().or(self.mcpu.as_ref());
        wishes.processor = name.cloned().or(wishes.processor);
        let Some(Said(name, word)) = &wishes.processor else { return Ok((wishes, None)) };

        let family = wishes.family.as_ref().and_then(|family| family.0);
        let (row, processor) =
            find_processor(name, family, wishes.bits.as_ref().map(|bits| bits.0))
                .ok_or_else(|| unsupported(word, "a processor"))?;
        wishes.family.get_or_insert(Said(Some(row.family), word.clone()));
        // A 64-bit x86 runs 32-bit code too, but `-march=i686` can mean only one width.
        if has_wider_kin(row) && self.chosen.bits.is_none() {
            wishes.bits = Some(Said(row.word.bits(), word.clone()));
        }
        Ok((wishes, Some((row, processor))))
    }

    /// The target that the flags describe, if they describe one.
    pub fn target(&self) -> Result<Option<Target>> {
        let (wishes, found) = self.wishes()?;
        let family = match (&wishes.family, &wishes.bits) {
            (Some(Said(Some(family), _)), _) => family,
            // A compiler without a triple in its name is the host's.
            (_, Some(_)) => Target::X86_64.family,
            _ => return Ok(None),
        };
        let usual = Target::named(family).filter(|&row| !has_wider_kin(row));
        let rows = found.map(|(row, _)| row).into_iter().chain(usual).chain(Target::all());
        let mut rows = rows.filter(|row| row.family == family);
        rows.find(|&row| contradiction(&wishes, row).is_none()).map(Some).ok_or_else(|| {
            let bits = wishes.bits.map(|Said(bits, word)| format!(", {bits}-bit (`{word}`)"));
            let order = wishes.big_endian.map(|Said(is_big, word)| {
                format!(", {}-endian (`{word}`)", if is_big { "big" } else { "little" })
            });
            let [bits, order] = [bits, order].map(Option::unwrap_or_default);
            Error::usage(format!("the flags are for {family}{bits}{order}, which is not supported"))
                .with_help(crate::Target::list())
        })
    }

    /// The processor that the user's compiler makes code for, with the instructions that it may
    /// use. It is an error if the flags are for another target.
    pub fn processor(&self, target: Target) -> Result<Processor> {
        let (wishes, found) = self.wishes()?;
        let is_other_version = found.is_some_and(|(row, _)| {
            (row.word, row.big_endian) == (target.word, target.big_endian)
                && row.processors != target.processors
                && !target.stands_for.contains(&row.name())
        });
        let by_version = wishes.processor.as_ref().filter(|_| is_other_version).map(|said| &said.1);
        let is_thumb = target.features.thumb != Thumb::Off;
        let by_mode = self.thumb.as_ref().filter(|said| is_thumb && !said.0).map(|said| &said.1);
        if let Some(word) = contradiction(&wishes, target).or(by_version).or(by_mode) {
            let help = match self.target() {
                Ok(Some(own)) if own != target => {
                    format!("the flags are for {own}: leave out the target, or use other flags")
                }
                _ => "leave out the flag, or name another target".into(),
            };
            let message = format!("the target is {target}, which contradicts `{word}`");
            return Err(Error::usage(message).with_help(help));
        }

        let mut processor = found.map_or(target.processors[0], |(_, processor)| processor);
        if is_thumb || self.thumb.as_ref().is_some_and(|said| said.0) {
            processor = processor.in_thumb();
        }
        processor.features.fpu = self.fpu(target, &processor);
        let features = &mut processor.features;
        features.popcount = self.popcount.unwrap_or(features.popcount);
        features.divide = self.divide.unwrap_or(features.divide);
        features.unaligned_access &= !self.strict_align;
        if self.double_word_atomics {
            features.atomic_bits = 2 * target.word.bits();
        }
        Ok(processor)
    }

    fn fpu(&self, target: Target, processor: &Processor) -> Fpu {
        let has_its_own = processor.features.fpu != Fpu::None;
        let sse = self.sse.unwrap_or(has_its_own);
        let is_on = match target.fpu_switch {
            FpuSwitch::HardFloat => self.hard_float.unwrap_or(has_its_own),
            FpuSwitch::Sse => sse,
            // Flags that ask for SSE and leave the x87 alone are not a kernel's usual ones.
            FpuSwitch::X87 => self.hard_float.unwrap_or(sse) || (sse && self.sse_arithmetic),
            // Only a whole command line shows that a flag was left out.
            FpuSwitch::OnByDefault => self.hard_float.unwrap_or(self.compiler.family.is_some()),
        };
        match self.unit {
            _ if !is_on || processor.features.thumb == Thumb::One => Fpu::None,
            Some(unit) => unit,
            None if has_its_own => processor.features.fpu,
            None => processor.unit,
        }
    }
}

fn has_wider_kin(row: Target) -> bool {
    Target::all().any(|other| other.family == row.family && other.word > row.word)
}

/// The word, if any, that asks for another family, width or byte order than the row's.
fn contradiction(wishes: &Named, row: Target) -> Option<&String> {
    fn against<T: PartialEq>(said: &Option<Said<T>>, value: T) -> Option<&String> {
        said.as_ref().filter(|said| said.0 != value).map(|said| &said.1)
    }
    against(&wishes.family, Some(row.family))
        .or(against(&wishes.bits, row.word.bits()))
        .or(against(&wishes.big_endian, row.big_endian))
}

/// The processor with the longest pattern that matches, in a row of that width if there is one.
pub fn find_processor(
    name: &str,
    family: Option<&str>,
    bits: Option<u32>,
) -> Option<(Target, Processor)> {
    let stem = name.split('+').next().unwrap_or(name);
    let rows = Target::all().filter(|row| family.is_none_or(|family| row.family == family));
    let listed = rows.flat_map(|row| row.processors.iter().map(move |processor| (row, processor)));
    let (_, row, &(mut processor)) = listed
        .filter_map(|(row, processor)| {
            let length = longest_match(processor.names, stem)?;
            Some(((bits == Some(row.word.bits()), length), row, processor))
        })
        .min_by_key(|&(fit, ..)| std::cmp::Reverse(fit))?;
    (row.extensions)(name, &mut processor);
    Some((row, processor))
}

fn unsupported(word: &str, what: &str) -> Error {
    Error::usage(format!("`{word}` is for {what} that is not supported"))
        .with_help(crate::Target::list())
}
