//! The tables that a linker makes of the objects in one section, between `__start_NAME` and
//! `__stop_NAME`.

use std::collections::BTreeSet;

use kjit_midend::ir::{Data, Module, Symbol, SymbolData, SymbolKind};

use super::Tree;
use super::files::{Definition, Files};
use super::parts::Part;
use super::piece::{Piece, declaration};
use crate::error::Result;

/// Sections that only the module loader, kbuild and the patching of code read.
const DISCARDED: &[&str] =
    &[".discard", ".export_symbol", "___ksymtab", "__modver", "__param", "runtime_"];
/// Much code asks for the bounds of these, which are not worth a search.
const NO_TABLES: &[&str] = &["notes", "rodata"];
/// A table to which more files may add is left to the listed ones.
const MOST_FILES: usize = 64;

fn is_discarded(section: &str) -> bool {
    DISCARDED.iter().any(|start| section.starts_with(start))
}

/// Keeps what discarded entries point at from being linked for their sake.
pub fn discard(module: &mut Module) {
    for data in module.symbols.values_mut() {
        if let (Some(section), SymbolKind::Data(Some(contents))) = (&data.section, &mut data.kind)
            && is_discarded(section)
        {
            contents.relocations.clear();
        }
    }
}

pub fn bounded_by(name: &str) -> Option<&str> {
    name.strip_prefix("__start_").or(name.strip_prefix("__stop_"))
}

/// Defines each table that a module both has entries for and refers to.
pub fn define_all(module: &mut Module) {
    let mut sections = own(module);
    sections.retain(|it| {
        module.symbols.values().any(|data| bounded_by(&data.name) == Some(it.as_str()))
    });
    sections.iter().for_each(|section| define(&mut Piece::new(module), section));
}

/// The sections of a module's objects that C could name the bounds of.
fn own(module: &Module) -> BTreeSet<String> {
    let objects = module.symbols.values().filter(|data| data.data().is_some());
    let sections = objects.filter_map(|data| data.section.as_deref()?.split(' ').next());
    sections.filter(|name| !name.contains('.') && !is_discarded(name)).map(String::from).collect()
}

/// Fills up the first module's tables from the other files, if anything that can run reads them.
/// Gives what the new entries point at.
pub fn fill_own(piece: &mut Piece, files: &mut Files, tree: &dyn Tree) -> Result<Vec<Symbol>> {
    let mut needed = Vec::new();
    for section in own(piece.module) {
        let start = format!("__start_{section}");
        let readers = files.candidates(tree, &start)?;
        if piece.module.find(&start).is_some() || readers.iter().any(|it| it.1 != Part::Machine) {
            needed.extend(fill(piece, files, tree, &section)?.unwrap_or_default());
            define(piece, &section);
        }
    }
    Ok(needed)
}

/// Makes a table of the entries in the database's files, unless none can be found. Gives what they
/// point at.
pub fn fill(
    piece: &mut Piece,
    files: &mut Files,
    tree: &dyn Tree,
    section: &str,
) -> Result<Option<Vec<Symbol>>> {
    if NO_TABLES.contains(&section) {
        return Ok(None);
    }
    let entries = if is_discarded(section) { Vec::new() } else { entries(files, tree, section)? };
    if entries.is_empty() && !is_discarded(section) {
        return Ok(None);
    }
    let mut needed = Vec::new();
    for entry in entries {
        let name = files.name_of(entry.file, entry.symbol);
        let symbol =
            piece.declare(declaration(&files.loaded[entry.file].module, entry.symbol, name));
        needed.extend(piece.copy_object(files, symbol, entry));
        piece.module.symbols[symbol].section = Some(section.into());
    }
    define(piece, section);
    Ok(Some(needed))
}

/// In the order of their files' paths.
fn entries(files: &mut Files, tree: &dyn Tree, section: &str) -> Result<Vec<Definition>> {
    let mut candidates = Vec::new();
    for word in spellings(tree, section) {
        candidates.extend(files.candidates(tree, &word)?);
    }
    candidates.sort_by(|one, other| one.0.cmp(&other.0));
    candidates.dedup();
    if candidates.len() > MOST_FILES {
        return Ok(Vec::new());
    }
    let mut entries = Vec::new();
    for (path, part) in candidates {
        files.load(tree, path.clone(), part);
        let Some(file) = files.loaded.iter().position(|file| file.path == path) else { continue };
        let is_entry = |data: &SymbolData| data.section.as_deref() == Some(section);
        let symbols = files.loaded[file].module.symbols.iter();
        let own = symbols.filter(|(_, data)| is_entry(data) && data.data().is_some());
        entries.extend(own.map(|(symbol, _)| Definition { file, symbol, is_weak: false }));
    }
    Ok(entries)
}

/// The section's name in quotes, and each macro of the headers read so far that leads to that.
fn spellings(tree: &dyn Tree, section: &str) -> Vec<String> {
    let mut macros = Vec::new();
    for text in tree.files_read().iter().filter_map(|path| std::fs::read(path).ok()) {
        let text = String::from_utf8_lossy(&text).replace("\\\r\n", " ").replace("\\\n", " ");
        macros.extend(text.lines().filter_map(|line| {
            let line = line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#')?;
            let rest = line.trim_start().strip_prefix("define")?.trim_start();
            let (name, body) = rest.split_once(|c: char| !c.is_alphanumeric() && c != '_')?;
            Some((name.to_owned(), body.to_owned()))
        }));
    }
    let (mut words, mut done) = (vec![format!("\"{section}\"")], 0);
    while let Some(word) = words.get(done).cloned() {
        words.extend(macros.extract_if(.., |(_, body)| body.contains(&word)).map(|(name, _)| name));
        done += 1;
    }
    words
}

/// Objects are placed in the order of their sections' names, so a suffix puts each where it
/// belongs. They must all be writable, or the constants among them would go elsewhere.
fn define(piece: &mut Piece, section: &str) {
    let (inside, mut align) = (format!("{section} contents"), 1);
    for data in piece.module.symbols.values_mut() {
        let is_inside = data.section.as_deref().is_some_and(|own| own == section || own == inside);
        if let (true, SymbolKind::Data(Some(entry))) = (is_inside, &mut data.kind)
            && bounded_by(&data.name).is_none()
        {
            (entry.read_only, align) = (false, align.max(entry.align));
            (data.section, data.retained) = (Some(inside.as_str().into()), true);
        }
    }
    let (start, stop) = (format!("__start_{section}"), format!("__stop_{section}"));
    piece.define_object(&start, section, Data { align, ..Data::default() });
    piece.define_object(&stop, &format!("{section} end"), Data { align: 1, ..Data::default() });
}
