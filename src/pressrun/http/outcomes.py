"""How a delivery is told to a client."""

from typing import Any
from urllib.parse import quote

from pressrun.model.commits import CommitReceipt
from pressrun.press.press import Press


def status_of(receipt: CommitReceipt) -> int:
    return 200 if receipt.idempotent_reuse else 201


def describe(press: Press, receipt: CommitReceipt) -> dict[str, Any]:
    """The receipt, with the document's name and the path at which this server has it."""
    name = receipt.target.key.removeprefix(press.parts.destination.root.key)
    return {**receipt.to_dict(), "name": name, "location": f"/documents/{quote(name)}"}
