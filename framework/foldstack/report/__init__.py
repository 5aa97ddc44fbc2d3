"""The report: one HTML page that works offline and stays small at any size of run."""

from foldstack.report.data import ReportData
from foldstack.report.page import render_report

__all__ = ["ReportData", "render_report"]
