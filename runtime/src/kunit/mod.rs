//! Runs KUnit suites without a kernel. The suites are found where the kernel's linker would collect
//! them.

mod assertions;
mod audit;
mod filter;
mod ktap;
mod resources;
pub mod results;
mod runner;

pub use filter::Filter;
use kjit_midend::ir::{self, Data, DataRelocation, Linkage, SymbolData, SymbolKind};
pub use ktap::Verdict;
pub use runner::{Failing, Host, Place, Scope, list, run};

use crate::guest::{Builtin, Pointer};

/// What stays kjit's beside a tree, since kjit runs the cases and reports on them.
pub const RUNNER: &[&[Builtin]] = &[assertions::FUNCTIONS, resources::RUNNER];
pub const STAND_INS: &[&[Builtin]] = &[resources::STAND_INS];

/// An array of pointers to every suite, which ends in null.
pub const SUITES: &str = "__kjit_kunit_suites";
const SECTIONS: [&str; 2] = [".kunit_init_test_suites", ".kunit_test_suites"];

/// What the runtime knows of the case that is running.
#[derive(Default)]
struct Running {
    /// Its `struct kunit`.
    test: Pointer,
    /// Kept here too, since a later `kunit_skip` overwrites the status in the struct.
    failed: bool,
}

/// Ends a case early, by a failed assertion or a skip.
#[derive(Debug, thiserror::Error)]
#[error("a KUnit case ended early")]
struct Ended;

impl Ended {
    fn is(fault: &kjit_jit::Fault) -> bool {
        matches!(fault.kind(), kjit_jit::FaultKind::Host(cause) if cause.is::<Ended>())
    }
}

/// Adds [`SUITES`] to a linked module, unless it has no suite.
pub fn collect_suites(module: &mut ir::Module) -> Option<ir::Symbol> {
    let word = u64::from(module.target.word().bytes());
    let in_section = |name| {
        module.symbols.values().filter(move |symbol| symbol.section.as_deref() == Some(name))
    };
    let arrays = SECTIONS.into_iter().flat_map(in_section).filter_map(SymbolData::data);
    let entries = (0..).zip(arrays.flat_map(|array| &array.relocations));
    let relocations: Vec<_> =
        entries.map(|(index, entry)| DataRelocation { offset: index * word, ..*entry }).collect();
    let size = relocations.last()?.offset + 2 * word;
    let data = Data { size, align: word as u32, relocations, ..Data::default() };
    let kind = SymbolKind::Data(Some(data));
    Some(module.symbols.push(SymbolData::new(SUITES.into(), Linkage::External, kind)))
}
