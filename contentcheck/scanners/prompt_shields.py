#!/usr/bin/env python3
"""Scan a fact with Azure Prompt Shields. Requires AZURE_CONTENT_SAFETY_ENDPOINT and AZURE_CONTENT_SAFETY_KEY."""

from __future__ import annotations

import adapter

# The service accepts 10,000 characters per field. Half of that is valid even if it counts UTF-16 code units.
CHUNK_CHARS = 5_000
OVERLAP_CHARS = 500


def scan_text(text: str) -> str | None:
    endpoint = adapter.require_env("AZURE_CONTENT_SAFETY_ENDPOINT").rstrip("/")
    headers = {"Ocp-Apim-Subscription-Key": adapter.require_env("AZURE_CONTENT_SAFETY_KEY")}
    for start in range(0, max(len(text) - OVERLAP_CHARS, 1), CHUNK_CHARS - OVERLAP_CHARS):
        # A fact can contain a direct or an indirect injection, so submit it as both a prompt and a document.
        chunk = text[start : start + CHUNK_CHARS]
        response = adapter.post_json(
            endpoint + "/contentsafety/text:shieldPrompt?api-version=2024-09-01",
            headers,
            {"userPrompt": chunk, "documents": [chunk]},
        )
        if adapter.get_boolean(response, "userPromptAnalysis", "attackDetected"):
            return "Azure Prompt Shields detected a prompt attack"
        if adapter.get_boolean(response, "documentsAnalysis", 0, "attackDetected"):
            return "Azure Prompt Shields detected a document attack"
    return None


if __name__ == "__main__":
    adapter.run_adapter(scan_text)
