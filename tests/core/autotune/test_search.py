"""The strategy, on synthetic times, on recorded grids, and on the simulator's own captures."""

import random
from itertools import product
from math import log2, prod

import pytest

from benchmarks.tuning import Grid
from viewer.core.autotune.failures import Failures
from viewer.core.autotune.search import Search
from viewer.core.autotune.trial import Attempt, BaseRun, Setting, SettingKind, Trial
from viewer.core.model.trials import TrialOrigin, TrialStatus

OVERFLOW = "OP ADD[1] in/output total size [198656] exceeds MEM_UB size [196608]!"
OPTIONS = ("vec_nbuffer_setting", "cube_nbuffer_setting", "cube_l1_reuse_setting")


def variables(**values):
    listed = {Setting(SettingKind.VARIABLE, None, name): tuple(map(str, each)) for name, each in values.items()}
    return BaseRun(tuple(listed), listed)


def vector(line, *sides, file="kernel.py"):
    return Setting(SettingKind.VECTOR_TILE, sides, file=file, line=line)


def cube(line, m, k, n, file):
    return Setting(SettingKind.CUBE_TILE, ((m, m), (k, k), (n, n)), file=file, line=line)


def trial(number, choice, outcome, capture=None, origin=TrialOrigin.SEARCH, driven=()):
    """The outcome is a time, a cause of failure, or a status."""
    if isinstance(outcome, str):
        attempt = Attempt(TrialStatus.FAILED, cause=outcome)
    elif isinstance(outcome, TrialStatus):
        attempt = Attempt(outcome)
    else:
        attempt = Attempt(TrialStatus.OK, round(outcome), capture=capture)
    return Trial(number, choice, origin, (attempt,), frozenset(driven))


def searched(base, outcome_of, count=40, seed=0):
    search, trials = Search(base, seed), [trial(0, {}, outcome_of({}))]
    while len(trials) <= count and (proposal := search.propose(trials, count + 1 - len(trials))):
        trials.append(trial(len(trials), proposal.choice, outcome_of(proposal.choice)))
    return trials


def bowl(choice):
    """10 µs where the variables are 2, 32, 8 and 64, and 16 µs with none set."""
    best = {"A": 2, "B": 32, "C": 8, "D": 64}
    steps = [log2(int(value) / best[setting.name]) for setting, value in choice.items()]
    return 10_000 * (1 + 0.1 * sum(step**2 for step in steps)) if choice else 16_000


POWERS = [2**power for power in range(8)]
LARGE = variables(A=POWERS, B=POWERS, C=POWERS, D=POWERS)


def test_a_small_space_is_tried_in_full_and_once_even_where_it_fails():
    base = variables(A=[1, 2, 4], B=["on", "off", "nan"])
    trials = searched(base, lambda choice: OVERFLOW if "2" in choice.values() else 1000)
    assert sorted(tuple(each.choice.values()) for each in trials[1:]) == sorted(product(*base.variables.values()))


def test_the_base_is_not_tried_again():
    setting = Setting(SettingKind.VARIABLE, "2", "A")
    trials = searched(BaseRun((setting,), {setting: ("1", "2")}), lambda _choice: 1000)
    assert [each.choice for each in trials] == [{}, {setting: "1"}]


def test_a_search_that_is_resumed_goes_the_same_way_and_another_seed_does_not():
    trials = searched(LARGE, bowl, 8)
    assert Search(LARGE, 0).propose(trials[:7], 2).choice == trials[7].choice
    assert [each.choice for each in searched(LARGE, bowl, 8, seed=1)] != [each.choice for each in trials]


def test_the_bottom_of_a_noisy_bowl_is_found_among_4096_points():
    """Only nine points are within 10%, so 40 random ones would hold one of them one time in twelve."""
    noise = random.Random(0)
    trials = searched(LARGE, lambda choice: bowl(choice) * noise.gauss(1, 0.03))
    assert bowl(min(trials, key=lambda each: each.time_ns).choice) <= 11_000


def test_numbers_are_ordered_by_value_however_they_are_listed():
    values = random.Random(0).sample(range(1, 201), 200)
    trials = searched(variables(A=values), lambda choice: 1000 + 30 * abs(int(*choice.values()) - 137), 12)
    assert min(each.time_ns for each in trials) <= 1000 + 30 * 3


@pytest.mark.parametrize("name", ["attention", "matmul", "softmax"])
def test_a_recorded_grid_comes_within_5_percent(samples, name):
    grid = Grid(samples / "tuning" / "grids" / f"{name}.csv")
    assert max(grid.trials_to_get_close(Search(grid.base, seed)) for seed in range(5)) <= 35


def test_dozens_of_tile_calls_gain_though_no_capture_describes_them():
    calls = [vector(line, 8, 256) for line in range(30)]
    options = [Setting(SettingKind.PASS_OPTION, None, name, kernel=str(n)) for name in OPTIONS for n in range(15)]

    def time_ns(choice):
        return sum(1e8 / prod(choice.get(call, call.given)) for call in calls)

    trials = searched(BaseRun((*calls, *options)), time_ns, 8)
    assert min(each.time_ns for each in trials) < 0.6 * time_ns({})


def ruled_out(trials, call, *tiles):
    space = Search(BaseRun((call,)), 0).space(trials)
    return [bool(Failures(space, trials).rule_out(space.point({call: tile})[None])[0]) for tile in tiles]


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [(OVERFLOW, [True, True, False, False]), ("exit status 1", [True, False, False, False])],
)
def test_only_an_overflow_rules_out_larger_tiles(outcome, expected):
    call = vector(1, 8, 256)
    trials = [trial(0, {}, 1000), trial(1, {call: (16, 512)}, outcome)]
    assert ruled_out(trials, call, (16, 512), (32, 512), (32, 256), (8, 1024)) == expected


def test_a_timeout_rules_out_smaller_tiles_unless_one_has_counted():
    call = vector(1, 8, 256)
    slow, hung = (trial(1, {call: tile}, TrialStatus.TIMEOUT) for tile in ((4, 512), (16, 512)))
    assert ruled_out([trial(0, {}, 1000), slow], call, (4, 256), (8, 512)) == [True, False]
    assert ruled_out([trial(0, {}, 1000), hung], call, (4, 256), (8, 512)) == [False, False]


def test_a_tile_that_a_variable_drives_is_left_alone():
    call, rows = vector(1, 8, 256), Setting(SettingKind.VARIABLE, None, "ROWS")
    base = BaseRun((call, rows), {rows: ("4", "16")})
    trials = [trial(0, {}, 1000), trial(1, {call: (32, 256), rows: "4"}, 500, driven=[call])]
    assert Search(base, 0).propose(trials, 9).choice.keys() == {rows}


@pytest.fixture
def begun(samples):
    """A search that has run its base, which is one of the simulator's recorded runs."""

    def begin(run, *calls):
        options = [Setting(SettingKind.PASS_OPTION, None, name) for name in OPTIONS]
        stitch = Setting(SettingKind.RUNTIME_OPTION, None, "stitch_function_max_num")
        search = Search(BaseRun((*calls, *options, stitch)), 0)
        trials = [trial(0, {}, 60_000, samples / "tuning" / "runs" / run, TrialOrigin.BASE)]
        dimensions = search.space(trials).dimensions
        return search, trials, {each.setting.name or each.setting.line: each.values for each in dimensions}

    return begin


def test_cube_tiles_are_aligned_and_fit_every_buffer(begun):
    tiles = begun("matmul", cube(18, 64, 128, 64, "matmul.py"))[2][18]
    for (m, _), (k, l1_k), (n, _) in tiles:
        assert (m % 16, k % 16, n % 16, l1_k % k) == (0, 0, 0, 0)
        assert max(2 * m * k, 2 * k * n) <= 65_536
        assert 4 * m * n <= 131_072
        assert 2 * (m + n) * l1_k <= 524_288
    assert ((128, 128), (256, 256), (128, 128)) in tiles  # the grid's best
    assert ((128, 128), (128, 512), (176, 176)) in tiles  # 48 tiles, with all of k in L1


def test_vector_tiles_neither_overflow_nor_are_tiny_and_only_their_option_is_offered(begun):
    values = begun("softmax", vector(14, 1, 512, file="softmax.py"))[2]
    assert (32, 512) in values[14]
    assert (64, 512) not in values[14]
    assert min(map(prod, values[14])) >= 256
    assert ((-2, 1), (-1, 4)) in values["vec_nbuffer_setting"]
    assert values["cube_nbuffer_setting"] == values["stitch_function_max_num"] == (None,)


def test_the_first_guess_for_softmax_is_one_of_its_grid_s_best(begun):
    call = vector(14, 1, 512, file="softmax.py")
    search, trials, _values = begun("softmax", call)
    trials.append(trial(1, {call: (2, 512)}, 60_000))  # no new best, so no advice
    rows, columns = search.propose(trials, 30).choice[call]
    assert (16 <= rows <= 32, columns) == (True, 512)


def test_a_call_whose_lines_share_an_earlier_one_s_leaf_changes_with_it(samples, begun):
    file = str(samples / "tuning" / "kernels" / "softmax.py")
    first, second = vector(14, 1, 512, file=file), vector(40, 1, 512, file=file)
    search, trials, _values = begun("softmax", first, second)
    choice = search.propose(trials, 30).choice
    assert choice[first] == choice[second]


def test_the_first_trial_follows_the_advice_on_every_call_that_it_names(begun):
    """The advice on a capture without its source names operators' lines, and not these."""
    file = "attention.py"
    qk, pv = cube(24, 64, 128, 64, file), cube(33, 64, 128, 128, file)
    search, trials, _values = begun("attention", vector(21, 8, 256, file=file), qk, pv)
    proposal = search.propose(trials, 30)
    (m, _), _k, (n, _) = proposal.choice[qk]
    assert proposal.origin is TrialOrigin.ADVICE
    assert m * n > 64 * 64
    trials.append(trial(1, proposal.choice, 70_000, origin=proposal.origin))
    assert search.propose(trials, 29).origin is TrialOrigin.SEARCH


def test_a_side_that_no_operand_has_is_kept(begun):
    call = vector(14, 1, 512, 7, file="softmax.py")
    search, trials, values = begun("softmax", call)
    assert {len(tile) for tile in (*values[14], search.propose(trials, 30).choice[call])} == {3}
