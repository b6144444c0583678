//! The guest's allocator. Its books are on the host's side, so no store by the guest can corrupt
//! them.

use std::ops::Range;

use rustc_hash::FxHashMap;

const PAGE: u64 = 4096;
const LARGEST: u64 = 1 << 40;

#[derive(Default)]
pub(super) struct Heap {
    /// The size that was asked for, and the size class, by address.
    live: FxHashMap<u64, (u64, u64)>,
    free: FxHashMap<u64, Vec<u64>>,
    /// Memory that has never been handed out, and is still zero.
    fresh: Range<u64>,
    grown: u64,
}

pub(super) struct Block {
    pub address: u64,
    pub reused: bool,
}

impl Heap {
    /// `grow` supplies a number of zeroed, page-aligned bytes.
    pub fn allocate(
        &mut self,
        size: u64,
        align: u64,
        grow: impl Fn(u64) -> Option<u64>,
    ) -> Option<Block> {
        if size.max(align) > LARGEST {
            return None;
        }
        let class = class_of(size.max(align));
        // As with `kmalloc`, a size that is a power of two is aligned to itself, up to a page.
        let align = align.next_power_of_two().max(class.min(PAGE));
        let reusable =
            self.free.get_mut(&class).and_then(|list| list.pop_if(|address| *address % align == 0));
        let address = match reusable {
            Some(address) => address,
            None => self.carve(class, align, grow)?,
        };
        self.live.insert(address, (size, class));
        Some(Block { address, reused: reusable.is_some() })
    }

    pub fn free(&mut self, address: u64) -> Option<()> {
        let (_, class) = self.live.remove(&address)?;
        self.free.entry(class).or_default().push(address);
        Some(())
    }

    pub fn size_of(&self, address: u64) -> Option<u64> {
        self.live.get(&address).map(|&(size, _)| size)
    }

    fn carve(&mut self, size: u64, align: u64, grow: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        if self.fresh.start.next_multiple_of(align) + size > self.fresh.end {
            // A large block gets memory of its own, so that what is left stays in use.
            if size >= 1 << 20 {
                return Some(grow((size + align).next_multiple_of(PAGE))?.next_multiple_of(align));
            }
            let bytes =
                (size + align).next_multiple_of(PAGE).max(self.grown.clamp(256 << 10, 16 << 20));
            let start = grow(bytes)?;
            self.fresh = start..start + bytes;
            self.grown += bytes;
        }
        let address = self.fresh.start.next_multiple_of(align);
        self.fresh.start = address + size;
        Some(address)
    }
}

/// Powers of two while they are small, and then four steps to each doubling.
fn class_of(size: u64) -> u64 {
    let power = size.max(16).next_power_of_two();
    if power <= 8 * PAGE { power } else { size.next_multiple_of(power / 8) }
}
