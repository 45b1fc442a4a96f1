"""HTML pages that need no other file."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from string import Template
from typing import Any, Sequence


def fill_page(template: Path, styles: Sequence[Path], scripts: Sequence[Path], data: Any) -> str:
    """Return the template with the styles, the scripts and the data filled in.

    It has $style, $script, $data, and $style_hash and $script_hash for its security policy.
    """
    style, script = _joined(styles), _joined(scripts)
    # Without a "<", no text can end the element that holds the data. The scripts set only text.
    document = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_joined([template])).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=document,
    )


def _joined(files: Sequence[Path]) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
