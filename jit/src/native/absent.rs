//! Stands in for the native runner on a host other than x86-64 Linux. No program loads, so nothing
//! else of it is ever reached.

use std::path::Path;

use kjit_midend::target::Target;

use crate::compile::LinkError;
use crate::fault::Fault;
use crate::link::{Import, Layout, Map};
use crate::machine::{Host, Observers, Registers, Server};

const REASON: &str = "that needs x86-64 Linux; the ARM targets run on any host";

pub(crate) enum Native {}

impl Native {
    pub fn load(target: Target, _: Layout, _: u64) -> Result<(Native, Map), LinkError> {
        Err(LinkError::Unavailable { target, reason: REASON.into() })
    }

    pub fn add(&self, _: Layout) -> Result<Map, LinkError> {
        match *self {}
    }

    pub fn stack_top(&self) -> Result<u64, Fault> {
        match *self {}
    }

    pub fn run(&self, _: &impl Host, _: u64, _: u64, _: &mut Registers) -> Result<(), Fault> {
        match *self {}
    }

    pub fn read(&self, _: u64, _: &mut [u8]) -> Result<(), u64> {
        match *self {}
    }

    pub fn write(&self, _: u64, _: &[u8]) -> Result<(), u64> {
        match *self {}
    }

    pub fn grow(&self, _: u64) -> Option<u64> {
        match *self {}
    }

    pub fn service_address(&self, _: &Server, _: u32) -> Option<u64> {
        match *self {}
    }
}

#[derive(Default)]
pub(crate) struct Audience {
    pub observers: Observers,
}

impl Audience {
    pub fn announce(&mut self, _: &Map) -> Result<(), LinkError> {
        Ok(())
    }
}

/// A module is laid out before it is loaded, so these need some address.
pub(crate) fn service(_: Target, _: &Server, _: u32) -> Import {
    Import::Absolute(0)
}

pub(crate) fn helper(_: Target, _: &str, _: u8) -> Option<Import> {
    Some(Import::Absolute(0))
}

pub(crate) fn library_symbol(_: &str, _: bool) -> Option<Import> {
    None
}

pub(crate) fn load_library(_: &Path) -> Result<(), String> {
    Err(REASON.into())
}

pub(crate) fn is_overdue() -> bool {
    false
}

pub(crate) fn foreign(address: u64, _: bool) -> Import {
    Import::Absolute(address)
}
