import pickle

import pytest
from support import SAMPLES, need_module


@pytest.fixture
def classifier():
    need_module("sklearn")
    from treegen.sklearn import TreegenClassifier

    return TreegenClassifier


def test_estimator_checks(classifier):
    from sklearn.utils.estimator_checks import check_estimator

    results = check_estimator(classifier(), on_fail=None, on_skip=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_with_strings_and_nan(classifier, library):
    from sklearn.model_selection import cross_val_score

    import treegen

    frame = need_module(library).read_csv(SAMPLES / "penguins.csv")
    x, y = frame[list(frame.columns[:-1])], frame["species"]
    fitted = pickle.loads(pickle.dumps(classifier().fit(x, y)))
    model = treegen.train(SAMPLES / "penguins.csv")
    assert fitted.model_.emit() == model.emit()
    assert list(fitted.predict(x)) == model.predict(frame)
    assert cross_val_score(classifier(), x, y, cv=3).mean() > 0.9


def test_classes_keep_their_type_and_order(classifier):
    fitted = classifier().fit([[1], [2], [3]] * 20, [30, 7, 100] * 20)
    assert fitted.predict([[1], [2], [3]]).tolist() == [30, 7, 100]
    assert fitted.predict_proba([[2], [3]]).tolist() == [[1, 0, 0], [0, 0, 1]]
