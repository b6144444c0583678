//! Runs a target's back end over a whole module, and holds its code to the policy once more.

use std::sync::Arc;

use kjit_midend::ir::float::WideHelper;
use kjit_midend::ir::{Loc, Module, Symbol};
use kjit_midend::target::{BackEnd, Policy, Target};
use rayon::prelude::*;

use crate::code::{Code, RelocationTarget};

/// Below this many IR values, starting threads costs more than they save.
const PARALLEL_VALUES: usize = 4000;

/// The code of each defined function, in the order of the symbols.
pub struct Compiled {
    pub functions: Vec<(Symbol, Code)>,
}

/// A call to a helper that the policy does not permit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForbiddenCall {
    pub helper: String,
    pub function: Symbol,
    pub loc: Loc,
}

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// Every such call; there is at least one.
    #[error("the code needs `{}`, which the policy forbids", .0[0].helper)]
    Forbidden(Vec<ForbiddenCall>),
    #[error("cannot compile `{function}`: {message}")]
    Backend { function: Arc<str>, message: String },
    #[error("{0} code runs natively in this process, which needs consent")]
    NoConsent(Target),
    #[error("kjit has no back end for {0}: it can check such code, but not compile or run it")]
    NoBackEnd(Target),
    #[error("this host cannot run {target} code: {reason}")]
    Unavailable { target: Target, reason: String },
    #[error("the program is too large: {0}")]
    TooLarge(String),
    #[error("no memory for the program: {0}")]
    Memory(#[from] std::io::Error),
    #[error("cannot link: {0}")]
    Invalid(String),
}

pub fn require_back_end(target: Target) -> Result<(), LinkError> {
    if target.back_end == BackEnd::None { Err(LinkError::NoBackEnd(target)) } else { Ok(()) }
}

pub fn compile(
    module: &Module,
    optimize: bool,
    policy: &dyn Policy,
) -> Result<Compiled, LinkError> {
    require_back_end(module.target)?;
    let defined = || module.functions().filter(|&(symbol, _)| module.is_defined(symbol));
    let symbols: Vec<Symbol> = defined().map(|(symbol, _)| symbol).collect();
    let values: usize = defined().map(|(_, function)| function.values.len()).sum();
    let compile_one = |&symbol: &Symbol| match back_end(module, symbol, optimize) {
        Ok(code) => Ok((symbol, code)),
        Err(message) => {
            Err(LinkError::Backend { function: module.symbols[symbol].name.clone(), message })
        }
    };
    // Collecting every result first makes the error the same on every run.
    let results: Vec<_> = if symbols.len() >= 8 && values >= PARALLEL_VALUES {
        // Each by itself, so that no small function waits behind a huge one.
        symbols.par_iter().with_max_len(1).map(compile_one).collect()
    } else {
        symbols.iter().map(compile_one).collect()
    };
    let compiled = Compiled { functions: results.into_iter().collect::<Result<_, _>>()? };
    let forbidden = forbidden_calls(module, &compiled, policy);
    if forbidden.is_empty() { Ok(compiled) } else { Err(LinkError::Forbidden(forbidden)) }
}

fn back_end(module: &Module, symbol: Symbol, optimize: bool) -> Result<Code, String> {
    match module.target.back_end {
        BackEnd::Cranelift => crate::cranelift::compile(module, symbol),
        BackEnd::I686 => crate::emit::compile::<crate::x86::X86>(module, symbol, optimize),
        _ => crate::emit::compile::<crate::arm::Arm>(module, symbol, optimize),
    }
}

fn forbidden_calls(
    module: &Module,
    compiled: &Compiled,
    policy: &dyn Policy,
) -> Vec<ForbiddenCall> {
    let mut calls = Vec::new();
    for (function, code) in &compiled.functions {
        for relocation in &code.relocations {
            let helper = match relocation.target {
                RelocationTarget::Helper(helper) => helper,
                // A wide float is allowed wherever a `double` is, which is where it needs no helper.
                RelocationTarget::Symbol(symbol)
                    if module.target.back_end != BackEnd::Cranelift
                        && WideHelper::named(&module.symbols[symbol].name).is_some() =>
                {
                    &module.symbols[symbol].name
                }
                RelocationTarget::Symbol(_) => continue,
            };
            if !helper.starts_with("__kjit_") && !policy.permits(module.target, helper) {
                calls.push(ForbiddenCall {
                    helper: helper.into(),
                    function: *function,
                    loc: loc_at(code, relocation.offset),
                });
            }
        }
    }
    calls.dedup();
    calls
}

/// The source of the code at an offset. Code that has none, such as a prologue, borrows its
/// neighbour's.
pub(crate) fn loc_at(code: &Code, offset: u32) -> Loc {
    let (before, after) =
        code.locations.split_at(code.locations.partition_point(|&(start, _)| start <= offset));
    let mut nearest = before.iter().rev().chain(after).map(|&(_, loc)| loc);
    nearest.find(|loc| loc.pos != Loc::UNKNOWN.pos).unwrap_or(Loc::UNKNOWN)
}
