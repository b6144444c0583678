//! The arguments that reach each block parameter, and how often each value is used.

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, Value};

pub struct Incoming {
    /// Each parameter's newest link. Links count from 1, so that zero ends a list.
    heads: SecondaryMap<Value, u32>,
    links: Vec<(Value, u32)>,
}

impl Incoming {
    pub fn new(function: &Function) -> Incoming {
        let mut incoming = Incoming { heads: SecondaryMap::new(), links: Vec::new() };
        for edge in function.layout.iter().flat_map(|&block| function[block].terminator.edges()) {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                if incoming.links.is_empty() {
                    incoming.heads.resize(function.values.len());
                }
                incoming.links.push((arg, incoming.heads[param]));
                incoming.heads[param] = incoming.links.len() as u32;
            }
        }
        incoming
    }

    /// One argument for each edge. A parameter of the function has none.
    pub fn of(&self, param: Value) -> impl Iterator<Item = Value> {
        let link = |number: u32| number.checked_sub(1).map(|index| self.links[index as usize]);
        std::iter::successors(link(self.heads[param]), move |&(_, next)| link(next))
            .map(|(arg, _)| arg)
    }
}

pub fn use_counts(function: &Function) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::new();
    counts.resize(function.values.len());
    function.uses().for_each(|used| counts[used] += 1);
    counts
}
