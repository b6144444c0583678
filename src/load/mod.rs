//! From a plan to a module in memory: mocks go in, roots are chosen, and the code is optimised,
//! emitted and linked.

#[cfg(test)]
mod prototype_tests;
mod roots;
mod system;

use std::sync::Arc;

use cranelift_entity::EntityRef;
use kjit_jit::{Binding, Compiled, Consent, Limits, LinkError, Program};
use kjit_midend::ir::{self, Attributes, Linkage, Symbol, SymbolData, SymbolKind};
use kjit_runtime::{Console, Runtime, kunit};
use rustc_hash::FxHashMap;

use crate::compile::{Lowered, Plan, Timings};
use crate::module::{Export, Shared};
use crate::types::Types;
use crate::{Callback, Error, ErrorKind, Module, OptLevel, Result};

/// What stands for a C name. Of two for one name, the later counts.
#[derive(Clone, Debug)]
pub enum Supply {
    /// In place of any definition.
    Mock(Callback),
    /// For want of a definition.
    Function(Callback),
    /// Zeroed storage, for want of a definition.
    Object,
}

pub struct Loader {
    /// The only function that will be called. Without one, the host may use anything in the user's
    /// files.
    pub entry: Option<String>,
    pub supplies: Vec<(String, Supply)>,
    pub consent: Option<Consent>,
    pub limits: Limits,
    pub c_library: bool,
    pub console: Console,
}

impl Loader {
    /// Nothing runs yet, not even a constructor.
    pub fn load(self, plan: &Plan, timings: &mut Timings) -> Result<Module> {
        self.check(plan)?;
        let Lowered { mut module, types, warnings } = plan.lower(timings)?;
        let supplies = by_link_name(self.supplies, &types)?;
        remove_mocked(&mut module, &supplies);
        timings.phase("kernel primitives", || kjit_runtime::prepare(&mut module));
        let optional = match &self.entry {
            Some(entry) if entry == kunit::SUITES => {
                let suites = kunit::collect_suites(&mut module).ok_or_else(|| {
                    Error::usage("there is no KUnit suite in these files")
                        .with_help("register one with `kunit_test_suite(name)`")
                })?;
                roots::keep_only(&mut module, plan, suites);
                Vec::new()
            }
            Some(entry) => {
                roots::keep_entry(&mut module, &types, plan, entry).map(|()| Vec::new())?
            }
            None => roots::keep_user_symbols(&mut module, &types, plan),
        };
        let mut exports = FxHashMap::default();
        let (module, compiled) = emit_within_policy(module, optional, plan, &mut exports, timings)?;
        exports.extend(retained(&module));

        let c_library = self.c_library && plan.target == crate::Target::HOST;
        let runtime = Arc::new(Runtime::new(module.target, types, self.console, c_library));
        let sources = module.units.values().map(|unit| unit.sources.clone()).collect();
        let shared = Arc::new(Shared { runtime, exports, sources, warnings });
        let (optimize, policy) = (plan.level != OptLevel::O0, plan.policy.rules());
        let options =
            kjit_jit::Options { optimize, policy, consent: self.consent, limits: self.limits };
        let mut resolve = |_, symbol: &SymbolData| {
            let supplied = supplies
                .get(&*symbol.name)
                .and_then(|(name, supply)| bind(name, supply, symbol, &shared));
            supplied.unwrap_or_else(|| kjit_runtime::bind(&shared.runtime, symbol))
        };
        let program =
            timings.phase("link", || Program::link(&module, compiled, &options, &mut resolve))?;
        Ok(Module::new(program, shared))
    }

    fn check(&self, plan: &Plan) -> Result<()> {
        let target = plan.target;
        kjit_jit::require_back_end(target.description())?;
        if target.is_native() && self.consent.is_none() {
            return Err(Error::usage(format!(
                "{target} code runs natively in this process, which needs your consent"
            ))
            .with_help("call `Jit::allow_native`, or choose an ARM target, which is interpreted"));
        }
        if target.is_native() && self.limits.fuel.is_some() {
            return Err(Error::usage(format!(
                "fuel is counted only on armv4t and armv7, and {target} code runs natively"
            ))
            .with_help("use a time-out"));
        }
        Ok(())
    }
}

/// Each supply with its C name, by the name that the linker knows.
type Supplies = FxHashMap<String, (String, Supply)>;

fn by_link_name(supplies: Vec<(String, Supply)>, types: &Types) -> Result<Supplies> {
    let mut found = Supplies::default();
    for (name, supply) in supplies {
        let link_name = match (&supply, types.function(&name)) {
            (Supply::Object, _) if types.global(&name).is_some() => name.clone(),
            (Supply::Object, _) => {
                return Err(Error::not_found("global", &name, types.global_names()));
            }
            (_, Some(function)) => function.link_name,
            (Supply::Function(_), None) => continue,
            (Supply::Mock(_), None) => {
                let mut error = Error::not_found("function", &name, types.function_names());
                error.first_mut().message += " to mock (a macro is not one)";
                return Err(error);
            }
        };
        if !matches!(
            (&supply, found.get(&link_name)),
            (Supply::Function(_), Some((_, Supply::Mock(_))))
        ) {
            found.insert(link_name, (name, supply));
        }
    }
    Ok(found)
}

/// Leaves each mocked function a plain declaration, of which the optimiser can assume nothing.
fn remove_mocked(module: &mut ir::Module, supplies: &Supplies) {
    if supplies.is_empty() {
        return;
    }
    for symbol in module.symbols.keys() {
        let Some((_, supply @ (Supply::Mock(_) | Supply::Function(_)))) =
            supplies.get(&*module.symbols[symbol].name)
        else {
            continue;
        };
        let SymbolKind::Function { signature, .. } = &module.symbols[module.aliased(symbol)].kind
        else {
            continue;
        };
        if matches!(supply, Supply::Mock(_)) || !module.is_defined(symbol) {
            let kind = SymbolKind::Function {
                signature: signature.clone(),
                attributes: Attributes::default(),
            };
            module.bodies[symbol] = None;
            module.symbols[symbol] =
                SymbolData { kind, linkage: Linkage::External, ..module.symbols[symbol].clone() };
        }
    }
}

fn bind(name: &str, supply: &Supply, symbol: &SymbolData, shared: &Arc<Shared>) -> Option<Binding> {
    let types = &shared.runtime.types;
    Some(match supply {
        Supply::Mock(callback) | Supply::Function(callback) => {
            let declared =
                types.unit(unit_of(symbol)).function(name).or_else(|| types.function(name))?;
            Binding::Function(callback.serve(name.into(), declared.signature, shared.clone()))
        }
        Supply::Object => {
            let ty = types.global(name)?;
            Binding::Object(ir::Data { size: ty.size()?, align: ty.align(), ..ir::Data::default() })
        }
    })
}

fn unit_of(symbol: &SymbolData) -> usize {
    symbol.declared_at.map_or(0, |(unit, _)| unit.index())
}

/// In an order that lets a definition override a declaration, an external one a static, and an
/// earlier file a later.
fn retained(module: &ir::Module) -> impl Iterator<Item = (Arc<str>, Export)> {
    let mut symbols: Vec<_> = module.symbols.iter().filter(|(_, data)| data.retained).collect();
    symbols.sort_by_key(|&(symbol, data)| {
        (!module.is_defined(symbol), data.linkage == Linkage::Internal, symbol)
    });
    symbols
        .into_iter()
        .rev()
        .map(|(symbol, data)| (data.name.clone(), Export::Symbol(symbol, unit_of(data))))
}

/// A static that is kept for the host may need a forbidden helper where its own file does not: a
/// divisor may be constant at every call, say. Such `optional` roots are given up, functions first,
/// and recorded in `refused`.
fn emit_within_policy(
    mut lowered: ir::Module,
    mut optional: Vec<Symbol>,
    plan: &Plan,
    refused: &mut FxHashMap<Arc<str>, Export>,
    timings: &mut Timings,
) -> Result<(ir::Module, Compiled)> {
    if optional.is_empty() || !roots::may_break_policy(&lowered, plan) {
        plan.optimize(&mut lowered, timings)?;
        return plan.emit(&lowered, timings).map(|compiled| (lowered, compiled));
    }
    loop {
        let mut module = lowered.clone();
        plan.optimize(&mut module, timings)?;
        let error = match plan.emit(&module, timings) {
            Ok(compiled) => return Ok((module, compiled)),
            Err(error) if error.kind() == ErrorKind::Policy && !optional.is_empty() => error,
            Err(error) => return Err(error),
        };
        let offends = |&symbol: &Symbol| {
            module.body(symbol).is_some_and(|body| roots::breaks_policy(body, plan))
        };
        let any_offends = optional.iter().any(offends);
        for symbol in optional.extract_if(.., |symbol| !any_offends || offends(symbol)) {
            lowered.symbols[symbol].retained = false;
            let name = lowered.symbols[symbol].name.clone();
            let reason = error.clone().with_help(format!(
                "this applies only because the host asks for the static `{name}`"
            ));
            refused.insert(name, Export::Refused(reason));
        }
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Error {
        let kind = match error {
            LinkError::Forbidden(_) => ErrorKind::Policy,
            LinkError::NoConsent(_) => ErrorKind::Usage,
            LinkError::Unavailable { .. } | LinkError::Memory(_) => ErrorKind::Unsupported,
            _ => ErrorKind::Compile,
        };
        Error::new(kind, error.to_string())
    }
}
