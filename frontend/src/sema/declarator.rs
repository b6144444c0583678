//! Declarators and type names (C11 6.7.6 and 6.7.7).
//!
//! The length of a variable-length array goes into a hidden variable. The assignment waits in
//! `pending_lengths` for the declaration or expression around it to take it.

use super::Sema;
use super::attributes::{self, Specified};
use super::scope::{Binding, SavedScope};
use super::tree::{ExprId, ExprKind, LocalId};
use super::types::{FunctionType, Kind, Length, Type};
use crate::ast::{self, At, Derived};
use crate::error::Result;

/// The pointers, arrays, functions and parameters of one type, with its typedefs spelled out.
const MOST_TYPE_PARTS: u32 = 4096;

/// What a function's body needs from its parameter list.
#[derive(Default)]
pub struct Parameters {
    pub locals: Vec<LocalId>,
    pub lengths: Vec<ExprId>,
    pub scope: SavedScope,
}

impl Sema {
    pub(super) fn type_name(&mut self, name: &ast::TypeName) -> Result<Type> {
        let specified = self.specifiers(&name.specifiers)?;
        let Specified { ty, attributes } = self.declarator(&specified, &name.declarator)?;
        Ok(attributes.aligned.map_or(ty, |align| self.typed.types.aligned(ty, align)))
    }

    /// The type and attributes of what a declarator declares.
    pub(super) fn declarator(
        &mut self,
        specified: &Specified,
        declarator: &ast::Declarator,
    ) -> Result<Specified> {
        self.declarator_with_parameters(specified, declarator, None)
    }

    /// For a function's definition, also keeps the outermost parameter list.
    pub(super) fn declarator_with_parameters(
        &mut self,
        specified: &Specified,
        declarator: &ast::Declarator,
        mut keep: Option<&mut Parameters>,
    ) -> Result<Specified> {
        let mut attributes = specified.attributes.clone();
        attributes::read_attributes(self, &declarator.attributes, &mut attributes)?;
        let mut ty = attributes::vector_type(&mut self.typed, specified.ty, &mut attributes)?;
        for (index, derived) in declarator.derived.iter().enumerate() {
            ty = match derived {
                Derived::Pointer(qualifiers) => {
                    let pointer = self.typed.types.pointer_to(ty);
                    self.qualify(pointer, *qualifiers, declarator.at)?
                }
                Derived::Array { length, .. } => {
                    self.array_type(ty, length.as_deref(), declarator.at)?
                }
                Derived::Function(parameters) => {
                    let keep = keep.take_if(|_| index + 1 == declarator.derived.len());
                    self.function_type(ty, parameters, declarator.at, keep)?
                }
            };
            if self.types.parts(ty) > MOST_TYPE_PARTS {
                return self.fail(
                    declarator.at,
                    format!("this type has more than the limit of {MOST_TYPE_PARTS} parts"),
                );
            }
        }

        Ok(Specified {
            ty: attributes::attributed_type(&mut self.typed, ty, &attributes)?,
            attributes,
        })
    }

    fn array_type(&mut self, element: Type, length: Option<&ast::Expr>, at: At) -> Result<Type> {
        // `[*]` looks like `[]`, and is allowed inside a parameter.
        let is_unspecified = self.types.array(element).is_some() && self.in_prototype;
        if !self.types.is_complete(element) && !is_unspecified {
            return self.fail(
                at,
                format!("an array cannot hold the incomplete type `{}`", self.spell(element)),
            );
        }
        let Some(length) = length else {
            return Ok(self.typed.types.array_of(element, Length::Unknown));
        };
        let count = self.integer_operand(length, "the length of an array")?;
        match self.evaluator().evaluate_integer(count) {
            Some(..0) => self.fail(length.at, "the length of this array is negative"),
            Some(count) => self.fixed_array(element, count, at),
            None if self.scopes.at_file_scope() => {
                self.fail(length.at, "the length of an array at file scope must be a constant")
            }
            None => {
                let (pos, size_type) = (self.pos(length.at), self.types.size_type());
                let (local, variable) = self.typed.temporary(size_type, pos);
                let count = self.typed.convert(count, size_type);
                let assignment = self.typed.node(ExprKind::Assign(variable, count), size_type, pos);
                self.pending_lengths.push(assignment);
                Ok(self.typed.types.array_of(element, Length::Variable(local)))
            }
        }
    }

    fn fixed_array(&mut self, element: Type, count: i128, at: At) -> Result<Type> {
        let stride = self.types.size(element).unwrap_or(1);
        if count.saturating_mul(stride.into()) > self.types.largest_size().into() {
            return self.fail(
                at,
                format!("an array of {count} elements is larger than the limit on object size"),
            );
        }
        Ok(self.typed.types.array_of(element, Length::Fixed(count as u64)))
    }

    fn function_type(
        &mut self,
        result: Type,
        parameters: &ast::Parameters,
        at: At,
        keep: Option<&mut Parameters>,
    ) -> Result<Type> {
        if matches!(self.types.kind(result), Kind::Array(..) | Kind::Function(_)) {
            return self.fail(at, format!("a function cannot return `{}`", self.spell(result)));
        }
        let result = result.unqualified();
        let mut function = FunctionType {
            result,
            params: Vec::new(),
            variadic: false,
            prototyped: false,
            regparm: None,
        };
        if let ast::Parameters::Prototype { parameters, variadic } = parameters {
            let first_length = self.pending_lengths.len();
            let was_in_prototype = std::mem::replace(&mut self.in_prototype, true);
            self.scopes.enter();
            let locals = self.parameter_list(parameters)?;
            function.params =
                locals.iter().map(|&local| self.tree.locals[local].ty.unqualified()).collect();
            (function.variadic, function.prototyped) = (*variadic, true);
            let lengths = self.pending_lengths.split_off(first_length);
            if let Some(keep) = keep {
                *keep = Parameters { locals, lengths, scope: self.scopes.save() };
            }
            self.scopes.leave();
            self.in_prototype = was_in_prototype;
        }
        Ok(self.typed.types.function_of(function))
    }

    fn parameter_list(&mut self, parameters: &[ast::Parameter]) -> Result<Vec<LocalId>> {
        let mut locals = Vec::with_capacity(parameters.len());
        for ast::Parameter { specifiers, declarator } in parameters {
            let specified = self.specifiers(specifiers)?;
            let local = self.parameter(&specified, declarator)?;
            if !self.types.is_void(self.tree.locals[local].ty) {
                locals.push(local);
            } else if parameters.len() > 1 || declarator.name.is_some() {
                return self.fail(declarator.at, "a parameter cannot have the type `void`");
            }
        }
        Ok(locals)
    }

    pub(super) fn parameter(
        &mut self,
        specified: &Specified,
        declarator: &ast::Declarator,
    ) -> Result<LocalId> {
        let Specified { ty: declared, attributes } = self.declarator(specified, declarator)?;
        let mut ty = self.typed.decayed(declared);
        if let Some(Derived::Array { qualifiers, .. }) = declarator.derived.last() {
            ty = self.qualify(ty, *qualifiers, declarator.at)?;
        }
        let local = self.typed.new_local(declarator.name, ty, self.pos(declarator.at));
        self.typed.tree.locals[local].nonstring = attributes.nonstring;
        if let Some(name) = declarator.name {
            self.declare(ast::Ident { name, at: declarator.at }, Binding::Local(local))?;
        }
        Ok(local)
    }
}
