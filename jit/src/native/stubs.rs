//! The small pieces of machine code that join guest code to the rest of the process.

use kjit_midend::ir::{BinaryOp, Type};
use kjit_midend::target::{BackEnd, Target};

use super::foreign::caller_slot;
use super::switch;
use crate::helpers::{Arithmetic, Routine};
use crate::link::Import;
use crate::machine::Server;

pub(super) enum Stub {
    /// Goes to a 64-bit function outside the program, and notes the caller, for a fault in there.
    /// It traps instead once the way out is barred.
    Foreign(u64),
    /// Goes to a host function. `server` is the address of the program's.
    Service {
        is_32_bit: bool,
        server: u64,
        index: u32,
    },
    /// A `mem*` function in 32-bit code, for a number of register parameters.
    Routine(Routine, u8),
    /// A 64-bit division in 32-bit code, with its operands on the stack.
    Division(BinaryOp),
    /// The 32-bit forms of `library::checkpoint` and `library::resume`.
    Checkpoint,
    Resume,
    /// The 32-bit half of `switch::enter_32`.
    Gate,
    Return,
}

impl Stub {
    pub fn service(target: Target, server: &Server, index: u32) -> Stub {
        Stub::Service {
            is_32_bit: target.back_end == BackEnd::I686,
            server: std::ptr::from_ref(server) as u64,
            index,
        }
    }

    /// A crossing to 64-bit code takes far longer than the helpers that have 32-bit code of their
    /// own.
    pub fn helper_32(name: &str, regparm: u8) -> Option<Stub> {
        match Arithmetic::named(Target::I686, name) {
            Some(Arithmetic::Binary(op, Type::I64)) if op.is_division() && regparm == 0 => {
                Some(Stub::Division(op))
            }
            _ if name == "__kjit_checkpoint" => Some(Stub::Checkpoint),
            _ if name == "__kjit_resume" => Some(Stub::Resume),
            _ => Routine::named(name).map(|routine| Stub::Routine(routine, regparm)),
        }
    }

    pub fn import(self) -> Import {
        Import::Stub(Box::new(move |address| self.encode(address)))
    }

    /// The length does not depend on the address.
    pub fn encode(&self, address: u64) -> Vec<u8> {
        // `ljmp $0x33, $next`, at an offset into the stub.
        let leave_32_bit =
            |at: u32| [&[0xea][..], &(address as u32 + at + 7).to_le_bytes(), &[0x33, 0]].concat();
        // `jmp *0(%rip)`, and then the address.
        let jump = |to: u64| [&[0xff, 0x25, 0, 0, 0, 0][..], &to.to_le_bytes()].concat();
        match *self {
            Stub::Foreign(function) => {
                // `mov (%rsp), %r11` and `mov %r11, %fs:offset`
                let note_caller = [0x4c, 0x8b, 0x1c, 0x24, 0x64, 0x4c, 0x89, 0x1c, 0x25];
                let (caller, barred) = (caller_slot() as i32, caller_slot() as i32 + 8);
                // `cmpb $0, %fs:offset`, and `je` over a `ud2`
                let (compare, trap) = ([0x64, 0x80, 0x3c, 0x25], [0, 0x74, 2, 0x0f, 0x0b]);
                let note = [&note_caller[..], &caller.to_le_bytes()].concat();
                [&note[..], &compare, &barred.to_le_bytes(), &trap, &jump(function)].concat()
            }
            Stub::Service { is_32_bit, server, index } => {
                let (prefix, entry): (_, unsafe extern "C" fn()) = if is_32_bit {
                    (leave_32_bit(0), switch::service_32)
                } else {
                    (Vec::new(), switch::service)
                };
                // `movabs $server, %r10` and `mov $index, %r11d`
                let identify =
                    [&[0x49, 0xba][..], &server.to_le_bytes(), &[0x41, 0xbb], &index.to_le_bytes()];
                [prefix, identify.concat(), jump(entry as usize as u64)].concat()
            }
            Stub::Routine(routine, regparm) => {
                // `mov 4*n(%esp), %eax`, `%edx` and `%ecx`, for those that came on the stack.
                let on_stack = [0x44, 0x54, 0x4c].into_iter().skip(regparm.into()).zip(1..);
                let loads = on_stack.flat_map(|(register, slot)| [0x8b, register, 0x24, 4 * slot]);
                loads.chain(routine_code(routine).iter().copied()).collect()
            }
            Stub::Division(op) => {
                let is = |ops: [BinaryOp; 2]| u8::from(ops.contains(&op));
                let mode = is([BinaryOp::URem, BinaryOp::SRem])
                    | is([BinaryOp::SDiv, BinaryOp::SRem]) << 1;
                // `mov $mode, %cl`
                [&[0xb1, mode][..], division_code()].concat()
            }
            // `call *%esi`, and back in 64 bits `jmp *%r13`.
            Stub::Gate => [&[0xff, 0xd6][..], &leave_32_bit(2), &[0x41, 0xff, 0xe5]].concat(),
            Stub::Checkpoint => jump_code(false).into(),
            Stub::Resume => jump_code(true).into(),
            Stub::Return => vec![0xc3],
        }
    }
}

/// Gives the bytes of some 32-bit code, which is assembled into the constants.
macro_rules! code_32 {
    ($($line:literal),* $(,)?) => {{
        let (start, end): (*const u8, *const u8);
        // SAFETY: this only takes the addresses of two labels, between which are bytes that never
        // change.
        unsafe {
            std::arch::asm!(
                ".pushsection .rodata; .code32; 8:", $($line,)* "9: .code64; .popsection",
                "lea {}, [rip + 8b]; lea {}, [rip + 9b]",
                out(reg) start, out(reg) end, options(nostack, nomem, pure),
            );
            std::slice::from_raw_parts(start, end as usize - start as usize)
        }
    }};
}

fn jump_code(resumes: bool) -> &'static [u8] {
    match resumes {
        false => code_32!(
            "mov eax, [esp + 4]; pop ecx; mov [eax], ecx; mov [eax + 4], esp; push ecx",
            "mov [eax + 8], ebx; mov [eax + 12], ebp; mov [eax + 16], esi; mov [eax + 20], edi; ret",
        ),
        true => code_32!(
            "mov eax, [esp + 4]; mov ebx, [eax + 8]; mov ebp, [eax + 12]; mov esi, [eax + 16]",
            "mov edi, [eax + 20]; mov ecx, [eax]; mov esp, [eax + 4]; jmp ecx",
        ),
    }
}

/// The arguments are in eax, edx and ecx. `diagnose` looks past the few words that each pushes.
fn routine_code(routine: Routine) -> &'static [u8] {
    match routine {
        // `rep movsb` takes a while to start, and is slow backwards.
        Routine::Copy | Routine::Move => code_32!(
            "push esi; push edi; mov edi, eax; mov esi, edx",
            "sub edx, eax; neg edx; cmp edx, ecx; jb 5f",
            "cmp ecx, 64; jb 3f; rep movsb; jmp 7f",
            "2: mov edx, [esi]; mov [edi], edx; add esi, 4; add edi, 4",
            "3: sub ecx, 4; jae 2b; add ecx, 4; jz 7f",
            "2: mov dl, [esi]; mov [edi], dl; inc esi; inc edi; dec ecx; jnz 2b; jmp 7f",
            "4: mov edx, [esi + ecx]; mov [edi + ecx], edx",
            "5: sub ecx, 4; jae 4b; add ecx, 4; jz 7f",
            "6: mov dl, [esi + ecx - 1]; mov [edi + ecx - 1], dl; dec ecx; jnz 6b",
            "7: pop edi; pop esi; ret",
        ),
        Routine::Set => code_32!(
            "push edi; push eax; mov edi, eax; movzx eax, dl",
            "cmp ecx, 64; jb 2f; rep stosb; jmp 6f",
            "2: imul eax, eax, 0x01010101; jmp 4f",
            "3: mov [edi + ecx], eax",
            "4: sub ecx, 4; jae 3b; add ecx, 4; jz 6f",
            "5: mov [edi + ecx - 1], al; dec ecx; jnz 5b",
            "6: pop eax; pop edi; ret",
        ),
        Routine::Compare => code_32!(
            "push esi; mov esi, eax; jmp 3f",
            "2: mov eax, [esi]; cmp eax, [edx]; jne 4f; add esi, 4; add edx, 4",
            "3: sub ecx, 4; jae 2b",
            "4: xor eax, eax; add ecx, 4; jz 7f",
            "5: mov al, [esi]; cmp al, [edx]; jne 6f; inc esi",
            "inc edx; dec ecx; jnz 5b; xor eax, eax; jmp 7f",
            "6: movzx edx, byte ptr [edx]; sub eax, edx",
            "7: pop esi; ret",
        ),
    }
}

/// In cl, bit 0 asks for the remainder and bit 1 says that the operands are signed. Bit 2 comes to
/// say that the result is negative. The dividend is at `esp + 20` and the divisor at `esp + 28`.
fn division_code() -> &'static [u8] {
    code_32!(
        "push ebx; push esi; push edi; push ecx; test cl, 2; jz 3f",
        // Take the magnitudes.
        "cmp dword ptr [esp + 24], 0; jns 2f",
        "neg dword ptr [esp + 20]; adc dword ptr [esp + 24], 0",
        "neg dword ptr [esp + 24]; xor byte ptr [esp], 4",
        "2: cmp dword ptr [esp + 32], 0; jns 3f",
        "neg dword ptr [esp + 28]; adc dword ptr [esp + 32], 0; neg dword ptr [esp + 32]",
        "test cl, 1; jnz 3f; xor byte ptr [esp], 4",
        // A one-word divisor takes two steps of long division, which leave the quotient in edi:esi.
        "3: mov ebx, [esp + 28]; mov esi, [esp + 32]; test esi, esi; jnz 4f",
        "mov eax, [esp + 24]; xor edx, edx; div ebx",
        "mov edi, eax; mov eax, [esp + 20]; div ebx; jmp 5f",
        // Otherwise its top 32 bits give a quotient that is exact or one too large; take one off,
        // down to zero.
        "4: bsr ecx, esi; xor ecx, 31; shld esi, ebx, cl",
        "mov eax, [esp + 20]; mov edx, [esp + 24]; shrd eax, edx, 1; shr edx, 1; div esi",
        "xor ecx, 31; shr eax, cl; cmp eax, 1; adc eax, -1; xor edi, edi",
        // Multiply back for the remainder, and correct both if that is as large as the divisor.
        "5: mov esi, eax; mov ecx, [esp + 32]; imul ecx, esi; mul ebx; add edx, ecx",
        "mov ecx, edi; imul ecx, ebx; add edx, ecx; sub [esp + 20], eax; sbb [esp + 24], edx",
        "mov eax, [esp + 20]; mov edx, [esp + 24]; inc esi",
        "sub eax, ebx; sbb edx, [esp + 32]; jae 6f",
        "mov eax, [esp + 20]; mov edx, [esp + 24]; dec esi",
        "6: pop ecx; test cl, 1; cmovz eax, esi; cmovz edx, edi",
        "test cl, 4; jz 7f; neg eax; adc edx, 0; neg edx",
        "7: pop edi; pop esi; pop ebx; ret",
    )
}
