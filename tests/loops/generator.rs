//! Writes random C loop nests, of mixed widths and signs, with wrapping, guards, several exits and
//! arrays.
//!
//! Nothing in them is undefined in the kernel's dialect, and no result depends on the word size.
//! They need not end.

use fastrand::Rng;

pub const PRELUDE: &str = "
typedef unsigned char u8; typedef unsigned short u16;
typedef unsigned u32; typedef unsigned long long u64;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
u32 line[64], grid[6][20], other[6][20];
u8 bytes[64];
volatile u32 cell;
u64 kept;
void reset(void)
{
	for (u32 i = 0; i < 120; i++)
		line[i % 64] = bytes[i % 64] = grid[i / 20][i % 20] = other[i % 6][i / 6] = i * 2654435761u >> 9;
	cell = kept = 0;
}
u64 digest(void)
{
	u64 sum = cell + kept;
	for (u32 i = 0; i < 120; i++)
		sum = sum * 31 + line[i % 64] + 3 * bytes[i % 64] +
		      (grid[i / 20][i % 20] ^ other[i / 20][i % 20] << 1);
	return sum;
}
";

const TYPES: [&str; 12] =
    ["u8", "s8", "u16", "s16", "u32", "u32", "s32", "s32", "s32", "u64", "u64", "s64"];
const EDGES: [u64; 9] =
    [0, 0x7f, 0xff, 0x7fff, 0xffff, 0x7fff_ffff, 0xffff_ffff, i64::MAX as u64, u64::MAX];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "!=", "=="];

/// Arguments that are small, or near one another at the edge of some type, so that most loops end
/// soon.
pub fn arguments(random: &mut Rng) -> (u64, u64, u64) {
    let edge = if random.bool() { 0 } else { EDGES[random.usize(..EDGES.len())] };
    let mut near = |edge: u64| edge.wrapping_add_signed(random.i64(-12..28));
    (near(edge), near(edge), near(0))
}

/// `u64 name(u64 a, u64 b, u64 c)`
pub fn nest(name: &str, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut writer =
        Writer { has_effects: random.u8(..5) < 2, random, counters: Vec::new(), made: 0 };
    let mut text = format!("u64 {name}(u64 a, u64 b, u64 c)\n{{\n");
    let counting = writer.pick(&TYPES);
    for (variable, from) in [("x", "a"), ("y", "b"), ("z", "c"), ("s", "c"), ("t", "1"), ("u", "b")]
    {
        let ty =
            if variable > "w" && writer.random.bool() { counting } else { writer.pick(&TYPES) };
        let shape =
            writer.pick(&["", "", "", "", " & 15", " & 0xfffff", " % 7", " >> 1", " * 4", " | 1"]);
        text += &format!("{ty} {variable} = {from}{shape};\n");
    }
    for _ in 0..writer.random.u8(..3) {
        text += &writer.guard();
    }
    for _ in 0..1 + writer.random.u8(..4) / 3 {
        text += &writer.any_loop(counting);
    }
    text + "out: return s + 3 * (u64)t + 5 * (u64)u;\n}\n"
}

struct Writer {
    random: Rng,
    /// Without them, the loops are candidates for closing.
    has_effects: bool,
    counters: Vec<String>,
    made: usize,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn fresh(&mut self) -> String {
        self.made += 1;
        format!("i{}", self.made)
    }

    fn counter(&mut self) -> String {
        self.random.choice(&self.counters).cloned().unwrap_or("z".into())
    }

    fn guard(&mut self) -> String {
        let (value, comparison) =
            (self.pick(&["x", "y", "z", "y - x"]), self.pick(&COMPARISONS[..4]));
        let test = match self.random.u8(..3) {
            0 => format!("({value}) % {} != 0", self.pick(&["2", "3", "4", "6"])),
            _ => format!(
                "{value} {comparison} {}",
                self.pick(&["0", "1", "x", "y", "20", "-5", "250", "0x7ffffff0"])
            ),
        };
        format!("if ({test}) return 7;\n")
    }

    /// A start or a bound.
    fn end(&mut self, usual: &'static str) -> String {
        match self.random.u8(..12) {
            0..=4 => usual.into(),
            5 | 6 => self.counter(),
            7 => format!("{} + {}", self.pick(&["x", "y", "z"]), self.random.i8(-3..9)),
            8 => self
                .pick(&[
                    "(x < y ? x : y)",
                    "(y > z ? y : z)",
                    "(u8)y",
                    "(s32)y",
                    "y / 3",
                    "(t & 7)",
                ])
                .into(),
            _ => self.pick(&["0", "0", "0", "1", "4", "7", "12", "24", "-3", "255"]).into(),
        }
    }

    fn term(&mut self) -> String {
        let (i, j) = (self.counter(), self.counter());
        match self.random.u8(..if self.has_effects { 19 } else { 15 }) {
            0..=2 => self.pick(&["1", "3", "z", "c", "-12"]).into(),
            3..=5 => i,
            6 => format!("{i} * {j}"),
            7 => format!("({}){i} * {j} * {i}", self.pick(&TYPES)),
            8 | 9 => format!(
                "({})({i} {} {})",
                self.pick(&TYPES),
                self.pick(&["+", "-", "*"]),
                self.end("1")
            ),
            10 => self.pick(&["t", "u"]).into(),
            11 => format!(
                "({} {} {} ? {i} : 2)",
                self.end("x"),
                self.pick(&COMPARISONS),
                self.end("y")
            ),
            12 => format!(
                "({i} {})",
                self.pick(&["/ 3", "% 5", ">> 1", "& 7", "& ~3", "<< 2", "| 1"])
            ),
            13 => format!("(y - {i})"),
            14 => format!("({i} {} {})", self.pick(&COMPARISONS), self.end("0")),
            _ => self.element(),
        }
    }

    fn element(&mut self) -> String {
        format!("{}[({} + {}) & 63]", self.pick(&["line", "bytes"]), self.counter(), self.end("0"))
    }

    fn statement(&mut self, ty: &'static str) -> String {
        let target = self.pick(&["s", "s", "t", "u"]);
        match self.random.u8(..if self.has_effects { 21 } else { 16 }) {
            0..=3 if self.counters.len() < 3 => self.any_loop(ty),
            4 | 5 => {
                let leave = self.pick(&[
                    "break;",
                    "break;",
                    "goto out;",
                    "{ u += 9; break; }",
                    "return s;",
                ]);
                format!(
                    "if ({} {} {}) {leave}\n",
                    self.counter(),
                    self.pick(&COMPARISONS),
                    self.end("z")
                )
            }
            6 => format!(
                "if ({} {} {}) {{\n{}}}\n",
                self.end("x"),
                self.pick(&COMPARISONS),
                self.end("z"),
                self.statement(ty)
            ),
            7 => format!("{target} {} {};\n", self.pick(&["=", "=", "^="]), self.term()),
            8 => format!("kept += {};\n", self.term()),
            16 | 17 => format!("cell = cell * 3 + {};\n", self.term()),
            18.. => format!("{} += {};\n", self.element(), self.term()),
            _ => format!("{target} {} {};\n", self.pick(&["+=", "+=", "-="]), self.term()),
        }
    }

    fn any_loop(&mut self, usual_type: &'static str) -> String {
        match self.random.u8(..8) {
            0 if self.has_effects => self.grid_walk(),
            1 | 2 if self.has_effects => self.array_walk(),
            _ => self.counted_loop(usual_type),
        }
    }

    fn counted_loop(&mut self, usual_type: &'static str) -> String {
        let (i, ty) =
            (self.fresh(), if self.random.u8(..3) == 0 { self.pick(&TYPES) } else { usual_type });
        let (mut start, mut bound) = (self.end("x"), self.end("y"));
        let climbs = self.random.u8(..3) != 0;
        if !climbs {
            std::mem::swap(&mut start, &mut bound);
        }
        let comparison = match self.random.u8(..10) {
            0 => self.pick(&COMPARISONS),
            1 | 2 => "!=",
            _ => self.pick(if climbs { &["<", "<", "<="] } else { &[">", ">="] }),
        };
        let size =
            self.pick(&["1", "1", "1", "1", "1", "2", "3", "4", "6", "12", "z", "(z & 7) + 1"]);
        let mut step = format!("{i} {} {size}", if climbs { "+=" } else { "-=" });
        let mut test = format!(
            "{i}{} {comparison} {bound}",
            self.pick(&["", "", "", "", "", " + 1", " - 2", " * 2"])
        );
        match self.random.u8(..12) {
            0 => test += &format!(" && {i} {} {}", self.pick(&COMPARISONS), self.end("z")),
            1 => {
                (test, step) = (
                    format!("{i} {comparison} {i}_end"),
                    format!("{step}, {i}_end -= {}", self.pick(&["1", "2", "-1"])),
                )
            }
            _ => {}
        }
        self.counters.push(i.clone());
        let body: String = (0..self.random.u8(1..4)).map(|_| self.statement(usual_type)).collect();
        self.counters.pop();
        let statement = match self.random.u8(..8) {
            0 | 1 => format!("do {{\n{body}{step};\n}} while ({test});"),
            2 => format!("while ({i}--) {{\n{body}}}"),
            3 => format!(
                "do {{ {i}_again: if ({test}) {{\n{body}{step};\ngoto {i}_again; }} }} while (0);"
            ),
            _ => format!("for (; {test}; {step}) {{\n{body}}}"),
        };
        let result = if self.random.bool() { format!("u += {i};") } else { String::new() };
        format!("{{ {ty} {i} = {start}, {i}_end = {bound};\n{statement}\n{result} }}\n")
    }

    /// Subscripts that are in bounds without a mask, as widening and strength reduction need.
    fn array_walk(&mut self) -> String {
        let (i, ty, array) = (self.fresh(), self.pick(&TYPES), self.pick(&["line", "bytes"]));
        let (low, high) = (
            self.pick(&["0", "1", "(x & 7)"]),
            self.pick(&["(y & 15)", "(y & 7) * 4", "24", "5", "(y & 3) * 6"]),
        );
        let index = self.pick(&["", " + 3", " * 2", " + (z & 15)"]);
        let (head, element) = match self.random.u8(..5) {
            0 => (format!("{ty} {i} = {high}; {i} > {low}; {i}--"), format!("{array}[{i}{index}]")),
            1 => (
                format!(
                    "__typeof__(&{array}[0]) {i} = {array} + {low}; {i} < {array} + {high}; {i}++"
                ),
                format!("*{i}"),
            ),
            _ => (
                format!(
                    "{ty} {i} = {low}; {i} < {high}; {i} += {}",
                    self.pick(&["1", "1", "2", "3"])
                ),
                format!("{array}[{i}{index}]"),
            ),
        };
        let neighbour = format!("(&{element})[{}]", self.random.u8(..3));
        let body = match self.random.u8(..4) {
            0 => format!("s += {element} ^ {neighbour};"),
            1 => format!("{neighbour} += {element} + t++;"),
            2 => format!("if (({element} & 15) == (z & 15)) break; t++;"),
            _ => format!("{element} = s; s += {};", self.term()),
        };
        format!("for ({head}) {{ {body} }}\n")
    }

    /// A walk down the columns, with dependences that sometimes forbid an interchange.
    fn grid_walk(&mut self) -> String {
        let (row, column, ty) = (self.fresh(), self.fresh(), self.pick(&TYPES));
        let (rows, columns) =
            (self.pick(&["5", "4", "(y & 3) + 1"]), self.pick(&["19", "18", "(x & 15)"]));
        let [to, from] = [(); 2].map(|()| {
            let [down, right] = [(); 2].map(|()| self.pick(&["", "", " - 1", " + 1"]));
            format!("{}[{row}{down}][{column}{right}]", self.pick(&["grid", "grid", "other"]))
        });
        let body = match self.random.u8(..6) {
            0 => format!("s += {from} * {row};"),
            1 => format!("s = s * 3 + {from};"),
            2 => format!(
                "line[{}] += {from} * 3 + line[{column}];",
                if self.random.bool() { &row } else { &column }
            ),
            3 => format!("{to} = t += {from};"),
            _ => format!("{to} += {from} * 5 + {column};"),
        };
        format!(
            "for ({ty} {column} = 1; {column} < {columns}; {column}++) \
             for ({ty} {row} = 1; {row} < {rows}; {row}++) {body}\n"
        )
    }
}
