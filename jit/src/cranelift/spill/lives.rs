//! Finds where the values that may outlast a call are live, and what each would cost in memory.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::ControlFlow;
use kjit_midend::ir::{Block, Function, Op, Type, Value};

use super::line::{Line, Stretches, is_call};
use crate::cold::Frequencies;
use crate::cranelift::memory::place_in_frame;

/// Values that edges pass to each other and that are never live together, so that they can share
/// a register or a slot.
#[derive(Default)]
pub struct Web {
    pub values: Vec<Value>,
    pub live: Stretches,
    /// How many loads and stores a call of the function would make, if the web were in memory.
    pub traffic: f32,
}

type Place = (Block, u32);

/// The others are made again at each use, or are left to regalloc2.
fn can_spill(function: &Function, value: Value) -> bool {
    !function[value].op.is_unplaced()
        && !matches!(function.ty(value), Type::Void | Type::I1 | Type::I128 | Type::V128)
        && place_in_frame(function, value).is_none()
}

pub fn webs(
    function: &Function,
    flow: &ControlFlow,
    line: &Line,
    frequency: &Frequencies,
) -> Vec<Web> {
    let uses = Uses::of(function, flow, line, frequency);
    let mut webs = uses.lone_webs(function, flow, line);
    let mut web_of = SecondaryMap::<Value, Option<usize>>::new();
    for (index, web) in webs.iter().enumerate() {
        web_of[web.values[0]] = Some(index);
    }
    let mut copies = Vec::new();
    for &block in flow.cfg.order() {
        let edges = function[block].terminator.edges();
        for edge in edges {
            let often = frequency[edge.target].min(frequency[block] / edges.len() as f32);
            let pairs = edge.args.iter().zip(&function[edge.target].params);
            copies.extend(pairs.map(|(&arg, &param)| (often, arg, param)));
        }
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (often, arg, param) in copies {
        // A loop without calls has registers to spare, whatever happens around it.
        let zone = |value: Value| line.calm_loop[uses.values[value].born.0];
        match [web_of[arg], web_of[param]] {
            [a, b] if a == b => {}
            [Some(a), Some(b)]
                if zone(arg) == zone(param) && !webs[a].live.meets(&webs[b].live) =>
            {
                let (few, many) =
                    if webs[a].values.len() < webs[b].values.len() { (a, b) } else { (b, a) };
                let Web { values, live, traffic } = std::mem::take(&mut webs[few]);
                values.iter().for_each(|&value| web_of[value] = Some(many));
                webs[many].values.extend(values);
                webs[many].live.0.extend(live.0);
                webs[many].traffic += traffic;
            }
            both => both.into_iter().flatten().for_each(|web| webs[web].traffic += often),
        }
    }
    webs
}

#[derive(Clone)]
struct Facts {
    born: Place,
    /// Where it was last made or loaded.
    held: Option<Place>,
    traffic: f32,
    /// It is a parameter, or a call lies on the way to a use.
    matters: bool,
}

struct Uses {
    values: SecondaryMap<Value, Facts>,
    places: Vec<(Value, Place)>,
}

impl Uses {
    fn of(function: &Function, flow: &ControlFlow, line: &Line, frequency: &Frequencies) -> Uses {
        let unborn =
            Facts { born: (function.entry(), 0), held: None, traffic: 0.0, matters: false };
        let (mut values, mut places) = (SecondaryMap::with_default(unborn), Vec::new());
        values.resize(function.values.len());
        for &block in flow.cfg.order() {
            let (data, mut since) = (&function[block], line.calm_since[block]);
            let (start, end) = (line.start[block], line.end(function, block));
            for &param in data.params.iter().filter(|&&param| can_spill(function, param)) {
                values[param] =
                    Facts { born: (block, start), held: None, traffic: 0.0, matters: true };
            }
            let mut note = |facts: &mut Facts, used: Value, at: u32, since: u32, loads: bool| {
                if !can_spill(function, used) {
                    return;
                }
                places.push((used, (block, at)));
                facts.matters |= facts.born.1 < since;
                let reaches = |(above, then): Place| {
                    then >= since && flow.dominators().dominates(above, block)
                };
                if loads && !facts.held.is_some_and(reaches) {
                    facts.traffic += frequency[block];
                    facts.held = Some((block, at - 1));
                }
            };
            for (at, &inst) in (start + 1..).zip(&data.insts) {
                for &arg in &function[inst].args {
                    note(&mut values[arg], arg, at, since, true);
                }
                since = if is_call(function, inst) { at } else { since };
                let (born, traffic) = ((block, at), frequency[block]);
                values[inst] = Facts { born, held: Some(born), traffic, matters: false };
            }
            for (index, used) in data.terminator.uses().enumerate() {
                let is_operand = index == 0 && data.terminator.operand().is_some();
                note(&mut values[used], used, end, since, is_operand);
            }
        }
        places.retain(|&(value, _)| values[value].matters);
        places.sort_unstable();
        Uses { values, places }
    }

    /// One for each value that matters. A value is live on the way back from each use to its birth.
    fn lone_webs(&self, function: &Function, flow: &ControlFlow, line: &Line) -> Vec<Web> {
        let mut live_until = SecondaryMap::<Block, u32>::with_capacity(function.blocks.len());
        let (mut webs, mut blocks, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        for uses in self.places.chunk_by(|a, b| a.0 == b.0) {
            let value = uses[0].0;
            let Facts { born: (home, birth), traffic, .. } = self.values[value];
            pending.extend(uses.iter().map(|&(_, place)| place));
            while let Some((block, at)) = pending.pop() {
                if live_until[block] == 0 {
                    blocks.push(block);
                    let before = flow.cfg.predecessors(block).iter().filter(|_| block != home);
                    pending.extend(before.map(|&from| (from, line.end(function, from) + 1)));
                }
                live_until[block] = live_until[block].max(at);
            }
            blocks.sort_unstable_by_key(|&block| line.start[block]);
            let mut stretches: Vec<(u32, u32)> = Vec::new();
            for block in blocks.drain(..) {
                let from = if block == home { birth } else { line.start[block] };
                let to = std::mem::take(&mut live_until[block]);
                match stretches.last_mut() {
                    Some(last) if last.1 == from => last.1 = to,
                    _ => stretches.push((from, to)),
                }
            }
            let live = Stretches(stretches.into_iter().collect());
            if function[value].op == Op::Param || line.has_call_in(&live) {
                webs.push(Web { values: vec![value], live, traffic });
            }
        }
        webs
    }
}
