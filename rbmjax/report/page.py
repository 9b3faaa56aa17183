"""One self-contained HTML page from figures and facts."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from rbmjax.core.verdict import Verdict
from rbmjax.report.overview import Overview

_DOTS_PER_INCH = 150
_MEANINGS = {
    "The training": "Left to itself, the model gives each cluster of the data its right share.",
    "The samples": "They are fair draws from the model.",
    "The profile": "The model's landscape was measured without chains getting stuck.",
}
"""Of a verdict that is reliable."""


class Section(NamedTuple):
    title: str
    caption: str
    figure: Figure
    table: Sequence[Sequence[str]] = ()  # With its headings first.


def render_page(
    title: str,
    verdicts: Mapping[str, Verdict],
    warnings: Sequence[str],
    sections: Sequence[Section],
    facts: Mapping[str, object],
    overview: Overview | None = None,
) -> str:
    """The page. All text in it is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rbmjax.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["png"] = _png
    return environment.get_template("page.html").render(
        title=title,
        verdicts=verdicts,
        warnings=warnings,
        sections=sections,
        facts=facts,
        overview=overview,
        meanings=_MEANINGS,
    )


def _png(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH)
    return base64.b64encode(buffer.getvalue()).decode()
