from tbdesk.features.jobs.model import JobFolder
from tbdesk.features.jobs.summaries import summary
from tbdesk.model.answers import Answers
from tbdesk.workspace.answers import AnswerStore
from tests.support.places import DATA
from tests.support.reading import new_session, snapshot_of

JOB_DATA = DATA / "jobs"
TABLE = """job_id,user,gpu_num,state,submit_time,start_time,end_time
1,ann,2,COMPLETED,2024-03-01 09:00:00,2024-03-01 09:00:10,2024-03-01 09:01:40
2,bob,1,FAILED,2024-03-01 09:00:20,2024-03-01 09:01:40,2024-03-01 09:02:00
3,ann,4,RUNNING,2024-03-01 09:00:30,2024-03-01 09:02:00,
4,cy,1,CANCELLED,2024-03-01 09:00:40,,2024-03-01 09:01:00
5,bob,8,PENDING,2024-03-01 09:02:30,,
"""
FIGURES = {"count": 5, "finished": 2, "mean_queuing_s": 60, "mean_jct_s": 100, "makespan_s": 120}


def written(folder, contents, name="jobs.csv"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return folder / name


def parts_of(snapshot):
    return [part for folder in snapshot.of(JobFolder) for part in folder.parts]


def read(path, **answers):
    """Returns the contents of a file or folder, and the messages of its problems."""
    session = new_session(get_answers=AnswerStore(Answers(**answers)))
    session.open([str(path)])
    snapshot = session.finish()
    return parts_of(snapshot), [problem.message for problem in snapshot.problems]


def notes_of(path):
    return " ".join(note.message for note in snapshot_of(path).notes)


def only(path, **answers):
    (part,), problems = read(path, **answers)
    assert problems == []
    return part


def figures(log):
    return {key: summary(log)[key] for key in FIGURES}
