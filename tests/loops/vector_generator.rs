//! Seeded loops over three arrays, of the kinds that the vectoriser and the loop idioms take and of
//! kinds just beside those.

use fastrand::Rng;

pub const PRELUDE: &str = "
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
#define MIN(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define MAX(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
/* The bits of a NaN are not promised. */
#define NUMBER(x) ({ __auto_type x_ = (x); x_ == x_ ? x_ : 0; })
";

const INTEGERS: [(&str, usize); 8] =
    [("u8", 1), ("s8", 1), ("u16", 2), ("s16", 2), ("u32", 4), ("s32", 4), ("u64", 8), ("s64", 8)];
const WITH_FLOATS: [(&str, usize); 5] =
    [("float", 4), ("float", 4), ("double", 8), ("s32", 4), ("s16", 2)];
/// What the vectoriser spells in another way, and some that only look like it.
const IDIOMS: [&str; 20] = [
    "(Y + Z + 1) >> 1",
    "(Y + Z) / 2",
    "(Y + Z + 2) >> 1",
    "(u16)(Y + Z) >> 1",
    "Y - Z < 0 ? Z - Y : Y - Z",
    "Y - Z > 0 ? Y - Z : -(Y - Z)",
    "Y - Z > 0 ? Z - Y : Y - Z",
    "Y < 0 ? -Y : Y",
    "Y < 2 ? -Y : Y",
    "Y > Z ? Y - Z : Z - Y",
    "Y <= Z ? Y - Z : Z - Y",
    "Y >= Z ? Y - Z : 0",
    "Y < Z ? 0 : Y - Z",
    "(u32)Y > (u32)Z ? Y - Z : 0",
    "(Y - Z) / 4",
    "(Y - Z) % 16",
    "Y < 0 ? 0 : Y > 100 ? 100 : Y",
    "Y > 100 ? 100 : Y < -7 ? -7 : Y",
    "Y < 100 ? 100 : MIN(Y, 20)",
    "Y < -7 ? -7 : (int)MIN((u32)Y, 100)",
];
const NAMES: [&str; 3] = ["p", "q", "r"];
/// What `k` is in every call.
pub const OFFSET: usize = 3;

/// `u64 NAME(u64 p, u64 q, u64 r, int n, int k, u64 x)`
pub struct Sample {
    pub source: String,
    pub arrays: [Array; 3],
}

#[derive(Clone, Copy)]
pub struct Array {
    ty: &'static str,
    pub element: usize,
    /// How many elements beyond `n` it has.
    pub extra: usize,
    index: &'static str,
}

struct Writer {
    random: Rng,
    arrays: [Array; 3],
    floats: bool,
}

pub fn sample(name: &str, seed: u64) -> Sample {
    let mut random = Rng::with_seed(seed);
    let floats = random.u8(..7) == 0;
    let types = if floats { &WITH_FLOATS[..] } else { &INTEGERS };
    let (usual, backwards) = (*random.choice(types).unwrap(), random.u8(..6) == 0);
    let arrays = [(); 3].map(|()| {
        let (ty, element) = if random.u8(..3) > 0 { usual } else { *random.choice(types).unwrap() };
        let (index, extra) = match random.u8(..12) {
            0 => ("n - 1 - i", 0),
            1 => ("i + k", OFFSET),
            2 => ("i", random.usize(1..20)),
            _ => ("i", 0),
        };
        Array { ty, element, extra, index }
    });
    let mut writer = Writer { random, arrays, floats };
    let counter = writer.pick(&["int", "int", "int", "long", "u32", "u64", "u8", "s16"]);
    let head = match writer.random.u8(..8) {
        _ if backwards => "i = n; i-- > 0; ",
        0 => "i = 0; i != n; i++",
        1 => "i = 0; i < (n & ~15); i++",
        2 => "i = 1; i <= n - 1; i++",
        _ => "i = 0; i < n; i++",
    };
    let counter = if head.contains("<=") { "int" } else { counter };
    let body: String = match writer.random.u8(..10) {
        0 => format!("{} = {};", writer.element(0), writer.pick(&["0", "-1", "x", "0x101", "7"])),
        1 => format!("{} = NUMBER({});", writer.element(0), writer.element(1)),
        _ => (0..writer.random.u8(1..4)).map(|_| writer.statement()).collect(),
    };
    let pointers: String =
        (0..3).map(|at| format!("{0} *{1} = ({0} *){1}_; ", arrays[at].ty, NAMES[at])).collect();
    let [sum, extreme, last, step] = [(); 4].map(|()| writer.integer());
    let source = format!(
        "u64 {name}(u64 p_, u64 q_, u64 r_, int n, int k, u64 x)\n{{\n\
         \t{pointers}\n\
         \t{sum} s = x; {extreme} m = x >> 9; {last} last = 0; {step} t = x >> 3; {counter} i;\n\
         \t_Bool any = 0;\n\
         \tfor ({head}) {{\n{body}\n\t\tt += {};\n\t}}\n\
         \treturn (((s * 31ull + m) * 31 + last) * 31 + t) * 31 + i * 2 + any;\n}}\n",
        writer.pick(&["0", "1", "-5", "k", "x"])
    );
    Sample { source, arrays }
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.random.choice(choices).unwrap()
    }

    fn integer(&mut self) -> &'static str {
        match self.random.bool() && !self.floats {
            true => self.arrays[1].ty,
            false => self.random.choice(INTEGERS).unwrap().0,
        }
    }

    fn element(&mut self, array: usize) -> String {
        let Array { index, extra, .. } = self.arrays[array];
        let ahead = if index == "i" && self.random.bool() { extra } else { 0 };
        format!("{}[{index} + {ahead}]", NAMES[array])
    }

    fn statement(&mut self) -> String {
        let array = self.random.usize(..5).saturating_sub(2);
        let (place, value, other) = (self.element(array), self.stored(), self.stored());
        let (condition, term) = (self.condition(1), self.integer_value());
        let text = match self.random.u8(..20) {
            0..=2 => format!("s {}= {term};", self.pick(&["+", "+", "+", "-", "^", "|", "&", "*"])),
            3 => format!("if ({condition}) s += {};", self.pick(&["1", "1", "k", "i"])),
            4 if !self.floats => format!("s += {} * {};", self.element(1), self.element(2)),
            5 => format!("m = {}(m, (typeof(m))({term}));", self.pick(&["MIN", "MAX"])),
            6 => format!("{{ __auto_type v = {term}; if (v > m) m = v; }}"),
            7 => format!("any |= {condition};"),
            8 => format!("last = {term};"),
            9 => format!(
                "{{ __auto_type v = {value}; __auto_type w = {other};\n\
                 \t\t  if ({condition}) {place} = v; else {place} = w; }}"
            ),
            10 if self.random.bool() => format!("if ({condition}) {place} = {value};"),
            _ => format!("{place} = {value};"),
        };
        format!("\t\t{text}\n")
    }

    fn stored(&mut self) -> String {
        if self.floats { format!("NUMBER({})", self.value(2)) } else { self.value(3) }
    }

    fn integer_value(&mut self) -> String {
        if self.floats { format!("(int)({})", self.value(1)) } else { self.value(2) }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (left, right) = (self.value(depth), self.value(0));
        let comparison =
            format!("{left} {} {right}", self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.random.u8(..8) {
            0 => format!("(({comparison}) {} {})", self.pick(&["&", "|"]), self.condition(0)),
            1 => format!("({{ __auto_type c = {left}; c >= 65 && c <= 90; }})"),
            _ => format!("({comparison})"),
        }
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 || self.random.u8(..4) == 0 {
            let array = self.random.usize(..5).div_ceil(2);
            return match self.random.u8(..40) {
                0..=4 if self.floats => self.pick(&["0.5f", "3.0", "k", "(int)i"]).into(),
                _ if self.floats => self.element(array),
                0..=6 => self.pick(&["1", "15", "77", "128", "255", "-3", "32767", "65536"]).into(),
                7..=11 => self.pick(&["i", "k", "t", "(u8)x", "(int)x", "(k > 2)"]).into(),
                12 => format!("{}[0]", NAMES[array]),
                13 if self.random.u8(..3) == 0 => self.pick(&["s", "m", "last"]).into(),
                _ => self.element(array),
            };
        }
        let (a, b) = (self.value(depth - 1), self.value(depth - 1));
        match self.random.u8(..19) {
            0 | 1 => format!("{}({a}, {b})", self.pick(&["MIN", "MAX"])),
            2 | 3 => format!(
                "({{ __auto_type y{depth} = {a}; __auto_type z{depth} = {b}; \
                 {} ? y{depth} : z{depth}; }})",
                self.condition(0)
            ),
            4 if self.floats => format!("(-({a}))"),
            _ if self.floats => format!("(({a}) * 1.0f {} {b})", self.pick(&["+", "-", "*", "/"])),
            4 | 5 => format!("({})({a})", self.integer()),
            6..=8 => {
                let count = self.pick(&["1", "3", "7", "8", "9", "15", "16", "24", "31", "k"]);
                format!("({a} {} {count})", self.pick(&[">>", ">>", "<<"]))
            }
            9 => match self.random.u8(..4) {
                0 => format!("__builtin_bswap{}({a})", self.pick(&["16", "32", "64"])),
                1 => format!("MIN(MAX({a}, 0), 255)"),
                _ => {
                    let (ty, op) = (self.pick(&["u8", "u16", "s16"]), self.pick(&["/", "%"]));
                    format!("(({ty})({a}) {op} {})", self.pick(&["3", "7", "10", "255"]))
                }
            },
            10..=12 => format!(
                "({{ __auto_type y{depth} = {a}; __auto_type z{depth} = {b}; {}; }})",
                self.pick(&IDIOMS)
                    .replace('Y', &format!("y{depth}"))
                    .replace('Z', &format!("z{depth}"))
            ),
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
        }
    }
}
