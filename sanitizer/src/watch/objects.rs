//! The books of what lies where, and how an address is described by them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use kjit_jit::{Program, Site, Violation};
use kjit_midend::checks::Sanitizer;
use kjit_midend::ir::Position;

use crate::blame::{Trace, caller_sites};
use crate::protocol::FrameLayout;

/// An address further than this from every object is described by its number.
const NEAR: u64 = 8192;

pub struct Object {
    pub size: u64,
    pub kind: Kind,
}

pub enum Kind {
    Block(Block),
    Global { name: Arc<str>, declared: Option<Position>, is_writable: bool },
    Frame(Arc<FrameLayout>),
}

pub struct Block {
    /// The memory that holds it and its gaps: the address and the size.
    pub outer: (u64, u64),
    /// Tells it from an earlier block at the same address.
    pub serial: u64,
    pub allocated: Trace,
    pub freed: Option<Trace>,
    /// It is no leak, or has been reported as one.
    pub is_kept: bool,
    /// The process's C library has been shown it.
    pub is_lent: bool,
    pub descriptor: std::ops::Range<u64>,
    /// The [`TASK`] that allocated it.
    pub task: Weak<()>,
}

thread_local! {
    /// Lives as long as the thread's task.
    pub static TASK: RefCell<Arc<()>> = RefCell::default();
}

/// By address.
#[derive(Default)]
pub struct Objects(pub BTreeMap<u64, Object>);

/// How far an address is from the bytes of an object.
fn distance(address: u64, start: u64, size: u64) -> u64 {
    start.saturating_sub(address).max((address + 1).saturating_sub(start + size))
}

impl Objects {
    pub fn holding(&self, address: u64) -> Option<(u64, &Object)> {
        let (&start, object) = self.0.range(..=address).next_back()?;
        (address < start + object.size.max(1)).then_some((start, object))
    }

    fn nearest(&self, address: u64) -> Option<(u64, &Object)> {
        let around = [self.0.range(..=address).next_back(), self.0.range(address..).next()];
        let distance = |&(start, object): &(u64, &Object)| distance(address, start, object.size);
        let around = around.into_iter().flatten().map(|(&start, object)| (start, object));
        around.filter(|found| distance(found) < NEAR).min_by_key(distance)
    }

    /// What is wrong with an access that starts at `at` and meets the forbidden byte `bad`.
    pub fn bad_access(&self, program: &Program, access: &str, at: u64, bad: u64) -> Violation {
        // An access that starts well belongs to the object that it starts in.
        let Some(found) = self.find(if at < bad { bad - 1 } else { bad }) else {
            return Violation::new(
                Sanitizer::Memory,
                format!("out of bounds: {access} at address {at:#x}"),
            );
        };
        let is_inside = distance(bad, found.start, found.size) == 0;
        let problem = match &found.object.kind {
            Kind::Block(Block { freed: Some(_), .. }) => "use after free",
            Kind::Frame(_) if is_inside => "use after return",
            _ => "out of bounds",
        };
        found.annotate(program, format!("{problem}: {access} at {}", found.place(at)))
    }

    /// The object that an address is in or beside.
    pub fn find(&self, address: u64) -> Option<Found<'_>> {
        let (start, object) = self.nearest(address)?;
        let (start, size, name) = match &object.kind {
            Kind::Block(block) if block.allocated.is_empty() => {
                (start, object.size, format!("a buffer of {} from the host", bytes(object.size)))
            }
            Kind::Block(_) => (start, object.size, format!("a block of {}", bytes(object.size))),
            Kind::Global { name, .. } => {
                let size = bytes(object.size);
                let name = match name.starts_with(|c: char| c == '_' || c.is_alphabetic()) {
                    true => format!("`{name}`, a global of {size}"),
                    false => format!("a literal of {size}"),
                };
                (start, object.size, name)
            }
            Kind::Frame(layout) => {
                let locals = layout.locals.iter();
                let local =
                    locals.min_by_key(|it| distance(address, start + it.offset, it.size))?;
                let (size, function) = (bytes(local.size), &layout.function);
                let name = match &local.name {
                    Some(name) => format!("`{name}`, a local of {size} in `{function}`"),
                    None => format!("a temporary of {size} in `{function}`"),
                };
                (start + local.offset, local.size, name)
            }
        };
        Some(Found { start, size, name, object })
    }
}

pub struct Found<'a> {
    pub start: u64,
    pub size: u64,
    pub name: String,
    pub object: &'a Object,
}

impl Found<'_> {
    /// "offset 13 of a block of 13 bytes"
    pub fn place(&self, address: u64) -> String {
        format!("offset {} of {}", address.wrapping_sub(self.start) as i64, self.name)
    }

    /// A violation with notes on where the object came from and went.
    pub fn annotate(&self, program: &Program, message: String) -> Violation {
        let mut violation = Violation::new(Sanitizer::Memory, message);
        match &self.object.kind {
            Kind::Block(block) => {
                let events =
                    [("freed", block.freed.as_ref()), ("allocated", Some(&block.allocated))];
                for (event, trace) in events {
                    violation = match trace.map(|trace| caller_sites(program, trace)) {
                        Some(sites) if sites.is_empty() => {
                            violation.note(format!("it was {event} by the host"), sites)
                        }
                        Some(sites) => violation.note(format!("it was {event} here"), sites),
                        None => violation,
                    };
                }
                violation
            }
            Kind::Global { declared: position @ Some(_), .. } => {
                let site = Site { function: "".into(), position: position.clone() };
                violation.note("it is defined here", vec![site])
            }
            _ => violation,
        }
    }
}

pub fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
