import gc

import pytest

from medkeys.system.garbage import rare_collections


def test_the_callers_thresholds_come_back_also_after_an_error():
    before, inside = gc.get_threshold(), []

    @rare_collections()
    def fail():
        inside.append(gc.get_threshold())
        raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert inside[0][0] > before[0]
    assert gc.get_threshold() == before
