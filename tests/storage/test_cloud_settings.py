"""Where requests go, and with what. A public address is read from the store's settings, and never called."""

import base64
from hashlib import sha256

import pytest
import servers
from http_servers import WireStore, own_authority, serving
from pdfs import write

from pressrun import CloudStorageClient, StoreError
from pressrun.storage.cloud_settings import connect

AZURE = f"AccountName=shop;AccountKey={servers.AZURE_KEY}"


@pytest.fixture
def given(monkeypatch):
    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    set_variables(AWS_ACCESS_KEY_ID="dummy", AWS_SECRET_ACCESS_KEY="dummy", GOOGLE_BEARER_TOKEN="dummy")
    return set_variables


def at(given, endpoint):
    connection = f"{AZURE};BlobEndpoint={endpoint}/shop/"
    given(AWS_ENDPOINT_URL=endpoint, GOOGLE_BASE_URL=endpoint, AZURE_STORAGE_CONNECTION_STRING=connection)


def create(scheme):
    return CloudStorageClient(scheme).put_if_absent("bucket", "a.pdf", b"pdf", sha256(b"pdf").hexdigest())


@pytest.mark.parametrize(
    ("profile", "endpoint"),
    [
        ("region = eu-west-1", None),
        ("region = eu-west-1\nendpoint_url = https://a.example", "https://a.example"),
        ("region = x\nendpoint_url = https://a.example\nservices = own", "https://b.example"),
        ("region = x\nservices = own\ns3 =\n  addressing_style = virtual", "https://bucket.b.example"),
        ("region = x\nservices = own\nignore_configured_endpoint_urls = true", "https://s3.x.amazonaws.com"),
        ("region = cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn"),
        ("region = x\nuse_fips_endpoint = true", "https://bucket.s3-fips.x.amazonaws.com"),
        ("region = x\ns3 =\n  use_dualstack_endpoint = true", "https://s3.dualstack.x.amazonaws.com"),
    ],
)
@pytest.mark.parametrize("name", [None, "billing"])
def test_a_profile_counts_where_variables_give_the_keys(given, name, profile, endpoint):
    services = "[services own]\ns3 =\n  endpoint_url = https://b.example\n"
    given(
        AWS_CONFIG_FILE=write(
            "config", f"{services}[{f'profile {name}' if name else 'default'}]\n{profile}\n"
        )
    )
    given(AWS_PROFILE=name or "")
    settings = connect("s3", "bucket", {}).config
    assert (settings.get("endpoint_url_s3"), settings["region"]) == (endpoint, profile.split()[2])


def test_variables_outrank_the_profile(given):
    with serving(store := WireStore()) as endpoint, serving(other := WireStore()) as elsewhere:
        given(AWS_CONFIG_FILE=write("config", f"[default]\nregion = x\nendpoint_url = {elsewhere}\n"))
        given(AWS_ENDPOINT_URL=endpoint, AWS_DEFAULT_REGION="eu-west-1")
        create("s3")
    assert "/eu-west-1/s3/" in store.requests[0][2]["authorization"] and not other.requests


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (AZURE, {"endpoint": "https://shop.blob.core.windows.net"}),
        (f"{AZURE};EndpointSuffix=cloud.example", {"endpoint": "https://shop.blob.cloud.example"}),
        (f" {AZURE}; defaultendpointsprotocol=HTTP;endpointsuffix=a;", {"endpoint": "http://shop.blob.a"}),
        (f"{AZURE};EndpointSuffix=a;BlobEndpoint=https://b.example", {"endpoint": "https://b.example"}),
        ("BlobEndpoint=https://shop.blob.a/;SharedAccessSignature=sig=x", {"account_name": "shop"}),
        ("UseDevelopmentStorage=true", {"use_emulator": "true"}),
    ],
)
def test_azures_connection_strings(given, text, expected):
    given(AZURE_STORAGE_CONNECTION_STRING=text)
    assert expected.items() <= connect("az", "bucket", {}).config.items()


def test_a_connection_strings_signature_outranks_a_key_in_a_variable(given):
    with serving(store := WireStore()) as endpoint:
        given(
            AZURE_STORAGE_CONNECTION_STRING=f"BlobEndpoint={endpoint}/shop/;SharedAccessSignature=sv=1&sig=x"
        )
        given(AZURE_STORAGE_ACCOUNT_KEY=servers.AZURE_KEY)
        create("az")
    [(_, path, headers)] = store.requests
    assert (path, headers.get("authorization")) == ("/shop/bucket/a.pdf?sv=1&sig=x", None)


@pytest.mark.parametrize(
    ("scheme", "variable", "value", "cause"),
    [
        ("s3", "AWS_PROFILE", "absent", "no AWS profile absent"),
        ("s3", "AWS_CONFIG_FILE", "broken", "cannot be parsed"),
        ("s3", "AWS_CA_BUNDLE", "absent.pem", "absent.pem"),
        ("s3", "AWS_TIMEOUT", "soon", "soon"),
        ("az", "AZURE_STORAGE_CONNECTION_STRING", "hunter2", "AccountName"),
    ],
)
def test_settings_that_cannot_be_used_are_refused(given, scheme, variable, value, cause):
    write("broken", "aws_secret_access_key = hunter2")
    given(**{variable: value})
    with pytest.raises(StoreError, match=cause) as raised:
        connect(scheme, "bucket", {})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(("scheme", "prefix"), [("s3", "AWS"), ("az", "AZURE"), ("gs", "GOOGLE")])
@pytest.mark.parametrize("variable", ["{}_PROXY_URL", "HTTP_PROXY"])
def test_timeout_and_proxy_variables_apply(given, scheme, prefix, variable):
    with serving(store := WireStore()) as endpoint, serving(proxy := WireStore()) as its_address:
        at(given, endpoint)
        given(**{variable.format(prefix): its_address, f"{prefix}_CONNECT_TIMEOUT": "7s"})
        assert connect(scheme, "bucket", {}, connect_timeout="3s").client_options["connect_timeout"] == "7s"
        create(scheme)
    assert proxy.requests[0][1].startswith(endpoint) and not store.requests


def test_a_ca_bundle_is_trusted(given):
    with serving(WireStore(), own_authority("authority.pem")) as endpoint:
        given(AWS_ENDPOINT_URL=endpoint, AWS_CA_BUNDLE="authority.pem")
        assert create("s3")


def test_a_write_to_s3_carries_the_checksum_that_object_lock_needs(given):
    with serving(store := WireStore()) as endpoint:
        at(given, endpoint)
        create("s3")
        given(AWS_REQUEST_CHECKSUM_CALCULATION="when_required")
        create("s3")
    sent = [headers.get("x-amz-checksum-sha256") for _, _, headers in store.requests]
    assert sent == [base64.b64encode(sha256(b"pdf").digest()).decode(), None]
