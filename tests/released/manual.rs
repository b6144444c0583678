//! The Rust fragments of the README and of the library's page, each with the C that it implies.

use std::time::Duration;

use kjit::{Call, Callback, Jit, OptLevel, Policy, Ptr, Result, Target};

use crate::common;

const FLASH: &str = r#"
#include <linux/string.h>
struct part { unsigned id, part_bytes; };
struct mtd_info { const char *name; unsigned erasesize; int (*_read)(void); };
struct part parts[2] = { { 1, 16 }, { 2, 32 } };
int retries;
extern int supplied;
int mtd_read(struct mtd_info *, long long from, size_t length, size_t *retlen, void *bytes);

struct part *map(void) { return parts; }
int sum(struct mtd_info *mtd) { return mtd->erasesize + mtd->_read() + retries + supplied; }
unsigned long long hash(unsigned long long key) { return key * 3; }
char *lookup(const char *name, char *buffer, int size) { return strncpy(buffer, name, size); }
int second_byte(void)
{
	unsigned char bytes[2];
	size_t length;

	return mtd_read(0, 4, 2, &length, bytes) ?: length * 1000 + bytes[1];
}"#;

fn read_from(flash: Vec<u8>) -> impl FnMut(&Call) -> Result<i32> + Send {
    move |call| {
        let (from, length): (usize, usize) = (call.arg(1)?, call.arg(2)?);
        call.set(call.arg(3)?, "", length)?;
        call.write(call.arg(4)?, &flash[from..][..length])?;
        Ok(0)
    }
}

#[test]
fn calls_objects_and_mocks() -> Result<()> {
    let module = Jit::new(Target::Armv4t)
        .source("flash.c", FLASH)
        .flags(["-DUNUSED"])
        .opt_level(OptLevel::Os)
        .policy(Policy::Kernel)
        .timeout(Duration::from_secs(60))
        .fuel(1_000_000)
        .define_global("supplied")
        .export("sum")
        .mock("mtd_read", read_from((10..20).collect()))
        .build()?;
    assert_eq!(module.call::<i32>("second_byte", ())?, 2015);

    let mut buffer = [0u8; 64];
    let name: String = module.call("lookup", ("nor0", &mut buffer, 64))?;
    assert_eq!(&buffer[..5], b"nor0\0");
    assert_eq!(name, "nor0");

    let mtd = module.alloc("struct mtd_info")?;
    module.set(mtd, "erasesize", 0x20000)?;
    module.set(mtd, "name", "nor0")?;
    module.set(mtd, "_read", Callback::new(|_| 0))?;
    module.set_global("retries", 1)?;
    assert_eq!(module.call::<i32>("sum", (mtd,))?, 0x20001);
    let map: Ptr = module.call("map", ())?;
    let size: u32 = module.get(map, "[1].part_bytes")?;
    assert_eq!(size, 32);

    module.advance_clock(Duration::from_secs(2));
    assert_eq!(module.elapsed(), Duration::from_secs(2));
    assert_eq!(module.take_log() + &module.take_output(), "");
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn typed_handles() -> Result<()> {
    let module = common::jit(Target::HOST).source("flash.c", FLASH).c_library().build()?;
    let hash = module.function::<(u64,), u64>("hash")?;
    assert_eq!(hash.call((5,))?, 15);
    let bare = hash.bare().unwrap();
    // SAFETY: `hash` touches no memory, and its handle keeps the code alive.
    assert_eq!(unsafe { bare(7) }, 21);
    Ok(())
}

#[test]
#[ignore = "needs the armv4t kernel tree"]
fn a_driver_over_a_mocked_flash() -> Result<()> {
    let mut flash = vec![0xff; 0x20000];
    flash[..10].copy_from_slice(b"SCFLMAPOK\0");
    flash[0x800..][..12].copy_from_slice([1u32, 0, 0x1000].map(u32::to_le_bytes).as_flattened());
    let module = Jit::new(Target::Armv4t)
        .compile_commands(common::kernel_tree(Target::Armv4t))
        .file("drivers/mtd/parsers/scpart.c")
        .mock("mtd_block_isbad", |_| 0)
        .mock("mtd_read", read_from(flash))
        .build()?;
    let mtd = module.alloc("struct mtd_info")?;
    module.set(mtd, "erasesize", 0x20000)?;
    module.set(mtd, "size", 0x20000)?;
    let found: i32 =
        module.call("scpart_find_partmap", (mtd, module.alloc("struct sc_part_desc *")?))?;
    assert_eq!(found, 1);
    Ok(())
}
