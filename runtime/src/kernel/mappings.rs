//! Pages that have a second address: the areas of `vmap`, and those of a user address space.

use std::collections::BTreeMap;

use kjit_jit::FaultKind;

use super::heap;
use super::pages::{self, PAGE_BYTES};
use crate::error::{Error, Result, abort};
use crate::guest::{Builtin, Call, Guest, Ignored, Pointer, builtins};

/// `VM_MAP_PUT_PAGES`.
const TAKES_PAGES: usize = 0x200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// With the array, if `vfree` is to free that and its pages.
    Kernel(Option<Pointer>),
    User {
        space: Pointer,
        protection: usize,
    },
}

struct Area {
    pages: Vec<Pointer>,
    owner: Owner,
}

/// By their first addresses.
#[derive(Default)]
struct Areas(BTreeMap<Pointer, Area>);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn vmap | kernel_vmap(
        array: Pointer, count: u32, flags: usize, protection: Ignored
    ) -> Pointer {
        let pages = (0..count as usize).map(|index| c.load(array + index * c.pointer_size()));
        let owner = Owner::Kernel((flags & TAKES_PAGES != 0).then_some(array));
        map(c, pages.collect::<Result<_>>()?, owner)?
    }
    fn vunmap(start: Pointer) {
        if !start.is_null() && unmap(c, start)?.is_none() {
            abort("`vunmap` was given an address that `vmap` did not give")?
        }
    }
    fn vfree(start: Pointer) { if !free(c, start)? { heap::free_of_family(c, start, true)? } }
    fn kvfree(start: Pointer) { if !free(c, start)? { heap::free(c, start)? } }
    fn is_vmalloc_addr(address: Pointer) -> bool { heap::is_virtual(c, address) }
    fn __virt_addr_valid(address: usize) -> bool {
        let at = Pointer(address as u64);
        c.program.read_unguarded(at.0, &mut [0]).is_ok() && !heap::is_virtual(c, at)
    }
    fn vmalloc_to_page(address: Pointer) -> Pointer {
        find(c, address).map_or_else(|| pages::page_of(c, address).map(|it| it.at), |it| Ok(it.0))?
    }
];

/// Null if there is no room.
pub fn map(call: &Call, pages: Vec<Pointer>, owner: Owner) -> Result<Pointer> {
    let start = heap::mapped(call, pages.len() * PAGE_BYTES, heap::GFP_ZERO)?;
    if start.is_null() {
        return Ok(start);
    }
    call.state::<Areas>().0.insert(start, Area { pages: pages.clone(), owner });
    for (index, page) in pages.into_iter().enumerate() {
        let (to, from) = (start + index * PAGE_BYTES, pages::address_of(call, page)?);
        if let Err(fault) = call.program.alias(to.0, from.0) {
            unmap(call, start)?;
            let (FaultKind::Host(_) | FaultKind::OutOfMemory) = fault.kind() else {
                return Err(fault);
            };
            Err(Error::Lacks("a second address for a page".into(), fault.to_string()))?;
        }
    }
    Ok(start)
}

/// Gives the pages and the owner of the area that started there, if one did.
pub fn unmap(guest: &Guest, start: Pointer) -> Result<Option<(Vec<Pointer>, Owner)>> {
    let Some(Area { pages, owner }) = guest.state::<Areas>().0.remove(&start) else {
        return Ok(None);
    };
    (0..pages.len()).try_for_each(|index| guest.program.unalias((start + index * PAGE_BYTES).0))?;
    heap::free(guest, start).map(|()| Some((pages, owner)))
}

/// Says whether an area started there.
fn free(guest: &Guest, start: Pointer) -> Result<bool> {
    let Some((pages, owner)) = unmap(guest, start)? else { return Ok(false) };
    if let Owner::Kernel(Some(array)) = owner {
        pages.into_iter().try_for_each(|page| pages::put(guest, page, 1))?;
        heap::free(guest, array)?;
    }
    Ok(true)
}

/// The `struct page` that is mapped at an address.
pub fn find(guest: &Guest, address: Pointer) -> Option<(Pointer, Owner)> {
    let areas = guest.state::<Areas>();
    let (&start, area) = areas.0.range(..=address).next_back()?;
    Some((*area.pages.get((address - start) / PAGE_BYTES)?, area.owner))
}

/// The start and the size of each area of a user address space.
pub fn of_space(guest: &Guest, wanted: Pointer) -> Vec<(Pointer, usize)> {
    let is_own = |area: &Area| matches!(area.owner, Owner::User { space, .. } if space == wanted);
    let areas = guest.state::<Areas>();
    let own = areas.0.iter().filter(|(_, area)| is_own(area));
    own.map(|(&start, area)| (start, area.pages.len() * PAGE_BYTES)).collect()
}

/// What the areas lead to.
pub fn pending(guest: &Guest) -> Vec<Pointer> {
    let mut kept = Vec::new();
    for (&start, area) in &guest.state::<Areas>().0 {
        kept.extend(area.pages.iter().filter_map(|&page| pages::address_of(guest, page).ok()));
        kept.extend(if let Owner::Kernel(array) = area.owner { array } else { Some(start) });
    }
    kept
}
