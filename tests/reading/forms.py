"""Writers of one table in each form that people save it in.

`FORMS[name](frame, stem)` writes the frame to `stem` plus a suffix, and returns the path.
Text must fit Windows-1252. Only datetime columns are respelled as dates, and the forms with
day or month first need a day above 12 to be read without `data.read`.
"""

import codecs
import gzip
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd


def suffixed(stem, suffix):
    return Path(f"{stem}{suffix}")


def csv(frame, stem, *, suffix=".csv", encoding="utf-8", edit=list, end="\n", **options):
    """`edit` maps the file's lines to new lines. `options` go to `DataFrame.to_csv`."""
    text = frame.to_csv(**{"index": False, "lineterminator": "\n", **options})
    path = suffixed(stem, suffix)
    path.write_bytes("".join(line + end for line in edit(text.split("\n")[:-1])).encode(encoding))
    return path


def thousands(frame, stem, *, group, decimal, sep):
    marks = str.maketrans({",": group, ".": decimal})
    spelled = frame.copy()
    for name in frame.select_dtypes("number"):
        spelled[name] = [None if pd.isna(x) else f"{x:,}".translate(marks) for x in frame[name]]
    return csv(spelled, stem, sep=sep)


def dates(frame, stem, *, day):
    times = frame.select_dtypes("datetime")
    timed = any(
        (times[name].dropna() != times[name].dropna().dt.normalize()).any() for name in times
    )
    return csv(frame, stem, date_format=f"{day} %H:%M:%S" if timed else day)


def renamed(frame, stem, *, rename):
    return csv(frame.rename(columns=rename), stem)


def utf16_big_endian(frame, stem):
    path = csv(frame, stem, encoding="utf-16-be")
    path.write_bytes(codecs.BOM_UTF16_BE + path.read_bytes())
    return path


def gzipped(frame, stem):
    path = suffixed(stem, ".csv.gz")
    path.write_bytes(gzip.compress(frame.to_csv(index=False).encode()))
    return path


def zipped(frame, stem):
    path = suffixed(stem, ".csv.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", frame.to_csv(index=False))
        archive.writestr("__MACOSX/._table.csv", b"\0\5\26\7")
    return path


def excel(frame, stem, **options):
    frame.to_excel(path := suffixed(stem, ".xlsx"), index=False, **options)
    return path


def feather(frame, stem):
    frame.reset_index(drop=True).to_feather(path := suffixed(stem, ".feather"))
    return path


def parquet(frame, stem):
    frame.to_parquet(path := suffixed(stem, ".parquet"), index=False)
    return path


def unnamed_index(frame, stem):
    return csv(frame.reset_index(drop=True), stem, index=True)


def with_empty_rows(lines):
    separators = "," * lines[0].count(",")
    return [lines[0], "", *lines[1:2], separators, "  ", *lines[2:], "", separators]


FORMS = {
    "clean": csv,
    "semicolons": partial(csv, sep=";"),
    "tabs": partial(csv, sep="\t", suffix=".tsv"),
    "separator_hint": partial(csv, sep=";", edit=lambda lines: ["sep=;", *lines]),
    "all_quoted": partial(csv, quoting=1),
    "decimal_commas": partial(csv, sep=";", decimal=","),
    "thousands_commas": partial(thousands, group=",", decimal=".", sep=","),
    "thousands_points": partial(thousands, group=".", decimal=",", sep=";"),
    "thousands_spaces": partial(thousands, group="\u00a0", decimal=",", sep=";"),
    "crlf": partial(csv, end="\r\n"),
    "cr": partial(csv, end="\r"),
    "bom": partial(csv, encoding="utf-8-sig"),
    "utf16": partial(csv, encoding="utf-16", sep="\t", end="\r\n", suffix=".txt"),
    "utf16_big_endian": utf16_big_endian,
    "cp1252": partial(csv, encoding="cp1252"),
    "title_rows": partial(csv, edit=lambda lines: ["Export of 3 May", "", *lines]),
    "empty_rows": partial(csv, edit=with_empty_rows),
    "trailing_separator": partial(csv, edit=lambda lines: [f"{line}," for line in lines]),
    "trailing_separator_in_data": partial(
        csv, edit=lambda lines: [lines[0], *(f"{line}," for line in lines[1:])]
    ),
    "header_case": partial(renamed, rename=lambda name: str(name).swapcase()),
    "header_spaces": partial(renamed, rename=lambda name: f" {str(name).replace('_', ' ')} "),
    "dates_day_first": partial(dates, day="%d/%m/%Y"),
    "dates_month_first": partial(dates, day="%m/%d/%Y"),
    "dates_dotted": partial(dates, day="%d.%m.%Y"),
    "dates_year_slashes": partial(dates, day="%Y/%m/%d"),
    "dates_month_name": partial(dates, day="%d %b %Y"),
    "gzip": gzipped,
    "zip": zipped,
    "excel": excel,
    "excel_offset": partial(excel, startrow=2, startcol=1),
    "feather": feather,
    "parquet": parquet,
    "unnamed_index": unnamed_index,
}
