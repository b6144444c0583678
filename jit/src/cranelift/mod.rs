//! The x86_64 back end: translates a function to Cranelift's IR, and Cranelift's output to `Code`.
//!
//! Cranelift's own optimiser is off. After kjit's passes it doubles the back end's time and gives
//! slower loops, since it moves additions back into them.

mod calls;
mod control;
mod jump_table;
mod memory;
mod output;
mod placement;
mod scalar;
mod spill;
mod steering;
mod switch;
mod translate;
mod vector;

use std::cell::RefCell;
use std::sync::OnceLock;

use cranelift_codegen::Context;
use cranelift_codegen::ir::{self as clif, types};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use kjit_midend::analysis::{ControlFlow, Loop};
use kjit_midend::ir::{Block, CastOp, Function, Module, Slot, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use crate::code::Code;
use output::Tables;

const WORD: clif::Type = types::I64;

/// What the entry block leaves for later instructions.
#[derive(Default)]
struct Incoming {
    result_address: Option<clif::Value>,
    register_save_area: Option<clif::Value>,
    alloca_mark: Option<clif::Value>,
}

/// The state of one function's translation. Each file adds the methods for its instructions.
struct Translator<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: &'a ControlFlow,
    builder: FunctionBuilder<'a>,
    tables: Tables,
    blocks: SecondaryMap<Block, PackedOption<clif::Block>>,
    incoming: Incoming,
    values: SecondaryMap<Value, PackedOption<clif::Value>>,
    slots: SecondaryMap<Slot, PackedOption<clif::StackSlot>>,
    addresses: FxHashMap<Symbol, clif::GlobalValue>,
    current_loop: Option<Loop>,
    /// The addresses and constants that each loop keeps in registers.
    held: FxHashMap<(Loop, Value), clif::Value>,
    steering: steering::Steering,
    uses: SecondaryMap<Value, u32>,
    /// For a `v128`, the lanes that an operation sees in it.
    lanes: SecondaryMap<Value, Option<Type>>,
    wanted_casts: SecondaryMap<Value, Option<CastOp>>,
    /// For a load that has made a cast too, the whole register that it filled.
    loaded: SecondaryMap<Value, Option<(CastOp, clif::Value)>>,
}

/// A condition is a byte that holds 0 or 1.
fn clif_type(ty: Type) -> clif::Type {
    match ty {
        Type::Void | Type::I1 | Type::I8 => types::I8,
        Type::I16 => types::I16,
        Type::I32 => types::I32,
        Type::I64 => types::I64,
        Type::I128 => types::I128,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        Type::V128 => types::I8X16,
    }
}

thread_local! {
    /// Reused, since a new context spends more on allocation than a small function takes to
    /// compile. Boxed, since `native::foreign` puts all of kjit's thread-locals in the static
    /// block, where `dlopen` has under 2 KiB to give.
    static CONTEXT: RefCell<Box<Context>> = RefCell::new(Box::new(Context::new()));
}

pub fn compile(module: &Module, symbol: Symbol) -> Result<Code, String> {
    let (function, isa) = (body(module, symbol)?, host()?);
    CONTEXT.with_borrow_mut(|context| {
        context.clear();
        let tables = translate::function(
            module,
            function,
            &mut context.func,
            &mut FunctionBuilderContext::new(),
            &**isa,
        );
        let compiled = context
            .compile(&**isa, &mut Default::default())
            .map_err(|error| format!("{:?}", error.inner))?;
        let buffer = compiled.buffer.clone();
        output::code(&buffer, &context.func, &tables)
    })
}

/// The function as Cranelift receives it.
pub fn clif_text(module: &Module, symbol: Symbol) -> Result<String, String> {
    let (function, mut clif) = (body(module, symbol)?, cranelift_codegen::ir::Function::new());
    translate::function(
        module,
        function,
        &mut clif,
        &mut FunctionBuilderContext::new(),
        &**host()?,
    );
    clif.srclocs.clear();
    Ok(format!("; {}\n{}", function.name(), clif.display()))
}

fn body(module: &Module, symbol: Symbol) -> Result<&Function, String> {
    module.body(symbol).ok_or_else(|| "it has no body".into())
}

pub(crate) fn host() -> Result<&'static OwnedTargetIsa, String> {
    static ISA: OnceLock<Result<OwnedTargetIsa, String>> = OnceLock::new();
    ISA.get_or_init(configure).as_ref().map_err(String::clone)
}

fn configure() -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        // Faults walk the frames, and arguments on the stack are found through the frame pointer.
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    let mut builder =
        isa::lookup_by_name("x86_64-unknown-linux-gnu").map_err(|error| error.to_string())?;
    if cfg!(target_arch = "x86_64") {
        cranelift_native::infer_native_flags(&mut builder)?;
    }
    builder.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}
