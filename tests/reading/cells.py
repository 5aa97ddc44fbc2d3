import pandas as pd


def values(column):
    """A column as plain values, with None for missing."""
    return [None if pd.isna(value) else value for value in column.tolist()]


def columns(frame):
    return {name: values(column) for name, column in frame.items()}
