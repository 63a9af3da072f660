"""Run the named benchmarks, or all, and print a Markdown table."""

import sys

from benchmarks import (
    classifiers,
    coders,
    compression,
    corruption,
    dictionaries,
    empr,
    gaps,
    maps,
    reading,
    resources,
    scale,
    scenes,
    sensing,
    shapes,
    tridiagonal,
    views,
)
from benchmarks.bags import checks as bags
from benchmarks.bags import rare
from benchmarks.harness import NoData, describe_machine

BENCHMARKS = {
    "greedy": coders.greedy_against_spams,
    "shortcut": coders.shortcut_against_the_engine,
    "threads": coders.two_threads,
    "product": coders.predict_against_its_product,
    "sklearn": coders.omp_against_scikit_learn,
    "lasso": coders.lasso_against_spams,
    "dictlearn": classifiers.src_against_dictlearn,
    "faces": classifiers.face_accuracy,
    "digits": classifiers.digit_accuracy,
    "tuning": classifiers.tuning_against_grid_search,
    "strangers": classifiers.strangers,
    "others": classifiers.other_data,
    "rivals": views.against_linear_rivals,
    "few-images": views.few_images,
    "image-time": views.time_on_images,
    "amounts": views.amounts,
    "one-class": views.one_class,
    "importance": views.planted_features,
    "wright": corruption.wrights_protocol,
    "noise": corruption.unasked_repair,
    "learning": dictionaries.learning_against_spams,
    "planted": dictionaries.planted_atoms,
    "dictionary": dictionaries.classifier_on_digits,
    "recovery": sensing.exact_recovery,
    "photograph": sensing.photograph_recovery,
    "features": sensing.accuracy_by_features,
    "rare": rare.rare_witnesses,
    "steady": rare.steadiness,
    "slides": rare.slides,
    "pooled": rare.pooled,
    "witness": bags.deciding_instance,
    "shuffled": bags.shuffled_labels,
    "subspace": bags.subspace_against_scikit_learn,
    "bag-memory": bags.memory_and_growth,
    "hdmrlib": empr.against_hdmrlib,
    "synthetic": empr.sums_and_products,
    "reductive": empr.reductive_on_chemical_arrays,
    "small-scale": empr.small_scale_on_photographs,
    "refined": tridiagonal.refined_against_svd,
    "supports": tridiagonal.energy_on_the_diagonal,
    "codecs": compression.against_scientific_codecs,
    "bounds": compression.under_a_bound,
    "fill": gaps.filling,
    "jpeg": compression.against_image_codecs,
    "methods": compression.by_method,
    "retrieval": tridiagonal.face_retrieval,
    "scenes": scenes.accuracy,
    "scene-speed": scenes.speed,
    "large-scene": scenes.large_scene,
    "maps": maps.accuracy,
    "plink": maps.against_plink,
    "biobank": maps.many_samples,
    "reading": reading.against_pandas,
    "memory": resources.memory,
    "disk": scale.array_on_disk,
    "stream": scale.long_prediction,
    "shapes": shapes.timings,
    "first": resources.first_fit,
    "start": resources.one_prediction,
    "help": resources.help_time,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark is called {unknown.pop()}; choose from {', '.join(BENCHMARKS)}.")
    print(describe_machine(), "\n\n| Work | Result | Detail |\n|---|---|---|", flush=True)
    for name in names or BENCHMARKS:
        try:
            for row in BENCHMARKS[name]():
                print("|", " | ".join(row), "|", flush=True)
        except NoData as error:
            print(f"| {name} | skipped | {error} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
