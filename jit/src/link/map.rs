//! What a loaded program remembers of its module: the addresses of symbols, and the source of each
//! address.

use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use cranelift_entity::{EntityRef, PrimaryMap};
use kjit_midend::ir::{Frame, FrameId, Function, Loc, Position, Sources, Symbol, UnitId};

use crate::code::{Code, FrameShape};
use crate::compile::loc_at;
use crate::fault::{FaultKind, Site, Touch};

/// The addresses that belong to one unresolved object.
pub(super) const MISSING_WINDOW: u64 = 64 << 10;

/// The source of each translation unit of one module.
pub(super) type Units = PrimaryMap<UnitId, Arc<dyn Sources>>;

pub(crate) struct Map {
    /// The functions and the stubs, and the room for those of later modules.
    pub text: Range<u64>,
    /// Of the first module.
    pub(super) addresses: Vec<Option<u64>>,
    pub(super) constructors: Vec<u64>,
    pub(super) contents: RwLock<Contents>,
}

pub(super) struct Contents {
    /// In order of address.
    pub functions: Vec<Arc<Placed>>,
    /// Where the window of each unresolved object starts.
    pub missing: Vec<(u64, Arc<str>)>,
}

pub(crate) struct Placed {
    pub range: Range<u64>,
    /// Without its bytes and relocations.
    code: Code,
    pub frames: PrimaryMap<FrameId, Frame>,
    units: Arc<Units>,
}

impl Placed {
    pub(super) fn new(address: u64, code: Code, function: &Function, units: Arc<Units>) -> Placed {
        let range = address..address + code.bytes.len() as u64;
        Placed {
            range,
            code: Code { bytes: Vec::new(), relocations: Vec::new(), ..code },
            frames: function.frames.clone(),
            units,
        }
    }

    pub fn name(&self) -> &Arc<str> {
        &self.frames[FrameId::OUTERMOST].function
    }

    pub(super) fn frame(&self) -> Option<FrameShape> {
        self.code.frame
    }

    pub fn locations(&self) -> &[(u32, Loc)] {
        &self.code.locations
    }

    pub fn position(&self, loc: Loc) -> Option<Position> {
        self.units.get(self.frames[loc.frame].unit)?.position(loc.pos)
    }
}

impl Map {
    /// Takes in the map of a module that lies above all before it, and gives that one's addresses.
    pub fn absorb(&self, later: Map) -> Vec<Option<u64>> {
        let more = later.contents.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut contents = self.contents.write().unwrap_or_else(PoisonError::into_inner);
        contents.functions.extend(more.functions);
        contents.missing.extend(more.missing);
        later.addresses
    }

    pub(super) fn contents(&self) -> RwLockReadGuard<'_, Contents> {
        self.contents.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn address(&self, symbol: Symbol) -> Option<u64> {
        *self.addresses.get(symbol.index())?
    }

    pub fn constructors(&self) -> &[u64] {
        &self.constructors
    }

    /// In order of address.
    pub fn functions(&self) -> Vec<Arc<Placed>> {
        self.contents().functions.clone()
    }

    /// The addresses that hold instructions, rather than literal pools, tables or padding.
    pub fn instructions(&self) -> impl Iterator<Item = Range<u64>> {
        self.functions().into_iter().flat_map(|function| {
            let (range, code) = (function.range.clone(), &function.code);
            let parts =
                code.parts((range.end - range.start) as u32).filter(|(_, is_data)| !is_data);
            parts.map(move |(part, _)| {
                range.start + u64::from(part.start)..range.start + u64::from(part.end)
            })
        })
    }

    pub fn function_at(&self, address: u64) -> Option<(Arc<str>, u64)> {
        let (function, offset) = self.find(address)?;
        Some((function.name().clone(), offset.into()))
    }

    /// Empty if no function holds the address.
    pub fn sites(&self, address: u64) -> Vec<Site> {
        let Some((function, offset)) = self.find(address) else { return Vec::new() };
        let Placed { code, frames, .. } = &*function;
        let site = |loc: Loc| Site {
            function: frames[loc.frame].function.clone(),
            position: function.position(loc),
        };
        std::iter::successors(Some(loc_at(code, offset)), |loc| frames[loc.frame].called_from)
            .map(site)
            .collect()
    }

    /// The source of the call that would return to an address.
    pub fn call_sites(&self, return_address: u64) -> Vec<Site> {
        self.sites(return_address.wrapping_sub(1))
    }

    pub fn is_return_address(&self, address: u64) -> bool {
        self.find(address.wrapping_sub(1)).is_some()
    }

    pub fn trap_at(&self, address: u64) -> Option<FaultKind> {
        let (function, offset) = self.find(address)?;
        let traps = &function.code.traps;
        Some((&traps[traps.binary_search_by_key(&offset, |&(at, _)| at).ok()?].1).into())
    }

    /// Names the unresolved object, if the address is one's.
    pub fn bad_address(&self, address: u64, touch: Touch) -> FaultKind {
        let holds = |(start, _): &&(u64, _)| address.wrapping_sub(*start) < MISSING_WINDOW;
        match self.contents().missing.iter().find(holds) {
            Some((_, name)) => FaultKind::UnresolvedObject(name.clone()),
            None => FaultKind::BadAddress { address, touch },
        }
    }

    fn find(&self, address: u64) -> Option<(Arc<Placed>, u32)> {
        let function = self.contents().holding(address)?.clone();
        let offset = (address - function.range.start) as u32;
        Some((function, offset))
    }
}

impl Contents {
    pub fn holding(&self, address: u64) -> Option<&Arc<Placed>> {
        let index = self.functions.partition_point(|function| function.range.end <= address);
        self.functions.get(index).filter(|function| function.range.start <= address)
    }
}

impl Code {
    /// Cuts the first `length` bytes into runs, and says of each whether it is data.
    pub(crate) fn parts(&self, length: u32) -> impl Iterator<Item = (Range<u32>, bool)> + use<> {
        let mut data = self.data.clone();
        data.sort_by_key(|range| range.start);
        let mut done = 0;
        let runs = data.into_iter().chain(std::iter::once(length..length)).flat_map(move |range| {
            [(std::mem::replace(&mut done, range.end)..range.start, false), (range, true)]
        });
        runs.filter(|(range, _)| !range.is_empty())
    }
}
