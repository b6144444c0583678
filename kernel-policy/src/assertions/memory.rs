//! The memory of one run. A byte that nothing has written is an input, unless a compiler may know
//! it.

use kjit_midend::ir::{Data, Linkage, Module, Slot, Symbol};
use rustc_hash::FxHashMap;

/// Objects lie this far apart, from this address up.
const SPACING: u64 = 1 << 18;
const FIRST: u64 = 0xc000_0000;

/// A value of the run.
#[derive(Clone, Copy)]
pub struct Known {
    pub bits: u128,
    /// The inputs that it was computed from, each as a bit: its number modulo 64.
    pub inputs: u64,
}

#[derive(Clone, Copy)]
pub enum Byte {
    Known(Known),
    /// It may be anything, for all that a compiler can tell.
    Free,
    /// A compiler may know more than the run does.
    Doubtful,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    Symbol(Symbol),
    /// In the frame of this function.
    Slot(Symbol, Slot),
}

pub struct Memory<'a> {
    module: &'a Module,
    /// Each with whether a function that the run did not follow has had its address.
    objects: Vec<(Object, bool)>,
    written: FxHashMap<u64, Byte>,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module) -> Memory<'a> {
        Memory { module, objects: Vec::new(), written: FxHashMap::default() }
    }

    pub fn address_of(&mut self, object: Object) -> u64 {
        let index = self.objects.iter().position(|&(other, _)| other == object);
        self.objects.extend(index.is_none().then_some((object, false)));
        FIRST + SPACING * index.unwrap_or(self.objects.len() - 1) as u64
    }

    fn index_at(&self, address: u64) -> Option<usize> {
        let index = usize::try_from(address.checked_sub(FIRST)? / SPACING).ok()?;
        (index < self.objects.len()).then_some(index)
    }

    pub fn read(&self, address: u64) -> Byte {
        if let Some(&byte) = self.written.get(&address) {
            return byte;
        }
        match self.index_at(address).map(|index| self.objects[index]) {
            Some((Object::Slot(..), false)) => Byte::Doubtful,
            Some((Object::Symbol(symbol), _)) => {
                let symbol = &self.module.symbols[symbol];
                let data =
                    symbol.data().filter(|it| it.read_only && symbol.linkage != Linkage::Weak);
                data.map_or(Byte::Free, |data| self.constant(data, address % SPACING))
            }
            _ => Byte::Free,
        }
    }

    fn constant(&self, data: &Data, offset: u64) -> Byte {
        let word = u64::from(self.module.target.word.bytes());
        let in_pointer = data.relocations.iter().any(|it| offset.wrapping_sub(it.offset) < word);
        if in_pointer || offset >= data.size {
            return Byte::Doubtful;
        }
        let bits = data.bytes.get(offset as usize).copied().unwrap_or(0).into();
        Byte::Known(Known { bits, inputs: 0 })
    }

    pub fn write(&mut self, address: u64, byte: Byte) {
        self.written.insert(address, byte);
    }

    /// Lets a function fill the local variable at this address, if there is one. Other memory stays
    /// as it is, which is one of the things that a call may do.
    pub fn lend(&mut self, address: u64) {
        if let Some(index) = self.index_at(address)
            && let (Object::Slot(..), is_lent) = &mut self.objects[index]
        {
            *is_lent = true;
            self.written.retain(|&at, _| at / SPACING != address / SPACING);
        }
    }

    /// After writes that the run could not follow.
    pub fn forget(&mut self) {
        self.written.values_mut().for_each(|byte| *byte = Byte::Doubtful);
    }
}
