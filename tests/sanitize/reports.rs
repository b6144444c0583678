//! What the library says of a bug, and of any other fault.

use kjit::{Error, ErrorKind, Fault, Jit, Module, Ptr, Result, Sanitizer, Target};

use crate::common;

fn source(target: Target, text: &str) -> Jit {
    common::jit(target).source("t.c", text)
}

/// The line of the error, and then each note with its own.
fn story(error: &Error) -> Vec<String> {
    let first = &error.diagnostics()[0];
    let tell = |it: &kjit::Diagnostic| {
        format!("{}: {}", it.location.as_ref().map_or(0, |place| place.line), it.message)
    };
    std::iter::once(first).chain(&first.notes).map(tell).collect()
}

#[test]
fn a_report_has_the_object_its_history_and_every_caller() -> Result<()> {
    let text = "#include <linux/slab.h>
        static inline int get(int *at) { return at[1]; }
        static noinline int middle(int *at) { return get(at) + 1; }
        static noinline int *make(void) { return kzalloc(12, GFP_KERNEL); }
        int outer(void) { int *block = make();
            kfree(block);
            return middle(block) + 1; }";
    for &target in Target::ALL {
        let error = source(target, text).sanitize().build()?.call::<i32>("outer", ()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Fault(Fault::Sanitizer(Sanitizer::Memory)));
        let expected = [
            "2: use after free: read of 4 bytes at offset 4 of a block of 12 bytes, in `get`",
            "3: called from `middle`",
            "7: called from `outer`",
            "6: it was freed here, in `outer`",
            "4: it was allocated here, in `make`, from `outer`",
        ];
        assert_eq!(story(&error), expected, "{target}");
    }
    Ok(())
}

#[test]
fn a_buffer_from_rust_is_watched_to_the_byte() -> Result<()> {
    for &target in Target::ALL {
        let module =
            source(target, "int at(char *p, int i) { return p[i]; }").sanitize().build()?;
        assert_eq!(module.call::<i32>("at", (&[1u8, 2, 3][..], 2))?, 3);
        let error = module.call::<i32>("at", (&[1u8, 2, 3][..], 3)).unwrap_err();
        assert!(
            error.message().contains("offset 3 of a buffer of 3 bytes from the host"),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn an_audit_reports_a_leak_once() -> Result<()> {
    let text = "#include <linux/slab.h>
        void *kept;
        void lose(void) { kept = kmalloc(5, GFP_KERNEL);
            kept = kmalloc(6, GFP_KERNEL); }";
    let module = source(Target::Armv7, text).sanitize().build()?;
    module.call::<()>("lose", ())?;
    let error = module.audit().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault(Fault::Sanitizer(Sanitizer::Leaks)));
    assert_eq!((error.diagnostics().len(), error.location().unwrap().line), (1, 3), "{error}");
    module.audit()
}

#[test]
fn every_fault_has_a_backtrace() -> Result<()> {
    let text = "#include <string.h>
        #define REAL __attribute__((noinline))
        void missing(void); void (*volatile nowhere)(void); volatile int size = 99;
        REAL int inner(int how, int *at) {
            if (how == 0) return *at;
            if (how == 1) missing();
            if (how == 2) nowhere();
            if (how == 3) memset(at, 0, size);
            if (how == 4) __builtin_trap();
            return size / (how - 5); }
        REAL int middle(int how) { volatile char a[5000]; a[how] = 1; return inner(how, 0) + a[1]; }
        int outer(int how) { return middle(how) + 1; }";
    for &target in Target::ALL {
        let module = source(target, text).build()?;
        for how in 0..6 {
            let story = story(&module.call::<i32>("outer", (how,)).unwrap_err());
            assert!(story[0].starts_with(&format!("{}: ", 5 + how)), "{target}: {story:?}");
            let callers = ["11: called from `middle`", "12: called from `outer`"];
            assert_eq!(story[1..3], callers, "{target}: {story:?}");
        }
    }
    Ok(())
}

#[test]
fn a_smashed_return_address_gets_a_line() -> Result<()> {
    let text = "#define REAL __attribute__((noinline))
        REAL void fill(volatile long *at, long word) { for (int i = 0; i < 6; i++) at[i] = word; }
        static REAL int victim(long word) { long two[2]; fill(two, word); return two[0]; }
        REAL int middle(long word) { volatile long a[32]; a[0] = 0; return victim(word) + a[0]; }
        int outer(long word) { return middle(word) + 1; }";
    for &target in Target::ALL {
        let module = source(target, text).build()?;
        let all_bytes = i64::from_le_bytes([0x70; 8]) >> (64 - 8 * target.pointer_size());
        for word in [0x7070, all_bytes] {
            let error = module.call::<i32>("outer", (word,)).unwrap_err();
            assert!(error.message().contains("the stack was overwritten"), "{target}: {error}");
            assert!((3..=5).contains(&error.location().unwrap().line), "{target}: {error}");
        }
    }
    Ok(())
}

/// The map's entries fill the erase block, so only the bound on their offset ends the scan.
#[test]
#[ignore = "needs the kernel trees"]
fn scpart_without_its_bounds_check_fails_at_the_bad_read() -> Result<()> {
    const BLOCK: usize = 0x1000;
    const FILE: &str = "drivers/mtd/parsers/scpart.c";
    let scan = |target, text: &str| -> Result<i32> {
        let jit =
            common::jit(target).compile_commands(common::kernel_tree(target)).flags_from(FILE);
        let jit = jit.source("scpart.c", text).sanitize().mock("mtd_block_isbad", |_| Ok(false));
        let read = |call: &kjit::Call| {
            let mut image = [1; BLOCK];
            image[..10].copy_from_slice(b"SCFLMAPOK\0");
            call.set(call.arg(3)?, "", call.arg::<usize>(2)?)?;
            call.write(call.arg(4)?, &image[..call.arg(2)?]).map(|()| 0)
        };
        let module: Module = jit.mock("mtd_read", read).build()?;
        let (mtd, map): (Ptr, Ptr) =
            (module.alloc("struct mtd_info")?, module.alloc("struct sc_part_desc *")?);
        module.set(mtd, "size", BLOCK)?;
        module.set(mtd, "erasesize", BLOCK)?;
        module.call("scpart_find_partmap", (mtd, map))
    };
    for &target in Target::ALL {
        let text =
            std::fs::read_to_string(common::kernel_tree(target).join("source").join(FILE)).unwrap();
        assert_eq!(scan(target, &text)?, 170, "{target}");
        let unbounded = text.replace("offs < master->erasesize - sizeof(*tmpdesc);", ";");
        let error = scan(target, &unbounded).unwrap_err();
        let place = error.location().unwrap();
        assert!(error.message().contains("offset 4096 of a block of 4096 bytes"), "{error}");
        assert!(place.text.as_ref().unwrap().contains("pdesc->part_bytes !="), "{error}");
    }
    Ok(())
}
