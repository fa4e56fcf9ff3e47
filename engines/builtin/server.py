"""The child process. Reads its settings from standard input, and exits when that closes with its parent."""

import json
import os
import sys


def main() -> None:
    import joblib
    import psutil
    import xllamacpp

    settings = json.loads(sys.stdin.readline())
    only_cpu = len(xllamacpp.get_device_info()) == 1
    tuning = {
        # This count heeds a container's share of the CPU. More threads than cores wait for one another.
        "threads": joblib.cpu_count(only_physical_cores=True),
        "batch": 128 if only_cpu else 512,  # a cancelled request is dropped between batches
        "flash_attention": 0 if only_cpu else -1,  # on a CPU it speeds a long read, but slows each thought
        "cache_bits": 16,
        "cache_mib": psutil.virtual_memory().total
        // 4
        // 2**20,  # each character's prefix, while others speak
    } | settings["tuning"]

    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.api_keys = [settings["key"]]  # without one, any web page could use the server
    params.n_ctx = settings["context"]
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = tuning["threads"]
    params.n_batch = params.n_ubatch = tuning["batch"]
    params.flash_attn_type = type(params.flash_attn_type)(tuning["flash_attention"])
    types = xllamacpp.ggml_type
    params.cache_type_k = params.cache_type_v = {16: types.GGML_TYPE_F16, 8: types.GGML_TYPE_Q8_0}[
        tuning["cache_bits"]
    ]
    params.cache_ram_mib = tuning["cache_mib"]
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
