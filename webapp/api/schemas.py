"""Has Pydantic and SpecTree describe the answers as `to_json` writes them."""

from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from spectree import Response
from spectree.model_adapter.pydantic_adapter import PydanticModelAdapter

from webapp.documents import members


def schema_name(kind: Any) -> str:
    return "Or".join(each.__name__.removesuffix("Document") for each in get_args(kind) or [kind])


class _DocumentSchemas(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removesuffix("Document")

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A default of None only means that the argument may be left out."""
        is_none = schema.get("default") is None
        return self.generate_inner(schema["schema"]) if is_none else super().default_schema(schema)

    def dataclass_schema(self, schema: Any) -> JsonSchemaValue:
        """An answer always has every field of its dataclass, and its properties too."""
        kinds, fields = members(schema["cls"]), super().dataclass_schema(schema)["properties"]
        for name in kinds.keys() - fields.keys():
            fields[name] = self.generate_inner(TypeAdapter(kinds[name]).core_schema)
        return {
            "type": "object",
            "properties": {name: fields[name] for name in kinds},
            "required": list(kinds),
        }


class SchemaWriter(PydanticModelAdapter):
    def is_model_type(self, value: Any) -> bool:
        """A route may also answer with one of several dataclasses."""
        return True

    def json_schema(self, model: Any, **settings: Any) -> dict[str, Any]:
        return TypeAdapter(model).json_schema(schema_generator=_DocumentSchemas, **settings)


class Answers(Response):
    """What a route answers: a document or a file, or else a refusal with any status from 400 to 499."""

    def __init__(self, status: int, document: Any, media_type: str) -> None:
        super().__init__(**{f"HTTP_{status}": document})
        self.status, self._media_type = status, media_type

    def generate_spec(self, *settings: Any, **named: Any) -> dict[str, Any]:
        answer, refusal = super().generate_spec(*settings, **named).values()
        return {
            str(self.status): {"content": {self._media_type: {}}} | answer,
            "4XX": refusal | {"description": "Why the request was refused."},
        }
