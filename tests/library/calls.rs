//! Building a module, and calling into it.

use kjit::{ErrorKind, Jit, Ptr, Target, Value};

use crate::{common, on_every_target, refused};

#[test]
fn scalars_cross_in_both_directions() {
    let source = "static long long mix(signed char a, long long b, unsigned short c, int d, long long e) { return a + b + c + d + e; }
        double scale(float a, double b) { return a * b; }
        _Bool odd(unsigned long n) { return n & 1; }";
    on_every_target(source, |jit| {
        let module = jit.build()?;
        assert_eq!(
            module.call::<i64>("mix", (-1, 1i64 << 40, 65535, -4, -1i64 << 33))?,
            (1 << 40) + 65530 - (1 << 33)
        );
        assert_eq!(module.call::<f64>("scale", (1.5, -4.0))?, -6.0);
        assert!(module.call::<bool>("odd", (7,))?);
        assert_eq!(module.call::<Value>("odd", vec![Value::Signed(2)])?.to_string(), "0");
        Ok(())
    });
}

#[test]
fn slices_and_strings_are_copied_in_and_back() {
    let source = "const char *skip(const char *s, int n) { return s + n; }
        void reverse(int *v, int n) { for (int i = 0; i < n / 2; i++) { int t = v[i]; v[i] = v[n - 1 - i]; v[n - 1 - i] = t; } }
        void sum(const unsigned char *p, int n, unsigned *out) { while (n--) *out += *p++; }";
    on_every_target(source, |jit| {
        let module = jit.build()?;
        assert_eq!(module.call::<String>("skip", ("kernel", 3))?, "nel");
        assert_eq!(module.call::<String>("skip", (c"kernel", 6))?, "");
        let (mut numbers, mut total) = ([1, 2, 3], 100u32);
        module.call::<()>("reverse", (&mut numbers, 3))?;
        module.call::<()>("sum", (&[1u8, 2, 255][..], 3, &mut total))?;
        assert_eq!((numbers, total), ([3, 2, 1], 358));
        refused(
            module.call::<()>("reverse", (&mut [1i64], 1)),
            ErrorKind::Mismatch,
            "`int` is not 8 bytes wide",
        );
        Ok(())
    });
}

#[test]
fn structs_go_by_value_and_variadics_are_promoted() {
    let source = "#include <stdarg.h>
        struct span { long long start; int length; };
        struct span grow(struct span s, int by) { s.length += by; return s; }
        long long total(int n, ...) { va_list l; va_start(l, n); long long a = va_arg(l, int), b = va_arg(l, long long);
            return n + a + b + va_arg(l, double) + *va_arg(l, char *); }";
    on_every_target(source, |jit| {
        let module = jit.build()?;
        let span = module.alloc("struct span")?;
        module.set(span, "length", 5)?;
        let grown: Ptr = module.call("grow", (span, 2))?;
        assert_eq!(
            (module.get::<i32>(span, "length")?, module.get::<i32>(grown, "length")?),
            (5, 7)
        );
        assert_eq!(module.call::<i64>("total", (1, -2i8, 10i64, 100.0f32, "A"))?, 174);
        Ok(())
    });
}

#[test]
fn a_call_is_checked_before_it_runs() {
    let source = "struct a { int x; }; struct b { int y; }; int calls;
        long long rate(unsigned char n, struct a *p) { return ++calls; }";
    on_every_target(source, |jit| {
        let module = jit.build()?;
        let (a, b) = (module.alloc("struct a")?, module.alloc("struct b")?);
        let mismatch = |outcome, text| refused::<i64>(outcome, ErrorKind::Mismatch, text);
        mismatch(module.call("rate", (1,)), "takes 2 arguments, not 1");
        mismatch(module.call("rate", (256, a)), "argument 1 of `rate`: 256 does not fit");
        mismatch(module.call("rate", (-1, a)), "-1 does not fit");
        mismatch(module.call("rate", (1.0, a)), "cannot take the floating value");
        mismatch(module.call("rate", (1, 8)), "cannot take the integer 8");
        mismatch(
            module.call("rate", (1, b)),
            "expected a pointer to `struct a`, not to `struct b`",
        );
        refused(
            module.call::<i32>("rate", (1, a)),
            ErrorKind::Mismatch,
            "`i32` cannot hold a C `long long`",
        );
        refused(module.call::<i64>("rtae", (1, a)), ErrorKind::NotFound, "did you mean `rate`?");
        assert_eq!(module.call::<i64>("rate", (1, module.cast(b, "struct a")?))?, 1);
        Ok(())
    });
}

#[test]
fn a_handle_checks_once_and_keeps_the_code_alive() {
    on_every_target(
        "static unsigned long long hash(unsigned long long x, signed char by) { return x * 31 + by; }",
        |jit| {
            let module = jit.build()?;
            refused(
                module.function::<(u64, u8), u64>("hash"),
                ErrorKind::Mismatch,
                "does not match",
            );
            refused(
                module.function::<(u64, i8), u32>("hash"),
                ErrorKind::Mismatch,
                "does not match",
            );
            let (hash, target) = (module.function::<(u64, i8), u64>("hash")?, module.target());
            drop(module);
            assert_eq!(hash.call((1 << 40, -1))?, (31 << 40) - 1);
            assert_eq!(hash.bare().is_some(), target == Target::HOST);
            if let Some(bare) = hash.bare() {
                #[allow(unsafe_code)]
                // SAFETY: `hash` keeps the code alive, and it only computes.
                let result = unsafe { bare(2, 3) };
                assert_eq!(result, 65);
            }
            Ok(())
        },
    );
}

#[test]
fn only_native_targets_need_consent() {
    for &target in Target::ALL {
        let built = Jit::new(target).source("a.c", "int x;").build();
        assert_eq!(
            built.err().map(|error| error.kind()),
            target.is_native().then_some(ErrorKind::Usage)
        );
    }
}

#[test]
fn files_link_and_keep_their_own_statics() {
    on_every_target(
        "static int n = 1; int other(void); int both(void) { return 10 * n + other(); }",
        |jit| {
            let module = jit
                .clone()
                .source("b.c", "static int n = TWO; int other(void) { return n; }")
                .flags(["-DTWO=2"])
                .build()?;
            assert_eq!(module.call::<i32>("both", ())?, 12);
            refused(
                jit.source("b.c", "int both(void) { return 0; }").build(),
                ErrorKind::Compile,
                "`both` is defined twice",
            );
            Ok(())
        },
    );
}

#[test]
fn a_compile_error_is_a_value_with_its_place() {
    let built =
        Jit::new(Target::Armv7).source("bad.c", "int f(void)\n{\n\treturn missing;\n}\n").build();
    let error = refused(built, ErrorKind::Compile, "return missing;");
    assert_eq!(error.location().unwrap().to_string(), "bad.c:3:9");
}

#[test]
fn the_policy_refuses_a_static_only_when_the_host_calls_it() -> kjit::Result<()> {
    let source =
        "static unsigned long long scale(unsigned long long x, unsigned by) { return x / by; }
        unsigned long long pages(unsigned long long bytes) { return scale(bytes, 4096); }";
    let jit = Jit::new(Target::Armv7);
    let module = jit.clone().source("a.c", source).build()?;
    assert_eq!(module.call::<u64>("pages", (1u64 << 40,))?, 1 << 28);
    refused(module.call::<u64>("scale", (6, 3)), ErrorKind::Policy, "__aeabi_uldivmod");
    refused(
        jit.source("a.c", source.replace("static ", "")).build(),
        ErrorKind::Policy,
        "__aeabi_uldivmod",
    );
    Ok(())
}

#[test]
fn the_c_library_is_there_only_on_request() -> kjit::Result<()> {
    let jit = common::jit(Target::HOST)
        .source("a.c", "int getpid(void); int pid(void) { return getpid(); }");
    refused(
        jit.clone().build()?.call::<u32>("pid", ()),
        ErrorKind::Fault(kjit::Fault::Unresolved),
        "`getpid`",
    );
    assert_eq!(jit.c_library().build()?.call::<u32>("pid", ())?, std::process::id());
    Ok(())
}

#[test]
fn a_header_s_inline_function_is_callable_once_exported() {
    on_every_target("#include <linux/math64.h>", |jit| {
        refused(
            jit.clone().build()?.call::<u64>("div_u64", (9, 2)),
            ErrorKind::NotFound,
            ".export(\"div_u64\")",
        );
        assert_eq!(jit.export("div_u64").build()?.call::<u64>("div_u64", (9, 2))?, 4);
        Ok(())
    });
}
