"""Connects to a bucket with each cloud's usual variables, filling in those that obstore does not read."""

import os
from datetime import timedelta
from typing import Any

from obstore.store import AzureStore, GCSStore, S3Store

from pressrun.model.errors import StoreError, needing_extra

_CONNECTION_STRING_FIELDS = {
    "AccountName": "account_name",
    "AccountKey": "account_key",
    "SharedAccessSignature": "sas_key",
    "BlobEndpoint": "endpoint",
}


def connect(scheme: str, bucket: str, retries: Any, **client_options: Any) -> Any:
    kind, read_settings = {"s3": (S3Store, _s3), "gs": (GCSStore, _gcs), "az": (AzureStore, _azure)}[scheme]
    settings = {name: value for name, value in read_settings().items() if value}
    # Whoever names a plain HTTP endpoint means it.
    if any(str(value).startswith("http://") for value in settings.values()):
        client_options["allow_http"] = True
    return kind(bucket, retry_config=retries, client_options=client_options, **settings)


def _first(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _s3() -> dict[str, Any]:
    settings: dict[str, Any] = {
        "endpoint": _first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"),
        "region": _first("AWS_REGION", "AWS_DEFAULT_REGION"),
    }
    files = (
        _first("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        _first("AWS_CONFIG_FILE") or "~/.aws/config",
    )
    has_profiles = _first("AWS_PROFILE") or any(os.path.exists(os.path.expanduser(file)) for file in files)
    if _first("AWS_ACCESS_KEY_ID") or not has_profiles:
        return settings
    with needing_extra("aws", "an AWS profile"):
        import botocore.exceptions
        import botocore.session
        from obstore.auth.boto3 import Boto3CredentialProvider
    try:
        session = botocore.session.Session()
        profile = session.get_scoped_config()
        # Shorter than the margin by which botocore renews temporary credentials.
        provider = Boto3CredentialProvider(session, ttl=timedelta(minutes=9))
    except (botocore.exceptions.BotoCoreError, ValueError) as error:
        raise StoreError(f"the AWS profile gives no credentials: {error}") from None
    return {
        "endpoint": settings["endpoint"] or profile.get("endpoint_url"),
        "region": settings["region"] or profile.get("region"),
        "credential_provider": provider,
    }


def _gcs() -> dict[str, Any]:
    if emulator := _first("STORAGE_EMULATOR_HOST"):
        return {"base_url": emulator if "://" in emulator else f"http://{emulator}", "skip_signature": True}
    return {"base_url": _first("GOOGLE_BASE_URL")}


def _azure() -> dict[str, Any]:
    settings = {
        "account_name": _first("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"),
        "account_key": _first("AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY"),
        "endpoint": _first("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"),
    }
    for part in (_first("AZURE_STORAGE_CONNECTION_STRING") or "").split(";"):
        name, _, value = part.partition("=")
        if name in _CONNECTION_STRING_FIELDS:
            settings[_CONNECTION_STRING_FIELDS[name]] = value
    return settings
