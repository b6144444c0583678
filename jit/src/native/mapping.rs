//! Anonymous memory that is unmapped on drop, and that is never writable and executable at once.

use std::io;
use std::ops::Range;

use memmap2::{MmapOptions, MmapRaw};

/// The processor's mode while the guest runs. 32-bit code needs all of its memory below 4 GiB.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Long,
    Compatibility,
}

#[derive(Clone, Copy)]
pub(super) enum Protection {
    None,
    Read,
    Execute,
}

/// It starts readable, writable and zero.
pub(super) struct Mapping {
    range: Range<u64>,
    /// memmap2 cannot ask for an address below 4 GiB, so the mappings for 32-bit code are made and
    /// unmapped here.
    owner: Option<MmapRaw>,
}

impl Mapping {
    pub fn new(size: u64, mode: Mode) -> io::Result<Mapping> {
        if mode == Mode::Long {
            let owner = MmapRaw::from(MmapOptions::new().len(size as usize).map_anon()?);
            let start = owner.as_ptr() as u64;
            return Ok(Mapping { range: start..start + size, owner: Some(owner) });
        }
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        match unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                size as usize,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            )
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Mapping { range: start as u64..start as u64 + size, owner: None }),
        }
    }

    /// `size` usable bytes, with `fence` inaccessible ones on either side.
    pub fn fenced(size: u64, fence: u64, mode: Mode) -> io::Result<Mapping> {
        let mapping = Mapping::new(size + 2 * fence, mode)?;
        mapping.protect(mapping.start()..mapping.start() + fence, Protection::None)?;
        mapping.protect(mapping.end() - fence..mapping.end(), Protection::None)?;
        Ok(mapping)
    }

    pub fn start(&self) -> u64 {
        self.range.start
    }

    pub fn end(&self) -> u64 {
        self.range.end
    }

    /// For filling the memory in, before any of it is protected.
    pub fn bytes_mut(&mut self, range: Range<u64>) -> &mut [u8] {
        let length = self.length_of(&range);
        // SAFETY: the range is inside the mapping, which is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(range.start as *mut u8, length) }
    }

    pub fn protect(&self, range: Range<u64>, protection: Protection) -> io::Result<()> {
        let flags = match protection {
            Protection::None => libc::PROT_NONE,
            Protection::Read => libc::PROT_READ,
            Protection::Execute => libc::PROT_READ | libc::PROT_EXEC,
        };
        // SAFETY: the range is inside the mapping, and no slice of that is alive.
        let failed = !range.is_empty()
            && unsafe { libc::mprotect(range.start as _, self.length_of(&range), flags) } != 0;
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    fn length_of(&self, range: &Range<u64>) -> usize {
        assert!(self.start() <= range.start && range.start <= range.end && range.end <= self.end());
        (range.end - range.start) as usize
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.owner.is_none() {
            // SAFETY: this is the whole of a mapping that `new` made, and nothing borrows it.
            unsafe { libc::munmap(self.start() as _, self.length_of(&self.range)) };
        }
    }
}
