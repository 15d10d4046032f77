//! Matches a pattern with groups, by following every way through it at once.
//!
//! A state is the set of threads that are alive. A thread inside `!(…)` carries a state of its own for the group's
//! branches, and may leave whenever that state does not accept. States are numbered and their transitions
//! remembered, which keeps nested negations polynomial and makes a long text cost one look-up a character.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use wentle_runtime::{Halt, Stop, Task};

use super::parse::{GroupKind, Node, Test};
use super::{Extent, Options};
use crate::common::charset::{Char, Charset};

/// The threads and transitions that a machine remembers before it starts afresh.
const MOST_REMEMBERED: usize = 1 << 18;

#[derive(Debug, Clone)]
pub(super) struct Automaton {
    nodes: Vec<Node>,
    options: Options,
    forward: OnceCell<Program>,
    backward: OnceCell<Program>,
}

impl Automaton {
    pub fn new(nodes: Vec<Node>, options: Options) -> Self {
        Self { nodes, options, forward: OnceCell::new(), backward: OnceCell::new() }
    }

    pub fn forward(&self) -> Machine<'_> {
        Machine::new(self.forward.get_or_init(|| Program::new(&self.nodes, Direction::Forward)), self.options)
    }

    pub fn backward(&self) -> Machine<'_> {
        Machine::new(self.backward.get_or_init(|| Program::new(&self.nodes, Direction::Backward)), self.options)
    }
}

#[derive(Debug, Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

/// The index of an [`Op`].
type Place = usize;
const ACCEPT: Place = 0;

#[derive(Debug, Clone)]
enum Op {
    Accept,
    One(Test, Place),
    Star(Place),
    Fork(Vec<Place>),
    Not { branches: Place, next: Place },
}

#[derive(Debug, Clone)]
struct Program {
    ops: Vec<Op>,
    start: Place,
    direction: Direction,
}

impl Program {
    fn new(nodes: &[Node], direction: Direction) -> Self {
        let mut program = Self { ops: vec![Op::Accept], start: ACCEPT, direction };
        program.start = program.sequence(nodes, ACCEPT);
        program
    }

    /// Compiles `nodes` to go on at `next`, and returns their entry.
    fn sequence(&mut self, nodes: &[Node], next: Place) -> Place {
        match self.direction {
            Direction::Forward => nodes.iter().rfold(next, |next, node| self.node(node, next)),
            Direction::Backward => nodes.iter().fold(next, |next, node| self.node(node, next)),
        }
    }

    fn node(&mut self, node: &Node, next: Place) -> Place {
        let op = match node {
            Node::One(test) => Op::One(test.clone(), next),
            Node::Star => Op::Star(next),
            Node::Never => Op::Fork(Vec::new()),
            Node::Group(GroupKind::Once, branches) => return self.branches(branches, next),
            Node::Group(GroupKind::Optional, branches) => Op::Fork(vec![self.branches(branches, next), next]),
            Node::Group(GroupKind::Not, branches) => Op::Not { branches: self.branches(branches, ACCEPT), next },
            Node::Group(kind @ (GroupKind::ZeroOrMore | GroupKind::OneOrMore), branches) => {
                let again = self.push(Op::Accept);
                let body = self.branches(branches, again);
                self.ops[again] = Op::Fork(vec![body, next]);
                return if *kind == GroupKind::ZeroOrMore { again } else { body };
            }
        };
        self.push(op)
    }

    fn branches(&mut self, branches: &[Vec<Node>], next: Place) -> Place {
        let entries = branches.iter().map(|branch| self.sequence(branch, next)).collect();
        self.push(Op::Fork(entries))
    }

    fn push(&mut self, op: Op) -> Place {
        self.ops.push(op);
        self.ops.len() - 1
    }
}

/// The index of a set of threads.
type State = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Thread {
    place: Place,
    /// The state of the branches, for a thread that is inside `!(…)`.
    inner: Option<State>,
}

impl Thread {
    fn at(place: Place) -> Self {
        Self { place, inner: None }
    }
}

/// What the text holds next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Input {
    Other(Char),
    /// A slash that no wildcard takes.
    Slash,
    /// A leading dot, which no wildcard takes or even comes before.
    Dot,
}

type States = IndexSet<Rc<[Thread]>, foldhash::fast::RandomState>;

/// A program with the states that it has met so far.
pub(super) struct Machine<'a> {
    program: &'a Program,
    options: Options,
    states: States,
    transitions: HashMap<(State, Input), State>,
    accepting: Vec<Option<bool>>,
    remembered: usize,
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program, options: Options) -> Self {
        let (states, transitions) = Default::default();
        Self { program, options, states, transitions, accepting: Vec::new(), remembered: 0 }
    }

    pub fn charset(&self) -> Charset {
        self.options.charset
    }

    pub fn prefix(&mut self, text: &[u8], extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        let Options { charset, explicit_dot, explicit_slash, .. } = self.options;
        self.run(extent, task, |done| {
            let character = charset.first(&text[done..])?;
            let input = match text[done] {
                b'/' if explicit_slash => Input::Slash,
                b'.' if explicit_dot && (done == 0 || explicit_slash && text[done - 1] == b'/') => Input::Dot,
                _ => Input::Other(character),
            };
            Some((input, character.byte_len()))
        })
    }

    pub fn suffix(&mut self, text: &[u8], extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        let charset = self.options.charset;
        let previous =
            |done| charset.last(&text[..text.len() - done]).map(|last| (Input::Other(last), last.byte_len()));
        Ok(self.run(extent, task, previous)?.map(|len| text.len() - len))
    }

    pub fn find(&mut self, text: &[u8], task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        let mut start = 0;
        loop {
            if let Some(len) = self.prefix(&text[start..], Extent::Longest, task)? {
                return Ok(Some(start..start + len));
            }
            let Some(character) = self.options.charset.first(&text[start..]) else { return Ok(None) };
            start += character.byte_len();
        }
    }

    /// The length of the shortest or longest match. `read` gives the input after so many bytes, with its length.
    fn run(
        &mut self,
        extent: Extent,
        task: Task<'_>,
        read: impl Fn(usize) -> Option<(Input, usize)>,
    ) -> Result<Option<usize>, Halt> {
        let mut state = self.state(&[Thread::at(self.program.start)]);
        let (mut done, mut found) = (0, None);
        while !self.states[state].is_empty() {
            task.tick()?;
            if self.accepts(state, task)? {
                found = Some(done);
                if extent == Extent::Shortest {
                    break;
                }
            }
            let Some((input, len)) = read(done) else { break };
            if self.remembered > MOST_REMEMBERED {
                state = self.forget_all_but(state)?;
            }
            state = self.step(state, input, task)?;
            done += len;
        }
        Ok(found)
    }

    fn step(&mut self, state: State, input: Input, task: Task<'_>) -> Result<State, Halt> {
        if let Some(&next) = self.transitions.get(&(state, input)) {
            return Ok(next);
        }
        let program = self.program;
        let mut moved = Vec::new();
        for thread in self.reachable(state, Some(input), task)? {
            match (&program.ops[thread.place], input, thread.inner) {
                (Op::One(test, next), ..) if self.takes(test, input) => moved.push(Thread::at(*next)),
                (Op::Star(_), Input::Other(_), _) => moved.push(thread),
                (Op::Not { .. }, Input::Other(_), Some(inner)) => {
                    moved.push(Thread { inner: Some(self.step(inner, input, task)?), ..thread });
                }
                _ => {}
            }
        }
        moved.sort_unstable();
        moved.dedup();
        let next = self.state(&moved);
        self.transitions.insert((state, input), next);
        self.remembered += 1;
        Ok(next)
    }

    fn takes(&self, test: &Test, input: Input) -> bool {
        match input {
            Input::Other(character) => test.accepts(character, self.options),
            Input::Slash => matches!(test, Test::Is(Char::Valid('/'))),
            Input::Dot => matches!(test, Test::Is(Char::Valid('.'))),
        }
    }

    fn accepts(&mut self, state: State, task: Task<'_>) -> Result<bool, Halt> {
        if let Some(known) = self.accepting[state] {
            return Ok(known);
        }
        let accepts = self.reachable(state, None, task)?.contains(&Thread::at(ACCEPT));
        self.accepting[state] = Some(accepts);
        Ok(accepts)
    }

    /// Every thread that those of `state` can become without taking `next`, the input that follows.
    fn reachable(&mut self, state: State, next: Option<Input>, task: Task<'_>) -> Result<HashSet<Thread>, Halt> {
        let program = self.program;
        let mut seen = HashSet::default();
        let mut pending = self.states[state].to_vec();
        while let Some(thread) = pending.pop() {
            task.tick()?;
            if !seen.insert(thread) {
                continue;
            }
            match (&program.ops[thread.place], thread.inner) {
                (Op::Accept | Op::One(..), _) => {}
                (Op::Star(_) | Op::Not { .. }, _) if next == Some(Input::Dot) => {}
                (Op::Star(after), _) => pending.push(Thread::at(*after)),
                (Op::Fork(places), _) => pending.extend(places.iter().copied().map(Thread::at)),
                (Op::Not { branches, .. }, None) => {
                    pending.push(Thread { inner: Some(self.state(&[Thread::at(*branches)])), ..thread });
                }
                (Op::Not { next: after, .. }, Some(inner)) => {
                    if !self.accepts(inner, task)? {
                        pending.push(Thread::at(*after));
                    }
                }
            }
        }
        Ok(seen)
    }

    /// The number of a sorted set of threads.
    fn state(&mut self, threads: &[Thread]) -> State {
        self.states.get_index_of(threads).unwrap_or_else(|| {
            self.remembered += threads.len();
            self.accepting.push(None);
            self.states.insert_full(threads.into()).0
        })
    }

    /// Starts afresh, and returns the new number of `state`.
    fn forget_all_but(&mut self, state: State) -> Result<State, Stop> {
        let old = std::mem::replace(self, Self::new(self.program, self.options));
        let state = self.adopt(&old.states, state, &mut HashMap::default());
        if self.remembered > MOST_REMEMBERED / 2 {
            return Err(Stop::limit("a pattern's groups can match this text in too many ways; simplify it"));
        }
        Ok(state)
    }

    fn adopt(&mut self, old: &States, state: State, adopted: &mut HashMap<State, State>) -> State {
        if let Some(&known) = adopted.get(&state) {
            return known;
        }
        let mut threads = old[state].to_vec();
        for thread in &mut threads {
            thread.inner = thread.inner.map(|inner| self.adopt(old, inner, adopted));
        }
        threads.sort_unstable();
        let new = self.state(&threads);
        adopted.insert(state, new);
        new
    }
}
