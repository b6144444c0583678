//! Gives a page of a program's memory a second address, as a kernel's page tables can.
//!
//! While it has one, the page lives in a file in memory, which the host maps at both.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::{MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::{Machine, Program};
use crate::fault::{Fault, FaultKind};
use crate::link::PAGE;

/// Each may cost two of the 65,530 mappings that Linux allows a process.
const MOST_PAGES: usize = 24 << 10;

#[derive(Default)]
pub(super) struct Aliases {
    file: Option<File>,
    end: u64,
    /// Where in the file each page is that shares its contents.
    offsets: FxHashMap<u64, u64>,
    /// The page that each alias stands for.
    originals: FxHashMap<u64, u64>,
    /// How many aliases each of those has.
    counts: FxHashMap<u64, u32>,
}

impl Program {
    /// Makes the page at `to` the same memory as the one at `from`, until [`Program::unalias`].
    pub fn alias(&self, to: u64, from: u64) -> Result<(), Fault> {
        self.alias_unguarded(to, from)?;
        self.guard().map_or(Ok(()), |guard| guard.alias(self, to, Some(from)))
    }

    /// Gives a page memory of its own again, which is zero.
    pub fn unalias(&self, page: u64) -> Result<(), Fault> {
        self.unalias_unguarded(page)?;
        self.guard().map_or(Ok(()), |guard| guard.alias(self, page, None))
    }

    pub fn alias_unguarded(&self, to: u64, from: u64) -> Result<(), Fault> {
        let aliases = &mut *self.aliases();
        let from = aliases.originals.get(&from).copied().unwrap_or(from);
        let is_taken = aliases.originals.contains_key(&to) || aliases.counts.contains_key(&to);
        if is_taken || to == from || !(to | from).is_multiple_of(PAGE) {
            return Err(FaultKind::WildAddress.into());
        }
        let (contents, _) = (self.writable_page(from)?, self.writable_page(to)?);
        let file = aliases.file.take().map_or_else(new_file, Ok).map_err(Fault::host)?;
        let file = aliases.file.insert(file);
        let offset = match aliases.offsets.get(&from) {
            Some(&offset) => offset,
            None if aliases.offsets.len() >= MOST_PAGES => Err(FaultKind::OutOfMemory)?,
            None => {
                let offset = aliases.end;
                file.write_all_at(&contents, offset).map_err(Fault::host)?;
                self.replace_page(from, Some((file, offset)))?;
                aliases.end += PAGE;
                aliases.offsets.insert(from, offset);
                offset
            }
        };
        self.replace_page(to, Some((file, offset)))?;
        aliases.originals.insert(to, from);
        *aliases.counts.entry(from).or_default() += 1;
        Ok(())
    }

    pub fn unalias_unguarded(&self, page: u64) -> Result<(), Fault> {
        let aliases = &mut *self.aliases();
        let Some(from) = aliases.originals.remove(&page) else { return Ok(()) };
        self.replace_page(page, None)?;
        if *aliases.counts.entry(from).and_modify(|count| *count -= 1).or_default() > 0 {
            return Ok(());
        }
        let contents = self.writable_page(from)?;
        self.replace_page(from, None)?;
        aliases.counts.remove(&from);
        aliases.offsets.remove(&from);
        if aliases.offsets.is_empty() {
            *aliases = Aliases::default();
        }
        self.write_unguarded(from, &contents)
    }

    fn aliases(&self) -> MutexGuard<'_, Aliases> {
        self.0.aliases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Its contents, once it has shown itself to be memory that the program may write.
    fn writable_page(&self, page: u64) -> Result<[u8; PAGE as usize], Fault> {
        let mut contents = [0; PAGE as usize];
        self.read_unguarded(page, &mut contents)?;
        self.write_unguarded(page, &contents).map(|()| contents)
    }

    /// Puts a page of a file, or else zeros, in the place of one that has passed `writable_page`.
    #[allow(unsafe_code)]
    fn replace_page(&self, page: u64, with: Option<(&File, u64)>) -> Result<(), Fault> {
        let (flags, file, offset) = match with {
            Some((file, offset)) => (libc::MAP_SHARED, file.as_raw_fd(), offset),
            None => (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0),
        };
        let replace = |at: *mut u8| {
            let (flags, access) = (flags | libc::MAP_FIXED, libc::PROT_READ | libc::PROT_WRITE);
            // SAFETY: the page is the program's to write, it is as large as the host's, and no
            // slice of it is alive. It stays readable and writable.
            match unsafe { libc::mmap(at.cast(), PAGE as _, access, flags, file, offset as _) } {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        };
        match &self.0.machine {
            Machine::Native(_) => replace(page as *mut u8),
            Machine::Interpreted(interpreter) => interpreter.with_fixed(page as u32, replace),
        }
        .map_err(Fault::host)
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn new_file() -> io::Result<File> {
    // SAFETY: this only asks.
    if unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64 != PAGE {
        return Err(io::Error::other("the host's pages are not of 4 KiB"));
    }
    // SAFETY: the name ends in a zero.
    match unsafe { libc::memfd_create(c"kjit".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        descriptor => Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(descriptor) }),
    }
}

#[cfg(not(target_os = "linux"))]
fn new_file() -> io::Result<File> {
    Err(io::Error::other("the host is not Linux"))
}
