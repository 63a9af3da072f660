"""Each job, as a user would type it."""

from typing import NamedTuple


class Job(NamedTuple):
    topic: str
    name: str  # of its report
    line: str

    @property
    def outputs(self) -> list[str]:
        return self.line.partition(" -o ")[2].split()[:1]

    @property
    def report(self) -> str:
        return f"{self.name}.html"


def _jobs(topic: str, **lines: str) -> list[Job]:
    return [Job(topic, name.replace("_", "-"), line) for name, line in lines.items()]


JOBS = [
    *_jobs(
        "Classify",
        digits="evaluate digits --folds 3",
        noise="evaluate digits --folds 3 --vary noise --values 0,15%,30%",
        model="fit digits -o digits.fewparts",
        predictions="predict digits.fewparts new-digits -o predictions.csv",
    ),
    *_jobs(
        "Bags",
        bags="evaluate bags.csv --folds 3",
        bag_model="fit bags.csv -o bags.fewparts",
        bag_predictions="predict bags.fewparts new-bags.csv",
    ),
    *_jobs(
        "Arrays",
        decompose="decompose temple.png",
        compress="compress flower.png --error 0.05 -o flower.fewparts",
        restore="restore flower.fewparts -o flower-restored.png",
    ),
    *_jobs(
        "Search",
        image_index="index digits -o index.fewparts",
        search="search index.fewparts new-digits/a.png -k 10",
    ),
    *_jobs(
        "Maps",
        genotypes="map simulated.bed --samples simulated-samples.csv --align longitude latitude "
        "-o simulated.fewparts",
        project="project simulated.fewparts simulated-new.bed -o places.csv",
        wine="map wine.csv --label cultivar --ellipses",
    ),
    *_jobs("Any file", info="info digits"),
]
