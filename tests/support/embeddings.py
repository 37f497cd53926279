"""Embeddings for tests."""

import numpy as np

CLASSES = ("cat", "dog", "bird", "fish", "frog", "horse")


def clusters(points=120, dimensions=16, spread=1.0, seed=0):
    """Returns vectors in six clusters, and the cluster of each."""
    random = np.random.default_rng(seed)
    centres = random.normal(size=(len(CLASSES), dimensions)) * 3
    classes = np.arange(points) % len(CLASSES)
    return (centres[classes] + random.normal(size=(points, dimensions)) * spread).astype(np.float32), classes


def as_tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def write_listed(folder, vectors, labels=None, name="e:00000", more=""):
    """Adds one embedding to a projector's configuration. `vectors` and `labels` are the contents of their files."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = name.replace(":", "-")
    fields = f'tensor_name: "{name}"\ntensor_path: "{stem}.tsv"\n{more}\n'
    for suffix, text in ((".tsv", vectors), (".labels", labels)):
        if text is not None:
            (folder / (stem + suffix)).write_bytes(text if isinstance(text, bytes) else text.encode())
    if labels is not None:
        fields += f'metadata_path: "{stem}.labels"\n'
    with open(folder / "projector_config.pbtxt", "a") as file:
        file.write(f"embeddings {{\n{fields}}}\n")
    return folder


def write_with_tensorboardx(folder, points=120, spreads=(6, 2, 0.7), side=8):
    """Clusters that form over the steps 0, 100 and so on, with three columns and a coloured sprite for each point."""
    from tensorboardX import SummaryWriter

    # tensorboardX leaves the unused cells of a sprite sheet uninitialised, so they may hold NaN.
    with SummaryWriter(str(folder)) as writer, np.errstate(all="ignore"):
        for number, spread in enumerate(spreads):
            vectors, classes = clusters(points, spread=spread)
            rows = [[f"{CLASSES[kind]} {index}", CLASSES[kind], index / 10] for index, kind in enumerate(classes)]
            colours = np.array([[kind & 1, kind >> 1 & 1, kind >> 2] for kind in classes + 1], float)
            images = colours[:, :, None, None] * np.ones((side, side))
            writer.add_embedding(vectors, rows, images, 100 * number, "features", ["name", "class", "weight"])
    return folder
