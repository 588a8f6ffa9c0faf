//! Finds the nests of a function, keeping track of what is in scope at each.

use super::hint::Hint;
use super::read::{self, CONSUMERS};
use super::sketch::Sketch;
use super::surroundings::{State, Surroundings};
use super::syntax::{as_ident, bare, integer_literal, name_bounds};
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

/// Code that has been read as a nest.
pub struct Candidate<'a> {
    pub source: Source<'a>,
    pub sketch: Sketch,
    pub around: &'a Surroundings,
    /// For each closure around it, outermost first, the statement that the closure is part of and
    /// how many of the function's variables are declared before that statement.
    pub closures: &'a [Enclosure<'a>],
    /// Whether it is inside a loop that runs as written.
    pub is_inner: bool,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Loops that follow each other in a block.
    Statements(&'a [Stmt]),
    /// One loop, whose bounds are evaluated before it: see [`name_bounds`].
    Bounded(&'a Stmt),
    Expression(&'a Expr),
}

#[derive(Clone, Copy)]
pub struct Enclosure<'a> {
    pub statement: &'a Stmt,
    pub bindings: usize,
    pub moves: bool,
}

/// Receives what a search finds.
pub trait Client {
    /// An error sends the search on to the loops inside.
    fn nest(&mut self, candidate: Candidate) -> syn::Result<()>;

    /// A loop runs as written, because of `obstacle`.
    fn refused(&mut self, source: &Expr, obstacle: syn::Error);
}

pub fn search(
    signature: &syn::Signature,
    body: &syn::Block,
    mut around: Surroundings,
    client: &mut dyn Client,
) {
    around.enter_function(signature);
    Finder { around, client, statement: None, closures: Vec::new(), depth: 0 }.visit_block(body);
}

struct Finder<'a, 'c> {
    around: Surroundings,
    client: &'c mut dyn Client,
    statement: Option<(&'a Stmt, usize)>,
    closures: Vec<Enclosure<'a>>,
    /// How many loops that run as written are open.
    depth: usize,
}

/// Whether an expression is a loop, or runs an iterator to its end.
fn is_loop(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::ForLoop(_) | Expr::While(_) => true,
        Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
            matches!(bare(&call.receiver), Expr::MethodCall(inner) if is_extremum(inner) && is_chain(&inner.receiver))
        }
        Expr::MethodCall(call) if call.method == "extend" => {
            call.args.first().is_some_and(|items| matches!(bare(items), Expr::MethodCall(_)))
        }
        Expr::MethodCall(call) => {
            CONSUMERS.iter().any(|name| call.method == name)
                && call.method != "min"
                && call.method != "max"
                && is_chain(&call.receiver)
        }
        _ => false,
    }
}

fn is_extremum(call: &syn::ExprMethodCall) -> bool {
    (call.method == "min" || call.method == "max") && call.args.is_empty()
}

fn is_chain(receiver: &Expr) -> bool {
    matches!(bare(receiver), Expr::MethodCall(_) | Expr::Range(_) | Expr::Call(_))
}

/// The loop that a statement is, if it has no value.
fn loop_statement(statement: &Stmt) -> Option<&Expr> {
    let Stmt::Expr(expr, _) = statement else { return None };
    let has_value = matches!(bare(expr), Expr::MethodCall(call) if call.method != "for_each" && call.method != "extend");
    (is_loop(expr) && !has_value).then_some(expr)
}

impl<'a> Finder<'a, '_> {
    fn offer(&mut self, source: Source, sketch: syn::Result<Sketch>) -> syn::Result<()> {
        self.client.nest(Candidate {
            source,
            sketch: sketch?,
            around: &self.around,
            closures: &self.closures,
            is_inner: self.depth > 0,
        })
    }

    /// Makes as few nests as it can of loops that follow each other.
    fn loops(&mut self, mut statements: &'a [Stmt]) {
        while let Some(first) = statements.first() {
            self.statement = Some((first, self.around.bindings.len()));
            let loops: Vec<_> =
                statements.iter().map_while(loop_statement).take(MOST_ADJACENT).collect();
            let read = |count: usize| read::statements(&loops[..count], &self.around);
            let mut attempts = vec![(loops.len(), read(loops.len()))];
            if loops.len() > 1 {
                if attempts[0].1.is_err() {
                    let readable =
                        (1..loops.len()).map_while(|count| Some((count, Ok(read(count).ok()?))));
                    attempts =
                        readable.last().into_iter().filter(|(count, _)| *count > 1).collect();
                }
                attempts.push((1, read(1)));
            }
            let mut taken = Err(None);
            for (count, sketch) in attempts {
                taken = self
                    .offer(Source::Statements(&statements[..count]), sketch)
                    .map(|()| count)
                    .map_err(Some);
                if taken.is_ok() {
                    break;
                }
            }
            if taken.is_err() && self.offer_bounded(first, loops[0]) {
                taken = Ok(1);
            }
            let count = taken.unwrap_or_else(|obstacle| {
                obstacle.into_iter().for_each(|obstacle| self.client.refused(loops[0], obstacle));
                self.enter(loops[0]);
                1
            });
            self.forget_values();
            statements = &statements[count..];
        }
    }

    /// Tries a loop again, for when only its bounds are in the way.
    fn offer_bounded(&mut self, statement: &Stmt, source: &Expr) -> bool {
        let (mut source, bindings) = (source.clone(), self.around.bindings.len());
        let bounds = name_bounds(&mut source);
        bounds.iter().for_each(|(name, value)| self.around.stand_in(name.clone(), value));
        let is_taken = bounds.iter().any(|(_, value)| as_ident(value).is_none())
            && self
                .offer(Source::Bounded(statement), read::statements(&[&source], &self.around))
                .is_ok();
        self.around.bindings.truncate(bindings);
        is_taken
    }

    /// Looks inside a loop that runs as written.
    fn enter(&mut self, source: &'a Expr) {
        self.forget_values();
        self.depth += 1;
        match bare(source) {
            Expr::ForLoop(inner) => {
                self.visit_expr(&inner.expr);
                self.scoped(|finder| {
                    let item = Hint::of_expr(&inner.expr, &finder.around).element();
                    finder.around.bind(&inner.pat, item);
                    finder.body(&inner.body);
                });
            }
            Expr::While(inner) => self.scoped(|finder| {
                finder.visit_expr(&inner.cond);
                finder.body(&inner.body);
            }),
            Expr::MethodCall(call) => self.visit_expr_method_call(call),
            other => visit::visit_expr(self, other),
        }
        self.depth -= 1;
    }

    fn closure(&mut self, closure: &'a syn::ExprClosure, argument: &Hint) {
        self.enclosed(closure.capture, |finder| {
            closure.inputs.iter().for_each(|input| finder.around.bind(input, argument.clone()));
            finder.visit_expr(&closure.body);
        });
    }

    /// The body of a loop that may run no times, and so sets no variable for what follows.
    fn body(&mut self, body: &'a syn::Block) {
        let states: Vec<_> = self.around.bindings.iter().map(|binding| binding.state).collect();
        self.visit_block(body);
        self.around
            .bindings
            .iter_mut()
            .zip(states)
            .for_each(|(binding, state)| binding.state = state);
    }

    fn forget_values(&mut self) {
        self.around
            .bindings
            .iter_mut()
            .filter(|binding| binding.mutable)
            .for_each(|binding| binding.value = None);
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (bindings, items) = (self.around.bindings.len(), self.around.items.depth());
        visit(self);
        self.around.bindings.truncate(bindings);
        self.around.items.truncate(items);
    }

    /// Visits code that captures the variables around it.
    fn enclosed(&mut self, capture: Option<syn::Token![move]>, visit: impl FnOnce(&mut Self)) {
        let Some((statement, bindings)) = self.statement else { return };
        self.forget_values();
        self.closures.push(Enclosure { statement, bindings, moves: capture.is_some() });
        self.around.closures += 1;
        self.scoped(visit);
        self.around.closures -= 1;
        self.closures.pop();
    }

    fn block(&mut self, statements: &'a [Stmt]) {
        let outer = self.statement;
        let (mut rest, mut set) = (statements, Vec::new());
        while let Some(statement) = rest.first() {
            let count = rest.iter().map_while(loop_statement).count();
            self.statement = Some((statement, self.around.bindings.len()));
            match statement {
                _ if count > 0 => self.loops(&rest[..count]),
                Stmt::Local(local) => {
                    local.init.iter().for_each(|init| self.visit_local_init(init));
                    self.around.declare(local);
                }
                Stmt::Expr(Expr::Assign(assign), _) if as_ident(&assign.left).is_some() => {
                    self.visit_expr(&assign.right);
                    if let Some(at) = as_ident(&assign.left).and_then(|name| self.around.find(name))
                    {
                        let binding = &mut self.around.bindings[at];
                        set.extend((binding.state != State::Set).then_some(at));
                        (binding.state, binding.value) =
                            (State::Set, integer_literal(&assign.right));
                    }
                }
                Stmt::Expr(expr, _) => {
                    self.visit_expr(expr);
                    self.forget_values();
                }
                Stmt::Macro(call) => self.visit_macro(&call.mac),
                Stmt::Item(_) => {}
            }
            rest = &rest[count.max(1)..];
        }
        set.into_iter().for_each(|at| self.around.bindings[at].state = State::Unsure);
        self.statement = outer;
    }

    fn unsettle(&mut self, tokens: proc_macro2::TokenStream) {
        for token in tokens {
            match token {
                proc_macro2::TokenTree::Group(group) => self.unsettle(group.stream()),
                proc_macro2::TokenTree::Ident(name) => {
                    let unset = self
                        .around
                        .bindings
                        .iter_mut()
                        .filter(|binding| binding.state == State::Unset);
                    unset
                        .filter(|binding| binding.name == name)
                        .for_each(|binding| binding.state = State::Unsure);
                }
                _ => {}
            }
        }
    }

    fn has_unset(&self) -> bool {
        self.around.bindings.iter().any(|binding| binding.state == State::Unset)
    }
}

/// The most loops in a row that form one nest.
const MOST_ADJACENT: usize = 8;

impl<'a> Visit<'a> for Finder<'a, '_> {
    fn visit_block(&mut self, block: &'a syn::Block) {
        self.scoped(|finder| {
            let items = block.stmts.iter().filter_map(|statement| {
                if let Stmt::Item(item) = statement { Some(item) } else { None }
            });
            if items.clone().next().is_some() {
                finder.around.items.push(items);
            }
            finder.block(&block.stmts);
        });
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Group(_) | Expr::Paren(_) => visit::visit_expr(self, expr),
            _ if is_loop(expr) => {
                let sketch = read::expression(expr, &self.around);
                if let Err(obstacle) = self.offer(Source::Expression(expr), sketch) {
                    self.client.refused(expr, obstacle);
                    self.enter(expr);
                }
            }
            Expr::Closure(closure) => self.closure(closure, &Hint::Unknown),
            Expr::Async(block) => {
                self.enclosed(block.capture, |finder| finder.visit_block(&block.block))
            }
            Expr::Let(binding) => {
                self.visit_expr(&binding.expr);
                self.around.bind_to(&binding.pat, Hint::Unknown, &binding.expr);
            }
            Expr::If(choice) => {
                self.scoped(|finder| {
                    finder.visit_expr(&choice.cond);
                    finder.visit_block(&choice.then_branch);
                });
                choice.else_branch.iter().for_each(|(_, arm)| self.visit_expr(arm));
            }
            Expr::Assign(assign) if self.has_unset() => {
                self.visit_expr(&assign.right);
                self.unsettle(quote::ToTokens::to_token_stream(&assign.left));
            }
            Expr::Match(choice) => {
                self.visit_expr(&choice.expr);
                for arm in &choice.arms {
                    self.scoped(|finder| {
                        finder.around.bind_to(&arm.pat, Hint::Unknown, &choice.expr);
                        arm.guard.iter().for_each(|(_, guard)| finder.visit_expr(guard));
                        finder.visit_expr(&arm.body);
                    });
                }
            }
            Expr::Loop(inner) => {
                self.forget_values();
                self.visit_block(&inner.body);
            }
            // What runs at compile time cannot call a kernel.
            Expr::Const(_) => {}
            Expr::Repeat(repeat) => self.visit_expr(&repeat.expr),
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_expr_method_call(&mut self, call: &'a syn::ExprMethodCall) {
        self.visit_expr(&call.receiver);
        for argument in &call.args {
            match argument {
                Expr::Closure(closure) if closure.inputs.len() == 1 => {
                    self.closure(closure, &Hint::of_expr(&call.receiver, &self.around).element());
                }
                other => self.visit_expr(other),
            }
        }
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        if self.has_unset() {
            self.unsettle(call.tokens.clone());
        }
    }

    fn visit_type(&mut self, _: &'a syn::Type) {}

    fn visit_generic_argument(&mut self, _: &'a syn::GenericArgument) {}

    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
