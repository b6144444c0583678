//! `<stdlib.h>`: the heap, sorting, numbers from text, and the ways in which a program ends.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Instant, UNIX_EPOCH};

use kjit_jit::{Fault, FaultKind, Program};
use kjit_midend::ir::{Signature, Type};

use super::{Args, Builtin, Outcome, scanf};
use crate::{Error, ErrorKind};

const ENOMEM: u64 = 12;
const ERANGE: i32 = 34;

#[derive(Default)]
pub struct State {
    exit_handlers: Mutex<Vec<u64>>,
    random: AtomicU64,
    errno: OnceLock<u64>,
    /// `clock` counts real time from its own first call.
    first_clock: OnceLock<Instant>,
    /// Where `strtok` goes on.
    pub(super) next_token: AtomicU64,
}

impl State {
    pub fn run_exit_handlers(&self, program: &Program) -> Result<(), Fault> {
        let next = || self.exit_handlers.lock().unwrap_or_else(PoisonError::into_inner).pop();
        std::iter::from_fn(next)
            .try_for_each(|handler| program.call(handler, &Signature::default(), &[]).map(drop))
    }
}

/// These end the call and not the process, so the process's C library never replaces them.
pub const ENDINGS: &[Builtin] = &[
    ("exit", "v:i", |a| a.runtime.run_exit_handlers(a.program()).and_then(|()| exit(a))),
    ("_exit _Exit quick_exit", "v:i", exit),
    ("atexit", "i:w", |a| {
        a.runtime
            .stdlib
            .exit_handlers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(a.word(0));
        Ok(0)
    }),
    ("abort", "v:", |_| Err(FaultKind::Abort.into())),
    ("__assert_fail", "v:w", |a| {
        let message = format!("assertion `{}` failed", String::from_utf8_lossy(&a.string(0)?));
        Err(Error::new(ErrorKind::Fault(crate::Fault::Abort), message).into())
    }),
];

pub const FUNCTIONS: &[Builtin] =
    &[
        ("malloc", "w:w", |a| Ok(allocate(a, a.word(0), 1))),
        ("calloc", "w:ww", |a| Ok(allocate(a, a.word(0).saturating_mul(a.word(1)), 1))),
        ("aligned_alloc", "w:ww", |a| Ok(allocate(a, a.word(1), a.word(0)))),
        ("realloc", "w:ww", realloc),
        ("free", "v:w", |a| {
            if a.word(0) == 0 { Ok(0) } else { a.program().free(a.word(0)).map(|()| 0) }
        }),
        ("abs", "i:i", |a| Ok(a.int(0).unsigned_abs().into())),
        ("labs", "w:w", |a| Ok(a.long(0).unsigned_abs())),
        ("llabs imaxabs", "q:q", |a| Ok((a.word(0) as i64).unsigned_abs())),
        ("atoi", "i:w", atoll),
        ("atol", "w:w", atoll),
        ("atoll", "q:w", atoll),
        ("atof", "d:w", |a| Ok(scanf::float(&a.string(0)?).unwrap_or_default().0.to_bits())),
        ("strtol", "w:wwi", |a| strtol(a, a.runtime.word(), true)),
        ("strtoul", "w:wwi", |a| strtol(a, a.runtime.word(), false)),
        ("strtoll strtoimax", "q:wwi", |a| strtol(a, Type::I64, true)),
        ("strtoull strtoumax", "q:wwi", |a| strtol(a, Type::I64, false)),
        ("strtod", "d:ww", |a| Ok(parse(a, scanf::float)?.to_bits())),
        ("strtof", "f:ww", |a| Ok((parse(a, scanf::float)? as f32).to_bits().into())),
        ("qsort", "v:wwww", qsort),
        ("bsearch", "w:wwwww", bsearch),
        ("rand", "i:", rand),
        ("srand", "v:i", |a| Ok(a.runtime.stdlib.random.swap(a.word(0).wrapping_sub(1), Relaxed))),
        ("posix_memalign", "i:www", |a| match allocate(a, a.word(2), a.word(1)) {
            0 => Ok(ENOMEM),
            address => {
                a.program().write_scalar(a.word(0), a.runtime.word(), address.into()).map(|()| 0)
            }
        }),
        ("strerror", "w:i", |a| {
            let text = describe_error(a.int(0));
            let address = a.program().allocate(text.len() as u64 + 1, 1)?;
            a.program().write(address, text.as_bytes()).map(|()| address)
        }),
        ("time", "w:w", |a| {
            let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            if a.word(0) != 0 {
                a.program().write_scalar(a.word(0), a.runtime.word(), seconds.into())?;
            }
            Ok(seconds)
        }),
        ("clock", "w:", |a| {
            Ok(a.runtime.stdlib.first_clock.get_or_init(Instant::now).elapsed().as_micros() as u64)
        }),
        ("getenv", "w:w", |_| Ok(0)),
        ("__errno_location", "w:", errno),
    ];

fn exit(args: &Args) -> Outcome {
    let status = args.int(0);
    Err(Error::new(ErrorKind::Exit(status), format!("`exit` was called with status {status}"))
        .into())
}

/// Null when there is no room.
pub fn allocate(args: &Args, size: u64, align: u64) -> u64 {
    args.program().allocate(size, align).unwrap_or(0)
}

fn realloc(args: &Args) -> Outcome {
    let (program, old, size) = (args.program(), args.word(0), args.word(1));
    if old == 0 {
        return Ok(allocate(args, size, 1));
    }
    let old_size = program.allocation_size(old).ok_or(FaultKind::BadFree(old))?;
    let new = allocate(args, size, 1);
    if new != 0 {
        program.write(new, &program.read_bytes(old, old_size.min(size))?)?;
        program.free(old)?;
    }
    Ok(new)
}

fn errno(args: &Args) -> Outcome {
    Ok(*args.runtime.stdlib.errno.get_or_init(|| allocate(args, 4, 4)))
}

pub(super) fn set_errno(args: &Args, number: i32) -> Result<(), Fault> {
    args.program().write_scalar(errno(args)?, Type::I32, number as _)
}

/// What `errno` now means.
pub fn error_text(args: &Args) -> Result<String, Fault> {
    Ok(describe_error(args.program().read_scalar(errno(args)?, Type::I32)? as i32))
}

fn describe_error(number: i32) -> String {
    std::io::Error::from_raw_os_error(number)
        .to_string()
        .replace(&format!(" (os error {number})"), "")
}

fn atoll(args: &Args) -> Outcome {
    Ok(scanf::integer(&args.string(0)?, 10).unwrap_or_default().0 as u64)
}

/// Reads the first argument, and stores where the number ended through the second.
fn parse<T: Default>(args: &Args, read: impl Fn(&[u8]) -> Option<(T, usize)>) -> Result<T, Fault> {
    // No number is longer, and a caller that walks a long text must not pay for all of it each
    // time.
    let (value, length) = read(&args.string_within(0, 4096)?).unwrap_or_default();
    if args.word(1) != 0 {
        args.program().write_scalar(
            args.word(1),
            args.runtime.word(),
            u128::from(args.word(0)) + length as u128,
        )?;
    }
    Ok(value)
}

fn strtol(args: &Args, ty: Type, signed: bool) -> Outcome {
    let value = parse(args, |text| scanf::integer(text, args.int(2) as u32))?;
    let in_range = match signed {
        true => value.clamp(ty.signed(ty.sign_bit()), ty.sign_bit() as i128 - 1),
        false if value.unsigned_abs() > ty.mask() => ty.mask() as i128,
        false => value,
    };
    if in_range != value {
        set_errno(args, ERANGE)?;
    }
    Ok(in_range as u64)
}

/// A merge sort of the elements' addresses: the comparison can fail, and need not be an order.
fn qsort(args: &Args) -> Outcome {
    let (base, count, size) = (args.word(0), args.word(1), args.word(2));
    let compare = args.entry(args.word(3), "i:ww");
    let contents = args.program().read_bytes(base, count.saturating_mul(size))?;
    let mut order: Vec<u64> = (0..contents.len() as u64).step_by(size.max(1) as usize).collect();
    for run in (0..).map(|power| 1 << power).take_while(|&run| run < count as usize && size > 0) {
        let mut merged = Vec::with_capacity(order.len());
        for pair in order.chunks(2 * run) {
            let (mut left, mut right) = pair.split_at(run.min(pair.len()));
            while let ([a, ..], [b, ..]) = (left, right) {
                let lesser = if compare.call_words(&[base + a, base + b])? as i32 <= 0 {
                    &mut left
                } else {
                    &mut right
                };
                merged.extend(lesser.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        order = merged;
    }
    let elements = order.iter().flat_map(|&offset| &contents[offset as usize..][..size as usize]);
    args.program().write(base, &elements.copied().collect::<Vec<u8>>()).map(|()| 0)
}

fn bsearch(args: &Args) -> Outcome {
    let compare = args.entry(args.word(4), "i:ww");
    let (mut low, mut high) = (0, args.word(2));
    while low < high {
        let middle = low.midpoint(high);
        let element = args.word(1).wrapping_add(middle.wrapping_mul(args.word(3)));
        match compare.call_words(&[args.word(0), element])? as i32 {
            0 => return Ok(element),
            ..0 => high = middle,
            1.. => low = middle + 1,
        }
    }
    Ok(0)
}

/// The high 31 bits of Knuth's 64-bit linear congruential generator.
fn rand(args: &Args) -> Outcome {
    let state = &args.runtime.stdlib.random;
    let next =
        state.load(Relaxed).wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    state.store(next, Relaxed);
    Ok(next >> 33)
}
