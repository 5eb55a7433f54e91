import pytest

from metaprompts.models import Gateway, LiteLLMModel


@pytest.fixture
def connect(server):
    """Makes a client of the loopback server. Each has a gateway of its own, as each command has."""
    gateways = []

    def client(name="openai/m", *, settings=None, price=None, timeout=None, api_key=None, **options):
        gateways.append(Gateway(**options))
        model = LiteLLMModel(name, api_base=server.url, price=price, timeout=timeout, api_key=api_key)
        return gateways[-1].client(model, settings=settings)

    yield client
    for gateway in gateways:
        gateway.close()
