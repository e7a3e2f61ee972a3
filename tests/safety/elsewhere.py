"""Call a function in a fresh process, whose kernels are compiled as some environment variables say."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest import mock

CHECKED = {"NMLZIP_CHECK_INDEXES": "1"}


def call_with(variables, function, *arguments):
    with mock.patch.dict(os.environ, variables), ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
