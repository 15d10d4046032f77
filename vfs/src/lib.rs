//! The virtual tree of wentle and its stores.
