//! The bytes with which an object of static storage starts, and the constants in them.

use std::collections::BTreeMap;

use kjit_midend::target::Target;

use super::GlobalId;
use crate::sema::types::BitField;

#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u128),
    Address(GlobalId, i64),
}

#[derive(Default)]
pub struct Image {
    pub size: u64,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// The words that hold an address plus an addend, by offset.
    pub addresses: BTreeMap<u64, (GlobalId, i64)>,
}

impl Image {
    pub fn read(&self, offset: u64, size: u32, target: Target) -> Option<Constant> {
        let (end, word) = (
            offset.checked_add(size.into()).filter(|&end| end <= self.size)?,
            target.word().bytes(),
        );
        if let Some((&at, &(global, addend))) =
            self.addresses.range(offset.saturating_sub((word - 1).into())..end).next()
        {
            return (at == offset && size == word).then_some(Constant::Address(global, addend));
        }
        let byte = |at: u64| self.bytes.get(at as usize).copied().unwrap_or(0);
        Some(Constant::Bits(target.decode((offset..end).map(byte))))
    }

    /// A copy of `size` bytes.
    pub fn part(&self, offset: u64, size: u64) -> Image {
        let addresses = self
            .addresses
            .range(offset..offset + size)
            .map(|(at, address)| (at - offset, *address));
        let bytes = self.bytes.iter().skip(offset as usize).take(size as usize).copied().collect();
        Image { size, bytes, addresses: addresses.collect() }
    }

    pub fn clear(&mut self, offset: u64, size: u64) {
        let stored = self.bytes.len();
        self.bytes[stored.min(offset as usize)..stored.min((offset + size) as usize)].fill(0);
        while let Some((&at, _)) = self.addresses.range(offset..offset + size).next() {
            self.addresses.remove(&at);
        }
    }

    fn stored(&mut self, offset: u64, size: usize) -> &mut [u8] {
        let end = offset as usize + size;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        &mut self.bytes[offset as usize..end]
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.clear(offset, bytes.len() as u64);
        if bytes.iter().any(|&byte| byte != 0) {
            self.stored(offset, bytes.len()).copy_from_slice(bytes);
        }
    }

    pub fn write_part(&mut self, offset: u64, part: &Image) {
        self.clear(offset, part.size);
        self.write(offset, &part.bytes);
        self.addresses.extend(part.addresses.iter().map(|(at, address)| (offset + at, *address)));
    }

    pub fn write_bit_field(&mut self, offset: u64, field: BitField, bits: u128, target: Target) {
        let bytes = self.stored(offset, field.span.into());
        for bit in 0..usize::from(field.width) {
            let at = usize::from(field.shift) + bit;
            let byte = &mut bytes[field.byte(at as u32 / 8, target) as usize];
            *byte = *byte & !(1 << (at % 8)) | ((bits >> bit) as u8 & 1) << (at % 8);
        }
    }
}
