//! `errno`: one for the module, made on first use.

use crate::error::Result;
use crate::guest::{Guest, Pointer};

pub const ENOMEM: i32 = 12;
pub const EINVAL: i32 = 22;
pub const ESPIPE: i32 = 29;
pub const ERANGE: i32 = 34;
pub const EOVERFLOW: i32 = 75;
pub const EILSEQ: i32 = 84;

#[derive(Default)]
struct Errno(Option<Pointer>);

pub fn address(guest: &Guest) -> Pointer {
    *guest.state::<Errno>().0.get_or_insert_with(|| guest.allocate(4, 4).unwrap_or_default())
}

pub fn set(guest: &Guest, number: i32) -> Result<()> {
    guest.store(address(guest), number)
}

/// What `errno` now means.
pub fn text(guest: &Guest) -> Result<String> {
    guest.load(address(guest)).map(describe)
}

pub fn describe(number: i32) -> String {
    let text = std::io::Error::from_raw_os_error(number).to_string();
    text.replace(&format!(" (os error {number})"), "")
}
