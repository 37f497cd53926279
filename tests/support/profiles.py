import json
import shutil

from tbdesk.features.profiles.model import Profile
from tests.support.places import DATA
from tests.support.reading import snapshot_of

RECORDED = DATA / "minddata"
TEXT, PIPELINE, CPU = "dataset_iterator_profiling_0.txt", "pipeline_profiling_0.json", "minddata_cpu_utilization_0.json"


def copy_of(case, folder, device=0):
    folder.mkdir(parents=True, exist_ok=True)
    for path in (RECORDED / case).iterdir():
        shutil.copy(path, folder / path.name.replace("_0.", f"_{device}."))
    return folder


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def only_device(path):
    snapshot = snapshot_of(path)
    ((device,),) = [profile.devices for profile in snapshot.of(Profile)]
    return device, [problem.message for problem in snapshot.problems]
