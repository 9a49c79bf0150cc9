import re

from support.command import ROOT


def test_the_parallel_device_prints_what_the_page_says(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)

    exec(f"import tfc\n{code}", {})

    assert capsys.readouterr().out == code.rpartition("  # ")[2]
