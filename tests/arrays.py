import numpy as np


def as_bytes(data):
    """Bytes, a list of them or an array's contents, in the form that the models take."""
    return np.frombuffer(data.tobytes() if isinstance(data, np.ndarray) else bytes(data), np.uint8)
