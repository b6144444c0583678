//! The ways in which kernel code reports that something is wrong.
//!
//! A `WARN` ends the call, as `BUG` does. But some of the kernel's own suites provoke one, and pass.
//! So under KUnit, one in a file that was linked on demand is only logged, as in a kernel.

use super::boot;
use super::format::{format, log, without_level};
use crate::error::{Result, abort};
use crate::guest::{Builtin, Call, Guest, Pointer, Rest, Text, builtins};

const FORTIFY: &str = "a fortified string function found a buffer overflow";
/// `REFCOUNT_SATURATED`.
const SATURATED: i32 = i32::MIN / 2;

#[derive(Default)]
pub struct UnderKunit(pub bool);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn __kjit_bug(is_warning: u64) -> u64 {
        if is_warning == 0 { abort("`BUG` was reached")? } else { warn(c, b"", true).map(|()| 0)? }
    }
    // The trap comes after the first of these, and before the second.
    fn __warn_printk(template: Text, rest: Rest) { warn(c, &format(c, &template, rest.0)?, false)? }
    fn __SCT__WARN_trap(entry: Pointer, rest: Rest) {}
    fn warn_slowpath_fmt(file: Pointer, line: i32, taint: u32, template: Pointer, rest: Rest) {
        let text = if template.is_null() { Vec::new() } else { c.string(template, usize::MAX)? };
        warn(c, &format(c, &text, rest.0)?, true)?
    }
    fn refcount_warn_saturate(count: Pointer, how: u32) {
        c.store(count, SATURATED)?;
        warn(c, b"a `refcount_t` overflowed, or was used after it reached zero", true)?
    }
    fn __kjit_warning_is_expected(counts: bool) -> bool { is_expected(c, counts)? }
    fn panic(template: Text, rest: Rest) {
        let message = format(c, &template, rest.0)?;
        abort(format!("kernel panic: {}", String::from_utf8_lossy(&message).trim_end()))?
    }
    fn fortify_panic(function: Pointer) { abort(FORTIFY)? }
    fn __fortify_panic(reason: u8, room: usize, size: usize) { abort(FORTIFY)? }
];

/// Newer KUnit lets a case expect warnings, and counts them for it.
fn is_expected(guest: &Guest, counts: bool) -> Result<bool> {
    const ASK: &str = "__kunit_is_suppressed_warning_impl";
    let is_in_use = guest.types.global("suppressed_warnings").is_some();
    Ok(is_in_use && guest.call_linked(ASK, &[counts.into()])? as u8 != 0)
}

fn warn(call: &Call, message: &[u8], is_whole: bool) -> Result<()> {
    if is_expected(call, is_whole)? {
        return Ok(());
    }
    let text = match String::from_utf8_lossy(without_level(message).trim_ascii_end()) {
        text if text.is_empty() => "a `WARN` fired".into(),
        text => format!("a `WARN` fired: {text}"),
    };
    let is_kunit = call.state::<UnderKunit>().0;
    if !is_kunit || !boot::is_linked(call, call.raw.return_address()) {
        return abort(text);
    }
    let place = call.raw.sites().into_iter().find_map(|site| site.position);
    let place = place.map_or(String::new(), |at| format!(" at {}:{}", at.file, at.line));
    log(call, format!("warning{place}: {text}\n").as_bytes());
    Ok(())
}
