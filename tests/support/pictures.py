import numpy as np


def blue(image):
    """Where a Pillow image has the first run's colour, however faint."""
    red, green, blues = np.moveaxis(np.asarray(image.convert("RGB"), int), 2, 0)
    return (blues - red > 24) & (green - red > 0.5 * (blues - red))


def peak(mask):
    """How far across the inked area its highest point lies, and how far it stands above the rest, both from 0 to 1."""
    columns = np.flatnonzero(mask.any(axis=0))
    tops = mask[:, columns].argmax(axis=0)
    height = np.flatnonzero(mask.any(axis=1))[-1] - tops.min()
    return (columns[tops.argmin()] - columns[0]) / np.ptp(columns), (np.median(tops) - tops.min()) / height
