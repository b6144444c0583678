//! Tests a static function of `flash_map.c` over a mocked flash, on all four targets.
//!
//! `cargo test --example flash_test` runs the tests, and `cargo run --example flash_test` shows one
//! scan.

#![allow(unsafe_code)]

use kjit::{Jit, Module, Ptr, Result, Target};

const BLOCK: usize = 4096;
const EIO: i32 = 5;

#[derive(Clone, Copy, Default)]
struct Flash {
    map_block: Option<usize>,
    bad_block: Option<usize>,
    unreadable_byte: Option<usize>,
}

impl Flash {
    fn contents(self) -> Vec<u8> {
        let mut bytes = vec![0xff; 4 * BLOCK];
        if let Some(block) = self.map_block {
            let slots: [u32; 6] = [1, 0, 0x1000, 2, 0x1000, 0x3000];
            let map = [b"PARTMAP\0", slots.map(u32::to_le_bytes).as_flattened()].concat();
            bytes[block * BLOCK..][..map.len()].copy_from_slice(&map);
        }
        bytes
    }

    fn build(self, target: Target) -> Result<Module> {
        let contents = self.contents();
        // SAFETY: the file under test is trusted as any linked C would be.
        unsafe { Jit::new(target).allow_native() }
            .file(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/flash_map.c"))
            .sanitize()
            .mock("flash_block_is_bad", move |call| {
                Ok(self.bad_block == Some(call.arg::<usize>(1)? / BLOCK))
            })
            .mock("flash_read", move |call| {
                let from: usize = call.arg(1)?;
                let range = from..from + call.arg::<usize>(2)?;
                if self.unreadable_byte.is_some_and(|byte| range.contains(&byte)) {
                    return Ok(-EIO);
                }
                call.write(call.arg(3)?, &contents[range])?;
                Ok(0)
            })
            .build()
    }
}

/// What `find_map` returns, and the map that it stores.
fn find_map(module: &Module) -> Result<(i32, Ptr)> {
    let flash = module.alloc("struct flash")?;
    module.set(flash, "name", "nor0")?;
    module.set(flash, "size", 4 * BLOCK)?;
    module.set(flash, "block_size", BLOCK)?;
    let map = module.alloc("struct slot *")?;
    Ok((module.call("find_map", (flash, map))?, module.get(map, "")?))
}

fn main() -> Result<()> {
    let module = Flash { map_block: Some(2), ..Flash::default() }.build(Target::Armv4t)?;
    let (count, map) = find_map(&module)?;
    print!("{}", module.take_log());
    for slot in 0..count {
        println!(
            "partition {slot} has {} bytes",
            module.get::<u32>(map, &format!("[{slot}].bytes"))?
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENOENT: i32 = 2;
    const ENOMEM: i32 = 12;
    const GOOD: Flash = Flash { map_block: Some(2), bad_block: None, unreadable_byte: None };

    fn fails_cleanly(flash: Flash, failing_allocation: u64, error: i32) -> Result<()> {
        for &target in Target::ALL {
            let module = flash.build(target)?;
            module.fail_allocation(failing_allocation);
            assert_eq!(find_map(&module)?, (-error, Ptr::NULL), "{target}");
            assert!(module.leaks().is_empty(), "{target}: {:?}", module.leaks());
        }
        Ok(())
    }

    #[test]
    fn the_map_is_found() -> Result<()> {
        for &target in Target::ALL {
            let module = GOOD.build(target)?;
            let (count, map) = find_map(&module)?;
            assert_eq!((count, module.get::<u32>(map, "[1].bytes")?), (2, 0x3000));
            assert_eq!(module.take_log(), "nor0: 2 partitions at 0x2000\n");
            assert_eq!(module.leaks().len(), 1);
            module.kfree(map)?;
            assert!(module.leaks().is_empty());
        }
        Ok(())
    }

    #[test]
    fn a_bad_block_ends_the_scan() -> Result<()> {
        fails_cleanly(Flash { bad_block: Some(1), ..GOOD }, 0, ENOENT)
    }

    #[test]
    fn a_read_error_is_passed_on() -> Result<()> {
        fails_cleanly(Flash { unreadable_byte: Some(2 * BLOCK + 100), ..GOOD }, 0, EIO)
    }

    #[test]
    fn without_the_magic_there_is_no_map() -> Result<()> {
        fails_cleanly(Flash::default(), 0, ENOENT)
    }

    #[test]
    fn a_failed_allocation_is_reported() -> Result<()> {
        fails_cleanly(GOOD, 1, ENOMEM)
    }
}
