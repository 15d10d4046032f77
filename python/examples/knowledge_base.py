"""The host's side of a knowledge-base assistant: four kinds of access, approval of each diff, an audit and undo.

    python knowledge_base.py DOCS_FOLDER DATA_FOLDER ACTOR

Each line that you type stands for a call from the model, and `undo` takes back the last one that wrote. Run it twice
at once, as `support` and as `manager`, for two agents on one store.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from wentle import Deny, Mount, Rule, Shell, StoreError


class Assistant:
    """Starts `actor` where it left off. All that lasts is in the folder `data`. `ask` shows a person a diff."""

    def __init__(self, docs: Path, data: Path, actor: str, ask: Callable[[str], bool]) -> None:
        data.mkdir(parents=True, exist_ok=True)
        self.actor, self.audit, self.state = actor, data / "audit.jsonl", data / f"{actor}.state"
        self.shell = Shell(
            db=data / "store.db",
            actor=actor,
            mounts=[
                Mount("/docs", host=docs, guide="The product manual"),
                Mount("/memory", guide="What you have learned"),
                Mount("/log", access="append", guide="One line for each thing you did"),
                Mount("/private", access="hidden", rules=[Rule("write", actors="manager")], guide="Not for customers"),
            ],
            before_commit=lambda proposal: ask(str(proposal.diff)) or Deny("the user said no"),
            # After a conflict the model should try again, and not the person be asked twice.
            reruns=False,
        )
        if self.state.exists():
            self.shell.restore_state(self.state.read_bytes())

    def call(self, command: str) -> str:
        """Runs one of the model's calls, and gives the text to send back to it."""
        result = self.shell.run(command)
        shown = {read.path: read.version for read in result.reads if read.exposure == "shown"}
        entry = {"actor": self.actor, "call": command, "snapshot": result.snapshot, "shown": shown}
        with self.audit.open("a") as audit:
            audit.write(json.dumps(entry) + "\n")
        following = self.state.with_suffix(".next")
        following.write_bytes(self.shell.save_state())
        following.replace(self.state)
        return result.text

    def undo(self) -> str:
        """Takes back this actor's last call that wrote, unless that would lose what another has done since."""
        store = self.shell.store
        last = next((commit for commit in store.log() if commit.actor == self.actor), None)
        if last is None:
            return "there is nothing to undo\n"
        try:
            store.undo(last.number, actor=self.actor)
        except StoreError as error:
            return f"{error}\n"
        return f"undid commit {last.number}\n"


def main(docs: str, data: str, actor: str) -> None:
    assistant = Assistant(Path(docs), Path(data), actor, lambda diff: input(f"{diff}keep this? [y/N] ") == "y")
    # `tool_definition().anthropic()` and its kin give this in the form that a model's API takes.
    print(assistant.shell.tool_definition().description)
    for line in map(str.strip, sys.stdin):
        print(assistant.undo() if line == "undo" else assistant.call(line), end="", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit("usage: knowledge_base.py DOCS_FOLDER DATA_FOLDER ACTOR")
    main(*sys.argv[1:])
