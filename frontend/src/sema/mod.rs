//! Gives the syntax tree its meaning: resolves names, checks types, folds constants and builds the
//! typed tree.
//!
//! | Part | Needs | Does |
//! |---|---|---|
//! | `types`, `tree` | nothing | Hold the result |
//! | `typed::Typed` | those | Applies C's rules to typed operands; its `Evaluator` only reads |
//! | `Sema` | `Typed`, and the scopes | Walks declarations, statements and expressions |
//! | `tags`, `initializer`, `builtins`, ... | `Sema` | One construct each, behind a few functions |
//!
//! Declarations are taken in order, and an error skips as little as it can (`recovery`). The bodies
//! of the main
//! file's functions are checked where they stand. A header's function is checked only if lowering
//! reaches it, since most are never called.

mod asm;
mod attributes;

mod builtins;

mod declaration;
mod declarator;
mod expr;
mod function;
mod initializer;
mod operand;
mod recovery;
mod scope;
mod specifiers;
mod stmt;
mod tags;
pub mod tree;
mod type_queries;
mod typed;
pub mod types;

use std::sync::Arc;

use kjit_midend::ir::Pos;
use rustc_hash::{FxHashMap, FxHashSet};

use self::tree::{ExprId, GlobalId};
use self::typed::Typed;
use self::types::Type;
use crate::ast;
use crate::error::{Diagnostic, echo};
use crate::names::Name;
use crate::options::Options;
use crate::syntax::{TopLevel, TranslationUnit};

pub use scope::Binding;
pub use typed::align_at;

pub use crate::error::Result;

/// The walk over one translation unit: what it has built, and where it stands.
pub struct Sema {
    pub typed: Typed,
    pub errors: Vec<Diagnostic>,
    /// How many pieces of code have failed, whether or not each has an error of its own.
    pub failures: usize,
    /// The place and text of each `asm` at file scope.
    pub assembly: Vec<(Pos, String)>,
    scopes: scope::Scopes,
    /// Every identifier with linkage, whether or not it is in scope.
    linked: FxHashMap<Name, GlobalId>,
    unchecked: FxHashMap<GlobalId, function::Unchecked>,
    /// The first token of each top-level declaration that has been taken.
    seen: FxHashSet<u32>,

    in_main_file: bool,
    in_prototype: bool,
    /// What must be evaluated for the variably modified types met since the last declaration or
    /// cast.
    pending_lengths: Vec<ExprId>,
    function: function::Context,
}

/// Reading what has been built needs no `.typed`; only changing it does.
impl std::ops::Deref for Sema {
    type Target = Typed;

    fn deref(&self) -> &Typed {
        &self.typed
    }
}

impl Sema {
    pub fn new(unit: Arc<TranslationUnit>, options: &Options) -> Sema {
        Sema {
            typed: Typed::new(unit, options),
            errors: Vec::new(),
            failures: 0,
            scopes: scope::Scopes::default(),
            linked: FxHashMap::default(),
            unchecked: FxHashMap::default(),
            seen: FxHashSet::default(),

            in_main_file: false,
            in_prototype: false,
            assembly: Vec::new(),
            pending_lengths: Vec::new(),
            function: function::Context::default(),
        }
    }

    /// Takes the declarations that it has not seen yet, and adds to `errors`. It fails if any had
    /// one.
    pub fn take(&mut self, declarations: &[TopLevel]) -> Result<()> {
        let failures = self.failures;
        for declaration in declarations {
            if !self.seen.insert(declaration.base) {
                continue;
            }
            (self.typed.base, self.in_main_file) = (declaration.base, declaration.in_main_file);
            let first = self.errors.len();
            self.errors.extend_from_slice(&declaration.errors);
            self.failures += declaration.errors.len();
            let outcome =
                self.attempt(|sema| sema.at_top_level(|sema| sema.external(&declaration.ast)));
            if !declaration.errors.is_empty() {
                // Put the parser's errors among the others.
                self.errors[first..].sort_by(|a, b| a.location.cmp(&b.location));
            }
            outcome?;
        }
        if self.failures == failures { Ok(()) } else { Err(echo()) }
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

    fn at_top_level<T>(&mut self, work: impl FnOnce(&mut Sema) -> Result<T>) -> Result<T> {
        let result = work(self);
        self.pending_lengths.clear();
        self.typed.in_function = false;
        if result.is_err() {
            self.scopes.unwind_to(0);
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
            ast::External::Function(definition) => {
                let outcome = self.function_definition(definition, external);
                self.typed.doubtful.extend(definition.declarator.name.filter(|_| outcome.is_err()));
                outcome
            }
            ast::External::Broken(names) => self.broken(names),
            ast::External::StaticAssert(assertion) => self.static_assert(assertion),
            // Whatever it defines stays unresolved, which is an error only for code that uses it.
            ast::External::Asm(asm) => {
                self.assembly.push((self.pos(asm.at), asm.template.clone()));
                Ok(())
            }
        }
    }
}
