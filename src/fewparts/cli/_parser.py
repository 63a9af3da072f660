"""The commands' arguments and help, made from the jobs' signatures and docstrings."""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, Optional, get_args, get_origin

from cyclopts import App, Group, Parameter

from fewparts import __version__, jobs
from fewparts.core.options import flag
from fewparts.jobs.job import Output, members, parameters_of

_SPELLINGS: dict[str, dict[str, Any]] = {
    "color": {"alias": "--colour"},
    "k": {"name": ("-k", "--k")},
    "output": {"alias": "-o"},
    "robust": {"negative": "--no-robust"},
    "transpose": {"negative": "--no-transpose"},
}


class Invocation(NamedTuple):
    job: Callable[..., Any]
    arguments: tuple[str, ...]
    keywords: dict[str, Any]


def parse(words: Sequence[str]) -> Invocation | None:
    """None if they only ask for help or the version, which is then printed."""
    app = App(
        name="fewparts",
        help="Explain data with a few parts: classify, decompose, compress, search and map.",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for place, name in enumerate(jobs.__all__):
        app.command(_command(getattr(jobs, name), is_chosen=name in words), sort_key=place)
    chosen, bound, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    invocation: Invocation | None = chosen(*bound.args, **bound.kwargs)
    return invocation


def _command(job: Callable[..., Any], *, is_chosen: bool) -> Callable[..., Invocation]:
    def command(*arguments: str, **keywords: Any) -> Invocation:
        return Invocation(job, arguments, keywords)

    command.__name__, command.__doc__ = job.__name__, job.__doc__
    if not is_chosen:  # then only its first line is needed
        return command
    # An option that takes only objects is Python's alone.
    found = [(each, title) for each, title in parameters_of(job) if each.annotation is not object]
    json = inspect.Parameter("json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=bool)
    found.append((json, found[-1][1]))
    titles = dict.fromkeys(title for _, title in found if title)
    groups = {title: Group(title, sort_key=place) for place, title in enumerate(titles)}
    parameters = {each.name: _parsed(each, groups.get(title or "")) for each, title in found}

    def spelled(name: re.Match[str]) -> str:
        is_option = parameters[name[1]].kind is inspect.Parameter.KEYWORD_ONLY
        return flag(name[1]) if is_option else name[1].upper()

    text = (job.__doc__ or "").partition("\n\nReturns")[0]  # the rest is about Python
    text += "\njson\n    Print the result as JSON."
    command.__doc__ = re.sub(r"`(\w+)`", spelled, text)
    command.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return command


def _parsed(parameter: inspect.Parameter, group: Group | None) -> inspect.Parameter:
    """With the type that the command gives it."""
    kind, settings = members(parameter.annotation)[0], _SPELLINGS.get(parameter.name, {})
    if get_origin(kind) is list:  # its flag is repeated
        kind, settings = list[members(get_args(kind)[0])[0]], {"consume_multiple": False}  # type: ignore[misc]
    default = parameter.empty if parameter.annotation is Output else parameter.default
    kind = Optional[kind] if default is None else kind  # noqa: UP045
    settings = settings | ({"group": group} if group else {})
    annotation = Annotated[kind, Parameter(**settings)]  # type: ignore[valid-type]
    return parameter.replace(annotation=annotation, default=default)
