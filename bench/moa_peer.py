"""MOA's kNN, from the jar in the capymoa wheel, in this process through JPype."""

import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest


@cache
def java_class(name):
    jpype = pytest.importorskip("jpype")
    package = find_spec("capymoa")
    if package is None or shutil.which("java") is None:
        pytest.skip("MOA needs Java and the capymoa wheel")
    if not jpype.isJVMStarted():
        jpype.startJVM(classpath=[str(Path(package.origin).parent / "jar" / "moa.jar")])
    return jpype.JClass(name)


def instances_class(name):
    return java_class(f"com.yahoo.labs.samoa.instances.{name}")


class Moa:
    def __init__(self, X, y, k, metric, learner="kNN", limit=None, classes=None):
        assert metric == "euclidean"
        attribute, array_list = instances_class("Attribute"), java_class("java.util.ArrayList")
        attributes = [attribute(f"x{column}") for column in range(X.shape[1])]
        attributes.append(
            attribute("class", array_list([str(c) for c in range(classes or y.max() + 1)]))
        )
        dataset = instances_class("Instances")("stream", array_list(attributes), 0)
        dataset.setClassIndex(X.shape[1])
        self.header = instances_class("InstancesHeader")(dataset)
        self.model = java_class(f"moa.classifiers.lazy.{learner}")()
        self.model.getOptions().setViaCLIString(f"-k {k} -w {limit or len(X)}")
        self.model.prepareForUse()
        self.model.setModelContext(self.header)
        self.winner = java_class("moa.core.Utils").maxIndex
        for x, label in zip(X, y.tolist(), strict=True):
            self.learn_one(self.prepare(x), label)

    def prepare(self, x, y=0):
        instance = instances_class("DenseInstance")(1.0, [*x.tolist(), float(y)])
        instance.setDataset(self.header)
        return instance

    def size(self):
        field = java_class("moa.classifiers.lazy.kNN").class_.getDeclaredField("window")
        field.setAccessible(True)
        return int(field.get(self.model).numInstances())

    def predict_one(self, instance):
        return int(self.winner(self.model.getVotesForInstance(instance)))

    def learn_one(self, instance, y):
        instance.setClassValue(float(y))
        self.model.trainOnInstance(instance)
