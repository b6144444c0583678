//! Lays out random structs and unions, and has gcc check each size, alignment and offset with a
//! static assertion.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use fastrand::Rng;
use kjit_frontend::{Input, Options, Session};
use kjit_midend::target::Target;

const RECORDS: usize = 2000;
const INTEGERS: [(&str, u32); 6] =
    [("_Bool", 1), ("char", 8), ("short", 16), ("unsigned", 32), ("long", 32), ("long long", 64)];
const OTHERS: [&str; 4] = ["float", "double", "long double", "void *"];

fn attribute(random: &mut Rng) -> String {
    match random.u8(..16) {
        0 | 1 => "__attribute__((packed))".to_owned(),
        2 => format!("__attribute__((aligned({})))", 1 << random.u8(..5)),
        _ => String::new(),
    }
}

fn member(random: &mut Rng, record: usize, index: usize) -> String {
    let (integer, bits) = INTEGERS[random.usize(..INTEGERS.len())];
    let declaration = match random.u8(..10) {
        0..4 => format!("{integer} m{index} : {}", random.u32(1..=bits)),
        4 => format!("{integer} : {}", random.u32(..=bits) * random.u32(..2)),
        5..8 => format!("{integer} m{index}"),
        8 if record > 0 => format!("T{} m{index}", random.usize(..record)),
        _ => format!("{} m{index}[{}]", OTHERS[random.usize(..OTHERS.len())], random.u8(..3)),
    };
    format!("{declaration} {};", attribute(random))
}

fn records(random: &mut Rng) -> String {
    let record = |record| {
        let keyword = if random.u8(..6) == 0 { "union" } else { "struct" };
        let members: String =
            (0..random.usize(1..8)).map(|index| member(random, record, index)).collect();
        let pack = ["", "", "", "", "1", "2", "4", "8"][random.usize(..8)];
        format!(
            "#pragma pack({pack})\ntypedef {keyword} {{ {members} }} {} T{record};\n",
            attribute(random)
        )
    };
    (0..RECORDS).map(record).collect()
}

#[test]
#[ignore = "needs each target's gcc"]
fn layouts_agree_with_gcc() {
    // Rows that share a compiler and a word size lay records out alike.
    let mut seen = std::collections::HashSet::new();
    for target in Target::all().filter(|row| seen.insert((row.family, row.word))) {
        let (compiler, own_flags) = target.gcc.split_once(' ').unwrap_or((target.gcc, ""));
        let mut source = records(&mut Rng::with_seed(1));
        let input = Input::Text { name: "records.c".into(), text: source.clone().into() };
        let interface = Session::new().compile(&input, &Options::new(target)).unwrap().interface;
        for name in (0..RECORDS).map(|record| format!("T{record}")) {
            let ty = interface.type_named(&name).unwrap();
            let mut facts = format!(
                "sizeof({name}) == {} && _Alignof({name}) == {}",
                ty.size().unwrap(),
                ty.align()
            );
            for field in ty.fields().iter().filter(|field| field.bits.is_none()) {
                write!(facts, " && __builtin_offsetof({name}, {}) == {}", field.name, field.offset)
                    .unwrap();
            }
            writeln!(source, "_Static_assert({facts}, \"{facts}\");").unwrap();
        }
        let flags =
            ["-fsyntax-only", "-w", "-fmax-errors=3", "-Wno-packed-bitfield-compat", "-xc", "-"];
        let mut gcc = Command::new(compiler)
            .args(own_flags.split_whitespace())
            .args(flags)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        gcc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(gcc.wait().unwrap().success(), "gcc lays out some records otherwise for {target}");
    }
}
