//! What kernel code expects to find around it.

use kjit_jit::Fault;
use kjit_midend::ir;

use crate::runtime::printf::Spec;
use crate::runtime::{Args, Builtin, Runtime};

/// These win over the C runtime's functions of the same names.
pub const FUNCTIONS: &[&[Builtin]] = &[];

/// One module's share of the kernel.
#[derive(Default)]
pub struct State {}

/// The contents of an object that the kernel defines.
pub fn object(_runtime: &Runtime, _name: &str) -> Option<ir::Data> {
    None
}

/// Rewrites a linked module, in which mocked functions have already lost their bodies, before it is optimised.
pub fn prepare(_module: &mut ir::Module) {}

/// The text for `%p` and the letters after it, which is then padded as `spec` says.
pub fn format_pointer(args: &Args, _spec: &mut Spec, _extension: &[u8], address: u64) -> Result<Vec<u8>, Fault> {
    Ok(format!("{address:0digits$x}", digits = 2 * args.runtime.target.pointer_size()).into_bytes())
}
