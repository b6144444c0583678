//! Lays a variadic call's arguments out in memory as the target would, so that the frontend's
//! `va_arg` finds them.

use super::{Fault, Memory};
use crate::ir::{AbiType, Signature};
use crate::target::{Abi, Carrier, Target};

/// x86_64 saves six integer registers, then eight floating ones of 16 bytes each.
const INT_AREA: u32 = 48;
const SAVE_AREA: u32 = INT_AREA + 8 * 16;

/// Returns the bytes of the `va_list` that `va_start` gives. `arguments` has one entry for each of
/// `call.params`.
pub fn spill(
    memory: &mut Memory,
    target: Target,
    callee: &Signature,
    call: &Signature,
    arguments: &[u128],
) -> Result<Vec<u8>, Fault> {
    let word = target.word().bytes();
    let register_bytes = match target.abi {
        Abi::SystemV64 => SAVE_AREA,
        Abi::I386 | Abi::Stack => 0,
        Abi::Aapcs => 16,
    };
    let layout = target.classify(&Signature { fixed: callee.fixed, ..call.clone() });
    let stack = memory.push((256 + layout.stack_bytes).into(), 64)? + 256;
    let registers = stack - u64::from(register_bytes);
    let address_of = |place| match place {
        Carrier::Int(index) => registers + u64::from(word * u32::from(index)),
        Carrier::Float(index) => registers + u64::from(INT_AREA + 16 * u32::from(index)),
        Carrier::Stack(offset) => stack + u64::from(offset),
    };
    for ((param, pieces), &argument) in call.params.iter().zip(&layout.params).zip(arguments) {
        for piece in pieces {
            let to = address_of(piece.place);
            match param {
                AbiType::Scalar { .. } => {
                    memory.store(to, piece.size, argument >> (8 * piece.offset))?
                }
                AbiType::Aggregate(_) => {
                    memory.copy(to, argument as u64 + u64::from(piece.offset), piece.size.into())?
                }
            }
        }
    }

    let named = target.classify(callee);
    let next_int = word * u32::from(named.int_registers);
    Ok(if target.abi == Abi::SystemV64 {
        let offsets =
            [next_int, INT_AREA + 16 * u32::from(named.float_registers)].map(u32::to_le_bytes);
        let areas = [stack + u64::from(named.stack_bytes), registers].map(u64::to_le_bytes);
        [offsets.as_flattened(), areas.as_flattened()].concat()
    } else {
        let next = registers + u64::from(next_int + named.stack_bytes);
        target.encode(next.into(), word as usize).to_vec()
    })
}
