import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsum_core import config
from vsum_core.errors import UsageError
from vsum_core.methods import METHODS, recipe_for
from vsum_core.settings import DEFAULTS, OPERATIONAL, Settings


@pytest.mark.parametrize("saved_as", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_toml_reads_the_same_with_a_byte_order_mark_and_crlf(saved_as):
    content = saved_as('method = "sparse"\n[segment]\npenalty = 2\n').encode()
    assert config.from_toml(content, "c.toml") == {"method": "sparse", "segment.penalty": 2.0}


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
    ],
)
def test_a_mistake_is_named(content, message):
    with pytest.raises(UsageError, match=message):
        config.from_toml(content, "c.toml")


@pytest.mark.parametrize("value", ['["vtt", "csv"]', "vtt,csv", "[vtt,csv]"])
def test_a_list_may_be_toml_or_bare_words(value):
    assert config.checked(dict([config.parse_assignment(f"render.formats={value}")])) == {
        "render.formats": ["vtt", "csv"]
    }


@given(st.floats(0, 1e6), st.none() | st.integers(1, 2000), st.sampled_from(list(METHODS)))
def test_printed_and_saved_settings_read_back_the_same(penalty, count, method):
    choices = {"segment.penalty": penalty, "keyframes": count, "method": method}
    settings = config.settings_from(choices)
    for content in (config.commented_toml(settings).encode(), config.to_toml(choices)):
        assert config.settings_from(config.from_toml(content, "")) == settings


def test_every_parameter_is_used_by_some_method_and_is_explained():
    used = {name for method in METHODS for name in recipe_for(Settings(method=method)).used}
    assert (
        used | set(OPERATIONAL)
        == set(DEFAULTS)
        == {name for name, field, _ in config.parameters() if field.description}
    )
