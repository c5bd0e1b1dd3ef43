import json
from contextlib import contextmanager
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB

import harcore
from harcore.classifiers import family
from harcore.comparison.budget import parse_bytes
from harcore.comparison.candidates import feature_candidates
from harcore.comparison.fitting import Fitter, thinned
from harcore.deep import CNN
from harcore.evaluation.splits import Protocol
from harcore.training.feature_matrix import FeatureMatrix
from tests.made_up import routine, tones
from tests.reference.scores import by_sample, measures

DATA = tones()
QUICK = {"families": "linear-svm", "tuning": "none", "folds": 2}
TINY = CNN(4, 3, dense_units=8, epochs=10, batch_size=32, learning_rate=0.01)


@pytest.fixture(scope="module")
def everything():
    return harcore.compare(DATA, 32, folds=2)


def repeatable(comparison):
    """All but the times, which are measured."""
    return [
        (e.name, e.settings, e.scores.totals.tolist(), e.violations, e.model.to_bytes())
        for e in comparison
    ]


def test_every_family_is_ranked_at_several_sizes_and_precisions(everything):
    for name in ("knn", "linear-svm", "rbf-svm", "forest"):
        own = [result for result in everything if result.family == name]
        assert {result.model.precision for result in own} == {"float32", "int16", "int8"}
        assert len({result.nbytes for result in own}) >= 3
        assert all(result.model.precision == result.precision for result in own)
    scores = [result.f1 for result in everything]
    assert scores == sorted(scores, reverse=True)
    assert (everything.held_out, everything.folds, everything.skipped) == ("subject", 2, {})
    assert everything.best.f1 > 0.6
    assert all(result.latency > 0 for result in everything)


def test_the_pareto_front_is_what_nothing_dominates(everything):
    for cost in ("nbytes", "latency"):
        points = [(result.cost(cost), -result.f1) for result in everything]
        for result, own in zip(everything, points, strict=True):
            beaten = any(p != own and p[0] <= own[0] and p[1] <= own[1] for p in points)
            assert (cost in result.pareto) == (not beaten)


def test_a_score_is_that_of_training_on_the_others_and_predicting_a_subject():
    lda = LinearDiscriminantAnalysis()
    found = harcore.compare(DATA, 32, families=[], estimators={"lda": lda})
    expected = []
    for subject in range(6):
        others, own = DATA.select(subjects=set(range(6)) - {subject}), DATA.select(subjects=subject)
        model = harcore.train(others, 32, classifier=lda, reject=0)
        expected.append(measures(*by_sample(model, own))["f1"])
    assert found["lda float32"].scores.per_fold("f1") == pytest.approx(expected)
    assert found["lda int16"].scores.per_fold("f1") == pytest.approx(expected, abs=0.01)


def test_agreement_is_with_the_same_fit_in_float32():
    random = np.random.default_rng(0)
    table = harcore.Table(random.normal(size=(900, 9)), [0, 1, 2] * 300, np.repeat(range(3), 300))
    lda, same = LinearDiscriminantAnalysis(), []
    for subject in range(3):
        others, own = table[table.subjects != subject], table[table.subjects == subject]
        floats, integers = (
            harcore.train(others, classifier=lda, precision=precision).predict(own.X)
            for precision in ("float32", "int8")
        )
        same += list(floats == integers)
    result = harcore.compare(table, families=[], estimators={"lda": lda})["lda int8"]
    assert result.agreement == result.model.agreement == np.mean(same) < 1


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
def test_sharing_a_fit_between_precisions_gives_the_model_that_train_does(everything, precision):
    forest = family.family("forest").preset().set_params(n_estimators=9, max_leaf_nodes=32)
    trained = harcore.train(DATA, 32, classifier=forest, precision=precision, min_agreement=0)
    model = everything[f"forest-9 {precision}"].model
    trained._source = model._source  # agreement is measured on other windows
    assert model.to_bytes() == trained.to_bytes()


def fits_made(monkeypatch, data, **options):
    """The rows that each fit of an LDA is given, in the one fold and then for the kept models."""
    rows, fit = [], LinearDiscriminantAnalysis.fit
    monkeypatch.setattr(
        LinearDiscriminantAnalysis, "fit", lambda own, X, y: rows.append(len(X)) or fit(own, X, y)
    )
    lda = {"lda": LinearDiscriminantAnalysis()}
    harcore.compare(data, 32, families=[], estimators=lda, protocol="holdout", **options)
    return rows


def test_a_fold_chooses_its_smoothing_from_as_many_fits_as_the_kept_model(monkeypatch):
    assert len(fits_made(monkeypatch, tones(samples=4800), precisions="float32")) == 4 + 4


@pytest.mark.parametrize(("offset", "in_the_fold"), [(0, 4), (30_000, 8)])
def test_a_fold_fits_again_only_if_the_integer_features_differ(monkeypatch, offset, in_the_fold):
    signals = [recording.samples + offset for recording in DATA]
    data = harcore.Recordings.from_arrays(signals, DATA.stretches.labels, DATA.subjects, rate=32)
    assert len(fits_made(monkeypatch, data, precisions="int16")) == in_the_fold + 8


def test_nothing_on_the_test_side_reaches_a_folds_model():
    random = np.random.default_rng(0)
    y, subjects = np.tile([0, 1, 2], 80), np.repeat(range(4), 60)
    X = random.normal(size=(240, 40)) + y[:, None] * random.uniform(size=40)
    X[random.random(X.shape) < 0.02] = np.nan
    spoilt_X, spoilt_y = X.copy(), y.copy()
    spoilt_X[:60], spoilt_y[:60] = random.normal(50, 99, size=(60, 40)), y[:60][::-1]
    fitter = Fitter(["int8"], validations=1, trials=0, seed=0)
    fitted = []
    for table in (harcore.Table(X, y, subjects), harcore.Table(spoilt_X, spoilt_y, subjects)):
        matrix = FeatureMatrix.of(table, None, None, "basic", 1)
        rows = Protocol().splits(matrix.index)[0].train
        candidates = feature_candidates(family.FAMILIES, {}, matrix, "quick")
        fits = [fitter.fit(candidate, matrix, rows) for candidate in candidates]
        fitted.append([(f.settings, [m.to_bytes() for m in f.models.values()]) for f in fits])
    assert fitted[0] == fitted[1]


def test_selecting_among_many_features_of_noise_scores_as_chance():
    random = np.random.default_rng(0)
    table = harcore.Table(random.normal(size=(160, 300)), [0, 1] * 80, np.repeat(range(4), 40))
    found = harcore.compare(table, families="linear-svm", precisions="float32")
    assert len(found) == 4
    assert all(0.38 < result.accuracy < 0.62 for result in found)


@pytest.fixture(scope="module")
def mislabelled():
    """Two distant classes, with a quarter of the labels wrong."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=900)
    X = random.normal(size=(900, 2)) + 4 * y[:, None]
    return harcore.Table(X, y ^ (random.random(900) < 0.25), np.repeat(range(6), 150))


def test_quick_tuning_keeps_what_scores_best_on_a_third_of_the_subjects(mislabelled):
    seen, held = mislabelled.select(subjects=[1, 2, 4, 5]), mislabelled.select(subjects=[0, 3])

    def score(k):
        model = harcore.train(seen, capacity=1000, k=k)
        return f1_score(held.y, model.predict(held.X), average="macro")

    result = harcore.compare(mislabelled, families="knn", folds=2)["knn-1000 float32"]
    assert result.settings["k"] == result.model.settings.k == max((1, 3, 5, 9), key=score) == 9


def test_thorough_tuning_outvotes_wrong_labels(mislabelled):
    options = {"families": "knn", "precisions": "float32", "folds": 2}
    tuned, plain = (harcore.compare(mislabelled, tuning=t, **options) for t in ("thorough", "none"))
    assert tuned["knn-1000 float32"].settings["k"] >= 9
    assert tuned["knn-1000 float32"].f1 > plain["knn-1000 float32"].f1 + 0.03


def test_thinning_keeps_rare_classes_whole_and_spreads_over_the_rest():
    y = np.repeat([0, 1, 2], [1000, 7, 300])
    rows = thinned(np.arange(1307), y, 207)
    assert np.bincount(y[rows]).tolist() == [100, 7, 100]
    assert rows[:100].tolist() == list(range(0, 1000, 10))


def test_the_winner_is_the_best_that_fits_and_its_file_takes_samples(tmp_path):
    options = {"families": ["forest", "linear-svm"], "tuning": "none", "folds": 2}
    free = harcore.compare(DATA, 32, **options)
    limit = max(min(result.nbytes for result in free), free.best.nbytes - 1)
    found = harcore.compare(DATA, 32, max_bytes=limit, output=tmp_path, **options)
    assert found.best.name == next(e.name for e in free if e.nbytes <= limit and e.fits)
    assert all(("size" in result.violations) == (result.nbytes > limit) for result in found)
    model = harcore.load(tmp_path / "best.harcore")
    assert model.to_bytes() == found.best.model.to_bytes()
    assert (model.push(DATA[0].samples) == "run").mean() > 0.6
    saved = json.loads((tmp_path / "comparison.json").read_text())
    assert (saved["best"], saved["classes"]) == (found.best.name, ["run", "sit", "walk"])
    assert saved["entries"][-1]["p_value"] == found.p_value(-1, found.best.name)


def test_if_nothing_fits_it_says_so_and_no_earlier_winner_is_lost_or_mistaken(tmp_path):
    harcore.compare(DATA, 32, output=tmp_path, **QUICK)
    (tmp_path / "notes.txt").write_text("mine")
    found = harcore.compare(DATA, 32, max_bytes=10, **QUICK)
    assert found.best is None
    assert "No model fits" in str(found)
    assert f"{min(result.nbytes for result in found):,} bytes." in str(found)
    with pytest.raises(ValueError, match=r"already has best\.harcore"):
        found.save(tmp_path)
    assert (tmp_path / "best.harcore").exists()
    found.save(tmp_path, overwrite=True)
    assert {f.name for f in tmp_path.iterdir()} == {"comparison.json", "notes.txt", "report.html"}
    assert "No model fits" in (tmp_path / "report.html").read_text()


def test_integers_that_lose_accuracy_cannot_win():
    """The classes differ by far less than one int8 step of the range that the two clusters span."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=600)
    X = (1000 * random.integers(2, size=600) + 0.5 * y + random.normal(0, 0.02, 600))[:, None]
    found = harcore.compare(harcore.Table(X, y, np.arange(600) % 3), families="knn", tuning="none")
    own = {name: found[f"knn-1000 {name}"] for name in ("float32", "int16", "int8")}
    assert own["int8"].accuracy < 0.9 < own["int16"].accuracy
    assert [result.violations for result in own.values()] == [(), (), ("accuracy",)]
    assert '"accuracy": in integers it loses' in str(found)


def test_by_default_integers_that_change_labels_but_keep_their_accuracy_can_win():
    """Every row is there with both labels, so any model gets exactly half of them right."""
    random = np.random.default_rng(0)
    X = np.repeat(1000 * random.integers(2, size=300) + random.normal(size=300), 2)[:, None]
    table = harcore.Table(X, [0, 1] * 300, np.arange(600) // 200)
    result = harcore.compare(table, families="knn", tuning="none")["knn-50 int8"]
    assert (result.accuracy, result.agreement < 0.9, result.fits) == (0.5, True, True)


def test_a_new_family_is_compared_with_no_more_than_its_description(monkeypatch):
    def sizes(rows, features):
        yield family.Size(3, "3 features", grid={"tol": [1e-4, 1e-2]}, features=3)

    lda = replace(family.family("linear-svm"), preset=LinearDiscriminantAnalysis, sizes=sizes)
    monkeypatch.setitem(family.FAMILIES, "lda", "svm.linear")
    monkeypatch.setattr("harcore.comparison.candidates.family", {"lda": lda}.get)
    found = harcore.compare(DATA, 32, families="lda", precisions="int8", folds=2, tuning="thorough")
    assert (found.best.name, list(found.best.settings)) == ("lda-3 int8", ["tol"])
    assert found.best.n_parameters == 3 * 3


def test_integers_that_change_more_labels_than_was_asked_cannot_win():
    alike = routine([(label, 400) for label in "abcde"], subjects=4, noise=3)
    found = harcore.compare(alike, 32, families="forest", folds=2, min_agreement=1)
    assert any(result.agreement < 1 for result in found)
    assert all(("agreement" in result.violations) == (result.agreement < 1) for result in found)


def test_a_network_can_win_and_is_saved_as_onnx(tmp_path):
    options = {"families": [], "estimators": {"tiny": TINY}, "protocol": "holdout"}
    found = harcore.compare(DATA, 32, output=tmp_path, **options)
    network = harcore.deep.load(tmp_path / "best.onnx")
    assert (found.best.name, found.best.nbytes) == ("tiny float32", network.nbytes)
    assert (network.layout, found.best.f1 > 0.75) == (DATA.layout, True)


def test_deep_adds_the_networks_and_what_cannot_be_fitted_is_named():
    options = {"precisions": "int16", "protocol": "holdout", "epochs": 1}
    found = harcore.compare(tones(3, samples=48), 8, deep=True, **QUICK | options)
    assert {result.family for result in found} == {"linear-svm", "lstm", "deep-lstm"}
    assert "need windows of at least" in found.skipped["cnn-16"]
    assert "cnn-64 failed" in str(found)


def test_a_networks_search_keeps_its_size():
    options = {"families": [], "estimators": {"tiny": TINY}, "protocol": "holdout"}
    settings = harcore.compare(tones(4, samples=96), 32, trials=2, **options).best.settings
    assert set(settings) == {"batch_size", "kernel_size", "dropout", "pool_size", "l2"}


def test_feature_sets_compete_on_the_same_windows_and_models_can_take_counts():
    sets = {"features": ["basic", "standard"], "unit_per_count": 0.001, "precisions": "int16"}
    found = harcore.compare(DATA, 32, 8, **QUICK | sets)
    basic = found["basic/linear-svm-10 int16"]
    assert found.best.name.startswith("standard/")
    assert found.best.nbytes > basic.nbytes
    assert {int(result.scores.windows.sum()) for result in found} == {len(DATA.windows(32, 8))}
    assert (found.best.model.push_counts(np.rint(DATA[0].samples * 1000)) == "run").mean() > 0.9


def test_models_are_ranked_with_no_rejection_and_kept_with_it():
    best = harcore.compare(DATA, 32, **QUICK, precisions="int16").best
    assert best.scores.unknown == 0
    assert set(best.model.push(np.zeros((200, 3)))) == {"unknown"}


def test_several_windows_compete_on_the_same_moments():
    found = harcore.compare(DATA, [16, "2s"], **QUICK, precisions="float32")
    for name, window in (("16", 16), ("2s", 64)):
        own = found[f"{name}/linear-svm-16 float32"]
        alone = harcore.compare(DATA, window, **QUICK, precisions="float32")
        assert own.f1 == alone["linear-svm-16 float32"].f1
        assert (own.window, own.model.window, own.scores.minutes) == (window, window, 4.5)
    with pytest.raises(ValueError, match="different ones"):
        harcore.compare(DATA, [16, 16])


def test_one_wearer_is_split_into_blocks_and_the_table_says_so():
    found = harcore.compare(tones(1), 32, families="rbf-svm", precisions="float32", folds=3)
    assert found.held_out == "block"
    assert "Blocks of time are held out" in str(found)
    assert "leak" in str(harcore.compare(DATA, 32, protocol="shuffled", **QUICK))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_the_report_is_self_contained_and_users_words_stay_text():
    labels = ["<script>alert(1)</script>", "$\\frac{$ {{7*7}}", '"><a href=x>\u8d70\u308b&amp;']
    name = "<i>$x$\x1b[2J"
    estimators = {name: LinearDiscriminantAnalysis()}
    found = harcore.compare(tones(labels=labels), 32, estimators=estimators, **QUICK)
    page = Page(found.to_html())
    assert set(labels) <= set(page.text)
    assert any(name in text for text in page.text)
    assert not page.tags & {"script", "a", "i", "link"}
    assert [link[:19] for link in page.links] == ["data:image/svg+xml;"] * 3
    assert "\x1b" not in str(found)


def test_processes_and_a_cluster_give_the_serial_results():
    options = {"folds": 2, "estimators": {"tiny": TINY}, "precisions": "int8"}
    data = tones(4, samples=240)
    serial = repeatable(harcore.compare(data, 32, **options))
    assert repeatable(harcore.compare(data, 32, n_jobs=2, **options)) == serial
    with (
        LocalCluster(
            2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        found = harcore.compare(data, 32, scheduler=cluster.scheduler_address, **options)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert repeatable(found) == serial
    assert min(executed.values()) > 0


def test_an_interrupted_run_carries_on_from_its_checkpoint(tmp_path, monkeypatch):
    reported, fits, fit = [], [], Fitter.fit
    monkeypatch.setattr(Fitter, "fit", lambda *given, **kw: fits.append(1) or fit(*given, **kw))

    def report(done, total):
        reported.append((done, total))
        if len(reported) == 5:
            raise KeyboardInterrupt

    @contextmanager
    def progress(stage):
        yield report

    options = {"families": "knn", "folds": 2, "tuning": "none"}
    with pytest.raises(KeyboardInterrupt):
        harcore.compare(DATA, 32, checkpoint=tmp_path, progress=progress, **options)
    found = harcore.compare(DATA, 32, checkpoint=tmp_path, progress=progress, **options)
    assert reported == [(done, 9) for done in (*range(5), *range(4, 10))]
    assert len(fits) == 9
    assert repeatable(found) == repeatable(harcore.compare(DATA, 32, **options))


def test_sizes_are_read_as_in_a_data_sheet():
    given = [4096, "4096", "4k", "4 KB", "4KiB", "0.5M", np.int64(7), None]
    assert [parse_bytes("ram", size) for size in given] == [*[4096] * 5, 524_288, 7, None]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"flash": "128k"}, "give a target"),
        ({"max_bytes": "lots"}, "max_bytes must be a size"),
        ({"max_bytes": -1}, "max_bytes must be a size"),
        ({"max_bytes": True}, "max_bytes must be a size"),
        ({"families": "svm"}, "Unknown family 'svm'"),
        ({"families": []}, "nothing to compare"),
        ({"precisions": ["int4"]}, "Unknown precision"),
        ({"protocol": "random"}, "Unknown protocol"),
        ({"folds": 1}, "folds must be from 2"),
        ({"min_agreement": 97}, "from 0 to 1"),
        ({"trials": 3}, "only for networks"),
        ({"output": __file__}, "is a file"),
        ({"estimators": {"knn-50": GaussianNB()}}, "built-in"),
        ({"estimators": {"nb": GaussianNB(priors=[1])}, "families": []}, "No model could be"),
        ({"scheduler": "carrier-pigeon://127.0.0.1"}, "Cannot reach a Dask scheduler"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        harcore.compare(DATA, 32, **options)


def test_data_that_cannot_be_compared_is_explained():
    table = harcore.Table(np.eye(8), [0] * 4 + [1] * 4, [0] * 4 + [1] * 4)
    with pytest.raises(ValueError, match="fold 1 leaves fewer than two classes"):
        harcore.compare(table)
    with pytest.raises(ValueError, match="Networks need raw samples"):
        harcore.compare(table, deep=True)
