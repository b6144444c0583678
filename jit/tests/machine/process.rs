//! What running code does to the process around it. Each test runs alone, in a copy of this program
//! with 2 GiB of data.
#![allow(unsafe_code)]

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output};
use std::time::Duration;

use kjit_jit::{Limits, Value};
use kjit_midend::target::Target;

use crate::support::Guest;

const SOURCE: &str = "function @hook()
    function @f(word) -> i32 {\nentry(p: word):\n call () @hook\n x: i32 = load.4 p\n return x\n}";

fn alone(test: &str, body: fn()) -> Output {
    if std::env::var_os("KJIT_TEST_ALONE").is_some() {
        body();
        std::process::exit(0);
    }
    let limit = |resource, bytes| {
        // SAFETY: the limit is passed by a valid pointer.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }) };
    };
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", "--nocapture", &format!("process::{test}")])
        .env("KJIT_TEST_ALONE", "1");
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            limit(libc::RLIMIT_DATA, 2 << 30);
            limit(libc::RLIMIT_CORE, 0);
            Ok(())
        })
    };
    command.output().unwrap()
}

fn fault_in_a_host_function() {
    let crash = |_: &kjit_jit::Call| {
        // SAFETY: the point is to fault, and `raise` would not look like one.
        Ok(Value::Bits(unsafe { libc::strlen(std::hint::black_box(8 as _)) } as u128))
    };
    let _ = Guest::load(Target::X86_64, SOURCE, &[("hook", crash)]).call("f", &[0]);
}

#[test]
fn a_fault_in_host_code_reaches_the_earlier_handler() {
    let output = alone("a_fault_in_host_code_reaches_the_earlier_handler", || {
        extern "C" fn earlier(_: libc::c_int) {
            // More than the signal stack that Rust gives a thread.
            std::hint::black_box(&mut [0u8; 16 << 10]);
            // SAFETY: `_exit` may be called from a handler.
            unsafe { libc::_exit(33) }
        }
        // SAFETY: the handler has the type that `signal` expects.
        unsafe { libc::signal(libc::SIGSEGV, earlier as *const () as usize) };
        fault_in_a_host_function();
    });
    assert_eq!(output.status.code(), Some(33));
}

#[test]
fn a_fault_in_host_code_still_kills_the_process() {
    let output = alone("a_fault_in_host_code_still_kills_the_process", fault_in_a_host_function);
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn rust_still_reports_its_own_stack_overflow() {
    fn descend(depth: u64) -> u64 {
        if depth == u64::MAX { 0 } else { std::hint::black_box(descend(depth + 1)) }
    }
    let output = alone("rust_still_reports_its_own_stack_overflow", || {
        assert!(Guest::load(Target::X86_64, SOURCE, &[]).call("f", &[0]).is_err());
        descend(0);
    });
    assert!(String::from_utf8_lossy(&output.stderr).contains("has overflowed its stack"));
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}

#[test]
fn the_guest_can_end_the_process_with_exit() {
    let output = alone("the_guest_can_end_the_process_with_exit", || {
        let source =
            "function @exit(i32)\nfunction @f() {\nentry:\n call (i32) @exit, 34i32\n return\n}";
        let _ = Guest::load(Target::X86_64, source, &[]).call("f", &[]);
    });
    assert_eq!(output.status.code(), Some(34));
}

fn churn(modules: usize) {
    let work = move || {
        for (n, target) in Target::ALL.into_iter().cycle().take(modules / 8).enumerate() {
            let guest = Guest::load(target, SOURCE, &[("hook", |_| Ok(Value::VOID))]);
            guest
                .program
                .set_limits(Limits { timeout: Some(Duration::from_secs(600)), fuel: None });
            let cell = guest.program.allocate(4, 4).unwrap();
            guest.program.write(cell, &(n as u32).to_le_bytes()).unwrap();
            assert!(guest.call("f", &[0]).is_err());
            assert_eq!(guest.call("f", &[cell]).unwrap(), n as u64);
        }
    };
    [work; 8].map(std::thread::spawn).into_iter().for_each(|thread| thread.join().unwrap());
}

/// The number of mappings and the resident pages. No mapping is writable and executable.
fn footprint() -> (usize, usize) {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(!maps.contains(" rwx"), "{maps}");
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
    (maps.lines().count(), pages.split(' ').nth(1).unwrap().parse().unwrap())
}

#[test]
fn eight_threads_load_and_drop_modules_without_growth() {
    let output = alone("eight_threads_load_and_drop_modules_without_growth", || {
        let _kept: Vec<Guest> =
            Target::ALL.into_iter().map(|target| Guest::load(target, SOURCE, &[])).collect();
        churn(800);
        let before = footprint();
        churn(10_000);
        let after = footprint();
        eprintln!("{before:?} grew to {after:?}");
        // The C library may add an arena, of two mappings, for a thread that had not met the others
        // before.
        assert!(
            after.0 <= before.0 + 16 && after.1 <= before.1 + 256,
            "{before:?} grew to {after:?}"
        );
    });
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn threads_share_one_program() {
    for target in Target::ALL {
        let guest = Guest::load(target, SOURCE, &[("hook", |_| Ok(Value::VOID))]);
        let work = |n: u8| {
            let cell = guest.program.allocate(4, 4).unwrap();
            guest.program.write(cell, &[n]).unwrap();
            for _ in 0..200 {
                assert_eq!(guest.call("f", &[cell]).unwrap(), n.into());
                assert!(guest.call("f", &[0]).is_err());
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|n| drop(scope.spawn(move || work(n)))));
    }
}

#[test]
fn threads_wait_for_each_other_and_count_atomically() {
    let source = "data @count size 4 align 4
        function @f(i32) -> i32 {
        entry(each: i32):
            jump add(each)
        add(left: i32):
            old: i32 = atomic_add @count, 1i32
            fewer: i32 = sub left, 1i32
            switch fewer [0: wait] add(fewer)
        wait:
            seen: i32 = load.4.volatile @count
            switch seen [200000: done] wait
        done:
            return seen
        }";
    for target in Target::ALL {
        let guest = Guest::load(target, source, &[]);
        guest.program.set_limits(Limits { timeout: Some(Duration::from_secs(60)), fuel: None });
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(guest.call("f", &[50_000]).unwrap(), 200_000));
            }
        });
    }
}
