//! Declarations (C11 6.7 and 6.9.2): typedefs, variables, and the merging of those that have
//! linkage.

use kjit_midend::ir::{Op, Pos};

use super::attributes::Specified;
use super::initializer::{self, Initialized};
use super::scope::Binding;
use super::tree::{
    Attributes, Definition, ExprId, ExprKind, Global, GlobalId, LocalId, RegionKind, Stmt,
    StmtKind, Write,
};
use super::types::Type;
use super::{Sema, tags};
use crate::ast::{self, Ident, Storage, TypeSpecifier};
use crate::error::Result;
use crate::options::Standard;

/// One declarator of a declaration, with its type worked out.
pub struct Declared<'a> {
    pub name: Ident,
    pub ty: Type,
    pub attributes: Attributes,
    pub specifiers: &'a ast::Specifiers,
    pub asm_label: Option<&'a str>,
}

/// An initialiser. That of an `__auto_type` has been checked already, to learn the type.
#[derive(Clone, Copy)]
enum Given<'a> {
    Written(&'a ast::Initializer),
    Checked(ExprId),
}

impl Sema {
    /// Appends whatever the declaration does at run time to `out`.
    pub(super) fn declaration(
        &mut self,
        declaration: &ast::Declaration,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        self.declare_all(declaration, out).inspect_err(|_| {
            let names = declaration.declarators.iter().filter_map(|each| each.declarator.name);
            self.typed.doubtful.extend(names);
        })
    }

    fn declare_all(&mut self, declaration: &ast::Declaration, out: &mut Vec<Stmt>) -> Result<()> {
        let ast::Declaration { specifiers, declarators } = declaration;
        match (&specifiers.ty, &declarators[..]) {
            (TypeSpecifier::Record(record), []) if record.members.is_none() => {
                return tags::forward_declare(self, record);
            }
            (
                TypeSpecifier::Auto | TypeSpecifier::Implicit,
                [
                    ast::InitDeclarator {
                        declarator,
                        initializer: Some(ast::Initializer::Expr(expr)),
                    },
                ],
            ) if declarator.derived.is_empty() && self.infers_type(specifiers) => {
                let value = self.value(expr)?;
                let specified = self.specifiers_around(specifiers, self.ty(value))?;
                return self.init_declarator(
                    specifiers,
                    &specified,
                    declarator,
                    Some(Given::Checked(value)),
                    out,
                );
            }
            _ => {}
        }
        let (specified, lengths) = self.with_lengths(|sema| sema.specifiers(specifiers))?;
        self.evaluate_all(lengths, out);
        for ast::InitDeclarator { declarator, initializer } in declarators {
            self.init_declarator(
                specifiers,
                &specified,
                declarator,
                initializer.as_ref().map(Given::Written),
                out,
            )?;
        }
        Ok(())
    }

    /// `__auto_type x = 1;`, or in C23 `auto x = 1;`.
    fn infers_type(&self, specifiers: &ast::Specifiers) -> bool {
        let is_auto = specifiers.storage == Some(Storage::Auto) || specifiers.constexpr;
        matches!(specifiers.ty, TypeSpecifier::Auto)
            || is_auto && self.options.standard == Standard::C23
    }

    pub(super) fn evaluate_all(&self, exprs: Vec<ExprId>, out: &mut Vec<Stmt>) {
        out.extend(
            exprs.into_iter().map(|expr| Stmt::new(StmtKind::Expr(expr), self.tree[expr].pos)),
        );
    }

    fn init_declarator(
        &mut self,
        specifiers: &ast::Specifiers,
        specified: &Specified,
        declarator: &ast::Declarator,
        given: Option<Given>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let (specified, lengths) =
            self.with_lengths(|sema| sema.declarator(specified, declarator))?;
        self.evaluate_all(lengths, out);
        let declared = self.declared(specifiers, specified, declarator)?;
        let at = declared.name.at;

        let is_function = self.types.is_function(declared.ty);
        let is_static = matches!(specifiers.storage, Some(Storage::Static | Storage::Extern))
            || specifiers.storage.is_none() && self.scopes.at_file_scope();
        if specifiers.thread_local && (is_function || !is_static) {
            return self.fail(at, "only a variable with static storage can be thread-local");
        }
        if given.is_some() && (is_function || specifiers.storage == Some(Storage::Typedef)) {
            return self.fail(
                at,
                format!(
                    "`{}` is not a variable, so it cannot have an initialiser",
                    self.text(declared.name.name)
                ),
            );
        }
        match specifiers.storage {
            Some(Storage::Typedef) => self.typedef(declared),
            _ if is_function => self.declare_linked(&declared).map(drop),
            _ if self.scopes.at_file_scope() => self.file_scope_object(&declared, given),
            Some(Storage::Extern) if given.is_some() => {
                self.fail(at, "an `extern` in a block cannot have an initialiser")
            }
            Some(Storage::Extern) => self.declare_linked(&declared).map(drop),
            Some(Storage::Static) => self.static_local(declared, given),
            _ if self.types.is_variable(declared.ty) && given.is_none() => {
                self.variable_array(&declared, out)
            }
            _ => self.automatic_variable(&declared, given, out),
        }
    }

    pub(super) fn declared<'a>(
        &self,
        specifiers: &'a ast::Specifiers,
        Specified { ty, attributes }: Specified,
        declarator: &'a ast::Declarator,
    ) -> Result<Declared<'a>> {
        let Some(name) = declarator.name else {
            return self.fail(declarator.at, "this declarator has no name");
        };
        let name = Ident { name, at: declarator.at };
        Ok(Declared {
            name,
            ty,
            attributes,
            specifiers,
            asm_label: declarator.asm_label.as_deref(),
        })
    }

    /// Gives a name its meaning in the innermost scope.
    pub(super) fn declare(&mut self, name: Ident, binding: Binding) -> Result<()> {
        match (self.scopes.ordinary.get_here(name.name), binding) {
            (None, _) => {}
            (Some(Binding::Global(old)), Binding::Global(new)) if old == new => {}
            (Some(Binding::Typedef(old)), Binding::Typedef(new))
                if self.types.compatible(old, new) => {}
            (Some(Binding::Typedef(old)), Binding::Typedef(new)) => {
                return self.conflict(name, old, new);
            }
            _ => return self.fail(name.at, format!("redefinition of `{}`", self.text(name.name))),
        }
        self.scopes.ordinary.insert(name.name, binding);
        Ok(())
    }

    fn conflict<T>(&self, name: Ident, old: Type, new: Type) -> Result<T> {
        let (text, old, new) = (self.text(name.name), self.spell(old), self.spell(new));
        self.fail(
            name.at,
            format!("conflicting types for `{text}`: `{new}` here, and `{old}` before"),
        )
    }

    fn typedef(&mut self, Declared { name, mut ty, attributes, .. }: Declared) -> Result<()> {
        if let Some(id) = self.types.record(ty).filter(|_| attributes.transparent_union) {
            self.typed.types.records[id].transparent = true;
        }
        if let Some(align) = attributes.aligned {
            ty = self.typed.types.aligned(ty, align);
        }
        let ty = self.typed.types.named(ty, name.name);
        self.declare(name, Binding::Typedef(ty))
    }

    /// Declares a function or an object that has linkage, and merges it with what was declared
    /// before.
    pub(super) fn declare_linked(&mut self, declared: &Declared) -> Result<GlobalId> {
        let Declared { name, specifiers, .. } = *declared;
        let ty = self.typed.with_library_prototype(name.name, declared.ty);
        let id = match self.linked.get(&name.name) {
            Some(&id) if self.tree.globals[id].is_thread_local != specifiers.thread_local => {
                let text = self.text(name.name);
                return self
                    .fail(name.at, format!("only some declarations of `{text}` are thread-local"));
            }
            Some(&id) => self.redeclare(id, name, ty).map(|()| id)?,
            None => {
                let id = self.typed.tree.globals.push(Global::new(
                    Some(name.name),
                    ty,
                    self.pos(name.at),
                ));
                self.linked.insert(name.name, id);
                id
            }
        };
        let global = &mut self.typed.tree.globals[id];
        global.attributes.merge(&declared.attributes);
        global.attributes.gnu_inline |= self.typed.options.standard == Standard::C89;
        global.label = declared.asm_label.map(Into::into).or(global.label.take());
        global.is_internal |= specifiers.storage == Some(Storage::Static) || specifiers.constexpr;
        if global.attributes.weakref {
            // Although it is written `static`, it stands for another name and defines nothing.
            global.label = global.attributes.alias.take().or(global.label.take());
            (global.is_internal, global.attributes.weak) = (false, true);
        }
        global.is_inline |= specifiers.inline;
        global.is_thread_local = specifiers.thread_local;
        if self.scopes.at_file_scope() {
            let is_plain_inline = specifiers.inline && specifiers.storage != Some(Storage::Extern);
            global.has_plain_inline |= is_plain_inline;
            global.has_external_declaration |= !is_plain_inline;
        }
        self.declare(name, Binding::Global(id))?;
        Ok(id)
    }

    fn redeclare(&mut self, id: GlobalId, name: Ident, ty: Type) -> Result<()> {
        let Global { ty: old, is_implicit, pos, .. } = self.tree.globals[id];
        // An implicit declaration was only a guess, so the first real one replaces it.
        let merged = match self.types.compatible(old, ty) {
            _ if is_implicit => ty,
            true => self.typed.types.composite(old, ty),
            false => {
                let note = |error: crate::error::Error| {
                    error.with_note("the earlier declaration", self.unit.position(pos)).into()
                };
                return self.conflict(name, old, ty).map_err(note);
            }
        };
        let global = &mut self.typed.tree.globals[id];
        (global.ty, global.is_implicit) = (merged, false);
        Ok(())
    }

    fn file_scope_object(&mut self, declared: &Declared, given: Option<Given>) -> Result<()> {
        let id = self.declare_linked(declared)?;
        let (at, global) = (declared.name.at, &mut self.typed.tree.globals[id]);
        match (declared.specifiers.storage, given, &global.definition) {
            (Some(Storage::Register), None, _) if global.label.is_some() => {
                global.definition = Definition::Register
            }
            _ if global.attributes.weakref => {}
            (Some(Storage::Register | Storage::Auto), ..)
                if !matches!(given, Some(Given::Checked(_))) =>
            {
                return self.fail(
                    at,
                    "a variable at file scope cannot be `auto`, nor `register` without naming one",
                );
            }
            (Some(Storage::Extern), None, _) | (_, None, Definition::Data(_)) => {}
            (_, Some(_), Definition::Data(_)) => {
                return self
                    .fail(at, format!("redefinition of `{}`", self.text(declared.name.name)));
            }
            _ => {
                global.in_main_file |= self.in_main_file;
                self.define_object(id, given, self.pos(at))?;
            }
        }
        Ok(())
    }

    fn static_local(&mut self, declared: Declared, given: Option<Given>) -> Result<()> {
        let Declared { name, ty, attributes, specifiers, .. } = declared;
        if self.types.is_variable(ty) {
            return self.fail(name.at, "the length of a static array must be a constant");
        }
        let (pos, function) =
            (self.pos(name.at), self.function.name.map_or("", |function| self.text(function)));
        let label = Some(format!("{function}.{}", self.text(name.name)).into());
        let global = Global {
            label,
            attributes,
            is_internal: true,
            is_thread_local: specifiers.thread_local,
            ..Global::new(Some(name.name), ty, pos)
        };
        let id = self.typed.tree.globals.push(global);
        self.declare(name, Binding::Global(id))?;
        self.define_object(id, given, pos)?;
        self.check_object_type(self.tree.globals[id].ty, pos)
    }

    /// A tentative definition's type may be completed later, so lowering checks it.
    fn define_object(&mut self, id: GlobalId, given: Option<Given>, pos: Pos) -> Result<()> {
        let mut ty = self.tree.globals[id].ty;
        let definition = match given {
            None => Definition::Zero,
            Some(given) => {
                let initialized = self.given(ty, given)?;
                ty = initialized.ty;
                Definition::Data(initialized.image(self, pos)?)
            }
        };
        let global = &mut self.typed.tree.globals[id];
        (global.ty, global.definition, global.pos) = (ty, definition, pos);
        Ok(())
    }

    fn given(&mut self, ty: Type, given: Given) -> Result<Initialized> {
        match given {
            Given::Written(initializer) => initializer::written(self, ty, initializer),
            Given::Checked(value) => initializer::plain_initializer(&mut self.typed, ty, value),
        }
    }

    fn automatic_variable(
        &mut self,
        declared: &Declared,
        given: Option<Given>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let Declared { name, mut ty, ref attributes, .. } = *declared;
        let pos = self.pos(name.at);
        let local = self.typed.new_local(Some(name.name), ty, pos);
        self.declare(name, Binding::Local(local))?;
        let initialized = given.map(|given| self.given(ty, given)).transpose()?;
        ty = initialized.as_ref().map_or(ty, |initialized| initialized.ty);
        self.check_object_type(ty, pos)?;
        let initializer = initialized
            .map(|initialized| initializer::automatic(self, initialized, pos))
            .transpose()?;

        // gcc accepts `const int n = 4;` wherever it needs a constant, so remember the value.
        let constant = match initializer.as_deref() {
            Some(&[Write::Value { value, .. }])
                if ty.is_const() && !ty.is_volatile() && self.types.is_scalar(ty) =>
            {
                self.evaluator()
                    .evaluate_bits(value)
                    .map(|bits| self.typed.constant_like(value, bits))
            }
            _ => None,
        };
        let data = &mut self.typed.tree.locals[local];
        (data.ty, data.constant, data.register) =
            (ty, constant, declared.asm_label.map(Into::into));
        data.nonstring = attributes.nonstring;
        data.align = attributes.aligned.unwrap_or(data.align);
        if initializer.is_some() || !attributes.uninitialized {
            out.push(Stmt::new(StmtKind::Declare(local, initializer), pos));
        }
        self.register_cleanup(declared)
    }

    fn register_cleanup(&mut self, declared: &Declared) -> Result<()> {
        let Some(function) = declared.attributes.cleanup else { return Ok(()) };
        let pos = self.pos(declared.name.at);
        let variable = self.identifier(declared.name.name, pos)?;
        let argument = self.typed.address_of(variable, pos)?;
        let callee = self.identifier(function.name, self.pos(function.at))?;
        let callee = self.typed.rvalue(callee)?;
        let call = self.typed.checked_call(callee, vec![argument], pos)?;
        self.enter_region(RegionKind::Cleanup(call));
        Ok(())
    }

    /// Its memory comes from `alloca`, and goes back when its scope is left.
    fn variable_array(&mut self, declared: &Declared, out: &mut Vec<Stmt>) -> Result<()> {
        let Declared { name, ty, ref attributes, .. } = *declared;
        let pos = self.pos(name.at);
        self.check_object_type(ty, pos)?;
        let pointer_type = self.typed.types.pointer_to(ty);
        //   int a[n];    =>    mark = stack_save(); a = alloca(n * 4); ... stack_restore(mark);
        let mark = self.typed.primitive(Op::StackSave, pointer_type, &[], pos);
        let mark = self.hidden_variable(mark, out);
        let size = self.typed.size_expr(ty, pos);
        let memory =
            self.typed.alloca(size, attributes.aligned.unwrap_or(1).max(self.types.align(ty)), pos);
        let memory = self.typed.convert(memory, pointer_type);
        let pointer = self.hidden_variable(memory, out);
        self.declare(name, Binding::Array(pointer))?;

        let mark = self.typed.read_local(mark, pos);
        let release = self.typed.primitive(Op::StackRestore, Type::VOID, &[mark], pos);
        self.enter_region(RegionKind::Array(release));
        self.register_cleanup(declared)
    }

    fn hidden_variable(&mut self, value: ExprId, out: &mut Vec<Stmt>) -> LocalId {
        let (ty, pos) = (self.ty(value), self.tree[value].pos);
        let (local, variable) = self.typed.temporary(ty, pos);
        let assignment = self.typed.node(ExprKind::Assign(variable, value), ty, pos);
        self.evaluate_all(vec![assignment], out);
        local
    }

    pub(super) fn static_assert(&mut self, assertion: &ast::StaticAssert) -> Result<()> {
        if self.integer_constant(&assertion.condition, "the condition of a static assertion")? == 0
        {
            let message =
                assertion.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
            return self.fail(assertion.at, format!("static assertion failed{message}"));
        }
        Ok(())
    }
}
