import pytest

from tests.session.reviewing.shop import Shop


@pytest.fixture
def open_shop(tmp_path):
    opened = []

    def start(files=None):
        opened.append(Shop(tmp_path / f"shop-{len(opened)}", files))
        return opened[-1]

    yield start
    for each in opened:
        each.engine.close()


@pytest.fixture
def shop(open_shop):
    return open_shop()
