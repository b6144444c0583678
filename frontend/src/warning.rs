//! The kinds of warning, and what the `-W` flags make of each.

use crate::error::Severity;
use crate::options::Options;

/// Each is one that gcc gives by default, so `-Werror` refuses nothing that gcc accepts.
#[derive(Clone, Copy)]
pub enum Warning {
    Directive,
    ImplicitFunction,
    ImplicitInt,
    IncompatiblePointers,
    IntConversion,
    IntToPointerCast,
    PointerToIntCast,
    ReturnType,
    ShiftCountOverflow,
    /// gcc has no flag of its own for it.
    Other,
}

impl Warning {
    /// What may follow `-W` to name it.
    fn names(self) -> &'static [&'static str] {
        match self {
            Warning::Directive => &["cpp", "#warnings"],
            Warning::ImplicitFunction => &["implicit-function-declaration", "implicit"],
            Warning::ImplicitInt => &["implicit-int", "implicit"],
            Warning::IncompatiblePointers => &["incompatible-pointer-types"],
            Warning::IntConversion => &["int-conversion"],
            Warning::IntToPointerCast => &["int-to-pointer-cast"],
            Warning::PointerToIntCast => &["pointer-to-int-cast"],
            Warning::ReturnType => &["return-type"],
            Warning::ShiftCountOverflow => &["shift-count-overflow"],
            Warning::Other => &[],
        }
    }

    /// `None` if the flags turn it off.
    pub fn severity(self, options: &Options) -> Option<Severity> {
        // A flag that names the warning outranks a plain `-Werror`, whichever comes first.
        let (mut is_on, mut all_are_errors, mut is_error) = (true, false, None);
        for flag in options.warning_flags.iter().filter_map(|flag| flag.strip_prefix("-W")) {
            let (flag, holds) = flag.strip_prefix("no-").map_or((flag, true), |rest| (rest, false));
            match flag.strip_prefix("error=") {
                Some(name) if self.names().contains(&name) => {
                    (is_on, is_error) = (is_on || holds, Some(holds))
                }
                None if flag == "error" => all_are_errors = holds,
                None if self.names().contains(&flag) => is_on = holds,
                _ => {}
            }
        }
        let is_error = is_error.unwrap_or(all_are_errors);
        (is_on && !options.no_warnings).then_some(if is_error {
            Severity::Error
        } else {
            Severity::Warning
        })
    }
}
