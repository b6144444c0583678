//! Decides which functions and objects are roots, and gives each one that is referred to its
//! symbol.

use kjit_midend::ir::{Attributes, Inlining, Linkage, Symbol, SymbolData, SymbolKind};

use super::Output;
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::{Global, GlobalId};

/// gcc follows an alias of an alias. A longer chain than this is taken for a cycle.
const LONGEST_ALIAS_CHAIN: usize = 64;

/// Some inline definitions become private copies: a GNU wrapper, which often calls the function of
/// its own name, and one in the main file, whose author expects it to run whether or not it is
/// inlined.
fn is_private(global: &Global) -> bool {
    let is_wrapper = global.attributes.gnu_inline || global.attributes.always_inline;
    global.is_internal
        || global.is_inline_only() && global.is_defined() && (is_wrapper || global.in_main_file)
}

/// A function's section says nothing about its callers: gcc drops an unused `static __init`
/// function too.
fn is_retained(sema: &Sema, global: &Global) -> bool {
    let attributes = &global.attributes;
    attributes.used
        || attributes.constructor.is_some()
        || attributes.section.is_some() && !sema.types.is_function(global.ty)
}

fn named(sema: &Sema, name: &str) -> Option<GlobalId> {
    sema.lookup_global(sema.unit.names().intern(name))
}

impl Output {
    pub(super) fn request_roots(&mut self, sema: &Sema) {
        let mut roots = Vec::new();
        for (id, global) in sema.tree.globals.iter().filter(|(_, global)| global.is_defined()) {
            if !is_private(global) {
                self.externals.entry(sema.link_name(id)).or_insert(id);
            }
            let is_exported = !global.is_internal && !global.is_inline_only();
            let is_at_file_scope =
                || global.name.and_then(|name| sema.lookup_global(name)) == Some(id);
            if global.in_main_file || is_exported || is_retained(sema, global) && is_at_file_scope()
            {
                roots.push((
                    (global.attributes.constructor.unwrap_or(u16::MAX.into()), global.pos),
                    id,
                ));
            }
        }
        // Constructors run in the order of their symbols.
        self.register_destructors(sema);
        roots.sort_by_key(|&(order, _)| order);
        let asked = sema.options.roots.iter().filter_map(|name| named(sema, name));
        for id in roots.into_iter().map(|(_, id)| id).chain(asked) {
            self.symbol(sema, id);
        }
    }

    /// The symbol of a function or object, which will be emitted if it is defined.
    pub(super) fn symbol(&mut self, sema: &Sema, id: GlobalId) -> Symbol {
        if let Some(&symbol) = self.symbols.get(&id) {
            return symbol;
        }
        let global = &sema.tree.globals[id];
        let referred = global
            .label
            .as_ref()
            .filter(|_| global.attributes.weakref)
            .and_then(|name| named(sema, name));
        let chosen = match is_private(global) {
            _ if let Some(target) =
                referred.filter(|&target| sema.tree.globals[target].is_defined()) =>
            {
                target
            }
            true => id,
            false => *self.externals.entry(sema.link_name(id)).or_insert(id),
        };
        let symbol =
            if chosen == id { self.new_symbol(sema, id) } else { self.symbol(sema, chosen) };
        self.symbols.insert(id, symbol);
        symbol
    }

    fn new_symbol(&mut self, sema: &Sema, id: GlobalId) -> Symbol {
        let global = &sema.tree.globals[id];
        let linkage = match () {
            // A `static` function that is never defined is looked for outside, as gcc's object
            // would have it.
            _ if is_private(global) && global.is_defined() => Linkage::Internal,
            _ if global.attributes.weak => Linkage::Weak,
            _ => Linkage::External,
        };
        let kind = match sema.types.is_function(global.ty) {
            true => SymbolKind::Function {
                signature: self.signature(sema, global.ty),
                attributes: attributes(sema, global),
            },
            false => SymbolKind::Data(None),
        };
        let symbol = self.module.symbols.push(SymbolData {
            retained: is_retained(sema, global) && global.is_defined(),
            section: global.attributes.section.clone(),
            error: global.attributes.error.clone(),
            declared_at: Some((self.unit, global.pos)),
            ..SymbolData::new(sema.link_name(id), linkage, kind)
        });
        self.pending.push_back((id, symbol));
        symbol
    }

    /// The definition at the end of a chain of aliases.
    pub(super) fn alias_target(&mut self, sema: &Sema, alias: GlobalId) -> Result<Symbol> {
        let (pos, mut id) = (sema.tree.globals[alias].pos, alias);
        for _ in 0..LONGEST_ALIAS_CHAIN {
            let Some(name) = &sema.tree.globals[id].attributes.alias else {
                return Ok(self.symbol(sema, id));
            };
            let target = self.externals.get(name).copied().or_else(|| named(sema, name));
            let Some(target) = target.filter(|&target| sema.tree.globals[target].is_defined())
            else {
                return sema.fail(
                    pos,
                    format!("this is an alias of `{name}`, which the file does not define"),
                );
            };
            id = target;
        }
        sema.fail(pos, "this alias leads back to itself")
    }
}

fn attributes(sema: &Sema, global: &Global) -> Attributes {
    let written = &global.attributes;
    let inlining = match () {
        _ if written.noinline => Inlining::Never,
        _ if written.always_inline => Inlining::Always,
        _ if global.is_inline => Inlining::Hinted,
        _ => Inlining::Unspecified,
    };
    Attributes {
        inlining,
        cold: written.cold,
        noreturn: written.noreturn,
        no_writes: written.pure || written.is_const,
        no_reads: written.is_const,
        inline_only: global.is_inline_only() && global.is_defined() && !is_private(global),
        stands_in: global.is_inline_only() && !global.is_internal && is_private(global),
        constructor: written.constructor.is_some(),
        is_library: is_library(sema, global),
        unchecked: written.unchecked,
    }
}

/// A program's own `memcpy` is not the library's: it may be the code under test.
fn is_library(sema: &Sema, global: &Global) -> bool {
    let has_builtins = !sema.options.freestanding && !sema.options.no_builtin;
    let is_listed =
        |name| matches!(sema.unit.names().text(name), "memcpy" | "memset" | "memcmp" | "bcmp");
    has_builtins
        && !global.is_defined()
        && global.label.is_none()
        && global.name.is_some_and(is_listed)
}
