//! Gives the syntax tree its meaning: resolves names, checks types, folds constants and builds the
//! typed tree.
//!
//! Declarations are taken in order, and the first error ends the work. The bodies of the main
//! file's functions are checked where they stand. A header's function is checked only if lowering
//! reaches it, since most are never called.

mod asm;
mod attributes;
mod build;
mod builtins;
mod call;
mod constant;
mod convert;
mod data;
mod declaration;
mod declarator;
mod expr;
mod function;
mod initializer;
mod literal;
mod operators;
mod scope;
mod specifiers;
mod stmt;
mod tags;
pub mod tree;
mod type_queries;
pub mod types;

use std::fmt::Display;
use std::sync::Arc;

use kjit_midend::ir::Pos;
use rustc_hash::{FxHashMap, FxHashSet};

pub use expr::align_at;
pub use scope::Binding;

use crate::error::Diagnostic;
use crate::names::Name;
use crate::options::Options;
use crate::syntax::ast::{self, At};
use crate::syntax::{TopLevel, TranslationUnit};
use crate::warning::Warning;
use tree::{ExprId, GlobalId, Tree};
use types::{Type, Types};

pub use crate::error::Result;

/// The size in bytes of the largest variable. A type may be larger.
pub const LARGEST_OBJECT: u64 = 1 << 30;

/// All that is known of one translation unit.
pub struct Sema {
    pub unit: Arc<TranslationUnit>,
    pub options: Options,
    pub types: Types,
    pub tree: Tree,
    pub warnings: Vec<Diagnostic>,
    scopes: scope::Scopes,
    /// Every identifier with linkage, whether or not it is in scope.
    linked: FxHashMap<Name, GlobalId>,
    /// The library functions that builtins stand for.
    library: FxHashMap<Name, GlobalId>,
    strings: FxHashMap<(Box<[u8]>, Type), GlobalId>,
    va_list: Option<Type>,
    /// The first token of each top-level declaration that has been taken, and of the current one.
    seen: FxHashSet<u32>,
    base: u32,
    in_main_file: bool,
    in_prototype: bool,
    /// What must be evaluated for the variably modified types met since the last declaration or
    /// cast.
    pending_lengths: Vec<ExprId>,
    function: function::Context,
}

/// A place that a message can name.
pub trait Locate {
    fn locate(self, sema: &Sema) -> Pos;
}

impl Locate for At {
    fn locate(self, sema: &Sema) -> Pos {
        sema.pos(self)
    }
}

impl Locate for Pos {
    fn locate(self, _: &Sema) -> Pos {
        self
    }
}

impl Locate for ExprId {
    fn locate(self, sema: &Sema) -> Pos {
        sema.tree[self].pos
    }
}

impl Drop for Sema {
    fn drop(&mut self) {
        self.unit.dispose_of(std::mem::take(&mut self.tree));
    }
}

impl Sema {
    pub fn new(unit: Arc<TranslationUnit>, options: &Options) -> Sema {
        Sema {
            unit,
            options: options.clone(),
            types: Types::new(options.target, options.convention),
            tree: Tree::default(),
            warnings: Vec::new(),
            scopes: scope::Scopes::default(),
            linked: FxHashMap::default(),
            library: FxHashMap::default(),
            strings: FxHashMap::default(),
            va_list: None,
            seen: FxHashSet::default(),
            base: 0,
            in_main_file: false,
            in_prototype: false,
            pending_lengths: Vec::new(),
            function: function::Context::default(),
        }
    }

    /// Takes the declarations that it has not seen yet. After an error it can still take others.
    pub fn take(&mut self, declarations: &[TopLevel]) -> Result<()> {
        for declaration in declarations {
            if self.seen.insert(declaration.base) {
                (self.base, self.in_main_file) = (declaration.base, declaration.in_main_file);
                self.at_top_level(|sema| sema.external(&declaration.ast))?;
            }
        }
        Ok(())
    }

    /// The type that a type name from outside the file stands for.
    pub fn resolve_type_name(&mut self, name: &ast::TypeName) -> Result<Type> {
        self.at_top_level(|sema| sema.type_name(name))
    }

    /// What a name means at file scope.
    pub fn lookup(&self, name: Name) -> Option<Binding> {
        self.scopes
            .ordinary
            .get(name)
            .or_else(|| self.linked.get(&name).copied().map(Binding::Global))
    }

    pub fn lookup_global(&self, name: Name) -> Option<GlobalId> {
        if let Binding::Global(id) = self.lookup(name)? { Some(id) } else { None }
    }

    /// The name by which the linker knows a function or object.
    pub fn link_name(&self, id: GlobalId) -> Arc<str> {
        let global = &self.tree.globals[id];
        global
            .label
            .clone()
            .unwrap_or_else(|| global.name.map_or(".literal", |name| self.text(name)).into())
    }

    fn at_top_level<T>(&mut self, work: impl FnOnce(&mut Sema) -> Result<T>) -> Result<T> {
        let result = work(self);
        self.pending_lengths.clear();
        if result.is_err() {
            self.scopes.unwind();
            self.in_prototype = false;
            self.function = function::Context::default();
        }
        result
    }

    fn external(&mut self, external: &Arc<crate::syntax::Tree>) -> Result<()> {
        match &***external {
            ast::External::Declaration(declaration) => {
                self.declaration(declaration, &mut Vec::new())
            }
            ast::External::Function(definition) => self.function_definition(definition, external),
            ast::External::StaticAssert(assertion) => self.static_assert(assertion),
            // Whatever it defines stays unresolved, which is an error only for code that uses it.
            ast::External::Asm(_) => Ok(()),
        }
    }

    fn pos(&self, at: At) -> Pos {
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
    fn warn(&mut self, kind: Warning, place: impl Locate, message: impl Into<String>) {
        if let Some(severity) = kind.severity(&self.options)
            && crate::limits::has_room(&self.warnings, severity)
        {
            self.warnings.push(*self.unit.diagnostic(severity, place.locate(self), message.into()));
        }
    }
}
