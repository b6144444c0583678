//! Finishes the bytes that Cranelift made of a jump by table.

use std::ops::Range;

use crate::code::Code;

#[derive(Clone, Copy)]
pub struct JumpTable {
    /// With the default.
    pub entries: u32,
    /// A branch has shown that the index is inside the table.
    pub is_checked: bool,
}

impl JumpTable {
    /// `range` has the jump's source location, which the moves on its edges may have too.
    pub fn finish(self, code: &mut Code, range: Range<u32>) {
        let bytes = &mut code.bytes[range.start as usize..range.end as usize];
        let Some(start) = bytes.len().checked_sub(4 * self.entries as usize) else { return };
        // `lea table(%rip)` takes seven bytes, and its displacement counts from their end.
        let names_table = |at: usize| {
            matches!(bytes[at..start], [0x48 | 0x4c, 0x8d, mod_rm, distance, 0, 0, 0, ..]
                if mod_rm & 0xc7 == 5 && at + 7 + usize::from(distance) == start)
        };
        if (0..start).any(names_table) {
            if self.is_checked {
                remove_clamp(&mut bytes[..start]);
            }
            code.data.push(range.start + start as u32..range.end);
        }
    }
}

/// Cranelift starts a jump by table with four instructions, which one can replace if the index is
/// inside the table. Where register moves come between them, they stay.
///
/// ```text
/// mov $size, %clamped; mov %index, %wide
/// cmp %clamped, %wide; cmovb %wide, %clamped    =>    mov %index, %clamped; nop
/// ```
fn remove_clamp(code: &mut [u8]) {
    let (size_bytes, clamped) = match *code {
        [opcode @ 0xb8..=0xbf, ..] => (5, opcode & 7),
        [0x41, opcode @ 0xb8..=0xbf, ..] => (6, opcode & 7 | 8),
        _ => return,
    };
    let mut rest = code.get(size_bytes..).unwrap_or_default();
    let steps =
        [&[0x8b][..], &[0x3b], &[0x0f, 0x42]].map(|opcode| take_registers(&mut rest, opcode));
    let [Some((wide, index)), Some(compared), Some(moved)] = steps else { return };
    if compared == (wide, clamped) && moved == (clamped, wide) {
        let length = code.len() - rest.len();
        let rex = 0x40 | index >> 3 << 2 | clamped >> 3;
        // One long `nop`, whose prefixes fill the rest.
        code[..length].fill(0x66);
        code[..3].copy_from_slice(&[rex, 0x89, 0xc0 | (index & 7) << 3 | clamped & 7]);
        code[length - 8..length].copy_from_slice(&[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]);
    }
}

/// Takes a 32-bit instruction on two registers, and gives those in its `reg` and `r/m` fields.
fn take_registers(code: &mut &[u8], opcode: &[u8]) -> Option<(u8, u8)> {
    let (rex, rest) = match **code {
        [rex @ 0x40..=0x47, ref rest @ ..] => (rex, rest),
        _ => (0, *code),
    };
    let (&mod_rm, rest) = rest.strip_prefix(opcode)?.split_first().filter(|it| it.0 >> 6 == 3)?;
    *code = rest;
    Some((mod_rm >> 3 & 7 | (rex & 4) << 1, mod_rm & 7 | (rex & 1) << 3))
}
