//! Symbols of every kind get their addresses, and helpers are supplied or refused as the policy
//! says.

use kjit_jit::{Binding, LinkError, Options, Program};
use kjit_midend::ir::{BinaryOp, Data, Signature, Type, eval, interpret};
use kjit_midend::target::{Policy, Target};

use crate::support::{Guest, module, options};

/// `main` gives 42 once its constructor has run.
pub const SYMBOLS: &str = "
    data @count size 4 align 4
    data internal @aligned size 4 align 8192 bytes \"02\"
    data internal @table size 16 align 8 readonly { 0: @other_name + 0, 8: @aligned + -4 }
    data weak @nowhere
    alias @other_name = @ten
    function internal @ten() -> i32 {\nentry:\n return 10i32\n}
    function internal constructor @prepare() {\nentry:\n store.4 @count, 30i32\n return\n}
    function @main() -> i32 {
    entry:
        function: word = load.4 @table
        a: i32 = call () -> i32 function
        second: word = add @table, 8word
        before: word = load.4 second
        pointer: word = add before, 4word
        b: i32 = load.4 pointer
        c: i32 = load.4 @count
        saved: word = stack_save
        scratch: word = alloca 100word
        store.4.volatile scratch, c
        d: i32 = load.4.volatile scratch
        stack_restore saved
        exists: i1 = ne @nowhere, 0word
        e: i32 = select exists, 100i32, a
        f: i32 = add e, b
        total: i32 = add f, d
        return total
    }";

#[test]
fn aliases_weak_symbols_and_constructors_link() {
    for target in Target::ALL {
        let guest = Guest::load(target, SYMBOLS, &[]);
        guest.program.run_constructors().unwrap();
        assert_eq!(guest.call("main", &[]).unwrap(), 42, "{target}");
        assert_eq!(guest.address("aligned") % 8192, 0);
        assert_eq!(
            guest.program.function_at(guest.address("other_name") + 1),
            Some(("ten".into(), 1))
        );
    }
}

#[test]
fn the_resolver_supplies_objects() {
    for target in Target::ALL {
        let source = "data @jiffies\nfunction @f() -> i32 {\nentry:
            x: i32 = load.4 @jiffies\n return x\n}";
        let module = module(target, source);
        let object = Data { size: 4, align: 4, bytes: vec![9], ..Data::default() };
        let program =
            Program::load(&module, &options(), &mut |_, _| Binding::Object(object.clone()))
                .unwrap();
        let function = program.address(module.find("f").unwrap()).unwrap();
        assert_eq!(
            program.call(function, &Signature::of_scalars(&[], Type::I32), &[]).unwrap().word(),
            9
        );
    }
}

fn refusal(target: Target, source: &str, options: &Options) -> LinkError {
    Program::load(&module(target, source), options, &mut |_, _| Binding::Unresolved).err().unwrap()
}

#[test]
fn what_cannot_load_is_refused() {
    for target in Target::ALL {
        let huge = refusal(target, "data @huge size 3000000000 align 1", &options());
        assert!(matches!(huge, LinkError::TooLarge(_)), "{huge}");
    }
    for target in [Target::X86_64, Target::I686] {
        assert!(matches!(
            refusal(target, "", &Options { consent: None, ..options() }),
            LinkError::NoConsent(_)
        ));
    }
}

#[test]
fn a_forbidden_helper_is_refused_with_its_place() {
    struct NoHelpers;
    impl Policy for NoHelpers {
        fn permits(&self, _: Target, _: &str) -> bool {
            false
        }
    }
    let source = "function @f(i64) -> i64 {\nentry(x: i64):
        y: i64 = add x, 1i64\n z: i64 = udiv x, y\n return z\n}";
    for (target, helper) in [(Target::I686, "__udivdi3"), (Target::Armv7, "__aeabi_uldivmod")] {
        let LinkError::Forbidden(calls) =
            refusal(target, source, &Options { policy: &NoHelpers, ..options() })
        else {
            panic!("{target} refused it for another reason");
        };
        assert_eq!(
            calls.iter().map(|call| (call.helper.as_str(), call.loc.pos.0)).collect::<Vec<_>>(),
            [(helper, 2)]
        );
    }
}

#[test]
fn helpers_agree_with_the_reference_interpreter() {
    let mut bodies = Vec::new();
    for int in ["i32", "i64"] {
        for op in ["udiv", "sdiv", "urem", "srem"] {
            bodies.push((int, int, format!("r: {int} = {op} a, b")));
        }
    }
    for (float, other) in [("f32", "f64"), ("f64", "f32")] {
        bodies.extend(
            ["fadd", "fsub", "fmul", "fdiv"]
                .map(|op| (float, float, format!("r: {float} = {op} a, b"))),
        );
        let conditions = ["feq", "fne", "flt", "fle", "fgt", "fge", "funordered"];
        bodies.extend(
            conditions.map(|cond| (float, "i32", format!("c: i1 = {cond} a, b\n r: i32 = zext c"))),
        );
        bodies.push((float, other, format!("r: {other} = float_resize a")));
        for int in ["i32", "i64"] {
            bodies.extend(
                ["float_to_sint", "float_to_uint"]
                    .map(|op| (float, int, format!("r: {int} = {op} a"))),
            );
            bodies.extend(
                ["sint_to_float", "uint_to_float"]
                    .map(|op| (int, float, format!("r: {float} = {op} a"))),
            );
        }
    }
    for target in Target::ALL {
        for (from, to, body) in &bodies {
            let source = format!(
                "function @f({from}, {from}) -> {to} {{\nentry(a: {from}, b: {from}):
                {body}\n return r\n}}"
            );
            let guest = Guest::load(target, &source, &[]);
            let floats = [1.5, -7.25, 3e9, if body.starts_with("c:") { f64::NAN } else { 1e30 }];
            let operands = match *from {
                "f32" => floats.map(|value| (value as f32).to_bits().into()),
                "f64" => floats.map(f64::to_bits),
                "i32" => [7, 0x8000_0000, 0xffff_ffff, 1000],
                _ => [7, 1 << 63, u64::MAX, 1 << 40],
            };
            for (a, b) in operands.into_iter().flat_map(|a| operands.map(|b| (a, b))) {
                let expected = interpret(&guest.module, "f", &[a.into(), b.into()]).unwrap() as u64;
                assert_eq!(
                    guest.call("f", &[a, b]).unwrap(),
                    expected,
                    "{target}: {body} on {a:#x}, {b:#x}"
                );
            }
        }
    }
}

#[test]
fn the_wide_divisions_of_i686_agree_with_the_host() {
    let random = &mut fastrand::Rng::with_seed(4);
    let mut operand = move || {
        let bits = if random.u8(..4) == 0 { u64::MAX - random.u64(..3) } else { random.u64(..) };
        let bits = (bits >> random.u32(..64)).wrapping_add(random.u64(..2));
        if random.u8(..4) == 0 { bits.wrapping_neg() } else { bits }
    };
    for op in [BinaryOp::UDiv, BinaryOp::SDiv, BinaryOp::URem, BinaryOp::SRem] {
        let name = Target::I686.division_helper(op, Type::I64).unwrap();
        let guest =
            Guest::load(Target::I686, &format!("function retained @{name}(i64, i64) -> i64"), &[]);
        for _ in 0..10_000 {
            let (a, b) = (operand(), operand());
            let expected = eval::binary(op, Type::I64, a.into(), b.into());
            assert_eq!(
                guest.call(name, &[a, b]).ok().map(u128::from),
                expected,
                "{name}({a:#x}, {b:#x})"
            );
        }
    }
}
