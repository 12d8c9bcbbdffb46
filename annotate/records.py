"""Dataclasses of which a page makes hundreds."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Record = TypeVar("Record")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(kind: type[Record]) -> type[Record]:
    """Frozen to the type checker alone. One that Python freezes takes four times as long to make."""
    return dataclass(unsafe_hash=True)(kind)
