"""The figures of docs/performance.md: `python -m bench [ROW ...]`."""
