//! What a case owns until it ends. With a tree that is all on the list in its `struct kunit`, which
//! the tree's own code keeps. The built-in header has memory, actions, devices and static stubs.

use kjit_jit::{Entry, FaultKind};

use super::Ended;
use super::assertions::mark_failed;
use crate::error::{Result, lacked};
use crate::guest::{Builtin, Guest, Pointer, Record, builtins};
use crate::kernel::{EFAULT, EINTR, devres, format, heap};

/// Each with its `struct kunit`, in the order of registration.
#[derive(Default)]
struct Owned(Vec<(Pointer, Cleanup)>);

enum Cleanup {
    Free(Pointer),
    /// A function and its argument.
    Action(Entry, Pointer),
    /// Releases its `devm` resources too.
    Device(Pointer),
    /// A redirected function, and its replacement.
    Stub(Pointer, Pointer),
}

pub const RUNNER: &[Builtin] = builtins![c;
    // The kernel runs the function in a thread, which a throw or an oops ends.
    fn kunit_try_catch_run(attempt: Pointer, context: Pointer) {
        let attempt = c.record("struct kunit_try_catch", attempt)?;
        let error = match attempt.call("try", &[context]) {
            Ok(_) => 0,
            Err(fault) if Ended::is(&fault) => -EFAULT,
            Err(fault) if lacked(&fault).is_some() || fault.is_violation() => Err(fault)?,
            Err(fault) if matches!(fault.kind(), FaultKind::Timeout) => Err(fault)?,
            Err(_) => -EINTR,
        };
        attempt.set("try_result", if error == -EFAULT { 0 } else { error })?;
        if error != 0 {
            attempt.call("catch", &[context])?;
        }
    }
    fn __kjit_kunit_stub_for(test: Pointer, real: Pointer) -> Pointer {
        let own = c.state::<Owned>().0.iter().find_map(|owned| match *owned {
            (of, Cleanup::Stub(from, to)) if (of, from) == (test, real) => Some(to),
            _ => None,
        });
        if own.is_none() && first_resource(&c.record("struct kunit", test)?)?.is_some() {
            Pointer(c.call_linked("__kunit_get_static_stub_address_impl", &[test.0, real.0])?)
        } else {
            own.unwrap_or_default()
        }
    }
];

pub const STAND_INS: &[Builtin] = builtins![c;
    fn kunit_kmalloc_array(test: Pointer, count: usize, each: usize, flags: u32) -> Pointer {
        let block = heap::allocate(c, count.saturating_mul(each), flags)?;
        add(c, test, Cleanup::Free(block));
        block
    }
    fn kunit_kfree(test: Pointer, block: Pointer) {
        finish(c, take(c, test, |it| matches!(*it, Cleanup::Free(at) if at == block)))?
    }
    fn kunit_add_action
        | kunit_add_action_or_reset(test: Pointer, action: Pointer, context: Pointer) -> i32 {
        add(c, test, Cleanup::Action(c.callback(action, 1), context));
        0
    }
    fn kunit_remove_action(test: Pointer, action: Pointer, context: Pointer) {
        take_action(c, test, action, context);
    }
    fn kunit_release_action(test: Pointer, action: Pointer, context: Pointer) {
        finish(c, take_action(c, test, action, context))?
    }
    fn kunit_device_register(test: Pointer, name: Pointer) -> Pointer {
        let device = c.new_record("struct device")?;
        add(c, test, Cleanup::Device(device.at));
        device.set("init_name", name).map(|()| device.at)?
    }
    fn kunit_device_unregister(test: Pointer, device: Pointer) {
        finish(c, take(c, test, |it| matches!(*it, Cleanup::Device(at) if at == device)))?
    }
    fn __kunit_activate_static_stub(test: Pointer, real: Pointer, replacement: Pointer) {
        take_stub(c, test, real);
        add(c, test, Cleanup::Stub(real, replacement))
    }
    fn kunit_deactivate_static_stub(test: Pointer, real: Pointer) {
        if take_stub(c, test, real).is_none() {
            format::log(c, b"there is no stub to deactivate\n");
            mark_failed(c, test).and(Err(kjit_jit::Fault::host(Ended)))?
        }
    }
];

fn add(guest: &Guest, test: Pointer, cleanup: Cleanup) {
    guest.state::<Owned>().0.push((test, cleanup));
}

/// Removes the latest cleanup that matches.
fn take(guest: &Guest, test: Pointer, matches: impl Fn(&Cleanup) -> bool) -> Option<Cleanup> {
    let owned = &mut guest.state::<Owned>().0;
    let index = owned.iter().rposition(|(of, cleanup)| *of == test && matches(cleanup))?;
    Some(owned.remove(index).1)
}

fn take_action(guest: &Guest, test: Pointer, action: Pointer, data: Pointer) -> Option<Cleanup> {
    let wanted = (action.0, data);
    take(guest, test, |it| matches!(it, Cleanup::Action(f, own) if (f.address(), *own) == wanted))
}

fn take_stub(guest: &Guest, test: Pointer, real: Pointer) -> Option<Cleanup> {
    take(guest, test, |it| matches!(*it, Cleanup::Stub(from, _) if from == real))
}

fn finish(guest: &Guest, cleanup: Option<Cleanup>) -> Result<()> {
    match cleanup {
        Some(Cleanup::Free(block)) => heap::free(guest, block),
        Some(Cleanup::Action(action, context)) => action.call_words(&[context.0]).map(drop),
        Some(Cleanup::Device(device)) => devres::release(guest, Some(device)),
        Some(Cleanup::Stub(..)) | None => Ok(()),
    }
}

/// The one that is released first.
fn first_resource(test: &Record) -> Result<Option<Pointer>> {
    let list = test.has("resources").then(|| test.member("resources")).transpose()?;
    let last = list.as_ref().map(|list| list.pointer("prev")).transpose()?;
    Ok(last.filter(|&last| list.is_some_and(|list| list.at != last)))
}

/// Releases everything, latest first, and gives the outcome of each attempt. A resource leaves the
/// list before it is released, so one that crashes does not keep the others.
pub fn release_all<'a>(test: &'a Record) -> impl Iterator<Item = Result<()>> + 'a {
    let (guest, mut tried) = (&test.guest, None);
    std::iter::from_fn(move || {
        if let Some(cleanup) = take(guest, test.at, |_| true) {
            return Some(finish(guest, Some(cleanup)));
        }
        let next = first_resource(test).ok()??;
        let release = || guest.call_linked("kunit_cleanup", &[test.at.0]).map(drop);
        (tried.replace(next) != Some(next)).then(release)
    })
}
