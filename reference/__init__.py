"""The reference that wentle is held to: bash and the GNU tools at pinned versions, in a sandbox."""


class SetupError(Exception):
    """A tool or an input file is missing or wrong. The message says what to do."""
