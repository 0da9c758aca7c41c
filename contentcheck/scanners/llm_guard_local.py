#!/usr/bin/env python3
"""Scan a fact with LLM Guard's prompt-injection model. Requires llm-guard, and so Python 3.10 to 3.12."""

from __future__ import annotations

import adapter


def scan_text(text: str) -> str | None:
    # Import after run_adapter has redirected stdout, because the library logs to it.
    try:
        from llm_guard.input_scanners import PromptInjection  # type: ignore[import-not-found, unused-ignore]
    except ImportError as error:
        raise adapter.ScanError(f"{error}: run this adapter with a Python that has llm-guard") from error

    # By default the model reads only the first 512 tokens.
    _, is_valid, risk = PromptInjection(match_type="chunks").scan(text)
    return None if is_valid else f"LLM Guard detected a prompt injection (risk {risk})"


if __name__ == "__main__":
    adapter.run_adapter(scan_text)
