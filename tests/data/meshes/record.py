"""Records `tensorflow`: a cube from TensorBoard's own mesh summaries. Needs TensorFlow."""

from itertools import product
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorboard.plugins.mesh import summary, summary_v2

FOLDER = Path(__file__).with_name("tensorflow")
VERTICES = np.array([list(product((0, 1), repeat=3))], np.float32)
SQUARES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
FACES = np.array([[face for a, b, c, d in SQUARES for face in ((a, b, c), (a, c, d))]], np.int32)
COLOURS = (VERTICES * 255).astype(np.uint8)

with tf.summary.create_file_writer(str(FOLDER / "eager")).as_default():
    for step in (1, 2):
        summary_v2.mesh("shapes/cube", VERTICES * step, FACES, COLOURS, {"material": {"wireframe": True}}, step)

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    scale = tf.compat.v1.placeholder(tf.float32, ())
    operation = summary.op("shapes/cube", VERTICES * scale, tf.constant(FACES), tf.constant(COLOURS))
    with tf.compat.v1.summary.FileWriter(str(FOLDER / "graph")) as writer:
        for step in (1, 2):
            writer.add_summary(session.run(operation, {scale: step}), step)

for path in FOLDER.glob("*/events.*"):
    path.rename(path.with_name("events.out.tfevents.1.host"))
