import time

import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.core.parallel import as_finished


def test_a_cluster_that_stops_is_named():
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        results = as_finished(time.sleep, [0.05] * 1000, cluster.scheduler_address)
        assert next(results) == (0.05, None)
    with pytest.raises(FieldmapError, match="has stopped"):
        list(results)
