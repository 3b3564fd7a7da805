"""How to reach a store. Only what is no secret can be said here, since this is shown and stored by Prefect."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from vsum_core.errors import UsageError


class StorageOptions(BaseModel):
    """How to reach a store. Credentials come from the environment, or from the provider's own files."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True)

    endpoint: str | None = None
    """The URL of an S3 or Google Cloud Storage server."""
    profile: str | None = None
    """A profile in the AWS files."""
    region: str | None = None
    """An AWS region."""
    account: str | None = None
    """An Azure storage account."""
    project: str | None = None
    """A Google Cloud project."""
    anonymous: bool = False
    """Send no credentials."""
    requester_pays: bool = False
    """Accept the charges of a requester-pays bucket."""

    @field_validator("endpoint")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^@?\s]+", url):
            raise ValueError("must be an http:// or https:// URL, with no credentials in it")
        return url

    @classmethod
    def checked(cls, values: Mapping[str, Any] | None) -> Self:
        try:
            return cls.model_validate(values or {})
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "extra_forbidden":
                raise UsageError(
                    f"there is no storage option {first['loc'][0]}; there are {', '.join(cls.model_fields)}. "
                    "Credentials come from the environment"
                ) from None
            why = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise UsageError(f"the storage option {first['loc'][0]} {why}") from None


NO_OPTIONS = StorageOptions()
