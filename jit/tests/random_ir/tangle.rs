//! Makes a function whose blocks jump anywhere, with more variables live across calls than there
//! are registers. They often trade places, so an edge must assign its parameters all at once.

use fastrand::Rng;
use kjit_midend::ir::{self, Module};
use kjit_midend::target::Target;
use kjit_midend::transform;

use crate::generator::ARENA_BYTES;

/// Each type, with the casts from and to `i64`. A float is only ever converted, so none is a NaN.
const KINDS: [(&str, Option<[&str; 2]>); 6] = [
    ("i64", None),
    ("i64", None),
    ("i32", Some(["trunc", "sext"])),
    ("i32", Some(["trunc", "zext"])),
    ("i8", Some(["trunc", "zext"])),
    ("f64", Some(["sint_to_float", "bitcast"])),
];

struct Tangle {
    rng: Rng,
    lines: Vec<String>,
    variables: usize,
}

pub fn module(target: Target, seed: u64) -> Module {
    let mut rng = Rng::with_seed(seed);
    let (variables, blocks) = (rng.usize(3..24), rng.usize(2..30));
    let mut tangle = Tangle { rng, lines: Vec::new(), variables };
    tangle.lines.extend((0..variables).map(|index| format!("slot x{index} size 8 align 8")));
    tangle.lines.push("slot fuel size 4 align 4\nentry(a: i64, b: i64):".into());
    for variable in 0..variables {
        let value = tangle.value("i64", format!("mul a, {variable}i64"));
        tangle.write(variable, if variable < 2 { ["a", "b"][variable] } else { &value });
    }
    tangle.lines.push("store.4 $fuel, 60i32\njump b0".into());
    for block in 0..blocks {
        tangle.lines.push(format!("b{block}:"));
        (0..tangle.rng.usize(..5)).for_each(|_| tangle.statement());
        tangle.terminator(block, blocks);
    }
    tangle.lines.push(format!("b{blocks}:"));
    let mut sum = "0i64".to_owned();
    for variable in tangle.rng.usize(..variables / 2)..variables {
        let value = tangle.read(variable);
        sum = tangle.value("i64", format!("call (i64, i64) -> i64 @mix, {sum}, {value}"));
    }
    let text = format!(
        "target {target}\ndata @arena size {ARENA_BYTES} align 8
        function @mix(i64, i64) -> i64 {{\nentry(a: i64, b: i64):
            c: i64 = mul a, 6364136223846793005i64\nd: i64 = lshr c, 29i64\ne: i64 = add d, b
            f: i64 = load.8 @arena\ng: i64 = add f, e\nstore.8 @arena, g\nreturn g\n}}
        function @main(i64, i64) -> i64 {{\n{}\nreturn {sum}\n}}\n",
        tangle.lines.join("\n")
    );
    let mut module = ir::text::parse(&text).unwrap();
    transform::simplify(&mut module, "promote", &transform::Options::default()).unwrap();
    module
}

impl Tangle {
    fn value(&mut self, ty: &str, instruction: String) -> String {
        let name = format!("v{}", self.lines.len());
        self.lines.push(format!("{name}: {ty} = {instruction}"));
        name
    }

    fn read(&mut self, variable: usize) -> String {
        let (ty, casts) = KINDS[variable % KINDS.len()];
        let value = self.value(ty, format!("load.8 $x{variable}"));
        casts.map_or(value.clone(), |[_, widen]| self.value("i64", format!("{widen} {value}")))
    }

    fn write(&mut self, variable: usize, value: &str) {
        let (ty, casts) = KINDS[variable % KINDS.len()];
        let cast = |[narrow, _]: [&str; 2]| self.value(ty, format!("{narrow} {value}"));
        let value = casts.map_or(value.into(), cast);
        self.lines.push(format!("store.8 $x{variable}, {value}"));
    }

    fn any(&mut self) -> String {
        let variable = self.rng.usize(..self.variables);
        self.read(variable)
    }

    fn statement(&mut self) {
        let to = self.rng.usize(..self.variables);
        if to >= KINDS.len() && self.rng.u32(..3) == 0 {
            let (ty, other) = (KINDS[to % KINDS.len()].0, to - KINDS.len());
            let [a, b] = [to, other].map(|it| self.value(ty, format!("load.8 $x{it}")));
            self.lines.push(format!("store.8 $x{other}, {a}\nstore.8 $x{to}, {b}"));
            return;
        }
        let op = self.rng.choice(["add", "xor", "sub", "call (i64, i64) -> i64 @mix,"]).unwrap();
        let (left, right) = (self.any(), self.any());
        let value = self.value("i64", format!("{op} {left}, {right}"));
        self.write(to, &value);
    }

    /// A block that may go back burns fuel, and leaves when there is none.
    fn terminator(&mut self, block: usize, last: usize) {
        let reach = if self.rng.u32(..4) == 0 { last } else { 3 };
        let first = if self.rng.u32(..3) == 0 { block.saturating_sub(reach) } else { block + 1 };
        let [a, b] = [(); 2].map(|()| self.rng.usize(first..=last.min(block + reach)));
        if a.min(b) <= block {
            let fuel = self.value("i32", "load.4 $fuel".into());
            let left = self.value("i32", format!("add {fuel}, -1i32"));
            let has_some = self.value("i1", format!("sgt {left}, 0i32"));
            self.lines.push(format!("store.4 $fuel, {left}"));
            self.lines.push(format!("branch {has_some}, on{block}, b{last}\non{block}:"));
        }
        let (value, next) = (self.any(), block + 1);
        let choice = self.value("i64", format!("and {value}, 3i64"));
        let terminator = match self.rng.u32(..4) {
            0 => format!("jump b{next}"),
            1 => format!("switch {choice} [0: b{a}, 1: b{b}, 2: b{a}] b{next}"),
            _ => {
                format!("branch {}, b{a}, b{next}", self.value("i1", format!("ult {choice}, 2i64")))
            }
        };
        self.lines.push(terminator);
    }
}
