//! `kjit_module`: calls, names and memory.

use std::slice;

use engine::{Module, Ptr};

use crate::report::{Out, ReportOut, Result, Status, conclude};
use crate::text::{Text, required};
use crate::value::Value;

#[unsafe(no_mangle)]
extern "C" fn kjit_module_free(_: Option<Box<Module>>) {}

#[unsafe(no_mangle)]
extern "C" fn kjit_lookup(
    module: Option<&Module>,
    name: Text,
    address: Out<u64>,
    report: ReportOut,
) -> Status {
    conclude(report, |_| {
        let address = required(address, "address")?.write(0);
        *address = required(module, "module")?.global(name.str("name")?)?.address();
        Ok(())
    })
}

/// `result` is a raw pointer, since it may be one of the arguments.
#[unsafe(no_mangle)]
unsafe extern "C" fn kjit_call(
    module: Option<&Module>,
    name: Text,
    arguments: *const Value,
    count: usize,
    result: *mut Value,
    report: ReportOut,
) -> Status {
    conclude(report, |_| {
        let (module, name) = (required(module, "module")?, name.str("name")?);
        // SAFETY: the header asks for `count` values.
        let arguments = unsafe { array(arguments, count, "arguments") }?.iter();
        let arguments = arguments.map(|value| value.to_rust()).collect::<Result<Vec<_>>>()?;
        let value: engine::Value = module.call(name, arguments)?;
        if !result.is_null() {
            // SAFETY: the header asks for room for one value.
            unsafe { result.write(Value::from_rust(&value)?) };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_alloc(
    module: Option<&Module>,
    size: usize,
    address: Out<u64>,
    report: ReportOut,
) -> Status {
    conclude(report, |_| {
        let (module, address) = (required(module, "module")?, required(address, "address")?);
        address.write(module.alloc_with_extra("char[0]", size)?.address());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kjit_read(
    module: Option<&Module>,
    address: u64,
    into: *mut u8,
    size: usize,
    report: ReportOut,
) -> Status {
    conclude(report, |_| {
        required((size == 0 || !into.is_null()).then_some(()), "into")?;
        let bytes = required(module, "module")?.read(Ptr::new(address), size)?;
        // SAFETY: the header asks for room for `size` bytes, which is how many were read.
        unsafe { into.copy_from_nonoverlapping(bytes.as_ptr(), size) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kjit_write(
    module: Option<&Module>,
    address: u64,
    from: *const u8,
    size: usize,
    report: ReportOut,
) -> Status {
    conclude(report, |_| {
        // SAFETY: the header asks for `size` bytes. They are copied, since on the host they may
        // overlap those that are written.
        let bytes = unsafe { array(from, size, "from") }?.to_vec();
        Ok(required(module, "module")?.write(Ptr::new(address), &bytes)?)
    })
}

/// # Safety
///
/// `start` is null, or has `count` items that nothing changes while the slice is in use.
unsafe fn array<'a, T>(start: *const T, count: usize, role: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: as the caller promises.
    required((!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, count) }), role)
}
