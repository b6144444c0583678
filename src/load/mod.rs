//! From a plan to a module in memory: mocks go in, roots are chosen, and the code is optimised,
//! emitted and linked.

mod checks;
#[cfg(test)]
mod prototype_tests;
mod roots;
mod supplies;
mod system;
pub mod tree;

use std::sync::Arc;

use kjit_jit::{Binding, Compiled, Consent, Limits, LinkError, Observers, Program};
use kjit_midend::ir::{self, Linkage, Symbol, SymbolData};
use kjit_runtime::link::{self, Linker};
use kjit_runtime::{Console, Runtime, kunit};
use kjit_sanitizer::{Instruments, Turn};
use rustc_hash::FxHashMap;

pub use self::supplies::Supply;
use self::supplies::unit_of;
use self::tree::Tree;
use crate::compile::{Lowered, Plan, Timings};
use crate::module::{Export, Shared, Sources};
use crate::{Error, ErrorKind, Module, OptLevel, Result};

pub const NO_SUITE: &str = "there is no KUnit suite in these files";

pub struct Loader {
    /// The only function that will be called. Without one, the host may use anything in the user's
    /// files.
    pub entry: Option<String>,
    pub supplies: Vec<(String, Supply)>,
    pub consent: Option<Consent>,
    pub limits: Limits,
    pub c_library: bool,
    pub perf_map: bool,
    /// Whether to keep the files' initcalls, for [`Module::run_initcalls`].
    pub initcalls: bool,
    pub console: Console,
}

impl Loader {
    /// Nothing runs yet, not even a constructor.
    pub fn load(self, plan: &Plan, timings: &mut Timings) -> Result<Module> {
        self.check(plan)?;
        // Nearly every suite links something.
        let is_suite = self.entry.as_deref() == Some(kunit::SUITES);
        let index = is_suite.then(|| tree::begin_index(plan)).flatten();
        let Lowered { mut module, types, warnings, files } = plan.lower(timings)?;
        let in_tree = tree::seems_to_define(plan);
        let supplies = Arc::new(supplies::by_link_name(self.supplies, &types, in_tree)?);
        supplies::remove_mocked(&mut module, &supplies);
        timings.phase("kernel primitives", || kjit_runtime::prepare(&mut module));
        let instruments = Instruments::new(plan.checks, plan.coverage).map(Arc::new);
        if let Some(instruments) = &instruments {
            let directories: Vec<_> = plan.units.iter().map(|it| &*it.options.directory).collect();
            instruments.prepare(&mut module, Turn::First, &directories);
        }
        let optional = match &self.entry {
            Some(entry) if entry == kunit::SUITES => {
                let suites = kunit::collect_suites(&mut module).ok_or_else(|| {
                    Error::usage(NO_SUITE).with_help("register one with `kunit_test_suite(name)`")
                })?;
                roots::keep_only(&mut module, plan, suites);
                Vec::new()
            }
            Some(entry) => {
                roots::keep_entry(&mut module, &types, plan, entry).map(|()| Vec::new())?
            }
            None => roots::keep_user_symbols(&mut module, &types, plan),
        };
        let initcalls = if self.initcalls { link::keep(&mut module) } else { Vec::new() };

        let c_library = self.c_library && plan.target == crate::Target::HOST;
        let mut runtime = Runtime::new(module.target, types, self.console, c_library);
        runtime.is_watched = plan.checks.watch_memory();
        let runtime = Arc::new(runtime);
        if let Some(instruments) = instruments.as_ref().filter(|_| c_library) {
            let binding = |symbol: &SymbolData| kjit_runtime::bind(&runtime, symbol);
            instruments
                .allow_for_library(&mut module, &|it| matches!(binding(it), Binding::Library));
        }
        runtime.state::<Sources>().add(&module, files);
        let tree = Tree::new(plan, &supplies, &runtime, instruments.clone(), index);
        let owner = tree.as_ref().map(Tree::owner);
        let linker = tree.map(|tree| Linker::new(Box::new(tree), tree::listed(plan), &runtime));
        let emit = &mut |module: &mut ir::Module| {
            let instruments = instruments.as_deref().map(|it| (it, Turn::First));
            checks::optimize(plan, module, instruments, timings)?;
            if let Some(linker) = &linker {
                let completed = timings.phase("tree", || linker.complete(&runtime, module));
                completed.map_err(Error::from_load)?;
            }
            checks::emit(plan, module, timings)
        };
        let mut exports = FxHashMap::default();
        let (module, compiled) = emit_within_policy(module, optional, plan, &mut exports, emit)?;
        exports.extend(retained(&module));

        let guard = instruments.as_ref().map(|instruments| instruments.guard());
        let shared =
            Arc::new(Shared { runtime, exports, warnings, initcalls, linker, instruments });
        owner.map(|owner| owner.set(Arc::downgrade(&shared)));
        let (optimize, policy) = (plan.level != OptLevel::O0, plan.policy.rules());
        let options =
            kjit_jit::Options { optimize, policy, consent: self.consent, limits: self.limits };
        let resolve = &mut |_, symbol: &SymbolData| match &shared.linker {
            Some(linker) => linker.bind(&shared.runtime, symbol),
            None => supplies::bind(&supplies, symbol, &shared),
        };
        let link =
            || Program::link(&module, compiled, &options, shared.linker.is_some(), guard, resolve);
        let program = timings.phase("link", link)?;
        program.show_to(Observers { debugger: plan.debug, perf: self.perf_map })?;
        if let Some(linker) = &shared.linker {
            linker.attach(&shared.runtime, &program, &module).map_err(Error::from_load)?;
        }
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
        if self.perf_map && !target.is_native() {
            return Err(Error::usage(format!(
                "perf cannot see {target} code, which is interpreted"
            )));
        }
        let address = self.supplies.iter().find(|(_, supply)| matches!(supply, Supply::Address(_)));
        if let Some((name, _)) = address.filter(|_| target != crate::Target::HOST) {
            let message = format!("only the host's code can be given an address for `{name}`");
            return Err(Error::usage(message).with_help(format!("{target} code needs a callback")));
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
    emit: &mut dyn FnMut(&mut ir::Module) -> Result<Compiled>,
) -> Result<(ir::Module, Compiled)> {
    if optional.is_empty() || !roots::may_break_policy(&lowered, plan) {
        return emit(&mut lowered).map(|compiled| (lowered, compiled));
    }
    loop {
        let mut module = lowered.clone();
        let error = match emit(&mut module) {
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
