"""The valid files that the fuzzer damages, with one corpus for each parser."""

import bz2
import gzip
import io
import json
import lzma
import sqlite3
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import cache
from typing import NamedTuple

import numpy as np

from tbdesk.storage import compression
from tests.fuzzing.damage import document, lines, message, opcodes, payloads_of, raw, records
from tests.support import wandb_logs, wire
from tests.support.clusters import cluster_jobs, sacct_json, sacct_text
from tests.support.jobs import TABLE
from tests.support.places import DATA
from tests.support.ranks import rank_events, rank_text
from tests.support.traces import GPU_STEP

EVENTS = "events.out.tfevents.1.host"
PACKERS = {"gz": lambda data: gzip.compress(data, mtime=0), "bz2": bz2.compress, "xz": lzma.compress}
PACKERS["zst"] = compression.packed
SWF = "; UnixStartTime: 1000000000\n; MaxProcs: 8\n" + "".join(
    f"{job} {job * 10} {job} 50 4 -1 -1 4 100 -1 1 7 -1 -1 -1 -1 -1 -1\n" for job in range(1, 9)
)
VECTORS = "".join(f"{point}.5\t-{point**2}e-2\t{point % 3}\n" for point in range(8))
LABELS = "word,count\n" + "".join(f'"a, {point}",{point}\n' for point in range(8))
METRICS = json.dumps({"step": [1, 2, 3], "loss": [0.5, None, 0.25], "val": {"accuracy": [0.1, 0.2, 0.3]}})
YAML = "base: &base {lr: 1.0e-3, sizes: [1, 2]}\nnet:\n  <<: *base\n  day: 2024-01-02\n  act: !!python/name:a.b ''\n"


class Corpus(NamedTuple):
    files: Callable[[], dict[str, bytes]]
    damage: Callable
    uses: str
    """The panels to draw, which also select the commands and tables to try; see `journey`."""
    target: str = ""
    """Only the files with this in their name are damaged."""
    pack: Callable[[dict[str, bytes]], dict[str, bytes]] = dict
    """Compresses or archives the files. This comes after the damage, unless the damage is to raw bytes."""
    opened: str = ""
    """The path to open, below the folder. By default, the folder itself is opened."""


def stored(folder, pattern="**/*", into=""):
    def files():
        paths = [path for path in sorted((DATA / folder).glob(pattern)) if path.is_file()]
        return {
            into + path.relative_to(DATA / folder).as_posix(): path.read_bytes()
            for path in paths
            if path.stem != "expected"
        }

    return cache(files)


def together(*parts):
    return lambda: {name: data for part in parts for name, data in part().items()}


def given(name, text):
    return lambda: {name: text.encode()}


def unpacked(part):
    methods = {"gz": gzip.decompress, "bz2": bz2.decompress}
    return cache(lambda: {name.rpartition(".")[0]: methods[name.split(".")[-1]](data) for name, data in part().items()})


def summaries(*keywords):
    """Takes, from each writer's file, the records that contain one of the keywords."""

    def files():
        found = {}
        for folder in ("tf2_summary", "torch_all", "mindspore", "keras_fit/train"):
            (data,) = stored(folder, "events*")().values()
            if kept := [
                payload for payload in payloads_of(data) if any(word.encode() in payload.lower() for word in keywords)
            ]:
                first = next(payloads_of(data))
                found[f"{folder}/{EVENTS}"] = b"".join(map(wire.record, [first, *kept[:8]]))
        return found

    return cache(files)


def shortened(part, max_lines=60):
    return lambda: {name: b"".join(data.splitlines(True)[:max_lines]) for name, data in part().items()}


def packed_as(suffix):
    return lambda files: {f"{name}.{suffix}": PACKERS[suffix](data) for name, data in files.items()}


def zipped(name, method=zipfile.ZIP_DEFLATED):
    def pack(files):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for member, data in files.items():
                archive.writestr(zipfile.ZipInfo(member), data, method)
        return {name: buffer.getvalue()}

    return pack


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return {"logs.tar": buffer.getvalue().rstrip(b"\0") + bytes(2048)}


def _arrays():
    files = {}
    for name, array in {"embeddings.npy": np.arange(40.0).reshape(8, 5) ** 2, "labels.npy": list("abcdabcd")}.items():
        np.save(buffer := io.BytesIO(), array)
        files[name] = buffer.getvalue()
    return files


def zip_headers(rng, data):
    """Damages the directory at the end. Damage at a random place would mostly hit the members."""
    start = max(0, data.find(b"PK\1\2"))
    return data[:start] + raw(rng, data[start:])


def tar_headers(rng, data):
    """Damages one header, and corrects its checksum."""
    if not (starts := [at for at in range(0, len(data) - 512, 512) if data[at + 257 : at + 262] == b"ustar"]):
        return raw(rng, data)
    at = rng.choice(starts)
    header = bytearray(data[at : at + 512])
    place, bad_value = rng.choice(
        [
            (0, rng.choice([b"../../x/", b"/", b"\xff\n", b"\0", b"./."])),
            (rng.choice([124, 136]), rng.choice([b"7" * 11, b"\xff" * 12, b"\x80" + b"\x7f" * 11, b"-1\0", b"0" * 11])),
            (156, bytes([rng.choice(b"1235LKSxg")])),
        ]
    )
    header[place : place + len(bad_value)] = bad_value
    header[148:156] = b" " * 8
    header[148:155] = b"%06o\0" % sum(header)
    return data[:at] + header + data[at + 512 :]


def in_place(rng, data):
    """Changes bytes but moves none, so that a database's pages stay where they are."""
    damaged = bytearray(data)
    for _ in range(rng.choice([3, 30, 300]) if data else 0):
        damaged[rng.randrange(len(data))] = rng.choice([0, 1, 5, 13, 0x7F, 0xFF, rng.randrange(256)])
    return bytes(damaged)


def _mlflow_files():
    """An intact corpus must have no problem, and so no killed run."""
    files = stored("trackers/mlflow-files-3", "mlruns/21*/**/*")()
    return {name: data.replace(b"status: 5", b"status: 3") for name, data in files.items()}


@cache
def _small_mlflow_database():
    """Most of the real file is tables that are never read, where damage would test nothing."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize((DATA / "trackers/mlflow-sqlite-3/mlflow.db").read_bytes())
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in ("experiments", "runs", "params", "tags", "metrics"):
                database.execute(f"DROP TABLE {table}")
        database.executescript("UPDATE runs SET status = 'FINISHED'; VACUUM")
        return {"mlflow.db": database.serialize()}


def wandb_records(rng, data):
    """Damages the payloads of records, and writes correct checksums so that the decoders see the damage."""
    as_tfrecords = b"".join(map(wire.record, wandb_logs.payloads_of(data)))
    return wandb_logs.framed(payloads_of(records(rng, as_tfrecords)))


@cache
def _pickle():
    with zipfile.ZipFile(DATA / "frameworks/trainer/checkpoint-40/training_args.bin") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _checkpoint(files):
    return (
        zipped("checkpoint-40/training_args.bin", zipfile.ZIP_STORED)(files)
        | STATE()
        | stored("frameworks/ray", "*_00000_*/[ep][va]*")()
    )


def _ranks():
    """Three ranks with two steps. Their collectives have sequence numbers, unless the damage removes one."""
    computes = enumerate((1000, 3000, 1000))
    return {f"{rank}.json": rank_text(rank, rank_events(compute, 3000, 2), 3).encode() for rank, compute in computes}


def _trace():
    """Returns the first and last events of a real trace, and a step on a GPU."""
    (text,) = unpacked(stored("traces/recorded", "*.gz"))().values()
    trace = json.loads(text)
    trace["traceEvents"] = trace["traceEvents"][:25] + trace["traceEvents"][-25:]
    marks = [
        {"ph": phase, "name": "a", "pid": 9, "tid": 8, "ts": at, "id": 1, "args": {"n": at}}
        for at, phase in enumerate("BEbneCCistf")
    ]
    marks += [{**mark, "id2": {"local": "0x1"}, "scope": "s", "bp": "e", "cat": "fwdbwd"} for mark in marks]
    return {"real.json": json.dumps(trace).encode(), "gpu.json": json.dumps(GPU_STEP + marks).encode()}


@cache
def _parquet_dataset():
    """Without checksums or compression, as other programs may write it, so that damage reaches the decoders."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    numbers = [0.5, None, 2.0] * 4
    long = {"tag": ["a", "b"] * 6, "step": range(12), "wall_time": numbers, "value": numbers}
    wide = {"run": ["c", "d/e", "."] * 4, "step": range(12), "superseded": [True, False] * 6, "loss": numbers}
    files = {"d/_tbdesk.json": b"{}"}
    for run, columns in {"a": long, "b": wide}.items():
        pq.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=5, compression="none")
        files[f"d/run={run}/data.parquet"] = file.getvalue()
    return files


RUN = stored("resume/purge_step")
STATE = stored("frameworks/trainer", "*40/trainer_state.json")
PROFILE, JOBS = stored("minddata/slow-source"), given("jobs.csv", TABLE)
MIXED = together(RUN, JOBS, stored("frameworks/lightning/csv", into="a-long-name/" * 10))
PROJECTOR = together(stored("torch_all", "*.pbtxt"), stored("torch_all", "0*/*/*"))
SETTINGS = "config/tbdesk/"
PROFILE_USES = "profile device-queue pipeline cpu"

CORPORA = {
    "scalars": Corpus(together(RUN, stored("dtypes", "t*/*")), records, "scalars"),
    "restarts": Corpus(stored("resume/purge_step_twice"), records, "scalars"),
    "hparams": Corpus(stored("hparams_sweep", "run-0[012]/events*"), records, "hyperparameters"),
    "layouts": Corpus(summaries("custom_scalars", "loss"), records, "scalars"),
    "histograms": Corpus(summaries("hist", "weights"), records, "histograms"),
    "images": Corpus(summaries("png", "gif8"), records, "images"),
    "text": Corpus(summaries("text"), records, "text"),
    "audio": Corpus(summaries("audio", "riff"), records, "audio"),
    "pr-curves": Corpus(summaries("pr_curves"), records, "pr-curves"),
    "tensors": Corpus(together(stored("dtypes/odd_shapes"), summaries("tensor")), records, "tensors"),
    "meshes": Corpus(together(stored("meshes/tensorflow"), summaries("mesh")), records, "meshes"),
    "graphs": Corpus(summaries("placeholder", "prim::", "io node", "keras"), records, "graphs"),
    "projector": Corpus(PROJECTOR, lines, "embeddings"),
    "sprites": Corpus(PROJECTOR, raw, "embeddings", "sprite"),
    "vectors": Corpus(together(given("vectors.tsv", VECTORS), given("labels.csv", LABELS)), lines, "embeddings"),
    "checkpoints": Corpus(stored("embeddings"), raw, "embeddings"),
    "npy": Corpus(_arrays, raw, "embeddings"),
    "minddata-batches": Corpus(PROFILE, lines, PROFILE_USES, ".txt"),
    "minddata-json": Corpus(PROFILE, document, PROFILE_USES, ".json"),
    "tfdbg": Corpus(stored("tfdbg/eager_nan"), records, "debugger graphs"),
    "tfdbg-tensors": Corpus(stored("tfdbg/full_tensor"), records, "debugger", "execution"),
    "chrome": Corpus(lambda: {"t.trace.json": _trace()["real.json"]}, document, "trace"),
    "chrome-gpu": Corpus(
        lambda: {"t.trace.json": _trace()["gpu.json"]}, document, "trace device-queue cpu", pack=packed_as("gz")
    ),
    "ranks": Corpus(_ranks, document, "ranks comparison device-queue cpu"),
    "xspace": Corpus(stored("traces/jax", "*.pb"), message, "trace"),
    "xspace-tensorflow": Corpus(stored("traces/tensorflow-xplane"), message, "trace"),
    "metrics-csv": Corpus(
        together(stored("frameworks/lightning/csv", "**/*.csv"), stored("frameworks/sb3-tables", "*.csv")),
        lines,
        "scalars",
    ),
    "metrics-json": Corpus(stored("frameworks/sb3-tables", "*.json"), document, "scalars", opened="progress.json"),
    "metrics-document": Corpus(given("history.json", METRICS), document, "scalars"),
    "parquet": Corpus(_parquet_dataset, raw, "scalars", ".parquet"),
    "wandb": Corpus(
        stored("trackers/wandb-0.32", "wandb/*0x1/**/*"), wandb_records, "scalars histograms images text cpu", ".wandb"
    ),
    "wandb-media": Corpus(stored("trackers/wandb-0.32", "wandb/*0x1/**/*"), raw, "images text", "media/"),
    "wandb-resumed": Corpus(
        together(
            stored("trackers/wandb-restart"),
            stored("trackers/wandb-typed"),
            stored("trackers/wandb-0.15", "wandb/*0x1/*.wandb"),
        ),
        wandb_records,
        "scalars hyperparameters",
        ".wandb",
    ),
    "wandb-synced": Corpus(stored("trackers/wandb-sync-tensorboard"), wandb_records, "scalars", ".wandb"),
    "trainer-state": Corpus(STATE, document, "scalars"),
    "yaml": Corpus(
        together(RUN, given("hparams.yaml", YAML), stored("frameworks/lightning/events")),
        lines,
        "hyperparameters",
        ".yaml",
    ),
    "json-config": Corpus(stored("frameworks/ray", "*/[ep][va]*"), document, "hyperparameters", ".json"),
    "pickle": Corpus(_pickle, opcodes, "scalars hyperparameters", ".pkl", _checkpoint),
    "printed": Corpus(shortened(stored("printed", "[bfn]*/input/*"), 40), lines, "scalars"),
    "printed-bars": Corpus(shortened(stored("printed", "[hkt]*/input/*"), 14), lines, "scalars"),
    "mlflow-files": Corpus(_mlflow_files, lines, "scalars images", "metrics/"),
    "mlflow-settings": Corpus(_mlflow_files, lines, "hyperparameters"),
    "mlflow-sqlite": Corpus(_small_mlflow_database, in_place, "scalars hyperparameters"),
    "trackio": Corpus(stored("trackers/trackio-0.47"), in_place, "scalars images histograms", ".db"),
    "trackio-wal": Corpus(stored("trackers/trackio-wal"), in_place, "scalars", ".db"),
    "trackio-inbox": Corpus(stored("trackers/trackio-inbox"), document, "scalars"),
    "dvclive": Corpus(stored("trackers/dvclive", "dvclive/**/*"), lines, "scalars text images"),
    "job-table": Corpus(JOBS, lines, "jobs"),
    "sacct": Corpus(stored("jobs/sacct", "parsable2.txt"), lines, "jobs"),
    "sacct-fixed": Corpus(stored("jobs/sacct", "[df][ui]*.txt"), lines, "jobs"),
    "sacct-json": Corpus(lambda: {"jobs.json": sacct_json(cluster_jobs(8, 2)).encode()}, document, "jobs"),
    "sacct-accounts": Corpus(lambda: {"jobs.txt": sacct_text(cluster_jobs(20, 9)).encode()}, lines, "jobs"),
    "awkward-jobs": Corpus(stored("awkward_jobs"), lines, "jobs gpu"),
    "swf": Corpus(given("jobs.swf", SWF), lines, "jobs"),
    "salus": Corpus(shortened(stored("jobs/unfinished/salus"), 20), lines, "jobs throughput", "case1"),
    "salus-input": Corpus(shortened(stored("jobs/unfinished/salus", "[ct]*"), 20), lines, "jobs", "trace"),
    "iterations": Corpus(shortened(stored("jobs/iteration_variants", "*.output"), 30), lines, "throughput"),
    "memory": Corpus(shortened(unpacked(stored("jobs/memory"))), lines, "memory"),
    "memory-snapshot": Corpus(stored("memory_snapshot"), opcodes, "memory"),
    "gpu": Corpus(shortened(stored("jobs/gpu")), lines, "gpu"),
    **{suffix: Corpus(JOBS, raw, "jobs", pack=packed_as(suffix)) for suffix in PACKERS},
    "zip": Corpus(lambda: zipped("logs.zip")(MIXED()), zip_headers, "", opened="logs.zip"),
    "tar": Corpus(lambda: tarred(MIXED()), tar_headers, "", opened="logs.tar"),
    "tar-gz": Corpus(lambda: tarred(MIXED()), tar_headers, "", pack=packed_as("gz"), opened="logs.tar.gz"),
    "workspace": Corpus(
        together(
            stored("settings", "*.tbdesk", "a/"),
            stored("hparams_sweep", "run-0[0-3]/events*", "hparams_sweep/"),
            shortened(stored("jobs/unfinished", "*/[cv]*", "jobs/unfinished/"), 20),
            stored("minddata/slow-source", into="minddata/even/"),
        ),
        document,
        "scalars hyperparameters jobs pipeline",
        ".tbdesk",
        opened="a/workspace-version-1.tbdesk",
    ),
    "figure": Corpus(
        together(stored("settings", "figure*", "a/"), stored("hparams_sweep", "run-0[0-3]/events*", "hparams_sweep/")),
        document,
        "scalars",
        ".tbdesk",
        opened="a/figure-version-1.tbdesk",
    ),
    "settings": Corpus(
        lambda: {
            "jobs.csv": b"ticket,arrived,began,done\n1,0,5,9\n",
            **{
                SETTINGS + name: (DATA / "settings" / sample).read_bytes()
                for name, sample in [
                    ("settings.json", "version-1-with-window.json"),
                    ("tables.json", "tables-version-1.json"),
                    ("cache.json", "cache-version-1.json"),
                ]
            },
            **zipped("logs.zip")(RUN()),
        },
        document,
        "jobs window",
        SETTINGS,
    ),
}


def damaged(corpus, rng):
    """Returns the corpus's files with damage. In one case in four, the raw bytes are damaged, after any packing."""
    files = dict(corpus.files())
    is_raw = rng.random() < 0.25 or corpus.damage is raw
    damage = raw if is_raw else corpus.damage
    packs_first = is_raw and corpus.pack is not dict
    if packs_first:
        files = corpus.pack(files)
    names = [name for name in files if packs_first or corpus.target in name]
    for _ in range(rng.choice([1, 2, 3, 6])):
        name = rng.choice(names)
        files[name] = damage(rng, files[name])
    return files if packs_first else corpus.pack(files)


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
