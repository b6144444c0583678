//! `kjit_builder`: one description of the sources, for both compiling and checking.

use std::ffi::c_void;
use std::time::Duration;

use engine::{Check, Jit, Module, Policy, Target};

use crate::report::{Out, Report, ReportOut, Result, Status, conclude};
use crate::text::{Text, required};
use crate::value::{Callback, CallbackFunction};

/// Holds the first mistake in place of the settings, once there is one.
pub struct Builder(std::result::Result<Settings, String>);

#[derive(Clone)]
struct Settings {
    jit: Jit,
    check: Check,
}

impl Builder {
    fn settings(builder: Option<&Builder>) -> Result<Settings> {
        required(builder, "builder")?.0.clone().map_err(Report::usage)
    }

    fn update(builder: Option<&mut Builder>, change: impl FnOnce(Settings) -> Result<Settings>) {
        let Some(Builder(state)) = builder else { return };
        *state = std::mem::replace(state, Err(String::new()))
            .and_then(|settings| change(settings).map_err(|mistake| mistake.message().into()));
    }

    fn update_jit(builder: Option<&mut Builder>, change: impl FnOnce(Jit) -> Result<Jit>) {
        Builder::update(builder, |Settings { jit, check }| {
            Ok(Settings { jit: change(jit)?, check })
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn kjit_builder_new(target: Text) -> Box<Builder> {
    let start = || -> Result<Settings> {
        let (target, check) = if target.is_null() {
            (Target::HOST, Check::new())
        } else {
            let target = target.str("target")?.parse()?;
            (target, Check::new().target(target))
        };
        // SAFETY: the header says that `kjit_compile` runs native code with no sandbox.
        Ok(Settings { jit: unsafe { Jit::new(target).allow_native() }, check })
    };
    Box::new(Builder(start().map_err(|mistake| mistake.message().into())))
}

#[unsafe(no_mangle)]
extern "C" fn kjit_builder_free(_: Option<Box<Builder>>) {}

#[unsafe(no_mangle)]
extern "C" fn kjit_add_source(builder: Option<&mut Builder>, name: Text, text: Text) {
    Builder::update(builder, |Settings { jit, check }| {
        let (name, text) = (name.str("name")?, text.c_str("text")?.to_bytes());
        Ok(Settings { jit: jit.source(name, text), check: check.source(name, text) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_add_file(builder: Option<&mut Builder>, path: Text) {
    Builder::update(builder, |Settings { jit, check }| {
        let path = path.path()?;
        Ok(Settings { jit: jit.file(&path), check: check.file(path) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_add_flag(builder: Option<&mut Builder>, flag: Text) {
    Builder::update(builder, |Settings { jit, check }| {
        let flag = [flag.str("flag")?];
        Ok(Settings { jit: jit.flags(flag), check: check.flags(flag) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_use_database(builder: Option<&mut Builder>, path: Text) {
    Builder::update(builder, |Settings { jit, check }| {
        let path = path.path()?;
        Ok(Settings { jit: jit.compile_commands(&path), check: check.compile_commands(path) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_use_hosted(builder: Option<&mut Builder>) {
    Builder::update_jit(builder, |jit| Ok(jit.policy(Policy::Hosted).c_library()))
}

#[unsafe(no_mangle)]
extern "C" fn kjit_set_timeout(builder: Option<&mut Builder>, seconds: f64) {
    Builder::update_jit(builder, |jit| match Duration::try_from_secs_f64(seconds) {
        Ok(timeout) if !timeout.is_zero() => Ok(jit.timeout(timeout)),
        _ => Err(Report::usage(format!("a time-out is a positive number, not {seconds}"))),
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_add_symbol(builder: Option<&mut Builder>, name: Text, address: *const c_void) {
    Builder::update_jit(builder, |jit| {
        Ok(jit.symbol(
            name.str("name")?,
            required((!address.is_null()).then_some(address), "address")?,
        ))
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_add_callback(
    builder: Option<&mut Builder>,
    name: Text,
    function: Option<CallbackFunction>,
    data: *mut c_void,
) {
    Builder::update_jit(builder, |jit| {
        let callback = Callback { function: required(function, "callback")?, data: data as usize };
        Ok(jit.host_function(name.str("name")?, move |call| callback.serve(call)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_check(builder: Option<&Builder>, report: ReportOut) -> Status {
    conclude(report, |report| {
        let outcome = Builder::settings(builder)?.check.run()?;
        report.add(&outcome.notes);
        outcome.failed.iter().for_each(|failure| report.add_error(&failure.error));
        outcome.findings.iter().for_each(|finding| report.add_finding(finding));
        if report.status == Status::Ok && !outcome.passed() {
            report.status = Status::Policy;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn kjit_compile(
    builder: Option<&Builder>,
    module: Out<Option<Box<Module>>>,
    report: ReportOut,
) -> Status {
    conclude(report, |report| {
        let slot = required(module, "module")?.write(None);
        let module = Builder::settings(builder)?.jit.build()?;
        report.add(module.warnings());
        *slot = Some(Box::new(module));
        Ok(())
    })
}
