//! Chooses what an undefined symbol stands for, and refuses a function whose C declaration is not
//! one that the runtime knows.

use std::sync::Arc;

use kjit_frontend::CSignature;
use kjit_jit::{Binding, HostFunction};
use kjit_kernel_policy::Linux;
use kjit_midend::ir::{self, Data, DataRelocation, Linkage, Signature, SymbolData, SymbolKind};
use kjit_midend::target::Policy;

use crate::console::Console;
use crate::error::Error;
use crate::guest::{Builtin, Call, Guest, Runtime};
use crate::types::prototype;
use crate::{kernel, kunit, libc};

type Tables = &'static [&'static [Builtin]];

/// These win over the C library's functions of the same names.
const KERNEL: [Tables; 5] =
    [kernel::MACHINE, kunit::RUNNER, kernel::STAND_INS, kernel::DEVICES, kunit::STAND_INS];

/// What the runtime has for a name, beside a tree that may define it too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It wins over the tree's, which needs a real machine.
    Machine,
    /// It serves only where the tree has no C for it.
    StandIn,
    /// A stand-in that needs no driver core.
    Devices,
    None,
}

pub fn role(runtime: &Runtime, symbol: &SymbolData) -> Role {
    let name = &*symbol.name;
    let has = |tables| named(tables, name).next().is_some();
    match symbol.kind {
        // The `mem*` functions and the compiler's helpers are the linker's own.
        _ if Linux.permits(runtime.target, name) => Role::Machine,
        SymbolKind::Function { .. } if has(kernel::MACHINE) || has(kunit::RUNNER) => Role::Machine,
        SymbolKind::Function { .. } if has(kernel::DEVICES) => Role::Devices,
        SymbolKind::Function { .. } if rows(runtime, name).is_some() => Role::StandIn,
        SymbolKind::Function { .. } => Role::None,
        _ if kernel::object(runtime, name).is_some() => Role::Machine,
        _ if libc::object(name).is_some() => Role::StandIn,
        _ => Role::None,
    }
}

/// Whether the name stands for what the process's C library has of that name.
///
/// Kernel code's `timer_delete` is not glibc's. Only beside a program does it share the standard
/// functions that kjit would supply anyway, since the two need one heap and one `stdout`.
fn is_from_library(runtime: &Runtime, name: &str) -> bool {
    let has = |tables| named(tables, name).next().is_some();
    let is_shared = || {
        !KERNEL.into_iter().any(has) && (has(libc::FUNCTIONS) || has(libc::FILES))
            || libc::object(name).is_some()
    };
    runtime.c_library
        && runtime.types.has_program()
        && !has(libc::ENDINGS)
        && !(runtime.is_watched && has(libc::MEMORY))
        && (!runtime.types.kernel_code_uses(name) || is_shared())
        && Binding::library_has(name)
}

/// The rows of the first of these families that has the name, and whether the C standard's.
fn rows(runtime: &Runtime, name: &str) -> Option<(Vec<&'static Builtin>, bool)> {
    let families: [(Tables, &dyn Fn() -> bool, bool); 5] = [
        (kernel::STANDARD_NAMES, &|| runtime.types.kernel_code_uses(name), true),
        (libc::ENDINGS, &|| true, true),
        (libc::BUFFERS, &|| true, true),
        (libc::FUNCTIONS, &|| true, true),
        (libc::FILES, &|| matches!(runtime.console, Console::Process), true),
    ];
    let always: &dyn Fn() -> bool = &|| true;
    KERNEL.map(|tables| (tables, always, false)).into_iter().chain(families).find_map(
        |(tables, applies, is_standard)| {
            let rows: Vec<_> = named(tables, name).collect();
            (!rows.is_empty() && applies()).then_some((rows, is_standard))
        },
    )
}

fn named(tables: Tables, name: &str) -> impl Iterator<Item = &'static Builtin> {
    tables.iter().copied().flatten().filter(move |row| row.names.contains(&name))
}

pub fn bind(runtime: &Arc<Runtime>, symbol: &SymbolData) -> Binding {
    let name = &*symbol.name;
    if is_from_library(runtime, name) {
        return Binding::Library;
    }
    let own = match &symbol.kind {
        SymbolKind::Function { signature, .. } => function(runtime, name, signature),
        _ => kernel::object(runtime, name).or_else(|| libc::object(name)).map(Binding::Object),
    };
    own.unwrap_or(Binding::Unresolved)
}

fn function(runtime: &Arc<Runtime>, name: &str, declared: &Signature) -> Option<Binding> {
    let ((rows, is_standard), word) = (rows(runtime, name)?, runtime.word());
    let written = runtime.types.function(name).map(|function| function.signature);
    // The standard fixes its prototypes, and programs declare them loosely or not at all:
    // `int strlen();`. As with a real C library, only the arguments have to be there.
    let suffices = |own: Signature| {
        let floats = |of: &Signature| of.argument_types(word).filter(|ty| ty.is_float()).count();
        declared.params.is_empty()
            || (declared.params.len() >= own.params.len() && floats(declared) >= floats(&own))
    };
    let agrees = |row: &&Builtin| match is_standard {
        true => suffices(row.signature(word)),
        false => row.agrees(declared, written.as_ref(), word),
    };
    let Some(row) = rows.iter().copied().find(agrees) else {
        let error = disagreement(name, &rows, written.as_ref());
        let refuse = move |_: &kjit_jit::Call| Err(error.clone().into());
        return Some(Binding::Function(HostFunction::new(name, Signature::default(), refuse)));
    };
    let mut signature = if is_standard { row.signature(word) } else { declared.clone() };
    signature.convention = declared.convention;
    let runtime = runtime.clone();
    Some(Binding::Function(HostFunction::new(name, signature, move |raw| {
        let guest = Guest { program: raw.program(), runtime: &runtime };
        (row.body)(&Call { guest, raw }).map(Into::into)
    })))
}

fn disagreement(name: &str, rows: &[&Builtin], written: Option<&CSignature>) -> Error {
    let own: Vec<_> = rows.iter().map(|row| format!("`fn {name}{}`", row.written)).collect();
    let own = own.join(" or ").replace('\n', " ");
    let written = written.map_or("otherwise".into(), |c| format!("`{}`", prototype(name, c)));
    Error::Mismatch(format!("`{name}` is declared {written}, but kjit's runtime has {own}"))
}

/// Each function of the runtime that the C declares, with an error unless the two agree exactly.
pub fn disagreements(runtime: &Runtime) -> impl Iterator<Item = Option<Error>> {
    let tables = [&KERNEL[..], &[libc::BUFFERS, libc::FUNCTIONS]].concat().concat();
    tables.into_iter().flatten().flat_map(|row| row.names).filter_map(|name| {
        let (written, (rows, _)) = (runtime.types.function(name)?, rows(runtime, name)?);
        let agrees = |row: &&Builtin| {
            row.agrees(&written.signature.abi, Some(&written.signature), runtime.word())
        };
        let is_bound = !written.is_defined && !rows.iter().any(agrees);
        Some(is_bound.then(|| disagreement(name, &rows, Some(&written.signature))))
    })
}

/// Objects that are tables of the runtime's functions. An empty name is a null entry.
const FUNCTION_TABLES: &[(&str, &[&str])] = &[
    ("arm_delay_ops", &["", "__kjit_const_udelay", "__udelay", ""]),
    (
        "kunit_hooks",
        &["__kjit_kunit_fail_current", "__kjit_kunit_stub_for", "__kjit_warning_is_expected"],
    ),
];

/// Rewrites a linked module, in which mocked functions have already lost their bodies, before it is
/// optimised. The tables need relocations, so they become part of it.
pub fn prepare(module: &mut ir::Module) {
    kjit_kernel_policy::primitives::translate(module);
    let word = module.target.word();
    for table in module.symbols.keys() {
        let symbol = &module.symbols[table];
        let entries = FUNCTION_TABLES.iter().find(|(name, _)| *name == &*symbol.name);
        let (Some((_, entries)), SymbolKind::Data(None)) = (entries, &symbol.kind) else {
            continue;
        };
        let conventions = module.functions().map(|(_, function)| function.signature.convention);
        let convention = conventions.max_by_key(|used| used.regparm).unwrap_or_default();
        let size = entries.len() as u64 * u64::from(word.bytes());
        let mut data = Data { size, align: word.bytes(), ..Data::default() };
        for (offset, &name) in (0..).step_by(word.bytes() as usize).zip(*entries) {
            let mut rows = named(kernel::MACHINE, name).chain(named(kunit::RUNNER, name));
            let Some(row) = rows.next() else { continue };
            let signature = Arc::new(Signature { convention, ..row.signature(word) });
            let kind = SymbolKind::Function { signature, attributes: Default::default() };
            let symbol = module.symbols.push(SymbolData::new(name.into(), Linkage::External, kind));
            data.relocations.push(DataRelocation { offset, symbol, addend: 0 });
        }
        module.symbols[table].kind = SymbolKind::Data(Some(data));
    }
}
