"""Builds random calls and trees, compares wentle with the real tools on them, and shrinks each difference."""
