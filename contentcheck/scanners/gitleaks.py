#!/usr/bin/env python3
"""Scan a fact for secrets with gitleaks, which must be on PATH."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path

import adapter

# gitleaks exits 1 for an error and, by default, for a finding too.
FINDING_EXIT_CODE = 42
# gitleaks skips input whose first bytes are those of a binary file, such as MZ.
PADDING = " " * 512 + "\n"


def scan_text(text: str) -> str | None:
    # Run in an empty directory, so that a tracked .gitleaks.toml cannot disable rules.
    with tempfile.TemporaryDirectory() as directory:
        command = ["gitleaks", "stdin", "--no-banner", "--no-color", "--redact", "--ignore-gitleaks-allow"]
        command += [f"--exit-code={FINDING_EXIT_CODE}", "--report-format=json", "--report-path=report.json"]
        try:
            process = subprocess.run(command, input=(PADDING + text).encode(), cwd=directory, check=False)
        except OSError as error:
            raise adapter.ScanError(f"cannot run gitleaks: {error.strerror}") from error
        if process.returncode == 0:
            return None
        if process.returncode != FINDING_EXIT_CODE:
            raise adapter.ScanError(f"gitleaks exited with status {process.returncode}")
        findings = json.loads(Path(directory, "report.json").read_bytes())
    return "gitleaks matched " + ", ".join(sorted({finding["RuleID"] for finding in findings}))


if __name__ == "__main__":
    adapter.run_adapter(scan_text)
