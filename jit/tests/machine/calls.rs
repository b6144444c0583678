//! Values cross between the host and the guest intact, in both directions.

use std::sync::Arc;

use kjit_jit::{Binding, Call, Fault, HostFunction, Program, VaList, Value};
use kjit_midend::ir::{AbiType, Signature, Type};
use kjit_midend::target::Target;

use crate::support::{Guest, module, options};

const TYPES: [&str; 12] = [
    "i8 signext",
    "i16 zeroext",
    "i32",
    "i64",
    "f32",
    "f64",
    "size 3 align 1 [0: i8, 1: i8, 2: i8]",
    "size 8 align 4 [0: i32, 4: f32]",
    "size 16 align 8 [0: f64, 8: i64]",
    "size 12 align 4 [0: f32, 4: f32, 8: f32]",
    "size 40 align 8 []",
    "i128",
];

/// The IR of `@f`, which passes its arguments on to `@host` and returns the result.
fn relay(target: Target, random: &mut fastrand::Rng) -> String {
    let types = &TYPES[..TYPES.len() - usize::from(target != Target::X86_64)];
    let params: Vec<&str> =
        (0..random.usize(..12)).map(|_| types[random.usize(..types.len())]).collect();
    let result = types[random.usize(..types.len())];
    let convention = if target == Target::I686 {
        ["", " regparm 3 reg_struct_return"][random.usize(..2)]
    } else {
        ""
    };
    let signature = format!("({}) -> {result}{convention}", params.join(", "));

    let in_memory = result.starts_with("size");
    let value_type = |ty: &'static str| {
        if ty.starts_with("size") { "word" } else { ty.split(' ').next().unwrap() }
    };
    let values =
        || in_memory.then_some(result).into_iter().chain(params.iter().copied()).enumerate();
    let declared =
        values().map(|(n, ty)| format!("v{n}: {}", value_type(ty))).collect::<Vec<_>>().join(", ");
    let entry = if declared.is_empty() { "entry".into() } else { format!("entry({declared})") };
    let call = format!(
        "call {signature} @host{}",
        values().map(|(n, _)| format!(", v{n}")).collect::<String>()
    );
    let body = if in_memory {
        format!("{call}\n return")
    } else {
        format!("r: {} = {call}\n return r", value_type(result))
    };
    format!("function @host{signature}\nfunction @f{signature} {{\n{entry}:\n {body}\n}}")
}

fn random_value(ty: &AbiType, random: &mut fastrand::Rng) -> Value {
    match ty {
        // Never a NaN, which x87 would change.
        AbiType::Scalar { ty, .. } if ty.is_float() => {
            Value::Bits(random.u128(..) & ty.mask() & !(ty.sign_bit() >> 1))
        }
        AbiType::Scalar { ty, .. } => Value::Bits(random.u128(..) & ty.mask()),
        AbiType::Aggregate(aggregate) => {
            Value::Bytes((0..aggregate.size).map(|_| random.u8(..)).collect())
        }
    }
}

#[test]
fn random_signatures_pass_through_the_guest() {
    let random = &mut fastrand::Rng::with_seed(1);
    for target in Target::ALL {
        for _ in 0..150 {
            let source = relay(target, random);
            let module = module(target, &source);
            let function = module.find("f").unwrap();
            let signature = module.body(function).unwrap().signature.clone();
            let args: Arc<[Value]> =
                signature.params.iter().map(|ty| random_value(ty, random)).collect();
            let result = random_value(signature.result.as_ref().unwrap(), random);
            let (expected, reply) = (args.clone(), result.clone());
            let host = HostFunction::new("host", signature.clone(), move |call| {
                assert_eq!(call.args(), &*expected);
                Ok(reply.clone())
            });
            let program =
                Program::load(&module, &options(), &mut |_, _| Binding::Function(host.clone()))
                    .unwrap();
            let outcome = program.call(program.address(function).unwrap(), &signature, &args);
            assert_eq!(
                outcome.map_err(|fault| fault.to_string()),
                Ok(result),
                "{target}: {source}"
            );
        }
    }
}

/// Adds up `count` rounds of an `int`, a `long long` and a `double`.
fn sum(count: u64, mut list: VaList) -> Result<Value, Fault> {
    let mut total = 0;
    for _ in 0..count {
        total += list.arg(Type::I32)?
            + list.arg(Type::I64)?
            + f64::from_bits(list.arg(Type::F64)? as u64) as u128;
    }
    Ok(Value::Bits(total))
}

#[test]
fn host_functions_read_variadic_arguments_and_va_lists() {
    for target in Target::ALL {
        let list = if target == Target::X86_64 { "add $list, 0word" } else { "load.4 $list" };
        let source = format!(
            "function retained @sum(i32, ...) -> i64
            function @vsum(i32, word) -> i64
            function @through_list(i32, ...) -> i64 {{
                slot list size 24 align 8
            entry(count: i32):
                va_start $list
                list: word = {list}
                total: i64 = call (i32, word) -> i64 @vsum, count, list
                return total
            }}"
        );
        let direct = |call: &Call| sum(call.word(0), call.variadic());
        let listed =
            |call: &Call| sum(call.word(0), VaList::from_guest(call.program(), call.word(1))?);
        let guest = Guest::load(target, &source, &[("sum", direct), ("vsum", listed)]);
        let types = [&[Type::I32][..], &[Type::I32, Type::I64, Type::F64].repeat(10)].concat();
        let signature = Signature { fixed: Some(1), ..Signature::of_scalars(&types, Type::I64) };
        let args = [&[10][..], &[1, 1 << 40, 300f64.to_bits()].repeat(10)].concat();
        for name in ["sum", "through_list"] {
            let total = guest.program.entry(guest.address(name), &signature).call_words(&args);
            assert_eq!(total.unwrap(), 10 * (301 + (1 << 40)), "{target}: {name}");
        }
    }
}

#[test]
fn closures_become_function_pointers_and_call_back_in() {
    let source = "function @apply(word, i32) -> i32 {
        entry(function: word, x: i32):
            y: i32 = call (i32) -> i32 function, x
            z: i32 = add y, x
            return z
        }";
    for target in Target::ALL {
        let guest = Guest::load(target, source, &[]);
        let (apply, signature) =
            (guest.address("apply"), Signature::of_scalars(&[Type::I32], Type::I32));
        let mut pointer =
            guest.program.function_pointer(HostFunction::new("id", signature.clone(), |call| {
                assert_eq!(call.sites()[0].to_string(), "`apply` at test.c:1:1");
                Ok(call.word(0).into())
            }));
        // Enough of them to need a second page of stubs.
        for _ in 0..70 {
            let (inner, apply_signature) = (pointer.unwrap(), guest.signature("apply"));
            let body = move |call: &Call| {
                call.program().call(apply, &apply_signature, &[inner.into(), call.word(0).into()])
            };
            pointer =
                guest.program.function_pointer(HostFunction::new("again", signature.clone(), body));
        }
        assert_eq!(guest.call("apply", &[pointer.unwrap(), 3]).unwrap(), 3 * 72, "{target}");
    }
}

#[test]
#[allow(unsafe_code)]
fn the_host_gives_a_bare_pointer() {
    let source = "function @twice(i32) -> i32
        function @f(i32) -> i32 {\nentry(x: i32):
        y: i32 = call (i32) -> i32 @twice, x\n return y\n}";
    for target in Target::ALL {
        let guest = Guest::load(target, source, &[("twice", |call| Ok((2 * call.word(0)).into()))]);
        let entry = guest.program.entry(guest.address("f"), &guest.signature("f"));
        // SAFETY: that is the function's type, and its program is alive.
        let result = entry
            .bare::<unsafe extern "C" fn(i32) -> i32>()
            .map(|function| unsafe { function(21) });
        assert_eq!(result, (target == Target::X86_64).then_some(42));
    }
}

#[test]
fn the_mem_functions_agree_with_slices() {
    let random = &mut fastrand::Rng::with_seed(2);
    let plain = Target::ALL.into_iter().map(|target| (target, ""));
    for (target, convention) in
        plain.chain([(Target::I686, " regparm 3"), (Target::I686, " regparm 1")])
    {
        let declare =
            |name| format!("function retained @{name}(word, word, word) -> i32{convention}\n");
        let guest =
            Guest::load(target, &["memmove", "memset", "memcmp"].map(declare).concat(), &[]);
        let base = guest.program.allocate(300, 1).unwrap();
        let mut model: Vec<u8> = (0..300).map(|_| random.u8(..)).collect();
        guest.program.write(base, &model).unwrap();
        for _ in 0..300 {
            let (to, from, length) =
                (random.usize(..150), random.usize(..150), random.usize(..150) >> random.u32(..5));
            let args = [base + to as u64, base + from as u64, length as u64];
            let compare = |model: &[u8]| {
                let order = (guest.call("memcmp", &args).unwrap() as i32).cmp(&0);
                assert_eq!(
                    order,
                    model[to..][..length].cmp(&model[from..][..length]),
                    "{target}{convention}"
                );
            };
            compare(&model);
            assert_eq!(guest.call("memmove", &args).unwrap(), args[0] & 0xffff_ffff);
            model.copy_within(from..from + length, to);
            compare(&model);
            if random.u8(..8) == 0 {
                assert_eq!(guest.call("memset", &args).unwrap(), args[0] & 0xffff_ffff);
                model[to..][..length].fill(args[1] as u8);
            }
            assert_eq!(guest.program.read_bytes(base, 300).unwrap(), model, "{target}{convention}");
            let changed = random.usize(..290);
            random.fill(&mut model[changed..][..10]);
            guest.program.write(base, &model).unwrap();
        }
    }
}

#[test]
fn allocations_are_zeroed_aligned_and_apart() {
    let random = &mut fastrand::Rng::with_seed(3);
    for target in Target::ALL {
        let program = Guest::load(target, "", &[]).program;
        let mut live: Vec<(u64, u64, u8)> = Vec::new();
        for mark in 1..=255 {
            let (size, align) = (random.u64(..100_000) >> random.u32(..16), 1 << random.u32(..15));
            let address = program.allocate(size, align).unwrap();
            assert_eq!(
                (address % align.max(16), program.allocation_size(address)),
                (0, Some(size))
            );
            assert_eq!(program.read_bytes(address, size).unwrap(), vec![0; size as usize]);
            program.fill(address, mark, size).unwrap();
            live.push((address, size, mark));
            if random.bool() {
                let (address, size, mark) = live.swap_remove(random.usize(..live.len()));
                assert_eq!(program.read_bytes(address, size).unwrap(), vec![mark; size as usize]);
                program.free(address).unwrap();
                assert!(program.free(address).is_err());
            }
        }
    }
}
