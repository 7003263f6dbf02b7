"""Messages in Simplified Chinese, from the gettext catalogue `zh.po`.

Entries with the context `name` translate a `Name`. The others translate a `Message`, a `Joined`
list, or a text of the console.
"""

from functools import cache
from importlib import resources

from babel.messages.pofile import read_po

from tuyere_models.core.messages import Message, Name


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """The Chinese of the `messages` and of the `names`, by their ids.

    Obsolete entries (`#~`) count too, because stored answers keep the id that they were given.
    """
    with (resources.files(__name__) / "zh.po").open("rb") as file:
        entries = read_po(file, abort_invalid=True)
    found: dict[str, dict[str, str]] = {"messages": {}, "names": {}}
    for entry in (*entries.obsolete.values(), *entries):
        if entry.id:  # the header has none
            found["names" if entry.context else "messages"][str(entry.id)] = str(entry.string)
    return found


def in_chinese(text: object) -> str:
    """Plain text, and a message that the catalogue lacks, stay as they are."""
    if isinstance(text, Name):
        return _name_in_chinese(text.id)
    if isinstance(text, Message) and (template := catalogue()["messages"].get(text.id)):
        return text.fill(template, map(in_chinese, text.arguments))
    return str(text)


def _name_in_chinese(name: str) -> str:
    signal, _, stage = name.rpartition("_stage_")
    if signal and stage.isdigit():  # an arc furnace's total for one stage of a heat
        return in_chinese(Message("{} in stage {}", Name(signal), stage))
    return catalogue()["names"].get(name, name)
