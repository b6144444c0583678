//! Each fault is an error that names the function and the line, and the program still works
//! afterwards.

use std::time::Duration;

use kjit_jit::{Fault, FaultKind, Limits, Value};
use kjit_midend::ir::Signature;
use kjit_midend::target::Target;

use crate::support::{Guest, Mock};

const DECLARATIONS: &str = "
    data @absent
    data @constant size 4 align 4 readonly bytes \"01\"
    data @buffer size 64 align 8
    function @missing()
    function weak @optional()
    function @fails()
    function @panics()
    function @idles()
    function @reenters(word)
    function @memcpy(word, word, word) -> word
    function @strlen(word) -> word
    function @abort()
    function @sleep(i32) -> i32
    function @healthy() -> i32 {\nentry:\n return 7i32\n}
    function @pings() {\nentry:\n call (word) @reenters, @pings\n return\n}";

const MOCKS: [(&str, Mock); 4] = [
    ("fails", |_| Err(Fault::host("the flash is on fire"))),
    ("panics", |_| panic!("expected by the test")),
    ("idles", |_| Ok(Value::VOID)),
    ("reenters", |call| call.program().call(call.word(0), &Signature::default(), &[])),
];

/// Runs a body, in which `zero` is 0, and gives its fault.
fn fault_of(target: Target, body: &str, limits: Limits) -> Fault {
    let body = body.replace("; ", "\n");
    let source = format!("{DECLARATIONS}\nfunction @f(word) {{\nentry(zero: word):\n{body}\n}}");
    let guest = Guest::load(target, &source, &MOCKS);
    guest.program.set_limits(limits);
    let fault = guest.call("f", &[0]).expect_err(&format!("{target}: {body}"));
    guest.program.set_limits(Limits::default());
    assert_eq!(guest.call("healthy", &[]).unwrap(), 7);
    fault
}

/// Each case starts with the statement that fails, on line 2.
fn check(target: Target, cases: &[(&str, &str)]) {
    for (statement, message) in cases {
        let end = if ["trap", "unreachable"].contains(statement) { "" } else { "; return" };
        let fault =
            fault_of(target, &format!("call () @idles; {statement}{end}"), Limits::default())
                .to_string();
        assert!(
            fault.starts_with(message) && fault.ends_with(" in `f` at test.c:2:1"),
            "{target}: {statement}: {fault}"
        );
    }
}

#[test]
fn faults_name_their_line() {
    let cases = [
        ("x: i32 = load.4.volatile zero", "bad pointer: read of address 0x0"),
        (
            "x: word = load.4 zero; y: word = xor x, zero; store.4 @buffer, y",
            "bad pointer: read of",
        ),
        (
            "x: i32 = load.4 zero; c: i1 = ult x, 9i32; branch c, a, b; a:; trap; b:",
            "bad pointer: read of",
        ),
        ("store.4 zero, 1i32", "bad pointer: write to address 0x0"),
        ("store.4 @constant, 2i32", "bad pointer: write to"),
        ("call () zero", "bad pointer: jump to address 0x0"),
        ("call () @buffer", "bad pointer: jump to"),
        (
            "x: word = call (word, word, word) -> word @memcpy, @buffer, zero, 9word",
            "bad pointer: read of",
        ),
        ("x: word = udiv 1word, zero; store.4 @buffer, x", "division by zero"),
        ("x: word = srem 1word, zero; store.4 @buffer, x", "division by zero"),
        ("x: word = alloca 100000000word; store.4.volatile x, 1i32", "stack overflow"),
        ("trap", "trap: `__builtin_trap`"),
        ("unreachable", "trap: reached unreachable"),
        ("x = asm volatile \"wfi\" [] [] [] []", "cannot run the `asm` statement \"wfi\""),
        ("call () @missing", "call to the unresolved function `missing`"),
        ("call () @optional", "call to the unresolved function `optional`"),
        ("store.4 @absent, 1i32", "access to the unresolved object `absent`"),
        ("call () @fails", "the flash is on fire"),
        ("call () @panics", "the host function `panics` panicked: expected by the test"),
    ];
    Target::ALL.into_iter().for_each(|target| check(target, &cases));
}

#[test]
fn faults_in_the_c_library_name_the_call() {
    let cases = [
        ("x: word = call (word) -> word @strlen, zero", "bad pointer: read of address 0x0"),
        ("call () @abort", "`abort` was called"),
        ("store.4 #8000000000000000i64, 1i32", "bad pointer"),
    ];
    check(Target::X86_64, &cases);
}

#[test]
fn a_wide_division_by_zero_is_caught_in_its_helper() {
    for target in Target::ALL {
        let wide = if target == Target::X86_64 { "i128" } else { "i64" };
        let body = format!(
            "z: {wide} = zext zero; x: {wide} = sdiv 5{wide}, z; store.8 @buffer, x; return"
        );
        assert_eq!(
            fault_of(target, &body, Limits::default()).to_string(),
            "division by zero in `f` at test.c:2:1"
        );
    }
}

#[test]
fn endless_recursion_overflows_only_the_guest() {
    for target in Target::ALL {
        for (body, function) in [
            ("call (word) @f, zero; store.4.volatile @buffer, 1i32; return", "f"),
            ("call () @idles; call (word) @f, zero; store.4.volatile @buffer, 1i32; return", "f"),
            ("call () @pings; return", "pings"),
        ] {
            let fault = fault_of(target, body, Limits::default());
            assert!(matches!(fault.kind(), FaultKind::StackOverflow), "{target}: {body}: {fault}");
            assert_eq!(
                fault.sites().first().map(|site| &*site.function),
                Some(function),
                "{target}: {body}"
            );
        }
    }
}

#[test]
fn a_timeout_ends_a_loop_wherever_it_spends_its_time() {
    let limits = Limits { timeout: Some(Duration::from_millis(20)), fuel: None };
    let everywhere =
        Target::ALL.into_iter().flat_map(|target| [(target, "fence"), (target, "call () @idles")]);
    for (target, step) in
        everywhere.chain([(Target::X86_64, "x: i32 = call (i32) -> i32 @sleep, 9i32")])
    {
        let fault = fault_of(target, &format!("jump spin; spin:; {step}; jump spin"), limits);
        assert!(matches!(fault.kind(), FaultKind::Timeout), "{target}: {step}: {fault}");
        assert_eq!(&*fault.sites()[0].function, "f");
    }
}

#[test]
fn fuel_is_exact() {
    for target in [Target::Armv4t, Target::Armv7] {
        let guest = Guest::load(target, DECLARATIONS, &MOCKS);
        guest.call("healthy", &[]).unwrap();
        let needed = guest.program.instructions().unwrap();
        guest.program.set_limits(Limits { timeout: None, fuel: Some(needed) });
        assert_eq!(guest.call("healthy", &[]).unwrap(), 7);
        guest.program.set_limits(Limits { timeout: None, fuel: Some(needed - 1) });
        assert!(matches!(guest.call("healthy", &[]).unwrap_err().kind(), FaultKind::OutOfFuel));

        // Calls back in draw on the same fuel, which runs out long before the stack does.
        guest.program.set_limits(Limits { timeout: None, fuel: Some(40) });
        assert!(matches!(guest.call("pings", &[]).unwrap_err().kind(), FaultKind::OutOfFuel));
    }
}

#[test]
fn only_armv4t_refuses_an_unaligned_word() {
    let source = "function @f(word) -> i32 {\nentry(p: word):\n x: i32 = load.4 p\n return x\n}";
    for target in Target::ALL {
        let guest = Guest::load(target, source, &[]);
        let odd = guest.program.allocate(8, 4).unwrap() + 1;
        guest.program.write(odd, &[1, 2, 0, 0]).unwrap();
        let expected = match target {
            Target::Armv4t => {
                Err(format!("unaligned 4-byte access to address {odd:#x} in `f` at test.c:1:1"))
            }
            _ => Ok(0x201),
        };
        assert_eq!(guest.call("f", &[odd]).map_err(|fault| fault.to_string()), expected);
    }
}

#[test]
fn the_host_gets_errors_for_bad_addresses() {
    for target in Target::ALL {
        let guest = Guest::load(target, DECLARATIONS, &MOCKS);
        let program = &guest.program;
        for address in [0, 8, 1 << 63, u64::MAX] {
            assert!(program.read(address, &mut [0; 4]).is_err());
            assert!(program.write(address, &[0; 4]).is_err());
            assert!(program.read_c_string(address, 100).is_err());
            assert!(program.call(address, &Signature::default(), &[]).is_err());
            assert!(program.free(address).is_err());
        }
        assert!(program.write(guest.address("constant"), &[0]).is_err());
        assert!(program.write(guest.address("healthy"), &[0]).is_err());
        assert!(program.read_bytes(program.allocate(16, 1).unwrap(), u64::MAX).is_err());
        assert!(program.allocate(u64::MAX, 1).is_err());
    }
}
