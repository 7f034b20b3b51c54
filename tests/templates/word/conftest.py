import pytest
import servers


@pytest.fixture(autouse=True)
def libreoffice():
    return servers.program("soffice")
