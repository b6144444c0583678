//! A C value as `run` prints it: a `char *` as its string, and an array, struct or union as its
//! initialiser.

use kjit_frontend::{CKind, CType};

use crate::{Module, Ptr, Result, Value};

fn is_text(ty: &CType) -> bool {
    ty.name().trim_start_matches("const ") == "char"
}

pub fn value(module: &Module, value: Value, ty: &CType) -> Result<String> {
    Ok(match (value, ty.kind()) {
        (Value::Pointer(pointer), CKind::Pointer(pointee)) => match is_text(&pointee) {
            true if !pointer.is_null() => module.read_string(pointer)?,
            _ => pointer.address().to_string(),
        },
        (Value::Float(value), _) if ty.size() == Some(4) => (value as f32).to_string(),
        (Value::Bytes(bytes), CKind::Record { .. }) => {
            object(module, module.pointer_to(module.alloc_bytes(&bytes)?.address(), ty), "", ty)?
        }
        (value, _) => value.to_string(),
    })
}

/// The member of `whole` at `path`, which has the type `ty`.
pub fn object(module: &Module, whole: Ptr, path: &str, ty: &CType) -> Result<String> {
    match ty.kind() {
        CKind::Array { element, length } => {
            array(module, module.field(whole, path)?, &element, length.unwrap_or(0), true)
        }
        CKind::Record { is_union } => {
            let record = module.field(whole, path)?;
            // Nothing says which member of a union is in use, and an initialiser sets the first.
            let fields = ty.fields().into_iter().filter(|field| field.ty.size().is_some());
            let fields = fields.take(if is_union { 1 } else { usize::MAX }).map(|field| {
                Ok(format!(".{} = {}", field.name, object(module, record, &field.name, &field.ty)?))
            });
            braced(fields)
        }
        _ => value(module, module.get(whole, path)?, ty),
    }
}

/// An array of `char` shows up to its first zero, in quotes if it is part of something larger.
pub fn array(
    module: &Module,
    at: Ptr,
    element: &CType,
    count: u64,
    is_part: bool,
) -> Result<String> {
    if is_text(element) {
        let bytes = module.read(at, count as usize)?;
        let text = String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(&[]));
        return Ok(if is_part { format!("{text:?}") } else { text.into() });
    }
    let addresses = (0..count).map(|index| at.address() + index * element.size().unwrap_or(0));
    braced(
        addresses.map(|address| object(module, module.pointer_to(address, element), "", element)),
    )
}

fn braced(parts: impl Iterator<Item = Result<String>>) -> Result<String> {
    Ok(format!("{{ {} }}", parts.collect::<Result<Vec<_>>>()?.join(", ")))
}
