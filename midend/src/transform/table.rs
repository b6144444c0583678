//! The shared passes by name.

use super::manager::{Action, Options, Pass, PassError, run_passes};
use super::{Changed, PassContext};
use crate::ir::{Function, Module};

type ModulePass = fn(&mut Module) -> Changed;
type FunctionPass = fn(&mut Function, &PassContext) -> Changed;

const MODULE_PASSES: &[(&str, ModulePass)] = &[
    ("resolve-aliases", super::symbols::resolve_aliases),
    ("object-sizes", super::object_sizes::run),
    ("constant-statics", super::symbols::constant_statics),
    ("constant-arguments", super::symbols::constant_arguments),
    ("remove-unused", super::symbols::remove_unused),
];

const FUNCTION_PASSES: &[(&str, FunctionPass)] = &[
    ("promote", super::promote::run),
    ("constants", super::constants::run),
    ("combine", super::combine::run),
    ("memory", super::memory::run),
    ("dead-code", super::dead_code::run),
    ("simplify-cfg", super::simplify_cfg::run),
    ("thread-jumps", super::thread_jumps::run),
    ("inline-always", super::inline::always),
    ("inline", super::inline::plain),
    ("decide-is-constant", super::is_constant::run),
    ("tail-calls", super::tail_calls::run),
    ("licm", super::licm::run),
    ("loop-form", super::loop_form::run),
];

pub fn pass(name: &str) -> Result<Pass<'static>, PassError> {
    if let Some(&(name, run)) = MODULE_PASSES.iter().find(|row| row.0 == name) {
        return Ok(Pass { name, action: Action::Module(run) });
    }
    let row = FUNCTION_PASSES.iter().find(|row| row.0 == name);
    row.map(|&(name, run)| Pass::new(name, run)).ok_or_else(|| PassError::Unknown(name.into()))
}

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    MODULE_PASSES.iter().map(|row| row.0).chain(FUNCTION_PASSES.iter().map(|row| row.0))
}

/// Runs the shared passes whose names are the words of `names`.
pub fn simplify(module: &mut Module, names: &str, options: &Options) -> Result<(), PassError> {
    let passes = names.split_whitespace().map(pass).collect::<Result<Vec<_>, _>>()?;
    run_passes(module, &passes, options).map(drop)
}
