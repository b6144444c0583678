//! The files of the database that have been compiled to IR, and what each defines.

use std::path::PathBuf;
use std::sync::Arc;

use kjit_midend::ir::{Linkage, Module, Symbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::Tree;
use super::index::Index;
use super::parts::{Part, REPLACED};
use super::setup::{self, Caller, Setters};
use crate::error::Result;

/// A part of a name that more files than this have in common says nothing about who defines it.
const FEW: usize = 3;

pub struct File {
    pub path: PathBuf,
    pub module: Module,
    /// Whether its initcalls have begun, or never will.
    pub is_started: bool,
    pub part: Part,
    pub setters: Setters,
    /// Whether its static functions may run. In the machine's files they do for a portable one.
    is_open: bool,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub file: usize,
    pub symbol: Symbol,
    pub is_weak: bool,
}

#[derive(Default)]
pub struct Files {
    index: Option<Index>,
    pub listed: Vec<PathBuf>,
    pub loaded: Vec<File>,
    /// With the error of each that does not compile.
    tried: FxHashMap<PathBuf, Option<String>>,
    /// Of external names, and of the statics that [`Files::name_of`] has named.
    definitions: FxHashMap<Arc<str>, Definition>,
    /// The machine's variables that only its boot gives a value, with the function that does.
    never_set: FxHashMap<Arc<str>, Arc<str>>,
}

impl Files {
    pub fn index(&mut self, tree: &dyn Tree) -> Result<&Index> {
        let index = self.index.take().map_or_else(|| tree.index(), Ok)?;
        Ok(self.index.insert(index))
    }

    /// A definition in a file that is compiled already, which no other file can override.
    pub fn settled(&self, name: &str) -> Option<Definition> {
        self.definitions.get(name).copied().filter(|definition| !definition.is_weak)
    }

    /// Compiles candidates until one has a strong definition. Failing that, a weak one will do.
    pub fn find(&mut self, tree: &dyn Tree, name: &str, code: bool) -> Result<Option<Definition>> {
        if self.settled(name).is_none() {
            let mut candidates = self.candidates(tree, name)?;
            if candidates.is_empty() {
                candidates = self.pasting(tree, name)?;
            }
            for (path, part) in candidates {
                if self.settled(name).is_none() && (!code || part.can_run(name)) {
                    self.load(tree, path, part);
                }
            }
        }
        let Some(found) = self.definitions.get(name).copied() else { return Ok(None) };
        let file = &mut self.loaded[found.file];
        file.is_open |= code && as_written(name) == name;
        Ok((file.is_open || !code).then_some(found))
    }

    /// Why [`Files::find`] found nothing.
    pub fn excuse(&mut self, tree: &dyn Tree, name: &str) -> Result<String> {
        if let Some(setter) = self.never_set.get(as_written(name)) {
            return Ok(format!("`{setter}` would set it, and needs a real machine"));
        }
        let owner = self.definitions.get(name).map(|found| self.loaded[found.file].path.clone());
        let candidates = owner.map(|path| (path, Part::Machine)).into_iter();
        for (path, part) in candidates.chain(self.candidates(tree, name)?) {
            let shown = self.index(tree)?.in_kernel(&path).unwrap_or(&path).display();
            match self.tried.get(&path) {
                Some(Some(error)) => return Ok(format!("{shown} does not compile: {error}")),
                _ if part == Part::Machine => return Ok(format!("{shown} needs a real machine")),
                _ => {}
            }
        }
        Ok("no C file of the database defines it".into())
    }

    pub fn candidates(&mut self, tree: &dyn Tree, word: &str) -> Result<Vec<(PathBuf, Part)>> {
        let index = self.index(tree)?;
        let paths = index.candidates(word).into_iter();
        Ok(paths.map(|path| (path.into(), Part::of(index.in_kernel(path)))).collect())
    }

    /// The files that may make a name by pasting: `DEFINE_STATIC_CALL(step, ...)` for `__SCK__step`.
    fn pasting(&mut self, tree: &dyn Tree, name: &str) -> Result<Vec<(PathBuf, Part)>> {
        let halves = name.match_indices('_').flat_map(|(at, _)| [&name[at + 1..], &name[..at]]);
        let mut words: Vec<_> = halves.map(String::from).collect();
        words.extend(name.match_indices('_').map(|(at, _)| format!("{}##", &name[..=at])));
        words.retain(|word| 2 * word.len() >= name.len());
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        for word in words {
            let candidates = self.candidates(tree, &word)?;
            if (1..=FEW).contains(&candidates.len()) {
                return Ok(candidates);
            }
        }
        Ok(Vec::new())
    }

    /// The file in the same folder whose initcall leads to an `__init` function.
    pub fn starter(&mut self, tree: &dyn Tree, file: usize, function: Symbol) -> Option<usize> {
        let mut way = vec![(file, function)];
        while let Some(&(file, function)) = way.last() {
            let File { path, module, part, .. } = &self.loaded[file];
            let (path, name, part) = (path.clone(), module.symbols[function].name.clone(), *part);
            let mut others = self.index(tree).ok()?.neighbours_with(&path, &name).into_iter();
            let (file, caller) = others.find_map(|other| {
                self.load(tree, other.clone(), Part::of(self.index.as_ref()?.in_kernel(&other)));
                let file = self.loaded.iter().position(|it| it.path == other && it.part == part)?;
                Some((file, setup::caller(&self.loaded[file].module, &name)?))
            })?;
            match caller {
                Caller::Initcall => return Some(file),
                Caller::Entry(entry) if way.contains(&(file, entry)) => break,
                Caller::Entry(entry) => way.push((file, entry)),
            }
        }
        None
    }

    /// Keeps a listed file from being linked a second time.
    pub fn exclude(&mut self, path: PathBuf) {
        self.listed.push(path.clone());
        self.tried.insert(path, None);
    }

    pub fn load(&mut self, tree: &dyn Tree, path: PathBuf, part: Part) {
        if self.tried.contains_key(&path) {
            return;
        }
        let lowered = tree.lower(&path);
        self.tried.insert(path.clone(), lowered.as_ref().err().map(ToString::to_string));
        let Ok(mut module) = lowered else { return };
        if self.index.as_ref().is_some_and(|index| index.in_kernel(&path).is_some()) {
            for symbol in Vec::from_iter(REPLACED.iter().filter_map(|name| module.find(name))) {
                (module.bodies[symbol], module.symbols[symbol].linkage) = (None, Linkage::External);
            }
        }
        let is_machine = part == Part::Machine;
        let never_set = if is_machine { setup::never_set(&module) } else { FxHashMap::default() };
        for (variable, setter) in never_set {
            let setter = module.symbols[setter].name.clone();
            let data = &mut module.symbols[variable];
            (data.kind, data.linkage) = (SymbolKind::Data(None), Linkage::External);
            self.never_set.insert(data.name.clone(), setter);
        }
        for (symbol, data) in &module.symbols {
            let (file, is_weak) = (self.loaded.len(), data.linkage == Linkage::Weak);
            let wins = self.definitions.get(&data.name).is_none_or(|old| old.is_weak && !is_weak);
            let kind = &module.symbols[module.aliased(symbol)].kind;
            let is_usable = matches!(kind, SymbolKind::Data(_)) || part.can_run(&data.name);
            if wins && is_usable && data.linkage != Linkage::Internal && module.is_defined(symbol) {
                self.definitions.insert(data.name.clone(), Definition { file, symbol, is_weak });
            }
        }
        let setters = if is_machine { Setters::default() } else { setup::setters(&module) };
        let (is_started, is_open) = (is_machine, !is_machine);
        self.loaded.push(File { path, module, is_started, part, setters, is_open });
    }

    /// The name by which the whole program knows a symbol of one file. A static's gets a suffix.
    pub fn name_of(&mut self, file: usize, symbol: Symbol) -> Arc<str> {
        let data = &self.loaded[file].module.symbols[symbol];
        if data.linkage == Linkage::Internal {
            self.own_name(file, symbol)
        } else {
            data.name.clone()
        }
    }

    /// A name for this very definition, whatever other files call theirs.
    pub fn own_name(&mut self, file: usize, symbol: Symbol) -> Arc<str> {
        let name = &self.loaded[file].module.symbols[symbol].name;
        let name: Arc<str> = format!("{name}@{file}.{}", symbol.as_u32()).into();
        self.definitions.insert(name.clone(), Definition { file, symbol, is_weak: false });
        name
    }
}

/// Undoes [`Files::name_of`].
pub fn as_written(name: &str) -> &str {
    name.split('@').next().unwrap_or(name)
}
