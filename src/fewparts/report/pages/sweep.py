"""The page of evaluate as one condition changes."""

from matplotlib.figure import Figure

from fewparts.core.text import file_name
from fewparts.jobs.results.sweep import Sweep, in_shares
from fewparts.jobs.results.wording import figure_text
from fewparts.report import Chart, Curves, Page, draw_curves
from fewparts.report.pages import page
from fewparts.report.pages._blocks import sentence

#: For each condition, its axis and the words for one of its steps.
_CONDITIONS = {
    "noise": ("Test values replaced by noise", "{} of the test values replaced by noise"),
    "features": ("Features, at most", "at most {} features"),
    "train-size": ("Training samples", "{} of the training samples"),
    "sparsity": ("Non-zeros, at most", "at most {} non-zeros"),
}


def sweep_figure(sweep: Sweep, *, has_title: bool) -> Figure:
    values, curves = sweep.values, sweep.curves.items()
    panel = Curves(
        title=f"{file_name(sweep.setting.data.name)}: {sweep.setting}" * has_title,
        axis=_CONDITIONS[sweep.vary][0],
        values=values,
        ticks=sweep.ticks,
        accuracies={name: [x.figure for x in curve] for name, curve in curves},
        spreads={
            name: [[abs(end - x.figure) for end in x.interval or ()] for x in curve]
            for name, curve in curves
        },
        logarithmic=not in_shares(sweep.vary, values) and values[-1] > 10 * values[0],
        are_errors=sweep.setting.plan.has_amounts,
    )
    return draw_curves(panel)


@page.register
def sweep_page(sweep: Sweep) -> Page:
    hard, easy = (-1, 0) if sweep.vary == "noise" else (0, -1)
    (ours, *others), has_amounts = sweep.results[hard], sweep.setting.plan.has_amounts
    rival = (min if has_amounts else max)(others, key=lambda each: each.figure)
    scores = "has an RMSE of {}" if has_amounts else "is {} right"
    answer = (
        f"With {_CONDITIONS[sweep.vary][1].format(sweep.ticks[hard])}, {ours.method} "
        f"{scores.format(figure_text(ours))}, against {figure_text(rival)} for the "
        f"{'better' if len(others) == 2 else 'best'} baseline, {rival.method}"
    )
    if len(sweep.values) > 1:
        answer += (
            f"; with {sweep.ticks[easy]} it {scores.format(figure_text(sweep.results[easy][0]))}"
        )
    chart = Chart(sweep_figure(sweep, has_title=False), "", is_wide=True)
    blocks = [sentence(x) if isinstance(x, str) else x for x in sweep.blocks()]
    condition, name = sweep.vary.replace("train-", "training "), file_name(sweep.setting.data.name)
    return Page(
        title=f"{'Error' if has_amounts else 'Accuracy'} against {condition} on {name}",
        answer=f"{answer}.",
        sections={"At each step": [chart, *blocks]},
        lead=chart,
    )
