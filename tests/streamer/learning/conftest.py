import pytest

from absa_model.training import train
from tests import shop
from tests.deployment import Deployment


@pytest.fixture(scope="session")
def shop_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop") / "shop"
    train(shop.examples(300), preset="fast", name="shop").save(folder)
    return folder


@pytest.fixture
def deployment(make_settings, shop_folder):
    return Deployment(make_settings(model=str(shop_folder), refresh_seconds=0.1))
