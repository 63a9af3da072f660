"""What scikit-learn's checks ask of estimators, and skip for lists of ragged bags."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from fewparts import BagClassifier, BagDissimilarity, DictionaryEnsemble, InputError

METHODS = ["auto", "dictionary", "subspace", "bagging", "drs"]


def small(method="auto", **options):
    return BagClassifier(method, n_estimators=2, **options)


def answers(model, bags):
    return (model.predict_proba if hasattr(model, "predict") else model.transform)(bags)


@pytest.fixture(scope="module")
def data(planted):
    return planted(30, 0, shift=2.5)[:2]


@pytest.fixture(scope="module", params=[BagDissimilarity(), *map(small, METHODS)], ids=str)
def fitted(request, data):
    return clone(request.param).fit(*data)


@pytest.mark.parametrize("estimator", [BagDissimilarity(), BagClassifier()], ids=str)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_valid_tag_types",
        "check_mixin_order",
    ],
)
def test_the_checks_that_need_no_data(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_a_refit_on_any_threads_is_the_same_and_changes_no_input(fitted, data):
    bags = [bag.copy() for bag in data[0]]
    for bag in bags:
        bag.flags.writeable = False
    again = clone(fitted).set_params(n_jobs=1)
    parameters = again.get_params()
    assert again.fit(bags, data[1]) is again
    assert again.get_params() == parameters
    assert again.n_features_in_ == 6
    np.testing.assert_array_equal(answers(again, bags), answers(fitted, data[0]))


def test_an_answer_depends_on_neither_the_batch_nor_the_order_of_instances(fitted, planted):
    bags = planted(6, 1)[0]
    alone = [answers(fitted, [bag[::-1]])[0] for bag in bags]
    np.testing.assert_allclose(alone, answers(fitted, bags), atol=1e-9)


def test_every_container_gives_the_same_answers(fitted, planted):
    bags = planted(4, 1, size=(5, 6))[0]
    expected = answers(pickle.loads(pickle.dumps(fitted)), bags)
    for form in (
        np.array(bags),
        tuple(bag.tolist() for bag in bags),
        pd.Series(bags, index=[7, 3, 9, 1]),
        [pd.DataFrame(bag) for bag in bags],
        [np.asfortranarray(bag) for bag in bags],
        [bags[0], *map(sparse.coo_matrix, bags[1:])],
        iter(bags),
    ):
        np.testing.assert_allclose(answers(fitted, form), expected, atol=1e-9)


@pytest.mark.parametrize("estimator", [BagDissimilarity(), small("dictionary")], ids=str)
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.empty((0, 6)), r"Bag X\[3\] is empty"),
        ([], r"Bag X\[3\] is empty"),
        (sparse.csr_array((0, 6)), r"Bag X\[3\] is empty"),
        (np.ones((2, 5)), r"Bag X\[3\] has 5 features, but the other bags have 6"),
        (np.ones(6), r"Bag X\[3\] has shape \(6,\)"),
        ([[1] * 6, [1]], r"Bag X\[3\] must be rows of numbers"),
        ([["a"] * 6], r"Bag X\[3\] must be rows of numbers"),
        ([[0, 0, np.inf, 0, 0, 0]], r"X\[3\]\[0, 2\] is infinity"),
    ],
)
def test_a_bad_bag_is_named_and_leaves_no_model(estimator, data, bad, message):
    model = clone(estimator).fit(data[0][:4], data[1][:4])
    with pytest.raises(InputError, match=message):
        model.fit([*data[0][:3], bad, *data[0][4:]], data[1])
    with pytest.raises(NotFittedError):
        answers(model, data[0])


def test_what_is_no_list_of_bags_or_labels_is_refused(data):
    bags, y = data
    for X in (bags[0], pd.DataFrame(bags[0]), sparse.csr_array(bags[0]), [], "bags.csv", None):
        with pytest.raises(InputError, match="list of bags"):
            small().fit(X, y)
    with pytest.raises(InputError, match="one for each of the 30 bags"):
        small().fit(bags, np.repeat(y, 2))
    with pytest.raises(InputError, match="one class"):
        small().fit(bags, y * 0)
    with pytest.raises(ValueError, match="continuous"):
        small().fit(bags, y + 0.5)
    with pytest.raises(InputError, match="method must be one of"):
        small("miles").fit(bags, y)
    with pytest.raises(InputError, match="training bags have 6"):
        BagDissimilarity().fit(bags).transform([bags[0][:, :2]])


def test_columns_in_another_order_are_refused(data):
    tables = [pd.DataFrame(bag, columns=list("abcdef")) for bag in data[0]]
    model = BagDissimilarity(n_prototypes=2).fit(tables)
    assert model.feature_names_in_.tolist() == list("abcdef")
    assert list(model.set_output(transform="pandas").transform(tables)) == [
        "bagdissimilarity0",
        "bagdissimilarity1",
    ]
    with pytest.raises(InputError, match=r"X\[1\] has the column 'f' where other bags have 'a'"):
        model.transform([tables[0], tables[1].iloc[:, ::-1]])


@pytest.mark.parametrize("size", [(4, 12), (5, 6)], ids=["ragged", "even"])
def test_searches_pipelines_and_cross_validation(planted, size):
    bags, y, _ = planted(48, 0, size=size)
    search = GridSearchCV(
        make_pipeline(BagDissimilarity(), LogisticRegression()),
        {"bagdissimilarity__metric": ["euclidean", "inner"]},
        cv=2,
        error_score="raise",
    )
    assert search.fit(bags, y).best_score_ > 0.9
    ensemble = make_pipeline(BagDissimilarity(metric="inner"), DictionaryEnsemble(n_estimators=2))
    assert ensemble.fit(bags[:36], y[:36]).score(bags[36:], y[36:]) > 0.9
    groups = np.arange(48) // 4
    scores = cross_val_score(
        small(),
        bags,
        y,
        groups=groups,
        cv=GroupKFold(2),
        params={"groups": groups},
        scoring="roc_auc",
    )
    assert scores.min() > 0.95
