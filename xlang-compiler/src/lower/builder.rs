//! Appends instructions, and remembers in each scope the values and facts that are at hand.

use super::code::{Inst, Kind, Lanes, Op, Program, Reg, RegInfo};
use crate::analysis::solver;
use crate::ir::{BinaryOp, Poly, Ty};
use std::collections::HashMap;

#[derive(Default)]
pub struct Builder {
    regs: Vec<RegInfo>,
    /// See [`Program::size`].
    weight: usize,
    /// What runs before everything else.
    prelude: Vec<Inst>,
    /// The innermost block.
    block: Vec<Inst>,
    /// What each open scope has computed, outermost first.
    values: Vec<HashMap<(Kind, Op), Reg>>,
    /// Each is at least zero here.
    facts: Vec<Poly>,
    /// The solver's answers under the present facts.
    verdicts: HashMap<Poly, bool>,
}

impl Builder {
    pub fn new(facts: Vec<Poly>) -> Builder {
        Builder { facts, values: vec![HashMap::new()], ..Builder::default() }
    }

    pub fn finish(mut self) -> Program {
        self.prelude.append(&mut self.block);
        Program { regs: self.regs, body: self.prelude, size: self.weight }
    }

    pub fn kind(&self, reg: Reg) -> Kind {
        self.regs[reg.0 as usize].kind
    }

    pub fn is_variable(&self, reg: Reg) -> bool {
        self.regs[reg.0 as usize].is_variable
    }

    pub fn size(&self) -> usize {
        self.regs.len()
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn depth(&self) -> usize {
        self.values.len()
    }

    /// Returns the instruction's position in its block.
    pub fn push(&mut self, inst: Inst) -> usize {
        self.weight += match &inst {
            Inst::Let(reg, Op::Load(memory)) | Inst::Store(memory, reg) => match memory.lanes {
                Lanes::Strided { .. } | Lanes::Each { .. } => self.kind(*reg).lanes as usize,
                _ => 1 + usize::from(memory.mask.is_some()),
            },
            Inst::While(..) => 12,
            Inst::If(..) => 4,
            _ => 1,
        };
        self.block.push(inst);
        self.block.len() - 1
    }

    pub fn remove(&mut self, position: usize) {
        self.block[position] = Inst::Nothing;
    }

    fn define(&mut self, info: RegInfo, op: Op) -> Reg {
        let reg = Reg(self.regs.len() as u32);
        self.regs.push(info);
        self.push(Inst::Let(reg, op));
        reg
    }

    pub fn variable(&mut self, kind: Kind, op: Op) -> Reg {
        self.define(RegInfo { kind, is_variable: true }, op)
    }

    /// Computes `op` here, even if it was computed before.
    pub fn fresh(&mut self, kind: Kind, op: Op) -> Reg {
        self.define(RegInfo { kind, is_variable: false }, op)
    }

    /// The value of `op`, which must not read memory.
    pub fn value(&mut self, kind: Kind, op: Op) -> Reg {
        let operands: &[Reg] = match &op {
            Op::Copy(a)
            | Op::Splat(a)
            | Op::Unary(_, a)
            | Op::Cast(a)
            | Op::Reduce(_, a)
            | Op::Lane(a, _) => std::slice::from_ref(a),
            Op::Binary(_, operands) => operands,
            Op::MulAdd(operands) | Op::Select(operands) => operands,
            Op::Call { .. } | Op::Load(_) => return self.fresh(kind, op),
            _ => &[],
        };
        if operands.iter().any(|&reg| self.is_variable(reg)) {
            return self.fresh(kind, op);
        }
        let key = (kind, op);
        if let Some(&reg) = self.values.iter().rev().find_map(|scope| scope.get(&key)) {
            return reg;
        }
        let reg = self.fresh(kind, key.1.clone());
        self.values.last_mut().expect("the outermost scope stays open").insert(key, reg);
        reg
    }

    /// The value of a constant that the backend would not move out of loops by itself.
    pub fn global(&mut self, kind: Kind, op: Op) -> Reg {
        let key = (kind, op);
        if let Some(&reg) = self.values[0].get(&key) {
            return reg;
        }
        let reg = self.fresh(kind, key.1.clone());
        self.prelude.extend(self.block.pop());
        self.values[0].insert(key, reg);
        reg
    }

    /// Registers from number `since` on were made for this value alone.
    pub fn set(&mut self, variable: Reg, value: Reg, since: usize) {
        // What reads a variable is never shared, so it needs no name of its own.
        let reads_variable = |op: &Op| match op {
            Op::Binary(_, operands) => operands.contains(&variable),
            Op::MulAdd(operands) | Op::Select(operands) => operands.contains(&variable),
            _ => false,
        };
        let is_private = |last: &mut Inst| matches!(last, Inst::Let(reg, op) if *reg == value && value.0 as usize >= since && reads_variable(op));
        let op = match self.block.pop_if(is_private) {
            Some(Inst::Let(_, op)) => op,
            _ => Op::Copy(value),
        };
        self.block.push(Inst::Set(variable, op));
    }

    /// Has the backend finish the vectors that this block has updated since it last did.
    pub fn settle(&mut self) {
        let recent = self.block.iter().rev().take_while(|inst| !matches!(inst, Inst::Settle(_)));
        let mut updated: Vec<_> = recent
            .filter_map(|inst| if let Inst::Set(reg, _) = inst { Some(*reg) } else { None })
            .collect();
        updated.retain(|&reg| self.kind(reg).is_vector() && self.kind(reg).ty != Ty::Bool);
        updated.sort_unstable_by_key(|reg| reg.0);
        updated.dedup();
        self.block.extend(updated.into_iter().map(Inst::Settle));
    }

    /// A register that keeps the value that `reg` has now.
    pub fn snapshot(&mut self, reg: Reg) -> Reg {
        if self.is_variable(reg) { self.fresh(self.kind(reg), Op::Copy(reg)) } else { reg }
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Reg {
        let scalar = self.value(Kind::scalar(kind.ty), Op::Const(bits));
        self.widen(scalar, kind.lanes)
    }

    pub fn mask(&mut self, lanes: u32, bits: u64) -> Reg {
        self.value(Kind { ty: Ty::Bool, lanes }, Op::Const(bits))
    }

    /// `reg`, repeated if it is a scalar.
    pub fn widen(&mut self, reg: Reg, lanes: u32) -> Reg {
        let kind = self.kind(reg);
        if kind.lanes >= lanes { reg } else { self.value(Kind { lanes, ..kind }, Op::Splat(reg)) }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Reg, right: Reg) -> Reg {
        let lanes = self.kind(left).lanes.max(self.kind(right).lanes);
        let operands = [left, right].map(|reg| self.widen(reg, lanes));
        self.value(self.kind(operands[0]), Op::Binary(op, operands))
    }

    /// Both conditions, where `None` is true.
    pub fn and(&mut self, left: Option<Reg>, right: Option<Reg>) -> Option<Reg> {
        match (left, right) {
            (Some(left), Some(right)) if left != right => {
                Some(self.binary(BinaryOp::And, left, right))
            }
            _ => left.or(right),
        }
    }

    /// Whether any lane of a condition is true.
    pub fn any(&mut self, condition: Reg) -> Reg {
        if !self.kind(condition).is_vector() {
            return condition;
        }
        self.value(Kind::scalar(Ty::Bool), Op::Reduce(BinaryOp::Or, condition))
    }

    pub fn facts(&self) -> &[Poly] {
        &self.facts
    }

    /// Holds until the scope closes.
    pub fn assume(&mut self, fact: Poly) {
        if fact.as_constant().is_none() {
            self.facts.push(fact);
            self.verdicts.clear();
        }
    }

    /// Whether `claim >= 0` follows from a single fact.
    pub fn is_evident(&self, claim: &Poly) -> bool {
        match claim.as_constant() {
            Some(constant) => constant >= 0,
            None => self.facts.iter().any(|fact| claim.distance_from(fact).is_some_and(|d| d >= 0)),
        }
    }

    pub fn proves(&mut self, claim: &Poly) -> bool {
        if self.is_evident(claim) {
            return true;
        }
        if claim.as_constant().is_some() {
            return false;
        }
        if let Some(&verdict) = self.verdicts.get(claim) {
            return verdict;
        }
        let verdict = solver::implies(&self.facts, claim);
        self.verdicts.insert(claim.clone(), verdict);
        verdict
    }

    pub fn open(&mut self) -> Scope {
        self.values.push(HashMap::new());
        Scope { outer: std::mem::take(&mut self.block), facts: self.facts.len() }
    }

    pub fn close(&mut self, scope: Scope) -> Vec<Inst> {
        self.values.pop();
        if self.facts.len() > scope.facts {
            self.facts.truncate(scope.facts);
            self.verdicts.clear();
        }
        std::mem::replace(&mut self.block, scope.outer)
    }
}

/// An open block, and what to go back to.
pub struct Scope {
    outer: Vec<Inst>,
    facts: usize,
}
