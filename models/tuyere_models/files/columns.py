"""The names that historians and plants give their columns, and cells as text."""

import re
from collections.abc import Sequence
from typing import Any

# A column or tag of this name marks a file as simulated, and so also every model trained on it.
SIMULATED = "simulated"

# Each in order of preference, in the form that `plain` gives.
TIME_NAMES = (
    *("time", "sourcetimestamp", "sourcetime", "timestamp", "datetime", "timestring", "timems"),
    *("iptrendtime", "ts", "date", "timeutc", "timestamputc", "时间", "日期", "zeit", "datum"),
    *("servertimestamp", "tstamp", "epoch", "uhrzeit", "zeitstempel", "heure", "horodatage"),
    *("hora", "fecha", "ora", "tijd", "czas", "saat", "tarih", "время", "дата", "时刻", "時間"),
    *("時刻", "日時", "日付", "시간", "시각", "일시", "날짜"),
)
TAG_NAMES = (
    *("tag", "tagname", "varname", "valuename", "itemid", "item", "nodeid", "signal", "variable"),
    *(
        "valueid",
        "tagpath",
        "field",
        "series",
        "metric",
        "name",
        "位号",
        "点名",
        "测点",
        "тег",
        "タグ",
        "태그",
    ),
)
VALUE_NAMES = (
    *("value", "varvalue", "realvalue", "iptrendvalue", "val", "值", "数值", "wert", "messwert"),
    *("valeur", "valor", "valore", "waarde", "wartość", "değer", "значение", "値", "값"),
)
# AVEVA's `Quality` has codes of its own, beside OPC's.
QUALITY_NAMES = (
    *("opcquality", "qualitydetail", "quality", "qualitycode", "validity", "statuscode"),
    *("iptrendqlevel", "iptrendqstatus", "dataquality", "质量", "质量码", "qualität", "qualité"),
    *("calidad", "qualidade", "qualità", "kwaliteit", "качество", "品質", "품질"),
)
# These may also be about the furnace, and not about a reading.
STATUS_NAMES = (
    *("status", "sts", "state", "stat", "flag", "zustand", "statut", "état", "etat", "estado"),
    *("stato", "durum", "статус", "состояние", "状态", "状態", "ステータス", "상태"),
)
_FORMULA = re.compile(r"'*[=+@-]")


def plain(name: str) -> str:
    """The name's letters and digits only."""
    return re.sub(r"[\W_]", "", name)


def named(names: Sequence[str], choices: Sequence[str]) -> int | None:
    """The position of the first of the `choices` that is among the folded `names`."""
    positions = {plain(name): column for column, name in enumerate(names)}
    return next((positions[choice] for choice in choices if choice in positions), None)


def cell_text(cell: Any) -> str:
    """A cell as its user sees it: Excel holds heat 12 as 12.0, and the text =A1 as '=A1."""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def text_cell(text: str) -> str:
    """The inverse of `cell_text`: escapes text that a spreadsheet would take for a formula."""
    return f"'{text.strip()}" if _FORMULA.match(text.strip()) else text
