from scalesweep.present import sections


def test_byte_code_that_another_process_is_writing_is_no_source_of_the_report(
    tmp_path, monkeypatch
):
    sources = [tmp_path / "present/page.py", tmp_path / "present/templates/page.css"]
    for path in [*sources, tmp_path / "present/__pycache__/page.cpython-311.pyc.140545674"]:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    monkeypatch.setattr(sections, "PACKAGE", tmp_path)
    assert sections.report_sources() == sources
