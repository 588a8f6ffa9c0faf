//! An interpreter for lowered code. It does lane by lane what the generated Rust does.

mod moves;
mod threads;

use super::{Cell, Fault, Memory, value};
use moves::Pointer;
use std::cell::RefCell;
use std::collections::HashMap;
use xlang_compiler::ir::{LoopId, Nest, Poly, Sym, Ty};
use xlang_compiler::lower::code::{Bound, Inst, Kind, LANE, Op, Program, Reg};

/// Far more iterations than any source that the interpreter finishes can need.
const MAX_STEPS: usize = 20_000_000;

/// Runs the code of a nest on `memory`. To decline is a [`Fault::Requirement`].
pub fn run(
    nest: &Nest,
    program: &Program,
    parameters: &[i64],
    memory: &mut Memory,
) -> Result<(), Fault> {
    // Forks have parameters of their own.
    let mut parameters = parameters.to_vec();
    parameters.resize(nest.params.len(), 0);
    let mut processor = Processor {
        nest,
        program,
        parameters,
        memory,
        scratch: HashMap::new(),
        values: vec![Value::OutOfScope; program.regs.len()],
        counters: Vec::new(),
        watch: RefCell::default(),
        steps: 0,
    };
    processor.block(&program.body)
}

#[derive(Clone)]
enum Value {
    OutOfScope,
    Lanes(Vec<u64>),
    Pointer(Pointer),
}

struct Processor<'a> {
    nest: &'a Nest,
    program: &'a Program,
    parameters: Vec<i64>,
    memory: &'a mut Memory,
    scratch: HashMap<Cell, u64>,
    values: Vec<Value>,
    /// Those in scope. A later one shadows an earlier one.
    counters: Vec<(LoopId, i64)>,
    watch: RefCell<Option<threads::Watch>>,
    steps: usize,
}

fn malformed<T>(what: impl std::fmt::Debug) -> Result<T, Fault> {
    Err(Fault::Malformed(format!("{what:?}")))
}

impl Processor<'_> {
    fn kind(&self, reg: Reg) -> Kind {
        self.program.regs[reg.0 as usize].kind
    }

    /// The lanes of a register, which must have that many.
    fn lanes(&self, reg: Reg, count: u32) -> Result<&[u64], Fault> {
        match &self.values[reg.0 as usize] {
            Value::Lanes(lanes) if lanes.len() == count as usize => Ok(lanes),
            _ => malformed(format_args!("{reg:?} is no value of {count} lanes here")),
        }
    }

    fn block(&mut self, block: &[Inst]) -> Result<(), Fault> {
        let counters = self.counters.len();
        block.iter().try_for_each(|inst| self.inst(inst))?;
        self.counters.truncate(counters);
        for inst in block {
            let mut end = |reg: &Reg| self.values[reg.0 as usize] = Value::OutOfScope;
            match inst {
                Inst::Let(reg, _) => end(reg),
                Inst::LoadGroup(group) => group.regs.iter().flatten().for_each(end),
                _ => {}
            }
        }
        Ok(())
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), Fault> {
        match inst {
            Inst::Set(reg, _) if !self.program.regs[reg.0 as usize].is_variable => {
                return malformed(inst);
            }
            Inst::Let(reg, op) | Inst::Set(reg, op) => {
                self.values[reg.0 as usize] = match op {
                    Op::Pointer { array, row, index } => {
                        Value::Pointer(self.pointer(*array, row.as_ref(), index)?)
                    }
                    _ => Value::Lanes(self.op(op, self.kind(*reg))?),
                };
            }
            Inst::Store(memory, reg) => self.store(memory, *reg)?,
            Inst::LoadGroup(group) => self.load_group(group)?,
            Inst::StoreGroup(group) => self.store_group(group)?,
            Inst::Start(id, first) => self.counters.push((*id, self.poly(first, 0))),
            Inst::Advance(id, step) => {
                let step = self.poly(step, 0);
                match self.counters.iter_mut().rfind(|(other, _)| other == id) {
                    Some((_, counter)) => *counter += step,
                    None => return malformed(inst),
                }
            }
            Inst::While(room, body) => {
                while self.poly(room, 0) >= 0 {
                    self.steps += 1;
                    if self.steps > MAX_STEPS {
                        return Err(Fault::TooLong);
                    }
                    self.block(body)?;
                }
            }
            Inst::If(condition, then, otherwise) => {
                self.block(if self.lanes(*condition, 1)?[0] != 0 { then } else { otherwise })?;
            }
            Inst::Fork(fork) => self.fork(fork)?,
            Inst::Settle(reg) => _ = self.lanes(*reg, self.kind(*reg).lanes)?,
            Inst::Decline => return Err(Fault::Requirement("it declines".into())),
            Inst::AsScheduled | Inst::Nothing => {}
        }
        Ok(())
    }

    fn op(&self, op: &Op, Kind { ty, lanes }: Kind) -> Result<Vec<u64>, Fault> {
        let each = |value: &dyn Fn(usize) -> u64| (0..lanes as usize).map(value).collect();
        let number = |bits: u64| each(&|lane| if lanes > 1 { bits >> lane & 1 } else { bits });
        let of = |reg: &Reg| self.lanes(*reg, lanes);
        Ok(match op {
            Op::Const(bits) => number(*bits),
            // Code must be right wherever an array lies, so this need not be its address.
            Op::Misalignment(pointer, lanes) => number((pointer.0 % lanes).into()),
            Op::Opaque(poly) => number(self.poly(poly, 0) as u64),
            Op::Input(id) => vec![self.memory.input(*id, ty)],
            Op::Copy(reg) => of(reg)?.to_vec(),
            Op::Index(poly) => each(&|lane| value::from_integer(ty, self.poly(poly, lane).into())),
            Op::Bound(bound) => vec![self.bound(bound) as u64],
            Op::NonNegative(poly) => each(&|lane| (self.poly(poly, lane) >= 0).into()),
            Op::FirstLanes(count) => {
                let count = self.bound(count);
                each(&|lane| ((lane as i64) < count).into())
            }
            Op::Pointer { .. } | Op::Prefetch(_) => Vec::new(),
            Op::Load(memory) => self.load(memory, lanes)?,
            Op::Splat(reg) => self.lanes(*reg, 1)?.repeat(lanes as usize),
            Op::Unary(op, a) => of(a)?.iter().map(|&a| value::unary(*op, ty, a)).collect(),
            Op::Cast(a) => {
                let from = self.kind(*a).ty;
                of(a)?.iter().map(|&a| value::cast(from, ty, a)).collect()
            }
            Op::Binary(operator, [a, b]) => {
                let from = self.kind(*a).ty;
                if from != self.kind(*b).ty {
                    return malformed(op);
                }
                let (a, b) = (of(a)?, of(b)?);
                each(&|lane| value::binary(*operator, from, ty, [a[lane], b[lane]]))
            }
            Op::MulAdd([a, b, c]) => {
                let operands = [of(a)?, of(b)?, of(c)?];
                each(&|lane| value::mul_add(ty, operands.map(|operand| operand[lane])))
            }
            Op::Select([test, set, clear]) => {
                let (test, set, clear) = (of(test)?, of(set)?, of(clear)?);
                each(&|lane| if test[lane] != 0 { set[lane] } else { clear[lane] })
            }
            Op::Lane(reg, lane) => vec![self.lanes(*reg, self.kind(*reg).lanes)?[*lane as usize]],
            Op::Reduce(op, reg) => {
                let all = self.lanes(*reg, self.kind(*reg).lanes)?.iter().copied();
                all.reduce(|a, b| value::binary(*op, ty, ty, [a, b])).into_iter().collect()
            }
            Op::Call { function, arguments, mask } => {
                let arguments = arguments.iter().map(of).collect::<Result<Vec<_>, _>>()?;
                let mask = mask.as_ref().map(of).transpose()?;
                each(&|lane| {
                    let arguments: Vec<_> = arguments.iter().map(|lanes| lanes[lane]).collect();
                    let is_active = mask.is_none_or(|mask| mask[lane] != 0);
                    if is_active { value::opaque(ty, (function, &arguments[..])) } else { 0 }
                })
            }
        })
    }

    /// # Panics
    /// If it mentions what is not in scope.
    fn poly(&self, poly: &Poly, lane: usize) -> i64 {
        let value = poly.evaluate(&|sym| match sym {
            Sym::Param(id) => self.parameters[id.0 as usize].into(),
            Sym::Loop(LANE) => lane as i128,
            Sym::Loop(id) => {
                let counter = self.counters.iter().rfind(|(other, _)| *other == id);
                counter.expect("a counter in scope").1.into()
            }
            Sym::Local(id) => {
                let kind = self.kind(Reg(id.0));
                assert_eq!(kind.ty, Ty::I64);
                let lanes = self.lanes(Reg(id.0), kind.lanes).expect("a register in scope");
                (lanes[if kind.is_vector() { lane } else { 0 }] as i64).into()
            }
        });
        value as i64
    }

    fn bound(&self, bound: &Bound) -> i64 {
        let each = |bounds: &[Bound], pick: fn(i64, i64) -> i64| {
            bounds.iter().map(|bound| self.bound(bound)).reduce(pick).expect("a bound")
        };
        match bound {
            Bound::Ceil(dividend, divisor) => {
                self.poly(&(dividend + (divisor - 1)), 0).div_euclid(*divisor as i64)
            }
            Bound::Min(bounds) => each(bounds, i64::min),
            Bound::Max(bounds) => each(bounds, i64::max),
        }
    }
}
