"""A few releases of hundreds give what reading them all would."""

import pytest
from packaging.version import Version

from envtriage.wheels.search import Sample, history_of, releases_that_fit

RELEASES = [Version(f"{major}.{minor}.{patch}") for major in range(1, 6) for minor in range(20) for patch in range(4)]


def counted(read):
    opened = []
    return Sample(RELEASES, lambda release: opened.append(release) or read(RELEASES.index(release))), opened


@pytest.mark.parametrize("having", [range(123), range(317, 400), range(1, 400), range(399), range(150, 290)], ids=str)
def test_the_boundaries_are_exact_for_somebody_on_the_oldest_release(having):
    sample, opened = counted(lambda at: "y" if at in having else "n")
    states = history_of(sample, [RELEASES[0]], {})
    assert [at for at, release in enumerate(RELEASES) if states[release] == "y"] == list(having)
    assert len(opened) <= 24


def test_a_change_at_a_major_release_takes_few_probes():
    sample, opened = counted(lambda at: "y" if at < 240 else "n")
    assert history_of(sample, [], {})[RELEASES[239]] == "y"
    assert len(opened) <= 10


def test_a_name_that_was_there_only_briefly_is_found_through_the_projects_pin():
    def works_in(*of_interest):
        states = history_of(counted(lambda at: "y" if at in (301, 302) else "n")[0], of_interest, {})
        return [RELEASES.index(release) for release, state in states.items() if state == "y"]

    assert (works_in(), works_in(RELEASES[301])) == ([], [301, 302])


def test_releases_that_cannot_be_read_count_for_neither_side():
    sample, _ = counted(lambda at: None if at in range(98, 103) else "y" if at < 100 else "n")
    states = history_of(sample, [], {})
    assert (states[RELEASES[97]], states[RELEASES[103]]) == ("y", "n")
    assert {states[release] for release in RELEASES[98:103]} == {"x"}


def test_a_long_stretch_that_cannot_be_read_is_given_up():
    sample, opened = counted(lambda at: None if at in range(20, 380) else "y" if at < 100 else "n")
    states = history_of(sample, [], {})
    assert len(opened) < 30
    assert {states[release] for release in RELEASES[20:380]} == {"x"}


@pytest.mark.parametrize("first", [0, 77, 210, 396])
def test_the_few_releases_that_fit_a_traceback_are_found(first):
    sample, opened = counted(lambda at: [(at - first) // 4 * 7, 0])
    assert releases_that_fit(sample, None) == tuple(RELEASES[first : first + 4])
    assert len(opened) <= 26


def test_a_stated_release_that_fits_is_the_only_one_read():
    sample, opened = counted(lambda at: [0])
    assert releases_that_fit(sample, RELEASES[5]) == (RELEASES[5],) == tuple(opened)
