//! The kinds of warning, and what the `-W` flags make of each.

use crate::error::{Diagnostic, Severity};
use crate::options::Options;

/// A warning that a flag has made an error, and that a build with other widths may not give.
pub struct WidthError {
    pub diagnostic: Diagnostic,
    /// Empty outside one.
    pub function: String,
}

/// Each is one that gcc gives by default, so `-Werror` refuses nothing that gcc accepts.
#[derive(Clone, Copy)]
pub enum Warning {
    Directive,
    /// A comparison of pointers to different integer types.
    DistinctPointees,
    ImplicitFunction,
    ImplicitInt,
    IncompatiblePointers,
    /// The same, where both point to integers.
    IncompatiblePointees,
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
            Warning::DistinctPointees => &["compare-distinct-pointer-types"],
            Warning::IncompatiblePointers | Warning::IncompatiblePointees => {
                &["incompatible-pointer-types"]
            }
            Warning::IntConversion => &["int-conversion"],
            Warning::IntToPointerCast => &["int-to-pointer-cast"],
            Warning::PointerToIntCast => &["pointer-to-int-cast"],
            Warning::ReturnType => &["return-type"],
            Warning::ShiftCountOverflow => &["shift-count-overflow"],
            Warning::Other => &[],
        }
    }

    pub fn depends_on_width(self) -> bool {
        use Warning::*;
        matches!(self, DistinctPointees | IncompatiblePointees | ShiftCountOverflow)
            || matches!(self, IntToPointerCast | PointerToIntCast)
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
