#!/usr/bin/env python3
"""Scan a fact with a Rebuff server that you host. Requires REBUFF_URL and REBUFF_API_KEY."""

from __future__ import annotations

import adapter


def scan_text(text: str) -> str | None:
    response = adapter.post_json(
        adapter.require_env("REBUFF_URL").rstrip("/") + "/api/detect",
        {"Authorization": "Bearer " + adapter.require_env("REBUFF_API_KEY")},
        # Rebuff's own client sends hexadecimal in userInputBase64, despite the field's name.
        {"userInput": text, "userInputBase64": text.encode().hex()},
    )
    return "Rebuff detected a prompt injection" if adapter.get_boolean(response, "injectionDetected") else None


if __name__ == "__main__":
    adapter.run_adapter(scan_text)
