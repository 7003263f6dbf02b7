"""The service's clock. The demo and the tests put their own in its place."""

from collections.abc import Callable
from typing import TypeAlias

Clock: TypeAlias = Callable[[str], int]  # from a unit's name to its present time
