"""Row groups that were written apart make the file that Arrow writes in one go."""

import io
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tasks.comments.reader.joined_parquet import JoinedParquet


def rows(count, rng):
    columns = {f"number_{place}": pa.array(rng.choices([None, -1, 2**40], k=count), pa.int64()) for place in range(15)}
    columns["text"] = pa.array([rng.randbytes(40).hex() for _ in range(count)], pa.string())
    columns["tags"] = pa.array(rng.choices([None, [], ["a", "食"]], k=count), pa.list_(pa.string()))
    columns["flag"] = pa.array(rng.choices([True, False], k=count), pa.bool_())
    return pa.table(columns)


def written(groups, use_dictionary):
    file = pa.BufferOutputStream()
    with pq.ParquetWriter(file, groups[0].schema, use_dictionary=use_dictionary, write_page_index=False) as writer:
        for group in filter(len, groups):
            writer.write_table(group)
        writer.add_key_value_metadata({"note": "kept"})
    return file.getvalue()


@pytest.mark.parametrize("use_dictionary", [False, True])
@pytest.mark.parametrize("sizes", [[0], [1], [0, 3, 0], [1, 30_000, 2], [5] * 20])
def test_the_bytes_are_those_of_one_writer(sizes, use_dictionary):
    rng = random.Random(0)
    groups = [rows(size, rng) for size in sizes]
    joined = JoinedParquet(file := io.BytesIO())
    for group in groups:
        joined.add(written([group], use_dictionary))
    joined.finish()
    assert file.getvalue() == written(groups, use_dictionary).to_pybytes()
