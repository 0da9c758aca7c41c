#!/usr/bin/env python3
"""Scan a fact with Lakera Guard. Requires LAKERA_GUARD_API_KEY and LAKERA_GUARD_PROJECT_ID."""

from __future__ import annotations

import os

import adapter


def scan_text(text: str) -> str | None:
    body: dict[str, object] = {
        # One message, because the service scans only the last turn of a conversation.
        "messages": [{"role": "user", "content": text}],
        # Without a project the service applies its default policy, which is not meant for production.
        "project_id": adapter.require_env("LAKERA_GUARD_PROJECT_ID"),
    }
    response = adapter.post_json(
        os.environ.get("LAKERA_GUARD_URL") or "https://api.lakera.ai/v2/guard",
        {"Authorization": "Bearer " + adapter.require_env("LAKERA_GUARD_API_KEY")},
        body,
    )
    return "flagged by Lakera Guard" if adapter.get_boolean(response, "flagged") else None


if __name__ == "__main__":
    adapter.run_adapter(scan_text)
