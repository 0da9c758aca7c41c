"""Shared code of the Python adapters. Keep this file in the same directory as they are.

An adapter is one function from a fact's text to a finding or None. Any unexpected
condition raises an exception and exits with a non-zero status, so no error allows a fact.
"""

from __future__ import annotations

import argparse
import datetime
import email.utils
import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

PROTOCOL = "dent8.content-check/1"
MAX_RESPONSE_BYTES = 1 << 20
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
DEFAULT_TIMEOUT_MS = 5000
INITIAL_BACKOFF_SECONDS = 0.25
START_TIME = time.monotonic()


class ScanError(Exception):
    """The scan produced no verdict. The message contains neither an API key nor the fact's text."""


def run_adapter(scan_text: Callable[[str], str | None]) -> None:
    """Read one payload from stdin, pass its text to scan_text, and print the verdict."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--taint", action="store_true", help="flag a finding instead of rejecting the fact")
    finding_verdict = "taint" if parser.parse_args().taint else "reject"

    # Libraries log to stdout, where dent8 accepts only the verdict, so redirect it to stderr.
    with os.fdopen(os.dup(1), "w", encoding="ascii") as verdict_output:
        os.dup2(2, 1)
        try:
            finding = scan_text(extract_text(json.load(sys.stdin.buffer)))
        except ScanError as error:
            sys.exit(str(error))
        verdict = {"verdict": "allow"} if finding is None else {"verdict": finding_verdict, "reason": finding}
        print(json.dumps(verdict), file=verdict_output)


def extract_text(payload: dict[str, Any]) -> str:
    """Return every writer-controlled field of payload as plain text."""
    if payload["protocol"] != PROTOCOL:
        raise ScanError(f"unsupported protocol {payload['protocol']!r}; expected {PROTOCOL}")

    subject = payload["subject"]
    value = payload["value"]
    name = f"{subject['kind']}:{subject['key']} {payload['predicate']}"
    if value["kind"] == "json":
        lines = [name, *flatten_json(json.loads(value["json"], parse_int=str, parse_float=str))]
    else:
        lines = [f"{name}: {value.get('text', '')}"]

    lines.append(payload["source"])
    for item in payload["evidence"]:
        lines.append(f"{item['kind']} {item['locator']} {item['summary'] or ''}".rstrip())
    return "\n".join(lines)


def flatten_json(value: object) -> Iterator[str]:
    """Yield value as unescaped lines, with each key on the same line as its value."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{key}: " + "\n".join(flatten_json(item))
    elif isinstance(value, list):
        for item in value:
            yield from flatten_json(item)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


def require_env(name: str) -> str:
    """Return the environment variable name. Raise ScanError if it is empty or not printable."""
    value = os.environ.get(name, "").strip()
    if not value:
        raise ScanError(f"environment variable {name} is not set")
    if not value.isprintable():
        raise ScanError(f"environment variable {name} contains a line break or a control character")
    return value


class NoRedirectHandler(urllib.request.HTTPRedirectHandler):
    """Disables redirects, which would send the API key to another host and drop the request body."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


def build_opener(url: str) -> urllib.request.OpenerDirector:
    """Return an opener for url that follows no redirect and uses no proxy for a loopback host."""
    parts = urllib.parse.urlsplit(url)
    if parts.hostname in LOOPBACK_HOSTS and parts.scheme in ("http", "https"):
        return urllib.request.build_opener(NoRedirectHandler, urllib.request.ProxyHandler({}))
    if parts.scheme != "https":
        raise ScanError(f"service URL has scheme {parts.scheme!r}; it must be https, or http on a loopback host")
    return urllib.request.build_opener(NoRedirectHandler)


def get_remaining_seconds() -> float:
    """Return the time left of the scanner's timeout, which dent8 passes in the environment."""
    timeout_ms = int(os.environ.get("DENT8_CONTENT_CHECK_TIMEOUT_MS") or DEFAULT_TIMEOUT_MS)
    return START_TIME + timeout_ms / 1000 - time.monotonic()


def parse_retry_after(header: str) -> float:
    """Return the delay in seconds of a Retry-After header, a number or an HTTP date, or 0 if it is invalid."""
    try:
        return max(0.0, float(header))
    except ValueError:
        pass

    try:
        retry_time = email.utils.parsedate_to_datetime(header)
    except (TypeError, ValueError):
        return 0.0
    if retry_time.tzinfo is None:
        retry_time = retry_time.replace(tzinfo=datetime.timezone.utc)
    return max(0.0, retry_time.timestamp() - time.time())


def post_json(url: str, headers: dict[str, str], body: dict[str, object]) -> object:
    """POST body to url and return the decoded response. Retry HTTP 429 while the scanner's timeout permits."""
    opener = build_opener(url)
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    backoff_seconds = INITIAL_BACKOFF_SECONDS
    while True:
        try:
            with opener.open(request) as response:
                return json.loads(response.read(MAX_RESPONSE_BYTES))
        except urllib.error.HTTPError as error:
            error.close()
            if error.code != HTTPStatus.TOO_MANY_REQUESTS:
                raise ScanError(f"service returned HTTP {error.code}") from error
            delay_seconds = parse_retry_after(error.headers.get("Retry-After", ""))
        except OSError as error:
            raise ScanError(f"cannot reach the service: {error}") from error
        except ValueError as error:
            raise ScanError("service response is not JSON") from error

        delay_seconds = max(delay_seconds, backoff_seconds)
        if delay_seconds >= get_remaining_seconds():
            raise ScanError(f"service returned HTTP 429; a retry after {delay_seconds:g} s would exceed the timeout")
        time.sleep(delay_seconds)
        backoff_seconds *= 2


def get_boolean(response: Any, *path: str | int) -> bool:
    """Return the boolean at path in response. Raise ScanError if it is missing or has another type."""
    value = response
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        value = None
    if not isinstance(value, bool):
        raise ScanError(f"service response has no boolean field {path[-1]}")
    return value
