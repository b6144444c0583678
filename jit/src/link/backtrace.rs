//! Finds the calls that led to a place in the running code.
//!
//! A function's stack pointer stays put between its prologue and its epilogue, so the size of each
//! frame leads to the next, and the code does nothing to help. A frame that `alloca` has grown ends
//! the walk, as does the host's.

use super::map::Map;
use crate::code::FrameShape;
use crate::fault::{Fault, FaultKind, Site};

/// The most real calls that are followed.
const DEPTH: usize = 24;
/// How many words are searched for a return address where no frame's size leads to one.
const SEARCHED: u64 = 8192;

/// An instruction of a running function, and the stack pointer there.
#[derive(Clone, Copy)]
pub(crate) struct Standpoint {
    pub pc: u64,
    pub sp: u64,
    /// ARM's link register, where a function that calls nothing keeps its return address.
    pub link: Option<u64>,
}

impl Standpoint {
    pub fn at_call(return_address: u64, sp: u64) -> Standpoint {
        Standpoint { pc: return_address.wrapping_sub(1), sp, link: None }
    }
}

/// A program's stack, with the code that gives it meaning.
pub(crate) struct Stack<'a> {
    pub map: &'a Map,
    /// The size of a return address.
    pub word: u64,
    /// Fills a buffer from an address, and says whether it could.
    pub read: &'a dyn Fn(u64, &mut [u8]) -> bool,
}

impl Stack<'_> {
    pub fn word_at(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        (self.read)(address, &mut bytes[..self.word as usize]).then(|| u64::from_le_bytes(bytes))
    }

    /// An address in each call, innermost first.
    pub fn callers(&self, from: Standpoint) -> Vec<u64> {
        // The sanitizers ask at every lock and allocation, so each frame gets one search.
        let contents = self.map.contents();
        let caller = |&(at, frame): &(Standpoint, Option<FrameShape>)| {
            let frame = frame?;
            let return_address = match frame.return_address {
                Some(offset) => self.word_at(at.sp.wrapping_add(offset.into()))?,
                None => at.link?,
            };
            let call = Standpoint::at_call(return_address, at.sp.wrapping_add(frame.size.into()));
            Some((call, contents.holding(call.pc)?.frame()))
        };
        let first = (from, contents.holding(from.pc).and_then(|function| function.frame()));
        std::iter::successors(Some(first), caller).take(DEPTH).map(|(at, _)| at.pc).collect()
    }

    pub fn backtrace(&self, from: Standpoint) -> Vec<Site> {
        self.map.backtrace(&self.callers(from))
    }

    /// The call whose return address is the first from `sp` upwards that is `wanted`.
    pub fn search(&self, sp: u64, wanted: impl Fn(u64) -> bool) -> Option<Standpoint> {
        let places = (0..SEARCHED).map(|index| sp.wrapping_add(index * self.word));
        let mut words = places.map_while(|place| Some((place, self.word_at(place)?)));
        let (place, word) = words.find(|&(_, word)| wanted(word))?;
        Some(Standpoint::at_call(word, place + self.word))
    }

    /// For a function whose frame may be only partly there.
    pub fn backtrace_in_prologue(&self, pc: u64, sp: u64) -> Vec<Site> {
        let caller = self.search(sp, |word| self.map.is_return_address(word));
        let mut sites = self.map.sites(pc);
        sites.extend(caller.map_or_else(Vec::new, |caller| self.backtrace(caller)));
        sites
    }

    /// The code has returned to `address`, which is nowhere, and left the stack pointer at `sp`.
    /// The nearest call whose return address is intact is blamed, or else the function `entry`.
    pub fn smashed(&self, address: u64, sp: u64, entry: u64) -> Fault {
        let caller = self.search(sp, |word| self.map.is_return_address(word));
        let sites = caller.map_or_else(|| self.map.sites(entry), |caller| self.backtrace(caller));
        Fault::from(FaultKind::BadReturn(address)).or_at(|| sites)
    }
}

impl Map {
    /// The source of each of these addresses, with the calls through which it was inlined. The
    /// linker's own glue has no source, and is left out.
    pub fn backtrace(&self, callers: &[u64]) -> Vec<Site> {
        let mut sites: Vec<Site> =
            callers.iter().flat_map(|&address| self.sites(address)).collect();
        if sites.iter().any(|site| site.position.is_some()) {
            sites.retain(|site| site.position.is_some());
        }
        sites
    }
}
