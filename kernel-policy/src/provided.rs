//! The runtime helpers that a link has. Linux links no libgcc and defines a few for itself, so
//! every other one is missing.

use std::collections::BTreeSet;

use kjit_midend::target::{Policy, Target};

/// A compiler may call these whatever the flags say, so every environment has them.
const MEMORY: &[&str] = &["memcpy", "memmove", "memset", "memcmp", "bcmp"];
const BIT_COUNTS: &[&str] = &["__clzsi2", "__clzdi2", "__ctzsi2", "__ctzdi2"];

/// The `kernel` policy.
pub struct Linux;

impl Policy for Linux {
    fn permits(&self, target: Target, helper: &str) -> bool {
        [MEMORY, BIT_COUNTS, target.kernel.helpers].iter().any(|list| list.contains(&helper))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HelperSet {
    #[default]
    Linux,
    UBoot,
    Freestanding,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Provided<'a> {
    pub set: HelperSet,
    /// Those of the user's own kernel, which then stand for Linux's.
    pub by_tree: Option<&'a BTreeSet<String>>,
    /// Missing, whoever defines them.
    pub forbidden: &'a [String],
}

impl Provided<'_> {
    pub(crate) fn forbids(&self, symbol: &str) -> bool {
        self.forbidden.iter().any(|name| name == symbol)
    }

    pub(crate) fn has(&self, target: Target, helper: &str) -> bool {
        match (self.set, self.by_tree) {
            _ if self.forbids(helper) => false,
            _ if MEMORY.contains(&helper) => true,
            (HelperSet::Linux, Some(helpers)) => helpers.contains(helper),
            (HelperSet::Linux, None) => Linux.permits(target, helper),
            (HelperSet::UBoot, _) => target.u_boot_helpers.is_none_or(|own| {
                own.iter().flat_map(|list| list.split(' ')).any(|name| name == helper)
            }),
            (HelperSet::Freestanding, _) => false,
        }
    }

    /// Follows "which", after the name of a missing helper.
    pub(crate) fn why_missing(&self, helper: &str) -> &'static str {
        match self.set {
            _ if self.forbids(helper) => "is forbidden",
            HelperSet::Linux => "Linux does not provide",
            HelperSet::UBoot => "U-Boot does not provide",
            HelperSet::Freestanding => "is missing without libgcc",
        }
    }
}
