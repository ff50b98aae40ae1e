import pytest
from sql.engines import ENGINES, Engine


@pytest.fixture(params=ENGINES)
def engine(request):
    """Each engine in turn. `parametrize("engine", [...], indirect=True)` picks some."""
    return Engine(request.param, request.getfixturevalue(f"{request.param}_url"))
