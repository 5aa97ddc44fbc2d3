import pytest
import sklearn.svm  # noqa: F401  (only the thread pools of loaded libraries can be limited)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield
