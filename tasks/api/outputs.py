"""How the Python functions work, and what they give: a DataFrame, and Python's own warnings."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tasks.messages import Message

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from tasks.engines import Engine


class InputWarning(UserWarning):
    """Something in the input that the command line would warn about."""


def warn(messages: Iterable[Message], depth: int) -> None:
    """`depth` is the number of our calls between the user's line and this one."""
    for message in messages:
        warnings.warn(str(message), InputWarning, stacklevel=depth + 2)


def engine() -> Engine:
    from tasks.engines.local import LocalEngine

    return LocalEngine()


def no_progress(done: int, total: int) -> None:
    pass


def frame_of(table: pa.Table) -> pd.DataFrame:
    """Whole numbers stay whole where some are missing."""
    import pandas as pd
    import pyarrow as pa

    frame: pd.DataFrame = table.to_pandas(types_mapper=dict.fromkeys((pa.int32(), pa.int64()), pd.Int64Dtype()).get)
    return frame
