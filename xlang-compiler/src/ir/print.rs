//! The IR as text, for diagnostics and tests.

use super::{
    BinaryOp, Effect, Expr, ExprKind, Loop, LoopId, Nest, Node, Place, Poly, Stmt, StmtId, Sym,
    Tail, Ty, UnaryOp, Unroll,
};
use std::fmt;

impl Nest {
    /// The loop's position among those of its name, from 1. `None` if the name is its alone.
    pub fn loop_number(&self, id: LoopId) -> Option<u32> {
        let name = &self.loops[id].name;
        let namesakes = || self.loops.iter().filter(|(_, info)| info.name == *name);
        let position = namesakes().take_while(|&(other, _)| other != id).count() as u32 + 1;
        (name == "_" || namesakes().count() > 1).then_some(position)
    }

    pub fn show_sym(&self, sym: Sym) -> String {
        match sym {
            Sym::Param(id) => self.params[id].name.clone(),
            Sym::Local(id) => self.locals[id].name.clone(),
            Sym::Loop(id) => match self.loop_number(id) {
                Some(number) => format!("{}.{number}", self.loops[id].name),
                None => self.loops[id].name.clone(),
            },
        }
    }

    pub fn show_poly(&self, poly: &Poly) -> String {
        let product = |factors: &[Sym], size: u128| {
            let number = (size != 1 || factors.is_empty()).then(|| size.to_string());
            let names = factors.iter().rev().map(|&sym| self.show_sym(sym));
            number.into_iter().chain(names).collect::<Vec<_>>().join(" * ")
        };
        let mut terms: Vec<_> = poly.terms().iter().map(|(m, c)| (m.as_slice(), *c)).collect();
        if poly.constant_term() != 0 || terms.is_empty() {
            terms.push((&[], poly.constant_term()));
        }
        terms.sort_by_key(|&(_, coefficient)| coefficient < 0);
        let mut text = String::new();
        for (factors, coefficient) in terms {
            text += match (text.is_empty(), coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &product(factors, coefficient.unsigned_abs());
        }
        text
    }

    /// `poly >= 0`, with the negative terms moved to the other side.
    pub fn show_constraint(&self, poly: &Poly) -> String {
        let negative = poly.terms().iter().filter(|(_, coefficient)| *coefficient < 0);
        let small = negative.fold(Poly::ZERO, |sum, (m, c)| sum + Poly::term(m.clone(), -c));
        let large = poly.without_constant() + &small;
        let (small, relation, large) = match poly.constant_term() {
            -1 if !small.is_zero() => (small, "<", large),
            constant if constant < 0 => (small - constant, "<=", large),
            constant => (small, "<=", large + constant),
        };
        format!("{} {relation} {}", self.show_poly(&small), self.show_poly(&large))
    }

    /// ` at i = 0, j = 1`, or nothing for a statement outside all loops.
    pub fn show_iteration(&self, stmt: StmtId, values: &[i128]) -> String {
        let loops = self.stmts[stmt].loops.iter().zip(values);
        let parts: Vec<_> =
            loops.map(|(&id, v)| format!("{} = {v}", self.loops[id].name)).collect();
        if parts.is_empty() { String::new() } else { format!(" at {}", parts.join(", ")) }
    }

    pub fn show_place(&self, place: &Place) -> String {
        match place {
            Place::Local(id) => self.locals[*id].name.clone(),
            // A variable from outside the nest.
            Place::Element(access)
                if access.index.is_zero()
                    && access.row.is_none()
                    && self.arrays[access.array].len == Poly::constant(1) =>
            {
                self.arrays[access.array].name.clone()
            }
            Place::Element(access) => {
                let indices = access.row.iter().chain([&access.index]);
                let brackets: String =
                    indices.map(|i| format!("[{}]", self.show_poly(i))).collect();
                format!("{}{brackets}", self.arrays[access.array].name)
            }
        }
    }

    pub fn show_expr(&self, expr: &Expr) -> String {
        let operands: Vec<_> = expr.operands().iter().map(|e| self.show_expr(e)).collect();
        let call = |name: &str| format!("{}({})", name.to_lowercase(), operands.join(", "));
        match &expr.kind {
            ExprKind::Const(bits) => show_constant(expr.ty, *bits),
            ExprKind::Input(id) => self.inputs[*id].name.clone(),
            ExprKind::Index(poly) => format!("{}({})", expr.ty.name(), self.show_poly(poly)),
            ExprKind::Read(place) => self.show_place(place),
            ExprKind::Unary(UnaryOp::Method(name) | UnaryOp::Approximate(name), _)
            | ExprKind::Binary(BinaryOp::Method(name) | BinaryOp::Approximate(name), _) => {
                call(name)
            }
            ExprKind::Unary(op, _) => call(&format!("{op:?}")),
            ExprKind::Binary(op, _) => match infix(*op) {
                Some(symbol) => format!("({} {symbol} {})", operands[0], operands[1]),
                None => call(&format!("{op:?}")),
            },
            ExprKind::Cast(_) => call(expr.ty.name()),
            ExprKind::MulAdd(_) => call("mul_add"),
            ExprKind::Select(_) => call("select"),
            ExprKind::Call(id, _) => {
                format!("{}({})", self.functions[*id].name, operands.join(", "))
            }
        }
    }

    pub fn show_stmt(&self, stmt: &Stmt) -> String {
        let effect = match &stmt.effect {
            Effect::Assign(place, value) => {
                format!("{} = {}", self.show_place(place), self.show_expr(value))
            }
            Effect::Require(poly) => format!("require {}", self.show_constraint(poly)),
            Effect::RequireData(value) => format!("require {}", self.show_expr(value)),
        };
        match &stmt.when {
            Some(condition) => format!("if {} then {effect}", self.show_expr(condition)),
            None => effect,
        }
    }

    /// The loop's form in parentheses, after a space; or nothing.
    pub fn show_marks(&self, header: &Loop) -> String {
        let form = &header.form;
        let mut marks = Vec::new();
        marks.extend(
            form.region.map(|first| if first == header.id { "fork" } else { "same fork" }.into()),
        );
        marks.extend(form.parallel.map(|distribution| match distribution {
            super::Distribution::Block => "parallel".into(),
            other => format!("parallel, {other}"),
        }));
        if let Some(vector) = form.vector {
            marks.push(format!("{} lanes", vector.lanes));
            if vector.tail != Tail::Mask {
                marks.push(format!("{:?} tail", vector.tail).to_lowercase());
            }
        }
        marks.extend(form.ordered.then(|| "ordered".into()));
        marks.extend(form.aligned.then(|| "aligned".into()));
        if form.jam > 1 {
            marks.push(format!("jam {}", form.jam));
        }
        match form.unroll {
            Unroll::By(1) => {}
            Unroll::By(factor) => marks.push(format!("unroll {factor}")),
            Unroll::Full => marks.push("unroll full".into()),
        }
        marks.extend(form.packs.iter().map(|&array| format!("pack {}", self.arrays[array].name)));
        let prefetches = form.prefetches.iter();
        marks.extend(
            prefetches.map(|p| format!("prefetch {} +{}", self.arrays[p.array].name, p.distance)),
        );
        if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) }
    }

    fn write_nodes(&self, out: &mut fmt::Formatter, nodes: &[Node], depth: usize) -> fmt::Result {
        let indent = "    ".repeat(depth);
        for node in nodes {
            match node {
                Node::Loop(inner) => {
                    let name = self.show_sym(inner.id.into());
                    writeln!(out, "{indent}for {name}{}", self.show_marks(inner))?;
                    self.write_nodes(out, &inner.body, depth + 1)?;
                }
                Node::Stmt(stmt) => {
                    let domain: Vec<_> =
                        stmt.domain.iter().map(|c| self.show_constraint(c)).collect();
                    writeln!(out, "{indent}{}  | {}", self.show_stmt(stmt), domain.join(", "))?;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Nest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write_nodes(out, &self.body, 0)
    }
}

fn infix(op: BinaryOp) -> Option<&'static str> {
    use BinaryOp::*;
    let symbols = [
        (Add, "+"),
        (Sub, "-"),
        (Mul, "*"),
        (Div, "/"),
        (Rem, "%"),
        (And, "&"),
        (Or, "|"),
        (Xor, "^"),
        (Shl, "<<"),
        (Shr, ">>"),
        (Eq, "=="),
        (Ne, "!="),
        (Lt, "<"),
        (Le, "<="),
    ];
    symbols.into_iter().find(|&(other, _)| other == op).map(|(_, symbol)| symbol)
}

fn show_constant(ty: Ty, bits: u64) -> String {
    let spare = 64 - 8 * ty.bytes();
    match ty {
        Ty::Bool => (bits != 0).to_string(),
        Ty::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Ty::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_signed() => ((bits << spare) as i64 >> spare).to_string(),
        _ => bits.to_string(),
    }
}
