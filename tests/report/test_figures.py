"""Each figure shows the right numbers, in the axes that it is given."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_sample_image
from sklearn.metrics import confusion_matrix, roc_auc_score

import fewparts
from fewparts import report
from fewparts.evaluation import MethodScore
from fewparts.io import Axis, Layout, read_samples
from fewparts.report.pages._blocks import Form

random = np.random.default_rng(0)
CUBE = random.random((6, 7, 5))
IMAGES = random.random((12, 6, 5))
Y = np.arange(12) % 3
ROWS = IMAGES.reshape(12, -1)
MATHS = r"$\no{$"


def explanation():
    return fewparts.SparseClassifier().fit(ROWS, Y).explain(ROWS[4:5])[0]


RESULT = MethodScore(
    method=MATHS,
    accuracy=0.9,
    interval=(0.7, 1),
    deviation=0.2,
    seconds=1,
    fold_accuracies=[0.8, 1],
    chosen=[],
    findings=[],
)


def arguments(name):
    fitted = fewparts.PCAMap(n_components=3).fit(ROWS)
    return {
        "accuracies": lambda: [[RESULT]],
        "component": lambda: [fewparts.hdmr(CUBE), (0, 2)],
        "confusion": lambda: [[MATHS, "b"], ["b", "b"]],
        "curves": lambda: [report.Curves(title="", axis="", values=[1], accuracies={MATHS: [1]})],
        "eigenimages": lambda: [fitted, (6, 5)],
        "errors": lambda: [{MATHS: [(10, 0.5), (20, 0.1)]}],
        "explanation": lambda: [explanation(), IMAGES[4], IMAGES, [MATHS] * 12],
        "heat_map": lambda: [[[0, 0], [1, 0]], [0.5, -1], [MATHS, "b"]],
        "importances": lambda: [[0.2, 0.8], [MATHS, "b"]],
        "instances": lambda: [[0.5, -1], [MATHS, "b"]],
        "loadings": lambda: [fitted],
        "map": lambda: [fitted.scores_, [MATHS] * 12],
        "matches": lambda: [fewparts.ImageIndex().fit(IMAGES), IMAGES[:1], [MATHS]],
        "pictures": lambda: [[report.Picture(np.full((2, 2), np.nan), MATHS, MATHS), None]],
        "predicted": lambda: [[2, 2], [2, np.nan]],
        "reliability": lambda: [[0.6, 1.0], [False, True]],
        "residuals": lambda: [[2, 2], [2, np.nan]],
        "slice_errors": lambda: [
            {"Largest": np.arange(4.0)},
            Axis("time", np.arange(4) / 2, "s"),
            0,
        ],
        "scene": lambda: [np.random.default_rng(0).random((9, 8, 3))],
        "class_map": lambda: [np.arange(72).reshape(9, 8) // 30, {1: "$a$", 2: "b"}],
        "class_spectra": lambda: [np.eye(2, 5), {1: "$a$", 2: "b"}, Axis()],
        "restored": lambda: [CUBE, CUBE],
        "roc": lambda: [Y, {MATHS: np.eye(3)[Y]}],
        "scree": lambda: [fitted],
        "shares": lambda: [{MATHS: 0.5}],
    }[name.removeprefix("draw_")]()


def texts(figure):
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.parametrize("name", [name for name in report.__all__ if name.startswith("draw_")])
def test_it_draws_in_the_given_axes_alone(name):
    figure = Figure(layout="constrained", dpi=40)
    left, right = figure.subplots(1, 2)
    assert getattr(report, name)(*arguments(name), ax=right) is figure
    figure.draw_without_rendering()
    assert not left.has_data()
    assert any(each.has_data() for each in (right, *right.child_axes))


def test_confusion_counts_are_scikit_learns():
    y, predictions = random.integers(4, size=(2, 30))
    expected = confusion_matrix(y, predictions)
    found = np.zeros((4, 4), int)
    for text in report.draw_confusion(y, predictions).axes[0].texts:
        found[text.get_position()[::-1]] = int(text.get_text())
    assert_array_equal(found, expected)


def test_of_many_classes_the_confused_ones_are_named():
    y = np.arange(200) % 40
    ax = report.draw_confusion(y, np.where(y == 37, 38, y)).axes[0]
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[-3:] == ["37", "38", "26 others"]
    assert sum(int(text.get_text()) for text in ax.texts) == 200


def test_reliability_joins_small_bins():
    claims = [0.35] * 2 + [0.55] * 8 + [0.99] * 20
    ax = report.draw_reliability(claims, [1] * 4 + [0] * 6 + [1] * 19 + [0]).axes[0]
    assert_allclose(ax.lines[-1].get_xydata(), [[51, 40], [99, 95]])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_roc_has_scikit_learns_area(n_classes):
    y = np.arange(90) % n_classes
    chances = random.dirichlet(np.ones(n_classes), 90) / 2 + np.eye(n_classes)[y] / 6
    area = np.mean([roc_auc_score(y == k, chances[:, k]) for k in range(n_classes)])
    ax = report.draw_roc(y, {"ours": chances}).axes[0]
    assert ax.get_legend().get_texts()[0].get_text() == f"ours: AUC {area:.3f}"
    assert np.trapezoid(*ax.lines[0].get_data()[::-1]) / 1e4 == pytest.approx(area, abs=0.003)


def test_amounts_are_drawn_where_they_lie_and_gaps_are_left_out():
    measured, predicted = [1, 2, 3], [1.5, np.nan, 2]
    ax = report.draw_predicted(measured, predicted).axes[0]
    assert ax.collections[0].get_offsets().tolist() == [[1, 1.5], [3, 2]]
    assert ax.get_xlim() == ax.get_ylim()
    ax = report.draw_residuals(measured, predicted).axes[0]
    assert ax.collections[0].get_offsets().tolist() == [[1.5, 0.5], [2, -1]]


def test_an_explanation_shows_the_samples_that_it_names():
    figure = report.draw_explanation(explanation(), IMAGES[4], ROWS)
    assert texts(figure)[2:4] == ["+1.00", "class 1\nsample 5"]
    query, part = figure.axes[0].images
    assert_allclose(query.get_array(), part.get_array())


def test_matches_wrap_and_keep_the_end_of_a_long_name():
    index = fewparts.ImageIndex().fit(IMAGES, names=[f"{'a/' * 30}{i}.png" for i in range(12)])
    found = texts(report.draw_matches(index, IMAGES[3], k=7))
    assert len(found) == 2 * 8
    assert found[3].endswith("a/3.png")


def test_the_deciding_instance_comes_first():
    ax = report.draw_instances([0.1, 3, -2], ["a", "b", "c"]).axes[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "a", "c"]


def test_the_difference_is_of_the_middle_plane_in_the_arrays_units():
    original = np.zeros((3, 9, 8), np.uint8)
    original[1, 2, 2], original[0, 0, 0] = 7, 200
    panels = report.draw_restored(original, np.zeros_like(original)).axes[0].child_axes
    assert panels[2].get_title() == "Difference, up to ±7"
    assert panels[2].images[0].get_array()[2, 2] == -7


def test_long_names_that_differ_look_different():
    names = [f"a long label of the {word} tissue, and so on to its end" for word in ("old", "new")]
    ax = report.draw_confusion(names, names).axes[0]
    assert [x.get_text()[:4] for x in ax.get_yticklabels()] == ["…new", "…old"]
    for figure in (
        report.draw_map([[0, 1], [1, 0]], names),
        report.draw_pictures([report.Picture(IMAGES[0], name=name) for name in names]),
    ):
        assert {"…new", "…old"} <= {x.get_text()[:4] for x in figure.axes[0].texts}


def test_confusion_keeps_numbered_names_in_order_and_mistakes_off_the_diagonal():
    y = np.array([f"s{i}" for i in range(20)])
    ax = report.draw_confusion(np.r_[y, y], np.r_[y, np.roll(y, 1)]).axes[0]
    assert [x.get_text() for x in ax.get_yticklabels()] == [*y[:14], "6 others"]
    assert ax.texts[-1].get_text() == "6"
    assert ax.get_title("right") == "Also 5 mistakes among the 6 others"


@pytest.mark.filterwarnings("error")
def test_a_query_without_values_is_drawn():
    assert len(report.draw_explanation(explanation(), ROWS[4] * np.nan, ROWS).axes[0].lines) > 1


@pytest.mark.parametrize("kind", [pd.DataFrame, sparse.coo_array, sparse.csr_matrix])
def test_an_explanation_takes_samples_as_the_classifier_does(kind):
    names = pd.Series(list("abcdefghijkl"), index=range(12, 0, -1))
    ax = report.draw_explanation(explanation(), kind(ROWS[4:5]), kind(ROWS), names).axes[0]
    assert_allclose(ax.lines[1].get_ydata(), ax.lines[0].get_ydata())
    assert ax.get_legend().get_texts()[1].get_text() == "+1.00  class 1, e"


def test_names_may_be_an_array():
    figure = report.draw_matches(
        fewparts.ImageIndex(3).fit(IMAGES), IMAGES[:2], np.array(["a", "b"])
    )
    assert {"a", "b"} <= {text.get_text() for text in figure.axes[0].texts}


def test_rounding_is_no_difference():
    panels = report.draw_restored(IMAGES[0], IMAGES[0] + 2e-16).axes[0].child_axes
    assert np.abs(panels[2].images[0].get_array()).max() < 0.01 * panels[2].images[0].norm.vmax


def test_every_method_gets_a_curve():
    assert len(report.draw_errors({f"m{i}": [(9, 0.1)] for i in range(10)}).axes[0].lines) == 10


def test_flat_images_are_told_from_tables_and_spectra(digits):
    def form(X):
        return Form.of(X, Layout(X.shape[1])).shape

    photograph = load_sample_image("china.jpg").mean(axis=2)
    patches = photograph[:420, :600].reshape(21, 20, 20, 30).swapaxes(1, 2).reshape(-1, 600)
    assert form(digits[0]) == (8, 8)
    assert form(patches) == (20, 30)
    noise = random.normal(size=(50, 256))
    assert form(noise.cumsum(axis=1)) == (256,)
    for X in (noise, noise * 0, load_breast_cancer().data):
        assert form(X) is None


def test_results_say_what_they_are(tmp_path):
    assert repr(explanation()).endswith("; +1.00 × row 4 (1)>")
    (path := tmp_path / "t.csv").write_text("a,b,label\n1,2,x\n3,4,y\n")
    assert "t.csv: 2 samples, 2 features, 2 classes" in repr(read_samples(path))
    assert "3 values of a signal of shape (6, 5)" in repr(fewparts.measure(IMAGES[0], 3))
