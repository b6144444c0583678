//! The device log, and the ways in which kernel code reports that it cannot go on.

use kjit_jit::{Fault, Site};
use kjit_kernel_policy::primitives::Hook;

use super::{nothing, pointers, stop};
use crate::runtime::printf::Dialect;
use crate::runtime::stdio::{direct, log};
use crate::runtime::{Args, Builtin, Outcome};

const EPROBE_DEFER: i32 = -517;

pub const FUNCTIONS: &[Builtin] = &[
    ("_dev_emerg _dev_alert _dev_crit _dev_err _dev_warn _dev_notice _dev_info", "", |a| {
        device(a, 0, &formatted(a, 1)?)
    }),
    ("dev_err dev_warn dev_info", "", |a| device(a, 0, &formatted(a, 1)?)),
    ("_dev_printk", "", |a| device(a, 1, &formatted(a, 2)?)),
    ("netdev_err netdev_warn netdev_notice netdev_info", "", |a| log(a, &formatted(a, 1)?)),
    ("dev_err_probe", "", |a| {
        if a.int(1) != EPROBE_DEFER {
            let prefix = format!("error {}: ", pointers::error_name(a.int(1).into()));
            device(a, 0, &[prefix.as_bytes(), &formatted(a, 2)?].concat())?;
        }
        Ok(a.word(1))
    }),
    ("___ratelimit __printk_ratelimit net_ratelimit", "", |_| Ok(1)),
    ("dump_stack __dynamic_pr_debug __dynamic_dev_dbg", "", nothing),
    ("print_hex_dump", "", |a| {
        let (prefix, row) = (a.string(1)?, if a.int(3) == 32 { 32 } else { 16 });
        let bytes = a.program().read_bytes(a.word(5), a.word(6))?;
        bytes.chunks(row).try_fold(0, |_, row| {
            log(a, &[&prefix, pointers::hex(row, " ").as_bytes(), b"\n"].concat())
        })
    }),
    (Hook::Bug.name(), "", |a| {
        Err(stop(if a.word(0) == 0 { "`BUG` was reached" } else { "a `WARN` fired" }))
    }),
    ("__warn_printk", "", |a| Err(warning(&formatted(a, 0)?))),
    ("warn_slowpath_fmt", "", |a| {
        Err(warning(&if a.word(3) == 0 { Vec::new() } else { formatted(a, 3)? }))
    }),
    ("panic", "", |a| {
        Err(stop(format!(
            "kernel panic: {}",
            String::from_utf8_lossy(&formatted(a, 0)?).trim_end()
        )))
    }),
    ("__fortify_panic", "", |_| Err(stop("a fortified string function found a buffer overflow"))),
];

fn formatted(args: &Args, index: usize) -> Result<Vec<u8>, Fault> {
    direct(args, index, Dialect::Kernel)
}

fn warning(mut message: &[u8]) -> Fault {
    while let [1, _, rest @ ..] = message {
        message = rest;
    }
    let text = String::from_utf8_lossy(message.trim_ascii_end());
    stop(if text.is_empty() { "a `WARN` fired".into() } else { format!("a `WARN` fired: {text}") })
}

/// A test's device is often a bare allocation or a made-up pointer, and then has no name to show.
fn device(args: &Args, index: usize, message: &[u8]) -> Outcome {
    let name = args.record("struct device", args.word(index)).and_then(|device| {
        match device.text("init_name")? {
            name if name.is_empty() => device.member("kobj")?.text("name"),
            name => Ok(name),
        }
    });
    let prefix =
        name.ok().filter(|name| !name.is_empty()).map_or(String::new(), |name| name + ": ");
    log(args, &[prefix.as_bytes(), message].concat())
}

/// Of a chain of inlined calls, the innermost that is not in a header.
pub fn users_site(sites: Vec<Site>) -> Option<Site> {
    let in_header =
        |site: &&Site| site.position.as_ref().is_some_and(|position| position.file.ends_with(".h"));
    sites.iter().find(|site| !in_header(site)).or(sites.last()).cloned()
}
