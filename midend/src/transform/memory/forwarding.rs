//! Replaces a load with the value that was last stored to or loaded from its place, on every path
//! to it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{is_plain_access, remember};
use crate::analysis::{Aliases, ControlFlow, Location};
use crate::ir::{BinaryOp, Block, Builder, CastOp, Function, Op, Replacements, Type, Value};
use crate::target::Target;
use crate::transform::Changed;

/// Nothing is carried into a loop of more instructions than this.
const LARGEST_LOOP: usize = 500;
/// Values that differ by path are followed through this many joins, each of at most this many
/// blocks.
const MOST_PATHS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Value(Value),
    /// Every byte is this one.
    Fill(u8),
    /// An index into `Forwarder::joins`.
    Join(usize),
}

/// A content that differs by the way into a block. It becomes a parameter if a load wants it.
struct Join {
    block: Block,
    ty: Type,
    depth: usize,
    /// One for each predecessor.
    contents: SmallVec<[Content; MOST_PATHS]>,
    param: Option<Value>,
}

type Known = Vec<(Location, Content)>;

struct Forwarder<'a> {
    function: &'a mut Function,
    target: Target,
    flow: &'a ControlFlow,
    aliases: &'a Aliases<'a>,
    at_end: SecondaryMap<Block, Known>,
    joins: Vec<Join>,
    loaded: Replacements,
}

pub fn run(
    function: &mut Function,
    target: Target,
    flow: &ControlFlow,
    aliases: &Aliases,
) -> Changed {
    let at_end = SecondaryMap::with_capacity(function.blocks.len());
    let mut forwarder = Forwarder {
        function,
        target,
        flow,
        aliases,
        at_end,
        joins: Vec::new(),
        loaded: Default::default(),
    };
    let mut changed = false;
    for &block in flow.cfg.order() {
        let mut known = forwarder.known_on_entry(block);
        let old = std::mem::take(&mut forwarder.function[block].insts);
        let mut insts = Vec::with_capacity(old.len());
        for inst in old {
            forwarder.function[inst]
                .args
                .iter_mut()
                .for_each(|arg| *arg = forwarder.loaded.resolve(*arg));
            if forwarder.is_redundant(inst, &mut known, &mut insts) {
                changed = true;
            } else {
                insts.push(inst);
            }
        }
        forwarder.function[block].insts = insts;
        forwarder.function[block].terminator.map_uses(|used| forwarder.loaded.resolve(used));
        forwarder.at_end[block] = known;
    }
    changed.into()
}

impl Forwarder<'_> {
    fn known_on_entry(&mut self, block: Block) -> Known {
        let predecessors = self.flow.cfg.predecessors(block);
        let Some((&first, others)) = predecessors.split_first() else { return Known::new() };
        if self.flow.heads_cycle(block) {
            return self.known_throughout_loop(block).unwrap_or_default();
        }
        let mut known = self.at_end[first].clone();
        if !others.is_empty() {
            known.retain_mut(|(location, content)| {
                self.joined(block, *location).map(|all| *content = all).is_some()
            });
        }
        known
    }

    fn known_throughout_loop(&self, header: Block) -> Option<Known> {
        let (loops, function) = (self.flow.loops(), &*self.function);
        let body = &loops[loops.innermost(header).filter(|&id| loops[id].header == header)?];
        let predecessors = self.flow.cfg.predecessors(header);
        if predecessors.len() != body.latches.len() + 1 || body.blocks.len() > LARGEST_LOOP {
            return None;
        }
        let mut known = self.at_end[predecessors[0]].clone();
        for (count, &inst) in
            body.blocks.iter().flat_map(|&block| &function[block].insts).enumerate()
        {
            if count == LARGEST_LOOP || known.is_empty() {
                return None;
            }
            self.forget_written(inst, &mut known);
        }
        Some(known)
    }

    fn joined(&mut self, block: Block, location: Location) -> Option<Content> {
        let content_in =
            |&from: &Block| Some(self.at_end[from].iter().find(|known| known.0 == location)?.1);
        let contents: SmallVec<_> =
            self.flow.cfg.predecessors(block).iter().map(content_in).collect::<Option<_>>()?;
        if contents.iter().all(|&content| content == contents[0]) {
            return Some(contents[0]);
        }
        let ty = self.type_of(contents[0])?;
        let depth_of = |content: &Content| {
            if let Content::Join(index) = content { self.joins[*index].depth } else { 0 }
        };
        let depth = 1 + contents.iter().map(depth_of).max()?;
        if depth.max(contents.len()) > MOST_PATHS
            || contents.iter().any(|&other| self.type_of(other) != Some(ty))
        {
            return None;
        }
        self.joins.push(Join { block, ty, depth, contents, param: None });
        Some(Content::Join(self.joins.len() - 1))
    }

    fn type_of(&self, content: Content) -> Option<Type> {
        match content {
            Content::Value(value) => Some(self.function.ty(value)),
            Content::Join(index) => Some(self.joins[index].ty),
            Content::Fill(_) => None,
        }
    }

    fn forget_written(&self, inst: Value, known: &mut Known) {
        let op = &self.function[inst].op;
        if op.writes_memory() || *op == Op::StackRestore {
            known.retain(|&(location, _)| !self.aliases.may_write(self.function, inst, location));
        }
    }

    /// Brings `known` past the instruction. Whatever stands for a redundant load is added to
    /// `insts`.
    fn is_redundant(&mut self, inst: Value, known: &mut Known, insts: &mut Vec<Value>) -> bool {
        let data = &self.function[inst];
        let Some(location) =
            is_plain_access(&data.op).then(|| Location::of(self.function, inst)).flatten()
        else {
            self.forget_written(inst, known);
            return false;
        };
        let content = match data.op {
            Op::Load(_) => {
                let source = known
                    .iter()
                    .rev()
                    .find_map(|&(outer, content)| Some((content, outer.offset_of(location)?)));
                if let Some(value) =
                    source.and_then(|(content, offset)| self.extract(content, offset, inst, insts))
                {
                    self.loaded.insert(inst, value);
                    return true;
                }
                Some(Content::Value(inst))
            }
            Op::Store(_) if known.contains(&(location, Content::Value(data.args[1]))) => {
                return true;
            }
            Op::Store(_) => Some(Content::Value(data.args[1])),
            Op::MemSet(_) => {
                self.function.constant(data.args[1]).map(|byte| Content::Fill(byte as u8))
            }
            _ => None,
        };
        self.forget_written(inst, known);
        if let Some(content) = content.filter(|_| location.size.is_some()) {
            remember(known, (location, content));
        }
        false
    }

    /// What `load` would read, `offset` bytes into the content.
    fn extract(
        &mut self,
        content: Content,
        offset: u32,
        load: Value,
        insts: &mut Vec<Value>,
    ) -> Option<Value> {
        let (ty, loc) = (self.function.ty(load), self.function[load].loc);
        let stored = self.type_of(content).unwrap_or(ty);
        if stored != ty && [stored, ty].contains(&Type::V128) {
            return None;
        }
        if stored.bits() != ty.bits() && (stored.is_float() || ty.is_float()) {
            return None;
        }
        let mut value = self.materialize(content, ty);
        if stored == ty {
            return Some(value);
        }
        let mut builder = Builder::into_list(self.function, insts, loc);
        let rank = |offset, ty: Type| self.target.significance(offset, ty.bytes());
        let shift = rank(offset, ty) - rank(0, stored);
        if shift != 0 {
            value = builder.binary_const(BinaryOp::LShr, value, 8 * shift as u128);
        }
        Some(builder.cast(
            if stored.bits() == ty.bits() { CastOp::Bitcast } else { CastOp::Trunc },
            value,
            ty,
        ))
    }

    /// A fill takes the type `ty`; any other content has its own.
    fn materialize(&mut self, content: Content, ty: Type) -> Value {
        let index = match content {
            Content::Value(value) => return value,
            Content::Fill(byte) => {
                return self.function.bits(ty, u128::MAX / 0xff * u128::from(byte));
            }
            Content::Join(index) => index,
        };
        let Join { block, ty, param, ref contents, .. } = self.joins[index];
        if let Some(param) = param {
            return param;
        }
        for (&from, content) in self.flow.cfg.predecessors(block).iter().zip(contents.clone()) {
            let value = self.materialize(content, ty);
            let edges = self.function[from].terminator.edges_mut();
            edges
                .iter_mut()
                .filter(|edge| edge.target == block)
                .for_each(|edge| edge.args.push(value));
        }
        *self.joins[index].param.insert(self.function.add_param(block, ty))
    }
}
