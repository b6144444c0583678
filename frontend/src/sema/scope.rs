//! What identifiers and tags mean at the current point (C11 6.2.1).

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::tree::{ExprId, GlobalId, LocalId};
use super::types::Type;
use crate::names::Name;

#[derive(Clone, Copy)]
pub enum Binding {
    Typedef(Type),
    Local(LocalId),
    /// A variable-length array, through the hidden variable that points to it.
    Array(LocalId),
    Global(GlobalId),
    /// Its `Const` node.
    Enumerator(ExprId),
}

/// One name space. Each name maps to its innermost meaning, and a log restores what that hid.
pub struct Scoped<K, V> {
    meanings: FxHashMap<K, (V, usize)>,
    hidden: Vec<(K, Option<(V, usize)>)>,
    /// Where each open scope starts in `hidden`.
    starts: Vec<usize>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { meanings: FxHashMap::default(), hidden: Vec::new(), starts: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn get(&self, name: K) -> Option<V> {
        self.meanings.get(&name).map(|&(meaning, _)| meaning)
    }

    /// Looks in the innermost scope only.
    pub fn get_here(&self, name: K) -> Option<V> {
        self.meanings
            .get(&name)
            .filter(|&&(_, depth)| depth == self.starts.len())
            .map(|&(meaning, _)| meaning)
    }

    pub fn insert(&mut self, name: K, meaning: V) {
        let old = self.meanings.insert(name, (meaning, self.starts.len()));
        if !self.starts.is_empty() {
            self.hidden.push((name, old));
        }
    }

    pub fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for (name, old) in self.hidden.drain(start..).rev() {
            match old {
                Some(old) => self.meanings.insert(name, old),
                None => self.meanings.remove(&name),
            };
        }
    }

    /// What the innermost scope declares.
    fn declared_here(&self) -> Vec<(K, V)> {
        let start = self.starts.last().copied().unwrap_or(0);
        self.hidden[start..].iter().map(|&(name, _)| (name, self.meanings[&name].0)).collect()
    }
}

#[derive(Default)]
pub struct Scopes {
    pub ordinary: Scoped<Name, Binding>,
    pub tags: Scoped<Name, Type>,
}

/// The declarations of a parameter list, which the function's body sees again.
#[derive(Default)]
pub struct SavedScope {
    ordinary: Vec<(Name, Binding)>,
    tags: Vec<(Name, Type)>,
}

impl Scopes {
    pub fn at_file_scope(&self) -> bool {
        self.ordinary.starts.is_empty()
    }

    pub fn enter(&mut self) {
        self.ordinary.enter();
        self.tags.enter();
    }

    pub fn leave(&mut self) {
        self.ordinary.leave();
        self.tags.leave();
    }

    pub fn save(&self) -> SavedScope {
        SavedScope { ordinary: self.ordinary.declared_here(), tags: self.tags.declared_here() }
    }

    pub fn reenter(&mut self, saved: SavedScope) {
        self.enter();
        saved.ordinary.into_iter().for_each(|(name, binding)| self.ordinary.insert(name, binding));
        saved.tags.into_iter().for_each(|(name, ty)| self.tags.insert(name, ty));
    }

    pub fn depth(&self) -> usize {
        self.ordinary.starts.len()
    }

    /// Closes whatever an error left open.
    pub fn unwind_to(&mut self, depth: usize) {
        while self.depth() > depth {
            self.leave();
        }
    }
}
