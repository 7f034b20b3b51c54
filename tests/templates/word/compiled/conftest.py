from contextlib import closing

import pytest
import servers

from pressrun.templates.word.office import Office


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    servers.program("soffice")
    with closing(Office(tmp_path_factory.mktemp("office"), [])) as running:
        yield running
