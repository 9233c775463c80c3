//! Reads `grammar.txt`, whose header explains the notation.

use std::sync::LazyLock;

/// A letter: small for a kind of value, capital for a piece of syntax.
pub(super) type Sort = char;

#[derive(Debug)]
pub(super) struct Rule {
    pub sort: Sort,
    pub weight: u64,
    pub is_guard: bool,
    pub pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(super) enum Piece {
    Text(&'static str),
    Hole(Hole),
    Variable { digit: char, sort: Option<Sort> },
}

#[derive(Debug)]
pub(super) struct Hole {
    pub sort: Sort,
    pub is_guard: bool,
    /// The digits of the rule's variables that are in scope.
    pub visible: &'static str,
}

pub(super) static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| parse(include_str!("grammar.txt")));

impl Rule {
    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Hole(hole) => Some(hole),
            _ => None,
        })
    }

    /// Whether it has no value inside it.
    pub fn is_leaf(&self) -> bool {
        self.holes().all(|hole| hole.sort.is_uppercase())
    }

    pub fn sort_of_variable(&self, wanted: char) -> Option<Sort> {
        self.pieces.iter().find_map(|piece| match piece {
            Piece::Variable { digit, sort } if *digit == wanted => *sort,
            _ => None,
        })
    }
}

fn parse(text: &'static str) -> Vec<Rule> {
    let (mut rules, mut section) = (Vec::<Rule>::new(), "");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
        if let Some(heading) = line.strip_prefix('[') {
            section = heading;
        } else if let Some(continued) = line.strip_prefix("  ") {
            let pieces = &mut rules.last_mut().expect("a rule comes first").pieces;
            pieces.push(Piece::Text("\n"));
            pieces.extend(parse_template(continued));
        } else {
            let (weight, template) = line.split_once(' ').expect("a rule has two parts");
            rules.push(Rule {
                sort: section.chars().next().expect("a rule is in a section"),
                weight: weight.parse().expect("a rule starts with its weight"),
                is_guard: section.contains("guard"),
                pieces: parse_template(template),
            });
        }
    }
    rules
}

fn parse_template(mut text: &'static str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some(start) = text.find(['$', '?', '@']) {
        pieces.push(Piece::Text(&text[..start]));
        let (marker, name) = (text.as_bytes()[start], char::from(text.as_bytes()[start + 1]));
        let rest = &text[start + 2..];
        if name == '=' {
            pieces.push(Piece::Text("?="));
            text = rest;
        } else if marker == b'@' {
            let sort = rest.chars().next().filter(char::is_ascii_lowercase);
            pieces.push(Piece::Variable { digit: name, sort });
            text = &rest[usize::from(sort.is_some())..];
        } else {
            text = rest.trim_start_matches(|next: char| next.is_ascii_digit());
            let visible = &rest[..rest.len() - text.len()];
            pieces.push(Piece::Hole(Hole { sort: name, is_guard: marker == b'?', visible }));
        }
    }
    pieces.push(Piece::Text(text));
    pieces
}
