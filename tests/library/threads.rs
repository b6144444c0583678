//! Modules and handles on several threads.

use std::thread;

use kjit::{ErrorKind, Fault, Function, Jit, Module, Target};

use crate::{common, on_every_target, refused};

#[test]
fn the_public_types_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Jit, Module, Function<(kjit::Ptr,), u64>, kjit::Error)>();
}

#[test]
fn threads_share_a_handle_and_fault_apart() {
    on_every_target("int offset(int); int ratio(int a, int b) { return offset(a) / b; }", |jit| {
        let module =
            jit.host_function("offset", |call| call.arg::<i32>(0).map(|a| a + 1000)).build()?;
        let ratio = &module.function::<(i32, i32), i32>("ratio")?;
        thread::scope(|scope| {
            for divisor in 1..=4 {
                scope.spawn(move || {
                    for dividend in 0..200 {
                        assert_eq!(
                            ratio.call((dividend, divisor)).unwrap(),
                            (dividend + 1000) / divisor
                        );
                        refused(
                            ratio.call((dividend, 0)),
                            ErrorKind::Fault(Fault::DivisionByZero),
                            "`ratio`",
                        );
                    }
                });
            }
        });
        Ok(())
    });
}

/// Eight threads build, call and drop `count` modules between them.
fn churn(count: usize) {
    let work = |thread: usize| {
        for number in (thread..count).step_by(8) {
            let source = format!(
                "void *malloc(__SIZE_TYPE__); int id(int); int f(int x) {{ return !malloc(99) + id(x) * {number}; }}"
            );
            let jit = common::jit(Target::ALL[number / 8 % 4]).source("a.c", source);
            let module = jit.mock("id", |call| call.arg::<i32>(0)).build().unwrap();
            assert_eq!(module.call::<usize>("f", (3,)).unwrap(), 3 * number);
        }
    };
    thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
}

#[test]
fn threads_build_and_drop_modules() {
    churn(64);
}

#[test]
#[ignore = "measures the whole process, so it must run alone"]
fn dropped_modules_leave_no_memory_or_mappings() {
    let read = |name: &str| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
    let usage = || {
        (
            read("maps").lines().count(),
            read("statm").split(' ').nth(1).unwrap().parse::<usize>().unwrap(),
        )
    };
    churn(400);
    let (mappings, pages) = usage();
    churn(common::sample_size(2000));
    let (later_mappings, later_pages) = usage();
    println!("mappings: {mappings} -> {later_mappings}; resident pages: {pages} -> {later_pages}");
    assert!(later_mappings <= mappings + 32 && later_pages <= pages + 1024);
}
