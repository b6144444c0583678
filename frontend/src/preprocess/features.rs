//! What `__has_attribute` and `__has_builtin` answer, so that headers take the paths that they take
//! with the user's compiler.
//!
//! In a list, `name:15` is a name that the compiler knows from version 15 on.

use kjit_midend::target::Target;

/// The compiler that kjit answers for, with its major version.
#[derive(Clone, Copy)]
pub enum Compiler {
    Gcc(u32),
    Clang(u32),
}

const ATTRIBUTES: &str = "alias aligned alloc_align alloc_size always_inline artificial \
    assume_aligned cleanup cold common const constructor deprecated destructor error fallthrough \
    flatten format format_arg gnu_inline hot ifunc leaf malloc may_alias mode naked \
    no_address_safety_analysis no_instrument_function no_profile_instrument_function no_sanitize \
    no_sanitize_address no_sanitize_thread no_split_stack no_stack_protector nocf_check nocommon \
    noinline nonnull noreturn nothrow packed patchable_function_entry pure retain returns_nonnull \
    returns_twice section sentinel target target_clones tls_model transparent_union unavailable \
    uninitialized unused used vector_size visibility warn_unused warn_unused_result warning weak \
    weakref";

const GCC_ATTRIBUTES: &str = "access copy designated_init externally_visible interrupt no_icf \
    no_reorder no_sanitize_coverage no_sanitize_undefined no_stack_limit noclone noinit noipa \
    nonstring noplt optimize persistent scalar_storage_order simd stack_protect symver \
    tainted_args volatile warn_if_not_aligned zero_call_used_regs assume:13 strict_flex_array:13 \
    counted_by:15";

const CLANG_ATTRIBUTES: &str = "address_space annotate assume btf_decl_tag btf_type_tag \
    diagnose_as_builtin diagnose_if disable_sanitizer_instrumentation disable_tail_calls \
    enum_extensibility flag_enum minsize no_builtin no_thread_safety_analysis nodebug noderef \
    noescape nomerge not_tail_called optnone overloadable pass_dynamic_object_size \
    pass_object_size preserve_all preserve_most no_randomize_layout:15 randomize_layout:15 \
    zero_call_used_regs:15 counted_by:18 nonstring:21";

/// Each is written after `__builtin_`.
const BUILTINS: &str = "complex convertvector shufflevector add_overflow alloca \
    alloca_with_align assume_aligned bswap16 bswap32 \
    bswap64 choose_expr classify_type clrsb clrsbl clrsbll clz clzl clzll constant_p ctz ctzl \
    ctzll dynamic_object_size expect expect_with_probability extract_return_addr fpclassify \
    frame_address huge_val huge_valf huge_vall inf inff infl isfinite isgreater isgreaterequal \
    isinf_sign isless islessequal islessgreater isnormal isunordered mul_overflow object_size \
    offsetof parity parityl parityll popcount popcountl popcountll prefetch return_address \
    sadd_overflow saddl_overflow saddll_overflow smul_overflow smull_overflow smulll_overflow \
    ssub_overflow ssubl_overflow ssubll_overflow sub_overflow trap types_compatible_p \
    uadd_overflow uaddl_overflow uaddll_overflow umul_overflow umull_overflow umulll_overflow \
    unreachable usub_overflow usubl_overflow usubll_overflow va_copy va_end va_start";

const GCC_BUILTINS: &str = "shuffle add_overflow_p has_attribute isdigit mul_overflow_p \
    speculation_safe_value sub_overflow_p counted_by_ref:15";

const CLANG_BUILTINS: &str = "assume counted_by_ref:20";

/// These are builtins with or without `__builtin_`.
const LIBRARY: &str = "abort abs bcmp bzero calloc copysign copysignf exit fabs fabsf fabsl ffs \
    ffsl ffsll free isinf isnan labs llabs malloc memchr memcmp memcpy memmove mempcpy memset nan \
    nanf nanl printf putchar puts realloc signbit snprintf sprintf sqrt sqrtf stpcpy strcat strchr \
    strcmp strcpy strcspn strlen strncat strncmp strncpy strnlen strpbrk strrchr strspn strstr";

/// Each is written after `__atomic_`.
const ATOMIC: &str = "add_fetch always_lock_free and_fetch clear compare_exchange \
    compare_exchange_n exchange exchange_n fetch_add fetch_and fetch_nand fetch_or fetch_sub \
    fetch_xor is_lock_free load load_n nand_fetch or_fetch signal_fence store store_n sub_fetch \
    test_and_set thread_fence xor_fetch";

/// Each is written after `__sync_`.
const SYNC: &str = "add_and_fetch and_and_fetch bool_compare_and_swap fetch_and_add fetch_and_and \
    fetch_and_nand fetch_and_or fetch_and_sub fetch_and_xor lock_release lock_test_and_set \
    nand_and_fetch or_and_fetch sub_and_fetch synchronize val_compare_and_swap xor_and_fetch";

pub fn has_attribute(compiler: Compiler, target: Target, name: &str) -> bool {
    let name = name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name);
    lists(ATTRIBUTES, name)
        || compiler.lists(GCC_ATTRIBUTES, CLANG_ATTRIBUTES, name)
        || lists(target.attributes, name)
}

pub fn has_builtin(compiler: Compiler, name: &str) -> bool {
    let is_own = |rest| compiler.lists(GCC_BUILTINS, CLANG_BUILTINS, rest);
    name.strip_prefix("__builtin_").is_some_and(is_own)
        || [
            ("__builtin_", BUILTINS),
            ("__builtin_", LIBRARY),
            ("", LIBRARY),
            ("__atomic_", ATOMIC),
            ("__sync_", SYNC),
        ]
        .into_iter()
        .any(|(prefix, list)| name.strip_prefix(prefix).is_some_and(|rest| lists(list, rest)))
}

impl Compiler {
    fn lists(self, for_gcc: &str, for_clang: &str, name: &str) -> bool {
        let (list, version) = match self {
            Compiler::Gcc(version) => (for_gcc, version),
            Compiler::Clang(version) => (for_clang, version),
        };
        let mut entries =
            list.split(' ').map(|entry| entry.split_once(':').unwrap_or((entry, "0")));
        entries.any(|(listed, since)| {
            listed == name && since.parse().is_ok_and(|since| version >= since)
        })
    }
}

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
