"""The meaning of each element of the summary vector, for each debug mode."""

from tbdesk.features.debugger.model import TensorDebugMode

ELEMENTS: dict[int, tuple[str, ...]] = {
    TensorDebugMode.CURT_HEALTH: ("tensor id", "any NaN or infinity"),
    TensorDebugMode.CONCISE_HEALTH: ("tensor id", "elements", "−∞", "+∞", "NaN"),
    TensorDebugMode.FULL_HEALTH: (
        "tensor id",
        "device id",
        "dtype",
        "rank",
        "elements",
        "−∞",
        "+∞",
        "NaN",
        "negative",
        "zero",
        "positive",
    ),
    TensorDebugMode.SHAPE: ("tensor id", "dtype", "rank", "elements", *["dimension"] * 6),
    TensorDebugMode.REDUCE_INF_NAN_THREE_SLOTS: ("−∞", "+∞", "NaN"),
}
