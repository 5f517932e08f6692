"""What a task sends back from another process: its result or error, and what it logged."""

import logging
import pickle
from dataclasses import dataclass
from typing import Any

#: The settings that keep a task's own tasks in its process.
IN_A_TASK = {"TASK_PROCESSES": 1, "DASK_ADDRESS": ""}


@dataclass(slots=True)
class Outcome:
    result: Any = None
    error: BaseException | None = None
    #: The logger's name, the level and the text of each message.
    messages: tuple[tuple[str, int, str], ...] = ()


def unpack(reply: bytes, logged: set[tuple[str, int, str]]) -> Any:
    """Log the messages that are not yet in `logged`. Then return the result, or raise the error."""
    outcome: Outcome = pickle.loads(reply)
    for message in outcome.messages:
        if message not in logged:
            logged.add(message)
            name, level, text = message
            logging.getLogger(name).log(level, "%s", text)
    if outcome.error is not None:
        raise outcome.error
    return outcome.result
