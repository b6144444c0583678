//! What a case owns until it ends: memory, actions, resources and static stubs.

use kjit_frontend::CType;
use kjit_jit::{Entry, Fault, Program};
use kjit_midend::ir::Type;

use super::Ended;
use crate::kernel::{self, Record, errno, lock};
use crate::runtime::{Args, Builtin, Outcome, Runtime};

const ENOENT: u64 = errno(2);

pub enum Cleanup {
    Free(u64),
    Action {
        address: u64,
        entry: Entry,
        context: u64,
    },
    Resource(CType, u64),
    /// Releases the `devm` memory too.
    Device(u64),
}

pub const FUNCTIONS: &[Builtin] = &[
    ("kunit_kmalloc_array", "", |a| {
        owned(a, kernel::allocate(a, a.word(1).saturating_mul(a.word(2)), a.word(3))?)
    }),
    ("kunit_kstrdup_const", "", |a| {
        let text = a.string(1)?;
        let copy = owned(a, kernel::allocate(a, text.len() as u64 + 1, 0)?)?;
        a.write_string(copy, &text).map(|()| copy)
    }),
    ("kunit_kfree kunit_kfree_const", "", |a| {
        finish(
            a,
            take(a, |cleanup| matches!(cleanup, Cleanup::Free(address) if *address == a.word(1))),
        )
    }),
    ("kunit_add_action kunit_add_action_or_reset", "", |a| {
        add(
            a,
            Cleanup::Action {
                address: a.word(1),
                entry: a.entry(a.word(1), "v:w"),
                context: a.word(2),
            },
        )
    }),
    ("kunit_remove_action", "", |a| Ok(take_action(a).map_or(0, |_| 0))),
    ("kunit_release_action", "", |a| finish(a, take_action(a))),
    ("kunit_device_register", "", |a| {
        let mut device = a.record("struct device", 0)?;
        device.address = kernel::allocate(a, device.ty.size().unwrap_or(1), kernel::GFP_ZERO)?;
        device
            .set("init_name", a.word(1))
            .and(add(a, Cleanup::Device(device.address)))
            .map(|_| device.address)
    }),
    ("kunit_device_unregister", "", |a| {
        finish(
            a,
            take(a, |cleanup| matches!(*cleanup, Cleanup::Device(address) if address == a.word(1))),
        )
    }),
    ("kunit_init_test", "", |a| {
        initialise(&a.record("struct kunit", a.word(0))?, a.word(1)).map(|()| 0)
    }),
    ("kunit_cleanup", "", |a| {
        std::iter::from_fn(|| take(a, |_| true)).try_fold(0, |_, cleanup| finish(a, Some(cleanup)))
    }),
    ("kunit_try_catch_run", "", |a| {
        let attempt = a.record("struct kunit_try_catch", a.word(0))?;
        match attempt.call("try", &[a.word(1)]) {
            Err(fault) if Ended::is(&fault) => attempt.call("catch", &[a.word(1)]),
            outcome => outcome,
        }
    }),
    ("__kunit_add_resource", "", add_resource),
    ("kunit_remove_resource", "", |a| finish(a, take_resource(a, a.word(1)))),
    ("kunit_destroy_resource", "", destroy_resource),
    ("__kunit_activate_static_stub kunit_deactivate_static_stub", "", |a| {
        // Deactivating lacks the last argument, which then reads as null.
        lock(&a.runtime.kernel.kunit).stubs.push((a.word(1), a.word(2)));
        Ok(0)
    }),
    ("__kjit_kunit_stub_for", "", |a| {
        let running = lock(&a.runtime.kernel.kunit);
        Ok(running
            .stubs
            .iter()
            .rfind(|(real, _)| *real == a.word(1))
            .map_or(0, |&(_, replacement)| replacement))
    }),
];

impl Cleanup {
    pub fn run(self, program: &Program, runtime: &Runtime) -> Result<(), Fault> {
        match self {
            Cleanup::Free(address) => kernel::free(program, &runtime.kernel, address),
            Cleanup::Action { entry, context, .. } => entry.call_words(&[context]).map(drop),
            Cleanup::Device(address) => kernel::release_managed(program, &runtime.kernel)
                .and(kernel::free(program, &runtime.kernel, address)),
            Cleanup::Resource(ty, address) => {
                drop_resource(program, runtime, &Record::new(program, ty, address))
            }
        }
    }
}

fn add(args: &Args, cleanup: Cleanup) -> Outcome {
    lock(&args.runtime.kernel.kunit).cleanups.push((args.word(0), cleanup));
    Ok(0)
}

fn owned(args: &Args, address: u64) -> Outcome {
    add(args, Cleanup::Free(address)).map(|_| address)
}

/// Removes the latest cleanup that matches, of the test in the first argument.
fn take(args: &Args, matches: impl Fn(&Cleanup) -> bool) -> Option<Cleanup> {
    take_from_any_test(args, |(test, cleanup)| *test == args.word(0) && matches(cleanup))
}

fn take_from_any_test(args: &Args, matches: impl Fn(&(u64, Cleanup)) -> bool) -> Option<Cleanup> {
    let cleanups = &mut lock(&args.runtime.kernel.kunit).cleanups;
    let index = cleanups.iter().rposition(matches)?;
    Some(cleanups.remove(index).1)
}

fn take_action(args: &Args) -> Option<Cleanup> {
    take(
        args,
        |cleanup| matches!(*cleanup, Cleanup::Action { address, context, .. } if (address, context) == (args.word(1), args.word(2))),
    )
}

/// A resource leaves whichever list it is on, as in the kernel.
fn take_resource(args: &Args, resource: u64) -> Option<Cleanup> {
    take_from_any_test(
        args,
        |(_, cleanup)| matches!(*cleanup, Cleanup::Resource(_, address) if address == resource),
    )
}

fn finish(args: &Args, cleanup: Option<Cleanup>) -> Outcome {
    cleanup.map_or(Ok(()), |cleanup| cleanup.run(args.program(), args.runtime)).map(|()| 0)
}

pub fn initialise(test: &Record, name: u64) -> Result<(), Fault> {
    if test.has("resources") {
        let list = test.member("resources")?;
        link(&list, &list)?;
    }
    test.set("name", name).and(test.set("status", 0))
}

/// Makes `after` follow `before` in a `list_head` list.
fn link(before: &Record, after: &Record) -> Result<(), Fault> {
    before.set("next", after.address).and(after.set("prev", before.address))
}

/// The headers search a test's resources inline, so these are on its list as well.
fn add_resource(args: &Args) -> Outcome {
    let resource = args.record("struct kunit_resource", args.word(3))?;
    resource.set("free", args.word(2))?;
    args.program().write_scalar(resource.member("refcount")?.address, Type::I32, 1)?;
    if args.word(1) == 0 {
        resource.set("data", args.word(4))?;
    } else if let error @ 1.. =
        args.entry(args.word(1), "i:ww").call_words(&[resource.address, args.word(4)])? as u32
    {
        return Ok(error.into());
    }
    let (list, node) =
        (args.record("struct kunit", args.word(0))?.member("resources")?, resource.member("node")?);
    link(&list.follow("prev")?, &node).and(link(&node, &list))?;
    add(args, Cleanup::Resource(resource.ty, resource.address))
}

fn destroy_resource(args: &Args) -> Outcome {
    let address_of = |(_, cleanup): &(u64, Cleanup)| {
        if let Cleanup::Resource(_, address) = *cleanup { Some(address) } else { None }
    };
    let resources: Vec<u64> =
        lock(&args.runtime.kernel.kunit).cleanups.iter().rev().filter_map(address_of).collect();
    for resource in resources {
        if args.entry(args.word(1), "i:www").call_words(&[args.word(0), resource, args.word(2)])?
            as u8
            != 0
        {
            return finish(args, take_resource(args, resource));
        }
    }
    Ok(ENOENT)
}

fn drop_resource(program: &Program, runtime: &Runtime, resource: &Record) -> Result<(), Fault> {
    let (node, count) = (resource.member("node")?, resource.member("refcount")?.address);
    link(&node.follow("prev")?, &node.follow("next")?).and(link(&node, &node))?;
    let references = program.read_scalar(count, Type::I32)?.saturating_sub(1);
    program.write_scalar(count, Type::I32, references)?;
    if references == 0 {
        let is_allocated = resource.get("should_kfree")? != 0;
        resource.call("free", &[resource.address])?;
        if is_allocated {
            kernel::free(program, &runtime.kernel, resource.address)?;
        }
    }
    Ok(())
}
