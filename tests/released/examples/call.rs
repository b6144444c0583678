//! Compiles a string and a file, and calls their functions with checked signatures.

use kjit::{Jit, Target};

const CHECKSUM: &str = "
#include <linux/types.h>

static u16 checksum(const u8 *bytes, size_t length)
{
	u16 sum = 0;

	while (length--)
		sum = (sum << 1 | sum >> 15) + *bytes++;
	return sum;
}";

pub fn main() -> kjit::Result<()> {
    // ARM code is interpreted, so it needs no `unsafe`.
    let module = Jit::new(Target::Armv7)
        .source("checksum.c", CHECKSUM)
        .file(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/examples/long.c"))
        .build()?;

    let packet = b"kernel";
    println!("checksum: {:#x}", module.call::<u16>("checksum", (packet, packet.len()))?);
    println!("block 3 starts at {}", module.call::<i64>("block_start", (3, 4096))?);

    // A mistake is an error, and so is a fault in the C.
    println!("{}", module.call::<u16>("checksum", (packet,)).unwrap_err());
    println!("{}", module.call::<u16>("checksum", (kjit::Ptr::NULL, 4)).unwrap_err());
    Ok(())
}
