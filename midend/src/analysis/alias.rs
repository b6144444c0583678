//! Which memory an address can reach.
//!
//! Distinct objects do not overlap, nor do disjoint offsets from one base, and only its own address
//! reaches a slot that has not escaped. Types play no part, since the dialect is
//! `-fno-strict-aliasing`. Pointers are integers, so an address belongs to an object only while it
//! is that object's address plus a number that owes nothing to any other.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Cfg, Shape};
use crate::ir::{
    BinaryOp, CastOp, Function, Linkage, Op, Slot, Symbol, SymbolKind, Symbols, Terminator, Type,
    Value,
};

/// A value plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    pub offset: i64,
}

impl Address {
    pub fn of(function: &Function, value: Value) -> Address {
        const LONGEST_CHAIN: usize = 8;
        let mut address = Address { base: value, offset: 0 };
        for _ in 0..LONGEST_CHAIN {
            let data = &function[address.base];
            let Op::Binary(BinaryOp::Add) = data.op else { break };
            let Some(step) = function.signed_constant(data.args[1]) else { break };
            let offset = data.ty.signed(address.offset.wrapping_add(step as i64) as u128) as i64;
            address = Address { base: data.args[0], offset };
        }
        address
    }
}

/// Bytes that start at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: Address,
    /// `None` is for any part of the object, before the address too.
    pub size: Option<u32>,
}

impl Location {
    pub fn new(function: &Function, address: Value, size: Option<u32>) -> Location {
        Location { address: Address::of(function, address), size }
    }

    /// What a load reads, or what a store, a copy or a fill writes.
    pub fn of(function: &Function, inst: Value) -> Option<Location> {
        let data = &function[inst];
        let size = match data.op {
            Op::Load(_) => Some(data.ty.bytes()),
            Op::Store(_) => Some(function.ty(data.args[1]).bytes()),
            Op::MemCopy(_) | Op::MemSet(_) => {
                function.constant(data.args[2]).and_then(|size| size.try_into().ok())
            }
            _ => return None,
        };
        Some(Location::new(function, data.args[0], size))
    }

    /// Where `inner` starts in this location, if all of it is inside.
    pub fn offset_of(self, inner: Location) -> Option<u32> {
        let start = u32::try_from(inner.address.offset.checked_sub(self.address.offset)?).ok()?;
        (self.address.base == inner.address.base && start.checked_add(inner.size?)? <= self.size?)
            .then_some(start)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Symbol(Symbol),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    /// A parameter that no edge has reached yet.
    Pending,
    /// A number, or a pointer that came from memory, a call or the caller.
    Foreign,
    Within(Object),
    /// Computed from objects in some other way. So is every value that is newer than the analysis.
    #[default]
    Mixed,
}

impl Origin {
    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Pending, origin) | (origin, Origin::Pending) => origin,
            _ if self == other => self,
            _ => Origin::Mixed,
        }
    }
}

pub struct Aliases<'a> {
    symbols: &'a Symbols,
    word: Type,
    origins: SecondaryMap<Value, Origin>,
    escaped_slots: EntitySet<Slot>,
    escaped_symbols: Vec<Symbol>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, cfg: &Cfg, symbols: &'a Symbols) -> Aliases<'a> {
        let mut aliases = Aliases {
            symbols,
            word: function.word,
            origins: SecondaryMap::new(),
            escaped_slots: EntitySet::new(),
            escaped_symbols: Vec::new(),
        };
        aliases.origins.resize(function.values.len());
        for (value, data) in &function.values {
            aliases.origins[value] = match data.op {
                Op::SlotAddr(slot) => Origin::Within(Object::Slot(slot)),
                Op::SymbolAddr(symbol) if is_distinct(symbols, symbol) => {
                    Origin::Within(Object::Symbol(symbol))
                }
                Op::Param => Origin::Pending,
                _ => Origin::Foreign,
            };
        }
        function[function.entry()]
            .params
            .iter()
            .for_each(|&param| aliases.origins[param] = Origin::Foreign);
        aliases.trace_origins(function, cfg);
        aliases.find_escapes(function, cfg);
        aliases
    }

    /// The object that an address is known to point into.
    pub fn object(&self, address: Value) -> Option<Object> {
        match self.origins[address] {
            Origin::Within(object) => Some(object),
            _ => None,
        }
    }

    /// Whether the address is in a slot that no call, `asm` or unknown pointer can reach.
    pub fn is_private(&self, address: Value) -> bool {
        let object = self.object(address);
        matches!(object, Some(Object::Slot(slot)) if !self.escaped_slots.contains(slot))
    }

    /// The objects whose addresses this function lets out of sight, or accesses as volatile.
    pub fn escaped(&self) -> impl Iterator<Item = Object> {
        self.escaped_slots
            .iter()
            .map(Object::Slot)
            .chain(self.escaped_symbols.iter().copied().map(Object::Symbol))
    }

    pub fn is_read_only(&self, address: Value) -> bool {
        let Some(Object::Symbol(symbol)) = self.object(address) else { return false };
        self.symbols[symbol].data().is_some_and(|data| data.read_only)
    }

    /// Both bases are read at one moment: this says nothing of a base's values in two trips of a
    /// loop.
    fn may_overlap(&self, function: &Function, a: Location, b: Location) -> bool {
        let bases = [a, b].map(|location| location.address.base);
        // How far the second base lies beyond the first, in the bits of which that is known.
        let (apart, known) = if bases[0] == bases[1] {
            (0, self.word.mask())
        } else if !self.may_share_object(bases[0], bases[1]) {
            return false;
        } else if let Some(distance) = distance_in_array(function, bases) {
            distance
        } else {
            return true;
        };
        let (Some(a_size), Some(b_size)) = (a.size, b.size) else { return true };
        // Addresses wrap, so two locations overlap when either starts within the other.
        let gap = apart.wrapping_add(b.address.offset.wrapping_sub(a.address.offset) as u128);
        gap & known < a_size.into() || gap.wrapping_neg() & known < b_size.into()
    }

    /// Whether two addresses can be in one object, whenever each is computed.
    pub fn may_share_object(&self, a: Value, b: Value) -> bool {
        match (self.object(a), self.object(b)) {
            (Some(a), Some(b)) => a == b,
            (Some(_), None) => self.origins[b] != Origin::Foreign || !self.is_private(a),
            (None, Some(_)) => self.origins[a] != Origin::Foreign || !self.is_private(b),
            (None, None) => true,
        }
    }

    pub fn may_write(&self, function: &Function, inst: Value, location: Location) -> bool {
        let base = location.address.base;
        match (&function[inst].op, Location::of(function, inst)) {
            (Op::StackRestore, _) => self.object(base).is_none(),
            (op, _) if !op.writes_memory() || self.is_read_only(base) => false,
            (_, Some(written)) => self.may_overlap(function, written, location),
            (Op::Call(signature), _)
                if !signature.returns_aggregate() && self.callee_is_pure(function, inst) =>
            {
                false
            }
            _ => !self.is_private(base),
        }
    }

    pub fn may_read(&self, function: &Function, inst: Value, location: Location) -> bool {
        let data = &function[inst];
        match (&data.op, Location::of(function, inst)) {
            (op, _) if !op.reads_memory() => false,
            (Op::MemCopy(_), Some(to)) => {
                self.may_overlap(function, Location::new(function, data.args[1], to.size), location)
            }
            (_, Some(read)) => self.may_overlap(function, read, location),
            _ => !self.is_private(location.address.base),
        }
    }

    fn callee_is_pure(&self, function: &Function, call: Value) -> bool {
        function
            .direct_callee(call)
            .is_some_and(|callee| self.symbols[callee].attributes().no_writes)
    }

    /// Sweeps until the parameters settle. If that takes long, they all become `Mixed`, which
    /// settles at once.
    fn trace_origins(&mut self, function: &Function, cfg: &Cfg) {
        const MOST_SWEEPS: usize = 6;
        if (0..MOST_SWEEPS).all(|_| self.sweep(function, cfg)) {
            for &param in cfg.order()[1..].iter().flat_map(|&block| &function[block].params) {
                self.origins[param] = Origin::Mixed;
            }
            self.sweep(function, cfg);
        }
    }

    /// Returns whether a block that it had already passed must be seen again.
    fn sweep(&mut self, function: &Function, cfg: &Cfg) -> bool {
        let mut again = false;
        for &block in cfg.order() {
            for &inst in &function[block].insts {
                self.origins[inst] = self.derive(function, inst);
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let joined = self.origins[param].join(self.origins[arg]);
                    let changed = std::mem::replace(&mut self.origins[param], joined) != joined;
                    again |= changed && cfg.rank(edge.target) <= cfg.rank(block);
                }
            }
        }
        again
    }

    fn derive(&self, function: &Function, inst: Value) -> Origin {
        use Origin::{Foreign, Mixed, Within};
        let data = &function[inst];
        let origin = |index: usize| self.origins[data.args[index]];
        match data.op {
            Op::Binary(op) => match (op, origin(0), origin(1)) {
                (_, Foreign, Foreign) => Foreign,
                (BinaryOp::Add | BinaryOp::Sub, within @ Within(_), Foreign) => within,
                (BinaryOp::Add, Foreign, within @ Within(_)) => within,
                // A distance within one object is a plain number.
                (BinaryOp::Sub, Within(a), Within(b)) if a == b => Foreign,
                _ => Mixed,
            },
            Op::Select => origin(1).join(origin(2)),
            Op::Unary(_) | Op::Cast(_) if origin(0) != Foreign => Mixed,
            _ => Foreign,
        }
    }

    fn find_escapes(&mut self, function: &Function, cfg: &Cfg) {
        for &block in cfg.order() {
            for &inst in &function[block].insts {
                let args = &function[inst].args[..];
                let exposed = match function[inst].op {
                    Op::Load(access) | Op::Store(access) | Op::MemSet(access)
                        if !access.volatile =>
                    {
                        &args[1..]
                    }
                    Op::MemCopy(access) if !access.volatile => &args[2..],
                    Op::Compare(_) | Op::IsConstant => &[],
                    Op::Binary(_) | Op::Select if self.origins[inst] != Origin::Mixed => &[],
                    _ => args,
                };
                exposed.iter().for_each(|&arg| self.escape(arg));
            }
            if let Terminator::Return(Some(value)) = function[block].terminator {
                self.escape(value);
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    if self.origins[param] == Origin::Mixed {
                        self.escape(arg);
                    }
                }
            }
        }
    }

    fn escape(&mut self, value: Value) {
        match self.object(value) {
            Some(Object::Slot(slot)) => _ = self.escaped_slots.insert(slot),
            Some(Object::Symbol(symbol)) => self.escaped_symbols.push(symbol),
            None => {}
        }
    }
}

/// For `&array[i + 1]` and `&array[i + 4]` with a narrow `i`: how far apart they are, and a mask of
/// the bits in which that holds. The sums may wrap, which changes only the bits above those.
fn distance_in_array(function: &Function, addresses: [Value; 2]) -> Option<(u128, u128)> {
    let shape = |value| Shape::of(function, value);
    let element = |array: Value, offset: Value| {
        let (wide, size) = function
            .with_constant(offset, BinaryOp::Shl)
            .map(|(wide, count)| (wide, 1 << (count % u128::from(function.word.bits()))))
            .or_else(|| function.with_constant(offset, BinaryOp::Mul))
            .unwrap_or((offset, 1));
        let Shape::Cast(CastOp::ZExt | CastOp::SExt, sum) = shape(wide) else { return None };
        let (index, added) = function.with_constant(sum, BinaryOp::Add).unwrap_or((sum, 0));
        Some(((array, index, size), added))
    };
    let element = |address| {
        let (left, right) = shape(address).operands(BinaryOp::Add)?;
        element(left, right).or_else(|| element(right, left))
    };
    let (first @ (_, index, size), from) = element(addresses[0])?;
    let (_, to) = element(addresses[1]).filter(|second| second.0 == first)?;
    let bits = (function.ty(index).bits() + size.trailing_zeros()).min(function.word.bits());
    Some((to.wrapping_sub(from).wrapping_mul(size), (1 << bits) - 1))
}

/// An object that is only declared may be a linker's mark, such as the end of a section, which lies
/// in another.
fn is_distinct(symbols: &Symbols, symbol: Symbol) -> bool {
    let data = &symbols[symbol];
    matches!(data.kind, SymbolKind::Data(Some(_)))
        && data.linkage != Linkage::Weak
        && data.section.is_none()
}
