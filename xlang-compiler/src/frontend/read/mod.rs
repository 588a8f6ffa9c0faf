//! Reads source into a [`Sketch`], by evaluating it symbolically.
//!
//! Expressions evaluate to [`Value`]s: scalars, places, slices, iterators, tuples and closures. Only
//! scalars and the steps that compute them remain, so later passes never meet the rest.

mod arithmetic;
mod ascribe;
mod assign;
mod call;
mod choice;
mod complex;
mod constant;
mod consume;
mod control;
mod counted;
mod extreme;
mod grid;
mod grow;
mod inline;
mod iterator;
mod maths;
mod method;
mod names;
mod optional;
mod overload;
mod pattern;
mod pick;
mod place;
mod record;
mod slice;
mod term;
mod value;

use super::sketch::{CopyId, Origin, Outcome, PathId, Sketch, Slot, Step, Term, VarId};
use super::surroundings::Surroundings;
use super::syntax::{obstacle, obstacle_at};
use super::types::Clue;
use crate::ir::Table;
use names::{Env, Frame};
use proc_macro2::Span;
use std::collections::HashMap;
use std::rc::Rc;
use syn::{Expr, Result};
use value::{Copied, Value};

pub use consume::CONSUMERS;

/// The most expressions in a nest, once its calls are inlined.
const MOST_EXPRESSIONS: u32 = 20_000;
/// How deep expressions, blocks and inlined calls may nest.
const DEEPEST_EXPRESSION: u32 = 160;
const DEEPEST_NEST: usize = 12;

struct Reader<'a> {
    around: &'a Surroundings,
    choices: &'a Choices,
    /// The values of the variables that never change.
    definitions: HashMap<VarId, Term>,
    /// The counters of loops that stay below [`constant::SHORT`].
    short_counters: Vec<VarId>,
    /// Whether a small array is made or indexed inside a loop.
    has_small_array: bool,
    /// How often the open short loops read their bodies.
    repeats: i128,
    sketch: Sketch,
    /// The steps of the innermost open block.
    block: Vec<Step>,
    env: Env,
    frame: Rc<Frame>,
    copies: Table<CopyId, Copied>,
    /// Variables from outside that have no value yet, and so are the nest's own.
    adopted: Vec<(usize, VarId)>,
    /// For the `Vec`s that are pushed onto: their new elements, and a count of them.
    pushed: Vec<(PathId, VarId)>,
    /// Paths that must not be written anywhere in the nest, since the source works on a copy.
    frozen: Vec<(PathId, Span)>,
    /// What `move` closures have copied, with the number of writes before that.
    moved: Vec<(Slot, usize, Span)>,
    /// Variables that the call site could not borrow mutably.
    untouchable: Vec<(PathId, Span)>,
    /// Every read and every write so far, to tell what a stretch of source touches.
    reads: Vec<Slot>,
    writes: Vec<Slot>,
    /// How many loops are open.
    depth: usize,
    /// How many top-level loops have been opened.
    bodies: u32,
    expressions: u32,
    nesting: u32,
}

/// Ways of reading that an earlier attempt has shown to be needed.
#[derive(Default)]
struct Choices {
    /// Whether functions that are declared pure are called, even if they are visible.
    calls_pure: bool,
    /// Whether short loops are unrolled, and small arrays are variables.
    unrolls: bool,
    /// The names and ranks of the containers among which none may be picked.
    unpicked: Vec<(String, usize)>,
}

/// Reads statements that follow each other. Their values are dropped.
pub fn statements(statements: &[&Expr], around: &Surroundings) -> Result<Sketch> {
    read(around, &|reader| {
        statements.iter().try_for_each(|statement| reader.arguments([*statement]).map(drop))
    })
}

/// Reads an expression whose value is used.
pub fn expression(expr: &Expr, around: &Surroundings) -> Result<Sketch> {
    read(around, &|reader| reader.outcome(expr))
}

fn read(around: &Surroundings, source: &dyn Fn(&mut Reader) -> Result<()>) -> Result<Sketch> {
    let (mut choices, mut rolled) = (Choices::default(), None::<Result<Sketch>>);
    loop {
        let mut reader = Reader::new(around, &choices);
        let result = source(&mut reader);
        if let (Ok(()), Some(containers)) = (&result, reader.wrong_pick()) {
            choices.unpicked.push(containers);
            continue;
        }
        // Directives name the loops as they are written.
        let may_reshape =
            !around.declarations.has_directives && reader.sketch.attributes.is_empty();
        if !may_reshape {
            reader.sketch.divisors.clear();
        }
        let may_unroll = may_reshape && reader.has_small_array && !choices.unrolls;
        match result.and_then(|()| reader.finish()) {
            Err(_)
                if rolled.is_none()
                    && !choices.calls_pure
                    && !around.declarations.pure.is_empty() =>
            {
                choices.calls_pure = true
            }
            sketch if may_unroll => (choices.unrolls, rolled) = (true, Some(sketch)),
            sketch => return sketch.or_else(|obstacle| rolled.unwrap_or(Err(obstacle))),
        }
    }
}

impl<'a> Reader<'a> {
    fn outcome(&mut self, expr: &Expr) -> Result<()> {
        let span = Span::call_site();
        match self.expr(expr)? {
            Value::Fields(fields) if fields.is_empty() => {}
            _ if self.sketch.outcome.is_some() => {}
            Value::Ref(_) => {
                return obstacle(expr, "this gives a reference; add `copied()` to the iterator");
            }
            value => {
                let value = self.scalar(value, span)?;
                let path = self.root_path("result".into(), Origin::Outcome, span);
                self.assign(Value::at(path), Value::Scalar(value), span)?;
                self.sketch.outcome = Some(Outcome::Scalar(path));
            }
        }
        Ok(())
    }

    fn new(around: &'a Surroundings, choices: &'a Choices) -> Self {
        Reader {
            around,
            choices,
            definitions: HashMap::new(),
            short_counters: Vec::new(),
            has_small_array: false,
            repeats: 1,
            sketch: Sketch::default(),
            block: Vec::new(),
            env: Env::default(),
            frame: Frame::of_nest(around).into(),
            copies: Table::default(),
            adopted: Vec::new(),
            pushed: Vec::new(),
            frozen: Vec::new(),
            untouchable: Vec::new(),
            moved: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            depth: 0,
            bodies: 0,
            expressions: 0,
            nesting: 0,
        }
    }

    fn finish(mut self) -> Result<Sketch> {
        let sketch = &mut self.sketch;
        for &(path, span) in &self.frozen {
            let changes =
                |slot: &Slot| matches!(*slot, Slot::Path(other) if sketch.may_overlap(path, other));
            if self.writes.iter().any(changes) {
                let name = &sketch.paths[path].name;
                return obstacle_at(
                    span,
                    format!("this works on a copy of `{name}`, which the nest changes"),
                );
            }
        }
        if let Some(&(path, span)) =
            self.untouchable.iter().find(|(path, _)| sketch.paths[*path].written)
        {
            let name = &sketch.paths[path].name;
            return obstacle_at(
                span,
                format!(
                    "the nest changes `{name}`, which may be borrowed or have no value before it"
                ),
            );
        }
        if let Some(&(.., span)) =
            self.moved.iter().find(|(slot, from, _)| self.writes[*from..].contains(slot))
        {
            return obstacle_at(span, "this `move` closure has a copy of a variable that changes");
        }
        for (_, path) in sketch.paths.iter() {
            let whole = path.origin.parent().map(|parent| &sketch.paths[parent]);
            let is_part = !matches!(path.origin, Origin::Deref(_)) && !path.origin.is_computed();
            if let Some(whole) = whole.filter(|whole| is_part && whole.scalar.is_some()) {
                let reason =
                    format!("`{}` is used whole, and xlang cannot see all its parts", whole.name);
                return obstacle_at(path.span, reason);
            }
            if let Some(ty) = path.scalar.filter(|_| path.written || path.rank > 0) {
                sketch.types.note(ty, if path.rank > 0 { Clue::Element } else { Clue::Width });
                sketch.types.note(ty, Clue::Width);
            }
        }
        for path in sketch.paths.values_mut().filter(|path| path.is_invariant()) {
            if let Some(ty) =
                path.scalar.filter(|_| self.around.declarations.specialized.contains(&path.name))
            {
                (path.specialized, path.likely) = (true, None);
                sketch.types.note(ty, Clue::Bits);
            }
        }
        for (name, choices) in &self.around.declarations.types {
            let places = sketch.paths.iter().filter(|(_, path)| path.name == *name);
            let named =
                places.filter_map(|(_, path)| path.scalar).chain(sketch.types.find_named(name));
            for ty in named.collect::<Vec<_>>() {
                sketch.types.choose(ty, choices);
            }
        }
        for &(elements, count) in &self.pushed {
            let (sketch, span) = (&self.sketch, self.sketch.paths[elements].span);
            let is_other_use = |(id, path): (PathId, &super::sketch::Path)| {
                id != elements && path.rank > 0 && sketch.may_overlap(id, elements)
            };
            if sketch.paths.iter().any(is_other_use) {
                return obstacle_at(span, "the nest uses the `Vec` that it pushes onto");
            }
            self.sketch.growths.push((elements, self.value_of(count)));
        }
        let own =
            self.adopted.iter().map(|entry| entry.1).chain(self.pushed.iter().map(|entry| entry.1));
        let start = |var: VarId| Step::Let(var, self.value_of(var).whole(0));
        self.sketch.steps = own.map(start).collect();
        self.sketch.steps.append(&mut self.block);
        Ok(self.sketch)
    }

    fn expr(&mut self, expr: &Expr) -> Result<Value> {
        self.expr_before(expr, &control::Exit::None)
    }

    /// Evaluates an expression that nothing follows before `exit`.
    fn expr_before(&mut self, expr: &Expr, exit: &control::Exit) -> Result<Value> {
        self.expressions += 1;
        if self.expressions > MOST_EXPRESSIONS {
            return obstacle(
                expr,
                format!("the nest has more than {MOST_EXPRESSIONS} expressions"),
            );
        }
        if self.nesting == DEEPEST_EXPRESSION {
            return obstacle(expr, format!("this is nested more than {DEEPEST_EXPRESSION} deep"));
        }
        self.nesting += 1;
        let value = self.dispatch(expr, exit);
        self.nesting -= 1;
        value
    }

    fn dispatch(&mut self, expr: &Expr, exit: &control::Exit) -> Result<Value> {
        match expr {
            Expr::Group(group) => self.expr_before(&group.expr, exit),
            Expr::Paren(paren) => self.expr_before(&paren.expr, exit),
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Path(path) => self.path(path),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Reference(reference) => self.reference(reference),
            Expr::Field(field) => self.field_expr(field),
            Expr::Index(index) => self.index_expr(index),
            Expr::Tuple(tuple) => self.arguments(&tuple.elems).map(Value::tuple),
            Expr::Array(array) => self.arguments(&array.elems).map(Value::List),
            Expr::Struct(literal) => self.structure(literal),
            Expr::Repeat(_) => self.repeat(expr),
            Expr::Range(range) => self.range(range),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method(call),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Block(syn::ExprBlock { block, label: None, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.sequence(&block.stmts, exit),
            Expr::If(choice) => self.if_expr(choice, &[], exit),
            Expr::ForLoop(inner) => self.for_loop(inner),
            Expr::While(inner) => self.while_loop(inner),
            Expr::Continue(_) | Expr::Return(_) => self.jump(expr, exit),
            Expr::Break(jump) => obstacle(
                &jump.break_token,
                "`break` must open its loop, as `if i > n { break; }` does",
            ),
            Expr::Try(attempt) => obstacle(&attempt.question_token, "`?` may leave the loop early"),
            Expr::Loop(inner) => obstacle(&inner.loop_token, "`loop` has no trip count"),
            Expr::Match(choice) => self.match_expr(choice, exit),
            _ => obstacle(expr, "xlang cannot read this kind of expression"),
        }
    }

    /// Runs `read` with a block of its own, and returns that block's steps.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Vec<Step>, T)> {
        let (outer, env) = (std::mem::take(&mut self.block), self.env.clone());
        let result = read(self)?;
        self.env = env;
        Ok((std::mem::replace(&mut self.block, outer), result))
    }

    /// Evaluates expressions in order, each to a value that later ones cannot change.
    fn arguments<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Value>> {
        exprs.into_iter().map(|expr| self.expr(expr).and_then(|value| self.own(value))).collect()
    }
}
