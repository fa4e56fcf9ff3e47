"""The child process. Reads its settings from standard input, and exits when that closes with its parent."""

import json
import os
import sys


def main() -> None:
    import xllamacpp

    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.api_keys = [settings["key"]]  # without one, any web page could use the server
    params.n_ctx = settings["context"]
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.cache_ram_mib = settings["cache_mib"]  # holds each character's prefix while another speaks
    if len(xllamacpp.get_device_info()) == 1:  # only a CPU
        params.n_batch = params.n_ubatch = 64  # a cancelled request is dropped between batches
    params.ui = False
    params.verbosity = 1
    server = xllamacpp.Server(params)
    try:
        print(json.dumps({"address": server.listening_address}), flush=True)
        sys.stdin.read()
    finally:  # also if the parent died during the load: a server that has just started can hang in shutdown
        os._exit(0)


if __name__ == "__main__":
    main()
