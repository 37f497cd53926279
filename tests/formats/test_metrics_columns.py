"""The cells of a table of metrics decide what its columns mean, and all that is assumed or left out is said."""

import json
from datetime import UTC, datetime

import pytest

import tbdesk
from tests.support.tables import csv_text, curves_of, json_lines, read_table, written


def steps(curve):
    return [step for step, _ in curve]


@pytest.mark.parametrize(
    ("text", "expected", "said"),
    [
        ("epoch,global_step,step,loss\n0,4,4,1\n0,,4,\n1,9,9,2\n", [4, 9], ""),
        ("steps,epoch,loss\n70,1,1\n20,2,1\n90,3,1\n10,4,1\n", [1, 2, 3, 4], ""),
        ("total_steps,current_steps,epoch,loss\n90,10,0.1,1\n90,20,0.2,1\n", [10, 20], "“current_steps” is used"),
        ("EpisodesSoFar,TimestepsSoFar,loss\n1,50,1\n2,90,1\n", [50, 90], "“TimestepsSoFar” is used"),
        ("seen,loss\n64,1\n128,1\n", [64, 128], "“seen” is used"),
        (",frame,loss\n0,0,1\n1,500,1\n", [0, 500], "“Unnamed: 0” (no name)"),
        ("loss,acc\n3,1\n2,2\n", [0, 1], "the row number is used"),
        ("step,loss\n0,3\n0,2\n0,1\n", [0, 1, 2], "the row number is used"),
        ("epoch,loss\n0.5,3\n1.0,2\n", [0, 1], "“epoch” has fractions"),
        ("Epoch,Batch,loss\n0,0,1\n0,1,1\n0,2,1\n1,0,1\n1,1,1\n", [0, 1, 2, 3, 4], "starts again with each “Epoch”"),
        ("epoch,iter,loss\n1,50,1\n1,100,1\n2,50,1\n2,100,1\n", [50, 100, 150, 200], "starts again"),
        ("epoch,loss\n1,1\n1,1\n2,1\n2,1\n", [1, 1, 2, 2], "“epoch” repeats at line 3 and 1 later row"),
        ("step,loss\n5,1\n4,1\n3,1\n2,1\n1,1\n", [5, 4, 3, 2, 1], "“step” goes back at line 3"),
        ("# epoch   loss\n  1   0.5\n 20   0.25\n", [1, 20], ""),
    ],
)
def test_the_step(tmp_path, text, expected, said):
    curves, notes = read_table(tmp_path, text)
    assert steps(curves["loss"]) == expected
    assert said in notes if said else not notes


@pytest.mark.parametrize("size", [3, 500])
@pytest.mark.parametrize("starts_again", [False, True])
def test_validation_rows_with_their_own_counter(tmp_path, size, starts_again):
    rows = [{"env_info": "linux", "seed": 3}]
    for epoch in range(3):
        first = 0 if starts_again else 20 * epoch
        rows += [{"mode": "train", "epoch": epoch, "iter": first + n, "lr": 1, "loss": 2} for n in (10, 20)]
        rows.append({"mode": "val", "epoch": epoch, "iter": size, "lr": 1, "mIoU": 3})
    curves, notes = read_table(tmp_path, json_lines(rows))
    assert steps(curves["loss"]) == steps(curves["train/lr"]) == [10, 20, 30, 40, 50, 60]
    assert steps(curves["mIoU"]) == steps(curves["val/lr"]) == [20, 40, 60]
    assert "“env_info” (text)" in notes and "“seed”" in notes and "restart" not in notes


def test_validation_rows_that_count_epochs_keep_them(tmp_path):
    """MMEngine's scalars.json."""
    rows = []
    for epoch in (1, 2, 3):
        rows += [{"loss": 1, "epoch": epoch, "iter": n, "step": n} for n in range(100 * epoch, 100 * epoch + 100, 25)]
        rows.append({"coco/bbox_mAP": 0.5, "step": epoch})
    curves, notes = read_table(tmp_path, json_lines(rows))
    assert (len(curves["loss"]), steps(curves["coco/bbox_mAP"]), notes) == (12, [1, 2, 3], "")


def test_a_row_without_a_step_follows_the_row_before(tmp_path):
    rows = [{"step": 5, "loss": 1}, {"step": 9, "loss": 1}, {"test_acc": 0.5}]
    curves, notes = read_table(tmp_path, json_lines(rows))
    assert curves["test_acc"] == [(9, 0.5)] and "the step of the row before is used" in notes


@pytest.mark.parametrize("is_mixed", [False, True])
@pytest.mark.parametrize(
    ("column", "values", "runs"),
    [
        ("seed", (7, 8), ["seed=7", "seed=8"]),
        ("model", ("a", "b"), ["a", "b"]),
        ("backbone", ("vit", "resnet"), ["vit", "resnet"]),
        ("lr", (0.1, 0.01), ["lr=0.1", "lr=0.01"]),
    ],
)
def test_a_column_that_tells_series_apart(tmp_path, is_mixed, column, values, runs):
    rows = [(step, 10 * number + step, value) for number, value in enumerate(values) for step in range(3)]
    curves, notes = read_table(tmp_path, csv_text(f"step,loss,{column}", sorted(rows) if is_mixed else rows))
    assert curves == {
        f"{run}:loss": [(step, 10 * number + step) for step in range(3)] for number, run in enumerate(runs)
    }
    assert f"a run for each value of “{column}”" in notes


def test_two_columns_tell_series_apart_and_become_hyperparameters(tmp_path):
    rows = [(epoch, model, seed, 1) for epoch in range(3) for model in "ab" for seed in (1, 2)]
    logs = tbdesk.load(written(tmp_path, "all.csv", csv_text("epoch,model,seed,loss", rows)))
    assert logs.runs == ["a,seed=1", "a,seed=2", "b,seed=1", "b,seed=2"]
    assert logs.hparams().loc["b,seed=1"].to_dict() == {"model": "b", "seed": 1}


def test_runs_whose_steps_never_meet_are_still_apart(tmp_path):
    curves, _ = read_table(tmp_path, csv_text("step,seed,loss", [(step, step % 2, 1) for step in range(6)]))
    assert steps(curves["seed=1:loss"]) == [1, 3, 5]


@pytest.mark.parametrize("column", ["lr", "seed"])
def test_a_restart_is_no_second_run(tmp_path, column):
    """The learning rate was changed for the restart, and the seed is new in each row."""
    counts = [*range(8), *range(4, 10)]
    rows = [(step, row, row if column == "seed" else 1 + (row > 7)) for row, step in enumerate(counts)]
    curves, notes = read_table(tmp_path, csv_text(f"step,loss,{column}", rows))
    assert [value for _, value in curves["loss"]] == [0, 1, 2, 3, 8, 9, 10, 11, 12, 13]
    assert "a restart is assumed where “step” goes back: line 10" in notes


def test_a_restart_of_one_prefix_hides_nothing_of_another(tmp_path):
    rows = [("a", step, 1) for step in range(9)] + [("b", step, 1) for step in (0, 1, 2, 3, 4, 5, 3, 4, 5)]
    curves, notes = read_table(tmp_path, csv_text("run,step,loss", rows))
    assert (len(curves["a/loss"]), len(curves["b/loss"])) == (9, 9) and "goes back" in notes


def test_a_phase_in_any_place_goes_before_the_tags_that_phases_share(tmp_path):
    curves, _ = read_table(tmp_path, "epoch,loss,acc,phase\n0,1,,train\n0,2,5,val\n1,3,,train\n1,4,6,val\n")
    assert {tag: steps(curve) for tag, curve in curves.items()} == {
        tag: [0, 1] for tag in ("train/loss", "val/loss", "acc")
    }


LONG = 30_000


@pytest.mark.parametrize(
    ("header", "rows", "tag", "last"),
    [
        ("step,loss,seed", [(n % LONG, 0.123456789, n // LONG) for n in range(2 * LONG)], "seed=1:loss", LONG - 1),
        ("epoch,step,loss", [(n // LONG, n % LONG, 0.123456789) for n in range(2 * LONG)], "loss", 2 * LONG - 1),
        ("epoch,loss", [*((n, 1) for n in range(LONG)), (LONG + 0.5, 1)], "loss", LONG),
        ("global_step,step,loss,val", [*((n, n, 1, "") for n in range(LONG)), ("", LONG, "", 1)], "val", LONG),
    ],
    ids=["seed", "epoch", "fraction", "blank"],
)
def test_what_shows_only_far_down_in_the_file(tmp_path, header, rows, tag, last):
    curves, notes = read_table(tmp_path, csv_text(header, rows))
    assert curves[tag][-1][0] == last and "restart" not in notes


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_each_header_holds_for_the_rows_below_it(tmp_path, end):
    lines = [
        "step,loss,acc",
        "1,4,0.1",
        "acc,step,loss",
        "0.2,2,3",
        "step,loss,acc,f1",
        "3,2,0.3,9",
        "step,f1",
        "4,8",
        "",
    ]
    assert read_table(tmp_path, end.join(lines)) == (
        {"loss": [(1, 4), (2, 3), (3, 2)], "acc": [(1, 0.1), (2, 0.2), (3, 0.3)], "f1": [(3, 9), (4, 8)]},
        "",
    )


@pytest.mark.parametrize(
    "cell",
    [
        "tensor(0.5)",
        "tensor([0.5000])",
        "tensor(5.0000e-01, device='cuda:0', grad_fn=<NllLossBackward0>)",
        '"tensor(0.5, dtype=torch.float64)"',
        '"tf.Tensor(0.5, shape=(), dtype=float32)"',
        "np.float32(0.5)",
        "[0.5]",
    ],
)
def test_cells_that_wrap_a_number(tmp_path, cell):
    assert read_table(tmp_path, f"step,loss,acc\n1,{cell},7\n") == ({"loss": [(1, 0.5)], "acc": [(1, 7)]}, "")


def test_numbers_are_exact(tmp_path, default_kernel):
    values = [0.1 + 0.2, 1e-5, 2.816716829935694e-06, 5e-324, 1.7976931348623157e308, float("-inf"), 2.0**53 + 2]
    assert read_table(tmp_path, csv_text("step,loss", enumerate(values)))[0] == {"loss": list(enumerate(values))}


@pytest.mark.parametrize(
    ("cell", "options", "month"),
    [
        ("2024-02-03T10:00:00Z", {}, 2),
        ("3 Feb 2024 11:00 +01:00", {}, 2),
        ("1706954400000", {}, 2),
        ("03/02/2024 10:00 UTC", {"day_first": True}, 2),
        ("03/03/2024 10:00 UTC", {}, 3),
        ("04/03/2024 10:00 UTC", {"day_first": False}, 4),
    ],
)
def test_dates(tmp_path, cell, options, month):
    logs = tbdesk.load(written(tmp_path, "log.csv", f"step,timestamp,loss\n1,{cell},1\n"), **options)
    assert list(logs.scalars().wall_time) == [datetime(2024, month, 3, 10, tzinfo=UTC).timestamp()] and not logs.notes


def test_dates_without_a_zone_are_local_and_their_order_is_learnt_or_said(tmp_path):
    text = "step,logged,loss\n1,01/02/2024 10:00,1\n2,01/03/2024 10:00,1\n"
    assert "is read with the day first" in read_table(tmp_path, text)[1]
    logs = tbdesk.load(written(tmp_path, "log.csv", text + "3,01/13/2024 10:00,1\n"))
    assert list(logs.scalars().wall_time) == [datetime(2024, 1, day, 10).timestamp() for day in (2, 3, 13)]


ROWS = [{"epoch": 1, "loss": 4}, {"epoch": 2, "loss": 3}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"history": ROWS},
        {"epoch": [1, 2], "loss": [4, 3]},
        {"1": {"loss": 4}, "2": {"loss": 3}},
        {"loss": {"1": 4, "2": 3}},
    ],
)
def test_json_files(tmp_path, document, indent):
    written(tmp_path, "anything.json", json.dumps(document, indent=indent))
    assert curves_of(tbdesk.load(tmp_path)) == {"loss": [(1, 4), (2, 3)]}


def test_lists_of_different_lengths_and_other_keys(tmp_path):
    text = json.dumps({"step": [5, 10, 15], "loss": [3, 2, 1], "val": {"loss": [9]}, "name": "a"})
    curves, notes = read_table(tmp_path, text)
    assert curves["val/loss"] == [(0, 9)] and "the lists differ in length" in notes and "“name”" in notes


@pytest.mark.parametrize("as_lists", [False, True])
def test_a_long_json_file_on_one_line_is_found_and_read_up_to_a_cut(tmp_path, as_lists):
    document = {"loss": [0.123456] * 9000} if as_lists else [{"step": n, "loss": 0.5} for n in range(9000)]
    written(tmp_path, "history.json", json.dumps(document)[:-5])
    logs = tbdesk.load(tmp_path)
    assert len(logs.scalars()) == 8999 and "8,999 entries before that were read" in logs.problems[0].message


def test_a_lone_table_of_numbers_needs_no_known_name(tmp_path):
    curves, notes = read_table(tmp_path, "foo,bar\n0.5,3\n0.25,1\n")
    assert curves["foo"] == [(0, 0.5), (1, 0.25)] and "the row number is used" in notes


def test_json_lines_with_a_list_or_a_comma(tmp_path):
    curves, notes = read_table(tmp_path, '{"epoch": 4, "loss": 0.5, "coco_eval": [1, 2]},\n')
    assert curves == {"loss": [(4, 0.5)]} and "“coco_eval” (lists)" in notes


def test_a_gym_monitor(tmp_path):
    written(tmp_path, "0.monitor.csv", '# {"t_start": 1700000000.5, "env_id": "A"} \nr,l,t\n-1,30,2\n4,20,5\n')
    logs = tbdesk.load(tmp_path)
    assert curves_of(logs) == {"r": [(30, -1), (50, 4)], "l": [(30, 30), (50, 20)]}
    assert list(logs.scalars(tags="^r$").wall_time) == [1700000002.5, 1700000005.5]


def test_a_wandb_export_by_step_keeps_its_released_tags(tmp_path):
    written(tmp_path, "wandb_export.csv", '"Step","a - loss","a - loss__MIN"\n"10","2","1"\n"20","4","3"\n')
    assert curves_of(tbdesk.load(tmp_path)) == {"a - loss": [(10, 2), (20, 4)], "a - loss__MIN": [(10, 1), (20, 3)]}


@pytest.mark.parametrize("axis", ["trainer/tokens", "tokens"])
def test_a_wandb_export(tmp_path, axis):
    names = [f"{run} - loss{end}" for run in ("a - 1", "b") for end in ("", "__MIN", "__MAX")]
    rows = [[axis, *names], [10, 1, 1, 1, 2, 2, 2], [20, 3, 3, 3, "", "", ""]]
    curves, notes = read_table(tmp_path, "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows))
    assert curves == {"a - 1:loss": [(10, 1), (20, 3)], "b:loss": [(10, 2)]} and "“b - loss__MAX”" in notes


def test_an_mlflow_export(tmp_path):
    rows = [(run, key, 1, step, 1700000000000) for run in ("f0", "e1") for key in ("loss", "acc") for step in (0, 1)]
    curves, _ = read_table(tmp_path, csv_text("run_id,key,value,step,timestamp", rows))
    assert curves == {f"{run}:{key}": [(0, 1), (1, 1)] for run in ("f0", "e1") for key in ("loss", "acc")}


def test_an_export_with_a_row_for_each_run(tmp_path):
    curves, _ = read_table(tmp_path, "Name,State,lr,val_loss\ncalm-1,finished,0.1,3\nwarm-2,crashed,0.2,4\n")
    assert (curves["calm-1:val_loss"], curves["warm-2:val_loss"]) == ([(0, 3)], [(0, 4)])


def test_every_column_is_shown_or_named(tmp_path):
    curves, notes = read_table(tmp_path, "step,loss,loss,path,empty,\n1,2,3,a.pt,,\n2,2,3,b.pt,,\n")
    assert curves.keys() == {"loss", "loss (2)"}
    assert notes.endswith("these columns are left out: “path” (text); “empty” (no values)")


RULED = "  epoch    train_loss    valid_acc\n-------  ------------  -----------\n"


@pytest.mark.parametrize(
    "text",
    [
        RULED + "      1        \x1b[36m0.5000\x1b[0m       0.7000\n      2        0.2500       0.8000\n",
        RULED + "      1  0.50000000000000000       0.7000\n      2        0.2500       0.8000\n",
        "epoch train_loss valid_acc\n1 \x1b[36m0.5\x1b[0m 0.7\n2 0.25 0.8\n",
        "epoch,train_loss,valid_acc\n1,\x1b[36m0.5\x1b[0m,0.7\n2,0.25,0.8\n",
    ],
)
def test_colours_and_wide_cells_do_not_move_numbers_to_other_columns(tmp_path, text):
    curves, _ = read_table(tmp_path, text)
    assert curves == {"train_loss": [(1, 0.5), (2, 0.25)], "valid_acc": [(1, 0.7), (2, 0.8)]}


def test_a_short_json_file_with_a_fault_is_read_up_to_it(tmp_path):
    written(tmp_path, "history.json", '{"loss": [3, 2, 1], "accuracy": [4, 5, 6],}')
    logs = tbdesk.load(tmp_path / "history.json")
    assert curves_of(logs) == {"loss": [(0, 3), (1, 2), (2, 1)], "accuracy": [(0, 4), (1, 5), (2, 6)]}
    (problem,) = logs.problems
    assert "line 1" in problem.message
