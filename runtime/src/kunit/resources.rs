//! What a case owns until it ends: memory, actions, resources and static stubs.

use kjit_jit::Entry;

use super::{Ended, Running};
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, Record, Text, builtins};
use crate::kernel::{ENOENT, heap};

pub enum Cleanup {
    Free(Pointer),
    /// A function and its argument.
    Action(Entry, Pointer),
    Resource(Pointer),
    /// Releases the `devm` memory too.
    Device(Pointer),
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn kunit_kmalloc_array(test: Pointer, count: usize, each: usize, flags: u32) -> Pointer {
        owned(c, test, heap::allocate(c, count.saturating_mul(each), flags)?)
    }
    fn kunit_kstrdup_const(test: Pointer, text: Text, flags: u32) -> Pointer {
        owned(c, test, heap::terminated(c, text.bytes)?)
    }
    fn kunit_kfree | kunit_kfree_const(test: Pointer, block: Pointer) {
        finish(c, take(c, |of, it| of == test && matches!(*it, Cleanup::Free(at) if at == block)))?
    }
    fn kunit_add_action
        | kunit_add_action_or_reset(test: Pointer, action: Pointer, context: Pointer) -> i32 {
        add(c, test, Cleanup::Action(c.callback(action, 1), context))
    }
    fn kunit_remove_action(test: Pointer, action: Pointer, context: Pointer) {
        take_action(c, (test, action, context));
    }
    fn kunit_release_action(test: Pointer, action: Pointer, context: Pointer) {
        finish(c, take_action(c, (test, action, context)))?
    }
    fn kunit_device_register(test: Pointer, name: Pointer) -> Pointer {
        let mut device = c.record("struct device", Pointer::NULL)?;
        device.at = heap::allocate(c, device.size().max(1), heap::GFP_ZERO)?;
        add(c, test, Cleanup::Device(device.at));
        device.set("init_name", name).map(|()| device.at)?
    }
    fn kunit_device_unregister(test: Pointer, device: Pointer) {
        finish(c, take(c, |_, cleanup| matches!(*cleanup, Cleanup::Device(at) if at == device)))?
    }
    fn kunit_init_test(test: Pointer, name: Pointer, log: Pointer) {
        initialise(&c.record("struct kunit", test)?, name)?
    }
    fn kunit_cleanup(test: Pointer) {
        std::iter::from_fn(|| take(c, |of, _| of == test)).try_for_each(|next| next.run(c))?
    }
    fn kunit_try_catch_run(attempt: Pointer, context: Pointer) {
        let attempt = c.record("struct kunit_try_catch", attempt)?;
        match attempt.call("try", &[context]) {
            Err(fault) if Ended::is(&fault) => attempt.call("catch", &[context])?,
            outcome => outcome?,
        };
    }
    // The headers search a test's resources inline, so these are on its list as well.
    fn __kunit_add_resource(
        test: Pointer, init: Pointer, free: Pointer, at: Pointer, data: Pointer
    ) -> i32 {
        let resource = c.record("struct kunit_resource", at)?;
        resource.set("free", free).and(c.store(resource.member("refcount")?.at, 1u32))?;
        let error = match init {
            Pointer::NULL => resource.set("data", data).map(|()| 0)?,
            _ => c.callback(init, 2).call_words(&[at.0, data.0])? as i32,
        };
        if error == 0 {
            let list = c.record("struct kunit", test)?.member("resources")?;
            let node = resource.member("node")?;
            link(&list.follow("prev")?, &node).and(link(&node, &list))?;
            add(c, test, Cleanup::Resource(at));
        }
        error
    }
    fn kunit_remove_resource(test: Pointer, resource: Pointer) { remove_resource(c, resource)? }
    fn kunit_destroy_resource(test: Pointer, matcher: Pointer, data: Pointer) -> i32 {
        destroy_resource(c, test, &c.callback(matcher, 3), data)?
    }
    fn __kunit_activate_static_stub(test: Pointer, real: Pointer, replacement: Pointer) {
        c.state::<Running>().stubs.push((real, replacement))
    }
    fn kunit_deactivate_static_stub(test: Pointer, real: Pointer) {
        c.state::<Running>().stubs.retain(|stub| stub.0 != real)
    }
    fn __kjit_kunit_stub_for(test: Pointer, real: Pointer) -> Pointer {
        let stubs = &c.state::<Running>().stubs;
        stubs.iter().rfind(|stub| stub.0 == real).map_or(Pointer::NULL, |stub| stub.1)
    }
];

impl Cleanup {
    pub fn run(self, guest: &Guest) -> Result<()> {
        match self {
            Cleanup::Free(block) => heap::free(guest, block),
            Cleanup::Action(action, context) => action.call_words(&[context.0]).map(drop),
            Cleanup::Device(device) => heap::release_managed(guest).and(heap::free(guest, device)),
            Cleanup::Resource(at) => drop_resource(&guest.record("struct kunit_resource", at)?),
        }
    }
}

fn add(guest: &Guest, test: Pointer, cleanup: Cleanup) -> i32 {
    guest.state::<Running>().cleanups.push((test, cleanup));
    0
}

fn owned(guest: &Guest, test: Pointer, block: Pointer) -> Pointer {
    add(guest, test, Cleanup::Free(block));
    block
}

/// Removes the latest cleanup that matches, given its test.
pub fn take(guest: &Guest, matches: impl Fn(Pointer, &Cleanup) -> bool) -> Option<Cleanup> {
    let cleanups = &mut guest.state::<Running>().cleanups;
    let index = cleanups.iter().rposition(|(test, cleanup)| matches(*test, cleanup))?;
    Some(cleanups.remove(index).1)
}

/// By its test, its function and its argument.
fn take_action(guest: &Guest, wanted: (Pointer, Pointer, Pointer)) -> Option<Cleanup> {
    take(guest, |test, cleanup| match cleanup {
        Cleanup::Action(action, context) => (test, Pointer(action.address()), *context) == wanted,
        _ => false,
    })
}

/// A resource leaves whichever list it is on, as in the kernel.
fn remove_resource(guest: &Guest, resource: Pointer) -> Result<()> {
    finish(guest, take(guest, |_, it| matches!(*it, Cleanup::Resource(at) if at == resource)))
}

fn finish(guest: &Guest, cleanup: Option<Cleanup>) -> Result<()> {
    cleanup.map_or(Ok(()), |cleanup| cleanup.run(guest))
}

pub fn initialise(test: &Record, name: Pointer) -> Result<()> {
    if test.has("resources") {
        let list = test.member("resources")?;
        link(&list, &list)?;
    }
    test.set("name", name).and(test.set("status", 0))
}

/// Makes `after` follow `before` in a `list_head` list.
fn link(before: &Record, after: &Record) -> Result<()> {
    before.set("next", after.at).and(after.set("prev", before.at))
}

fn destroy_resource(guest: &Guest, test: Pointer, matcher: &Entry, data: Pointer) -> Result<i32> {
    let resource =
        |(_, it): &(_, Cleanup)| if let Cleanup::Resource(at) = *it { Some(at) } else { None };
    let resources: Vec<_> = guest.state::<Running>().cleanups.iter().filter_map(resource).collect();
    for resource in resources.into_iter().rev() {
        if matcher.call_words(&[test.0, resource.0, data.0])? as u8 != 0 {
            return remove_resource(guest, resource).map(|()| 0);
        }
    }
    Ok(-ENOENT)
}

fn drop_resource(resource: &Record) -> Result<()> {
    let (node, count) = (resource.member("node")?, resource.member("refcount")?.at);
    link(&node.follow("prev")?, &node.follow("next")?).and(link(&node, &node))?;
    if resource.guest.update(count, |references: u32| references.saturating_sub(1))? <= 1 {
        let is_allocated = resource.get("should_kfree")? != 0;
        resource.call("free", &[resource.at])?;
        if is_allocated {
            heap::free(&resource.guest, resource.at)?;
        }
    }
    Ok(())
}
