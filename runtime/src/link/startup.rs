//! What the kernel's link and boot do for a file: its tables, and the functions that start it.

use kjit_midend::ir::{Data, Linkage, Module, Symbol, SymbolKind, UnitId};

/// The levels of initcall, in order.
const LEVELS: &[&str] = &[
    "early", "0", "0s", "1", "1s", "2", "2s", "3", "3s", "4", "4s", "5", "5s", "rootfs", "6", "6s",
    "7", "7s",
];

/// What `start_kernel` and `driver_init` call by name, before any initcall.
const BEFORE_INITCALLS: &[&str] = &[
    "radix_tree_init",
    "maple_tree_init",
    "wait_bit_init",
    "files_init",
    "inode_init",
    "kernfs_init",
    "sysfs_init",
    "chrdev_init",
    "devices_init",
    "buses_init",
    "classes_init",
    "firmware_init",
    "faux_bus_init",
    "of_core_init",
    "platform_bus_init",
    "auxiliary_bus_init",
    "skb_init",
    "kunit_bus_init",
];

/// Makes a module's tables, and keeps them and its initcalls from the optimiser. Gives those.
pub fn keep(module: &mut Module) -> Vec<Symbol> {
    define_tables(module);
    let calls = initcalls(module);
    calls.iter().for_each(|&call| module.symbols[call].retained = true);
    calls
}

/// The functions that start a module's files, in the order in which the kernel calls them. Within
/// a level that is the order of the files, and then of the source.
pub(super) fn initcalls(module: &Module) -> Vec<Symbol> {
    let level = |section: &str| {
        let level = section.strip_prefix(".initcall")?.strip_suffix(".init")?;
        LEVELS.iter().position(|&known| known == level).map(|at| BEFORE_INITCALLS.len() + at)
    };
    let mut calls = Vec::new();
    for (symbol, data) in module.symbols.iter().filter(|&(symbol, _)| module.is_defined(symbol)) {
        // A loadable module has one function, which runs with the drivers'.
        let by_name = match &*data.name {
            _ if data.linkage == Linkage::Internal => None,
            "init_module" => level(".initcall6.init"),
            name => BEFORE_INITCALLS.iter().position(|&known| known == name),
        };
        calls.extend(by_name.map(|rank| (rank, module.aliased(symbol))));
        if let (Some(rank), Some(entries)) = (data.section.as_deref().and_then(level), data.data())
        {
            calls.extend(entries.relocations.iter().map(|entry| (rank, entry.symbol)));
        }
    }
    // Where an entry is an offset, the header writes it in assembly:
    //     .section ".initcall6.init", "a"; name: .long function - .
    for (unit, contents) in &module.units {
        calls.extend(contents.assembly.iter().filter_map(|text| {
            let name = text.split_once(".long")?.1.split_whitespace().next()?;
            Some((level(text.split('"').nth(1)?)?, function_in(module, unit, name)?))
        }));
    }
    calls.sort_by_key(|&(rank, _)| rank);
    calls.into_iter().map(|(_, function)| function).collect()
}

fn function_in(module: &Module, unit: UnitId, name: &str) -> Option<Symbol> {
    let is_wanted = |&symbol: &Symbol| {
        let data = &module.symbols[symbol];
        &*data.name == name && data.declared_at.is_some_and(|(owner, _)| owner == unit)
    };
    module.symbols.keys().find(is_wanted).or_else(|| module.find(name))
}

/// Sections that only the module loader and kbuild read.
const DISCARDED: &[&str] = &[".discard", ".export_symbol", "___ksymtab", "__param"];

/// Keeps what those point at from being linked for their sake.
pub(super) fn discard(module: &mut Module) {
    for data in module.symbols.values_mut() {
        if let (Some(section), SymbolKind::Data(Some(contents))) = (&data.section, &mut data.kind)
            && DISCARDED.iter().any(|prefix| section.starts_with(prefix))
        {
            contents.relocations.clear();
        }
    }
}

/// Defines `__start_NAME` and `__stop_NAME` around the objects of each section that has any.
///
/// Objects are placed in the order of their sections' names, so a suffix puts each where it
/// belongs. They must all be writable, or the constants among them would go elsewhere.
fn define_tables(module: &mut Module) {
    for bound in module.symbols.keys() {
        let name = module.symbols[bound].name.clone();
        let start = name.strip_prefix("__start_").map(|section| (section, ""));
        let Some((section, suffix)) = start.or(name.strip_prefix("__stop_").map(|s| (s, " end")))
        else {
            continue;
        };
        let (inside, mut align) = (format!("{section} contents"), None);
        for data in module.symbols.values_mut() {
            let is_inside =
                data.section.as_deref().is_some_and(|own| own == section || own == inside);
            if let (true, SymbolKind::Data(Some(entry))) = (is_inside, &mut data.kind)
                && data.name.strip_prefix("__start_") != Some(section)
            {
                (entry.read_only, align) = (false, align.max(Some(entry.align)));
                (data.section, data.retained) = (Some(inside.as_str().into()), true);
            }
        }
        let data = &mut module.symbols[bound];
        if let (Some(align), SymbolKind::Data(None)) = (align, &data.kind) {
            let align = if suffix.is_empty() { align } else { 1 };
            data.kind = SymbolKind::Data(Some(Data { align, ..Data::default() }));
            data.section = Some(format!("{section}{suffix}").into());
            (data.linkage, data.retained) = (Linkage::External, true);
        }
    }
}
