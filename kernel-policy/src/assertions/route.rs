//! The chains of calls by which control may come from outside a file to an instruction.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::{Bounds, CallGraph, ControlFlow};
use kjit_midend::ir::{Block, Function, Inlining, Linkage, Module, Symbol, Value};

use crate::compilers::{self, Pipeline};

const LONGEST_ROUTE: usize = 8;
const MOST_ROUTES: usize = 6;

/// The way through one function, from its entry to a call.
pub struct Leg<'a> {
    pub symbol: Symbol,
    pub function: &'a Function,
    pub flow: ControlFlow,
    pub call: Value,
    pub block: Block,
    /// The blocks from which a path leads to the call.
    pub leads_there: EntitySet<Block>,
    /// For a function that is compiled apart from its callers, what a compiler knows of each
    /// parameter. One with `None` may be a constant to it.
    pub apart: Option<Vec<Option<Bounds>>>,
}

pub struct Callers<'a> {
    module: &'a Module,
    pipeline: Pipeline,
    calls: SecondaryMap<Symbol, Vec<(Symbol, Value)>>,
    references: SecondaryMap<Symbol, u32>,
}

impl<'a> Callers<'a> {
    pub fn new(module: &'a Module, pipeline: Pipeline) -> Callers<'a> {
        let mut calls = SecondaryMap::<Symbol, Vec<_>>::new();
        for (caller, function) in module.functions() {
            for inst in function.insts() {
                if let Some(callee) = function.direct_callee(inst) {
                    calls[callee].push((caller, inst));
                }
            }
        }
        Callers { module, pipeline, calls, references: CallGraph::new(module).references }
    }

    /// Some of the routes, shortest first. Each starts in a function that anyone may call.
    pub fn routes(&self, symbol: Symbol, call: Value) -> Vec<Vec<Leg<'a>>> {
        let (mut whole, mut partial) = (Vec::new(), vec![vec![(symbol, call)]]);
        for _ in 0..LONGEST_ROUTE {
            for calls in std::mem::take(&mut partial) {
                let (first, _) = calls[0];
                if self.is_open(first) {
                    whole.push(calls);
                    continue;
                }
                let is_new = |&&(caller, _): &&_| calls.iter().all(|&(other, _)| other != caller);
                let callers = self.calls[first].iter().filter(is_new);
                partial.extend(callers.map(|&caller| [&[caller], &calls[..]].concat()));
            }
            partial.truncate(4 * MOST_ROUTES);
        }
        let mut routes = Vec::new();
        for calls in whole.into_iter().take(MOST_ROUTES) {
            let legs = || calls.iter().map(|&(of, call)| self.leg(of, call));
            routes.extend(legs().collect::<Option<Vec<_>>>());
            if calls.len() > 1 && self.is_never_inlined(symbol) {
                let mut route: Vec<_> = legs().flatten().collect();
                route.iter_mut().last().into_iter().for_each(|leg| self.set_apart(leg));
                routes.push(route);
            }
        }
        routes
    }

    fn is_open(&self, symbol: Symbol) -> bool {
        let data = &self.module.symbols[symbol];
        let is_passed_on = self.references[symbol] as usize > self.calls[symbol].len();
        self.module.is_defined(symbol)
            && !data.attributes().stands_in
            && (data.linkage != Linkage::Internal || data.retained || is_passed_on)
    }

    fn is_never_inlined(&self, symbol: Symbol) -> bool {
        match self.module.symbols[symbol].attributes().inlining {
            Inlining::Always => false,
            Inlining::Never => true,
            _ => self.pipeline.inlining == compilers::Inlining::Forced,
        }
    }

    /// A compiler that passes constants into a function knows no more of them than their range and
    /// the bits that they share.
    fn set_apart(&self, leg: &mut Leg) {
        let known = |(index, &param): (usize, &Value)| {
            let ty = Some(leg.function.ty(param)).filter(|&ty| Bounds::tracks(ty))?;
            if !self.pipeline.passes_constants {
                return Some(Bounds::any(ty));
            }
            let passed = self.calls[leg.symbol].iter().map(|&(caller, call)| {
                let function = self.module.body(caller)?;
                let bits = function.constant(*function[call].args.get(1 + index)?)?;
                Some(Bounds::exactly(ty, (bits & ty.mask()) as u64))
            });
            passed.reduce(|a, b| Some(a?.union(b?)))?
        };
        let params = &leg.function[leg.function.entry()].params;
        leg.apart = Some(params.iter().enumerate().map(known).collect());
    }

    fn leg(&self, symbol: Symbol, call: Value) -> Option<Leg<'a>> {
        let function = self.module.body(symbol)?;
        let (flow, block) = (ControlFlow::new(function), function.placement()[call].expand()?);
        let (mut leads_there, mut pending) = (EntitySet::new(), vec![block]);
        while let Some(block) = pending.pop() {
            if leads_there.insert(block) {
                pending.extend(flow.cfg.predecessors(block));
            }
        }
        Some(Leg { symbol, function, flow, call, block, leads_there, apart: None })
    }
}
