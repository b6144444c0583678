//! `kjit_value`, and callbacks, which take and give them.

use std::ffi::{c_int, c_void};

use engine::{Call, Module, Ptr};

use crate::report::{Report, Result, Status};
use crate::text::Text;

const VOID: u32 = 0;
const SIGNED: u32 = 1;
const UNSIGNED: u32 = 2;
const FLOAT: u32 = 3;
const POINTER: u32 = 4;
const STRING: u32 = 5;

/// The kind is a number, since C may store any there.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value<'a> {
    kind: u32,
    payload: Payload<'a>,
}

#[derive(Clone, Copy)]
#[repr(C)]
union Payload<'a> {
    bits: u64,
    string: Text<'a>,
}

impl Value<'_> {
    const fn new(kind: u32, bits: u64) -> Self {
        Value { kind, payload: Payload { bits } }
    }

    pub fn to_rust(self) -> Result<engine::Value> {
        // SAFETY: the kind says which member was stored, and all but `string` are 64 plain bits.
        let (bits, string) = (|| unsafe { self.payload.bits }, || unsafe { self.payload.string });
        Ok(match self.kind {
            VOID => engine::Value::Void,
            SIGNED => engine::Value::Signed((bits() as i64).into()),
            UNSIGNED => engine::Value::Unsigned(bits().into()),
            FLOAT => engine::Value::Float(f64::from_bits(bits())),
            POINTER => engine::Value::Pointer(Ptr::new(bits())),
            STRING => engine::Value::Bytes(string().c_str("string")?.to_bytes_with_nul().into()),
            other => return Err(Report::usage(format!("{other} is no `kjit_kind`"))),
        })
    }

    pub fn from_rust(value: &engine::Value) -> Result<Self> {
        let converted = match *value {
            engine::Value::Void => Some((VOID, 0)),
            engine::Value::Signed(n) => i64::try_from(n).ok().map(|n| (SIGNED, n as u64)),
            engine::Value::Unsigned(n) => u64::try_from(n).ok().map(|n| (UNSIGNED, n)),
            engine::Value::Float(value) => Some((FLOAT, value.to_bits())),
            engine::Value::Pointer(pointer) => Some((POINTER, pointer.address())),
            _ => None,
        };
        let too_wide = "a `kjit_value` holds no struct, and no integer of more than 64 bits";
        let (kind, bits) = converted.ok_or_else(|| Report::failure(Status::Mismatch, too_wide))?;
        Ok(Value::new(kind, bits))
    }
}

pub type CallbackFunction =
    extern "C" fn(*mut c_void, &Module, *const Value, usize, &mut Value) -> c_int;

#[derive(Clone, Copy)]
pub struct Callback {
    pub function: CallbackFunction,
    /// The caller's pointer, which is only ever handed back.
    pub data: usize,
}

impl Callback {
    pub fn serve(self, call: &Call) -> engine::Result<engine::Value> {
        let failed = |report: Report| engine::Error::host(report.message());
        let argument = |index| Value::from_rust(&call.arg(index)?).map_err(failed);
        let arguments: Vec<_> =
            (0..call.arg_count()).map(argument).collect::<engine::Result<_>>()?;
        let (data, mut result) = (self.data as *mut c_void, Value::new(VOID, 0));
        match (self.function)(data, call, arguments.as_ptr(), arguments.len(), &mut result) {
            0 => result.to_rust().map_err(failed),
            status => {
                Err(engine::Error::host(format!("the callback `{}` gave {status}", call.name())))
            }
        }
    }
}
