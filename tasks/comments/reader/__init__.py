"""The tables of a Stack Exchange dump, as batches. Every row is read, repaired or rejected.

schemas, sites      what a table holds, and which file holds it; neither loads a heavy library
archives, blocks    that file, cut into blocks at row starts
parse               one block, on any engine: `plain_rows` takes what it can at once, `odd_rows` (lxml) the rest
document, reader    the blocks' findings, judged in the file's order
dump_tables         the batches as Parquet: row groups are compressed apart, and `joined_parquet` makes one file
"""
