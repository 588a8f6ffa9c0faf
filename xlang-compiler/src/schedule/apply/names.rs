//! From the names in a directive to the loops and arrays that they mean.

use super::{Applied, edit, misfit};
use crate::ir::{ArrayId, LoopId, Nest, find_loop, loops};
use crate::schedule::LoopName;

/// The loops that have this name, or that such a loop was joined to.
pub fn meanings(nest: &Nest, name: &LoopName) -> Vec<LoopId> {
    let mut found = Vec::new();
    for mut id in name.matches(nest) {
        while let Some(&(_, host)) = nest.joined.iter().find(|&&(guest, _)| guest == id) {
            id = host;
        }
        if !found.contains(&id) {
            found.push(id);
        }
    }
    found
}

/// The loops of the tree that the name means: at least one.
pub fn resolve(nest: &Nest, name: &LoopName) -> Applied<Vec<LoopId>> {
    let mut found = meanings(nest, name);
    found.retain(|&id| find_loop(&nest.body, id).is_some());
    if found.is_empty() {
        misfit!("there is no loop `{name}`; the loops are {}", loop_list(nest));
    }
    Ok(found)
}

pub fn for_each(
    nest: &mut Nest,
    name: &LoopName,
    mut change: impl FnMut(&mut Nest, LoopId) -> Applied,
) -> Applied {
    resolve(nest, name)?.into_iter().try_for_each(|id| change(nest, id))
}

/// Every loop of the tree, for a message.
pub fn loop_list(nest: &Nest) -> String {
    let names = loops(&nest.body).into_iter().map(|found| {
        let name = LoopName::of(nest, found.item.id);
        match &nest.loops[found.item.id].label {
            Some(label) => format!("`{name}` (`'{label}`)"),
            None => format!("`{name}`"),
        }
    });
    names.collect::<Vec<_>>().join(", ")
}

/// Refuses a name for a new loop in `host` that a loop around it or in it has.
pub fn require_free(nest: &Nest, host: LoopId, name: &str) -> Applied {
    let within = loops(&edit::get(nest, host).body).into_iter().map(|inner| inner.item.id);
    if edit::path(nest, host).into_iter().chain(within).any(|id| nest.loops[id].name == name) {
        misfit!("there is a loop `{name}` already; give the new one another name");
    }
    Ok(())
}

pub fn array_matches(nest: &Nest, name: &str) -> Vec<ArrayId> {
    let letters = |text: &str| text.replace(char::is_whitespace, "");
    let named = nest.arrays.iter().filter(|(_, info)| letters(&info.name) == letters(name));
    named.map(|(id, _)| id).collect()
}

/// The arrays that have this name: at least one.
pub fn arrays(nest: &Nest, name: &str) -> Applied<Vec<ArrayId>> {
    let found = array_matches(nest, name);
    if found.is_empty() {
        let known: Vec<_> =
            nest.arrays.iter().map(|(_, info)| format!("`{}`", info.name)).collect();
        misfit!("there is no array `{name}`; the arrays are {}", known.join(", "));
    }
    Ok(found)
}

/// The places where loops of several names enclose one another.
pub struct Chains {
    /// For each name, the loops that it means.
    meanings: Vec<Vec<LoopId>>,
    /// The innermost loop of each chain.
    ends: Vec<LoopId>,
}

impl Chains {
    pub fn find<'a>(nest: &Nest, names: impl IntoIterator<Item = &'a LoopName>) -> Applied<Chains> {
        let names: Vec<_> = names.into_iter().collect();
        let meanings = names.iter().map(|name| resolve(nest, name)).collect::<Applied<Vec<_>>>()?;
        let mut ends = Vec::new();
        for (index, meaning) in meanings.iter().enumerate() {
            for &end in meaning {
                if meanings[..index].iter().any(|earlier| earlier.contains(&end)) {
                    misfit!("the loop `{}` is named twice", LoopName::of(nest, end));
                }
                let path = edit::path(nest, end);
                let on_path =
                    |meaning: &Vec<LoopId>| meaning.iter().filter(|id| path.contains(id)).count();
                if meanings.iter().all(|meaning| on_path(meaning) > 0) {
                    if let Some(at) = meanings.iter().position(|meaning| on_path(meaning) > 1) {
                        let name = names[at];
                        misfit!(
                            "one loop `{name}` is inside another; say which, as in `{}`",
                            LoopName::of(nest, meanings[at][0])
                        );
                    }
                    ends.push(end);
                }
            }
        }
        if ends.is_empty() {
            let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
            misfit!("the loops {} are not nested one inside another", names.join(", "));
        }
        Ok(Chains { meanings, ends })
    }

    /// Calls `change` with each chain: a loop for each name, in the order of the names. A loop that
    /// `change` splits passes its meaning on to the pieces, which `change` returns after it.
    pub fn for_each(
        mut self,
        nest: &mut Nest,
        mut change: impl FnMut(&mut Nest, &[LoopId]) -> Applied<Vec<(LoopId, LoopId)>>,
    ) -> Applied {
        for end in std::mem::take(&mut self.ends) {
            let chain = self.chain(nest, end);
            if chain.len() < self.meanings.len() {
                continue;
            }
            for (whole, piece) in change(nest, &chain)? {
                let meanings = self.meanings.iter_mut().filter(|meaning| meaning.contains(&whole));
                meanings.for_each(|meaning| meaning.push(piece));
            }
        }
        Ok(())
    }

    pub fn all(&self, nest: &Nest) -> Vec<Vec<LoopId>> {
        self.ends.iter().map(|&end| self.chain(nest, end)).collect()
    }

    fn chain(&self, nest: &Nest, end: LoopId) -> Vec<LoopId> {
        let path = edit::path(nest, end);
        let on_path = |meaning: &Vec<LoopId>| meaning.iter().copied().find(|id| path.contains(id));
        self.meanings.iter().filter_map(on_path).collect()
    }
}
