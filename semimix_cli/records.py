"""The base of everything that is saved as JSON, and the warning that any layer may raise."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Saved as strict JSON, where an infinite or undefined number is `null`."""

    # Building a schema on first use keeps the records that a command never touches free.
    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="null")


class Notice(Record):
    """A warning: `code` is stable for scripts, `message` is for people."""

    code: str
    message: str
