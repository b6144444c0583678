//! Bounds must contain every value that their operation can give.

use kjit_midend::analysis::Bounds;
use kjit_midend::ir::BinaryOp::*;
use kjit_midend::ir::{CastOp, Cond, Type, eval};

use crate::{awkward, sample};

const TYPES: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

fn contains(bounds: Bounds, bits: u128) -> bool {
    let (unsigned, signed) = (bits as u64, bounds.ty.signed(bits) as i64);
    (bounds.umin..=bounds.umax).contains(&unsigned)
        && (bounds.smin..=bounds.smax).contains(&signed)
        && unsigned & bounds.zeros == 0
        && !unsigned & bounds.ones == 0
}

fn value_and_bounds(rng: &mut fastrand::Rng, ty: Type) -> (u128, Bounds) {
    let value = awkward(rng, ty);
    let others = (0..rng.u8(..3)).map(|_| Bounds::exactly(ty, awkward(rng, ty) as u64));
    (value, others.fold(Bounds::exactly(ty, value as u64), Bounds::union))
}

#[test]
fn every_operation_stays_within_its_bounds() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..sample(20_000) {
        let ty = rng.choice(TYPES).unwrap();
        let ((a, left), (b, right)) =
            (value_and_bounds(&mut rng, ty), value_and_bounds(&mut rng, ty));
        for op in [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, UMin, UMax, SMin,
            SMax,
        ] {
            let within = eval::binary(op, ty, a, b)
                .is_none_or(|result| contains(left.binary(op, right), result));
            assert!(within, "{op:?} of {a} in {left:?} and {b} in {right:?}");
        }
        for cond in Cond::ALL {
            let holds = eval::compare(cond, ty, a, b);
            assert_ne!(
                left.decides(cond, right),
                Some(!holds),
                "{cond:?} of {a} in {left:?} and {b} in {right:?}"
            );
            assert!(
                !holds || contains(left.given(cond, right), a),
                "{a} in {left:?} given {cond:?} {right:?}"
            );
        }
        for to in TYPES.into_iter().filter(|&to| to != ty) {
            let ops: &[CastOp] =
                if to < ty { &[CastOp::Trunc] } else { &[CastOp::ZExt, CastOp::SExt] };
            for &op in ops {
                assert!(
                    contains(left.cast(op, to), eval::cast(op, ty, to, a)),
                    "{op:?} to {to:?} of {a} in {left:?}"
                );
            }
        }
    }
}
