//! What a kernel's first task finds around it: credentials, namespaces and a device tree. Each is
//! made when the part of the kernel that reads it starts.

use super::tasks;
use crate::error::Result;
use crate::guest::{Builtin, Guest, Need, Record, builtins};

/// A count of references that never runs out.
const MANY: u32 = 1 << 20;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn init_mount_tree() { namespaces(c)?; }
    fn __kjit_enter_init_net() {
        namespaces(c)?.set("net_ns", c.linked("init_net", Need::Object)?)?;
        // Headers count sockets inline, in a table that this function's file makes.
        if c.types.macro_text("CONFIG_PROC_FS").is_some() {
            c.linked("sock_prot_inuse_get", Need::Code)?;
        }
    }
    // Its initcall adds every chip that it finds, so it must not start while one is being added.
    fn __kjit_start_gpio_sysfs() {
        if c.types.macro_text("CONFIG_GPIO_SYSFS").is_some() {
            c.linked("gpiochip_sysfs_register", Need::Code)?;
        }
    }
    // With no tree from a boot loader, a kernel has one with only a root.
    fn __kjit_plant_device_tree() {
        if c.types.macro_text("CONFIG_OF_FLATTREE").is_some() {
            let [blob, root] = ["__dtb_empty_root_begin", "of_root"].map(|name| c.linked(name, Need::Object));
            let root = root?;
            c.call_linked("of_fdt_unflatten_tree", &[blob?.0, 0, root.0])?;
            // That has marked it as detached.
            c.record("struct device_node", c.load(root)?)?.set("_flags", 0usize)?
        }
    }
];

/// The tasks' `nsproxy`.
fn namespaces<'a>(guest: &Guest<'a>) -> Result<Record<'a>> {
    let task = guest.record("struct task_struct", tasks::current(guest)?)?;
    if task.get("nsproxy")? != 0 {
        return guest.record("struct nsproxy", task.pointer("nsproxy")?);
    }
    let (proxy, credentials) =
        (guest.new_record("struct nsproxy")?, guest.new_record("struct cred")?);
    tasks::share(guest, "nsproxy", proxy.at)?;
    // A mount only holds on to the network's namespace, whose start would start all of networking.
    let network = guest.new_record("struct net")?;
    guest.write(network.at, &MANY.to_le_bytes().repeat(network.size() / 4))?;
    proxy.set("net_ns", network.at)?;

    guest.store(credentials.member("usage")?.at, MANY)?;
    credentials.set("cap_effective", u64::MAX)?;
    for (member, object) in [("user_ns", "init_user_ns"), ("user", "root_user")] {
        credentials.set(member, guest.linked(object, Need::Object)?)?;
    }
    tasks::share(guest, "cred", credentials.at).and(tasks::share(
        guest,
        "real_cred",
        credentials.at,
    ))?;
    if task.has("cgroups") {
        // Every controller has the same blank state.
        let (set, blank) = (guest.new_record("struct css_set")?, guest.allocate(4096, 64)?);
        let states = set.member("subsys")?;
        let mut offsets = (0..states.size()).step_by(guest.pointer_size());
        offsets.try_for_each(|offset| guest.store(states.at + offset, blank))?;
        tasks::share(guest, "cgroups", set.at)?;
    }
    // Nothing is mounted and no file is open. Nothing defines these names, so a use is a lack.
    for member in ["fs", "files"] {
        tasks::share(guest, member, guest.linked(&format!("current->{member}"), Need::Object)?)?;
    }
    Ok(proxy)
}
