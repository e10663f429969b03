"""The shared training loop."""

import pytest
import torch
from torch import nn

from fieldmap.training import loop


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_muon_is_used_only_where_it_is_fast_and_either_way_the_network_learns(has_bfloat16, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "has_bfloat16", lambda: has_bfloat16)
    torch.manual_seed(0)
    pictures = torch.randn(4, 16, 4, 4).to(loop.device())

    def loss(network, rng=None):
        return (network(pictures) - pictures).float().square().mean()

    network = loop.fit(nn.Conv2d(16, 16, 1), loss, 120, tmp_path / "saved.pt", rate=0.05, muon=True)
    assert loss(network) < 0.1
    assert ("muon" in torch.load(tmp_path / "saved.pt")) == has_bfloat16
