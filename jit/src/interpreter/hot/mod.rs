//! Runs decoded instructions, and translates those that run often to the host's own.
//!
//! Translated code does only what cannot go wrong. Before an access that might be refused, with too
//! little budget for a block, or at an instruction that it lacks, it returns with the processor as
//! it was before that instruction, and the interpreter takes over. So the confinement, the faults
//! and the count of instructions are the interpreter's.

mod control;
mod operations;
mod region;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use cranelift_codegen::Context;
use memmap2::{Mmap, MmapMut};

use super::cpu::{Cpu, Exit};
use super::inst::{Op, PC};
use super::memory::Memory;

/// How many instructions are interpreted before the first translation, which spares short runs.
const PATIENCE: u64 = 200_000;
/// Translating an instruction takes about as long as interpreting this many. Waiting that long
/// after each region bounds what translation can lose.
const TRANSLATION_COST: u64 = 1500;

/// Translated code refuses to come this near the end of memory, which is as far as one instruction
/// reaches from the address that it checks.
const MARGIN: usize = 64;
/// The answer that asks for the next instruction to be interpreted. Any other is the index of the
/// instruction that was run last.
const INTERPRET: u32 = u32::MAX;

/// Takes the processor, the memory and its size less `MARGIN`, and the budget. Only x86-64
/// hosts translate, and there C's convention is System V's.
type Entry = unsafe extern "C" fn(*mut Cpu, *mut u8, usize, *mut u64) -> u32;

/// What has happened at one word of the code.
#[derive(Clone, Copy, Default)]
struct History {
    /// The region that can start here.
    entry: Option<Entry>,
    is_jumped_to: bool,
    /// The index of the last instruction that was seen to jump here.
    came_from: u32,
}

pub(super) struct Runner {
    history: Vec<History>,
    /// Keeps each `entry` mapped.
    regions: Vec<Mmap>,
    /// How many more instructions to interpret before the next translation.
    patience: u64,
    cost: u64,
    translated: usize,
}

impl Default for Runner {
    fn default() -> Runner {
        Runner::new(if cfg!(target_arch = "x86_64") { PATIENCE } else { u64::MAX })
    }
}

impl Runner {
    pub fn new(patience: u64) -> Runner {
        let cost = patience.min(TRANSLATION_COST);
        Runner { history: Vec::new(), regions: Vec::new(), patience, cost, translated: 0 }
    }

    /// Runs from the pc, and takes one from `budget` for each instruction. `ops` begin where the
    /// memory does. Every call must give the same memory and the same `ops`, though both may grow.
    #[inline(never)]
    #[allow(unsafe_code)]
    pub fn run(
        &mut self,
        cpu: &mut Cpu,
        ops: &[Op],
        memory: &mut Memory,
        budget: &mut u64,
    ) -> Exit {
        self.history.resize(ops.len(), History::default());
        let mut last = None;
        loop {
            let index = index_of(memory.base(), cpu.r[PC]);
            let Some(history) = self.history.get_mut(index) else { return Exit::Left };
            if *budget == 0 {
                return Exit::Paused;
            }
            if last != Some(INTERPRET) {
                history.is_jumped_to = true;
                history.came_from = last.unwrap_or(history.came_from);
                if let Some(entry) = history.entry {
                    let (start, size) = memory.whole();
                    // SAFETY: the region is mapped as long as `self` lives. It touches the
                    // processor, the budget, and only bytes that it has checked against the size.
                    last = Some(unsafe { entry(cpu, start, size.saturating_sub(MARGIN), budget) });
                    continue;
                }
                if self.patience == 0 {
                    // A host that refuses executable memory leaves everything to the interpreter.
                    self.patience = self.translate(index, cpu, ops, memory).unwrap_or(u64::MAX);
                    continue;
                }
            }
            let before = *budget;
            if let Err(exit) = cpu.run_to_jump(&ops[index..], memory, budget) {
                return exit;
            }
            self.patience = self.patience.saturating_sub(before - *budget);
            last = Some((index as u64 + (before - *budget) - 1) as u32);
        }
    }

    /// Returns how long to wait before the next translation.
    #[cold]
    #[allow(unsafe_code)]
    fn translate(&mut self, start: usize, cpu: &Cpu, ops: &[Op], memory: &Memory) -> Option<u64> {
        // Regions may repeat each other, but must not use memory without end.
        if self.translated > 20_000 + 8 * ops.len() {
            return None;
        }
        let region = region::Region::around(start, ops, &self.history);
        let (isa, mut context) = (crate::cranelift::host().ok()?, Context::new());
        control::translate(&region, ops, cpu, memory, &mut context.func, &**isa);
        let compiled = context.compile(&**isa, &mut Default::default()).ok()?;
        let bytes = Some(compiled.code_buffer()).filter(|_| compiled.buffer.relocs().is_empty())?;
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(bytes);
        let code = code.make_exec().ok()?;
        // SAFETY: Cranelift compiled a function of this signature, which starts at the first byte.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(code.as_ptr()) };
        region.entries.iter().for_each(|&index| self.history[index].entry = Some(entry));
        self.regions.push(code);
        self.translated += region.indices.len();
        Some(self.cost * region.indices.len() as u64)
    }
}

/// The rotation puts an address that is odd, as Thumb's are, far out of range.
#[inline(always)]
fn index_of(base: u32, address: u32) -> usize {
    address.wrapping_sub(base).rotate_right(2) as usize
}
