//! Runs suites, cases and parameters in the kernel's order. Whatever stops a case fails that case
//! alone.

use kjit_jit::{Fault, Site};
use rustc_hash::FxHashSet;

use super::assertions::{FAILURE, SKIPPED};
use super::ktap::{Ktap, Verdict};
use super::{Ended, Filter, Running, resources};
use crate::error::Result;
use crate::guest::{Guest, Pointer, Record};
use crate::kernel::{self, heap};

/// More than any version's `KUNIT_PARAM_DESC_SIZE`.
const DESCRIPTION_BYTES: usize = 1024;

struct Suite<'a> {
    record: Record<'a>,
    name: String,
    cases: Vec<(String, Record<'a>)>,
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
    /// Allocations that have been reported, or that the suite's `suite_init` made.
    known_leaks: FxHashSet<Pointer>,
}

/// Writes KTAP as the cases run, and says whether none failed, unless the filter matches nothing.
pub fn run<'a>(
    (guest, host): (Guest<'a>, &'a dyn Host),
    table: Pointer,
    filter: &Filter,
    write: &'a mut dyn FnMut(&str) -> Result<()>,
) -> Result<Option<bool>> {
    let suites = find_suites(&guest, table, filter)?;
    if suites.is_empty() {
        return Ok(None);
    }
    let mut runner = Runner { guest, host, ktap: Ktap::new(write), known_leaks: <_>::default() };
    runner.ktap.open(None, Some(suites.len()))?;
    let mut passed = true;
    for suite in &suites {
        let verdict = runner.suite(suite)?;
        runner.ktap.result(&suite.name, &verdict)?;
        passed &= verdict != Verdict::Failed;
    }
    Ok(Some(passed))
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
        entry = entry + guest.word().bytes() as usize;
    }
    Ok(suites)
}

impl Runner<'_> {
    fn suite(&mut self, suite: &Suite) -> Result<Verdict> {
        let arguments = [suite.record.at];
        let started = self.step("suite_init", suite.record.call("suite_init", &arguments));
        self.known_leaks.extend(heap::leaks(&self.guest).iter().map(|leak| leak.at));
        self.flush(&suite.name)?;
        if !started {
            return Ok(Verdict::Failed);
        }
        self.ktap.open(Some(&suite.name), Some(suite.cases.len()))?;
        let mut verdict = Verdict::Skipped(String::new());
        for (name, case) in &suite.cases {
            let of_case = if case.get("generate_params")? != 0 {
                self.parameterised(suite, name, case)?
            } else {
                self.case(suite, name, case, (Pointer::NULL, 0))?
            };
            self.ktap.result(name, &of_case)?;
            verdict = verdict.and(&of_case);
        }
        self.ktap.close();
        let ended = self.step("suite_exit", suite.record.call("suite_exit", &arguments));
        self.flush(&suite.name)?;
        Ok(if ended { verdict } else { Verdict::Failed })
    }

    fn parameterised(&mut self, suite: &Suite, name: &str, case: &Record) -> Result<Verdict> {
        let (guest, description) = (self.guest, self.guest.allocate(DESCRIPTION_BYTES, 1)?);
        let next = |previous| -> Result<(Pointer, Vec<u8>)> {
            guest.store(description, 0u8)?;
            let parameter = case.call("generate_params", &[previous, description])?;
            Ok((Pointer(parameter), guest.string(description, DESCRIPTION_BYTES)?))
        };
        self.ktap.open(Some(name), None)?;
        let (mut verdict, mut previous) = (Verdict::Skipped(String::new()), Pointer::NULL);
        for index in 0.. {
            let text;
            (previous, text) = match next(previous) {
                Ok((Pointer::NULL, _)) => break,
                Ok(parameter) => parameter,
                Err(fault) => {
                    self.step("generate_params", Err(fault));
                    verdict = Verdict::Failed;
                    break;
                }
            };
            let of_parameter = self.case(suite, name, case, (previous, index))?;
            let label = if text.is_empty() {
                format!("param-{index}")
            } else {
                String::from_utf8_lossy(&text).into_owned()
            };
            self.ktap.result(&label, &of_parameter)?;
            verdict = verdict.and(&of_parameter);
        }
        self.ktap.close();
        self.flush(name).map(|()| verdict)
    }

    fn case(
        &mut self,
        suite: &Suite,
        name: &str,
        case: &Record,
        parameter: (Pointer, u64),
    ) -> Result<Verdict> {
        let verdict = self.execute(suite, case, parameter)?;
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

    fn execute(&self, suite: &Suite, case: &Record, parameter: (Pointer, u64)) -> Result<Verdict> {
        let guest = &self.guest;
        let test = self.new_test(case, parameter)?;
        *guest.state::<Running>() = Running { test: test.at, ..Running::default() };

        let arguments = [test.at];
        let initialised = suite.record.call("init", &arguments);
        let goes_on = matches!(initialised, Ok(0));
        let mut sound = self.step("init", initialised);
        if goes_on {
            sound &= self.step("the case", case.call("run_case", &arguments));
        }
        sound &= self.step("exit", suite.record.call("exit", &arguments));
        while let Some(cleanup) = resources::take(guest, |_, _| true) {
            sound &= self.step("a cleanup", cleanup.run(guest).map(|()| 0));
        }

        let verdict = match test.get("status")? {
            _ if !sound || guest.state::<Running>().failed => Verdict::Failed,
            FAILURE => Verdict::Failed,
            SKIPPED => Verdict::Skipped(test.text("status_comment")?),
            _ => Verdict::Passed,
        };
        guest.program.free(test.at.0).map(|()| verdict)
    }

    fn new_test(&self, case: &Record, (value, index): (Pointer, u64)) -> Result<Record<'_>> {
        let test = self.guest.new_record("struct kunit")?;
        resources::initialise(&test, case.pointer("name")?)?;
        test.set("param_value", value).and(test.set("param_index", index))?;
        let task = self.guest.record("struct task_struct", kernel::current_task(&self.guest)?);
        if let Some(task) = task.ok().filter(|task| task.has("kunit_test")) {
            task.set("kunit_test", test.at)?;
        }
        Ok(test)
    }

    /// Whether a call into the suite ended in an orderly way. If not, the log says why.
    fn step(&self, what: &str, outcome: Result<u64>) -> bool {
        match outcome {
            Ok(0) => return true,
            Err(fault) if Ended::is(&fault) => return true,
            Ok(status) => self.note(&format!("{what} failed with {}", status as i32)),
            Err(fault) => self.note(&self.host.describe(fault)),
        }
        false
    }

    fn note(&self, text: &str) {
        self.guest.console.write_log(format!("{text}\n").as_bytes());
    }

    fn flush(&mut self, owner: &str) -> Result<()> {
        self.ktap.diagnostics(owner, &self.guest.console.take_output())?;
        self.ktap.diagnostics(owner, &self.guest.console.take_log())
    }
}
