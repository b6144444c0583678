//! Makes kernel code announce what it does with locks, interrupts and preemption.
//!
//! Much of that compiles to nothing: without SMP a spinlock is no code at all, and `might_sleep`
//! is none without a debug option. So the kernel's macros are wrapped, which changes no layout and
//! works in every configuration. What sleeps is a real function, and is announced at its calls.

use kjit_midend::ir::{Builder, Cond, Linkage, Module, Type};

use super::support::Routine;
use crate::protocol::LOCK_EVENT;
use crate::protocol::event::*;

const PLAIN: [(&str, u32); 11] = [
    ("might_sleep", SLEEP),
    ("preempt_disable", PREEMPTION_OFF),
    ("preempt_disable_notrace", PREEMPTION_OFF),
    ("preempt_enable", PREEMPTION_ON),
    ("preempt_enable_notrace", PREEMPTION_ON),
    ("preempt_enable_no_resched", PREEMPTION_ON),
    ("preempt_enable_no_resched_notrace", PREEMPTION_ON),
    ("sched_preempt_enable_no_resched", PREEMPTION_ON),
    ("raw_local_irq_disable", IRQS_OFF),
    ("raw_local_irq_enable", IRQS_ON),
    ("raw_safe_halt", IRQS_ON),
];

/// Definitions, each as `-D` takes it.
pub fn macros() -> Vec<String> {
    let mut macros = vec![
        format!(
            "__kjit_event(event,lock)=({{ extern __attribute__((__regparm__(0))) \
             void {LOCK_EVENT}(int, const volatile void *); \
             {LOCK_EVENT}(event, lock); }})"
        ),
        "__kjit_text(words)=#words".into(),
        // An option that is on is `1`, and one that is off is its own name.
        "__kjit_is_on(option)=(sizeof(__kjit_text(option)) == 2)".into(),
        format!(
            "__kjit_around(event,lock,real)=({{ __kjit_event({OPENS} | (event), lock); real; \
             __kjit_event({CLOSE}, 0); }})"
        ),
    ];
    let mut wrap = |name: &str, params: &str, body: String| {
        macros.push(format!("__kjit_wrap_{name}({params})={body}"))
    };
    for (name, event) in PLAIN {
        wrap(name, "", format!("__kjit_around({event}, 0, __kjit_real_{name}())"));
    }
    wrap("cond_resched", "", format!("(__kjit_event({SLEEP}, 0), __kjit_real_cond_resched())"));
    // Not every save is restored, so flags that turn interrupts on have the last word.
    let restore = format!("{IRQS_RESTORE} | (arch_irqs_disabled_flags(flags) ? 0 : {IRQS_ON})");
    for (name, event) in
        [("raw_local_irq_save", IRQS_SAVE.to_string()), ("raw_local_irq_restore", restore)]
    {
        wrap(name, "flags", format!("__kjit_around({event}, 0, __kjit_real_{name}(flags))"));
    }
    for (suffix, event) in [
        ("held", ASSERT_HELD),
        ("held_once", ASSERT_HELD),
        ("held_read", ASSERT_HELD),
        ("held_write", ASSERT_HELD | EXCLUSIVE),
        ("not_held", ASSERT_NOT_HELD),
    ] {
        wrap(&format!("lockdep_assert_{suffix}"), "lock", format!("__kjit_event({event}, lock)"));
    }
    // The argument names one of lockdep's objects, which do not exist. SRCU has macros of its own.
    for (name, event) in [
        ("rcu_lock_acquire", RCU_ENTER),
        ("rcu_try_lock_acquire", RCU_ENTER),
        ("rcu_lock_release", RCU_LEAVE),
    ] {
        let is_plain_rcu = "!__builtin_strcmp(#map, \"&rcu_lock_map\") || \
            !__builtin_strcmp(#map, \"&rcu_bh_lock_map\") || \
            !__builtin_strcmp(#map, \"&rcu_sched_lock_map\")";
        wrap(name, "map", format!("({{ if ({is_plain_rcu}) __kjit_event({event}, 0); }})"));
    }

    for (family, kind) in [("raw_spin", SPINS), ("write", SPINS), ("read", SPINS | SHARED)] {
        let forms = [
            ("lock", "", ACQUIRE),
            ("lock_bh", "", ACQUIRE | SOFTIRQS_OFF),
            ("lock_irq", "", ACQUIRE | IRQS_OFF),
            ("lock_irq_disable", "", ACQUIRE | IRQS_SAVE),
            ("unlock_irq_enable", "", RELEASE | IRQS_RESTORE),
            ("lock_irqsave", ",a", ACQUIRE | IRQS_SAVE),
            ("lock_nested", ",a", ACQUIRE),
            ("lock_nest_lock", ",a", ACQUIRE | TRIED),
            ("lock_irqsave_nested", ",a,b", ACQUIRE | IRQS_SAVE),
            ("unlock", "", RELEASE),
            ("unlock_bh", "", RELEASE | SOFTIRQS_ON),
            ("unlock_irq", "", RELEASE | IRQS_ON),
            ("unlock_irqrestore", ",a", RELEASE | IRQS_RESTORE),
        ];
        // The lock is evaluated once, under a name that nested wrappers do not share.
        let with_lock = |name: &str, rest: String| {
            format!("({{ __auto_type __kjit_{name} = (lock); {rest}; }})")
        };
        // Under `PREEMPT_RT` these mask nothing, and are announced at the functions that they call.
        let is_call = if family == "raw_spin" { "0" } else { "__kjit_is_on(CONFIG_PREEMPT_RT)" };
        let with_size =
            |event: u32, name: &str| format!("{event} | (sizeof(*__kjit_{name}) ? 0 : {EMPTY})");
        for (form, more, event) in forms {
            let name = format!("{family}_{form}");
            let event = with_size(event | kind, &name);
            let real = format!("__kjit_real_{name}(__kjit_{name}{more})");
            let around = format!("__kjit_around({event}, __kjit_{name}, {real})");
            let body = with_lock(&name, format!("if ({is_call}) {{ {real}; }} else {around}"));
            wrap(&name, &format!("lock{more}"), body);
        }
        let attempts = [
            ("trylock", "", 0),
            ("trylock_bh", "", SOFTIRQS_OFF),
            ("trylock_irq", "", IRQS_OFF),
            ("trylock_irq_disable", "", IRQS_SAVE),
            ("trylock_irqsave", ",a", IRQS_SAVE),
        ];
        for (form, more, irqs) in attempts {
            let name = format!("{family}_{form}");
            let event = with_size(ACQUIRE | TRIED | irqs | kind, &name);
            let real = format!("__kjit_real_{name}(__kjit_{name}{more})");
            let attempt = format!(
                "int __kjit_got; \
                 __kjit_around(0, 0, __kjit_got = {real}); \
                 if (__kjit_got) __kjit_event({event}, __kjit_{name}); __kjit_got"
            );
            wrap(&name, &format!("lock{more}"), with_lock(&name, attempt));
        }
    }
    macros
}

/// What a call of one of the kernel's functions means. A lock is its first argument, or follows a count.
#[derive(Clone, Copy)]
enum Meaning {
    Always(u32),
    /// It returns zero if it got the lock.
    Interruptible(u32),
    /// It returns zero if it did not.
    Tried(u32),
}

fn meaning(name: &str) -> Option<Meaning> {
    use Meaning::*;
    const NOTED: u32 = ACQUIRE | TRIED | EMPTY;
    // A subclass matters only to a checker that goes by classes.
    Some(match name.strip_suffix("_nested").unwrap_or(name) {
        "mutex_lock" | "mutex_lock_io" | "down_write" | "rt_mutex_lock" => Always(ACQUIRE),
        "down_read" => Always(ACQUIRE | SHARED),
        "mutex_lock_interruptible" | "mutex_lock_killable" | "_mutex_lock_killable" => {
            Interruptible(ACQUIRE)
        }
        "down_write_killable" | "rt_mutex_lock_interruptible" => Interruptible(ACQUIRE),
        "down_read_killable" | "down_read_interruptible" => Interruptible(ACQUIRE | SHARED),
        "mutex_trylock" | "down_write_trylock" | "rt_mutex_trylock" => Tried(ACQUIRE | TRIED),
        "down_read_trylock" => Tried(ACQUIRE | TRIED | SHARED),
        "rt_spin_lock" | "rt_write_lock" => Always(ACQUIRE | SPINS),
        "rt_read_lock" => Always(ACQUIRE | SPINS | SHARED),
        "rt_spin_trylock" | "rt_write_trylock" => Tried(ACQUIRE | TRIED | SPINS),
        "rt_read_trylock" => Tried(ACQUIRE | TRIED | SPINS | SHARED),
        "rt_spin_unlock" | "rt_read_unlock" | "rt_write_unlock" => Always(RELEASE | SPINS),
        // These are made to be taken in any order.
        "ww_mutex_lock" | "ww_mutex_lock_interruptible" => Interruptible(ACQUIRE | TRIED),
        "ww_mutex_trylock" => Tried(ACQUIRE | TRIED),
        // These exclude nobody, or are made of other locks. They count only for assertions.
        "local_lock_acquire" | "local_trylock_acquire" | "percpu_down_write" => Always(NOTED),
        "percpu_down_read" | "percpu_down_read_freezable" => Always(NOTED | SHARED),
        "percpu_down_read_trylock" => Tried(NOTED | SHARED),
        "srcu_read_lock" | "srcu_read_lock_fast" | "srcu_read_lock_fast_updown" => Always(NOTED),
        "srcu_read_unlock"
        | "srcu_read_unlock_fast"
        | "srcu_read_unlock_fast_updown"
        | "local_lock_release"
        | "percpu_up_read"
        | "percpu_up_write" => Always(RELEASE),
        "local_bh_disable" => Always(SOFTIRQS_OFF),
        "local_bh_enable" | "local_bh_enable_ip" => Always(SOFTIRQS_ON),
        "downgrade_write" => Always(DOWNGRADE),
        "ww_mutex_unlock" => Always(RELEASE),
        "atomic_dec_and_mutex_lock" => Tried(ACQUIRE),
        "mutex_unlock" | "up_read" | "up_write" | "rt_mutex_unlock" => Always(RELEASE),
        "msleep" | "msleep_interruptible" | "usleep_range" | "usleep_range_state" => Always(SLEEP),
        "down" | "down_interruptible" | "down_killable" | "down_timeout" => Always(SLEEP),
        "schedule" | "synchronize_rcu" | "synchronize_srcu" | "rcu_barrier" => Always(SLEEP),
        "flush_work" | "cancel_work_sync" | "cancel_delayed_work_sync" => Always(SLEEP),
        "kthread_stop" | "vmalloc" | "vmalloc_noprof" | "vzalloc" | "vzalloc_noprof" => {
            Always(SLEEP)
        }
        _ if name.starts_with("schedule_timeout") || name.starts_with("wait_for_completion") => {
            Always(SLEEP)
        }
        _ => return None,
    })
}

/// How the names begin of those that the headers define.
const INLINE: [&str; 3] = ["local_", "percpu_", "srcu_"];

pub fn announce_calls(module: &mut Module) {
    let known = module.symbols.iter().filter(|(_, data)| {
        data.linkage != Linkage::Internal || INLINE.iter().any(|start| data.name.starts_with(start))
    });
    let meanings: rustc_hash::FxHashMap<_, _> = known
        .filter_map(|(symbol, data)| {
            Some((symbol, (meaning(&data.name)?, 1 + usize::from(data.name.contains("dec_and")))))
        })
        .collect();
    if meanings.is_empty() {
        return;
    }
    let params = [Type::I32, module.target.word()];
    let announce = Routine::declare(module, LOCK_EVENT, &params, Type::Void);
    for (symbol, function) in module.functions_mut() {
        // One of these that is built on another must not count twice.
        if meanings.contains_key(&symbol) {
            continue;
        }
        for block in function.layout.clone() {
            for inst in std::mem::take(&mut function[block].insts) {
                let meaning = function.direct_callee(inst).and_then(|callee| meanings.get(&callee));
                let (loc, args) = (function[inst].loc, function[inst].args.clone());
                let mut code = Builder::at_end(function, block, loc);
                let Some(&(meaning, place)) = meaning else {
                    function[block].insts.push(inst);
                    continue;
                };
                let (none, lock) = (code.bits(Type::I32, 0), args.get(place).copied());
                let lock = lock.filter(|&lock| code.ty(lock).is_int()).unwrap_or(none);
                if let Meaning::Always(event) | Meaning::Interruptible(event) = meaning {
                    let event = code.bits(Type::I32, event.into());
                    announce.call(&mut code, &[event, lock]);
                }
                code.function[block].insts.push(inst);
                let afterwards = match meaning {
                    Meaning::Interruptible(_) => RELEASE,
                    Meaning::Tried(event) => event,
                    Meaning::Always(_) => continue,
                };
                if code.ty(inst).is_int() {
                    let (is_nonzero, event) = (
                        code.compare_const(Cond::Ne, inst, 0),
                        code.bits(Type::I32, afterwards.into()),
                    );
                    let event = code.select(is_nonzero, event, none);
                    announce.call(&mut code, &[event, lock]);
                }
            }
        }
    }
}
