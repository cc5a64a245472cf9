"""A study's report: tables, plots and one page."""

from mvela.report.studies.summary import StudyReport, report_study

__all__ = ["StudyReport", "report_study"]
