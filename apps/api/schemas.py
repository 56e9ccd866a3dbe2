"""What the schemas of several subjects share."""

from typing import Annotated, Any, TypeVar

from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

Choices = TypeVar("Choices")

Id = Annotated[int, Field(ge=1, le=2**53)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Reason = Annotated[str, Field(max_length=1000, description="Kept in the audit trail.")]

# A value of some TextChoices, listed in place: the specification would merge two enums that
# share a name, as the states of jobs, uploads and models do.
Choice = Annotated[
    Choices, GetPydanticSchema(lambda kind, _: core_schema.literal_schema(kind.values))
]

# The default of a field that changes nothing unless it is sent.
KEPT: Any = Field(default_factory=lambda: None)


class Body(BaseModel):
    """A mistyped key is refused, or it would pass for a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def applied_to[Row](self, row: Row) -> Row:
        for name, value in self.stated().items():
            setattr(row, name, value)
        return row


class ModelRef(Schema):
    """The model version behind a number."""

    id: int
    name: str
    trait: str
    unit: str
    state: str
    usable: bool = Field(description="If not, do not rank or grade by its values.")
    sha256: str = Field(validation_alias="file_id")

    @staticmethod
    def resolve_name(version: Any) -> str:
        return str(version)

    @staticmethod
    def resolve_trait(version: Any) -> str:
        return version.trait.key

    @staticmethod
    def resolve_unit(version: Any) -> str:
        return version.card["unit"] or version.trait.unit
