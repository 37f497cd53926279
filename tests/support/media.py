"""Builds event records of histograms, images and text without a real writer."""

import io
import struct

from PIL import Image

from tests.support import wire


def png(colour="red", size=(4, 2), kind="PNG"):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, kind)
    return file.getvalue()


def image(step, data, tag="img"):
    return wire.summary(step, wire.value(tag, wire.field(4, wire.field(4, data))))


def text(step, words, tag="note", time=None):
    return wire.summary(step, wire.value(tag, wire.tensor(7, wire.field(8, words.encode())), "text"), time=time)


def histogram(step, edge, tag="h"):
    """Returns a histogram with three values between -edge and 0, and one between 0 and edge."""
    content = wire.field(4, struct.pack("<6d", -edge, 0, 3, 0, edge, 1))
    return wire.summary(step, wire.value(tag, wire.tensor(2, content, (2, 3)), "histograms"))
