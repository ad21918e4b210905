"""A report's numbers as CSV, and its claims as Markdown."""

import csv
from io import StringIO

from singlepixel.studies.report import Claim, Report, deviation, mean

CLAIM_HEADS = ("Where", "Claim", "Printed", "Ours", "Holds")
_NUMBER_HEADS = ("section", "chart", "method", "x_name", "x", "quantity", "mean", "std", "count")


def claim_cells(claim: Claim) -> tuple[str, ...]:
    return claim.where, claim.statement, claim.printed, claim.ours, claim.verdict


def render_claims(report: Report) -> str:
    rows = [CLAIM_HEADS, ("---",) * len(CLAIM_HEADS), *map(claim_cells, report.claims)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{report.summary}\n\n{table}"


def render_numbers(report: Report) -> str:
    """One row for each point of each chart."""
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_NUMBER_HEADS)
    for section in report.sections:
        for chart in section.charts:
            for method, points in chart.series.items():
                for x, values in points.items():
                    place = section.title, chart.title, method, chart.x_label, x, chart.y_label
                    writer.writerow([*place, mean(values), deviation(values), values.size])
    return text.getvalue()
