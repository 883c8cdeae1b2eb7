import re

import pytest

from tests.support import ROOT

PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(spark, page, tmp_path, capsys):
    scope = {"spark": spark}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(example.replace('"out/', f'"{tmp_path}/'), scope)
    assert capsys.readouterr().out
