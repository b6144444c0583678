//! The few primitives that their instructions do not reveal: `readl` is a plain load, and `current`
//! a plain register. They are known by their names, which are the kernel's interface to drivers and
//! do not change.

use kjit_midend::ir::{Builder, Function, Op, Replacements, Terminator, Type, Value};

use super::runtime::{Hook, Imports};

const TASK_POINTERS: &[&str] =
    &["__current", "const_current_task", "const_pcpu_hot", "cpu_tasks", "current_task", "pcpu_hot"];
/// With their widths in bytes.
const REGISTERS: &[(Hook, u32, [&str; 3])] = &[
    (Hook::ReadRegister, 1, ["readb", "__readb", "__raw_readb"]),
    (Hook::ReadRegister, 2, ["readw", "__readw", "__raw_readw"]),
    (Hook::ReadRegister, 4, ["readl", "__readl", "__raw_readl"]),
    (Hook::ReadRegister, 8, ["readq", "__readq", "__raw_readq"]),
    (Hook::WriteRegister, 1, ["writeb", "__writeb", "__raw_writeb"]),
    (Hook::WriteRegister, 2, ["writew", "__writew", "__raw_writew"]),
    (Hook::WriteRegister, 4, ["writel", "__writel", "__raw_writel"]),
    (Hook::WriteRegister, 8, ["writeq", "__writeq", "__raw_writeq"]),
];

/// If the function is one of them, makes it call the runtime instead.
pub fn replace(function: &mut Function, imports: &mut Imports) -> bool {
    let entry = function.entry();
    let params = function[entry].params.clone();
    let Some((hook, bytes)) = recognise(function, imports) else { return false };
    let loc =
        function.insts().next().map_or(function[entry].terminator_loc, |inst| function[inst].loc);
    let bytes = function.int(Type::I64, bytes.into());
    let arguments: Vec<Value> = match (hook, &params[..]) {
        (Hook::Current | Hook::ThreadInfo, []) => Vec::new(),
        (Hook::ReadRegister | Hook::LoadZeroPadded, &[address]) => vec![address, bytes],
        (Hook::WriteRegister, &[value, address]) => vec![address, bytes, value],
        _ => return false,
    };
    let result_type = function.signature.result_type();
    if result_type.is_float() || params.iter().any(|&param| function.ty(param).is_float()) {
        return false;
    }

    function.layout.truncate(1);
    function[entry].insts.clear();
    let mut builder = Builder::at_end(function, entry, loc);
    let result = imports.call(&mut builder, hook, &arguments);
    let result = (result_type != Type::Void).then(|| builder.resize(result, result_type, false));
    function[entry].terminator = Terminator::Return(result);
    true
}

fn recognise(function: &Function, imports: &Imports) -> Option<(Hook, u32)> {
    let name = &**function.name();
    let found = match name {
        "get_current" => (Hook::Current, 0),
        // User-mode Linux masks the address of a local, which it hides with an empty `asm`.
        "current_thread_info"
            if function.insts().any(|it| matches!(function[it].op, Op::Asm(_))) =>
        {
            return Some((Hook::ThreadInfo, 0));
        }
        "load_unaligned_zeropad" => (Hook::LoadZeroPadded, function.word.bytes()),
        _ => REGISTERS.iter().find(|row| row.2.contains(&name)).map(|row| (row.0, row.1))?,
    };
    // A function of the user's own that shares the name keeps its body.
    let is_the_kernels = function.insts().any(|inst| match &function[inst].op {
        Op::Asm(asm) => !asm.is_empty(),
        Op::Load(access) | Op::Store(access) => access.volatile && name.starts_with("__raw_"),
        _ => false,
    });
    let reads_the_task =
        function.uses().any(|used| imports.is_extern(function, used, TASK_POINTERS));
    (is_the_kernels || reads_the_task).then_some(found)
}

/// No timer interrupt updates `jiffies`, so each read of it asks the runtime's clock.
pub fn replace_reads_of_jiffies(function: &mut Function, imports: &mut Imports) {
    let mut reads = Replacements::default();
    for block in function.layout.clone() {
        let mut insts = Vec::with_capacity(function[block].insts.len());
        for inst in std::mem::take(&mut function[block].insts) {
            let data = &function[inst];
            let (ty, loc) = (data.ty, data.loc);
            if matches!(data.op, Op::Load(_))
                && ty.is_int()
                && imports.is_extern(function, data.args[0], &["jiffies", "jiffies_64"])
            {
                let mut builder = Builder::into_list(function, &mut insts, loc);
                let ticks = imports.call(&mut builder, Hook::Jiffies, &[]);
                reads.insert(inst, builder.resize(ticks, ty, false));
            } else {
                insts.push(inst);
            }
        }
        function[block].insts = insts;
    }
    reads.apply(function);
}
