from agreement import Agreement

from kws import Detection


def test_agreement_counts_each_event_once_and_every_stray_against_it():
    ours = [Detection(*event, 1) for event in [("go", 1.1), ("go", 1.2), ("up", 3), ("no", 5)]]
    theirs = [Detection(*event, 1) for event in [("go", 1.2), ("on", 3), ("no", 5.2)]]
    assert Agreement.of(ours, theirs) == Agreement(shared=1, events=6)
