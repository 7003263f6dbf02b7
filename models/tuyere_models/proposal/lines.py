"""Lines of TOML. Whatever a column is called, its name stays inside its string or comment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Value: TypeAlias = str | float | Sequence["Value"] | Mapping[str, "Value"]


@dataclass(frozen=True)
class Line:
    key: str
    value: Value
    why: str
    is_sure: bool = True

    def __str__(self) -> str:
        line = f"{toml_key(self.key)} = {toml_value(self.value)}  {comment(self.why)}"
        return line if self.is_sure else f"# {line}"


def comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else toml_value(key)


def toml_value(value: Value) -> str:
    if isinstance(value, str):
        plain = value.replace("\\", "\\\\").replace('"', '\\"')
        return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in plain) + '"'
    if isinstance(value, Mapping):
        pairs = (f"{toml_key(key)} = {toml_value(each)}" for key, each in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(toml_value, value))}]"
    return f"{value:.10g}"


def one_or_list(names: Sequence[str]) -> Value:
    return names[0] if len(names) == 1 else names
