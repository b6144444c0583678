//! Gives meaning to the kernel's annotations for its own sanitizers. Unless those are configured,
//! each is a macro of nothing, or an empty function.

use kjit_midend::checks::Sanitizer;
use kjit_midend::ir::{Builder, Function, Module, Symbol, SymbolData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::support::Routine;
use crate::protocol::Request;

/// Each as `-D` takes it, but for the prefix by which it takes the place of a header's macro.
const WRAPPERS: [&str; 8] = [
    "__no_kasan_or_inline=__kjit_real___no_kasan_or_inline __kjit_unchecked(\"address\")",
    "__no_sanitize_or_inline=__kjit_real___no_sanitize_or_inline __kjit_unchecked(\"address\")",
    "__no_sanitize_address=__kjit_unchecked(\"address\")",
    "__no_sanitize_memory=__kjit_unchecked(\"memory\")",
    "__no_kmsan_checks=__kjit_unchecked(\"memory\")",
    "__signed_wrap=__kjit_unchecked(\"signed-integer-overflow\")",
    "__counted_by(member)=__attribute__((__counted_by__(member)))",
    // Where the counter is checked, the allocating macros set it.
    "__flex_counter(array)=__builtin_counted_by_ref(array)",
];

pub fn macros() -> impl Iterator<Item = String> {
    let unchecked = "__kjit_unchecked(kind)=__attribute__((__no_sanitize__(kind)))".to_owned();
    WRAPPERS.into_iter().map(|wrapper| format!("__kjit_wrap_{wrapper}")).chain([unchecked])
}

/// A call's first two arguments are the request's address and size.
fn meaning(function: &str) -> Option<Request> {
    Some(match function {
        "kmemleak_not_leak" | "kmemleak_ignore" => Request::Keep,
        "kmsan_unpoison_memory" => Request::WriteUnchecked,
        "kasan_disable_current" => Request::Pause,
        "kasan_enable_current" => Request::Resume,
        "kasan_check_read" | "kasan_check_write" => Request::Read,
        _ => return None,
    })
}

pub fn honour_calls(module: &mut Module) {
    let meant = |(symbol, data): (Symbol, &SymbolData)| Some((symbol, meaning(&data.name)?));
    let meanings: FxHashMap<_, _> = module.symbols.iter().filter_map(meant).collect();
    let is_unchecked = |(symbol, data): (Symbol, &SymbolData)| {
        data.attributes().unchecked.has(Sanitizer::Memory).then_some(symbol)
    };
    let unchecked: FxHashSet<_> = module.symbols.iter().filter_map(is_unchecked).collect();
    before_calls(module, |caller, callee, _, arguments| match meanings.get(&callee) {
        // Anywhere else the access that follows is checked by itself.
        Some(Request::Read) if !unchecked.contains(&caller) => Vec::new(),
        request => request.map(|&request| (request, arguments.to_vec())).into_iter().collect(),
    });
}

/// The process's C library initialises memory unseen, so all that it is shown counts as written.
pub fn lend_to_library(module: &mut Module, is_foreign: &dyn Fn(&SymbolData) -> bool) {
    let builtins = super::builtins(module);
    let is_lent = |&symbol: &Symbol| {
        !module.is_defined(symbol)
            && !builtins.contains_key(&symbol)
            && is_foreign(&module.symbols[symbol])
    };
    let foreign: FxHashSet<_> = module.symbols.keys().filter(is_lent).collect();
    before_calls(module, |_, callee, function, arguments| {
        let may_point = |&&value: &&Value| {
            foreign.contains(&callee)
                && function.ty(value) == function.word
                && function.constant(value).is_none()
        };
        arguments.iter().filter(may_point).map(|&value| (Request::Lend, vec![value])).collect()
    });
}

/// `requests` is given the caller and the callee of each direct call, and its arguments.
fn before_calls(
    module: &mut Module,
    requests: impl Fn(Symbol, Symbol, &Function, &[Value]) -> Vec<(Request, Vec<Value>)>,
) {
    let host = Routine::request(module);
    for (caller, function) in module.functions_mut() {
        for index in 0..function.layout.len() {
            let block = function.layout[index];
            for inst in std::mem::take(&mut function[block].insts) {
                let callee = function.direct_callee(inst);
                let wanted =
                    callee.map(|it| requests(caller, it, function, &function[inst].args[1..]));
                for (request, mut operands) in wanted.unwrap_or_default() {
                    let (word, loc) = (function.word, function[inst].loc);
                    operands.retain(|&operand| function.ty(operand).is_int());
                    operands.insert(0, function.int(word, request as i64));
                    operands.resize(4, function.int(word, 0));
                    host.call(&mut Builder::at_end(function, block, loc), &operands);
                }
                function[block].insts.push(inst);
            }
        }
    }
}
