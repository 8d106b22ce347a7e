from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.core.stats.integers import ABSENT
from tasks.core.stats.merge import Merge, SortingMerge
from tasks.core.stats.packing import Packing, SortedKeys, counted, seldom_repeat

NUMBERS = st.integers(0, 2) | st.sampled_from([ABSENT, -(2**61), 2**61])
ROWS = st.lists(st.tuples(st.sampled_from(["", "a", "é", "組"]), NUMBERS, st.booleans(), NUMBERS), min_size=1)
KEYS = ("label", "wide", "flag", "value")


def table_of(rows):
    return pa.table([*map(pa.array, zip(*rows, strict=True)), np.arange(len(rows))], names=[*KEYS, "count"])


@given(ROWS)
def test_packed_rows_sort_as_the_rows_do_however_wide(rows):
    packing = Packing(table_of(rows).columns[:-1])
    assert np.unique(packing.keys, return_inverse=True)[1].tolist() == [sorted(set(rows)).index(row) for row in rows]
    assert packing(table_of(rows[-1:]).columns[:-1]) == packing.keys[-1]


@pytest.mark.parametrize("highest", [100, 10**6, 2**62])
def test_distinct_keys_however_wide(highest):
    keys = np.random.default_rng(1).integers(highest, size=(3, 5000))
    found = np.unique(keys)
    assert (found[SortedKeys(found).places(keys)] == keys).all()
    somewhere, counts = counted(keys.ravel())
    assert np.array_equal([keys.flat[somewhere], counts], np.unique(keys, return_counts=True))


@given(st.sets(st.integers(0, 40) | st.integers(2**40, 2**40 + 40) | st.integers(0, 2**63 - 1), min_size=1))
def test_keys_are_found_however_they_crowd(keys):
    keys = np.array(sorted(keys))
    assert SortedKeys(keys).places(keys).tolist() == list(range(len(keys)))


def test_marks_that_are_capped_still_seldom_repeat():
    marks = np.random.default_rng(1).normal(80, 20, 400_000).clip(0, 100)
    assert seldom_repeat((marks * 10**6).astype(np.int64))
    assert not seldom_repeat((marks * 100).astype(np.int64))


@given(ROWS)
def test_merging_by_sorting_gives_what_hashing_gives(rows):
    plain = Merge(KEYS, sums=("count",))
    sorting, expected = SortingMerge(KEYS, sums=("count",)), plain.sort(plain(table_of(rows)))
    with patch("tasks.core.stats.merge.ROWS_PER_PIECE", 2):
        pieces = sorting.apart(table_of(rows))
    assert sorting(table_of(rows)) == expected == pa.concat_tables(map(sorting, pieces))
