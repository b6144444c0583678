//! Every fault, on every target and at both levels, is an error with its function and line, and the
//! module lives on.

use std::time::Duration;

use kjit::{ErrorKind, Fault, Jit, OptLevel, Target};

use crate::{on_every_target, refused};

const PRELUDE: &str =
    "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
int missing(void); extern int absent; int fine(void) { return 1; }\n";

/// Each is the body of `int NAME(long zero)`, with the fault that it meets and part of its message.
const FAULTS: &[(&str, &str, Fault, &str)] = &[
    ("null_read", "return *(int *)zero;", Fault::BadAccess, "read of address 0x0"),
    ("null_write", "return *(int *)(zero + 8) = 1;", Fault::BadAccess, "write to address 0x8"),
    ("null_call", "return ((int (*)(void))zero)() + 1;", Fault::BadAccess, "jump to"),
    (
        "constant_write",
        "return *((volatile char *)\"text\" + zero) = 1;",
        Fault::BadAccess,
        "write to",
    ),
    ("null_string", "return strlen((char *)zero);", Fault::BadAccess, "bad pointer"),
    (
        "null_copy",
        "memcpy((char *)zero, \"text\", zero + 4); return 0;",
        Fault::BadAccess,
        "bad pointer",
    ),
    ("bad_format", "return printf(\"%s.\", (char *)zero + 1);", Fault::BadAccess, "bad pointer"),
    (
        "double_free",
        "void *volatile p = malloc(1); free(p); free(p); return 0;",
        Fault::BadAccess,
        "live allocation",
    ),
    ("divide", "return 7 / (int)zero;", Fault::DivisionByZero, "division by zero"),
    ("divide_wide", "return (1LL << 40) % zero;", Fault::DivisionByZero, "division by zero"),
    (
        "recurse",
        "volatile int pad[9]; pad[0] = recurse(zero); return pad[1];",
        Fault::StackOverflow,
        "stack overflow",
    ),
    (
        "huge_frame",
        "volatile char pad[zero + (1 << 29)]; return pad[0] = 1;",
        Fault::StackOverflow,
        "stack overflow",
    ),
    ("aborts", "abort();", Fault::Abort, "`abort`"),
    ("asserts", "assert(zero > 0); return 0;", Fault::Abort, "assertion `zero > 0` failed"),
    ("traps", "__builtin_trap();", Fault::Trap, "__builtin_trap"),
    ("calls_missing", "return missing();", Fault::Unresolved, "`missing`"),
    ("reads_absent", "return absent;", Fault::Unresolved, "`absent`"),
    ("assembles", "asm(\"frobnicate\"); return 0;", Fault::Asm, "frobnicate"),
];

#[test]
fn a_fault_names_its_function_and_line() {
    let functions =
        FAULTS.iter().map(|(name, body, ..)| format!("int {name}(long zero) {{ {body} }}\n"));
    on_every_target(&(PRELUDE.to_owned() + &functions.collect::<String>()), |jit| {
        for level in [OptLevel::O0, OptLevel::O2] {
            let module = jit.clone().opt_level(level).build()?;
            for (line, &(name, _, fault, text)) in
                (PRELUDE.lines().count() as u32 + 1..).zip(FAULTS)
            {
                let error = refused(module.call::<i32>(name, (0,)), ErrorKind::Fault(fault), text);
                assert!(error.message().contains(&format!("`{name}`")), "{error}");
                assert_eq!(
                    error.location().map(|at| (&*at.file, at.line)),
                    Some(("test.c", line)),
                    "{error}"
                );
                assert_eq!(module.function::<(), i32>("fine")?.call(())?, 1);
            }
        }
        Ok(())
    });
}

/// What holds for `memset` holds for `malloc`, where a call that was cut short would corrupt the
/// host's heap, or leave it locked.
#[test]
fn a_time_out_lets_the_c_library_finish_unless_it_is_waiting() -> kjit::Result<()> {
    let source = "void *memset(void *, int, unsigned long), *calloc(unsigned long, unsigned long);
        void free(void *); int pthread_mutex_lock(void *);
        char buffer[16 << 20];
        void *(*volatile fill)(void *, int, unsigned long) = memset;
        void paint(void) { for (int coat = 1;; coat++) fill(buffer, coat, sizeof buffer); }
        _Bool is_even(void) { return buffer[64] == buffer[sizeof buffer - 64]; }
        void churn(void) { for (;;) free(calloc(1, 100000)); }
        void wait(void) { static long lock[8]; for (;;) pthread_mutex_lock(lock); }";
    let jit = crate::common::jit(Target::HOST).source("a.c", source).c_library();
    let module = jit.timeout(Duration::from_millis(30)).build()?;
    for name in ["paint", "churn", "wait"] {
        refused(module.call::<()>(name, ()), ErrorKind::Fault(Fault::Timeout), name);
    }
    assert!(module.call::<bool>("is_even", ())?);
    Ok(())
}

#[test]
fn a_time_out_stops_a_loop_even_one_that_calls_out() {
    let source =
        "int rand(void);\nvoid spin(void) { for (;;); }\nvoid chatter(void) { for (;;) rand(); }";
    on_every_target(source, |jit| {
        let module = jit.timeout(Duration::from_millis(30)).build()?;
        for (name, line) in [("spin", 2), ("chatter", 3)] {
            let error =
                refused(module.call::<()>(name, ()), ErrorKind::Fault(Fault::Timeout), name);
            assert_eq!(error.location().unwrap().line, line);
        }
        Ok(())
    });
}

#[test]
fn fuel_is_counted_for_each_call() -> kjit::Result<()> {
    let jit = Jit::new(Target::Armv4t).source("a.c", "void spin(volatile int n) { while (n--); }");
    let module = jit.fuel(1000).build()?;
    refused(module.call::<()>("spin", (1000,)), ErrorKind::Fault(Fault::OutOfFuel), "`spin`");
    (0..20).try_for_each(|_| module.call("spin", (50,)))
}

#[test]
fn exit_ends_the_call_and_not_the_process() {
    on_every_target("#include <stdlib.h>\nvoid quit(int status) { exit(status); }", |jit| {
        refused(jit.build()?.call::<()>("quit", (3,)), ErrorKind::Exit(3), "status 3");
        Ok(())
    });
}
