"""What the demo's units have in common.

Each has `catch_up(now)`, which runs it until then and posts what happened. The first call brings a
day or more. A unit reads no clock, so that time can be driven.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import orjson
import pandas as pd

# A method, a path below /v1/units and httpx's keywords for the body; it gives the reply's JSON.
Send: TypeAlias = Callable[..., Any]
# The reference models' own units are run on days that they have not seen.
OTHER_DAYS_SEED = 1001


def post_samples(send: Send, unit: str, table: pd.DataFrame) -> None:
    values = table.to_dict("list")
    body = orjson.dumps({"time": values.pop("time"), "values": values})  # NaN as null
    send("POST", f"/{unit}/samples", content=body)
