import re

from lib.paths import SOURCES


def test_imports_follow_the_order_that_the_manual_gives():
    page = (SOURCES / "book/code.md").read_text("utf-8")
    rows = [re.findall(r"`(\w+)", row) for row in re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)]
    layer = {name: number for number, names in enumerate(rows) for name in names} | {"__init__": 0}
    for path in (SOURCES / "lib").rglob("*.py"):
        own = path.relative_to(SOURCES / "lib").parts[0].removesuffix(".py")
        for imported in re.findall(
            r"^\s*(?:from|import) lib\.(\w+)", path.read_text("utf-8"), re.MULTILINE
        ):
            assert layer[imported] <= layer[own], f"{path} imports lib.{imported}"
