import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsum_core.engine.recipe import recipe_for
from vsum_core.engine.registry import registry
from vsum_core.errors import UsageError
from vsum_core.settings import toml
from vsum_core.settings.config import Config, Rule, Scope

DECLARED = registry().parameters


def parse(content):
    return toml.parse(content, "c.toml", DECLARED.checked)


@pytest.mark.parametrize("saved_as", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_toml_reads_the_same_with_a_byte_order_mark_and_crlf(saved_as):
    content = saved_as('method = "sparse"\n[segment]\npenalty = 2\n').encode()
    assert parse(content).choices == {"method": "sparse", "segment.penalty": 2.0}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[segment]\npenalty = \n", r"c.toml: .*line 2"),
        (b"[segment]\npenalti = 2\n", "no parameter segment.penalti; the nearest is segment.penalty"),
        (b"penalty = 2\n", "the nearest is segment.penalty"),
        (b"[segment]\npenalty = -1\n", "segment.penalty cannot be -1"),
        (b"[segment]\npenalty = nan\n", "segment.penalty cannot be nan"),
        (b'[render]\nformats = ["gif"]\n', "render.formats cannot be 'gif'.*'sheet'"),
        ("method = 'story'".encode("utf-16"), "not UTF-8"),
        (b'[videos."talks/*"]\nkeyframes = 2\n', r"in a table \[\[videos\]\]"),
        (b"[[videos]]\nkeyframes = 2\n", "needs include"),
        (b"[[videos]]\ninclude = 2024\n", "takes a pattern or a list"),
        (b'[[videos]]\ninclude = "a"\nsegment.penalti = 2\n', "the nearest is segment.penalty"),
        (b'[[videos]]\ninclude = "a"\ndecode.extensions = ["mp4"]\n', "for a whole archive"),
    ],
)
def test_a_mistake_is_named(content, message):
    with pytest.raises(UsageError, match=message):
        parse(content)


@pytest.mark.parametrize("value", ['["vtt", "csv"]', "vtt,csv", "[vtt,csv]"])
def test_a_list_may_be_toml_or_bare_words(value):
    assert DECLARED.checked(dict([toml.parse_assignment(f"render.formats={value}")])) == {
        "render.formats": ["vtt", "csv"]
    }


CHOICES = st.fixed_dictionaries(
    {},
    optional={
        "segment.penalty": st.floats(0, 1e6),
        "keyframes": st.none() | st.integers(1, 2000),
        "method": st.sampled_from(list(registry().methods)),
    },
)
PATTERNS = st.lists(st.sampled_from(["a", "b", "*.mov", 'Été "x"']), max_size=2).map(tuple)
SCOPES = st.builds(Scope, PATTERNS, PATTERNS)
CONFIGS = st.builds(
    Config, CHOICES, st.lists(st.builds(Rule, SCOPES.filter(Scope().__ne__), CHOICES), max_size=3).map(tuple)
)
VIDEOS = ["a/x.mp4", "a/b/x.mov", "b/x.mp4", "x.mov", "x.mp4"]


@given(CONFIGS)
def test_printed_and_saved_settings_read_back_the_same(config):
    for content in (toml.commented(config, DECLARED).encode(), toml.dump(config)):
        for video in VIDEOS:
            assert DECLARED.defaults | parse(content).of(video) == DECLARED.defaults | config.of(video)


@given(CONFIGS, CONFIGS)
def test_the_options_of_a_run_win_over_every_saved_table(saved, asked):
    assert all(saved.overridden(asked).of(video) == saved.of(video) | asked.of(video) for video in VIDEOS)


@given(CONFIGS, CHOICES, SCOPES.filter(Scope().__ne__))
def test_saving_for_some_videos_changes_those_alone_and_saving_again_adds_nothing(saved, choices, scope):
    updated = saved.updated(Config(choices), scope)
    assert all(updated.of(video) == saved.of(video) | (choices if video in scope else {}) for video in VIDEOS)
    assert updated.updated(Config(choices), scope) == updated


def test_every_parameter_is_used_by_some_method_and_is_explained():
    recipes = [
        recipe_for({"method": method, "features.families": ["quality"], "searchable": True})
        for method in registry().methods
    ]
    keyed = {name for name, owner in DECLARED.owners.items() if owner.is_keyed}
    assert {name for recipe in recipes for name in recipe.used} == keyed
    assert all(DECLARED.field(name).description for name in DECLARED.defaults)
