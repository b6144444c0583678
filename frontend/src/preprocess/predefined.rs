//! The macros that exist before the main file: those of gcc 12 for the target, then those of the
//! flags.
//!
//! Macros that announce what kjit lacks (vector units, decimal and 128-bit floating types) are left
//! out. The date and time are fixed, so that the same input always gives the same output.

use std::fmt::{Display, Write};

use kjit_midend::ir::float::Format;
use kjit_midend::target::WideChar;

use crate::options::{MacroOption, Optimization, Options, Standard};

/// Each is `NAME=value`, or `NAME` for the value 1.
const EVERYWHERE: &str = "__STDC__ __STDC_UTF_16__ __STDC_UTF_32__ __GNUC__=12 __GNUC_MINOR__=2 \
    __GNUC_PATCHLEVEL__=0 \
    __VERSION__=\"12.2.0\" __KJIT__ __ELF__ __linux __linux__ __gnu_linux__ __unix __unix__ \
    __CHAR_BIT__=8 \
    __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412 \
    __FLOAT_WORD_ORDER__=__BYTE_ORDER__ __ATOMIC_RELAXED=0 \
    __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3 __ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5 \
    __HAVE_SPECULATION_SAFE_VALUE __FINITE_MATH_ONLY__=0 \
    __USER_LABEL_PREFIX__= __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __FLT_RADIX__=2 \
    __FLT_EVAL_METHOD__=0 __WINT_MIN__=0U __SIG_ATOMIC_MIN__=(-__SIG_ATOMIC_MAX__-1) \
    __TIME__=\"00:00:00\"";

/// C23 lets each of its new keywords be a macro.
const C23_KEYWORDS: &str = "bool=_Bool true=((_Bool)+1u) false=((_Bool)+0u) nullptr=((void*)0) \
    static_assert=_Static_assert alignas=_Alignas alignof=_Alignof thread_local=_Thread_local \
    constexpr=__constexpr__ typeof=__typeof__ typeof_unqual=__typeof_unqual__";

const FLOAT: &str =
    "MANT_DIG=24 DIG=6 DECIMAL_DIG=9 MIN_EXP=(-125) MAX_EXP=128 MIN_10_EXP=(-37) MAX_10_EXP=38";
const FLOAT_LIMITS: &str = "MAX=3.4028234663852886e+38 MIN=1.1754943508222875e-38 \
    EPSILON=1.1920928955078125e-7 \
    DENORM_MIN=1.4012984643248171e-45";
const DOUBLE: &str = "MANT_DIG=53 DIG=15 DECIMAL_DIG=17 MIN_EXP=(-1021) MAX_EXP=1024 \
    MIN_10_EXP=(-307) MAX_10_EXP=308";
const DOUBLE_LIMITS: &str = "MAX=1.7976931348623157e+308 MIN=2.2250738585072014e-308 \
    EPSILON=2.2204460492503131e-16 \
    DENORM_MIN=4.9406564584124654e-324";

const X87: &str = "MANT_DIG=64 DIG=18 DECIMAL_DIG=21 MIN_EXP=(-16381) MAX_EXP=16384 \
    MIN_10_EXP=(-4931) MAX_10_EXP=4932";
const X87_LIMITS: &str = "MAX=0x1.fffffffffffffffep16383 MIN=0x1p-16382 EPSILON=0x1p-63 \
    DENORM_MIN=0x1p-16445";
const QUAD: &str = "MANT_DIG=113 DIG=33 DECIMAL_DIG=36 MIN_EXP=(-16381) MAX_EXP=16384 \
    MIN_10_EXP=(-4931) MAX_10_EXP=4932";
const QUAD_LIMITS: &str = "MAX=0x1.ffffffffffffffffffffffffffffp16383 MIN=0x1p-16382 \
    EPSILON=0x1p-112 DENORM_MIN=0x1p-16494";

#[derive(Clone, Copy)]
struct Integer {
    /// As gcc spells the type and its unsigned twin.
    spellings: [&'static str; 2],
    bits: u32,
    suffix: &'static str,
    unsigned: bool,
}

const CHAR: Integer = Integer { spellings: ["signed char", "unsigned char"], bits: 8, ..INT };
const SHORT: Integer = Integer { spellings: ["short int", "short unsigned int"], bits: 16, ..INT };
const INT: Integer =
    Integer { spellings: ["int", "unsigned int"], bits: 32, suffix: "", unsigned: false };
const LONG_LONG: Integer = Integer {
    spellings: ["long long int", "long long unsigned int"],
    bits: 64,
    suffix: "LL",
    unsigned: false,
};

impl Integer {
    fn unsigned(self) -> Integer {
        Integer { unsigned: true, ..self }
    }

    fn literal_suffix(self) -> String {
        [if self.unsigned && self.bits >= 32 { "U" } else { "" }, self.suffix].concat()
    }
}

#[derive(Default)]
struct Definitions(String);

impl Definitions {
    fn define(&mut self, name: impl Display, value: impl Display) {
        writeln!(self.0, "#define {name} {value}").expect("a string takes any text");
    }

    fn list(&mut self, list: &str) {
        for (name, value) in entries(list) {
            self.0.extend(["#define ", name, " ", value, "\n"]);
        }
    }

    fn list_if(&mut self, condition: bool, list: &str) {
        if condition {
            self.list(list);
        }
    }

    /// The type, its greatest value and its width.
    fn integer(&mut self, name: &str, integer: Integer) {
        let greatest = u64::MAX >> (64 - integer.bits + u32::from(!integer.unsigned));
        self.0.extend([
            "#define __",
            name,
            "_TYPE__ ",
            integer.spellings[usize::from(integer.unsigned)],
            "\n",
        ]);
        self.define(
            format_args!("__{name}_MAX__"),
            format_args!("{greatest:#x}{}", integer.literal_suffix()),
        );
        self.define(format_args!("__{name}_WIDTH__"), integer.bits);
    }

    fn integer_pair(&mut self, name: &str, integer: Integer) {
        self.integer(name, integer);
        self.integer(&format!("U{name}"), integer.unsigned());
    }

    /// `__INT64_C` and the like.
    fn constant_makers(&mut self, name: &str, integer: Integer) {
        for (prefix, suffix) in
            [("", integer.literal_suffix()), ("U", integer.unsigned().literal_suffix())]
        {
            let paste = if suffix.is_empty() { "" } else { " ## " };
            self.define(format_args!("__{prefix}{name}_C(c)"), format_args!("c{paste}{suffix}"));
        }
    }

    fn integers(&mut self, options: &Options) {
        let bits = options.target.word().bytes() * 8;
        let long = Integer {
            spellings: ["long int", "long unsigned int"],
            bits,
            suffix: "L",
            unsigned: false,
        };
        let (word, widest) = if bits == 64 { (long, long) } else { (INT, LONG_LONG) };
        let wide_character = match options.target.wchar {
            _ if options.short_wchar => SHORT.unsigned(),
            WideChar::Int => INT,
            WideChar::Long => long,
            WideChar::Unsigned => INT.unsigned(),
        };
        let sized = [
            ("SHRT", "SHORT", SHORT),
            ("INT", "INT", INT),
            ("LONG", "LONG", long),
            ("LONG_LONG", "LONG_LONG", LONG_LONG),
            ("SIZE", "SIZE_T", word.unsigned()),
            ("PTRDIFF", "PTRDIFF_T", word),
            ("WCHAR", "WCHAR_T", wide_character),
            ("WINT", "WINT_T", INT.unsigned()),
        ];
        for (name, size_name, integer) in sized {
            self.integer(name, integer);
            self.define(format_args!("__SIZEOF_{size_name}__"), integer.bits / 8);
        }
        for (name, integer) in [
            ("SCHAR", CHAR),
            ("SIG_ATOMIC", INT),
            ("CHAR16", SHORT.unsigned()),
            ("CHAR32", INT.unsigned()),
        ] {
            self.integer(name, integer);
        }
        for (exact, fast) in [(CHAR, CHAR), (SHORT, word), (INT, word), (widest, widest)] {
            let name = format!("INT{}", exact.bits);
            self.integer_pair(&name, exact);
            self.constant_makers(&name, exact);
            self.integer_pair(&format!("INT_LEAST{}", exact.bits), exact);
            self.integer_pair(&format!("INT_FAST{}", exact.bits), fast);
        }
        self.integer_pair("INTPTR", word);
        self.integer_pair("INTMAX", widest);
        self.constant_makers("INTMAX", widest);
        self.define("__SIZEOF_POINTER__", bits / 8);
        self.define(
            "__WCHAR_MIN__",
            if wide_character.unsigned { "0U" } else { "(-__WCHAR_MAX__ - 1)" },
        );
    }

    fn floats(&mut self, options: &Options) {
        let (long_counts, long_limits, decimal_digits) =
            match Format::of_long_double(options.target) {
                Format::X87 => (X87, X87_LIMITS, 21),
                Format::Quad => (QUAD, QUAD_LIMITS, 36),
                _ => (DOUBLE, DOUBLE_LIMITS, 17),
            };
        for (ty, counts, limits, suffix) in [
            ("FLT", FLOAT, FLOAT_LIMITS, "F"),
            ("DBL", DOUBLE, DOUBLE_LIMITS, ""),
            ("LDBL", long_counts, long_limits, "L"),
        ] {
            let plain = entries(counts)
                .chain(entries("HAS_DENORM HAS_INFINITY HAS_QUIET_NAN"))
                .map(|entry| (entry, ""));
            for ((name, value), suffix) in plain.chain(entries(limits).map(|entry| (entry, suffix)))
            {
                self.0.extend(["#define __", ty, "_", name, "__ ", value, suffix, "\n"]);
            }
        }
        self.define("__DECIMAL_DIG__", decimal_digits);
    }

    fn machine(&mut self, options: &Options) {
        let target = options.target;
        let by_feature = target.feature_macros.iter().filter(|(holds, _)| holds(&options.features));
        let lists = target.macros.iter().chain(options.processor_macros);
        for (name, value) in lists.chain(by_feature.map(|(_, list)| list)).flat_map(|l| entries(l))
        {
            // Strict C leaves a name such as `i386` to the user.
            if options.gnu || name.starts_with('_') {
                self.define(name, value);
            }
        }
        let order = if target.big_endian { "BIG" } else { "LITTLE" };
        self.define("__BYTE_ORDER__", format_args!("__ORDER_{order}_ENDIAN__"));
        self.define("__BIGGEST_ALIGNMENT__", target.biggest_align);
        self.define("__SIZEOF_LONG_DOUBLE__", target.long_double_bytes);
        self.list_if(target.word.bits() == 64, "_LP64 __LP64__ __SIZEOF_INT128__=16");
        let word = target.word.bits();
        let wide_character = if options.short_wchar { 16 } else { 32 };
        for (ty, bits) in [
            ("BOOL", 8),
            ("CHAR", 8),
            ("CHAR16_T", 16),
            ("CHAR32_T", 32),
            ("WCHAR_T", wide_character),
            ("SHORT", 16),
            ("INT", 32),
            ("LONG", word),
            ("LLONG", 64),
            ("POINTER", word),
        ] {
            let always = if options.features.has_atomics(bits) { "2\n" } else { "1\n" };
            self.0.extend(["#define __GCC_ATOMIC_", ty, "_LOCK_FREE ", always]);
        }
        for bytes in [1, 2, 4, 8].into_iter().filter(|n| options.features.has_atomics(8 * n)) {
            self.define(format_args!("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{bytes}"), 1);
        }
    }

    fn language(&mut self, options: &Options) {
        self.list(match options.standard {
            Standard::C89 => "__GNUC_GNU_INLINE__",
            Standard::C99 => "__GNUC_STDC_INLINE__ __STDC_VERSION__=199901L",
            Standard::C11 => "__GNUC_STDC_INLINE__ __STDC_VERSION__=201112L",
            Standard::C17 => "__GNUC_STDC_INLINE__ __STDC_VERSION__=201710L",
            Standard::C23 => "__GNUC_STDC_INLINE__ __STDC_VERSION__=202000L",
        });
        self.list_if(options.standard == Standard::C23, C23_KEYWORDS);
        self.list(match options.optimization {
            Optimization::None => "__NO_INLINE__",
            Optimization::Speed => "__OPTIMIZE__",
            Optimization::Size => "__OPTIMIZE__ __OPTIMIZE_SIZE__",
        });
        self.list(if options.gnu { "linux unix" } else { "__STRICT_ANSI__" });
        self.list_if(options.unsigned_char, "__CHAR_UNSIGNED__");
        self.define("__STDC_HOSTED__", u8::from(!options.freestanding));
        self.define("__DATE__", "\"Jan  1 1970\"");
        self.define("__TIMESTAMP__", "\"Thu Jan  1 00:00:00 1970\"");
    }
}

fn entries(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, "1")))
}

pub fn built_in(options: &Options) -> String {
    let mut definitions = Definitions::default();
    definitions.list(EVERYWHERE);
    definitions.language(options);
    definitions.machine(options);
    definitions.integers(options);
    definitions.floats(options);
    definitions.0
}

/// `-D`, `-U` and `-include`, as directives.
pub fn command_line(options: &Options) -> String {
    let mut text = String::new();
    for option in &options.macros {
        let line = match option {
            MacroOption::Define(definition) => {
                let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {name} {value}")
            }
            MacroOption::Undefine(name) => format!("#undef {name}"),
        };
        // As in gcc, a value ends at its first newline. The empty line after it takes up a final
        // backslash.
        text.extend([
            line.lines().next().unwrap_or(""),
            if line.trim_end().ends_with('\\') { "\n\n" } else { "\n" },
        ]);
    }
    for path in &options.forced_includes {
        text.extend(["#include \"", &path.to_string_lossy(), "\"\n"]);
        if path.ends_with("linux/kconfig.h") {
            let names = options.unconfigured.split_whitespace();
            text.extend(names.flat_map(|name| ["#undef CONFIG_", name, "\n"]));
        }
    }
    text
}
