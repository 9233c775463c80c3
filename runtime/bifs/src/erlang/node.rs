//! The natives that ask about nodes.

use joist_term::{Node, map};
use joist_vm::actor::remote;

use crate::distribution::nodes;
use crate::prelude::*;
use crate::support::options::for_each_option;

fn node_of<'p>(_: Env<'p>, term: Term<'p>) -> NativeResult<'p> {
    let local = || (term.is_pid() || term.is_port() || term.is_reference()).then(Node::this);
    term.as_external().map(|it| it.node).or_else(|| Some(local()?.name)).or_badarg()
}

/// Lists the nodes of a kind, or of a list of kinds. `describe` gets each one's name, type and the
/// number of its connection.
fn list<'p>(
    heap: Heap<'p>,
    kinds: Term<'p>,
    describe: &dyn Fn(Atom, Atom, Term<'p>) -> Term<'p>,
) -> NativeResult<'p> {
    const KINDS: [Atom; 5] =
        [atom!("this"), atom!("visible"), atom!("hidden"), atom!("connected"), atom!("known")];
    let kinds = if kinds.is_list() { kinds } else { heap.list([kinds]) };
    for_each_option(kinds, |kind| KINDS.contains(&kind).then_some(())).or_badarg()?;
    let has = |wanted| kinds.iter().any(|kind| kind == wanted || kind == atom!("known"));
    let this = || describe(Node::this().name, atom!("this"), atom!("undefined"));
    let last = heap.list(has(atom!("this")).then(this));
    Ok(nodes::list(heap, last, &|connection| match connection.node_type() {
        Some(kind) => (has(kind) || has(atom!("connected")))
            .then(|| describe(connection.node, kind, heap.integer(connection.id))),
        None => has(atom!("known"))
            .then(|| describe(connection.node, atom!("known"), atom!("undefined"))),
    }))
}

fn nodes_with_info<'p>(env: Env<'p>, kinds: Term<'p>, wanted: Term<'p>) -> NativeResult<'p> {
    wanted.map_size().or_badarg()?;
    let mut keys = Vec::new();
    for (key, is_wanted) in map::pairs(wanted) {
        matches!(key, atom!("connection_id") | atom!("node_type")).then_some(()).or_badarg()?;
        keys.extend(key.as_atom().filter(|_| is_wanted == true.into()));
        is_wanted.as_boolean().or_badarg()?;
    }
    list(env.heap(), kinds, &|node, kind, id| {
        let pair = |&key: &Atom| (key, if key == atom!("node_type") { kind } else { id });
        env.tuple(&[node, env.map_of(&keys.iter().map(pair).collect::<Vec<_>>())])
    })
}

fn monitor_node<'p>(env: Env<'p>, node: Term<'p>, switch: Term<'p>) -> NativeResult<'p> {
    let (node, is_on) = node.as_atom().zip(switch.as_boolean()).or_badarg()?;
    if node != Node::this().name {
        let distribution = remote::distribution().filter(|_| nodes::is_alive());
        distribution.ok_or(Failure::Error(atom!("notalive")))?.monitor_node(env, node, is_on);
    }
    Ok(true.into())
}

natives! {
    leaf "erlang" "node" 0 => |_| Ok(Node::this().name);
    leaf "erlang" "node" 1 => node_of;
    leaf "erlang" "is_alive" 0 => |_| Ok(nodes::is_alive().into());
    leaf "erlang" "nodes" 0 => |env| list(env.heap(), atom!("visible"), &|node, _, _| node);
    leaf "erlang" "nodes" 1 => |env, kinds| list(env.heap(), kinds, &|node, _, _| node);
    leaf "erlang" "nodes" 2 => nodes_with_info;
    leaf "erlang" "monitor_node" 2 => monitor_node;
}
