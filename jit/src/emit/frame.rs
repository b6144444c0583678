//! The stack frame. From the stack pointer up, it holds:
//!
//! ```text
//! outgoing | near slots | spills | far slots | saved registers | (link) | incoming arguments
//! ```
//!
//! Small slots lie below the spills, so their offsets are known when instructions are chosen. Large
//! ones lie above, so they never push a spill out of reach of ARM's short offsets.

use regalloc2::SpillSlot;

use crate::code::FrameShape;

/// A frame that grows by more than this touches the stack at every such step, so that it cannot
/// skip a guard page.
pub const PROBE_INTERVAL: u32 = 4096;

/// The most that a frame or one `alloca` may take.
pub const LARGEST_FRAME: u32 = 1 << 30;

const NEAR_LIMIT: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// It moves with the stack pointer. The other areas stay where they are during an `alloca`.
    Outgoing,
    Near,
    Far,
    Incoming,
}

/// What a function asks of its frame, before registers are allocated.
#[derive(Clone, Debug, Default)]
pub struct FrameNeeds {
    /// The alignment of the stack pointer at a call, and so of each area.
    pub align: u32,
    outgoing: u32,
    near: u32,
    far: u64,
    pub makes_calls: bool,
    /// The stack pointer moves, so a frame pointer keeps the value that the prologue gave it.
    pub dynamic: bool,
    /// ARM's argument registers are pushed just below the incoming arguments, which makes one array
    /// of them all.
    pub homes_arguments: bool,
    pub callee_pops: u32,
}

impl FrameNeeds {
    /// Finds room for a slot, whose alignment is at most the frame's.
    pub fn reserve(&mut self, size: u32, align: u32) -> (Area, i32) {
        let near = self.near.next_multiple_of(align);
        if near.saturating_add(size) <= NEAR_LIMIT {
            self.near = near + size;
            return (Area::Near, near as i32);
        }
        let far = self.far.next_multiple_of(align.into());
        self.far = far + u64::from(size);
        (Area::Far, far as i32)
    }

    pub fn reserve_outgoing(&mut self, bytes: u32) {
        self.outgoing = self.outgoing.max(bytes.min(LARGEST_FRAME).next_multiple_of(self.align));
    }

    /// The offset of an area that does not depend on register allocation.
    pub fn early_offset(&self, area: Area) -> Option<i32> {
        match area {
            Area::Outgoing => Some(0),
            Area::Near => Some(self.outgoing as i32),
            Area::Far | Area::Incoming => None,
        }
    }

    pub fn outgoing_bytes(&self) -> u32 {
        self.outgoing
    }

    pub fn first_spill(&self) -> u32 {
        self.outgoing + self.near.next_multiple_of(4)
    }
}

pub struct Frame {
    pub needs: FrameNeeds,
    /// The registers that the prologue pushes.
    pub saved: Vec<u8>,
    /// How far the prologue then lowers the stack pointer.
    pub size: u32,
    far: u32,
    incoming: u32,
}

impl Frame {
    /// `link_bytes` lie between the saved registers and the incoming arguments.
    pub fn new(
        needs: &FrameNeeds,
        spills: usize,
        saved: Vec<u8>,
        link_bytes: u32,
    ) -> Result<Frame, String> {
        let spills_end = needs.first_spill() + 4 * spills as u32;
        let far =
            if needs.far == 0 { spills_end } else { spills_end.next_multiple_of(needs.align) };
        let used = u64::from(far) + needs.far;
        if used >= LARGEST_FRAME.into() {
            return Err(format!("its stack frame needs {used} bytes, and the limit is 1 GiB"));
        }
        let pushed = 4 * saved.len() as u32 + link_bytes;
        let needs_alignment =
            needs.makes_calls || needs.dynamic || needs.near != 0 || needs.far != 0;
        let incoming =
            (used as u32 + pushed).next_multiple_of(if needs_alignment { needs.align } else { 4 });
        Ok(Frame { needs: needs.clone(), saved, size: incoming - pushed, far, incoming })
    }

    pub fn offset(&self, area: Area, offset: i32) -> i32 {
        let late = if area == Area::Far { self.far } else { self.incoming };
        self.needs.early_offset(area).unwrap_or(late as i32).wrapping_add(offset)
    }

    /// `link` is how far below the incoming arguments the return address is, if on the stack.
    pub fn shape(&self, link: Option<u32>) -> Option<FrameShape> {
        let return_address = link.map(|link| self.incoming - link);
        (!self.needs.dynamic).then_some(FrameShape { size: self.incoming, return_address })
    }

    pub fn spill_offset(&self, slot: SpillSlot) -> i32 {
        (self.needs.first_spill() + 4 * slot.index() as u32) as i32
    }

    /// Whether the prologue must touch the frame. The margin is for what a callee pushes before it
    /// touches its own.
    pub fn needs_probes(&self) -> bool {
        self.size > PROBE_INTERVAL - 64
    }
}
