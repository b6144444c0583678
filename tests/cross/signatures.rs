//! Writes two C files that call and define functions with random signatures, and check every value
//! that passes.
//!
//! The program's exit status is the number of the first function that saw a wrong value, counting
//! from one.

use fastrand::Rng;

const FUNCTIONS: usize = 60;

const INTEGERS: [&str; 8] = [
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned long",
    "long long",
    "_Bool",
];

/// What a variadic argument keeps through the default promotions.
const PROMOTED: [&str; 4] = ["int", "unsigned long", "long long", "double"];

/// Floats are compared as bytes, which needs no helper that i686's libgcc lacks.
const PRELUDE: &str = "
extern int wrong;
static int differ(const void *a, const void *b, int size)
{
	while (size--)
		if (((const char *)a)[size] != ((const char *)b)[size])
			return 1;
	return 0;
}
#define CHECK_INT(type, got, want) (wrong |= (long long)(got) != (long long)(type)(want))
#define CHECK_FLOAT(type, got, want) \
	({ type g = got, w = want; wrong |= differ(&g, &w, sizeof(g)); })
";

/// One scalar within a value: the path to it, its type and its constant.
struct Leaf {
    path: String,
    ty: &'static str,
    constant: String,
}

struct Value {
    ty: String,
    leaves: Vec<Leaf>,
}

struct Function {
    result: Value,
    params: Vec<Value>,
    /// How many of the parameters come before the `...`.
    fixed: Option<usize>,
}

pub struct Program {
    rng: Rng,
    types: Vec<String>,
    functions: Vec<Function>,
}

fn is_float(ty: &str) -> bool {
    matches!(ty, "float" | "double")
}

impl Value {
    fn define(&self, name: &str) -> String {
        let stores =
            self.leaves.iter().map(|leaf| format!(" {name}{} = {};", leaf.path, leaf.constant));
        format!("\t{} {name};{}\n", self.ty, stores.collect::<String>())
    }

    fn check(&self, name: &str) -> String {
        let check = |Leaf { path, ty, constant }: &Leaf| {
            format!(
                "\tCHECK_{}({ty}, {name}{path}, {constant});\n",
                if is_float(ty) { "FLOAT" } else { "INT" }
            )
        };
        self.leaves.iter().map(check).collect()
    }
}

impl Function {
    fn prototype(&self, number: usize) -> String {
        let named = self.params.iter().take(self.fixed.unwrap_or(usize::MAX)).enumerate();
        let mut params: Vec<_> =
            named.map(|(index, param)| format!("{} p{index}", param.ty)).collect();
        params.extend(self.fixed.map(|_| "...".into()));
        format!("{} f{number}({})", self.result.ty, params.join(", "))
    }

    fn definition(&self, number: usize) -> String {
        let mut body = String::new();
        if let Some(fixed) = self.fixed {
            body += &format!(
                "\t__builtin_va_list list;\n\t__builtin_va_start(list, p{});\n",
                fixed - 1
            );
            for (index, Value { ty, .. }) in self.params.iter().enumerate().skip(fixed) {
                body += &format!("\t{ty} p{index} = __builtin_va_arg(list, {ty});\n");
            }
        }
        body.extend(
            self.params.iter().enumerate().map(|(index, param)| param.check(&format!("p{index}"))),
        );
        format!(
            "{}\n{{\n{body}{}\treturn r;\n}}\n",
            self.prototype(number),
            self.result.define("r")
        )
    }

    fn call(&self, number: usize) -> String {
        let names: Vec<_> = (0..self.params.len()).map(|index| format!("p{index}")).collect();
        let arguments: String =
            self.params.iter().zip(&names).map(|(param, name)| param.define(name)).collect();
        let call = format!("\t{} r = f{number}({});\n", self.result.ty, names.join(", "));
        format!(
            "{{\n{arguments}{call}{}\tif (wrong) return {number};\n}}\n",
            self.result.check("r")
        )
    }
}

impl Program {
    pub fn new(seed: u64) -> Program {
        let mut program =
            Program { rng: Rng::with_seed(seed), types: Vec::new(), functions: Vec::new() };
        for _ in 0..FUNCTIONS {
            let count = program.rng.usize(1..12);
            let fixed = (program.rng.u32(..4) == 0).then(|| program.rng.usize(1..=count));
            // `va_start` names the last fixed parameter, so that too must be of a promoted type.
            let params = (1..=count)
                .map(|nth| program.value(fixed.is_some_and(|fixed| nth >= fixed), 0))
                .collect();
            let result = program.value(false, 0);
            program.functions.push(Function { result, params, fixed });
        }
        program
    }

    fn value(&mut self, promoted: bool, depth: u32) -> Value {
        if depth < 2 && self.rng.u32(..3 + 2 * depth) == 0 {
            return self.aggregate(depth);
        }
        let ty = match self.rng.u32(..4) {
            _ if promoted => self.rng.choice(PROMOTED),
            0 => self.rng.choice(["float", "double"]),
            _ => self.rng.choice(INTEGERS),
        };
        let ty = ty.unwrap();
        let constant = if is_float(ty) {
            format!("{}.25", self.rng.i16(..))
        } else {
            format!("{}ULL", self.rng.u64(..))
        };
        Value { ty: ty.into(), leaves: vec![Leaf { path: String::new(), ty, constant }] }
    }

    fn aggregate(&mut self, depth: u32) -> Value {
        let is_union = self.rng.u32(..8) == 0;
        let (mut members, mut leaves) = (String::new(), Vec::new());
        for index in 0..self.rng.choice([1, 1, 2, 2, 3, 5]).unwrap() {
            let member = self.value(false, depth + 1);
            let length =
                (self.rng.u32(..5) == 0).then(|| self.rng.choice([1, 2, 3, 3, 7]).unwrap());
            members += &format!(
                " {} m{index}{};",
                member.ty,
                length.map_or(String::new(), |n| format!("[{n}]"))
            );
            let elements = length
                .map_or(vec![String::new()], |n| (0..n).map(|at| format!("[{at}]")).collect());
            for element in elements.iter().filter(|_| !is_union || index == 0) {
                leaves.extend(member.leaves.iter().map(|Leaf { path, ty, constant }| Leaf {
                    path: format!(".m{index}{element}{path}"),
                    ty,
                    constant: constant.clone(),
                }));
            }
        }
        // An array without elements takes no room, but gcc may pass its struct otherwise.
        if !is_union && self.rng.u32(..4) == 0 {
            let element = self.rng.choice(["char", "int", "float"]).unwrap();
            let length = if depth == 0 && self.rng.bool() { "" } else { "0" };
            members += &format!(" {element} tail[{length}];");
        }
        let ty = format!("{} t{}", if is_union { "union" } else { "struct" }, self.types.len());
        let packing = if self.rng.u32(..8) == 0 { " __attribute__((packed))" } else { "" };
        self.types.push(format!("{ty} {{{members} }}{packing};\n"));
        Value { ty, leaves }
    }

    fn for_each(&self, write: impl Fn(&Function, usize) -> String) -> String {
        self.functions.iter().zip(1..).map(|(function, number)| write(function, number)).collect()
    }

    fn declarations(&self) -> String {
        format!(
            "{PRELUDE}{}{}",
            self.types.concat(),
            self.for_each(|function, number| function.prototype(number) + ";\n")
        )
    }

    pub fn caller(&self) -> String {
        format!(
            "{}int wrong;\nint main(void)\n{{\n{}return 0;\n}}\n",
            self.declarations(),
            self.for_each(Function::call)
        )
    }

    pub fn callee(&self) -> String {
        self.declarations() + &self.for_each(Function::definition)
    }

    /// The function that an exit status names, with the types that it mentions.
    pub fn explain(&self, status: Option<i32>) -> String {
        let number = status.unwrap_or(0) as usize;
        let Some(function) = self.functions.get(number.wrapping_sub(1)) else {
            return String::new();
        };
        let mut text = function.definition(number);
        for ty in self.types.iter().rev() {
            if text.contains(&ty[..ty.find('{').unwrap()]) {
                text.insert_str(0, ty);
            }
        }
        text
    }
}
