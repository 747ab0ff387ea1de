//! Matches a regular expression in time that is the product of its size and the name's length.
//!
//! A backtracking engine can take years on `(\w+)*x`, and those that do not backtrack lack lookarounds. Here no state
//! is visited twice at one position, and each lookaround is first decided for all positions in a pass of its own.

/// Counted repetitions are written out, and so count in full.
const MAX_PARTS: usize = 1_000_000;

pub(super) enum Node {
    /// One character, of the set with this number.
    Character(usize),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat {
        inner: Box<Node>,
        min: usize,
        max: Option<usize>,
    },
    Look {
        inner: Box<Node>,
        is_ahead: bool,
        is_negated: bool,
    },
}

#[derive(Debug)]
enum State {
    Accept,
    Character { set: usize, next: usize },
    Fork(Vec<usize>),
    Look { pass: usize, is_negated: bool, next: usize },
}

/// One sweep over the name. A lookahead is read from its end, to find the positions at which it begins.
#[derive(Debug)]
struct Pass {
    start: usize,
    is_backward: bool,
}

#[derive(Debug)]
pub(super) struct Automaton {
    /// The first accepts.
    states: Vec<State>,
    /// Each follows the lookarounds within it, so the whole expression is last.
    passes: Vec<Pass>,
    parts: usize,
}

impl Automaton {
    pub fn new(whole: &Node) -> Result<Self, String> {
        let mut automaton = Self { states: vec![State::Accept], passes: Vec::new(), parts: 0 };
        automaton.add_pass(whole, false)?;
        Ok(automaton)
    }

    fn add_pass(&mut self, node: &Node, is_backward: bool) -> Result<usize, String> {
        let start = self.add(node, 0, is_backward)?;
        self.passes.push(Pass { start, is_backward });
        Ok(self.passes.len() - 1)
    }

    /// Returns the state that matches `node`, and then goes on to `next`.
    fn add(&mut self, node: &Node, mut next: usize, is_backward: bool) -> Result<usize, String> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(format!("with its repetitions it has more than {MAX_PARTS} parts"));
        }
        Ok(match node {
            &Node::Character(set) => self.push(State::Character { set, next }),
            Node::Sequence(nodes) => {
                let mut add = |next, node| self.add(node, next, is_backward);
                match is_backward {
                    true => nodes.iter().try_fold(next, &mut add)?,
                    false => nodes.iter().try_rfold(next, &mut add)?,
                }
            }
            Node::Choice(nodes) => {
                let ways = nodes.iter().map(|node| self.add(node, next, is_backward));
                let fork = State::Fork(ways.collect::<Result<_, _>>()?);
                self.push(fork)
            }
            Node::Repeat { inner, min, max } => {
                let exit = next;
                if max.is_none() {
                    next = self.push(State::Fork(Vec::new()));
                    self.states[next] =
                        State::Fork(vec![self.add(inner, next, is_backward)?, exit]);
                }
                for _ in *min..max.unwrap_or(*min) {
                    let more = self.add(inner, next, is_backward)?;
                    next = self.push(State::Fork(vec![more, exit]));
                }
                (0..*min).try_fold(next, |next, _| self.add(inner, next, is_backward))?
            }
            Node::Look { inner, is_ahead, is_negated } => {
                let pass = self.add_pass(inner, *is_ahead)?;
                self.push(State::Look { pass, is_negated: *is_negated, next })
            }
        })
    }

    fn push(&mut self, state: State) -> usize {
        self.states.push(state);
        self.states.len() - 1
    }

    /// Whether any part of `name` matches. `contains` tells whether a set has a character.
    pub fn is_match(&self, name: &str, contains: impl Fn(usize, char) -> bool) -> bool {
        let name: Vec<char> = name.chars().collect();
        // For each pass, the positions at which it accepts.
        let mut accepted: Vec<Vec<bool>> = Vec::new();
        let (mut last_visit, mut visit) = (vec![0; self.states.len()], 0_usize);
        let (mut pending, mut advanced) = (Vec::new(), Vec::new());
        for pass in &self.passes {
            let mut ends = vec![false; name.len() + 1];
            for step in 0..=name.len() {
                let at = if pass.is_backward { name.len() - step } else { step };
                let character = if pass.is_backward { name[..at].last() } else { name.get(at) };
                visit += 1;
                pending.push(pass.start);
                while let Some(state) = pending.pop() {
                    if std::mem::replace(&mut last_visit[state], visit) == visit {
                        continue;
                    }
                    match self.states[state] {
                        State::Accept => ends[at] = true,
                        State::Character { set, next } => {
                            advanced
                                .extend(character.filter(|&&it| contains(set, it)).map(|_| next));
                        }
                        State::Fork(ref ways) => pending.extend(ways),
                        State::Look { pass, is_negated, next } => {
                            pending.extend((accepted[pass][at] != is_negated).then_some(next));
                        }
                    }
                }
                std::mem::swap(&mut pending, &mut advanced);
            }
            accepted.push(ends);
        }
        accepted.last().is_some_and(|ends| ends.contains(&true))
    }
}
