//! The kernel's own variables, as a machine with one idle CPU has them.

use std::sync::Arc;

use kjit_jit::{Fault, Program};
use kjit_kernel_policy::primitives::Hook;
use kjit_midend::ir::{
    self, Data, DataRelocation, Linkage, Signature, SymbolData, SymbolKind, Type,
};

use super::strings::is_space;
use crate::runtime::{Builtin, Runtime};

/// All zeros: per-CPU offsets, counters, optional hooks, and CPU features.
const ZEROED: &[&str] = &[
    "__per_cpu_offset",
    "__preempt_count",
    "boot_cpu_data",
    "const_pcpu_hot",
    "cpu_number",
    "empty_zero_page",
    "kmalloc_caches",
    "numa_node",
    "oops_in_progress",
    "outer_cache",
    "pcpu_hot",
    "this_cpu_off",
];
/// A first word of 1: CPU counts and masks, and keys that are on.
const ONES: &[&str] = &[
    "__cpu_active_mask",
    "__cpu_online_mask",
    "__cpu_possible_mask",
    "__cpu_present_mask",
    "__num_online_cpus",
    "kunit_running",
    "nr_cpu_ids",
    "static_key_initialized",
];
/// Room for an object whose declaration gives no size.
const DEFAULT_BYTES: u64 = 4096;

pub const FUNCTIONS: &[Builtin] =
    &[(Hook::Current.name(), "", |a| current_task(a.program(), a.runtime))];

/// The contents of an object that the kernel defines.
pub fn object(runtime: &Runtime, name: &str) -> Option<Data> {
    let bytes = match name {
        _ if ZEROED.contains(&name) || name.starts_with("__tracepoint_") => Vec::new(),
        _ if ONES.contains(&name) => vec![1],
        "_ctype" => (0..=u8::MAX).map(character_class).collect(),
        "byte_rev_table" => (0..=u8::MAX).map(u8::reverse_bits).collect(),
        "hex_asc" => b"0123456789abcdef".into(),
        "hex_asc_upper" => b"0123456789ABCDEF".into(),
        _ => return None,
    };
    let size = runtime.types.global(name).and_then(|ty| ty.size()).unwrap_or(DEFAULT_BYTES);
    Some(Data { size: size.max(bytes.len() as u64), align: 64, bytes, ..Data::default() })
}

/// The bits that `linux/ctype.h` tests, for Latin-1.
fn character_class(byte: u8) -> u8 {
    let is_letter = byte.is_ascii_alphabetic() || (byte >= 0xc0 && byte & 0xdf != 0xd7);
    let is_lower = if byte < 0xc0 { byte.is_ascii_lowercase() } else { byte >= 0xdf };
    let classes = [
        is_letter && !is_lower,
        is_letter && is_lower,
        byte.is_ascii_digit(),
        byte.is_ascii_control(),
        byte.is_ascii_punctuation() || (byte > 0xa0 && !is_letter),
        is_space(byte),
        byte.is_ascii_hexdigit() && !byte.is_ascii_digit(),
        byte & 0x7f == b' ',
    ];
    classes.into_iter().rev().fold(0, |bits, class| bits << 1 | u8::from(class))
}

/// A `task_struct` that is zero but for the reference that a running task holds on itself.
pub fn current_task(program: &Program, runtime: &Runtime) -> Result<u64, Fault> {
    if let Some(&task) = runtime.kernel.task.get() {
        return Ok(task);
    }
    let ty = runtime.types.type_named("struct task_struct").ok();
    let task =
        program.allocate(ty.as_ref().and_then(|ty| ty.size()).unwrap_or(DEFAULT_BYTES), 64)?;
    if let Some(usage) = ty.and_then(|ty| ty.field("usage")) {
        program.write_scalar(task + usage.offset, Type::I32, 1)?;
    }
    Ok(*runtime.kernel.task.get_or_init(|| task))
}

/// Objects that are tables of the runtime's functions. An entry has a name, a count of word
/// parameters, and `...` or not.
type Entry = Option<(&'static str, usize, bool)>;
const FUNCTION_TABLES: &[(&str, &[Entry])] = &[
    (
        "arm_delay_ops",
        &[None, Some(("__kjit_const_udelay", 1, false)), Some(("__kjit_udelay", 1, false)), None],
    ),
    (
        "kunit_hooks",
        &[Some(("__kjit_kunit_fail_current", 3, true)), Some(("__kjit_kunit_stub_for", 2, false))],
    ),
];

/// These need relocations, so they become part of the module.
pub fn define_function_tables(module: &mut ir::Module) {
    let word = module.target.word();
    for table in module.symbols.keys() {
        let symbol = &module.symbols[table];
        let entries = FUNCTION_TABLES.iter().find(|(name, _)| *name == &*symbol.name);
        let (Some((_, entries)), SymbolKind::Data(None)) = (entries, &symbol.kind) else {
            continue;
        };
        let convention = module
            .functions()
            .map(|(_, function)| function.signature.convention)
            .max_by_key(|used| used.regparm);
        let mut data = Data {
            size: entries.len() as u64 * u64::from(word.bytes()),
            align: word.bytes(),
            ..Data::default()
        };
        for (offset, entry) in (0..).step_by(word.bytes() as usize).zip(*entries) {
            let &Some((name, params, variadic)) = entry else { continue };
            let types: Vec<Type> = vec![word; params];
            let (fixed, convention) = (variadic.then_some(params), convention.unwrap_or_default());
            let signature =
                Arc::new(Signature { fixed, convention, ..Signature::of_scalars(&types, word) });
            let kind = SymbolKind::Function { signature, attributes: Default::default() };
            let symbol = module.symbols.push(SymbolData::new(name.into(), Linkage::External, kind));
            data.relocations.push(DataRelocation { offset, symbol, addend: 0 });
        }
        module.symbols[table].kind = SymbolKind::Data(Some(data));
    }
}
