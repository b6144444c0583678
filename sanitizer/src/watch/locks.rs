//! What each thread holds, and in which orders locks have been taken.
//!
//! Order goes by the lock itself and not by its class, so nesting two of one kind needs no
//! annotation, and what is reported is a cycle among real locks.

use std::thread::ThreadId;

use kjit_jit::{Fault, Program, Violation};
use kjit_midend::checks::Sanitizer;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Kind, Objects};
use crate::blame::{Trace, caller_sites};
use crate::protocol::event::*;
use crate::this_thread;

/// An address, and the serial number of the block that holds it.
type Identity = (u64, u64);

#[derive(Default)]
pub struct Locks {
    threads: FxHashMap<ThreadId, Context>,
    /// What was held before a test began, or was left by a call from the runtime.
    inherited: Vec<Held>,
    /// For each lock, those that were taken while it was held, and where that first happened.
    taken_under: FxHashMap<Identity, Vec<(Identity, Trace)>>,
}

#[derive(Default)]
struct Context {
    held: Vec<Held>,
    /// Where each open section began.
    rcu: Vec<Start>,
    preemption: Vec<Start>,
    softirqs: Vec<Start>,
    irqs_off: Option<Start>,
    /// The level of the timer's or RCU's callback that is running.
    handler: Option<u32>,
    saved_irqs: Vec<Option<Start>>,
    /// How many wrapped operations the thread is inside.
    depth: u32,
}

struct Held {
    address: u64,
    /// `None` in memory that is not watched.
    identity: Option<Identity>,
    flags: u32,
    taken: Start,
}

impl Held {
    /// Every kind of lock is free while its first word is zero.
    fn force_open(&self, program: &Program) {
        if self.flags & EMPTY == 0 {
            let size = if self.flags & SPINS == 0 { program.target().word().bytes() } else { 4 };
            _ = program.write_unguarded(self.address, &[0; 8][..size as usize]);
        }
    }
}

#[derive(Clone)]
struct Start {
    trace: Trace,
    /// Code that the runtime calls meanwhile is at a deeper level. In a kernel it would have run at
    /// another time, as an initcall does, so it is not inside the section.
    level: u32,
}

impl Start {
    fn now(program: &Program) -> Start {
        Start { trace: program.callers(), level: program.host_depth() }
    }

    fn surrounds(&self, program: &Program) -> bool {
        self.level >= program.host_depth()
    }
}

fn name(objects: &Objects, lock: u64) -> String {
    match objects.holding(lock) {
        Some((start, object)) if let Kind::Global { name, .. } = &object.kind => match lock - start
        {
            0 => format!("`{name}`"),
            offset => format!("the lock at offset {offset} of `{name}`"),
        },
        Some(_) if let Some(found) = objects.find(lock) => {
            format!("the lock at {}", found.place(lock))
        }
        _ => "a lock".into(),
    }
}

fn misuse(message: String) -> Violation {
    Violation::new(Sanitizer::Locking, message)
}

fn blame(program: &Program, violation: Violation) -> Fault {
    violation.at(caller_sites(program, &program.callers()))
}

impl Locks {
    fn context(&mut self) -> &mut Context {
        self.threads.entry(this_thread()).or_default()
    }

    /// A call from the runtime may end in the middle, as an initcall does that needs what kjit
    /// lacks. The code that was running around it is not to blame.
    fn forget_levels_past(&mut self, level: u32) {
        let context = self.threads.entry(this_thread()).or_default();
        self.inherited.extend(context.held.extract_if(.., |held| held.taken.level > level));
        context.rcu.retain(|start| start.level <= level);
        context.preemption.retain(|start| start.level <= level);
        context.softirqs.retain(|start| start.level <= level);
        context.irqs_off.take_if(|start| start.level > level);
    }

    pub fn abandon_callee(&mut self, program: &Program) {
        let level = program.host_depth();
        let is_left = |held: &mut Held| held.taken.level > level && held.flags & SPINS != 0;
        self.context().held.extract_if(.., is_left).for_each(|held| held.force_open(program));
        self.forget_levels_past(level);
    }

    pub fn event(
        &mut self,
        (program, objects): (&Program, &Objects),
        event: u32,
        lock: u64,
    ) -> Result<(), Fault> {
        self.forget_levels_past(program.host_depth());
        let context = self.context();
        if event & ACTION == CLOSE {
            context.depth = context.depth.saturating_sub(1);
            return Ok(());
        }
        if context.depth == 0 {
            self.act((program, objects), event, lock)?;
        }
        self.context().depth += u32::from(event & OPENS != 0);
        Ok(())
    }

    fn act(
        &mut self,
        (program, objects): (&Program, &Objects),
        event: u32,
        lock: u64,
    ) -> Result<(), Fault> {
        let fail = |problem: &str| {
            Err(blame(program, misuse(problem.replace("{}", &name(objects, lock)))))
        };
        let is_inherited = self.inherited.iter().any(|held| held.address == lock);
        let context = self.context();
        let is_meant = |held: &Held| {
            held.address == lock && (event & ACTION != RELEASE || (held.flags ^ event) & SPINS == 0)
        };
        let held = context.held.iter().rposition(is_meant);
        match (event & ACTION, held) {
            (ACQUIRE, _) => self.acquire((program, objects), event, lock)?,
            (RELEASE, Some(index)) => drop(context.held.remove(index)),
            // Some locks may be released by another task than took them.
            (RELEASE, None) => {
                let others = self.threads.values_mut().map(|it| &mut it.held);
                let take = |held: &mut Vec<Held>| held.extract_if(.., |it| is_meant(it)).next();
                if others.chain([&mut self.inherited]).find_map(take).is_none() {
                    return fail("unlock of {}, which is not held");
                }
            }
            (ASSERT_HELD, None) if !is_inherited => {
                return fail("`lockdep_assert_held` fails: {} is not held");
            }
            (ASSERT_HELD, Some(index))
                if event & EXCLUSIVE != 0 && context.held[index].flags & SHARED != 0 =>
            {
                return fail("`lockdep_assert_held_write` fails: {} is held only for reading");
            }
            (DOWNGRADE, Some(index)) => context.held[index].flags |= SHARED,
            (ASSERT_NOT_HELD, Some(_)) => {
                return fail("`lockdep_assert_not_held` fails: {} is held");
            }
            (SLEEP, _) => self.may_sleep((program, objects), "a call")?,
            (RCU_ENTER, _) => context.rcu.push(Start::now(program)),
            (RCU_LEAVE, _) if context.rcu.pop().is_none() => {
                return fail("`rcu_read_unlock` outside an RCU read section");
            }
            (PREEMPTION_OFF, _) => context.preemption.push(Start::now(program)),
            (PREEMPTION_ON, _) => drop(context.preemption.pop()),
            _ => {}
        }
        let context = self.context();
        if event & SOFTIRQS_OFF != 0 {
            context.softirqs.push(Start::now(program));
        } else if event & SOFTIRQS_ON != 0 {
            context.softirqs.pop();
        }
        if event & IRQS_SAVE != 0 {
            context.saved_irqs.push(context.irqs_off.clone());
        }
        if event & (IRQS_SAVE | IRQS_OFF) != 0 {
            context.irqs_off.get_or_insert_with(|| Start::now(program));
        } else if event & IRQS_ON != 0 {
            context.irqs_off = None;
            context.saved_irqs.clear();
        } else if event & IRQS_RESTORE != 0 {
            context.irqs_off = context.saved_irqs.pop().flatten();
        }
        Ok(())
    }

    fn acquire(
        &mut self,
        (program, objects): (&Program, &Objects),
        flags: u32,
        address: u64,
    ) -> Result<(), Fault> {
        let identity = objects.holding(address).map(|(_, object)| match &object.kind {
            Kind::Block(block) => (address, block.serial),
            Kind::Global { .. } | Kind::Frame(_) => (address, 0),
        });
        let new = Held { address, identity, flags, taken: Start::now(program) };
        if flags & TRIED == 0 {
            if flags & SPINS == 0 {
                self.may_sleep((program, objects), &format!("taking {}", name(objects, address)))?;
            }
            let held = std::mem::take(&mut self.context().held);
            let outcome = held.iter().try_for_each(|old| self.order((program, objects), old, &new));
            self.context().held = held;
            outcome?;
        }
        self.context().held.push(new);
        Ok(())
    }

    /// Records that `new` is being taken under `old`, unless that could deadlock.
    fn order(
        &mut self,
        (program, objects): (&Program, &Objects),
        old: &Held,
        new: &Held,
    ) -> Result<(), Fault> {
        // Readers do not wait for each other.
        if old.flags & new.flags & SHARED != 0 || !old.taken.surrounds(program) {
            return Ok(());
        }
        let is_alone = objects.0.get(&new.address).is_some_and(|object| object.size == 0);
        if old.address == new.address && (old.flags | new.flags) & EMPTY != 0 && !is_alone {
            return Ok(());
        }
        let names = || (name(objects, old.address), name(objects, new.address));
        if old.address == new.address {
            let violation = misuse(format!("deadlock: {} is already held", names().0));
            let sites = caller_sites(program, &old.taken.trace);
            return Err(blame(program, violation.note("it was taken here", sites)));
        }
        let (Some(first), Some(second)) = (old.identity, new.identity) else { return Ok(()) };
        if self.taken_under.entry(first).or_default().iter().any(|(known, _)| *known == second) {
            return Ok(());
        }
        let (mut pending, mut seen) = (vec![second], FxHashSet::default());
        while let Some(lock) = pending.pop() {
            for (next, trace) in self.taken_under.get(&lock).into_iter().flatten() {
                if *next == first {
                    let ((old, new), last) = (names(), name(objects, lock.0));
                    let violation =
                        misuse(format!("locks in both orders: {new} is taken while {old} is held"));
                    let earlier = format!("{old} was taken here while {last} was held");
                    return Err(blame(
                        program,
                        violation.note(earlier, caller_sites(program, trace)),
                    ));
                }
                pending.extend(seen.insert(*next).then_some(*next));
            }
        }
        self.taken_under.entry(first).or_default().push((second, new.taken.trace.clone()));
        Ok(())
    }

    pub fn may_sleep(
        &mut self,
        (program, objects): (&Program, &Objects),
        what: &str,
    ) -> Result<(), Fault> {
        self.forget_levels_past(program.host_depth());
        let context = self.context();
        if context.handler == Some(program.host_depth()) {
            let problem = format!(
                "sleep in atomic context: {what} may sleep, in a timer's or RCU's callback"
            );
            return Err(blame(program, misuse(problem)));
        }
        let spinning =
            context.held.iter().rfind(|it| it.flags & SPINS != 0 && it.taken.surrounds(program));
        let spinning =
            spinning.map(|it| (format!("{} is held", name(objects, it.address)), &it.taken));
        let Some((state, since)) =
            spinning.or_else(|| context.sections().find(|(_, since)| since.surrounds(program)))
        else {
            return Ok(());
        };
        let violation = misuse(format!("sleep in atomic context: {what} may sleep, and {state}"));
        Err(blame(program, violation.note("that began here", caller_sites(program, &since.trace))))
    }

    pub fn set_handler(&mut self, level: Option<u32>) {
        self.context().handler = level;
    }

    pub fn set_aside(&mut self) {
        let context = std::mem::take(self.context());
        self.inherited.extend(context.held);
    }

    /// What this thread still holds, after which it holds nothing.
    pub fn settle(&mut self, program: &Program, objects: &Objects) -> Vec<Fault> {
        self.forget_levels_past(program.host_depth() + 1);
        let context = self.threads.remove(&this_thread()).unwrap_or_default();
        context.held.iter().for_each(|held| held.force_open(program));
        let held = context.held.iter();
        let held = held.map(|it| (format!("{} is held", name(objects, it.address)), &it.taken));
        let report = |(state, since): (String, &Start)| {
            misuse(format!("{state} at the end, and has been since here"))
                .at(caller_sites(program, &since.trace))
        };
        held.chain(context.sections()).map(report).collect()
    }
}

impl Context {
    /// Each kind of atomic section that is open, but for spinlocks, and where it began.
    fn sections(&self) -> impl Iterator<Item = (String, &Start)> {
        let sections = [
            ("an RCU read section is open", self.rcu.first()),
            ("interrupt handling is off", self.irqs_off.as_ref()),
            ("softirq handling is off", self.softirqs.first()),
            ("preemption is off", self.preemption.first()),
        ];
        sections.into_iter().filter_map(|(state, since)| Some((state.into(), since?)))
    }
}
