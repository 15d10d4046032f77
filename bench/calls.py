"""The calls that are timed, with how many times faster than the real tools wentle aims to be."""

from dataclasses import dataclass

from .corpus import RARE_WORD


@dataclass(frozen=True)
class Call:
    text: str
    target: float
    label: str = ""

    @property
    def name(self) -> str:
        return self.label or self.text


CALLS = (
    Call(f"grep -rn {RARE_WORD} code", 6),
    Call(f"rg -n {RARE_WORD} code", 3),
    Call("rg -il deadlock code", 3),
    Call("grep -rn return code | wc -l", 2),
    Call("rg -n '[A-Z]{4}_[0-9]{4}' code | wc -l", 1),
    Call("find code -name '*.h' | wc -l", 3),
    Call("sed -n '200000,200020p' big.log", 8),
    Call("nl -ba big.log | sed -n '200000,200020p'", 1.5),
    Call("wc -l big.log", 1.5),
    Call("cat one.py | head -20", 1),
    Call("s=0; for ((i = 0; i < 50000; i++)); do s=$((s + i * i % 7)); done; echo $s", 3, "arithmetic, 50,000 rounds"),
    Call(
        'for f in small/*; do echo "$(basename "$f") $(wc -l < "$f")"; done',
        20,
        "$(basename) and $(wc -l) on 400 files",
    ),
    Call("awk '{ ms[$4] += $7 } END { for (u in ms) print u, ms[u] }' big.log", 1, "awk: group and sum big.log"),
    Call("cut -d' ' -f4 big.log | sort | uniq -c", 1),
    Call("jq -c 'select(.ms > 850) | .user' events.jsonl", 1.5),
)
