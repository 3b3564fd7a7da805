import shlex

from support.runs import cli, counts, keyframes, report_of, run


def test_every_combination_is_shown_and_the_summary_is_left_alone(page, archive, out):
    run(archive, out)
    before = (out / "videos/a.mp4/summary.json").read_bytes(), list(out.glob("cache/*/decode.*"))
    varied = "--vary", "method=story", "--vary", "keyframes=1,auto,4", "--vary", "method=uniform,story"
    result = report_of("compare", archive / "a.mp4", "--out", out, *varied)
    assert [len(trial["times_s"]) for trial in result["trials"]] == [1, 3, 4, 1, 2, 4]
    assert result["trials"][0]["fidelity"] < result["trials"][1]["fidelity"]
    assert ((out / "videos/a.mp4/summary.json").read_bytes(), list(out.glob("cache/*/decode.*"))) == before
    page.resize(360, 700)
    page.open(f"file://{result['page']}")
    assert page.pictures("main img") == 15
    lines = "(cell) => { const text = new Range(); text.selectNodeContents(cell); return text.getClientRects().length }"
    assert set(page.evaluate(f"[...document.querySelectorAll('td + td')].map({lines})")) == {1}


def test_the_page_says_what_was_held_fixed_and_its_command_applies_a_choice(page, archive, out):
    video = (archive / "a.mp4").rename(archive / "it's [1] $(a).mp4")
    run(archive, out)
    result = report_of("compare", video, "--out", out, "--method", "uniform", "--vary", "keyframes=5,6")
    page.open(f"file://{result['page']}")
    page.says("summary", "Held fixed: method=uniform")
    cli(*shlex.split(page.find("#trial-2 code").text)[1:])
    assert counts(run(archive, out)) == {"up_to_date": 3}
    assert [len(each) for each in keyframes(out).values()] == [2, 6, 4]
