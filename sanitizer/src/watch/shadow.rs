//! The host's view of the shadow. The shadow itself lies in the program's memory.

use std::collections::BTreeMap;
use std::ops::Range;

use kjit_jit::{Fault, Program};

use crate::protocol::{self, FENCE, FORBIDDEN};

/// How much is read or written at a time.
const PIECE: u64 = 1 << 16;
/// Room for this many shadows is taken at once. Each allocation of them pushes the next objects
/// into a new granule, which must not need another.
const BATCH: u64 = 3;

#[derive(Default)]
pub struct Shadow {
    /// The address of the table of distances, if the code has one.
    pub table: Option<u64>,
    /// Where the shadow of each watched granule starts, by the granule's own address.
    granules: BTreeMap<u64, u64>,
    spare: Range<u64>,
}

pub fn granule_size(program: &Program) -> u64 {
    1 << protocol::granule_bits(program.target().word())
}

impl Shadow {
    /// Gives a range a shadow, which starts as zeros.
    pub fn cover(&mut self, program: &Program, range: Range<u64>) -> Result<(), Fault> {
        let Some(table) = self.table else { return Ok(()) };
        let (size, word) = (granule_size(program), program.target().word().bytes() as usize);
        for granule in (range.start / size * size..range.end).step_by(size as usize) {
            if self.granules.contains_key(&granule) {
                continue;
            }
            let stride = size + 2 * FENCE;
            if self.spare.is_empty() {
                let start = program.allocate_unguarded(BATCH * stride, FENCE)?;
                self.spare = start..start + BATCH * stride;
            }
            let start = self.spare.start + FENCE;
            self.spare.start += stride;
            for fence in [start - FENCE, start + size] {
                program.write_unguarded(fence, &[FORBIDDEN; FENCE as usize])?;
            }
            let distance = start.wrapping_sub(granule).to_le_bytes();
            program.write_unguarded(table + granule / size * word as u64, &distance[..word])?;
            self.granules.insert(granule, start);
        }
        Ok(())
    }

    /// The watched parts of a range: the address, its shadow's address, and the length.
    fn pieces(&self, program: &Program, at: u64, size: u64) -> impl Iterator<Item = [u64; 3]> {
        let (granule_size, end) = (granule_size(program), at.saturating_add(size));
        let granules = self.granules.range(at / granule_size * granule_size..end);
        granules.flat_map(move |(&granule, &shadow)| {
            let end = end.min(granule + granule_size);
            let piece = move |at: u64| [at, shadow + (at - granule), PIECE.min(end - at)];
            (at.max(granule)..end).step_by(PIECE as usize).map(piece)
        })
    }

    /// Two addresses of one page have one shadow.
    pub fn alias(&self, program: &Program, page: u64, of: Option<u64>) -> Result<(), Fault> {
        let shadow = |at| self.pieces(program, at, 1).next().map(|[_, shadow, _]| shadow);
        match (shadow(page), of.and_then(shadow)) {
            (Some(to), Some(from)) => program.alias_unguarded(to, from),
            (Some(to), None) => program.unalias_unguarded(to),
            (None, _) => Ok(()),
        }
    }

    pub fn fill(&self, program: &Program, at: u64, size: u64, byte: u8) -> Result<(), Fault> {
        self.pieces(program, at, size)
            .try_for_each(|[_, to, size]| program.fill_unguarded(to, byte, size))
    }

    /// Shows `visit` the shadow of each piece, with its address, until that gives something.
    pub fn search<T>(
        &self,
        program: &Program,
        (at, size): (u64, u64),
        mut visit: impl FnMut(u64, &mut [u8]) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let (mut short, mut long) = ([0; 64], Vec::new());
        for [at, shadow, size] in self.pieces(program, at, size) {
            let bytes = short.get_mut(..size as usize).unwrap_or_else(|| {
                long.resize(size as usize, 0);
                &mut long[..]
            });
            program.read_unguarded(shadow, bytes)?;
            if let Some(found) = visit(at, bytes) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// What is not watched reads as zeros.
    pub fn read(&self, program: &Program, at: u64, size: u64) -> Result<Vec<u8>, Fault> {
        let mut all = vec![0; size as usize];
        self.search::<()>(program, (at, size), |piece, bytes| {
            all[(piece - at) as usize..][..bytes.len()].copy_from_slice(bytes);
            None
        })?;
        Ok(all)
    }

    pub fn write(&self, program: &Program, at: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.pieces(program, at, bytes.len() as u64).try_for_each(|[piece, shadow, size]| {
            program.write_unguarded(shadow, &bytes[(piece - at) as usize..][..size as usize])
        })
    }
}
