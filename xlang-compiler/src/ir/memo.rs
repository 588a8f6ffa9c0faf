//! Tables of costly values, which are filled before a nest runs.

use super::{ArrayId, Nest, Node};

/// Until it is lowered, a tree reads a table as it does any array that it never writes.
#[derive(Clone, Debug)]
pub struct Memo {
    pub array: ArrayId,
    /// It may read earlier tables. Its loops have the ids of those that it was taken from.
    pub fill: Node,
}

impl Nest {
    /// Puts the loops that fill the tables at the start of the tree.
    pub fn fill_memos(mut self) -> Nest {
        let mut fills: Vec<_> = self.memos.drain(..).map(|memo| memo.fill).collect();
        self.renumber_loops(&mut fills);
        self.body.splice(0..0, fills);
        self
    }
}
