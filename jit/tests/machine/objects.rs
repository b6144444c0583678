//! Objects and listings.

use std::process::Command;

use kjit_jit::{Compiled, compile, disassemble, write_object};
use kjit_midend::ir::Module;
use kjit_midend::target::{Target, Unrestricted};
use object::{Object, ObjectSymbol};

use crate::linking::SYMBOLS;
use crate::support::module;

const CALLER: &str = "function @used()\nfunction @unused()
    function @f(word) {\nentry(p: word):\n call () @used\n store.4 p, 1i32\n return\n}";

fn compiled(target: Target, source: &str) -> (Module, Compiled) {
    let module = module(target, source);
    let compiled = compile(&module, true, &Unrestricted).unwrap();
    (module, compiled)
}

#[test]
fn an_object_needs_only_what_its_code_uses() {
    for target in Target::ALL {
        let (module, compiled) = compiled(target, CALLER);
        let bytes = write_object(&module, &compiled).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let undefined = file
            .symbols()
            .filter(|symbol| symbol.is_undefined())
            .map(|symbol| symbol.name().unwrap());
        assert_eq!(undefined.collect::<Vec<_>>(), ["used"], "{target}");
    }
}

#[test]
fn a_listing_shows_source_lines_and_callees() {
    for target in Target::ALL {
        let (module, compiled) = compiled(target, CALLER);
        let listing = disassemble(&module, &compiled);
        let call = listing.lines().find(|line| line.ends_with("; used")).expect(&listing);
        assert!(call.contains(if target.back_end.is_arm() { "bl " } else { "call " }), "{listing}");
        assert!(
            listing.starts_with("f:\n") && listing.contains("; test.c:2: statement 2\n"),
            "{listing}"
        );
    }
}

#[test]
#[ignore = "needs gcc, its i686 and armel cross compilers, and qemu-user"]
fn gnu_ld_links_an_object_without_a_warning() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    for target in Target::ALL {
        let (gcc, flag, runner) = match target {
            Target::X86_64 => ("gcc", "-pie", "env"),
            Target::I686 => ("i686-linux-gnu-gcc", "-static", "env"),
            _ => ("arm-linux-gnueabi-gcc", "-static", "qemu-arm"),
        };
        let (module, compiled) = compiled(target, SYMBOLS);
        let (object, program) =
            (folder.join(format!("symbols-{target}.o")), folder.join(format!("symbols-{target}")));
        std::fs::write(&object, write_object(&module, &compiled).unwrap()).unwrap();
        let linked = Command::new(gcc)
            .args([flag, "-Wl,--fatal-warnings", "-o"])
            .args([&program, &object])
            .output()
            .unwrap();
        assert!(linked.status.success(), "{target}: {}", String::from_utf8_lossy(&linked.stderr));
        assert_eq!(
            Command::new(runner).arg(&program).status().unwrap().code(),
            Some(42),
            "{target}"
        );
    }
}
