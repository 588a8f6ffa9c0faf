//! One call of a kernel, with its data, as a file.

use std::io::{self, Read, Write};

/// All that it takes to make a call again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// The bits of the parameters that the caller gives, and then of the inputs.
    pub arguments: Vec<u64>,
    /// The rows of each array. One that is not a table of rows has one.
    pub arrays: Vec<Vec<Saved>>,
}

/// One run of memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    /// Where it started within a page, which decides its alignment and its cache sets.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
    /// As many of its first bytes as the call can touch.
    pub bytes: Vec<u8>,
}

impl Snapshot {
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let counts = [self.arguments.len(), self.arrays.len()].map(|count| count as u64);
        write_words(out, &[&counts[..], &self.arguments].concat())?;
        for rows in &self.arrays {
            write_words(out, &[rows.len() as u64])?;
            for row in rows {
                write_words(out, &[row.offset, row.size, row.bytes.len() as u64])?;
                out.write_all(&row.bytes)?;
            }
        }
        out.flush()
    }

    /// # Errors
    /// If `input` fails or is cut short.
    pub fn read(input: &mut impl Read) -> io::Result<Snapshot> {
        let (arguments, arrays) = (read_word(input)?, read_word(input)?);
        let arguments = (0..arguments).map(|_| read_word(input)).collect::<Result<_, _>>()?;
        let mut array = |_| (0..read_word(input)?).map(|_| read_row(input)).collect();
        Ok(Snapshot { arguments, arrays: (0..arrays).map(&mut array).collect::<io::Result<_>>()? })
    }
}

fn write_words(out: &mut impl Write, words: &[u64]) -> io::Result<()> {
    words.iter().try_for_each(|word| out.write_all(&word.to_le_bytes()))
}

fn read_word(input: &mut impl Read) -> io::Result<u64> {
    let mut word = [0; 8];
    input.read_exact(&mut word).map(|()| u64::from_le_bytes(word))
}

fn read_row(input: &mut impl Read) -> io::Result<Saved> {
    let (offset, size, kept) = (read_word(input)?, read_word(input)?, read_word(input)?);
    let mut bytes = Vec::new();
    if input.take(kept.min(size)).read_to_end(&mut bytes)? as u64 != kept {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Saved { offset, size, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_file_reads_back_and_a_part_is_refused() {
        let row = Saved { offset: 24, size: 16, bytes: vec![7; 8] };
        let snapshot =
            Snapshot { arguments: vec![3, u64::MAX], arrays: vec![vec![], vec![row.clone(), row]] };
        let mut file = Vec::new();
        snapshot.write(&mut file).unwrap();
        assert_eq!(Snapshot::read(&mut &file[..]).unwrap(), snapshot);
        assert!((0..file.len()).all(|end| Snapshot::read(&mut &file[..end]).is_err()));
    }
}
