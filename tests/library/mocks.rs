//! Mocks, host functions and closures as function pointers.

use std::error::Error as _;
use std::sync::mpsc;

use kjit::{Callback, Error, ErrorKind, Ptr};

use crate::{on_every_target, refused};

#[test]
fn a_mock_replaces_any_kind_of_function() {
    let source = "int external(void); unsigned long strtoul(const char *, char **, int);
        int defined(void) { return 0; }
        static inline __attribute__((always_inline, const)) int inlined(int x) { return 0; }
        int all(void) { inlined(1); return external() + defined() + inlined(1) + strtoul(\"5\", 0, 10); }";
    on_every_target(source, |jit| {
        let mut calls = 0;
        let jit = jit.mock("external", |_| 1).mock("defined", |_| 10).mock("strtoul", |_| 1000);
        let counted = move |_: &kjit::Call| {
            calls += 100;
            calls
        };
        assert_eq!(jit.mock("inlined", counted).build()?.call::<i32>("all", ())?, 1211);
        Ok(())
    });
}

#[test]
fn a_definition_wins_over_a_host_function_and_that_over_the_runtime() {
    let source =
        "int rand(void); int own(void) { return 1; } int both(void) { return own() + rand(); }";
    on_every_target(source, |jit| {
        let module = jit
            .host_function("own", |_| 2)
            .host_function("rand", |_| 40)
            .host_function("unused", |_| 0)
            .build()?;
        assert_eq!(module.call::<i32>("both", ())?, 41);
        Ok(())
    });
}

#[test]
fn a_misspelt_mock_is_an_error() {
    on_every_target("int flash_read(void); int f(void) { return flash_read(); }", |jit| {
        refused(
            jit.mock("flash_raed", |_| 0).build(),
            ErrorKind::NotFound,
            "did you mean `flash_read`?",
        );
        Ok(())
    });
}

#[test]
fn a_mock_reads_typed_arguments_and_writes_through_them() {
    let source = "struct dev { short id; const char *name; };
        int read(struct dev *dev, long long at, unsigned long *length, char *to);
        int probe(void) { struct dev dev = { -3, \"nor\" }; unsigned long length; char to[4];
            return read(&dev, 1LL << 35, &length, to) + length + to[1]; }";
    on_every_target(source, |jit| {
        let jit = jit.mock("read", |call| {
            let dev = call.arg(0)?;
            assert_eq!(
                (call.get::<i32>(dev, "id")?, call.get::<String>(dev, "name")?),
                (-3, "nor".into())
            );
            assert_eq!(
                (call.arg::<i64>(1)?, call.location().map(|at| at.line)),
                (1 << 35, Some(4))
            );
            call.set(call.arg(2)?, "", 20)?;
            call.write(call.arg(3)?, &[1, 100])?;
            Ok(3)
        });
        assert_eq!(jit.build()?.call::<i32>("probe", ())?, 123);
        Ok(())
    });
}

#[test]
fn a_mock_reads_variadic_arguments() {
    on_every_target(
        "void note(const char *, ...); void f(void) { note(\"%d %llx\", -1, 1ULL << 36); }",
        |jit| {
            let (sender, notes) = mpsc::channel();
            let jit = jit.mock("note", move |call| {
                sender
                    .send((
                        call.format(0)?,
                        call.va_arg::<i32>("int")?,
                        call.va_arg::<u64>("long long")?,
                    ))
                    .map_err(Error::host)
            });
            jit.build()?.call::<()>("f", ())?;
            assert_eq!(notes.try_recv().unwrap(), ("-1 1000000000".into(), -1, 1 << 36));
            Ok(())
        },
    );
}

#[test]
fn a_failure_in_a_mock_ends_only_that_call() {
    on_every_target("int hook(int);\nint f(int x) { return hook(x) + 1; }", |jit| {
        let jit = jit.mock("hook", |call| match call.arg(0)? {
            1 => panic!("no luck"),
            2 => Err(Error::host(std::fmt::Error)),
            3 => Ok(1i64 << 40),
            other => Ok(other),
        });
        let module = jit.build()?;
        let panicked = refused(module.call::<i32>("f", (1,)), ErrorKind::Panic, "no luck");
        assert_eq!(panicked.location().unwrap().line, 2);
        assert!(
            refused(module.call::<i32>("f", (2,)), ErrorKind::Host, "`f`")
                .source()
                .unwrap()
                .is::<std::fmt::Error>()
        );
        refused(module.call::<i32>("f", (3,)), ErrorKind::Mismatch, "the result of `hook`");
        assert_eq!(module.call::<i32>("f", (4,))?, 5);
        Ok(())
    });
}

#[test]
fn a_host_function_may_call_back_in_but_a_mock_may_not_reach_itself() {
    on_every_target(
        "int below(int); int factorial(int n) { return n ? n * below(n - 1) : 1; }",
        |jit| {
            let below = |call: &kjit::Call| call.call::<i32>("factorial", (call.arg::<i32>(0)?,));
            assert_eq!(
                jit.clone()
                    .host_function("below", below)
                    .build()?
                    .call::<i32>("factorial", (10,))?,
                3628800
            );
            refused(
                jit.mock("below", below).build()?.call::<i32>("factorial", (2,)),
                ErrorKind::Usage,
                "inside itself",
            );
            Ok(())
        },
    );
}

#[test]
fn closures_and_c_functions_serve_as_function_pointers() {
    let source = "struct ops { int (*step)(int); };
        static int negate(int x) { return -x; }
        int run(struct ops *ops, int (*then)(int)) { return then(ops->step(5)); }";
    on_every_target(source, |jit| {
        let module = jit.build()?;
        let add = |amount: i32| Callback::new(move |call| call.arg::<i32>(0).map(|x| x + amount));
        let ops = module.alloc("struct ops")?;
        module.set(ops, "step", add(10))?;
        assert_eq!(module.call::<i32>("run", (ops, add(100)))?, 115);
        assert_eq!(module.call::<i32>("run", (ops, module.global("negate")?))?, -15);
        assert_eq!(
            module.call::<i32>("run", (ops, module.function_pointer("int (*)(int)", add(1))?))?,
            16
        );
        assert_eq!(module.call_pointer::<i32>(module.get::<Ptr>(ops, "step")?, (1,))?, 11);
        Ok(())
    });
}

#[test]
fn the_log_and_the_output_are_kept_apart() {
    let source = "#include <linux/printk.h>\nint puts(const char *);
        void f(void) { pr_err(\"bad block %d\\n\", 7); puts(\"done\"); }";
    on_every_target(source, |jit| {
        let module = jit.build()?;
        module.call::<()>("f", ())?;
        assert_eq!(
            [module.take_log(), module.take_output(), module.take_log()],
            ["bad block 7\n", "done\n", ""]
        );
        Ok(())
    });
}
