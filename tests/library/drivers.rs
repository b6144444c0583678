//! Unmodified files of Linux 6.12, called from Rust and from the command.

use std::sync::mpsc;
use std::time::Duration;

use kjit::{Jit, Module, Ptr, Result, Target};

use crate::common;

const EIO: i32 = 5;
const ENOMEM: i32 = 12;
const ETIMEDOUT: i32 = 110;

fn driver(target: Target, file: &str) -> Jit {
    common::jit(target).compile_commands(common::kernel_tree(target)).file(file)
}

const BLOCK: usize = 0x2000;

#[derive(Clone, Copy)]
struct Flash {
    has_magic: bool,
    bad_block: Option<usize>,
    unreadable_byte: Option<usize>,
}

const GOOD: Flash = Flash { has_magic: true, bad_block: None, unreadable_byte: None };

/// `scpart.c` over four blocks, of which the third has a map of two partitions.
fn scpart(target: Target, flash: Flash) -> Result<Module> {
    let mut contents = vec![0xff; 4 * BLOCK];
    if flash.has_magic {
        contents[2 * BLOCK..][..10].copy_from_slice(b"SCFLMAPOK\0");
    }
    let map = [1u32, 0, 0x1000, 2, 0x1000, 0x7000].map(u32::to_le_bytes);
    contents[2 * BLOCK + 0x800..][..24].copy_from_slice(map.as_flattened());
    driver(target, "drivers/mtd/parsers/scpart.c")
        .mock("mtd_block_isbad", move |call| {
            Ok(flash.bad_block == Some(call.arg::<usize>(1)? / BLOCK))
        })
        .mock("mtd_read", move |call| {
            let (from, length): (usize, usize) = (call.arg(1)?, call.arg(2)?);
            if flash.unreadable_byte.is_some_and(|byte| (from..from + length).contains(&byte)) {
                return Ok(-EIO);
            }
            call.set(call.arg(3)?, "", length)?;
            call.write(call.arg(4)?, &contents[from..from + length]).map(|()| 0)
        })
        .build()
}

fn find_partmap(module: &Module) -> Result<(i32, Ptr)> {
    let (mtd, map) = (module.alloc("struct mtd_info")?, module.alloc("struct sc_part_desc *")?);
    module.set(mtd, "size", 4 * BLOCK)?;
    module.set(mtd, "erasesize", BLOCK)?;
    Ok((module.call("scpart_find_partmap", (mtd, map))?, module.get(map, "")?))
}

#[test]
#[ignore = "needs the kernel trees"]
fn scpart_finds_its_map() -> Result<()> {
    for &target in Target::ALL {
        let module = scpart(target, GOOD)?;
        let (count, map) = find_partmap(&module)?;
        assert_eq!((count, module.get::<u32>(map, "[1].part_bytes")?), (2, 0x7000), "{target}");
        assert_eq!(
            module.take_log(),
            "scpart: Valid 'SC PART MAP' (2 partitions) found at 0x4000\n"
        );
        assert_eq!(module.leaks().len(), 1);
        module.kfree(map)?;

        for allocation in [1, 2] {
            module.fail_allocation(allocation);
            assert_eq!(find_partmap(&module)?, (-ENOMEM, Ptr::NULL), "{target}");
        }
        assert!(module.leaks().is_empty(), "{target}: {:?}", module.leaks());
    }
    Ok(())
}

#[test]
#[ignore = "needs the kernel trees"]
fn scpart_fails_without_a_leak() -> Result<()> {
    for &target in Target::ALL {
        for (flash, result) in [
            (Flash { bad_block: Some(1), ..GOOD }, 0),
            (Flash { has_magic: false, ..GOOD }, 0),
            (Flash { unreadable_byte: Some(2 * BLOCK + 0x800), ..GOOD }, -EIO),
        ] {
            let module = scpart(target, flash)?;
            assert_eq!(find_partmap(&module)?, (result, Ptr::NULL), "{target}");
            assert!(
                module.take_log().contains("No valid") && module.leaks().is_empty(),
                "{target}"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the kernel trees"]
fn a_watchdog_polls_until_it_is_ready_or_times_out() -> Result<()> {
    const BASE: u64 = 0x4000_3000;
    const STATUS: u64 = BASE + 0x0c;
    const RELOAD_KEY: u64 = 0xaaaa;
    for &target in Target::ALL {
        let module = driver(target, "drivers/watchdog/stm32_iwdg.c").build()?;
        let device = module.alloc("struct stm32_iwdg")?;
        module.set(device, "regs", Ptr::new(BASE))?;
        module.set(device, "rate", 32_000)?;
        module.set(device, "wdd.driver_data", device)?;
        module.set(device, "wdd.timeout", 8)?;
        module.set(device, "wdd.max_hw_heartbeat_ms", 30_000)?;

        let start = |mut busy_reads: u32| {
            let (sender, writes) = mpsc::channel();
            module.on_register_access(move |access| {
                access.written.inspect(|&value| sender.send(value).unwrap());
                busy_reads = busy_reads.saturating_sub((access.address == STATUS).into());
                (busy_reads > 0).into()
            });
            let before = module.elapsed();
            let result: i32 = module.call("stm32_iwdg_start", (module.field(device, "wdd")?,))?;
            Ok::<_, kjit::Error>((
                result,
                writes.try_iter().last() == Some(RELOAD_KEY),
                module.elapsed() - before,
            ))
        };
        let (result, reloaded, waited) = start(4)?;
        assert!(
            result == 0 && reloaded && !waited.is_zero() && waited < Duration::from_millis(5),
            "{target}"
        );
        let (result, reloaded, waited) = start(u32::MAX)?;
        assert!(
            result == -ETIMEDOUT && !reloaded && waited >= Duration::from_millis(100),
            "{target}"
        );
        assert!(module.take_log().contains("Fail to set prescaler"), "{target}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the kernel trees"]
fn the_command_runs_a_file_that_includes_a_kernel_file() {
    let tree = common::kernel_tree(Target::X86_64);
    let run = |file: &str, main: &str| {
        let source = format!("#include \"{}\"\n{main}", tree.join("source").join(file).display());
        let outcome = common::kjit_with_input(&["run", "-p", tree.to_str().unwrap(), "-"], &source);
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        outcome.stdout
    };
    let validity = r#"int main(void) { struct sc_part_desc good = { 1, 2, 3 }, erased = { 1, ~0u, 3 };
        printk("%u %u", scpart_desc_is_valid(&good), scpart_desc_is_valid(&erased)); return 0; }"#;
    assert_eq!(run("drivers/mtd/parsers/scpart.c", validity), "1 0");
    let sorting = r#"int printf(const char *, ...);
        static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
        int main(void) { int v[] = { 5, 3, 9, 1, 7 }; sort(v, 5, sizeof(int), order, NULL);
            for (int i = 0; i < 5; i++) printf("%d", v[i]); return 0; }"#;
    assert_eq!(run("lib/sort.c", sorting), "13579");
    let snippet =
        common::kjit(&["run", "-p", tree.to_str().unwrap(), "lib/math/gcd.c", "-e", "gcd(12, 18)"]);
    assert_eq!(snippet.stdout, "6\n", "{}", snippet.stderr);
}

#[test]
#[ignore = "needs the kernel trees"]
fn a_sample_of_kernel_files_load_as_modules() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut failures = Vec::new();
    for &target in Target::ALL {
        let database =
            std::fs::read(common::kernel_tree(target).join("compile_commands.json")).unwrap();
        let entries: Vec<serde_json::Value> = serde_json::from_slice(&database).unwrap();
        let files = entries.iter().filter_map(|entry| entry["file"].as_str());
        let drivers = files.filter(|file| file.contains("/drivers/") && file.ends_with(".c"));
        for file in random.choose_multiple(drivers, common::sample_size(2)) {
            // A few files include headers that only a full build generates.
            let error = driver(target, file)
                .build()
                .err()
                .filter(|error| !error.message().contains("cannot find the header"));
            failures.extend(error.map(|error| format!("{file} on {target}: {error}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
