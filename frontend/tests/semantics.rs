//! What the frontend hands on besides code: the C interface, the side tables and the choice of what
//! to emit.

use kjit_frontend::{BitRange, CKind, Compiled, Input, Options, Session};
use kjit_midend::ir::{self, Inlining, Linkage, Op, Terminator};
use kjit_midend::target::Target;

/// Compiles `main` after a header, whose declarations are pruned unless something needs them.
fn compile_with_header(target: Target, header: &str, main: &str) -> Compiled {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("header.h"), header).unwrap();
    let options =
        Options { forced_includes: vec![folder.path().join("header.h")], ..Options::new(target) };
    let input = Input::Text { name: "main.c".into(), text: main.into() };
    let compiled =
        Session::new().compile(&input, &options).unwrap_or_else(|error| panic!("{error:?}"));
    ir::verify(&compiled.module).unwrap();
    compiled
}

fn compile(main: &str) -> Compiled {
    compile_with_header(Target::Armv7, "", main)
}

fn body<'a>(compiled: &'a Compiled, name: &str) -> &'a ir::Function {
    compiled.module.body(compiled.module.find(name).unwrap()).unwrap()
}

#[test]
fn a_pruned_type_is_laid_out_when_it_is_asked_for() {
    let header = "typedef unsigned long long u64;
        struct device { char kind; u64 size; union { unsigned flags; struct { unsigned low : 9, \
        high : 3; }; }; };
        enum { SHIFT = -12 };";
    for (target, size, offset) in [(Target::I686, 16, 4), (Target::Armv7, 24, 8)] {
        let interface = compile_with_header(target, header, "int unrelated;").interface;
        let CKind::Pointer(device) = interface.type_named("struct device *").unwrap().kind() else {
            panic!()
        };
        assert_eq!(device.size(), Some(size));
        let names: Vec<String> = device.fields().into_iter().map(|field| field.name).collect();
        assert_eq!(names, ["kind", "size", "flags", "low", "high"]);
        let (wide, high) = (device.field("size").unwrap(), device.field("high").unwrap());
        assert_eq!((wide.offset, wide.ty.name().as_str()), (offset, "u64"));
        assert_eq!((high.offset, high.bits), (offset + 9, Some(BitRange { shift: 1, width: 3 })));
        assert_eq!(interface.enumerator("SHIFT"), Some(-12));
        assert!(interface.type_named("u65").is_err());
    }
}

#[test]
fn functions_have_their_c_signatures_and_conventions() {
    let header = "__attribute__((regparm(3))) long probe(const char *name, int (*done)(void), \
        ...) asm(\"real_probe\");";
    let interface = compile_with_header(
        Target::I686,
        header,
        "static short table[3]; static void own(void) {}",
    )
    .interface;
    let probe = interface.function("probe").unwrap();
    let params: Vec<String> = probe.signature.params.iter().map(|param| param.name()).collect();
    assert_eq!(params, ["const char *", "int (*)(void)"]);
    assert_eq!((probe.link_name.as_str(), probe.is_defined), ("real_probe", false));
    assert_eq!((probe.signature.abi.fixed, probe.signature.abi.convention.regparm), (Some(2), 3));
    assert!(interface.function("own").unwrap().is_defined);
    assert_eq!(interface.global("table").unwrap().name(), "short[3]");
    assert!(interface.function("table").is_none());
}

#[test]
fn only_what_live_code_reaches_is_emitted() {
    let header = "void live(void), dead(void);
        static inline void wanted(void) { live(); }
        static inline void unwanted(void) { dead(); }";
    let main =
        "void f(int x) { if (x && sizeof x == 1) unwanted(); else wanted(); return; dead(); }";
    let module = compile_with_header(Target::Armv7, header, main).module;
    let names: Vec<&str> = module.symbols.values().map(|symbol| &*symbol.name).collect();
    assert_eq!(names, ["f", "wanted", "live"]);
}

#[test]
fn attributes_reach_the_symbols() {
    let module = compile(
        "static __attribute__((used, cold, noinline)) void kept(void) {}
        __attribute__((weak)) int fallback;
        static inline __attribute__((always_inline, const)) int one(void) { return 1; }",
    )
    .module;
    let symbol = |name| &module.symbols[module.find(name).unwrap()];
    assert!(symbol("kept").retained && symbol("kept").attributes().cold && !symbol("one").retained);
    assert_eq!(
        [symbol("kept"), symbol("one")].map(|f| f.attributes().inlining),
        [Inlining::Never, Inlining::Always]
    );
    assert_eq!(
        [symbol("kept").linkage, symbol("fallback").linkage],
        [Linkage::Internal, Linkage::Weak]
    );
}

#[test]
fn a_division_remembers_how_it_was_written() {
    let compiled = compile(
        "typedef long long loff_t;
        long long f(loff_t offs, unsigned size, int skip) { return (skip + offs) % (unsigned \
        long long)size; }",
    );
    let function = body(&compiled, "f");
    let division = function
        .insts()
        .find(|&inst| matches!(function[inst].op, Op::Binary(op) if op.is_division()));
    let loc = function[division.unwrap()].loc;
    let note = &compiled.module.unit_of(function, loc).notes[&loc.pos];
    let [left, right] = &note.operands[..] else { panic!() };
    assert_eq!(
        (note.operator, left.type_name.as_str(), left.plain_type.as_str()),
        ("%", "loff_t", "long long")
    );
    assert_eq!(left.width_origin.as_ref().unwrap().1, "`offs`, a `loff_t`");
    assert_eq!((right.bits, right.narrowest_bits, right.narrowest_signed), (64, 32, false));
}

#[test]
fn loops_and_labels_are_listed_with_their_depths() {
    let compiled = compile(
        "void f(int n) {
            for (; n; n--)
                do { while (n > 9) n--; } while (0);
            again: if (n++ < 3) goto again;
        }",
    );
    let function = body(&compiled, "f");
    let unit = compiled.module.unit_of(function, ir::Loc::UNKNOWN);
    let row = |source: &ir::SourceLoop| {
        (unit.sources.position(source.pos).unwrap().line, source.depth, source.is_label)
    };
    assert_eq!(
        unit.loops.iter().map(row).collect::<Vec<_>>(),
        [(2, 1, false), (3, 2, false), (4, 1, true)]
    );
    let marks =
        function.layout.iter().filter_map(|&block| function[block].source_loop).map(|loc| loc.pos);
    assert!(marks.eq(unit.loops.iter().map(|source| source.pos)));
}

#[test]
fn an_expectation_goes_on_the_branch() {
    let compiled =
        compile("void g(void); void f(int x) { if (!__builtin_expect(!!(x > 3), 0)) g(); }");
    let function = body(&compiled, "f");
    assert!(matches!(
        function[function.entry()].terminator,
        Terminator::Branch { expected: Some(false), .. }
    ));
}

#[test]
fn a_type_that_the_host_passes_in_a_vector_register_stays_in_its_file() {
    let text = "_Float128 sqrtf128(_Float128); int f(void) { return sqrtf128(4); }";
    let input = Input::Text { name: "main.c".into(), text: text.into() };
    let error = Session::new().compile(&input, &Options::new(Target::X86_64)).err().unwrap();
    assert_eq!(
        error[0].message,
        "passing `_Float128` to or from the external `sqrtf128` is not supported"
    );
}

#[test]
fn warning_flags_make_errors_as_gccs_do() {
    let call = "int f(void) { return g(); }";
    for (text, flags, fails) in [
        (call, "", false),
        (call, "-Werror=implicit-function-declaration", true),
        (call, "-Werror=implicit", true),
        (call, "-Werror", true),
        (call, "-Werror -Wno-error", false),
        (call, "-Wno-error=implicit-function-declaration -Werror", false),
        (call, "-Werror=implicit-function-declaration -Wno-error", true),
        (call, "-Werror=implicit-function-declaration -Wno-implicit-function-declaration", false),
        (call, "-Werror=implicit-int", false),
        ("static x;", "-Werror=implicit-int", true),
        ("int *p = 1;", "-Werror=int-conversion", true),
        ("int *p = 1;", "-Werror=incompatible-pointer-types", false),
        ("char c; int *p = &c;", "-Werror=incompatible-pointer-types", true),
        ("int f(void) { return; }", "-Werror=return-type", true),
        ("long x = 1UL << 40;", "-Werror", true),
        ("int f(int x) { if (0) x >>= 32; }", "-Werror=shift-count-overflow", true),
        ("long long x = 1ULL << 40, y = (char)1 << 31;", "-Werror", false),
        ("int x = 0 ? 1 << 40 : 1 ? 2 : 1 << 40, y = 0 && 1 << 40;", "-Werror", false),
        ("typeof(1 << 40) x = sizeof(1 << 40) || 1 << 40;", "-Werror", false),
        ("long long f(void *p) { return (long long)p; }", "-Werror=pointer-to-int-cast", true),
        ("void *f(long long x) { return (void *)x; }", "-Werror=int-to-pointer-cast", true),
        ("void *f(void *p) { (_Bool)p, (void *)5LL; return (void *)(long)p; }", "-Werror", false),
        ("#warning old\n", "-Werror=cpp", true),
    ] {
        let warning_flags = flags.split(' ').map(String::from).collect();
        let options = Options { warning_flags, ..Options::new(Target::Armv7) };
        let input = Input::Text { name: "main.c".into(), text: text.into() };
        assert_eq!(Session::new().compile(&input, &options).is_err(), fails, "{text} {flags}");
    }
}
