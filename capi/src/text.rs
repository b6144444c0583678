//! Strings from the caller.

use std::ffi::{CStr, OsStr, c_char};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::report::{Report, Result};

/// A `const char *` from the caller. Rust cannot make one, so each is null or a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `role` names the argument in a message.
    pub fn c_str(self, role: &str) -> Result<&'a CStr> {
        // SAFETY: the header asks for a C string, which lasts through the call.
        required((!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }), role)
    }

    pub fn str(self, role: &str) -> Result<&'a str> {
        self.c_str(role)?.to_str().map_err(|_| Report::usage(format!("`{role}` is not UTF-8")))
    }

    pub fn path(self) -> Result<PathBuf> {
        Ok(OsStr::from_bytes(self.c_str("path")?.to_bytes()).into())
    }
}

pub fn required<T>(argument: Option<T>, role: &str) -> Result<T> {
    argument.ok_or_else(|| Report::usage(format!("`{role}` is null")))
}
