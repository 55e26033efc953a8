"""From notebooks to a rendered book."""

import sys

# If it can, jsonschema imports this and spends two seconds on grammars that no notebook needs.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
