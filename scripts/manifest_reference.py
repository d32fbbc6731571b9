"""Writes the tables of docs/manifests.md from the JSON Schemas. With --check, only says whether they are current."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TOP = Path(__file__).parents[1]
PAGE = TOP / "docs" / "manifests.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def rows(properties: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, rule in properties.items():
        if rule.get("$ref", "").startswith("#/properties/") or prefix.endswith(".controller."):  # It has its own row.
            continue
        default = f"`{json.dumps(rule['default']).strip(chr(34))}`" if "default" in rule else ""
        yield f"| `{prefix}{key}` | {rule['description']} | {default} |\n"
        for inner, step in ((rule, "."), (rule.get("items"), "[]."), (rule.get("additionalProperties"), ".NAME.")):
            if inner:
                yield from rows(inner.get("properties", {}), prefix + key + step)


def table(kind: str) -> str:
    schema = TOP / "schemas" / f"{'project' if kind == 'project' else 'job'}.schema.json"
    properties = json.loads(schema.read_text("utf-8"))["properties"]
    chosen = {key: rule for key, rule in properties.items() if rule.get("x-kind", "project") == kind}
    return "| key | meaning | default |\n| --- | --- | --- |\n" + "".join(rows(chosen))


if __name__ == "__main__":
    old = PAGE.read_text("utf-8")
    new = GENERATED.sub(lambda block: block[1] + table(block[2]) + block[3], old)
    if "--check" not in sys.argv:
        PAGE.write_text(new, "utf-8")
    elif new != old:
        sys.exit("docs/manifests.md is out of date. Run `python scripts/manifest_reference.py`.")
