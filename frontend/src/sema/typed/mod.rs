//! Makes the typed tree from operands that are already typed, by C's rules.
//!
//! Nothing here sees a scope or an expression's syntax, so the same calls serve for what the user
//! wrote and for what a builtin is spelled out as.

use std::fmt::Display;
use std::sync::Arc;

use kjit_midend::ir::Pos;
use rustc_hash::{FxHashMap, FxHashSet};

use self::constant::Evaluator;
use super::tree::{ExprId, Global, GlobalId, Tree};
use super::types::{RecordId, Type, Types};
use crate::ast::At;
use crate::error::{Diagnostic, Result, Severity, echo};
use crate::names::Name;
use crate::options::Options;
use crate::syntax::TranslationUnit;
use crate::warning::{Warning, WidthError};

mod build;
mod call;
mod complex;
mod constant;
mod convert;
pub mod data;
mod lanes;
pub mod library;
mod literal;
mod operators;
mod place;
mod vector;

pub use place::align_at;

/// The size in bytes of the largest variable. A type may be larger.
pub const LARGEST_OBJECT: u64 = 1 << 30;

/// The types, objects and code of one translation unit, as far as they have been checked.
pub struct Typed {
    pub unit: Arc<TranslationUnit>,
    pub options: Options,
    pub types: Types,
    pub tree: Tree,
    pub warnings: Vec<Diagnostic>,
    pub width_errors: Vec<WidthError>,
    /// The first token of the top-level declaration that is being checked.
    pub(super) base: u32,
    pub(super) in_function: bool,
    pub(super) function_name: Option<Name>,
    /// Inside `sizeof`, or in an operand that a constant condition skips.
    pub(super) is_unevaluated: bool,
    /// The names that code with an error may have declared.
    pub(super) doubtful: FxHashSet<Name>,
    /// The structs and unions that lack a member because of an error.
    pub(super) damaged: FxHashSet<RecordId>,
    /// The library functions that builtins stand for.
    library: FxHashMap<Name, GlobalId>,
    strings: FxHashMap<(Box<[u8]>, Type), GlobalId>,
    va_list: Option<Type>,
}

/// A place that a message can name.
pub trait Locate {
    fn locate(self, typed: &Typed) -> Pos;
}

impl Locate for At {
    fn locate(self, typed: &Typed) -> Pos {
        typed.pos(self)
    }
}

impl Locate for Pos {
    fn locate(self, _: &Typed) -> Pos {
        self
    }
}

impl Locate for ExprId {
    fn locate(self, typed: &Typed) -> Pos {
        typed.tree[self].pos
    }
}

impl Drop for Typed {
    fn drop(&mut self) {
        self.unit.dispose_of(std::mem::take(&mut self.tree));
    }
}

impl Typed {
    pub fn new(unit: Arc<TranslationUnit>, options: &Options) -> Typed {
        let types = Types::new(options.target, options.convention);
        let (tree, warnings, base, in_function, library, strings, va_list) = Default::default();
        let (options, (is_unevaluated, doubtful, damaged)) = (options.clone(), Default::default());
        Typed {
            unit,
            options,
            types,
            tree,
            warnings,
            base,
            in_function,
            function_name: None,
            width_errors: Vec::new(),
            is_unevaluated,
            doubtful,
            damaged,
            library,
            strings,
            va_list,
        }
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { types: &self.types, tree: &self.tree, in_function: self.in_function }
    }

    /// The name by which the linker knows a function or object.
    pub fn link_name(&self, id: GlobalId) -> Arc<str> {
        let global = &self.tree.globals[id];
        let name = global
            .label
            .clone()
            .unwrap_or_else(|| global.name.map_or(".literal", |name| self.text(name)).into());
        // The symbol of a thread-local object is only its first value, which nothing else may take
        // for the object.
        if global.is_thread_local { format!("{name}.initial").into() } else { name }
    }

    pub fn pos(&self, at: At) -> Pos {
        Pos(self.base.saturating_add(at.0))
    }

    pub fn text(&self, name: Name) -> &str {
        self.unit.names().text(name)
    }

    pub fn spell(&self, ty: Type) -> String {
        self.types.spell(ty, self.unit.names())
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.tree[expr].ty
    }

    #[cold]
    pub fn fail<T>(&self, place: impl Locate, message: impl Into<String>) -> Result<T> {
        Err(self.unit.error(place.locate(self), message.into()))
    }

    #[cold]
    pub fn unsupported<T>(&self, place: impl Locate, construct: impl Display) -> Result<T> {
        self.fail(place, format!("{construct} is not supported"))
    }

    #[cold]
    pub fn warn(&mut self, kind: Warning, place: impl Locate, message: impl Into<String>) {
        if let Some(severity) = kind.severity(&self.options)
            && crate::limits::has_room(&self.warnings, severity)
        {
            let diagnostic = *self.unit.diagnostic(severity, place.locate(self), message.into());
            if severity == Severity::Error && self.options.is_checked && kind.depends_on_width() {
                let name = self.function_name.filter(|_| self.in_function);
                let function = name.map_or("", |name| self.text(name)).into();
                return self.width_errors.push(WidthError { diagnostic, function });
            }
            self.warnings.push(diagnostic);
        }
    }

    /// The size of an object that has no initialiser. An array that never got a length has one
    /// element.
    pub fn tentative_size(&self, id: GlobalId) -> Result<u64> {
        let Global { ty, pos, .. } = self.tree.globals[id];
        let ty = self
            .types
            .array(ty)
            .filter(|_| !self.types.is_complete(ty))
            .map_or(ty, |(element, _)| element);
        self.check_object_type(ty, pos)?;
        Ok(self.types.size(ty).unwrap_or(0))
    }

    /// Refuses a type that a variable, an argument or a value cannot have.
    pub fn check_object_type(&self, ty: Type, place: impl Locate) -> Result<()> {
        if !self.types.is_complete(ty) {
            self.check_undamaged(ty)?;
            return self.fail(
                place,
                format!(
                    "an object or a value cannot have the incomplete type `{}`",
                    self.spell(ty)
                ),
            );
        }
        self.check_object_size(self.types.size(ty).unwrap_or(0), place)
    }

    pub fn check_object_size(&self, size: u64, place: impl Locate) -> Result<()> {
        if size > LARGEST_OBJECT {
            return self.fail(
                place,
                format!("an object of {size} bytes is larger than the limit on object size, 1 GiB"),
            );
        }
        Ok(())
    }

    /// Whether `size_expr` can give its size.
    pub fn has_size(&self, ty: Type) -> bool {
        self.types.is_complete(ty) || self.types.is_void(ty) || self.types.is_function(ty)
    }

    /// Fails with an echo for a type whose members or size an earlier error has left unknown.
    pub fn check_undamaged(&self, ty: Type) -> Result<()> {
        let is_damaged = self.types.record(ty).is_some_and(|id| {
            let record = &self.types.records[id];
            self.damaged.contains(&id)
                || record.layout.is_none()
                    && record.tag.is_some_and(|tag| self.doubtful.contains(&tag))
        });
        if is_damaged { Err(echo()) } else { Ok(()) }
    }
}
