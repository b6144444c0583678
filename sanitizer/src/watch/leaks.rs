//! Finds the allocations that nothing leads to.
//!
//! Any aligned word that points into a block keeps it, as for the kernel's kmemleak. The search
//! starts from the globals, the locals of running functions, and every block that is no suspect.

use std::sync::Arc;

use kjit_jit::{Fault, Program, Site, Violation};
use kjit_midend::checks::Sanitizer;
use rustc_hash::FxHashSet;

use super::memory::Memory;
use super::objects::{Block, Kind, Object, TASK, bytes};
use crate::blame::caller_sites;
use crate::protocol::FORBIDDEN;

/// One fault for each place that allocated some. `suspects` are in the order of allocation.
pub fn find(memory: &mut Memory, program: &Program, suspects: &[u64], kept: &[u64]) -> Vec<Fault> {
    let is_new = |at: &u64| {
        let kind = memory.objects.0.get(at).map(|object| &object.kind);
        let Some(Kind::Block(Block { freed: None, is_kept: false, task, .. })) = kind else {
            return false;
        };
        // Another task that is still running may have it in a register.
        task.upgrade().is_none_or(|task| TASK.with_borrow(|own| Arc::ptr_eq(own, &task)))
    };
    let mut lost: FxHashSet<u64> = suspects.iter().copied().filter(is_new).collect();
    for (start, _) in kept.iter().filter_map(|&pointer| memory.objects.holding(pointer)) {
        lost.remove(&start);
    }
    if lost.is_empty() {
        return Vec::new();
    }
    let is_root = |&(at, object): &(&u64, &Object)| match &object.kind {
        Kind::Block(block) => block.freed.is_none() && !lost.contains(at),
        Kind::Global { is_writable, .. } => *is_writable,
        Kind::Frame(_) => memory.shadow.table.is_some(),
    };
    let mut pending: Vec<u64> = memory.objects.0.iter().filter(is_root).map(|it| *it.0).collect();
    while let Some(at) = pending.pop().filter(|_| !lost.is_empty()) {
        for pointer in pointers_in(memory, program, at).unwrap_or_default() {
            let descriptor = memory.descriptors.range(..=pointer).next_back();
            let described =
                descriptor.and_then(|(_, &(end, block))| (pointer < end).then_some(block));
            let target = described.or_else(|| Some(memory.objects.holding(pointer)?.0));
            pending.extend(target.filter(|target| lost.remove(target)));
        }
    }

    let mut places: Vec<(Vec<Site>, u64, u64)> = Vec::new();
    for at in suspects.iter().filter(|at| lost.contains(at)) {
        let Some(Object { size, kind: Kind::Block(block) }) = memory.objects.0.get_mut(at) else {
            continue;
        };
        block.is_kept = true;
        let sites = caller_sites(program, &block.allocated);
        match places.iter_mut().find(|(known, ..)| *known == sites) {
            Some((_, count, total)) => (*count, *total) = (*count + 1, *total + *size),
            None => places.push((sites, 1, *size)),
        }
    }
    let report = |(sites, count, total): (Vec<Site>, u64, u64)| {
        let what = match count {
            1 => format!("a block of {} that was", bytes(total)),
            _ => format!("{count} blocks, of {} in all, that were", bytes(total)),
        };
        Violation::new(Sanitizer::Leaks, format!("leak: nothing points to {what} allocated here"))
            .at(sites)
    };
    places.into_iter().map(report).collect()
}

fn pointers_in(memory: &Memory, program: &Program, at: u64) -> Result<Vec<u64>, Fault> {
    let (object, word) = (&memory.objects.0[&at], program.target().word().bytes() as usize);
    let mut contents = vec![0; object.size as usize];
    program.read_unguarded(at, &mut contents)?;
    if let Kind::Frame(_) = object.kind {
        // What a function left behind when it returned keeps nothing.
        let shadow = memory.shadow.read(program, at, object.size)?;
        let is_watched = shadow[0] == FORBIDDEN;
        for (byte, shadow) in contents.iter_mut().zip(shadow) {
            *byte = if is_watched && shadow == 0 { *byte } else { 0 };
        }
    }
    if let Kind::Block(Block { descriptor, .. }) = &object.kind {
        let mut more = vec![0; (descriptor.end - descriptor.start) as usize];
        program.read_unguarded(descriptor.start, &mut more)?;
        contents.splice(..0, more);
    }
    let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    Ok(contents.chunks_exact(word).map(value).filter(|&value| value != 0).collect())
}
