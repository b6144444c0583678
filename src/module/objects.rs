//! A module's memory, as bytes and as C objects in the target's layout.

use kjit_frontend::{BitRange, CKind, CType};
use kjit_jit::Value as Raw;

use super::value::traits::Class;
use super::{Module, convert};
use crate::{Error, FromC, IntoC, Ptr, Result, Value};

/// Where a path leads.
struct PathEnd {
    address: u64,
    ty: CType,
    bits: Option<BitRange>,
}

impl Module {
    /// Allocates a zeroed object of a C type: `"struct mtd_info"`, `"u8 *"`, `"int[16]"`.
    ///
    /// It lasts as long as the module, unless it is [freed](Module::free).
    pub fn alloc(&self, type_name: &str) -> Result<Ptr> {
        self.alloc_with_extra(type_name, 0)
    }

    /// Like [`alloc`](Module::alloc), with more bytes after the object for its flexible array
    /// member.
    pub fn alloc_with_extra(&self, type_name: &str, extra: usize) -> Result<Ptr> {
        let ty = self.types().type_named(type_name)?;
        self.alloc_type(&ty, size_of(&ty)?.saturating_add(extra as u64))
    }

    /// Copies bytes into a new allocation. The pointer has no type.
    pub fn alloc_bytes(&self, bytes: &[u8]) -> Result<Ptr> {
        let pointer = Ptr::new(
            self.program.allocate(bytes.len() as u64, 1).map_err(|fault| self.fault(fault))?,
        );
        self.write(pointer, bytes).map(|()| pointer)
    }

    /// Frees what the host allocated, or the runtime's `malloc` or `kmalloc` did.
    pub fn free(&self, pointer: Ptr) -> Result<()> {
        self.program.free(pointer.address()).map_err(|fault| self.fault(fault))
    }

    /// The same address, as a pointer to another C type.
    pub fn cast(&self, pointer: Ptr, type_name: &str) -> Result<Ptr> {
        Ok(self.pointer_to(pointer.address(), &self.types().type_named(type_name)?))
    }

    /// The size in bytes of a C type on this target.
    pub fn size_of(&self, type_name: &str) -> Result<usize> {
        Ok(size_of(&self.types().type_named(type_name)?)? as usize)
    }

    /// The value of an `enum` constant.
    pub fn enumerator<T: FromC>(&self, name: &str) -> Result<T> {
        let value = self
            .types()
            .enumerator(name)
            .ok_or_else(|| Error::not_found("enumerator", name, [""; 0]))?;
        convert::finish(Value::Signed(value))
    }

    /// The address of a global object or of a function, static or not.
    pub fn global(&self, name: &str) -> Result<Ptr> {
        if self.types().function(name).is_some() {
            let ty = self.types().type_named(&format!("__typeof__({name})"))?;
            return Ok(self.pointer_to(self.find_function(name)?.0, &ty));
        }
        self.find_global(name).map(|(address, ty)| self.pointer_to(address, &ty))
    }

    /// Reads part of an object.
    ///
    /// A path is written as in C: `"erasesize"`, `"dev.kobj.name"`, `"parts[2].size"`,
    /// `"next->key"`, or `"[3]"` to index the pointer itself. The empty path is the whole object.
    ///
    /// ```
    /// # use kjit::{Jit, Target};
    /// let module = Jit::new(Target::Armv4t).source("a.c", "struct part { long size[2]; unsigned ro : 1; };").build()?;
    /// let part = module.alloc("struct part")?;
    /// module.set(part, "size[1]", 4096)?;
    /// assert_eq!(module.get::<i64>(part, "size[1]")?, 4096);
    /// assert!(module.set(part, "ro", 2).is_err());
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn get<T: FromC>(&self, object: Ptr, path: &str) -> Result<T> {
        self.load(&self.place(object, path)?).map_err(|error| within(error, path))
    }

    /// Writes part of an object. Paths are as for [`get`](Module::get).
    pub fn set(&self, object: Ptr, path: &str, value: impl IntoC) -> Result<()> {
        self.store(&self.place(object, path)?, value).map_err(|error| within(error, path))
    }

    /// The address of part of an object. Paths are as for [`get`](Module::get).
    pub fn field(&self, object: Ptr, path: &str) -> Result<Ptr> {
        match self.place(object, path)? {
            PathEnd { address, ty, bits: None } => Ok(self.pointer_to(address, &ty)),
            _ => Err(Error::mismatch(format!("`{path}` is a bit-field, which has no address"))),
        }
    }

    /// Reads a global, or part of one: `"retries"`, `"table[3].name"`.
    pub fn get_global<T: FromC>(&self, path: &str) -> Result<T> {
        self.load(&self.global_place(path)?).map_err(|error| within(error, path))
    }

    /// Writes a global, or part of one.
    pub fn set_global(&self, path: &str, value: impl IntoC) -> Result<()> {
        self.store(&self.global_place(path)?, value).map_err(|error| within(error, path))
    }

    /// Reads bytes. A bad address is an error.
    pub fn read(&self, from: Ptr, length: usize) -> Result<Vec<u8>> {
        self.program.read_bytes(from.address(), length as u64).map_err(|fault| self.fault(fault))
    }

    /// Reads a C string. What is not UTF-8 becomes U+FFFD.
    pub fn read_string(&self, from: Ptr) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read_c_string(from.address())?).into_owned())
    }

    /// Writes bytes. A bad address is an error.
    pub fn write(&self, to: Ptr, bytes: &[u8]) -> Result<()> {
        self.program.write(to.address(), bytes).map_err(|fault| self.fault(fault))
    }

    pub(super) fn read_c_string(&self, address: u64) -> Result<Vec<u8>> {
        self.program.read_c_string(address, usize::MAX).map_err(|fault| self.fault(fault))
    }

    pub(super) fn alloc_type(&self, ty: &CType, size: u64) -> Result<Ptr> {
        let address =
            self.program.allocate(size, ty.align().into()).map_err(|fault| self.fault(fault))?;
        Ok(self.pointer_to(address, ty))
    }

    pub(super) fn pointee(&self, pointer: Ptr) -> Result<CType> {
        let ty = pointer.pointee.map(|id| self.types().resolve(id)).transpose()?;
        ty.filter(|ty| !matches!(ty.kind(), CKind::Void)).ok_or_else(|| {
            Error::mismatch("the pointer has no type").with_help("`Module::cast` gives it one")
        })
    }

    fn global_place(&self, path: &str) -> Result<PathEnd> {
        let (name, rest) = identifier(path);
        let (address, ty) = self.find_global(name)?;
        self.follow(PathEnd { address, ty, bits: None }, rest)
    }

    fn place(&self, object: Ptr, path: &str) -> Result<PathEnd> {
        let whole = PathEnd { address: object.address(), ty: self.pointee(object)?, bits: None };
        match path.chars().next() {
            Some('[') if !matches!(whole.ty.kind(), CKind::Array { .. }) => {
                let (index, rest) = index(path)?;
                self.follow(element(whole.address, whole.ty, index)?, rest)
            }
            Some('[') | None => self.follow(whole, path),
            _ => self.follow(whole, &format!(".{path}")),
        }
    }

    fn follow(&self, mut place: PathEnd, mut path: &str) -> Result<PathEnd> {
        while !path.is_empty() {
            if let Some(rest) = path.strip_prefix('.').or(path.strip_prefix("->")) {
                let name;
                (name, path) = identifier(rest);
                place = self.member(place, name)?;
            } else {
                let number;
                (number, path) = index(path)?;
                place = self.subscript(place, number)?;
            }
        }
        Ok(place)
    }

    fn member(&self, place: PathEnd, name: &str) -> Result<PathEnd> {
        let is_pointer = matches!(place.ty.kind(), CKind::Pointer(_));
        let PathEnd { address, mut ty, .. } =
            if is_pointer { self.subscript(place, 0)? } else { place };
        if ty.size().is_none() {
            // Another file may define what this one only declares.
            ty = self.types().type_named(&ty.name()).unwrap_or(ty);
        }
        let Some(field) = ty.field(name) else {
            let known = ty.fields().into_iter().map(|field| field.name);
            return Err(
                Error::not_found("field", name, known).within(format_args!("`{}`", ty.name()))
            );
        };
        Ok(PathEnd { address: address.wrapping_add(field.offset), ty: field.ty, bits: field.bits })
    }

    fn subscript(&self, place: PathEnd, index: u64) -> Result<PathEnd> {
        match place.ty.kind() {
            CKind::Array { length: Some(length @ 1..), .. } if index >= length => Err(
                Error::mismatch(format!("index {index} is past the end of `{}`", place.ty.name())),
            ),
            CKind::Array { element: ty, .. } => element(place.address, ty, index),
            CKind::Pointer(ty) => element(self.load::<Ptr>(&place)?.address(), ty, index),
            _ => Err(Error::mismatch(format!("`{}` cannot be indexed", place.ty.name()))),
        }
    }

    fn load<T: FromC>(&self, place: &PathEnd) -> Result<T> {
        let PathEnd { address, ty, bits } = place;
        let read = |size: u64| self.read(Ptr::new(*address), size as usize).map(Raw::Bytes);
        match (bits, T::CLASS, ty.kind()) {
            (&Some(BitRange { shift, width }), _, kind) => {
                let bits = read((shift + width).div_ceil(8).into())?.bits() >> shift
                    & u128::MAX >> (128 - width);
                convert::finish(match kind {
                    CKind::Integer { signed: true } => {
                        Value::Signed(convert::sign_extend(bits, width))
                    }
                    _ => Value::Unsigned(bits),
                })
            }
            (_, Class::Pointer, CKind::Array { .. } | CKind::Record { .. }) => {
                convert::finish(Value::Pointer(self.pointer_to(*address, ty)))
            }
            (_, Class::Text, CKind::Array { length: None, .. }) => {
                convert::finish(Value::Bytes(self.read_c_string(*address)?))
            }
            _ => self.decode(&read(size_of(ty)?)?, ty),
        }
    }

    fn store(&self, place: &PathEnd, value: impl IntoC) -> Result<()> {
        let at = Ptr::new(place.address);
        let Some(BitRange { shift, width }) = place.bits else {
            return match self.encode_lasting(&value, &place.ty)? {
                Raw::Bytes(bytes) => self.write(at, &bytes),
                Raw::Bits(bits) => {
                    self.write(at, &bits.to_le_bytes()[..size_of(&place.ty)? as usize])
                }
            };
        };
        let signed = matches!(place.ty.kind(), CKind::Integer { signed: true });
        let new = convert::integer(&value.to_value(), signed, width, &place.ty)?.bits() << shift;
        let size = (shift + width).div_ceil(8).min(16) as usize;
        let (old, mask) =
            (Raw::Bytes(self.read(at, size)?).bits(), u128::MAX >> (128 - width) << shift);
        self.write(at, &(old & !mask | new & mask).to_le_bytes()[..size])
    }
}

fn size_of(ty: &CType) -> Result<u64> {
    ty.size().ok_or_else(|| {
        Error::mismatch(format!("`{}` is incomplete: no file defines it", ty.name()))
    })
}

fn element(base: u64, ty: CType, index: u64) -> Result<PathEnd> {
    let offset = if index == 0 { 0 } else { size_of(&ty)?.wrapping_mul(index) };
    Ok(PathEnd { address: base.wrapping_add(offset), ty, bits: None })
}

fn within(error: Error, path: &str) -> Error {
    if path.is_empty() { error } else { error.within(format_args!("`{path}`")) }
}

fn identifier(path: &str) -> (&str, &str) {
    path.split_at(path.find(['.', '-', '[']).unwrap_or(path.len()))
}

/// Takes `[3]` off the front of a path.
fn index(path: &str) -> Result<(u64, &str)> {
    let parts = path.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let parsed = parts.and_then(|(digits, rest)| Some((digits.trim().parse().ok()?, rest)));
    parsed.ok_or_else(|| Error::usage(format!("expected `.`, `->` or a decimal index at `{path}`")))
}
