//! Which symbols must outlive the optimiser. All others may be inlined away, specialised or taken
//! as never written.

use kjit_midend::ir::{self, Function, Linkage, Op, Symbol};
use kjit_midend::target::{Operation, Support};

use crate::compile::Plan;
use crate::types::Types;
use crate::{Error, ErrorKind, Result};

/// For `kjit run`: the module is the whole program, so only what the entry point reaches is
/// compiled.
pub fn keep_entry(module: &mut ir::Module, types: &Types, plan: &Plan, name: &str) -> Result<()> {
    let entry = types.function(name).and_then(|function| module.find(&function.link_name));
    let Some(entry) = entry.filter(|&symbol| module.is_defined(symbol)) else {
        return Err(no_entry(module, types, name));
    };
    keep_only(module, plan, entry);
    Ok(())
}

pub fn keep_only(module: &mut ir::Module, plan: &Plan, entry: Symbol) {
    // The kernel's linker refuses a forbidden helper in any external function, reached or not.
    // And a file that is linked on demand may use any.
    let externals_stay = plan.database.is_some() || may_break_policy(module, plan);
    // To gcc an external variable is no constant, even if the whole program never writes it.
    let asks =
        |function: &Function| function.insts().any(|inst| function[inst].op == Op::IsConstant);
    let numbers_stay = module.functions().any(|(_, function)| asks(function));
    for symbol in module.symbols.keys() {
        let defined = module.is_defined(symbol);
        let data = &mut module.symbols[symbol];
        let is_external = defined && data.linkage != Linkage::Internal;
        let stays = externals_stay
            || (numbers_stay && data.data().is_some_and(|data| data.relocations.is_empty()));
        data.retained = symbol == entry || data.attributes().constructor || (is_external && stays);
        if is_external {
            data.linkage = if data.retained { Linkage::External } else { Linkage::Internal };
        }
    }
}

fn no_entry(module: &ir::Module, types: &Types, name: &str) -> Error {
    if types.function(name).is_some() {
        return Error::new(
            ErrorKind::NotFound,
            format!("`{name}` is declared, but no file defines it"),
        );
    }
    let defined = module.functions().map(|(symbol, _)| module.symbols[symbol].name.clone());
    let error = Error::not_found("function", name, defined);
    if name == "main" { error.with_help("`--call NAME` runs another function") } else { error }
}

/// For the library: keeps every function and object of the user's own files, all that they leave
/// undefined, and what was asked for by name. Returns the statics that are kept only in case the
/// host wants them.
pub fn keep_user_symbols(module: &mut ir::Module, types: &Types, plan: &Plan) -> Vec<Symbol> {
    let requested = &plan.units[0].options.roots;
    let mut optional = Vec::new();
    for symbol in module.symbols.keys() {
        let data = &module.symbols[symbol];
        let defined = module.is_defined(symbol);
        let is_static = data.linkage == Linkage::Internal;
        let required =
            data.retained || !is_static || requested.iter().any(|name| **name == *data.name);
        // String literals and static locals have no name that the host could ask for.
        let is_named = || {
            data.data().is_none()
                || types.unit(super::supplies::unit_of(data)).global(&data.name).is_some()
        };
        let in_user_file = || {
            module.declared_position(symbol).is_some_and(|position| !position.file.ends_with(".h"))
        };
        if required || (in_user_file() && is_named()) {
            optional.extend((!required).then_some(symbol));
            let data = &mut module.symbols[symbol];
            data.retained = true;
            if defined && !is_static {
                data.linkage = Linkage::External;
            }
        }
    }
    optional
}

pub fn may_break_policy(module: &ir::Module, plan: &Plan) -> bool {
    module.functions().any(|(_, function)| breaks_policy(function, plan))
}

pub fn breaks_policy(function: &Function, plan: &Plan) -> bool {
    let (target, policy) = (plan.target.description(), plan.policy.rules());
    let mut operations = function.insts().filter_map(|inst| Operation::of(function, inst));
    operations.any(|operation| matches!(policy.support(target, operation), Support::Forbidden(_)))
}
