//! Runs suites, cases and parameters in the kernel's order. Whatever stops a case fails that case
//! alone.

mod error_paths;

use std::cell::{Cell, RefCell};

pub use error_paths::Failing;
use kjit_frontend::CKind;
use kjit_jit::{Fault, Site};
use rustc_hash::FxHashSet;

use super::assertions::{FAILURE, SKIPPED, has_streams};
use super::audit::{Audit, Ending, release_locks};
use super::ktap::{Ktap, Verdict};
use super::{Ended, Filter, Running, resources};
use crate::error::{Result, lacked};
use crate::guest::{Guest, Pointer, Record};
use crate::kernel::clock::{Clock, SECOND};
use crate::kernel::warnings::UnderKunit;
use crate::kernel::{boot, heap, leave_space, tasks};

/// More than any version's `KUNIT_PARAM_DESC_SIZE`.
const DESCRIPTION_BYTES: usize = 1024;

struct Suite<'a> {
    record: Record<'a>,
    name: String,
    cases: Vec<(String, Record<'a>)>,
}

/// The index of a suite among those that the filter accepts, then of a case, then of a parameter. It
/// ends early for what surrounds the cases or the parameters.
pub type Place = [usize];

/// How much of a program's suites is run.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// With a way to run one place in a fresh copy of the program, which says whether it passed or
    /// only lacked something.
    All(&'a dyn Fn(&Place) -> bool),
    Only(&'a Place),
}

/// What only the caller can put into words, since it has the sources.
pub trait Host {
    fn describe(&self, fault: Fault) -> String;
    fn locate(&self, site: &Site) -> Option<String>;
}

struct Runner<'a> {
    guest: Guest<'a>,
    host: &'a dyn Host,
    ktap: Ktap<'a>,
    scope: Scope<'a>,
    place: Vec<usize>,
    /// Allocations that have been reported, or that the suite's `suite_init` made.
    known_leaks: FxHashSet<Pointer>,
    /// Of the running case, with the report of each fault that is the code's own.
    ending: Cell<Ending>,
    crashes: RefCell<Vec<String>>,
    /// What kjit was last found to lack.
    lacked: RefCell<Option<String>>,
}

/// Writes KTAP as the cases run. Gives the verdict on them all, unless the filter matches nothing.
pub fn run<'a>(
    (guest, host): (Guest<'a>, &'a dyn Host),
    (table, initcalls): (Pointer, &[Pointer]),
    (filter, scope): (&Filter, Scope<'a>),
    write: &'a mut dyn FnMut(&str) -> Result<()>,
) -> Result<Option<Verdict>> {
    let suites = find_suites(&guest, table, filter)?;
    if suites.is_empty() {
        return Ok(None);
    }
    let (place, known_leaks, ending, crashes, lacked) = Default::default();
    let ktap = Ktap::new(write);
    let mut runner =
        Runner { guest, host, ktap, scope, place, known_leaks, ending, crashes, lacked };
    guest.state::<UnderKunit>().0 = true;
    // A kernel takes time to boot, and some of its code reads a time of zero as none.
    if guest.types.macro_text("CONFIG_HZ").is_some() {
        guest.state::<Clock>().advance(SECOND);
    }
    runner.ktap.open(None, Some(suites.len()))?;
    // An initcall may fail, as in the kernel. But if one crashes, there is no kernel to test on.
    let boot = |&call| guest.callback(call, 0).call_words(&[]).map(|_| 0);
    let steps = initcalls.iter().map(|call| runner.step("an initcall", boot(call)));
    let booted = steps.fold(Verdict::Passed, |all, step| all.and(&step));
    runner.flush("initcalls")?;
    let mut all = Verdict::Passed;
    for (index, suite) in suites.iter().enumerate() {
        if runner.enter(0, index) {
            let is_up = booted == Verdict::Passed;
            let verdict = if is_up { runner.suite(suite)? } else { booted.clone() };
            runner.ktap.result(&suite.name, &verdict)?;
            all = all.and(&verdict);
        }
    }
    Ok(Some(all))
}

fn find_suites<'a>(
    guest: &Guest<'a>,
    mut entry: Pointer,
    filter: &Filter,
) -> Result<Vec<Suite<'a>>> {
    let mut suites = Vec::new();
    while let at @ Pointer(1..) = guest.load(entry)? {
        let record = guest.record("struct kunit_suite", at)?;
        let (name, mut cases, mut case) =
            (record.text("name")?, Vec::new(), record.follow("test_cases")?);
        while !case.at.is_null() && case.get("run_case")? != 0 {
            cases.push((case.text("name")?, case.clone()));
            case = case.successor();
        }
        cases.retain(|(case, _)| filter.accepts(&name, case));
        if filter.0.is_none() || !cases.is_empty() {
            suites.push(Suite { record, name, cases });
        }
        entry = entry + guest.pointer_size();
    }
    Ok(suites)
}

/// The names of the cases that the filter accepts, as `suite.case`.
pub fn list(guest: &Guest, table: Pointer, filter: &Filter) -> Result<Vec<String>> {
    let suites = find_suites(guest, table, filter)?;
    let cases = suites.iter().flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)));
    Ok(cases.map(|(suite, (case, _))| format!("{}.{case}", suite.name)).collect())
}

/// What the `status` of a suite, a case or a test says. Older kernels' suites have none.
fn status_of(record: &Record) -> Result<Verdict> {
    let comment =
        || if record.has("status_comment") { record.text("status_comment") } else { Ok("".into()) };
    Ok(match if record.has("status") { record.get("status")? } else { 0 } {
        FAILURE => Verdict::Failed,
        SKIPPED => Verdict::Skipped(comment()?),
        _ => Verdict::Passed,
    })
}

/// Calls a member that only newer kernels have.
fn call_if_any(record: &Record, name: &str, test: &Record) -> Result<u64> {
    if record.has(name) { record.call(name, &[test.at]) } else { Ok(0) }
}

impl<'a> Runner<'a> {
    fn suite(&mut self, suite: &Suite) -> Result<Verdict> {
        let arguments = [suite.record.at];
        let started = self.around("suite_init", suite.record.call("suite_init", &arguments));
        self.known_leaks.extend(heap::leaks(&self.guest).iter().map(|leak| leak.at));
        self.flush(&suite.name)?;
        match (started, status_of(&suite.record)?) {
            (Verdict::Passed, Verdict::Passed) => {}
            (Verdict::Passed, marked) | (marked, _) => return Ok(marked),
        }
        self.ktap.open(Some(&suite.name), Some(suite.cases.len()))?;
        let mut verdict = Verdict::Skipped(String::new());
        for (index, (name, case)) in suite.cases.iter().enumerate() {
            if !self.enter(1, index) {
                continue;
            }
            let test = self.new_test(case)?;
            let of_case = match status_of(case)? {
                skipped @ Verdict::Skipped(_) => skipped,
                _ if case.get("generate_params")? == 0 => self.case(suite, name, case, &test)?,
                _ => self.parameterised(suite, name, case, &test)?,
            };
            self.ktap.result(name, &of_case)?;
            verdict = verdict.and(&of_case);
        }
        self.ktap.close();
        self.place.truncate(1);
        let ended = self.around("suite_exit", suite.record.call("suite_exit", &arguments));
        self.flush(&suite.name)?;
        Ok(if ended == Verdict::Passed { verdict } else { verdict.and(&ended) })
    }

    /// `parent` is the test that newer kernels give to the generator, and to every parameter's.
    fn parameterised(
        &mut self,
        suite: &Suite,
        name: &str,
        case: &Record,
        parent: &Record,
    ) -> Result<Verdict> {
        let (guest, description) = (self.guest, self.guest.allocate(DESCRIPTION_BYTES, 1)?);
        let generator = case.follow("generate_params")?.ty.kind();
        let takes_test = matches!(generator, CKind::Function(it) if it.params.len() == 3);
        let next = |previous| -> Result<(Pointer, Vec<u8>)> {
            guest.store(description, 0u8)?;
            let arguments = &[parent.at, previous, description][usize::from(!takes_test)..];
            let parameter = Pointer(case.call("generate_params", arguments)?);
            Ok((parameter, guest.string(description, DESCRIPTION_BYTES)?))
        };
        self.ktap.open(Some(name), None)?;
        let mut around = self.around("param_init", call_if_any(case, "param_init", parent));
        self.known_leaks.extend(heap::leaks(&self.guest).iter().map(|leak| leak.at));
        let (mut verdict, mut previous) = (Verdict::Skipped(String::new()), Pointer::NULL);
        for index in (0u32..).take_while({
            let is_ready = around == Verdict::Passed;
            move |_| is_ready
        }) {
            let text;
            (previous, text) = match next(previous) {
                Ok((Pointer::NULL, _)) => break,
                Ok(parameter) => parameter,
                Err(fault) => {
                    around = self.around("generate_params", Err(fault));
                    break;
                }
            };
            if !self.enter(2, index as usize) {
                continue;
            }
            // With a parent, parameters count from one.
            let (test, index) = (self.new_test(case)?, index + u32::from(takes_test));
            test.set("param_value", previous).and(test.set("param_index", index))?;
            if takes_test {
                test.set("parent", parent.at).and(parent.set("param_index", index))?;
            }
            let of_parameter = self.case(suite, name, case, &test)?;
            self.place.truncate(2);
            let label = match String::from_utf8_lossy(&text) {
                text if text.is_empty() => format!("param-{index}"),
                text => text.into_owned(),
            };
            self.ktap.result(&label, &of_parameter)?;
            verdict = verdict.and(&of_parameter);
        }
        if around == Verdict::Passed {
            around = self.around("param_exit", call_if_any(case, "param_exit", parent));
        }
        around = around.and(&self.clean_up(parent)).and(&status_of(parent)?);
        self.ktap.close();
        self.flush(name)?;
        Ok(if around == Verdict::Passed { verdict } else { verdict.and(&around) })
    }

    fn case(&mut self, suite: &Suite, name: &str, case: &Record, test: &Record) -> Result<Verdict> {
        let earlier = self.lacked.borrow().clone();
        let verdict = self.with_error_paths(suite, name, case, test)?;
        let verdict = self.confirm(verdict, earlier);
        if verdict == Verdict::Failed {
            boot::doubts(&self.guest).iter().for_each(|doubt| self.note(doubt));
        }
        let mut leaks = heap::leaks(&self.guest);
        leaks.retain(|leak| self.known_leaks.insert(leak.at));
        if let (Some(first), Verdict::Passed) = (leaks.first(), &verdict) {
            let place = first.site(&self.guest).and_then(|site| self.host.locate(&site));
            let place = place.map_or(String::new(), |place| format!(" allocated at {place}"));
            let (count, size) = (leaks.len(), first.size);
            self.note(&format!(
                "not freed: {count} allocation(s), the first of {size} bytes{place}"
            ));
        }
        self.flush(name).map(|()| verdict)
    }

    fn audited(&self, suite: &Suite, case: &Record, test: &Record) -> Result<Verdict> {
        _ = (self.ending.take(), self.crashes.take());
        let audit = Audit::begin(&self.guest);
        let verdict = self.execute(suite, case, test)?;
        let faults = audit.finish(test, self.ending.get()).into_iter();
        Ok(faults.fold(verdict, |all, fault| all.and(&self.step("the case", Err(fault)))))
    }

    fn execute(&self, suite: &Suite, case: &Record, test: &Record) -> Result<Verdict> {
        let (guest, arguments) = (&self.guest, [test.at]);
        *guest.state::<Running>() = Running { test: test.at, failed: false };
        let task = guest.record("struct task_struct", tasks::current(guest)?);
        if let Some(task) = task.ok().filter(|task| task.has("kunit_test")) {
            task.set("kunit_test", test.at)?;
        }
        // On a real machine, what the case has queued would not wait for it to end.
        let settle = || self.step("queued work", tasks::give_turn(guest).map(|()| 0));
        // What a lack has left half done is no fault of the steps after it.
        let (mut verdict, has_failed) = (Verdict::Passed, || guest.state::<Running>().failed);
        let mut add = |step: Verdict| {
            if !matches!(verdict, Verdict::Lacks(_)) {
                verdict = if has_failed() { Verdict::Failed } else { verdict.clone().and(&step) };
            }
        };

        let initialised = suite.record.call("init", &arguments);
        let goes_on = matches!(initialised, Ok(0));
        add(self.step("init", initialised));
        if goes_on {
            add(self.step("the case", case.call("run_case", &arguments)));
        }
        add(settle());
        // In a kernel the case has a thread of its own, which ends here.
        add(self.step("the case", leave_space(guest).map(|()| 0)));
        add(self.step("exit", suite.record.call("exit", &arguments)));
        resources::release_all(test).for_each(|done| add(self.step("a cleanup", done.map(|()| 0))));
        add(settle());
        if verdict == Verdict::Passed { status_of(test) } else { Ok(verdict) }
    }

    fn clean_up(&self, test: &Record) -> Verdict {
        let steps =
            resources::release_all(test).map(|done| self.step("a cleanup", done.map(|()| 0)));
        steps.fold(Verdict::Passed, |all, step| all.and(&step))
    }

    /// It is never freed, since what the case leaves behind may still point at it.
    fn new_test(&self, case: &Record) -> Result<Record<'a>> {
        let test = self.guest.new_record("struct kunit")?;
        if test.has("resources") {
            test.member("resources")?.make_empty_list()?;
        }
        if has_streams(&self.guest) {
            let new = || self.guest.call_linked("alloc_string_stream", &[0]);
            let log = boot::out_of_turn(&self.guest, new)?;
            test.set("log", log).and_then(|()| test.follow("log")?.set("append_newlines", true))?;
        }
        test.set("name", case.pointer("name")?).map(|()| test)
    }

    /// Passed, if a call into the suite ended in an orderly way. If not, the log says why.
    fn step(&self, what: &str, outcome: Result<u64>) -> Verdict {
        if let Err(fault) = &outcome {
            let ending = if Ended::is(fault) { Ending::Early } else { Ending::Stopped };
            self.ending.set(self.ending.get().max(ending));
            // The cleanups do not run inside the section that the code stopped in.
            if ending == Ending::Stopped {
                release_locks(&self.guest);
            }
        }
        let is_fault = outcome.is_err();
        let (verdict, text) = match outcome {
            Ok(0) => return Verdict::Passed,
            Err(fault) if Ended::is(&fault) => return Verdict::Passed,
            Ok(status) => (Verdict::Failed, format!("{what} failed with {}", status as i32)),
            Err(fault) => (self.judge(&fault), self.host.describe(fault)),
        };
        self.note(&text);
        self.crashes.borrow_mut().extend((is_fault && verdict == Verdict::Failed).then_some(text));
        verdict
    }

    /// A fault is the code's own, unless it comes of what kjit has left half done.
    fn judge(&self, fault: &Fault) -> Verdict {
        let blame = || {
            let (what, why) = boot::blame(&self.guest, fault)?;
            self.note(&why);
            Some(what)
        };
        let Some(what) = lacked(fault).or_else(blame) else { return Verdict::Failed };
        self.lacked.replace(Some(what.clone()));
        Verdict::Lacks(what)
    }

    /// Code that a lack has cut short has not tidied up, and what follows may trip over that. So
    /// after one, a failure stands only if it happens without the other cases too.
    fn confirm(&self, verdict: Verdict, earlier: Option<String>) -> Verdict {
        match (&verdict, earlier, self.scope) {
            (Verdict::Failed, Some(what), Scope::All(is_sound)) if is_sound(&self.place) => {
                self.note(&format!(
                    "this does not fail when it runs alone: the want of {what} has cut earlier \
                     code short"
                ));
                Verdict::Lacks(what)
            }
            _ => verdict,
        }
    }

    /// A step that belongs to no case.
    fn around(&self, what: &str, outcome: Result<u64>) -> Verdict {
        let earlier = self.lacked.borrow().clone();
        self.confirm(self.step(what, outcome), earlier)
    }

    /// Moves to another place, if that is to be run.
    fn enter(&mut self, depth: usize, index: usize) -> bool {
        let is_left_out =
            matches!(self.scope, Scope::Only(only) if only.get(depth) != Some(&index));
        self.place.truncate(depth);
        self.place.extend((!is_left_out).then_some(index));
        !is_left_out
    }

    fn note(&self, text: &str) {
        self.guest.console.write_log(format!("{text}\n").as_bytes());
    }

    fn flush(&mut self, owner: &str) -> Result<()> {
        self.ktap.diagnostics(owner, &self.guest.console.take_output())?;
        self.ktap.diagnostics(owner, &self.guest.console.take_log())
    }
}
