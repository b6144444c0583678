//! The device log.

use super::format::{format, log};
use super::pointers;
use crate::guest::{Builtin, Guest, Pointer, Rest, Text, builtins};

const EPROBE_DEFER: i32 = 517;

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
    fn add_taint(flag: u32, keeps_lockdep: u32) {}
];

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
