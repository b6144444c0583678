//! A list that grows behind a shared reference, so that its items stay borrowed while more are
//! added.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

const FIRST_SEGMENT_BITS: u32 = 8;

/// Each segment is twice as long as the one before, and none ever moves.
pub struct AppendOnly<T> {
    segments: [OnceLock<Box<[OnceLock<T>]>>; 24],
    len: AtomicU32,
}

impl<T> Default for AppendOnly<T> {
    fn default() -> Self {
        AppendOnly { segments: Default::default(), len: AtomicU32::new(0) }
    }
}

impl<T> AppendOnly<T> {
    pub fn len(&self) -> u32 {
        self.len.load(Ordering::Relaxed)
    }

    pub fn push(&self, item: T) -> u32 {
        let index = self.len.fetch_add(1, Ordering::Relaxed);
        let (segment, offset) = locate(index);
        let allocate = || {
            (0..1usize << (segment as u32 + FIRST_SEGMENT_BITS)).map(|_| OnceLock::new()).collect()
        };
        self.segments[segment].get_or_init(allocate)[offset].get_or_init(|| item);
        index
    }

    #[inline]
    pub fn get(&self, index: u32) -> &T {
        let (segment, offset) = locate(index);
        self.segments[segment]
            .get()
            .and_then(|items| items[offset].get())
            .expect("an index that `push` returned")
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len()).map(|index| self.get(index))
    }
}

#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = index + (1 << FIRST_SEGMENT_BITS);
    let top_bit = shifted.ilog2();
    ((top_bit - FIRST_SEGMENT_BITS) as usize, (shifted - (1 << top_bit)) as usize)
}
