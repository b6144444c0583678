//! A perfect nest of loops, and its accesses as subscripts recovered from flat addresses.

use kjit_midend::analysis::scev::{Expr, Scev};
use kjit_midend::analysis::{Location, Loop};
use kjit_midend::ir::{Op, Value};
use smallvec::SmallVec;

pub struct Nest {
    /// Outermost first. Only the last has accesses of its own, and it has no inner loop.
    pub loops: SmallVec<[Loop; 4]>,
    pub references: Vec<Reference>,
}

pub struct Reference {
    pub inst: Value,
    pub bytes: u32,
    pub subscripts: Option<Subscripts>,
}

/// The address is `base` plus, for each loop of the nest, its stride times its trip's number.
#[derive(Clone, PartialEq, Eq)]
pub struct Subscripts {
    pub base: Expr,
    pub strides: SmallVec<[Expr; 4]>,
}

impl Nest {
    /// The loops of the nest around an innermost loop, up to `most` of them.
    pub fn loops_around(scev: &Scev, innermost: Loop, most: usize) -> SmallVec<[Loop; 4]> {
        let (function, forest) = (scev.function, scev.loops);
        let only_wraps = |&outer: &Loop| {
            let own = forest[outer]
                .blocks
                .iter()
                .filter(|&&block| forest.innermost(block) == Some(outer));
            forest[outer].children.len() == 1
                && own
                    .flat_map(|&block| &function[block].insts)
                    .all(|&inst| function.can_speculate(inst))
        };
        let chain =
            std::iter::successors(Some(innermost), |&id| forest[id].parent.filter(only_wraps));
        let mut loops: SmallVec<_> = chain.take(most).collect();
        loops.reverse();
        loops
    }

    pub fn new(scev: &mut Scev, loops: SmallVec<[Loop; 4]>) -> Nest {
        let function = scev.function;
        let mut references = Vec::new();
        for &block in &scev.loops[loops[loops.len() - 1]].blocks {
            for &inst in function[block]
                .insts
                .iter()
                .filter(|&&inst| matches!(function[inst].op, Op::Load(_) | Op::Store(_)))
            {
                let address = scev.symbolic_at(function[inst].args[0], block);
                let address = loops
                    .iter()
                    .rev()
                    .fold(address, |address, &id| scev.evolution_in(address, id, block));
                let bytes =
                    Location::of(function, inst).and_then(|location| location.size).unwrap_or(1);
                references.push(Reference {
                    inst,
                    bytes,
                    subscripts: subscripts(scev, address, &loops),
                });
            }
        }
        Nest { loops, references }
    }
}

fn subscripts(scev: &mut Scev, mut base: Expr, loops: &[Loop]) -> Option<Subscripts> {
    let mut strides = SmallVec::new();
    for &id in loops.iter().rev() {
        let (start, stride) = scev.exprs.as_affine(base, id)?;
        strides
            .insert(0, Some(stride).filter(|&stride| scev.exprs.exists_before(stride, loops[0]))?);
        base = start;
    }
    Some(Subscripts { base, strides })
}

/// How often a loop of a nest runs its body. A test in the header, apart from the latch, comes
/// before the body.
pub fn trips(scev: &mut Scev, id: Loop) -> Option<Expr> {
    let data = &scev.loops[id];
    let count =
        scev.trip_count(id, |exit| exit.from == data.header && !data.latches.contains(&exit.from))?;
    count.is_certain.then_some(count.count)
}
