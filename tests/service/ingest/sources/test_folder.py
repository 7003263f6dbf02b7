import io
import os
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chutes import MATRIX, UNBOUNDED, block, plant
from tests.polled import Polled
from tuyere.ingest.sources import folder, tables
from tuyere.ingest.sources.folder import followed_file, lines
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso


@pytest.fixture
def share(tmp_path, monkeypatch, clock):
    (path := tmp_path / "share").mkdir()
    monkeypatch.setattr(followed_file, "time", SimpleNamespace(monotonic=lambda: clock.now / 1000))
    monkeypatch.setattr(folder, "_MARKS_A_SECOND", 10**12)
    for module in (followed_file, tables):
        monkeypatch.setattr(module, "now", lambda: clock.now)
    return path


@pytest.fixture
def at(clock):
    """The time of row n."""
    start = clock.now - DAY
    return lambda n: start + n * MINUTE


@pytest.fixture
def rows(at):
    return lambda numbers: "".join(f"{iso(at(n))},{n}.25\n" for n in numbers)


def watched(api, path, more=""):
    return Polled(api, f"kind='folder'\nunit='bf1'\npath='{path}'\n{more}")


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def test_only_the_new_whole_lines_of_a_growing_file_are_sent(api, share, rows, at, clock):
    append(log := share / "log.csv", "time,si\n")
    source = watched(api, share).poll()
    assert not source.warnings
    append(log, rows(range(1200)) + rows([1200])[:-3])
    assert len(source.poll(3).values("si")) == 1200
    clock.now += MINUTE
    source.restart()
    assert source.poll(2).sent == 0

    append(log, "25\n" + rows([1201]))
    assert source.poll().sent == 2
    assert source.values("si") == {at(n): n + 0.25 for n in range(1202)}


def test_a_last_line_without_its_end_is_read_once_the_file_has_settled(api, share, rows, at, clock):
    append(share / "whole.csv", "time,si\n" + rows([1])[:-1])
    append(share / "cut.csv", f"time,si,ti\n{iso(at(2))},2,2\n{iso(at(3))},3")
    source = watched(api, share).poll(2)
    assert source.values("si") == {at(2): 2}
    clock.now += 30 * SECOND
    assert source.poll().values("si") == {at(1): 1.25, at(2): 2}


def test_a_snapshot_without_a_line_end_need_not_settle(api, share, rows, at):
    source = watched(api, share)
    for n in range(4):
        (share / "latest.csv").write_text("time,si\n" + rows([n])[:-1])
        os.utime(share / "latest.csv", (n, n))
        source.poll()
    assert source.values("si") == {at(2): 2.25, at(3): 3.25}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "gbk", "utf-8-sig"])
def test_a_file_may_be_written_in_any_pieces(api, share, at, encoding, monkeypatch):
    monkeypatch.setattr(lines, "_HEAD_BYTES", 0)
    names = iter(range(100))

    @settings(max_examples=4)
    @given(st.lists(st.integers(0, 1500), max_size=6))
    def check(cuts):
        (path := share / (tag := f"t{next(names)}")).mkdir()
        body = "".join(f"{iso(at(n))};上一;{n},5\r\n" for n in range(30))
        content = f"高炉日报\r\n时间;备注;{tag}\r\n{body}".encode(encoding)
        source, cuts = watched(api, path), sorted(cuts)
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            append(path / "log.csv", content[start:end])
            assert source.poll().values(tag).items() <= {at(n): n + 0.5 for n in range(30)}.items()
        assert len(source.values(tag)) == 30

    check()


def test_a_long_file_is_read_in_pieces(api, share, rows, monkeypatch):
    monkeypatch.setattr(followed_file, "PIECE_BYTES", 20_000)
    append(share / "log.csv", "time,si\n" + rows(range(1400)))
    source = watched(api, share).poll()
    assert source.sent == len(source.values("si")) == 1400


def test_a_rewritten_file_corrects_and_a_rotated_one_loses_nothing(api, share, rows, at):
    append(log := share / "log.csv", "time,si\n" + rows([1, 2]))
    source, stamp = watched(api, share).poll(), log.stat()
    log.write_text(log.read_text().replace("1.25", "1.75"))
    os.utime(log, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))  # as on a share with a coarse clock
    assert source.poll().values("si") == {at(1): 1.75, at(2): 2.25}

    append(log, rows([3]))
    log.rename(share / "log.csv.1")
    append(log, f"time,si\n{iso(at(2))},7\n" + rows([4, 5, 6]))
    expected = {at(n): n + 0.25 for n in range(3, 7)} | {at(1): 1.75, at(2): 7}
    assert source.poll(2).values("si") == expected
    (share / "log.csv.1").rename(share / "log.csv.2")
    assert source.poll(2).sent == 0


def test_a_bad_file_is_named_and_costs_only_itself(api, share, rows, at):
    pd.DataFrame({"time": [iso(at(9))], "si": [9]}).to_excel(book := io.BytesIO(), index=False)
    append(share / "lab.xlsx", book.getvalue()[:2000])
    append(share / "junk.csv", bytes(range(256)) * 9)
    append(share / os.fsdecode("化验.csv".encode("gbk")), "time,si\n" + rows([1]) + "never,3\n")
    append(share / "~$lab.xlsx", "a lock")
    os.mkfifo(share / "pipe.csv")
    (share / "loop.csv").symlink_to("loop.csv")
    source = watched(api, share).poll(3)
    assert source.values("si") == {at(1): 1.25}
    assert len(source.warnings) == 4
    assert all(name in str(source.warnings) for name in ("lab.xlsx", "junk.csv", "never"))

    append(share / "lab.xlsx", book.getvalue()[2000:])
    (share / "junk.csv").unlink()
    assert source.poll(2).values("si") == {at(1): 1.25, at(9): 9}
    assert len(source.warnings) == 2


@pytest.mark.parametrize("damage", [b"\xff\xfe\x81junk\n", b'x,"open\n'])
def test_a_log_is_read_on_past_a_damaged_line(api, share, rows, damage):
    append(log := share / "log.csv", "time,si\n" + rows(range(3)))
    source = watched(api, share).poll()
    append(log, damage + rows(range(3, 30)).encode())
    assert "line 5: it is damaged" in source.poll().warnings[0]
    append(log, rows([30]))
    assert source.poll().sent == 1 and len(source.values("si")) == 31


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("at_once", [False, True])
def test_a_log_is_read_on_under_each_new_header(api, share, rows, at, encoding, at_once):
    def wide(n):
        return f"{iso(at(n))},0.0{n},{n}.25\n"

    parts = [
        "time,si\n" + rows([1]),
        "never,3\n" + rows([2]) + "time,s,si\n",
        wide(3),
        "time,s,si\n" + wide(4) + "time,si\n" + rows([5]) + "time,s,si\n" + wide(6),
    ]
    log, source = share / "log.csv", watched(api, share)
    for part in ["".join(parts)] if at_once else parts:
        append(log, part.encode(encoding))
        source.poll(2)
    log = log.rename(share / "log.csv.1")
    source.poll(2).restart()
    append(log, wide(7).encode(encoding))
    assert source.poll().sent == 2 and not source.warnings
    assert source.values("si") == {at(n): n + 0.25 for n in range(1, 8)}
    assert source.values("s") == {at(n): n / 100 for n in (3, 4, 6, 7)}
    assert ("s", 0.07, at(7)) in [each[:3] for each in source.source.check(source.context)]


def test_a_second_header_that_begins_no_line_is_named_and_not_tried_for_ever(share, api, rows):
    append(
        log := share / "log.csv", f"time,si\n{rows([1, 2])}time,s\n{rows([3])}".replace("\n", "\r")
    )
    file, stamp = (
        followed_file.FollowedFile(share, log.name, 0),
        followed_file.Stamp(log.stat().st_size, 1),
    )
    for _ in range(2):
        file.read(stamp, api.service.plant.units["bf1"], {})
    assert not file.has_more and "a second header" in file.warnings[0]


def test_a_share_that_vanishes_is_an_error_and_is_not_read_twice(api, share, rows):
    append(share / "log.csv", "time,si\n" + rows([1]))
    source, away = watched(api, share).poll(2), share.rename(share.with_name("away"))
    with pytest.raises(InputError, match="cannot read the folder"):
        source.poll()
    share.mkdir()
    source.restart()
    assert "empty" in source.poll().warnings[0]
    append(away / "log.csv", rows([2]))
    away.rename(share)
    assert source.poll().sent == 1 and not source.warnings


def test_a_row_from_the_future_waits_for_its_time(api, share, clock):
    append(share / "log.csv", f"time,si\n{iso(planned := clock.now + HOUR)},1\n")
    source = watched(api, share).poll(2)
    assert not source.values("si") and "ahead of the clock" in source.warnings[0]
    clock.now += HOUR
    assert source.poll().values("si") == {planned: 1} and not source.warnings


def test_it_reads_only_the_chosen_files_and_changes_none(api, share, rows, at):
    (share / "2025").mkdir()
    for n, name in enumerate(["2025/LAB_1.dat", "lab_2.dat", "other.csv", "lab_3.dat.part"]):
        append(share / name, "time,si\n" + rows([n]))

    def everything():
        files = (each for each in share.rglob("*") if each.is_file())
        return {each: (each.read_bytes(), each.stat().st_ctime_ns) for each in files}

    before, source = everything(), watched(api, share, "files='lab_*'\nsubfolders=true")
    assert source.poll(3).values("si") == {at(0): 0.25, at(1): 1.25}
    assert list(source.source.check(source.context))[1][:3] == ("si", 1.25, at(1))
    assert everything() == before


def test_a_matrix_that_is_appended_in_two_parts_is_read_whole(worker, share, at, monkeypatch):
    def written(n):
        rows = block(MATRIX | {"ore_rings": (0, n + 1, 2, 3, 3, 2)})
        return [f"{iso(at(n))}\n", *(",".join(map(str, row)) + "\n" for row in rows)]

    monkeypatch.setattr(lines, "_MIN_HEAD_LINES", 10)
    monkeypatch.setattr(lines, "_HEAD_BYTES", 100)
    api, text = worker(plant(UNBOUNDED)), [line for n in range(3) for line in written(n)]
    append(log := share / "matrices.csv", "".join(text[:-4]))
    source = watched(api, share).poll(2)
    append(log, "".join(text[-4:]))
    assert not source.poll(2).warnings
    stored = api.get("/bf1/matrices").json()["matrices"]
    assert [each["matrix"]["ore_rings"][1] for each in stored] == [1, 2, 3]
