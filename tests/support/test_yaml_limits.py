import pytest
from ruamel.yaml import YAML

from ted_policy.errors import InputError
from ted_policy.support import yaml_limits


def check(text):
    return list(yaml_limits.within_limits(YAML(typ="safe").parse(text), "file.yml"))


@pytest.mark.parametrize("value, size", [("x" * 63, 1), ("x" * 128, 3), ("[x, {y: z}]", 5)])
def test_only_what_aliases_repeat_is_counted(value, size, monkeypatch):
    text = f"a: &a {value}\nb: *a\nc: *a\n"
    monkeypatch.setattr(yaml_limits, "MAX_REPEATED", 2 * size)
    assert check(text)
    with pytest.raises(InputError, match=r"file\.yml, line 4: aliases repeat"):
        check(text + "d: *a\n")
