import pytest

from support.models import torch
from textgauge.metrics.neural import products as module
from textgauge.metrics.neural.products import fast_products

linear = torch.nn.functional.linear


@pytest.mark.parametrize("kind", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("rows", [0, 1, 7])
def test_products_are_unchanged(kind, rows):
    torch.manual_seed(0)
    inputs, weight = torch.randn(2, rows, 10, dtype=kind)[..., ::2], torch.randn(6, 5, dtype=kind)
    bias = torch.randn(6, dtype=kind)

    def products():
        return [
            linear(inputs, weight, bias),
            linear(inputs, weight[1:4], None),
            linear(inputs, weight[::2], bias[::2]),
            linear(inputs[..., :3], weight[::2, ::2], bias[3:]),
            linear(weight[0], weight, bias),
            torch.addmm(bias, inputs[0], weight.T.contiguous()),
            torch.addmm(bias[:1], inputs[0], weight.T),
            torch.addmm(bias, inputs[0], weight.T, beta=2),
        ]

    with fast_products(torch.device("cpu")):
        found = products()
    torch.testing.assert_close(found, products())


@pytest.mark.parametrize(
    "changed",
    [
        lambda *operands: torch.ops.mkldnn.no_such_operator(*operands),
        lambda *operands: torch.ops.aten.linear(*operands, "another argument"),
        lambda *operands: linear(*operands) + 1,
    ],
)
def test_a_release_that_changes_the_private_operator_gets_the_usual_one(monkeypatch, changed):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(module, "_works", module._works.__wrapped__)
    monkeypatch.setattr(module, "_linear", changed)
    with fast_products(torch.device("cpu")):
        found = linear(torch.ones(1, 2), torch.ones(1, 2), None)
    assert found.item() == 2


def test_layers_on_another_device_are_left_alone():
    weight = torch.ones(3, 2, device="meta")
    with fast_products(torch.device("cpu")):
        assert linear(weight, weight, None).is_meta
