"""`pressrun license`."""

import os
from datetime import date
from pathlib import Path

import msgspec
from cyclopts import App

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say
from pressrun.finish.inputs import read_option_file
from pressrun.finish.licenses import EntitlementEvaluator, LicenseKey, Tier, generate_issuer_keys
from pressrun.model.errors import ConfigurationError

app = App(name="license", help="Issue licences for a product that you build on pressrun.")


@app.command
def keygen(name: str = "issuer", /) -> Exit:
    """Make an issuer's keys: NAME.key issues licences and stays secret, and NAME.pub checks them.

    Parameters
    ----------
    name
        The path of both files, without the ending.
    """

    def make() -> Exit:
        private, public = f"{name}.key", f"{name}.pub"
        for path in (private, public):
            if os.path.lexists(path):
                raise ConfigurationError(f"{path} exists, and licences may depend on it: give another name")
        for path, key, mode in zip((private, public), generate_issuer_keys(), (0o600, 0o666), strict=True):
            _create(path, key, mode)
        say(f"Keep {private} secret: it issues licences. Ship {public} with your product.")
        return Exit.DELIVERED

    return exit_code_of(make, as_json=False)


@app.command
def issue(*, key: str, licensee: str, expires: date, tier: Tier = "paid", out: str | None = None) -> Exit:
    """Sign a licence.

    Parameters
    ----------
    key
        The issuer's private key.
    licensee
        Who holds the licence.
    expires
        Its last day, in UTC, such as 2030-12-31.
    tier
        Only a paid licence leaves documents unmarked.
    out
        A new file for it. By default it is printed.
    """

    def sign() -> Exit:
        license = LicenseKey.issue(
            read_option_file(key, "--key"), licensee=licensee, tier=tier, expires=expires
        )
        if out is None:
            say(license.text)
        else:
            _create(out, f"{license}\n".encode(), 0o666)
        return Exit.DELIVERED

    return exit_code_of(sign, as_json=False)


@app.command
def inspect(file: str, /, *, issuer_key: str, json: bool = False) -> Exit:
    """Say what a licence is worth today. Exits 1 if documents would be watermarked.

    Parameters
    ----------
    file
        The licence.
    issuer_key
        The issuer's public key.
    json
        Print one JSON object.
    """

    def show() -> Exit:
        evaluator = EntitlementEvaluator(read_option_file(issuer_key, "--issuer-key"))
        entitlement = evaluator.evaluate(LicenseKey.read(file))
        facts = msgspec.to_builtins(entitlement)
        if json:
            print_json({**facts, "requires_branding": entitlement.requires_branding})
        else:
            for name, value in facts.items():
                if value is not None:
                    say(f"{name:<10}{value}")
            say(f"Documents are {'' if entitlement.requires_branding else 'not '}watermarked.")
        return Exit.NEEDS_ATTENTION if entitlement.requires_branding else Exit.DELIVERED

    return exit_code_of(show, as_json=json)


def _create(path: str, content: bytes, mode: int) -> None:
    try:
        with open(
            Path(path).expanduser(), "xb", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            file.write(content)
    except OSError as error:
        raise ConfigurationError(f"{path} cannot be written: {error.strerror}") from None
