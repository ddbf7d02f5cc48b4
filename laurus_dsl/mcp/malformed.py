"""Replies to messages that the SDK cannot read, so that no sender waits for ever."""

import json
import re
from contextlib import suppress

from mcp import types

from laurus_dsl.nesting import NestingError, parse_json

LARGEST_MESSAGE = 128 * 2**20
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]+|.', re.DOTALL)
_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,20}|0|"[ !#-\[\]-~]*")'
# Clients write the id before the first nested value, or after the last.
_LEADING_ID = re.compile(rb"\s*\{[^][{}]*?" + _ID + rb"\s*,")
_TRAILING_ID = re.compile(_ID + rb"[^][{}]*\}\s*\Z")


def refusal(line: bytes) -> bytes | None:
    """The error that answers `line`. A blank line, a notification or a response gets none."""
    text = line.decode(errors="replace")
    if not text.strip():
        return None
    reason = "it must be JSON-RPC 2.0, in valid Unicode, with `params` as an object"
    try:
        # This parser takes what the SDK's refuses, such as half of a surrogate pair.
        message = parse_json(text, json.loads)
    except NestingError as error:
        return _invalid(_id_of(_envelope(text)), str(error))
    except ValueError as error:
        return _error(None, types.PARSE_ERROR, f"Parse error: the line is not JSON ({error}).")
    match message:
        case list():
            reason = "MCP has no batches, so send each message on a line of its own"
        case {"method": str(), "id": _} if _id_of(message) is None:
            reason = "`id` must be a string or an integer"
        case {"method": str(), "id": _}:
            pass
        case {"method": str()} | {"result": _} | {"error": _}:
            return None
        case _:
            reason = "it must be an object with a `method`"
    return _invalid(_id_of(message), reason)


def too_large(head: bytes, tail: bytes) -> bytes:
    """The error for a message of which only the two ends were kept."""
    found = _LEADING_ID.match(head) or _TRAILING_ID.search(tail)
    reason = f"a message may have at most {LARGEST_MESSAGE >> 20} MiB, so send it in parts"
    return _invalid(json.loads(found[1]) if found else None, reason)


def _id_of(message: object) -> str | int | None:
    id = message.get("id") if isinstance(message, dict) else None
    return id if type(id) in (str, int) else None


def _invalid(id: str | int | None, reason: str) -> bytes:
    return _error(id, types.INVALID_REQUEST, f"Invalid request: {reason}.")


def _error(id: str | int | None, code: int, message: str) -> bytes:
    reply = {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}
    return json.dumps(reply).encode()


def _envelope(text: str) -> object:
    """The top level of a message too deep to parse: `{"id": 1, "params": {}}`."""
    depth, kept = 0, []
    for token in _JSON_TOKEN.finditer(text):
        depth -= token[0] in "]}"
        if depth <= 1:
            kept.append(token[0])
        depth += token[0] in "[{"
    with suppress(ValueError):
        return parse_json("".join(kept), json.loads)
    return None
