import random
from collections import defaultdict

import pytest

from tests.plants import T0, plain, read
from tuyere_models.core.errors import TooLargeError
from tuyere_models.core.times import MINUTE, iso
from tuyere_models.files import repeats, tables
from tuyere_models.files.source import Limits, Reading


def long_table(rows):
    return "time,tag,value\n" + "".join(f"{time},{tag},{value}\n" for time, tag, value in rows)


@pytest.mark.parametrize("seed", range(12))
def test_each_tag_gets_its_own_means_however_little_is_compared_at_once(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(tables, "CHUNK_CELLS", rng.choice([3, 30, 200]))
    monkeypatch.setattr(repeats, "_MAX_COMPARED", rng.choice([1, 20]))
    rows = [
        (iso(T0 + rng.randrange(25) * MINUTE), rng.choice("abcde"), rng.randrange(3))
        for _ in range(120)
    ]
    rows = [rows, sorted(rows), sorted(rows[:60]) + sorted(rows[60:])][seed % 3]
    given = defaultdict(lambda: defaultdict(list))
    for time, tag, value in rows:
        given[tag][time].append(value)
    assert plain(read(long_table(rows)).samples) == {
        tag: pytest.approx({time: sum(each) / len(each) for time, each in own.items()})
        for tag, own in given.items()
    }


@pytest.mark.parametrize(
    "text", [long_table((iso(T0), tag, 1) for tag in "abcA"), f"time,a,b,c\n{iso(T0)},1,2,3"]
)
def test_a_file_with_more_tags_than_the_limit_is_refused(text):
    assert len(read(text, reading=Reading(Limits(tags=3))).samples) == 3
    with pytest.raises(TooLargeError, match="more than 2 tags"):
        read(text, reading=Reading(Limits(tags=2)))


def test_values_wait_on_disk_in_under_two_bytes_each(monkeypatch, tmp_path):
    path, rng = tmp_path / "waiting", random.Random(0)
    monkeypatch.setattr(repeats, "SpooledTemporaryFile", lambda _: path.open("w+b"))
    read(long_table((iso(T0 + n * MINUTE), "a", f"{rng.gauss(220, 2):.1f}") for n in range(5000)))
    assert 0 < path.stat().st_size < 2 * 5000
