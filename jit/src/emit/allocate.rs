//! Assigns registers with `regalloc2`.

use regalloc2::checker::Checker;
use regalloc2::{Algorithm, Edit, MachineEnv, Output, PRegSet, RegallocOptions, VReg};

use super::graph::Graph;
use super::select::{Isa, physical};
use super::vcode::VCode;

/// Also returns every register that the code may change.
pub fn run<I: Isa>(graph: &Graph, code: &VCode<I::Inst>) -> Result<(Output, PRegSet), String> {
    if code.registers >= VReg::MAX {
        return Err(format!("it has {} values, and the limit is {}", code.registers, VReg::MAX));
    }
    let mut reserved = Vec::from_iter(graph.frame.dynamic.then_some(I::REGISTERS.frame_pointer));
    let mut output = allocate::<I>(code, &reserved)?;
    if let Some((reach, scratch)) = I::REGISTERS.spill_reach
        && output.num_spillslots > 0
        && graph.frame.first_spill() as usize + 4 * output.num_spillslots > reach as usize
    {
        reserved.push(scratch);
        output = allocate::<I>(code, &reserved)?;
    }
    let moved_into = output.edits.iter().map(|(_, Edit::Move { to, .. })| to);
    let mut used: PRegSet =
        output.allocs.iter().chain(moved_into).filter_map(|place| place.as_reg()).collect();
    used.union_from(reserved.into_iter().map(physical).collect());
    code.insts.iter().for_each(|inst| used.union_from(inst.clobbers));
    Ok((output, used))
}

fn allocate<I: Isa>(code: &VCode<I::Inst>, reserved: &[u8]) -> Result<Output, String> {
    let available = |registers: &[u8]| {
        let free = registers.iter().filter(|register| !reserved.contains(register));
        [free.copied().map(physical).collect(), PRegSet::empty(), PRegSet::empty()]
    };
    let machine = MachineEnv {
        preferred_regs_by_class: available(I::REGISTERS.caller_saved),
        non_preferred_regs_by_class: available(I::REGISTERS.callee_saved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let options = RegallocOptions {
        verbose_log: false,
        validate_ssa: cfg!(debug_assertions),
        algorithm: Algorithm::Ion,
    };
    let output = regalloc2::run(code, &machine, &options)
        .map_err(|error| format!("register allocation: {error}"))?;
    // The checker's time is quadratic.
    if cfg!(debug_assertions) && code.insts.len() < 2000 {
        let mut checker = Checker::new(code, &machine);
        checker.prepare(&output);
        checker.run().map_err(|errors| format!("register allocation: {errors:?}"))?;
    }
    Ok(output)
}
