//! Division by a constant: every case at 8 bits, and a seeded sample of the wider types.

use kjit_midend::ir::interpret::Interpreter;
use kjit_midend::ir::{BinaryOp, Op, Type, eval};

use crate::{after, awkward, module, sample};

const OPS: [(&str, BinaryOp); 4] = [
    ("udiv", BinaryOp::UDiv),
    ("sdiv", BinaryOp::SDiv),
    ("urem", BinaryOp::URem),
    ("srem", BinaryOp::SRem),
];

/// The dividend is shifted right by `spare` first, which gives the expansion known bits to use.
fn check(target: &str, ty: Type, divisor: u128, spare: u32, dividends: &[u128]) {
    let (name, constant) = (format!("i{}", ty.bits()), ty.signed(divisor));
    let function = |(op, _)| {
        format!(
            "function @{op}({name}) -> {name} {{\nentry(x: {name}):\n \
             y: {name} = lshr x, {spare}{name}\n \
             z: {name} = {op} y, {constant}{name}\n return z\n}}\n"
        )
    };
    let expanded = after(
        &module(&format!("target {target}\n{}", OPS.map(function).concat())),
        &["expand-divisions"],
    );
    for (_, function) in expanded.functions() {
        assert!(
            !function
                .insts()
                .any(|inst| matches!(function[inst].op, Op::Binary(op) if op.is_division()))
        );
    }
    let mut interpreter = Interpreter::new(&expanded).unwrap();
    for (name, op) in OPS {
        for &dividend in dividends {
            let expected = eval::binary(op, ty, dividend >> spare, divisor);
            let actual = interpreter.call(name, &[dividend]).ok();
            assert_eq!(actual, expected, "{target} {ty:?}: {dividend} >> {spare} {name} {divisor}");
        }
    }
}

#[test]
fn every_division_of_bytes_is_right() {
    let dividends: Vec<u128> = (0..256).collect();
    for divisor in 1..256 {
        check("armv4t", Type::I8, divisor, 0, &dividends);
    }
}

#[test]
fn wider_divisions_are_right_around_multiples_of_the_divisor() {
    let mut rng = fastrand::Rng::with_seed(2);
    let cases = [
        ("armv4t", Type::I32),
        ("armv4t", Type::I64),
        ("x86_64", Type::I32),
        ("x86_64", Type::I128),
    ];
    for _ in 0..sample(200) {
        for (target, ty) in cases {
            let divisor = awkward(&mut rng, ty).max(1);
            let magnitude = ty.signed(divisor).unsigned_abs();
            let mut dividends = Vec::new();
            // The error is greatest just below the largest multiples.
            for (limit, step) in
                [(ty.mask(), divisor), (ty.sign_bit(), magnitude), (awkward(&mut rng, ty), divisor)]
            {
                let multiple = limit - limit % step;
                let near = [limit, multiple, multiple.wrapping_sub(1)];
                dividends.extend(
                    near.iter()
                        .flat_map(|bits| [bits & ty.mask(), bits.wrapping_neg() & ty.mask()]),
                );
            }
            check(target, ty, divisor, rng.u32(..4) / 3, &dividends);
        }
    }
}
