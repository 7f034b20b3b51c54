"""An error's text: its first line is the cause, and details of the record follow."""


def cause_of(message: object) -> str:
    return str(message).partition("\n")[0]


def storable(message: object) -> str:
    """With half a surrogate pair spelt out, since that cannot be encoded."""
    return str(message).encode(errors="backslashreplace").decode()
