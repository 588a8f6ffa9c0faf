//! The intermediate representation: a tree of loops over statements that carry their own domains.
//!
//! A loop has no bounds. It only orders the statements under it, each of which runs at the integer
//! points of its [`Stmt::domain`]. A transformation is therefore a small rewrite (swap two loops,
//! substitute a counter, add a constraint), and bounds are derived once, when a tree is lowered.

mod contract;
mod distinct;
mod edit;
mod expr;
mod form;
mod memo;
mod nest;
mod poly;
mod print;
mod table;
mod tree;
mod ty;

pub use contract::{approximate_functions, fuse_multiply_adds};
pub use distinct::Distinct;
pub use edit::retain_statements;
pub use expr::{Access, BinaryOp, Expr, ExprKind, Place, UnaryOp};
pub use form::{Distribution, LoopForm, Prefetch, Tail, Unroll, Vector};
pub use memo::Memo;
pub use nest::{
    ArrayInfo, DerivedOp, FunctionInfo, InputInfo, LocalInfo, LoopInfo, Nest, ParamInfo,
    ParamSource, Sign, StmtInfo, Storage, Temporary,
};
pub use poly::{Monomial, Poly, Sym};
pub use table::{ArrayId, FunctionId, InputId, LocalId, LoopId, ParamId, StmtId, Table};
pub(crate) use table::{Id, ids};
pub use tree::{
    Effect, Located, Loop, Node, Quotient, Stmt, find_loop, find_loop_mut, loops, statements,
};
pub use ty::Ty;
