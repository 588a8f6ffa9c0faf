//! Places: reaching them, reading them and copying them.

use super::Reader;
use super::value::{Copied, Mutability, Value};
use crate::frontend::hint::{Hint, complex_members};
use crate::frontend::sketch::{
    CopyId, Location, Origin, Path, PathId, Step, Term, TermKind, VarId, Witness,
};
use crate::frontend::syntax::{bare, member_name, obstacle, obstacle_at, text};
use crate::frontend::types::{Clue, Prim, TypeVar};
use proc_macro2::Span;
use syn::{Expr, Member, Result};

/// The longest array that is copied element by element.
const LONGEST_COPY: i128 = 16;

impl Reader<'_> {
    pub(super) fn root_path(&mut self, name: String, origin: Origin, span: Span) -> PathId {
        let is_same = |path: &Path| match (&path.origin, &origin) {
            (Origin::Variable(_, one), Origin::Variable(_, other)) => one == other,
            (Origin::Constant(_), Origin::Constant(_)) => path.name == name,
            _ => false,
        };
        let known = self.sketch.paths.iter().find(|(_, path)| is_same(path)).map(|(id, _)| id);
        known.unwrap_or_else(|| self.new_path(name, origin, Hint::Unknown, 0, span))
    }

    pub(super) fn child(&mut self, parent: PathId, origin: Origin, span: Span) -> PathId {
        let is_same = |other: &Origin| match (other, &origin) {
            _ if other.parent() != Some(parent) => false,
            (Origin::Field(_, one), Origin::Field(_, other)) => one == other,
            (Origin::Cell(_, one), Origin::Cell(_, other)) => one == other,
            (Origin::Accessor(_, one), Origin::Accessor(_, other)) => one == other,
            (Origin::Pick(_, one), Origin::Pick(_, other)) => one == other,
            (Origin::Cast(_, one), Origin::Cast(_, other))
            | (Origin::Matches(_, one), Origin::Matches(_, other)) => text(one) == text(other),
            (one, other) => std::mem::discriminant(one) == std::mem::discriminant(other),
        };
        if let Some((id, _)) = self.sketch.paths.iter().find(|(_, path)| is_same(&path.origin)) {
            return id;
        }
        let Path { name, hint, rank, .. } = &self.sketch.paths[parent];
        let (name, hint, rank) = match &origin {
            Origin::Field(_, member) => (
                format!("{name}.{}", member_name(member)),
                hint.field(member, &self.around.items),
                *rank,
            ),
            Origin::Element(_) => (name.clone(), hint.element(), rank + 1),
            Origin::Cell(_, axes) => (name.clone(), hint.element(), rank + axes),
            Origin::Cast(..) => (name.clone(), Hint::Unknown, *rank),
            Origin::Matches(_, pattern) => {
                (format!("matches!({name}, {})", text(pattern)), Hint::Prim(Prim::BOOL), *rank)
            }
            Origin::Pick(_, positions) => {
                (format!("{name}{}", self.show_positions(positions)), hint.clone(), 0)
            }
            Origin::Accessor(_, method) => (format!("{name}.{method}()"), Hint::Unknown, *rank),
            _ => (name.clone(), hint.clone(), *rank),
        };
        self.new_path(name, origin, hint, rank, span)
    }

    fn new_path(
        &mut self,
        name: String,
        origin: Origin,
        hint: Hint,
        rank: usize,
        span: Span,
    ) -> PathId {
        self.sketch.paths.push(Path {
            scalars: hint.scalars(&self.around.items, 0).map(|(count, _)| count),
            name,
            origin,
            hint,
            likely: None,
            rank,
            scalar: None,
            written: false,
            as_slice: false,
            by_value: false,
            is_long: false,
            specialized: false,
            maybe_fixed: false,
            last_use: 0,
            span,
        })
    }

    /// Records a use of a path and of all that leads to it.
    pub(super) fn touch(&mut self, path: PathId) {
        let info = &mut self.sketch.paths[path];
        info.last_use = 2 * self.bodies + u32::from(self.depth == 0);
        if let Some(parent) = info.origin.parent() {
            self.touch(parent);
        }
    }

    /// The type of what is at a path, which must be a number or a `bool`.
    pub(super) fn scalar_type(&mut self, path: PathId, span: Span) -> Result<TypeVar> {
        let is_own =
            matches!(self.sketch.paths[self.sketch.root(path)].origin, Origin::Scratch { .. });
        let (info, types) = (&mut self.sketch.paths[path], &mut self.sketch.types);
        if let Some(ty) = info.scalar {
            return Ok(ty);
        }
        let ty = match &info.hint {
            Hint::Unknown => types.fresh(),
            Hint::Prim(prim) => types.known(*prim),
            Hint::Float => types.with(Clue::Float),
            Hint::Integer => types.with(Clue::Integer),
            Hint::Named(name, arguments)
                if arguments.is_empty() && self.around.items.structure(name).is_none() =>
            {
                types.named(name)
            }
            _ => {
                return obstacle_at(
                    span,
                    format!("`{}` is not made of primitive numbers", info.name),
                );
            }
        };
        types.note(ty, if is_own { Clue::Open } else { Clue::Anchored });
        info.scalar = Some(ty);
        Ok(ty)
    }

    pub(super) fn scalar_expr(&mut self, expr: &Expr, span: Span) -> Result<Term> {
        let value = self.expr(expr)?;
        self.scalar(value, span)
    }

    pub(super) fn scalar(&mut self, value: Value, span: Span) -> Result<Term> {
        let term = match value.target() {
            Value::Scalar(term) => return Ok(term.clone()),
            Value::Var(var) => Term { span, ..self.value_of(*var) },
            Value::Place(location) => self.load(location, span)?,
            Value::Copied(copy, location) => {
                let var = self.part_of_copy(*copy, location, span)?;
                self.value_of(var)
            }
            Value::Function(path) => {
                return obstacle(path, "xlang cannot see where this is declared");
            }
            _ => return obstacle_at(span, "this needs a primitive number or a `bool`"),
        };
        self.reads.extend(term.slot());
        Ok(term)
    }

    pub(super) fn load(&mut self, location: &Location, span: Span) -> Result<Term> {
        self.touch(location.path);
        let ty = self.scalar_type(location.path, span)?;
        let span = location.indices.last().map_or(span, |index| index.span);
        Ok(Term::new(TermKind::Read(location.clone()), ty, span))
    }

    pub(super) fn part_of_copy(
        &mut self,
        copy: CopyId,
        location: &Location,
        span: Span,
    ) -> Result<VarId> {
        let numbers: Vec<_> = location.indices.iter().map(Term::as_whole).collect();
        let Copied { parts, mutability, .. } = &self.copies[copy];
        let (known, mutability) =
            (parts.iter().find(|part| part.0 == location.path && part.1 == numbers), *mutability);
        if let Some(&(.., var)) = known {
            return Ok(var);
        }
        let value = self.load(location, span)?;
        self.reads.extend(value.slot());
        let name = self.copies[copy].name.clone();
        let var = self.variable(&name, &value, mutability);
        self.definitions.extend((mutability == Mutability::Fixed).then(|| (var, value.clone())));
        self.sketch.copies[copy].push(Step::Let(var, value));
        self.copies[copy].parts.push((location.path, numbers, var));
        Ok(var)
    }

    /// What a copy was made from, for a use that cannot be served from the copy's variables.
    pub(super) fn original(
        &mut self,
        copy: CopyId,
        location: &Location,
        span: Span,
    ) -> Result<Location> {
        if self.copies[copy].mutability == Mutability::Mutable {
            return obstacle_at(span, "a copy of an array can be indexed only by numbers");
        }
        self.frozen.push((location.path, span));
        Ok(location.clone())
    }

    /// A value that nothing can change any more.
    pub(super) fn own(&mut self, value: Value) -> Result<Value> {
        self.store("t", value, Mutability::Fixed)
    }

    /// Moves a value into a new variable.
    pub(super) fn store(
        &mut self,
        name: &str,
        value: Value,
        mutability: Mutability,
    ) -> Result<Value> {
        let fixed = mutability == Mutability::Fixed;
        Ok(match value {
            Value::Scalar(term) if fixed && self.is_settled(&term) => {
                if let TermKind::Var(var) = *term.kind
                    && self.sketch.vars[var].name == "t"
                {
                    self.sketch.vars[var].name = name.into();
                }
                Value::Scalar(term)
            }
            Value::Scalar(_) | Value::Var(_) => {
                let span = if let Value::Var(var) = value {
                    self.sketch.vars[var].span
                } else {
                    Span::call_site()
                };
                let term = self.scalar(value, span)?;
                let var = self.declare(name, term, mutability);
                if fixed { Value::Scalar(self.value_of(var)) } else { Value::Var(var) }
            }
            Value::Copied(copy, location)
                if self.copies[copy].mutability == Mutability::Fixed && fixed =>
            {
                self.copies[copy].name = name.into();
                Value::Copied(copy, location)
            }
            Value::Copied(_, ref location) => {
                let span = self.sketch.paths[location.path].span;
                let whole = self.spread(value, span)?;
                return self.store(name, whole, mutability);
            }
            Value::Place(location) => {
                let copy = self.copies.push(Copied {
                    name: name.into(),
                    mutability,
                    of: location.path,
                    parts: Vec::new(),
                });
                self.sketch.copies.push(Vec::new());
                self.block.push(Step::Copy(copy));
                Value::Copied(copy, location)
            }
            Value::Fields(fields) => {
                let store = |(member, part)| Ok((member, self.store(name, part, mutability)?));
                Value::Fields(fields.into_iter().map(store).collect::<Result<_>>()?)
            }
            Value::Record(ty, fields) => {
                Value::Record(ty, self.store(name, (*fields).clone(), mutability)?.into())
            }
            Value::List(items) => {
                let store = |item| self.store(name, item, mutability);
                Value::List(items.into_iter().map(store).collect::<Result<_>>()?)
            }
            Value::Complex(parts) => {
                let [re, im] = (*parts).clone();
                Value::Complex(
                    [self.store(name, re, mutability)?, self.store(name, im, mutability)?].into(),
                )
            }
            other => other,
        })
    }

    /// Splits what is in memory into its parts, where they show, and otherwise reads it as a scalar.
    pub(super) fn spread(&mut self, value: Value, span: Span) -> Result<Value> {
        if let Value::Record(_, fields) = value {
            return Ok((*fields).clone());
        }
        let Some(location) = value.location().filter(|_| !matches!(value, Value::Ref(_))) else {
            return Ok(value);
        };
        let hint = self.sketch.paths[location.path].hint.clone();
        if hint.complex_part().is_some() && self.around.items.structure("Complex").is_none() {
            return self.complex_parts(value, span).map(|parts| Value::Complex(parts.into()));
        }
        if let Some(fields) = hint.fields(&self.around.items) {
            self.sketch.witnesses.push(Witness::Inline(location.path));
            let part = |(member, _): (Member, _)| {
                Ok((member.clone(), self.field(value.clone(), &member, span)?))
            };
            return fields.into_iter().map(part).collect::<Result<_>>().map(Value::Fields);
        }
        match hint {
            Hint::Array(_, Some(len @ ..=LONGEST_COPY)) => {
                self.items(value, len as usize, span).map(Value::List)
            }
            _ => self.scalar(value, span).map(Value::Scalar),
        }
    }

    pub(super) fn reference(&mut self, reference: &syn::ExprReference) -> Result<Value> {
        let value = self.expr(&reference.expr)?;
        let mutability =
            if reference.mutability.is_some() { Mutability::Mutable } else { Mutability::Fixed };
        Ok(match value {
            Value::Scalar(_) => self.store("t", value, mutability)?.borrowed(),
            Value::Fresh(location) => Value::Place(location).borrowed(),
            Value::Complex(_)
                if matches!(
                    bare(&reference.expr),
                    Expr::Binary(_) | Expr::Unary(_) | Expr::Call(_) | Expr::MethodCall(_)
                ) =>
            {
                self.own(value)?.borrowed()
            }
            Value::Iter(_) => return obstacle(reference, "a borrowed iterator keeps its position"),
            _ => value.borrowed(),
        })
    }

    pub(super) fn deref(&mut self, value: Value, span: Span) -> Result<Value> {
        match value {
            Value::Ref(inner) => Ok((*inner).clone()),
            Value::Slice(_) => Ok(value),
            Value::Place(location) | Value::Copied(_, location) if location.indices.is_empty() => {
                Ok(Value::at(self.child(location.path, Origin::Deref(location.path), span)))
            }
            _ => obstacle_at(span, "xlang cannot see what this points to"),
        }
    }

    pub(super) fn field_expr(&mut self, field: &syn::ExprField) -> Result<Value> {
        let base = self.expr(&field.base)?;
        self.field(base, &field.member, field.dot_token.span)
    }

    pub(super) fn field(&mut self, base: Value, member: &Member, span: Span) -> Result<Value> {
        if let Value::Record(_, fields) = base.target() {
            return self.field((**fields).clone(), member, span);
        }
        let mut project = |location: &Location| Location {
            path: self.child(location.path, Origin::Field(location.path, member.clone()), span),
            indices: location.indices.clone(),
        };
        let part = match base.target() {
            Value::Place(location) => Some(Value::Place(project(location))),
            Value::Copied(copy, location) => Some(Value::Copied(*copy, project(location))),
            Value::Fields(fields) => {
                fields.iter().find(|(other, _)| other == member).map(|(_, part)| part.clone())
            }
            Value::Complex(parts) => complex_members()
                .iter()
                .position(|other| other == member)
                .map(|at| parts[at].clone()),
            _ => None,
        };
        part.map_or_else(|| obstacle(member, "xlang cannot see this field"), Ok)
    }
}
