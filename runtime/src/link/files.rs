//! The files of the database that have been compiled to IR, and what each defines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kjit_midend::ir::{Linkage, Module, Symbol};
use rustc_hash::FxHashMap;

use super::Tree;
use super::index::Index;
use crate::error::Result;

/// The code under these paths is the machine, or drives it. It needs a kernel that has booted, so
/// none of it runs: what the runtime does not supply in its place is lacking.
const MACHINE: &[&str] = &[
    "arch/",
    "drivers/acpi/acpica/",
    "drivers/char/random.c",
    "init/",
    "kernel/bpf/",
    "kernel/cgroup/",
    "kernel/cpu.c",
    "kernel/events/",
    "kernel/exit.c",
    "kernel/fork.c",
    "kernel/jump_label.c",
    "kernel/kallsyms.c",
    "kernel/kprobes.c",
    "kernel/kthread.c",
    "kernel/locking/",
    "kernel/module/",
    "kernel/panic.c",
    "kernel/printk/printk.c",
    "kernel/rcu/",
    "kernel/sched/",
    "kernel/smp.c",
    "kernel/softirq.c",
    "kernel/time/hrtimer.c",
    "kernel/time/timekeeping.c",
    "kernel/time/timer.c",
    "kernel/trace/",
    "kernel/umh.c",
    "kernel/workqueue.c",
    "mm/",
];
/// These are plain C all the same.
const PORTABLE: &[&str] = &[
    "arch/arm/lib/",
    "arch/x86/lib/",
    "kernel/locking/semaphore.c",
    "kernel/sched/build_utility.c",
    "mm/list_lru.c",
    "mm/mempool.c",
    "mm/util.c",
];

/// Among those, these are only `asm` statements, for which the runtime has stand-ins.
const ASSEMBLY: &[&str] = &["arch/x86/lib/string_32.c", "arch/x86/lib/strstr_32.c"];

/// The initcalls of these would start much that their other functions do not need.
const NEVER_STARTED: &[&str] =
    &["fs/debugfs/", "fs/filesystems.c", "lib/kobject_uevent.c", "lib/kunit/test.c"];

pub struct File {
    pub path: PathBuf,
    pub module: Module,
    /// Whether its initcalls have begun, or never will.
    pub is_started: bool,
    pub is_machine: bool,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub file: usize,
    pub symbol: Symbol,
    is_weak: bool,
}

#[derive(Default)]
pub struct Files {
    index: Option<Index>,
    pub loaded: Vec<File>,
    /// With the error of each that does not compile.
    tried: FxHashMap<PathBuf, Option<String>>,
    /// Of external names, and of the statics that [`Files::name_of`] has named.
    definitions: FxHashMap<Arc<str>, Definition>,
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
    /// The machine's files are of use only for their objects.
    pub fn find(&mut self, tree: &dyn Tree, name: &str, code: bool) -> Result<Option<Definition>> {
        if self.settled(name).is_none() {
            for (path, is_machine) in self.candidates(tree, name)? {
                if self.settled(name).is_none() && !(code && is_machine) {
                    self.load(tree, path, is_machine);
                }
            }
        }
        let is_usable = |found: &Definition| !(code && self.loaded[found.file].is_machine);
        Ok(self.definitions.get(name).copied().filter(is_usable))
    }

    /// Why [`Files::find`] found nothing.
    pub fn excuse(&mut self, tree: &dyn Tree, name: &str) -> Result<String> {
        let owner = self.definitions.get(name).map(|found| self.loaded[found.file].path.clone());
        let candidates = owner.map(|path| (path, true)).into_iter();
        for (path, is_machine) in candidates.chain(self.candidates(tree, name)?) {
            let shown = self.index(tree)?.in_kernel(&path).unwrap_or(&path).display();
            match self.tried.get(&path) {
                Some(Some(error)) => return Ok(format!("{shown} does not compile: {error}")),
                _ if is_machine => return Ok(format!("{shown} needs a real machine")),
                _ => {}
            }
        }
        Ok("no C file of the database defines it".into())
    }

    fn candidates(&mut self, tree: &dyn Tree, name: &str) -> Result<Vec<(PathBuf, bool)>> {
        let index = self.index(tree)?;
        let is_machine = |path: &Path| {
            (is_under(path, MACHINE) && !is_under(path, PORTABLE)) || is_under(path, ASSEMBLY)
        };
        let paths = index.candidates(name).into_iter();
        Ok(paths.map(|path| (path.into(), index.in_kernel(path).is_some_and(is_machine))).collect())
    }

    /// Keeps a listed file from being linked a second time.
    pub fn exclude(&mut self, path: PathBuf) {
        self.tried.insert(path, None);
    }

    fn load(&mut self, tree: &dyn Tree, path: PathBuf, is_machine: bool) {
        if self.tried.contains_key(&path) {
            return;
        }
        let lowered = tree.lower(&path);
        self.tried.insert(path.clone(), lowered.as_ref().err().map(ToString::to_string));
        let Ok(module) = lowered else { return };
        for (symbol, data) in &module.symbols {
            let (file, is_weak) = (self.loaded.len(), data.linkage == Linkage::Weak);
            let wins = self.definitions.get(&data.name).is_none_or(|old| old.is_weak && !is_weak);
            if wins && data.linkage != Linkage::Internal && module.is_defined(symbol) {
                self.definitions.insert(data.name.clone(), Definition { file, symbol, is_weak });
            }
        }
        let inside = self.index.as_ref().and_then(|index| index.in_kernel(&path));
        let is_started =
            inside.is_some_and(|at| is_under(at, MACHINE) || is_under(at, NEVER_STARTED));
        self.loaded.push(File { path, module, is_started, is_machine });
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

fn is_under(path: &Path, table: &[&str]) -> bool {
    table.iter().any(|top| path.starts_with(top))
}

/// Undoes [`Files::name_of`].
pub fn as_written(name: &str) -> &str {
    name.split('@').next().unwrap_or(name)
}
