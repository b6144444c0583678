//! Works out the bytes with which an object of static storage starts.

use std::collections::BTreeMap;

use kjit_midend::ir::Pos;
use kjit_midend::target::Target;

use super::constant::Constant;
use super::initializer::Initialized;
use super::tree::{Definition, ExprId, ExprKind, GlobalId, Write};
use super::types::{BitField, x87};
use super::{Result, Sema};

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
        let byte = |at: u64| u128::from(self.bytes.get(at as usize).copied().unwrap_or(0));
        Some(Constant::Bits((offset..end).rev().fold(0, |bits, at| bits << 8 | byte(at))))
    }

    /// A copy of `size` bytes.
    fn part(&self, offset: u64, size: u64) -> Image {
        let addresses = self
            .addresses
            .range(offset..offset + size)
            .map(|(at, address)| (at - offset, *address));
        let bytes = self.bytes.iter().skip(offset as usize).take(size as usize).copied().collect();
        Image { size, bytes, addresses: addresses.collect() }
    }

    fn clear(&mut self, offset: u64, size: u64) {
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

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.clear(offset, bytes.len() as u64);
        if bytes.iter().any(|&byte| byte != 0) {
            self.stored(offset, bytes.len()).copy_from_slice(bytes);
        }
    }

    fn write_part(&mut self, offset: u64, part: &Image) {
        self.clear(offset, part.size);
        self.write(offset, &part.bytes);
        self.addresses.extend(part.addresses.iter().map(|(at, address)| (offset + at, *address)));
    }

    fn write_bit_field(&mut self, offset: u64, field: BitField, bits: u128) {
        let bytes = self.stored(offset, field.span.into());
        for bit in 0..usize::from(field.width) {
            let at = usize::from(field.shift) + bit;
            bytes[at / 8] =
                bytes[at / 8] & !(1 << (at % 8)) | ((bits >> bit) as u8 & 1) << (at % 8);
        }
    }
}

impl Sema {
    pub(super) fn image(&self, initialized: &Initialized, pos: Pos) -> Result<Image> {
        let size = self.types.size(initialized.ty).unwrap_or(0).max(initialized.extent);
        self.check_object_size(size, pos)?;
        let mut image = Image { size, ..Image::default() };
        self.apply(&initialized.writes, 0, &mut image)?;
        Ok(image)
    }

    fn apply(&self, writes: &[Write], origin: u64, image: &mut Image) -> Result<()> {
        for write in writes {
            match *write {
                Write::Value { offset, bits, value } => {
                    self.write_value(origin + offset, bits, value, image)?
                }
                Write::String { offset, size, literal } => {
                    if let Definition::Data(string) = &self.tree.globals[literal].definition {
                        image.write_part(origin + offset, &string.part(0, size));
                    }
                }
                Write::Zero { offset, size } => image.clear(origin + offset, size),
                Write::Repeat { from, size, to, stride, count } => {
                    let part = image.part(origin + from, size);
                    (0..count)
                        .for_each(|index| image.write_part(origin + to + index * stride, &part));
                }
            }
        }
        Ok(())
    }

    fn write_value(
        &self,
        offset: u64,
        field: Option<BitField>,
        value: ExprId,
        image: &mut Image,
    ) -> Result<()> {
        let ty = self.ty(value);
        let size = self.types.size(ty).unwrap_or(0);
        let not_constant =
            || self.fail(value, "the initialiser of a static object must be a constant");
        if self.types.is_aggregate(ty) {
            let ExprKind::Read(place) = self.tree[value].kind else { return not_constant() };
            if let ExprKind::Literal(_, writes) = &self.tree[place].kind {
                image.clear(offset, size);
                return self.apply(writes, offset, image);
            }
            let source =
                self.evaluate_address(place).and_then(|address| self.constant_memory(address));
            let Some((source, from)) = source else { return not_constant() };
            image.write_part(offset, &source.part(from, size));
            return Ok(());
        }
        match (self.evaluate(value), field) {
            (Some(Constant::Bits(bits)), Some(field)) => image.write_bit_field(offset, field, bits),
            (Some(Constant::Bits(bits)), None) => {
                let bits = if self.types.is_x87(ty) { x87::from_double(bits as u64) } else { bits };
                image.write(offset, &bits.to_le_bytes()[..size as usize]);
            }
            (Some(Constant::Address(global, addend)), None) => {
                image.clear(offset, size);
                image.addresses.insert(offset, (global, addend));
            }
            _ => return not_constant(),
        }
        Ok(())
    }
}
