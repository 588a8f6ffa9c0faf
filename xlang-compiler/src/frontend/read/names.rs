//! Resolving names: the nest's own variables, the function's, and constants.

use super::Reader;
use super::value::{Closure, Mutability, Value};
use crate::frontend::hint::Hint;
use crate::frontend::items::Owner;
use crate::frontend::sketch::{Origin, Term, TermKind, Witness};
use crate::frontend::surroundings::{State, Surroundings};
use crate::frontend::syntax::{last_name, obstacle, plain_name, same_hygiene, text};
use crate::frontend::types::{Clue, TypeVar};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use std::rc::Rc;
use syn::Result;

/// The variables declared inside the nest. Closures share its tail.
#[derive(Clone, Default)]
pub struct Env(Option<Rc<(Ident, Value, Env)>>);

impl Env {
    pub fn bind(&mut self, name: Ident, value: Value) {
        self.0 = Some(Rc::new((name, value, self.clone())));
    }

    /// Innermost first.
    fn entries(&self) -> impl Iterator<Item = &(Ident, Value, Env)> {
        std::iter::successors(self.0.as_deref(), |entry| entry.2.0.as_deref())
    }
}

/// Where the code that is being read was written. Inlined code must mean the same at the nest.
#[derive(Clone)]
pub struct Frame {
    /// How many of the function's variables it can see.
    pub bindings: usize,
    /// How many scopes of items it can see.
    pub level: usize,
    pub captures: Captures,
    /// What `Self` is.
    pub owner: Option<Rc<Owner>>,
    /// Generic parameters that have no name at the nest.
    pub hidden: Vec<(String, TypeVar)>,
    /// Whether one of them is a type, whose methods could be anyone's.
    pub is_generic: bool,
    /// Generic parameters at the nest, whose names mean something else here.
    pub shadowed: Vec<Ident>,
}

/// How code reaches the function's variables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Captures {
    Directly,
    /// It is a closure from before the nest, which still borrows them.
    Borrowed,
    /// It is a `move` closure from before the nest.
    Moved,
}

impl Frame {
    pub fn of_nest(around: &Surroundings) -> Frame {
        Frame {
            bindings: around.bindings.len(),
            level: around.items.depth(),
            captures: Captures::Directly,
            owner: around.owner.clone(),
            hidden: Vec::new(),
            is_generic: false,
            shadowed: Vec::new(),
        }
    }
}

fn is_constant_name(name: &str) -> bool {
    !name.contains(|c: char| c.is_lowercase())
}

impl Reader<'_> {
    pub(super) fn path(&mut self, path: &syn::ExprPath) -> Result<Value> {
        let ident = path.path.get_ident().filter(|_| path.qself.is_none());
        if let Some(value) = ident.map(|name| self.variable_named(name)).transpose()?.flatten() {
            return Ok(value);
        }
        let name = last_name(&path.path);
        if path.path.is_ident("None") {
            return Ok(self.option(None, path.path.segments[0].ident.span()));
        }
        if !is_constant_name(&name) {
            return Ok(Value::Function(path.clone().into()));
        }
        self.check_portable(path)?;
        let (name, span) = (text(path), path.path.segments[0].ident.span());
        let known = self.sketch.paths.len();
        let id = self.root_path(name, Origin::Constant(path.to_token_stream()), span);
        if self.sketch.paths.len() > known {
            let items = &self.around.items;
            let info = &mut self.sketch.paths[id];
            info.hint = self.around.hint_of(&path.path);
            info.likely = ident.and_then(|name| items.value(&items.constant(name)?.1));
        }
        Ok(Value::at(id))
    }

    /// The value of a variable of the nest or of the function.
    pub(super) fn variable_named(&mut self, name: &Ident) -> Result<Option<Value>> {
        let (env, around) = (self.env.clone(), self.around);
        for (other, value, _) in env.entries().filter(|entry| entry.0 == *name) {
            if self.is_same_variable(name, other) {
                return Ok(Some(value.clone()));
            }
        }
        for (at, binding) in around.bindings[..self.frame.bindings].iter().enumerate().rev() {
            if binding.name == *name && self.is_same_variable(name, &binding.name) {
                return self.outer_variable(name, at).map(Some);
            }
        }
        Ok(None)
    }

    fn is_same_variable(&mut self, name: &Ident, declared: &Ident) -> bool {
        let same = name == "self" || same_hygiene(name, declared);
        if !same {
            self.sketch.witnesses.push(Witness::Distinct(name.clone(), declared.clone()));
        }
        same
    }

    fn outer_variable(&mut self, name: &Ident, at: usize) -> Result<Value> {
        let binding = &self.around.bindings[at];
        if let Some(source) = binding.closure.clone().filter(|_| !binding.mutable) {
            let captures = match source.capture {
                Some(_) => Captures::Moved,
                None if self.frame.captures == Captures::Moved => Captures::Moved,
                None => Captures::Borrowed,
            };
            let frame = Frame {
                bindings: at,
                level: binding.level,
                captures,
                ..Frame::of_nest(self.around)
            };
            return Ok(Value::Closure(
                Closure { source, env: Env::default(), frame: frame.into(), born: None }.into(),
            ));
        }
        if let Some(source) = &binding.iterator {
            let frame = Frame {
                bindings: at,
                level: binding.level,
                captures: Captures::Borrowed,
                ..Frame::of_nest(self.around)
            };
            return self.within_frame(Env::default(), frame.into(), |reader| reader.expr(source));
        }
        let is_copy = binding.is_reference
            || matches!(binding.hint, Hint::Prim(_) | Hint::Float | Hint::Integer);
        if self.frame.captures == Captures::Moved && (binding.mutable || !is_copy) {
            return obstacle(
                name,
                format!("a `move` closure has its own `{name}`, which the nest cannot reach"),
            );
        }
        if self.frame.captures != Captures::Directly && self.around.find(name) != Some(at) {
            return obstacle(
                name,
                format!("`{name}` is declared again between this closure and the nest"),
            );
        }
        if binding.state == State::Unset {
            return Ok(self.adopt(name, at));
        }
        let known = self.sketch.paths.len();
        let origin = Origin::Variable(name.clone(), at);
        let shown = binding
            .alias
            .clone()
            .filter(|_| binding.is_stand_in)
            .unwrap_or_else(|| plain_name(name));
        let path = self.root_path(shown, origin, name.span());
        if self.sketch.paths.len() > known {
            let info = &mut self.sketch.paths[path];
            (info.hint, info.likely) = (binding.hint.clone(), binding.value);
        }
        if self.frame.captures != Captures::Directly || binding.state == State::Unsure {
            self.untouchable.push((path, name.span()));
        }
        if binding.is_reference {
            return Ok(Value::at(self.child(path, Origin::Deref(path), name.span())).borrowed());
        }
        Ok(Value::at(path))
    }

    /// A variable that has no value before the nest has none after it either.
    fn adopt(&mut self, name: &Ident, at: usize) -> Value {
        if let Some(&(_, var)) = self.adopted.iter().find(|(other, _)| *other == at) {
            return Value::Var(var);
        }
        let like = Term::new(TermKind::Whole(0), self.sketch.types.with(Clue::Open), name.span());
        let var = self.variable(&plain_name(name), &like, Mutability::Mutable);
        self.adopted.push((at, var));
        Value::Var(var)
    }

    /// Checks that tokens which name no variable mean the same at the nest as where they stand.
    pub(super) fn check_portable(&self, tokens: &impl ToTokens) -> Result<()> {
        let is_inlined = self.frame.level < self.around.items.depth()
            || !self.frame.hidden.is_empty()
            || !self.frame.shadowed.is_empty();
        match is_inlined.then(|| self.unportable(tokens.to_token_stream())).flatten() {
            Some(name) => {
                obstacle(&name, format!("`{name}` means something else where this is called"))
            }
            None => Ok(()),
        }
    }

    fn unportable(&self, tokens: TokenStream) -> Option<Ident> {
        tokens.into_iter().find_map(|token| match token {
            TokenTree::Group(group) => self.unportable(group.stream()),
            TokenTree::Ident(name) => {
                let is_hidden = self.frame.hidden.iter().any(|(other, _)| name == other)
                    || self.frame.shadowed.contains(&name);
                (is_hidden || !self.around.items.is_unshadowed(&name, self.frame.level))
                    .then_some(name)
            }
            _ => None,
        })
    }
}
