//! Interns the text of every token, so that tokens compare as integers.
//!
//! Threads share one table, and finding a name takes no lock. A name's number depends on which
//! thread came first, so nothing may be ordered by it, nor by walking a hash map of names.

use std::hash::Hasher;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use cranelift_entity::entity_impl;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::append_only::AppendOnly;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) u32);
entity_impl!(Name);

const FIRST_TABLE_SLOTS: usize = 2048;
const GROWTH: usize = 4;

pub struct Names {
    texts: AppendOnly<SmallVec<[u8; 32]>>,
    /// Open-addressed tables, each larger than the last. A slot has a hash above a name's number
    /// plus one.
    tables: [OnceLock<Box<[AtomicU64]>>; 12],
    current: AtomicUsize,
    inserting: Mutex<()>,
}

impl Names {
    /// The first names are numbered in order from zero.
    pub(crate) fn starting_with(first: &[&str]) -> Names {
        let names = Names {
            texts: AppendOnly::default(),
            tables: Default::default(),
            current: AtomicUsize::new(0),
            inserting: Mutex::new(()),
        };
        for text in first {
            names.intern(text);
        }
        names
    }

    pub fn intern(&self, text: &str) -> Name {
        self.intern_bytes(text.as_bytes())
    }

    /// The text of an identifier. Only a literal or a path can be other than UTF-8.
    pub fn text(&self, name: Name) -> &str {
        std::str::from_utf8(self.bytes(name)).unwrap_or("\u{fffd}")
    }

    #[inline]
    pub(crate) fn bytes(&self, name: Name) -> &[u8] {
        self.texts.get(name.0)
    }

    pub(crate) fn len(&self) -> usize {
        self.texts.len() as usize
    }

    #[inline]
    pub(crate) fn intern_bytes(&self, text: &[u8]) -> Name {
        let mut hasher = FxHasher::default();
        hasher.write(text);
        let hash = hasher.finish() as u32;
        self.find(text, hash).unwrap_or_else(|| self.insert(text, hash))
    }

    fn table(&self, generation: usize) -> &[AtomicU64] {
        let slots = || FIRST_TABLE_SLOTS * GROWTH.pow(generation as u32);
        self.tables[generation].get_or_init(|| (0..slots()).map(|_| AtomicU64::new(0)).collect())
    }

    #[inline]
    fn find(&self, text: &[u8], hash: u32) -> Option<Name> {
        let table = self.table(self.current.load(Ordering::Acquire));
        let mut index = hash as usize;
        loop {
            let slot = table[index & (table.len() - 1)].load(Ordering::Acquire);
            let name = Name((slot as u32).checked_sub(1)?);
            if (slot >> 32) as u32 == hash && self.bytes(name) == text {
                return Some(name);
            }
            index += 1;
        }
    }

    fn insert(&self, text: &[u8], hash: u32) -> Name {
        let _guard = self.inserting.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = self.find(text, hash) {
            return name;
        }
        let name = Name(self.texts.push(SmallVec::from_slice(text)));
        let generation = self.current.load(Ordering::Relaxed);
        let table = self.table(generation);
        place(table, u64::from(hash) << 32 | u64::from(name.0 + 1));
        if self.len() * 3 > table.len() * 2 {
            let larger = self.table(generation + 1);
            let slots = table.iter().map(|slot| slot.load(Ordering::Relaxed));
            slots.filter(|&slot| slot != 0).for_each(|slot| place(larger, slot));
            self.current.store(generation + 1, Ordering::Release);
        }
        name
    }
}

fn place(table: &[AtomicU64], slot: u64) {
    let mut index = (slot >> 32) as usize;
    while table[index & (table.len() - 1)].load(Ordering::Relaxed) != 0 {
        index += 1;
    }
    table[index & (table.len() - 1)].store(slot, Ordering::Release);
}

const PAGE: usize = 128;

/// A number for each name, zero at first. One file uses few of a session's names, so pages come on
/// demand.
#[derive(Clone)]
pub(crate) struct NameMap {
    /// Where each page starts in `numbers`. Those never written share its first, which stays zero.
    pages: Vec<u32>,
    numbers: Vec<u32>,
}

impl Default for NameMap {
    fn default() -> NameMap {
        NameMap { pages: Vec::new(), numbers: vec![0; PAGE] }
    }
}

impl NameMap {
    #[inline]
    pub fn get(&self, name: Name) -> u32 {
        let start = self.pages.get(name.0 as usize / PAGE).copied().unwrap_or(0);
        self.numbers[start as usize + name.0 as usize % PAGE]
    }

    /// Those whose numbers are not zero.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        let written = self.pages.iter().enumerate().filter(|&(_, &start)| start != 0);
        let names = written.flat_map(|(page, _)| page * PAGE..(page + 1) * PAGE);
        names.map(|index| Name(index as u32)).filter(|&name| self.get(name) != 0)
    }

    /// Returns the number that the name had.
    #[inline]
    pub fn replace(&mut self, name: Name, value: u32) -> u32 {
        let page = name.0 as usize / PAGE;
        if self.pages.get(page).is_none_or(|&start| start == 0) {
            self.add_page(page);
        }
        let start = self.pages[page] as usize;
        std::mem::replace(&mut self.numbers[start + name.0 as usize % PAGE], value)
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.pages.resize(self.pages.len().max(page + 1), 0);
        self.pages[page] = self.numbers.len() as u32;
        self.numbers.resize(self.numbers.len() + PAGE, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_names_while_the_table_grows() {
        let names = Names::default();
        let intern_all =
            || (0..20_000).map(|n| names.intern(&format!("name{n}"))).collect::<Vec<_>>();
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(intern_all);
            (intern_all(), other.join().unwrap())
        });
        assert_eq!(first, second);
        assert_eq!(names.text(first[12_345]), "name12345");
    }
}
