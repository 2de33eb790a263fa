"""Forms for the model's replies that are known only at run time."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, RootModel, create_model, field_validator


def one_of(name: str, choices: Sequence[str]) -> type[BaseModel]:
    fields: dict[str, Any] = {name: (Literal[tuple(choices)], ...)}
    return create_model("Choice", **fields)


def form_of(schema: dict[str, Any]) -> type[RootModel[Any]]:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    validator = Draft202012Validator(schema, registry=Registry())  # the default one would fetch a $ref

    class Form(RootModel[Any]):
        @classmethod
        def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
            return schema

        @field_validator("root")
        @classmethod
        def _fits(cls, value: Any) -> Any:
            try:
                for fault in validator.iter_errors(value):
                    raise ValueError(fault.message[:200])
            except Unresolvable, RecursionError:
                raise ValueError("the schema has a $ref that does not lead to a part of it") from None
            return value

    return Form
