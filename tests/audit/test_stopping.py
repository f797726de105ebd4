import pytest

from shoreup.audit import Trial, advise


@pytest.mark.parametrize(
    ("trials", "more", "reason"),
    [
        ([(20, 5, 0)], True, "there are 20"),
        ([(40, 10, 15), (40, 8, 9), (40, 4, 5)], True, "5 of the last 40"),
        ([(40, 10, 15), (20, 0, 0), (20, 1, 0)], False, "foresaw all of the last 40"),
        ([(400, 200, 90), (100, 5, 1)], False, "adds little"),
        ([(900, 480, 90), (40, 40, 40)], True, "40 of the last 40"),
        ([(900, 500, 90), (40, 20, 18)], True, "still learning"),
        ([(40, 0, 3), (40, 0, 0), (40, 0, 0)], True, "found this class yet"),
        ([(200, 0, 3), (200, 0, 0)], False, "may not hold it"),
    ],
)
def test_advice(trials, more, reason):
    advice = advise("cat", [Trial(*trial) for trial in trials])
    assert advice.more == more
    assert reason in advice.reason
