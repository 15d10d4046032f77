//! `tsort`: orders words so that the first of each pair comes before the second.

use std::collections::VecDeque;

use crate::common::nul::before_nul;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "tsort",
    "[FILE]",
    "Read pairs of words, and print the words so that the first of each pair comes before the second.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        Warn "-w" "changes nothing";
    }
}

/// What a word costs in the lists of words and of nodes.
const BYTES_PER_WORD: usize = 96;

struct Tsort {
    file: Vec<u8>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut getopt = args.getopt();
    while let Some(Flag::Warn) = getopt.next_flag()? {}
    let mut operands = getopt.operands_or_stdin();
    if let Some(extra) = operands.get(1) {
        return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(extra)]));
    }
    Ok(Box::new(Tsort { file: operands.remove(0) }))
}

struct Node<'a> {
    word: &'a [u8],
    /// In the order of the input. They are visited from the last.
    successors: Vec<usize>,
    /// How many pairs still hold it back.
    waiting: usize,
    is_printed: bool,
}

impl Invocation for Tsort {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands([&self.file]);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let name = cx.charset.quote_name(&self.file);
        let mut input = cx.open_operand(&self.file)?.map_err(|errno| Failure::fatal(bytes![name, ": ", errno]))?;
        let text =
            input.read_to_end().read_error()?.map_err(|errno| Failure::fatal(bytes![name, ": read error: ", errno]))?;
        let words = text.split(|byte| b" \t\n".contains(byte)).filter(|word| !word.is_empty());
        let (count, mut memory) = (words.clone().count(), cx.reservation());
        if count % 2 != 0 {
            return Err(Failure::fatal(bytes![name, ": input contains an odd number of tokens"]));
        }
        memory.grow(count * BYTES_PER_WORD)?;
        let words: Vec<_> = words.map(before_nul).collect();
        let mut nodes = graph(cx, &words)?;
        while print_ready(cx, &mut nodes)? {
            cx.error(bytes![name, ": input contains a loop:"])?;
            break_loop(cx, &mut nodes)?;
        }
        Ok(cx.status())
    }
}

/// The nodes, in the order of their words.
fn graph<'a>(cx: &Context<'_>, words: &[&'a [u8]]) -> Result<Vec<Node<'a>>> {
    let mut sorted = words.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let mut nodes: Vec<_> =
        sorted.iter().map(|&word| Node { word, successors: Vec::new(), waiting: 0, is_printed: false }).collect();
    for pair in words.chunks_exact(2).filter(|pair| pair[0] != pair[1]) {
        cx.task.tick()?;
        let [from, to] = [pair[0], pair[1]].map(|word| sorted.partition_point(|&other| other < word));
        nodes[from].successors.push(to);
        nodes[to].waiting += 1;
    }
    Ok(nodes)
}

/// Prints every word that no loop holds back, and says whether any is left.
fn print_ready(cx: &mut Context<'_>, nodes: &mut [Node<'_>]) -> Result<bool> {
    cx.task.tick_by(nodes.len() / 64)?;
    let mut queue: VecDeque<_> =
        (0..nodes.len()).filter(|&at| nodes[at].waiting == 0 && !nodes[at].is_printed).collect();
    while let Some(at) = queue.pop_front() {
        nodes[at].is_printed = true;
        cx.out.write(nodes[at].word)?;
        cx.out.write_byte(b'\n')?;
        for successor in std::mem::take(&mut nodes[at].successors).into_iter().rev() {
            nodes[successor].waiting -= 1;
            queue.extend((nodes[successor].waiting == 0).then_some(successor));
        }
    }
    Ok(nodes.iter().any(|node| !node.is_printed))
}

/// Walks backwards from the first word that is left until the walk meets itself, names that loop, and drops one pair.
fn break_loop(cx: &mut Context<'_>, nodes: &mut [Node<'_>]) -> Result<()> {
    let Some(mut head) = nodes.iter().position(|node| !node.is_printed) else { return Ok(()) };
    let mut leads_to = vec![None; nodes.len()];
    let mut at = head;
    let edge = loop {
        at = (at + 1) % nodes.len();
        cx.task.tick_by(1 + nodes[at].successors.len() / 64)?;
        match nodes[at].successors.iter().rposition(|&successor| successor == head) {
            Some(edge) if leads_to[at].is_some() => break edge,
            Some(_) => leads_to[at] = Some(std::mem::replace(&mut head, at)),
            None => {}
        }
    };
    for member in std::iter::successors(Some(head), |&member| leads_to[member].filter(|_| member != at)) {
        cx.warn(nodes[member].word)?;
    }
    nodes[at].successors.remove(edge);
    nodes[head].waiting -= 1;
    Ok(())
}
