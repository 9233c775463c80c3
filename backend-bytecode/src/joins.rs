//! Edges, and the moves that bring their values to where the target expects them.
//!
//! An edge stays pending until its target is visited. All forward edges are known by then, so the
//! target can leave most values where they already are.

use joist_ir::ssa::{Block, Edge, Value};

use crate::emitter::Emitter;
use crate::instruction::{Instruction, Source, Target};
use crate::places::{Place, Places, sequence};

#[derive(Clone)]
pub struct PendingEdge {
    /// The run that the moves and the jump will be added to.
    from: Target,
    places: Places,
    arguments: Vec<Value>,
}

impl Emitter<'_, '_> {
    /// Ends the present run with an edge.
    pub fn follow(&mut self, edge: &Edge) {
        self.follow_from(self.runs.current(), edge);
    }

    /// A run out of line that takes the edge, with the values as they are now.
    pub fn branch_to(&mut self, edge: &Edge) -> Target {
        let run = self.runs.add();
        self.follow_from(run, edge);
        run
    }

    pub fn follow_from(&mut self, from: Target, edge: &Edge) {
        let (places, arguments) = (self.places.clone(), edge.arguments.clone());
        let pending = PendingEdge { from, places, arguments };
        match self.loop_headers.get(&edge.target).cloned() {
            Some((start, expected)) => self.finish_edge(pending, edge.target, start, &expected),
            None => self.pending_edges[edge.target].push(pending),
        }
    }

    pub fn begin_block(&mut self, block: Block, is_loop_header: bool) {
        let edges = std::mem::take(&mut self.pending_edges[block]);
        let expected = self.join(block, &edges, is_loop_header);
        let start = self.runs.add();
        edges.into_iter().for_each(|edge| self.finish_edge(edge, block, start, &expected));
        self.runs.begin(start);
        if is_loop_header {
            self.loop_headers.insert(block, (start, expected.clone()));
        }
        self.places = expected;
    }

    /// Where a block finds its values. A loop header's back edges are not known yet, so it counts
    /// on no slot.
    fn join(&mut self, block: Block, edges: &[PendingEdge], is_loop_header: bool) -> Places {
        let (first, mut joined, mut homeless) = (&edges[0], Places::default(), Vec::new());
        for &value in &self.liveness.at_start[block] {
            let places = || edges.iter().map(|edge| edge.places.of(value));
            let in_slot = !is_loop_header && places().all(|place| place.in_slot);
            let register = first.places.of(value).register;
            let agreed =
                register.filter(|_| !in_slot || places().all(|it| it.register == register));
            match agreed {
                None if !in_slot => homeless.push(value),
                register => joined.0.push(Place { value, register, in_slot }),
            }
        }
        let parameters = &self.function.blocks[block].parameters;
        for (&parameter, &argument) in parameters.iter().zip(&first.arguments) {
            let variable = Some(argument).filter(|&it| self.function.constant(it).is_none());
            let register = variable.and_then(|it| first.places.of(it).register);
            match register.filter(|&register| joined.is_free(register)) {
                Some(register) => joined.define(parameter, register),
                None => homeless.push(parameter),
            }
        }
        for value in homeless {
            let register = self.choose_register(&joined, value);
            joined.define(value, register);
        }
        joined
    }

    fn finish_edge(&mut self, edge: PendingEdge, block: Block, start: Target, expected: &Places) {
        let parameters = &self.function.blocks[block].parameters;
        let (mut moves, mut loads) = (Vec::new(), Vec::new());
        for place in &expected.0 {
            let Some(to) = place.register else { continue };
            let position = parameters.iter().position(|&parameter| parameter == place.value);
            let value = position.map_or(place.value, |position| edge.arguments[position]);
            if let Some(constant) = self.function.constant(value) {
                moves.push((to, Source::Constant(self.constants.index(constant))));
            } else if let Some(from) = edge.places.of(value).register {
                moves.push((to, Source::Register(from)));
            } else {
                loads.push(self.load(value, to));
            }
        }
        let moves = sequence(moves, self.registers).into_iter();
        let moves = moves.map(|(to, from)| Instruction::Move { to, from });
        self.runs.extend(edge.from, moves.chain(loads).chain([Instruction::Jump { to: start }]));
    }
}
