import gymnasium
import numpy as np
import pytest
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.utils.env_checker import check_env

from immunoorg import MalformedError

ID = "immunoorg.gym:ImmunoOrg-v0"
WAIT = np.zeros(3, np.int64)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [1, 4])
def test_gymnasiums_checker_passes(level):
    check_env(gymnasium.make(ID, difficulty=level).unwrapped)


def test_waiting_earns_what_idle_does(baseline):
    env = gymnasium.make(ID, difficulty=2)
    env.reset(seed=2**41)
    rewards, done = [], False
    while not done:
        _, reward, done, _, _ = env.step(WAIT)
        rewards.append(reward)
    assert sum(rewards) == baseline("idle", 2, 2**41)
    with pytest.raises(ResetNeeded):
        env.step(WAIT)


def test_each_row_of_a_batch_is_the_single_environment_and_its_mask_is_right():
    envs, single = gymnasium.make_vec(ID, 200, difficulty=1), gymnasium.make(ID).unwrapped
    refused, row = envs.feature_names.index("refused"), 150
    envs.action_space.seed(0)
    seen, info = envs.reset(seed=1000)
    alone, done, compared = single.reset(seed=1000 + row)[0], np.zeros(200, bool), True
    for _ in range(120):
        assert seen in envs.observation_space
        assert (envs.action_masks()[:, :32] == info["action_mask"].any(axis=2)).all()
        compared = compared and not done[row]
        actions, was_done = envs.action_space.sample(), done
        legal = info["action_mask"][np.arange(200), actions[:, 0], actions[:, 1]]
        if compared:
            assert (alone == seen[row]).all()
            alone, reward, *_ = single.step(actions[row])
        seen, rewards, done, _, info = envs.step(actions)
        assert not compared or reward == rewards[row]
        assert (seen[~was_done, refused] != legal[~was_done]).all()
        assert not seen[was_done, envs.feature_names.index("time")].any()
        assert not rewards[was_done].any()
    assert not compared


def test_a_reset_mask_leaves_the_rest():
    envs = gymnasium.make_vec(ID, 2)
    first, _ = envs.reset(seed=[7, 7])
    stepped, *_ = envs.step([WAIT, WAIT])
    after, _ = envs.reset(seed=7, options={"reset_mask": np.array([True, False])})
    assert (after == [first[0], stepped[1]]).all()
    assert (first[0] != stepped[0]).any()


def test_a_reset_refuses_what_it_would_misread():
    envs = gymnasium.make_vec(ID, 4)
    for wrong in ({"options": {"reset_mask": [3]}}, {"options": {"difficulty": 4}}, {"seed": [1]}, {"seed": 1.7}):
        with pytest.raises((ValueError, TypeError)):
            envs.reset(**wrong)
    some, _ = envs.reset(seed=[None, 8, None, None])
    assert (some[1] == envs.reset(seed=7)[0][1]).all()
    envs.close()
    envs.reset()
    assert not envs.closed


def test_mistakes_say_what_is_wrong():
    for arguments, cause in (({"difficulty": 5}, "level 5"), ({"family": "x"}, "family"), ({"num_envs": 0}, "1 to")):
        with pytest.raises(MalformedError, match=cause):
            gymnasium.make_vec(ID, **arguments)
    envs = gymnasium.make_vec(ID, 1)
    with pytest.raises(ResetNeeded):
        envs.step([WAIT])
    envs.reset()
    for actions in ([[256, 0, 0]], [[0, -1, 0]], [[0.5, 0, 0]], [0, 0, 0]):
        with pytest.raises(InvalidAction):
            envs.step(actions)


def test_a_forked_child_plays_its_own_episodes(forked):
    env = gymnasium.make(ID)
    env.reset(seed=1)

    def in_child():
        with pytest.raises(ResetNeeded):
            env.step(WAIT)
        env.reset(seed=1)
        return env.step(WAIT)[0].tolist()

    assert forked(in_child) == env.step(WAIT)[0].tolist()
