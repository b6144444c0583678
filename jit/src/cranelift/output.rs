//! Turns Cranelift's finished buffer into `Code`, through the tables that translation kept.

use cranelift_codegen::ir::{self as clif, ExternalName, LibCall, TrapCode, UserExternalName};
use cranelift_codegen::{Final, FinalizedRelocTarget, MachBufferFinalized};
use kjit_midend::ir::Loc;
use rustc_hash::FxHashMap;

use super::jump_table::JumpTable;
use crate::code::{Code, FrameShape, Relocation, RelocationKind, RelocationTarget, TrapCause};

/// Marks kjit's own traps; `Tables::traps` tells them apart.
pub const OWN_TRAP: TrapCode = TrapCode::unwrap_user(1);
/// Marks a load of a byte that stands for a prefetch.
pub const PREFETCH: TrapCode = TrapCode::unwrap_user(2);

/// Something that the code reaches by a 32-bit displacement.
#[derive(Clone, Copy)]
pub enum Reference {
    Linked(RelocationKind, RelocationTarget),
    /// A variadic callee learns from `al` how many floating registers it was given, and Cranelift
    /// cannot set `al`. So the call goes to a thunk that does, and that finds the real callee in a
    /// last stack argument.
    VariadicThunk {
        floats: u8,
        callee_offset: u32,
    },
    /// Cranelift knows nothing of the x87 unit, and so leaves it alone. This thunk pushes the ten
    /// bytes at its argument onto that unit's stack, or pops them to there.
    X87Thunk {
        pops: bool,
    },
}

#[derive(Default)]
pub struct Tables {
    /// Indexed by Cranelift's source locations, as the next two are.
    pub locations: Vec<Loc>,
    pub traps: FxHashMap<u32, TrapCause>,
    pub jump_tables: FxHashMap<u32, JumpTable>,
    references: Vec<Reference>,
}

impl Tables {
    pub fn name(&mut self, function: &mut clif::Function, reference: Reference) -> ExternalName {
        let name = UserExternalName::new(0, self.references.len() as u32);
        self.references.push(reference);
        ExternalName::user(function.declare_imported_user_function(name))
    }
}

pub fn code(
    buffer: &MachBufferFinalized<Final>,
    function: &clif::Function,
    tables: &Tables,
) -> Result<Code, String> {
    let mut code =
        Code { bytes: buffer.data().to_vec(), align: buffer.alignment.max(16), ..Code::default() };
    // Above the frame pointer are its old value and the return address.
    code.frame = buffer.frame_layout().map(|layout| FrameShape {
        size: layout.frame_to_fp_offset + 16,
        return_address: Some(layout.frame_to_fp_offset + 8),
    });
    let ranges = buffer.get_srclocs_sorted();
    for range in ranges {
        if let Some(table) = tables.jump_tables.get(&range.loc.bits()) {
            table.finish(&mut code, range.start..range.end);
        }
        let loc = tables.locations.get(range.loc.bits() as usize).copied();
        if let Some(loc) =
            loc.filter(|loc| code.locations.last().is_none_or(|(_, last)| last != loc))
        {
            code.locations.push((range.start, loc));
        }
    }
    for trap in buffer.traps() {
        let cause = match trap.code {
            OWN_TRAP => {
                let range = ranges.get(ranges.partition_point(|range| range.end <= trap.offset));
                range
                    .and_then(|range| tables.traps.get(&range.loc.bits()))
                    .ok_or("a trap lost its location")?
                    .clone()
            }
            TrapCode::INTEGER_DIVISION_BY_ZERO => TrapCause::DivisionByZero,
            PREFETCH => {
                make_prefetch(&mut code.bytes[trap.offset as usize..])?;
                continue;
            }
            _ => continue,
        };
        code.traps.push((trap.offset, cause));
    }
    for relocation in buffer.relocs() {
        let (offset, addend) = (relocation.offset, relocation.addend);
        let reference = match &relocation.target {
            &FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                tables.references[function.params.user_named_funcs()[name].index as usize]
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::Memcpy)) => {
                load_memcpy_from_table(&mut code, offset)?;
                continue;
            }
            other => return Err(format!("Cranelift needs {other:?}")),
        };
        match reference {
            Reference::Linked(kind, target) => {
                code.relocations.push(Relocation { offset, kind, target, addend })
            }
            Reference::VariadicThunk { floats, callee_offset } => {
                // mov $floats, %al; jmp *(8 + callee_offset)(%rsp)
                append_thunk(&mut code, offset, addend, &[0xb0, floats, 0xff, 0xa4, 0x24]);
                code.bytes.extend((8 + callee_offset).to_le_bytes());
            }
            // fstpt (%rdi), or fldt (%rdi); ret
            Reference::X87Thunk { pops } => append_thunk(
                &mut code,
                offset,
                addend,
                &[0xdb, if pops { 0x3f } else { 0x2f }, 0xc3],
            ),
        }
    }
    Ok(code)
}

/// `movzbq` and `prefetcht0` spell an address alike. The second has a 1 where the first names its
/// register.
fn make_prefetch(instruction: &mut [u8]) -> Result<(), String> {
    let [rex @ 0x48..=0x4f, 0x0f, opcode @ 0xb6, mod_rm, ..] = instruction else {
        return Err("a prefetch has an unknown encoding".into());
    };
    (*rex, *opcode, *mod_rm) = (*rex & 0x43, 0x18, *mod_rm & 0xc7 | 1 << 3);
    Ok(())
}

/// Cranelift copies a large argument with `movabs $memcpy, reg`, whose operand is at `offset`. In a
/// position-independent program the loader would have to patch the code, which linkers warn of or
/// refuse. So it becomes `mov memcpy@GOTPCREL(%rip), reg` and a `nop`.
fn load_memcpy_from_table(code: &mut Code, offset: u32) -> Result<(), String> {
    let instruction = &mut code.bytes[offset as usize - 2..][..10];
    let [rex @ (0x48 | 0x49), opcode @ 0xb8..=0xbf, ..] = *instruction else {
        return Err("the address of `memcpy` has an unknown encoding".into());
    };
    let (rex, mod_rm) = (0x48 | (rex & 1) << 2, (opcode & 7) << 3 | 5);
    instruction.copy_from_slice(&[rex, 0x8b, mod_rm, 0, 0, 0, 0, 0x0f, 0x1f, 0]);
    let (kind, target) = (RelocationKind::GotRelative32, RelocationTarget::Helper("memcpy"));
    code.relocations.push(Relocation { offset: offset + 1, kind, target, addend: -4 });
    Ok(())
}

/// Adds code after the function, and points the call at `offset` to it.
fn append_thunk(code: &mut Code, offset: u32, addend: i64, thunk: &[u8]) {
    let displacement = code.bytes.len() as i64 + addend - i64::from(offset);
    code.bytes[offset as usize..][..4].copy_from_slice(&(displacement as i32).to_le_bytes());
    code.bytes.extend(thunk);
}
