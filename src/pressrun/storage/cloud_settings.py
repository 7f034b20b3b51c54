"""Connects to a bucket with each cloud's usual variables, filling in those that obstore does not read."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from obstore.exceptions import BaseError
from obstore.store import AzureStore, GCSStore, S3Store

from pressrun.model.errors import ConfigurationError, StoreError, needing_extra
from pressrun.storage.cloud_profiles import profile_settings

# obstore reads these from variables only if it is given no client options at all.
_CLIENT_OPTIONS = """
    allow_http allow_invalid_certificates connect_timeout read_timeout timeout user_agent
    proxy_url proxy_ca_certificate proxy_excludes pool_idle_timeout pool_max_idle_per_host randomize_addresses
    http1_only http2_only http2_keep_alive_interval http2_keep_alive_timeout http2_keep_alive_while_idle
""".split()  # noqa: SIM905

Settings = dict[str, Any]


def connect(scheme: str, bucket: str, retries: Any, **default_client_options: Any) -> Any:
    kind, prefix, read_settings = {
        "s3": (S3Store, "AWS", _s3),
        "gs": (GCSStore, "GOOGLE", _gcs),
        "az": (AzureStore, "AZURE", _azure),
    }[scheme]
    try:
        settings = {name: value for name, value in read_settings(bucket).items() if value}
        for name in settings.keys() & {"endpoint", "base_url"}:  # obstore would double the slash.
            settings[name] = settings[name].rstrip("/")
        client = default_client_options
        # Whoever names a plain HTTP endpoint means it.
        if any(str(value).lower().startswith("http://") for value in settings.values()):
            client["allow_http"] = True
        client |= {name: value for name in _CLIENT_OPTIONS if (value := _first(f"{prefix}_{name.upper()}"))}
        if bundle := settings.pop("ca_bundle", None):
            client["root_certificate"] = Path(bundle).expanduser().read_bytes()
        return kind(bucket, retry_config=retries, client_options=client, **settings)
    except ConfigurationError:
        raise
    except (BaseError, ValueError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(f"the settings for {scheme}://{bucket} cannot be used: {cause}") from None


def _first(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _s3(bucket: str) -> Settings:
    profile = profile_settings()

    def setting(name: str, *other_variables: str) -> str:
        return _first(f"AWS_{name.upper()}", *other_variables) or (profile or {}).get(name, "")

    def is_on(name: str) -> bool:
        return setting(name).lower() == "true"

    region = setting("region", "AWS_DEFAULT_REGION")
    endpoint = _first("AWS_ENDPOINT_URL_S3") or setting("endpoint_url", "AWS_ENDPOINT")
    is_virtual = setting("addressing_style") == "virtual"
    is_fips, is_dual = is_on("use_fips_endpoint"), is_on("use_dualstack_endpoint")
    is_special = is_fips or is_dual or is_virtual or region.startswith("cn-")  # obstore knows none of these.
    if is_on("ignore_configured_endpoint_urls") if endpoint else is_special:
        service = "s3" + "-fips" * is_fips + ".dualstack" * is_dual
        endpoint = f"https://{service}.{region or 'us-east-1'}.amazonaws.com" + ".cn" * region.startswith(
            "cn-"
        )
        # A FIPS endpoint takes no bucket in the path.
        is_virtual |= is_fips or is_on("virtual_hosted_style_request")
    wants_checksums = setting("request_checksum_calculation").lower() != "when_required"
    return {
        # Of obstore's two names for the endpoint, this one outranks each of its variables.
        "aws_endpoint_url_s3": endpoint.replace("://", f"://{bucket}.", 1) if is_virtual else endpoint,
        "virtual_hosted_style_request": is_virtual,
        "region": region,
        "ca_bundle": setting("ca_bundle"),
        # A bucket with Object Lock refuses a write that has none.
        "checksum_algorithm": _first("AWS_CHECKSUM_ALGORITHM") or (wants_checksums and "SHA256"),
        "credential_provider": profile is not None
        and not _first("AWS_ACCESS_KEY_ID")
        and _profile_credentials(),
    }


def _profile_credentials() -> Any:
    with needing_extra("aws", "an AWS profile"):
        import botocore.exceptions
        import botocore.session
        from obstore.auth.boto3 import Boto3CredentialProvider
    try:
        # Shorter than the margin by which botocore renews temporary credentials.
        return Boto3CredentialProvider(botocore.session.Session(), ttl=timedelta(minutes=9))
    except (botocore.exceptions.BotoCoreError, ValueError) as error:
        raise StoreError(f"the AWS profile gives no credentials: {error}") from None


def _gcs(_bucket: str) -> Settings:
    if emulator := _first("STORAGE_EMULATOR_HOST"):
        return {"base_url": emulator if "://" in emulator else f"http://{emulator}", "skip_signature": True}
    return {"base_url": _first("GOOGLE_BASE_URL")}


def _azure(_container: str) -> Settings:
    account = _first("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT")
    key = _first("AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY")
    endpoint = _first("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT", "AZURE_STORAGE_SERVICE_ENDPOINT")
    if not (text := _first("AZURE_STORAGE_CONNECTION_STRING")):
        return {"account_name": account, "account_key": key, "endpoint": endpoint}
    pairs = (part.partition("=") for part in text.strip().strip("\"'").split(";"))
    given = {name.strip().lower(): value.strip() for name, _, value in pairs if value.strip()}
    if given.get("usedevelopmentstorage", "").lower() == "true":
        return {"use_emulator": True}
    if not given.keys() & {"accountname", "accountkey", "blobendpoint", "sharedaccesssignature"}:
        raise StoreError("AZURE_STORAGE_CONNECTION_STRING has neither an AccountName nor a BlobEndpoint")
    account, endpoint = given.get("accountname", account), given.get("blobendpoint", endpoint)
    if account and not endpoint:
        protocol = given.get("defaultendpointsprotocol", "https").lower()
        endpoint = f"{protocol}://{account}.blob.{given.get('endpointsuffix', 'core.windows.net')}"
    signature = given.get("sharedaccesssignature")
    return {
        "account_name": account or (urlsplit(endpoint or "").hostname or "").partition(".")[0],
        "account_key": given.get("accountkey", key),
        "sas_key": signature,
        "endpoint": endpoint,
        # Otherwise a token or key in another variable would outrank the connection string's own.
        "credential_type": "access_key" if "accountkey" in given else signature and "sas_token",
    }
