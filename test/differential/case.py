from dataclasses import dataclass


@dataclass
class Case:
    """A module named @CASE, and how to run it."""

    text: str
    pipeline: str
    #: The documented difference from stock that it touches.
    excuse: str | None = None
    #: Whether our pass must refuse it.
    fails: bool = False
