//! The device log, and the ways in which kernel code reports that it cannot go on.

use super::format::{format, log, without_level};
use super::pointers;
use crate::error::{Result, abort};
use crate::guest::{Builtin, Guest, Pointer, Rest, Text, builtins};

const EPROBE_DEFER: i32 = 517;
const FORTIFY: &str = "a fortified string function found a buffer overflow";

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn _dev_emerg | _dev_alert | _dev_crit | _dev_err | _dev_warn | _dev_notice | _dev_info
        | dev_err | dev_warn | dev_info(device: Pointer, template: Text, rest: Rest) -> i32 {
        log_for(c, device, &format(c, &template, rest.0)?)
    }
    fn _dev_printk(level: Pointer, device: Pointer, template: Text, rest: Rest) {
        log_for(c, device, &format(c, &template, rest.0)?);
    }
    fn netdev_err | netdev_warn | netdev_notice
        | netdev_info(device: Pointer, template: Text, rest: Rest) {
        log(c, &format(c, &template, rest.0)?);
    }
    fn dev_err_probe(device: Pointer, error: i32, template: Text, rest: Rest) -> i32 {
        if error != -EPROBE_DEFER {
            let prefix = format!("error {}: ", pointers::error_name(error.into()));
            log_for(c, device, &[prefix.as_bytes(), &format(c, &template, rest.0)?].concat());
        }
        error
    }
    fn __printk_ratelimit(function: Pointer) -> i32 { 1 }
    fn net_ratelimit() -> i32 { 1 }
    fn dump_stack() {}
    fn __dynamic_pr_debug(site: Pointer, template: Pointer, rest: Rest) {}
    fn __dynamic_dev_dbg(site: Pointer, device: Pointer, template: Pointer, rest: Rest) {}
    fn print_hex_dump(
        level: Pointer, prefix: Text, style: i32, width: i32, group: i32, start: Pointer,
        length: usize, with_text: bool
    ) {
        for row in c.bytes(start, length)?.chunks(if width == 32 { 32 } else { 16 }) {
            log(c, &[&prefix, pointers::hex(row, " ").as_bytes(), b"\n"].concat());
        }
    }
    fn __kjit_bug(is_warning: u64) -> u64 {
        if is_warning == 0 { abort("`BUG` was reached")? } else { warning(b"")? }
    }
    fn __warn_printk(template: Text, rest: Rest) { warning(&format(c, &template, rest.0)?)? }
    fn warn_slowpath_fmt(file: Pointer, line: i32, taint: u32, template: Pointer, rest: Rest) {
        let text = if template.is_null() { Vec::new() } else { c.string(template, usize::MAX)? };
        warning(&format(c, &text, rest.0)?)?
    }
    fn panic(template: Text, rest: Rest) {
        let message = format(c, &template, rest.0)?;
        abort(format!("kernel panic: {}", String::from_utf8_lossy(&message).trim_end()))?
    }
    fn refcount_warn_saturate(count: Pointer, how: u32) {
        abort("a `refcount_t` overflowed, or was used after it reached zero")?
    }
    // Nothing reads `/proc`, so an entry only has to be other than null.
    fn proc_mkdir(name: Pointer, parent: Pointer) -> Pointer { name }
    fn proc_create(name: Pointer, mode: u16, parent: Pointer, ops: Pointer) -> Pointer { name }
    fn proc_create_data | proc_create_single_data(
        name: Pointer, mode: u16, parent: Pointer, ops: Pointer, data: Pointer
    ) -> Pointer { name }
    fn proc_create_seq_private | proc_create_net_data(
        name: Pointer, mode: u16, parent: Pointer, ops: Pointer, size: u32, data: Pointer
    ) -> Pointer { name }
    fn proc_symlink(name: Pointer, parent: Pointer, target: Pointer) -> Pointer { name }
    fn remove_proc_entry(name: Pointer, parent: Pointer) {}
    fn proc_remove(entry: Pointer) {}
    fn add_taint(flag: u32, keeps_lockdep: u32) {}
    fn fortify_panic(function: Pointer) { abort(FORTIFY)? }
    fn __fortify_panic(reason: u8, room: usize, size: usize) { abort(FORTIFY)? }
];

fn warning<T>(message: &[u8]) -> Result<T> {
    match String::from_utf8_lossy(without_level(message).trim_ascii_end()) {
        text if text.is_empty() => abort("a `WARN` fired"),
        text => abort(format!("a `WARN` fired: {text}")),
    }
}

/// A test's device is often a bare allocation or a made-up pointer, and then has no name to show.
fn log_for(guest: &Guest, device: Pointer, message: &[u8]) -> i32 {
    let name = guest.record("struct device", device).and_then(|device| {
        match device.text("init_name")? {
            name if name.is_empty() => device.member("kobj")?.text("name"),
            name => Ok(name),
        }
    });
    let name = name.ok().filter(|name| !name.is_empty());
    log(guest, &[name.map_or(String::new(), |name| name + ": ").as_bytes(), message].concat())
}
