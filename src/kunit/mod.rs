//! Runs KUnit suites without a kernel. The suites are found where the kernel's linker would collect
//! them.

mod assertions;
mod filter;
mod ktap;
mod resources;
mod runner;

pub use assertions::FUNCTIONS as ASSERTIONS;
pub use filter::Filter;
use kjit_midend::ir::{self, Data, DataRelocation, Linkage, SymbolData, SymbolKind};
pub use resources::FUNCTIONS as RESOURCES;
pub use runner::run;

use crate::{Error, Result};

/// An array of pointers to every suite, which ends in null.
pub const SUITES: &str = "__kjit_kunit_suites";
const SECTIONS: [&str; 2] = [".kunit_init_test_suites", ".kunit_test_suites"];

/// What the runtime knows of the case that is running.
#[derive(Default)]
pub struct Running {
    /// The address of its `struct kunit`.
    test: u64,
    /// Kept here too, since a later `kunit_skip` overwrites the status in the struct.
    failed: bool,
    /// Each with its `struct kunit`, since a case may make others.
    cleanups: Vec<(u64, resources::Cleanup)>,
    /// Each redirected function, and its replacement.
    stubs: Vec<(u64, u64)>,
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

/// Adds [`SUITES`] to a linked module.
pub fn collect_suites(module: &mut ir::Module) -> Result<ir::Symbol> {
    let word = u64::from(module.target.word().bytes());
    let in_section = |name| {
        module.symbols.values().filter(move |symbol| symbol.section.as_deref() == Some(name))
    };
    let arrays = SECTIONS.into_iter().flat_map(in_section).filter_map(SymbolData::data);
    let entries = (0..).zip(arrays.flat_map(|array| &array.relocations));
    let relocations: Vec<_> =
        entries.map(|(index, entry)| DataRelocation { offset: index * word, ..*entry }).collect();
    if relocations.is_empty() {
        return Err(Error::usage("there is no KUnit suite in these files")
            .with_help("register one with `kunit_test_suite(name)`"));
    }
    let data = Data {
        size: (relocations.len() as u64 + 1) * word,
        align: word as u32,
        relocations,
        ..Data::default()
    };
    Ok(module.symbols.push(SymbolData::new(
        SUITES.into(),
        Linkage::External,
        SymbolKind::Data(Some(data)),
    )))
}
