"""Which views each method tries, and how they become a committee."""

from dataclasses import dataclass

import numpy as np

from fewparts.bags._committee import Committee
from fewparts.bags._familiarity import held_out_familiarity
from fewparts.bags._packed import PackedBags
from fewparts.bags._prototypes import METRICS
from fewparts.bags._scaling import InstanceScaling
from fewparts.bags._space import BagSpace
from fewparts.bags._weighing import Weighing, weigh
from fewparts.bags.views import Kind, Lesson, Sizes, Teacher, score_bags, sources_of
from fewparts.classify import subsample
from fewparts.classify.learned import make_folds
from fewparts.core.threads import serial_blas

METHODS = ("auto", "dictionary", "subspace", "bagging", "drs")
_COSTS = (20.0, 200.0)
_TRIAL_MEMBERS = 3  # members differ little, so that a few show what all would do
_MOST_TRIED = 2000  # bags


@dataclass(frozen=True)
class Settings:
    method: str
    metric: str
    scaling: str
    n_prototypes: int
    n_members: int
    sizes: Sizes
    n_threads: int


def kinds_of(method: str, metric: str, n_classes: int) -> list[Kind]:
    def metrics(*usual: str) -> tuple[str, ...]:
        return usual if metric == "auto" else (metric,)

    if method == "drs":
        return [Kind(method, each, cost) for each in metrics(*METRICS) for cost in _COSTS]
    if method != "auto":
        return [Kind(method, each) for each in metrics(*METRICS)]
    # Of two classes, often only one has telling instances, and its label does not say which.
    sides: tuple[int | None, ...] = (0, 1) if n_classes == 2 else ()
    return [
        *(Kind("subspace", each) for each in metrics("cosine")),
        *(Kind("drs", each, _COSTS[-1]) for each in metrics("cosine")),
        *(Kind("ridge", each) for each in (*metrics("euclidean"), "summary")),
        *(Kind("witness", "linear", only=side) for side in (*sides, None)),
        *(Kind("witness", "rbf", only=side) for side in sides or (None,)),
    ]


def train(
    bags: PackedBags,
    truth: np.ndarray,
    groups: np.ndarray | None,
    settings: Settings,
    random: np.random.RandomState,
) -> tuple[Committee, list[Kind], Weighing]:
    """The committee, the views that were tried, and how each of them did."""
    kinds, n_threads = (
        kinds_of(settings.method, settings.metric, truth.max() + 1),
        settings.n_threads,
    )
    with serial_blas():
        scaling = InstanceScaling.learn(settings.scaling, bags, n_threads)
        if scaling.name == "none":
            scaling, _ = scaling.in_unit(np.nan_to_num(bags.magnitudes()).max())
        space, drawn = BagSpace.learn(bags, scaling, settings.n_prototypes, random)
        vectors = space.describe(bags, {"summary", *sources_of(kinds)}, n_threads)
        seed = random.randint(2**31 - 1)
        teacher = Teacher(space, bags.owners(drawn), bags, vectors, truth, seed, n_threads)
        scores, judged = _held_out_scores(teacher, kinds, settings, groups, random)
        # If groups leave nothing to compare, flattered views still beat unweighed ones.
        if is_flattered := groups is not None and len(np.unique(truth[judged])) < 2:
            scores, judged = _held_out_scores(teacher, kinds, settings, None, random)
        weighing = weigh(scores, truth[judged], only_one=settings.method == "dictionary")
        if is_flattered:
            weighing = weighing._replace(accuracies=[], accuracy=None)
        kept, everything = np.flatnonzero(weighing.shares), np.arange(len(bags))
        shares = weighing.shares[kept]
        if settings.method == "auto":  # its views are ensembles of their own, not parts of one
            shares = np.ones(len(kept))
        n_members = np.maximum(np.round(settings.n_members * shares), 1).astype(int).tolist()
        lessons = [Lesson(kinds[i], everything, n) for i, n in zip(kept, n_members, strict=True)]
        views = teacher.teach(lessons, settings.sizes, "Learning views")
        familiar = held_out_familiarity(space, teacher.owners, bags, groups, random, n_threads)
    needed = sorted(sources_of(lesson.kind for lesson in lessons))
    typical = {source: vectors[source].mean(axis=0, dtype=np.float64) for source in needed}
    committee = Committee(
        space,
        tuple(views),
        weighing.weights[kept],
        weighing.bias,
        typical,
        float(bags.sizes.mean()),
        familiar,
    )
    return committee, kinds, weighing


def _held_out_scores(
    teacher: Teacher,
    kinds: list[Kind],
    settings: Settings,
    groups: np.ndarray | None,
    random: np.random.RandomState,
) -> tuple[np.ndarray, np.ndarray]:
    """Each view's scores for bags that it has not seen, and which bags those are."""
    tried = subsample(teacher.truth, _MOST_TRIED, random)
    truth, summaries = teacher.truth[tried], teacher.vectors["summary"][tried]
    # With the ones, bags are duplicates only if equal, and not if multiples.
    summaries = np.column_stack([summaries, np.ones(len(tried))])
    folds = make_folds(summaries, truth, None if groups is None else groups[tried], random)
    splits = [
        (tried[np.sort(np.concatenate(fold.rows_of_class))], tried[fold.judged(truth)])
        for fold in folds
    ]
    # Without a prototype of its own, a fold would have nothing to describe its bags by.
    splits = [
        split for split in splits if len(split[1]) and np.isin(teacher.owners, split[0]).any()
    ]
    n_members = min(settings.n_members, _TRIAL_MEMBERS)
    lessons = [Lesson(kind, learned, n_members) for learned, _ in splits for kind in kinds]
    views = teacher.teach(lessons, settings.sizes, "Trying views")
    scores, judged = [np.empty((0, len(kinds), teacher.n_classes))], [np.empty(0, int)]
    for i, (_, held) in enumerate(splits):
        own = views[i * len(kinds) : (i + 1) * len(kinds)]
        vectors = {source: rows[held] for source, rows in teacher.vectors.items()}
        bags = teacher.bags.subset(held)
        scores.append(score_bags(own, teacher.space, bags, vectors, teacher.n_threads))
        judged.append(held)
    return np.concatenate(scores), np.concatenate(judged)
