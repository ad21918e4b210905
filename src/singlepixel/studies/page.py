"""A report as one HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from singlepixel.studies.figures import draw_charts, draw_gallery
from singlepixel.studies.report import Chart, Report, Section, spread
from singlepixel.studies.tables import CLAIM_HEADS, claim_cells

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
p, li { max-width: 52rem; overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
figure { margin: 1rem 0; }
img { max-width: 100%; }
figcaption, summary { color: #555; }
summary { cursor: pointer; }
.table { overflow-x: auto; margin: .8rem 0; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .35rem .7rem;
         border-bottom: 1px solid #ddd; }
caption { text-align: left; font-weight: 600; }
.yes td:last-child { background: #d7efd9; font-weight: 600; }
.no td:last-child { background: #f8d9d4; font-weight: 600; }
.not-tested { color: #666; }
"""


def render_page(report: Report) -> str:
    return "\n".join(_parts(report)) + "\n"


def _parts(report: Report) -> Iterator[str]:
    yield '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"{_tag('title', report.title)}<style>{_STYLE}</style></head><body>"
    yield _tag("h1", report.title) + _tag("p", report.paper) + _tag("p", report.summary)
    if report.left_out:
        yield _tag("h2", "Left out of this run") + _bullets(report.left_out)
    yield _tag("h2", "The paper's claims")
    verdicts = [claim.verdict.replace(" ", "-") for claim in report.claims]
    yield _table(CLAIM_HEADS, map(claim_cells, report.claims), classes=verdicts)
    yield _tag("h2", "How it was measured") + _bullets(report.setup)
    yield _table(("Name", "What it is"), report.methods.items())
    for section in report.sections:
        yield from _section(section, list(report.methods))
    yield _tag("h2", "Where we depart from the paper")
    yield _table(("Departure", "Why"), report.departures.items())
    yield _tag("h2", "This run") + _table((), report.run.items())
    tuning = _table(("Case", "Method", "Options"), report.tuning)
    yield _folded("The options that tuning chose", tuning)
    yield "</body></html>"


def _section(section: Section, methods: Sequence[str]) -> Iterator[str]:
    yield _tag("h2", section.title) + _tag("p", section.text)
    for gallery in section.galleries:
        yield _figure(draw_gallery(gallery), gallery.title)
    if section.charts:
        quantities = dict.fromkeys(chart.y_label for chart in section.charts)
        caption = f"By {section.charts[0].x_label}: {', '.join(quantities)}"
        yield _figure(draw_charts(section.charts, methods), caption)
        yield _folded("The numbers", "".join(map(_numbers, section.charts)))


def _numbers(chart: Chart) -> str:
    rows = [
        [str(x), *(spread(own[x], "", None) if x in own else "" for own in chart.series.values())]
        for x in chart.xs
    ]
    return _table((chart.x_label, *chart.series), rows, f"{chart.title}: {chart.y_label}")


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def _bullets(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(_tag('li', line) for line in lines)}</ul>"


def _folded(summary: str, markup: str) -> str:
    return f"<details>{_tag('summary', summary)}{markup}</details>"


def _figure(png: bytes, caption: str) -> str:
    image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{b64encode(png).decode()}">'
    return f"<figure>{image}{_tag('figcaption', caption)}</figure>"


def _table(
    heads: Sequence[str],
    rows: Iterable[Sequence[str]],
    caption: str = "",
    classes: Sequence[str] = (),
) -> str:
    lines = [_tag("caption", caption)] if caption else []
    if heads:
        lines.append(f"<tr>{''.join(_tag('th', head) for head in heads)}</tr>")
    for index, row in enumerate(rows):
        start = f'<tr class="{classes[index]}">' if classes else "<tr>"
        lines.append(f"{start}{''.join(_tag('td', cell) for cell in row)}</tr>")
    return f'<div class="table"><table>{"".join(lines)}</table></div>'
