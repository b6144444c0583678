//! `printk` and the kernel's `snprintf` and `sscanf` families.

use kjit_jit::VaList;

use super::{heap, pointers, sscanf};
use crate::error::Result;
use crate::guest::{Builtin, Guest, List, Pointer, Rest, Text, builtins};
use crate::libc::printf;
use crate::libc::stdio::store;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn printk | _printk | _printk_deferred(template: Text, rest: Rest) -> i32 {
        log(c, &format(c, &template, rest.0)?)
    }
    // In place of `kallsyms`. A function's size is not known.
    fn sprint_symbol_no_offset(to: Pointer, address: usize) -> i32 {
        let name = c.program.function_at(address as u64).map(|(name, _)| name.to_string());
        store(c, to, usize::MAX, name.unwrap_or(format!("{address:#x}")).as_bytes())?
    }
    fn sprint_symbol | sprint_symbol_build_id | sprint_backtrace
        | sprint_backtrace_build_id(to: Pointer, address: usize) -> i32 {
        let name = c.program.function_at(address as u64).map(|(name, by)| format!("{name}+{by:#x}"));
        store(c, to, usize::MAX, name.unwrap_or(format!("{address:#x}")).as_bytes())?
    }
    fn vprintk(template: Text, list: List) -> i32 { log(c, &format(c, &template, list.0)?) }
];

pub const STAND_INS: &[Builtin] = builtins![c;
    fn kasprintf(flags: u32, template: Text, rest: Rest) -> Pointer {
        heap::terminated(c, format(c, &template, rest.0)?, flags)?
    }
    // These two give the length that was stored.
    fn scnprintf(to: Pointer, size: usize, template: Text, rest: Rest) -> u32 {
        (store(c, to, size, &format(c, &template, rest.0)?)? as usize).min(size.max(1) - 1) as u32
    }
    fn vscnprintf(to: Pointer, size: usize, template: Text, list: List) -> u32 {
        (store(c, to, size, &format(c, &template, list.0)?)? as usize).min(size.max(1) - 1) as u32
    }
];

pub const STANDARD_NAMES: &[Builtin] = builtins![c;
    fn sprintf(to: Pointer, template: Text, rest: Rest) -> i32 {
        store(c, to, usize::MAX, &format(c, &template, rest.0)?)?
    }
    fn vsprintf(to: Pointer, template: Text, list: List) -> i32 {
        store(c, to, usize::MAX, &format(c, &template, list.0)?)?
    }
    fn snprintf(to: Pointer, size: usize, template: Text, rest: Rest) -> i32 {
        store(c, to, size, &format(c, &template, rest.0)?)?
    }
    fn vsnprintf(to: Pointer, size: usize, template: Text, list: List) -> i32 {
        store(c, to, size, &format(c, &template, list.0)?)?
    }
    fn sscanf(text: Text, form: Text, rest: Rest) -> i32 { sscanf::scan(c, &text, &form, rest.0)? }
    fn vsscanf(text: Text, form: Text, list: List) -> i32 { sscanf::scan(c, &text, &form, list.0)? }
];

pub fn format(guest: &Guest, template: &[u8], list: VaList) -> Result<Vec<u8>> {
    printf::format(guest, template, list, pointers::DIALECT).map(|formatted| formatted.text)
}

/// Adds a message to the log, and gives its length.
pub fn log(guest: &Guest, message: &[u8]) -> i32 {
    guest.console.write_log(without_level(message));
    without_level(message).len() as i32
}

/// Drops what `KERN_ERR` and its like put in front.
pub fn without_level(mut message: &[u8]) -> &[u8] {
    while let [1, _, rest @ ..] = message {
        message = rest;
    }
    message
}
