import pytest

import harcore


@pytest.fixture(scope="session")
def image(watch):
    """A model that has not met the first wearer."""
    return harcore.train(watch.select(subjects=range(2, 7)), 128, 64, 100).to_bytes()


@pytest.fixture
def model(image):
    return harcore.Model.from_bytes(image)


@pytest.fixture(scope="session")
def doing(watch):
    """That wearer's samples, by exercise."""
    return {str(own.labels[0]): own.samples for own in watch.select(subjects=[1])}
