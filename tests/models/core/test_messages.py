import copy
import pickle
from collections import Counter

import numpy as np
import orjson
import pytest

from tuyere_models.core.messages import (
    Joined,
    Message,
    Name,
    from_stored,
    name_list,
    sentences,
    to_stored,
)

FROZEN = Message("{} has not changed for {}.", Name("tag {0}"), Message("{} h", 2))
BOTH = sentences(FROZEN, Message("Check {}.", name_list(["a", "{}"])), "Plain {}.")


def parts(text):
    if not isinstance(text, Message):
        return str(text)
    return type(text), text.id, [parts(each) for each in text.arguments]


def test_a_message_is_its_english_and_a_users_braces_are_text():
    assert BOTH == "tag {0} has not changed for 2 h. Check a, {}. Plain {}."
    assert orjson.loads(orjson.dumps([BOTH])) == [BOTH]
    assert Joined("{}; {}") == ""


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_keeps_the_id_and_arguments(copied):
    assert parts(copied(BOTH)) == parts(BOTH)


def test_stored_json_keeps_ids_and_arguments_at_any_depth():
    content = {"message": BOTH, "result": {"rows": [1.5, {"why": ["plain", FROZEN]}]}}
    again = from_stored(to_stored(content))
    assert again == content and parts(again["message"]) == parts(BOTH)
    assert list(map(parts, again["result"]["rows"][1]["why"])) == ["plain", parts(FROZEN)]


def test_a_stored_message_takes_little_more_room_than_its_english():
    content = {"result": {"reasons": [Message("Every indicator is steady.")]}}
    assert len(to_stored(content)) - len(orjson.dumps(content)) < 35


def test_content_without_a_message_is_stored_as_plain_json():
    content = {"$": "[0]", "note": FROZEN.id, "name": np.str_("si"), "counts": Counter("ab")}
    assert to_stored(content) == orjson.dumps(content).decode()
    again = from_stored(to_stored(content))
    assert again == content and type(again["note"]) is str


def test_a_count_of_one_is_said_in_the_singular():
    said = [Message("{} has {} good minutes.", Name("bf1"), n) for n in (1, 2, 11, "0.1")]
    assert [each.removeprefix("bf1 has ") for each in said] == [
        "1 good minute.",
        "2 good minutes.",
        "11 good minutes.",
        "0.1 good minutes.",
    ]
    assert Message("{} heats by {} °C.", "eaf1", 1) == "eaf1 heats by 1 °C."
