//! Holds each row of the table of targets, and each of its processors, against its own gcc.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use kjit_frontend::{Input, Options, Session};
use kjit_midend::ir::interpret::Interpreter;
use kjit_midend::target::{Fpu, Target, Thumb};
use object::{Object, ObjectSection, ObjectSymbol};
use rayon::prelude::*;

use crate::tools::output_of;

/// What gcc makes of a source with the row's flags and then these.
fn gcc(target: Target, flags: &[&str], source: &str) -> Vec<u8> {
    let scratch = tempfile::tempdir().unwrap();
    let [input, output] = ["in.c", "out"].map(|name| scratch.path().join(name));
    std::fs::write(&input, source).unwrap();
    let mut words = target.gcc.split(' ');
    let mut gcc = Command::new(words.next().unwrap());
    let names_processor = flags.iter().any(|flag| flag.starts_with("-m"));
    gcc.args(words.filter(|word| !(names_processor && word.starts_with("-march="))));
    output_of(gcc.args(["-O2", "-w", "-fno-pie"]).args(flags).arg(input).arg("-o").arg(&output));
    std::fs::read(output).unwrap()
}

/// Each row with no further flag, and then with the first name of each of its processors.
fn machines() -> Vec<(Target, Option<String>, kjit_midend::target::Processor)> {
    let mut machines = Vec::new();
    for target in Target::all() {
        let own =
            kjit_midend::target::Processor { features: target.features, ..target.processors[0] };
        machines.push((target, None, own));
        let is_first =
            Target::all().find(|row| row.processors == target.processors) == Some(target);
        for processor in target.processors[1..].iter().filter(|_| is_first) {
            let name = processor.names.split(' ').next().unwrap();
            let is_core =
                name.starts_with("cortex") || ["m68k", "powerpc"].contains(&target.family);
            let flag = format!("-m{}={name}", if is_core { "cpu" } else { "arch" });
            machines.push((target, Some(flag), *processor));
        }
    }
    machines
}

/// The kernel's headers and the built-in ones ask about these.
const REQUIRED: &[&str] = &[
    "__BYTE_ORDER__",
    "__CHAR_UNSIGNED__",
    "__SIZEOF_",
    "__BIGGEST_ALIGNMENT__",
    "__LP64__",
    "__WCHAR_TYPE__",
    "__ARM_ARCH",
    "__thumb",
    "__mips_isa_rev",
    "_MIPS_ISA",
    "_MIPS_S",
    "__MIPSE",
    "__riscv_xlen",
    "__riscv_muldiv",
    "__mcoldfire__",
    "__powerpc",
    "__GCC_ASM_FLAG_OUTPUTS__",
];

#[test]
#[ignore = "needs each target's gcc"]
fn predefined_macros_are_gccs() {
    let differences = |(target, flag, processor): &(Target, Option<String>, _)| {
        let kjit_midend::target::Processor { macros, features, .. } = *processor;
        let flags = Vec::from_iter(flag.as_deref());
        let listed = String::from_utf8(gcc(*target, &[&flags[..], &["-E", "-dM"]].concat(), ""));
        let listed = listed.unwrap();
        let mut names = Vec::from_iter(listed.lines().map(|line| line.split(' ').nth(1).unwrap()));
        // The floating types that kjit lacks, and the precision of those that it never computes in.
        names.retain(|name| {
            !["FLT", "DBL", "DEC", "FLOAT128", "FLOAT80", "IBM128", "(", "SPFPSET", "6ZK", "_8A"]
                .iter()
                .any(|part| name.contains(part))
        });
        let own = [target.macros, macros].concat().join(" ");
        let by_feature = target.feature_macros.iter().flat_map(|(_, list)| list.split(' '));
        names
            .extend(own.split(' ').chain(by_feature).map(|entry| entry.split('=').next().unwrap()));
        names.retain(|name| !name.contains("VERSION"));
        // ColdFire's `long double` is a `double`, which the row for m68k does not follow.
        if macros.contains(&"__mcoldfire__") {
            names.retain(|name| *name != "__SIZEOF_LONG_DOUBLE__");
        }
        let probe = |name| format!("#ifdef {name}\n\"{name}\" {name}\n#endif\n");
        let source: String = names.iter().map(probe).collect();

        let values = |text: Vec<u8>| -> BTreeMap<String, String> {
            let text = String::from_utf8(text).unwrap();
            let lines =
                text.lines().filter_map(|line| line.trim().strip_prefix('"')?.split_once('"'));
            lines.map(|(name, value)| (name.into(), value.replace(' ', ""))).collect()
        };
        let theirs = values(gcc(*target, &[&flags[..], &["-E", "-P"]].concat(), &source));
        let options = Options { features, processor_macros: macros, ..Options::new(*target) };
        let input = Input::Text { name: "macros.c".into(), text: source.into() };
        let ours = values(Session::new().preprocess(&input, &options).unwrap().text);
        assert!(ours.len() > 100, "{target}");
        let is_required = |name: &str| REQUIRED.iter().any(|start| name.starts_with(start));
        let differs = |name: &&str| match (ours.get(*name), theirs.get(*name)) {
            (None, Some(_)) => is_required(name),
            (ours, theirs) => ours != theirs,
        };
        let show = |name: &str| {
            format!("{target} {flag:?}: {name} is {:?}, not {:?}", ours.get(name), theirs.get(name))
        };
        Vec::from_iter(names.into_iter().filter(differs).map(show))
    };
    let wrong: Vec<String> = machines().par_iter().flat_map(differences).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs each target's gcc"]
fn gcc_calls_a_helper_for_each_feature_that_a_processor_lacks() {
    let differences = |(target, flag, processor): &(Target, Option<String>, _)| {
        let kjit_midend::target::Processor { features, .. } = *processor;
        let atomic = |bits| features.has_atomics(bits);
        let mut probes = vec![
            ("unsigned", "a * b", features.multiply),
            ("unsigned", "(unsigned long long)a * b >> 32", features.wide_multiply),
            ("unsigned", "a / b", features.divide),
            ("unsigned", "__builtin_popcount(a)", features.popcount),
            ("unsigned", "__builtin_clz(a)", features.count_zeros),
            ("char", "__sync_fetch_and_add(p, a)", atomic(8)),
            ("int", "__sync_fetch_and_add(p, a)", atomic(32)),
            ("long long", "__sync_fetch_and_add(p, a)", atomic(64)),
        ];
        // ARM and x86 swap bytes inline without the instruction, too.
        if !["arm", "x86"].contains(&target.family) && features.thumb == Thumb::Off {
            probes.push(("unsigned", "__builtin_bswap32(a)", features.byte_swap));
        }
        // A row for x86 is without the kernel's `-msoft-float`, and arm64 refuses floats outright.
        if !["x86", "arm64"].contains(&target.family) {
            probes.push(("double", "a * b", features.fpu == Fpu::Double));
        }
        let mut source = String::new();
        for (index, (ty, expression, _)) in probes.iter().enumerate() {
            writeln!(source, "{ty} f{index}({ty} a, {ty} b, {ty} *p) {{ return {expression}; }}")
                .unwrap();
        }
        let flags =
            Vec::from_iter(flag.as_deref().into_iter().chain(["-c", "-ffunction-sections"]));
        let bytes = gcc(*target, &flags, &source);
        let file = object::File::parse(&*bytes).unwrap();
        let calls = |index| {
            let section = file.section_by_name(&format!(".text.f{index}")).unwrap();
            section.relocations().any(|(_, relocation)| match relocation.target() {
                object::RelocationTarget::Symbol(symbol) => {
                    file.symbol_by_index(symbol).unwrap().name().unwrap().starts_with("__")
                }
                _ => false,
            })
        };
        let wrong = probes.iter().enumerate().filter(|(index, probe)| calls(*index) == probe.2);
        Vec::from_iter(wrong.map(|(_, probe)| format!("{target} {flag:?}: {probe:?}")))
    };
    let wrong: Vec<String> = machines().par_iter().flat_map(differences).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// For each of `count` records: `sN`, initialised statically, and `fN`, which builds the same value
/// in a local, copies it to `dN` and returns whether every member reads back from `sN` alike.
fn records(count: usize) -> String {
    let types = [("char", 8), ("short", 16), ("int", 32), ("long long", 64)];
    let (mut random, mut source) = (fastrand::Rng::with_seed(7), String::new());
    for n in 0..count {
        let [mut members, mut values, mut stores, mut same] = [const { String::new() }; 4];
        for m in 0..random.usize(1..7) {
            let ((ty, bits), value) = (types[random.usize(..4)], random.u64(..));
            let width =
                if random.u8(..3) > 0 { format!(":{}", random.u32(1..=bits)) } else { "".into() };
            write!(members, "{} {ty} m{m}{width};", ["signed", "unsigned"][random.usize(..2)])
                .unwrap();
            write!(values, "{value}ull,").unwrap();
            write!(stores, "x.m{m} = {value}ull;").unwrap();
            write!(same, " && x.m{m} == s{n}.m{m}").unwrap();
        }
        let packed = if random.u8(..3) == 0 { "__attribute__((packed))" } else { "" };
        writeln!(
            source,
            "struct {packed} t{n} {{ {members} }} const s{n} = {{ {values} }};
            unsigned char d{n}[sizeof s{n}];
            int f{n}(void) {{
                struct t{n} x; __builtin_memset(&x, 0, sizeof x); {stores}
                for (int i = 0; i < sizeof x; i++) d{n}[i] = ((unsigned char *)&x)[i];
                return 1{same};
            }}"
        )
        .unwrap();
    }
    source
}

#[test]
#[ignore = "needs each target's gcc"]
fn objects_hold_gccs_bytes_in_either_order() {
    const COUNT: usize = 40;
    let source = records(COUNT)
        + "const struct { float f; double d; unsigned short u[3]; } others = { 1.5, -0.1, u\"ab\" };
        const int sizes[] = { sizeof(__builtin_va_list), __alignof__(long long), L'\\xffffffff' < 0,
            sizeof(struct { char c; } __attribute__((aligned))) };";
    for name in ["i686", "armv7", "mips", "powerpc", "m68k", "riscv32", "aarch64"] {
        let target = Target::named(name).unwrap();
        let bytes = gcc(target, &["-c", "-O0", "-Wno-packed-bitfield-compat"], &source);
        let file = object::File::parse(&*bytes).unwrap();
        let expected = |name: &str| {
            let symbol = file.symbol_by_name(name).unwrap();
            let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
            section.data_range(symbol.address(), symbol.size()).unwrap().unwrap()
        };
        let input = Input::Text { name: "records.c".into(), text: source.clone().into() };
        let lowered = Session::new().compile(&input, &Options::new(target)).unwrap().module;
        let mut optimised = lowered.clone();
        let policy = &kjit_midend::target::Unrestricted;
        let options = kjit_optimizer::Options::new(kjit_optimizer::Level::O2, policy);
        kjit_optimizer::optimize(&mut optimised, &options).unwrap();
        for module in [&lowered, &optimised] {
            let mut interpreter = Interpreter::new(module).unwrap();
            let mut pairs =
                vec![["others".to_owned(), "others".into()], ["sizes".into(), "sizes".into()]];
            for n in 0..COUNT {
                assert_eq!(interpreter.call(&format!("f{n}"), &[]).unwrap(), 1, "f{n} on {name}");
                pairs.extend(["s", "d"].map(|ours| [format!("{ours}{n}"), format!("s{n}")]));
            }
            for [ours, theirs] in pairs {
                let address = interpreter.address(module.find(&ours).unwrap());
                let held = interpreter.memory.bytes(address, expected(&theirs).len() as u64);
                assert_eq!(held.unwrap(), expected(&theirs), "{ours} on {name}");
            }
        }
    }
}
