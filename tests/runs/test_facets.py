"""Which facet a run has, and which runs are one method in several facets."""

import pytest

from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig
from tbdesk.runs.facets import MAX_FACETS, FacetError, check_facets, facets_of, in_order, without_value_message
from tbdesk.runs.methods import methods_of
from tbdesk.workspace.runs import Faceting, Grouping

BY_ENV = Faceting(("env",))


def sweep(hparams_by_name):
    runs = [Run(name, name, name, []) for name in hparams_by_name]
    return runs, {name: RunConfig(hparams) for name, hparams in hparams_by_name.items()}


def methods(hparams_by_name, faceting, **rule):
    runs, configs = sweep(hparams_by_name)
    groups = methods_of(runs, Grouping(**rule, facets=faceting), facets_of(runs, faceting, configs), configs)
    return {name: len(members) for name, members in groups}


def named(form, envs=("Ant", "Ant-v4"), **others):
    """Two algorithms and two seeds in each environment. `others` compute more hyperparameters."""
    settings = [{"algo": algo, "env": env, "seed": seed} for algo in ("ppo", "sac") for env in envs for seed in (1, 2)]
    return {
        form.format(**hparams, group=number // 2, number=number): hparams | {k: f(hparams) for k, f in others.items()}
        for number, hparams in enumerate(settings)
    }


@pytest.mark.parametrize(
    ("form", "rule", "expected"),
    [
        ("{algo}/{env}/seed{seed}", {"all_but_seed": True}, {"ppo": 4, "sac": 4}),
        ("{env}__{algo}__{seed}__1741951160", {"all_but_seed": True}, {"ppo": 4, "sac": 4}),
        ("{algo},env={env},seed={seed}", {"all_but_seed": True}, {"ppo": 4, "sac": 4}),
        ("{algo}/{env}/seed{seed}", {"pattern": "(.*)/seed"}, {"ppo": 4, "sac": 4}),
        ("{algo}/{env}/seed{seed}", {"pattern": "^(...)"}, {"ppo": 4, "sac": 4}),
        ("{algo}/{env}/seed{seed}", {"keys": ("env", "algo")}, {"algo=ppo": 4, "algo=sac": 4}),
        ("{algo}/{env}/seed{seed}", {"keys": ("env",)}, {"all runs": 8}),
        ("job{group}/seed{seed}", {"all_but_seed": True}, {"algo=ppo": 4, "algo=sac": 4}),
        ("job{number}", {"all_but_seed": True}, {"algo=ppo": 4, "algo=sac": 4}),
        ("{algo}_{env}_{seed}", {}, {"ppo_1": 2, "ppo_2": 2, "sac_1": 2, "sac_2": 2}),
    ],
)
def test_a_method_has_one_name_in_all_facets(form, rule, expected):
    assert methods(named(form), BY_ENV, **rule) == expected


def test_settings_that_follow_the_facet_do_not_split_a_method():
    steps = named("job{number}", steps=lambda hparams: len(hparams["env"]))
    assert methods(steps, BY_ENV, all_but_seed=True) == {"algo=ppo": 4, "algo=sac": 4}
    tuned = named("{algo}/{env}/seed{seed}", lr=lambda hparams: len(hparams["env"]) + ord(hparams["algo"][0]))
    assert methods(tuned, BY_ENV, all_but_seed=True) == {"ppo": 4, "sac": 4}


@pytest.mark.parametrize(
    "form", ["{algo}_env{env:.0e}/seed{seed}", "{algo}_{env}/seed{seed}", "e={env}/{algo}/seed{seed}"]
)
def test_a_number_is_found_in_a_name_however_it_is_written(form):
    assert methods(named(form, (0.001, 0.02)), BY_ENV, all_but_seed=True) == {"ppo": 4, "sac": 4}


def test_two_lines_of_one_facet_never_become_one():
    runs = {"a/Ant": {}, "Ant/a": {}, "a/Hopper": {}, "b/Ant": {}, "b/Hopper": {}}
    assert methods(runs, Faceting(pattern="Ant|Hopper")) == {"a/Ant": 1, "Ant/a": 1, "a": 1, "b": 2}


def test_titles_order_and_runs_without_a_value():
    values = [10, "adam", -1, 2.0, 3e-4, "2"]
    runs, configs = sweep({"none": {}} | {f"run{number}": {"env": value} for number, value in enumerate(values)})
    facets = facets_of(runs, BY_ENV, configs)
    titles = ["env = -1", "env = 0.0003", "env = 2", "env = 10", "adam", "(no env)"]
    assert [facet.title for facet in in_order(set(facets.values()))] == titles
    assert without_value_message(runs, BY_ENV, facets) == "1 run has no env; see the facet “(no env)” for none"


@pytest.mark.parametrize(
    ("faceting", "message"),
    [
        (Faceting(("id",)), f"'id' has 5,000 values, and at most {MAX_FACETS} .* split by one of: env$"),
        (Faceting(pattern="[0-9]+"), "has 5,000 values"),
        (Faceting(("evn",)), "no run has the hyperparameter 'evn'; these would work: env$"),
        (Faceting(pattern="run(x?)"), "captures nothing in the runs' names, such as run0, run1"),
    ],
)
def test_a_refusal_says_what_would_work(faceting, message):
    runs, configs = sweep({f"run{number}": {"id": number, "env": number % 3} for number in range(5000)})
    with pytest.raises(FacetError, match=message):
        check_facets(runs, faceting, facets_of(runs, faceting, configs), configs)
