//! The `devm` family without a driver core: for the built-in headers, and for a device that a test
//! has merely made up.

use kjit_jit::Entry;

use super::ENOMEM;
use super::format::format;
use super::heap::{self, Heap};
use crate::error::Result;
use crate::guest::{Builtin, Call, Guest, Pointer, Rest, Text, builtins};

/// What unbinding each device does, in the order of registration.
#[derive(Default)]
struct Managed(Vec<Resource>);

struct Resource {
    device: Pointer,
    /// Without one, `data` is freed.
    action: Option<Entry>,
    data: Pointer,
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn devm_kmalloc(device: Pointer, size: usize, flags: u32) -> Pointer {
        own(c, device, heap::allocate(c, size, flags)?)
    }
    fn devm_kstrdup | devm_kstrdup_const(device: Pointer, text: Pointer, flags: u32) -> Pointer {
        own(c, device, heap::duplicate_string(c, text, usize::MAX, flags)?)
    }
    fn devm_kmemdup(device: Pointer, from: Pointer, size: usize, flags: u32) -> Pointer {
        own(c, device, heap::duplicate(c, &c.bytes(from, size)?, flags)?)
    }
    fn devm_kasprintf(device: Pointer, flags: u32, template: Text, rest: Rest) -> Pointer {
        own(c, device, heap::terminated(c, format(c, &template, rest.0)?, flags)?)
    }
    // The block keeps its place in the order of release.
    fn devm_krealloc(device: Pointer, old: Pointer, size: usize, flags: u32) -> Pointer {
        let new = heap::reallocate(c, old, size, flags)?;
        let place = c.state::<Managed>().0.iter().position(|it| it.is_block(old));
        match place.filter(|_| !new.is_null()) {
            Some(place) => c.state::<Managed>().0[place].data = new,
            None => _ = own(c, device, new),
        }
        heap::forget(c, new)
    }
    fn devm_kfree(device: Pointer, block: Pointer) {
        c.state::<Managed>().0.retain(|resource| !resource.is_block(block));
        heap::free(c, block)?
    }
    fn devm_add_action(device: Pointer, action: Pointer, data: Pointer) -> i32 {
        add_action(c, device, action, data)
    }
    fn __devm_add_action(device: Pointer, action: Pointer, data: Pointer, name: Pointer) -> i32 {
        add_action(c, device, action, data)
    }
];

impl Resource {
    fn is_block(&self, block: Pointer) -> bool {
        self.action.is_none() && self.data == block && !block.is_null()
    }
}

/// Memory that belongs to a device is no leak.
fn own(guest: &Guest, device: Pointer, data: Pointer) -> Pointer {
    guest.state::<Managed>().0.push(Resource { device, action: None, data });
    heap::forget(guest, data)
}

fn add_action(call: &Call, device: Pointer, action: Pointer, data: Pointer) -> i32 {
    if call.state::<Heap>().next_fails() {
        return -ENOMEM;
    }
    let action = Some(call.callback(action, 1));
    call.state::<Managed>().0.push(Resource { device, action, data });
    0
}

/// Undoes the requests of one device, or of all, latest first.
pub fn release(guest: &Guest, device: Option<Pointer>) -> Result<()> {
    let latest = || {
        let managed = &mut guest.state::<Managed>().0;
        let index = managed.iter().rposition(|it| device.is_none_or(|only| only == it.device))?;
        Some(managed.remove(index))
    };
    std::iter::from_fn(latest).try_for_each(|Resource { action, data, .. }| match action {
        Some(action) => action.call_words(&[data.0]).map(drop),
        None => heap::free(guest, data),
    })
}
