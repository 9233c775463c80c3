//! A program as a tree of grammar rules: how it grows from a seed, prints and shrinks.
//!
//! A variable is only a sort and a number, and picks among those in scope when it is printed. So
//! any subtree can take the place of any other of its sort, and the program still compiles.

use super::grammar::{Hole, Piece, RULES, Rule, Sort};

const DEPTH: u32 = 8;
const CANDIDATES_AT_ONCE: usize = 24;
/// The sorts that are sometimes swapped for one another, so that programs have type errors.
const SWAPPABLE: [Sort; 7] = ['i', 'f', 'b', 's', 'l', 'm', 'a'];
const ONE_SWAP_IN: u64 = 120;

#[derive(Clone)]
pub(super) enum Tree {
    Rule(&'static Rule, Vec<Tree>),
    Variable(Sort, usize),
}

/// SplitMix64, so that a seed gives the same program on every machine and in every version.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) % bound
    }

    fn grow(&mut self, mut sort: Sort, depth: u32, in_guard: bool) -> Tree {
        if SWAPPABLE.contains(&sort) && self.below(ONE_SWAP_IN) == 0 {
            sort = SWAPPABLE[self.below(SWAPPABLE.len() as u64) as usize];
        }
        let ends = sort.is_lowercase() && (depth == 0 || self.below(u64::from(depth) * 2) == 0);
        if ends && self.below(4) > 0 {
            return Tree::Variable(sort, self.below(8) as usize);
        }
        let rules = RULES.iter().filter(|rule| {
            rule.sort == sort && (rule.is_guard || !in_guard) && (rule.is_leaf() || !ends)
        });
        let mut left = self.below(rules.clone().map(|rule| rule.weight).sum());
        let mut rules = rules.skip_while(|rule| {
            let rest = left.checked_sub(rule.weight);
            rest.inspect(|rest| left = *rest).is_some()
        });
        let rule = rules.next().expect("the choice is below the sum of the weights");
        // A rule with many values in it gets shallower ones.
        let values = rule.holes().filter(|hole| hole.sort.is_lowercase()).count();
        let depth = depth.saturating_sub(if values > 3 { 2 } else { 1 });
        let grow = |hole: &Hole| self.grow(hole.sort, depth, in_guard || hole.is_guard);
        Tree::Rule(rule, rule.holes().map(grow).collect())
    }
}

#[derive(Default)]
struct Printer {
    text: String,
    scope: Vec<(Sort, String)>,
    rules_printed: usize,
}

impl Printer {
    fn tree(&mut self, tree: &Tree) {
        match tree {
            Tree::Rule(rule, children) => self.rule(rule, children),
            Tree::Variable(sort, pick) => {
                let fitting = self.scope.iter().rev().filter(|it| it.0 == *sort || *sort == 'a');
                match fitting.cycle().nth(*pick) {
                    Some((_, name)) => self.text.push_str(name),
                    None => self.tree(&Tree::simplest(*sort)),
                }
            }
        }
    }

    fn rule(&mut self, rule: &Rule, children: &[Tree]) {
        self.rules_printed += 1;
        let number = self.rules_printed;
        let name = |digit| format!("V{number}_{digit}");
        let mut children = children.iter();
        for piece in &rule.pieces {
            match piece {
                Piece::Text(text) => self.text.push_str(text),
                Piece::Variable { digit, .. } => self.text.push_str(&name(*digit)),
                Piece::Hole(hole) => {
                    let outer = self.scope.len();
                    let variable = |digit| Some((rule.sort_of_variable(digit)?, name(digit)));
                    self.scope.extend(hole.visible.chars().filter_map(variable));
                    self.tree(children.next().expect("each hole has a child"));
                    self.scope.truncate(outer);
                }
            }
        }
    }
}

impl Tree {
    pub fn program(seed: u64) -> Self {
        Random(seed).grow('P', DEPTH, false)
    }

    pub fn module(&self, name: &str) -> String {
        let mut printer = Printer { text: format!("-module({name}).\n"), ..Printer::default() };
        printer.tree(self);
        printer.text.replace("MODULE", name) + "\n"
    }

    /// The first rule of the sort that has no value in it.
    fn simplest(sort: Sort) -> Self {
        let rule = RULES.iter().find(|rule| rule.sort == sort && rule.is_leaf());
        let rule = rule.expect("every sort that a hole names has a leaf");
        Self::Rule(rule, rule.holes().map(|hole| Self::simplest(hole.sort)).collect())
    }

    fn children(&self) -> &[Self] {
        match self {
            Self::Rule(_, children) => children,
            Self::Variable(..) => &[],
        }
    }

    fn sort(&self) -> Sort {
        match self {
            Self::Rule(rule, _) => rule.sort,
            Self::Variable(sort, _) => *sort,
        }
    }

    fn size(&self) -> usize {
        let own = if let Self::Rule(..) = self { 2 } else { 1 };
        own + self.children().iter().map(Self::size).sum::<usize>()
    }

    /// Takes the smallest candidate that still fails, until there is none. `first_failing` is given
    /// several at a time, since a batch costs little more than one program.
    pub fn shrink<Error>(
        mut self,
        mut first_failing: impl FnMut(&[Self]) -> Result<Option<usize>, Error>,
    ) -> Result<Self, Error> {
        'smaller: loop {
            for candidates in self.candidates().chunks(CANDIDATES_AT_ONCE) {
                if let Some(index) = first_failing(candidates)? {
                    self = candidates[index].clone();
                    continue 'smaller;
                }
            }
            return Ok(self);
        }
    }

    /// The programs that are one step smaller, smallest first.
    fn candidates(&self) -> Vec<Self> {
        let mut candidates = self.with_a_child_reduced();
        candidates.sort_by_cached_key(Self::size);
        candidates
    }

    fn with_a_child_reduced(&self) -> Vec<Self> {
        let Self::Rule(rule, children) = self else { return Vec::new() };
        let mut candidates = Vec::new();
        for (index, child) in children.iter().enumerate() {
            if child.sort().is_uppercase() || matches!(child, Self::Variable(..)) {
                continue;
            }
            let values = child.children().iter().filter(|it| it.sort().is_lowercase()).cloned();
            let smaller = values.chain([Self::Variable(child.sort(), 0)]);
            candidates.extend(smaller.chain(child.with_a_child_reduced()).map(|replacement| {
                let mut children = children.clone();
                children[index] = replacement;
                Self::Rule(rule, children)
            }));
        }
        candidates
    }
}
