//! Spells a scheduled tree out as loops over registers.
//!
//! Loops are lowered from the outside in. Each adds a block of its iterations to the current
//! [`tile`], and a statement is lowered once for each register of that tile. Whatever of a
//! statement's domain the loop bounds do not prove becomes a branch or a mask, so ragged edges,
//! triangles and fused loops of different lengths are all one case.

mod align;
mod bounds;
mod builder;
mod cells;
pub mod code;
mod fold;
mod guards;
mod locals;
mod loops;
mod memory;
mod normalize;
mod pack;
mod parallel;
mod partials;
mod region;
mod shuffle;
mod statement;
mod tile;

pub use normalize::usable_lanes;
pub use shuffle::MAX_FIELDS;
pub use tile::MAX_PARTS;

use crate::ir::{LocalId, LoopId, Nest, Node, Poly, Sign, Sym};
use crate::request::Fp;
use crate::target::Isa;
use builder::Builder;
use code::{Inst, Kind, Op, Program, Reg};
use locals::Locals;
use std::collections::HashMap;
use std::rc::Rc;
use tile::{Copy, Tile};

/// Why a legal tree has no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsupported {
    /// A loop's range depends on data that differs between the lanes around it.
    Unbounded,
    /// It would take more than [`MAX_REGISTERS`] values.
    TooLarge,
    /// Threads would have to write a value that lives in a register outside their loop.
    Shared,
}

/// About a minute of compile time.
pub const MAX_REGISTERS: usize = 100_000;

/// The code of a legal, scheduled nest whose storage is assigned, and the nest with its buffers.
pub fn lower(mut nest: Nest, isa: Isa, fp: Fp) -> Result<(Nest, Program), Unsupported> {
    normalize::drop_dead(&mut nest.body);
    normalize::fit_lanes(&mut nest, isa, fp);
    let packed = nest.arrays.len();
    pack::insert_copies(&mut nest, isa);
    let regions = region::regions(&mut nest, packed, fp);
    let signs = nest.params.iter().filter(|(_, param)| param.sign == Sign::NonNegative);
    let mut lowerer = Lowerer {
        nest: &nest,
        isa,
        locals: Locals::of(&nest),
        code: Builder::new(signs.map(|(id, _)| id.into()).collect()),
        tile: Rc::new(Tile::single()),
        bindings: HashMap::new(),
        cells: Vec::new(),
        partials: Vec::new(),
        known: Vec::new(),
        prefetches: Vec::new(),
        ranges: HashMap::new(),
        in_vector_loop: false,
        regions: &regions,
        region: None,
        failure: None,
    };
    lowerer.body(&nest.body);
    if let Some(failure) = lowerer.failure {
        return Err(failure);
    }
    let mut program = lowerer.code.finish();
    shuffle::group_strided(&mut program, isa);
    Ok((nest, program))
}

struct Lowerer<'a> {
    nest: &'a Nest,
    isa: Isa,
    locals: Locals,
    code: Builder,
    tile: Rc<Tile>,
    /// The register of each local, in each copy of its home loops.
    bindings: HashMap<(LocalId, Copy), Reg>,
    cells: Vec<cells::Cell<'a>>,
    partials: Vec<partials::Partial>,
    known: Vec<memory::Known>,
    prefetches: Vec<(LoopId, crate::ir::Prefetch)>,
    ranges: HashMap<LoopId, Rc<bounds::Range>>,
    in_vector_loop: bool,
    regions: &'a HashMap<LoopId, region::Region>,
    /// The one that is being lowered.
    region: Option<&'a region::Region>,
    failure: Option<Unsupported>,
}

impl<'a> Lowerer<'a> {
    /// One run of a loop's body, for the current tile.
    fn body(&mut self, nodes: &'a [Node]) {
        if self.code.size() > MAX_REGISTERS {
            self.failure = Some(Unsupported::TooLarge);
        }
        let stmts: Option<Vec<_>> = nodes
            .iter()
            .map(|node| if let Node::Stmt(stmt) = node { Some(stmt) } else { None })
            .collect();
        let together = stmts.filter(|stmts| self.failure.is_none() && self.runs_by_slot(stmts));
        together.iter().for_each(|stmts| self.statements(stmts));
        for node in nodes.iter().filter(|_| together.is_none()) {
            match node {
                _ if self.failure.is_some() => return,
                Node::Stmt(stmt) => self.statements(&[stmt]),
                Node::Loop(inner) if inner.form.is_threaded() => self.lower_region(inner),
                Node::Loop(inner) => self.lower_loop(inner),
            }
        }
        let (depth, locals) = (self.tile.axes.len(), &self.locals);
        self.bindings.retain(|(id, _), _| locals[*id].home.len() < depth);
    }

    /// A polynomial of the tree, for one copy of the tile. Loops further in keep their symbols.
    fn instantiate(&self, poly: &Poly, copy: &Copy) -> Poly {
        poly.map_symbols(&|sym| match sym {
            Sym::Param(_) => None,
            Sym::Loop(id) => {
                let position = self.tile.axes.iter().position(|axis| axis.id == id)?;
                Some(self.tile.axes[position].iteration(copy[position]))
            }
            // Unassigned, it belongs to an iteration that does not run.
            Sym::Local(id) => Some(self.binding(id, copy).map_or(Poly::ZERO, Poly::from)),
        })
    }

    fn binding_key(&self, id: LocalId, copy: &Copy) -> (LocalId, Copy) {
        (id, copy[..self.locals[id].home.len().min(copy.len())].to_vec())
    }

    fn binding(&self, id: LocalId, copy: &Copy) -> Option<Reg> {
        self.bindings.get(&self.binding_key(id, copy)).copied()
    }

    fn local_kind(&self, id: LocalId) -> Kind {
        Kind {
            ty: self.nest.locals[id].ty,
            lanes: if self.locals[id].varies { self.tile.lanes } else { 1 },
        }
    }

    /// The local's register, which is declared here if this is its first use.
    fn declared(&mut self, id: LocalId, copy: &Copy) -> Reg {
        if let Some(reg) = self.binding(id, copy) {
            return reg;
        }
        let kind = self.local_kind(id);
        let zero = self.code.constant(kind, 0);
        let reg = self.code.variable(kind, Op::Copy(zero));
        self.bindings.insert(self.binding_key(id, copy), reg);
        reg
    }

    /// The loop along which lanes run, if they do.
    fn vector_loop(&self) -> Option<LoopId> {
        self.tile.vector_axis().map(|position| self.tile.axes[position].id)
    }

    /// A block of its own. What it computes and assumes ends with it.
    fn scoped(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Inst> {
        self.keep_stores();
        let scope = self.code.open();
        fill(self);
        let block = self.code.close(scope);
        let depth = self.code.depth();
        self.known.retain(|known| known.depth <= depth);
        block
    }

    /// Runs `then` where the scalar `condition` holds; `None` always does.
    fn provided(&mut self, condition: Option<Reg>, then: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else { return then(self) };
        let block = self.scoped(then);
        self.code.push(Inst::If(condition, block, Vec::new()));
    }
}
