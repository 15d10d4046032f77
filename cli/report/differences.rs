//! `docs/differences.md`: the differences that hold everywhere, then every pinned case.

use std::collections::BTreeMap;

use super::table;
use crate::replay::cases::{PinKind, Topic};

pub fn page(topics: &[Topic]) -> String {
    let sections = PinKind::ALL.map(|kind| section(kind, topics)).concat();
    format!("{}{sections}", include_str!("accepted.md"))
}

fn section(kind: PinKind, topics: &[Topic]) -> String {
    let (title, meaning) = match kind {
        PinKind::Unsupported => ("Unsupported", "wentle stops these calls and says why."),
        PinKind::ByDesign => ("By design", "wentle differs on these calls, and will go on differing."),
        PinKind::Fault => ("Faults", "wentle differs on these calls, and should not."),
    };
    let mut cases_by_reason: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    for topic in topics {
        for case in &topic.cases {
            if let Some(pin) = case.pin.as_ref().filter(|pin| pin.kind == kind) {
                cases_by_reason.entry((&topic.name, &pin.reason)).or_default().push(format!("`{}`", case.name));
            }
        }
    }
    if cases_by_reason.is_empty() {
        return format!("\n## {title}\n\nNo case is pinned as `{}`.\n", kind.name());
    }
    let rows =
        cases_by_reason.into_iter().map(|((topic, reason), cases)| [topic.into(), reason.into(), cases.join(", ")]);
    format!("\n## {title}\n\n{meaning}\n{}", table(["topic", "reason", "pinned cases"], rows))
}
