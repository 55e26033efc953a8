"""The one check of a model's settings: against the annotations of its dataclass."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from lib.errors import InputError


def validated(model: Any) -> Any:
    """A copy of the model with each setting checked and converted: to YAML, 1e-3 is text."""
    given = model.get_params(deep=False)
    parts = {key: validated(part) for key, part in given.items() if hasattr(part, "get_params")}
    try:
        return TypeAdapter(type(model)).validate_python(given | parts)
    except ValidationError as error:
        found = error.errors()[0]
        reason = found["msg"].removeprefix("Value error, ")
        if not found["loc"]:  # a rule about several settings names them itself
            raise InputError(f"{reason}.") from None
        raise InputError(f"`{found['loc'][0]}: {found['input']}` is refused. {reason}.") from None
