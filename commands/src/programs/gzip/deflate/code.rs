//! Huffman codes of limited length.

use super::block::Bits;

/// For each symbol up to the last that is used, its bits in the order of writing and their count.
pub(super) struct Code {
    words: Vec<u16>,
    pub lengths: Vec<u8>,
}

/// A symbol or a subtree. Of two with one weight the lower is merged first, which keeps the code short.
#[derive(Clone, Copy)]
struct Node {
    rank: (u32, u8),
    id: usize,
}

impl Code {
    /// The canonical code with these lengths.
    pub fn of_lengths(lengths: Vec<u8>) -> Self {
        let (mut words, mut next) = (vec![0; lengths.len()], 0u32);
        for length in 1..16 {
            for (word, _) in words.iter_mut().zip(&lengths).filter(|(_, own)| **own == length) {
                *word = (next as u16).reverse_bits() >> (16 - length);
                next += 1;
            }
            next <<= 1;
        }
        Self { words, lengths }
    }

    /// A code for symbols that occur so many times, with no word longer than `longest`.
    pub fn for_counts(counts: &[u32], longest: usize) -> Self {
        let leaf = |id: usize| Node { rank: (counts[id].max(1), 0), id };
        let mut leaves: Vec<_> = (0..counts.len()).filter(|&id| counts[id] > 0).map(leaf).collect();
        // A code needs two words.
        while leaves.len() < 2 {
            leaves.push(leaf(leaves.last().filter(|only| only.id < 2).map_or(0, |only| only.id + 1)));
        }
        let used = leaves.iter().map(|leaf| leaf.id + 1).max().unwrap_or(0);
        let merged = merge(leaves, used);
        // A parent comes after its children, and the root has depth 0.
        let (mut depths, mut excess) = (vec![0; used + merged.len()], 0);
        for (parent, pair) in merged.iter().enumerate().rev() {
            let depth = depths[used + parent] + 1;
            excess += usize::from(depth > longest);
            pair.iter().for_each(|&child| depths[child] = depth.min(longest));
        }
        depths.truncate(used);
        if excess > 0 {
            let rarest_first = merged.into_iter().flatten().filter(|&id| id < used);
            make_room(&mut depths, rarest_first, excess, longest);
        }
        Self::of_lengths(depths.into_iter().map(|depth| depth as u8).collect())
    }

    /// The bits that symbols with these counts take.
    pub fn cost(&self, counts: &[u32]) -> usize {
        self.lengths.iter().zip(counts).map(|(&length, &count)| usize::from(length) * count as usize).sum()
    }

    pub fn put(&self, bits: &mut Bits, symbol: usize) {
        bits.put(self.words[symbol].into(), self.lengths[symbol].into());
    }
}

/// Merges the two lightest nodes until one is left, and gives the pairs in turn. Their ids count from `first_id`.
///
/// The heap is written out because the way in which it settles ties decides the code.
fn merge(mut heap: Vec<Node>, first_id: usize) -> Vec<[usize; 2]> {
    (0..heap.len() / 2).rev().for_each(|at| sink(&mut heap, at));
    let mut pairs = Vec::new();
    while heap.len() > 1 {
        let first = heap.swap_remove(0);
        sink(&mut heap, 0);
        let second = heap[0];
        let rank = (first.rank.0 + second.rank.0, first.rank.1.max(second.rank.1) + 1);
        heap[0] = Node { rank, id: first_id + pairs.len() };
        sink(&mut heap, 0);
        pairs.push([first.id, second.id]);
    }
    pairs
}

fn sink(heap: &mut [Node], mut at: usize) {
    let lighter_child = |heap: &[Node], at: usize| {
        [2 * at + 2, 2 * at + 1].into_iter().filter(|&child| child < heap.len()).min_by_key(|&child| heap[child].rank)
    };
    while let Some(child) = lighter_child(heap, at).filter(|&child| heap[child].rank < heap[at].rank) {
        heap.swap(at, child);
        at = child;
    }
}

/// Lengthens shorter words to make room for those that were cut to `longest`, and deals the lengths out anew.
fn make_room(lengths: &mut [usize], rarest_first: impl Iterator<Item = usize>, excess: usize, longest: usize) {
    let mut counts = vec![0; longest + 1];
    lengths.iter().for_each(|&length| counts[length] += 1);
    for _ in 0..excess {
        if let Some(split) = (1..longest).rfind(|&length| counts[length] > 0) {
            counts[split] -= 1;
            counts[split + 1] += 2;
            counts[longest] -= 1;
        }
    }
    let longest_first = (1..=longest).rev().flat_map(|length| std::iter::repeat_n(length, counts[length]));
    rarest_first.zip(longest_first).for_each(|(id, length)| lengths[id] = length);
}
