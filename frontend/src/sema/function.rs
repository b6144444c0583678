//! Function definitions (C11 6.9.1), old-style ones too, and the labels that belong to a function.

use std::sync::Arc;

use kjit_midend::ir::{Pos, SourceLoop};
use rustc_hash::FxHashMap;

use super::Sema;
use super::declaration::Declared;
use super::declarator::Parameters;
use super::scope::{Binding, Scoped};
use super::stmt::OpenSwitch;
use super::tree::{
    Body, Definition, Exit, ExprId, ExprKind, GlobalId, Label, LabelId, Region, RegionId,
    RegionKind, Stmt, StmtKind,
};
use super::types::{FunctionType, Type};
use crate::ast::{self, Derived, Ident, Storage};
use crate::error::{Result, echo};
use crate::names::Name;

/// A definition whose declarator has been checked, but not its body.
pub struct Unchecked {
    external: Arc<crate::syntax::Tree>,
    base: u32,
    parameters: Parameters,
}

/// The state of the function whose body is being checked.
#[derive(Default)]
pub struct Context {
    pub name: Option<Name>,
    pub ty: Option<Arc<FunctionType>>,
    pub region: Option<RegionId>,
    pub on_break: Option<LabelId>,
    pub on_continue: Option<LabelId>,
    pub switch: Option<OpenSwitch>,
    pub loops: Vec<SourceLoop>,
    pub calls_set_jump: bool,
    /// Those declared with `__label__`.
    pub local_labels: Scoped<Name, LabelId>,
    labels: FxHashMap<Name, LabelId>,
    references: Vec<Reference>,
    addressed_labels: Vec<LabelId>,
}

/// A use of a label, to be checked once all labels are known.
struct Reference {
    name: Name,
    label: LabelId,
    pos: Pos,
    /// For a jump, the region that it starts in.
    from: Option<Option<RegionId>>,
}

impl Sema {
    pub(super) fn function_definition(
        &mut self,
        definition: &ast::FunctionDefinition,
        external: &Arc<crate::syntax::Tree>,
    ) -> Result<()> {
        let ast::FunctionDefinition { specifiers, declarator, .. } = definition;
        let specified = self.specifiers(specifiers)?;
        let mut parameters = Parameters::default();
        let specified =
            self.declarator_with_parameters(&specified, declarator, Some(&mut parameters))?;
        let mut declared = self.declared(specifiers, specified, declarator)?;
        if let Some(Derived::Function(ast::Parameters::Names(names))) = declarator.derived.last() {
            parameters = self.old_style_parameters(names, &definition.old_style, &mut declared)?;
        }
        let id = self.declare_linked(&declared)?;

        let pos = self.pos(declarator.at);
        let global = &mut self.typed.tree.globals[id];
        // A GNU `extern inline` body only serves for inlining, so a real definition may follow it.
        let replaces_inline = global.is_extern_inline && global.attributes.gnu_inline;
        if !matches!(global.definition, Definition::None) && !replaces_inline {
            return self.fail(pos, format!("redefinition of `{}`", self.text(declared.name.name)));
        }
        global.is_extern_inline = specifiers.inline && specifiers.storage == Some(Storage::Extern);
        (global.pos, global.in_main_file) = (pos, self.in_main_file);
        global.definition = Definition::Unchecked;
        self.unchecked
            .insert(id, Unchecked { external: external.clone(), base: self.base, parameters });
        if self.in_main_file { self.check_body(id) } else { Ok(()) }
    }

    /// Gives the function's type the promoted parameters, which are what its callers pass.
    fn old_style_parameters(
        &mut self,
        names: &[Ident],
        declarations: &[ast::Declaration],
        function: &mut Declared,
    ) -> Result<Parameters> {
        self.scopes.enter();
        let ((), lengths) = self.with_lengths(|sema| {
            for declaration in declarations {
                let specified = sema.specifiers(&declaration.specifiers)?;
                for ast::InitDeclarator { declarator, .. } in &declaration.declarators {
                    sema.parameter(&specified, declarator)?;
                }
            }
            Ok(())
        })?;
        let mut locals = Vec::with_capacity(names.len());
        for &name in names {
            locals.push(match self.scopes.ordinary.get_here(name.name) {
                Some(Binding::Local(local)) => local,
                _ => {
                    let local = self.typed.new_local(Some(name.name), Type::INT, self.pos(name.at));
                    self.declare(name, Binding::Local(local)).map(|()| local)?
                }
            });
        }
        let scope = self.scopes.save();
        self.scopes.leave();

        if let Some(unprototyped) = self.types.function(function.ty) {
            let params = locals
                .iter()
                .map(|&local| self.types.promoted_argument(self.tree.locals[local].ty))
                .collect();
            let mut ty = FunctionType { params, ..FunctionType::clone(unprototyped) };
            // GNU C lets an earlier prototype say how the arguments arrive.
            let earlier = self.linked.get(&function.name.name).map(|&id| &self.tree.globals[id]);
            if let Some(earlier) = earlier.filter(|earlier| !earlier.is_implicit)
                && let Some(earlier) = self.types.function(earlier.ty)
                && earlier.prototyped
                && earlier.params.len() == names.len()
            {
                ty = FunctionType { result: ty.result, ..FunctionType::clone(earlier) };
            }
            function.ty = self.typed.types.function_of(ty);
        }
        Ok(Parameters { locals, lengths, scope })
    }

    /// Turns an `Unchecked` definition into a `Body`.
    pub fn check_body(&mut self, id: GlobalId) -> Result<()> {
        if let Some(unchecked) = self.unchecked.remove(&id) {
            // What becomes doubtful in a body ends with it.
            let doubtful = self.doubtful.clone();
            let body = self.at_top_level(|sema| sema.body(id, unchecked));
            self.typed.doubtful = doubtful;
            let body = body?;
            self.typed.tree.globals[id].definition = Definition::Body(Box::new(body));
        }
        Ok(())
    }

    fn body(
        &mut self,
        id: GlobalId,
        Unchecked { external, base, parameters }: Unchecked,
    ) -> Result<Body> {
        let global = &self.tree.globals[id];
        let (name, pos) = (global.name, global.pos);
        let (ast::External::Function(definition), Some(ty)) =
            (&**external, self.types.function(global.ty).cloned())
        else {
            return self.fail(pos, "only a function can have a body");
        };
        if !self.types.is_void(ty.result) {
            self.check_object_type(ty.result, pos)?;
        }
        if ty.params.len() != parameters.locals.len() {
            return self
                .fail(pos, "the number of parameters differs from an earlier declaration's");
        }
        self.typed.base = base;
        self.function = Context { name, ty: Some(ty.clone()), ..Context::default() };
        (self.typed.in_function, self.typed.function_name) = (true, name);
        self.scopes.reenter(parameters.scope);

        let (mut statements, failures) = (Vec::new(), self.failures);
        let mut params = parameters.locals;
        for (param, &passed_as) in params.iter_mut().zip(&ty.params) {
            let (ty, pos) = (self.tree.locals[*param].ty, self.tree.locals[*param].pos);
            self.check_object_type(ty, pos)?;
            // `f(c) char c; {}` receives an `int`. That becomes the parameter, and `c` a variable
            // that starts as its conversion.
            if !self.types.compatible_unqualified(ty, passed_as) && self.types.is_scalar(passed_as)
            {
                let variable = self.typed.node(ExprKind::Local(*param), ty, pos);
                *param = self.typed.new_local(self.tree.locals[*param].name, passed_as, pos);
                let value = self.typed.read_local(*param, pos);
                let value = self.typed.cast(value, ty, pos)?;
                statements
                    .push(Stmt::new(StmtKind::Expr(self.typed.assign(variable, value, pos)), pos));
            }
        }
        self.evaluate_all(parameters.lengths, &mut statements);
        self.block_items(&definition.body, &definition.body.items, &mut statements)?;
        let end = self.pos(definition.body.end);
        self.leave_scope(None, end, &mut statements);

        let Context { references, addressed_labels, loops, calls_set_jump, .. } =
            std::mem::take(&mut self.function);
        for reference in &references {
            // A statement that could not be parsed may have held the label.
            if self.failures == failures || !self.doubtful.contains(&reference.name) {
                self.attempt(|sema| sema.check_reference(reference))?;
            }
            self.typed.doubtful.extend(
                self.typed.tree.labels[reference.label].pos.is_none().then_some(reference.name),
            );
        }
        if self.failures != failures {
            return Err(echo());
        }

        Ok(Body {
            calls_set_jump,
            params,
            statements,
            end,
            loops: with_depths(loops),
            addressed_labels,
        })
    }

    pub(super) fn enter_region(&mut self, kind: RegionKind) {
        let parent = self.function.region;
        let depth = parent.map_or(0, |parent| self.tree.regions[parent].depth) + 1;
        self.function.region = Some(self.typed.tree.regions.push(Region { parent, depth, kind }));
    }

    /// A label at the current point.
    pub(super) fn new_label(&mut self) -> LabelId {
        self.typed.tree.labels.push(Label {
            region: self.function.region,
            pos: None,
            is_used: false,
        })
    }

    pub(super) fn named_label(&mut self, name: Name) -> LabelId {
        let known = self
            .function
            .local_labels
            .get(name)
            .or_else(|| self.function.labels.get(&name).copied());
        known.unwrap_or_else(|| {
            let label = self.new_label();
            self.function.labels.insert(name, label);
            label
        })
    }

    fn reference(&mut self, name: Name, pos: Pos, from: Option<Option<RegionId>>) -> LabelId {
        let label = self.named_label(name);
        self.typed.tree.labels[label].is_used = true;
        self.function.references.push(Reference { name, label, pos, from });
        label
    }

    pub(super) fn jump_target(&mut self, label: Ident) -> LabelId {
        self.reference(label.name, self.pos(label.at), Some(self.function.region))
    }

    pub(super) fn label_address(&mut self, name: Name, pos: Pos) -> Result<ExprId> {
        if !self.in_function {
            return self.fail(pos, "the address of a label can be taken only inside a function");
        }
        let (label, ty) = (self.reference(name, pos, None), self.typed.void_pointer());
        self.function.addressed_labels.push(label);
        Ok(self.typed.constant(ty, label.address().into(), pos))
    }

    fn check_reference(&self, reference: &Reference) -> Result<()> {
        let label = &self.tree.labels[reference.label];
        if label.pos.is_none() {
            return self.fail(
                reference.pos,
                format!("the label `{}` is not defined", self.text(reference.name)),
            );
        }
        reference
            .from
            .map_or(Ok(()), |from| self.check_entry(Exit { from, to: label.region }, reference.pos))
    }

    pub(super) fn check_entry(&self, jump: Exit, pos: Pos) -> Result<()> {
        self.tree
            .barred_entry(jump)
            .map_or(Ok(()), |region| self.fail(pos, format!("this jumps into {region}")))
    }
}

/// Puts loops and labels in source order, and counts the loops around each.
fn with_depths(mut loops: Vec<SourceLoop>) -> Vec<SourceLoop> {
    loops.sort_by_key(|source| source.pos);
    let mut open_ends: Vec<Pos> = Vec::new();
    for source in &mut loops {
        while open_ends.pop_if(|end| *end < source.pos).is_some() {}
        source.depth = open_ends.len() as u32 + 1;
        if !source.is_label {
            open_ends.push(source.end);
        }
    }
    loops
}
