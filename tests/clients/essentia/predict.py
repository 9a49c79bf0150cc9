"""Run essentia's algorithms in a process without Python's TensorFlow: predict.py JOBS.pickle RESULTS.pickle."""

import ctypes
import pickle
import sys
from pathlib import Path

import essentia
import essentia.standard


def predict(algorithm, parameters, data):
    """The result twice over, since a reset makes a new session on the same graph."""
    instance = getattr(essentia.standard, algorithm)(**parameters)

    def run():
        if algorithm != "TensorflowPredict":
            return instance(data)
        pool = essentia.Pool()
        pool.set(parameters["inputs"][0], data)
        return instance(pool)[parameters["outputs"][0]]

    first = run()
    instance.reset()
    return first, run()


def provider_of(symbol):
    """The file that holds the function which essentia's extension module is bound to."""
    address = ctypes.cast(ctypes.CDLL(essentia._essentia.__file__)[symbol], ctypes.c_void_p).value
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, *_, path = line.split(maxsplit=5)
        start, end = (int(bound, 16) for bound in span.split("-"))
        if start <= address < end:
            return Path(path)


if __name__ == "__main__":
    jobs_file, results_file = map(Path, sys.argv[1:])
    results = {name: predict(*job) for name, job in pickle.loads(jobs_file.read_bytes()).items()}
    results_file.write_bytes(pickle.dumps((provider_of("TF_SessionRun"), results)))
