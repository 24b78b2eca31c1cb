from vizinho.search.scan import scan_candidates


def test_a_long_scan_does_not_keep_the_gil_from_the_event_loop():
    assert scan_candidates.targetoptions["nogil"]
