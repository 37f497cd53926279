"""Writes embeddings with TensorFlow into the folder that is given. tests/data/embeddings was made by this script.

`guide` has the steps of TensorFlow's guide to the projector. `graph` has a checkpoint as TensorFlow 1 saves it.
"""

import os
import sys

import numpy as np
import tensorflow as tf
from tensorboard.plugins import projector

VECTORS = np.arange(60, dtype=np.float32).reshape(12, 5) ** 2 % 17 / 4


def write_guide(folder):
    os.makedirs(folder)
    with open(os.path.join(folder, "metadata.tsv"), "w") as file:
        file.writelines(f"word{number}\n" for number in range(len(VECTORS)))
    weights = tf.Variable(VECTORS)
    others = {name: tf.Variable(tf.cast(VECTORS, name)) for name in ("bfloat16", "float16", "float64", "int32")}
    checkpoint = tf.train.Checkpoint(embedding=weights, **others)
    checkpoint.save(os.path.join(folder, "embedding.ckpt"))
    weights.assign(2 * VECTORS)
    checkpoint.save(os.path.join(folder, "embedding.ckpt"))
    config = projector.ProjectorConfig()
    for name in ("embedding", *others):
        config.embeddings.add(tensor_name=f"{name}/.ATTRIBUTES/VARIABLE_VALUE", metadata_path="metadata.tsv")
    projector.visualize_embeddings(folder, config)


def write_graph(folder, other_variables=3):
    os.makedirs(folder)
    labels = os.path.join(folder, "labels.tsv")
    with open(labels, "w") as file:
        file.write("word\tcount\n" + "".join(f"word{number}\t{number}\n" for number in range(len(VECTORS))))
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        weights = tf.compat.v1.Variable(VECTORS, name="words/weights")
        for number in range(other_variables):
            tf.compat.v1.Variable(1.0, name=f"layer/{number}/{'long_name' * 70}")
        session.run(tf.compat.v1.global_variables_initializer())
        tf.compat.v1.train.Saver().save(session, os.path.join(folder, "model.ckpt"), 500, write_meta_graph=False)
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name=weights.name, metadata_path=labels)
    projector.visualize_embeddings(folder, config)


if __name__ == "__main__":
    write_guide(os.path.join(sys.argv[1], "guide"))
    write_graph(os.path.join(sys.argv[1], "graph"), *map(int, sys.argv[2:]))
