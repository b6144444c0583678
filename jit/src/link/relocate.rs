//! Writes a laid-out module at its address.

use std::sync::{Arc, RwLock};

use kjit_midend::ir::Type;

use super::map::{Contents, MISSING_WINDOW, Map, Placed, Units};
use super::{Home, Layout, Section};
use crate::code::{Relocation, RelocationKind, RelocationTarget};
use crate::compile::LinkError;

/// The address of each `Section`.
struct Bases([u64; 4]);

impl Bases {
    fn address(&self, home: Home) -> u64 {
        match home {
            Home::In(section, offset) => self.0[section as usize] + offset,
            Home::Absolute(address) => address,
        }
    }
}

impl Layout<'_> {
    /// `image` is `constants_end()` zeroed bytes and `variables` is `variables_size()`, which the
    /// guest sees at the first two addresses. Nothing is mapped from the third on.
    pub fn write(
        self,
        image: &mut [u8],
        variables: &mut [u8],
        [base, variables_base, missing]: [u64; 3],
    ) -> Result<Map, LinkError> {
        let bases = Bases([base, base + self.text_end(), variables_base, missing]);
        let mut put = |home: Home, offset: u64, bytes: &[u8]| {
            let (part, start) = match home {
                Home::In(Section::Variables, start) => (&mut *variables, start),
                _ => (&mut *image, bases.address(home) - base),
            };
            part[(start + offset) as usize..][..bytes.len()].copy_from_slice(bytes)
        };
        for (offset, stub) in &self.stubs {
            put(Home::In(Section::Text, 0), *offset, &stub(base + offset));
        }
        for (&target, &slot) in &self.got {
            put(slot, 0, &bases.address(self.home_of(target)).to_le_bytes());
        }
        let word = self.module.target.word().bytes() as usize;
        for (home, object) in &self.objects {
            put(*home, 0, &object.bytes);
            for relocation in &object.relocations {
                let address =
                    bases.address(self.home_of(RelocationTarget::Symbol(relocation.symbol)));
                let bytes = address.wrapping_add_signed(relocation.addend).to_le_bytes();
                put(*home, relocation.offset, &bytes[..word]);
            }
        }
        for (offset, symbol, code) in &self.functions {
            let bytes = &mut image[*offset as usize..][..code.bytes.len()];
            bytes.copy_from_slice(&code.bytes);
            for relocation in &code.relocations {
                let value = self.value_of(relocation, base + offset, &bases);
                patch(relocation.kind, &mut bytes[relocation.offset as usize..], value)
                    .ok_or_else(|| {
                        LinkError::TooLarge(format!(
                            "`{}` cannot reach what it uses",
                            self.module.symbols[*symbol].name
                        ))
                    })?;
            }
        }
        Ok(self.into_map(&bases))
    }

    fn home_of(&self, target: RelocationTarget) -> Home {
        match target {
            RelocationTarget::Symbol(symbol) => {
                self.homes[symbol].expect("every symbol in use was bound")
            }
            RelocationTarget::Helper(_) => self.callees[&target],
        }
    }

    fn value_of(&self, relocation: &Relocation, function: u64, bases: &Bases) -> i64 {
        use RelocationKind::*;
        let Relocation { offset, kind, target, addend } = *relocation;
        let home = match self.callees.get(&target) {
            _ if kind == GotRelative32 => self.got[&target],
            Some(&callee) if kind.is_call() => callee,
            _ => self.home_of(target),
        };
        let value = (bases.address(home) as i64).wrapping_add(addend);
        let value = match kind {
            Absolute32 | Absolute64 | ArmMovw | ArmMovt => value,
            Relative32 | Call32 | GotRelative32 | ArmCall | ArmJump => {
                value.wrapping_sub(function as i64 + i64::from(offset))
            }
        };
        let value = if kind == ArmMovt { value >> 16 } else { value };
        if self.module.target.word() == Type::I32 { (value as i32).into() } else { value }
    }

    fn into_map(self, bases: &Bases) -> Map {
        let module = self.module;
        let [text, constants, _, missing] = bases.0;
        let is_constructor =
            |(_, symbol, _): &&(_, _, _)| module.symbols[*symbol].attributes().constructor;
        let constructors = self
            .functions
            .iter()
            .filter(is_constructor)
            .map(|(offset, ..)| text + offset)
            .collect();
        let units: Arc<Units> =
            Arc::new(module.units.values().map(|unit| unit.sources.clone()).collect());
        let windows = (missing..).step_by(MISSING_WINDOW as usize);
        let functions = self.functions.into_iter().filter_map(|(offset, symbol, code)| {
            Some(Arc::new(Placed::new(text + offset, code, module.body(symbol)?, units.clone())))
        });
        Map {
            text: text..constants,
            addresses: self
                .homes
                .values()
                .map(|home| home.map(|home| bases.address(home)))
                .collect(),
            constructors,
            contents: RwLock::new(Contents {
                functions: functions.collect(),
                missing: windows.zip(self.missing).collect(),
            }),
        }
    }
}

/// Stores a value in the field at the start of `bytes`, or gives `None` if it does not fit.
pub(crate) fn patch(kind: RelocationKind, bytes: &mut [u8], value: i64) -> Option<()> {
    if kind == RelocationKind::Absolute64 {
        *bytes.first_chunk_mut()? = value.to_le_bytes();
        return Some(());
    }
    let field = bytes.first_chunk_mut()?;
    let (old, value) = (u32::from_le_bytes(*field), i32::try_from(value).ok()?);
    let new =
        match kind {
            RelocationKind::ArmCall | RelocationKind::ArmJump => (-1 << 25..1 << 25)
                .contains(&value)
                .then_some(old & 0xff00_0000 | (value >> 2) as u32 & 0x00ff_ffff)?,
            RelocationKind::ArmMovw | RelocationKind::ArmMovt => {
                old & 0xfff0_f000 | (value as u32 & 0xf000) << 4 | value as u32 & 0x0fff
            }
            _ => value as u32,
        };
    *field = new.to_le_bytes();
    Some(())
}
