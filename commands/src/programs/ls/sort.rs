//! Puts entries in order.

use std::cmp::{Ordering, Reverse};

use super::entry::{Alignment, Entry};
use super::options::Order;
use super::settings::Settings;
use crate::common::version_order::compare_versions;

pub(super) fn sort(entries: &mut [Entry], settings: &Settings, alignment: &Alignment) {
    let request = &settings.request;
    let size = |entry: &Entry| Reverse(entry.metadata.map_or(0, |metadata| metadata.size));
    let time = |entry: &Entry| Reverse(entry.time(request.time.unwrap_or_default()).unwrap_or_default());
    let width = |entry: &Entry| entry.name.width(settings.names.charset) + alignment.indent(&entry.name).cast_signed();
    let by_key = |a: &Entry, b: &Entry| match settings.order {
        Order::None | Order::Name => Ordering::Equal,
        Order::Size => size(a).cmp(&size(b)),
        Order::Time => time(a).cmp(&time(b)),
        Order::Width => width(a).cmp(&width(b)),
        Order::Version => compare_versions(&a.name.raw, &b.name.raw),
        Order::Extension => extension(&a.name.raw).cmp(extension(&b.name.raw)),
    };
    if settings.order == Order::None {
        return;
    }
    entries.sort_unstable_by(|a, b| by_key(a, b).then_with(|| a.name.raw.cmp(&b.name.raw)));
    if request.reverse {
        entries.reverse();
    }
    if request.directories_first {
        entries.sort_by_key(|entry| !entry.leads_to_directory());
    }
}

/// From the last dot on, even if that is in the name of a directory on the way.
fn extension(name: &[u8]) -> &[u8] {
    memchr::memrchr(b'.', name).map_or(b"", |dot| &name[dot..])
}
