//! An overlay's two trees as the one that its agent saw, for the log and for undo.

use foldhash::{HashMap, HashSet};

use super::log::Step;
use crate::overlay::{in_base, in_tree};
use crate::store::Entry;

/// Makes what the host had the other side of each path that a commit took over or gave back.
pub(super) fn join_bases(steps: Vec<Step>) -> Vec<Step> {
    let passed = passed_through(&steps);
    let steps = steps.into_iter().filter(|step| !passed.contains(in_tree(&step.line.path)));
    let (bases, mut steps): (Vec<Step>, Vec<Step>) = steps.partition(|step| in_base(&step.line.path).is_some());
    let uppers: HashMap<Vec<u8>, usize> = match bases.is_empty() {
        true => return steps,
        false => steps.iter().enumerate().map(|(index, step)| (step.line.path.to_vec(), index)).collect(),
    };
    for Step { mut line, before, after } in bases {
        line.path = in_tree(&line.path).into();
        match uppers.get(line.path.as_slice()).map(|&index| &mut steps[index]) {
            Some(upper) => (upper.before, upper.after) = (upper.before.take().or(after), upper.after.take().or(before)),
            None => steps.push(Step { line, before: after, after: before }),
        }
    }
    steps
}

/// The directories that came into an overlay, or left it, only for the sake of what is under them.
pub(super) fn passed_through(steps: &[Step]) -> HashSet<Vec<u8>> {
    let modes = |step: &Step| {
        let mode = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.is_dir().then_some(entry.mode));
        (mode(&step.before), mode(&step.after))
    };
    let bases: HashMap<&[u8], _> = steps
        .iter()
        .filter_map(|step| Some((in_base(&step.line.path)?, modes(step))))
        .filter(|(_, (before, after))| before.or(*after).flatten().is_some())
        .collect();
    let passed = steps.iter().filter(|step| bases.get(step.line.path.as_slice()) == Some(&modes(step)));
    passed.map(|step| step.line.path.to_vec()).collect()
}
