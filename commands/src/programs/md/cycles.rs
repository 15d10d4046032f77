//! Tells which nodes of a graph can reach each other, in linear time and without recursion.

/// Numbers the nodes so that two have the same number just if they are on a cycle together (Kosaraju's method).
/// Every node must be reachable from node 0.
pub fn components(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<Option<usize>> {
    let (mut forward, mut backward) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    for (from, to) in edges {
        forward[from].push(to);
        backward[to].push(from);
    }
    let mut components = vec![None; nodes];
    for leader in finishing_order(forward).into_iter().rev() {
        let mut todo = vec![leader];
        while let Some(node) = todo.pop() {
            if components[node].is_none() {
                components[node] = Some(leader);
                todo.append(&mut backward[node]);
            }
        }
    }
    components
}

/// The order in which a depth-first search from node 0 is done with each node.
fn finishing_order(mut edges: Vec<Vec<usize>>) -> Vec<usize> {
    let (mut order, mut trail) = (Vec::new(), vec![0]);
    let mut is_seen: Vec<_> = (0..edges.len()).map(|node| node == 0).collect();
    while let Some(&node) = trail.last() {
        match edges[node].pop() {
            Some(next) if is_seen[next] => {}
            Some(next) => {
                is_seen[next] = true;
                trail.push(next);
            }
            None => order.extend(trail.pop()),
        }
    }
    order
}
