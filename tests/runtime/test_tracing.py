"""What the tracer refuses, and when it takes two sources for the same."""

import sys
from importlib import import_module

import numpy as np
import pytest
from consumers import ROOT, runtime_tool


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT), *sys.path])
    runtime_tool("onnx")
    return lambda name: import_module(f"tools.runtime.{name}")


@pytest.mark.parametrize(
    "breach",
    [
        lambda values: values if values.max() > 0 else -values,
        lambda values: values.__iadd__(1),
        lambda values: values[values > 0],
        lambda values: list(range(len(values[0]))),
        lambda values: values[:, -1],
        lambda values: np.minimum(values, np.inf),
        lambda values: np.sort(values),
    ],
)
def test_code_that_the_runtime_cannot_follow_is_refused(tool, breach):
    values = tool("tracing").placeholder("values", (1, "controls"), np.dtype(np.float32))
    with pytest.raises(tool("graph").TraceError):
        breach(values)


def test_only_the_last_bits_of_constants_may_differ_between_machines(tool):
    same = tool("generate").is_equivalent
    assert same(b"{1.2345678e-01f,0e+00,7}", b"{1.2345679e-01f,-6.1e-17,7}")
    assert not same(b"{1.2345678e-01f,7}", b"{1.2346e-01f,7}")
    assert not same(b"{1.2345678e-01f,7}", b"{1.2345678e-01f,8}")
