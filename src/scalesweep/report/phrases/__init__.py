"""Findings in words. Each module here words those of the analysis of the same name."""

from scalesweep.report.phrases import (
    causes,
    ceilings,
    costs,
    explored,
    growth,
    histories,
    hotspots,
    machines,
    overview,
    ranking,
    scaling,
)
from scalesweep.report.phrases.statement import Statement, word

__all__ = [
    "Statement",
    "causes",
    "ceilings",
    "costs",
    "explored",
    "growth",
    "histories",
    "hotspots",
    "machines",
    "overview",
    "ranking",
    "scaling",
    "word",
]
