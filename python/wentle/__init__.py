"""A bash for AI agents with no processes, no network and no reach into the host.

A call does what bash and the GNU tools would do, byte for byte, or it changes nothing and says why.

>>> import wentle
>>> shell = wentle.Shell()
>>> shell.run("echo 'buy flour' > list.txt; wc -w list.txt").text
'2 list.txt\\n'
"""

from ._commands import Command, CommandContext, CommandError, command
from ._errors import (
    BusyError,
    CallbackError,
    ConfigError,
    FileError,
    FormatError,
    OverlayError,
    StateError,
    StoreError,
    TransferError,
    WentleError,
)
from ._hooks import Deny, Effect, Hook, Proposal, Record, Request, Verdict
from ._mounts import Hint, Mount, Rule, Source, SourceEntry
from ._native import VERSION, Cancel, ManualClock
from ._results import Change, Diff, Read, Result, Stop
from ._shell import Shell
from ._store import Branch, Collected, Commit, Overlay, Store, Transferred, Verified
from ._text import Finding, Report, format
from ._tool import AsyncTool, Tool, ToolDefinition

__version__ = VERSION
__all__ = [
    "AsyncTool",
    "Branch",
    "BusyError",
    "CallbackError",
    "Cancel",
    "Change",
    "Collected",
    "Command",
    "CommandContext",
    "CommandError",
    "Commit",
    "ConfigError",
    "Deny",
    "Diff",
    "Effect",
    "FileError",
    "Finding",
    "FormatError",
    "Hint",
    "Hook",
    "ManualClock",
    "Mount",
    "Overlay",
    "OverlayError",
    "Proposal",
    "Read",
    "Record",
    "Report",
    "Request",
    "Result",
    "Rule",
    "Shell",
    "Source",
    "SourceEntry",
    "StateError",
    "Stop",
    "Store",
    "StoreError",
    "Tool",
    "ToolDefinition",
    "TransferError",
    "Transferred",
    "Verdict",
    "Verified",
    "WentleError",
    "command",
    "format",
]

# So that a traceback names `wentle.StoreError`, and not the private module.
for _error in (WentleError, *WentleError.__subclasses__()):
    _error.__module__ = __name__
