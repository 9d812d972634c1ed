"""The docs' examples run, and their links lead somewhere."""

import re

import pytest

from scalesweep.config.keys import Config, Measure, ReportConfig, sweep_model
from scalesweep.identity.sources import built_in_studies
from scalesweep.worker.function.inspection import SweepResolver, load
from scalesweep.worker.function.questions import Describe
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *ROOT.glob("docs/*.md")]
EXAMPLES = [
    pytest.param(example, marks=[pytest.mark.system] * ("_grad" in example))
    for page in ("libraries", "race", "forecasts")
    for example in re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_library_example_prints_what_its_comment_says(example, capsys, opencl_device):
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w-]", "", text.replace(" ", "-")) for text in headings]


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 21_000


def test_every_key_and_parameter_is_documented():
    keys = {
        key
        for model in (Config, Measure, ReportConfig, sweep_model())
        for key in model.model_fields
    }
    resolvers = [SweepResolver(load(study), Describe(study=study)) for study in built_in_studies()]
    parameters = {name for resolver in resolvers for name in resolver.parameters}
    for names, page in ((keys, "config/README.md"), (parameters, "docs/studies.md")):
        assert [name for name in names if f"| `{name}` |" not in (ROOT / page).read_text()] == []
