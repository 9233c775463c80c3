//! The natives about nodes. This node is never connected, so it is the only one.

use joist_term::{THIS_NODE, map};

use crate::prelude::*;
use crate::support::options::for_each_option;

fn node_of<'p>(_: Env<'p>, term: Term<'p>) -> NativeResult<'p> {
    let is_local = || term.is_pid() || term.is_port() || term.is_reference();
    term.as_external().map(|it| it.node).or_else(|| is_local().then_some(THIS_NODE)).or_badarg()
}

/// This node, if it is of the kind, or of one of the list of kinds.
fn nodes<'p>(heap: Heap<'p>, kinds: Term<'p>) -> Result<Option<Atom>, Failure<'p>> {
    let mut found = None;
    for_each_option(if kinds.is_list() { kinds } else { heap.list([kinds]) }, |kind| {
        match kind {
            atom!("this") | atom!("known") => found = Some(THIS_NODE),
            atom!("visible") | atom!("hidden") | atom!("connected") => {}
            _ => return None,
        }
        Some(())
    })
    .or_badarg()?;
    Ok(found)
}

fn nodes_with_info<'p>(env: Env<'p>, kinds: Term<'p>, wanted: Term<'p>) -> NativeResult<'p> {
    wanted.map_size().or_badarg()?;
    let mut info = Vec::new();
    for (key, is_wanted) in map::pairs(wanted) {
        let value = match key {
            atom!("connection_id") => atom!("undefined"),
            atom!("node_type") => atom!("this"),
            _ => return Err(Failure::Badarg),
        };
        info.extend(is_wanted.as_boolean().or_badarg()?.then_some((key, value)));
    }
    Ok(env.list(nodes(env.heap(), kinds)?.map(|node| env.tuple(&[node, env.map_of(&info)]))))
}

fn monitor_node<'p>(node: Term<'p>, switch: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let is_known = |option| (option == atom!("allow_passive_connect")).then_some(());
    for_each_option(options, is_known).and(switch.as_boolean()).and(node.as_atom()).or_badarg()?;
    if node == THIS_NODE { Ok(true.into()) } else { Err(Failure::Error(atom!("notalive"))) }
}

natives! {
    leaf "erlang" "node" 0 => |_| Ok(THIS_NODE);
    leaf "erlang" "node" 1 => node_of;
    leaf "erlang" "is_alive" 0 => |_| Ok(false.into());
    leaf "erlang" "nodes" 0 => |_| Ok(Term::NIL);
    leaf "erlang" "nodes" 1 => |env, kinds| Ok(env.list(nodes(env.heap(), kinds)?));
    leaf "erlang" "nodes" 2 => nodes_with_info;
    leaf "erlang" "monitor_node" 2 => |_, node, switch| monitor_node(node, switch, Term::NIL);
    leaf "erlang" "monitor_node" 3 => |_, node, switch, options| {
        monitor_node(node, switch, options)
    };
    leaf "erts_internal" "get_creation" 0 => |_| Ok(atom!("undefined"));
}
