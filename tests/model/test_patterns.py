import datetime
import re
from decimal import Decimal
from pathlib import PureWindowsPath
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressrun import ConfigurationError, RenderManifestError
from pressrun.model.patterns import NamePattern, Pattern
from pressrun.model.targets import check_key

AWKWARD = st.sampled_from([*"./\\%: _", "..", "%2F", "CON", "nul", "COM1", "\n"])
VALUES = st.lists(AWKWARD | st.text(max_size=3), max_size=5).map("".join).filter(str.strip)


@given(VALUES, st.sampled_from(["{v}", "{v}.pdf", "a/{v}/b.pdf"]))
def test_any_value_gives_a_safe_name_from_which_it_can_be_read_back(value, pattern):
    name = NamePattern(pattern).fill({"v": value})
    check_key(name)
    assert name.count("/") == pattern.count("/")
    assert unquote(name) == pattern.replace("{v}", value)
    for segment in name.split("/"):
        assert not re.search(r'[<>:"|?*]|[. ]$|^\.', segment)
        assert PureWindowsPath(segment).name.partition(".")[0].rstrip().upper() not in ("CON", "NUL", "COM1")


@pytest.mark.parametrize(
    ("pattern", "value", "name"),
    [
        ("{v}.pdf", "2027/0001", "2027%2F0001.pdf"),
        ("{v}.pdf", "Müller & Söhne 請求書", "Müller & Söhne 請求書.pdf"),
        ("./{v}.pdf", "0033225", "0033225.pdf"),
        ("{v}", 0, "0"),
        ("{v}", Decimal("5.10"), "5.10"),
        ("{v:05}", 42, "00042"),
        ("{v:.2f}", "-0.001", "0.00"),
        ("{v:05}", "42", "00042"),
        ("{v:.2f}", "2.665", "2.67"),
        ("{v:.2}", "2027-01", "20"),
        ("{v:_>4}", "ab", "__ab"),
        ("{v:%d%m%Y}", "1990-03-04", "04031990"),
        ("{v:%Y/%m}", datetime.date(1990, 3, 4), "1990%2F03"),
        ("{v.rows.1}", {"rows": ["a", "b"]}, "b"),
        ("{{{v}}}", "{v}", "{{v}}"),
    ],
)
def test_names(pattern, value, name):
    assert NamePattern(pattern).fill({"v": value}) == name


@pytest.mark.parametrize(
    ("pattern", "value", "cause"),
    [
        ("{w}", 1, "is missing"),
        ("{v.__class__}", "text", "is missing"),
        ("{v}", " ", "is blank"),
        ("{v}", None, "is blank"),
        ("{v}", float("nan"), "is blank"),
        ("{v}", [1], "not a single value"),
        ("{v:05}", "AB", "does not fit"),
        ("{v:%Y}", "04/03/1990", "does not fit"),
    ],
)
def test_a_value_that_cannot_fill_its_place(pattern, value, cause):
    with pytest.raises(RenderManifestError, match=cause):
        Pattern(pattern, "--key").fill({"v": value})


@pytest.mark.parametrize(
    "pattern", ["{", "{}", "{v!r}", "{v:q}", "{v:99999999}", "../{v}", "/{v}", "{v}/", "a?{v}"]
)
def test_an_unusable_pattern_is_refused(pattern):
    with pytest.raises(ConfigurationError, match="--name"):
        NamePattern(pattern)
