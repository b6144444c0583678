//! Device registers: the host's hook if there is one, and otherwise plain memory.

use kjit_kernel_policy::primitives::Hook;
use kjit_midend::ir::Type;

use super::{RegisterAccess, lock, nothing};
use crate::runtime::{Args, Builtin, Outcome};

pub type RegisterHook = Box<dyn FnMut(RegisterAccess) -> u64 + Send>;

pub const FUNCTIONS: &[Builtin] = &[
    (Hook::ReadRegister.name(), "", |a| access(a, a.word(0), a.word(1), None)),
    (Hook::WriteRegister.name(), "", |a| access(a, a.word(0), a.word(1), Some(a.word(2)))),
    ("ioread8 ioread16 ioread32 ioread64 ioread16be ioread32be ioread64be", "", |a| {
        Ok(in_device_order(a, access(a, a.word(0), width(a), None)?))
    }),
    ("iowrite8 iowrite16 iowrite32 iowrite64 iowrite16be iowrite32be iowrite64be", "", |a| {
        access(a, a.word(1), width(a), Some(in_device_order(a, a.word(0))))
    }),
    ("ioread8_rep ioread16_rep ioread32_rep", "", |a| read_repeatedly(a, width(a))),
    ("iowrite8_rep iowrite16_rep iowrite32_rep", "", |a| write_repeatedly(a, width(a))),
    ("__raw_readsb __raw_readsw __raw_readsl", "", |a| read_repeatedly(a, width(a))),
    ("__raw_writesb __raw_writesw __raw_writesl", "", |a| write_repeatedly(a, width(a))),
    ("memcpy_fromio mmiocpy", "", |a| {
        let bytes = (0..a.word(2)).map(|at| Ok(access(a, a.word(1) + at, 1, None)? as u8));
        a.program()
            .write(a.word(0), &bytes.collect::<Result<Vec<u8>, kjit_jit::Fault>>()?)
            .map(|()| 0)
    }),
    ("memcpy_toio", "", |a| {
        let bytes = a.program().read_bytes(a.word(1), a.word(2))?;
        (a.word(0)..).zip(bytes).try_fold(0, |_, (to, byte)| access(a, to, 1, Some(byte.into())))
    }),
    ("arm_heavy_mb iounmap", "", nothing),
];

/// The bytes that an accessor moves, which its name gives as bits or as a last letter.
fn width(args: &Args) -> u64 {
    let name = args.call.name();
    let bits = name.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().ok();
    bits.map_or_else(
        || 1 << ['b', 'w'].iter().position(|&letter| name.ends_with(letter)).unwrap_or(2),
        |bits| bits / 8,
    )
}

fn in_device_order(args: &Args, value: u64) -> u64 {
    if args.call.name().ends_with("be") {
        value.swap_bytes() >> (64 - 8 * width(args))
    } else {
        value
    }
}

fn integer(bytes: u64) -> Type {
    Type::int(8 * bytes.min(8) as u32).unwrap_or(Type::I64)
}

fn access(args: &Args, address: u64, bytes: u64, written: Option<u64>) -> Outcome {
    let (kernel, ty) = (&args.runtime.kernel, integer(bytes));
    let written = written.map(|value| value & ty.mask() as u64);
    if let Some(hook) = &mut *lock(&kernel.registers) {
        let elapsed = std::time::Duration::from_nanos(kernel.clock.elapsed());
        return Ok(hook(RegisterAccess { address, size: bytes as usize, written, elapsed })
            & ty.mask() as u64);
    }
    match written {
        Some(value) => args.program().write_scalar(address, ty, value.into()).map(|()| 0),
        None => Ok(args.program().read_scalar(address, ty)? as u64),
    }
}

/// The arguments are the register, a buffer and a count.
fn read_repeatedly(args: &Args, bytes: u64) -> Outcome {
    for index in 0..args.word(2) {
        let value = access(args, args.word(0), bytes, None)?;
        args.program().write_scalar(args.word(1) + index * bytes, integer(bytes), value.into())?;
    }
    Ok(0)
}

fn write_repeatedly(args: &Args, bytes: u64) -> Outcome {
    for index in 0..args.word(2) {
        let value = args.program().read_scalar(args.word(1) + index * bytes, integer(bytes))?;
        access(args, args.word(0), bytes, Some(value as u64))?;
    }
    Ok(0)
}
