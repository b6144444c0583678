//! Pages, each with its `struct page`.
//!
//! The headers convert between the two inline, by arithmetic on a few variables. So one array
//! describes a window of addresses that holds the whole heap, and those variables are set to suit
//! it. Only the parts of the array that are touched take memory.

use std::collections::BTreeMap;

use super::absent::PAGES;
use super::heap::{self, GFP_ZERO};
use crate::error::{Error, Result};
use crate::guest::{Builtin, Call, Guest, Ignored, Opaque, Pointer, Record, builtins};

pub const PAGE_BYTES: usize = 4096;
const GFP_COMPOUND: u32 = 0x4_0000;
/// On a 64-bit target. The process's mappings grow downwards, so most of it lies below the first.
const WINDOW_BYTES: u64 = 16 << 30;

/// Newer kernels find the head of a compound page by masking the address of its `struct page`.
const ALIGNED_PAGES: u64 = 1 << 10;

#[derive(Clone, Copy)]
struct Window {
    /// The address of the page that the array's first element describes.
    start: Pointer,
    array: Pointer,
    pages: usize,
    /// The size of a `struct page`.
    stride: usize,
}

#[derive(Default)]
struct Pages(Option<Window>);

/// Blocks whose pages are freed one by one: where each ends, and how many of its pages are in use.
#[derive(Default)]
struct Runs(BTreeMap<Pointer, (Pointer, usize)>);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn alloc_pages | alloc_pages_noprof(flags: u32, order: u32) -> Pointer {
        allocate(c, flags, order)?
    }
    fn folio_alloc | folio_alloc_noprof(flags: u32, order: u32) -> Pointer {
        allocate(c, flags | GFP_COMPOUND, order)?
    }
    fn __folio_alloc | __folio_alloc_noprof(
        flags: u32, order: u32, node: i32, of: Pointer
    ) -> Pointer { allocate(c, flags | GFP_COMPOUND, order)? }
    fn __alloc_pages | __alloc_pages_noprof(
        flags: u32, order: u32, node: i32, of: Pointer
    ) -> Pointer {
        allocate(c, flags, order)?
    }
    fn alloc_pages_node_noprof(node: i32, flags: u32, order: u32) -> Pointer {
        allocate(c, flags, order)?
    }
    fn __get_free_pages | get_free_pages_noprof(flags: u32, order: u32) -> usize {
        address_of(c, allocate(c, flags, order)?)?.0 as usize
    }
    fn get_zeroed_page | get_zeroed_page_noprof(flags: u32) -> usize {
        address_of(c, allocate(c, flags | GFP_ZERO, 0)?)?.0 as usize
    }
    fn __alloc_pages_bulk | alloc_pages_bulk_noprof(
        flags: u32, node: i32, nodes: Pointer, count: i32, list: Pointer, array: Pointer
    ) -> usize { fill_array(c, flags, count, array)? }
    fn alloc_pages_bulk_noprof(
        flags: u32, node: i32, nodes: Pointer, count: i32, array: Pointer
    ) -> usize { fill_array(c, flags, count, array)? }
    fn alloc_pages_exact | alloc_pages_exact_noprof(size: usize, flags: u32) -> Pointer {
        heap::allocate_aligned(c, size, PAGE_BYTES, flags)?
    }
    fn free_pages_exact(start: Pointer, size: usize) { heap::free(c, start)? }
    fn __free_pages(page: Pointer, order: u32) { put(c, page, 1)? }
    fn free_pages(address: usize, order: u32) {
        if address != 0 {
            put(c, page_of(c, Pointer(address as u64))?.at, 1)?
        }
    }
    fn release_pages(array: Opaque, count: i32) {
        put_all(c, Pointer(array.0), count.max(0) as usize, 1)?
    }
    fn __folio_put(page: Pointer) { release(c, page)? }
    fn free_unref_page | free_frozen_pages(page: Pointer, order: u32) { release(c, page)? }
    // No memory is high, so every page has its address.
    fn page_address(page: Pointer) -> Pointer { address_of(c, page)? }
    fn __kmap_local_page_prot(page: Pointer, protection: Ignored) -> Pointer { address_of(c, page)? }
    fn kunmap_local_indexed(address: Pointer) {}
];

/// Gives the variables of the headers' arithmetic their values. The others are zero.
pub fn set_variable(guest: &Guest, name: &str, at: Pointer) -> Result<()> {
    let is_pointer = || guest.types.global(name).is_some_and(|ty| ty.name() == "struct page *");
    match name {
        "vmemmap_base" => {
            let Window { start, array, stride, .. } = window(guest)?;
            guest.store(at, array - Pointer(start.0 / PAGE_BYTES as u64 * stride as u64))
        }
        // The one node has all of the memory, in its first zone.
        "node_data" => {
            let node = guest.new_record("struct pglist_data")?;
            let zone = guest.record("struct zone", node.member("node_zones")?.at)?;
            zone.set("managed_pages", PAGES).and(zone.set("zone_pgdat", node.at))?;
            guest.store(at, node.at)
        }
        // On x86 the second is the page itself.
        "__zero_page" | "empty_zero_page" if is_pointer() => {
            let zeros = guest.allocate(PAGE_BYTES, PAGE_BYTES)?;
            guest.store(at, page_of(guest, zeros)?.at)
        }
        "mem_map" => guest.store(at, window(guest)?.array),
        "uml_physmem" => guest.store(at, window(guest)?.start),
        "max_mapnr" => guest.store(at, window(guest)?.pages),
        "__pv_phys_pfn_offset" => guest.store(at, window(guest)?.start.0 as usize / PAGE_BYTES),
        _ => Ok(()),
    }
}

fn window(guest: &Guest) -> Result<Window> {
    let known = &mut guest.state::<Pages>().0;
    if let Some(window) = *known {
        return Ok(window);
    }
    let stride = guest.record("struct page", Pointer::NULL)?.size();
    let (start, bytes) = if guest.pointer_size() == 8 {
        let near = guest.allocate(PAGE_BYTES, PAGE_BYTES)?.0;
        (
            near.saturating_sub(WINDOW_BYTES / 4 * 3) & !(ALIGNED_PAGES * PAGE_BYTES as u64 - 1),
            WINDOW_BYTES,
        )
    } else {
        // All of memory, counted from `PAGE_OFFSET` and round through zero.
        let text = guest.types.macro_text("CONFIG_PAGE_OFFSET").unwrap_or_default();
        (u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap_or(0), 1 << 32)
    };
    let pages = bytes as usize / PAGE_BYTES;
    let align = ALIGNED_PAGES * stride.next_power_of_two() as u64;
    let array = Pointer(guest.program.allocate_unguarded((pages * stride) as u64, align)?);
    Ok(*known.insert(Window { start: Pointer(start), array, pages, stride }))
}

pub fn page_of<'a>(guest: &Guest<'a>, address: Pointer) -> Result<Record<'a>> {
    let window = window(guest)?;
    let index = ((address - window.start) & guest.word().mask() as usize) / PAGE_BYTES;
    if index >= window.pages {
        Err(Error::Lacks("struct page".into(), "the memory is too far from the rest".into()))?;
    }
    guest.record("struct page", window.array + index * window.stride)
}

/// Null for null.
pub fn address_of(guest: &Guest, page: Pointer) -> Result<Pointer> {
    let window = window(guest)?;
    let address = window.start + ((page - window.array) / window.stride).wrapping_mul(PAGE_BYTES);
    Ok(if page.is_null() { page } else { Pointer(address.0 & guest.word().mask() as u64) })
}

fn allocate(call: &Call, flags: u32, order: u32) -> Result<Pointer> {
    let size = PAGE_BYTES << order.min(32);
    if size > heap::largest_block(call) {
        return Ok(Pointer::NULL);
    }
    let address = heap::allocate_aligned(call, size, size, flags)?;
    if address.is_null() {
        return Ok(address);
    }
    let page = describe(call, address, order)?;
    if flags & GFP_COMPOUND != 0 && order > 0 {
        call.call_linked("prep_compound_page", &[page.0, order.into()])?;
    }
    Ok(page)
}

fn describe(call: &Call, address: Pointer, order: u32) -> Result<Pointer> {
    let page = page_of(call, address)?;
    call.fill(page.at, 0, page.size() << order)?;
    if let Some(guard) = call.program.guard() {
        guard.describe(address.0, page.at.0..(page.at + (page.size() << order)).0);
    }
    call.store(page.member("_mapcount")?.at, -1)?;
    call.store(page.member("_refcount")?.at, 1).map(|()| page.at)
}

/// Pages that follow each other, and are freed one by one.
pub fn allocate_run(call: &Call, flags: u32, count: usize) -> Result<Option<Vec<Pointer>>> {
    let size = count.saturating_mul(PAGE_BYTES);
    let start = heap::allocate_aligned(call, size, PAGE_BYTES, flags)?;
    if start.is_null() {
        return Ok(None);
    }
    call.state::<Runs>().0.insert(start, (start + size, count));
    (0..count).map(|index| describe(call, start + index * PAGE_BYTES, 0).map(Some)).collect()
}

/// Fills the places that are null. Gives how many places from the first on are not null.
fn fill_array(call: &Call, flags: u32, count: i32, array: Pointer) -> Result<usize> {
    let mut empty = Vec::new();
    for place in (0..count.max(0) as usize).map(|index| array + index * call.pointer_size()) {
        empty.extend(call.load::<Pointer>(place)?.is_null().then_some(place));
    }
    if let Some(&first) = empty.first() {
        let Some(pages) = allocate_run(call, flags, empty.len())? else {
            return Ok((first - array) / call.pointer_size());
        };
        empty.into_iter().zip(pages).try_for_each(|(place, page)| call.store(place, page))?;
    }
    Ok(count.max(0) as usize)
}

fn release(guest: &Guest, page: Pointer) -> Result<()> {
    let (mut block, runs) = (address_of(guest, page)?, &mut guest.state::<Runs>().0);
    if let Some((&start, (_, used))) =
        runs.range_mut(..=block).next_back().filter(|it| block < it.1.0)
    {
        *used -= 1;
        if *used > 0 {
            return Ok(());
        }
        runs.remove(&start);
        block = start;
    }
    heap::free(guest, block)
}

/// Takes so many references from a page, and frees it if none is left.
pub fn put(guest: &Guest, page: Pointer, references: i32) -> Result<()> {
    let count = guest.record("struct page", page)?.member("_refcount")?.at;
    let is_last = guest.update(count, |count: i32| count.wrapping_sub(references))? <= references;
    if is_last { release(guest, page) } else { Ok(()) }
}

pub fn put_all(guest: &Guest, array: Pointer, count: usize, references: i32) -> Result<()> {
    let mut places = (0..count).map(|index| array + index * guest.pointer_size());
    places.try_for_each(|place| put(guest, guest.load(place)?, references))
}
