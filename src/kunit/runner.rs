//! Runs suites, cases and parameters in the kernel's order. Whatever stops a case fails that case
//! alone.

use kjit_jit::Fault;
use rustc_hash::FxHashSet;

use super::assertions::{FAILURE, SKIPPED};
use super::ktap::{Ktap, Verdict};
use super::{Ended, Filter, Running, SUITES, resources};
use crate::kernel::{self, Record, lock};
use crate::{Error, Module, Result};

/// More than any version's `KUNIT_PARAM_DESC_SIZE`.
const DESCRIPTION_BYTES: u64 = 1024;

struct Suite<'a> {
    record: Record<'a>,
    name: String,
    cases: Vec<(String, Record<'a>)>,
}

struct Runner<'a> {
    module: &'a Module,
    ktap: Ktap<'a>,
    /// Allocations that have been reported, or that the suite's `suite_init` made.
    known_leaks: FxHashSet<u64>,
}

/// Writes KTAP as the cases run, and says whether none failed.
pub fn run<'a>(
    module: &'a Module,
    filter: &Filter,
    write: &'a mut dyn FnMut(&str) -> Result<()>,
) -> Result<bool> {
    let table = module.symbol_address(SUITES)?;
    let suites = find_suites(module, table, filter).map_err(|fault| module.fault(fault))?;
    if let (true, Some(pattern)) = (suites.is_empty(), &filter.0) {
        return Err(Error::usage(format!("no case matches the filter `{pattern}`")));
    }
    let mut runner = Runner { module, ktap: Ktap::new(write), known_leaks: FxHashSet::default() };
    runner.ktap.open(None, Some(suites.len()))?;
    let mut passed = true;
    for suite in &suites {
        let verdict = runner.suite(suite)?;
        runner.ktap.result(&suite.name, &verdict)?;
        passed &= verdict != Verdict::Failed;
    }
    Ok(passed)
}

fn find_suites<'a>(
    module: &'a Module,
    table: u64,
    filter: &Filter,
) -> Result<Vec<Suite<'a>>, Fault> {
    let (program, word) = (module.program(), module.runtime().word());
    let ty = module.runtime().types.type_named("struct kunit_suite")?;
    let mut suites = Vec::new();
    for entry in (table..).step_by(word.bytes() as usize) {
        let record = Record::new(program, ty.clone(), program.read_scalar(entry, word)? as u64);
        if record.address == 0 {
            break;
        }
        let (name, mut cases, mut case) =
            (record.text("name")?, Vec::new(), record.follow("test_cases")?);
        while case.address != 0 && case.get("run_case")? != 0 {
            cases.push((case.text("name")?, case.clone()));
            case = case.successor();
        }
        cases.retain(|(case, _)| filter.accepts(&name, case));
        if filter.0.is_none() || !cases.is_empty() {
            suites.push(Suite { record, name, cases });
        }
    }
    Ok(suites)
}

impl Runner<'_> {
    fn suite(&mut self, suite: &Suite) -> Result<Verdict> {
        let arguments = [suite.record.address];
        let started = self.step("suite_init", suite.record.call("suite_init", &arguments));
        self.known_leaks.extend(self.module.leaks().iter().map(|leak| leak.pointer.address()));
        self.flush(&suite.name)?;
        if !started {
            return Ok(Verdict::Failed);
        }
        self.ktap.open(Some(&suite.name), Some(suite.cases.len()))?;
        let mut verdict = Verdict::Skipped(String::new());
        for (name, case) in &suite.cases {
            let has_parameters =
                case.get("generate_params").map_err(|fault| self.module.fault(fault))? != 0;
            let of_case = if has_parameters {
                self.parameterised(suite, name, case)?
            } else {
                self.case(suite, name, case, (0, 0))?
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
        let module = self.module;
        let description =
            module.program().allocate(DESCRIPTION_BYTES, 1).map_err(|fault| module.fault(fault))?;
        let next = |previous| -> Result<(u64, Vec<u8>), Fault> {
            module.program().write(description, &[0])?;
            let parameter = case.call("generate_params", &[previous, description])?;
            Ok((
                parameter,
                module.program().read_c_string(description, DESCRIPTION_BYTES as usize)?,
            ))
        };
        self.ktap.open(Some(name), None)?;
        let (mut verdict, mut previous) = (Verdict::Skipped(String::new()), 0);
        for index in 0.. {
            let text;
            (previous, text) = match next(previous) {
                Ok((0, _)) => break,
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
        parameter: (u64, u64),
    ) -> Result<Verdict> {
        let verdict =
            self.execute(suite, case, parameter).map_err(|fault| self.module.fault(fault))?;
        let leaks = self
            .module
            .leaks()
            .into_iter()
            .filter(|leak| self.known_leaks.insert(leak.pointer.address()));
        let leaks: Vec<_> = leaks.collect();
        if let (Some(first), Verdict::Passed) = (leaks.first(), &verdict) {
            self.note(&format!("not freed: {} allocation(s), the first of {first}", leaks.len()));
        }
        self.flush(name).map(|()| verdict)
    }

    fn execute(
        &self,
        suite: &Suite,
        case: &Record,
        parameter: (u64, u64),
    ) -> Result<Verdict, Fault> {
        let (program, runtime) = (self.module.program(), self.module.runtime());
        let test = self.new_test(case, parameter)?;
        *lock(&runtime.kernel.kunit) = Running { test: test.address, ..Running::default() };

        let arguments = [test.address];
        let initialised = suite.record.call("init", &arguments);
        let goes_on = matches!(initialised, Ok(0));
        let mut sound = self.step("init", initialised);
        if goes_on {
            sound &= self.step("the case", case.call("run_case", &arguments));
        }
        sound &= self.step("exit", suite.record.call("exit", &arguments));
        while let Some((_, cleanup)) = { lock(&runtime.kernel.kunit).cleanups.pop() } {
            sound &= self.step("a cleanup", cleanup.run(program, runtime).map(|()| 0));
        }

        let verdict = match test.get("status")? {
            _ if !sound || lock(&runtime.kernel.kunit).failed => Verdict::Failed,
            FAILURE => Verdict::Failed,
            SKIPPED => Verdict::Skipped(test.text("status_comment")?),
            _ => Verdict::Passed,
        };
        program.free(test.address).map(|()| verdict)
    }

    fn new_test(&self, case: &Record, (value, index): (u64, u64)) -> Result<Record<'_>, Fault> {
        let (program, runtime) = (self.module.program(), self.module.runtime());
        let ty = runtime.types.type_named("struct kunit")?;
        let test = Record::new(program, ty.clone(), program.allocate(ty.size().unwrap_or(0), 64)?);
        resources::initialise(&test, case.get("name")?)?;
        test.set("param_value", value).and(test.set("param_index", index))?;
        if let Some(task) = runtime
            .types
            .type_named("struct task_struct")
            .ok()
            .filter(|task| task.field("kunit_test").is_some())
        {
            Record::new(program, task, kernel::current_task(program, runtime)?)
                .set("kunit_test", test.address)?;
        }
        Ok(test)
    }

    /// Whether a call into the suite ended in an orderly way. If not, the log says why.
    fn step(&self, what: &str, outcome: Result<u64, Fault>) -> bool {
        match outcome {
            Ok(0) => return true,
            Err(fault) if Ended::is(&fault) => return true,
            Ok(status) => self.note(&format!("{what} failed with {}", status as i32)),
            Err(fault) => self.note(&self.module.fault(fault).to_string()),
        }
        false
    }

    fn note(&self, text: &str) {
        self.module.runtime().console.write_log(format!("{text}\n").as_bytes());
    }

    fn flush(&mut self, owner: &str) -> Result<()> {
        self.ktap.diagnostics(owner, &self.module.take_output())?;
        self.ktap.diagnostics(owner, &self.module.take_log())
    }
}
