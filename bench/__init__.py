"""The benchmark: the same calls in wentle, the real tools, bashkit and just-bash. Run `python3 -m bench`."""
