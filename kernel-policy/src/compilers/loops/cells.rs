//! Keeps in a register what a loop counts in memory, as clang does before it looks for a closed
//! form.
//!
//! The result is only analysed. It would be wrong to run, since it stores on paths that did not.

use kjit_midend::analysis::{Aliases, ControlFlow, Location};
use kjit_midend::ir::{Access, Block, Builder, Function, Loc, Op, SlotData, Symbols, Type, Value};
use kjit_midend::transform::edit::split_edge;

/// A loop with more accesses than this is doing other work.
const MOST_ACCESSES: usize = 16;

struct Cell {
    location: Location,
    ty: Type,
    accesses: Vec<Value>,
}

/// Moves each such variable to a stack slot for the duration of its loop, for the `promote` pass to
/// finish.
pub fn move_to_slots(function: &mut Function, symbols: &Symbols) {
    let flow = ControlFlow::new(function);
    let (loops, placement) = (flow.loops(), function.placement());
    let aliases = Aliases::new(function, &flow.cfg, symbols);
    let mut plans = Vec::new();
    for id in loops.inner_first().filter(|&id| loops[id].children.is_empty()) {
        let is_fixed =
            |value: Value| placement[value].expand().is_none_or(|block| !loops.contains(id, block));
        let cells = written_cells(function, &loops[id].blocks, &aliases)
            .filter(|cells| cells.iter().all(|cell| is_fixed(cell.location.address.base)));
        plans.extend(cells.zip(flow.dominators().parent(loops[id].header)).map(|plan| (id, plan)));
    }
    for (id, (cells, before)) in plans.into_iter().filter(|(_, (cells, _))| !cells.is_empty()) {
        let mut exits = Vec::new();
        for &from in &loops[id].blocks {
            let targets: Vec<Block> = function[from].terminator.successors().collect();
            let leaving =
                targets.into_iter().enumerate().filter(|&(_, to)| !loops.contains(id, to));
            exits.extend(leaving.map(|(edge, _)| split_edge(function, from, edge)));
        }
        for cell in cells {
            move_to_slot(function, &cell, before, &exits);
        }
    }
}

/// The places that the blocks store to, if they do nothing else with effects and no two accesses
/// partly overlap.
fn written_cells(function: &Function, blocks: &[Block], aliases: &Aliases) -> Option<Vec<Cell>> {
    let mut accesses = Vec::new();
    for inst in blocks.iter().flat_map(|&block| function[block].insts.iter().copied()) {
        match function[inst].op {
            Op::Load(access) | Op::Store(access)
                if !access.volatile && accesses.len() < MOST_ACCESSES =>
            {
                accesses.push((inst, Location::of(function, inst)?));
            }
            ref op if op.has_side_effects() || op.reads_memory() => return None,
            _ => {}
        }
    }
    let mut cells: Vec<Cell> = Vec::new();
    for &(store, location) in
        accesses.iter().filter(|&&(inst, _)| function[inst].op.writes_memory())
    {
        if accesses
            .iter()
            .any(|&(_, other)| other != location && aliases.may_overlap(location, other))
        {
            return None;
        }
        if cells.iter().all(|cell| cell.location != location) {
            let same =
                accesses.iter().filter(|&&(_, other)| other == location).map(|&(inst, _)| inst);
            cells.push(Cell {
                location,
                ty: function.ty(function[store].args[1]),
                accesses: same.collect(),
            });
        }
    }
    Some(cells)
}

fn move_to_slot(function: &mut Function, cell: &Cell, before: Block, exits: &[Block]) {
    let slot =
        function.slots.push(SlotData { size: cell.ty.bytes(), align: cell.ty.bytes(), name: None });
    let (slot, access) = (function.slot_addr(slot), Access::aligned(1));
    for &inst in &cell.accesses {
        function[inst].args[0] = slot;
    }
    for (block, into_slot) in
        [(before, true)].into_iter().chain(exits.iter().map(|&exit| (exit, false)))
    {
        let mut builder = Builder::at_end(function, block, Loc::UNKNOWN);
        let home = builder.offset(cell.location.address.base, cell.location.address.offset);
        let (from, to) = if into_slot { (home, slot) } else { (slot, home) };
        let value = builder.load(cell.ty, from, access);
        builder.store(to, value, access);
    }
}
