//! What the attributes of a declaration say, once they have been read.

use std::sync::Arc;

use kjit_midend::checks::Checks;

use crate::ast;
use crate::names::Name;

#[derive(Clone, Default)]
pub struct Attributes {
    pub aligned: Option<u32>,
    pub packed: bool,
    pub transparent_union: bool,
    pub mode: Option<ast::Ident>,
    pub regparm: Option<u8>,
    pub cleanup: Option<ast::Ident>,
    pub uninitialized: bool,
    pub section: Option<Arc<str>>,
    pub alias: Option<Arc<str>>,
    /// What a call that survives optimisation fails the build with.
    pub error: Option<Arc<str>>,
    pub weak: bool,
    pub used: bool,
    pub always_inline: bool,
    pub noinline: bool,
    pub gnu_inline: bool,
    pub cold: bool,
    pub noreturn: bool,
    pub pure: bool,
    pub is_const: bool,
    /// The priority of a function that runs before `main`, and of one that runs after it.
    pub constructor: Option<u32>,
    pub destructor: Option<u32>,
    /// It is a weak reference to `alias`, which need not be defined.
    pub weakref: bool,
    pub vector_size: Option<(u32, ast::At)>,
    pub nonstring: bool,
    /// The member that holds the length of a flexible array.
    pub counted_by: Option<Name>,
    /// From `no_sanitize` and its relatives.
    pub unchecked: Checks,
    /// The arguments, counted from one, whose product is the size of what a function returns.
    pub alloc_size: Option<Arc<[usize]>>,
}

impl Attributes {
    /// Adds what another declaration of the same function or object says.
    pub fn merge(&mut self, other: &Attributes) {
        self.aligned = self.aligned.max(other.aligned);
        self.section = other.section.clone().or(self.section.take());
        self.alias = other.alias.clone().or(self.alias.take());
        self.error = other.error.clone().or(self.error.take());
        self.alloc_size = other.alloc_size.clone().or(self.alloc_size.take());
        self.weak |= other.weak;
        self.used |= other.used;
        self.always_inline |= other.always_inline;
        self.noinline |= other.noinline;
        self.gnu_inline |= other.gnu_inline;
        self.cold |= other.cold;
        self.noreturn |= other.noreturn;
        self.pure |= other.pure;
        self.is_const |= other.is_const;
        self.constructor = other.constructor.or(self.constructor);
        self.destructor = other.destructor.or(self.destructor);
        self.weakref |= other.weakref;
        self.nonstring |= other.nonstring;
        self.unchecked = self.unchecked.with(other.unchecked);
    }
}
