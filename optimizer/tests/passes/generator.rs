//! Random programs in the shape that the frontend leaves them: every variable in a slot, and any
//! control flow.
//!
//! Operands repeat and constants are awkward, so that the rules of the passes match often.

use std::fmt::Write;

use kjit_midend::ir::Type;

use crate::awkward;

/// The size of every object.
pub const BYTES: u32 = 32;

const OPS: [&str; 26] = [
    "add", "add", "add", "sub", "sub", "mul", "and", "and", "or", "or", "xor", "xor", "shl", "shl",
    "lshr", "lshr", "ashr", "rotl", "umin", "umax", "smin", "smax", "udiv", "sdiv", "urem", "srem",
];
const CONDS: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

pub struct Generator {
    rng: fastrand::Rng,
    text: String,
    word: Type,
    types: Vec<Type>,
    values: usize,
    /// The values of the current block.
    recent: Vec<(Type, String)>,
    /// The comparisons of variables with constants so far, so that branches can be related.
    tests: Vec<(Type, u32, u128)>,
}

fn name(ty: Type) -> String {
    format!("i{}", ty.bits())
}

impl Generator {
    /// A module with `@main(i64, i64) -> i64` and the object `@shared`.
    pub fn module(seed: u64) -> String {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (target, word) =
            [("x86_64", Type::I64), ("armv7", Type::I32), ("powerpc", Type::I32)][rng.usize(..3)];
        let mut types = vec![Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64];
        types.extend((word == Type::I64).then_some(Type::I128));
        let count = rng.usize(1..=4);
        let types = rng.choose_multiple(types, count);
        let text = format!(
            "target {target}\ndata @shared size {BYTES} align 16\n\
             data internal @hidden size {BYTES} align 16 bytes \"0102030405060708f9\"\n"
        );
        let mut generator =
            Generator { rng, text, word, types, values: 0, recent: Vec::new(), tests: Vec::new() };
        generator.function("internal @helper", false);
        generator.function("@main", true);
        generator.text
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn value(&mut self, ty: Type, definition: String) -> String {
        self.values += 1;
        self.line(format!("v{}: {} = {definition}", self.values, name(ty)));
        format!("v{}", self.values)
    }

    fn function(&mut self, header: &str, calls: bool) {
        self.line(format!("function {header}(i64, i64) -> i64 {{"));
        for slot in ["steps", "pointer", "record", "array"] {
            self.line(format!("slot {slot} size {BYTES} align 16"));
        }
        let mut declared: Vec<(Type, u32)> =
            self.types.iter().flat_map(|&ty| [(ty, 0), (ty, 1), (ty, 2)]).collect();
        declared.sort();
        declared.dedup();
        declared.iter().for_each(|&(ty, index)| {
            self.line(format!("slot {}_{index} size 16 align 16", name(ty)))
        });
        self.line("entry(a: i64, b: i64):\nstore.4 $steps, 0i32".into());
        for slot in ["record", "array"] {
            self.line(format!("memset.16 ${slot}, 7i8, {BYTES}{}", name(self.word)));
        }
        self.line("store.4 $pointer, @shared".into());
        for &(ty, index) in &declared {
            let initial = match index {
                0 => self.resize("a", Type::I64, ty),
                1 => self.resize("b", Type::I64, ty),
                _ => self.constant(ty),
            };
            self.line(format!("store.1 ${}_{index}, {initial}", name(ty)));
        }
        self.line("jump block0".into());
        let blocks = self.rng.usize(1..10);
        (0..blocks).for_each(|block| self.block(block, blocks, calls));
        self.line(format!("block{blocks}:"));
        self.recent.clear();
        let mut sum = self.expression(Type::I64, 2);
        for (ty, index) in declared {
            let variable = self.variable(ty, index);
            let (wide, scaled) = (
                self.resize(&variable, ty, Type::I64),
                self.value(Type::I64, format!("mul {sum}, 31i64")),
            );
            sum = self.value(Type::I64, format!("xor {scaled}, {wide}"));
        }
        self.line(format!("return {sum}\n}}"));
    }

    fn block(&mut self, block: usize, blocks: usize, calls: bool) {
        self.line(format!("block{block}:"));
        self.recent.clear();
        (0..self.rng.u8(..5)).for_each(|_| self.statement(calls));
        let [a, b, c] = [0; 3].map(|_| self.rng.usize(block + 1..=blocks.min(block + 3)));
        let terminator = match self.rng.u8(..8) {
            0 => format!("jump block{a}"),
            1 | 2 => {
                let steps = self.value(Type::I32, "load.4 $steps".into());
                let next = self.value(Type::I32, format!("add {steps}, 1i32"));
                self.line(format!("store.4 $steps, {next}"));
                let more = self.value(Type::I1, format!("ult {next}, 9i32"));
                format!("branch {more}, block{}, block{a}", self.rng.usize(..=block))
            }
            3 => {
                let ty = self.any_type().min(Type::I64);
                format!(
                    "switch {} [0: block{a}, 1: block{b}, 7: block{a}] block{c}",
                    self.expression(ty, 1)
                )
            }
            _ => format!("branch {}, block{}, block{a}", self.condition(2), block + 1),
        };
        self.line(terminator);
    }

    fn statement(&mut self, calls: bool) {
        let ty = self.any_type();
        let statement = match self.rng.u8(..24) {
            0 => format!("store.4 $pointer, {}", self.object()),
            1 => {
                let length = self.rng.u32(1..=20);
                let (to, from) = (
                    self.offset("$record", length),
                    self.rng.choice(["@shared", "$array"]).unwrap(),
                );
                let from = self.offset(from, length);
                let (to, from) = if self.rng.bool() { (to, from) } else { (from, to) };
                format!("memcopy.1 {to}, {from}, {length}{}", name(self.word))
            }
            2 => {
                let length = self.rng.u32(..=16);
                format!(
                    "memset.1 {}, {}, {length}{}",
                    self.address(length),
                    self.expression(Type::I8, 0),
                    name(self.word)
                )
            }
            3 if calls => {
                let (a, b) = (self.expression(Type::I64, 1), self.constant(Type::I64));
                let result =
                    self.value(Type::I64, format!("call (i64, i64) -> i64 @helper, {a}, {b}"));
                format!("store.1 ${}_0, {}", name(ty), self.resize(&result, Type::I64, ty))
            }
            4 if ty != Type::I8 => return self.store_bytes(ty),
            4..10 => format!("store.1 {}, {}", self.address(ty.bytes()), self.expression(ty, 2)),
            choice => format!(
                "store.1 ${}_{}, {}",
                name(ty),
                self.rng.u8(..3),
                self.expression(ty, choice % 4)
            ),
        };
        self.line(statement);
    }

    /// The offsets of some of a word's bytes, mostly in one order or the other, with their shift
    /// counts.
    fn byte_order(&mut self, ty: Type) -> Vec<(u32, u32)> {
        let (count, reversed) = (ty.bytes().min(2 << self.rng.u8(..3)), self.rng.bool());
        let mut offsets: Vec<u32> =
            (0..count).map(|at| if reversed { count - 1 - at } else { at }).collect();
        if self.rng.u8(..4) == 0 {
            offsets[0] = self.rng.u32(..count);
        }
        offsets.into_iter().zip((0..).step_by(8)).collect()
    }

    fn store_bytes(&mut self, ty: Type) {
        let (base, word) = (self.address(8), self.expression(ty, 1));
        for (offset, count) in self.byte_order(ty) {
            let shifted = self.value(ty, format!("lshr {word}, {count}{}", name(ty)));
            let address = self.value(self.word, format!("add {base}, {offset}{}", name(self.word)));
            let byte = self.resize(&shifted, ty, Type::I8);
            self.line(format!("store.1 {address}, {byte}"));
        }
    }

    /// A word put together from the bytes of memory or of a value.
    fn gather_bytes(&mut self, ty: Type) -> String {
        let (base, source) = (self.address(8), self.rng.bool().then(|| self.expression(ty, 0)));
        let mut word = Generator::literal(ty, 0);
        for (offset, count) in self.byte_order(ty) {
            let byte = match &source {
                Some(source) => {
                    let shifted =
                        self.value(ty, format!("lshr {source}, {}{}", 8 * offset, name(ty)));
                    format!("and {shifted}, 255{}", name(ty))
                }
                None => {
                    let address =
                        self.value(self.word, format!("add {base}, {offset}{}", name(self.word)));
                    format!("zext {}", self.value(Type::I8, format!("load.1 {address}")))
                }
            };
            let byte = self.value(ty, byte);
            let placed = self.value(ty, format!("shl {byte}, {count}{}", name(ty)));
            word = self.value(ty, format!("or {word}, {placed}"));
        }
        word
    }

    fn object(&mut self) -> &'static str {
        self.rng.choice(["@shared", "@shared", "@hidden", "$array"]).unwrap()
    }

    fn offset(&mut self, base: &str, size: u32) -> String {
        let offset =
            self.rng.u32(..=(BYTES - size).min(12)) & self.rng.choice([!0, !3, !7]).unwrap();
        self.value(self.word, format!("add {base}, {offset}{}", name(self.word)))
    }

    fn address(&mut self, size: u32) -> String {
        let base = match self.rng.u8(..6) {
            0 => self.value(self.word, "load.4 $pointer".into()),
            1 => {
                let (object, index) = (self.object(), self.expression(self.word, 0));
                let index = self.value(self.word, format!("and {index}, 12{}", name(self.word)));
                return self.value(self.word, format!("add {object}, {index}"));
            }
            2 | 3 => "$record".into(),
            _ => self.object().into(),
        };
        self.offset(&base, size)
    }

    fn any_type(&mut self) -> Type {
        *self.rng.choice(&self.types).unwrap()
    }

    fn literal(ty: Type, bits: u128) -> String {
        format!("{}{}", ty.signed(bits), name(ty))
    }

    fn constant(&mut self, ty: Type) -> String {
        Generator::literal(ty, awkward(&mut self.rng, ty))
    }

    fn variable(&mut self, ty: Type, index: u32) -> String {
        self.value(ty, format!("load.1 ${}_{index}", name(ty)))
    }

    fn resize(&mut self, value: &str, from: Type, to: Type) -> String {
        let op = if to < from { "trunc" } else { self.rng.choice(["zext", "sext"]).unwrap() };
        if from == to { value.into() } else { self.value(to, format!("{op} {value}")) }
    }

    fn condition(&mut self, depth: u8) -> String {
        let (ty, cond) = (self.any_type(), self.rng.choice(CONDS).unwrap());
        let definition = match self.rng.u8(..8) {
            0 | 1 if depth > 0 => {
                let op = self.rng.choice(["and", "or", "xor"]).unwrap();
                format!("{op} {}, {}", self.condition(depth - 1), self.condition(depth - 1))
            }
            0..5 => {
                let fresh = (ty, self.rng.u32(..3), awkward(&mut self.rng, ty));
                self.tests.push(fresh);
                let (ty, index, limit) =
                    *self.rng.choice(&self.tests[self.tests.len().saturating_sub(3)..]).unwrap();
                let limit = limit.wrapping_add_signed(self.rng.i128(-2..=2));
                format!("{cond} {}, {}", self.variable(ty, index), Generator::literal(ty, limit))
            }
            _ => format!("{cond} {}, {}", self.expression(ty, depth), self.expression(ty, 0)),
        };
        self.value(Type::I1, definition)
    }

    fn expression(&mut self, ty: Type, depth: u8) -> String {
        let value = match depth.checked_sub(1) {
            Some(depth) => self.operation(ty, depth),
            None => self.leaf(ty),
        };
        self.recent.push((ty, value.clone()));
        value
    }

    fn leaf(&mut self, ty: Type) -> String {
        let recent: Vec<String> = self
            .recent
            .iter()
            .rev()
            .filter(|old| old.0 == ty)
            .map(|old| old.1.clone())
            .take(4)
            .collect();
        match self.rng.u32(..10) {
            0..3 if !recent.is_empty() => self.rng.choice(recent).unwrap(),
            3 => {
                let address = self.address(ty.bytes());
                self.value(ty, format!("load.1 {address}"))
            }
            choice @ 4..8 if self.types.contains(&ty) => self.variable(ty, choice % 3),
            _ => self.constant(ty),
        }
    }

    fn operation(&mut self, ty: Type, depth: u8) -> String {
        let definition = match self.rng.u8(..16) {
            0..3 => {
                let from = self.any_type();
                let value = self.expression(from, depth);
                return self.resize(&value, from, ty);
            }
            3 => {
                let condition = self.condition(depth);
                return self.resize(&condition, Type::I1, ty);
            }
            6 if ty != Type::I8 && self.rng.bool() => return self.gather_bytes(ty),
            4 => format!(
                "select {}, {}, {}",
                self.condition(0),
                self.expression(ty, depth),
                self.expression(ty, 0)
            ),
            5 => {
                let (a, b, cond) = (
                    self.expression(ty, depth),
                    self.expression(ty, 0),
                    self.rng.choice(CONDS).unwrap(),
                );
                format!("select {}, {a}, {b}", self.value(Type::I1, format!("{cond} {a}, {b}")))
            }
            _ => {
                let op = self.rng.choice(OPS).unwrap();
                let depths =
                    self.rng.choice([[depth, 0], [depth, 0], [0, depth], [depth, depth]]).unwrap();
                let [left, mut right] = depths.map(|depth| self.expression(ty, depth));
                if self.rng.u8(..3) == 0 {
                    right = self.constant(ty);
                }
                if op.ends_with("div") || op.ends_with("rem") {
                    right = self.value(ty, format!("umax {right}, 1{}", name(ty)));
                }
                format!("{op} {left}, {right}")
            }
        };
        self.value(ty, definition)
    }
}
