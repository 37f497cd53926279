"""Made-up jobs of a Slurm cluster, written as `sacct --parsable2` and as each layout of `sacct --json`."""

import json

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")
_ACCOUNTS = ["vision", "language", "robotics", "biology", "speech", "physics", "teaching", "climate", "finance"]


def cluster_jobs(count, days, seed=0):
    """The log is taken after `days` days, so the last jobs still wait or run."""
    rng = np.random.default_rng(seed)
    submit = np.sort(rng.integers(0, days * 86400, count))
    gpus = rng.choice([0, 1, 2, 4, 8, 16], count, p=[0.15, 0.4, 0.15, 0.15, 0.1, 0.05])
    partition = np.where(gpus == 0, "cpu", rng.choice(["a100", "h100", "debug"], count, p=[0.55, 0.35, 0.1]))
    limit = np.where(partition == "debug", 1800, rng.choice([4, 12, 24, 72], count) * 3600)
    state = rng.choice(
        ["COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY"], count, p=[0.7, 0.13, 0.1, 0.04, 0.03]
    )
    start = submit + (rng.lognormal(6, 1.3, count) * (1 + gpus) * np.where(partition == "debug", 0.1, 1)).astype(int)
    end = start + np.where(state == "TIMEOUT", limit, 1 + (limit * rng.beta(0.8, 2, count)).astype(int))
    account = np.minimum(rng.geometric(0.3, count) - 1, len(_ACCOUNTS) - 1)
    now = days * 86400
    return pd.DataFrame(
        {
            "id": 1000 + np.arange(count),
            "user": np.char.add("user", (3 * account + rng.integers(0, 3, count)).astype(str)),
            "account": np.array(_ACCOUNTS)[account],
            "partition": partition,
            "qos": rng.choice(["normal", "high"], count, p=[0.9, 0.1]),
            "state": np.where(start > now, "PENDING", np.where(end > now, "RUNNING", state)),
            "reason": np.where(start > now, "Resources", "None"),
            **{
                name: (START + pd.to_timedelta(seconds, "s")).where(seconds <= now)
                for name, seconds in (("submit", submit), ("start", start), ("end", end))
            },
            "limit": limit,
            "nodes": np.maximum(1, gpus // 8),
            "gpus": gpus,
            "cpus": np.maximum(4, 8 * gpus),
        }
    )


def _duration(seconds):
    clock = f"{seconds % 86400 // 3600:02}:{seconds // 60 % 60:02}:00"
    return f"{seconds // 86400}-{clock}" if seconds >= 86400 else clock


def sacct_text(jobs):
    lines = ["JobID|User|Account|Partition|QOS|State|Reason|Submit|Start|End|Timelimit|NNodes|AllocTRES|ReqTRES"]
    for job in jobs.itertuples():
        times = ("Unknown" if pd.isna(time) else time.isoformat() for time in (job.submit, job.start, job.end))
        wanted = f"cpu={job.cpus},{f'gres/gpu={job.gpus},' if job.gpus else ''}node={job.nodes}"
        resources = "" if job.state == "PENDING" else wanted, wanted
        cells = job.id, job.user, job.account, job.partition, job.qos, job.state, job.reason, *times
        lines.append("|".join(map(str, [*cells, _duration(job.limit), job.nodes, *resources])))
    return "\n".join(lines) + "\n"


def sacct_job(job, release):
    """`release` is a year and a month, such as (23, 2)."""

    def optional(number):
        if release < (23, 2):
            return number
        return {"set": number is not None, "infinite": False, "number": number or 0}

    nothing = None if release < (23, 2) else ""
    wanted = [("cpu", nothing, job.cpus), ("node", nothing, job.nodes), ("gres", "gpu", job.gpus)]
    resources = [{"type": kind, "name": name, "id": 1, "count": count} for kind, name, count in wanted if count]
    energy = {"type": "energy", "name": nothing, "id": 3, "count": -2}
    stamps = {"submission": job.submit, "eligible": job.submit, "start": job.start, "end": job.end}
    times = {name: 0 if pd.isna(time) else int(time.timestamp()) for name, time in stamps.items()}
    return {
        "account": job.account,
        "allocation_nodes": job.nodes,
        "array": {"job_id": 0, "task_id": optional(None), "task": nothing},
        "association": {"account": job.account, "user": job.user},
        "cluster": "made-up",
        "time": times | {"limit": optional(job.limit // 60)},
        "exit_code": {"status": "SUCCESS", "return_code": 0 if release < (23, 11) else optional(0)},
        "het": {"job_id": 0, "job_offset": optional(None)},
        "job_id": job.id,
        "name": "train",
        "partition": job.partition,
        "qos": job.qos,
        "state": {"current": job.state if release < (23, 11) else [job.state], "reason": job.reason},
        "steps": [{"time": times, "tres": {"allocated": resources}}],
        "tres": {"allocated": [] if job.state == "PENDING" else [*resources, energy], "requested": resources},
        "user": job.user,
    }


def sacct_json(jobs, release=(23, 11), indent=2):
    """`jobs` is a DataFrame from `cluster_jobs`, or a list from `sacct_job`."""
    listed = {"jobs": jobs if isinstance(jobs, list) else [sacct_job(job, release) for job in jobs.itertuples()]}
    others = {"meta": {"command": ["sacct", "--json"]}, "errors": []}
    return json.dumps(others | listed if release < (23, 11) else listed | others, indent=indent)
