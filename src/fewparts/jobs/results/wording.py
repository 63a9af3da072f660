"""What evaluate and fit say of a held-out score, and of settings."""

from collections.abc import Mapping
from typing import Any

from fewparts.selection import Score

_MOST_NAMED = 8
_NO_SKILL = "Always answering with the largest class would score {:.1%}."


def interval_text(score: Score) -> str:
    assert score.interval
    low, high = score.interval
    digits = int(high - low < 0.1)
    return f"{100 * low:.{digits}f} to {high:.{digits}%}"


def missed_classes(subject: str, score: Score) -> list[str]:
    """One sentence, or none."""
    if not (missed := score.never_predicted):
        return []
    names = ", ".join(f"'{name}'" for name in missed[:_MOST_NAMED])
    names += f" and {len(missed) - _MOST_NAMED} more" * (len(missed) > _MOST_NAMED)
    return [f"{subject} never predicted the class{'es' * (len(missed) > 1)} {names}."]


def class_remarks(subject: str, score: Score) -> list[str]:
    """What one accuracy hides: the classes that are missed, and what no skill would score."""
    recalls = score.recalls
    lowest = sorted(recalls, key=recalls.__getitem__)[:_MOST_NAMED]
    which = "by class" if len(lowest) == len(recalls) else f"in the worst of {len(recalls)} classes"
    return [
        *missed_classes(subject, score),
        f"Recall {which}: " + ", ".join(f"{name} {recalls[name]:.0%}" for name in lowest) + ".",
        _NO_SKILL.format(score.largest_class_share),
    ]


def doubts(score: Score) -> list[str]:
    """What a headline must add, lest its accuracy mislead."""
    is_idle = score.interval and score.interval[0] <= (score.largest_class_share or 0)
    return missed_classes("It", score) + (
        [_NO_SKILL.format(score.largest_class_share)] if is_idle else []
    )


def settings_text(settings: Mapping[str, Any]) -> str:
    def text(value: object) -> str:
        return f"{value:.3g}" if isinstance(value, float) and value < 1000 else str(value)

    shown = {
        name: value for name, value in settings.items() if value is not None and value is not False
    }
    return ", ".join(
        name if value is True else f"{name} {text(value)}" for name, value in shown.items()
    )
