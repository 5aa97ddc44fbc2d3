"""Puts the sections, the styles and the plotting library into one page."""

import base64
import gzip
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import jinja2

from foldstack.report.data import ReportData, known
from foldstack.report.parts import TEXT_LENGTH, Figure, clip, number
from foldstack.report.sections import SECTIONS


def render_report(data: ReportData) -> str:
    """The whole page, to be written as UTF-8."""
    sections = [section for make in SECTIONS if (section := make(data)).parts]
    return _template().render(
        title=data.title, results=data.results, sections=sections, plotly=_packed_plotly()
    )


@cache
def _packed_plotly() -> str:
    """plotly.js is nearly 5 MB as it comes. The page unpacks it."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("The report needs plotly. Run: pip install plotly", name="plotly")
    script = Path(spec.origin).with_name("package_data") / "plotly.min.js"
    return base64.b64encode(gzip.compress(script.read_bytes(), 1, mtime=0)).decode()


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("foldstack.report", "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(clip=clip, number=number)
    pages.tests.update(known=known, figure=lambda part: isinstance(part, Figure))
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return pages.get_template("page.html", globals={"TEXT_LENGTH": TEXT_LENGTH})
