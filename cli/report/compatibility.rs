//! `docs/compatibility.md`: how many cases match, by command and by topic, and which options each command lacks.

use std::collections::HashMap;

use wentle_commands::{Opt, Spec};

use super::table;
use crate::replay::cases::{Case, Expected, PinKind, Topic};
use crate::replay::options::programs;

pub fn page(topics: &[Topic]) -> String {
    let all: Vec<&Case> = topics.iter().flat_map(|topic| &topic.cases).collect();
    let by_command = count_table("command", by_command(&all));
    let by_topic = count_table("topic", topics.iter().map(|topic| (topic.name.clone(), topic.cases.iter().collect())));
    let total = count_table("commands", [("all".to_owned(), all)]);
    let options = table(["command", "supported options", "unsupported options"], programs().into_iter().map(options));
    format!(
        "# Compatibility

<!-- Written by `cargo run -- report recordings docs`, from recordings/ and the commands' option tables. -->

A case is exact if its stdout, stderr, status and changes to the home directory are those recorded from the real tools.
Where real machines differ from each other, its output has the same shape. The last three columns count the cases that
differ, which [differences.md](differences.md) explains. `cargo test` fails unless these counts hold.

The cases were written along with the code, so the counts say what is tested, not how often a new call will match.
[`md`](md.md) has no original to be recorded from, so it is not counted here.
{total}
## Options

Each supported option is used by a case. An unsupported one stops the call with a notice.
{options}
## Cases by command

A case counts for every command that its call names, whichever of them makes it differ.
{by_command}
## Cases by topic

A topic is one file of `recordings/`. The shell's language and its builtins are counted here.
{by_topic}"
    )
}

fn by_command<'a>(cases: &[&'a Case]) -> impl Iterator<Item = (String, Vec<&'a Case>)> + use<'a> {
    let mut by_name: HashMap<Vec<u8>, Vec<&Case>> = HashMap::new();
    for case in cases {
        for name in wentle::command_names(case.call.as_bytes()) {
            by_name.entry(name).or_default().push(case);
        }
    }
    let names = programs().into_iter().map(|spec| spec.name);
    names.map(move |name| (format!("`{name}`"), by_name.remove(name.as_bytes()).unwrap_or_default()))
}

fn count_table<'a>(heading: &str, groups: impl IntoIterator<Item = (String, Vec<&'a Case>)>) -> String {
    let [unsupported, by_design, fault] = PinKind::ALL.map(PinKind::name);
    let header = [heading, "cases", "exact", "same shape", unsupported, by_design, fault];
    table(header, groups.into_iter().map(|(name, cases)| counts(name, &cases)))
}

fn counts(name: String, cases: &[&Case]) -> [String; 7] {
    let count = |counts: &dyn Fn(&Case) -> bool| cases.iter().filter(|case| counts(case)).count().to_string();
    let pinned = |kind| count(&|case| case.pin.as_ref().is_some_and(|pin| pin.kind == kind));
    let [unsupported, by_design, fault] = PinKind::ALL.map(pinned);
    let exact = count(&|case| case.pin.is_none() && matches!(case.expected, Expected::Recording(_)));
    let shapes = count(&|case| case.pin.is_none() && matches!(case.expected, Expected::Shape(_)));
    [name, cases.len().to_string(), exact, shapes, unsupported, by_design, fault]
}

fn options(spec: &Spec) -> [String; 3] {
    let (supported, unsupported): (Vec<&Opt>, Vec<_>) = spec.options.iter().partition(|option| option.is_supported());
    let spell = |option: &Opt| format!("`{}`", option.names().collect::<Vec<_>>().join(" "));
    let unsupported: Vec<_> = unsupported.into_iter().map(spell).collect();
    [format!("`{}`", spec.name), format!("{} of {}", supported.len(), spec.options.len()), unsupported.join(", ")]
}
