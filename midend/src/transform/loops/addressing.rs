//! What each target's loads and stores compute for nothing, and how many pointers it can keep in
//! registers.

use crate::target::Target;

/// Whether `base + index * scale + offset` is one addressing mode, for an access of this many
/// bytes.
pub fn has_indexed_mode(target: Target, scale: i128, has_offset: bool, bytes: u32) -> bool {
    match target {
        Target::X86_64 | Target::I686 => matches!(scale, 1 | 2 | 4 | 8),
        Target::Armv4t | Target::Armv7 => {
            let can_shift = matches!(bytes, 1 | 4) && scale > 0 && scale.count_ones() == 1;
            !has_offset && bytes <= 4 && (scale == 1 || can_shift)
        }
    }
}

/// Whether an access can step its own pointer, so that a pointer for each array costs no more than
/// an index.
pub fn has_post_increment(target: Target) -> bool {
    target.is_arm()
}

/// How far apart two addresses may be and still share a register.
pub fn offset_reach(target: Target) -> u128 {
    if target.is_arm() { 255 } else { 1 << 30 }
}

pub fn spare_pointers(target: Target) -> usize {
    match target {
        Target::X86_64 => 6,
        Target::I686 => 3,
        Target::Armv4t | Target::Armv7 => 4,
    }
}
