//! The side stack of an x86_64 object. No library has the helpers behind `alloca`, so the object
//! defines them, weakly.

use kjit_midend::ir::Linkage;
use object::write::{self, Object, SectionId, StandardSection};
use object::{RelocationFlags, SymbolKind, elf};

use super::new_symbol;

/// Every thread of the linked program carries it, so it is smaller than the one in memory.
const SIDE_STACK_BYTES: u32 = 1 << 20;

const SAVE: &[u8] = &[0x64, 0x48, 0x8b, 0x04, 0x25]; // mov %fs:used, %rax
const RESTORE: &[u8] = &[0x64, 0x48, 0x89, 0x3c, 0x25]; // mov %rdi, %fs:used

/// The count of used bytes is a thread-local word, and the stack grows down from its address.
pub(super) fn define(object: &mut Object, text: SectionId) -> Result<(), write::Error> {
    let thread_locals = object.section_id(StandardSection::UninitializedTls);
    object.append_section_bss(thread_locals, SIDE_STACK_BYTES.into(), 16);
    let used =
        object.add_symbol(new_symbol("__kjit_side_stack_used", SymbolKind::Tls, Linkage::Internal));
    object.add_symbol_bss(used, thread_locals, 8, 16);

    // lea 15(%rdi), %rdi; and $-16, %rdi; add %fs:used, %rdi
    let round_and_add =
        [0x48, 0x8d, 0x7f, 0x0f, 0x48, 0x83, 0xe7, 0xf0, 0x64, 0x48, 0x03, 0x3c, 0x25];
    // cmp $size, %rdi; jbe 1f; ud2; 1:
    let check = [
        &[0x48, 0x81, 0xff][..],
        &SIDE_STACK_BYTES.to_le_bytes(),
        &[0x76, 0x02, 0x0f, 0x0b],
        RESTORE,
    ]
    .concat();
    // mov %fs:0, %rax; sub %rdi, %rax; lea used(%rax), %rax
    let address = [SAVE, &[0; 4], &[0x48, 0x29, 0xf8, 0x48, 0x8d, 0x80]].concat();
    // The offset of `used` goes after each piece.
    let helpers: [(_, &[&[u8]]); 3] = [
        ("__kjit_stack_save", &[SAVE]),
        ("__kjit_stack_restore", &[RESTORE]),
        ("__kjit_alloca", &[&round_and_add, &check, &address]),
    ];
    for (name, pieces) in helpers {
        let mut code: Vec<u8> =
            pieces.iter().flat_map(|piece| [piece, &[0; 4][..]].concat()).collect();
        code.push(0xc3); // ret
        let symbol = object.add_symbol(new_symbol(name, SymbolKind::Text, Linkage::Weak));
        let mut end = object.add_symbol_data(symbol, text, &code, 16);
        for piece in pieces {
            end += piece.len() as u64 + 4;
            let flags = RelocationFlags::Elf { r_type: elf::R_X86_64_TPOFF32 };
            object.add_relocation(
                text,
                write::Relocation { offset: end - 4, symbol: used, addend: 0, flags },
            )?;
        }
    }
    Ok(())
}
