"""Prints the moment at which the first chart has been painted: `launch bare`, or `launch PATH` for tbdesk."""

import os
import sys
import time


def stop():
    print(time.monotonic(), flush=True)
    os._exit(0)


def bare():
    import pyqtgraph

    class Plot(pyqtgraph.PlotWidget):
        def paintEvent(self, event):
            super().paintEvent(event)
            stop()

    application, plot = pyqtgraph.mkQApp(), Plot()
    plot.plot([1, 2, 3])
    plot.show()
    application.exec()


def tbdesk():
    from tbdesk import cli
    from tbdesk.ui.charts.canvas import Canvas

    paint = Canvas.paintEvent

    def paint_and_stop(canvas, event):
        paint(canvas, event)
        if canvas.figure and canvas.figure.layers:
            stop()

    Canvas.paintEvent = paint_and_stop
    cli.main()


if __name__ == "__main__":
    if sys.argv[1] == "bare":
        bare()
    else:
        tbdesk()
