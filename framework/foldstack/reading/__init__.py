"""Table files and DataFrames, read into numeric, text and date columns.

A source is opened as `Cells`, scanned into compact columns, and settled with the other sources.
"""

from foldstack.reading.source import ReadOptions, Source, StrayNote, Table
from foldstack.reading.tables import read_tables
from foldstack.reading.typed import stores_times

__all__ = ["ReadOptions", "Source", "StrayNote", "Table", "read_tables", "stores_times"]
