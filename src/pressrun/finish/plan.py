"""From a run's finishing options to its steps. It imports only the libraries that those steps need."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from pressrun.model.errors import ConfigurationError
from pressrun.model.seams import FinishingStep


@dataclass(frozen=True, kw_only=True)
class FinishingOptions:
    watermark: str | None = None
    license: str | None = None
    issuer_key: str | None = None
    standard: str | None = None
    factur_x: str | None = None
    password: str | None = None
    sign: str | None = None
    timestamp_url: str | None = None


@dataclass(frozen=True, kw_only=True)
class FinishingPlan:
    steps: tuple[FinishingStep, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)
    standard: str | None = None  # What the renderer must produce.
    fields: tuple[str, ...] = ()  # Of a record, which the patterns read.


def plan_finishing(
    options: FinishingOptions, *, template_root: Path | None, public_fields: Collection[str]
) -> FinishingPlan:
    if options != FinishingOptions(standard=options.standard):
        raise ConfigurationError("of the finishing options, only --standard works so far")
    settings = {"standard": options.standard} if options.standard else {}
    return FinishingPlan(settings=settings, standard=options.standard)
