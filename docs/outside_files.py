"""A MkDocs hook: the README is the first page, and files that pages link to join the site."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
_OUTSIDE = re.compile(r"\]\(\.\./([^)#]+)")
_PREFIX = re.compile(r"\]\((\.\./|docs/)")


def on_files(files: Files, config: Any) -> Files:
    pages = ROOT.glob("docs/*.md")
    linked = {path for page in pages for path in _OUTSIDE.findall(page.read_text("utf-8"))}
    sources = {path: path for path in (*linked, "CHANGELOG.md")} | {"index.md": "README.md"}
    for place, path in sources.items():
        files.append(File.generated(config, place, abs_src_path=str(ROOT / path)))
    return files


def on_page_markdown(markdown: str, **context: Any) -> str:
    return _PREFIX.sub("](", markdown)
